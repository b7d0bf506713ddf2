//! Where a task is on its way, and the one table of the moves that it may make.
//!
//! `Pending -> [Planning] -> Working -> AtGate -> Proposed -> Landing -> Done`
//!
//! A phase that needs a job holds that job's id once it has started; until then it holds `None`, and
//! the task's [`Hold`] says why.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::{PassedTree, TaskIndex};

#[derive(Debug, Clone, PartialEq, Default)]
pub enum Phase {
    #[default]
    Pending,
    Planning(Option<JobId>),
    Working(Option<JobId>),
    /// `gate` is a place in the task's pipeline.
    AtGate {
        gate: usize,
        work: GateWork,
    },
    Proposed {
        obstacle: Option<Failure>,
    },
    Landing(QueueState),
    /// A report, or a change left uncommitted, has no commit.
    Done(Option<CommitId>),
    Undoing {
        commit: Option<CommitId>,
        job: Option<JobId>,
    },
    /// Open in the plan again, and held until the person asks for it.
    Undone,
    Blocked(Failure),
    Rejected,
    Cancelled,
    /// Taken out of the plan before it started.
    Removed,
}

/// What a gate is waiting for.
#[derive(Debug, Clone, PartialEq)]
pub enum GateWork {
    Job(Option<JobId>),
    /// One entry for each of a review's passes.
    Passes(Vec<PassState>),
}

/// A place in the merge queue.
#[derive(Debug, Clone, PartialEq)]
pub enum QueueState {
    Queued,
    Speculating(JobId),
    Speculated(Option<PassedTree>),
    Landing(JobId),
    /// The landing at the head of the queue may take it along. If it does not, one that `is_stopped` is offered again.
    Following {
        is_stopped: bool,
    },
    /// It has left the queue as a pull request, and waits to be merged.
    Published,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct PassState {
    pub job: Option<(JobId, WorkerId)>,
    /// Workers that failed to judge this revision.
    pub failed: Vec<WorkerId>,
    /// The current worker was already asked to repeat a garbled answer.
    pub asked_again: bool,
    pub review: Option<Review>,
}

/// What a phase waits for.
#[derive(Debug, Clone, PartialEq)]
pub enum Hold {
    Consent,
    /// The `run_start` hook.
    Opening,
    /// The run's trial.
    Trial,
    Stopped,
    /// The plan says that it must not start unasked.
    Plan,
    /// The first few of the tasks that it builds on and that are not finished.
    Parents([Option<TaskIndex>; 4]),
    /// This task, which it builds on, will not go on without the person.
    Stuck(TaskIndex),
    /// It clashes with this task, whose landing will settle the matter.
    Landing(TaskIndex),
    Slot,
    /// This task may change the same files.
    Overlap(TaskIndex),
    InboxFull,
    /// One of the last three holds it, and other tasks are ahead.
    InLine,
    Outage(WorkerId),
    Budget,
    Question,
    /// Its builder asked the person something.
    Answer,
}

/// A task's phase. Only [`CurrentPhase::move_to`] changes it.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct CurrentPhase(Phase);

impl CurrentPhase {
    pub fn get(&self) -> &Phase {
        &self.0
    }

    pub fn move_to(&mut self, next: Phase) {
        assert!(self.0.may_become(&next), "a task cannot move from {:?} to {next:?}", self.0);
        self.0 = next;
    }
}

impl Phase {
    /// The transition table.
    fn may_become(&self, next: &Self) -> bool {
        use Phase::*;
        let is_allowed = match self {
            Pending => matches!(
                next,
                Planning(_)
                    | Working(_)
                    | AtGate { .. }
                    | Proposed { .. }
                    | Done(_)
                    | Blocked(_)
                    | Cancelled
                    | Removed
            ),
            Planning(_) => matches!(next, Pending | Working(_) | Done(_) | Blocked(_) | Cancelled),
            Working(_) | AtGate { .. } => matches!(
                next,
                Pending
                    | Planning(_)
                    | Working(_)
                    | AtGate { .. }
                    | Proposed { .. }
                    | Done(_)
                    | Blocked(_)
                    | Cancelled
            ),
            Proposed { .. } => matches!(next, Pending | AtGate { .. } | Landing(_) | Done(_) | Rejected),
            Landing(_) => matches!(next, Pending | Proposed { .. } | Done(_) | Blocked(_)),
            // A part is offered again when the change that combined it is undone.
            Done(_) => matches!(next, Undoing { .. } | Undone | Proposed { .. }),
            Undoing { .. } => matches!(next, Done(_) | Undone),
            Undone | Blocked(_) | Rejected | Cancelled => matches!(next, Pending | Done(_)),
            Removed => matches!(next, Pending),
        };
        is_allowed || std::mem::discriminant(self) == std::mem::discriminant(next)
    }
}
