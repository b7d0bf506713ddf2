//! Takes the capabilities in a `workers.json` for the person's own workers. It adds and removes none.

use nodgate_core::assignment::roster;
use nodgate_protocol::methods::{Handle, ProfileImport, ProfileSave};
use nodgate_protocol::*;

use crate::runtime::Engine;

impl Handle<ProfileImport> for Engine {
    fn handle(
        &self,
        ProfileImport { project, text }: ProfileImport,
    ) -> Result<Vec<(String, Option<String>)>> {
        let listed = roster::read(&text)?;
        let mut free = self.project(&project)?.workers(&self.home)?;
        // A worker that the file names is kept for that entry, wherever it stands.
        let named: Vec<_> = listed.iter().map(|one| one.id.clone()).collect();
        let mut takers = Vec::new();
        for one in listed {
            let by_id = free.iter().position(|worker| worker.id == one.id);
            let by_kind = free
                .iter()
                .position(|worker| Some(worker.kind) == one.kind && named.iter().all(|id| *id != worker.id));
            let taker = by_id.or(by_kind).map(|at| free.remove(at));
            if let Some(worker) = &taker {
                self.handle(ProfileSave { worker: worker.id.as_str().into(), profile: Some(one.profile) })?;
            }
            takers.push((one.id, taker.map(|worker| worker.describe().name)));
        }
        Ok(takers)
    }
}
