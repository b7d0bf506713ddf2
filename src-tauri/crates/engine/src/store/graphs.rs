//! The runs of task graphs, by the conversation and the larger task that they serve.

use nodgate_protocol::{GraphRunListing, Parentage, ProjectId};
use rusqlite::{Connection, params};

use super::{all, json};
use crate::error::EngineResult;

const LISTED: u32 = 200;

/// Newest first. What `parent` leaves out matches any.
pub fn list(db: &Connection, project: &ProjectId, parent: &Parentage) -> EngineResult<Vec<GraphRunListing>> {
    let sql = "SELECT summary, head ->> '$.origin.graph.label' AS label, head ->> '$.origin.options.thread' AS thread
               FROM runs WHERE project = ?1 AND json_valid(head) AND json_valid(summary) AND head ->> '$.policy.mode' = 'Graph'
               AND (?2 IS NULL OR label = ?2) AND (?3 IS NULL OR thread = ?3) ORDER BY number DESC LIMIT ?4";
    let label = parent.label.as_deref().map(nodgate_core::modes::graph::title);
    all(db, sql, params![project.as_str(), label, parent.thread, LISTED], |row| {
        Ok(GraphRunListing {
            summary: json(row, 0)?,
            parent: Parentage { label: row.get(1)?, thread: row.get(2)? },
        })
    })
}
