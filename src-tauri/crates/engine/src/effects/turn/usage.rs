//! After a turn, the usage log gets its line.

use std::path::Path;

use nodgate_core::config::WorkerConfig;
use nodgate_core::run::Turn;

use crate::agents::{self, TurnOutcome};
use crate::effects::{JobContext, interrupted};
use crate::error::EngineResult;
use crate::process::{MAIN, ProcessState};
use crate::store;
use crate::usage::{self, Ended};

impl JobContext<'_> {
    pub(super) fn account_for(
        &self,
        turn: &Turn,
        worker: &WorkerConfig,
        workspace: &Path,
    ) -> EngineResult<()> {
        let (outcome, duration_ms) = match self.state(MAIN) {
            ProcessState::NotStarted => return Ok(()),
            ProcessState::Finished(exit) => (agents::outcome(worker, &exit), exit.duration_ms),
            _ => (
                TurnOutcome {
                    answer: Err(interrupted()),
                    session: None,
                    files_read: Vec::new(),
                    usage: None,
                    metered: (self.executor().traffic(&self.owner().process(MAIN)).used)
                        .map(|usage| agents::outcome::priced(worker, usage, 0)),
                },
                0,
            ),
        };
        let task = &turn.task.plan;
        let read = outcome.files_read.iter().filter_map(|path| workspace.join(path).symlink_metadata().ok());
        let ended = Ended {
            job: self.job,
            project: Some(&self.origin.project),
            task: Some((self.run, &task.id)),
            subject: format!("{} {}", task.id, task.title),
            worker,
            role: turn.role,
            resumed: turn.session.is_some(),
            outcome: &outcome,
            duration_ms,
            taken_in: task.brief.chars().count() as u64 + read.map(|file| file.len()).sum::<u64>(),
        };
        self.runtime.db(|db| store::before_a_step(db, || usage::record(db, ended)))
    }
}
