//! A job's life: its thread, its cancellation, and the delivery of its outcome to its run.

use std::cell::RefCell;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use nodgate_core::run::{Effect, Input, Job, Outcome, Run, Turn};
use nodgate_protocol::*;
use rusqlite::Connection;

use super::Engine;
use super::run_store::RunStore;
use crate::crash;
use crate::effects::{self, CancelToken, Resources, Runtime, disk_space, interrupted};
use crate::error::EngineResult;
use crate::git::Checkout;
use crate::process::{Owner, Warning};
use crate::projects::ProjectContext;

fn internal() -> Failure {
    Failure::new(
        FailureCategory::Environment,
        FailureCode::Error(nodgate_protocol::ErrorCode::Internal),
        text!("Nodgate ran into a fault of its own."),
    )
}

/// Stores an outcome, however long the database takes to accept it. If the run's step panics on it, a failure
/// is stored in its place. Returns `false` if the step panics on that too.
fn deliver(job: &JobId, outcome: Outcome, store: impl Fn(&Outcome) -> EngineResult<()>) -> bool {
    [outcome, Outcome::Failed(internal())].iter().any(|outcome| {
        let retried = || {
            while let Err(error) = store(outcome) {
                tracing::error!(%job, error = %error.0, "could not store a result; trying again");
                std::thread::sleep(crate::store::RETRY);
            }
        };
        catch_unwind(AssertUnwindSafe(retried)).is_ok()
    })
}

impl Engine {
    pub(super) fn start_job(&self, run: &RunId, job: Job) {
        let run = run.clone();
        self.spawn(&job.id.clone(), move |engine, cancel_token| engine.perform(&run, &job, cancel_token));
    }

    /// Does `work` on a thread of its own, as a job that can be killed and that keeps the daemon alive.
    pub(crate) fn spawn(&self, job: &JobId, work: impl FnOnce(&Self, &CancelToken) + Send + 'static) {
        let cancel_token = Arc::new(CancelToken::new(self.resources.executor.clone(), job.clone()));
        self.running.lock().insert(job.clone(), cancel_token.clone());
        let engine = self.clone();
        let job = job.clone();
        std::thread::spawn(move || {
            // The panic hook has logged it, and the job must not count as running for ever.
            catch_unwind(AssertUnwindSafe(|| work(&engine, &cancel_token))).ok();
            engine.running.lock().remove(&job);
            // Taking the lock keeps this from falling between a waiter's look and its sleep.
            drop(engine.store.lock());
            engine.announce();
        });
    }

    pub(crate) fn kill(&self, job: &JobId) {
        self.kill_under(&self.store.lock(), job);
    }

    /// A queued turn checks its token under the run store's lock, and only when it is woken.
    pub(super) fn kill_under(&self, _locked: &RunStore, job: &JobId) {
        if let Some(cancel_token) = self.running.lock().get(job) {
            cancel_token.cancel();
            self.changed.notify_all();
        }
    }

    /// Ends and deletes what is left of the jobs whose ids start with `prefix`, unless they are running.
    pub(crate) fn discard_jobs(&self, prefix: &str) -> io::Result<()> {
        for job in self.executor().jobs() {
            if job.as_str().starts_with(prefix) && !self.is_running(&job) {
                let owner = Owner::Job(job);
                self.executor().end_all(&owner);
                self.executor().remove_all(&owner)?;
            }
        }
        Ok(())
    }

    /// The last `bytes` of what the process that `id` names printed.
    pub(crate) fn output(&self, id: &JobId, bytes: usize) -> Result<String> {
        let (_, process) = effects::transcript::parse(id)?;
        self.executor().tail(&process, bytes)
    }

    fn perform(&self, run: &RunId, job: &Job, cancel_token: &CancelToken) {
        let returned = RefCell::new(Vec::new());
        let kind = effects::kind(&job.effect);
        crash::point(format_args!("before-{kind}"));
        let needs_space = !matches!(job.effect, Effect::Sleep { .. } | Effect::WriteMarkers(_));
        if needs_space {
            self.await_disk_space(run, cancel_token);
        }
        let attempt =
            catch_unwind(AssertUnwindSafe(|| effects::perform(self, run, job, cancel_token, &returned)));
        let mut outcome = attempt.unwrap_or_else(|_| Err(internal())).unwrap_or_else(Outcome::Failed);
        self.executor().end_all(&Owner::Job(job.id.clone()));
        // Turns that wait for its place are woken when the outcome is stored.
        self.admitted.lock().remove(&job.id);
        // The job that takes its place waits for disk space, and holds no folder meanwhile.
        if needs_space && disk_space::could_explain(&outcome) && disk_space::is_full(&self.home) {
            outcome = match outcome {
                Outcome::Unfinished { snapshot, .. } => {
                    Outcome::Unfinished { failure: interrupted(), snapshot }
                }
                _ => Outcome::Failed(interrupted()),
            };
        }
        crash::point(format_args!("after-{kind}"));
        match &outcome {
            Outcome::Failed(Failure { code, message, .. })
            | Outcome::Unfinished { failure: Failure { code, message, .. }, .. } => {
                tracing::warn!(%run, job = %job.id, kind, %code, error = message.english(), "a job failed");
            }
            _ => tracing::info!(%run, job = %job.id, kind, "a job ended"),
        }

        if matches!(&outcome, Outcome::Failed(failure) if failure.category == FailureCategory::Consent)
            && let Err(error) = self.refresh(run)
        {
            tracing::warn!(%run, error = %error.0, "could not ask for consent again");
        }
        if needs_space && let Err(error) = self.refresh_if_settings_changed(run) {
            tracing::warn!(%run, error = %error.0, "could not follow the project's settings");
        }
        if let Err(error) = self.check_stop_file(run) {
            tracing::warn!(%run, error = %error.0, "could not read the stop file");
        }
        // Folders are freed after the outcome is stored, so that a crash cannot lose an agent's work, and
        // before the next jobs start, so that those find them warm.
        let delivered = deliver(&job.id, outcome, |outcome| {
            self.commit(run, |store| {
                let output = store
                    .step(run, |_| Ok(Input::Finished { job: job.id.clone(), outcome: outcome.clone() }))?;
                crash::point(format_args!("stored-{kind}"));
                returned.take();
                self.resources.pools.release_inherited(&job.id);
                Ok(output)
            })
            .inspect_err(|error| _ = self.set_aside_after(&error.0))
        });
        // Its task would otherwise wait for ever.
        if !delivered && let Err(error) = self.apply(run, Input::Cancel) {
            tracing::error!(%run, error = %error.0, "could not cancel a run that takes no result");
        }
    }

    /// Blocks while the disk is full.
    fn await_disk_space(&self, run: &RunId, cancel_token: &CancelToken) {
        if !disk_space::is_full(&self.home) {
            return;
        }
        let mut told = false;
        while !cancel_token.is_cancelled() && disk_space::is_full(&self.home) {
            // Storing this needs space too.
            told = told || self.apply(run, Input::Disk { full: true }).is_ok();
            cancel_token.sleep(crate::now() + disk_space::LOOK_AGAIN_MS);
        }
        self.apply(run, Input::Disk { full: false }).ok();
    }
}

impl Runtime for Engine {
    fn resources(&self) -> &Resources {
        &self.resources
    }

    fn project(&self, id: &ProjectId) -> EngineResult<Arc<ProjectContext>> {
        self.project(id)
    }

    fn with_run(&self, id: &RunId, read: &mut dyn FnMut(&Run)) -> EngineResult<()> {
        self.run(id, read)
    }

    fn with_db(&self, access: &mut dyn FnMut(&Connection)) {
        access(&self.store.lock().db);
    }

    fn report(&self, run: &RunId, input: Input) -> EngineResult<()> {
        self.apply(run, input)
    }

    fn admit(
        &self,
        run: &RunId,
        job: &JobId,
        turn: &Turn,
        worker: &Worker,
        cancel_token: &CancelToken,
    ) -> Result<(), Failure> {
        self.await_admission(run, job, turn, worker, cancel_token)
    }

    fn follow_settings(&self, run: &RunId) -> EngineResult<()> {
        self.refresh_if_settings_changed(run)
    }

    fn hold_back_added(&self, run: &RunId, checkout: &Checkout) -> EngineResult<Vec<String>> {
        self.hold_back_added(run, checkout)
    }

    fn wrote_plan(&self, run: &RunId, old: String, new: String) {
        if let Some(watches) = self.plan_watches.lock().get(run) {
            watches.plan.ignore_own_change(old, new);
        }
    }

    fn ask_about_hosts(&self, run: &RunId, job: &JobId, requests: Vec<HostRequest>) {
        if let Err(error) = self.open_host_question(run, job, requests) {
            tracing::warn!(%job, error = %error.0, "could not ask about a host");
        }
    }

    fn warn_of_turn(&self, run: &RunId, job: &JobId, task: &TaskId, worker: &str, warning: Option<Warning>) {
        let passed_on = match warning {
            Some(warning) => self.show_stuck_notice(run, job, task, worker, warning),
            None => self.withdraw_stuck_notice(job),
        };
        if let Err(error) = passed_on {
            tracing::warn!(%job, error = %error.0, "could not pass on a turn's warning");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outcome_that_makes_the_step_panic_is_stored_as_a_failure() {
        let stored = RefCell::new(Vec::new());
        let store = |outcome: &Outcome| {
            let Outcome::Failed(failure) = outcome else { panic!("a bug in the step") };
            stored.borrow_mut().push(failure.clone());
            Ok(())
        };
        assert!(deliver(&"r1-j1".into(), Outcome::Over, store));
        assert_eq!(stored.take(), [internal()]);
        assert!(!deliver(&"r1-j1".into(), Outcome::Over, |_| panic!("a bug in every step")));
    }
}
