//! What each [`TaskKind`] does before the gates. This file is the only place that tells the kinds' work apart.

pub mod ask;
pub mod build;
pub mod integrate;
pub mod planning;
pub mod referrals;
pub mod strategist;

use nodgate_protocol::*;

use self::planning::Drafting;
use super::attempt::Revision;
use super::phase::{Hold, Phase};
use super::step::Step;
use super::{Outcome, Parent, Run, Snapshot, TaskIndex, TaskKind, gates, retry};

/// For a task that has just taken a slot.
pub fn take_up(step: &mut Step, at: TaskIndex) {
    let pipeline = step.run.pipeline(at);
    let task = &step.run.tasks[at];
    let plans = pipeline.planning.is_some() && task.drafting != Drafting::Agreed;
    let phase = if plans || matches!(pipeline.kind, TaskKind::Strategise(_)) {
        Phase::Planning(None)
    } else {
        Phase::Working(None)
    };
    let takes_work = matches!(pipeline.kind, TaskKind::Build | TaskKind::Judge { .. });
    step.move_to(at, phase);
    if takes_work {
        build::take_up(step, at);
    }
}

/// Without a job, the task has moved on and must be looked at again.
pub fn start_planning(step: &mut Step, at: TaskIndex) -> Result<Option<JobId>, Hold> {
    match step.run.pipeline(at).kind.clone() {
        TaskKind::Strategise(autonomy) => strategist::start(step, at, &autonomy),
        _ => planning::start(step, at),
    }
}

pub fn finish_planning(step: &mut Step, at: TaskIndex, job: &JobId, outcome: Outcome) {
    let answer = match outcome {
        Outcome::Answered { answer, .. } => Ok(answer),
        Outcome::Failed(failure) => Err(failure),
        _ => return,
    };
    match step.run.pipeline(at).kind.clone() {
        TaskKind::Strategise(autonomy) => strategist::finish(step, at, job, answer, &autonomy),
        _ => planning::finish(step, at, job, answer),
    }
}

/// Starts the job that makes the task's next revision. Without one, the task has moved on.
pub fn start_work(step: &mut Step, at: TaskIndex) -> Result<Option<JobId>, Hold> {
    match step.run.pipeline(at).kind.clone() {
        TaskKind::Ask { question } => Ok(ask::start(step, at, question)),
        TaskKind::Integrate => Ok(Some(integrate::start(step, at))),
        _ => build::start(step, at).map(Some),
    }
}

pub fn finish_work(step: &mut Step, at: TaskIndex, job: &JobId, outcome: Outcome) {
    match outcome {
        Outcome::Answered { answer, session, snapshot: Some(snapshot) } => {
            step.edit(at).attempt.session = session;
            build::finish(step, at, job, &answer, snapshot);
        }
        Outcome::Unfinished { failure, snapshot } => {
            build::keep_unfinished(step, at, snapshot);
            retry::fail_job(step, at, job, failure);
        }
        Outcome::Redirected { session, snapshot } => build::redirect(step, at, job, session, snapshot),
        Outcome::Replayed { snapshot, same } => take_replay(step, at, snapshot, same),
        Outcome::Failed(failure) => retry::fail_job(step, at, job, failure),
        _ => {}
    }
}

/// Takes in a revision that no agent made. With `same`, its diff is the one that was reviewed.
pub fn take_replay(step: &mut Step, at: TaskIndex, mut snapshot: Snapshot, same: bool) {
    snapshot.recall_ignored(step.run.tasks[at].attempt.revision.as_ref());
    let earlier = step.edit(at).attempt.revision.take();
    let (report, reviews) = earlier.map(|earlier| (earlier.report, earlier.reviews)).unwrap_or_default();
    let report = match &step.run.pipeline(at).kind {
        TaskKind::Ask { question } => ask::report(question, &step.run.tasks[at]),
        TaskKind::Integrate => integrate::report(step.run, at),
        _ => report,
    };
    let reviews = if same { reviews } else { Vec::new() };
    step.edit(at).attempt.revision = Some(Revision { reviews, ..Revision::new(snapshot, report) });
    gates::enter_first(step, at);
}

/// The reviewed work to put on the branch's tip before a task's own, in order.
pub fn base_patches(run: &Run, at: TaskIndex) -> Vec<Parent> {
    let tasks = match run.pipeline(at).kind {
        TaskKind::Strategise(_) => strategist::offered(run),
        _ => run.unlanded_ancestors(at),
    };
    let parent =
        |at: TaskIndex| Some(Parent { task: run.tasks[at].id().clone(), revision: run.revision(at)? });
    // A report has no patch to put underneath.
    tasks.into_iter().filter(|&at| run.tasks[at].has_changes()).filter_map(parent).collect()
}

/// Whether the task's work gets a verdict as it is, with no checks and no second try.
pub fn is_only_judged(run: &Run, at: TaskIndex) -> bool {
    matches!(run.pipeline(at).kind, TaskKind::Judge { .. }) && run.tasks[at].is_as_given()
}
