//! The builder must give evidence for each self-review rule.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::{FinishedTurn, GateResult, GateRule};
use crate::run::retry::{Cost, Setback};
use crate::run::step::Step;
use crate::run::{Feedback, TaskIndex};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SelfReviewGate {
    /// How often it may fail to.
    pub returns: u32,
}

impl GateRule for SelfReviewGate {
    fn judge_turn(&self, step: &mut Step, at: TaskIndex, turn: &FinishedTurn) -> GateResult {
        if turn.unproven.is_empty() || step.run.tasks[at].spec.report_only {
            return GateResult::Pass;
        }
        step.end_job(at, turn.job, false, text!("Its self-review lacks evidence"));
        let message =
            text!("The self-review lacks evidence for: {unproven}.", unproven = turn.unproven.join(", "));
        let advice =
            "Where you said no, make the rule hold. If it cannot, say why in a question to the person.";
        let feedback = vec![Feedback::note(message.clone().then(advice))];
        let failure = Failure::new(FailureCategory::Worker, FailureCode::SelfReview, message);
        GateResult::Fail(Setback::new(failure, Cost::Return { allowed: self.returns }, feedback))
    }
}
