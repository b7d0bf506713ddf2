//! Reading a patch's lines for the [`Signs`] that flag it.

use std::collections::HashSet;

use git2::{Oid, Repository};
use nodgate_core::evidence::changed_tests::split_inline_tests;
use nodgate_core::risk::{self, Signs};
use nodgate_protocol::{ChangeKind, FileChange};

use super::{diff, tree};
use crate::error::EngineResult;

/// Shorter lines, such as a closing bracket, are nobody's in particular.
const SHORTEST_OWN_LINE: usize = 3;

/// `files` are those of the `patch`. The person's commits during the run are among those of the `span`.
pub fn of(
    repo: &Repository,
    patch: (Oid, Oid),
    files: &[FileChange],
    span: Option<(Oid, Oid)>,
) -> EngineResult<Signs> {
    let mut signs = Signs::default();
    let by_hand = match span.filter(|_| files.iter().any(|file| file.removed > 0)) {
        Some(span) => commits_by_hand(repo, span).unwrap_or_default(),
        None => Vec::new(),
    };
    for file in files.iter().filter(|file| file.path.ends_with(".rs") && !risk::is_test(&file.path)) {
        let tests = |side| -> EngineResult<String> {
            let content = tree::read(repo, side, &file.path)?.unwrap_or_default();
            Ok(split_inline_tests(&String::from_utf8_lossy(&content)).1.to_owned())
        };
        if tests(patch.0)? != tests(patch.1)? {
            signs.inline_tests.push(file.path.clone());
        }
    }
    for file in files.iter().filter(|file| file.kind != ChangeKind::Added) {
        let is_test = risk::is_test(&file.path);
        let old_path = file.from.as_ref().unwrap_or(&file.path);
        let mut own = HashSet::new();
        for &commit in by_hand.iter().filter(|_| file.removed > 0) {
            own.extend(diff::changed_lines(repo, commit, &[old_path])?.added);
        }
        if !is_test && own.is_empty() {
            continue;
        }
        let lines = diff::changed_lines(repo, patch, &[old_path, &file.path])?;
        if is_test && lines.added.iter().any(|line| risk::switches_tests_off(line)) {
            signs.tests_off.push(file.path.clone());
        }
        if lines
            .removed
            .difference(&lines.added)
            .any(|line| line.len() >= SHORTEST_OWN_LINE && own.contains(line))
        {
            signs.overwritten.push(file.path.clone());
        }
    }
    Ok(signs)
}

/// The trees before and after each commit that Nodgate did not make.
pub fn commits_by_hand(repo: &Repository, (first, last): (Oid, Oid)) -> EngineResult<Vec<(Oid, Oid)>> {
    let mut walk = repo.revwalk()?;
    walk.push(last)?;
    walk.hide(first)?;
    walk.simplify_first_parent()?;
    let mut found = Vec::new();
    for id in walk {
        let commit = repo.find_commit(id?)?;
        let is_nodgates = memchr::memmem::find(commit.message_bytes(), b"\nNodgate-").is_some();
        if let Some(parent) = commit.parents().next().filter(|_| !is_nodgates) {
            found.push((parent.tree_id(), commit.tree_id()));
        }
    }
    Ok(found)
}
