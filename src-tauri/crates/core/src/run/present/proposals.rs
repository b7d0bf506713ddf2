//! How proposals stand to each other, which is worked out when one is read.

use nodgate_protocol::*;

use crate::findings;
use crate::run::kinds::integrate;
use crate::run::landing::{queue, undo};
use crate::run::{Run, TaskIndex, alternatives, proposals};

impl Run {
    /// Fills in what a stored proposal leaves out: how it stands to the run's other tasks, and its reviews' names.
    pub fn complete(&self, proposal: &mut Proposal) {
        findings::name_reviews(&mut proposal.reviews);
        let Some(at) = self.index_of(&proposal.task) else { return };
        proposal.combined = integrate::is_combined(self, at);
        proposal.step_checks = integrate::step_checks(self, at).cloned().collect();
        let undecided = |tasks: Vec<TaskIndex>| {
            tasks
                .into_iter()
                .filter(|&at| proposals::awaits_decision(self, at))
                .filter_map(|at| reference(self, at))
        };
        match proposal.state {
            ProposalState::Open { .. } => {
                proposal.alternatives = alternatives::describe(self, at);
                proposal.builds_on = undecided(queue::must_land_first(self, at)).collect();
                proposal.withdraws = undecided(self.descendants(at)).map(|change| change.item).collect();
            }
            ProposalState::Published => proposal.is_final = true,
            ProposalState::Landed { .. } => {
                proposal.is_final =
                    self.header.origin.upstream.is_some() || self.tasks[at].spec.merge.is_some();
                let undone = undo::undone_with(self, at).into_iter().rev();
                proposal.dependants = undone.filter_map(|at| reference(self, at)).collect();
            }
            _ => {}
        }
    }

    /// The changes that are on the branch, each before those that it builds on.
    pub fn landed(&self) -> Vec<ProposalRef> {
        let landed = |&&at: &&TaskIndex| proposals::has_landed(self, at);
        self.dependencies.order.iter().rev().filter(landed).filter_map(|&at| reference(self, at)).collect()
    }
}

fn reference(run: &Run, at: TaskIndex) -> Option<ProposalRef> {
    let task = &run.tasks[at];
    Some(ProposalRef {
        task: task.id().clone(),
        title: task.spec.plan.title.clone(),
        item: task.item.clone()?,
    })
}
