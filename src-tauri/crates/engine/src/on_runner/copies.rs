//! A runner's copies of the other computer's folders, and the chunks that they are made from.
//!
//! A copy is compared with its listing before each process, so nothing that one process left decides another's result.
//! Only the caches survive that would on the person's own computer. No process can reach the chunks.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nodgate_core::paths::within;
use nodgate_protocol::Timestamp;

use super::{Fault, PROCESSES, PROGRAMS};
use crate::process::remote::channel::Sender;
use crate::process::remote::listing::{self, Changes, Chunk, Listing};
use crate::process::remote::messages::{Folder, Keeping, Reply};
use crate::process::remote::{HOME, digest, mirror};
use crate::workspace::caches;
use crate::{platform, records, removal};

const CHUNKS: &str = "chunks";
const COPIES: &str = "copies";
const RESULTS: &str = "results";
/// What has not been used for this long is removed.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
const SWEEP_INTERVAL: Duration = Duration::from_secs(24 * 3600);

pub(super) struct Chunks(PathBuf);

impl Chunks {
    pub fn of(root: &Path) -> Self {
        Self(root.join(CHUNKS))
    }

    fn file(&self, digest: &str) -> PathBuf {
        self.0.join(&digest[..2]).join(&digest[2..])
    }

    /// One that is there counts as used from now.
    pub fn has(&self, digest: &str) -> bool {
        touch(&self.file(digest)).is_ok()
    }

    pub fn add(&self, bytes: &[u8]) -> io::Result<()> {
        records::replace(&self.file(&digest(bytes)), bytes, records::Kind::Private)
    }

    /// One that a power cut has damaged is removed, so that it is asked for again.
    fn read(&self, Chunk(name, _): &Chunk) -> io::Result<Vec<u8>> {
        let bytes = fs::read(self.file(name))?;
        if digest(&bytes) == *name {
            return Ok(bytes);
        }
        fs::remove_file(self.file(name))?;
        Err(io::Error::other(format!("{} was damaged", self.file(name).display())))
    }
}

/// Where the background job whose folder is `dir` runs, if it was sent any files.
pub(super) fn results(root: &Path, dir: &Path) -> PathBuf {
    root.join(RESULTS).join(format!("{:.12}", dir.file_name().unwrap_or_default().to_string_lossy()))
}

fn touch(path: &Path) -> io::Result<()> {
    filetime::set_file_mtime(path, filetime::FileTime::now())
}

pub(super) struct Copy<'a> {
    pub folder: &'a Folder,
    pub files: PathBuf,
    /// Holds its listing, and what is known of its files.
    records: PathBuf,
}

/// What it takes to make a copy hold a listing.
pub(super) struct Update {
    earlier: Listing,
    wanted: Listing,
    changes: Changes,
}

impl Update {
    pub fn chunks(&self) -> impl Iterator<Item = &String> {
        self.changes.values().flatten().flat_map(|entry| entry.chunks()).map(|Chunk(digest, _)| digest)
    }
}

impl<'a> Copy<'a> {
    /// The copies of the process whose folder is `dir`.
    pub fn all(root: &Path, dir: &Path, folders: &'a [Folder]) -> Vec<Self> {
        let copy = |(number, folder): (usize, &'a Folder)| {
            let records = match &folder.keeping {
                Keeping::Warm(name) => root.join(COPIES).join(name),
                Keeping::WithProcess | Keeping::ForGood => dir.join(COPIES).join(number.to_string()),
            };
            let files = match folder.keeping {
                Keeping::ForGood => results(root, dir),
                _ => records.join("files"),
            };
            Self { folder, files, records }
        };
        folders.iter().enumerate().map(copy).collect()
    }

    /// What it was last made to hold.
    pub fn listing(&self) -> Listing {
        records::load(&self.records.join("listing.json")).ok().flatten().unwrap_or_default()
    }

    /// Lists it without its caches, whose paths it also returns. `listing` is what the other computer has in it.
    fn scan(
        &self,
        listing: &Listing,
        mut admit: impl FnMut(&Path, &Metadata) -> bool,
    ) -> io::Result<(Listing, Vec<String>)> {
        let named = self.folder.keep.iter().flatten().cloned();
        let named: Vec<_> =
            named.chain(caches::build_caches().into_iter().filter(|_| self.folder.inside == HOME)).collect();
        let mut kept = Vec::new();
        let found =
            listing::scan(&self.files, Some(&self.records.join("known.json")), |path, place, found| {
                let is_cache = self.folder.keep.is_some()
                    && !listing.contains_key(path)
                    && (named.iter().any(|name| name.trim_end_matches('/') == path)
                        || (found.is_dir() && caches::is_cargo_target(place)));
                if is_cache {
                    kept.push(path.to_owned());
                }
                !is_cache && admit(place, found)
            })?;
        Ok((found, kept))
    }

    /// A copy that a process has left unusable is begun afresh.
    pub fn plan(&self, earlier: Listing, wanted: Listing) -> io::Result<Update> {
        let tidy = |place: &Path, found: &Metadata| {
            let can_stay = listing::can_list(place, found) && !found.permissions().readonly();
            can_stay || removal::remove(place).is_err()
        };
        platform::create_private(&self.files)?;
        let (found, kept) = self.scan(&wanted, tidy).or_else(|_| {
            removal::remove(&self.files)?;
            platform::create_private(&self.files).map(|()| Default::default())
        })?;
        for path in &kept {
            let is_named = self.folder.keep.iter().flatten().any(|name| within(path, name));
            if !is_named && caches::is_cargo_target(&self.files.join(path)) {
                remove_all_but(&self.files.join(path), &caches::cargo_parts(&self.files.join(path)))?;
            }
        }
        let mut changes = listing::changes(&found, &wanted);
        changes.retain(|path, entry| entry.is_some() || !kept.iter().any(|cache| within(cache, path)));
        Ok(Update { earlier, wanted, changes })
    }

    pub fn update(
        &self,
        Update { earlier, wanted, changes }: Update,
        chunks: &Chunks,
        now: Timestamp,
    ) -> io::Result<()> {
        let time_of = mirror::ages_kept(now, |path| earlier.contains_key(path));
        mirror::apply(&self.files, &changes, time_of, |chunk| chunks.read(chunk))?;
        if wanted != earlier {
            records::replace(
                &self.records.join("listing.json"),
                &serde_json::to_vec(&wanted)?,
                records::Kind::Private,
            )?;
        }
        touch(&self.records)
    }

    /// Sends what the process changed. Its chunks are kept, since a check is likely to want them next.
    pub fn send_changes(&self, number: usize, chunks: &Chunks, sender: &Sender) -> Result<(), Fault> {
        let sent = self.listing();
        let (found, _) =
            self.scan(&sent, |place, found| !found.is_file() || fs::File::open(place).is_ok())?;
        let changes = listing::changes(&sent, &found);
        sender.send(&Reply::Changed { folder: number, changes: changes.clone(), now: crate::now() })?;
        for (path, entry) in changes.iter().filter_map(|(path, entry)| Some((path, entry.as_ref()?))) {
            if entry.chunks().is_empty() {
                continue;
            }
            for (Chunk(digest, _), bytes) in
                entry.chunks().iter().zip(listing::contents(&self.files.join(path), entry.chunks())?)
            {
                let bytes = bytes?;
                if !chunks.has(digest) {
                    chunks.add(&bytes)?;
                }
                sender.send_with(&Reply::Chunk, &bytes)?;
            }
        }
        Ok(())
    }
}

fn remove_all_but(folder: &Path, kept: &[PathBuf]) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let place = entry.path();
        if kept.contains(&place) {
            continue;
        } else if entry.file_type()?.is_dir() && kept.iter().any(|part| part.starts_with(&place)) {
            remove_all_but(&place, kept)?;
        } else {
            removal::remove(&place)?;
        }
    }
    Ok(())
}

/// The chunks that the `updates` need and the runner lacks.
pub(super) fn lacking<'u>(chunks: &Chunks, updates: impl Iterator<Item = &'u Update>) -> BTreeSet<String> {
    let needed: BTreeSet<_> = updates.flat_map(Update::chunks).collect();
    needed.into_iter().filter(|digest| !chunks.has(digest)).cloned().collect()
}

pub(super) fn clear(root: &Path) -> io::Result<()> {
    [COPIES, CHUNKS].iter().try_for_each(|name| removal::remove(&root.join(name)))
}

/// Removes what has long been unused. A background job's results are the person's to remove.
pub(super) fn sweep(root: &Path) {
    let is_older = |path: &Path, age| {
        path.metadata()
            .and_then(|found| found.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
    };
    let children =
        |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mark = root.join("swept");
    if mark.exists() && !is_older(&mark, SWEEP_INTERVAL) {
        return;
    }
    fs::write(mark, "").ok();
    let programs = children(root.join(PROGRAMS)).filter(|program| program != crate::upgrade::own_program());
    let ended = children(root.join(PROCESSES)).filter(|dir| super::keeper::outcome(dir).is_some());
    let all = children(root.join(CHUNKS))
        .flat_map(children)
        .chain(children(root.join(COPIES)))
        .chain(programs)
        .chain(ended);
    all.filter(|path| is_older(path, KEPT_FOR)).for_each(|path| drop(removal::remove(&path)));
}
