//! A repository of the person's as a source of rules: its settings, and the attributes and ignore rules that
//! lie outside its trees. What is worked out from them is remembered here, and is dropped when they change.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use git2::{Oid, Repository};
use parking_lot::Mutex;

use super::tree::{self, Entry, SUBMODULE};
use super::{Checkout, GitConfig};
use crate::error::EngineResult;

pub const ATTRIBUTES: &str = ".gitattributes";
/// How many entries each memory holds before it is cleared.
pub(super) const MEMORY: usize = 200_000;

pub struct Source {
    pub root: PathBuf,
    pub(super) git_dir: PathBuf,
    pub config: Arc<GitConfig>,
    /// The person's own attributes, then the repository's untracked ones.
    pub outside_attributes: String,
    /// Whether anything is ignored by rules that are in no tree.
    pub(super) has_outside_excludes: bool,
    rule_entries: Mutex<HashMap<Oid, Arc<RuleEntries>>>,
    /// The last tree that was converted in each way, and what it became.
    pub(super) converted_trees: Mutex<HashMap<String, (Oid, Oid)>>,
    pub(super) converted_files: Mutex<HashMap<(String, String, Oid), Oid>>,
    submodules: Mutex<HashMap<String, Arc<Source>>>,
    /// In a partial clone, the last commit whose files are known to be here.
    pub(super) complete: Mutex<Option<Oid>>,
}

/// A tree's attributes files and submodules, by path.
pub(super) type RuleEntries = Vec<(String, Entry)>;

impl Source {
    pub fn read(checkout: &Checkout) -> EngineResult<Self> {
        let config = checkout.settings()?.clone();
        let outside = |key: &str, usual: &str, own: &str| {
            let files =
                [personal_file(&config, key, usual), Some(checkout.commondir().join("info").join(own))];
            let texts = files.into_iter().flatten().filter_map(|file| std::fs::read(file).ok());
            texts.map(|text| String::from_utf8_lossy(&text).into_owned() + "\n").collect::<String>()
        };
        let excludes = outside("core.excludesfile", "ignore", "exclude");
        Ok(Self {
            root: checkout.root().into(),
            git_dir: checkout.path().into(),
            outside_attributes: outside("core.attributesfile", "attributes", "attributes"),
            has_outside_excludes: excludes.lines().any(|line| !line.is_empty() && !line.starts_with('#')),
            config,
            rule_entries: Mutex::default(),
            converted_trees: Mutex::default(),
            converted_files: Mutex::default(),
            submodules: Mutex::default(),
            complete: Mutex::default(),
        })
    }

    pub fn has_same_rules(&self, other: &Self) -> bool {
        self.config == other.config
            && self.outside_attributes == other.outside_attributes
            && self.has_outside_excludes == other.has_outside_excludes
    }

    /// Each folder is looked through once, so a new tree costs what its changes cost.
    pub(super) fn rule_entries(&self, repo: &Repository, tree: Oid) -> EngineResult<Arc<RuleEntries>> {
        if let Some(known) = self.rule_entries.lock().get(&tree) {
            return Ok(known.clone());
        }
        let mut found = Vec::new();
        for (name, entry) in tree::entries(repo, Some(tree))? {
            let Some(name) = tree::plain_name(&name) else { continue };
            if let Some(folder) = entry.tree() {
                let below = self.rule_entries(repo, folder)?;
                found.extend(below.iter().map(|(path, entry)| (tree::join(name, path), *entry)));
            } else if entry.mode == SUBMODULE || (name == ATTRIBUTES && entry.is_file()) {
                found.push((name.to_owned(), entry));
            }
        }
        let mut known = self.rule_entries.lock();
        if known.len() >= MEMORY {
            known.clear();
        }
        Ok(known.entry(tree).or_insert(Arc::new(found)).clone())
    }

    /// The repository that the person has checked out at `path`, with its rules.
    pub(super) fn submodule(&self, path: &str) -> EngineResult<Option<(Checkout, Arc<Self>)>> {
        let folder = self.root.join(path);
        let Some(checkout) = Checkout::discover(&folder).ok().filter(|found| found.root() == folder) else {
            return Ok(None);
        };
        let mut known = self.submodules.lock();
        if !known.contains_key(path) {
            known.insert(path.to_owned(), Arc::new(Self::read(&checkout)?));
        }
        Ok(Some((checkout, known[path].clone())))
    }
}

/// The file that a setting names, or else the one of that `usual` name beside git's own settings.
fn personal_file(config: &GitConfig, key: &str, usual: &str) -> Option<PathBuf> {
    let home = std::env::home_dir();
    match config.get(key).map(Path::new) {
        Some(named) => named.strip_prefix("~").map_or(Some(named.into()), |rest| Some(home?.join(rest))),
        None => {
            let folder = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
            Some(folder.or(home.map(|home| home.join(".config")))?.join("git").join(usual))
        }
    }
}
