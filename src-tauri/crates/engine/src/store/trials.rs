//! The history that assignment learns from: attempts that were verified, or failed by the worker's own fault.

use nodgate_core::assignment::Trial;
use nodgate_core::run::TurnResult;
use nodgate_protocol::Worker;
use rusqlite::{Connection, params};

use super::{Json, all, execute, json};
use crate::error::EngineResult;

/// Older attempts are forgotten, so a worker that lost its assignments gets another chance.
const REMEMBERED_MS: i64 = 90 * 24 * 3_600_000;
const LATEST: u32 = 200;

/// Another model under the same id starts afresh.
pub fn recent(db: &Connection, worker: &Worker) -> EngineResult<Vec<Trial>> {
    let sql = "SELECT trial FROM trials WHERE worker = ? AND model IS ? AND at > ? ORDER BY at DESC LIMIT ?";
    all(db, sql, params![worker.id.as_str(), worker.model, crate::now() - REMEMBERED_MS, LATEST], |row| {
        json(row, 0)
    })
}

/// Its tokens and cost come from the usage log.
pub fn record(db: &Connection, TurnResult { job, worker, trial }: &TurnResult) -> EngineResult<()> {
    let sql = "SELECT nullif(input + output, 0), dollars FROM receipts WHERE job = ?";
    let used = all(db, sql, [job.as_str()], |row| Ok((row.get::<_, Option<i64>>(0)?, row.get(1)?)))?;
    let (tokens, dollars) = used.first().copied().unwrap_or_default();
    let trial = Trial { tokens: tokens.map(i64::unsigned_abs), dollars, ..trial.clone() };
    let values = params![job.as_str(), worker.id.as_str(), worker.model, crate::now(), Json(trial)];
    execute(db, "INSERT OR IGNORE INTO trials VALUES (?, ?, ?, ?, ?)", values).map(drop)
}
