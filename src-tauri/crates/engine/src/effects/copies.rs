//! From a stored tree to what a job's folder holds.

use std::sync::Arc;

use git2::Oid;
use nodgate_core::consent::Filter;

use super::JobContext;
use crate::consent::Permit;
use crate::error::EngineResult;
use crate::git::{Ancestry, tree};
use crate::records;
use crate::workspace::{BuildCaches, Contents, Install, Lease, PackSource};

/// One tree as a job gets it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Form {
    /// What its repository has, in which a submodule is only named.
    pub committed: Oid,
    /// What is on disk.
    pub files: Oid,
}

/// Makes the copies of one job, under one grant.
pub(super) struct Copies<'a> {
    pub context: &'a JobContext<'a>,
    pub permit: &'a Permit,
    pub filter: Filter,
    /// The only files and folders that agents get. Empty means all.
    reads: &'a [String],
    /// Stands for all that these copies may show.
    pub reach: String,
    pack: String,
    pub ancestry: Arc<Ancestry>,
    /// What the job's work starts from, as agents get it.
    pub branch: Form,
}

impl JobContext<'_> {
    /// `plain` is `stored` with its filters undone, or a view of that.
    pub(super) fn form(&self, stored: Oid, plain: Oid) -> EngineResult<Form> {
        let attributes = self.objects.attributes(stored)?;
        let mut links = Vec::new();
        for (path, link) in &attributes.submodules {
            links.extend(tree::find(&self.objects, plain, path)?.map(|_| (path.clone(), Some(*link))));
        }
        Ok(Form { committed: self.objects.edit(plain, &links)?, files: attributes.as_on_disk(plain)? })
    }

    /// All of a tree, for checks and commit hooks.
    pub(super) fn whole(&self, stored: Oid) -> EngineResult<Form> {
        self.form(stored, self.objects.unpacked(stored)?)
    }

    fn view(&self, stored: Oid, filter: &Filter, reads: &[String]) -> EngineResult<Oid> {
        Ok(self.project.view(&self.objects, stored, filter, reads)?.tree)
    }

    /// `start` is the tree that the job's work starts from, where that is not the branch's.
    pub(super) fn copies<'a>(
        &'a self,
        permit: &'a Permit,
        reads: &'a [String],
        start: Option<Oid>,
    ) -> EngineResult<Copies<'a>> {
        let start = start.map_or_else(|| self.base_tree(), Ok)?;
        let filter = self.filter(permit)?;
        let reach = records::digest(&(permit.reach(&filter)?, reads))?;
        let branch = self.form(start, self.view(start, &filter, reads)?)?;
        let ancestry = self.project.ancestry(self.run, &reach, || {
            let mut copied = Default::default();
            if permit.choices().history {
                let view = |tree| Ok(self.project.sharing().view(&self.objects, tree, &filter)?.tree);
                copied = self.objects.copy_history(
                    self.checkout.tip(&self.origin.branch)?,
                    branch.committed,
                    view,
                )?;
            }
            self.checkout.ancestry(&self.objects, &self.origin.branch, &copied)
        })?;
        let pack = self.pool("objects", &reach);
        Ok(Copies { context: self, permit, filter, reads, reach, pack, ancestry, branch })
    }
}

impl Copies<'_> {
    /// As much of a tree as agents may see.
    pub fn shared(&self, stored: Oid) -> EngineResult<Form> {
        self.context.form(stored, self.context.view(stored, &self.filter, self.reads)?)
    }

    /// Jobs of one `kind` take turns in the same folders.
    pub fn lease(&self, kind: &str) -> EngineResult<Lease> {
        self.context.resources.pools.lease(&self.context.pool(kind, &self.reach), self.context.job)
    }

    pub fn installs(&self) -> String {
        self.context.pool("installs", "")
    }

    /// A runner is sent what a folder itself holds.
    pub fn may_layer(&self) -> bool {
        !self.context.has_runner() && self.context.resources.pools.have_layers()
    }

    /// Whether `view` is of the person's own branch and the commands are theirs, so that no agent has a hand in a job.
    pub fn is_persons_own(&self, view: Form) -> EngineResult<bool> {
        Ok(!self.context.runs_suggestion && view == self.shared(self.context.base_tree()?)?)
    }

    /// A clean checkout of `form`, with what set-up made.
    pub fn contents(&self, form: Form, install: Option<Arc<Install>>) -> Contents<'_> {
        Contents {
            may_layer: self.may_layer(),
            build_caches: if install.is_some() { self.build_caches(false) } else { BuildCaches::Own },
            files: form.files,
            committed: form.committed,
            staged: form.committed,
            ancestry: &self.ancestry,
            pack: PackSource {
                name: &self.pack,
                run: self.context.run,
                tree: self.branch.committed,
                history: self.ancestry.history.map(|(commit, _)| commit),
            },
            git_settings: Vec::new(),
            install,
            keep: &self.context.keep,
        }
    }
}
