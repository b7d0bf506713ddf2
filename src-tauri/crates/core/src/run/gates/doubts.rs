//! What becomes of work that failed no gate, when a gate could not tell.

use nodgate_protocol::*;

use super::GateResult;
use crate::run::attempt::Attempt;
use crate::run::phase::Phase;
use crate::run::retry::{Cost, Setback};
use crate::run::step::Step;
use crate::run::{Feedback, OnDoubt, TaskIndex, proposals, questions, retry};

const LONGEST_CLAIM: usize = 4000;

pub(super) fn doubt(detail: Text) -> GateResult {
    GateResult::Inconclusive(Failure::new(FailureCategory::Rejection, FailureCode::Inconclusive, detail))
}

pub fn describe(attempt: &Attempt) -> Text {
    Text::join(attempt.doubts.iter().map(|doubt| doubt.message.clone()), " ")
}

pub(super) fn settle(step: &mut Step, at: TaskIndex) {
    let attempt = &step.run.tasks[at].attempt;
    let doubts = describe(attempt);
    match step.run.pipeline(at).on_doubt {
        OnDoubt::Propose => proposals::deliver(step, at),
        OnDoubt::Block => retry::block(step, at, attempt.doubts[0].clone()),
        OnDoubt::Fail => {
            let message = text!("It could not be verified. {doubts}");
            let feedback = vec![Feedback::note(&message)];
            let hint =
                text!("Its inconclusive_policy is fail. Give it a check that can decide, or try again.");
            let failure =
                Failure::new(FailureCategory::Rejection, FailureCode::Inconclusive, message).hint(hint);
            retry::fail(step, at, Setback::new(failure, Cost::Final, feedback));
        }
        OnDoubt::Ask => {
            let claim = attempt
                .revision
                .as_ref()
                .and_then(|revision| revision.report.findings.as_deref())
                .unwrap_or_default();
            let claim = &claim[..claim.floor_char_boundary(LONGEST_CLAIM)];
            let question = text!(
                "Accept this result, although it could not be verified? {doubts}\n\nThe agent says: {claim}"
            );
            step.edit(at).attempt.awaits_acceptance = true;
            questions::ask_person(step, at, ItemType::TaskInconclusive, question);
            step.move_to(at, Phase::Pending);
        }
    }
}

/// The person's answer. Without words, they accept the work.
pub fn hear(step: &mut Step, at: TaskIndex, text: &str) {
    let now = step.now;
    let task = step.edit(at);
    task.attempt.awaits_acceptance = false;
    if !text.is_empty() {
        return task.feedback.push(Feedback::Person { note: text.to_owned(), comments: Vec::new() });
    }
    let waiver =
        Waiver { reason: text!("You accepted it unverified."), overruled: describe(&task.attempt), at: now };
    task.attempt.revision.iter_mut().for_each(|revision| revision.waiver = Some(waiver.clone()));
    task.messages.pop();
    proposals::propose(step, at);
}
