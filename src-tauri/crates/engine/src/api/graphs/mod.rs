//! Task graphs: compiling one against the workers and their history as they are now.

mod import;
mod profiles;
mod recorded;
mod reports;
pub(crate) mod staff;
mod start;

use nodgate_core::modes::graph;
use nodgate_core::modes::graph::{Compiled, Surroundings};
use nodgate_core::paths::Place;
use nodgate_core::words;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use serde_json::Value;

use self::staff::Staff;
use crate::error::EngineResult;
use crate::projects::ProjectContext;
use crate::runtime::Engine;

/// The part of the path that exists decides, since the rest may be made later.
pub fn escapes(project: &ProjectContext, path: &str) -> bool {
    let path = project.root().join(path);
    path.ancestors()
        .find_map(|part| dunce::canonicalize(part).ok())
        .is_none_or(|real| !real.starts_with(project.root()))
}

/// Where the workers would not get what the person sees in the project.
fn surprises(project: &ProjectContext, compiled: &Compiled) -> Vec<String> {
    let mut absent = compiled.sources();
    absent.retain(|path| project.root().join(path).symlink_metadata().is_err());
    // A repository that cannot be read is refused when the run starts.
    let mut edits = project.checkout().and_then(|checkout| checkout.edited_files()).unwrap_or_default();
    edits.retain(|path| compiled.shares(path));
    let absent =
        (!absent.is_empty()).then(|| t!("Not in the project: {absent}.", absent = words::list(&absent)));
    let edits = (!edits.is_empty()).then(|| {
        t!("Workers get these as last committed, without your edits: {edits}.", edits = words::list(&edits))
    });
    absent.into_iter().chain(edits).collect()
}

impl Engine {
    fn compile(
        &self,
        project: &ProjectContext,
        document: Value,
        staff: &Staff,
        staffing: &Staffing,
    ) -> EngineResult<Result<Compiled, Vec<GraphProblem>>> {
        let checks = project.checks()?;
        let here = Surroundings { applicants: &staff.applicants, pins: &staffing.pins, checks: &checks };
        let place = Place { root: project.root(), escapes: &|path| escapes(project, path) };
        let lost = project.lost_workers(&self.home)?;
        Ok(graph::read(document, &place).map(|valid| {
            let mut compiled = graph::compile(valid, &here);
            compiled.view.warnings.extend(surprises(project, &compiled));
            for problem in compiled.problems.iter_mut().take(1) {
                problem.message.extend(lost.iter().flat_map(|sentence| [" ", sentence]));
            }
            compiled
        }))
    }

    /// `weigh` gives further warnings.
    fn preview_graph(
        &self,
        project: &ProjectContext,
        document: Value,
        staffing: &Staffing,
        options: &RunOptions,
        weigh: impl FnOnce(Compiled) -> EngineResult<Vec<String>>,
    ) -> EngineResult<Compilation> {
        let staff = self.staff(project, staffing, options)?;
        let compiled = match self.compile(project, document, &staff, staffing)? {
            Ok(compiled) => compiled,
            Err(problems) => return Ok(Compilation { problems, graph: None, record: None }),
        };
        let mut view = compiled.view.clone();
        let problems = compiled.problems.clone();
        if !staff.missing.is_empty() {
            let missing = words::list(&staff.missing);
            view.warnings.push(t!("Not installed here, and so left out of a real run: {missing}."));
        }
        view.warnings.extend(weigh(compiled)?);
        Ok(Compilation { problems, graph: Some(view), record: None })
    }
}

impl Handle<GraphCompile> for Engine {
    fn handle(&self, request: GraphCompile) -> Result<Compilation> {
        let GraphCompile { project, task_graph, staffing, external_policy } = request;
        let project = self.project(&project)?;
        let text = task_graph.as_str().map_or_else(|| format!("{task_graph:#}"), str::to_owned);
        let options = RunOptions { external_policy, ..RunOptions::default() };
        let mut compilation =
            self.preview_graph(&project, task_graph, &staffing, &options, |_| Ok(Vec::new()))?;
        if let Some(graph) = compilation.graph.as_ref().filter(|_| compilation.problems.is_empty()) {
            compilation.record = Some(recorded::add(&project, text, graph.clone())?);
        }
        Ok(compilation)
    }
}
