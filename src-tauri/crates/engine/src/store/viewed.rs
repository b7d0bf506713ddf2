//! The files of a task's change that the person has looked at, each with the revision that they saw.

use std::collections::HashMap;

use nodgate_protocol::{CommitId, RunId, TaskId};
use rusqlite::{Connection, params};

use super::{all, execute, id};
use crate::error::EngineResult;

pub fn set(
    db: &Connection,
    run: &RunId,
    task: &TaskId,
    path: &str,
    seen: Option<&CommitId>,
) -> EngineResult<()> {
    let run = run.as_str();
    let task = task.as_str();
    match seen {
        Some(seen) => execute(
            db,
            "INSERT OR REPLACE INTO viewed VALUES (?, ?, ?, ?)",
            params![run, task, path, seen.as_str()],
        ),
        None => execute(db, "DELETE FROM viewed WHERE run = ? AND task = ? AND path = ?", [run, task, path]),
    }
    .map(drop)
}

pub fn of_task(db: &Connection, run: &RunId, task: &TaskId) -> EngineResult<HashMap<String, CommitId>> {
    let sql = "SELECT path, revision FROM viewed WHERE run = ? AND task = ?";
    Ok(all(db, sql, [run.as_str(), task.as_str()], |row| Ok((row.get(0)?, id(row, 1)?)))?
        .into_iter()
        .collect())
}
