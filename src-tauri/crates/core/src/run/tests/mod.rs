//! Scenarios on the pure core. [`World`] plays the daemon: it keeps the jobs and the Inbox, and a test
//! says how each job ends.

mod advice;
mod alternatives;
mod autonomy;
mod contract;
mod early_checks;
mod failures;
mod landing;
mod presets;
mod scheduling;
mod simulation;
mod steering;
mod team;
mod trial;
mod verdicts;

use std::collections::BTreeMap;

use nodgate_protocol::*;
use serde_json::{Value, json};

use super::gates::*;
use super::*;
use crate::answers::SELF_REVIEW_RULES;
use crate::assignment::Pick;
use crate::config::ProjectConfig;
use crate::config::WorkerConfig;
use crate::consent::ConsentRequest;
use crate::consent::Scope;
use crate::inbox::{Body, ItemChange};
use crate::modes;
use crate::plan::Assigned;
use crate::team::Team;
use crate::verification::{Cause, Template, VerifierResult};

struct World {
    run: Run,
    now: Timestamp,
    jobs: Vec<Job>,
    items: Vec<(Item, Body)>,
    /// Every job that was started but marker writes and closing checks, as "TASK role worker" or "TASK check".
    calls: Vec<String>,
    marks: BTreeMap<String, String>,
    marker_commits: u32,
    /// The progress feed.
    feed: Vec<String>,
    /// How the closing verification ends.
    closing: Outcome,
    /// Without it, a trial passes at once.
    awaits_trial: bool,
    /// How many waiting proposals each look ahead was for.
    checked_ahead: Vec<usize>,
}

/// Tasks as `"A B:A C:A,B"`.
fn specs(tasks: &str) -> Vec<TaskSpec> {
    let spec = |task: &str| {
        let (id, depends) = task.split_once(':').unwrap_or((task, ""));
        let depends = depends.split(',').filter(|id| !id.is_empty()).map(TaskId::from).collect();
        TaskSpec {
            plan: Assigned { id: id.into(), title: id.into(), depends, ..Default::default() },
            ..Default::default()
        }
    };
    tasks.split(' ').map(spec).collect()
}

fn contract_policy() -> Policy {
    modes::contract::policy(&ProjectConfig::default())
}

fn single_attempt() -> Policy {
    let mut policy = modes::team::policy();
    policy.pipeline.retry.attempts = 1;
    policy
}

/// Makes the tasks the nodes of a task graph that must pass the tests, and adds their combined result.
fn as_nodes(mut tasks: Vec<TaskSpec>, policy: &Policy) -> Vec<TaskSpec> {
    let verifiers =
        Gate::Verifiers(Verifiers { templates: vec![Template::TestsPass], ..Verifiers::default() });
    let hook = |event| Gate::Hook(HookGate { event });
    let gates = vec![
        Gate::Scope(ScopeGate { is_final: true }),
        hook(HookEvent::TeammateIdle),
        verifiers.clone(),
        hook(HookEvent::TaskComplete),
    ];
    let node = Pipeline { gates, ..policy.pipeline.clone() };
    for task in &mut tasks {
        task.builders = ["claude", "codex"].map(|id| Pick { worker: id.into(), why: Text::default() }).into();
        task.pipeline = Some(Box::new(node.clone()));
    }
    let mut result = specs("all").remove(0);
    result.plan.depends = tasks.iter().map(|task| task.plan.id.clone()).collect();
    result.pipeline = Some(Box::new(Pipeline {
        kind: TaskKind::Integrate,
        gates: vec![verifiers, Gate::Parts(PartsGate)],
        retry: RetryRule { attempts: 1, ..node.retry },
        on_doubt: OnDoubt::Propose,
        delivery: Delivery::Propose,
        ..node
    }));
    [tasks, vec![result]].concat()
}

fn request() -> Consent {
    let sheet = json!({
        "tasks": [], "recipients": [], "classification": "private", "files": 1, "bytes": 1, "withheld": [], "commands": [],
        "writes": [], "enforced": [], "not_enforced": [], "new": [], "excluded": [], "setup_files": [],
        "risks": [], "cost": [], "unconfined": false, "released": [], "granted": false,
    });
    let scope = json!({
        "tasks": [], "workers": [], "classification": "private", "commands": [], "attachments": [], "ignored": [], "unconfined": false,
    });
    let scope: Scope = serde_json::from_value(scope).unwrap();
    Consent::Ask(Box::new(ConsentRequest {
        sheet: serde_json::from_value(sheet).unwrap(),
        scope,
        tree: String::new(),
        committed: None,
        covered_by: None,
    }))
}

fn report() -> Value {
    let rules =
        SELF_REVIEW_RULES.map(|(rule, _)| json!({"rule": rule, "verified": true, "evidence": "saw it"}));
    json!({"status": "completed", "summary": "Did it.", "self_review": rules})
}

fn answered(answer: Value) -> Outcome {
    Outcome::Answered { answer, session: None, snapshot: None }
}

fn failure(category: FailureCategory) -> Outcome {
    Outcome::Failed(Failure::new(category, FailureCode::Crashed, "It went wrong."))
}

fn checked(passed: bool) -> Outcome {
    let result =
        CheckResult { command: "make test".into(), passed, duration_ms: 1, job: "j".into(), remark: None };
    Outcome::Checked(Checked { results: vec![result], output: "the output".into(), ..Checked::default() })
}

/// A check that did not pass, for a reason that is not the change's.
fn remarked(remark: CheckRemark) -> Outcome {
    let Outcome::Checked(mut checked) = checked(false) else { unreachable!() };
    checked.results[0].remark = Some(remark);
    Outcome::Checked(checked)
}

fn verified(passed: bool) -> Outcome {
    let Outcome::Checked(checked) = checked(passed) else { unreachable!() };
    let verdict = if passed { Verdict::Pass } else { Verdict::Fail };
    let proof = Proof { check: "tests_pass".into(), verdict, detail: "So it went.".into() };
    Outcome::Checked(Checked { verifiers: vec![VerifierResult { proof, cause: Cause::Worker }], ..checked })
}

fn advice(decision: &str) -> Outcome {
    answered(json!({"decision": decision, "summary": "Think.", "executor_instructions": ["Use a map."]}))
}

fn objection() -> Outcome {
    answered(json!({"verdict": "REQUEST_CHANGES", "gaps": [{"severity": "major", "issue": "Not yet."}]}))
}

impl World {
    fn with(policy: Policy, tasks: Vec<TaskSpec>, consent: Consent) -> Self {
        let workers = [("claude", WorkerKind::Claude), ("codex", WorkerKind::Codex)];
        let workers = workers.map(|(id, kind)| WorkerConfig::new(id, kind).describe()).into();
        let team = Team::assemble(workers, &policy.pipeline.roles(), None, &[], ExternalPolicy::Ask).unwrap();
        let setup = Setup {
            means: Default::default(),
            team,
            paces: BTreeMap::new(),
            checks: vec!["make test".into()],
            demands: Vec::new(),
            check_files: Default::default(),
            check_network: false,
            install: None,
            hooks: BTreeMap::new(),
            hooks_network: false,
            environment: Environment::default(),
            keep: Vec::new(),
            commit_hooks: false,
            convention: Default::default(),
            wants_suggestion: false,
            settings: String::new(),
            plan_context: String::new(),
        };
        let origin = Origin::new("p".into(), Source::Plan("Plans.md".into()), "main".into());
        let run = Run::new("r1".into(), origin, policy, setup, 0);
        let mut world = Self {
            run,
            now: 0,
            jobs: vec![],
            items: vec![],
            calls: vec![],
            marks: BTreeMap::new(),
            marker_commits: 0,
            feed: vec![],
            closing: Outcome::Over,
            awaits_trial: false,
            checked_ahead: vec![],
        };
        world.revise(tasks, consent);
        world
    }

    fn new(policy: Policy, tasks: &str) -> Self {
        Self::with(policy, specs(tasks), Consent::Granted("g".into()))
    }

    /// From a plan table whose rows are given as "ID | CONTENT | DEPENDS".
    fn planned(policy: Policy, rows: &[&str], consent: Consent) -> Self {
        let row = |row: &&str| {
            let (task, depends) = row.rsplit_once('|').unwrap();
            format!("| {task} | Works |{depends} | cc:TODO |\n")
        };
        let table = "| Task | Content | DoD | Depends | Status |\n|-|-|-|-|-|\n".to_owned()
            + &rows.iter().map(row).collect::<String>();
        let read = crate::plan::read(&table).unwrap();
        let spec = |(plan, task)| {
            let sprint = policy.sprints.then(|| crate::modes::team::sprint::of(task));
            TaskSpec { plan, sprint, priority: task.priority, ..Default::default() }
        };
        let specs =
            crate::plan::select(&read, None).unwrap().into_iter().zip(&read.tasks).map(spec).collect();
        Self::with(policy.clone(), specs, consent)
    }

    fn told(&self, part: &str) -> bool {
        self.feed.iter().any(|line| line.contains(part))
    }

    fn called(&self, start: &str) -> usize {
        self.calls.iter().filter(|call| call.starts_with(start)).count()
    }

    /// In a graph run, the tasks are the nodes of a task graph.
    fn revise(&mut self, mut tasks: Vec<TaskSpec>, consent: Consent) {
        if self.run.header.policy.mode == Mode::Graph {
            tasks = as_nodes(tasks, &self.run.header.policy);
        }
        self.input(Input::Revise { tasks, setup: self.run.header.setup.clone(), consent }).unwrap();
    }

    /// Every step goes through storage as the daemon's does: only the head and the changed tasks are kept. It is also
    /// taken by a run that was just read, in which no task sleeps.
    fn input(&mut self, input: Input) -> Result<()> {
        let before = self.run.clone();
        let mut restarted = Run::restore(before.header.clone(), before.tasks.clone());
        let after_restart = step(&mut restarted, input.clone(), self.now);
        let output = step(&mut self.run, input, self.now).inspect_err(|_| {
            assert_eq!(
                (&self.run.header, &self.run.tasks),
                (&before.header, &before.tasks),
                "a refusal changes nothing"
            );
        })?;
        assert_eq!(
            (&self.run.header, &self.run.tasks, self.run.summary(), &output.events),
            (
                &restarted.header,
                &restarted.tasks,
                Run::restore(restarted.header.clone(), restarted.tasks.clone()).summary(),
                &after_restart?.events
            ),
            "a restart changes the next step"
        );
        for (at, task) in self.run.tasks.iter().enumerate() {
            assert!(
                output.changed.contains(&at.into()) || before.tasks.get(at) == Some(task),
                "a change went unstored"
            );
        }
        let stored = Text::storing(|| json!((&self.run.header, &self.run.tasks)));
        (self.run.header, self.run.tasks) = serde_json::from_value(stored).unwrap();

        for change in output.items {
            match change {
                ItemChange::Open { item, body } => self.items.push((item, body)),
                ItemChange::Reassign { id, task } => {
                    self.items.iter_mut().find(|stored| stored.0.id == id).unwrap().0.task = Some(task);
                }
                ItemChange::Reword { id, title, text } => {
                    let stored = self.items.iter_mut().find(|stored| stored.0.id == id).unwrap();
                    *stored = (Item { title, line: text.clone(), ..stored.0.clone() }, Body::Notice(text));
                }
                ItemChange::Update { id, open, line, body } => {
                    let stored = self.items.iter_mut().find(|stored| stored.0.id == id).unwrap();
                    *stored = (Item { open, line, ..stored.0.clone() }, body.unwrap_or(stored.1.clone()));
                }
            }
        }
        self.feed.extend(output.events.into_iter().filter_map(|event| match event {
            EventBody::Milestone { text, .. } => Some(text.english()),
            _ => None,
        }));
        let mut at_once = Vec::new();
        for job in output.start {
            match &job.effect {
                Effect::WriteMarkers(mark) => {
                    self.marker_commits += u32::from(mark.commit);
                    self.marks
                        .extend(mark.marks.iter().map(|mark| (mark.0.to_string(), format!("{:?}", mark.1))));
                    at_once.push((job.id, Outcome::Over));
                }
                Effect::CheckAhead(waiting) => {
                    self.checked_ahead.push(waiting.len());
                    at_once.push((job.id, Outcome::Over));
                }
                Effect::FinalCheck { .. } => at_once.push((job.id, self.closing.clone())),
                Effect::Trial(_) if !self.awaits_trial => {
                    at_once.push((job.id, Outcome::Tried(Box::default())))
                }
                _ => {
                    self.calls.push(self.label(&job));
                    self.jobs.push(job);
                }
            }
        }
        self.jobs.retain(|job| !output.kill.contains(&job.id));
        at_once.into_iter().try_for_each(|(job, outcome)| self.input(Input::Finished { job, outcome }))
    }

    fn label(&self, job: &Job) -> String {
        let owner = self.run.tasks.iter().find(|task| task.running_jobs().any(|own| *own == job.id));
        let task = owner.map_or("-", |task| task.id().as_str());
        match &job.effect {
            Effect::Turn(turn) => match turn.purpose {
                Purpose::Spike => format!("{task} spike {}", turn.worker),
                Purpose::Answer { .. } => format!("{task} asks {}", turn.task.plan.id),
                _ => format!("{task} {} {}", crate::run::casting::name(&turn.purpose), turn.worker),
            },
            Effect::Hook(hook) => format!("{task} {}", hook.event.as_str()),
            Effect::CompareTests(_) | Effect::ComparePages(_) => format!("{task} compare"),
            Effect::Replay(_) => format!("{task} replay"),
            Effect::Trial(_) => "trial".to_owned(),
            Effect::Check { .. } => format!("{task} check"),
            Effect::Speculate { .. } => format!("{task} rehearse"),
            Effect::Land(land) => format!("{task} {}", if land.revert.is_empty() { "land" } else { "undo" }),
            Effect::WriteMarkers(_)
            | Effect::CheckAhead(_)
            | Effect::FinalCheck { .. }
            | Effect::Sleep { .. } => "sleep".to_owned(),
        }
    }

    fn running(&self) -> Vec<String> {
        self.jobs.iter().map(|job| self.label(job)).collect()
    }

    /// The running job whose label starts like this.
    fn job(&self, label: &str) -> Job {
        let job = self.jobs.iter().find(|job| self.label(job).starts_with(label));
        job.unwrap_or_else(|| panic!("no {label} among {:?}", self.running())).clone()
    }

    fn turn(&self, label: &str) -> Turn {
        let Effect::Turn(turn) = self.job(label).effect else { panic!("{label} is not a turn") };
        *turn
    }

    fn end(&mut self, job: JobId, outcome: Outcome) {
        self.jobs.retain(|running| running.id != job);
        self.input(Input::Finished { job, outcome }).unwrap();
    }

    fn finish(&mut self, label: &str, outcome: Outcome) {
        self.end(self.job(label).id, outcome);
    }

    /// The revision is named after the job that made it.
    fn snapshot(job: &Job, path: &str) -> Snapshot {
        let file = FileChange {
            path: path.into(),
            from: None,
            kind: ChangeKind::Modified,
            added: 1,
            removed: 1,
            binary: false,
            generated: false,
            image: false,
            adds_key: false,
            viewed: Viewed::No,
        };
        Snapshot {
            commit: job.id.as_str().into(),
            files: vec![file],
            refused: Vec::new(),
            ignored: Vec::new(),
            signs: Default::default(),
        }
    }

    fn build(&mut self, task: &str, answer: Value, path: &str) {
        let job = self.job(&format!("{task} builder"));
        let snapshot = Some(Self::snapshot(&job, path));
        self.end(job.id, Outcome::Answered { answer, session: Some("chat".into()), snapshot });
    }

    /// How a job ends when all goes well.
    fn success(job: &Job) -> Outcome {
        let snapshot = Self::snapshot(job, "src/app.rs");
        match &job.effect {
            Effect::Trial(_) => Outcome::Tried(Box::default()),
            Effect::Turn(turn) => match turn.role {
                _ if matches!(turn.purpose, Purpose::Choose { .. }) => {
                    answered(json!({"requirement": "Do more."}))
                }
                _ if matches!(turn.purpose, Purpose::Reflect { .. }) => {
                    answered(json!({"vision": "on_course"}))
                }
                Role::Builder => Outcome::Answered {
                    answer: report(),
                    session: Some("chat".into()),
                    snapshot: Some(snapshot),
                },
                Role::Planner => answered(
                    json!({"spec": "Do it.", "contract": {"deliverables": [], "acceptance_criteria": ["Works"]}}),
                ),
                Role::Evaluator => answered(
                    json!({"scores": {"completeness": 4, "quality": 4, "regression": 5, "design": 4}}),
                ),
                Role::Advisor => advice("PLAN"),
                Role::Reviewer | Role::Observer => answered(json!({"verdict": "APPROVE", "gaps": []})),
            },
            Effect::Replay(replay) => Outcome::Replayed { snapshot, same: replay.revision.is_some() },
            Effect::Check { verification: None, .. } => checked(true),
            Effect::Check { .. } => verified(true),
            Effect::Speculate { .. } => {
                Outcome::Speculated(PassedTree { tree: job.id.to_string(), checks: Vec::new() })
            }
            Effect::Land(land) => Outcome::Landed {
                commit: Some(land.check.revision.clone()),
                followers: Vec::new(),
                checks: Vec::new(),
            },
            Effect::CompareTests(_) | Effect::ComparePages(_) => Outcome::Gathered(Box::default()),
            Effect::Hook(_) => Outcome::Hooked { code: Some(0), output: String::new() },
            Effect::WriteMarkers(_)
            | Effect::CheckAhead(_)
            | Effect::FinalCheck { .. }
            | Effect::Sleep { .. } => Outcome::Over,
        }
    }

    fn succeed(&mut self, label: &str) {
        self.finish(label, Self::success(&self.job(label)));
    }

    /// Lets every job succeed until none is left.
    fn settle(&mut self) {
        while let Some(job) = self.jobs.first().cloned() {
            self.end(job.id.clone(), Self::success(&job));
        }
    }

    fn open_items(&self) -> Vec<String> {
        let open =
            self.items.iter().map(|stored| &stored.0).filter(|item| item.open && item.kind.is_decision());
        open.map(|item| format!("{} {}", item.task.as_ref().map_or("-", TaskId::as_str), item.r#type))
            .collect()
    }

    /// The latest item about a task, or with "-" about none.
    fn item(&self, task: &str) -> &(Item, Body) {
        let about =
            |item: &Item| item.kind.is_decision() && item.task.as_ref().map_or("-", TaskId::as_str) == task;
        self.items.iter().rfind(|stored| about(&stored.0)).unwrap()
    }

    fn proposal(&self, task: &str) -> &Proposal {
        let Body::Proposal(proposal) = &self.item(task).1 else { panic!("{task} has no proposal") };
        proposal
    }

    fn approve(&mut self, task: &str) -> Result<()> {
        self.input(Input::Approve {
            item: self.item(task).0.id.clone(),
            with_parents: false,
            commit: Default::default(),
        })
    }

    fn reject(&mut self, task: &str) {
        self.input(Input::Reject { item: self.item(task).0.id.clone() }).unwrap();
    }

    fn steer(&mut self, task: &str, steer: Steer) -> Result<()> {
        self.input(Input::Steer { task: task.into(), steer })
    }

    fn undo(&mut self, task: &str, with_dependants: bool) -> Result<()> {
        let proposal =
            |stored: &&(Item, Body)| matches!(&stored.1, Body::Proposal(own) if own.task.as_str() == task);
        self.input(Input::Undo {
            item: self.items.iter().rfind(proposal).unwrap().0.id.clone(),
            with_dependants,
            commit: Default::default(),
        })
    }

    fn states(&self) -> String {
        let states: Vec<_> =
            self.run.tasks.iter().map(|task| format!("{}:{:?}", task.id(), task.state())).collect();
        format!("{:?} {}", self.run.header.state, states.join(" "))
    }

    fn waiting(&self, task: &str) -> Option<String> {
        self.run
            .view(0)
            .tasks
            .into_iter()
            .find(|view| view.id.as_str() == task)
            .unwrap()
            .waiting
            .map(|text| text.english())
    }
}
