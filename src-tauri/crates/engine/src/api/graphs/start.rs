//! Running a task graph or one delegated task. A graph is compiled afresh, so it never runs on an old assignment.

use std::collections::HashMap;
use std::path::PathBuf;

use git2::Oid;
use nodgate_core::modes::graph;
use nodgate_core::modes::graph::Compiled;
use nodgate_core::paths;
use nodgate_core::paths::Place;
use nodgate_core::run::{GraphOrigin, Input, Steer, TaskSpec};
use nodgate_core::secrets;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use serde_json::Value;

use super::escapes;
use crate::consent::attach;
use crate::error::EngineResult;
use crate::git::{ObjectStore, tree};
use crate::projects::ProjectContext;
use crate::runtime::Engine;
use crate::runtime::starting::Given;

const MOST_UNCOMMITTED: usize = 500;
const LARGEST_UNCOMMITTED: u64 = 20 << 20;
/// About what it takes to word a task and to read and check its report.
const OVERHEAD_TOKENS: u64 = 2000;

/// The project as last committed.
struct CommittedTree<'a> {
    project: &'a ProjectContext,
    objects: ObjectStore,
    tree: Oid,
}

impl<'a> CommittedTree<'a> {
    /// A `branch` that does not exist yet will be made from the one that is checked out.
    fn of(project: &'a ProjectContext, branch: Option<&str>) -> EngineResult<Self> {
        let checkout = project.checkout()?;
        let objects = project.objects(&checkout)?;
        let named = branch.and_then(|branch| checkout.tip(branch).ok());
        let tip = named.map_or_else(|| checkout.tip(&checkout.branch_for_run()?), Ok)?;
        Ok(Self { tree: objects.tree_of(tip)?, project, objects })
    }

    /// The files that a named path brings along because git does not hold them. In a committed folder, those are
    /// the new ones that it does not ignore.
    fn uncommitted(&self, path: &str) -> EngineResult<Vec<String>> {
        if path == paths::EVERYTHING {
            return Ok(Vec::new());
        }
        let named = match tree::find(&self.objects, self.tree, path)? {
            None => {
                let walk =
                    ignore::WalkBuilder::new(self.project.root().join(path)).standard_filters(false).build();
                Box::new(walk.flatten().map(ignore::DirEntry::into_path)) as Box<dyn Iterator<Item = PathBuf>>
            }
            Some(entry) if entry.tree().is_some() => {
                let new = self.project.checkout()?.new_files(path)?;
                Box::new(new.into_iter().map(|file| self.project.root().join(file)))
            }
            Some(_) => return Ok(Vec::new()),
        };
        let refusal =
            |why: String| Error::new(ErrorCode::BadUsage, why).hint(text!("Name only what is needed."));
        let mut files = Vec::new();
        for file in named.filter(|file| file.symlink_metadata().is_ok_and(|found| found.is_file())) {
            if files.len() == MOST_UNCOMMITTED {
                return Err(
                    refusal(t!("{path} holds more than {MOST_UNCOMMITTED} uncommitted files.")).into()
                );
            }
            if file.metadata().is_ok_and(|file| file.len() > LARGEST_UNCOMMITTED) {
                return Err(refusal(t!(
                    "{path} holds an uncommitted file of over {megabytes} MB.",
                    megabytes = LARGEST_UNCOMMITTED >> 20
                ))
                .into());
            }
            let inside = file.strip_prefix(self.project.root()).unwrap_or(&file);
            files.extend(paths::relative(&inside.to_string_lossy()));
        }
        Ok(files)
    }

    /// Leaves each task attached to just the uncommitted files among the paths that it names.
    fn attach(&self, tasks: &mut [TaskSpec]) -> EngineResult<()> {
        let mut known = HashMap::new();
        for task in tasks {
            for path in std::mem::take(&mut task.plan.attachments) {
                if !known.contains_key(&path) {
                    known.insert(path.clone(), self.uncommitted(&path)?);
                }
                task.plan.attachments.extend_from_slice(&known[&path]);
            }
        }
        Ok(())
    }

    /// The tokens that a delegated task keeps out of its caller's context, and warnings about it.
    fn weigh(&self, task: &TaskSpec) -> EngineResult<(u64, Vec<String>)> {
        let reads = &task.reads;
        let all = attach(&self.project.checkout()?, &self.objects, self.tree, &task.plan.attachments)?.0;
        let bytes = self.project.view(&self.objects, all, &Default::default(), reads)?.bytes;
        let tokens = (bytes + task.plan.brief.len() as u64).div_ceil(4);
        let wasteful = (tokens < OVERHEAD_TOKENS).then(|| {
            t!("Delegating this would cost more than it saves: it is about {tokens} tokens to read, and wording the task and checking its report take about {OVERHEAD_TOKENS}.")
        });
        Ok((tokens, Vec::from_iter(wasteful)))
    }
}

struct Request {
    project: ProjectId,
    document: Value,
    staffing: Staffing,
    parent: Parentage,
    options: RunOptions,
    delegated: bool,
}

fn delegation(project: &ProjectContext, work: &Delegation) -> EngineResult<Value> {
    Ok(graph::delegation(work, !project.checks()?.is_empty()))
}

impl Engine {
    fn start_graph(&self, request: Request) -> EngineResult<GraphReport> {
        let Request { project, document, staffing, parent, mut options, delegated } = request;
        let project_context = self.project(&project)?;
        let mut staff = self.staff(&project_context, &staffing, &options)?;
        for applicant in staff.applicants.iter_mut().filter(|one| staff.missing.contains(&one.worker.id)) {
            applicant.barred.get_or_insert_with(|| t!("it is not installed").to_owned());
        }
        let compiled = self
            .compile(&project_context, document, &staff, &staffing)?
            .map_err(|problems| graph::refusal(&problems))?;
        if !compiled.problems.is_empty() {
            let code = if options.external_policy == ExternalPolicy::Never {
                ErrorCode::PolicyRefused
            } else {
                ErrorCode::NoAgent
            };
            let error = Error { code, ..graph::refusal(&compiled.problems) };
            return Err(error
                .hint(text!("Set up an agent that can do it, or ask less of the worker."))
                .into());
        }
        let label = parent.label.as_deref().map(graph::title).filter(|label| !label.is_empty());
        let title = label.clone().unwrap_or_else(|| graph::title(&compiled.view.goal));
        let mut warnings = compiled.view.warnings.clone();
        let base_tree = CommittedTree::of(&project_context, options.branch.as_deref())?;
        let mut tasks = compiled.tasks();
        base_tree.attach(&mut tasks)?;
        let (delegated_tokens, more) = delegated.then(|| base_tree.weigh(&tasks[0])).transpose()?.unzip();
        warnings.extend(more.into_iter().flatten());

        let policy =
            graph::policy(tasks.iter().flat_map(|task| &task.pipeline).any(|own| own.review().is_some()));
        options.thread = parent.thread.or(options.thread);
        let graph = GraphOrigin { variants: staff.variants, label, delegated_tokens };
        let given = Given { title: secrets::redact(&title).into_owned(), plan: None, tasks, graph, warnings };
        let run = self.start(project, options, policy, Some(given))?.summary.id;
        self.run(&run, graph::report)
    }
}

impl Handle<GraphStart> for Engine {
    fn handle(&self, request: GraphStart) -> Result<GraphReport> {
        let GraphStart { project, task_graph: document, staffing, parent, max_parallel, options } = request;
        let options = RunOptions { parallel: max_parallel.or(Some(1)), ..options.unwrap_or_default() };
        Ok(self.start_graph(Request { project, document, staffing, parent, options, delegated: false })?)
    }
}

impl Handle<DelegationStart> for Engine {
    fn handle(
        &self,
        DelegationStart { project, task, staffing, parent, options }: DelegationStart,
    ) -> Result<GraphReport> {
        let document = delegation(&*self.project(&project)?, &task)?;
        let options = options.unwrap_or_default();
        Ok(self.start_graph(Request { project, document, staffing, parent, options, delegated: true })?)
    }
}

impl Handle<DelegationCompile> for Engine {
    fn handle(&self, request: DelegationCompile) -> Result<Compilation> {
        let project = self.project(&request.project)?;
        let weigh = |compiled: Compiled| {
            let base_tree = CommittedTree::of(&project, None)?;
            let mut tasks = compiled.tasks();
            base_tree.attach(&mut tasks)?;
            Ok(base_tree.weigh(&tasks[0])?.1)
        };
        Ok(self.preview_graph(
            &project,
            delegation(&project, &request.task)?,
            &request.staffing,
            &RunOptions { external_policy: request.external_policy, ..RunOptions::default() },
            weigh,
        )?)
    }
}

impl Handle<TaskContext> for Engine {
    fn handle(&self, TaskContext { run, task, context_packs }: TaskContext) -> Result<RunView> {
        let origin = self.run(&run, |run| run.header.origin.clone())?;
        let project = self.project(&origin.project)?;
        let place = Place { root: project.root(), escapes: &|path| escapes(&project, path) };
        let base_tree = CommittedTree::of(&project, Some(&origin.branch))?;
        let mut packs = Vec::new();
        for pack in context_packs {
            let there = |path: String| {
                if project.root().join(&path).exists() {
                    Ok(path)
                } else {
                    Err(t!("is not in the project").into())
                }
            };
            let path = place.resolve(&pack).and_then(there).map_err(|fault| {
                Error::new(ErrorCode::BadUsage, text!("{path} {fault}.", path = pack))
                    .hint(text!("Name a file or folder of the project."))
            })?;
            packs.extend(base_tree.uncommitted(&path)?.into_iter().chain([path]));
        }
        self.apply(&run, Input::Context { task: task.clone(), packs })?;
        self.reopen(
            &run,
            Some(&task),
            None,
            Input::Steer { task: task.clone(), steer: Steer::Retry { worker: None } },
        )?;
        self.handle(RunRead { run })
    }
}
