//! What a private copy is told of where its files come from: the branch, the trunk's name on the remote, the
//! nearest tags and, if the person ticked it, earlier commits.

use std::collections::HashMap;

use git2::{Oid, Repository};
use nodgate_core::commit_message::Convention;
use nodgate_core::secrets;

use super::{Checkout, ObjectStore, tree};
use crate::error::EngineResult;

/// How far back a shared history goes.
const MOST_COMMITS: usize = 1000;
const COMMITS_FOR_CONVENTION: usize = 50;

#[derive(Debug, Default)]
pub struct Ancestry {
    pub branch: String,
    /// When its last commit was made, in seconds.
    pub time: i64,
    /// A remote and its default branch.
    pub trunk: Option<(String, String)>,
    pub tags: Vec<Tag>,
    /// The newest of the earlier commits, and its tree.
    pub history: Option<(Oid, Oid)>,
}

#[derive(Debug)]
pub struct Tag {
    pub name: String,
    pub annotated: bool,
    /// Its commit in the shared history. Without one, it names the copy's own commit.
    pub commit: Option<Oid>,
}

impl Checkout {
    /// `copied` maps the person's commits to those of the shared history.
    pub fn ancestry(
        &self,
        objects: &ObjectStore,
        branch: &str,
        copied: &HashMap<Oid, Oid>,
    ) -> EngineResult<Ancestry> {
        let tip = self.tip(branch)?;
        let mut tags: Vec<Tag> = Vec::new();
        if self.references_glob("refs/tags/*")?.next().is_some() {
            // The nearest annotated tag, and the nearest of any kind.
            for (annotated, kinds) in [(true, "--no-tags"), (false, "--tags")] {
                let nearest = self.git(&["describe", "--abbrev=0", kinds, &tip.to_string()]).text().ok();
                let Some(name) = nearest.filter(|name| tags.iter().all(|tag| tag.name != *name)) else {
                    continue;
                };
                let commit = self.revparse_single(&format!("refs/tags/{name}^{{commit}}")).ok();
                tags.push(Tag {
                    name,
                    annotated,
                    commit: commit.and_then(|own| copied.get(&own.id()).copied()),
                });
            }
        }
        let history = copied.get(&tip).map(|&commit| objects.tree_of(commit).map(|tree| (commit, tree)));
        let time = self.find_commit(tip)?.time().seconds();
        Ok(Ancestry {
            branch: branch.to_owned(),
            time,
            trunk: self.remote_trunk(objects),
            tags,
            history: history.transpose()?,
        })
    }

    /// How the people who commit on a branch word their messages.
    pub fn convention(&self, branch: &str) -> Convention {
        let tip = self.tip_or_head(branch);
        let tip = tip.and_then(|tip| self.find_commit(tip).ok());
        let top = tip.as_ref().and_then(|tip| tip.tree().ok());
        let names: Vec<_> = top
            .iter()
            .flatten()
            .map(|entry| String::from_utf8_lossy(entry.name_bytes()).into_owned())
            .collect();
        // Of a merge, the commit that was merged is the one that a person worded.
        let commits = std::iter::successors(tip, |commit| commit.parent(0).ok()).take(COMMITS_FOR_CONVENTION);
        let commits = commits.map(|commit| commit.parent(1).unwrap_or(commit));
        let messages: Vec<_> =
            commits.map(|commit| String::from_utf8_lossy(commit.message_bytes()).into_owned()).collect();
        Convention::of(&messages, &names)
    }

    fn remote_trunk(&self, objects: &ObjectStore) -> Option<(String, String)> {
        let remotes = objects.source.config.names_in("remote");
        let remote = *remotes.get("origin").or(remotes.first())?;
        let prefix = format!("refs/remotes/{remote}/");
        let head = self.find_reference(&format!("{prefix}HEAD")).ok();
        let named = head.as_ref().and_then(|head| head.symbolic_target().ok()??.strip_prefix(&prefix));
        let exists = |name: &&str| self.find_reference(&format!("{prefix}{name}")).is_ok();
        let trunk = named.into_iter().chain(["main", "master", "trunk"]).find(exists)?;
        Some((remote.to_owned(), trunk.to_owned()))
    }
}

impl ObjectStore {
    /// Copies the first parents of `tip`, and returns the copy of each. A copy holds only earlier versions of the
    /// files in `shared`, since a withheld file may once have had another name. `view` takes out their secrets.
    pub fn copy_history(
        &self,
        tip: Oid,
        shared: Oid,
        view: impl Fn(Oid) -> EngineResult<Oid>,
    ) -> EngineResult<HashMap<Oid, Oid>> {
        let mut common = HashMap::new();
        let mut commits = Vec::new();
        let first_parents = std::iter::successors(self.find_commit(tip).ok(), |commit| commit.parent(0).ok());
        for commit in first_parents.take(MOST_COMMITS) {
            // A partial clone lacks old files, and its history then starts later.
            let Ok(tree) = in_common(self, commit.tree_id(), shared, &mut common).and_then(&view) else {
                break;
            };
            commits.push((commit, tree));
        }
        let mut copied = HashMap::new();
        let mut parent = None;
        for (commit, tree) in commits.into_iter().rev() {
            let message = String::from_utf8_lossy(commit.message_bytes());
            let copy = self.commit(
                None,
                &commit.author(),
                &commit.committer(),
                &secrets::redact(&message),
                &self.find_tree(tree)?,
                &Vec::from_iter(&parent),
            )?;
            copied.insert(commit.id(), copy);
            parent = Some(self.find_commit(copy)?);
        }
        Ok(copied)
    }
}

/// `tree` with only the paths that `other` has too.
fn in_common(
    repo: &Repository,
    tree: Oid,
    other: Oid,
    known: &mut HashMap<(Oid, Oid), Oid>,
) -> EngineResult<Oid> {
    if let Some(&common) = known.get(&(tree, other)).or((tree == other).then_some(&tree)) {
        return Ok(common);
    }
    let others = tree::entries(repo, Some(other))?;
    let mut entries = tree::Entries::new();
    for (name, entry) in tree::entries(repo, Some(tree))? {
        match (entry.tree(), others.get(&name).map(|other| other.tree())) {
            (Some(inner), Some(Some(other))) => {
                entries.insert(name, tree::Entry::folder(in_common(repo, inner, other, known)?));
            }
            (None, Some(None)) => drop(entries.insert(name, entry)),
            _ => {}
        }
    }
    let common = tree::write(repo, &entries)?;
    known.insert((tree, other), common);
    Ok(common)
}
