//! Starting, following and steering runs.

use nodgate_core::backend;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use serde_json::json;

use crate::args::{Start, Steered, Work};
use crate::progress::Progress;
use crate::reply::{Reply, Status, pad, printable};
use crate::{Session, items, trial};

pub fn work(session: &Session, mut work: Work) -> Result<Reply> {
    // A path is taken from where the person stands; anything else is for the daemon to look up.
    let here = |plan: &String| std::path::absolute(plan).ok().filter(|path| path.is_file());
    if work.plan.is_none() {
        work.plan = work.tasks.extract_if(.., |word| word.ends_with(".md")).next();
    }
    let (composer, tasks) = backend::in_words(&work.tasks);
    let named = [(work.codex, "codex"), (work.cursor || composer, "cursor")].into_iter().find(|flag| flag.0);
    let options = RunOptions {
        plan: work.plan.map(|plan| here(&plan).map_or(plan, |path| path.to_string_lossy().into_owned())),
        tasks: (!tasks.is_empty()).then(|| tasks.join(" ")),
        parallel: work.parallel.flatten().or(work.sequential.then_some(1)),
        backend: work.backend.or(named.map(|flag| flag.1.to_owned())),
        no_discuss: work.no_discuss,
        auto_mode: work.auto_mode,
        reviewer_only: work.reviewer_only,
        ..RunOptions::default()
    };
    start(session, session.project()?, options, &work.start)
}

pub fn demo(session: &Session, flags: &Start) -> Result<Reply> {
    let project = session.client.call(ProjectSample {})?;
    let options = RunOptions {
        approve: Approval::Auto,
        external_policy: ExternalPolicy::Allow,
        data_classification: Some(Classification::Synthetic),
        ..RunOptions::default()
    };
    let mut reply = start(session, project.id, options, flags)?;
    reply.text += &t!("\nThe sample project is in {path}", path = project.path);
    reply.json["repo"] = project.path.into();
    Ok(reply)
}

fn start(session: &Session, project: ProjectId, defaults: RunOptions, flags: &Start) -> Result<Reply> {
    start_with(session, defaults, flags, |options| session.client.call(RunStart { project, options }))
}

/// Follows the run that `begin` starts with the options that the flags give.
pub fn start_with(
    session: &Session,
    defaults: RunOptions,
    flags: &Start,
    begin: impl FnOnce(RunOptions) -> Result<RunView>,
) -> Result<Reply> {
    start_showing(session, Progress::new(session.json), defaults, flags, begin)
}

pub fn start_showing(
    session: &Session,
    progress: Progress,
    defaults: RunOptions,
    flags: &Start,
    begin: impl FnOnce(RunOptions) -> Result<RunView>,
) -> Result<Reply> {
    let options = RunOptions {
        approve: flags.approve.unwrap_or(defaults.approve),
        external_policy: flags.external_policy.unwrap_or(defaults.external_policy),
        data_classification: flags.data_classification.or(defaults.data_classification),
        branch: flags.branch.clone(),
        no_commit: flags.no_commit,
        deliver: flags.deliver,
        runners: flags.runner.clone(),
        backend_from_environment: std::env::var(backend::VARIABLE).ok(),
        thread: crate::inbox::thread(flags.thread_id.clone()),
        ..defaults
    };
    let before = session.client.subscribe(None)?.seq;
    let view = begin(options)?;
    view.warnings.iter().for_each(|warning| eprintln!("{}", printable(warning)));
    if flags.detach {
        return Ok(describe(&view));
    }
    progress.banner(&view);
    if let Some(item) = &view.summary.consent
        && session.is_attended()
    {
        ask_consent(session, item)?;
    }
    follow(session, &view.summary.id, &progress, before)
}

/// Only a typed yes grants; Enter alone leaves the request in the Inbox.
pub fn ask_consent(session: &Session, item: &ItemId) -> Result<()> {
    let sheet = items::show(session, item.clone())?.text;
    println!(
        "\n{}\n{}",
        printable(&sheet),
        t!("Type yes to allow this, no to refuse, or press Enter to decide later:")
    );
    let answer = || -> Result<String> {
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer).context("read your answer")?;
        Ok(answer.trim().to_lowercase())
    };
    let item = item.clone();
    match answer()?.as_str() {
        "yes" | "y" => {
            let consent = match session.client.call(ItemRead { item: item.clone() })?.body {
                ItemBody::Consent { sheet } if sheet.unconfined => {
                    println!(
                        "{}",
                        t!(
                            "With no sandbox, the commands run with all your access. Type yes to allow that too:"
                        )
                    );
                    if !matches!(answer()?.as_str(), "yes" | "y") {
                        return Ok(());
                    }
                    let Sheet { excluded, released, history, .. } = *sheet;
                    Some(ConsentChoices {
                        excluded,
                        released,
                        history,
                        unconfined: true,
                        ..ConsentChoices::default()
                    })
                }
                _ => None,
            };
            session.client.call(ItemApprove { item, with_parents: false, consent, commit: None }).map(drop)
        }
        "no" | "n" => session.client.call(ItemReject { item }),
        _ => Ok(()),
    }
}

/// Prints the milestones after `seq` until the run has ended or only a person can move it on.
fn follow(session: &Session, run: &RunId, progress: &Progress, mut seq: i64) -> Result<Reply> {
    let view = 'reconnect: loop {
        let mut view = session.client.call(RunRead { run: run.clone() })?;
        let mut events = session.client.subscribe(Some(seq))?;
        progress.show(&view.summary);
        while view.summary.state == RunState::Running || seq < view.seq {
            let Ok(event) = events.next_event() else { continue 'reconnect };
            seq = event.seq;
            match event.body {
                _ if event.run.as_ref() != Some(run) => {}
                EventBody::Milestone { text, .. } => progress.line(&text.to_string()),
                EventBody::RunChanged { summary } if summary.state == RunState::Running => {
                    progress.show(&summary)
                }
                EventBody::RunChanged { .. } => view = session.client.call(RunRead { run: run.clone() })?,
                _ => {}
            }
        }
        break view;
    };
    progress.finish();
    let status = match view.summary.state {
        RunState::Succeeded => Status::Success,
        RunState::Waiting => Status::Waiting,
        _ => Status::Failure,
    };
    let mut reply = Reply { status, ..describe(&view) };
    // The run's result stands whether or not there is room for its summary.
    if view.summary.state.has_ended()
        && let Ok(Some(file)) = session.client.call(ReportFile { run: run.clone() })
    {
        reply.text += &format!("\n{}", t!("Its summary is in {file}"));
        reply.json["summary_file"] = file.into();
    }
    Ok(reply)
}

fn describe(view: &RunView) -> Reply {
    let RunSummary { id, state, done, consent, trial, .. } = &view.summary;
    let mut text = standing(&view.summary) + "\n";
    let width = view.tasks.iter().map(|task| task.id.as_str().chars().count()).max().unwrap_or(0);
    for task in &view.tasks {
        let detail = match (&task.failure, &task.item, &task.commit) {
            (Some(failure), ..) => {
                Some(format!("{} {}", failure.message, failure.hint.clone().unwrap_or_default()))
            }
            (_, _, Some(commit)) => Some(commit.short().to_owned()),
            (_, Some(item), _) if task.state == TaskState::Proposed => Some(t!("item {item}")),
            _ => task.waiting.as_ref().map(ToString::to_string),
        };
        let detail = detail.map(|detail| format!(" ({})", detail.trim_end())).unwrap_or_default();
        let about = format!("{}{detail}", task.title).replace('\n', " ");
        text += &format!("  {:width$}  {}  {about}\n", task.id, pad(task.state.word(), 9));
        let waiver = task.failure.as_ref().and_then(|failure| waiver_hint(id, &task.id, failure));
        text.extend(waiver.map(|hint| format!("  {:width$}  {hint}\n", "")));
    }
    text += &match (state, consent) {
        (RunState::Waiting, Some(item)) => t!("Read `nodgate show {item}`, then approve or reject it."),
        _ if view.summary.stopped => t!("It is stopped. Go on with `nodgate resume {id}`."),
        (RunState::Waiting, None) => {
            t!("See `nodgate inbox`, then show, approve or reject an item.").to_owned()
        }
        (RunState::Running, _) => t!("Follow it with `nodgate wait {id}`."),
        _ if view.builders.is_empty()
            || view.reviewers.is_empty() && view.tasks.len() == 1
            || view.tasks.iter().all(|task| task.round == 0 && task.item.is_some()) =>
        {
            view.tasks
                .iter()
                .flat_map(|task| &task.item)
                .map(|item| t!("Read it with `nodgate show {item}`."))
                .collect()
        }
        _ if *done > 0 => t!("`nodgate report {id}` has the full report."),
        _ => String::new(),
    };
    let json = json!({"run": id, "state": state, "consent": consent, "trial": trial, "tasks": view.tasks});
    Reply::new(json, text.trim_end())
}

/// For a task that only the branch's own failure blocks.
pub fn waiver_hint(run: &RunId, task: &TaskId, failure: &Failure) -> Option<String> {
    (failure.code == FailureCode::AlreadyFailing)
        .then(|| t!("Let it through with `nodgate waive {run} {task} REASON`."))
}

fn standing(RunSummary { id, state, done, total, .. }: &RunSummary) -> String {
    match state {
        RunState::Running => t!("Run {id} is running: {done} of {total} done."),
        RunState::Waiting => t!("Run {id} is waiting for you: {done} of {total} done."),
        RunState::Succeeded => t!("Run {id} is finished: {done} of {total} done."),
        RunState::Partial | RunState::Failed => {
            t!("Run {id} is over, with tasks left: {done} of {total} done.")
        }
        RunState::Cancelled => t!("Run {id} is cancelled: {done} of {total} done."),
    }
}

pub fn named_or_latest(session: &Session, run: Option<RunId>) -> Result<Option<RunId>> {
    if run.is_some() {
        return Ok(run);
    }
    let runs = session.client.call(RunList { project: Some(session.project()?) })?;
    Ok(runs.into_iter().next().map(|run| run.id))
}

pub fn status(session: &Session, run: Option<RunId>) -> Result<Reply> {
    Ok(match named_or_latest(session, run)? {
        Some(run) => {
            let view = session.client.call(RunRead { run })?;
            let mut reply = crate::contracts::annotate(session, describe(&view))?;
            reply.text.extend(view.summary.trial.map(|tried| format!("\n{}", trial::describe(&tried))));
            reply
        }
        None => Reply::new(
            json!({"run": null, "state": null, "tasks": []}),
            t!("No runs yet. Start one with `nodgate work`."),
        ),
    })
}

pub fn wait(session: &Session, run: RunId) -> Result<Reply> {
    let seq = session.client.call(RunRead { run: run.clone() })?.seq;
    crate::contracts::annotate(session, follow(session, &run, &Progress::new(session.json), seq)?)
}

pub fn steer(session: &Session, request: impl Method<Reply = RunView>) -> Result<Reply> {
    Ok(describe(&session.client.call(request)?))
}

pub fn note(session: &Session, note: TaskNote) -> Result<Reply> {
    let (task, interrupt) = (note.task.clone(), note.interrupt);
    let before = session.client.call(RunRead { run: note.run.clone() })?;
    let mut reply = steer(session, note)?;
    let arrival = match before.tasks.iter().find(|own| own.id == task).map(|own| own.note_arrival) {
        None | Some(NoteArrival::NextTurn) => t!("The builder reads it at its next turn."),
        _ if interrupt => t!("The builder is interrupted, and goes on from its work so far with your note."),
        Some(NoteArrival::NextStep) => t!("The builder reads it after its present step."),
        Some(NoteArrival::AfterTurn) => {
            t!("The builder reads it when this turn ends. --interrupt ends the turn now.")
        }
    };
    reply.text = format!("{arrival}\n{}", reply.text);
    Ok(reply)
}

fn target(session: &Session, what: Steered) -> Result<(RunId, Option<TaskId>)> {
    let run = named_or_latest(session, what.run)?;
    Ok((run.ok_or_else(|| Error::missing(t!("There is no run in this repository.")))?, what.task))
}

pub fn stop(session: &Session, what: Steered) -> Result<Reply> {
    match target(session, what)? {
        (run, Some(task)) => steer(session, TaskStop { run, task }),
        (run, None) => steer(session, RunStop { run }),
    }
}

pub fn resume(session: &Session, what: Steered) -> Result<Reply> {
    match target(session, what)? {
        (run, Some(task)) => steer(session, TaskResume { run, task }),
        (run, None) => steer(session, RunResume { run }),
    }
}

pub fn cancel(session: &Session, what: Steered) -> Result<Reply> {
    match target(session, what)? {
        (run, Some(task)) => steer(session, TaskCancel { run, task }),
        (run, None) => steer(session, RunCancel { run }),
    }
}

pub fn report(session: &Session, run: Option<RunId>) -> Result<Reply> {
    let (run, _) = target(session, Steered { run, task: None })?;
    let text = session.client.call(ReportExport { run: run.clone(), to: None })?;
    Ok(Reply::new(session.client.call(RunReport { run })?, text))
}

pub fn log(session: &Session, job: JobId) -> Result<Reply> {
    let mut entries = Vec::new();
    let mut offset = 0;
    loop {
        let page = session.client.call(JobTranscript { job: job.clone(), offset, wait: false })?;
        if page.entries.is_empty() {
            break;
        }
        entries.extend(page.entries);
        offset = page.next;
    }
    let text = entries.iter().map(|entry| entry.text.as_str()).collect::<Vec<_>>().join("\n");
    Ok(Reply::new(json!({"entries": entries}), text))
}
