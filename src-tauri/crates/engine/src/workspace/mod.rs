//! A pool of folders in which agents and checks work. Each job finds in its folder what a fresh clone and the
//! project's set-up would give, as far as it may see the project. Folders are reused only to save the writing.
//!
//! A folder is leased to one job through a file that names the job. After a crash that job gets the same
//! folder again, with whatever its agent had written.

mod assets;
pub(crate) mod caches;
mod changes;
mod downloads;
pub(crate) mod files;
mod first_build;
mod folder;
mod home;
mod index;
#[cfg(target_os = "linux")]
mod inotify;
mod inputs;
mod installs;
mod layers;
mod mirror;
mod objects;
pub(crate) mod originals;
mod repository;
mod setup;
mod size;
mod survey;
#[cfg(test)]
mod tests;
mod touched;
mod verified;

use std::collections::{HashMap, HashSet};
use std::io::{ErrorKind, Write};
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use nodgate_protocol::JobId;
use parking_lot::Mutex;

pub use self::changes::Edit;
#[cfg(test)]
pub use self::changes::Written;
pub use self::files::content;
pub use self::first_build::{BuildCaches, compiles};
use self::folder::Memory;
pub use self::folder::{Contents, Folder};
use self::installs::Installs;
pub use self::installs::{Install, Recipe};
pub use self::objects::PackSource;
use self::objects::Packs;
use self::originals::Originals;
pub use self::setup::Finished;
pub use self::size::Tally;
pub use self::survey::Survey;
use crate::error::EngineResult;
use crate::process::remote::{Placement, Seat};

/// The name of the pools' root in the data folder.
pub const FOLDER: &str = "workspaces";
const LEASE: &str = "lease";

/// Every project's folders, as `<root>/<pool>/<number>`.
pub struct Pools {
    root: PathBuf,
    originals: Originals,
    large_files: assets::LargeFiles,
    have_layers: OnceLock<bool>,
    last_look: Mutex<Option<size::Look>>,
    packs: Packs,
    pub installs: Installs,
    /// What is known about the files of folders that are not in use.
    idle: Mutex<HashMap<PathBuf, Memory>>,
    /// Folders that jobs held when the last daemon ended.
    inherited: Mutex<HashMap<(JobId, PathBuf), PathBuf>>,
}

pub struct Lease {
    folder: Folder,
    /// The job held this very folder under the last daemon.
    pub inherited: bool,
    /// The slot of the runner that its processes run on.
    pub seat: Option<Seat>,
}

impl Lease {
    /// `None` is this computer's sandbox.
    pub fn placement(&self) -> Option<Placement> {
        self.seat.as_ref().map(|seat| seat.placement.clone())
    }
}

impl Pools {
    /// Frees every folder but those of `unfinished` jobs.
    pub fn recover(root: PathBuf, unfinished: &HashSet<&JobId>) -> EngineResult<Self> {
        std::fs::create_dir_all(&root)?;
        let mut inherited = HashMap::new();
        for pool in std::fs::read_dir(&root)? {
            let pool = pool?.path();
            for slot in std::fs::read_dir(&pool).into_iter().flatten() {
                let slot = slot?.path();
                match std::fs::read_to_string(slot.join(LEASE)).map(JobId::from) {
                    Ok(job) if unfinished.contains(&job) => drop(inherited.insert((job, pool.clone()), slot)),
                    Ok(_) => std::fs::remove_file(slot.join(LEASE))?,
                    Err(_) => {}
                }
            }
        }
        Ok(Self {
            originals: Originals::among(&root),
            large_files: Default::default(),
            have_layers: OnceLock::new(),
            last_look: Mutex::default(),
            packs: Packs::among(&root),
            installs: Installs::among(&root),
            root,
            idle: Mutex::default(),
            inherited: Mutex::new(inherited),
        })
    }

    /// Jobs share a `pool` only if each may see whatever the others could have left behind.
    pub fn lease(self: &Arc<Self>, pool: &str, job: &JobId) -> EngineResult<Lease> {
        let pool = self.root.join(pool);
        let kept = self.inherited.lock().remove(&(job.clone(), pool.clone()));
        let inherited = kept.is_some();
        let slot = kept.map_or_else(|| claim(&pool, job), Ok)?;
        let memory = self.idle.lock().remove(&slot);
        Ok(Lease { folder: Folder::open(slot, memory, self.clone())?, inherited, seat: None })
    }

    /// Whether jobs on this computer can have overlays.
    pub fn have_layers(&self) -> bool {
        *self.have_layers.get_or_init(|| layers::are_possible(&self.root))
    }

    /// The folders that no job has held for `time`.
    pub fn unused(&self, time: Duration) -> Vec<PathBuf> {
        let listing =
            |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        // Taking and ending a lease both change the folder's time.
        let rested =
            |slot: &Path| Some(slot.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default() >= time);
        let slots = listing(self.root.clone()).flat_map(listing);
        slots.filter(|slot| !slot.join(LEASE).exists() && rested(slot) == Some(true)).collect()
    }

    /// Removes a folder's files. Returns `false` if a job has taken it meanwhile.
    pub fn empty(&self, slot: &Path) -> EngineResult<bool> {
        if !self.installs.forget(slot) || std::fs::File::create_new(slot.join(LEASE)).is_err() {
            return Ok(false);
        }
        self.idle.lock().remove(slot);
        let wiped = folder::wipe(slot);
        release(slot);
        wiped.map(|()| true)
    }

    /// Frees what a job inherited and did not ask for again.
    pub fn release_inherited(&self, job: &JobId) {
        for (_, slot) in self.inherited.lock().extract_if(|key, _| key.0 == *job) {
            release(&slot);
        }
    }
}

/// The lowest free number, since that folder is the most likely to be warm.
fn claim(pool: &Path, job: &JobId) -> EngineResult<PathBuf> {
    let mut number = 0;
    loop {
        number += 1;
        let slot = pool.join(number.to_string());
        std::fs::create_dir_all(&slot)?;
        match std::fs::File::create_new(slot.join(LEASE)) {
            Ok(mut lease) => return Ok(lease.write_all(job.as_str().as_bytes()).map(|()| slot)?),
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
            Err(cause) => return Err(cause.into()),
        }
    }
}

fn release(slot: &Path) {
    if let Err(cause) = std::fs::remove_file(slot.join(LEASE)) {
        tracing::warn!(slot = %slot.display(), %cause, "could not free a workspace");
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let memory = std::mem::take(&mut self.folder.memory);
        self.folder.pools.idle.lock().insert(self.folder.slot.clone(), memory);
        release(&self.folder.slot);
    }
}

impl Deref for Lease {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Folder {
        &mut self.folder
    }
}
