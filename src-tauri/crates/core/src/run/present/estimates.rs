//! A run's waves, and how long it should take.

use nodgate_protocol::*;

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

pub fn estimate_of(run: &Run, counts: impl Fn(TaskIndex) -> bool) -> Option<Estimate> {
    let counts = |at| counts(at) && run.dependencies.strategist != Some(at);
    let minutes = |at| if counts(at) { run.dependencies.minutes[at].map(u64::from) } else { Some(0) };
    let sequential_minutes = run.indices().map(minutes).sum::<Option<u64>>()?;
    let finish = run.dependencies.dag.longest_to(|at| minutes(at).unwrap_or(0));
    Some(Estimate { sequential_minutes, parallel_minutes: finish.into_iter().max()? })
}
