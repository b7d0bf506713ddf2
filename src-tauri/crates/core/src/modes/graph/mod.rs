//! Task graphs, in the format of c4harness's version-1 proposals: reading one, giving each node a worker
//! and a pipeline, and reporting what came of it.
//!
//! Reading reports every fault with its JSON path. No model is called before a graph runs.

mod compile;
mod document;
mod node;

mod outline;
mod report;
mod rules;
mod shape;
mod tasks;

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use nodgate_protocol::{Error, ErrorCode, GraphProblem, t};
use serde_json::Value;

pub use self::compile::{Compiled, Surroundings, compile};
use self::document::TaskGraph;
pub use self::document::schema;
use self::node::NodeSpec;
pub use self::node::policy;
pub use self::report::{node_report, report};

pub use self::outline::{Outline, delegation};

pub use self::tasks::title;
use crate::paths::Place;
use crate::words;

/// The id under which the combined result is shown.
pub const ROOT: &str = "all";
pub const MOST_BYTES: usize = 10 << 20;
pub const MOST_NODES: usize = 10_000;
const MOST_PROBLEMS: usize = 1000;

/// A task graph that broke no rule.
#[derive(Debug)]
pub struct Valid {
    graph: TaskGraph,
    /// The nodes' positions, each after those that it depends on.
    order: Vec<usize>,
}

/// `document` is the JSON value, or a string that holds its text.
pub fn read(document: Value, place: &Place) -> Result<Valid, Vec<GraphProblem>> {
    let mut problems = Problems::default();
    let graph = parse(document).inspect_err(|fault| problems.add("$", fault)).ok();
    let valid = graph.and_then(|document| shape::read(document, &mut problems)).map(|mut graph| {
        problems.misshapen = problems.paths.clone();
        Valid { order: rules::check(&mut graph, place, &mut problems), graph }
    });
    valid.filter(|_| problems.found.is_empty()).ok_or(problems.found)
}

fn parse(document: Value) -> Result<Value, String> {
    if document.as_str().map_or_else(|| document.to_string().len(), str::len) > MOST_BYTES {
        return Err(t!("is larger than {megabytes} MB", megabytes = MOST_BYTES >> 20));
    }
    let document: Value = match document {
        Value::String(text) => serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| t!("is not JSON: {cause}"))?,
        value => value,
    };
    match document["nodes"].as_array() {
        Some(nodes) if nodes.len() > MOST_NODES => {
            Err(t!("has {count} nodes; the limit is {MOST_NODES}", count = nodes.len()))
        }
        _ => Ok(document),
    }
}

pub fn refusal(problems: &[GraphProblem]) -> Error {
    let lines: String =
        problems.iter().map(|problem| format!("\n{}: {}", problem.path, problem.message)).collect();
    Error::new(
        ErrorCode::PlanInvalid,
        t!("The task graph has {problems}:{lines}", problems = words::count(problems.len(), "problem")),
    )
    .hint(t!("Correct it and try again."))
}

/// At most one for each path, and none that only follows from a fault of shape.
#[derive(Default)]
struct Problems {
    found: Vec<GraphProblem>,
    paths: BTreeSet<String>,
    misshapen: BTreeSet<String>,
}

impl Problems {
    fn add(&mut self, path: impl Into<String>, message: impl Into<String>) {
        let path = path.into();
        let follows = path.match_indices(['.', '[']).any(|(end, _)| self.misshapen.contains(&path[..end]));
        if follows || self.found.len() > MOST_PROBLEMS || !self.paths.insert(path.clone()) {
            return;
        }
        self.found.push(match self.found.len() {
            MOST_PROBLEMS => {
                GraphProblem { path: "$".into(), message: t!("has more problems than these").into() }
            }
            _ => GraphProblem { path, message: message.into() },
        });
    }

    fn any_within(&self, path: &str) -> bool {
        self.paths.range(path.to_owned()..).next().is_some_and(|next| next.starts_with(path))
    }
}
