//! The repositories that have been opened.

use std::path::Path;

use nodgate_protocol::{Classification, Project, ProjectId, t};
use rusqlite::{Connection, Row, params};

use super::{Json, all, execute, json, named, one};
use crate::error::EngineResult;

fn project(row: &Row) -> rusqlite::Result<Project> {
    let path: String = row.get(1)?;
    let name =
        Path::new(&path).file_name().map_or_else(|| path.clone(), |name| name.to_string_lossy().into());
    Ok(Project {
        id: row.get::<_, i64>(0)?.to_string().into(),
        name,
        path,
        sample: row.get(2)?,
        classification: json(row, 3)?,
    })
}

/// Adds the project or finds it again. One that was once the sample stays the sample.
pub fn open(db: &Connection, path: &str, sample: bool) -> EngineResult<Project> {
    let sql = "INSERT INTO projects (path, sample, opened_at) VALUES (?1, ?2, ?3)
               ON CONFLICT (path) DO UPDATE SET opened_at = ?3, sample = sample OR ?2 RETURNING id, path, sample, class";
    one(db, sql, params![path, sample, crate::now()], project)
}

pub fn get(db: &Connection, id: &ProjectId) -> EngineResult<Project> {
    named(
        db,
        "SELECT id, path, sample, class FROM projects WHERE id = ?",
        [id.as_str()],
        || t!("There is no project {id}."),
        project,
    )
}

/// Returns `false`, and changes nothing, if another project has that path.
pub fn relocate(db: &Connection, id: &ProjectId, path: &str) -> EngineResult<bool> {
    Ok(execute(db, "UPDATE OR IGNORE projects SET path = ? WHERE id = ?", [path, id.as_str()])? == 1)
}

pub fn classify(db: &Connection, id: &ProjectId, class: Classification) -> EngineResult<Project> {
    execute(db, "UPDATE projects SET class = ? WHERE id = ?", params![Json(class), id.as_str()])?;
    get(db, id)
}

pub fn list(db: &Connection) -> EngineResult<Vec<Project>> {
    all(db, "SELECT id, path, sample, class FROM projects ORDER BY opened_at DESC", [], project)
}
