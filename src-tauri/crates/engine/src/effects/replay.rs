//! Making a revision without an agent, on top of what has landed or been proposed since it was built.

use git2::Oid;
use nodgate_core::lock_files;
use nodgate_core::run::{Input, Outcome, Replay, Suite};
use nodgate_protocol::Failure;

use super::{JobContext, interrupted};
use crate::error::EngineResult;
use crate::git::{additions, diff, tree};
use crate::process::MAIN;
use crate::process::sandbox::{Confinement, NetworkPolicy, quoted};
use crate::sharing::EditLimits;

impl JobContext<'_> {
    pub(super) fn replay(&self, replay: &Replay) -> Result<Outcome, Failure> {
        let base_tree = self.base_tree()?;
        let base = match self.objects.compose(base_tree, &replay.parents)? {
            Ok(base) => base,
            Err(conflict) => return Ok(conflict.into()),
        };
        let Some(revision) = &replay.revision else {
            return Ok(Outcome::Replayed { snapshot: self.freeze(base_tree, base)?, same: false });
        };
        let patch = self.objects.patch(revision)?;
        let additions::Applied { tree, joined, clashing } = additions::apply(&self.objects, patch, base)?;
        let tree = match &replay.suite {
            _ if clashing.is_empty() => Some(tree),
            Some(suite) => self.refresh_lock_files(suite, tree, &clashing)?,
            None => None,
        };
        let Some(tree) = tree else { return Ok(Outcome::Conflict { parent: None, paths: clashing }) };
        self.note_settled(joined, clashing)?;
        let same = diff::same(&self.objects, patch, (base, tree))?;
        Ok(Outcome::Replayed { snapshot: self.freeze(base, tree)?, same })
    }

    pub(super) fn note_settled(&self, joined: Vec<String>, refreshed: Vec<String>) -> EngineResult<()> {
        if joined.is_empty() && refreshed.is_empty() {
            return Ok(());
        }
        self.runtime.report(self.run, Input::Settled { job: self.job.clone(), joined, refreshed })
    }

    /// `stored` with these lock files as their tools write them for its manifests. The tools get what set-up does.
    fn refresh_lock_files(
        &self,
        suite: &Suite,
        stored: Oid,
        paths: &[String],
    ) -> Result<Option<Oid>, Failure> {
        let step = |path: &String| {
            Some(format!(
                "(cd {} && {})",
                quoted(&format!("./{}", tree::parent(path))),
                lock_files::refresh(path)?
            ))
        };
        let steps: Option<Vec<_>> = paths.iter().map(step).collect();
        let (Some(steps), Some(setup), true) = (steps, &suite.install, cfg!(unix)) else { return Ok(None) };
        // What it did under the last daemon is in a folder that may since have been used again.
        if self.has_started(MAIN) {
            return Err(interrupted());
        }
        let permit = self.permit(&suite.grant)?;
        let copies = self.copies(&permit, &[], None)?;
        let view = copies.shared(stored)?;
        let mut folder = copies.lease("reader")?;
        folder.hold(&self.objects, &copies.contents(view, None))?;
        folder.distrust();
        let exit = self.process(MAIN, || {
            let registry_tokens = permit.choices().registry_tokens.clone();
            let confinement =
                Confinement { registry_tokens, ..self.confinement(&folder, NetworkPolicy::Door) };
            permit.command(setup, &steps.join(" && "), confinement, self.limits()?.check_seconds)
        })?;
        self.note_connections(MAIN, setup, &exit)?;
        if !exit.succeeded() {
            return Ok(None);
        }
        let survey = folder.survey(&self.objects, view.files)?;
        let mut edits = folder.changes(&self.objects, survey)?.edits;
        edits.retain(|edit| paths.contains(&edit.path));
        let limits = EditLimits { writes: &[], protected: &[], filter: &copies.filter, credentials: &[] };
        let shared = self.project.view(&self.objects, stored, &copies.filter, &[])?;
        let (tree, refused) = shared.admit(&self.objects, stored, &folder.root(), &edits, &limits)?;
        Ok(refused.sentences.is_empty().then_some(tree))
    }
}
