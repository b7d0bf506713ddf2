//! The ids that a plan's tasks have had. One comes back only with a title that it had before, as when a deletion
//! is undone; any other new task gets a free one.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use nodgate_core::plan;
use nodgate_protocol::{ProjectId, Result};

use crate::error::EngineResult;
use crate::plans::{load, locate, past};
use crate::projects::ProjectContext;
use crate::records;
use crate::runtime::Engine;
use crate::store::runs;

/// Each id, with a title that it has had.
#[derive(Default)]
pub(super) struct UsedIds(HashSet<(String, String)>);

/// The tasks that were deleted in Nodgate, by plan.
type Deleted = BTreeMap<String, BTreeSet<(String, String)>>;

/// The id and the title of each task that has an id.
pub(super) fn tasks_in(text: &str) -> Vec<(String, String)> {
    let tasks = plan::read(text).into_iter().flat_map(|plan| plan.tasks);
    tasks.filter_map(|task| Some((task.id?, task.title))).collect()
}

/// The tasks of `text` whose ids `other` lacks.
pub(super) fn tasks_only_in(text: &str, other: &str) -> Vec<(String, String)> {
    let shared: HashSet<_> = tasks_in(other).into_iter().map(|(id, _)| id).collect();
    tasks_in(text).into_iter().filter(|(id, _)| !shared.contains(id)).collect()
}

pub(super) fn note_deleted(
    project: &ProjectContext,
    path: &str,
    tasks: Vec<(String, String)>,
) -> EngineResult<()> {
    if tasks.is_empty() {
        return Ok(());
    }
    let mut deleted: Deleted = records::kept(&project.deleted_tasks_file())?.unwrap_or_default();
    deleted.entry(path.to_owned()).or_default().extend(tasks);
    records::keep(&project.deleted_tasks_file(), &deleted)
}

impl UsedIds {
    /// `text`, in which no task that the `saved` one lacks has the id of another.
    pub fn keep_apart(&self, saved: &str, text: String) -> Result<String> {
        if self.0.is_empty() {
            return Ok(text);
        }
        let mut taken: HashSet<_> = self.0.iter().map(|(id, _)| id.clone()).collect();
        for task in tasks_in(&text).iter().filter(|task| self.0.contains(task)) {
            taken.remove(&task.0);
        }
        plan::with_unused_ids(saved, &text, &taken)
    }
}

impl Engine {
    /// Those that are saved, deleted, committed, archived or in a run.
    pub(super) fn used_ids(&self, project: &ProjectContext, path: &str) -> Result<UsedIds> {
        let file = project.root().join(path);
        let mut used: HashSet<_> = past::recorded_texts(&file).flat_map(|text| tasks_in(&text)).collect();
        used.extend(tasks_in(&load(&file)?));
        used.extend(self.db(|db| runs::task_titles(db, &project.record.id, path))?);
        let deleted: Option<Deleted> = records::kept(&project.deleted_tasks_file())?;
        used.extend(deleted.and_then(|mut deleted| deleted.remove(path)).unwrap_or_default());
        Ok(UsedIds(used))
    }

    /// The ids that no task that Nodgate adds to a plan may get.
    pub(super) fn used_task_ids(&self, project: &ProjectId, plan: &str) -> Result<HashSet<String>> {
        let project = self.project(project)?;
        let used = self.used_ids(&project, &locate(project.root(), Some(plan))?)?;
        Ok(used.0.into_iter().map(|(id, _)| id).collect())
    }
}
