//! What a task remembers of its way, in a run that keeps a history: its rounds and the states that it went through.

use std::collections::BTreeMap;

use nodgate_protocol::*;

use super::phase::Phase;
use super::step::Step;
use super::{Effect, Purpose, Task, TaskIndex, casting};

#[derive(Debug, Clone, PartialEq, Default)]
pub struct History {
    pub rounds: Vec<Round>,
    pub log: Log,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Log {
    /// In harness-orchestrator's words, each with the time at which it began.
    pub states: Vec<(Timestamp, String)>,
    /// What each agent turn was for, and the round that it belongs to.
    pub turns: BTreeMap<JobId, (String, u32)>,
}

impl Task {
    fn round_numbered(&mut self, number: u32) -> &mut Round {
        let rounds = &mut self.history.rounds;
        let at = rounds.partition_point(|round| round.number < number);
        if rounds.get(at).is_none_or(|round| round.number != number) {
            rounds.insert(at, Round { number, ..Round::default() });
        }
        &mut rounds[at]
    }

    pub(crate) fn this_round(&mut self) -> &mut Round {
        self.round_numbered(self.round.max(1))
    }

    pub(crate) fn next_round(&mut self) -> &mut Round {
        self.round_numbered(self.round + 1)
    }

    pub fn log(&self) -> (&Log, &[JobView]) {
        (&self.history.log, &self.jobs)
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

/// Notes what this step did to each task.
pub fn note_changes(step: &mut Step) {
    if !step.run.header.policy.keeps_history {
        return;
    }
    for &at in &step.out.changed {
        let task = &mut step.run.tasks[at];
        for job in &step.out.start {
            let Effect::Turn(turn) = &job.effect else { continue };
            if task.running_jobs().any(|own| *own == job.id) {
                let plans = matches!(task.phase(), Phase::Planning(_));
                let noted = (casting::name(&turn.purpose).to_owned(), (task.round + u32::from(plans)).max(1));
                task.history.log.turns.insert(job.id.clone(), noted);
                if turn.purpose == Purpose::Build {
                    task.this_round().build = Some(job.id.clone());
                }
            }
        }
        if let (Some(given), Some(first)) = (&task.spec.blueprint, task.history.rounds.first_mut()) {
            first.blueprint.get_or_insert_with(|| given.clone());
        }
        let Some(state) = task.pipeline_state() else { continue };
        let states = &mut task.history.log.states;
        let last = states.last().map(|last| last.1.clone());
        if last.as_deref() == Some("planning") && state == "building" {
            states.push((step.now, "contracted".to_owned()));
        }
        if last.as_deref() != Some(state) {
            states.push((step.now, state.to_owned()));
        }
    }
}

/// Changes the record of the round under way, in a run that keeps one.
pub fn record(step: &mut Step, at: TaskIndex, change: impl FnOnce(&mut Round)) {
    if step.run.header.policy.keeps_history {
        change(step.edit(at).this_round());
    }
}
