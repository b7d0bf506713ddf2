//! Keeps the plan file's status markers in step with the run. Only one write is under way at a time,
//! so they land in order, and whatever changes meanwhile goes into the next.

use std::collections::BTreeSet;

use nodgate_protocol::*;

use super::phase::Phase;
use super::step::Step;
use super::{Effect, MarkerWrite, Outcome, Run, Task, items};

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Marker {
    /// As the run found it, or put back.
    #[default]
    Todo,
    Wip,
    Done,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Marking {
    pub job: Option<JobId>,
    /// Tasks were done or undone since the markers were last committed.
    pub(crate) uncommitted: bool,
    /// The person was told that the file cannot be written.
    pub(crate) reported: bool,
}

fn marker(run: &Run, task: &Task) -> Marker {
    if task.reworded || task.spec.alternative_to.is_some() {
        Marker::Todo
    } else if task.is_done() {
        Marker::Done
    } else if !run.header.cancelled && (task.is_with_agents() || task.is_offered()) {
        Marker::Wip
    } else {
        Marker::Todo
    }
}

pub fn is_due(run: &Run, task: &Task) -> bool {
    run.header.origin.plan().is_some() && marker(run, task) != task.marked
}

impl Run {
    /// Whether the plan file says all that there is to say for now.
    pub fn markers_written(&self) -> bool {
        self.header.marking.job.is_none()
            && self.header.start_hook.job.is_none()
            && self.header.final_check.job.is_none()
    }
}

/// Returns whether a write is under way. `over` means that the run has nothing else to do.
pub fn write(step: &mut Step, over: bool) -> bool {
    if step.run.header.marking.job.is_some() || step.run.header.origin.plan().is_none() {
        return step.run.header.marking.job.is_some();
    }
    let mut due = BTreeSet::new();
    for at in step.run.awake().collect::<Vec<_>>() {
        let marker = marker(step.run, &step.run.tasks[at]);
        if marker != step.run.tasks[at].marked {
            let was = std::mem::replace(&mut step.edit(at).marked, marker);
            step.run.header.marking.uncommitted |= marker == Marker::Done || was == Marker::Done;
            due.insert(at);
        }
    }
    let commit = over
        && std::mem::take(&mut step.run.header.marking.uncommitted)
        && !step.run.header.origin.options.no_commit
        && step.run.header.origin.upstream.is_none();
    if due.is_empty() && !commit {
        return false;
    }
    if commit {
        let is_settled = |task: &Task| task.marked == Marker::Done || *task.phase() == Phase::Undone;
        due.extend(step.run.indices().filter(|&at| is_settled(&step.run.tasks[at])));
    }
    let marks = due.into_iter().map(|at| {
        let task = &step.run.tasks[at];
        let status = match task.marked {
            Marker::Done => PlanStatus::Done,
            Marker::Wip => PlanStatus::Wip,
            Marker::Todo => PlanStatus::Todo,
        };
        (task.id().clone(), status, task.commit().map(|commit| commit.short().to_owned()))
    });
    let work = Effect::WriteMarkers(MarkerWrite { marks: marks.collect(), commit });
    step.run.header.marking.job = Some(step.start(work));
    true
}

pub fn finish(step: &mut Step, outcome: Outcome) {
    if let Outcome::Failed(failure) = outcome
        && !std::mem::replace(&mut step.run.header.marking.reported, true)
    {
        let text = text!(
            "{message} The work itself is safe, and the run shows each task's state.",
            message = failure.message
        );
        items::notify(step, ItemType::PlanNotUpdated, text!("The plan file is not up to date"), text);
    }
}
