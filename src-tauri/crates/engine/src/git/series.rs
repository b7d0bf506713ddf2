//! A task that landed as several commits is known by the last of them.

use git2::{Oid, Repository};
use nodgate_core::series;

use crate::error::EngineResult;

/// The commits of the landing that `last` ends, oldest first. Most often that is `last` alone.
pub fn ending_in(repo: &Repository, last: Oid) -> EngineResult<Vec<Oid>> {
    let place = |commit: &git2::Commit| series::place(&String::from_utf8_lossy(commit.message_bytes()));
    let mut commit = repo.find_commit(last)?;
    let mut commits = vec![last];
    while let Some((number @ 2.., count)) = place(&commit)
        && let Ok(parent) = commit.parent(0)
        && place(&parent) == Some((number - 1, count))
    {
        commits.insert(0, parent.id());
        commit = parent;
    }
    Ok(commits)
}
