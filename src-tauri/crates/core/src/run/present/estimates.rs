//! A run's waves, and how long it should take.

use nodgate_protocol::*;

use crate::run::phase::Phase;
use crate::run::{Run, TaskIndex};

/// Only for showing: a task starts when it is ready, not when its wave is.
pub fn waves(run: &Run) -> Vec<Vec<TaskIndex>> {
    let depth = run.dependencies.dag.longest_to(|_| 1);
    let mut waves = vec![Vec::new(); run.tasks.len()];
    run.indices()
        .filter(|&at| !run.tasks[at].is_removed())
        .for_each(|at| waves[depth[at] as usize - 1].push(at));
    waves.retain(|wave| !wave.is_empty());
    waves
}

pub fn estimate(run: &Run) -> Option<Estimate> {
    estimate_of(run, |at| !run.tasks[at].is_removed())
}

/// The longest chain that remains, or all that remains shared among the slots if that takes longer. A task
/// counts in full until it is proposed, and not at all if it waits for the person to start it again.
pub fn minutes_left(run: &Run) -> Option<u32> {
    if run.header.state != RunState::Running || run.header.stopped {
        return None;
    }
    let mut held = vec![false; run.tasks.len()];
    for &at in &run.dependencies.order {
        let task = &run.tasks[at];
        held[at] =
            matches!(task.phase(), Phase::Blocked(_) | Phase::Rejected | Phase::Cancelled | Phase::Undone)
                || (!task.is_done() && run.dependencies.parents(at).iter().any(|&parent| held[parent]));
    }
    let left = estimate_of(run, |at| {
        use Phase::*;
        !held[at] && matches!(run.tasks[at].phase(), Pending | Planning(_) | Working(_) | AtGate { .. })
    })?;
    let shared = left.sequential_minutes.div_ceil(run.header.policy.parallel.max(1).into());
    left.parallel_minutes.max(shared).try_into().ok().filter(|&minutes| minutes > 0)
}

fn estimate_of(run: &Run, counts: impl Fn(TaskIndex) -> bool) -> Option<Estimate> {
    let counts = |at| counts(at) && run.dependencies.strategist != Some(at);
    let minutes = |at| if counts(at) { run.dependencies.minutes[at].map(u64::from) } else { Some(0) };
    let sequential_minutes = run.indices().map(minutes).sum::<Option<u64>>()?;
    let finish = run.dependencies.dag.longest_to(|at| minutes(at).unwrap_or(0));
    Some(Estimate { sequential_minutes, parallel_minutes: finish.into_iter().max()? })
}
