//! Stopping, resuming, cancelling, retrying and waiving, for a run or one of its tasks.

use nodgate_protocol::*;

use super::Run;
use super::errands::Errand;
use super::step::Step;
use super::task::{Feedback, Hold, PassState, Phase, Spent};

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
}

/// How often a provider may refuse one task's builder before it is left alone.
pub(super) const REFUSALS: u32 = 2;

impl Run {
    pub(super) fn actions(&self, at: usize) -> Vec<TaskAction> {
        let task = &self.tasks[at];
        let live = task.is_with_agents() || task.phase == Phase::Pending;
        let halted =
            matches!(task.phase, Phase::Blocked(_) | Phase::Rejected | Phase::Undone | Phase::Cancelled);
        let failed = matches!(task.phase, Phase::Blocked(_)) || task.hold == Some(Hold::Question);
        let has_work = task.revision.as_ref().is_some_and(|revision| !revision.snapshot.files.is_empty());
        let grounded = || self.unlanded_ancestors(at).iter().all(|&parent| self.tasks[parent].is_offered());
        let ended = self.head.state.has_ended();
        let built_here = self.head.policy.builds && !self.is_root(at);
        [
            (
                TaskAction::Stop,
                live && !task.stopped && !ended && !matches!(task.hold, Some(Hold::Plan | Hold::Stuck(_))),
            ),
            (TaskAction::Resume, live && task.stopped),
            (TaskAction::Cancel, live && !ended),
            (TaskAction::Retry, halted || matches!(task.hold, Some(Hold::Plan | Hold::Question))),
            (TaskAction::Waive, failed && has_work && grounded() && !self.is_only_judged(at)),
            (TaskAction::Note, live && !ended && built_here),
            (
                TaskAction::MarkDone,
                (halted || task.hold == Some(Hold::Plan))
                    && built_here
                    && self.unlanded_ancestors(at).is_empty(),
            ),
        ]
        .into_iter()
        .filter(|(_, possible)| *possible && !self.head.cancelled)
        .map(|(action, _)| action)
        .collect()
    }
}

impl Step<'_> {
    pub(super) fn steer(&mut self, id: &TaskId, steer: Steer) -> Result<()> {
        let Some(&at) = self.run.graph.position.get(id) else {
            return Err(Error::missing(t!("There is no task {id} in this run.")));
        };
        let (action, refusal) = match steer {
            Steer::Stop => (TaskAction::Stop, t!("Task {id} cannot be stopped as it is now.")),
            Steer::Resume => (TaskAction::Resume, t!("Task {id} cannot be resumed as it is now.")),
            Steer::Cancel => (TaskAction::Cancel, t!("Task {id} cannot be cancelled as it is now.")),
            Steer::Retry { .. } => (TaskAction::Retry, t!("Task {id} cannot be tried again as it is now.")),
            Steer::Waive { .. } => (TaskAction::Waive, t!("Task {id} cannot be let through as it is now.")),
            Steer::Note { .. } => (TaskAction::Note, t!("Task {id} cannot be sent a note as it is now.")),
            Steer::MarkDone => (TaskAction::MarkDone, t!("Task {id} cannot be marked done as it is now.")),
        };
        self.ensure_not_cancelled()?;
        if !self.run.actions(at).contains(&action) {
            let error = Error::new(ErrorCode::Stale, refusal);
            return Err(error.hint(t!("Look at the run for its present state.")));
        }
        match steer {
            Steer::Stop | Steer::Resume => self.edit(at).stopped = action == TaskAction::Stop,
            Steer::Cancel => {
                self.halt(at, Phase::Cancelled, t!("The task was cancelled."));
                self.tell(at, Tone::Plain, |task| t!("Task {task} was cancelled."));
            }
            Steer::Retry { worker } => self.try_again(at, worker)?,
            Steer::Waive { reason } => self.waive(at, reason.trim())?,
            Steer::Note { text } => self.note(at, &text)?,
            Steer::MarkDone => {
                self.halt(at, Phase::Done(None), t!("Marked done"));
                let task = self.edit(at);
                (task.marked_by_hand, task.revision) = (true, None);
                self.run.head.announced = false;
                self.note_landing(at);
                self.tell(at, Tone::Plain, |task| t!("Task {task} was marked done by you, unverified."));
            }
        }
        Ok(())
    }

    pub(super) fn ensure_not_cancelled(&self) -> Result<()> {
        if self.run.head.cancelled {
            return Err(
                Error::new(ErrorCode::Stale, t!("This run was cancelled.")).hint(t!("Start a new run."))
            );
        }
        Ok(())
    }

    pub(super) fn try_again(&mut self, at: usize, worker: Option<WorkerId>) -> Result<()> {
        let task = &self.run.tasks[at];
        let mut builders = self.run.head.setup.team.candidates(Role::Builder, None);
        self.run.keep_eligible(at, &mut builders);
        if let Some(worker) =
            worker.as_ref().filter(|&worker| !builders.iter().any(|builder| builder.id == *worker))
        {
            return Err(Error::new(
                ErrorCode::NoAgent,
                t!("There is no builder called \"{worker}\" for this task."),
            )
            .hint(t!("Choose one of the agents that are set up to build.")));
        }
        let other =
            worker.filter(|worker| task.builder.as_ref().is_none_or(|seat| seat.worker.id != *worker));
        if task.spent.refusals >= REFUSALS && other.is_none() {
            return Err(Error::new(
                ErrorCode::PolicyRefused,
                t!("This agent has been refused twice, so it is not tried again."),
            )
            .hint(t!("Give the task to another agent.")));
        }

        self.close_question(at, t!("Tried again"));
        self.run.head.announced = false;
        let task = self.edit(at);
        match &mut task.phase {
            Phase::Reviewing(passes) if other.is_none() => {
                let undecided = passes.iter_mut().filter(|pass| pass.review.is_none() && pass.job.is_none());
                undecided.for_each(|pass| *pass = PassState::default());
            }
            _ => self.halt(at, Phase::Pending, t!("Tried again")),
        }
        let task = self.edit(at);
        task.spent =
            Spent { refusals: if other.is_some() { 0 } else { task.spent.refusals }, ..Spent::default() };
        (task.released, task.stopped) = (true, false);
        (task.setbacks, task.last_failure) = Default::default();
        task.errands
            .retain(|errand| !matches!(errand, Errand::Advice(consult) if consult.then_block.is_some()));
        if other.is_some() {
            task.feedback
                .extend(task.revision.is_some().then(|| Feedback::note("You take over from another agent.")));
            task.pinned = other;
        }
        Ok(())
    }

    fn waive(&mut self, at: usize, reason: &str) -> Result<()> {
        if reason.is_empty() {
            return Err(Error::new(
                ErrorCode::BadUsage,
                t!("A waiver needs a reason, which is kept with the change."),
            )
            .hint(t!("Say why it may go ahead.")));
        }
        let overruled = match &self.run.tasks[at].phase {
            Phase::Blocked(failure) => failure.message.clone(),
            _ => t!("No agent could review it.").to_owned(),
        };
        let waiver = Waiver { reason: reason.to_owned(), overruled, at: self.now };
        self.halt(at, Phase::Pending, t!("Let through with a waiver"));
        self.run.head.announced = false;
        let task = self.edit(at);
        task.feedback.clear();
        task.errands.clear();
        task.revision.iter_mut().for_each(|revision| revision.waiver = Some(waiver.clone()));
        self.propose(at);
        Ok(())
    }

    pub(super) fn stop(&mut self, stopped: bool) -> Result<()> {
        if self.run.head.state.has_ended() {
            return Err(ended());
        }
        self.run.head.stopped = stopped;
        if stopped {
            self.unqueue_all();
        }
        Ok(())
    }

    /// Finished proposals stay in the Inbox, and a landing that has begun is seen through.
    pub(super) fn cancel(&mut self) -> Result<()> {
        if self.run.head.state.has_ended() && !self.run.head.cancelled {
            return Err(ended());
        }
        (self.run.head.cancelled, self.run.head.stopped) = (true, false);
        self.close_consent(t!("The run was cancelled"));
        self.close_trial(t!("The run was cancelled"));
        (0..self.run.tasks.len()).for_each(|at| self.close_question(at, t!("The run was cancelled")));
        self.unqueue_all();
        Ok(())
    }

    fn unqueue_all(&mut self) {
        for at in self.run.head.queue.clone() {
            if let Phase::Undoing { commit, job: None } = self.run.tasks[at].phase.clone() {
                self.stay_landed(at, commit, None);
            } else {
                self.unqueue(at, None);
            }
        }
    }
}

fn ended() -> Error {
    Error::new(ErrorCode::Stale, t!("This run has already ended."))
        .hint(t!("Try one of its tasks again, or start a new run."))
}
