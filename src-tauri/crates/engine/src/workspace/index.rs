//! The index file of a copy's repository, in git's format 2.
//!
//! It is written for every job, so it is kept in memory and follows the changes. libgit2 would read it back and
//! hash it twice each time, which costs more than all the rest of getting a copy ready.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::time::{Duration, UNIX_EPOCH};

use git2::{Oid, Repository};
use sha1::{Digest, Sha1};

use crate::error::EngineResult;
use crate::git::tree::{self, Entry};

const LONGEST_COUNTED_PATH: usize = 0xfff;

#[derive(Default)]
pub struct Index {
    tree: Option<Oid>,
    entries: BTreeMap<String, (Entry, Stat)>,
}

/// All that git compares under `core.checkStat = minimal`. Zeros make it read the file.
#[derive(Default, Clone, Copy)]
pub struct Stat {
    modified: Duration,
    size: u32,
}

impl Stat {
    pub fn of(found: &Metadata) -> Self {
        let modified = found.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self { modified: modified.unwrap_or_default(), size: found.len() as u32 }
    }
}

impl Index {
    /// `seen` are files that were found or made to be as the copy's tree says.
    pub fn follow(&mut self, repo: &Repository, tree: Oid, seen: Vec<(String, Stat)>) -> EngineResult<()> {
        for change in tree::changes(repo, self.tree, Some(tree))? {
            match change.new.filter(|_| tree::is_plain(&change.path)) {
                Some(entry) => self.entries.insert(change.path, (entry, Stat::default())),
                None => self.entries.remove(&change.path),
            };
        }
        self.tree = Some(tree);
        for (path, stat) in seen {
            if let Some(entry) = self.entries.get_mut(&path) {
                entry.1 = stat;
            }
        }
        Ok(())
    }

    /// `differs` says which files are known not to be as the index has them.
    pub fn file(&self, differs: impl Fn(&str) -> bool) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.entries.len() * 100);
        bytes.extend(b"DIRC");
        bytes.extend(2_u32.to_be_bytes());
        bytes.extend((self.entries.len() as u32).to_be_bytes());
        for (path, (entry, stat)) in &self.entries {
            let start = bytes.len();
            let Stat { modified, size } = if differs(path) { Stat::default() } else { *stat };
            let seconds = modified.as_secs() as u32;
            // The change time, the modified time, the device, the inode, the mode, the owner, the group and the size.
            for number in [0, 0, seconds, modified.subsec_nanos(), 0, 0, entry.mode as u32, 0, 0, size] {
                bytes.extend_from_slice(&number.to_be_bytes());
            }
            bytes.extend_from_slice(entry.id.as_bytes());
            bytes.extend_from_slice(&(path.len().min(LONGEST_COUNTED_PATH) as u16).to_be_bytes());
            bytes.extend_from_slice(path.as_bytes());
            bytes.resize(start + (bytes.len() - start + 1).next_multiple_of(8), 0);
        }
        let checksum = Sha1::digest(&bytes);
        bytes.extend_from_slice(&checksum);
        bytes
    }
}
