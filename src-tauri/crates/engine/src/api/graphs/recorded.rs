//! The task graphs that were compiled, each with the assignments that it got. The same text keeps one record.

use std::cmp::Reverse;
use std::path::PathBuf;

use nodgate_core::modes::graph;
use nodgate_core::secrets;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use serde::Deserialize;

use crate::error::EngineResult;
use crate::projects::ProjectContext;
use crate::records;
use crate::runtime::Engine;

const MOST_KEPT: usize = 50;

/// A record, without the parts that are long.
#[derive(Deserialize)]
struct Heading {
    listing: GraphRecordListing,
}

/// Newest first.
fn files(project: &ProjectContext) -> Vec<PathBuf> {
    let entries = project.graph_records().read_dir().into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|ending| ending == "json"));
    files.sort_by_cached_key(|file| Reverse(file.metadata().and_then(|found| found.modified()).ok()));
    files
}

/// Returns the record's id.
pub(super) fn add(
    project: &ProjectContext,
    task_graph: String,
    graph: CompiledGraph,
) -> EngineResult<String> {
    let id = format!("g{:.8}", records::digest(&task_graph)?);
    let goal = secrets::redact(&graph::title(&graph.goal)).into_owned();
    let listing =
        GraphRecordListing { id: id.clone(), at: crate::now(), goal, nodes: graph.nodes.len() as u32 };
    records::keep(
        &project.graph_records().join(format!("{id}.json")),
        &GraphRecord { listing, task_graph, graph },
    )?;
    files(project).iter().skip(MOST_KEPT).for_each(|old| _ = std::fs::remove_file(old));
    Ok(id)
}

impl Handle<GraphRecords> for Engine {
    fn handle(&self, GraphRecords { project }: GraphRecords) -> Result<Vec<GraphRecordListing>> {
        let mut listings = Vec::new();
        for file in files(&*self.project(&project)?) {
            listings.extend(records::kept::<Heading>(&file)?.map(|heading| heading.listing));
        }
        Ok(listings)
    }
}

impl Handle<GraphRecordRead> for Engine {
    fn handle(&self, GraphRecordRead { project, record }: GraphRecordRead) -> Result<GraphRecord> {
        let is_named = |file: &PathBuf| file.file_stem().is_some_and(|stem| stem == record.as_str());
        let file = files(&*self.project(&project)?).into_iter().find(is_named);
        let found = file.map(|file| records::kept(&file)).transpose()?.flatten();
        found.ok_or_else(|| Error::missing(text!("There is no recorded task graph {record}.")))
    }
}
