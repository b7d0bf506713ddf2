//! Real folders against real trees.

use std::fs;

use git2::{Oid, Repository};
use tempfile::TempDir;

use super::*;
use crate::git::tree::{self, Entry};
use crate::removal::remove;

struct Fixture {
    home: TempDir,
    repo: Repository,
    folder: Lease,
}

impl Fixture {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let repo = Repository::init_bare(home.path().join("vault")).unwrap();
        let pools = Arc::new(Pools::recover(home.path().join("pools"), &HashSet::new()).unwrap());
        let folder = pools.lease("pool", &"job".into()).unwrap();
        Self { home, repo, folder }
    }

    fn hold(&mut self, files: &[(&str, &str)]) -> Oid {
        let entry =
            |content: &str| Some(Entry { id: self.repo.blob(content.as_bytes()).unwrap(), mode: tree::FILE });
        let empty = tree::write(&self.repo, &tree::Entries::new()).unwrap();
        let tree = tree::edit(&self.repo, empty, files.iter().map(|(path, content)| (*path, entry(content))))
            .unwrap();
        self.folder.hold_files(&self.repo, tree).unwrap();
        tree
    }

    fn path(&self, path: &str) -> PathBuf {
        self.folder.root().join(path)
    }

    fn write(&self, path: &str, content: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    /// Deleted paths start with a minus, and new folders end in a slash.
    fn edits(&mut self, tree: Oid) -> Vec<String> {
        let survey = self.folder.survey(&self.repo, tree).unwrap();
        let changes = self.folder.changes(&self.repo, survey).unwrap();
        let edits = changes.edits.into_iter();
        let edits = edits.map(|edit| if edit.file.is_some() { edit.path } else { format!("-{}", edit.path) });
        let new = changes.untracked.into_iter().map(|new| new.path + if new.is_folder { "/" } else { "" });
        let mut all: Vec<_> = edits.chain(new).collect();
        all.sort_by_key(|path| path.trim_start_matches('-').to_owned());
        all
    }
}

#[test]
fn every_kind_of_edit_is_found_and_then_undone() {
    let mut fixture = Fixture::new();
    let files =
        [(".gitignore", "*.log\n"), ("a", "1"), ("b/c", "2"), ("b/d", "3"), ("e", "4"), ("same", "5")];
    let tree = fixture.hold(&files);
    fixture.write("a", "9");
    fs::remove_dir_all(fixture.path("b")).unwrap();
    fixture.write("b", "a file where a folder was");
    fs::remove_file(fixture.path("e")).unwrap();
    fixture.write("e/f", "a folder where a file was");
    fixture.write("same", "5");
    fixture.write("build.log", "ignored");
    fixture.write(".git/config", "an agent's own repository");
    assert_eq!(fixture.edits(tree), ["a", "b", "-b/c", "-b/d", "build.log", "-e", "e/"]);

    fixture.hold(&files);
    assert!(fixture.edits(tree).is_empty());
    assert_eq!(fs::read_to_string(fixture.path("b/d")).unwrap(), "3");
}

#[test]
fn an_edit_that_keeps_the_size_and_the_modified_time_is_found() {
    let mut fixture = Fixture::new();
    let tree = fixture.hold(&[("a", "before")]);
    assert!(fixture.edits(tree).is_empty());
    let modified = fixture.path("a").metadata().unwrap().modified().unwrap();
    fixture.write("a", "after!");
    fs::File::options().write(true).open(fixture.path("a")).unwrap().set_modified(modified).unwrap();
    assert_eq!(fixture.edits(tree), ["a"]);
}

#[test]
fn ignored_output_is_gone_and_an_untouched_file_keeps_its_time() {
    let mut fixture = Fixture::new();
    fixture.hold(&[(".gitignore", "dist/\n*.o\n"), ("a/b/kept", "1")]);
    fixture.write("dist/from-the-first-task", "x");
    fixture.write("a/b/kept.o", "x");
    let untouched = fixture.path("a/b/kept").metadata().unwrap().modified().unwrap();

    let tree = fixture.hold(&[(".gitignore", "dist/\n*.o\n"), ("a/b/kept", "1"), ("new", "2")]);
    assert_eq!(fixture.edits(tree), [""; 0]);
    assert_eq!(fixture.path("a/b/kept").metadata().unwrap().modified().unwrap(), untouched);
}

#[test]
fn a_tracked_file_that_is_also_ignored_leaves_with_its_tree() {
    let mut fixture = Fixture::new();
    fixture.hold(&[(".gitignore", "*.key\nsecret/\n"), ("deploy.key", "x"), ("secret/a", "y")]);
    fixture.hold(&[(".gitignore", "*.key\nsecret/\n")]);
    assert!(!fixture.path("deploy.key").exists() && !fixture.path("secret").exists());
}

#[test]
fn a_link_to_another_folder_is_never_followed() {
    let mut fixture = Fixture::new();
    let outside = fixture.home.path().join("outside");
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("a"), "theirs").unwrap();
    let tree = fixture.hold(&[("src/a", "ours")]);
    fs::remove_dir_all(fixture.path("src")).unwrap();
    fs::create_dir(fixture.path("deep")).unwrap();
    for link in ["src", "stray", "deep/link"] {
        #[cfg(unix)]
        std::os::unix::fs::symlink(&outside, fixture.path(link)).unwrap();
        #[cfg(windows)]
        junction::create(&outside, fixture.path(link)).unwrap();
    }
    // Git records no junction.
    let edits: &[_] = if cfg!(unix) { &["deep/", "src", "-src/a", "stray"] } else { &["deep/", "-src/a"] };
    assert_eq!(fixture.edits(tree), edits);

    fixture.hold(&[("src/a", "ours")]);
    assert_eq!(fs::read_to_string(outside.join("a")).unwrap(), "theirs");
    assert_eq!(fs::read_to_string(fixture.path("src/a")).unwrap(), "ours");
}

#[test]
fn names_that_differ_only_by_case_are_no_edit_and_a_change_of_case_is_one() {
    let mut fixture = Fixture::new();
    let tree =
        fixture.hold(&[("Docs/a", "1"), ("docs/b", "2"), ("NOTES", "3"), ("notes", "4"), ("name", "5")]);
    assert_eq!(fs::read_to_string(fixture.path("NOTES")).unwrap(), "3");
    assert_eq!(fixture.edits(tree), [""; 0]);
    fs::remove_file(fixture.path("name")).unwrap();
    fixture.write("Name", "5");
    assert_eq!(fixture.edits(tree), ["Name", "-name"]);

    let tree = fixture.hold(&[("docs/b", "2"), ("notes", "4"), ("name", "5")]);
    assert_eq!(fixture.edits(tree), [""; 0]);
    assert_eq!(fs::read_to_string(fixture.path("notes")).unwrap(), "4");
}

#[test]
fn a_path_of_over_260_characters_is_held_compared_and_removed() {
    let mut fixture = Fixture::new();
    let deep = format!("{}a", format!("{}/", "x".repeat(60)).repeat(6));
    let tree = fixture.hold(&[(&deep, "1")]);
    fixture.write(&deep, "2");
    assert_eq!(fixture.edits(tree), [&*deep]);
    fixture.hold(&[]);
    assert_eq!(fixture.folder.root().read_dir().unwrap().count(), 0);
}

#[test]
fn what_a_tool_made_read_only_is_removed() {
    let fixture = Fixture::new();
    fixture.write("cache/module/a", "");
    for path in ["cache/module/a", "cache/module"].map(|path| fixture.path(path)) {
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(path, permissions).unwrap();
    }
    remove(&fixture.path("cache")).unwrap();
    assert!(!fixture.path("cache").exists());
}

#[test]
fn a_folder_that_was_deleted_by_hand_comes_back() {
    let mut fixture = Fixture::new();
    fixture.hold(&[("a", "1")]);
    fs::remove_dir_all(fixture.home.path().join("pools")).unwrap();
    fixture.hold(&[("a", "1")]);
    assert!(fixture.path("a").exists());
}

/// Every file under `folder`, with its content.
fn contents(folder: &Path, path: &str, found: &mut Vec<(String, String)>) {
    for entry in fs::read_dir(folder).unwrap().flatten() {
        let path = tree::join(path, entry.file_name().to_str().unwrap());
        match fs::read_to_string(entry.path()) {
            Ok(content) => found.push((path, content)),
            Err(_) => contents(&entry.path(), &path, found),
        }
    }
}

#[test]
fn whatever_a_job_does_the_next_tree_is_held_exactly() {
    const FILES: [&str; 6] = ["top", "a/x", "a/b/x", "a/b/c/x", "d/x", "d/e/x"];
    const FOLDERS: [&str; 6] = ["a", "a/b", "a/b/c", "d", "d/e", "new"];
    let mut fixture = Fixture::new();
    let mut seed = 7_u64;
    let mut roll = |sides: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % sides
    };
    let mut wanted = FILES.map(|path| (path, path));
    for _ in 0..300 {
        wanted[roll(6)].1 = FILES[roll(6)];
        fixture.hold(&wanted);
        let mut found = Vec::new();
        contents(&fixture.folder.root(), "", &mut found);
        found.sort();
        let mut expected = wanted.map(|(path, content)| (path.to_owned(), content.to_owned()));
        expected.sort();
        assert_eq!(found, expected);

        for _ in 0..roll(4) {
            let (file, [one, other]) =
                (fixture.path(FILES[roll(6)]), [roll(6), roll(6)].map(|at| fixture.path(FOLDERS[at])));
            let _ = match roll(6) {
                0 => fs::write(file, "edited"),
                1 => fs::remove_file(file),
                2 => fs::write(one.join("stray"), ""),
                3 => fs::remove_dir_all(&one).and_then(|()| fs::create_dir(&one)),
                4 => fs::remove_dir_all(&other).and_then(|()| fs::rename(one, other)),
                _ => fs::rename(one, other.join("moved")),
            };
        }
    }
}

#[test]
fn more_events_than_the_queue_holds_hide_no_change() {
    let mut fixture = Fixture::new();
    let files = [("busy/a", "1"), ("busy/b", "2"), ("quiet/c", "3")];
    fixture.hold(&files);
    fixture.hold(&files);
    (0..20_000).for_each(|turn| drop(fs::File::options().write(true).open(fixture.path(files[turn % 2].0))));
    fixture.write("quiet/c", "9");
    fixture.hold(&files);
    assert_eq!(fs::read_to_string(fixture.path("quiet/c")).unwrap(), "3");
}

#[test]
fn a_write_through_a_hard_link_is_an_edit_and_never_reaches_the_next_task() {
    let mut fixture = Fixture::new();
    let files = [(".gitignore", "out/\n"), ("src/a", "1")];
    for looked_at in [true, false] {
        let tree = fixture.hold(&files);
        fixture.folder.distrust();
        fs::create_dir_all(fixture.path("out")).unwrap();
        fs::hard_link(fixture.path("src/a"), fixture.path(&format!("out/{looked_at}"))).unwrap();
        fixture.write(&format!("out/{looked_at}"), "9");
        assert!(!looked_at || fixture.edits(tree) == ["out/", "src/a"]);
        fixture.hold(&files);
        assert_eq!(fs::read_to_string(fixture.path("src/a")).unwrap(), "1");
    }
}

#[test]
fn an_edit_to_a_large_file_reaches_no_later_copy_of_it() {
    let mut fixture = Fixture::new();
    let large = "x".repeat(originals::LARGE);
    let tree = fixture.hold(&[("a", &large), ("b", &large)]);
    fs::File::options().write(true).open(fixture.path("a")).unwrap().write_all(b"edited").unwrap();
    assert_eq!(fixture.edits(tree), ["a"]);

    fixture.hold(&[("a", &large), ("b", &large), ("c", &large)]);
    assert!(["a", "b", "c"].iter().all(|name| fs::read_to_string(fixture.path(name)).unwrap() == large));
}

#[test]
fn among_many_verified_folders_every_kind_of_edit_is_found() {
    let mut fixture = Fixture::new();
    let paths: Vec<_> = (0..80).map(|number| format!("{}/{number}/file", number % 4)).collect();
    let tree = fixture.hold(&paths.iter().map(|path| (&**path, "old")).collect::<Vec<_>>());
    // Files are remembered once the file system's clock has moved on.
    std::thread::sleep(Duration::from_millis(30));
    assert_eq!(fixture.edits(tree), [""; 0]);

    fs::hard_link(fixture.path("0/4/file"), fixture.home.path().join("link")).unwrap();
    fs::write(fixture.home.path().join("link"), "new").unwrap();
    fixture.write("1/5/added", "");
    fs::remove_file(fixture.path("2/6/file")).unwrap();
    fs::rename(fixture.path("3/79"), fixture.path("3/moved")).unwrap();
    assert_eq!(fixture.edits(tree), ["0/4/file", "1/5/added", "-2/6/file", "-3/79/file", "3/moved/"]);
}
