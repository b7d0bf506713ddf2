//! `item/undo`. A run knows what landed on top of a change within it; the plan tells what later runs added.

use std::collections::HashSet;

use nodgate_core::plan;
use nodgate_core::run::{Input, dependants_error};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use super::inbox::not_landed;
use crate::error::EngineResult;
use crate::plans;
use crate::runtime::Engine;
use crate::store::runs;

impl Engine {
    /// The landed changes of later runs whose tasks depend on this one's, the latest first.
    pub(super) fn later_dependants(&self, item: &Item, task: &TaskId) -> EngineResult<Vec<ProposalRef>> {
        let own = item.of_run()?;
        let origin = self.run(own, |run| run.header.origin.clone())?;
        let mut later = self.db(|db| runs::list(db, Some(&origin.project)))?;
        later.truncate(later.iter().take_while(|run| run.id != *own).count());
        later.retain(|run| run.done > 0 && run.branch == origin.branch);
        let Some(file) = origin.plan().filter(|_| !later.is_empty()) else { return Ok(Vec::new()) };
        // A plan that is gone or broken says nothing, and must not stand in the way of an undo.
        let read =
            plans::load(&self.project(&origin.project)?.root().join(file)).and_then(|text| plan::read(&text));
        let mut wanted: HashSet<_> = read.iter().flat_map(|read| plan::done_after(read, task)).collect();
        let mut found = Vec::new();
        for run in later.iter().filter(|run| run.plan == file) {
            if wanted.is_empty() {
                break;
            }
            let mut landed = self.run(&run.id, |run| run.landed())?;
            landed.retain(|change| wanted.remove(&change.task));
            found.extend(landed);
        }
        Ok(found)
    }
}

impl Handle<ItemUndo> for Engine {
    fn handle(&self, ItemUndo { item: id, with_dependants, commit }: ItemUndo) -> Result<Decision> {
        let (item, proposal) = self.proposal(&id)?;
        let undo = Input::Undo { item: id, with_dependants, commit: commit.clone().unwrap_or_default() };
        match proposal.state {
            ProposalState::Rejected | ProposalState::Undone { .. } => {
                self.reopen(item.of_run()?, item.task.as_ref(), None, undo)?;
                return Ok(Decision { commit: None });
            }
            ProposalState::Landed { .. } => {
                let later = self.later_dependants(&item, &proposal.task)?;
                if !later.is_empty() && !with_dependants {
                    let ids: Vec<_> = later.iter().rev().map(|change| &change.task).collect();
                    return Err(dependants_error(&ids));
                }
                for change in later {
                    // Undoing one takes along what its own run built on it.
                    if matches!(self.proposal(&change.item)?.1.state, ProposalState::Landed { .. }) {
                        // The message that was given is for the change that was named.
                        let commit = commit.clone().map(|own| CommitChoices { message: None, ..own });
                        self.handle(ItemUndo { item: change.item, with_dependants, commit })?;
                    }
                }
            }
            _ => {}
        }
        self.decide(item.of_run()?, undo)?;
        match self.settled(&item)? {
            ProposalState::Undone { commit } => Ok(Decision { commit }),
            state => Err(not_landed(state)),
        }
    }
}
