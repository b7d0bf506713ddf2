//! Keeps the plan file's status markers in step with the run. Only one write is under way at a time,
//! so they land in order, and whatever changes meanwhile goes into the next.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::step::Step;
use super::task::{Phase, Task};
use super::{Mark, Outcome, Run, Work};

#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub(super) enum Marker {
    /// As the run found it, or put back.
    #[default]
    Todo,
    Wip,
    Done,
}

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(super) struct Marking {
    job: Option<JobId>,
    /// Tasks were done or undone since the markers were last committed.
    uncommitted: bool,
    /// The person was told that the file cannot be written.
    reported: bool,
}

impl Run {
    fn marker(&self, task: &Task) -> Marker {
        match () {
            () if task.reworded => Marker::Todo,
            () if task.is_done() => Marker::Done,
            () if self.head.cancelled => Marker::Todo,
            () if task.is_with_agents() || task.is_offered() => Marker::Wip,
            () => Marker::Todo,
        }
    }

    /// Whether the plan file says all that there is to say for now.
    pub fn markers_written(&self) -> bool {
        self.head.marking.job.is_none() && self.head.bookends.job.is_none()
    }
}

impl Step<'_> {
    /// Returns whether a write is under way. `over` means that the run has nothing else to do.
    pub(super) fn mark(&mut self, over: bool) -> bool {
        if self.run.head.marking.job.is_some() || self.run.head.origin.plan().is_none() {
            return self.run.head.marking.job.is_some();
        }
        let mut due = Vec::new();
        for at in 0..self.run.tasks.len() {
            let marker = self.run.marker(&self.run.tasks[at]);
            if marker != self.run.tasks[at].marked {
                let was = std::mem::replace(&mut self.edit(at).marked, marker);
                self.run.head.marking.uncommitted |= marker == Marker::Done || was == Marker::Done;
                due.push(at);
            }
        }
        let commit = over
            && std::mem::take(&mut self.run.head.marking.uncommitted)
            && !self.run.head.origin.options.no_commit;
        if due.is_empty() && !commit {
            return false;
        }
        let marks = self.run.tasks.iter().enumerate().filter_map(|(at, task)| {
            let status = match task.marked {
                Marker::Done => PlanStatus::Done,
                Marker::Wip => PlanStatus::Wip,
                Marker::Todo => PlanStatus::Todo,
            };
            let hash = task.commit().map(|commit| commit.short().to_owned());
            let wanted = due.binary_search(&at).is_ok()
                || (commit && (task.marked == Marker::Done || task.phase == Phase::Undone));
            wanted.then(|| (task.id().clone(), status, hash))
        });
        let work = Work::Mark(Mark { marks: marks.collect(), commit });
        self.run.head.marking.job = Some(self.start(work));
        true
    }

    /// Returns whether `job` was the marker write.
    pub(super) fn marked(&mut self, job: &JobId, outcome: &Outcome) -> bool {
        if self.run.head.marking.job.take_if(|own| own == job).is_none() {
            return false;
        }
        if let Outcome::Failed(failure) = outcome
            && !std::mem::replace(&mut self.run.head.marking.reported, true)
        {
            let text = t!(
                "{message} The work itself is safe, and the run shows each task's state.",
                message = failure.message
            );
            self.notify("plan.not_updated", t!("The plan file is not up to date"), text);
        }
        true
    }
}
