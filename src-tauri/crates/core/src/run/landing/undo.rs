//! Taking back a landing or a rejection.

use nodgate_protocol::*;

use super::{clashes, outcomes, queue};
use crate::run::commands::decisions::checked_choices;
use crate::run::commands::{decisions, steering};
use crate::run::items::stale;
use crate::run::kinds::integrate;
use crate::run::phase::Phase;
use crate::run::retry::Absorbed;
use crate::run::step::Step;
use crate::run::{Checked, Feedback, Outcome, Run, TaskIndex, proposals, retry};
use crate::words;

pub fn request(step: &mut Step, item: &ItemId, with_dependants: bool, choices: CommitChoices) -> Result<()> {
    let at = step.run.find(|task| task.item.as_ref() == Some(item));
    let at = at
        .filter(|&at| !step.run.tasks[at].is_done() || proposals::has_landed(step.run, at))
        .ok_or_else(stale)?;
    match step.run.tasks[at].phase().clone() {
        Phase::Rejected | Phase::Undone => {
            steering::ensure_not_cancelled(step)?;
            steering::try_again(step, at, None)?;
            let task = step.edit(at);
            task.feedback.clear();
            task.brought_back = true;
        }
        Phase::Done(commit) => {
            decisions::ensure_can_land(step)?;
            if step.run.header.origin.upstream.is_some() {
                let error = Error::new(
                    ErrorCode::PolicyRefused,
                    text!("It was merged as a pull request, and others may have it."),
                );
                return Err(error.hint(text!("Ask for the change that you want instead.")));
            }
            if step.run.tasks[at].spec.merge.is_some() {
                let message =
                    text!("Undoing a merge would also take back the work of others, once you publish.");
                return Err(Error::new(ErrorCode::PolicyRefused, message)
                    .hint(text!("Ask for the change that you want instead.")));
            }
            if landed_patch(step.run, at).is_none() {
                let message = text!("It changed nothing in the project, so there is nothing to undo.");
                return Err(Error::new(ErrorCode::NothingToDo, message)
                    .hint(text!("To take out what was there already, add a task to the plan.")));
            }
            let children = step.run.descendants(at);
            if step.run.header.queue.iter().any(|queued| children.contains(queued)) {
                let error = Error::new(ErrorCode::Stale, text!("A change that builds on it is landing."));
                return Err(error.hint(text!("Try again in a moment.")));
            }
            let landed = undone_with(step.run, at);
            if !landed.is_empty() && !with_dependants {
                let ids: Vec<_> = landed.iter().rev().map(|&child| step.run.tasks[child].id()).collect();
                return Err(dependants_error(&ids));
            }
            let choices = checked_choices(choices)?;
            step.edit(at).undo_choices = choices;
            queue::enqueue(step, at, Phase::Undoing { commit, job: None }, ProposalState::Undoing);
        }
        _ => {
            return Err(Error::new(ErrorCode::Stale, text!("There is no decision on it to take back."))
                .hint(text!("Approve or reject it.")));
        }
    }
    Ok(())
}

/// What a task's landing really changed. That can be less than its revision, or nothing at all.
pub fn landed_patch(run: &Run, at: TaskIndex) -> Option<CommitId> {
    let task = &run.tasks[at];
    let proposed = task.attempt.revision.as_ref().map(|revision| &revision.snapshot);
    let written = match run.header.origin.options.no_commit {
        true => task.written.as_ref().or(proposed),
        false => None,
    };
    task.commit().or(written.filter(|patch| !patch.files.is_empty()).map(|patch| &patch.commit)).cloned()
}

/// The landed tasks that build on `at`, children before their parents.
pub fn undone_with(run: &Run, at: TaskIndex) -> Vec<TaskIndex> {
    let mut landed = run.descendants(at);
    landed.retain(|&child| run.tasks[child].is_done() && !run.tasks[child].marked_by_hand);
    landed.sort_by_key(|&child| run.dependencies.path[child]);
    landed
}

/// `landed` is the commit that the task had landed as.
pub fn finish(step: &mut Step, at: TaskIndex, job: &JobId, landed: Option<CommitId>, outcome: Outcome) {
    let undone = matches!(outcome, Outcome::Landed { .. } | Outcome::Written { .. });
    step.end_job(at, job, undone, if undone { text!("Undone") } else { text!("Was not undone") });
    let obstacle = |code, message: Text| {
        let failure = Failure::new(FailureCategory::Conflict, code, message);
        Some(failure.hint(text!("Nothing was changed. Add a task to the plan that takes it out.")))
    };
    let obstacle = match outcome {
        Outcome::Landed { commit, .. } => return reopen(step, at, commit),
        Outcome::Written { .. } => return reopen(step, at, None),
        Outcome::Failed(failure) if retry::absorb(step, at, None, &failure) == Absorbed::Yes => return,
        Outcome::Failed(failure) => Some(failure),
        Outcome::Conflict { paths, .. } => obstacle(
            FailureCode::Conflict,
            text!("It cannot be undone: {paths} changed since.", paths = words::list(&paths)),
        ),
        Outcome::Checked(Checked { results, .. }) if !results.iter().any(CheckResult::failed) => {
            results.iter().find(|result| !result.passed).map(|result| outcomes::flaky_check(&result.command))
        }
        Outcome::Checked(_) => {
            obstacle(FailureCode::CheckFailed, text!("It cannot be undone: without it, the checks fail."))
        }
        _ => obstacle(
            FailureCode::HookUnstable,
            text!("It cannot be undone: a commit hook changes the files."),
        ),
    };
    stay_landed(step, at, landed, obstacle);
}

pub fn stay_landed(step: &mut Step, at: TaskIndex, commit: Option<CommitId>, obstacle: Option<Failure>) {
    step.move_to(at, Phase::Done(commit.clone()));
    proposals::show(step, at, ProposalState::Landed { commit, obstacle });
}

fn reopen(step: &mut Step, at: TaskIndex, commit: Option<CommitId>) {
    clashes::unsettle_descendants(step, at, |task| text!("It builds on task {task}, which was undone."));
    step.run.header.final_check.results = None;
    for undone in undone_with(step.run, at).into_iter().chain([at]) {
        step.move_to(undone, Phase::Undone);
        proposals::show(step, undone, ProposalState::Undone { commit: commit.clone() });
        step.tell(undone, Tone::Plain, |task| {
            text!("Task {task} was undone, and is open in the plan again.")
        });
    }
    for part in integrate::parts(step.run, at).to_vec() {
        step.move_to(part, Phase::Proposed { obstacle: None });
    }
    step.edit(at).feedback =
        vec![Feedback::note("This landed, and the person undid it and asks for another try.")];
}

/// Refuses an undo that would leave these later tasks without what they build on.
pub fn dependants_error(ids: &[&TaskId]) -> Error {
    let error = Error::new(
        ErrorCode::HasDependants,
        text!("Task {ids} landed on top of it.", ids = words::list(ids)),
    );
    error.hint(text!("Undo them together, or the later ones first."))
}
