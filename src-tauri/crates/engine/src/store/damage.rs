//! Rows that cannot be read. They are looked for when the daemon starts and whenever one is met, and taken out of
//! everyone's way.

use nodgate_core::assignment::Trial;
use nodgate_core::background::BackgroundJob;
use nodgate_core::consent::Grant;
use nodgate_core::inbox::Body;
use nodgate_core::run::{Effect, Run};
use nodgate_protocol::{
    BackgroundJobEvent, EventBody, Item, ItemId, JobId, ProjectId, RunId, RunState, RunSummary, t,
};
use rusqlite::{Connection, params};
use serde::de::DeserializeOwned;

use super::{Json, all, execute, id, json, runs, shipments};
use crate::error::{EngineError, EngineResult};

pub struct DamagedRun {
    pub id: RunId,
    pub project: ProjectId,
    pub error: EngineError,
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
pub fn runs(db: &Connection) -> EngineResult<Vec<DamagedRun>> {
    let sql = "SELECT id, project, summary FROM runs WHERE id IN (
                   SELECT id FROM runs WHERE NOT ended UNION SELECT run FROM jobs
                   UNION SELECT origin FROM items WHERE rank < 0)";
    let wanted: Vec<(RunId, ProjectId, bool)> =
        all(db, sql, [], |row| Ok((id(row, 0)?, id(row, 1)?, json::<RunSummary>(row, 2).is_ok())))?;
    let mut damaged = Vec::new();
    for (run, project, has_summary) in wanted {
        match runs::load(db, &run) {
            Ok(whole) if !has_summary => summarise(db, &whole)?,
            Err(error) if error.is_damage() => damaged.push(DamagedRun {
                open_items: all(
                    db,
                    "SELECT id FROM items WHERE origin = ? AND open",
                    [run.as_str()],
                    |row| id(row, 0),
                )?,
                jobs: all(db, "SELECT id FROM jobs WHERE run = ?", [run.as_str()], |row| id(row, 0))?,
                id: run,
                project,
                error,
            }),
            read => drop(read?),
        }
    }
    Ok(damaged)
}

fn summarise(db: &Connection, run: &Run) -> EngineResult<()> {
    let sql = "UPDATE runs SET summary = ? WHERE id = ?";
    execute(db, sql, params![Json(run.summary()), run.header.id.as_str()]).map(drop)
}

/// Ends a run without reading it. Its rows stay as they are.
pub fn end_run(db: &Connection, run: &RunId) -> EngineResult<()> {
    let sql = "UPDATE runs SET ended = 1, summary = iif(ended OR NOT json_valid(summary), summary,
                   json_set(summary, '$.state', json(?1), '$.ended_at', ?2, '$.consent', NULL)) WHERE id = ?3";
    execute(db, sql, params![Json(RunState::Failed), crate::now(), run.as_str()])?;
    execute(db, "DELETE FROM jobs WHERE run = ?", [run.as_str()]).map(drop)
}

pub fn jobs(db: &Connection) -> EngineResult<Vec<DamagedJob>> {
    let sql = "SELECT jobs.id, run, project, CAST(work AS BLOB) FROM jobs JOIN runs ON runs.id = run";
    let mut jobs = all(db, sql, [], |row| {
        Ok(DamagedJob { id: id(row, 0)?, run: id(row, 1)?, project: id(row, 2)?, row: row.get(3)? })
    })?;
    jobs.retain(|job| serde_json::from_slice::<Effect>(&job.row).is_err());
    Ok(jobs)
}

/// A JSON column whose rows stand alone.
pub struct Column {
    pub table: &'static str,
    name: &'static str,
    /// The rows that are still read, and the project of each, as SQL.
    in_use: &'static str,
    project: &'static str,
    is_whole: fn(&[u8]) -> bool,
    /// Takes the row with this `rowid` out of use.
    retire: &'static str,
    /// What that means for the person.
    pub loss: fn() -> &'static str,
}

pub struct DamagedRow {
    pub rowid: i64,
    pub project: ProjectId,
    pub content: Vec<u8>,
}

fn is<T: DeserializeOwned>(content: &[u8]) -> bool {
    serde_json::from_slice::<T>(content).is_ok()
}

const LATEST_PROJECT: &str = "(SELECT CAST(id AS TEXT) FROM projects ORDER BY opened_at DESC LIMIT 1)";

/// A job's row stays, so that no later job gets its id and its folder.
pub const BACKGROUND_JOBS: Column = Column {
    table: "workloads",
    name: "workload",
    in_use: "project != ''",
    project: "project",
    is_whole: is::<BackgroundJob>,
    retire: "UPDATE workloads SET project = '', active = 0, workload = '{}' WHERE rowid = ?",
    loss: || {
        t!("A long job is no longer listed or watched. If its command was running, it was left running.")
    },
};

pub const COLUMNS: [Column; 6] = [
    BACKGROUND_JOBS,
    Column {
        table: "grants",
        name: "terms",
        in_use: "revoked_at IS NULL",
        project: "project",
        is_whole: is::<Grant>,
        retire: "UPDATE grants SET revoked_at = granted_at WHERE rowid = ?",
        loss: || t!("A grant no longer counts, so you are asked for consent again."),
    },
    Column {
        table: "shipments",
        name: "record",
        in_use: "1",
        project: "project",
        is_whole: is::<shipments::Record>,
        retire: "DELETE FROM shipments WHERE rowid = ?",
        loss: || t!("A shipment is forgotten. Its branch is as it was, and can be shipped again."),
    },
    Column {
        table: "trials",
        name: "trial",
        in_use: "1",
        project: LATEST_PROJECT,
        is_whole: is::<Trial>,
        retire: "DELETE FROM trials WHERE rowid = ?",
        loss: || t!("One attempt is missing from a worker's history."),
    },
    Column {
        table: "workload_events",
        name: "event",
        in_use: "1",
        project: LATEST_PROJECT,
        is_whole: is::<BackgroundJobEvent>,
        retire: "DELETE FROM workload_events WHERE rowid = ?",
        loss: || t!("One line is missing from a long job's timeline."),
    },
    Column {
        table: "events",
        name: "body",
        in_use: "1",
        project: "project",
        is_whole: is::<EventBody>,
        retire: r#"UPDATE events SET body = '{"type": "inbox_changed"}' WHERE rowid = ?"#,
        loss: || t!("One line of progress was not shown."),
    },
];

impl Column {
    pub fn damaged(&self, db: &Connection) -> EngineResult<Vec<DamagedRow>> {
        let Self { table, name, in_use, project, .. } = self;
        let sql = format!("SELECT rowid, {project}, CAST({name} AS BLOB) FROM {table} WHERE {in_use}");
        let mut rows = all(db, &sql, [], |row| {
            Ok(DamagedRow { rowid: row.get(0)?, project: id(row, 1)?, content: row.get(2)? })
        })?;
        rows.retain(|row| !(self.is_whole)(&row.content));
        Ok(rows)
    }

    pub fn retire(&self, db: &Connection, row: &DamagedRow) -> EngineResult<()> {
        execute(db, self.retire, [row.rowid]).map(drop)
    }
}

pub struct DamagedItem {
    /// Made again from its columns, if need be.
    pub item: Item,
    pub body: Option<Body>,
    pub content: Vec<u8>,
}

pub fn items(db: &Connection) -> EngineResult<Vec<DamagedItem>> {
    let sql = "SELECT CAST(item AS BLOB), CAST(body AS BLOB), json_object(
                   'id', id, 'kind', kind, 'type', type, 'project', project, 'thread', nullif(thread, ''),
                   'run', (SELECT id FROM runs WHERE id = origin), 'workload', (SELECT id FROM workloads WHERE id = origin),
                   'open', json(iif(open, 'true', 'false')), 'title', words, 'line', '', 'created_at', ?) FROM items";
    let mut statement = db.prepare(sql)?;
    let mut rows = statement.query([crate::now()])?;
    let mut damaged = Vec::new();
    while let Some(row) = rows.next()? {
        let stored: [Vec<u8>; 2] = [row.get(0)?, row.get(1)?];
        let item = serde_json::from_slice::<Item>(&stored[0]).ok();
        let body = serde_json::from_slice::<Body>(&stored[1]).ok();
        if item.is_some() && body.is_some() {
            continue;
        }
        let mut item = item.map_or_else(|| json(row, 2), Ok)?;
        if let Some(Body::Proposal(proposal)) = &body {
            item.task = Some(proposal.task.clone());
            item.title = proposal.title.as_str().into();
        }
        damaged.push(DamagedItem { item, body, content: stored.join(&b'\n') });
    }
    Ok(damaged)
}

pub fn rewrite_item(db: &Connection, item: &Item, body: &Body) -> EngineResult<()> {
    let sql = "UPDATE items SET item = ?, body = ? WHERE id = ?";
    execute(db, sql, params![Json(item), Json(body), item.id.as_str()]).map(drop)
}
