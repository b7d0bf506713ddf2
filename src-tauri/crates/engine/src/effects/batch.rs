//! Checking changes before their turn to land: approved ones together, and waiting ones ahead of their approval.

use git2::Oid;
use nodgate_core::run::{Check, Follower, Land, Outcome};
use nodgate_protocol::{CheckResult, Failure};

use super::JobContext;
use crate::git::additions::{self, Applied};
use crate::git::tree;

/// A person who decides at once would only have to wait behind these checks.
const PATIENCE_MS: i64 = 5000;

/// A follower, applied on top of those ahead of it.
pub(super) struct Stacked<'a> {
    pub follower: &'a Follower,
    pub tree: Oid,
    pub joined: Vec<String>,
}

/// Followers whose last tree has passed the `checks`.
pub(super) struct Batch<'a> {
    pub members: Vec<Stacked<'a>>,
    pub checks: Vec<CheckResult>,
}

impl JobContext<'_> {
    /// The followers that pass on top of `merged`: all, or the first half of those, and so on.
    /// `None` if `merged` has to be checked by itself.
    pub(super) fn check_together<'a>(
        &self,
        land: &'a Land,
        tip: Oid,
        merged: Oid,
    ) -> Result<Option<Batch<'a>>, Failure> {
        let mut members = self.stack(&land.followers, tip, merged)?;
        let suite = land.check.suite();
        let mut count = members.len();
        for index in (0..members.len()).rev() {
            if self.has_failed(&suite, members[index].tree)? {
                count = index / 2;
            }
        }
        members.truncate(count);
        while let Some(last) = members.last() {
            if let Some(checks) = self.check_once(&suite, last.tree)? {
                return Ok(Some(Batch { members, checks }));
            }
            members.truncate((members.len() - 1) / 2);
        }
        Ok(None)
    }

    /// It ends before the first follower that cannot land as it is.
    fn stack<'a>(
        &self,
        followers: &'a [Follower],
        tip: Oid,
        mut onto: Oid,
    ) -> Result<Vec<Stacked<'a>>, Failure> {
        let mut members = Vec::new();
        for follower in followers {
            let patch = self.objects.patch(&follower.revision)?;
            let Applied { tree, joined, clashing } = additions::apply(&self.objects, patch, onto)?;
            let changes = tree::changes(&self.objects, Some(onto), Some(tree))?;
            if !clashing.is_empty() || tree == onto || self.ensure_clear(tip, &changes).is_err() {
                break;
            }
            let Ok(tree) = self.filtered_anew(patch.1, tree, &changes) else { break };
            members.push(Stacked { follower, tree, joined });
            onto = tree;
        }
        Ok(members)
    }

    pub(super) fn check_ahead(&self, waiting: &[Check]) -> Result<Outcome, Failure> {
        self.cancel_token.sleep(crate::now() + PATIENCE_MS);
        let mut onto = self.base_tree()?;
        for check in waiting {
            let Ok(merged) = self.objects.apply(&check.revision, onto)? else { break };
            let is_new = merged != onto && merged != self.objects.patch(&check.revision)?.1;
            if self.cancel_token.is_cancelled()
                || (is_new && self.check_once(&check.suite(), merged)?.is_none())
            {
                break;
            }
            onto = merged;
        }
        Ok(Outcome::Over)
    }
}
