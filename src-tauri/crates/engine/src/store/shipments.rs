//! The branches that are being shipped. Shipping one again replaces its row.

use nodgate_protocol::{CommitId, ProjectId, RunId, ShipmentRequest};
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::{Json, all, execute, json};
use crate::error::EngineResult;

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub title: String,
    pub branch: String,
    pub trunk: String,
    /// The trunk's tip, and the branch's, when its run began.
    pub base: CommitId,
    pub start: CommitId,
    /// The run that tests and reviews it, once that has started.
    pub run: Option<RunId>,
    /// The earlier run whose work it is.
    pub source: Option<RunId>,
    pub warnings: Vec<String>,
    pub pushed: Option<(CommitId, ShipmentRequest)>,
}

pub fn save(db: &Connection, project: &ProjectId, record: &Record) -> EngineResult<()> {
    let sql = "INSERT OR REPLACE INTO shipments VALUES (?, ?, ?)";
    execute(db, sql, params![project.as_str(), record.branch, Json(record)]).map(drop)
}

pub fn remove(db: &Connection, project: &ProjectId, branch: &str) -> EngineResult<()> {
    execute(db, "DELETE FROM shipments WHERE project = ? AND branch = ?", [project.as_str(), branch])
        .map(drop)
}

pub fn of_branch(db: &Connection, project: &ProjectId, branch: &str) -> EngineResult<Option<Record>> {
    let sql = "SELECT record FROM shipments WHERE project = ? AND branch = ?";
    Ok(all(db, sql, [project.as_str(), branch], |row| json(row, 0))?.pop())
}

pub fn latest(db: &Connection, project: &ProjectId) -> EngineResult<Option<Record>> {
    let sql = "SELECT record FROM shipments WHERE project = ? ORDER BY rowid DESC LIMIT 1";
    Ok(all(db, sql, [project.as_str()], |row| json(row, 0))?.pop())
}
