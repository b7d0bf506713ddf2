//! Running the person's commit hooks on a tree, by a real `git commit` in the sandbox.

use git2::Oid;
use nodgate_core::run::Suite;
use nodgate_protocol::Failure;

use super::commands::Ran;
use super::copies::Copies;
use super::interrupted;
use crate::git::hooks::{self, Committed};
use crate::git::{Hooks, tree};
use crate::process::sandbox::NetworkPolicy;
use crate::sharing::EditLimits;
use crate::workspace::Contents;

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
        let context = self.context;
        let objects = &context.objects;
        // What a hook did under the last daemon is in a folder that may since have been used again.
        if context.has_started(process) {
            return Err(interrupted());
        }
        let mut subject = self.subject(draft.tree)?;
        // The repository also holds the parent, and the person's own hooks.
        subject.is_private = true;
        let mut folder = self.lease_for(&subject)?;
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
            committed: context.whole(draft.onto)?.committed,
            git_settings: hooks.settings(&objects.source.config),
            ..self.contents(subject.form, install)
        };
        self.populate(&subject, &mut folder, &contents)?;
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
        self.remove_extras(&subject, &folder)?;

        // A hook can run an agent's code, so its edits are held to an agent's limits.
        let filter = &self.permit.filter();
        let limits = EditLimits {
            writes: &[],
            protected: &context.protected(),
            filter,
            credentials: &[],
            saw_withheld: true,
        };
        let view = context.project.view(objects, draft.tree, filter, &[])?;
        let (tree, refused) = view.admit(objects, draft.tree, &root, &edits, &limits)?;
        let message = committed.map_or_else(|| draft.message.to_owned(), |committed| committed.message);
        Ok(Ok(Hooked { ran, tree, message, is_whole: refused.is_empty() }))
    }
}
