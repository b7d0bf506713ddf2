//! On a branch that is being shipped, a change lands as several commits that each pass the checks and the hooks.

use std::collections::BTreeSet;

use git2::Oid;
use nodgate_core::run::{Land, Suite};
use nodgate_core::series::{self, Layer};
use nodgate_protocol::Failure;

use super::JobContext;
use super::land::HookedCommit;
use crate::git::{Hooks, tree};
use crate::store::shipments;

/// A commit that is still to be made.
pub(super) struct Part {
    pub tree: Oid,
    pub message: String,
}

impl JobContext<'_> {
    pub(super) fn is_being_shipped(&self) -> Result<bool, Failure> {
        let shipment =
            self.runtime.db(|db| shipments::of_branch(db, &self.origin.project, &self.origin.branch))?;
        Ok(shipment.is_some_and(|shipment| shipment.run.is_none_or(|run| run == *self.run)))
    }

    /// The commits that take `onto` to the `whole`, which has passed already. That alone, if it is not to be split.
    pub(super) fn parts(
        &self,
        land: &Land,
        hooks: Option<&Hooks>,
        onto: Oid,
        whole: Part,
    ) -> Result<Vec<Part>, Failure> {
        // What is asked of the change as a whole is not asked of its first parts.
        let mut suite = land.check.suite();
        suite.commands.retain(|command| !land.check.demands.contains(command));
        if !self.is_being_shipped()? || !land.revert.is_empty() || suite.commands.is_empty() {
            return Ok(vec![whole]);
        }
        let stages = self.passing_stages(&suite, onto, whole.tree)?;
        if stages.len() < 2 {
            return Ok(vec![whole]);
        }

        let mut parts: Vec<Part> = Vec::new();
        for (index, (tree, layers)) in stages.iter().enumerate() {
            let message = series::message(&whole.message, layers, index + 1, stages.len());
            if let Some(hooks) = hooks {
                let parent = parts.last().map_or(onto, |part| part.tree);
                let part = Land { message: message.clone(), ..land.clone() };
                if !matches!(self.run_hooks(hooks, &part, parent, *tree), Ok(HookedCommit::Message(_))) {
                    return Ok(vec![whole]);
                }
            }
            parts.push(Part { tree: *tree, message });
        }
        Ok(parts)
    }

    /// Each tree on the way that passes, with the layers that it adds. A layer that fails alone joins the next.
    fn passing_stages(
        &self,
        suite: &Suite,
        onto: Oid,
        whole: Oid,
    ) -> Result<Vec<(Oid, BTreeSet<Layer>)>, Failure> {
        let changes = tree::changes(&self.objects, Some(onto), Some(whole))?;
        let layers: BTreeSet<_> = changes.iter().map(|change| Layer::of(&change.path)).collect();
        let mut stages = Vec::new();
        let mut added = BTreeSet::new();
        for &layer in &layers {
            added.insert(layer);
            let so_far = changes.iter().filter(|change| Layer::of(&change.path) <= layer);
            let tree =
                tree::edit(&self.objects, onto, so_far.map(|change| (change.path.as_str(), change.new)))?;
            if layers.last() == Some(&layer) {
                stages.push((whole, std::mem::take(&mut added)));
            } else if self
                .check(suite, tree, None, &format!("check-{tree}"))?
                .results
                .iter()
                .all(|result| result.passed)
            {
                stages.push((tree, std::mem::take(&mut added)));
            }
        }
        Ok(stages)
    }
}
