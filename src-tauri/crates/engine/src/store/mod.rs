//! The one SQLite file. A step's new state, events, Inbox items and jobs are written in one transaction
//! that reaches the disk before anything acts on them.

pub mod background_jobs;
pub mod calls;
pub mod contracts;
pub mod damage;
pub mod events;
pub mod grants;
pub mod graphs;
pub mod hosts;
pub mod inbox;
pub mod items;
mod migrations;
pub mod projects;
pub mod receipts;
pub mod runs;
pub mod shipments;
pub mod trials;
pub mod viewed;

use std::path::Path;
use std::time::Duration;

use nodgate_protocol::{Error, ErrorCode, Text, text};
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSql, ToSqlOutput, ValueRef};
use rusqlite::{Connection, Params, Row};
use rusqlite_migration::Migrations;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::EngineResult;

/// How long a result that must not be lost waits before it is offered again.
pub const RETRY: Duration = Duration::from_secs(2);

pub fn open(file: &Path) -> EngineResult<Connection> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorCode::DataUnreadable, text!("Nodgate's database could not be opened: {cause}.")).hint(
            text!("It was left as it is. To start afresh, move {file} elsewhere.", file = file.display()),
        )
    };
    let mut db = Connection::open(file).map_err(|cause| unreadable(&cause))?;
    let version: u32 =
        db.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(|cause| unreadable(&cause))?;
    let migrations = migrations::all();
    if version as usize > migrations.len() {
        let error = Error::new(
            ErrorCode::DataUnreadable,
            text!("Your data was saved by a newer version of Nodgate."),
        );
        return Err(error.hint(text!("Install the newer version again. The data was left as it is.")).into());
    }
    let backup = file.with_extension(format!("format-{version}.backup"));
    if version > 0 && (version as usize) < migrations.len() && !backup.exists() {
        db.execute("VACUUM INTO ?", [backup.to_string_lossy()])?;
    }
    db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")?;
    db.busy_timeout(Duration::from_secs(60))?;
    db.set_prepared_statement_cache_capacity(64);
    Migrations::new(migrations).to_latest(&mut db).map_err(|cause| unreadable(&cause))?;
    Ok(db)
}

/// For a write that a step is about to follow, which then takes it to the disk along with its own.
pub fn before_a_step<T>(db: &Connection, write: impl FnOnce() -> EngineResult<T>) -> EngineResult<T> {
    db.pragma_update(None, "synchronous", "NORMAL")?;
    let written = write();
    db.pragma_update(None, "synchronous", "FULL")?;
    written
}

/// A value in a JSON column.
struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let text = Text::storing(|| serde_json::to_string(&self.0));
        Ok(text.map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))?.into())
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Json).map_err(|cause| FromSqlError::Other(cause.into()))
    }
}

fn json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    Ok(row.get::<_, Json<T>>(column)?.0)
}

fn id<T: From<String>>(row: &Row, column: usize) -> rusqlite::Result<T> {
    Ok(row.get::<_, String>(column)?.into())
}

fn execute(db: &Connection, sql: &str, params: impl Params) -> EngineResult<usize> {
    Ok(db.prepare_cached(sql)?.execute(params)?)
}

fn all<T>(
    db: &Connection,
    sql: &str,
    params: impl Params,
    read: fn(&Row) -> rusqlite::Result<T>,
) -> EngineResult<Vec<T>> {
    Ok(db.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
}

/// For a query that always gives a row.
fn one<T>(
    db: &Connection,
    sql: &str,
    params: impl Params,
    read: fn(&Row) -> rusqlite::Result<T>,
) -> EngineResult<T> {
    Ok(db.prepare_cached(sql)?.query_row(params, read)?)
}

/// For a record that was named by its id. `absent` is the error's message when there is none.
fn named<T>(
    db: &Connection,
    sql: &str,
    params: impl Params,
    absent: impl FnOnce() -> String,
    read: fn(&Row) -> rusqlite::Result<T>,
) -> EngineResult<T> {
    Ok(all(db, sql, params, read)?.pop().ok_or_else(|| Error::missing(absent()))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_or_damaged_database_is_refused_and_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let newer = folder.path().join("newer");
        let damaged = folder.path().join("damaged");
        open(&newer).unwrap().pragma_update(None, "user_version", 999).unwrap();
        std::fs::write(&damaged, "not a database ".repeat(100)).unwrap();

        for file in [newer, damaged] {
            let before = std::fs::read(&file).unwrap();
            assert_eq!(open(&file).unwrap_err().0.code, ErrorCode::DataUnreadable);
            assert_eq!(std::fs::read(&file).unwrap(), before);
        }
    }
}
