//! Keeping from a run's agents the files that the person commits while it goes on.

use nodgate_core::run::{Input, WithheldEvent};
use nodgate_protocol::RunId;

use super::Engine;
use crate::error::EngineResult;
use crate::git::Checkout;

impl Engine {
    /// Looks at the commits that have come since it last did, and returns all that is held back.
    pub(crate) fn hold_back_added(&self, run: &RunId, checkout: &Checkout) -> EngineResult<Vec<String>> {
        let origin = self.run(run, |run| run.header.origin.clone())?;
        let project = self.project(&origin.project)?;
        let since = project.examined.lock().get(run).copied();
        let (mut files, tip) = project.added_by_hand(checkout, &origin, since)?;
        self.run(run, |run| files.retain(|file| !run.knows_of_added(&file.path)))?;
        if !files.is_empty() {
            self.apply(run, Input::Withheld(WithheldEvent::Added(files)))?;
        }
        project.examined.lock().insert(run.clone(), tip);
        self.run(run, |run| run.added_files())
    }
}
