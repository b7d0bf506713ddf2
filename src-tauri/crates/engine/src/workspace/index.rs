//! The index file of a copy's repository, in git's format 2.
//!
//! It is written for every job, so it is kept in memory and follows the changes. libgit2 would read it back and
//! hash it twice each time, which costs more than all the rest of getting a copy ready.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::time::{Duration, UNIX_EPOCH};

use git2::{Oid, Repository};
use sha1::{Digest, Sha1};

use crate::error::EngineResult;
use crate::git::tree::{self, Entry};

const LONGEST_COUNTED_PATH: usize = 0xfff;

/// The part of an entry that comes before its path.
type Header = [u8; 62];

#[derive(Default)]
pub struct Index {
    tree: Option<Oid>,
    entries: BTreeMap<String, Header>,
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

    fn write_into(self, header: &mut Header) {
        header[8..12].copy_from_slice(&(self.modified.as_secs() as u32).to_be_bytes());
        header[12..16].copy_from_slice(&self.modified.subsec_nanos().to_be_bytes());
        header[36..40].copy_from_slice(&self.size.to_be_bytes());
    }
}

/// The times, the device, the inode, the owner, the group and the size are zeros.
fn header(path: &str, entry: Entry) -> Header {
    let mut header = [0; _];
    header[24..28].copy_from_slice(&entry.mode.to_be_bytes());
    header[40..60].copy_from_slice(entry.id.as_bytes());
    header[60..].copy_from_slice(&(path.len().min(LONGEST_COUNTED_PATH) as u16).to_be_bytes());
    header
}

impl Index {
    /// `seen` are files that were found or made to be as the copy's tree says.
    pub fn follow(&mut self, repo: &Repository, tree: Oid, seen: Vec<(String, Stat)>) -> EngineResult<()> {
        for change in tree::changes(repo, self.tree, Some(tree))? {
            match change.new.filter(|_| tree::is_plain(&change.path)).map(|entry| header(&change.path, entry))
            {
                Some(header) => self.entries.insert(change.path, header),
                None => self.entries.remove(&change.path),
            };
        }
        self.tree = Some(tree);
        for (path, stat) in seen {
            if let Some(header) = self.entries.get_mut(&path) {
                stat.write_into(header);
            }
        }
        Ok(())
    }

    /// The `differing` files are known not to be as the index has them.
    pub fn file(&self, differing: &BTreeSet<&str>) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.entries.len() * 100);
        bytes.extend(b"DIRC");
        bytes.extend(2_u32.to_be_bytes());
        bytes.extend((self.entries.len() as u32).to_be_bytes());
        for (path, header) in &self.entries {
            let mut header = *header;
            if differing.contains(path.as_str()) {
                Stat::default().write_into(&mut header);
            }
            bytes.extend_from_slice(&header);
            bytes.extend_from_slice(path.as_bytes());
            // At least one zero, and then up to a multiple of eight.
            bytes.extend_from_slice(&[0; 8][(header.len() + path.len()) % 8..]);
        }
        let checksum = Sha1::digest(&bytes);
        bytes.extend_from_slice(&checksum);
        bytes
    }
}
