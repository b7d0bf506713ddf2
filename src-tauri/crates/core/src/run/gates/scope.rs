//! A turn must change something or report something, and change only what it may.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::{FinishedTurn, GateResult, GateRule};
use crate::run::attempt::Revision;
use crate::run::kinds::build;
use crate::run::retry::{Cost, Setback};
use crate::run::step::Step;
use crate::run::{TaskIndex, retry};
use crate::words;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScopeGate {
    /// A turn that goes outside its paths ends the task, rather than costing an attempt.
    pub is_final: bool,
}

impl GateRule for ScopeGate {
    fn judge_turn(&self, step: &mut Step, at: TaskIndex, turn: &FinishedTurn) -> GateResult {
        let Some(Revision { snapshot, report, .. }) = step.run.tasks[at].attempt.revision.clone() else {
            return GateResult::Pass;
        };
        if !snapshot.refused.is_empty() {
            step.end_job(at, turn.job, false, text!("Changed what it may not"));
            let message = Text::join(snapshot.refused.iter().cloned(), " ");
            let mut setback =
                Setback::rejection(FailureCode::OutOfScope, message, build::refusals(&snapshot));
            if self.is_final {
                setback.cost = Cost::Final;
                setback.failure.hint = Some(text!("Widen its write paths in the task graph, or try again."));
            }
            return GateResult::Fail(setback);
        }
        // A merge may rightly leave the files as they were.
        if !snapshot.files.is_empty() || report.findings.is_some() || step.run.tasks[at].spec.merge.is_some()
        {
            return GateResult::Pass;
        }
        let message = match snapshot.ignored.as_slice() {
            [] => text!("It changed nothing."),
            paths => {
                text!("It changed nothing but files that git ignores: {paths}.", paths = words::list(paths))
            }
        };
        let failure = Failure::new(FailureCategory::Worker, FailureCode::NoChange, message);
        GateResult::Fail(retry::refuse_answer(step, at, turn.job, failure))
    }
}
