//! `nodgate async-task`: long jobs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::{Arg, Args, Subcommand};
use nodgate_core::assignment::roster;
use nodgate_core::background::spec::spell;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use serde_json::json;

use crate::args::choice;
use crate::reply::{Reply, Status, pad, worded};
use crate::{Session, amounts, inbox, runs};

#[derive(Subcommand)]
// c4harness names its database with this. It is accepted and unused.
#[command(arg = Arg::new("memory").long("memory").global(true).hide(true))]
pub enum AsyncTask {
    /// Start a command that outlives this terminal, and return its id at once
    Start(Box<Start>),
    /// Show a job
    Status { job: BackgroundJobId },
    /// List this repository's jobs, the running ones first
    List {
        /// List at most this many
        #[arg(long, default_value_t = 20)]
        limit: u32,
        /// Every project's jobs
        #[arg(long)]
        all: bool,
    },
    /// Show a job's timeline, with the observer's notes
    Events {
        job: BackgroundJobId,
        /// List at most this many
        #[arg(long, default_value_t = 100)]
        limit: u32,
    },
    /// Print the end of a job's log, or the lines that hold some text
    Log {
        job: BackgroundJobId,
        /// 0 is what it printed; 1 and up are its --log-path files
        #[arg(long, default_value_t = 0, value_name = "N")]
        source: u32,
        /// Print the last 200 lines that hold this
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
    },
    /// Wait until a job and its observer are done
    Wait { job: BackgroundJobId },
    /// End every process of a job
    Stop { job: BackgroundJobId },
    /// Start the same command again, as a new job
    Rerun { job: BackgroundJobId },
    /// Ask an agent why a job ended as it did, and wait for the answer
    Diagnose {
        job: BackgroundJobId,
        /// The agent, by id or kind [default: the job's observer, else the first that can observe]
        #[arg(long, value_name = "WORKER")]
        backend: Option<String>,
    },
    /// The same as `nodgate inbox`
    Inbox(inbox::List),
    /// The same as `nodgate ack`
    Ack(inbox::Chosen),
}

#[derive(Args)]
pub struct Start {
    /// What to run. It is split into words as a shell would, and run without one
    #[arg(long)]
    command: String,
    /// Run the command in a shell
    #[arg(long)]
    shell: bool,
    /// What the job is for, and what the observer should look out for [default: the program's name]
    #[arg(long)]
    goal: Option<String>,
    /// Where to run it; the paths below are relative to this [default: --repo, or the working directory]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<String>,
    /// A file that it logs to; may be repeated
    #[arg(long, value_name = "FILE")]
    log_path: Vec<String>,
    /// Writing this file ends the job as completed
    #[arg(long, value_name = "FILE")]
    success_file: Option<String>,
    /// Writing this file ends the job as failed
    #[arg(long, value_name = "FILE")]
    failure_file: Option<String>,
    /// Stop it after this long, such as 90s, 30m or 1h30m. A plain number is seconds
    #[arg(long, value_name = "TIME", allow_negative_numbers = true, value_parser = amounts::seconds)]
    max_runtime: Option<f64>,
    /// How often to look at the logs [default: 60]
    #[arg(long, value_name = "TIME", allow_negative_numbers = true, value_parser = amounts::seconds)]
    interval: Option<f64>,
    /// Report a stall after this much silence [default: ten intervals, and at least 30]
    #[arg(long, value_name = "TIME", allow_negative_numbers = true, value_parser = amounts::seconds)]
    stall_after: Option<f64>,
    /// The observer, by id or kind, or `none` [default: the first that can observe]
    #[arg(long, value_name = "WORKER")]
    backend: Option<String>,
    /// The observer, by id
    #[arg(long, value_name = "WORKER")]
    worker_id: Option<String>,
    /// c4harness's workers.json, in which to look for that id [default: $C4HARNESS_WORKERS]
    #[arg(long, value_name = "FILE")]
    workers: Option<PathBuf>,
    /// The observer's model, in place of its own
    #[arg(long, visible_alias = "claude-model")]
    model: Option<String>,
    /// Claude Code's program, in place of the one that is set up
    #[arg(long, value_name = "PROGRAM")]
    claude_command: Option<String>,
    /// The conversation that starts it, for grouping the Inbox [default: $CODEX_THREAD_ID]
    #[arg(long, value_name = "ID")]
    thread_id: Option<String>,
    /// never: only a local observer; allow: consent to the repeated snapshots
    #[arg(long, value_name = "never|ask|allow", value_parser = choice::<ExternalPolicy>, default_value = "ask")]
    external_policy: ExternalPolicy,
    /// What kind of data the logs are
    #[arg(long, value_name = "private|public|synthetic", value_parser = choice::<Classification>, default_value = "private")]
    data_classification: Classification,
    /// It tests what this run landed: if it fails, offer a task that mends that
    #[arg(long, value_name = "RUN")]
    after: Option<RunId>,
    /// Run it there. A host is sent the committed files that agents could see
    #[arg(long, value_name = "ID")]
    runner: Option<String>,
    /// Wait for the job, and exit with 1 unless it completed
    #[arg(long)]
    foreground: bool,
}

pub fn execute(session: &Session, command: AsyncTask) -> Result<Reply> {
    let client = &session.client;
    match command {
        AsyncTask::Start(flags) => start(session, *flags),
        AsyncTask::Status { job } => {
            Ok(describe(session, &client.call(BackgroundJobRead { background_job: job })?))
        }
        AsyncTask::List { limit, all } => list(session, limit, all),
        AsyncTask::Events { job, limit } => events(session, job, limit),
        AsyncTask::Log { job, source, search } => log(session, job, source, search),
        AsyncTask::Wait { job } => Ok(verdict(session, &wait(session, &job)?)),
        AsyncTask::Stop { job } => {
            Ok(describe(session, &client.call(BackgroundJobStop { background_job: job })?))
        }
        AsyncTask::Rerun { job } => {
            Ok(describe(session, &client.call(BackgroundJobRerun { background_job: job, env: env() })?))
        }
        AsyncTask::Diagnose { job, backend } => diagnose(session, job, backend),
        AsyncTask::Inbox(flags) => inbox::list(session, flags),
        AsyncTask::Ack(chosen) => inbox::ack(session, chosen),
    }
}

/// The command runs as it would have in this terminal.
fn env() -> Option<BTreeMap<String, String>> {
    let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        name.into_string().ok().zip(value.into_string().ok())
    };
    Some(std::env::vars_os().filter_map(text).collect())
}

/// An entry of `workers.json` is the configured worker of its name, or else one of its kind, with its own model.
fn listed_observer(
    session: &Session,
    id: String,
    file: Option<PathBuf>,
) -> Result<(Option<String>, Option<String>)> {
    let project = session.open()?;
    let text = crate::graphs::read_roster(session, &project, file, Some(&id))?;
    let listed = text.as_deref().map(roster::read).transpose()?.unwrap_or_default();
    let Some(entry) = listed.into_iter().find(|entry| entry.id == id && entry.profile.enabled) else {
        return Ok((Some(id), None));
    };
    let configured = session.client.call(WorkerList { project: Some(project.id) })?;
    let kind = entry.kind.filter(|_| configured.iter().all(|status| status.worker.id.as_str() != id));
    Ok((json!(kind).as_str().map(str::to_owned).or(Some(id)), Some(entry.model)))
}

fn start(session: &Session, flags: Start) -> Result<Reply> {
    let (backend, model) = match flags.worker_id.filter(|_| flags.backend.as_deref() != Some("none")) {
        Some(id) => listed_observer(session, id, flags.workers)?,
        None => (flags.backend, None),
    };
    let program = flags.claude_command.map(crate::agents::program);
    let spec = BackgroundJobSpec {
        goal: flags.goal.unwrap_or_default(),
        command: flags.command,
        shell: flags.shell,
        folder: session.folder.join(flags.cwd.unwrap_or_default()).display().to_string(),
        logs: flags.log_path,
        success_file: flags.success_file,
        failure_file: flags.failure_file,
        limit_seconds: flags.max_runtime,
        interval_seconds: flags.interval,
        stall_seconds: flags.stall_after,
        observer: ObserverChoice { backend, model: flags.model.or(model), program },
        thread: inbox::thread(flags.thread_id),
        after: flags.after,
        runner: flags.runner,
    };
    // JSON would carry a time that is no number as no time at all.
    let spec = nodgate_core::background::spec::complete(spec)?;
    let policy = SnapshotPolicy {
        external_policy: flags.external_policy,
        data_classification: flags.data_classification,
    };
    let view =
        session.client.call(BackgroundJobStart { project: session.project()?, spec, policy, env: env() })?;
    let view = offer_consent(session, view)?;
    if flags.foreground {
        Ok(verdict(session, &wait(session, &view.id)?))
    } else {
        Ok(describe(session, &view))
    }
}

fn offer_consent(session: &Session, view: BackgroundJobView) -> Result<BackgroundJobView> {
    let Some(item) = view.consent.as_ref().filter(|_| session.is_attended()) else { return Ok(view) };
    let state = view.state.word().to_string().replace('_', " ");
    println!("{}", t!("Job {id} is {state}. Its observer needs your consent.", id = view.id));
    runs::ask_consent(session, item)?;
    session.client.call(BackgroundJobRead { background_job: view.id })
}

fn wait(session: &Session, job: &BackgroundJobId) -> Result<BackgroundJobView> {
    let changed = EventBody::BackgroundJobChanged { background_job: job.clone() };
    loop {
        let mut events = session.client.subscribe(None)?;
        let view = session.client.call(BackgroundJobRead { background_job: job.clone() })?;
        if view.state != BackgroundJobState::Running && !view.observing {
            return Ok(view);
        }
        while events.next_event().is_ok_and(|event| event.body != changed) {}
    }
}

fn diagnose(session: &Session, job: BackgroundJobId, backend: Option<String>) -> Result<Reply> {
    let view = offer_consent(
        session,
        session.client.call(BackgroundJobDiagnose { background_job: job.clone(), backend })?,
    )?;
    if view.consent.is_some() {
        return Ok(Reply { status: Status::Waiting, ..describe(session, &view) });
    }
    let mut reply = describe(session, &wait(session, &job)?);
    let last = session.client.call(BackgroundJobEvents { background_job: job, limit: 1 })?.pop();
    if let Some(failed) = last.filter(|last| last.r#type != ItemType::WorkerDiagnosis) {
        reply.status = Status::Failure;
        reply.text = failed.text.to_string();
    }
    Ok(reply)
}

fn verdict(session: &Session, view: &BackgroundJobView) -> Reply {
    let status = if view.state == BackgroundJobState::Completed { Status::Success } else { Status::Failure };
    Reply { status, ..describe(session, view) }
}

fn standing(view: &BackgroundJobView) -> String {
    if view.stalled { t!("stalled").to_owned() } else { view.state.word().to_string() }
}

fn describe(session: &Session, view: &BackgroundJobView) -> Reply {
    let BackgroundJobView { id, spec, .. } = view;
    let took = view.ended_at.map(|end| spell((end - view.started_at) as f64 / 1000.0));
    let note = view.note.as_ref();
    let records = nodgate_engine::background_job_folder(&session.home, id).display().to_string();
    let rows = [
        (t!("Command"), Some(spec.command.clone())),
        (t!("Folder"), Some(spec.folder.clone())),
        (t!("Kept in"), Some(records.clone())),
        (t!("Result"), view.reason.as_ref().map(ToString::to_string)),
        (t!("Took"), took),
        (t!("Observer"), view.observer.clone()),
        (t!("Its note"), note.map(|note| note.summary.clone())),
        (t!("Advice"), note.and_then(|note| note.recommended_action.clone())),
    ];
    let mut text = t!("Job {id} ({state}): {goal}\n", state = standing(view), goal = spec.goal);
    text.extend(
        rows.into_iter().filter_map(|(name, value)| Some(format!("  {}  {}\n", pad(name, 8), value?))),
    );
    if let Some(item) = &view.consent {
        text += &t!("Its observer waits for consent. Read `nodgate show {item}`, then approve or reject it.");
    } else if view.state == BackgroundJobState::Running {
        text += &t!("Its end will come to the Inbox. See its output with `nodgate async-task log {id}`.");
    } else if view.left_running {
        text += &t!("Some of its processes are still running. `nodgate async-task stop {id}` ends them.");
    }
    let mut json = json!(view);
    json["task_dir"] = records.into();
    Reply::new(json, text)
}

fn list(session: &Session, limit: u32, all: bool) -> Result<Reply> {
    let project = if all { None } else { Some(session.project()?) };
    let jobs = session.client.call(BackgroundJobList { project, limit })?;
    let width = jobs.iter().map(|job| job.id.as_str().len()).max().unwrap_or(0);
    let row = |job: &BackgroundJobView| {
        format!(
            "{:width$}  {}  {}\n",
            job.id,
            pad(standing(job), 11),
            job.spec.goal.lines().next().unwrap_or_default()
        )
    };
    let none = t!("No jobs yet. Start one with `nodgate async-task start --command ...`.");
    let text = if jobs.is_empty() { none.to_owned() } else { jobs.iter().map(row).collect() };
    Ok(Reply::new(json!({"tasks": jobs}), text))
}

fn events(session: &Session, job: BackgroundJobId, limit: u32) -> Result<Reply> {
    let started = session.client.call(BackgroundJobRead { background_job: job.clone() })?.started_at;
    let events = session.client.call(BackgroundJobEvents { background_job: job, limit })?;
    let row = |event: &BackgroundJobEvent| {
        let seconds = (event.at - started).max(0) / 1000;
        let advice = event.advice.as_ref().map(|advice| format!(" {advice}")).unwrap_or_default();
        let hours = seconds / 3600;
        let minutes = seconds / 60 % 60;
        format!("+{hours}:{minutes:02}:{:02}  {:18}  {}{advice}\n", seconds % 60, event.r#type, event.text)
    };
    Ok(Reply::new(json!({"events": events}), events.iter().map(row).collect::<String>()))
}

fn log(
    session: &Session,
    background_job: BackgroundJobId,
    log: u32,
    search: Option<String>,
) -> Result<Reply> {
    const MOST_MATCHES: usize = 200;
    let place = LogPlace::End { unless: None };
    let page =
        session.client.call(BackgroundJobLog { background_job: background_job.clone(), log, place })?;
    if let Some(problem) = page.problem {
        return Err(
            Error::new(ErrorCode::BadUsage, problem).hint(t!("Mend the file, or choose another --source."))
        );
    }
    let mut lines = page.lines;
    if let Some(text) = search {
        lines.clear();
        let mut before = Some(page.end);
        while before.is_some() && lines.len() < MOST_MATCHES {
            let found = session.client.call(BackgroundJobSearch {
                background_job: background_job.clone(),
                log,
                text: text.clone(),
                before,
            })?;
            lines.extend(found.lines);
            before = found.earlier;
        }
        lines.truncate(MOST_MATCHES);
        lines.reverse();
    }
    let lines: Vec<_> = lines.iter().map(LogLine::text).collect();
    Ok(Reply::new(json!({"lines": lines}), lines.join("\n")))
}

pub fn describe_sheet(sheet: &ObserverSheet) -> String {
    let Recipient { worker, billing, folders, .. } = &sheet.recipient;
    let folders = folders.iter().map(|folder| t!("It may also read and write {folder}"));
    let recipient = format!("{} ({}). {billing}", worker.name, worker.provider);
    let sections = [
        (t!("Who receives it"), [recipient].into_iter().chain(folders).collect()),
        (
            t!("Snapshots are taken of"),
            [t!("What the command prints").to_owned()].into_iter().chain(sheet.logs.clone()).collect(),
        ),
        (t!("What it is told"), vec![sheet.prompt.clone()]),
        (t!("What you agree to"), worded(&sheet.terms)),
        (t!("Enforced on this machine"), worded(&sheet.enforced)),
        (t!("Not enforced"), worded(&sheet.not_enforced)),
    ];
    sections.into_iter().map(|(heading, lines)| crate::items::section(heading, lines)).collect()
}
