//! Real commits as an agent would have made them, to count how often honest work is taken for a secret.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use git2::{Commit, Repository};
use nodgate_core::consent::Filter;
use nodgate_core::secrets;

use super::admit::Refusals;
use super::{EditLimits, Secret, Sharing};
use crate::error::EngineResult;
use crate::git::tree;
use crate::workspace::{Edit, Written};

const COMMITS_EACH: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Fate {
    Passes,
    Flagged,
    /// It needs a withheld file.
    Asks,
    Blocked,
    /// The repository lacks one of its objects.
    Unreadable,
}

/// With the files that are the reason.
fn fate(sharing: &Sharing, repo: &Repository, commit: &Commit) -> EngineResult<(Fate, Vec<String>)> {
    let before = commit.parent(0)?.tree_id();
    let filter = Filter::default();
    let view = sharing.view(repo, before, &filter)?;

    let limits = EditLimits { writes: &[], protected: &[], filter: &filter, credentials: &[] };
    let mut asked = Vec::new();
    let mut refused = Refusals::default();
    let mut flagged = Vec::new();
    let mut edits = Vec::new();
    for change in tree::changes(repo, Some(before), Some(commit.tree_id()))? {
        let new = tree::read(repo, commit.tree_id(), &change.path)?;
        if new.as_ref().is_some_and(|new| {
            secrets::are_added(
                &change.path,
                tree::read(repo, before, &change.path).ok().flatten().as_deref(),
                new,
            )
        }) {
            flagged.push(change.path.clone());
        }
        // An agent has placeholders for a file's own secrets, and for those that it can read nowhere.
        let new = new.unwrap_or_default();
        let own = view.secrets.iter().filter(|secret| secret.path == change.path);
        let hidden: Vec<_> = own.chain(view.copied_secrets(repo, &new)?).collect();
        let mask = |text: String, secret: &&Secret| {
            text.replace(&*String::from_utf8_lossy(&secret.value), &secret.placeholder)
        };
        let written = String::from_utf8(new)
            .map_or_else(|binary| binary.into_bytes(), |text| hidden.iter().fold(text, mask).into_bytes());
        let file = change.new.map(|entry| Written { mode: entry.mode, size: written.len() as u64 });
        let edit = Edit { path: change.path, file };
        match view.forbids(&edit, &limits) {
            Some(reason) if !view.withheld.iter().any(|file| file.releasable && file.path == edit.path) => {
                refused.sentences.push(reason)
            }
            Some(_) => asked.push(edit.path),
            None => edits.push((edit, written)),
        }
    }
    let files: Vec<_> = edits.iter().map(|(edit, written)| (edit, written.clone())).collect();
    view.restore_secrets(repo, &files, &limits, &mut refused)?;
    // The person is asked before any refusal counts.
    asked.extend(refused.lacked);
    let refused = refused.sentences.iter().map(ToString::to_string).collect();
    let fates = [(Fate::Asks, asked), (Fate::Blocked, refused), (Fate::Flagged, flagged)];
    Ok(fates.into_iter().find(|(_, files)| !files.is_empty()).unwrap_or((Fate::Passes, Vec::new())))
}

fn replay(source: &Repository, name: &Path) -> EngineResult<Vec<Fate>> {
    let scratch = tempfile::tempdir()?;
    let repo = Repository::init_bare(scratch.path())?;
    repo.odb()?.add_disk_alternate(&source.commondir().join("objects").to_string_lossy())?;
    let sharing = Sharing::new(scratch.path());
    let mut walk = source.revwalk()?;
    walk.push_head()?;
    let commits =
        walk.flatten().flat_map(|id| repo.find_commit(id)).filter(|commit| commit.parent_count() == 1);
    let fates = commits.take(COMMITS_EACH).map(|commit| {
        let (fate, files) = fate(&sharing, &repo, &commit).unwrap_or((Fate::Unreadable, Vec::new()));
        if fate != Fate::Passes {
            println!("{} {:.10} {fate:?}: {}", name.display(), commit.id().to_string(), files.join(", "));
        }
        fate
    });
    Ok(fates.collect())
}

#[test]
#[ignore = "`cargo xtask secrets FOLDER` runs it"]
fn no_real_commit_is_blocked() {
    let folder = PathBuf::from(std::env::var_os("NODGATE_REPOSITORIES").expect("a folder of repositories"));
    let mut counts = HashMap::<Fate, usize>::new();
    for entry in folder.read_dir().unwrap().flatten() {
        let Ok(source) = Repository::open(entry.path()) else { continue };
        for fate in replay(&source, entry.file_name().as_ref()).unwrap() {
            *counts.entry(fate).or_default() += 1;
        }
    }
    assert!(!counts.is_empty(), "{} holds no repository with commits", folder.display());
    println!("{} commits: {counts:?}", counts.values().sum::<usize>());
    assert_eq!(counts.get(&Fate::Blocked), None);
}
