//! Whether each blob may hold a secret, under any name. A blob never changes, so it is searched once and the result is kept
//! in a file of fixed-size records. That file is only a cache: a damaged record matches no blob.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use git2::{Oid, Repository};
use nodgate_core::secrets;
use parking_lot::Mutex;

use crate::error::EngineResult;

/// The largest file that is shared with an agent or taken from one.
pub const LARGEST_FILE: u64 = 100 << 20;
/// The blob's id, its size, and the result.
const RECORD: usize = 20 + 8 + 1;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scan {
    Clean = 1,
    Secret,
    BinarySecret,
    TooLarge,
}

pub struct Scans {
    file: PathBuf,
    known: Mutex<HashMap<Oid, (Scan, u64)>>,
    unsaved: Mutex<Vec<u8>>,
}

impl Scans {
    pub fn load(folder: &Path) -> Self {
        let file = folder.join(format!("scans-{:016x}", secrets::rules_version()));
        let records = std::fs::read(&file).unwrap_or_default();
        let record = |record: &[u8; RECORD]| {
            let all = [Scan::Clean, Scan::Secret, Scan::BinarySecret, Scan::TooLarge];
            let scan = all.into_iter().find(|&scan| scan as u8 == record[28])?;
            Some((
                Oid::from_bytes(&record[..20]).ok()?,
                (scan, u64::from_le_bytes(record[20..28].try_into().ok()?)),
            ))
        };
        let (whole, torn) = records.as_chunks();
        let known = whole.iter().filter_map(record).collect();
        // Completes a torn record with zeros, so that the next ones line up.
        let padding = vec![0; (RECORD - torn.len()) % RECORD];
        Self { file, known: Mutex::new(known), unsaved: Mutex::new(padding) }
    }

    /// The result and the blob's size.
    pub fn of(&self, repo: &Repository, id: Oid) -> EngineResult<(Scan, u64)> {
        if let Some(&known) = self.known.lock().get(&id) {
            return Ok(known);
        }
        let size = repo.odb()?.read_header(id)?.0 as u64;
        let scan = if size > LARGEST_FILE {
            Scan::TooLarge
        } else {
            let blob = repo.find_blob(id)?;
            match secrets::find(blob.content()).is_empty() {
                true => Scan::Clean,
                false if blob.is_binary() => Scan::BinarySecret,
                false => Scan::Secret,
            }
        };
        self.known.lock().insert(id, (scan, size));
        self.unsaved.lock().extend([id.as_bytes(), &size.to_le_bytes(), &[scan as u8]].concat());
        Ok((scan, size))
    }

    pub fn save(&self) -> EngineResult<()> {
        let mut unsaved = self.unsaved.lock();
        if !unsaved.is_empty() {
            let mut file = std::fs::File::options().create(true).append(true).open(&self.file)?;
            file.write_all(&std::mem::take(&mut *unsaved))?;
        }
        Ok(())
    }
}
