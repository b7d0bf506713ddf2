//! Tasks that change the same files. They take turns, and each starts from the result of those before it: parts of
//! one change from the outset, and others once they have clashed. That order is no dependency.

use std::collections::HashSet;

use nodgate_protocol::*;

use crate::run::phase::{Hold, Phase};
use crate::run::step::Step;
use crate::run::{Delivery, Feedback, Run, Task, TaskIndex, retry};
use crate::{lock_files, words};

/// How often a finished revision may be overtaken, besides once by each other task of its run.
const CONFLICTS: usize = 3;
/// A file that every one of this many changes has touched is expected in the next.
const ENOUGH_TO_TELL: usize = 3;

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
            send_back(step, later, paths);
        }
        // It landed or went back meanwhile, so the next try starts from other parents.
        _ => {}
    }
}

/// For a revision that clashed in `paths`. Lock files are written anew by their own tools, with no builder.
pub fn send_back(step: &mut Step, at: TaskIndex, paths: &[String]) {
    rework(step, at, clash(paths), None);
    if step.run.header.setup.install.is_some() && paths.iter().all(|path| lock_files::refresh(path).is_some())
    {
        step.edit(at).feedback.clear();
    }
}

pub fn both_kept(paths: &[String]) -> Text {
    text!(
        "Another change added to the same place in {paths}, and both additions were kept.",
        paths = words::list(paths)
    )
}

/// Tells the person what was done about a clash without a builder.
pub fn note_settled(step: &mut Step, job: &JobId, joined: &[String], refreshed: &[String]) {
    let Some(at) = step.run.index_of_job(job) else { return };
    note_joined(step, at, joined);
    if !refreshed.is_empty() {
        step.tell(at, Tone::Plain, |task| {
            text!(
                "Task {task} clashed in {paths}, which its package manager has written anew.",
                paths = words::list(refreshed)
            )
        });
    }
}

pub fn note_joined(step: &mut Step, at: TaskIndex, joined: &[String]) {
    if !joined.is_empty() {
        step.edit(at).attempt.revision.iter_mut().for_each(|revision| revision.joined = joined.into());
        step.tell(at, Tone::Plain, |task| text!("Task {task}: {note}", note = both_kept(joined)));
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

fn clash(paths: &[String]) -> Text {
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
    line_up_unstarted(step, at, paths);
}

/// Puts the tasks that are likely to clash in `paths` too in a row behind `at`, so that none is built twice.
fn line_up_unstarted(step: &mut Step, at: TaskIndex, paths: &[String]) {
    let run = &*step.run;
    let changes: Vec<_> = run.tasks.iter().filter(|task| task.has_changes()).collect();
    let all_touch = changes.len() >= ENOUGH_TO_TELL && changes.iter().all(|task| task.touches(paths));
    let names: Vec<_> = paths.iter().filter_map(|path| path.rsplit('/').next()).collect();
    let is_likely = |&other: &TaskIndex| {
        let task = &run.tasks[other];
        let plan = &task.spec.plan;
        let is_named = |name: &&str| plan.title.contains(name) || plan.brief.contains(name);
        *task.phase() == Phase::Pending
            && !task.has_started()
            && !task.spec.report_only
            && run.pipeline(other).builds()
            && (all_touch || names.iter().any(is_named))
    };
    let earlier = run.unlanded_ancestors(at);
    let row: Vec<_> = run
        .dependencies
        .order
        .iter()
        .copied()
        .filter(is_likely)
        .filter(|own| !earlier.contains(own))
        .collect();
    for (ahead, &behind) in [at].iter().chain(&row).zip(&row) {
        let id = step.run.tasks[*ahead].id().clone();
        if !step.run.tasks[behind].depends().any(|known| *known == id) {
            step.edit(behind).after.push(id);
        }
    }
    if !row.is_empty() {
        step.run.reorder();
    }
}

/// No task waits for a rival that is `out` of the way, or for one that waits for such a task.
pub fn forget_rivals(step: &mut Step, out: impl Fn(&Task) -> bool) {
    let mut changed = false;
    for at in step.run.awake().collect::<Vec<_>>() {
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
