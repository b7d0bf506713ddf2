//! Which tasks wait for which, once stated dependencies, parts and the order of the file are put together.
//!
//! The order of the file never makes a cycle: only what tasks state can. Nor does it make a required task
//! wait for an optional one, so that the optional ones can be left out.

use std::collections::BTreeSet;

use nodgate_protocol::{PlanOrder, PlanPriority, PlanTask, t};

/// Past this many links between two steps, the later step goes through its first task instead.
const MAX_FAN: usize = 2_500;

/// For each task, the tasks that it waits for. Only tasks that are `included` wait or are waited for.
/// A parent waits for its parts, and they wait for what it states.
pub fn waits(tasks: &[PlanTask], included: &[bool]) -> Vec<Vec<usize>> {
    let mut waits = vec![Vec::new(); tasks.len()];
    let is_parent = parents(tasks);
    let mut stepped = Vec::new();
    for (at, task) in tasks.iter().enumerate().filter(|(at, _)| included[*at]) {
        waits[at].extend(stated(tasks, at).filter(|&other| included[other]));
        if let Some(parent) = task.parent.map(|parent| parent as usize).filter(|&parent| included[parent]) {
            waits[parent].push(at);
        }
        if let (PlanOrder::Step(step), false) = (task.order, is_parent[at]) {
            stepped.push((step, at));
        }
    }
    stepped.sort_unstable();

    // `last` holds the tasks so far that nothing waits for. One that waits for a task still to come
    // stays out of it, for that task would then wait for it in turn.
    let mut last = BTreeSet::new();
    let mut last_optional = BTreeSet::new();
    let mut placed = vec![false; tasks.len()];
    let mut parts_left: Vec<_> = waits.iter().map(Vec::len).collect();
    for step in stepped.chunk_by(|a, b| a.0 == b.0) {
        let mut before: Vec<usize> = last.iter().copied().collect();
        let mut before_optional = Vec::new();
        if step.iter().any(|&(_, at)| is_optional(&tasks[at])) {
            before_optional.extend(last.union(&last_optional).copied());
        }
        for &(_, at) in step {
            let optional = is_optional(&tasks[at]);
            if tasks[at].depends.as_ref().is_none_or(Vec::is_empty) {
                let before = if optional { &mut before_optional } else { &mut before };
                waits[at].extend(before.iter());
                if before.len() * step.len() > MAX_FAN && before.len() > 1 {
                    *before = vec![at];
                }
            }
            if waits[at].iter().all(|&other| placed[other]) {
                let last = if optional { &mut last_optional } else { &mut last };
                waits[at].iter().for_each(|other| _ = last.remove(other));
                last.insert(at);
                placed[at] = true;
                if let Some(parent) =
                    tasks[at].parent.map(|parent| parent as usize).filter(|&parent| included[parent])
                {
                    parts_left[parent] -= 1;
                    placed[parent] = parts_left[parent] == 0;
                }
            }
        }
    }
    for list in &mut waits {
        list.sort_unstable();
        list.dedup();
    }
    waits
}

pub fn is_optional(task: &PlanTask) -> bool {
    task.priority == Some(PlanPriority::Optional)
}

/// What a task states, with what the tasks that it is a part of state.
pub fn stated(tasks: &[PlanTask], at: usize) -> impl Iterator<Item = usize> {
    lineage(tasks, at).flat_map(|at| &tasks[at].needs).map(|&other| other as usize)
}

/// A task and those that it is a part of.
pub fn lineage(tasks: &[PlanTask], at: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(at), |&at| tasks[at].parent.map(|parent| parent as usize))
}

/// Whether each task is made of parts. Such a task is no work of its own.
pub fn parents(tasks: &[PlanTask]) -> Vec<bool> {
    let mut is_parent = vec![false; tasks.len()];
    tasks.iter().filter_map(|task| task.parent).for_each(|parent| is_parent[parent as usize] = true);
    is_parent
}

pub fn describe_cycle(tasks: &[PlanTask], cycle: &[usize]) -> String {
    t!("These tasks wait for each other in a cycle, so none can start: {cycle}.", cycle = round(tasks, cycle))
}

/// "1 → 2 → 1".
pub fn round(tasks: &[PlanTask], cycle: &[usize]) -> String {
    const NAMED: usize = 30;
    let mut names: Vec<_> = cycle.iter().take(NAMED).map(|&at| tasks[at].key.clone()).collect();
    if cycle.len() > NAMED {
        names.push(t!("{count} more", count = cycle.len() - NAMED));
    }
    names.push(tasks[cycle[0]].key.clone());
    names.join(" → ")
}
