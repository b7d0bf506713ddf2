//! One call to a workload's observer: a snapshot of the logs goes in, and a note comes out.
//!
//! As with any job, a call that the last daemon started is waited for and never repeated.

use std::path::PathBuf;

use nodgate_core::answers;
use nodgate_core::budget::{self, Spending};
use nodgate_core::config::Limits;
use nodgate_core::consent::Monitoring;
use nodgate_core::run::OVER_BUDGET;
use nodgate_core::workload::{Call, Input, Purpose, Workload};
use nodgate_protocol::{Budget, Failure, FailureCategory, Role, Worker, WorkloadId, WorkloadSpec, t};

use crate::agents::{self, TurnOutcome};
use crate::consent::Permit;
use crate::fault::{Fallible, Fault};
use crate::jobs::{self, JobState};
use crate::prompts::{self, Snapshot};
use crate::store::calls;
use crate::usage::{self, Ended};
use crate::{Engine, projects, sandbox, work};

/// Of each log.
pub(super) const SNAPSHOT_BYTES: usize = 16_000;
const LONGEST_CALL_SECONDS: u64 = 300;

/// Without its folder, which the observer has no use for. Number 0 is what the command prints.
pub(super) fn log_name(spec: &WorkloadSpec, number: usize) -> Option<String> {
    Some(spec.logs[number.checked_sub(1)?].rsplit(['/', '\\']).next()?.to_owned())
}

impl Engine {
    pub(super) fn call_folder(&self, id: &WorkloadId, call: u32) -> PathBuf {
        self.workload_folder(id, &format!("call-{call}"))
    }

    pub(super) fn call_observer(&self, workload: &Workload, call: Call) {
        let workload = workload.clone();
        self.attend(move |engine| {
            let (answer, session) = match engine.converse(&workload, &call) {
                Ok(outcome) => (outcome.answer.map(prompts::redact_json), outcome.session),
                Err(failure) => (Err(failure), None),
            };
            engine.deliver(&workload.id, &Input::Answered { call: call.number, answer, session });
            // The note is in the timeline, and a long job makes thousands of these folders.
            std::fs::remove_dir_all(engine.call_folder(&workload.id, call.number)).ok();
        });
    }

    fn converse(&self, workload: &Workload, call: &Call) -> Result<TurnOutcome, Failure> {
        let folder = self.call_folder(&workload.id, call.number);
        let started = jobs::state(&folder) != JobState::NotStarted;
        let outcome = self.permitted_call(workload, call, started);
        if started && outcome.is_err() {
            jobs::kill(&folder);
            jobs::wait(&folder)?;
        }
        outcome
    }

    fn permitted_call(
        &self,
        workload: &Workload,
        call: &Call,
        started: bool,
    ) -> Result<TurnOutcome, Failure> {
        let permit = Permit::obtain(self, &call.grant)?;
        let site = self.site(&workload.project)?;
        let mut choice = workload.spec.observer.clone();
        choice.backend = workload.observer.worker.as_ref().map(|worker| worker.id.to_string());
        let gone = |message| Failure::new(FailureCategory::Environment, "worker_gone", message);
        let worker = self.choose_observer(&site, &choice, workload.policy)?;
        let worker = worker.ok_or_else(|| gone(t!("The agent is no longer set up.")))?;
        let agent = permit.observer(&worker, &Monitoring::of(&workload.spec))?;

        let folder = self.call_folder(&workload.id, call.number);
        if !started {
            if call.purpose != Purpose::Diagnosis {
                self.ensure_affordable(&worker.describe())?;
            }
            let empty = self.workload_folder(&workload.id, "empty");
            sandbox::create_private(&empty).map_err(Fault::from)?;
            let limits = projects::user_config(&self.home)?.limits;
            let prompt = prompts::observer(
                workload,
                &call.purpose,
                &self.snapshots(workload, &call.purpose, &permit.choices().excluded)?,
                site.own_language(),
            )?;
            let turn = agents::Turn {
                tuning: Default::default(),
                worker: &worker,
                role: Role::Observer,
                task: workload.id.as_str(),
                round: call.number,
                prompt: super::redactor(workload).text(&prompt),
                schema: &answers::schema::of(Role::Observer),
                session: workload.observer.session.as_deref(),
                workspace: &empty,
                state: &self.workload_folder(&workload.id, "conversation"),
                checks: &[],
                home: None,
                read: Vec::new(),
                environment: Default::default(),
                hide: vec![
                    site.root().into(),
                    workload.spec.folder.clone().into(),
                    self.home.private(),
                    self.home.config_file(),
                ],
                limits: Limits { agent_seconds: limits.agent_seconds.min(LONGEST_CALL_SECONDS), ..limits },
            };
            jobs::start(&folder, &agent.job(turn)?)?;
        }
        let exit = jobs::wait(&folder)?.ok_or_else(work::interrupted)?;
        let outcome = agents::outcome(&worker, &exit);
        self.record_call(Ended {
            job: &format!("{}-{}", workload.id, call.number).into(),
            project: Some(&workload.project),
            task: None,
            subject: t!("Watching the job {id}", id = workload.id),
            worker: &worker,
            role: Role::Observer,
            resumed: workload.observer.session.is_some(),
            outcome: &outcome,
            duration_ms: exit.duration_ms,
            taken_in: 0,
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
        overrun.map_or(Ok(()), |over| Err(Failure::new(FailureCategory::Account, OVER_BUDGET, over.message)))
    }

    fn snapshots(
        &self,
        workload: &Workload,
        purpose: &Purpose,
        excluded: &[String],
    ) -> Fallible<Vec<Snapshot>> {
        let mut snapshots = Vec::new();
        for (number, log) in self.logs(workload).iter().enumerate() {
            let between = match purpose {
                Purpose::Progress { since, until } => since.get(number).zip(until.get(number)),
                Purpose::Summary | Purpose::Diagnosis => None,
            };
            let shared = number == 0 || !excluded.contains(&workload.spec.logs[number - 1]);
            if shared && between.is_none_or(|(since, until)| since != until) {
                let text = log.excerpt(between, SNAPSHOT_BYTES, super::redactor(workload))?;
                snapshots.push(Snapshot { name: log_name(&workload.spec, number), text });
            }
        }
        Ok(snapshots)
    }
}
