//! Rows that cannot be read. They are looked for when the daemon starts, and taken out of everyone's way.

use nodgate_core::run::{Run, Work};
use nodgate_protocol::{ItemId, JobId, ProjectId, RunId, RunState, RunSummary};
use rusqlite::{Connection, params};

use super::{Json, all, execute, id, json, runs};
use crate::fault::{Fallible, Fault};

pub struct DamagedRun {
    pub id: RunId,
    pub project: ProjectId,
    pub fault: Fault,
    pub open_items: Vec<ItemId>,
    pub jobs: Vec<JobId>,
}

pub struct DamagedJob {
    pub id: JobId,
    pub run: RunId,
    pub project: ProjectId,
    pub row: Vec<u8>,
}

/// Those of the runs that something still hangs on. A run whose summary alone is damaged gets a new one.
pub fn runs(db: &Connection) -> Fallible<Vec<DamagedRun>> {
    let sql = "SELECT id, project, summary FROM runs WHERE id IN (
                   SELECT id FROM runs WHERE NOT ended UNION SELECT run FROM jobs
                   UNION SELECT origin FROM items WHERE rank < 0)";
    let wanted: Vec<(RunId, ProjectId, bool)> =
        all(db, sql, [], |row| Ok((id(row, 0)?, id(row, 1)?, json::<RunSummary>(row, 2).is_ok())))?;
    let mut damaged = Vec::new();
    for (run, project, has_summary) in wanted {
        match runs::load(db, &run) {
            Ok(whole) if !has_summary => summarise(db, &whole)?,
            Err(fault) if fault.is_damage() => damaged.push(DamagedRun {
                open_items: all(
                    db,
                    "SELECT id FROM items WHERE origin = ? AND open",
                    [run.as_str()],
                    |row| id(row, 0),
                )?,
                jobs: all(db, "SELECT id FROM jobs WHERE run = ?", [run.as_str()], |row| id(row, 0))?,
                id: run,
                project,
                fault,
            }),
            read => drop(read?),
        }
    }
    Ok(damaged)
}

fn summarise(db: &Connection, run: &Run) -> Fallible<()> {
    let sql = "UPDATE runs SET summary = ? WHERE id = ?";
    execute(db, sql, params![Json(run.summary()), run.head.id.as_str()]).map(drop)
}

/// Ends a run without reading it. Its rows stay as they are.
pub fn end_run(db: &Connection, run: &RunId) -> Fallible<()> {
    let sql = "UPDATE runs SET ended = 1, summary = iif(ended OR NOT json_valid(summary), summary,
                   json_set(summary, '$.state', json(?1), '$.ended_at', ?2, '$.consent', NULL)) WHERE id = ?3";
    execute(db, sql, params![Json(RunState::Failed), crate::now(), run.as_str()])?;
    execute(db, "DELETE FROM jobs WHERE run = ?", [run.as_str()]).map(drop)
}

pub fn jobs(db: &Connection) -> Fallible<Vec<DamagedJob>> {
    let sql = "SELECT jobs.id, run, project, CAST(work AS BLOB) FROM jobs JOIN runs ON runs.id = run";
    let mut jobs = all(db, sql, [], |row| {
        Ok(DamagedJob { id: id(row, 0)?, run: id(row, 1)?, project: id(row, 2)?, row: row.get(3)? })
    })?;
    jobs.retain(|job| serde_json::from_slice::<Work>(&job.row).is_err());
    Ok(jobs)
}
