//! Which folders are not as a tree records them, found by looking at every file, on every core.
//!
//! Only a folder whose files were all verified before, and have not changed since, is passed. Whatever is
//! new, missing or in doubt is left for a close look.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use git2::{Oid, Repository};

use super::touched::Touched;
use super::verified::Verified;
use super::{Folder, files};
use crate::error::EngineResult;
use crate::git::tree::{self, Entries, FOLDER};
use crate::threads::on_every_core;

/// How many folders a thread takes at a time.
const BATCH: usize = 16;

/// The entries of folders, by their tree.
pub(super) type Listings = HashMap<Oid, Arc<Entries>>;

/// Every folder of one tree.
pub struct Survey {
    pub tree: Oid,
    folders: Vec<(String, Arc<Entries>)>,
}

impl Folder {
    /// Reads only the folders that the tree which was last surveyed here did not have.
    pub fn survey(&mut self, repo: &Repository, tree: Oid) -> EngineResult<Survey> {
        let listings = &mut self.memory.listings;
        let earlier = std::mem::take(listings);
        let mut frontier = vec![(String::new(), tree)];
        let mut folders = Vec::new();
        while let Some((path, tree)) = frontier.pop() {
            let entries = match earlier.get(&tree) {
                Some(entries) => entries.clone(),
                None => Arc::new(files::distinct(tree::entries(repo, Some(tree))?)),
            };
            for (name, entry) in entries.iter().filter(|(_, entry)| entry.mode == FOLDER) {
                frontier.extend(tree::plain_name(name).map(|name| (tree::join(&path, name), entry.id)));
            }
            listings.insert(tree, entries.clone());
            folders.push((path, entries));
        }
        Ok(Survey { tree, folders })
    }
}

impl Survey {
    pub(super) fn folders(&self) -> impl Iterator<Item = (&str, &Entries)> {
        self.folders.iter().map(|(path, entries)| (path.as_str(), &**entries))
    }

    pub(super) fn touched(self, root: &Path, verified: &mut Verified) -> Touched {
        // A path may lead through a link that took a folder's place. That changes the folder above, whose close
        // look then uses nothing that was found below.
        let intact = |(path, entries): &(String, Arc<Entries>)| {
            let mut keys = Vec::with_capacity(entries.len());
            let mut met = 0;
            let mut file = root.join(path);
            for found in file.read_dir().ok()? {
                let found = found.ok()?;
                let name = found.file_name();
                file.push(&name);
                match entries.get(name.as_encoded_bytes()) {
                    Some(entry) if entry.mode == FOLDER => found.file_type().ok()?.is_dir().then_some(())?,
                    Some(&entry) => keys.push(verified.known(&file, &found.metadata().ok()?, entry)?),
                    None => return None,
                }
                file.pop();
                met += 1;
            }
            (met == entries.len()).then_some(keys)
        };
        let looks = on_every_core(&self.folders, BATCH, |batch| batch.iter().map(intact).collect::<Vec<_>>());

        let mut touched = Touched::default();
        for ((path, _), look) in self.folders.into_iter().zip(looks.into_iter().flatten()) {
            match look {
                Some(keys) => verified.keep(keys),
                None => drop(touched.folders.insert(path)),
            }
        }
        touched
    }
}
