//! Runs, their tasks and their unfinished jobs. A step writes only the tasks that it changed.

use std::collections::HashSet;

use nodgate_core::run::{Job, Output, Run};
use nodgate_protocol::{EventBody, JobId, ProjectId, RunId, RunSummary, Timestamp, t};
use rusqlite::{Connection, params};

use super::{Json, all, events, execute, id, items, json, named, one};
use crate::error::EngineResult;

const LISTED: u32 = 200;

pub struct Unfinished {
    pub run: RunId,
    pub job: Job,
    pub killed: bool,
}

pub fn next_number(db: &Connection) -> EngineResult<u32> {
    one(db, "SELECT coalesce(max(number), 0) + 1 FROM runs", [], |row| row.get(0))
}

pub fn load(db: &Connection, run: &RunId) -> EngineResult<Run> {
    let head = named(
        db,
        "SELECT head FROM runs WHERE id = ?",
        [run.as_str()],
        || t!("There is no run {run}."),
        |row| json(row, 0),
    )?;
    let tasks = all(db, "SELECT task FROM tasks WHERE run = ? ORDER BY position", [run.as_str()], |row| {
        json(row, 0)
    })?;
    Ok(Run::restore(head, tasks))
}

pub fn save(db: &Connection, run: &Run, output: &Output) -> EngineResult<()> {
    let header = &run.header;
    let id = run.header.id.as_str();
    let project = &header.origin.project;
    let sql = "INSERT INTO runs (number, id, project, ended, summary, head)
               VALUES (CAST(substr(?1, 2) AS INTEGER), ?1, ?2, ?3, ?4, ?5)
               ON CONFLICT DO UPDATE SET ended = ?3, summary = ?4, head = ?5";
    execute(
        db,
        sql,
        params![id, project.as_str(), header.state.has_ended(), Json(run.summary()), Json(header)],
    )?;
    for &at in &output.changed {
        execute(
            db,
            "INSERT OR REPLACE INTO tasks VALUES (?, ?, ?)",
            params![id, usize::from(at) as i64, Json(&run.tasks[at])],
        )?;
    }
    for job in &output.start {
        execute(
            db,
            "INSERT INTO jobs (id, run, work) VALUES (?, ?, ?)",
            params![job.id.as_str(), id, Json(&job.effect)],
        )?;
    }
    output.turn_results.iter().try_for_each(|tried| super::trials::record(db, tried))?;
    for job in &output.kill {
        execute(db, "UPDATE jobs SET killed = 1 WHERE id = ?", [job.as_str()])?;
    }
    for change in &output.items {
        events::append(db, project, &header.id, &EventBody::ItemChanged { item: items::apply(db, change)? })?;
    }
    output.events.iter().try_for_each(|body| events::append(db, project, &header.id, body))
}

pub fn finish_job(db: &Connection, job: &JobId) -> EngineResult<()> {
    execute(db, "DELETE FROM jobs WHERE id = ?", [job.as_str()]).map(drop)
}

pub fn unfinished_jobs(db: &Connection) -> EngineResult<Vec<Unfinished>> {
    all(db, "SELECT run, id, work, killed FROM jobs", [], |row| {
        Ok(Unfinished {
            run: id(row, 0)?,
            job: Job { id: id(row, 1)?, effect: json(row, 2)? },
            killed: row.get(3)?,
        })
    })
}

pub fn is_killing(db: &Connection, run: &RunId) -> EngineResult<bool> {
    one(db, "SELECT EXISTS (SELECT 1 FROM jobs WHERE run = ? AND killed)", [run.as_str()], |row| row.get(0))
}

pub fn live(db: &Connection) -> EngineResult<Vec<RunSummary>> {
    all(db, "SELECT summary FROM runs WHERE NOT ended", [], |row| json(row, 0))
}

pub fn list(db: &Connection, project: Option<&ProjectId>) -> EngineResult<Vec<RunSummary>> {
    let sql = match project {
        Some(_) => "SELECT summary FROM runs WHERE project = ?1 ORDER BY number DESC LIMIT ?2",
        None => "SELECT summary FROM runs ORDER BY number DESC LIMIT ?2",
    };
    let rows = all(db, sql, params![project.map(ProjectId::as_str), LISTED], |row| Ok(json(row, 0)))?;
    let readable = rows.into_iter().filter_map(|summary| {
        summary
            .inspect_err(|cause| tracing::error!(%cause, "a run is not listed, as its record is damaged"))
            .ok()
    });
    Ok(readable.collect())
}

pub fn conversations(db: &Connection, project: &ProjectId) -> EngineResult<Vec<RunSummary>> {
    let sql = "SELECT summary FROM runs
               WHERE project = ? AND iif(json_valid(summary), summary ->> 'is_conversation', NULL)
               ORDER BY number DESC LIMIT ?";
    all(db, sql, params![project.as_str(), LISTED], |row| json(row, 0))
}

/// The id and the title of every task that a run of this plan has had.
pub fn task_titles(db: &Connection, project: &ProjectId, plan: &str) -> EngineResult<Vec<(String, String)>> {
    let sql = "SELECT DISTINCT iif(json_valid(task), task ->> '$.spec.plan.id', NULL),
                               iif(json_valid(task), task ->> '$.spec.plan.title', NULL)
               FROM runs JOIN tasks ON tasks.run = runs.id
               WHERE project = ? AND iif(json_valid(head), head ->> '$.origin.source.Plan', NULL) = ?";
    let tasks = all(db, sql, [project.as_str(), plan], |row| {
        Ok(row.get::<_, Option<String>>(0)?.zip(row.get::<_, Option<String>>(1)?))
    })?;
    Ok(tasks.into_iter().flatten().collect())
}

/// The runs that ended by `time` and have no open decision.
pub fn settled_before(db: &Connection, time: Timestamp) -> EngineResult<HashSet<RunId>> {
    let sql =
        "SELECT id FROM runs WHERE ended AND iif(json_valid(summary), summary ->> 'ended_at', NULL) <= ?
               EXCEPT SELECT item ->> 'run' FROM items WHERE rank < 0";
    Ok(all(db, sql, [time], |row| id(row, 0))?.into_iter().collect())
}

/// A cancelled run has ended, yet its finished proposals can still be approved.
pub fn with_open_proposals(db: &Connection, project: &ProjectId) -> EngineResult<Vec<RunId>> {
    let sql = "SELECT DISTINCT item ->> 'run' FROM items WHERE project = ? AND rank < 0 AND item ->> 'kind' = 'proposal'";
    all(db, sql, [project.as_str()], |row| id(row, 0))
}

/// The project's runs that ask the person for any decision.
pub fn with_open_decisions(db: &Connection, project: &ProjectId) -> EngineResult<Vec<RunId>> {
    let sql = "SELECT DISTINCT item ->> 'run' FROM items WHERE project = ? AND rank < 0 AND item ->> 'run' NOT NULL";
    all(db, sql, [project.as_str()], |row| id(row, 0))
}
