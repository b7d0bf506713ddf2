//! Checking changes before their turn to land: approved ones together, and waiting ones ahead of their approval.

use git2::Oid;
use nodgate_core::run::{Check, Land, Outcome};
use nodgate_protocol::{CheckResult, Failure};

use super::JobContext;
use crate::git::tree;

/// A person who decides at once would only have to wait behind these checks.
const PATIENCE_MS: i64 = 5000;

impl JobContext<'_> {
    /// The results of a tree that has `merged` and the changes behind it, or the first half of those, and so on.
    /// `None` if `merged` has to be checked by itself.
    pub(super) fn check_together(
        &self,
        land: &Land,
        tip: Oid,
        merged: Oid,
    ) -> Result<Option<Vec<CheckResult>>, Failure> {
        let mut trees = Vec::new();
        let mut last = merged;
        for revision in &land.behind {
            let Ok(next) = self.objects.apply(revision, last)? else { break };
            // Whatever would stop a later landing would leave the branch at a tree that no check has seen.
            if self.ensure_clear(tip, &tree::changes(&self.objects, Some(last), Some(next))?).is_err() {
                break;
            }
            trees.push(next);
            last = next;
        }
        let suite = land.check.suite();
        let mut count = trees.len();
        for (index, &tree) in trees.iter().enumerate().rev() {
            match self.known_verdict(&suite, tree)? {
                Some(Ok(results)) => return Ok(Some(results)),
                Some(Err(())) => count = index / 2,
                None => {}
            }
        }
        while let Some(&tree) = trees[..count].last() {
            if let Some(results) = self.check_once(&suite, tree)? {
                return Ok(Some(results));
            }
            count = (count - 1) / 2;
        }
        Ok(None)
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
