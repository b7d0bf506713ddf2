//! Large files are written once and cloned into each folder, where the file system has copy-on-write.
//!
//! No job sees an original, and writing to a clone does not change it. They are only a cache: whenever one
//! is missing or cannot be cloned, the file is written in the usual way.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use crate::git::tree::{Entry, LINK};
use crate::platform;
use crate::removal::remove;

/// Below this, writing a file costs no more than cloning it.
pub(super) const LARGE: usize = 64 << 10;

pub struct Originals {
    folder: PathBuf,
    clones: OnceLock<bool>,
}

impl Originals {
    /// They lie like the files of a pooled folder, and so are freed as those are.
    pub fn among(pools: &Path) -> Self {
        Self { folder: pools.join("originals/1/files"), clones: OnceLock::new() }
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
        let write = |original| {
            let drafts = self.drafts()?;
            let draft = drafts.path().join("draft");
            platform::create_entry(&draft, entry.mode, content)?;
            File::options().write(true).open(&draft)?.sync_all()?;
            fs::rename(draft, original)
        };
        content.len() >= LARGE && self.of(entry).is_some_and(|original| write(original).is_ok())
    }

    fn of(&self, entry: Entry) -> Option<PathBuf> {
        let attempt = || {
            let drafts = self.drafts()?;
            let [from, to] = ["from", "to"].map(|name| drafts.path().join(name));
            fs::write(&from, "trial").and_then(|()| reflink_copy::reflink(from, to))
        };
        let usable = entry.mode != LINK && *self.clones.get_or_init(|| attempt().is_ok());
        usable.then(|| self.folder.join(format!("{}-{:o}", entry.id, entry.mode)))
    }

    fn drafts(&self) -> io::Result<tempfile::TempDir> {
        fs::create_dir_all(&self.folder).and_then(|()| tempfile::tempdir_in(&self.folder))
    }
}
