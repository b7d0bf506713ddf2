//! What each agent turn was given, and what it used.

use nodgate_core::consent::Filter;
use nodgate_protocol::{JobId, Receipt, Role, RunId, TaskId, t};
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::{Json, all, execute, json, named};
use crate::error::EngineResult;

/// The files of a turn: the view of `tree` through `filter`.
#[derive(Serialize, Deserialize)]
pub struct GivenFiles {
    pub tree: String,
    pub filter: Filter,
}

pub fn insert(db: &Connection, run: &RunId, receipt: &Receipt, given: &GivenFiles) -> EngineResult<()> {
    let sql = "INSERT OR REPLACE INTO receipts (job, run, task, receipt, given) VALUES (?, ?, ?, ?, ?)";
    let job = receipt.job.as_str();
    let task = receipt.task.as_str();
    execute(db, sql, params![job, run.as_str(), task, Json(receipt), Json(given)]).map(drop)
}

pub fn update(db: &Connection, job: &JobId, change: impl FnOnce(&mut Receipt)) -> EngineResult<()> {
    let sql = "SELECT receipt FROM receipts WHERE job = ?";
    let mut receipt =
        named(db, sql, [job.as_str()], || t!("There is no receipt for {job}."), |row| json(row, 0))?;
    change(&mut receipt);
    let sql = "UPDATE receipts SET receipt = ? WHERE job = ?";
    execute(db, sql, params![Json(receipt), job.as_str()]).map(drop)
}

/// A run's receipts, or those of one of its tasks, oldest first.
pub fn list(db: &Connection, run: &RunId, task: Option<&TaskId>) -> EngineResult<Vec<Receipt>> {
    let sql = "SELECT receipt FROM receipts WHERE run = ?1 AND (?2 IS NULL OR task = ?2) ORDER BY number";
    all(db, sql, params![run.as_str(), task.map(TaskId::as_str)], |row| json(row, 0))
}

pub fn given(db: &Connection, job: &JobId) -> EngineResult<(RunId, GivenFiles)> {
    let sql = "SELECT run, given FROM receipts WHERE job = ?";
    named(
        db,
        sql,
        [job.as_str()],
        || t!("There is no receipt for {job}."),
        |row| Ok((super::id(row, 0)?, json(row, 1)?)),
    )
}

/// How many milliseconds each of a task's finished turns took, oldest first, and whether it was a builder's.
pub fn durations(db: &Connection, run: &RunId, task: &TaskId) -> EngineResult<Vec<(i64, bool)>> {
    let sql =
        "SELECT millis, role = ? FROM receipts WHERE run = ? AND task = ? AND millis NOTNULL ORDER BY number";
    all(db, sql, params![Json(Role::Builder), run.as_str(), task.as_str()], |row| {
        Ok((row.get(0)?, row.get(1)?))
    })
}
