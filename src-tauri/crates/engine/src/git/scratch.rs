//! A throwaway work tree in which the git program applies the person's settings to a few files. It holds the
//! rule files of the tree in question, so the rules are that tree's and not those of their checkout. It has an
//! index and an object store of its own, and their repository gains nothing.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use git2::{Odb, Repository};
use tempfile::TempDir;

use super::tree::{self, Entry};
use super::{Git, Source};
use crate::error::EngineResult;

/// A filter may have to download its files.
const PATIENCE: Duration = Duration::from_secs(30 * 60);
/// What the person's checkout does to be smaller or quicker, and what would stop at a mere warning.
const SWITCHED_OFF: [&str; 5] =
    ["core.sparseCheckout", "index.sparse", "core.fsmonitor", "core.untrackedCache", "core.safecrlf"];

pub(super) struct Scratch<'a> {
    folder: TempDir,
    source: &'a Source,
}

impl<'a> Scratch<'a> {
    /// It borrows the objects of `objects`.
    pub fn new(objects: &Repository, source: &'a Source) -> EngineResult<Self> {
        let folder = tempfile::tempdir_in(objects.path())?;
        fs::create_dir(folder.path().join("files"))?;
        fs::create_dir_all(folder.path().join("objects/info"))?;
        fs::write(folder.path().join("objects/info/alternates"), "../../objects\n")?;
        Ok(Self { folder, source })
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join("files").join(path)
    }

    pub fn write(&self, path: &str, content: &[u8]) -> EngineResult<()> {
        fs::create_dir_all(self.path(tree::parent(path)))?;
        Ok(fs::write(self.path(path), content)?)
    }

    /// What git wrote here, together with the object store's objects.
    pub fn objects(&self) -> EngineResult<Odb<'static>> {
        let objects = Odb::new()?;
        objects.add_disk_alternate(&self.folder.path().join("objects").to_string_lossy())?;
        Ok(objects)
    }

    pub fn stage<'p>(&self, files: impl IntoIterator<Item = (&'p str, Entry)>) -> EngineResult<()> {
        let line = |(path, entry): (&str, Entry)| format!("{:o} {}\t{path}\0", entry.mode, entry.id);
        let lines: String = files.into_iter().map(line).collect();
        self.git(&["update-index", "-z", "--index-info"]).input(lines.as_bytes())?.run()
    }

    pub fn git(&self, arguments: &[&str]) -> Git {
        let folder = self.folder.path();
        self.source.git_in(folder, &self.path(""), &folder.join("objects"), arguments)
    }
}

impl Source {
    /// Git with the person's settings, on the work tree `files` and the index in `folder`. It writes to `objects`.
    pub(super) fn git_in(&self, folder: &Path, files: &Path, objects: &Path, arguments: &[&str]) -> Git {
        let mut git = Git::new(files, arguments)
            .index(&folder.join("index"))
            .variable("GIT_DIR", &self.git_dir)
            .variable("GIT_WORK_TREE", files)
            .variable("GIT_OBJECT_DIRECTORY", objects)
            .variable("NODGATE_CHECKOUT", &self.root)
            .deadline(Some(PATIENCE));
        for key in SWITCHED_OFF {
            git = git.setting(key, "false");
        }
        for (key, command) in self.config.entries() {
            let is_filter = key.starts_with("filter.") && !key.ends_with(".required");
            if is_filter && !command.is_empty() && !key.starts_with("filter.lfs.") {
                // A filter may be a script of the project's. It must be the person's own, never an agent's.
                git = git.setting(key, &format!("cd \"$NODGATE_CHECKOUT\" && {command}"));
            } else if key.starts_with("merge.") && key.ends_with(".driver") {
                git = git.setting(key, &self.with_full_paths(command));
            }
        }
        git
    }

    /// A merge driver works on the files around it, so it runs here, and only its scripts are the person's.
    fn with_full_paths(&self, command: &str) -> String {
        let word = |word: &str| {
            let is_script = !word.starts_with('/') && self.root.join(word).is_file();
            if is_script { format!("\"$NODGATE_CHECKOUT\"/{word}") } else { word.to_owned() }
        };
        command.split(' ').map(word).collect::<Vec<_>>().join(" ")
    }
}
