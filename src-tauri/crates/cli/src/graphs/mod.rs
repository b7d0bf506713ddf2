//! `decompose`, `graph-run` and `delegate`.

pub mod args;
mod text;

use std::io::Read;
use std::path::{Path, PathBuf};

use nodgate_core::assignment::roster;
use nodgate_core::modes::graph;
use nodgate_core::modes::graph::Outline;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use serde_json::{Value, json};

use self::args::{Decompose, Delegate, Delegations, Execution, GraphRun, Paths, Workers};
use crate::Session;
use crate::reply::{Reply, Status};

/// A file is looked for from the folder that is acted on, then from the repository, then from here.
fn locate(session: &Session, project: &Project, file: &Path) -> PathBuf {
    let places = [session.folder.join(file), Path::new(&project.path).join(file)];
    let found = places.iter().cloned().chain(std::path::absolute(file)).find(|place| place.exists());
    found.unwrap_or_else(|| places[0].clone())
}

fn read(file: &Path, code: ErrorCode) -> Result<String> {
    let refusal = |message: String| Error::new(code, message).hint(t!("Name another file."));
    let name = file.display();
    let mut bytes = Vec::new();
    let opened = std::fs::File::open(file);
    let read = opened.and_then(|file| file.take(graph::MOST_BYTES as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|cause| refusal(t!("{name} could not be read: {cause}.")))? > graph::MOST_BYTES {
        return Err(refusal(t!(
            "{name} is larger than {megabytes} MB.",
            megabytes = graph::MOST_BYTES >> 20
        )));
    }
    String::from_utf8(bytes).map_err(|_| refusal(t!("{name} is not UTF-8 text.")))
}

/// c4harness's own `workers.json`, if it lists this worker. Otherwise it would replace the person's workers unasked.
fn listing(worker: &str) -> Option<String> {
    let settings = std::env::var_os("XDG_CONFIG_HOME").map(Into::into);
    let file =
        settings.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("c4harness/workers.json");
    let text = read(&file, ErrorCode::ConfigInvalid).ok()?;
    // A faulty file that may list it is passed on too, to be refused with its fault.
    let listed =
        roster::read(&text).map_or(text.contains(worker), |all| all.iter().any(|one| one.id == worker));
    listed.then_some(text)
}

/// The text of the `workers.json` that the flag or the environment names, or that lists `worker`.
pub fn read_roster(
    session: &Session,
    project: &Project,
    file: Option<PathBuf>,
    worker: Option<&str>,
) -> Result<Option<String>> {
    let usual = || std::env::var_os("C4HARNESS_WORKERS").filter(|file| !file.is_empty()).map(Into::into);
    file.or_else(usual)
        .map(|file| read(&locate(session, project, &file), ErrorCode::ConfigInvalid))
        .or_else(|| listing(worker?).map(Ok))
        .transpose()
}

impl Workers {
    fn staffing(self, session: &Session, project: &Project) -> Result<Staffing> {
        let worker = self.worker_id.or(self.worker.filter(|name| name != "qwen_explorer"));
        let named =
            [&self.provider_id, &self.provider_name, &self.base_url_env, &self.model_env, &self.api_key_env];
        let env_file =
            self.env_file.or_else(|| named.iter().any(|flag| flag.is_some()).then(|| ".env".into()));
        let id = self.provider_id.unwrap_or_else(|| "responses_provider".into());
        let responses_provider = env_file.map(|file| ResponsesProvider {
            env_file: locate(session, project, &file).to_string_lossy().into_owned(),
            name: self.provider_name.unwrap_or_else(|| id.clone()),
            id,
            base_url_env: self.base_url_env.unwrap_or_else(|| "QWEN_CHAT_BASE_URL".into()),
            model_env: self.model_env.unwrap_or_else(|| "QWEN_CHAT_MODEL".into()),
            api_key_env: self.api_key_env.unwrap_or_else(|| "QWEN_CHAT_API_KEY".into()),
        });
        Ok(Staffing {
            roster: read_roster(session, project, self.roster, worker.as_deref())?,
            pins: self.pin.into_iter().map(|(node, worker)| (node.into(), worker.into())).collect(),
            worker: worker.or(self.backend).or(self.claude_model.as_ref().map(|_| "claude".into())),
            model: self.model.or(self.claude_model),
            claude_command: self.claude_command.map(crate::agents::program),
            responses_provider,
        })
    }
}

impl Paths {
    fn for_goal(self, goal: String) -> Delegation {
        Delegation { goal, paths: self.path, context_packs: self.context_pack, write_paths: self.write_path }
    }
}

/// What compiling gave, or every problem with it.
fn preview(compilation: Compilation) -> Reply {
    match compilation.graph.filter(|_| compilation.problems.is_empty()) {
        Some(graph) => {
            let mut reply = Reply::new(&graph, text::compiled(&graph));
            if let Some(record) = compilation.record {
                reply.text += &format!("\n{}", t!("It is recorded as {record}."));
                reply.json["record"] = record.into();
            }
            reply
        }
        None => {
            let error = graph::refusal(&compilation.problems);
            let mut reply = Reply::new(json!({"error": error}), error.to_string());
            reply.json["error"]["problems"] = json!(compilation.problems);
            Reply { status: Status::BadInput, ..reply }
        }
    }
}

pub fn decompose(session: &Session, flags: Decompose) -> Result<Reply> {
    if flags.schema {
        return Ok(Reply::new(graph::schema(), format!("{:#}", graph::schema())));
    }
    let project = session.open()?;
    if flags.list {
        let records = session.client.call(GraphRecords { project: project.id })?;
        return Ok(Reply::new(json!({"records": records}), text::records(&records)));
    }
    if let Some(record) = flags.record {
        let recorded =
            session.client.call(GraphRecordRead { project: project.id, record: record.clone() })?;
        let mut reply =
            preview(Compilation { problems: Vec::new(), graph: Some(recorded.graph), record: Some(record) });
        reply.json["task_graph"] =
            serde_json::from_str(recorded.task_graph.trim_start_matches('\u{feff}')).unwrap_or_default();
        return Ok(reply);
    }
    let skills = flags.active_skill.iter().map(|skill| format!("Follow the skill {skill}."));
    let facts = flags.environment_fact.iter().map(|fact| format!("Take as given: {fact}"));
    let outline = Outline {
        work: flags.paths.for_goal(flags.goal.unwrap_or_default()),
        requirements: flags.requirement,
        constraints: flags.constraint.into_iter().chain(skills).chain(facts).collect(),
        acceptance: flags.acceptance,
        steps: flags.skill_step,
        questions: flags.unresolved_question,
        plan_only: flags.plan_mode,
    };
    let task_graph: Value = match &flags.plan_file {
        Some(file) => read(&locate(session, &project, file), ErrorCode::PlanInvalid)?.into(),
        None => outline.task_graph(),
    };
    let made = flags.plan_file.is_none().then(|| task_graph.clone());
    let staffing = flags.workers.staffing(session, &project)?;
    let external_policy = ExternalPolicy::Ask;
    let mut reply = preview(session.client.call(GraphCompile {
        project: project.id,
        task_graph,
        staffing,
        external_policy,
    })?);
    if let Some(made) = made.filter(|_| reply.status == Status::Success) {
        reply.json["task_graph"] = made;
    }
    Ok(reply)
}

fn dry_run(compilation: Compilation) -> Reply {
    let mut reply = preview(compilation);
    if reply.status == Status::Success {
        let tasks = reply.json["nodes"].as_array().into_iter().flatten();
        reply.json["tasks"] =
            tasks.map(|node| json!({"id": node["id"], "state": TaskState::Pending})).collect();
        (reply.json["run"], reply.json["dry_run"]) = (Value::Null, true.into());
        reply.text += t!("\n\nThis was a dry run: nothing was started or sent. Add --execute to run it.");
    }
    reply
}

/// Adds a run's reports to what was said of the run.
fn with_reports(session: &Session, mut reply: Reply, run: RunId) -> Result<Reply> {
    let report = session.client.call(GraphRead { run, wait: false })?;
    reply.text = format!("{}\n\n{}", text::report(&report), reply.text).trim().to_owned();
    let Value::Object(fields) = json!(report) else { return Ok(reply) };
    for (name, value) in fields.into_iter().filter(|field| field.0 != "summary") {
        reply.json[name] = value;
    }
    Ok(reply)
}

fn execute(
    session: &Session,
    flags: &crate::args::Start,
    begin: impl FnOnce(Option<RunOptions>) -> Result<GraphReport>,
) -> Result<Reply> {
    let reply = crate::runs::start_with(session, RunOptions::default(), flags, |options| {
        session.client.call(RunRead { run: begin(Some(options))?.summary.id })
    })?;
    let run = reply.json["run"].as_str().unwrap_or_default().into();
    with_reports(session, reply, run)
}

pub fn run(session: &Session, flags: GraphRun) -> Result<Reply> {
    let Execution { execute: really, parent_task_label: label, start, workers } = flags.execution;
    let project = session.open()?;
    let task_graph = read(&locate(session, &project, &flags.plan_file), ErrorCode::PlanInvalid)?.into();
    let staffing = workers.staffing(session, &project)?;
    let project = project.id;
    if !really {
        let external_policy = start.external_policy.unwrap_or_default();
        return Ok(dry_run(session.client.call(GraphCompile {
            project,
            task_graph,
            staffing,
            external_policy,
        })?));
    }
    let parent = Parentage { label, thread: None };
    let max_parallel = Some(flags.max_parallel);
    execute(session, &start, |options| {
        session.client.call(GraphStart { project, task_graph, staffing, parent, max_parallel, options })
    })
}

pub fn delegate(session: &Session, flags: Delegate) -> Result<Reply> {
    let Execution { execute: really, parent_task_label: label, start, workers } = flags.execution;
    let task = flags.paths.for_goal(flags.goal);
    if flags.mode.is_some_and(|mode| (mode == "patch") == task.write_paths.is_empty()) {
        let error = Error::new(
            ErrorCode::BadUsage,
            t!("A patch needs a --write-path, and a read-only task can have none."),
        );
        return Err(error.hint(t!("Name what it may change, or change --mode.")));
    }
    let project = session.open()?;
    let staffing = workers.staffing(session, &project)?;
    let project = project.id;
    if !really {
        let external_policy = start.external_policy.unwrap_or_default();
        return Ok(dry_run(session.client.call(DelegationCompile {
            project,
            task,
            staffing,
            external_policy,
        })?));
    }
    let parent = Parentage { label, thread: None };
    execute(session, &start, |options| {
        session.client.call(DelegationStart { project, task, staffing, parent, options })
    })
}

pub fn list(session: &Session, flags: Delegations) -> Result<Reply> {
    if let Some(run) = flags.run {
        return with_reports(session, crate::runs::status(session, Some(run.clone()))?, run);
    }
    let parent = Parentage { label: flags.parent_task_label, thread: flags.thread_id };
    let runs = session.client.call(GraphList { project: session.project()?, parent })?;
    Ok(Reply::new(json!({"runs": runs}), text::listing(&runs)))
}
