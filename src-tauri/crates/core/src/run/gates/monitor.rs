//! A worker looks again and again, until what it watches is over.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::{FinishedTurn, GateResult, GateRule};
use crate::answers::claims;
use crate::run::retry::{Cost, Setback};
use crate::run::step::Step;
use crate::run::{Feedback, TaskIndex};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MonitorGate {
    pub most_looks: u32,
}

impl MonitorGate {
    /// The milliseconds before a turn starts. They double from two seconds to five minutes.
    pub fn pause_before(&self, round: u32) -> i64 {
        if round > 1 { (1000_i64 << (round - 1).min(9)).min(300_000) } else { 0 }
    }
}

impl GateRule for MonitorGate {
    fn judge_turn(&self, step: &mut Step, at: TaskIndex, turn: &FinishedTurn) -> GateResult {
        let looks = std::mem::take(&mut step.edit(at).counters.looks) + 1;
        if !claims::keeps_watching(turn.answer, looks) {
            return GateResult::Pass;
        }
        step.end_job(at, turn.job, true, text!("Looked, and goes on watching"));
        let seen =
            step.run.tasks[at].attempt.revision.as_ref().map_or("", |revision| &revision.report.summary);
        let feedback = vec![Feedback::note(format!(
            "Look again; the files are as they are now. Last time you said: {seen}"
        ))];
        if looks == self.most_looks {
            let message = text!("What it watches was not over after {looks} looks.");
            let failure = Failure::new(FailureCategory::Environment, FailureCode::StillGoing, message);
            return GateResult::Fail(Setback::new(
                failure.hint(text!("Try again to go on watching.")),
                Cost::Final,
                feedback,
            ));
        }
        let task = step.edit(at);
        task.feedback = feedback;
        task.counters.looks = looks;
        GateResult::Diverted
    }
}
