//! What a project's earlier contract tasks left: their numbers and their contracts.

use nodgate_core::run::Task;
use nodgate_protocol::{ProjectId, TaskId};
use rusqlite::{Connection, params};

use super::{all, json, one};
use crate::error::EngineResult;

/// The highest number that a task has had, or that a live autonomous session may still give one.
pub fn last_number(db: &Connection, project: &ProjectId) -> EngineResult<u32> {
    let sql = "SELECT coalesce(max(number), 0) FROM (
                 SELECT CAST(substr(task ->> '$.spec.plan.id', 6) AS INTEGER) AS number
                 FROM runs JOIN tasks ON tasks.run = runs.id
                 WHERE project = ?1 AND json_valid(head) AND json_valid(task) AND head ->> '$.policy.mode' = 'Contract'
                 UNION ALL
                 SELECT (task ->> '$.spec.pipeline.kind.Strategise.first') - 1
                      + (task ->> '$.spec.pipeline.kind.Strategise.limits.max_tasks_per_session')
                 FROM runs JOIN tasks ON tasks.run = runs.id WHERE project = ?1 AND NOT ended AND json_valid(task))";
    one(db, sql, [project.as_str()], |row| row.get(0))
}

/// That task, or else the latest, if its contract was agreed.
pub fn agreed(db: &Connection, project: &ProjectId, task: Option<&TaskId>) -> EngineResult<Option<Task>> {
    let sql = "SELECT task FROM runs JOIN tasks ON tasks.run = runs.id
               WHERE project = ?1 AND json_valid(task) AND (?2 ISNULL OR task ->> '$.spec.plan.id' = ?2)
                 AND (task ->> '$.drafting' = 'Agreed' OR task ->> '$.spec.blueprint' NOTNULL)
               ORDER BY runs.number DESC, position DESC LIMIT 1";
    Ok(all(db, sql, params![project.as_str(), task.map(TaskId::as_str)], |row| json(row, 0))?.pop())
}

/// That task, if it was only to be built, and was.
pub fn unoffered(db: &Connection, project: &ProjectId, task: &TaskId) -> EngineResult<Option<Task>> {
    let sql = "SELECT task FROM runs JOIN tasks ON tasks.run = runs.id
               WHERE project = ?1 AND json_valid(head) AND json_valid(task) AND task ->> '$.spec.plan.id' = ?2
                 AND head ->> '$.policy.pipeline.delivery' = 'Keep' AND task -> '$.phase.Done' NOTNULL";
    Ok(all(db, sql, [project.as_str(), task.as_str()], |row| json(row, 0))?.pop())
}
