//! A project whose folder was renamed or moved stays the same project. It is known by the file system's own
//! number for its repository, which a rename keeps and a copy does not.

use std::path::{Path, PathBuf};

use nodgate_protocol::Project;

use super::{Site, VAULT};
use crate::fault::Fallible;
use crate::git::{Checkout, Vault};
use crate::store::{projects, runs};
use crate::{Engine, jobs, records};

fn identity(checkout: &Checkout) -> Option<String> {
    jobs::stamp(checkout.path()).map(|stamp| stamp.file)
}

fn is_gone(project: &Project) -> bool {
    !Path::new(&project.path).join(".git").exists()
}

impl Site {
    fn identity_file(&self) -> PathBuf {
        self.folder.join("repository.json")
    }

    fn is_known_as(&self, checkout: &Checkout) -> Fallible<bool> {
        Ok(records::load::<String>(&self.identity_file())?
            .is_some_and(|known| Some(known) == identity(checkout)))
    }

    pub(super) fn note_identity(&self, checkout: &Checkout) -> Fallible<()> {
        if self.is_known_as(checkout)? {
            Ok(())
        } else {
            records::save(&self.identity_file(), &identity(checkout))
        }
    }
}

impl Engine {
    /// If `checkout` is a known project's from elsewhere, that project follows it.
    pub(super) fn follow_move(&self, checkout: &Checkout) -> Fallible<()> {
        for project in self.db(projects::list)?.iter().filter(|project| is_gone(project)) {
            if self.follow(&*self.last_known_site(&project.id)?, checkout)? {
                break;
            }
        }
        Ok(())
    }

    /// A project whose folder is gone is looked for beside where it was. Returns whether it was found.
    pub(crate) fn follow_rename(&self, site: &Site) -> Fallible<bool> {
        let parent = site.root().parent().filter(|_| is_gone(&site.project));
        let folders =
            parent.into_iter().flat_map(Path::read_dir).flatten().flatten().map(|entry| entry.path());
        for folder in folders.filter(|folder| folder.join(".git").exists()) {
            if let Ok(checkout) = Checkout::discover(&folder)
                && self.follow(site, &checkout)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn follow(&self, site: &Site, checkout: &Checkout) -> Fallible<bool> {
        let id = &site.project.id;
        let Some(path) = checkout.root().to_str() else { return Ok(false) };
        if !site.is_known_as(checkout)? || !self.db(|db| projects::relocate(db, id, path))? {
            return Ok(false);
        }
        Vault::follow(&site.folder.join(VAULT), checkout)?;
        let live = self.db(runs::live)?;
        live.iter().filter(|run| run.project == *id).for_each(|run| self.follow_plan(&run.id));
        Ok(true)
    }
}
