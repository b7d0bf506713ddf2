//! Large files are written once. They are cloned into each folder where the file system has copy-on-write, and
//! elsewhere linked into its layer of [assets](super::assets).
//!
//! No job can write to an original. They are only a cache: whenever one
//! is missing or cannot be cloned, the file is written in the usual way.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use git2::Repository;

use crate::error::EngineResult;
use crate::git::tree::{Entry, LINK};
use crate::platform;
use crate::removal::remove;

/// Below this, writing a file costs no more than cloning it.
pub(super) const LARGE: usize = 64 << 10;

pub struct Originals {
    folder: PathBuf,
    clones: OnceLock<bool>,
    /// Folders that are filled at once would each write their own.
    linking: parking_lot::Mutex<()>,
}

impl Originals {
    /// They lie like the files of a pooled folder, and so are freed as those are.
    pub fn among(pools: &Path) -> Self {
        Self { folder: pools.join("originals/1/files"), clones: OnceLock::new(), linking: Default::default() }
    }

    /// Whether `file` is now a clone of the entry's original.
    pub fn clone_to(&self, file: &Path, entry: Entry) -> bool {
        let clone = |original| {
            remove(file)?;
            reflink_copy::reflink(original, file)?;
            // Build tools go by this time, and a clone can keep the original's.
            File::options().write(true).open(file)?.set_modified(SystemTime::now())
        };
        self.of(entry).filter(|original| original.exists()).is_some_and(|original| clone(original).is_ok())
    }

    /// Whether `content` was worth keeping as the entry's original.
    pub fn keep(&self, entry: Entry, content: &[u8]) -> bool {
        content.len() >= LARGE && self.of(entry).is_some() && self.write(entry, content).is_ok()
    }

    /// Makes `file` another name for the entry's original.
    pub fn link_to(&self, file: &Path, entry: Entry, repo: &Repository) -> EngineResult<()> {
        let _alone = self.linking.lock();
        if !self.path(entry).exists() {
            self.write(entry, repo.find_blob(entry.id)?.content())?;
        }
        Ok(fs::hard_link(self.path(entry), file)?)
    }

    fn write(&self, entry: Entry, content: &[u8]) -> io::Result<()> {
        let drafts = self.drafts()?;
        let draft = drafts.path().join("draft");
        platform::create_entry(&draft, entry.mode, content)?;
        File::options().write(true).open(&draft)?.sync_all()?;
        fs::rename(draft, self.path(entry))
    }

    fn path(&self, entry: Entry) -> PathBuf {
        self.folder.join(super::assets::version(entry))
    }

    fn of(&self, entry: Entry) -> Option<PathBuf> {
        (entry.mode != LINK && self.can_be_cloned()).then(|| self.path(entry))
    }

    pub fn can_be_cloned(&self) -> bool {
        let attempt = || {
            let drafts = self.drafts()?;
            let [from, to] = ["from", "to"].map(|name| drafts.path().join(name));
            fs::write(&from, "trial").and_then(|()| reflink_copy::reflink(from, to))
        };
        *self.clones.get_or_init(|| attempt().is_ok())
    }

    fn drafts(&self) -> io::Result<tempfile::TempDir> {
        fs::create_dir_all(&self.folder).and_then(|()| tempfile::tempdir_in(&self.folder))
    }
}
