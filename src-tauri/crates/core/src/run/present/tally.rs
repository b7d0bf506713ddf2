//! How much of a run is done, and how much is left.

use super::estimates;
use crate::run::Run;
use crate::run::phase::Phase;

/// All that a tally reads of a task's phase.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    ToBuild,
    Offered,
    Done,
    /// It waits for the person to start it again.
    Halted,
    Removed,
}

impl Standing {
    pub fn of(phase: &Phase) -> Self {
        match phase {
            Phase::Pending | Phase::Planning(_) | Phase::Working(_) | Phase::AtGate { .. } => Self::ToBuild,
            Phase::Proposed { .. } | Phase::Landing(_) => Self::Offered,
            Phase::Done(_) | Phase::Undoing { .. } => Self::Done,
            Phase::Blocked(_) | Phase::Rejected | Phase::Cancelled | Phase::Undone => Self::Halted,
            Phase::Removed => Self::Removed,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Tally {
    pub total: u32,
    pub done: u32,
    pub minutes_left: Option<u32>,
}

impl Tally {
    pub fn of(run: &Run) -> Self {
        let standings = Vec::from_iter(run.tasks.iter().map(|task| Standing::of(task.phase())));
        let is_work =
            |&at: &_| run.dependencies.strategist != Some(at) && run.tasks[at].spec.alternative_to.is_none();
        let work = Vec::from_iter(run.indices().filter(is_work).map(|at| standings[at]));
        Self {
            total: work.iter().filter(|&&own| own != Standing::Removed).count() as u32,
            done: work.iter().filter(|&&own| own == Standing::Done).count() as u32,
            minutes_left: minutes_left(run, &standings),
        }
    }
}

/// The longest chain that remains, or all that remains shared among the slots if that takes longer. A task
/// counts in full until it is proposed, and not at all if it is halted or builds on one that is.
fn minutes_left(run: &Run, standings: &[Standing]) -> Option<u32> {
    let mut held = vec![false; standings.len()];
    for &at in &run.dependencies.order {
        held[at] = match standings[usize::from(at)] {
            Standing::Halted => true,
            Standing::Done => false,
            _ => run.dependencies.parents(at).iter().any(|&parent| held[parent]),
        };
    }
    let left =
        estimates::estimate_of(run, |at| !held[at] && standings[usize::from(at)] == Standing::ToBuild)?;
    let shared = left.sequential_minutes.div_ceil(run.header.policy.parallel.max(1).into());
    left.parallel_minutes.max(shared).try_into().ok().filter(|&minutes| minutes > 0)
}
