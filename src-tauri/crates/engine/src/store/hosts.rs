//! The hosts that the person was asked about, and where commands connected.

use nodgate_protocol::{CommandReceipt, ProjectId, RunId};
use rusqlite::{Connection, params};

use super::{Json, all, execute, json};
use crate::error::EngineResult;

fn owner(run: Option<&RunId>) -> &str {
    run.map_or("", RunId::as_str)
}

/// Those that are allowed for the whole project, and for `run` if there is one.
pub fn allowed(db: &Connection, project: &ProjectId, run: Option<&RunId>) -> EngineResult<Vec<String>> {
    let sql =
        "SELECT DISTINCT host FROM hosts WHERE project = ? AND run IN ('', ?) AND allowed ORDER BY host";
    all(db, sql, [project.as_str(), owner(run)], |row| row.get(0))
}

/// Those that a run has asked about, each with its answer if it has one.
pub fn asked(db: &Connection, project: &ProjectId, run: &RunId) -> EngineResult<Vec<(String, Option<bool>)>> {
    let sql = "SELECT host, allowed FROM hosts WHERE project = ? AND run = ?";
    all(db, sql, [project.as_str(), run.as_str()], |row| Ok((row.get(0)?, row.get(1)?)))
}

/// Without a `run`, it holds for the whole project. An answer of `None` is still awaited.
pub fn set(
    db: &Connection,
    project: &ProjectId,
    run: Option<&RunId>,
    host: &str,
    allowed: Option<bool>,
) -> EngineResult<()> {
    let sql = "INSERT OR REPLACE INTO hosts (project, run, host, allowed) VALUES (?, ?, ?, ?)";
    execute(db, sql, params![project.as_str(), owner(run), host, allowed]).map(drop)
}

/// Takes back every yes to it. Returns whether there was one.
pub fn forget(db: &Connection, project: &ProjectId, host: &str) -> EngineResult<bool> {
    Ok(execute(db, "DELETE FROM hosts WHERE project = ? AND host = ? AND allowed", [project.as_str(), host])?
        > 0)
}

/// A job that is carried out again does not store its receipt twice.
pub fn keep_receipt(db: &Connection, run: &RunId, receipt: &CommandReceipt) -> EngineResult<()> {
    let sql = "INSERT OR IGNORE INTO connections (process, run, receipt) VALUES (?, ?, ?)";
    execute(db, sql, params![receipt.job.as_str(), run.as_str(), Json(receipt)]).map(drop)
}

pub fn receipts(db: &Connection, run: &RunId) -> EngineResult<Vec<CommandReceipt>> {
    all(db, "SELECT receipt FROM connections WHERE run = ? ORDER BY rowid", [run.as_str()], |row| {
        json(row, 0)
    })
}
