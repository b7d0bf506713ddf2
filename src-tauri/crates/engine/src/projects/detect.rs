//! Gives detection the project's files as they are committed, since that is what a private copy holds. Only
//! where there is no commit to read does it give the folder.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use git2::{FileMode, Oid, Repository, Tree};
use nodgate_core::detect::{self, Entry, EntryKind, Files};
use nodgate_protocol::Commands;
use parking_lot::Mutex;

const LONGEST_FILE: usize = 1 << 20;

/// The last answer for each project, with the tree that it is true of.
type Answers = HashMap<(PathBuf, Wanted), (Oid, Commands)>;

static ANSWERS: LazyLock<Mutex<Answers>> = LazyLock::new(Mutex::default);

/// What the settings leave to be detected.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Wanted {
    Everything,
    PreviewAndEnvironment,
    Environment,
}

pub fn commands(root: &Path, wanted: Wanted) -> Commands {
    with_files(root, |files, tree| {
        let key = (root.to_owned(), wanted);
        if let Some((_, known)) = ANSWERS.lock().get(&key).filter(|(known, _)| Some(*known) == tree) {
            return known.clone();
        }
        let found = match wanted {
            Wanted::Everything => detect::commands(files),
            Wanted::PreviewAndEnvironment => Commands {
                preview: detect::preview(files),
                environment: detect::environment(files),
                ..Commands::default()
            },
            Wanted::Environment => {
                Commands { environment: detect::environment(files), ..Commands::default() }
            }
        };
        if let Some(tree) = tree {
            ANSWERS.lock().insert(key, (tree, found.clone()));
        }
        found
    })
}

pub fn has_source_code(root: &Path) -> bool {
    with_files(root, |files, _| detect::has_source_code(files))
}

/// `read` is also given the id of the tree, if the files are a commit's.
fn with_files<T>(root: &Path, read: impl FnOnce(&dyn Files, Option<Oid>) -> T) -> T {
    let on_disk = OnDisk(root);
    let Ok(repo) = Repository::open(root) else { return read(&on_disk, None) };
    let Ok(tree) = repo.head().and_then(|head| head.peel_to_tree()) else { return read(&on_disk, None) };
    let id = tree.id();
    read(&CommittedFiles { repo: &repo, tree, on_disk }, Some(id))
}

struct CommittedFiles<'a> {
    repo: &'a Repository,
    tree: Tree<'a>,
    /// For a link, and for a file that a partial clone has not fetched.
    on_disk: OnDisk<'a>,
}

impl Files for CommittedFiles<'_> {
    fn list(&self, folder: &str) -> Vec<Entry> {
        let id = match folder {
            "" => Ok(self.tree.id()),
            _ => self.tree.get_path(Path::new(folder)).map(|entry| entry.id()),
        };
        let Ok(tree) = id.and_then(|id| self.repo.find_tree(id)) else { return Vec::new() };
        let entry = |entry: git2::TreeEntry| {
            let kind = match entry.filemode() {
                mode if mode == i32::from(FileMode::Tree) => EntryKind::Folder,
                mode if mode == i32::from(FileMode::BlobExecutable) => EntryKind::Executable,
                mode if mode == i32::from(FileMode::Commit) => return None,
                _ => EntryKind::File,
            };
            Some(Entry { name: std::str::from_utf8(entry.name_bytes()).ok()?.to_owned(), kind })
        };
        tree.iter().filter_map(entry).collect()
    }

    fn read(&self, path: &str) -> Option<String> {
        let entry = self.tree.get_path(Path::new(path)).ok()?;
        match self.repo.find_blob(entry.id()) {
            Ok(blob) if entry.filemode() != i32::from(FileMode::Link) => {
                Some(String::from_utf8_lossy(&blob.content()[..blob.size().min(LONGEST_FILE)]).into_owned())
            }
            _ => self.on_disk.read(path),
        }
    }
}

struct OnDisk<'a>(&'a Path);

impl Files for OnDisk<'_> {
    fn list(&self, folder: &str) -> Vec<Entry> {
        let entry = |entry: std::fs::DirEntry| {
            let kind = if entry.file_type().ok()?.is_dir() { EntryKind::Folder } else { EntryKind::File };
            Some(Entry { name: entry.file_name().into_string().ok()?, kind })
        };
        self.0.join(folder).read_dir().into_iter().flatten().flatten().filter_map(entry).collect()
    }

    /// What is read may end up in a command, so no link is followed out of the project.
    fn read(&self, path: &str) -> Option<String> {
        let file = dunce::canonicalize(self.0.join(path)).ok()?;
        if !file.starts_with(dunce::canonicalize(self.0).ok()?) || !file.is_file() {
            return None;
        }
        let mut content = Vec::new();
        File::open(file).ok()?.take(LONGEST_FILE as u64).read_to_end(&mut content).ok()?;
        Some(String::from_utf8_lossy(&content).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commit_all(repo: &Repository) {
        let mut index = repo.index().unwrap();
        index.add_all(["*"], git2::IndexAddOption::DEFAULT, None).unwrap();
        let tree = repo.find_tree(index.write_tree().unwrap()).unwrap();
        let author = git2::Signature::now("Test", "test@example.com").unwrap();
        let parent = repo.head().and_then(|head| head.peel_to_commit()).ok();
        repo.commit(Some("HEAD"), &author, &author, "Change", &tree, &Vec::from_iter(&parent)).unwrap();
    }

    #[test]
    fn detection_follows_the_last_commit_and_reads_the_folder_only_before_the_first() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let check = || commands(root, Wanted::Everything).check.unwrap();
        let repo = Repository::init(root).unwrap();
        std::fs::create_dir(root.join("api")).unwrap();
        std::fs::write(root.join("api/package.json"), r#"{"scripts": {"test": "node --test"}}"#).unwrap();
        assert_eq!(check(), "(cd api && npm test)");

        commit_all(&repo);
        std::fs::remove_dir_all(root.join("api")).unwrap();
        std::fs::write(root.join("go.mod"), "").unwrap();
        assert_eq!(check(), "(cd api && npm test)");

        commit_all(&repo);
        assert_eq!(check(), "go test ./...");
    }
}
