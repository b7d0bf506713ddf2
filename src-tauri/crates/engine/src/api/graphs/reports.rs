//! What came of task graphs and delegated tasks.

use std::time::{Duration, Instant};

use nodgate_core::modes::graph;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::runtime::Engine;
use crate::store::graphs;

/// Under the minute that MCP clients give a tool.
const LONGEST_WAIT: Duration = Duration::from_secs(45);

impl Handle<GraphRead> for Engine {
    fn handle(&self, GraphRead { run, wait }: GraphRead) -> Result<GraphReport> {
        if wait {
            let running = |store: &mut crate::runtime::run_store::RunStore| {
                store.run(&run).is_ok_and(|run| run.header.state == RunState::Running)
            };
            self.wait_while(running, Instant::now() + LONGEST_WAIT);
        }
        Ok(self.run(&run, graph::report)?)
    }
}

impl Handle<GraphNodeRead> for Engine {
    fn handle(&self, GraphNodeRead { run, task }: GraphNodeRead) -> Result<Option<NodeReport>> {
        Ok(self.run(&run, |run| graph::node_report(run, &task))?)
    }
}

impl Handle<GraphList> for Engine {
    fn handle(&self, GraphList { project, parent }: GraphList) -> Result<Vec<GraphRunListing>> {
        Ok(self.db(|db| graphs::list(db, &project, &parent))?)
    }
}
