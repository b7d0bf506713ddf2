//! Background jobs and their timelines.

use nodgate_core::background::{BackgroundJob, Output};
use nodgate_protocol::{BackgroundJobEvent, BackgroundJobId, EventBody, ProjectId, t};
use rusqlite::{Connection, params};

use super::{Json, all, events, execute, id, items, json, named, one};
use crate::error::EngineResult;

pub fn next_id(db: &Connection) -> EngineResult<BackgroundJobId> {
    one(db, "SELECT 'j' || (coalesce(max(number), 0) + 1) FROM workloads", [], |row| id(row, 0))
}

pub fn load(db: &Connection, background_job: &BackgroundJobId) -> EngineResult<BackgroundJob> {
    let sql = "SELECT workload FROM workloads WHERE id = ?";
    named(db, sql, [background_job.as_str()], || t!("There is no job {background_job}."), |row| json(row, 0))
}

pub fn save(db: &Connection, background_job: &BackgroundJob, output: &Output) -> EngineResult<()> {
    let id = background_job.id.as_str();
    let project = &background_job.project;
    let sql = "INSERT INTO workloads (id, project, active, workload) VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT (id) DO UPDATE SET active = ?3, workload = ?4";
    execute(db, sql, params![id, project.as_str(), background_job.is_active(), Json(background_job)])?;
    for event in &output.events {
        execute(db, "INSERT INTO workload_events (workload, event) VALUES (?, ?)", params![id, Json(event)])?;
    }
    let changed = output.items.iter().map(|change| items::apply(db, change));
    for item in changed.chain(output.lapsed.iter().map(|item| items::lapse(db, item))) {
        events::append_item(db, item?)?;
    }
    events::append_to_project(
        db,
        project,
        &EventBody::BackgroundJobChanged { background_job: background_job.id.clone() },
    )
}

/// Those with a process: the command, or a call to the observer.
pub fn active(db: &Connection) -> EngineResult<Vec<BackgroundJob>> {
    all(db, "SELECT workload FROM workloads WHERE active ORDER BY number", [], |row| json(row, 0))
}

/// The running ones, and then the latest.
pub fn list(db: &Connection, project: Option<&ProjectId>, limit: u32) -> EngineResult<Vec<BackgroundJob>> {
    let of = if project.is_some() { "project = ?1" } else { "?1 IS NULL AND project != ''" };
    let sql = format!("SELECT workload FROM workloads WHERE {of} ORDER BY active DESC, number DESC LIMIT ?2");
    let mut listed: Vec<BackgroundJob> =
        all(db, &sql, params![project.map(ProjectId::as_str), limit], |row| json(row, 0))?;
    listed.sort_by_key(|background_job| (background_job.ended.is_some(), -background_job.started_at));
    Ok(listed)
}

/// Those that were over by `time`, and of which nothing is unread.
pub fn settled_before<Id: From<String>>(db: &Connection, time: i64) -> EngineResult<Vec<Id>> {
    let sql = "SELECT id FROM workloads WHERE NOT active AND iif(json_valid(workload), workload ->> '$.ended.at', NULL) <= ?
               AND NOT EXISTS (SELECT 1 FROM items WHERE origin = workloads.id AND open)";
    all(db, sql, [time], |row| id(row, 0))
}

/// The last `limit`, oldest first.
pub fn timeline(
    db: &Connection,
    background_job: &BackgroundJobId,
    limit: u32,
) -> EngineResult<Vec<BackgroundJobEvent>> {
    let sql = "SELECT event FROM workload_events WHERE workload = ? ORDER BY number DESC LIMIT ?";
    let mut events = all(db, sql, params![background_job.as_str(), limit], |row| json(row, 0))?;
    events.reverse();
    Ok(events)
}
