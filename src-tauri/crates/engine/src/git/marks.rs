//! The commit that marks a plan's tasks.

use git2::Oid;
use nodgate_core::commit_message::Convention;
use nodgate_core::plan;
use nodgate_protocol::{PlanStatus, TaskId};

use super::Checkout;
use super::tree::{self, Entry};
use crate::error::EngineResult;

const SUBJECT: &str = "Mark finished tasks in";

/// Marks, each with the title that its task had.
pub struct Marks<'a> {
    pub path: &'a str,
    pub titled: Vec<(TaskMark, String)>,
}

impl Checkout {
    /// A stored version of the plan with the marks. An id that stands for other words there is passed over.
    pub fn marked(&self, plan: Entry, marks: &Marks) -> EngineResult<Entry> {
        let blob = self.find_blob(plan.id)?;
        let read =
            std::str::from_utf8(blob.content()).ok().and_then(|text| Some((text, plan::read(text).ok()?)));
        let Some((text, read)) = read else { return Ok(plan) };
        let titles: std::collections::HashMap<_, _> =
            read.tasks.iter().map(|task| (task.key.as_str(), &task.title)).collect();
        let same = marks.titled.iter().filter(|(mark, title)| titles.get(mark.0.as_str()) == Some(&title));
        let marked = plan::mark_tasks(text, &same.map(|(mark, _)| mark.clone()).collect::<Vec<_>>())?;
        Ok(Entry { id: self.blob(marked.as_bytes())?, ..plan })
    }

    pub fn plan_in(&self, commit: Oid, path: &str) -> EngineResult<Option<Entry>> {
        Ok(tree::find(self, self.find_commit(commit)?.tree_id(), path)?.filter(|entry| entry.is_file()))
    }

    /// A commit on top of `tip` that changes nothing but the marks, or `tip` if it has them or lacks the plan.
    pub fn commit_marks(&self, tip: Oid, marks: &Marks, convention: &Convention) -> EngineResult<Oid> {
        let Some(committed) = self.plan_in(tip, marks.path)? else { return Ok(tip) };
        let marked = self.marked(committed, marks)?;
        if marked == committed {
            return Ok(tip);
        }
        let tree = tree::edit(self, self.find_commit(tip)?.tree_id(), [(marks.path, Some(marked))])?;
        self.commit_tree(tree, &[tip], &(convention.subject(&format!("{SUBJECT} {}", marks.path)) + "\n"))
    }

    pub(super) fn is_commit_of_marks(&self, commit: &git2::Commit) -> bool {
        let subject = String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).to_lowercase();
        let (Some((_, path)), Ok(parent)) = (subject.split_once(&SUBJECT.to_lowercase()), commit.parent(0))
        else {
            return false;
        };
        let changes = tree::changes(self, Some(parent.tree_id()), Some(commit.tree_id())).unwrap_or_default();
        matches!(&changes[..], [only] if only.path.to_lowercase() == path.trim())
    }
}

/// A task, its status, and the commit that it landed as.
pub type TaskMark = (TaskId, PlanStatus, Option<String>);
