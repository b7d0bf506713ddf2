//! What comes of a landing: a commit, an obstacle that the person can clear, or rework.

use nodgate_protocol::*;

use super::{clashes, queue};
use crate::run::gates::checks;
use crate::run::kinds::integrate;
use crate::run::phase::Phase;
use crate::run::retry::Absorbed;
use crate::run::step::Step;
use crate::run::{
    Checked, Feedback, LandedFollower, Outcome, TaskIndex, final_check, kinds, proposals, pull_requests,
    retry,
};

const REWRITES: u32 = 3;

pub fn finish(step: &mut Step, at: TaskIndex, job: &JobId, outcome: Outcome) {
    if let Outcome::Landed { commit, followers, checks } = outcome {
        step.end_job(at, job, true, text!("Landed"));
        complete(step, at, commit, checks.clone());
        followers.into_iter().for_each(|follower| complete_follower(step, follower, &checks));
        return queue::release_followers(step);
    }
    queue::release_followers(step);
    if let Outcome::Published { published, checks } = outcome {
        if !checks.is_empty() {
            checks::keep_results(step, at, checks);
        }
        return pull_requests::note_published(step, at, job, published);
    }
    let landed = matches!(outcome, Outcome::Written { .. });
    step.end_job(at, job, landed, if landed { text!("Landed") } else { text!("Did not land") });
    match outcome {
        Outcome::Written { patch, checks } => {
            step.edit(at).written = Some(patch);
            complete(step, at, None, checks);
        }
        Outcome::Conflict { paths, .. } => {
            clashes::line_up(step, at, &paths);
            clashes::send_back(step, at, &paths);
        }
        Outcome::Checked(checked) => failed_final_check(step, at, checked),
        Outcome::Rewritten(_) if step.run.tasks[at].counters.rewrites >= REWRITES => {
            let message =
                text!("A commit hook changes the files every time, so no checked version can land.");
            obstruct(
                step,
                at,
                Failure::new(FailureCategory::Environment, FailureCode::HookUnstable, message),
            );
        }
        Outcome::Rewritten(snapshot) => {
            step.edit(at).counters.rewrites += 1;
            step.halt(
                at,
                Phase::Pending,
                text!("A commit hook changed the files, so they are checked again."),
            );
            clashes::unsettle_descendants(step, at, |task| {
                text!("It builds on task {task}, which was changed by a commit hook.")
            });
            kinds::take_replay(step, at, snapshot, false);
        }
        // A landing that was cut short starts again. It finds out whether it had gone through.
        Outcome::Failed(failure) if retry::absorb(step, at, None, &failure) == Absorbed::No => {
            obstruct(step, at, failure);
        }
        _ => {}
    }
}

pub fn complete(step: &mut Step, at: TaskIndex, commit: Option<CommitId>, checks: Vec<CheckResult>) {
    if !checks.is_empty() {
        checks::keep_results(step, at, checks);
    }
    for done in integrate::parts(step.run, at).to_vec().into_iter().chain([at]) {
        step.move_to(done, Phase::Done(commit.clone()));
    }
    final_check::note_landing(step, at);
    let title = step.run.tasks[at].spec.plan.title.clone();
    let RunSummary { done, total, .. } = step.run.summary();
    step.tell(at, Tone::Good, |task| match &commit {
        Some(commit) => {
            text!("Task {task} landed as {commit}, {done} of {total} done: {title}", commit = commit.short())
        }
        None => text!("Task {task} is done, {done} of {total}: {title}"),
    });
    proposals::show(step, at, ProposalState::Landed { commit, obstacle: None });
}

fn complete_follower(step: &mut Step, follower: LandedFollower, checks: &[CheckResult]) {
    let Some(at) = step.run.index_of(&follower.task) else { return };
    clashes::note_joined(step, at, &follower.joined);
    complete(step, at, Some(follower.commit), checks.into());
}

/// The tree that would have landed did not pass. Only a failure of the change's own costs it its approval.
fn failed_final_check(step: &mut Step, at: TaskIndex, Checked { results, output, .. }: Checked) {
    let command_of = |wanted: fn(&CheckResult) -> bool| {
        results.iter().find(|result| wanted(result)).map(|result| result.command.clone())
    };
    if let Some(command) = command_of(CheckResult::is_against_change) {
        let reason = text!("Together with newer changes on the branch, it fails the check: {command}");
        return clashes::rework(step, at, reason, Some(Feedback::Check { command, output }));
    }
    let old = command_of(CheckResult::failed);
    let flaky = command_of(|result| result.remark == Some(CheckRemark::Flaky));
    // Those of a flaky run are shown, and do not stand for a pass at the next approval.
    let version = step.run.tasks[at].attempt.revision.as_ref().map_or(0, |revision| revision.checks_version);
    checks::keep_results(step, at, results);
    step.edit(at).attempt.revision.iter_mut().for_each(|revision| revision.checks_version = version);
    if let Some(command) = old {
        clashes::unsettle_descendants(step, at, |task| {
            text!("It builds on task {task}, which did not land.")
        });
        return retry::block(step, at, checks::already_failing(&command));
    }
    let failure = match flaky {
        Some(command) => flaky_check(&command),
        None => Failure::new(
            FailureCategory::Environment,
            FailureCode::NoTests,
            text!("With the branch as it is now, its checks run no test."),
        )
        .hint(text!("Approve it again to land it unchecked.")),
    };
    obstruct(step, at, failure);
}

/// The proposal is kept and offered again, and so are those that were to land on top of it.
fn obstruct(step: &mut Step, at: TaskIndex, failure: Failure) {
    step.tell(at, Tone::NeedsYou, |task| {
        text!("Task {task} did not land. {message}", message = failure.message)
    });
    let message = text!(
        "It builds on task {task}, which did not land. {message}",
        task = step.run.tasks[at].id(),
        message = failure.message
    );
    for child in step.run.descendants(at) {
        queue::unqueue(step, child, Some(Failure { message: message.clone(), ..failure.clone() }));
    }
    queue::unqueue(step, at, Some(failure));
}

pub fn flaky_check(command: &str) -> Failure {
    let message = text!("This check is flaky: it failed once and then passed on the same files: {command}");
    Failure::new(FailureCategory::Environment, FailureCode::Flaky, message)
        .hint(text!("Try again, which runs the checks again."))
}
