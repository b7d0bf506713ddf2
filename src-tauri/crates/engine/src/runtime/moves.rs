//! Following a project whose folder was renamed or moved.

use std::path::Path;

use nodgate_protocol::Project;

use super::Engine;
use crate::error::EngineResult;
use crate::git::Checkout;
use crate::projects::ProjectContext;
use crate::store::{projects, runs};

impl Engine {
    /// If `checkout` is a known project's from elsewhere, that project follows it.
    pub(crate) fn follow_move(&self, checkout: &Checkout) -> EngineResult<()> {
        for project in self.db(projects::list)?.iter().filter(|project| is_gone(project)) {
            if self.follow(&*self.last_known_project(&project.id)?, checkout)? {
                break;
            }
        }
        Ok(())
    }

    /// A project whose folder is gone is looked for beside where it was. Returns whether it was found.
    pub(crate) fn follow_rename(&self, project: &ProjectContext) -> EngineResult<bool> {
        let parent = project.root().parent().filter(|_| is_gone(&project.record));
        let folders =
            parent.into_iter().flat_map(Path::read_dir).flatten().flatten().map(|entry| entry.path());
        for folder in folders.filter(|folder| folder.join(".git").exists()) {
            if let Ok(checkout) = Checkout::discover(&folder)
                && self.follow(project, &checkout)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn follow(&self, project: &ProjectContext, checkout: &Checkout) -> EngineResult<bool> {
        let id = &project.record.id;
        let Some(path) = checkout.root().to_str() else { return Ok(false) };
        if !project.is_known_as(checkout)? || !self.db(|db| projects::relocate(db, id, path))? {
            return Ok(false);
        }
        project.follow_move(checkout)?;
        let live = self.db(runs::live)?;
        live.iter().filter(|run| run.project == *id).for_each(|run| self.follow_plan(&run.id));
        Ok(true)
    }
}

fn is_gone(project: &Project) -> bool {
    !Path::new(&project.path).join(".git").exists()
}
