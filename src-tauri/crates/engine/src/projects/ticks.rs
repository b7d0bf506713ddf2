//! The record of what the person has unticked in a project, and what follows from it for their new files.

use std::collections::BTreeSet;

use git2::{Oid, Repository};
use nodgate_core::config::PROJECT_CONFIG;
use nodgate_core::run::Origin;
use nodgate_core::ticks::Ticks;
use nodgate_protocol::{GitState, Withheld};

use super::{IGNORE_FILE, ProjectContext};
use crate::error::EngineResult;
use crate::git::{Checkout, ObjectStore, signs};
use crate::records;
use crate::sharing::{arrivals, saving};

const RECORD: &str = "ticks.json";

/// Git may have dropped a tree that no branch holds any more.
fn seen(ticks: &Ticks, repo: &Repository) -> Option<Oid> {
    ticks.seen.as_ref()?.parse().ok().filter(|&seen| repo.find_tree(seen).is_ok())
}

impl ProjectContext {
    pub fn ticks(&self) -> EngineResult<Ticks> {
        Ok(records::kept(&self.folder.join(RECORD))?.unwrap_or_default())
    }

    /// The caller holds the `revising` lock.
    pub fn change_ticks(&self, change: impl FnOnce(&mut Ticks) -> EngineResult<()>) -> EngineResult<Ticks> {
        let before = self.ticks()?;
        let mut ticks = before.clone();
        change(&mut ticks)?;
        if ticks != before {
            records::keep(&self.folder.join(RECORD), &ticks)?;
        }
        Ok(ticks)
    }

    /// What the person has unticked, and the files of `tree` that they have not seen and that start unticked too.
    pub fn unticked(
        &self,
        objects: &ObjectStore,
        tree: Oid,
    ) -> EngineResult<(BTreeSet<String>, Vec<Withheld>)> {
        let ticks = self.ticks()?;
        let private = arrivals::private(objects, None, seen(&ticks, objects), tree, &ticks.unticked)?;
        Ok((ticks.unticked, private))
    }

    /// What the person's own commits after `since` keep from a run, and the branch's tip.
    pub fn added_by_hand(
        &self,
        checkout: &Checkout,
        origin: &Origin,
        since: Option<Oid>,
    ) -> EngineResult<(Vec<Withheld>, Oid)> {
        let tip = checkout.tip(&origin.branch)?;
        let start = origin.start_point.as_ref().and_then(|start| start.tip.as_str().parse().ok());
        let mut found = Vec::new();
        if let Some(start) =
            start.and_then(|start| checkout.find_commit(start).ok()).filter(|_| since != Some(tip))
        {
            for commit in signs::commits_by_hand(checkout, (since.unwrap_or(start.id()), tip))? {
                found.extend(arrivals::held_back(
                    checkout,
                    start.tree_id(),
                    commit,
                    &self.ticks()?.unticked,
                )?);
            }
        }
        // These steer the run, which asks for itself when they call for more.
        let steering = [origin.plan().unwrap_or_default(), PROJECT_CONFIG, IGNORE_FILE];
        found.retain(|file| !steering.contains(&file.path.as_str()));
        found.sort_by(|one, other| one.path.cmp(&other.path));
        found.dedup_by(|one, other| one.path == other.path);
        Ok((found, tip))
    }

    pub fn git_state(&self, checkout: &Checkout) -> EngineResult<GitState> {
        let mut state = checkout.describe()?;
        let only_marked = self.only_marked(checkout)?;
        state.edits.retain(|path| !only_marked.contains(path));
        state.doubtful = self.doubtful_edits(checkout, &state.edits)?;
        Ok(state)
    }

    pub fn doubtful_edits(&self, checkout: &Checkout, edits: &[String]) -> EngineResult<Vec<Withheld>> {
        let ticks = self.ticks()?;
        saving::doubtful(checkout, edits, seen(&ticks, checkout), &ticks.unticked)
    }
}
