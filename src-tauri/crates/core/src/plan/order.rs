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

/// Tasks in an order where each comes after those it waits for. Tasks in or behind a cycle are left out.
pub fn sorted(waits: &[Vec<usize>]) -> Vec<usize> {
    let mut left: Vec<_> = waits.iter().map(Vec::len).collect();
    let mut waiters = vec![Vec::new(); waits.len()];
    for (at, others) in waits.iter().enumerate() {
        others.iter().for_each(|&other| waiters[other].push(at));
    }
    let mut sorted: Vec<_> = (0..waits.len()).filter(|&at| left[at] == 0).collect();
    let mut next = 0;
    while let Some(&done) = sorted.get(next) {
        for &waiter in &waiters[done] {
            left[waiter] -= 1;
            if left[waiter] == 0 {
                sorted.push(waiter);
            }
        }
        next += 1;
    }
    sorted
}

/// Cycles that share no task, each starting from its earliest task.
pub fn cycles(waits: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut stuck = vec![true; waits.len()];
    sorted(waits).into_iter().for_each(|at| stuck[at] = false);
    let mut visited = vec![false; waits.len()];
    let mut cycles = Vec::new();
    for start in (0..waits.len()).filter(|&at| stuck[at]) {
        let (mut path, mut at) = (Vec::new(), start);
        while !std::mem::replace(&mut visited[at], true) {
            path.push(at);
            at = waits[at].iter().copied().find(|&other| stuck[other]).unwrap_or(at);
        }
        if let Some(entry) = path.iter().position(|&task| task == at) {
            let mut cycle = path.split_off(entry);
            let earliest = (0..cycle.len()).min_by_key(|&place| cycle[place]).unwrap_or(0);
            cycle.rotate_left(earliest);
            cycles.push(cycle);
        }
    }
    cycles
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
