//! Which new files git ignores, by the rules of the tree that they would join and the person's own.

use std::collections::{BTreeSet, HashSet};

use super::scratch::Scratch;
use super::{ObjectStore, tree};
use crate::error::EngineResult;

pub const IGNORE_FILE: &str = ".gitignore";

/// A file or folder that is in no tree.
#[derive(Debug, Clone, PartialEq)]
pub struct Untracked {
    pub path: String,
    pub is_folder: bool,
}

impl ObjectStore {
    /// `rules` gives the content of the ignore file at a path, if there is one.
    pub fn ignored(
        &self,
        entries: &[Untracked],
        rules: impl Fn(&str) -> EngineResult<Option<Vec<u8>>>,
    ) -> EngineResult<HashSet<String>> {
        let folders: BTreeSet<_> = entries.iter().flat_map(|entry| tree::ancestors(&entry.path)).collect();
        let mut files = Vec::new();
        for path in folders.into_iter().map(|folder| tree::join(folder, IGNORE_FILE)) {
            files.extend(rules(&path)?.map(|text| (path, text)));
        }
        if entries.is_empty() || (files.is_empty() && !self.source.has_outside_excludes) {
            return Ok(HashSet::new());
        }
        let scratch = Scratch::new(self, &self.source)?;
        files.iter().try_for_each(|(path, text)| scratch.write(path, text))?;
        for folder in entries.iter().filter(|entry| entry.is_folder) {
            std::fs::create_dir_all(scratch.path(&folder.path))?;
        }
        // This command refuses literal paths, and would read a leading colon as a sign of its own.
        let paths: Vec<_> = entries.iter().map(|entry| format!("./{}", entry.path)).collect();
        let ask = scratch.git(&["--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin"]);
        let ignored = ask.paths(&paths)?.allow_no().records()?;
        Ok(ignored.iter().filter_map(|path| path.strip_prefix("./")).map(str::to_owned).collect())
    }
}
