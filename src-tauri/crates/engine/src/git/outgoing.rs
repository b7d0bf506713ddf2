//! Secrets among the commits that a push would send. Every commit counts, since a key that a later one takes out
//! again is still sent.

use std::collections::BTreeSet;

use git2::Oid;
use nodgate_core::{secrets, words};
use nodgate_protocol::{Error, ErrorCode, text};

use super::{Checkout, tree};
use crate::error::EngineResult;

impl Checkout {
    /// The files to which any of the `commits` adds what looks like a secret.
    pub fn secrets_in(&self, commits: impl IntoIterator<Item = Oid>) -> EngineResult<Vec<String>> {
        let mut paths = BTreeSet::new();
        for commit in commits {
            let commit = self.find_commit(commit)?;
            let parents: Vec<_> = commit.parents().map(|parent| parent.tree_id()).collect();
            for change in tree::changes(self, parents.first().copied(), Some(commit.tree_id()))? {
                let Some(new) = change.new.and_then(|entry| self.find_blob(entry.id).ok()) else { continue };
                // A merge adds only what none of its parents has.
                let earlier =
                    parents.iter().filter_map(|&parent| tree::read(self, parent, &change.path).ok()?);
                let earlier: Vec<_> = earlier.collect();
                let adds = match secrets::secret_file(&change.path) {
                    Some(_) => earlier.iter().all(|old| old != new.content()),
                    None => secrets::are_added(&change.path, Some(&earlier.concat()), new.content()),
                };
                paths.extend(adds.then_some(change.path));
            }
        }
        Ok(paths.into_iter().collect())
    }

    /// The same for the commits of the checked-out branch that its remote lacks, as last fetched.
    pub fn unpublished_secrets(&self) -> EngineResult<Vec<String>> {
        let branch = self.branch_for_run()?;
        let Some(remote) = self.remote(&branch) else { return Ok(Vec::new()) };
        let mut walk = self.revwalk()?;
        walk.push(self.tip(&branch)?)?;
        walk.hide_glob(&format!("refs/remotes/{remote}/*"))?;
        self.secrets_in(walk.collect::<Result<Vec<_>, _>>()?)
    }
}

/// `released` are the files of which the person says that they hold no secret.
pub fn ensure_released(mut suspected: Vec<String>, released: &[String]) -> EngineResult<()> {
    suspected.retain(|path| !released.contains(path));
    if suspected.is_empty() {
        return Ok(());
    }
    let message = text!("Its commits seem to hold a secret, in {secret}.", secret = words::list(&suspected));
    let hint = text!(
        "Nothing was sent. If it is a real key, have it replaced by its provider first: removing it in a later commit does not keep it back. Then say that it may be sent."
    );
    Err(Error::new(ErrorCode::HoldsSecret, message).hint(hint).into())
}
