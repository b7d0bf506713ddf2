//! What a set-up command made of a tree, kept so that every job whose tree gives it the same inputs starts from
//! exactly that. It is made once, from clean, and no job can change it afterwards: jobs get copies and layers.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use git2::Oid;
use nodgate_protocol::{CheckResult, Timestamp};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::folder;
use super::inputs::Inputs;
use super::layers::{LAYER, Layered};
use super::mirror::Node;
use crate::error::EngineResult;
use crate::git::tree::Entry;
use crate::git::{Edits, ObjectStore};
use crate::{records, removal};

/// How many a project keeps.
const KEPT: usize = 4;
/// What it downloads can change although the project has not.
const FRESH_FOR_MS: Timestamp = 24 * 3_600_000;

/// What decides a set-up's result, besides the tree.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub command: String,
    /// Stands for what the job may see. Nothing passes between recipes that differ in it.
    pub reach: String,
    /// Stands for its variables, its tools and its place on disk.
    pub surroundings: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct InstallRecord {
    pub recipe: Recipe,
    pub tree: String,
    /// The tree was the branch's own, so no agent's code had a hand in it.
    pub of_branch: bool,
    pub made_at: Timestamp,
    pub result: CheckResult,
    pub inputs: Inputs,
    /// The outermost files and folders that it added to the tree's.
    pub added: Vec<String>,
    /// The tree's own files that it changed or removed, each with its blob and mode.
    pub changed: Vec<(String, Option<(String, i32)>)>,
    /// The repository's config file, if it changed that.
    pub git_settings: Option<String>,
    /// Folders of the person's that what it made refers to.
    pub borrowed: Vec<PathBuf>,
    #[serde(default)]
    pub layered: Layered,
}

impl InstallRecord {
    /// Of a command that ran on the branch just now, and made nothing.
    pub fn new(recipe: Recipe, tree: Oid, result: CheckResult) -> Self {
        Self {
            recipe,
            tree: tree.to_string(),
            of_branch: true,
            made_at: crate::now(),
            result,
            inputs: Inputs::default(),
            added: Vec::new(),
            changed: Vec::new(),
            git_settings: None,
            borrowed: Vec::new(),
            layered: Layered::default(),
        }
    }
}

pub struct Install {
    folder: PathBuf,
    pub(super) record: InstallRecord,
    shapes: OnceLock<Shapes>,
}

struct Shapes {
    added: BTreeMap<usize, Node>,
    home: Option<Node>,
}

impl Install {
    pub(super) fn id(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// How the command went when it ran.
    pub fn result(&self) -> &CheckResult {
        &self.record.result
    }

    pub(super) fn changed(&self) -> EngineResult<Edits> {
        let entry = |(id, mode): &(String, i32)| id.parse().map(|id| Entry { id, mode: *mode });
        let edit =
            |(path, file): &(String, Option<_>)| Ok((path.clone(), file.as_ref().map(entry).transpose()?));
        self.record.changed.iter().map(edit).collect()
    }

    /// Each thing that it added: its path in a copy, its original, and that one's shape.
    pub(super) fn added(&self) -> impl Iterator<Item = (&String, PathBuf, &Node)> {
        let added = self.shapes.get().into_iter().flat_map(|shapes| &shapes.added);
        added.map(|(&number, node)| (&self.record.added[number], original(&self.folder, number), node))
    }

    pub(super) fn home(&self) -> (PathBuf, Option<&Node>) {
        (self.folder.join(folder::HOME), self.shapes.get().and_then(|shapes| shapes.home.as_ref()))
    }

    pub(super) fn layer(&self, side: &str) -> PathBuf {
        self.folder.join(LAYER).join(side)
    }

    /// The pool that it is in, and its id.
    pub(super) fn address(&self) -> (String, String) {
        let pool = self.folder.parent().and_then(Path::file_name).unwrap_or_default();
        (pool.to_string_lossy().into_owned(), self.id())
    }

    /// Reads the shapes of its originals, the first time that it is used.
    fn open(self: Arc<Self>) -> EngineResult<Arc<Self>> {
        if self.shapes.get().is_none() {
            let mut added = BTreeMap::new();
            for number in 0..self.record.added.len() {
                added.extend(Node::read(&original(&self.folder, number))?.map(|node| (number, node)));
            }
            let home = Node::read(&self.folder.join(folder::HOME))?;
            self.shapes.get_or_init(|| Shapes { added, home });
        }
        filetime::set_file_mtime(&self.folder, filetime::FileTime::now())?;
        Ok(self)
    }

    fn fits(&self, objects: &ObjectStore, recipe: &Recipe, tree: Oid) -> EngineResult<bool> {
        let record = &self.record;
        if record.recipe != *recipe || crate::now() - record.made_at > FRESH_FOR_MS {
            return Ok(false);
        }
        for path in &record.added {
            if crate::git::tree::find(objects, tree, path)?.is_some() {
                return Ok(false);
            }
        }
        record.inputs.are_same(objects, &recipe.command, record.tree.parse()?, tree)
    }
}

pub(super) fn original(install: &Path, number: usize) -> PathBuf {
    install.join(folder::FILES).join(number.to_string())
}

/// Every project's. Each lies like a pooled folder, and so is freed as those are.
pub struct Installs {
    pools: PathBuf,
    known: Mutex<HashMap<String, Vec<Arc<Install>>>>,
    running: Mutex<HashMap<String, Arc<Mutex<()>>>>,
}

impl Installs {
    pub(super) fn among(pools: &Path) -> Self {
        Self { pools: pools.into(), known: Mutex::default(), running: Mutex::default() }
    }

    /// Newest first.
    fn of(&self, pool: &str) -> Vec<Arc<Install>> {
        let mut known = self.known.lock();
        let installs = known.entry(pool.to_owned()).or_insert_with(|| {
            let folders =
                self.pools.join(pool).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            let load = |folder: PathBuf| {
                let record = records::load(&folder.join(folder::STATE)).ok()??;
                Some(Arc::new(Install { folder, record, shapes: OnceLock::new() }))
            };
            folders.filter_map(load).collect()
        });
        installs.retain(|install| install.folder.join(folder::STATE).exists());
        installs.sort_by_key(|install| std::cmp::Reverse(install.record.made_at));
        installs.clone()
    }

    /// One that cannot be read any more, or whose tree git has pruned, does not fit.
    pub fn find(
        &self,
        pool: &str,
        objects: &ObjectStore,
        recipe: &Recipe,
        tree: Oid,
    ) -> Option<Arc<Install>> {
        let mut fitting =
            self.of(pool).into_iter().filter(|install| install.fits(objects, recipe, tree).unwrap_or(false));
        fitting.find_map(|install| install.open().ok())
    }

    pub(super) fn with_id(&self, pool: &str, id: &str) -> Option<Arc<Install>> {
        self.of(pool).into_iter().find(|install| install.id() == id)?.open().ok()
    }

    /// The one whose downloads a new set-up may start with.
    pub fn latest_of_branch(&self, pool: &str, recipe: &Recipe) -> Option<Arc<Install>> {
        let serves =
            |install: &Arc<Install>| install.record.of_branch && install.record.recipe.reach == recipe.reach;
        self.of(pool).into_iter().find(serves)?.open().ok()
    }

    /// Held while a set-up runs, so that other jobs wait for its result instead of making their own.
    pub fn turn(&self, recipe: &Recipe) -> EngineResult<Arc<Mutex<()>>> {
        Ok(self.running.lock().entry(records::digest(recipe)?).or_default().clone())
    }

    /// `fill` moves the originals into the folder that it is given. Until the record is there, that is no install.
    pub(super) fn add(
        &self,
        pool: &str,
        record: InstallRecord,
        fill: impl FnOnce(&Path) -> EngineResult<()>,
    ) -> EngineResult<Arc<Install>> {
        let mut earlier = self.of(pool);
        fs::create_dir_all(self.pools.join(pool))?;
        let folder = tempfile::Builder::new().prefix("").rand_bytes(16).tempdir_in(self.pools.join(pool))?;
        fs::create_dir(folder.path().join(folder::FILES))?;
        fill(folder.path())?;
        records::save(&folder.path().join(folder::STATE), &record)?;
        let install = Arc::new(Install { folder: folder.keep(), record, shapes: OnceLock::new() }).open()?;
        self.known.lock().entry(pool.to_owned()).or_default().push(install.clone());

        earlier.sort_by_key(|install| {
            std::cmp::Reverse(install.folder.metadata().and_then(|own| own.modified()).ok())
        });
        let spare: Vec<_> =
            earlier.into_iter().skip(KEPT - 1).map(|install| install.folder.clone()).collect();
        for folder in spare.iter().filter(|folder| self.forget(folder)) {
            folder::wipe(folder)?;
            removal::remove(folder)?;
        }
        Ok(install)
    }

    /// Returns `false`, and forgets nothing, if the install in `folder` is in use.
    pub(super) fn forget(&self, folder: &Path) -> bool {
        let mut known = self.known.lock();
        let is_used = |install: &Arc<Install>| install.folder == folder && Arc::strong_count(install) > 1;
        if known.values().flatten().any(is_used) {
            return false;
        }
        known.values_mut().for_each(|installs| installs.retain(|install| install.folder != folder));
        true
    }
}
