//! A project's large files, as a layer of links to their originals, so that no folder has a copy of its own.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::sync::Arc;
use std::time::SystemTime;

use git2::{Odb, Oid, Repository};
use parking_lot::Mutex;

use super::Folder;
use crate::error::EngineResult;
use crate::git::tree::{self, Entry};
use crate::removal;

/// In a pooled folder.
pub(super) const FOLDER: &str = "assets";
const LARGE: usize = 256 << 10;
/// With less than this in large files, copying them costs less than an overlay does.
const WORTH_A_LAYER: usize = 32 << 20;
const MOST_REMEMBERED: usize = 100_000;

type Found = Arc<[(String, Entry, usize)]>;

/// The large files of the trees that have been looked at, with their sizes.
#[derive(Default)]
pub(super) struct LargeFiles(Mutex<HashMap<Oid, Found>>);

impl LargeFiles {
    /// None, if they are not worth a layer.
    pub fn of(&self, repo: &Repository, tree: Oid) -> EngineResult<BTreeMap<String, Entry>> {
        let found = self.below(repo, &repo.odb()?, tree)?;
        let is_worth_it = found.iter().map(|file| file.2).sum::<usize>() >= WORTH_A_LAYER;
        Ok(found.iter().filter(|_| is_worth_it).map(|(path, entry, _)| (path.clone(), *entry)).collect())
    }

    fn below(&self, repo: &Repository, database: &Odb, tree: Oid) -> EngineResult<Found> {
        if let Some(found) = self.0.lock().get(&tree) {
            return Ok(found.clone());
        }
        let mut found = Vec::new();
        for (name, entry) in tree::entries(repo, Some(tree))? {
            let Some(name) = tree::plain_name(&name) else { continue };
            if let Some(inner) = entry.tree() {
                let inner = self.below(repo, database, inner)?;
                found.extend(inner.iter().map(|(path, entry, size)| (tree::join(name, path), *entry, *size)));
            } else if entry.is_file() {
                let (size, _) = database.read_header(entry.id)?;
                found.extend((size >= LARGE).then(|| (name.to_owned(), entry, size)));
            }
        }
        let mut known = self.0.lock();
        if known.len() >= MOST_REMEMBERED {
            known.clear();
        }
        Ok(known.entry(tree).or_insert(found.into()).clone())
    }
}

/// How a folder's record names what an asset holds.
pub(super) fn version(entry: Entry) -> String {
    format!("{}-{:o}", entry.id, entry.mode)
}

impl Folder {
    /// Makes its layer hold exactly `wanted`. With `are_new`, a file that changes gets the present time, for the sake
    /// of build caches that go by it.
    pub(super) fn link_assets(
        &mut self,
        repo: &Repository,
        wanted: &BTreeMap<String, Entry>,
        are_new: bool,
    ) -> EngineResult<()> {
        let versions = wanted.iter().map(|(path, &entry)| (path.clone(), version(entry))).collect();
        if self.state.assets == versions {
            return Ok(());
        }
        let before = std::mem::take(&mut self.state.assets);
        let layer = self.slot.join(FOLDER);
        // Until the layer is whole, the record must not say what it holds.
        removal::remove(&self.slot.join(super::folder::STATE))?;
        removal::remove(&layer)?;
        for (path, &entry) in wanted {
            fs::create_dir_all(layer.join(tree::parent(path)))?;
            self.pools.originals.link_to(&layer.join(path), entry, repo)?;
            if are_new && before.get(path) != Some(&version(entry)) {
                fs::File::open(layer.join(path))?.set_modified(SystemTime::now())?;
            }
        }
        self.state.assets = versions;
        Ok(())
    }
}
