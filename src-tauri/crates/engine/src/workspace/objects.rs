//! The git objects of a copy's repository. They lie beside the copy, where its job can read and not write them,
//! and they are exactly those of what it may see: a pack of the branch's files, and the rest one by one.
//!
//! A pack serves many jobs and runs. It never holds an agent's unlanded work, and a run does not use one that
//! holds a file which its branch no longer has.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use git2::{ObjectType, Oid, Repository};
use nodgate_protocol::RunId;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::error::EngineResult;
use crate::git::tree::{self, SUBMODULE};
use crate::git::{Git, ObjectStore};
use crate::records;
use crate::removal::remove;

/// Up to this many files that have changed are left out of a pack, since they are likely to change again.
const MOST_LOOSE: usize = 200;

/// What a job's pack is to be made of.
pub struct PackSource<'a> {
    /// Jobs share a name only if they may see the same files.
    pub name: &'a str,
    pub run: &'a RunId,
    /// The branch's files, as the job may see them.
    pub tree: Oid,
    pub history: Option<Oid>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Pack {
    /// Its files' name, without the extension.
    name: String,
    tree: String,
    history: Option<String>,
}

#[derive(Default)]
struct SharedPack {
    pack: Option<Pack>,
    /// The runs that it was found fit for.
    runs: HashSet<RunId>,
}

/// Each lies like the files of a pooled folder, and so is freed as those are.
pub struct Packs {
    pools: PathBuf,
    known: Mutex<HashMap<String, Arc<Mutex<SharedPack>>>>,
}

impl Packs {
    pub fn among(pools: &Path) -> Self {
        Self { pools: pools.into(), known: Mutex::default() }
    }

    /// Gives `store` the pack, which stays whole there whatever later becomes of the shared one.
    fn link(
        &self,
        objects: &ObjectStore,
        source: &PackSource,
        store: &Store,
        folder: &Path,
    ) -> EngineResult<Pack> {
        let home = self.pools.join(source.name).join("1/files");
        let shared = self.known.lock().entry(source.name.to_owned()).or_default().clone();
        let mut shared = shared.lock();
        let pack = match shared.pack.clone().filter(|_| shared.runs.contains(source.run)) {
            Some(pack) if store.pack.as_ref() == Some(&pack) => return Ok(pack),
            Some(pack) if home.join(&pack.name).with_extension("pack").exists() => pack,
            _ => up_to_date(objects, source, &home)?,
        };
        if shared.pack.replace(pack.clone()).as_ref() != Some(&pack) {
            shared.runs.clear();
        }
        shared.runs.insert(source.run.clone());
        if store.pack.as_ref() != Some(&pack) {
            remove(folder)?;
            fs::create_dir_all(folder)?;
            for name in ["pack", "idx"].map(|extension| Path::new(&pack.name).with_extension(extension)) {
                fs::hard_link(home.join(&name), folder.join(&name))?;
            }
        }
        Ok(pack)
    }
}

fn up_to_date(objects: &ObjectStore, source: &PackSource, home: &Path) -> EngineResult<Pack> {
    let record = home.join("pack.json");
    let history = source.history.map(|commit| commit.to_string());
    let mut tree = source.tree;
    // A tree that git has pruned since cannot be compared, and is packed anew.
    if let Some(earlier) = records::load::<Pack>(&record)?.filter(|earlier| earlier.history == history)
        && let Ok(changes) = tree::changes(objects, Some(earlier.tree.parse()?), Some(tree))
        && changes.len() <= MOST_LOOSE
    {
        if changes.iter().all(|change| change.old.is_none()) {
            return Ok(earlier);
        }
        tree = tree::edit(objects, tree, changes.iter().map(|change| (change.path.as_str(), None)))?;
    }
    remove(home)?;
    fs::create_dir_all(home)?;
    let commit = objects.plain_commit(tree, source.history)?;
    let stem = home.join("pack");
    let arguments =
        ["pack-objects", "--quiet", "--revs", "--window=0", "--compression=1", &stem.to_string_lossy()];
    let pack = Git::new(objects.path(), &arguments).variable("GIT_DIR", objects.path());
    let name = pack.setting("pack.packSizeLimit", "0").input(format!("{commit}\n").as_bytes())?.text()?;
    let pack = Pack { name: format!("pack-{name}"), tree: tree.to_string(), history };
    records::save(&record, &pack)?;
    Ok(pack)
}

/// What one copy's folder of objects is known to hold.
#[derive(Default)]
pub struct Store {
    pack: Option<Pack>,
    loose: HashSet<Oid>,
}

/// A commit or a tag that only the copy has.
pub struct OwnObject {
    pub id: Oid,
    kind: ObjectType,
    text: String,
}

impl OwnObject {
    pub fn new(kind: ObjectType, text: String) -> EngineResult<Self> {
        Ok(Self { id: Oid::hash_object(kind, text.as_bytes())?, kind, text })
    }
}

impl Store {
    /// Makes `folder` hold the pack, all of `trees` and the `own` objects, and nothing else.
    pub fn hold(
        &mut self,
        folder: &Path,
        objects: &ObjectStore,
        packs: &Packs,
        source: &PackSource,
        trees: &[Oid],
        own: &[OwnObject],
    ) -> EngineResult<()> {
        // Until this has succeeded, nothing is known about the folder.
        let mut before = std::mem::take(self);
        if before.pack.is_none() || !folder.is_dir() {
            before = Self::default();
            remove(folder)?;
        }
        let pack = packs.link(objects, source, &before, &folder.join("pack"))?;
        let mut loose: HashSet<_> = own.iter().map(|object| object.id).collect();
        for &tree in trees {
            beyond(objects, tree, Some(pack.tree.parse()?), &mut loose)?;
        }
        before.loose.difference(&loose).try_for_each(|id| remove(&loose_file(folder, *id)))?;
        let stored = objects.path().join("objects");
        let database = objects.odb()?;
        for &id in loose.difference(&before.loose) {
            let file = loose_file(folder, id);
            fs::create_dir_all(file.parent().unwrap_or(folder))?;
            if let Some(object) = own.iter().find(|object| object.id == id) {
                write_loose(&file, object.kind, object.text.as_bytes())?;
            } else if fs::hard_link(loose_file(&stored, id), &file).is_err() {
                // The object store has it in a pack, or only borrows it.
                let object = database.read(id)?;
                write_loose(&file, object.kind(), object.data())?;
            }
        }
        *self = Self { pack: Some(pack), loose };
        Ok(())
    }
}

/// Adds the objects of `tree` that `packed` does not have in the same place.
fn beyond(repo: &Repository, tree: Oid, packed: Option<Oid>, found: &mut HashSet<Oid>) -> EngineResult<()> {
    if packed == Some(tree) || !found.insert(tree) {
        return Ok(());
    }
    let packed = tree::entries(repo, packed)?;
    for (name, entry) in tree::entries(repo, Some(tree))? {
        let there = packed.get(&name).copied();
        match entry.tree() {
            Some(inner) => beyond(repo, inner, there.and_then(tree::Entry::tree), found)?,
            None if entry.mode != SUBMODULE && there != Some(entry) => drop(found.insert(entry.id)),
            None => {}
        }
    }
    Ok(())
}

fn loose_file(folder: &Path, id: Oid) -> PathBuf {
    let name = id.to_string();
    folder.join(&name[..2]).join(&name[2..])
}

fn write_loose(file: &Path, kind: ObjectType, content: &[u8]) -> std::io::Result<()> {
    let mut object = ZlibEncoder::new(Vec::new(), Compression::none());
    write!(object, "{kind} {}\0", content.len())?;
    object.write_all(content)?;
    // Never through a link that is there already.
    remove(file)?;
    fs::write(file, object.finish()?)
}
