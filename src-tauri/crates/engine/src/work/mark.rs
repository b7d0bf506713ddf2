//! Status markers in the plan file, and their one commit when a run ends.

use std::cell::Cell;

use nodgate_core::plan;
use nodgate_core::run::Mark;

use super::Bench;
use crate::fault::Fallible;
use crate::git::tree::{self, Entry};
use crate::{crash, plans};

impl Bench<'_> {
    pub(super) fn mark(&self, mark: &Mark) -> Fallible<()> {
        let Some(path) = self.origin.plan() else { return Ok(()) };
        let change = Cell::default();
        plans::update(&self.site.root().join(path), |text| {
            plan::mark_tasks(text, &mark.marks)
                .inspect(|marked| change.set((text.to_owned(), marked.clone())))
        })?;
        if let Some(watch) = self.engine.plan_watches.lock().get(self.run) {
            let (old, new) = change.take();
            watch.overlook(old, new);
        }
        if mark.commit { self.commit_markers(mark, path) } else { Ok(()) }
    }

    /// Commits the file only if the markers are all that sets it apart from the branch. Otherwise they
    /// stay in it, for the person to commit with their own edits.
    fn commit_markers(&self, mark: &Mark, path: &str) -> Fallible<()> {
        let (checkout, branch) = (&self.checkout, &self.origin.branch);
        let _landing = self.site.landing.lock();
        if checkout.branch()?.as_ref() != Some(branch) || checkout.ensure_at_rest().is_err() {
            return Ok(());
        }
        let tip = checkout.tip(branch)?;
        let onto = self.vault.tree_of(tip)?;
        let Some(committed) = tree::find(&self.vault, onto, path)? else { return Ok(()) };
        let saved = plans::load(&checkout.root().join(path))?;
        let marked = Entry { id: checkout.store(path, saved.as_bytes())?, ..committed };
        // Compared as git stores them, whatever line ends the person's checkout uses.
        let before = self.vault.find_blob(committed.id)?;
        let expected =
            plan::mark_tasks(&String::from_utf8_lossy(before.content()), &mark.marks).unwrap_or_default();
        let staged = checkout.staged(path)?;
        if marked == committed
            || checkout.find_blob(marked.id)?.content() != expected.as_bytes()
            || (staged != Some(committed.id) && staged != Some(marked.id))
        {
            return Ok(());
        }
        let tree = tree::edit(checkout, onto, [(path, Some(marked))])?;
        let subject = format!("Mark finished tasks in {path}");
        let message = self.engine.run(self.run, |run| run.head.setup.convention.subject(&subject))? + "\n";
        let commit = checkout.commit_tree(tree, &[tip], &message)?;
        // Staged first: a crash in between leaves a state from which this runs again to the same end.
        checkout.stage(path, marked)?;
        crash::point(format_args!("markers-staged"));
        checkout.move_branch(branch, tip, commit).map(drop)
    }
}
