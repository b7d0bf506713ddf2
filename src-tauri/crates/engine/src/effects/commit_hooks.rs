//! Running the person's commit hooks on a tree, by a real `git commit` in the sandbox.
//!
//! A hook can run an agent's code. So its edits are held to an agent's limits, and those that it made with anything
//! withheld in reach are never taken: it makes them again on the agents' view.

use git2::Oid;
use nodgate_core::run::Suite;
use nodgate_protocol::Failure;

use super::commands::{Ran, Subject};
use super::copies::{Copies, Form};
use super::interrupted;
use crate::git::hooks::{self, Committed};
use crate::git::{Hooks, tree};
use crate::process::sandbox::NetworkPolicy;
use crate::sharing::EditLimits;
use crate::workspace::{Contents, Edit, Lease};

/// A commit that is about to be made.
pub(super) struct Draft<'a> {
    /// The trees of its parent and of itself.
    pub onto: Oid,
    pub tree: Oid,
    pub message: &'a str,
}

pub(super) struct Hooked {
    pub ran: Ran,
    /// The tree and the message as the hooks left them.
    pub tree: Oid,
    pub message: String,
    /// None of their edits had to be left out.
    pub is_whole: bool,
}

/// What every run of the hooks on one draft has in common.
struct Setting<'a> {
    hooks: &'a Hooks,
    suite: &'a Suite,
    draft: &'a Draft<'a>,
    launched: &'a dyn Fn(),
}

/// One run of the hooks, and the folder that holds its edits.
struct Commit {
    ran: Ran,
    message: String,
    edits: Vec<Edit>,
    folder: Lease,
}

impl Copies<'_> {
    /// If set-up fails, that is what is returned.
    pub fn run_hooks(
        &self,
        hooks: &Hooks,
        suite: &Suite,
        draft: &Draft,
        process: &str,
        launched: &dyn Fn(),
    ) -> Result<Result<Hooked, Ran>, Failure> {
        let objects = &self.context.objects;
        let whole = self.subject(draft.tree)?;
        let parent = self.subject(draft.onto)?;
        let sees_withheld = whole.is_private || parent.is_private;
        let setting = Setting { hooks, suite, draft, launched };
        // The repository also holds the person's own hooks, so no check has these folders.
        let mut commit = match self.commit(&setting, &whole, parent.form, "private", process)? {
            Ok(commit) => commit,
            Err(failed) => return Ok(Err(failed)),
        };
        if sees_withheld && !commit.edits.is_empty() {
            let view = self.shared_subject(draft.tree)?;
            let again =
                match self.commit(&setting, &view, parent.view, "hooks", &format!("{process}-shared"))? {
                    Ok(again) => again,
                    Err(failed) => return Ok(Err(failed)),
                };
            commit = Commit { edits: again.edits, folder: again.folder, ..commit };
        }

        let filter = &self.filter;
        let limits =
            EditLimits { writes: &[], protected: &self.context.protected(), filter, credentials: &[] };
        let view = self.context.project.view(objects, draft.tree, filter, &[])?;
        let (tree, refused) =
            view.admit(objects, draft.tree, &commit.folder.root(), &commit.edits, &limits)?;
        Ok(Ok(Hooked {
            ran: commit.ran,
            tree,
            message: commit.message,
            is_whole: refused.sentences.is_empty(),
        }))
    }

    /// Commits `subject` onto `parent`, in a folder of the `pool`.
    fn commit(
        &self,
        &Setting { hooks, suite, draft, launched }: &Setting,
        subject: &Subject,
        parent: Form,
        pool: &str,
        process: &str,
    ) -> Result<Result<Commit, Ran>, Failure> {
        let context = self.context;
        let objects = &context.objects;
        // What a hook did under the last daemon is in a folder that may since have been used again.
        if context.has_started(process) {
            return Err(interrupted());
        }
        let mut folder = self.lease(pool)?;
        let install = match self.install(
            suite.install.as_deref(),
            subject.view,
            &mut folder,
            &format!("{process}-setup"),
        )? {
            Ok(install) => install,
            Err(failed) => return Ok(Err(failed)),
        };
        let contents = Contents {
            committed: parent.committed,
            git_settings: hooks.settings(&objects.source.config),
            ..self.contents_of(subject, install)
        };
        self.populate(subject, &mut folder, &contents)?;
        let root = folder.root();
        hooks.copy_into(&root, objects, subject.form.files, draft.message)?;
        folder.distrust();
        context.launch(process, || {
            let confinement = context.confinement(&folder, NetworkPolicy::from_flag(suite.network));
            self.permit.command(&hooks.listed(), hooks::SCRIPT, confinement, context.limits()?.check_seconds)
        })?;
        launched();
        let ran = context.ran(process.to_owned(), &hooks.listed(), &context.exit(process)?)?;

        // A hook that refuses may have mended files, as formatters do, for the next try to commit.
        let committed = Committed::read(&root).filter(|_| ran.result.passed);
        let given = folder.baseline(subject.form.files).ok_or_else(interrupted)?;
        let mut edits = Vec::new();
        let survey = folder.survey(objects, given)?;
        for edit in folder.patch(objects, survey, draft.tree)?.edits {
            let is_tracked = tree::find(objects, subject.form.files, &edit.path)?.is_some();
            let counts = match &committed {
                Some(committed) => edit.file.is_none() || committed.files.contains(&edit.path),
                None => edit.file.is_some() && is_tracked,
            };
            edits.extend(counts.then_some(edit));
        }
        self.remove_extras(subject, &folder)?;
        let message = committed.map_or_else(|| draft.message.to_owned(), |committed| committed.message);
        Ok(Ok(Commit { ran, message, edits, folder }))
    }
}
