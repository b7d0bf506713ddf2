//! The index file of a copy's repository, in git's format 2.
//!
//! It is written for every job, so it is kept in memory and follows the changes. libgit2 would read it back and
//! hash it twice each time, which costs more than all the rest of getting a copy ready.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::ops::Range;
use std::time::{Duration, UNIX_EPOCH};

use git2::{Oid, Repository};
use sha1::{Digest, Sha1};

use crate::error::EngineResult;
use crate::git::tree::{self, Entry};

const LONGEST_COUNTED_PATH: usize = 0xfff;

/// The length of the part of an entry that comes before its path.
const HEADER: usize = 62;

#[derive(Default)]
pub struct Index {
    tree: Option<Oid>,
    /// One after another, as they stand in the file.
    entries: Vec<u8>,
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

    fn write_into(self, header: &mut [u8]) {
        header[8..12].copy_from_slice(&(self.modified.as_secs() as u32).to_be_bytes());
        header[12..16].copy_from_slice(&self.modified.subsec_nanos().to_be_bytes());
        header[36..40].copy_from_slice(&self.size.to_be_bytes());
    }
}

/// The times, the device, the inode, the owner, the group and the size are zeros.
fn append(entries: &mut Vec<u8>, path: &str, entry: Entry) {
    let mut header = [0; HEADER];
    header[24..28].copy_from_slice(&entry.mode.to_be_bytes());
    header[40..60].copy_from_slice(entry.id.as_bytes());
    header[60..].copy_from_slice(&(path.len().min(LONGEST_COUNTED_PATH) as u16).to_be_bytes());
    entries.extend_from_slice(&header);
    entries.extend_from_slice(path.as_bytes());
    // At least one zero, and then up to a multiple of eight.
    entries.extend_from_slice(&[0; 8][(HEADER + path.len()) % 8..]);
}

/// Each entry's path, and its place among `entries`.
fn walk(entries: &[u8]) -> impl Iterator<Item = (&[u8], Range<usize>)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (start, rest) = (end, entries.get(end + HEADER..)?);
        let path = &rest[..memchr::memchr(0, rest)?];
        end += (HEADER + path.len() + 1).next_multiple_of(8);
        Some((path, start..end))
    })
}

fn write_stats(entries: &mut [u8], stats: &BTreeMap<&str, Stat>) {
    let mut places = walk(entries).peekable();
    let find = move |(wanted, stat): (&&str, &Stat)| {
        while places.next_if(|(path, _)| *path < wanted.as_bytes()).is_some() {}
        places.next_if(|(path, _)| *path == wanted.as_bytes()).map(|(_, place)| (place, *stat))
    };
    for (place, stat) in Vec::from_iter(stats.iter().filter_map(find)) {
        stat.write_into(&mut entries[place]);
    }
}

impl Index {
    /// `seen` are files that were found or made to be as the copy's tree says.
    pub fn follow(&mut self, repo: &Repository, tree: Oid, seen: &[(String, Stat)]) -> EngineResult<()> {
        let changes = tree::changes(repo, self.tree, Some(tree))?;
        let earlier = std::mem::take(&mut self.entries);
        self.entries.reserve(earlier.len());
        let mut places = walk(&earlier).peekable();
        let mut copied = 0;
        for (changed, new) in
            BTreeMap::from_iter(changes.iter().map(|change| (change.path.as_str(), change.new)))
        {
            while places.next_if(|(path, _)| *path < changed.as_bytes()).is_some() {}
            let next = places.peek().map_or(earlier.len(), |(_, place)| place.start);
            self.entries.extend_from_slice(&earlier[copied..next]);
            copied =
                places.next_if(|(path, _)| *path == changed.as_bytes()).map_or(next, |(_, place)| place.end);
            if let Some(entry) = new.filter(|_| tree::is_plain(changed)) {
                append(&mut self.entries, changed, entry);
            }
        }
        self.entries.extend_from_slice(&earlier[copied..]);
        self.tree = Some(tree);
        write_stats(&mut self.entries, &seen.iter().map(|(path, stat)| (path.as_str(), *stat)).collect());
        Ok(())
    }

    /// The `differing` files are known not to be as the index has them.
    pub fn file<'a>(&self, differing: impl Iterator<Item = &'a str>) -> Vec<u8> {
        let count = walk(&self.entries).count() as u32;
        let opening = [*b"DIRC", 2_u32.to_be_bytes(), count.to_be_bytes()].concat();
        let mut bytes = Vec::with_capacity(opening.len() + self.entries.len() + Sha1::output_size());
        bytes.extend_from_slice(&opening);
        bytes.extend_from_slice(&self.entries);
        write_stats(&mut bytes[opening.len()..], &differing.map(|path| (path, Stat::default())).collect());
        let checksum = Sha1::digest(&bytes);
        bytes.extend_from_slice(&checksum);
        bytes
    }
}
