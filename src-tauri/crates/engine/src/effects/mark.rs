//! Status markers in the plan file, and their one commit when a run ends.

use std::cell::Cell;

use nodgate_core::plan;
use nodgate_core::run::MarkerWrite;
use nodgate_protocol::{Error, ErrorCode, Result, text};

use super::{BRANCH_MOVES, JobContext};
use crate::error::EngineResult;
use crate::git::tree::Entry;
use crate::git::{Checkout, Marks, TaskMark};
use crate::{crash, plans};

impl JobContext<'_> {
    pub(super) fn mark(&self, mark: &MarkerWrite) -> EngineResult<()> {
        let Some(path) = self.origin.plan() else { return Ok(()) };
        // A long plan is slow to read, and no landing should wait for that.
        let text = plans::load(&self.checkout.root().join(path)).ok();
        let drafted = text.and_then(|text| Some((plan::mark_tasks(&text, &mark.marks).ok()?, text)));
        let _landing = self.project.locks.landing.lock();
        let due = self.project.note_marks(&self.checkout, &self.origin, &mark.marks)?;
        if !due.is_empty() {
            self.write_plan(&self.checkout, path, |text| match &drafted {
                Some((marked, original)) if original == text && due == mark.marks => Ok(marked.clone()),
                _ => plan::mark_tasks(text, &due),
            })?;
        }
        if mark.commit { self.commit_marks(path, &mark.marks) } else { Ok(()) }
    }

    fn write_plan(
        &self,
        checkout: &Checkout,
        path: &str,
        edit: impl Fn(&str) -> Result<String>,
    ) -> EngineResult<()> {
        let change = Cell::default();
        plans::update(&checkout.root().join(path), |text| {
            edit(text).inspect(|marked| change.set((text.to_owned(), marked.clone())))
        })?;
        if checkout.root() == self.project.root() {
            let (old, new) = change.take();
            self.runtime.wrote_plan(self.run, old, new);
        }
        Ok(())
    }

    /// The commit goes on the run's branch and holds the marks alone. The person's other edits stay as they are.
    fn commit_marks(&self, path: &str, marks: &[TaskMark]) -> EngineResult<()> {
        let checkout = &self.checkout;
        let branch = &self.origin.branch;
        let showing = checkout.showing(branch)?;
        checkout.ensure_not_being_rebased(branch)?;
        if showing.as_ref().is_some_and(|showing| showing.ensure_at_rest().is_err()) {
            return Ok(());
        }
        let (titled, convention) = self.runtime.run(self.run, |run| {
            let titled = |mark: &TaskMark| Some((mark.clone(), run.task(&mark.0)?.spec.plan.title.clone()));
            (marks.iter().filter_map(titled).collect(), run.header.setup.convention.clone())
        })?;
        let titled = Marks { path, titled };
        for _ in 0..BRANCH_MOVES {
            let tip = checkout.tip(branch)?;
            let commit = checkout.commit_marks(tip, &titled, &convention)?;
            let Some(committed) = checkout.plan_in(commit, path)?.filter(|_| commit != tip) else {
                return self.project.forget_marks(&self.origin, marks);
            };
            // The branch moves last: a crash before leaves a state from which this runs again to the same end.
            if let Some(showing) = &showing {
                if showing.root() != self.project.root() {
                    self.write_plan(showing, path, |text| plan::mark_tasks(text, marks))?;
                }
                if let Some(id) = showing.staged(path)? {
                    let is_as_committed = checkout.plan_in(tip, path)?.is_some_and(|plan| plan.id == id);
                    let staged = Entry { id, ..committed };
                    showing.stage(
                        path,
                        if is_as_committed { committed } else { checkout.marked(staged, &titled)? },
                    )?;
                }
            }
            crash::point(format_args!("markers-staged"));
            if checkout.move_branch(branch, tip, commit)? {
                return self.project.forget_marks(&self.origin, marks);
            }
        }
        Err(Error::new(ErrorCode::NotLanded, text!("The branch {branch} kept moving.")).into())
    }
}
