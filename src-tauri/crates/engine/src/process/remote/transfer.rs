//! This computer's side of sending a process's folders to a host, and of taking back what it changed.
//!
//! A warm folder is told as the changes since it was last sent, and the host asks for the chunks that it lacks. What
//! comes back is held until all of it is here, so a link that breaks leaves no file half written.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;

use nodgate_protocol::Timestamp;

use super::listing::{self, Changes, Chunk, Listing};
use super::messages::{Folder, Keeping};
use super::{Runner, mirror};
use crate::records;

pub(super) struct Outgoing {
    root: PathBuf,
    comes_back: bool,
    /// Where the listing is kept for the next process.
    record: Option<PathBuf>,
    pub listing: Listing,
    /// The name of the listing that was sent last, and the changes since.
    pub since_last: (String, Changes),
}

impl Outgoing {
    pub fn scan(runner: &Runner, (root, folder): &(PathBuf, Folder)) -> io::Result<Self> {
        let kept = |kind| match &folder.keeping {
            Keeping::Warm(name) => Some(runner.folder_records().join(name).with_extension(kind)),
            Keeping::WithProcess | Keeping::ForGood => None,
        };
        let record = kept("sent");
        let last: Listing =
            record.as_ref().and_then(|record| records::load(record).ok()?).unwrap_or_default();
        let changes = match folder.is_continued && record.is_some() {
            true => Changes::new(),
            false => listing::changes(&last, &listing::scan(root, kept("known").as_deref(), |_, _, _| true)?),
        };
        let name = listing::name(&last);
        let listing = listing::changed(last, &changes);
        Ok(Self {
            root: root.clone(),
            comes_back: folder.comes_back,
            record,
            listing,
            since_last: (name, changes),
        })
    }

    /// Call it once the host has the listing. If it cannot be kept, the next process sends the whole of its own.
    pub fn remember(&self) {
        if let Some(record) = self.record.as_ref().filter(|_| !self.since_last.1.is_empty()) {
            records::save(record, &self.listing).ok();
        }
    }

    /// Calls `send` with each of the `wanted` chunks that this folder has, and takes it out of those.
    pub fn read_chunks<E: From<io::Error>>(
        &self,
        wanted: &mut BTreeSet<String>,
        mut send: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        for (path, entry) in &self.listing {
            let chunks = entry.chunks();
            if chunks.iter().any(|Chunk(digest, _)| wanted.contains(digest)) {
                for (Chunk(digest, _), bytes) in
                    chunks.iter().zip(listing::contents(&self.root.join(path), chunks)?)
                {
                    if wanted.remove(digest) {
                        send(&bytes?)?;
                    }
                }
            }
        }
        Ok(())
    }
}

pub(super) struct Incoming {
    changed: Vec<(usize, Changes, Timestamp)>,
    chunks: File,
    bytes_left: u64,
}

impl Incoming {
    /// `dir` is on the disk of the workspaces.
    pub fn new(dir: &std::path::Path, most_bytes: u64) -> io::Result<Self> {
        Ok(Self { changed: Vec::new(), chunks: tempfile::tempfile_in(dir)?, bytes_left: most_bytes })
    }

    pub fn add_changes(&mut self, folder: usize, changes: Changes, now: Timestamp) {
        self.changed.push((folder, changes, now));
    }

    pub fn add_chunk(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.bytes_left =
            self.bytes_left.checked_sub(bytes.len() as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        self.chunks.write_all(bytes)
    }

    pub fn apply(mut self, folders: &[Outgoing]) -> io::Result<()> {
        self.chunks.rewind()?;
        for (folder, changes, now) in &self.changed {
            let folder =
                folders.get(*folder).filter(|folder| folder.comes_back).ok_or(io::ErrorKind::InvalidData)?;
            let time_of = mirror::ages_kept(*now, |path| folder.listing.contains_key(path));
            mirror::apply(&folder.root, changes, time_of, |Chunk(_, length)| {
                let mut bytes = Vec::new();
                let read = (&self.chunks).take(*length as u64).read_to_end(&mut bytes)?;
                if read == *length { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
            })?;
        }
        Ok(())
    }
}
