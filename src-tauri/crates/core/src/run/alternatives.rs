//! One task in the hands of several agents. Each further agent gets a copy of the task, its alternative, which passes
//! the same gates and is proposed by itself. The proposal that the person approves becomes the task's own, and the
//! others are withdrawn. An alternative never lands under its own id, so the plan and later tasks need not know of it.

use nodgate_protocol::*;

use super::attempt::Attempt;
use super::kinds::planning::Drafting;
use super::landing::clashes;
use super::phase::Phase;
use super::step::Step;
use super::{Delivery, Run, Task, TaskIndex, TaskKind, TaskSpec, staffing};
use crate::inbox::ItemChange;

/// The task's own builder included.
const MOST_BUILDERS: usize = 3;

/// The task that `at` is an alternative to, or else `at` itself.
pub fn original(run: &Run, at: TaskIndex) -> TaskIndex {
    run.tasks[at].spec.alternative_to.as_ref().and_then(|id| run.index_of(id)).unwrap_or(at)
}

/// The original and all its alternatives, withdrawn ones too.
fn family(run: &Run, at: TaskIndex) -> impl Iterator<Item = TaskIndex> {
    let original = original(run, at);
    [original].into_iter().chain(run.dependencies.alternatives.get(&original).into_iter().flatten().copied())
}

/// Those that the person can still choose among. Empty unless there are several.
pub fn choices(run: &Run, at: TaskIndex) -> Vec<TaskIndex> {
    let mut choices: Vec<_> = family(run, at).filter(|&other| !run.tasks[other].is_removed()).collect();
    choices.truncate(if choices.len() > 1 { MOST_BUILDERS } else { 0 });
    choices
}

/// Whether an alternative may yet take the place of the task's own work.
pub fn is_undecided(run: &Run, at: TaskIndex) -> bool {
    family(run, at).skip(1).any(|other| run.tasks[other].is_open())
}

pub fn can_add(run: &Run, at: TaskIndex) -> bool {
    let task = &run.tasks[at];
    let pipeline = run.pipeline(at);
    let is_agreed = pipeline.planning.is_none() || task.drafting == Drafting::Agreed;
    let is_live = task.is_with_agents() || matches!(task.phase(), Phase::Pending | Phase::Proposed { .. });
    pipeline.kind == TaskKind::Build
        && pipeline.delivery == Delivery::Propose
        && task.spec.alternative_to.is_none()
        && is_agreed
        && is_live
        && choices(run, at).len() < MOST_BUILDERS
}

/// The worker that has the task, or that will get it.
fn builder(run: &Run, at: TaskIndex) -> Option<&Worker> {
    staffing::candidates(run, at, &super::Purpose::Build).first().copied()
}

pub fn add(step: &mut Step, at: TaskIndex, worker: WorkerId) -> Result<()> {
    staffing::ensure_can_build(step.run, at, &worker)?;
    let run = &*step.run;
    let task = &run.tasks[at];
    let others = family(run, at).filter(|&other| !run.tasks[other].is_removed());
    if others.filter_map(|other| builder(run, other)).any(|builder| builder.id == worker) {
        let message = text!("{name} has this task already.", name = run.worker_name(&worker));
        return Err(Error::new(ErrorCode::BadUsage, message).hint(text!("Choose another agent.")));
    }
    let id = format!("{}~{}", task.id(), family(run, at).count() + 1).into();
    let spec = copy_of(&task.spec, id);
    let Task { blueprint, drafting, messages, after, released, .. } = task.clone();
    let name = run.worker_name(&worker);
    step.add_task(spec);
    let added = step.edit((step.run.tasks.len() - 1).into());
    *added = Task { blueprint, drafting, messages, after, released, pinned: Some(worker), ..added.clone() };
    step.run.reorder();
    step.tell(at, Tone::Plain, |task| text!("Task {task} is also given to {name}."));
    Ok(())
}

fn copy_of(original: &TaskSpec, id: TaskId) -> TaskSpec {
    let mut copy =
        TaskSpec { alternative_to: Some(original.plan.id.clone()), picked: true, ..original.clone() };
    copy.plan.id = id;
    copy
}

/// Until an alternative starts, it has the words of its original.
pub fn follow_originals(step: &mut Step) {
    for at in step.run.indices() {
        let task = &step.run.tasks[at];
        if task.spec.alternative_to.is_some() && !task.has_started() {
            let spec = copy_of(&step.run.tasks[original(step.run, at)].spec, task.id().clone());
            step.edit(at).spec = spec;
        }
    }
}

/// Makes the proposal of `chosen` that of its original, and returns the original.
pub fn adopt(step: &mut Step, chosen: TaskIndex) -> TaskIndex {
    let at = original(step.run, chosen);
    if at == chosen {
        return at;
    }
    step.halt(at, Phase::Pending, passed_over());
    clashes::unsettle_descendants(step, at, |task| {
        text!("It builds on task {task}, which is being changed.")
    });
    step.move_to(at, Phase::Proposed { obstacle: None });
    // Without its item, it is taken out with nothing to withdraw.
    let item = step.edit(chosen).item.take();
    let winner = step.run.tasks[chosen].clone();
    let task = step.edit(at);
    task.attempt = Attempt { session: None, ..winner.attempt };
    task.round = winner.round;
    task.pinned = winner.pinned;
    task.feedback = winner.feedback;
    task.substeps = winner.substeps;
    task.messages = winner.messages;
    task.history = winner.history;
    task.commit_choices = winner.commit_choices;
    task.unread = false;
    task.stopped = false;
    task.jobs.extend(winner.jobs);
    task.item.clone_from(&item);
    let task = task.id().clone();
    step.out.items.extend(item.map(|id| ItemChange::Reassign { id, task }));
    at
}

/// Takes out the alternatives of each task that was approved, or that has left the run.
pub fn withdraw_settled(step: &mut Step) {
    let run = &*step.run;
    let is_settled = |&(&at, _): &(&TaskIndex, _)| {
        matches!(run.tasks[at].phase(), Phase::Landing(_) | Phase::Done(_) | Phase::Removed)
    };
    let settled = run.dependencies.alternatives.iter().filter(is_settled).flat_map(|(_, others)| others);
    for at in settled.copied().filter(|&at| !run.tasks[at].is_removed()).collect::<Vec<_>>() {
        step.halt(at, Phase::Pending, passed_over());
        step.move_to(at, Phase::Removed);
        step.edit(at).item = None;
    }
}

fn passed_over() -> Text {
    text!("Another version of this task was chosen.")
}

/// Each of the [`choices`], for the person to compare.
pub fn describe(run: &Run, at: TaskIndex) -> Vec<Alternative> {
    let describe = |at: TaskIndex| {
        let task = &run.tasks[at];
        Alternative {
            task: task.id().clone(),
            builder: builder(run, at).map(|worker| worker.name.clone()).unwrap_or_default(),
            state: task.state(),
            item: task.item.clone().filter(|_| task.is_offered()),
        }
    };
    choices(run, at).into_iter().map(describe).collect()
}

impl Run {
    /// The tasks whose turns a proposal has cost: its own, and those of the alternatives that it was chosen over.
    pub fn paid_for(&self, task: &TaskId) -> Vec<TaskId> {
        let withdrawn =
            self.index_of(task).filter(|&at| original(self, at) == at).into_iter().flat_map(|at| {
                family(self, at).skip(1).map(|other| &self.tasks[other]).filter(|other| other.is_removed())
            });
        [task].into_iter().chain(withdrawn.map(Task::id)).cloned().collect()
    }
}
