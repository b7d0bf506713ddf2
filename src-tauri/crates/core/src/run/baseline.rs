//! A check that fails. If the branch fails it in the same way without the change, that is still no pass, but it
//! costs the builder nothing: the change is reviewed, and the person decides whether it may go ahead.

use nodgate_protocol::*;

use super::Checked;
use super::step::Step;
use super::task::Feedback;
use crate::contract::triage;

pub(super) fn already_failing(command: &str) -> Failure {
    let message =
        t!("It passed review, but this check fails on the branch too, with or without it: {command}");
    let hint = t!("Mend that on the branch and try again, or let the change through with a waiver.");
    Failure::new(FailureCategory::Environment, "already_failing", message).hint(hint)
}

impl Step<'_> {
    pub(super) fn check_failed(&mut self, at: usize, command: String, checked: Checked) {
        let Checked { output, on_branch, .. } = checked;
        let compared = triage::compare(&command, &output, on_branch.as_deref());
        let mut message = t!("The check failed: {command}");
        let mut feedback = vec![Feedback::Check { command, output }];
        if compared.failed_before || self.run.head.policy.pipeline.is_some() {
            message += &format!(". {}", triage::verdict(&compared));
            feedback.push(Feedback::note(triage::describe(&compared)));
            self.record(at, |round| round.triage = Some(compared));
        }
        self.turn_down(at, "check_failed", &message, feedback);
    }

    /// For a revision that its reviewers passed. Returns whether an old failure keeps it from being offered.
    pub(super) fn is_held_by_old_failure(&mut self, at: usize) -> bool {
        let mut checks = self.run.tasks[at].revision.iter().flat_map(|revision| &revision.checks);
        let Some(failed) = checks.find(|check| check.failed() && self.run.terms(at).is_none()) else {
            return false;
        };
        self.block(at, already_failing(&failed.command));
        true
    }
}
