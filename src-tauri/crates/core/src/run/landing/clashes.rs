//! Tasks that change the same files. They take turns, and each starts from the result of those before it: parts of
//! one change from the outset, and others once they have clashed. That order is no dependency.

use std::collections::HashSet;

use nodgate_protocol::*;

use crate::run::phase::{Hold, Phase};
use crate::run::step::Step;
use crate::run::{Delivery, Feedback, Run, Task, TaskIndex, retry};
use crate::words;

/// How often a finished revision may be overtaken, besides once by each other task of its run.
const CONFLICTS: usize = 3;

pub fn conflict(step: &mut Step, at: TaskIndex, parent: Option<&TaskId>, paths: &[String]) {
    step.move_to(at, Phase::Pending);
    let Some(later) = parent.and_then(|parent| step.run.index_of(parent)) else {
        return rework(step, at, clash(paths), None);
    };
    match step.run.tasks[later].phase() {
        Phase::Landing(_) => step.edit(at).hold = Some(Hold::Landing(later)),
        Phase::Proposed { .. } => {
            let earlier = step.run.unlanded_ancestors(at).into_iter().take_while(|&other| other != later);
            let rivals: Vec<_> = earlier
                .map(|other| &step.run.tasks[other])
                .filter(|other| other.touches(paths))
                .map(|other| other.id().clone())
                .collect();
            step.edit(later).after.extend(rivals);
            step.run.reorder();
            rework(step, later, clash(paths), None);
        }
        // It landed or went back meanwhile, so the next try starts from other parents.
        _ => {}
    }
}

/// Sends a finished revision back because what it was built on has changed. That is not the builder's fault.
pub fn rework(step: &mut Step, at: TaskIndex, reason: Text, evidence: Option<Feedback>) {
    step.halt(at, Phase::Pending, &reason);
    unsettle_descendants(step, at, |task| text!("It builds on task {task}, which is being reworked."));
    let allowed = CONFLICTS + step.run.tasks.len() - 1;
    let task = step.edit(at);
    task.feedback = [Feedback::note(&reason)].into_iter().chain(evidence).collect();
    task.counters.conflicts += 1;
    if task.counters.conflicts as usize > allowed {
        retry::block(
            step,
            at,
            Failure::new(FailureCategory::Conflict, FailureCode::Conflict, reason)
                .hint(retry::default_hint()),
        );
    } else {
        step.tell(at, Tone::Plain, |task| text!("Task {task} goes back to be reworked. {reason}"));
    }
}

pub fn clash(paths: &[String]) -> Text {
    text!("It clashes with other changes in {paths}.", paths = words::list(paths))
}

/// What was built on `at` goes back to waiting for it, and keeps its revision for a replay.
pub fn unsettle_descendants(step: &mut Step, at: TaskIndex, reason: impl FnOnce(&TaskId) -> Text) {
    let reason = reason(step.run.tasks[at].id());
    for child in step.run.descendants(at) {
        let task = &step.run.tasks[child];
        if task.is_with_agents() || task.is_offered() {
            step.halt(child, Phase::Pending, &reason);
            step.tell(child, Tone::Plain, |task| text!("Task {task} is held. {reason}"));
        }
    }
}

/// Whether the task is `out`, or the plan makes it depend on one that is.
fn waits_for_good(run: &Run, at: TaskIndex, out: &impl Fn(&Task) -> bool) -> bool {
    let stated = |other: TaskIndex| {
        let task = &run.tasks[other];
        task.spec.plan.depends.iter().filter(|_| !task.is_done()).filter_map(|id| run.index_of(id))
    };
    crate::dag::reach([at], stated).into_iter().any(|other| out(&run.tasks[other]))
}

/// Puts a task that clashed in `paths` behind those being reworked there, so that each is reworked once.
pub fn line_up(step: &mut Step, at: TaskIndex, paths: &[String]) {
    let tasks = &step.run.tasks;
    let later = step.run.descendants(at);
    let is_ahead = |&other: &TaskIndex| {
        let rival = &tasks[other];
        other != at
            && !later.contains(&other)
            && rival.is_under_way()
            && rival.counters.conflicts > 0
            && rival.touches(paths)
            && !tasks[at].depends().any(|id| id == rival.id())
    };
    let ahead: Vec<_> = step.run.indices().filter(is_ahead).map(|other| tasks[other].id().clone()).collect();
    if !ahead.is_empty() {
        step.edit(at).after.extend(ahead);
        step.run.reorder();
    }
}

/// No task waits for a rival that is `out` of the way, or for one that waits for such a task.
pub fn forget_rivals(step: &mut Step, out: impl Fn(&Task) -> bool) {
    let mut changed = false;
    for at in step.run.dependencies.order.clone() {
        let task = &step.run.tasks[at];
        if task.after.is_empty() || task.is_done() {
            continue;
        }
        let run = &*step.run;
        let is_stuck = |id: &TaskId| run.index_of(id).is_some_and(|rival| waits_for_good(run, rival, &out));
        let kept: Vec<_> = task.after.iter().filter(|id| !is_stuck(id)).cloned().collect();
        if kept.len() < task.after.len() {
            step.edit(at).after = kept;
            changed = true;
        }
    }
    if changed {
        step.run.reorder();
    }
}

/// For a task that is about to start.
pub fn build_on_rivals(step: &mut Step, at: TaskIndex) {
    let tasks = &step.run.tasks;
    let own = &step.run.tasks[at];
    if step.run.pipeline(at).delivery != Delivery::Combine || own.spec.report_only {
        return;
    }
    let is_rival = |other: &&Task| {
        let unbounded = own.spec.writes.is_empty() || other.spec.writes.is_empty();
        other.is_offered() && !other.spec.report_only && (unbounded || own.spec.overlaps(&other.spec))
    };
    let rivals: Vec<_> = tasks.iter().filter(is_rival).collect();
    let implied: HashSet<_> = rivals.iter().flat_map(|rival| rival.depends()).chain(own.depends()).collect();
    let new: Vec<_> =
        rivals.iter().map(|rival| rival.id()).filter(|id| !implied.contains(id)).cloned().collect();
    if !new.is_empty() {
        step.edit(at).after.extend(new);
        step.run.reorder();
    }
}
