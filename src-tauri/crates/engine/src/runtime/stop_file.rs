//! `.agents/.stop`, a file by which a person stops contract runs without a client.

use nodgate_core::run::{Input, Origin};
use nodgate_protocol::*;

use super::Engine;
use crate::contracts::files;
use crate::error::EngineResult;
use crate::store::runs;

pub(crate) const STOP_FILE: &str = ".agents/.stop";

impl Engine {
    /// Stops the project's contract runs if `.agents/.stop` is there. It is looked for as each phase ends.
    pub(crate) fn check_stop_file(&self, run: &RunId) -> EngineResult<()> {
        let origin = |run: &RunId| -> EngineResult<Option<Origin>> {
            self.run(run, |run| {
                (run.header.policy.mode == nodgate_core::run::Mode::Contract)
                    .then(|| run.header.origin.clone())
            })
        };
        let Some(Origin { project, .. }) = origin(run)? else { return Ok(()) };
        let project_context = self.project(&project)?;
        if project_context.root().join(STOP_FILE).exists() {
            for live in self.db(runs::live)?.into_iter().filter(|live| live.project == project) {
                if origin(&live.id)?.is_some() {
                    self.apply(&live.id, Input::Stop)?;
                }
            }
            files::remove(project_context.root(), STOP_FILE);
        }
        Ok(())
    }
}
