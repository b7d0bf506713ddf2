//! Changes that arrive in the person's files without a commit.
//!
//! What was written is kept on record, so that later tasks build on it and it is not taken for the
//! person's own edit. A file drops off the record once it is committed or put back.

use std::collections::BTreeMap;
use std::path::PathBuf;

use git2::Oid;

use super::{Checkout, ObjectStore, WorkingFiles, tree};
use crate::error::EngineResult;
use crate::records;

/// By branch: its tree when files were last written, and that tree with them.
type UncommittedRecord = BTreeMap<String, (String, String)>;

pub struct Uncommitted<'a> {
    pub checkout: Checkout,
    pub objects: &'a ObjectStore,
    pub branch: &'a str,
    pub record: PathBuf,
}

impl Uncommitted<'_> {
    /// The branch's tree `committed`, with the files that were written and are still there.
    pub fn overlay(&self, committed: Oid) -> EngineResult<Oid> {
        let record: UncommittedRecord = records::kept(&self.record)?.unwrap_or_default();
        let Some((before, after)) = record.get(self.branch) else { return Ok(committed) };
        let mut written = Vec::new();
        for change in tree::changes(self.objects, Some(before.parse()?), Some(after.parse()?))? {
            let now = tree::find(self.objects, committed, &change.path)?;
            if now.filter(|entry| entry.tree().is_none()) == change.old {
                written.push(change);
            }
        }
        let kept = self.files().unlike(&written, |change| change.old)?;
        tree::edit(self.objects, committed, kept.iter().map(|change| (change.path.as_str(), change.new)))
    }

    /// Brings the files from `from` to `to`. If the person's own work is in the way, nothing changes and
    /// those paths are returned. Doing it twice is harmless.
    pub fn write(&self, committed: Oid, from: Oid, to: Oid) -> EngineResult<Vec<String>> {
        let due =
            self.files().unlike(&tree::changes(self.objects, Some(from), Some(to))?, |change| change.new)?;
        let before = self.files().partial(&due, |change| change.old)?;
        let mut obstacles = self.files().edited(&before)?;
        obstacles.extend(self.checkout.in_the_way(self.objects, from, &due, Some(&before.index()))?);
        if obstacles.is_empty() {
            let trees = [before.tree, self.files().part(&due, |change| change.new)?];
            trees.iter().try_for_each(|&tree| self.objects.export(tree, &self.checkout))?;
            let trees = trees.map(|tree| tree.to_string());
            let write = self.checkout.git(&["read-tree", "-m", "-u", &trees[0], &trees[1]]);
            if let Err(error) = write.index(&before.index()).run() {
                return self.files().put_back(&due).and(Err(error));
            }
            self.note(committed, to)?;
        }
        Ok(obstacles)
    }

    /// Puts on record that the files hold `written` while the branch holds `committed`.
    pub fn note(&self, committed: Oid, written: Oid) -> EngineResult<()> {
        let mut record: UncommittedRecord = records::kept(&self.record)?.unwrap_or_default();
        record.insert(self.branch.to_owned(), (committed.to_string(), written.to_string()));
        records::keep(&self.record, &record)
    }

    fn files(&self) -> WorkingFiles<'_> {
        WorkingFiles { checkout: &self.checkout, objects: self.objects }
    }
}
