//! Stored consent. A revoked grant is kept as a record but is never returned.

use nodgate_core::consent::{Grant, ParentTask};
use nodgate_protocol::{GrantId, GrantView, ProjectId, RunId, t};
use rusqlite::{Connection, params};

use super::{Json, all, execute, id, json, named};
use crate::error::EngineResult;

/// The label of the larger task that a grant was given for.
const LABEL: &str = "iif(json_valid(terms), terms ->> '$.scope.parent_task.label', NULL)";
/// The grant that a run holds, which may have been given for another.
const HELD: &str = "SELECT CAST(iif(json_valid(head), head ->> '$.grant', NULL) AS INTEGER) FROM runs";

/// A grant for a larger task covers a new run if it was given after this.
fn lapsed_by() -> i64 {
    crate::now() - ParentTask::HOURS * 3_600_000
}

/// `owner` is the run or the background job that it is for.
pub fn insert(
    db: &Connection,
    project: &ProjectId,
    owner: &impl ToString,
    grant: &Grant,
) -> EngineResult<GrantId> {
    let sql = "INSERT INTO grants (project, run, remembered, granted_at, terms) VALUES (?, ?, ?, ?, ?)";
    execute(
        db,
        sql,
        params![project.as_str(), owner.to_string(), grant.choices.remember, crate::now(), Json(grant)],
    )?;
    Ok(db.last_insert_rowid().to_string().into())
}

pub fn get(db: &Connection, grant: &GrantId) -> EngineResult<Option<Grant>> {
    let sql = "SELECT terms FROM grants WHERE id = ? AND revoked_at IS NULL";
    Ok(all(db, sql, [grant.as_str()], |row| json(row, 0))?.pop())
}

/// The grants that could cover a run, newest first: its own, the project's remembered ones, and those of the
/// larger task with this `label`.
pub fn available(
    db: &Connection,
    project: &ProjectId,
    run: &RunId,
    label: Option<&str>,
) -> EngineResult<Vec<(GrantId, Grant)>> {
    let sql = format!(
        "SELECT CAST(id AS TEXT), terms FROM grants WHERE project = ?1 AND revoked_at IS NULL
           AND (remembered OR run = ?2 OR id IN ({HELD} WHERE runs.id = ?2) OR (granted_at > ?3 AND {LABEL} = ?4))
         ORDER BY grants.id DESC"
    );
    all(db, &sql, params![project.as_str(), run.as_str(), lapsed_by(), label], |row| {
        Ok((id(row, 0)?, json(row, 1)?))
    })
}

pub fn in_force(db: &Connection, project: &ProjectId) -> EngineResult<Vec<GrantView>> {
    let sql = format!(
        "SELECT CAST(id AS TEXT), project, granted_at, remembered, terms FROM grants
               WHERE project = ? AND revoked_at IS NULL
                 AND (remembered OR run IN (SELECT id FROM runs WHERE NOT ended)
                      OR run IN (SELECT id FROM workloads WHERE active)
                      OR id IN ({HELD} WHERE NOT ended)
                      OR (granted_at > ? AND {LABEL} NOTNULL)) ORDER BY grants.id DESC"
    );
    all(db, &sql, params![project.as_str(), lapsed_by()], |row| {
        let covers = json::<Grant>(row, 4)?.describe();
        Ok(GrantView {
            id: id(row, 0)?,
            project: id(row, 1)?,
            granted_at: row.get(2)?,
            remembered: row.get(3)?,
            covers,
        })
    })
}

/// The earlier grants that the same run was given go with it, or their jobs would carry on.
pub fn revoke(db: &Connection, grant: &GrantId) -> EngineResult<ProjectId> {
    let sql = "UPDATE grants SET revoked_at = coalesce(revoked_at, ?1)
               WHERE id <= ?2 AND run = (SELECT run FROM grants WHERE id = ?2) RETURNING project";
    named(
        db,
        sql,
        params![crate::now(), grant.as_str()],
        || t!("There is no grant {grant}."),
        |row| id(row, 0),
    )
}
