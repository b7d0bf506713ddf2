//! The merge queue. Approved patches and undos land one at a time, in the order that they were decided.
//! Those that are waiting when a landing begins are checked and land together with it. Each of the next few that come later is
//! checked on the tree that it will land as if those ahead of it do, so that its own landing finds the checks done.

use nodgate_protocol::*;

use super::{message, undo};
use crate::run::attempt::Revision;
use crate::run::gates::checks;
use crate::run::kinds::integrate;
use crate::run::phase::{Phase, QueueState};
use crate::run::step::Step;
use crate::run::{
    Check, Effect, Follower, Land, Parent, Run, TaskIndex, alternatives, gates, proposals, pull_requests,
};

/// How many trees are checked at once.
const DEPTH: usize = 4;
/// How many changes one check may stand for.
const LARGEST_BATCH: usize = 32;

pub fn enqueue(step: &mut Step, at: TaskIndex, phase: Phase, state: ProposalState) {
    step.move_to(at, phase);
    step.run.header.queue.retain(|&queued| queued != at);
    step.run.header.queue.push(at);
    proposals::show(step, at, state);
}

pub fn queue_landing(step: &mut Step, at: TaskIndex) {
    enqueue(step, at, Phase::Landing(QueueState::Queued), ProposalState::Landing);
}

/// Offers an approved proposal again, unless its landing has begun.
pub fn unqueue(step: &mut Step, at: TaskIndex, obstacle: Option<Failure>) {
    match step.run.tasks[at].phase().clone() {
        Phase::Landing(QueueState::Speculating(job)) => step.out.kill.push(job),
        Phase::Landing(QueueState::Queued | QueueState::Speculated(_)) => {}
        Phase::Landing(QueueState::Following { .. }) => {
            return step.move_to(at, Phase::Landing(QueueState::Following { is_stopped: true }));
        }
        _ => return,
    }
    step.move_to(at, Phase::Proposed { obstacle: obstacle.clone() });
    step.edit(at).commit_choices.skip_hooks = false;
    proposals::show(step, at, ProposalState::Open { obstacle });
}

/// Call it when the landing at the head of the queue has ended, and those that it took along are done.
pub fn release_followers(step: &mut Step) {
    for at in step.run.header.queue.clone() {
        let &Phase::Landing(QueueState::Following { is_stopped }) = step.run.tasks[at].phase() else {
            continue;
        };
        step.move_to(at, Phase::Landing(QueueState::Speculated(None)));
        if is_stopped {
            unqueue(step, at, None);
        }
    }
}

pub fn advance(step: &mut Step) {
    let tasks = &step.run.tasks;
    step.run.header.queue.retain(|&at| {
        matches!(tasks[at].phase(), Phase::Landing(_) | Phase::Undoing { .. }) && !tasks[at].is_published()
    });
    let mut ahead = Vec::new();
    for at in step.run.header.queue.iter().copied().take(DEPTH).collect::<Vec<_>>() {
        let Ok(mut check) = checks::effect(step.run, at) else { return };
        let task = &step.run.tasks[at];
        if task.attempt.revision.as_ref().is_some_and(|revision| revision.checks_waived()) {
            check.commands.clear();
        }
        let own = Parent { task: task.id().clone(), revision: check.revision.clone() };
        match (task.phase().clone(), ahead.is_empty()) {
            (Phase::Undoing { commit, job: None }, true) => {
                let undone = undo::undone_with(step.run, at).into_iter().chain([at]);
                let revert = undone.filter_map(|undone| undo::landed_patch(step.run, undone)).collect();
                let land = Land {
                    revert,
                    ..landing(step.run, check, message::for_undo(step.run, at), &task.undo_choices)
                };
                let job = Some(step.start_for(at, Effect::Land(land), JobKind::Landing, None));
                return step.move_to(at, Phase::Undoing { commit, job });
            }
            (Phase::Undoing { .. }, _) => return,
            (Phase::Landing(stage @ (QueueState::Queued | QueueState::Speculated(_))), true) => {
                let passed = if let QueueState::Speculated(passed) = stage { passed } else { None };
                let revision = task.attempt.revision.as_ref();
                let batch = batch_behind(step.run, &check);
                let land = Land {
                    passed,
                    followers: batch.iter().filter_map(|&other| follower(step.run, other)).collect(),
                    recheck: revision.is_some_and(|own| own.checks_version != step.run.header.checks_version),
                    verified: revision.is_some_and(Revision::is_verified),
                    publish: pull_requests::job(step.run, at),
                    merges: task.spec.merge.as_ref().map(|merge| merge.commit.clone()),
                    ..landing(step.run, check, message::for_landing(step.run, at), &task.commit_choices)
                };
                let job = step.start_for(at, Effect::Land(land), JobKind::Landing, None);
                step.move_to(at, Phase::Landing(QueueState::Landing(job)));
                for other in batch {
                    step.move_to(other, Phase::Landing(QueueState::Following { is_stopped: false }));
                }
            }
            // On top of nothing but its own parents, it is most likely the tree that already passed.
            (Phase::Landing(QueueState::Queued), false)
                if !check.commands.is_empty()
                    && step.run.header.origin.upstream.is_none()
                    && ahead.len() > must_land_first(step.run, at).len() =>
            {
                let job = step.start(Effect::Speculate { check, ahead: ahead.clone() });
                step.move_to(at, Phase::Landing(QueueState::Speculating(job)));
            }
            _ => {}
        }
        ahead.push(own);
    }
}

/// The changes that follow the first of the queue, have its checks, and have not been checked in their place. A commit
/// hook may rewrite each of them, so a project that has any has no batches.
fn batch_behind(run: &Run, first: &Check) -> Vec<TaskIndex> {
    let header = &run.header;
    if first.commands.is_empty() || header.setup.commit_hooks || header.origin.upstream.is_some() {
        return Vec::new();
    }
    let joins = |&at: &TaskIndex| {
        let task = &run.tasks[at];
        matches!(task.phase(), Phase::Landing(QueueState::Queued | QueueState::Speculated(None)))
            && task.attempt.revision.as_ref().is_some_and(Revision::is_verified)
            && task.spec.merge.is_none()
            && checks::commands(run, at) == first.commands
    };
    header.queue.iter().copied().skip(1).take(LARGEST_BATCH - 1).take_while(joins).collect()
}

fn follower(run: &Run, at: TaskIndex) -> Option<Follower> {
    let task = run.tasks[at].id().clone();
    Some(Follower { task, revision: run.revision(at)?, message: message::for_landing(run, at) })
}

/// The proposals that must land before this one, in order.
pub fn must_land_first(run: &Run, at: TaskIndex) -> Vec<TaskIndex> {
    if integrate::is_combined(run, at) { Vec::new() } else { run.unlanded_ancestors(at) }
}

/// Checked, reviewed in full and as planned, unflagged and unwaived, with all that it builds on approved: fit to be
/// approved without a look.
pub fn is_clear(run: &Run, at: TaskIndex) -> bool {
    let task = &run.tasks[at];
    *task.phase() == (Phase::Proposed { obstacle: None })
        && proposals::is_for_the_person(run, at)
        && !alternatives::is_undecided(run, at)
        && task.attempt.doubts.is_empty()
        && task.attempt.revision.as_ref().is_some_and(|revision| {
            let reviewed = revision.reviews.iter().all(|review| {
                (review.verdict == Verdict::Pass && !review.degraded)
                    || (review.advisory && review.verdict == Verdict::Fail)
            });
            reviewed && revision.is_verified() && revision.waiver.is_none()
        })
        && must_land_first(run, at)
            .iter()
            .all(|&parent| matches!(run.tasks[parent].phase(), Phase::Landing(_)))
        && proposals::flags(run, at).is_empty()
}

pub fn lands_by_itself(run: &Run, at: TaskIndex) -> bool {
    let header = &run.header;
    let paused = header.cancelled || header.stopped || run.tasks[at].stopped;
    let allowed =
        (header.policy.approve == Approval::Auto && is_clear(run, at)) || is_verified_report(run, at);
    allowed && !paused && !run.tasks[at].brought_back
}

/// `message` ends in its trailers.
fn landing(run: &Run, check: Check, mut message: String, choices: &CommitChoices) -> Land {
    if choices.skip_hooks {
        message += "Nodgate-Hooks: skipped\n";
    }
    Land {
        check,
        message,
        revert: Vec::new(),
        passed: None,
        followers: Vec::new(),
        checks_version: run.header.checks_version,
        recheck: false,
        verified: false,
        skip_hooks: choices.skip_hooks,
        merges: None,
        publish: None,
    }
}

/// A verified result that changes nothing leaves the person nothing to decide.
fn is_verified_report(run: &Run, at: TaskIndex) -> bool {
    let task = &run.tasks[at];
    integrate::is_combined(run, at)
        && *task.phase() == (Phase::Proposed { obstacle: None })
        && gates::is_verified(run, at)
        && !task.has_changes()
}

pub fn unqueue_all(step: &mut Step) {
    for at in step.run.header.queue.clone() {
        if let Phase::Undoing { commit, job: None } = step.run.tasks[at].phase().clone() {
            undo::stay_landed(step, at, commit, None);
        } else {
            unqueue(step, at, None);
        }
    }
}
