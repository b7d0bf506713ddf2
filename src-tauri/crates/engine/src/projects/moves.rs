//! A project whose folder was renamed or moved stays the same project. It is known by the file system's own
//! number for its repository, which a rename keeps and a copy does not.

use std::path::PathBuf;

use super::{OBJECT_STORE, ProjectContext};
use crate::error::EngineResult;
use crate::git::{Checkout, ObjectStore};
use crate::{process, records};

fn identity(checkout: &Checkout) -> Option<String> {
    process::stamp(checkout.path()).map(|stamp| stamp.file)
}

impl ProjectContext {
    fn identity_file(&self) -> PathBuf {
        self.folder.join("repository.json")
    }

    pub fn is_known_as(&self, checkout: &Checkout) -> EngineResult<bool> {
        Ok(records::load::<String>(&self.identity_file())?
            .is_some_and(|known| Some(known) == identity(checkout)))
    }

    pub fn follow_move(&self, checkout: &Checkout) -> EngineResult<()> {
        ObjectStore::follow(&self.folder.join(OBJECT_STORE), checkout)
    }

    pub fn note_identity(&self, checkout: &Checkout) -> EngineResult<()> {
        if self.is_known_as(checkout)? {
            Ok(())
        } else {
            records::save(&self.identity_file(), &identity(checkout))
        }
    }
}
