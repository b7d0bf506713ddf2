//! The steps from each format of the database to the next. They run once, on opening, so nothing else knows an
//! earlier format. A step works on the JSON as it was stored, and uses none of today's types.

mod pipelines;

use rusqlite_migration::M;

pub fn all() -> Vec<M<'static>> {
    vec![
        M::up(include_str!("0001.sql")),
        M::up(include_str!("0002.sql")),
        M::up_with_hook("", |transaction: &rusqlite::Transaction| Ok(pipelines::migrate(transaction)?)),
        M::up(include_str!("hosts.sql")),
    ]
}
