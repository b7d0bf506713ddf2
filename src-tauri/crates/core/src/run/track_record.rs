//! What a run teaches about its builders. Only a verified success, or a failure that is the builder's own,
//! is a lesson: never one of the machine, an account, a permission, consent or a clash.

use nodgate_protocol::*;

use super::TaskIndex;
use super::step::Step;
use crate::assignment::{PLAN_WORK, Trial};

/// The first word on a turn stands. Its tokens and cost are in its receipt.
#[derive(Debug, PartialEq)]
pub struct TurnResult {
    pub job: JobId,
    pub worker: Worker,
    pub trial: Trial,
}

pub fn record(step: &mut Step, at: TaskIndex, passed: bool) {
    let task = &step.run.tasks[at];
    let turn = task.jobs.iter().rfind(|job| job.kind == JobKind::Turn { role: Role::Builder });
    let (Some(turn), Some(assignee)) = (turn, &task.attempt.builder) else { return };
    let trial = Trial {
        dimensions: task.spec.dimensions.clone().unwrap_or_else(|| vec![PLAN_WORK]),
        passed,
        tokens: None,
        dollars: None,
        latency_ms: (turn.ended.as_ref().map_or(step.now, |end| end.at) - turn.started_at).max(0) as u64,
    };
    step.out.turn_results.push(TurnResult { job: turn.id.clone(), worker: assignee.worker.clone(), trial });
}

/// Work that nothing looked at, or that the person let through, teaches nothing.
pub fn record_success(step: &mut Step, at: TaskIndex) {
    let task = &step.run.tasks[at];
    let verified = task.attempt.revision.as_ref().is_some_and(|revision| {
        let approved = revision.reviews.iter().any(|review| review.verdict == Verdict::Pass);
        revision.waiver.is_none()
            && (approved || !revision.checks.is_empty() || !task.attempt.proofs.is_empty())
    });
    if verified {
        record(step, at, true);
    }
}
