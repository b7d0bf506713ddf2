//! Comparing and writing some of the person's files, by git's own rules and without touching their index.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use git2::Oid;

use super::tree::{self, Change, Entry, SUBMODULE};
use super::{Checkout, Git, ObjectStore};
use crate::error::{EngineError, EngineResult};

pub struct WorkingFiles<'a> {
    pub checkout: &'a Checkout,
    pub objects: &'a ObjectStore,
}

/// An index of its own that holds only some files, so that git compares and writes just those.
pub(super) struct Partial {
    pub tree: Oid,
    folder: tempfile::TempDir,
}

impl Partial {
    pub fn index(&self) -> PathBuf {
        self.folder.path().join("index")
    }
}

/// One side of a change.
type Side = fn(&Change) -> Option<Entry>;

impl WorkingFiles<'_> {
    /// Takes back as much of `changes` as was written. A file that holds anything else is the person's, and stays.
    pub fn put_back(&self, changes: &[Change]) -> EngineResult<()> {
        let is_file = |entry: Option<Entry>| entry.is_none_or(|entry| entry.mode != SUBMODULE);
        let mut written = self.unlike(changes, |change| change.old)?;
        let mut theirs = self.unlike(&written, |change| change.new)?;
        theirs.retain(|change| !self.was_cut_short(change));
        let is_theirs = |path: &str| theirs.iter().any(|own| nodgate_core::paths::within(path, &own.path));
        written.retain(|change| !is_theirs(&change.path) && is_file(change.old) && is_file(change.new));

        // All go before any comes back, since on a full disk their room is needed.
        let root = self.checkout.root();
        for change in &written {
            let file = root.join(&change.path);
            let removed = fs::remove_file(&file);
            if change.old.is_none() {
                removed.map_err(|cause| EngineError::of_file(&file, &cause))?;
                let folders = file.ancestors().skip(1).take_while(|folder| *folder != root);
                folders.map(fs::remove_dir).take_while(Result::is_ok).for_each(drop);
            }
        }
        // Git would clear a folder that is in a file's way, with all that the person has put there.
        written
            .retain(|change| !root.join(&change.path).symlink_metadata().is_ok_and(|found| found.is_dir()));
        let before = self.partial(&written, |change| change.old)?;
        self.git(&before, &["checkout-index", "--force", "--all"]).run()
    }

    /// Whether the file is gone or holds the start of its new content, as after a crash or on a full disk.
    fn was_cut_short(&self, change: &Change) -> bool {
        let Some(new) = change.new else { return false };
        match fs::read(self.checkout.root().join(&change.path)) {
            Ok(start) => {
                self.checkout.as_checked_out(&change.path, new.id).is_ok_and(|all| all.starts_with(&start))
            }
            Err(cause) => cause.kind() == std::io::ErrorKind::NotFound,
        }
    }

    /// The changes whose file on disk is not the one on that `side` of them.
    pub(super) fn unlike(&self, changes: &[Change], side: Side) -> EngineResult<Vec<Change>> {
        let edited: HashSet<_> = self.edited(&self.partial(changes, side)?)?.into_iter().collect();
        let is_file = |file: &Path| file.symlink_metadata().is_ok_and(|found| !found.is_dir());
        let differs = |change: &&Change| match side(change) {
            Some(_) => edited.contains(&change.path),
            None => is_file(&self.checkout.root().join(&change.path)),
        };
        Ok(changes.iter().filter(differs).cloned().collect())
    }

    pub(super) fn part(&self, changes: &[Change], side: Side) -> EngineResult<Oid> {
        let empty = tree::write(self.objects, &tree::Entries::new())?;
        tree::edit(self.objects, empty, changes.iter().map(|change| (&*change.path, side(change))))
    }

    pub(super) fn partial(&self, changes: &[Change], side: Side) -> EngineResult<Partial> {
        let partial = Partial { tree: self.part(changes, side)?, folder: tempfile::tempdir()? };
        self.git(&partial, &["read-tree", &partial.tree.to_string()]).run()?;
        self.git(&partial, &["update-index", "-q", "--refresh"]).run()?;
        Ok(partial)
    }

    pub(super) fn edited(&self, partial: &Partial) -> EngineResult<Vec<String>> {
        self.git(partial, &["diff-files", "--name-only", "-z"]).records()
    }

    /// It reads the object store, so that nothing is written in the person's repository, whose disk may be full.
    fn git(&self, partial: &Partial, arguments: &[&str]) -> Git {
        let objects = self.objects.path().join("objects");
        self.checkout.git(arguments).index(&partial.index()).variable("GIT_OBJECT_DIRECTORY", objects)
    }
}
