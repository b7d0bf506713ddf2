//! The database and the runs that are in memory, behind one lock. Every change to a run is a `step`
//! that is stored whole before anyone hears of it; if storing fails, the run is read again as it was.

use std::collections::HashMap;

use nodgate_core::run::{Input, Output, Run, step};
use nodgate_protocol::RunId;
use rusqlite::Connection;

use crate::error::EngineResult;
use crate::store::runs;

pub struct RunStore {
    pub db: Connection,
    /// Those that have not ended, and the ones last asked about.
    runs: HashMap<RunId, Run>,
}

/// How many runs stay in memory before the ended ones are dropped.
const REMEMBERED: usize = 16;

impl RunStore {
    pub fn new(db: Connection) -> Self {
        Self { db, runs: HashMap::new() }
    }

    pub fn run(&mut self, id: &RunId) -> EngineResult<&Run> {
        let run = self.take(id)?;
        Ok(self.keep(run))
    }

    /// `input` may itself write to the database; that is undone too if the step refuses.
    pub fn step(
        &mut self,
        id: &RunId,
        input: impl FnOnce(&Connection) -> EngineResult<Input>,
    ) -> EngineResult<Output> {
        let run = self.take(id)?;
        self.step_new(run, input)
    }

    pub fn step_new(
        &mut self,
        mut run: Run,
        input: impl FnOnce(&Connection) -> EngineResult<Input>,
    ) -> EngineResult<Output> {
        let transaction = self.db.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        let input = input(&transaction)?;
        if let Input::Finished { job, .. } = &input {
            runs::finish_job(&transaction, job)?;
        }
        let head = run.header.clone();
        let output = step(&mut run, input, crate::now())?;
        if run.header != head || !output.changed.is_empty() {
            runs::save(&transaction, &run, &output)?;
        }
        transaction.commit()?;
        self.keep(run);
        Ok(output)
    }

    /// Stores again each run that is whole in memory and damaged in the database, and returns them.
    pub fn restore_damaged(&mut self) -> EngineResult<Vec<&Run>> {
        let mut restored = Vec::new();
        for (id, run) in &self.runs {
            if runs::load(&self.db, id).is_err_and(|error| error.is_damage()) {
                let transaction = self.db.transaction()?;
                runs::save(
                    &transaction,
                    run,
                    &Output { changed: run.indices().collect(), ..Output::default() },
                )?;
                transaction.commit()?;
                restored.push(run);
            }
        }
        Ok(restored)
    }

    fn take(&mut self, id: &RunId) -> EngineResult<Run> {
        self.runs.remove(id).map_or_else(|| runs::load(&self.db, id), Ok)
    }

    fn keep(&mut self, run: Run) -> &Run {
        if self.runs.len() >= REMEMBERED {
            self.runs.retain(|_, run| !run.header.state.has_ended());
        }
        self.runs.entry(run.header.id.clone()).insert_entry(run).into_mut()
    }
}
