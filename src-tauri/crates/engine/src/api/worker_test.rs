//! "Test": one real turn, in the real sandbox, with an empty folder and a fixed prompt.

use nodgate_core::config::{Limits, WorkerConfig};
use nodgate_protocol::{
    Context, Failure, FailureCategory, FailureCode, JobId, Role, WorkerId, WorkerTrial, t, text,
};
use parking_lot::Mutex;
use serde_json::json;

use crate::agents::{Turn, outcome, process_spec};
use crate::process::{MAIN, Owner, sandbox};
use crate::runtime::Engine;
use crate::usage::{self, Ended};

const PROMPT: &str =
    "This is a test of the connection. Read nothing, and answer with the JSON object {\"ok\": true}.";
const SECONDS: u64 = 120;

static UNDER_WAY: Mutex<Vec<(WorkerId, JobId)>> = Mutex::new(Vec::new());

pub(super) fn abandon(engine: &Engine, worker: &WorkerId) {
    let tests = UNDER_WAY.lock().clone();
    for (_, job) in tests.into_iter().filter(|(tested, _)| tested == worker) {
        engine.executor().end_all(&Owner::Job(job));
    }
}

pub(super) fn run(engine: &Engine, worker: &WorkerConfig) -> WorkerTrial {
    turn(engine, worker).unwrap_or_else(|failure| WorkerTrial {
        failure: Some(failure),
        duration_ms: 0,
        usage: None,
    })
}

fn turn(engine: &Engine, worker: &WorkerConfig) -> Result<WorkerTrial, Failure> {
    let home = &engine.home;
    let scratch =
        tempfile::Builder::new().prefix("trial").tempdir_in(home.private()).context("create a folder")?;
    let [workspace, state] = ["workspace", "state"].map(|name| scratch.path().join(name));
    sandbox::create_private(&workspace).context("create a folder")?;
    let spec = process_spec(Turn {
        placement: None,
        worker,
        role: Role::Advisor,
        task: "test",
        round: 1,
        prompt: PROMPT.into(),
        schema: &json!({
            "type": "object",
            "properties": {"ok": {"type": "boolean"}},
            "required": ["ok"],
            "additionalProperties": false,
        }),
        session: None,
        workspace: &workspace,
        state: &state,
        checks: &[],
        tuning: Default::default(),
        instructions: Default::default(),
        home: None,
        read: Vec::new(),
        hosts: Vec::new(),
        environment: Default::default(),
        hide: vec![home.private(), home.config_file()],
        limits: Limits { agent_seconds: SECONDS, ..Limits::default() },
    })?;
    let id = JobId::from(scratch.path().file_name().unwrap_or_default().to_string_lossy().into_owned());
    let process = Owner::Job(id.clone()).process(MAIN);
    let executor = engine.executor();
    let reserved = executor.reserve(&process)?;
    UNDER_WAY.lock().push((worker.id.as_str().into(), id.clone()));
    let exit = reserved.start(&spec).and_then(|()| executor.wait(&process));
    UNDER_WAY.lock().retain(|(_, job)| *job != id);
    executor.remove_all(&process.owner).ok();
    let cut_short = || {
        Failure::new(FailureCategory::Interrupted, FailureCode::Interrupted, text!("The test was cut short."))
    };
    let exit = exit?.ok_or_else(cut_short)?;
    let outcome = outcome(worker, &exit);
    engine.db(|db| {
        usage::record(
            db,
            Ended {
                job: &id,
                project: None,
                task: None,
                subject: t!("Test of the connection").into(),
                worker,
                role: Role::Advisor,
                resumed: false,
                outcome: &outcome,
                duration_ms: exit.duration_ms,
                taken_in: 0,
            },
        )
    })?;
    // A hint about retrying a task makes no sense here.
    let refused = nodgate_core::hosts::requests(&exit.traffic.hosts);
    let failure = outcome.answer.err().map(|failure| match failure.category {
        _ if !refused.is_empty() => failure.hint(text!(
            "It was not let through to {hosts}. If it needs that, add it to the agent's hosts.",
            hosts = nodgate_core::hosts::list(&refused)
        )),
        FailureCategory::Worker => {
            failure.hint(text!("Check its model and its other settings, then test it again."))
        }
        _ => failure,
    });
    Ok(WorkerTrial { failure, duration_ms: exit.duration_ms, usage: outcome.usage })
}
