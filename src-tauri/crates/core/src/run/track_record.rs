//! What a run teaches about its builders. Only a verified success, or a failure that is the builder's own,
//! is a lesson: never one of the machine, an account, a permission, consent or a clash.

use nodgate_protocol::{JobId, JobKind, Role, Verdict, Worker};

use super::step::Step;
use crate::assignment::{PLAN_WORK, Trial};

/// The reasons for turning work down that speak of its quality.
const OF_QUALITY: [&str; 2] = ["check_failed", "changes_requested"];

/// The first word on a turn stands. Its tokens and cost are in its receipt.
#[derive(Debug, PartialEq)]
pub struct Tried {
    pub job: JobId,
    pub worker: Worker,
    pub trial: Trial,
}

impl Step<'_> {
    pub(super) fn record_trial(&mut self, at: usize, passed: bool) {
        let task = &self.run.tasks[at];
        let turn = task.jobs.iter().rfind(|job| job.kind == JobKind::Turn { role: Role::Builder });
        let (Some(turn), Some(seat)) = (turn, &task.builder) else { return };
        let trial = Trial {
            dimensions: task.spec.terms.as_ref().map_or(vec![PLAN_WORK], |terms| terms.dimensions.clone()),
            passed,
            tokens: None,
            dollars: None,
            latency_ms: (turn.ended.as_ref().map_or(self.now, |end| end.at) - turn.started_at).max(0) as u64,
        };
        self.out.trials.push(Tried { job: turn.id.clone(), worker: seat.worker.clone(), trial });
    }

    pub(super) fn record_rejection(&mut self, at: usize, code: &str) {
        if OF_QUALITY.contains(&code) {
            self.record_trial(at, false);
        }
    }

    /// Work that nothing looked at, or that the person let through, teaches nothing.
    pub(super) fn record_success(&mut self, at: usize) {
        let task = &self.run.tasks[at];
        let verified = task.revision.as_ref().is_some_and(|revision| {
            let approved = revision.reviews.iter().any(|review| review.verdict == Verdict::Pass);
            revision.waiver.is_none()
                && (approved || !revision.checks.is_empty() || !task.dossier.proofs.is_empty())
        });
        if verified {
            self.record_trial(at, true);
        }
    }
}
