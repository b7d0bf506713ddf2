//! Keeps a copy's part of what set-up made exactly as set-up left it. Whatever a job added is removed, and
//! whatever it changed is copied again from the original, which no job sees. No link is followed.
//!
//! A copied file is known by its change time, as in [`crate::workspace::verified`].

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, Metadata, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use filetime::FileTime;

use super::verified::clock;
use crate::platform;
use crate::removal::remove;
use crate::threads::on_every_core;

/// How many files a thread takes at a time.
const BATCH: usize = 128;

/// The shape of an original.
pub enum Node {
    Folder(Permissions, BTreeMap<OsString, Node>),
    File,
    Link(PathBuf),
}

impl Node {
    /// Pipes and sockets have none. Read-only folders are opened up, so that their copies can be filled.
    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        let found = path.symlink_metadata()?;
        if found.is_symlink() {
            return Ok(Some(Self::Link(fs::read_link(path)?)));
        }
        if !found.is_dir() {
            return Ok(found.is_file().then_some(Self::File));
        }
        if found.permissions().readonly() {
            platform::make_removable(path, &found)?;
        }
        let mut children = BTreeMap::new();
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            let node =
                if entry.file_type()?.is_file() { Some(Self::File) } else { Self::read(&entry.path())? };
            children.extend(node.map(|node| (entry.file_name(), node)));
        }
        Ok(Some(Self::Folder(path.metadata()?.permissions(), children)))
    }

    pub fn child(&self, name: impl AsRef<std::ffi::OsStr>) -> Option<&Self> {
        if let Self::Folder(_, children) = self { children.get(name.as_ref()) } else { None }
    }
}

/// The files of one folder of the pool that are known to be as in one original.
#[derive(Default)]
pub struct Copied {
    original: String,
    files: HashSet<u64>,
}

impl Copied {
    /// What is saved is only a cache: a damaged record matches no file.
    pub fn load(file: &Path, original: &str) -> Self {
        let bytes = fs::read(file).unwrap_or_default();
        let files = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        Self { original: original.to_owned(), files }
    }

    pub fn is_of(&self, original: &str) -> bool {
        self.original == original
    }

    pub fn is_intact(&self, file: &Path, found: &Metadata) -> bool {
        self.key(file, found).is_some_and(|key| self.files.contains(&key))
    }

    fn key(&self, file: &Path, found: &Metadata) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        (&self.original, file, platform::identity(file, found)?, found.len()).hash(&mut hasher);
        Some(hasher.finish())
    }
}

/// One pass over a folder of the pool.
pub struct Mirror<'a> {
    before: &'a Copied,
    after: Copied,
    /// What is left as it is found. Where `renew` is set, the original's own version still takes its place.
    keep: &'a [PathBuf],
    renew: bool,
    /// Originals, and where they go.
    due: Vec<(PathBuf, PathBuf)>,
}

impl<'a> Mirror<'a> {
    pub fn new(before: &'a Copied, keep: &'a [PathBuf], renew: bool) -> Self {
        let after = Copied { original: before.original.clone(), files: HashSet::new() };
        Self { before, after, keep, renew, due: Vec::new() }
    }

    /// Makes `place` like `original`, whose shape is `node`. Without one, all that stays is what is kept.
    pub fn restore(&mut self, place: &Path, original: &Path, node: Option<&Node>) -> io::Result<()> {
        self.visit(place, place.symlink_metadata().ok(), original, node)
    }

    fn visit(
        &mut self,
        place: &Path,
        found: Option<Metadata>,
        original: &Path,
        node: Option<&Node>,
    ) -> io::Result<()> {
        let is_real = found.as_ref().is_some_and(|found| !found.is_symlink());
        if is_real && !(self.renew && node.is_some()) && self.keep.iter().any(|kept| kept == place) {
            return Ok(());
        }
        let is_folder = found.as_ref().is_some_and(Metadata::is_dir);
        match node {
            Some(Node::Folder(permissions, children)) => {
                if !is_folder {
                    remove(place)?;
                    fs::create_dir(place)?;
                }
                if found.is_none_or(|found| found.permissions() != *permissions) {
                    fs::set_permissions(place, permissions.clone())?;
                }
                self.visit_children(place, original, children)
            }
            Some(Node::File) => {
                let key = found.as_ref().and_then(|found| self.before.key(place, found));
                match key.filter(|key| self.before.files.contains(key)) {
                    Some(key) => drop(self.after.files.insert(key)),
                    None => {
                        found.map_or(Ok(()), |_| remove(place))?;
                        self.due.push((original.into(), place.into()));
                    }
                }
                Ok(())
            }
            Some(Node::Link(target)) if fs::read_link(place).is_ok_and(|found| found == *target) => Ok(()),
            Some(Node::Link(_)) => remove(place).and_then(|()| platform::copy_link(original, place)),
            None if is_folder && self.keep.iter().any(|kept| kept.starts_with(place)) => {
                self.visit_children(place, original, &BTreeMap::new())
            }
            None => remove(place),
        }
    }

    fn visit_children(
        &mut self,
        place: &Path,
        original: &Path,
        children: &BTreeMap<OsString, Node>,
    ) -> io::Result<()> {
        let mut found = BTreeMap::new();
        for entry in fs::read_dir(place)? {
            let entry = entry?;
            let name = entry.file_name();
            if children.contains_key(&name) {
                found.insert(name, entry.metadata()?);
            } else {
                self.visit(&entry.path(), Some(entry.metadata()?), original, None)?;
            }
        }
        for (name, node) in children {
            self.visit(&place.join(name), found.remove(name), &original.join(name), Some(node))?;
        }
        Ok(())
    }

    /// Copies what is due, and saves what is then known in the file `record`.
    pub fn finish(mut self, record: &Path) -> io::Result<Copied> {
        if self.due.is_empty() {
            return Ok(self.after);
        }
        let copy = |(original, place): &(PathBuf, PathBuf)| {
            // Where the file system can, this makes a clone.
            fs::copy(original, place)?;
            // Bytecode and build tools go by this time.
            let modified = FileTime::from_last_modification_time(&original.metadata()?);
            filetime::set_symlink_file_times(place, modified, modified)?;
            Ok(self.after.key(place, &place.symlink_metadata()?))
        };
        let copied =
            on_every_core(&self.due, BATCH, |batch| batch.iter().map(copy).collect::<io::Result<Vec<_>>>());
        for keys in copied {
            self.after.files.extend(keys?.into_iter().flatten());
        }
        // A change in the same tick of the file system's clock would go unnoticed.
        let last = clock(record)?;
        while last != (0, 0) && clock(record)? == last {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        fs::write(record, self.after.files.iter().flat_map(|key| key.to_le_bytes()).collect::<Vec<_>>())?;
        Ok(self.after)
    }
}

/// Copies a whole original to where nothing is yet.
pub fn copy_whole(original: &Path, place: &Path, node: &Node) -> io::Result<()> {
    let nothing = Copied::default();
    let mut mirror = Mirror::new(&nothing, &[], false);
    mirror.restore(place, original, Some(node))?;
    let record = tempfile::NamedTempFile::new_in(place.parent().unwrap_or(place))?;
    mirror.finish(record.path()).map(drop)
}
