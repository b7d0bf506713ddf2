//! What a set-up command depended on, so that it runs again exactly when some of that has changed.
//!
//! Before it runs, every file and folder is given the oldest possible access time, which the system renews at
//! the first read. Where it does not, everything counts as read. Looking for a file that is not there leaves no
//! trace, so a new file also counts if set-up could well have looked for it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use filetime::FileTime;
use git2::{Oid, Repository};
use nodgate_core::risk;
use serde::{Deserialize, Serialize};

use super::{Survey, repository};
use crate::error::EngineResult;
use crate::git::tree::{self, Change};
use crate::platform::identity;

/// Written when all the times are set. Reading it shows whether this file system keeps them.
pub(super) const WITNESS: &str = "witness";
/// How tools name the settings that they look for unasked.
const SETTINGS_EXTENSIONS: [&str; 14] = [
    "cfg",
    "cjs",
    "conf",
    "config",
    "gradle",
    "gyp",
    "ini",
    "json",
    "lock",
    "properties",
    "props",
    "toml",
    "yaml",
    "yml",
];

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Inputs {
    everything: bool,
    /// It asked git which files there are.
    index: bool,
    read: BTreeSet<String>,
    listed: BTreeSet<String>,
    /// The files that lay in a layer, where reading leaves no trace.
    #[serde(default)]
    unwatched: BTreeSet<String>,
}

/// By their paths.
type Assets = BTreeMap<String, String>;

/// Every file, link and folder of a tree but the assets, and whether it is a folder.
fn paths(survey: &Survey, assets: &Assets) -> impl Iterator<Item = (String, bool)> {
    survey.folders().flat_map(|(folder, entries)| {
        let files = entries.iter().filter(|(_, entry)| entry.tree().is_none());
        let files = files.filter_map(|(name, _)| Some((tree::join(folder, tree::plain_name(name)?), false)));
        files.filter(|(path, _)| !assets.contains_key(path)).chain([(folder.to_owned(), true)])
    })
}

fn index_file(root: &Path) -> PathBuf {
    root.join(repository::FOLDER).join("index")
}

/// Call it last thing before the command starts in `root`. `slot` is the folder above.
pub fn watch(slot: &Path, root: &Path, survey: &Survey, assets: &Assets) -> EngineResult<()> {
    let witness = slot.join(WITNESS);
    fs::write(&witness, WITNESS)?;
    for file in paths(survey, assets).map(|(path, _)| root.join(path)).chain([index_file(root), witness]) {
        let modified = FileTime::from_last_modification_time(&file.symlink_metadata()?);
        filetime::set_symlink_file_times(file, FileTime::zero(), modified)?;
    }
    Ok(())
}

impl Inputs {
    /// What a command on a runner `used`, which is everything if the runner could not tell.
    pub fn reported(slot: &Path, survey: &Survey, used: Option<BTreeSet<String>>) -> EngineResult<Self> {
        fs::remove_file(slot.join(WITNESS))?;
        let Some(used) = used else { return Ok(Self { everything: true, ..Self::default() }) };
        let mut inputs =
            Self { index: used.contains(&tree::join(repository::FOLDER, "index")), ..Self::default() };
        for (path, is_folder) in paths(survey, &Assets::new()).filter(|(path, _)| used.contains(path)) {
            if is_folder { &mut inputs.listed } else { &mut inputs.read }.insert(path);
        }
        Ok(inputs)
    }

    /// Call it first thing after the command has ended.
    pub fn collect(slot: &Path, root: &Path, survey: &Survey, assets: &Assets) -> EngineResult<Self> {
        let witness = slot.join(WITNESS);
        let changed = |file: &Path, found: &Metadata| identity(file, found).map(|identity| identity.changed);
        let began = changed(&witness, &witness.metadata()?);
        let was_read = |found: &Metadata| FileTime::from_last_access_time(found) != FileTime::zero();
        // A file that was changed or removed counts too, as does one whose time was put back.
        let was_used = |file: &Path| {
            let found = file.symlink_metadata().ok();
            found.is_none_or(|found| was_read(&found) || (!found.is_dir() && changed(file, &found) > began))
        };
        fs::read(&witness)?;
        let everything = !was_read(&witness.metadata()?);
        fs::remove_file(witness)?;
        let mut inputs = Self {
            everything,
            index: was_used(&index_file(root)),
            unwatched: assets.keys().cloned().collect(),
            ..Self::default()
        };
        for (path, is_folder) in
            paths(survey, assets).filter(|(path, _)| !everything && was_used(&root.join(path)))
        {
            if is_folder { &mut inputs.listed } else { &mut inputs.read }.insert(path);
        }
        Ok(inputs)
    }

    /// Whether `command`, which ran on `before`, would do the same on `after`.
    pub fn are_same(&self, repo: &Repository, command: &str, before: Oid, after: Oid) -> EngineResult<bool> {
        let changes = tree::changes(repo, Some(before), Some(after))?;
        let is_input = |change: &Change| {
            let path = &change.path;
            self.everything
                || self.read.contains(path)
                || self.unwatched.contains(path)
                || risk::is_manifest(path)
                || names(command, path)
        };
        if changes.iter().any(is_input) {
            return Ok(false);
        }
        let mut appeared = BTreeSet::new();
        for change in changes.iter().filter(|change| change.old.is_none() || change.new.is_none()) {
            let lacking = if change.old.is_none() { before } else { after };
            for path in tree::ancestors(&change.path).skip(1).chain([change.path.as_str()]) {
                if tree::find(repo, lacking, path)?.is_none() {
                    appeared.insert(path);
                }
            }
        }
        if appeared.is_empty() {
            return Ok(true);
        }
        let used: BTreeSet<_> = self.read.iter().flat_map(|path| tree::ancestors(path)).chain([""]).collect();
        let is_noticed = |path: &&str| {
            let folder = tree::parent(path);
            self.listed.contains(folder) || (used.contains(folder) && looks_like_settings(tree::name(path)))
        };
        if self.index || appeared.iter().any(is_noticed) {
            return Ok(false);
        }
        let mut texts = vec![command.to_owned()];
        for path in self.read.iter().filter(|path| !risk::is_generated(path, "")) {
            texts.extend(tree::read(repo, before, path)?.and_then(|text| String::from_utf8(text).ok()));
        }
        Ok(!appeared.iter().any(|path| texts.iter().any(|text| names(text, tree::name(path)))))
    }
}

fn looks_like_settings(name: &str) -> bool {
    let extension = name.rsplit('.').next().unwrap_or_default();
    name.starts_with('.') || name.contains(".config.") || SETTINGS_EXTENSIONS.contains(&extension)
}

/// Whether `text` has `name` as a word of its own.
fn names(text: &str, name: &str) -> bool {
    let goes_on = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '.');
    text.match_indices(name)
        .any(|(at, _)| !text[..at].ends_with(goes_on) && !text[at + name.len()..].starts_with(goes_on))
}
