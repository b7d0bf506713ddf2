//! What a contract task remembers of its way: its rounds and the states that it went through. The files
//! under `.agents/` and the window's view are both made from this.

use std::collections::BTreeMap;

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::autonomy::Helm;
use super::planning::Drafting;
use super::step::Step;
use super::task::Phase;
use super::{Briefing, Purpose, Run, Task, Work};
use crate::contract::casting;
use crate::words::count;

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(super) struct Course {
    pub drafting: Drafting,
    pub referral: Option<Referral>,
    /// The findings that the person chose not to have fixed.
    pub left: Vec<Finding>,
    pub fix_rounds: u32,
    pub helm: Helm,
    pub rounds: Vec<Round>,
    pub log: Log,
}

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Log {
    /// In harness-orchestrator's words, each with the time at which it began.
    pub states: Vec<(Timestamp, String)>,
    /// What each agent turn was for, and the round that it belongs to.
    pub turns: BTreeMap<JobId, (String, u32)>,
}

impl Task {
    fn round_numbered(&mut self, number: u32) -> &mut Round {
        let rounds = &mut self.course.rounds;
        let at = rounds.partition_point(|round| round.number < number);
        if rounds.get(at).is_none_or(|round| round.number != number) {
            rounds.insert(at, Round { number, ..Round::default() });
        }
        &mut rounds[at]
    }

    pub(super) fn this_round(&mut self) -> &mut Round {
        self.round_numbered(self.round.max(1))
    }

    pub(super) fn next_round(&mut self) -> &mut Round {
        self.round_numbered(self.round + 1)
    }

    pub fn log(&self) -> (&Log, &[JobView]) {
        (&self.course.log, &self.jobs)
    }

    /// None while it waits, which leaves it in the state that it had.
    fn pipeline_state(&self) -> Option<&'static str> {
        Some(match self.state() {
            TaskState::Pending => return None,
            TaskState::Planning => "planning",
            TaskState::Working => "building",
            TaskState::Checking | TaskState::Reviewing | TaskState::Proposed | TaskState::Landing => {
                "evaluating"
            }
            TaskState::Done => "done",
            TaskState::Blocked | TaskState::Rejected | TaskState::Cancelled => "blocked",
        })
    }
}

impl Run {
    /// None for a run that is not a contract run.
    pub fn trail(&self) -> Option<Trail> {
        let autonomous = self.head.policy.pipeline.as_ref()?.autonomy.is_some();
        let trail = |task: &Task| TaskTrail {
            task: task.id().clone(),
            requirement: task.spec.plan.brief.clone(),
            state: task.state(),
            rounds: task.course.rounds.clone(),
        };
        Some(Trail {
            run: self.head.id.clone(),
            threshold: self.head.policy.pass_threshold,
            tasks: self.tasks.iter().skip(usize::from(autonomous)).map(trail).collect(),
            autonomous,
            ending: self.session_end(),
        })
    }

    /// How a run ended, where counting what landed would mislead.
    pub(super) fn closing_words(&self) -> Option<String> {
        let trail = self.trail()?;
        let built = self.tasks.iter().filter(|task| task.is_done() && task.revision.is_some()).count();
        match trail.ending {
            Some(end) => Some(t!(
                "{reason} {built} of {tasks} landed.",
                reason = end.reason,
                tasks = count(trail.tasks.len(), "task")
            )),
            None if self.tasks.iter().any(|task| task.round > 0) => None,
            None => Some(match self.tasks.iter().find(|task| task.is_done() && task.is_as_given()) {
                Some(task) => {
                    t!("“{title}” passed its reviews, and needed no fix.", title = task.spec.plan.title)
                }
                None => t!("Nothing was built.").to_owned(),
            }),
        }
    }

    /// Whether the project's settings name `worker` for such a turn.
    pub(super) fn is_cast(&self, purpose: &Purpose, worker: &Worker) -> bool {
        self.head.policy.pipeline.as_ref().is_some_and(|own| own.casting.rank(purpose, worker).is_some())
    }

    pub(super) fn briefing(&self, at: usize, purpose: &Purpose, worker: &WorkerId) -> Briefing {
        let (Some(pipeline), Some(worker)) = (&self.head.policy.pipeline, self.head.setup.team.get(worker))
        else {
            return Briefing::default();
        };
        let second_try = match (&self.tasks[at].phase, purpose) {
            (Phase::Reviewing(states), Purpose::Judge { pass }) => self
                .head
                .policy
                .passes
                .iter()
                .zip(states)
                .any(|(own, state)| own == pass && state.asked_again),
            _ => false,
        };
        Briefing {
            model: pipeline.casting.model(purpose, worker, second_try),
            about: Some(pipeline.about.clone()),
            may_split: self.may_split(at),
        }
    }
}

impl Step<'_> {
    /// Notes what this step did to each task of a contract run.
    pub(super) fn chronicle(&mut self) {
        if self.run.head.policy.pipeline.is_none() {
            return;
        }
        for &at in &self.out.changed {
            let task = &mut self.run.tasks[at];
            for job in &self.out.start {
                let Work::Turn(turn) = &job.work else { continue };
                if task.running_jobs().any(|own| *own == job.id) {
                    let plans = matches!(task.phase, Phase::Planning(_));
                    let noted =
                        (casting::name(&turn.purpose).to_owned(), (task.round + u32::from(plans)).max(1));
                    task.course.log.turns.insert(job.id.clone(), noted);
                    if turn.purpose == Purpose::Build {
                        task.this_round().build = Some(job.id.clone());
                    }
                }
            }
            if let (Some(given), Some(first)) = (&task.spec.blueprint, task.course.rounds.first_mut()) {
                first.blueprint.get_or_insert_with(|| given.clone());
            }
            let Some(state) = task.pipeline_state() else { continue };
            let states = &mut task.course.log.states;
            let last = states.last().map(|last| last.1.clone());
            if last.as_deref() == Some("planning") && state == "building" {
                states.push((self.now, "contracted".to_owned()));
            }
            if last.as_deref() != Some(state) {
                states.push((self.now, state.to_owned()));
            }
        }
    }

    /// Changes the record of the round under way, in a run that keeps one.
    pub(super) fn record(&mut self, at: usize, change: impl FnOnce(&mut Round)) {
        if self.run.head.policy.pipeline.is_some() {
            change(self.edit(at).this_round());
        }
    }
}
