//! What a folder holds, in a form that two computers can compare.
//!
//! A file is a list of chunks, cut where its content says. So a large file that changes a little, such as git's pack,
//! keeps most of its chunks. A file is read again only if the system says that it has changed.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;

use fastcdc::v2020::StreamCDC;
use nodgate_protocol::Timestamp;
use serde::{Deserialize, Serialize};

use super::digest;
use crate::platform::{self, LINK, PROGRAM};
use crate::records;

/// By path, with `/` between the names. A folder comes before what it holds.
pub(crate) type Listing = BTreeMap<String, Entry>;
/// `None` removes a path.
pub(crate) type Changes = BTreeMap<String, Option<Entry>>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Entry {
    Folder,
    Link(String),
    File { is_program: bool, chunks: Vec<Chunk>, modified: Timestamp },
}

/// Its digest and its length.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Chunk(pub String, pub usize);

impl Entry {
    pub fn chunks(&self) -> &[Chunk] {
        if let Self::File { chunks, .. } = self { chunks } else { &[] }
    }

    fn holds_the_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { is_program, chunks, .. }, Self::File { is_program: other_is_program, .. }) => {
                is_program == other_is_program && chunks == other.chunks()
            }
            _ => self == other,
        }
    }
}

/// What makes `after` of `before`. A file that only has another time has not changed.
pub(crate) fn changes(before: &Listing, after: &Listing) -> Changes {
    let removed = before.keys().filter(|path| !after.contains_key(*path)).map(|path| (path.clone(), None));
    let differs = |(path, entry): &(&String, &Entry)| {
        !before.get(*path).is_some_and(|old| old.holds_the_same_as(entry))
    };
    let written = after.iter().filter(differs).map(|(path, entry)| (path.clone(), Some(entry.clone())));
    removed.chain(written).collect()
}

pub(crate) fn changed(mut listing: Listing, changes: &Changes) -> Listing {
    for (path, entry) in changes {
        match entry {
            Some(entry) => listing.insert(path.clone(), entry.clone()),
            None => listing.remove(path),
        };
    }
    listing
}

pub(crate) fn name(listing: &Listing) -> String {
    digest(&serde_json::to_vec(listing).unwrap_or_default())
}

/// A file's number, the time of its last change of any kind, and its size.
type Stamp = (u64, (i64, i64), u64);
type Known = BTreeMap<String, (Stamp, Vec<Chunk>)>;

fn stamp(file: &Path, found: &Metadata) -> Option<Stamp> {
    platform::identity(file, found).map(|identity| (identity.number, identity.changed, found.len()))
}

/// Whether a listing can hold it. Sockets, pipes and names that are not Unicode are left out.
pub(crate) fn can_list(place: &Path, found: &Metadata) -> bool {
    place.file_name().is_some_and(|name| name.to_str().is_some())
        && (found.is_dir() || platform::entry_mode(found, None).is_some())
}

/// Lists `root`, without what `admit` turns down. It follows no link. `memory` is a file in which it keeps what it has read.
pub(crate) fn scan(
    root: &Path,
    memory: Option<&Path>,
    mut admit: impl FnMut(&str, &Path, &Metadata) -> bool,
) -> io::Result<Listing> {
    let known: Known = memory.and_then(|memory| records::load(memory).ok()?).unwrap_or_default();
    let began = memory.map(clock).transpose()?.flatten();
    let recorded_mode = recorded_modes(root);
    let mut now_known = Known::new();
    let mut listing = Listing::new();
    let mut folders = vec![String::new()];
    while let Some(folder) = folders.pop() {
        for child in fs::read_dir(root.join(&folder))? {
            let child = child?;
            let (place, found) = (child.path(), child.metadata()?);
            let path = format!("{folder}{}", child.file_name().to_string_lossy());
            if !admit(&path, &place, &found) || !can_list(&place, &found) {
                continue;
            }
            let entry = match platform::entry_mode(&found, recorded_mode(&path)) {
                None => {
                    folders.push(format!("{path}/"));
                    Entry::Folder
                }
                Some(LINK) => Entry::Link(String::from_utf8_lossy(&platform::link_target(&place)?).into()),
                Some(mode) => {
                    let stamp = stamp(&place, &found);
                    let unchanged = known.get(&path).filter(|(earlier, _)| Some(*earlier) == stamp);
                    let chunks = unchanged.map_or_else(|| cut(&place), |(_, chunks)| Ok(chunks.clone()))?;
                    // A file that changed in this very tick of the clock could change again unnoticed.
                    if let Some(stamp) = stamp.filter(|stamp| Some(stamp.1) < began) {
                        now_known.insert(path.clone(), (stamp, chunks.clone()));
                    }
                    let modified = filetime::FileTime::from_last_modification_time(&found);
                    let modified =
                        modified.unix_seconds() * 1000 + i64::from(modified.nanoseconds() / 1_000_000);
                    Entry::File { is_program: mode == PROGRAM, chunks, modified }
                }
            };
            listing.insert(path, entry);
        }
    }
    if let Some(memory) = memory.filter(|_| now_known != known) {
        records::replace(memory, &serde_json::to_vec(&now_known)?, records::Kind::Private)?;
    }
    Ok(listing)
}

/// The time by the file system's own clock.
fn clock(memory: &Path) -> io::Result<Option<(i64, i64)>> {
    let file = memory.with_extension("clock");
    platform::create_private(file.parent().unwrap_or(memory))?;
    fs::write(&file, "now")?;
    Ok(stamp(&file, &file.metadata()?).map(|stamp| stamp.1))
}

/// Windows keeps no modes, so there a workspace's index says which files are programs and links.
fn recorded_modes(root: &Path) -> impl Fn(&str) -> Option<i32> {
    let index = cfg!(windows).then(|| git2::Index::open(&root.join(".git/index")).ok()).flatten();
    move |path| Some(index.as_ref()?.get_path(path.as_ref(), 0)?.mode as i32)
}

fn cut(file: &Path) -> io::Result<Vec<Chunk>> {
    let chunks = StreamCDC::new(File::open(file)?, 8 << 10, 32 << 10, 128 << 10);
    chunks.map(|chunk| Ok(chunk.map(|chunk| Chunk(digest(&chunk.data), chunk.length))?)).collect()
}

/// Reads a file's chunks in order.
pub(crate) fn contents(
    file: &Path,
    chunks: &[Chunk],
) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>>> {
    let mut file = File::open(file)?;
    Ok(chunks.iter().map(move |Chunk(_, length)| {
        let mut bytes = vec![0; *length];
        io::Read::read_exact(&mut file, &mut bytes).map(|()| bytes)
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_file_that_gains_a_line_at_its_start_keeps_nearly_all_its_chunks() {
        let root = tempfile::tempdir().unwrap();
        let noise: String = (0..40_000u32).map(|number| digest(&number.to_be_bytes())).collect();
        let chunks = |content: String| {
            fs::write(root.path().join("large"), content).unwrap();
            scan(root.path(), None, |_, _, _| true).unwrap()["large"].chunks().to_vec()
        };
        let (before, after) = (chunks(noise.clone()), chunks(format!("a new line\n{noise}")));
        assert!(after.len() > 10);
        assert_eq!(after.iter().filter(|chunk| !before.contains(chunk)).count(), 1);
    }

    #[test]
    fn a_file_that_is_rewritten_with_its_old_size_and_time_is_read_again() {
        let (root, memory) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let listed = |content| {
            let file = root.path().join("file");
            fs::write(&file, content).unwrap();
            filetime::set_file_mtime(&file, filetime::FileTime::from_unix_time(1_000_000, 0)).unwrap();
            scan(root.path(), Some(&memory.path().join("known")), |_, _, _| true).unwrap()
        };
        let first = listed("one");
        assert_eq!(changes(&first, &listed("one")), Changes::new());
        assert_eq!(Vec::from_iter(changes(&first, &listed("two")).into_keys()), ["file"]);
    }
}
