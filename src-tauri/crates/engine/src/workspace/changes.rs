//! Finding what a job changed in its folder.
//!
//! This never trusts file events, since a write through a hard link in another folder raises none, and a missed
//! edit would be lost.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use git2::{Oid, Repository};
use nodgate_core::paths::within;

use super::folder::listing;
use super::touched::Touched;
use super::{Folder, Survey, caches, files};
use crate::error::EngineResult;
use crate::git::tree::{self, Entry, FOLDER, SUBMODULE};
use crate::git::{IGNORE_FILE, ObjectStore, Untracked};

/// An ignored folder with more files than this is named as a whole.
const FILES_NAMED: usize = 10;
const MOST_NAMED: usize = 50;

#[derive(Debug, PartialEq)]
pub struct Edit {
    pub path: String,
    /// `None` if it was deleted.
    pub file: Option<Written>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Written {
    pub mode: i32,
    pub size: u64,
}

#[derive(Default)]
pub struct Changes {
    /// To the tree's own files.
    pub edits: Vec<Edit>,
    /// The outermost files and folders that the tree lacks.
    pub untracked: Vec<Untracked>,
}

/// What `git add --all` would make of a job's changes.
#[derive(Default)]
pub struct Patch {
    pub edits: Vec<Edit>,
    /// New files, and folders with a slash, that git ignores.
    pub ignored: Vec<String>,
}

impl Folder {
    /// How the folder differs from the surveyed tree.
    pub fn changes(&mut self, repo: &Repository, survey: Survey) -> EngineResult<Changes> {
        self.memory.verified.begin_afresh();
        self.memory.verified.tick(&self.slot.join("clock"))?;
        let root = self.root();
        let tree = survey.tree;
        let touched = survey.touched(&root, &mut self.memory.verified);
        let mut changes = Changes::default();
        self.compare(repo, &root, "", Some(tree), &touched, &mut changes)?;
        let edited = changes.edits.iter().map(|edit| &edit.path);
        let paths = edited.chain(changes.untracked.iter().map(|entry| &entry.path));
        self.memory.edited = Some(paths.map(|path| tree::parent(path).to_owned()).collect());
        Ok(changes)
    }

    fn compare(
        &mut self,
        repo: &Repository,
        folder: &Path,
        path: &str,
        tree: Option<Oid>,
        touched: &Touched,
        changes: &mut Changes,
    ) -> EngineResult<()> {
        if tree.is_some() && !path.is_empty() && !touched.reaches(path) {
            return Ok(());
        }
        let mut recorded = files::distinct(tree::entries(repo, tree)?);
        let found = listing(folder)?;
        for (name, there) in found.iter().filter(|(name, _)| tree::plain_name(name.as_bytes()).is_some()) {
            let file = folder.join(name);
            let path = tree::join(path, name);
            let same_kind = |entry: &Entry| matches!(entry.mode, FOLDER | SUBMODULE) == there.is_dir();
            let entry = recorded.get(name.as_bytes()).copied().filter(same_kind);
            let mode = files::mode(there, entry);
            if mode.is_none() && !there.is_dir() {
                continue;
            }
            let Some(entry) = entry else {
                changes.untracked.push(Untracked { path, is_folder: there.is_dir() });
                continue;
            };
            recorded.remove(name.as_bytes());
            match mode {
                None => self.compare(repo, &file, &path, entry.tree(), touched, changes)?,
                Some(_) if self.memory.verified.holds(&file, there, entry)? => {}
                Some(mode) => {
                    changes.edits.push(Edit { path, file: Some(Written { mode, size: there.len() }) })
                }
            }
        }
        for (name, entry) in recorded {
            let Some(path) = tree::plain_name(&name).map(|name| tree::join(path, name)) else { continue };
            if !found.contains_key(tree::name(&path)) && self.shows_asset(&path) {
                continue;
            }
            let below = tree::changes(repo, entry.tree(), None)?;
            changes
                .edits
                .extend(below.iter().map(|gone| Edit { path: tree::join(&path, &gone.path), file: None }));
            changes.edits.extend((entry.mode != FOLDER).then_some(Edit { path, file: None }));
        }
        Ok(())
    }

    /// Whether the file lies in a layer, and no folder above it has been removed and made again.
    fn shows_asset(&self, path: &str) -> bool {
        let is_opaque = |folder| crate::platform::is_opaque(&self.root().join(folder));
        self.state.assets.contains_key(path) && !tree::ancestors(path).skip(1).any(is_opaque)
    }

    /// What set-up made is part of it only where the job changed that, or stopped ignoring it. `stored` is the
    /// whole tree that the folder's was made from, whose ignore rules hold also where the job could not see them.
    pub fn patch(&mut self, objects: &ObjectStore, survey: Survey, stored: Oid) -> EngineResult<Patch> {
        let root = self.root();
        let given = survey.tree;
        let Changes { mut edits, mut untracked } = self.changes(objects, survey)?;
        let rules = |path: &str| {
            if root.join(path).symlink_metadata().is_ok_and(|found| found.is_file()) {
                return Ok(Some(fs::read(root.join(path))?));
            }
            if tree::find(objects, given, path)?.is_some() {
                Ok(None)
            } else {
                tree::read(objects, stored, path)
            }
        };
        untracked.retain(|entry| {
            let place = root.join(&entry.path);
            let is_installed = self.state.installed.contains(&entry.path) && caches::holds_packages(&place);
            !is_installed && !caches::is_cargo_target(&place)
        });

        // Ignored folders can be huge, so they are found before any is opened.
        let mut ignored = objects.ignored(&untracked, rules)?;
        let mut inner = Vec::new();
        for folder in untracked.iter().filter(|entry| entry.is_folder && !ignored.contains(&entry.path)) {
            inner.extend(below(&root, &folder.path, usize::MAX)?);
        }
        ignored.extend(objects.ignored(&inner, rules)?);

        let mut new = Vec::new();
        let mut installed = Vec::new();
        for entry in untracked
            .into_iter()
            .chain(inner)
            .filter(|entry| !entry.is_folder && !ignored.contains(&entry.path))
        {
            let file = root.join(&entry.path);
            if self.state.keep.iter().any(|kept| within(&entry.path, kept)) {
                continue;
            }
            if self.memory.copied.is_intact(&file, &file.symlink_metadata()?)
                || self.is_installed_link(&entry.path)
            {
                installed.push(entry);
            } else {
                new.push(entry.path);
            }
        }
        let mut edited = edits.iter().map(|edit| &edit.path).chain(&new);
        if edited.any(|path| tree::name(path) == IGNORE_FILE) {
            new.extend(objects.ignored(&installed, |path| tree::read(objects, stored, path))?);
        }
        for path in new {
            let found = root.join(&path).symlink_metadata()?;
            let file = files::mode(&found, None).map(|mode| Written { mode, size: found.len() });
            edits.extend(file.map(|file| Edit { path, file: Some(file) }));
        }
        edits.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Patch { edits, ignored: self.worth_naming(&ignored)? })
    }

    fn is_installed_link(&self, path: &str) -> bool {
        let is_installed =
            self.install.iter().flat_map(|install| install.added()).find_map(|(top, original, _)| {
                let rest = Path::new(path).strip_prefix(top).ok()?;
                fs::read_link(original.join(rest).components().as_path()).ok()
            });
        is_installed
            .is_some_and(|target| fs::read_link(self.root().join(path)).is_ok_and(|own| own == target))
    }

    /// Those that the job may have meant to be part of its work.
    fn worth_naming(&self, ignored: &HashSet<String>) -> EngineResult<Vec<String>> {
        let root = self.root();
        let mut named = BTreeSet::new();
        for path in ignored {
            let is_expected = |path: &str| {
                self.state.installed.contains(path)
                    || self.state.keep.iter().any(|kept| within(path, kept) || within(kept, path))
                    || caches::is_litter(&root.join(path))
            };
            let mut above = tree::ancestors(path).skip(1);
            if is_expected(path) || above.any(|folder| ignored.contains(folder) || is_expected(folder)) {
                continue;
            }
            if !root.join(path).symlink_metadata()?.is_dir() {
                named.insert(path.clone());
                continue;
            }
            let inside = below(&root, path, FILES_NAMED)?;
            if inside.len() > FILES_NAMED {
                named.insert(format!("{path}/"));
            } else {
                let files = inside.into_iter().filter(|entry| !entry.is_folder).map(|entry| entry.path);
                named.extend(files.filter(|file| !caches::is_litter(Path::new(file))));
            }
        }
        Ok(named.into_iter().take(MOST_NAMED).collect())
    }
}

/// What lies in a folder, at any depth. It stops once it has more than `most`.
fn below(root: &Path, folder: &str, most: usize) -> EngineResult<Vec<Untracked>> {
    let mut found = Vec::new();
    let mut folders = vec![folder.to_owned()];
    while let Some(folder) = folders.pop().filter(|_| found.len() <= most) {
        for (name, there) in listing(&root.join(&folder))? {
            if tree::plain_name(name.as_bytes()).is_some() {
                let path = tree::join(&folder, &name);
                folders.extend(there.is_dir().then(|| path.clone()));
                found.push(Untracked { path, is_folder: there.is_dir() });
            }
        }
    }
    Ok(found)
}
