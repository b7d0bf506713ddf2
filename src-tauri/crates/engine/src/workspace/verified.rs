//! The files that were found to hold what a tree says, so that they need not be read again.
//!
//! A file is known by its change time, which programs do not set. One that changed in the same tick of
//! the file system's clock as it was looked at could change again unnoticed, so it is not remembered.
//! What is saved for the next daemon is only a cache: a damaged record matches no file.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hasher, RandomState};
use std::io;
use std::path::Path;

use git2::{ObjectType, Oid};

use super::files::{content, mode, overwrite};
use crate::error::EngineResult;
use crate::git::tree::{Entry, LINK};
use crate::platform::{Identity, identity};

/// Reading this many files again costs more than saving the record.
const WORTH_SAVING: usize = 200;

type Keys = HashSet<u64, BuildHasherDefault<KeyHasher>>;

/// A key is a salted hash already, and is used as it is.
#[derive(Default)]
struct KeyHasher(u64);

impl Hasher for KeyHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

#[derive(Default)]
pub struct Verified {
    /// Unknown to agents, so that none can make one file pass for another.
    salt: u64,
    earlier: Keys,
    current: Keys,
    unsaved: usize,
    /// The file system's time at the start of this pass.
    now: (i64, i64),
}

/// The file system's time, read by writing to `file`. Zero where it cannot be told.
pub fn clock(file: &Path) -> io::Result<(i64, i64)> {
    overwrite(file, b"tick")?;
    Ok(identity(file, &fs::metadata(file)?).map_or((0, 0), |clock| clock.changed))
}

impl Verified {
    pub fn load(file: &Path) -> Self {
        let bytes = fs::read(file).unwrap_or_default();
        let mut numbers = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        let salt = numbers.next().unwrap_or_else(|| RandomState::new().hash_one(()));
        Self { salt, current: numbers.collect(), ..Self::default() }
    }

    pub fn save(&mut self, file: &Path) -> io::Result<()> {
        if self.unsaved >= WORTH_SAVING {
            self.unsaved = 0;
            fs::write(
                file,
                [&self.salt]
                    .into_iter()
                    .chain(&self.current)
                    .flat_map(|key| key.to_le_bytes())
                    .collect::<Vec<_>>(),
            )?;
        }
        Ok(())
    }

    /// Starts a pass over the whole folder. Whatever it does not meet is forgotten.
    pub fn begin_afresh(&mut self) {
        let room = Keys::with_capacity_and_hasher(self.current.len(), Default::default());
        self.earlier = std::mem::replace(&mut self.current, room);
    }

    pub fn tick(&mut self, file: &Path) -> io::Result<()> {
        self.now = clock(file)?;
        Ok(())
    }

    /// The key under which the file is remembered as holding `entry`, if it is.
    pub fn known(&self, file: &Path, found: &Metadata, entry: Entry) -> Option<u64> {
        let key = self.key(identity(file, found)?, found, entry);
        let remembered = self.earlier.contains(&key) || self.current.contains(&key);
        (remembered && mode(found, Some(entry)) == Some(entry.mode)).then_some(key)
    }

    /// Counts these files as met by this pass.
    pub fn keep(&mut self, keys: impl IntoIterator<Item = u64>) {
        self.current.extend(keys);
    }

    pub fn holds(&mut self, file: &Path, found: &Metadata, entry: Entry) -> EngineResult<bool> {
        if let Some(key) = self.known(file, found, entry) {
            self.keep([key]);
            return Ok(true);
        }
        if mode(found, Some(entry)) != Some(entry.mode) {
            return Ok(false);
        }
        let id = match entry.mode {
            LINK => Oid::hash_object(ObjectType::Blob, &content(file, LINK)?)?,
            _ => Oid::hash_file(ObjectType::Blob, file)?,
        };
        if id == entry.id {
            self.remember(file, found, entry);
        }
        Ok(id == entry.id)
    }

    pub fn remember(&mut self, file: &Path, found: &Metadata, entry: Entry) {
        if let Some(identity) = identity(file, found).filter(|identity| identity.changed < self.now) {
            self.current.insert(self.key(identity, found, entry));
            self.unsaved += 1;
        }
    }

    fn key(&self, identity: Identity, found: &Metadata, entry: Entry) -> u64 {
        let mut hasher = DefaultHasher::new();
        let Identity { number, changed: (seconds, nanoseconds) } = identity;
        let numbers = [self.salt, number, seconds as u64, nanoseconds as u64, found.len(), entry.mode as u64];
        hasher.write(numbers.map(u64::to_le_bytes).as_flattened());
        hasher.write(entry.id.as_bytes());
        hasher.finish()
    }
}
