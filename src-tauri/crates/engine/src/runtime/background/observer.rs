//! One call to a background job's observer: a snapshot of the logs goes in, and a note comes out.
//!
//! As with any job, a call that the last daemon started is waited for and never repeated.

use nodgate_core::answers;
use nodgate_core::background::{BackgroundJob, Call, Input, Purpose};
use nodgate_core::budget::{self, Spending};
use nodgate_core::config::Limits;
use nodgate_core::consent::Monitoring;
use nodgate_protocol::{BackgroundJobSpec, Budget, Failure, FailureCategory, FailureCode, Role, Worker, t};

use super::call_process;
use crate::agents::{self, TurnOutcome};
use crate::consent::Permit;
use crate::error::{EngineError, EngineResult};
use crate::process::{ProcessState, sandbox};
use crate::prompts::{self, Snapshot};
use crate::runtime::Engine;
use crate::store::calls;
use crate::usage::{self, Ended};
use crate::{effects, projects};

/// Of each log.
pub(crate) const SNAPSHOT_BYTES: usize = 16_000;
const LONGEST_CALL_SECONDS: u64 = 300;

/// Without its folder, which the observer has no use for. Number 0 is what the command prints.
pub(crate) fn log_name(spec: &BackgroundJobSpec, number: usize) -> Option<String> {
    Some(spec.logs[number.checked_sub(1)?].rsplit(['/', '\\']).next()?.to_owned())
}

impl Engine {
    pub(crate) fn call_observer(&self, background_job: &BackgroundJob, call: Call) {
        let background_job = background_job.clone();
        self.spawn_background(move |engine| {
            let (answer, session) = match engine.run_call(&background_job, &call) {
                Ok(outcome) => (outcome.answer.map(prompts::redact_json), outcome.session),
                Err(failure) => (Err(failure), None),
            };
            engine.deliver(&background_job.id, &Input::Answered { call: call.number, answer, session });
            // The note is in the timeline, and a long job makes thousands of these.
            engine.executor().remove(&call_process(&background_job.id, call.number)).ok();
        });
    }

    fn run_call(&self, background_job: &BackgroundJob, call: &Call) -> Result<TurnOutcome, Failure> {
        let process = call_process(&background_job.id, call.number);
        let started = self.executor().state(&process) != ProcessState::NotStarted;
        let outcome = self.permitted_call(background_job, call, started);
        if started && outcome.is_err() {
            self.executor().kill(&process);
            self.executor().wait(&process)?;
        }
        outcome
    }

    fn permitted_call(
        &self,
        background_job: &BackgroundJob,
        call: &Call,
        started: bool,
    ) -> Result<TurnOutcome, Failure> {
        let permit = self.db(|db| Ok(Permit::obtain(db, &call.grant)))??;
        let project_context = self.project(&background_job.project)?;
        let mut choice = background_job.spec.observer.clone();
        choice.backend = background_job.observer.worker.as_ref().map(|worker| worker.id.to_string());
        let gone = |message| Failure::new(FailureCategory::Environment, FailureCode::WorkerGone, message);
        let worker = self.choose_observer(&project_context, &choice, background_job.policy)?;
        let worker = worker.ok_or_else(|| gone(t!("The agent is no longer set up.")))?;
        let agent = permit.observer(&worker, &Monitoring::of(&background_job.spec))?;

        let process = call_process(&background_job.id, call.number);
        if !started {
            if call.purpose != Purpose::Diagnosis {
                self.ensure_affordable(&worker.describe())?;
            }
            let empty = super::folder(&self.home, &background_job.id).join("empty");
            sandbox::create_private(&empty).map_err(EngineError::from)?;
            let limits = projects::user_config(&self.home)?.limits;
            let prompt = prompts::observer(
                background_job,
                &call.purpose,
                &self.snapshots(background_job, &call.purpose, &permit.choices().excluded)?,
                project_context.own_language(),
            )?;
            let turn = agents::Turn {
                placement: None,
                tuning: Default::default(),
                instructions: Default::default(),
                worker: &worker,
                role: Role::Observer,
                task: background_job.id.as_str(),
                round: call.number,
                prompt: super::redactor(background_job).text(&prompt),
                schema: &answers::schema::of(Role::Observer),
                session: background_job.observer.session.as_deref(),
                workspace: &empty,
                state: &super::folder(&self.home, &background_job.id).join("conversation"),
                checks: &[],
                home: None,
                read: Vec::new(),
                hosts: Vec::new(),
                environment: Default::default(),
                hide: vec![
                    project_context.root().into(),
                    background_job.spec.folder.clone().into(),
                    self.home.private(),
                    self.home.config_file(),
                ],
                limits: Limits { agent_seconds: limits.agent_seconds.min(LONGEST_CALL_SECONDS), ..limits },
            };
            self.executor().reserve(&process)?.start(&agent.process_spec(turn)?)?;
        }
        let exit = self.executor().wait(&process)?.ok_or_else(effects::interrupted)?;
        let outcome = agents::outcome(&worker, &exit);
        self.db(|db| {
            usage::record(
                db,
                Ended {
                    job: &format!("{}-{}", background_job.id, call.number).into(),
                    project: Some(&background_job.project),
                    task: None,
                    subject: t!("Watching the job {id}", id = background_job.id),
                    worker: &worker,
                    role: Role::Observer,
                    resumed: background_job.observer.session.is_some(),
                    outcome: &outcome,
                    duration_ms: exit.duration_ms,
                    taken_in: 0,
                },
            )
        })?;
        Ok(outcome)
    }

    /// Nobody asks for these calls one by one, so they stop at the day's budget.
    fn ensure_affordable(&self, worker: &Worker) -> Result<(), Failure> {
        let budget = projects::user_config(&self.home)?.budget;
        let daily = Budget { run_dollars: None, run_tokens: None, ..budget };
        if worker.is_local() || daily == Budget::default() {
            return Ok(());
        }
        let day = usage::today().to_string();
        let totals = self.db(|db| calls::paid_on(db, &day))?;
        let today = (day.as_str(), Spending { totals, under_way: 0 });
        let overrun =
            budget::overrun(&daily, &Default::default(), Spending::default(), today, &Default::default());
        overrun.map_or(Ok(()), |over| {
            Err(Failure::new(FailureCategory::Account, FailureCode::OverBudget, over.message))
        })
    }

    fn snapshots(
        &self,
        background_job: &BackgroundJob,
        purpose: &Purpose,
        excluded: &[String],
    ) -> EngineResult<Vec<Snapshot>> {
        let mut snapshots = Vec::new();
        for (number, log) in self.logs(background_job).iter().enumerate() {
            let between = match purpose {
                Purpose::Progress { since, until } => since.get(number).zip(until.get(number)),
                Purpose::Summary | Purpose::Diagnosis => None,
            };
            let shared = number == 0 || !excluded.contains(&background_job.spec.logs[number - 1]);
            if shared && between.is_none_or(|(since, until)| since != until) {
                let text = log.excerpt(between, SNAPSHOT_BYTES, super::redactor(background_job))?;
                snapshots.push(Snapshot { name: log_name(&background_job.spec, number), text });
            }
        }
        Ok(snapshots)
    }
}
