//! Stopping, resuming, cancelling, retrying and waiving, for a run or one of its tasks.

use nodgate_protocol::*;

use crate::run::attempt::Counters;
use crate::run::landing::queue;
use crate::run::phase::{GateWork, Hold, PassState, Phase};
use crate::run::step::Step;
use crate::run::substeps::SubStep;
use crate::run::{
    Feedback, Run, TaskIndex, TaskKind, alternatives, final_check, items, kinds, proposals, questions, retry,
    staffing, trial,
};

#[derive(Debug, Clone)]
pub enum Steer {
    Stop,
    Resume,
    Cancel,
    /// `worker` builds from now on.
    Retry {
        worker: Option<WorkerId>,
    },
    Waive {
        reason: String,
    },
    Note {
        text: String,
    },
    MarkDone,
    /// `worker` builds it too, and the person chooses between the results.
    AlsoGive {
        worker: WorkerId,
    },
}

pub fn actions(run: &Run, at: TaskIndex) -> Vec<TaskAction> {
    let task = &run.tasks[at];
    let live = task.is_with_agents() || *task.phase() == Phase::Pending;
    let halted =
        matches!(task.phase(), Phase::Blocked(_) | Phase::Rejected | Phase::Undone | Phase::Cancelled);
    let failed = matches!(task.phase(), Phase::Blocked(_)) || task.hold == Some(Hold::Question);
    let has_work = task.has_changes();
    let grounded = || run.unlanded_ancestors(at).iter().all(|&parent| run.tasks[parent].is_offered());
    let ended = run.header.state.has_ended();
    let built_here = !matches!(
        run.pipeline(at).kind,
        TaskKind::Judge { fixes: false } | TaskKind::Plan | TaskKind::Integrate
    );
    [
        (
            TaskAction::Stop,
            live && !task.stopped && !ended && !matches!(task.hold, Some(Hold::Plan | Hold::Stuck(_))),
        ),
        (TaskAction::Resume, live && task.stopped),
        (TaskAction::Cancel, live && !ended),
        (TaskAction::Retry, halted || matches!(task.hold, Some(Hold::Plan | Hold::Question))),
        (TaskAction::Waive, failed && has_work && grounded() && !kinds::is_only_judged(run, at)),
        (TaskAction::Note, (live && !ended || matches!(task.phase(), Phase::Blocked(_))) && built_here),
        (
            TaskAction::MarkDone,
            (halted || task.hold == Some(Hold::Plan))
                && built_here
                && task.spec.alternative_to.is_none()
                && run.unlanded_ancestors(at).is_empty(),
        ),
        (TaskAction::AlsoGive, !ended && alternatives::can_add(run, at)),
    ]
    .into_iter()
    .filter(|(_, possible)| *possible && !run.header.cancelled)
    .map(|(action, _)| action)
    .collect()
}

pub fn find(run: &Run, id: &TaskId) -> Result<TaskIndex> {
    run.index_of(id).ok_or_else(|| Error::missing(text!("There is no task {id} in this run.")))
}

pub fn steer(step: &mut Step, id: &TaskId, steer: Steer) -> Result<()> {
    let at = find(step.run, id)?;
    let (action, refusal) = match steer {
        Steer::Stop => (TaskAction::Stop, text!("Task {id} cannot be stopped as it is now.")),
        Steer::Resume => (TaskAction::Resume, text!("Task {id} cannot be resumed as it is now.")),
        Steer::Cancel => (TaskAction::Cancel, text!("Task {id} cannot be cancelled as it is now.")),
        Steer::Retry { .. } => (TaskAction::Retry, text!("Task {id} cannot be tried again as it is now.")),
        Steer::Waive { .. } => (TaskAction::Waive, text!("Task {id} cannot be let through as it is now.")),
        Steer::Note { .. } => (TaskAction::Note, text!("Task {id} cannot be sent a note as it is now.")),
        Steer::MarkDone => (TaskAction::MarkDone, text!("Task {id} cannot be marked done as it is now.")),
        Steer::AlsoGive { .. } => {
            (TaskAction::AlsoGive, text!("Task {id} cannot be given to one more agent as it is now."))
        }
    };
    ensure_not_cancelled(step)?;
    if !actions(step.run, at).contains(&action) {
        let error = Error::new(ErrorCode::Stale, refusal);
        return Err(error.hint(text!("Look at the run for its present state.")));
    }
    match steer {
        Steer::Stop | Steer::Resume => step.edit(at).stopped = action == TaskAction::Stop,
        Steer::Cancel => {
            step.halt(at, Phase::Cancelled, text!("The task was cancelled."));
            step.tell(at, Tone::Plain, |task| text!("Task {task} was cancelled."));
        }
        Steer::Retry { worker } => try_again(step, at, worker)?,
        Steer::Waive { reason } => waive(step, at, reason.trim())?,
        Steer::Note { text } => questions::note(step, at, &text)?,
        Steer::AlsoGive { worker } => alternatives::add(step, at, worker)?,
        Steer::MarkDone => {
            step.halt(at, Phase::Done(None), text!("Marked done"));
            let task = step.edit(at);
            task.marked_by_hand = true;
            task.attempt.revision = None;
            step.run.header.announced = false;
            final_check::note_landing(step, at);
            step.tell(at, Tone::Plain, |task| text!("Task {task} was marked done by you, unverified."));
        }
    }
    Ok(())
}

pub fn ensure_not_cancelled(step: &Step) -> Result<()> {
    if step.run.header.cancelled {
        return Err(
            Error::new(ErrorCode::Stale, text!("This run was cancelled.")).hint(text!("Start a new run."))
        );
    }
    Ok(())
}

pub fn try_again(step: &mut Step, at: TaskIndex, worker: Option<WorkerId>) -> Result<()> {
    let task = &step.run.tasks[at];
    if let Some(worker) = &worker {
        staffing::ensure_can_build(step.run, at, worker)?;
    }
    let other = worker
        .filter(|worker| task.attempt.builder.as_ref().is_none_or(|assignee| assignee.worker.id != *worker));
    if task.counters.refusals >= retry::REFUSALS && other.is_none() {
        return Err(Error::new(
            ErrorCode::PolicyRefused,
            text!("This agent has been refused twice, so it is not tried again."),
        )
        .hint(text!("Give the task to another agent.")));
    }

    items::close_question(step, at, text!("Tried again"));
    step.run.header.announced = false;
    match step.run.tasks[at].phase().clone() {
        Phase::AtGate { gate, work: GateWork::Passes(mut passes) } if other.is_none() => {
            let undecided = passes.iter_mut().filter(|pass| pass.review.is_none() && pass.job.is_none());
            undecided.for_each(|pass| *pass = PassState::default());
            step.move_to(at, Phase::AtGate { gate, work: GateWork::Passes(passes) });
        }
        _ => step.halt(at, Phase::Pending, text!("Tried again")),
    }
    let task = step.edit(at);
    task.counters = Counters {
        refusals: if other.is_some() { 0 } else { task.counters.refusals },
        ..Counters::default()
    };
    task.released = true;
    task.stopped = false;
    task.setbacks = Default::default();
    task.last_failure = None;
    task.substeps
        .retain(|substep| !matches!(substep, SubStep::Advice(consult) if consult.then_block.is_some()));
    if other.is_some() {
        task.feedback.extend(
            task.attempt.revision.is_some().then(|| Feedback::note("You take over from another agent.")),
        );
        task.pinned = other;
    }
    Ok(())
}

fn waive(step: &mut Step, at: TaskIndex, reason: &str) -> Result<()> {
    if reason.is_empty() {
        return Err(Error::new(
            ErrorCode::BadUsage,
            text!("A waiver needs a reason, which is kept with the change."),
        )
        .hint(text!("Say why it may go ahead.")));
    }
    let overruled = match step.run.tasks[at].phase() {
        Phase::Blocked(failure) => failure.message.clone(),
        _ => text!("No agent could review it."),
    };
    let waiver = Waiver { reason: reason.into(), overruled, at: step.now };
    step.halt(at, Phase::Pending, text!("Let through with a waiver"));
    step.run.header.announced = false;
    let task = step.edit(at);
    task.feedback.clear();
    task.substeps.clear();
    task.attempt.revision.iter_mut().for_each(|revision| revision.waiver = Some(waiver.clone()));
    proposals::propose(step, at);
    Ok(())
}

pub fn stop(step: &mut Step, stopped: bool) -> Result<()> {
    if step.run.header.state.has_ended() {
        return Err(ended());
    }
    step.run.header.stopped = stopped;
    if stopped {
        queue::unqueue_all(step);
    }
    Ok(())
}

/// Finished proposals stay in the Inbox, and a landing that has begun is seen through.
pub fn cancel(step: &mut Step) -> Result<()> {
    if step.run.header.state.has_ended() && !step.run.header.cancelled {
        return Err(ended());
    }
    step.run.header.cancelled = true;
    step.run.header.stopped = false;
    items::close_consent(step, text!("The run was cancelled"));
    trial::close(step, text!("The run was cancelled"));
    step.run.indices().for_each(|at| items::close_question(step, at, text!("The run was cancelled")));
    queue::unqueue_all(step);
    Ok(())
}

fn ended() -> Error {
    Error::new(ErrorCode::Stale, text!("This run has already ended."))
        .hint(text!("Try one of its tasks again, or start a new run."))
}
