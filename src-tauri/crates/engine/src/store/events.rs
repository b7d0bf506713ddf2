//! The numbered events that clients follow.

use nodgate_protocol::{Event, EventBody, Item, ProjectId, RunId};
use rusqlite::{Connection, params};

use super::{Json, all, execute, id, json, one};
use crate::error::EngineResult;

const KEPT: i64 = 10_000;

pub fn append(db: &Connection, project: &ProjectId, run: &RunId, body: &EventBody) -> EngineResult<()> {
    insert(db, project, Some(run), body)
}

/// For what belongs to no run.
pub fn append_to_project(db: &Connection, project: &ProjectId, body: &EventBody) -> EngineResult<()> {
    insert(db, project, None, body)
}

pub fn append_item(db: &Connection, item: Item) -> EngineResult<()> {
    insert(db, &item.project.clone(), item.run.clone().as_ref(), &EventBody::ItemChanged { item })
}

fn insert(db: &Connection, project: &ProjectId, run: Option<&RunId>, body: &EventBody) -> EngineResult<()> {
    let sql = "INSERT INTO events (at, project, run, body) VALUES (?, ?, ?, ?)";
    execute(db, sql, params![crate::now(), project.as_str(), run.map(RunId::as_str), Json(body)]).map(drop)
}

pub fn latest(db: &Connection) -> EngineResult<i64> {
    one(db, "SELECT coalesce(max(seq), 0) FROM events", [], |row| row.get(0))
}

/// The next few events after `seq`.
pub fn after(db: &Connection, seq: i64) -> EngineResult<Vec<Event>> {
    all(
        db,
        "SELECT seq, at, project, run, body FROM events WHERE seq > ? ORDER BY seq LIMIT 256",
        [seq],
        |row| {
            Ok(Event {
                seq: row.get(0)?,
                at: row.get(1)?,
                project: id(row, 2)?,
                run: row.get::<_, Option<String>>(3)?.map(RunId::from),
                body: json(row, 4)?,
            })
        },
    )
}

pub fn prune(db: &Connection) -> EngineResult<()> {
    execute(db, "DELETE FROM events WHERE seq <= (SELECT max(seq) FROM events) - ?", [KEPT]).map(drop)
}
