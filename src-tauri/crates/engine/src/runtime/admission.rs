//! Before a turn starts, its provider must have fewer turns than the person allows, and the budgets must cover it.

use nodgate_core::budget::{self, Overrun, Spending};
use nodgate_core::run::{BudgetEvent, Input, Turn};
use nodgate_protocol::{Budget, Failure, FailureCategory, FailureCode, JobId, RunId, Worker, text};

use super::Engine;
use super::run_store::RunStore;
use crate::effects::{CancelToken, interrupted};
use crate::error::EngineResult;
use crate::projects::user_config;
use crate::store::calls;
use crate::usage;

enum Admission {
    Admitted,
    Full,
    Over(Overrun),
}

impl Engine {
    /// Blocks while the worker's provider has as many turns as the person allows.
    pub(super) fn await_admission(
        &self,
        run: &RunId,
        job: &JobId,
        turn: &Turn,
        worker: &Worker,
        cancel_token: &CancelToken,
    ) -> Result<(), Failure> {
        let mut queued = false;
        let admission = loop {
            let admission = self.wait(|store| {
                let admission = self.try_admit(store, run, job, worker)?;
                let waits = matches!(admission, Admission::Full) && queued && !cancel_token.is_cancelled();
                Ok((!waits).then_some(admission))
            })?;
            if !matches!(admission, Admission::Full) || std::mem::replace(&mut queued, true) {
                break admission;
            }
            let task = turn.task.plan.id.clone();
            let provider = worker.provider.clone();
            self.apply(run, Input::Budget(BudgetEvent::Queued { task, provider }))?;
        };
        match admission {
            Admission::Admitted => Ok(()),
            Admission::Full => Err(interrupted()),
            Admission::Over(overrun) => {
                self.apply(run, Input::Budget(BudgetEvent::Over(overrun)))?;
                Err(Failure::new(
                    FailureCategory::Interrupted,
                    FailureCode::OverBudget,
                    text!("Not started, because of your budget."),
                ))
            }
        }
    }

    fn try_admit(
        &self,
        store: &mut RunStore,
        run: &RunId,
        job: &JobId,
        worker: &Worker,
    ) -> EngineResult<Admission> {
        let budget = user_config(&self.home)?.budget;
        let mut admitted = self.admitted.lock();
        if budget != Budget::default() {
            // Turns that an earlier daemon started have receipts, and were never admitted by this one.
            let mut others = admitted.clone();
            others.extend(calls::unended(&store.db)?.into_iter().filter(|(job, _)| self.is_running(job)));
            others.remove(job);
            let with_provider = others.values().filter(|(_, provider)| *provider == worker.provider).count();
            if budget.calls_per_provider.is_some_and(|cap| with_provider >= cap as usize) {
                return Ok(Admission::Full);
            }
            let paid: Vec<_> =
                others.values().filter(|(_, provider)| provider != "local").map(|(run, _)| run).collect();
            if !worker.is_local()
                && let Some(overrun) = overrun(store, run, &budget, worker, &paid)?
            {
                return Ok(Admission::Over(overrun));
            }
        }
        admitted.insert(job.clone(), (run.clone(), worker.provider.clone()));
        Ok(Admission::Admitted)
    }
}

/// `under_way` holds the run of each turn that is being paid for now.
fn overrun(
    store: &mut RunStore,
    run: &RunId,
    budget: &Budget,
    worker: &Worker,
    under_way: &[&RunId],
) -> EngineResult<Option<Overrun>> {
    let allowed = store.run(run)?.allowed_spending().clone();
    let db = &store.db;
    let day = usage::today().to_string();
    let in_run = under_way.iter().filter(|&&other| other == run).count();
    let in_run = Spending { totals: calls::paid_in_run(db, run)?, under_way: in_run as u32 };
    let today = Spending { totals: calls::paid_on(db, &day)?, under_way: under_way.len() as u32 };
    Ok(budget::overrun(budget, &allowed, in_run, (&day, today), &calls::recent(db, &worker.name)?))
}
