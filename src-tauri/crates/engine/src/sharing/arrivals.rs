//! What has come into a project since the person last saw a sheet, and which of that starts unticked.

use std::collections::{BTreeMap, BTreeSet};

use git2::{Oid, Repository};
use nodgate_core::secrets::{self, Suspects};
use nodgate_core::ticks::is_unticked;
use nodgate_protocol::{Withheld, t};

use super::scans::LARGEST_FILE;
use crate::error::EngineResult;
use crate::git::tree::{self, Change, Entry};

pub fn withheld(path: &str, reason: impl Into<String>) -> Withheld {
    Withheld { path: path.to_owned(), reason: reason.into(), masked: false, releasable: false }
}

/// Empty for what is no file, is too large to share, or is missing from a partial clone.
pub fn content(repo: &Repository, entry: Option<Entry>) -> Vec<u8> {
    let is_small = |id: &Oid| {
        repo.odb().and_then(|odb| odb.read_header(*id)).is_ok_and(|(size, _)| size as u64 <= LARGEST_FILE)
    };
    let id = entry.filter(|entry| entry.is_file()).map(|entry| entry.id).filter(is_small);
    id.and_then(|id| repo.find_blob(id).ok()).map(|blob| blob.content().to_vec()).unwrap_or_default()
}

/// The suspects that were taken from a file which is unticked in any of the `trees`.
pub fn copies(
    repo: &Repository,
    suspects: &Suspects,
    trees: &[Oid],
    unticked: &BTreeSet<String>,
) -> EngineResult<Vec<Withheld>> {
    let mut originals = BTreeMap::new();
    for (&tree, path) in trees.iter().flat_map(|tree| unticked.iter().map(move |path| (tree, path))) {
        let path = path.trim_end_matches('/');
        let Some(entry) = tree::find(repo, tree, path)? else { continue };
        if entry.is_file() {
            originals.insert(entry.id, (path.to_owned(), entry));
        }
        for inner in tree::changes(repo, None, entry.tree())? {
            originals.extend(inner.new.map(|entry| (entry.id, (tree::join(path, &inner.path), entry))));
        }
    }
    let mut found = BTreeMap::new();
    for (original, entry) in originals.into_values() {
        for path in suspects.taken_from(&content(repo, Some(entry))) {
            found.insert(path, withheld(path, t!("It holds text of {original}, which you unticked")));
        }
    }
    Ok(found.into_values().collect())
}

/// A file that has only now come to look like a list of people.
pub fn new_records(path: &str, old: &[u8], new: &[u8]) -> Option<Withheld> {
    (secrets::personal_records(path, new) && !secrets::personal_records(path, old))
        .then(|| withheld(path, t!("It looks like records of people")))
}

/// The files of `now` that start unticked, among those that differ from `seen`. Without that, all are new. An
/// unticked file that is in neither may still be in an `earlier` tree.
pub fn private(
    repo: &Repository,
    earlier: Option<Oid>,
    seen: Option<Oid>,
    now: Oid,
    unticked: &BTreeSet<String>,
) -> EngineResult<Vec<Withheld>> {
    let may_have_copies = seen.is_some() && !unticked.is_empty();
    let mut changes = tree::changes(repo, seen, Some(now))?;
    changes.retain(|Change { path, new, .. }| {
        new.is_some() && (may_have_copies || secrets::may_hold_records(path)) && !is_unticked(path, unticked)
    });
    let mut suspects = Suspects::default();
    let mut found = Vec::new();
    for change in &changes {
        let old = content(repo, change.old);
        let new = content(repo, change.new);
        match new_records(&change.path, &old, &new) {
            Some(records) => found.push(records),
            None if may_have_copies => suspects.add(&change.path, &old, &new),
            None => {}
        }
    }
    if may_have_copies && !changes.is_empty() {
        let trees: Vec<_> = earlier.into_iter().chain(seen).chain([now]).collect();
        found.extend(copies(repo, &suspects, &trees, unticked)?);
    }
    Ok(found)
}

/// What one of the person's commits keeps from a run that is under way: whatever is private, and every file that the
/// tree `start` lacks.
pub fn held_back(
    repo: &Repository,
    start: Oid,
    (before, after): (Oid, Oid),
    unticked: &BTreeSet<String>,
) -> EngineResult<Vec<Withheld>> {
    let mut found = private(repo, Some(start), Some(before), after, unticked)?;
    let named: BTreeSet<_> = found.iter().map(|file| file.path.clone()).collect();
    let mut added = tree::changes(repo, Some(before), Some(after))?;
    added.retain(|Change { path, old, .. }| {
        old.is_none() && !named.contains(path) && !is_unticked(path, unticked)
    });
    // A commit that was amended or rebased adds its files again.
    added.retain(|change| !tree::find(repo, start, &change.path).is_ok_and(|entry| entry.is_some()));
    found.extend(added.iter().map(|change| withheld(&change.path, t!("It was added after the run began"))));
    Ok(found)
}

/// `unticked` with the file at `path` ticked. A folder around it gives way to all else that it holds in `root`.
pub fn tick(repo: &Repository, root: Oid, unticked: &mut BTreeSet<String>, path: &str) -> EngineResult<()> {
    let around: Vec<_> = unticked.extract_if(.., |out| is_unticked(path, [out])).collect();
    let mut part = path;
    while !part.is_empty() && is_unticked(tree::parent(part), &around) {
        let folder = tree::parent(part);
        let entries = tree::entries(repo, tree::find(repo, root, folder)?.and_then(Entry::tree))?;
        let others = entries.keys().map(|name| tree::join(folder, &String::from_utf8_lossy(name)));
        unticked.extend(others.filter(|other| other != part));
        part = folder;
    }
    Ok(())
}
