//! Nodgate's own object store for a project. It borrows the person's objects and holds every snapshot,
//! so their repository gains nothing but what lands.

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use git2::{OdbLookupFlags, Oid, Repository, Signature, Time};
use nodgate_core::run::{Parent, Snapshot};
use nodgate_protocol::{CommitId, TaskId};
use parking_lot::Mutex;

use super::attributes::Attributes;
use super::tree::{self, SUBMODULE};
use super::{Checkout, Source, additions, diff, series};
use crate::error::EngineResult;
use crate::records;

const ALTERNATES: &str = "objects/info/alternates";

pub struct ObjectStore {
    repo: Repository,
    pub source: Arc<Source>,
}

/// Held while one of an object store's own small files is rewritten. Each job opens its own handle on a store, so
/// the lock cannot live in the handle. No program runs under it.
pub(super) static WRITING: Mutex<()> = Mutex::new(());

/// A patch that does not apply: that parent's, or else the task's own.
#[derive(Debug)]
pub struct Conflict {
    pub parent: Option<TaskId>,
    pub paths: Vec<String>,
}

impl Deref for ObjectStore {
    type Target = Repository;

    fn deref(&self) -> &Repository {
        &self.repo
    }
}

impl ObjectStore {
    pub fn open(path: &Path, checkout: &Checkout, source: Arc<Source>) -> EngineResult<Self> {
        if !path.exists() {
            let parent = path.parent().unwrap_or(path);
            std::fs::create_dir_all(parent)?;
            let draft = tempfile::tempdir_in(parent)?;
            // A proposal exists only here until it lands, so it must survive a power cut.
            Repository::init_bare(draft.path())?.config()?.set_bool("core.fsyncObjectFiles", true)?;
            std::fs::write(draft.path().join(ALTERNATES), format!("{}\n", checkout.objects().display()))?;
            // If another job got there first, its object store is as good as this one.
            std::fs::rename(draft.path(), path)
                .or_else(|cause| if path.exists() { Ok(()) } else { Err(cause) })?;
        }
        Ok(Self { repo: Repository::open_bare(path)?, source })
    }

    /// For a project whose folder has moved. Its submodules are borrowed from again when they are next read.
    pub fn follow(path: &Path, checkout: &Checkout) -> EngineResult<()> {
        if path.exists() {
            let borrowed = format!("{}\n", checkout.objects().display());
            records::replace(&path.join(ALTERNATES), borrowed.as_bytes(), records::Kind::Durable)?;
        }
        Ok(())
    }

    /// Borrows the objects of one more repository, such as a submodule.
    pub(super) fn borrow_objects(&self, checkout: &Checkout) -> EngineResult<()> {
        let objects = checkout.objects().to_string_lossy().into_owned();
        let list = self.path().join(ALTERNATES);
        let _alone = WRITING.lock();
        let borrowed = std::fs::read_to_string(&list)?;
        if !borrowed.lines().any(|line| line == objects) {
            records::replace(&list, format!("{borrowed}{objects}\n").as_bytes(), records::Kind::Durable)?;
        }
        Ok(self.odb()?.add_disk_alternate(&objects)?)
    }

    pub fn attributes(&self, tree: Oid) -> EngineResult<Attributes<'_>> {
        Attributes::of(self, &self.source, tree)
    }

    /// The merged tree, or the paths that conflict. The merge drivers are those that `ours` names.
    pub fn merge(&self, base: Oid, ours: Oid, theirs: Oid) -> EngineResult<Result<Oid, Vec<String>>> {
        if let Some(merged) = tree::merge_whole_files(self, base, ours, theirs)? {
            return Ok(Ok(merged));
        }
        let attributes = self.attributes(ours)?;
        let config = &self.source.config;
        let has_rules = attributes.mentions(&["merge"])
            || config.get("merge.default").is_some()
            || config.is_true("merge.renormalize");
        if !has_rules {
            return tree::merge(self, base, ours, theirs);
        }
        let base = self.plain_commit(base, None)?;
        let ours = self.plain_commit(ours, Some(base))?.to_string();
        let theirs = self.plain_commit(theirs, Some(base))?.to_string();
        let scratch = attributes.scratch()?;
        let merge = scratch.git(&[
            "merge-tree",
            "--write-tree",
            "--name-only",
            "--no-messages",
            "-z",
            &ours,
            &theirs,
        ]);
        let mut paths =
            merge.variable("GIT_OBJECT_DIRECTORY", self.path().join("objects")).allow_no().records()?;
        let merged = paths.drain(..paths.len().min(1)).collect::<String>().parse()?;
        Ok(if paths.is_empty() { Ok(merged) } else { Err(paths) })
    }

    /// A commit that says nothing, so that the same tree and parent always give the same one.
    pub fn plain_commit(&self, tree: Oid, parent: Option<Oid>) -> EngineResult<Oid> {
        let nodgate = Signature::new("Nodgate", "nodgate@localhost", &Time::new(0, 0))?;
        let parent = parent.map(|parent| self.find_commit(parent)).transpose()?;
        Ok(self.commit(None, &nodgate, &nodgate, "", &self.find_tree(tree)?, &Vec::from_iter(&parent))?)
    }

    pub fn tree_of(&self, commit: Oid) -> EngineResult<Oid> {
        Ok(self.find_commit(commit)?.tree_id())
    }

    /// The trees before and after a revision.
    pub fn patch(&self, revision: &CommitId) -> EngineResult<(Oid, Oid)> {
        let commit = self.find_commit(revision.as_str().parse()?)?;
        Ok((commit.parent(0)?.tree_id(), commit.tree_id()))
    }

    /// `onto` with a revision's patch, or the paths that conflict.
    pub fn apply(&self, revision: &CommitId, onto: Oid) -> EngineResult<Result<Oid, Vec<String>>> {
        Ok(additions::apply(self, self.patch(revision)?, onto)?.whole())
    }

    /// `onto` without these revisions' patches, or the paths that conflict.
    pub fn revert(&self, revisions: &[CommitId], mut onto: Oid) -> EngineResult<Result<Oid, Vec<String>>> {
        for revision in revisions {
            let last = revision.as_str().parse()?;
            let before = self.find_commit(series::ending_in(self, last)?[0])?.parent(0)?.tree_id();
            let after = self.tree_of(last)?;
            match self.merge(after, onto, before)? {
                Ok(merged) => onto = merged,
                conflict => return Ok(conflict),
            }
        }
        Ok(Ok(onto))
    }

    /// The tree `base` with each parent's patch on top.
    pub fn compose(&self, mut base: Oid, parents: &[Parent]) -> EngineResult<Result<Oid, Conflict>> {
        for parent in parents {
            match self.apply(&parent.revision, base)? {
                Ok(merged) => base = merged,
                Err(paths) => return Ok(Err(Conflict { parent: Some(parent.task.clone()), paths })),
            }
        }
        Ok(Ok(base))
    }

    /// Freezes the patch from `base` to `tree`. The same patch always gets the same id.
    pub fn freeze(&self, base: Oid, tree: Oid) -> EngineResult<Snapshot> {
        Ok(Snapshot {
            commit: self.plain_commit(tree, Some(self.plain_commit(base, None)?))?.to_string().into(),
            files: diff::files(self, self.readable(base)?, self.readable(tree)?)?,
            refused: Vec::new(),
            ignored: Vec::new(),
            signs: Default::default(),
        })
    }

    /// Gives the person's repository the objects of `tree` that it lacks, children before parents.
    pub fn export(&self, tree: Oid, checkout: &Checkout) -> EngineResult<()> {
        let ours = self.odb()?;
        let theirs = checkout.odb()?;
        let mut missing = Vec::new();
        let mut frontier = vec![tree::Entry::folder(tree)];
        while let Some(entry) = frontier.pop() {
            if entry.mode != SUBMODULE && !theirs.exists_ext(entry.id, OdbLookupFlags::NO_REFRESH) {
                missing.push(entry.id);
                frontier.extend(tree::entries(self, entry.tree())?.into_values());
            }
        }
        for id in missing.into_iter().rev() {
            let object = ours.read(id)?;
            theirs.write(object.kind(), object.data())?;
        }
        Ok(())
    }
}
