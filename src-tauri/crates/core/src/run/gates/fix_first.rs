//! Fix-First: of what the extra review passes found, the small and certain is fixed unasked, and the weighty goes to
//! the person.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::{GateResult, GateRule};
use crate::findings;
use crate::run::kinds::referrals;
use crate::run::phase::Phase;
use crate::run::step::Step;
use crate::run::{Feedback, Purpose, TaskIndex, staffing};
use crate::words::count;

/// Rounds of small fixes cost no attempt, so they have a limit of their own.
const FIX_ROUNDS: u32 = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FixFirstGate;

impl GateRule for FixFirstGate {
    fn enter(&self, step: &mut Step, at: TaskIndex) -> GateResult {
        let task = &step.run.tasks[at];
        let has_builder =
            step.run.pipeline(at).builds() && !staffing::candidates(step.run, at, &Purpose::Build).is_empty();
        let Some(revision) = task.attempt.revision.as_ref().filter(|_| has_builder) else {
            return GateResult::Pass;
        };
        let changed: Vec<_> = revision.snapshot.files.iter().map(|file| file.path.as_str()).collect();
        let findings::Sorted { fixes, asks } = findings::sort(
            &revision.reviews,
            &changed,
            &task.declined_findings,
            task.fix_rounds < FIX_ROUNDS,
        );
        if !asks.is_empty() {
            referrals::refer(step, at, Referral::Findings { findings: asks, fixes });
        } else if !fixes.is_empty() {
            fix(step, at, fixes);
            step.move_to(at, Phase::Working(None));
        } else {
            return GateResult::Pass;
        }
        GateResult::Diverted
    }
}

pub fn fix(step: &mut Step, at: TaskIndex, findings: Vec<Finding>) {
    step.tell(at, Tone::Plain, |task| {
        text!("Task {task} goes back to fix {findings}.", findings = count(findings.len(), "finding"))
    });
    let task = step.edit(at);
    task.fix_rounds += 1;
    task.next_round().fixes.clone_from(&findings);
    task.feedback = vec![Feedback::Review { summary: "Fix these, and nothing else.".to_owned(), findings }];
    task.attempt.last_review.clone_from(&task.feedback);
}
