//! The object store borrows a patch's base from the person's repository, where git may prune it once it is amended or
//! rebased away. So the base of a patch that has to wait is packed in the object store.

use std::fs;
use std::path::PathBuf;

use nodgate_protocol::CommitId;
use parking_lot::Mutex;

use super::{Git, ObjectStore};
use crate::error::EngineResult;
use crate::records;

/// Past this many, packs slow every lookup down, and are joined.
const MOST_PACKS: usize = 30;

impl ObjectStore {
    /// Only what differs from the base that was kept last is copied.
    pub fn keep_base_of(&self, revision: &CommitId, alone: &Mutex<()>) -> EngineResult<()> {
        let _alone = alone.lock();
        let base = self.patch(revision)?.0.to_string();
        let record = self.path().join("kept.json");
        let last: Option<String> = records::load(&record)?;
        if last.as_ref() == Some(&base) {
            return Ok(());
        }
        self.pack("--revs", &format!("{base}\n{}", last.map_or(String::new(), |last| format!("^{last}\n"))))?;
        records::save(&record, &base)?;

        let files = self.path().join("objects/pack").read_dir()?.flatten().map(|entry| entry.path());
        let packs: Vec<_> =
            files.filter(|file| file.extension().is_some_and(|ending| ending == "pack")).collect();
        if packs.len() > MOST_PACKS {
            let name = |pack: &PathBuf| format!("{}\n", pack.file_name().unwrap_or_default().display());
            let joined = self.pack("--stdin-packs", &packs.iter().map(name).collect::<String>())?;
            for pack in packs.iter().filter(|pack| !name(pack).contains(&joined)) {
                for ending in ["idx", "pack", "rev"] {
                    // Windows keeps one that is open, which then goes the next time.
                    fs::remove_file(pack.with_extension(ending)).ok();
                }
            }
        }
        Ok(())
    }

    /// Returns the new pack's hash.
    fn pack(&self, input: &str, wanted: &str) -> EngineResult<String> {
        let pack =
            Git::new(self.path(), &["pack-objects", "--quiet", "--window=0", input, "objects/pack/pack"]);
        pack.variable("GIT_DIR", self.path()).input(wanted.as_bytes())?.text()
    }
}
