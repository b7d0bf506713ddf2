//! The status marks that runs write in a plan file. They belong to the run's branch, and until they are committed
//! they are kept on record, so that they are never taken for the person's edits nor carried to another branch.
//!
//! Whoever changes them holds the project's `landing` lock.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use nodgate_core::plan;
use nodgate_core::run::Origin;
use nodgate_protocol::{Error, ErrorCode, PlanStatus, TaskId, text};
use serde::{Deserialize, Serialize};

use super::ProjectContext;
use crate::error::EngineResult;
use crate::git::{Checkout, TaskMark, tree};
use crate::{plans, records};

/// The uncommitted marks of one plan on one branch.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Pending {
    branch: String,
    path: String,
    marks: BTreeMap<TaskId, (PlanStatus, Option<String>)>,
    /// The file does not hold them at present.
    are_off: bool,
}

impl Pending {
    fn listed(&self) -> Vec<TaskMark> {
        self.marks.iter().map(|(task, (status, commit))| (task.clone(), *status, commit.clone())).collect()
    }

    /// The plan as the checked-out commit has it.
    fn committed(&self, checkout: &Checkout) -> EngineResult<Option<String>> {
        let entry = tree::find(checkout, checkout.head()?.peel_to_tree()?.id(), &self.path)?;
        let text = entry.map(|entry| checkout.as_checked_out(&self.path, entry.id)).transpose()?;
        Ok(text.map(|text| String::from_utf8_lossy(&text).into_owned()))
    }

    fn is_all_that_differs(&self, text: &str, committed: &str) -> bool {
        plan::mark_tasks(committed, &self.listed()).is_ok_and(|marked| marked == text)
    }

    /// Marks that the person has changed since, or that are committed, are forgotten.
    fn take_off(&mut self, checkout: &Checkout) -> EngineResult<()> {
        let file = checkout.root().join(&self.path);
        let (Ok(text), Some(committed)) = (plans::load(&file), self.committed(checkout)?) else {
            return Ok(());
        };
        let is_clean = self.is_all_that_differs(&text, &committed);
        let now = statuses(&text);
        let before = statuses(&committed);
        let mut earlier = Vec::new();
        self.marks.retain(|task, (status, _)| {
            // A task that only the file has is saved with its result.
            let was = before
                .get(task.as_str())
                .copied()
                .or((*status == PlanStatus::Wip).then_some(PlanStatus::Todo));
            let was = was.filter(|was| was != status && now.get(task.as_str()) == Some(status));
            earlier.extend(was.map(|was| (task.clone(), was, None)));
            was.is_some()
        });
        plans::update(&file, |latest| match is_clean && latest == text {
            true => Ok(committed.clone()),
            false => plan::mark_tasks(latest, &earlier),
        })?;
        self.are_off = true;
        Ok(())
    }
}

fn statuses(text: &str) -> HashMap<String, PlanStatus> {
    let tasks = plan::read(text).into_iter().flat_map(|plan| plan.tasks);
    tasks.map(|task| (task.key, task.status)).collect()
}

/// A plan that the run's branch does not hold stays where it is through a switch.
fn shows_own_plan(checkout: &Checkout, origin: &Origin, path: &str) -> EngineResult<bool> {
    Ok(checkout.branch()?.as_ref() == Some(&origin.branch)
        || on_branch(checkout, &origin.branch, path).is_none())
}

fn on_branch(checkout: &Checkout, branch: &str, path: &str) -> Option<String> {
    let tree = checkout.find_commit(checkout.tip(branch).ok()?).ok()?.tree_id();
    Some(String::from_utf8_lossy(&tree::read(checkout, tree, path).ok()??).into_owned())
}

impl ProjectContext {
    /// The text of a run's plan, unless another branch's is in its place.
    pub fn agreed_plan(&self, origin: &Origin, path: &str) -> EngineResult<String> {
        let checkout = self.checkout()?;
        let text = plans::load(&self.root().join(path))?;
        if shows_own_plan(&checkout, origin, path)? {
            return Ok(text);
        }
        if origin.start_point.as_ref().map(|start_point| &start_point.checked_out)
            != Some(&checkout.branch()?)
        {
            let message =
                text!("The plan of the branch {branch} is not checked out.", branch = origin.branch);
            return Err(Error::new(ErrorCode::NoBranch, message).into());
        }
        // The run lands on a branch of its own, which knows what is finished there.
        let there = on_branch(&checkout, &origin.branch, path).and_then(|text| plan::read(&text).ok());
        let finished =
            there.into_iter().flat_map(|plan| plan.tasks).filter(|task| task.status == PlanStatus::Done);
        let finished: HashMap<_, _> = finished.map(|task| (task.key, task.title)).collect();
        let same =
            plan::read(&text)?.tasks.into_iter().filter(|task| finished.get(&task.key) == Some(&task.title));
        Ok(plan::mark_tasks(
            &text,
            &same.map(|task| (task.key.into(), PlanStatus::Done, None)).collect::<Vec<_>>(),
        )?)
    }

    /// Puts marks on record, and returns those that are due in the file. None are while another branch's is there.
    pub fn note_marks(
        &self,
        checkout: &Checkout,
        origin: &Origin,
        marks: &[TaskMark],
    ) -> EngineResult<Vec<TaskMark>> {
        let Some(path) = origin.plan() else { return Ok(Vec::new()) };
        let is_shown = shows_own_plan(checkout, origin, path)?;
        // These are part of the changes that the person will commit.
        if origin.options.no_commit {
            return Ok(if is_shown { marks.into() } else { Vec::new() });
        }
        let mut all = self.pending_marks()?;
        let mut own =
            all.extract_if(.., |own| own.branch == origin.branch && own.path == path).next().unwrap_or_else(
                || Pending { branch: origin.branch.clone(), path: path.into(), ..Pending::default() },
            );
        if !is_shown && !own.are_off {
            // A switch in a terminal takes them along.
            let all_marks = own.marks.clone();
            own.take_off(checkout)?;
            own.marks = all_marks;
        }
        own.marks.extend(marks.iter().cloned().map(|(task, status, commit)| (task, (status, commit))));
        let due = match (is_shown, std::mem::replace(&mut own.are_off, !is_shown)) {
            (false, _) => Vec::new(),
            (true, true) => own.listed(),
            (true, false) => marks.into(),
        };
        // One that is back at "to do" must never be written again over what the person makes of it later.
        own.marks.retain(|_, mark| !is_shown || mark.0 != PlanStatus::Todo);
        all.extend(Some(own).filter(|own| !own.marks.is_empty()));
        records::save(&self.marks_file(), &all).map(|()| due)
    }

    /// After a switch of branch in a terminal: takes a run's marks off another branch's plan, or puts them back.
    pub fn follow_switch(&self, origin: &Origin) -> EngineResult<()> {
        let _landing = self.locks.landing.lock();
        let mut all = self.pending_marks()?;
        let is_own = |own: &&mut Pending| own.branch == origin.branch && origin.plan() == Some(&own.path);
        let Some(own) = all.iter_mut().find(is_own) else { return Ok(()) };
        let checkout = self.checkout()?;
        let is_shown = shows_own_plan(&checkout, origin, &own.path)?;
        if is_shown != own.are_off || checkout.ensure_at_rest().is_err() || checkout.branch()?.is_none() {
            return Ok(());
        }
        if is_shown {
            let marks = own.listed();
            plans::update(&self.root().join(&own.path), |text| plan::mark_tasks(text, &marks))?;
            own.marks.retain(|_, mark| mark.0 != PlanStatus::Todo);
            own.are_off = false;
        } else {
            let marks = own.marks.clone();
            own.take_off(&checkout)?;
            // Marks that did not come along are in the person's stash, and come back with it.
            own.are_off &= !std::mem::replace(&mut own.marks, marks).is_empty();
        }
        records::save(&self.marks_file(), &all)
    }

    /// For marks that have been committed, or that only the person's own edits can bring there.
    pub fn forget_marks(&self, origin: &Origin, marks: &[TaskMark]) -> EngineResult<()> {
        let mut all = self.pending_marks()?;
        for own in
            all.iter_mut().filter(|own| own.branch == origin.branch && origin.plan() == Some(&own.path))
        {
            marks.iter().for_each(|mark| _ = own.marks.remove(&mark.0));
        }
        all.retain(|own| !own.marks.is_empty());
        records::save(&self.marks_file(), &all)
    }

    /// The plans that differ from their commit by nothing but marks.
    pub(super) fn only_marked(&self, checkout: &Checkout) -> EngineResult<Vec<String>> {
        let mut paths = Vec::new();
        for own in self.pending_marks()?.into_iter().filter(|own| !own.are_off) {
            if let (Ok(text), Some(committed)) =
                (plans::load(&self.root().join(&own.path)), own.committed(checkout)?)
                && own.is_all_that_differs(&text, &committed)
            {
                paths.push(own.path);
            }
        }
        Ok(paths)
    }

    /// Runs a git command on the person's files without the marks. Afterwards the branch that is checked out has its own.
    pub(crate) fn without_marks(
        &self,
        checkout: &Checkout,
        git_command: impl FnOnce() -> EngineResult<()>,
    ) -> EngineResult<()> {
        let mut all = self.pending_marks()?;
        if all.is_empty() {
            return git_command();
        }
        all.iter_mut().filter(|own| !own.are_off).try_for_each(|own| own.take_off(checkout))?;
        all.retain(|own| !own.marks.is_empty());
        records::save(&self.marks_file(), &all)?;
        let done = git_command();
        let branch = checkout.branch()?;
        for own in all.iter_mut().filter(|own| own.are_off && Some(&own.branch) == branch.as_ref()) {
            let marks = own.listed();
            own.are_off =
                plans::update(&self.root().join(&own.path), |text| plan::mark_tasks(text, &marks)).is_err();
        }
        records::save(&self.marks_file(), &all).and(done)
    }

    fn pending_marks(&self) -> EngineResult<Vec<Pending>> {
        Ok(records::load(&self.marks_file())?.unwrap_or_default())
    }

    fn marks_file(&self) -> PathBuf {
        self.folder.join("marks.json")
    }
}
