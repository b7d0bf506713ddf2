//! Getting set up: `nodgate doctor`, `agent`, `key` and `clone`.

use std::fmt::Write;
use std::io::IsTerminal;

use clap::Subcommand;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use serde_json::json;

use crate::Session;
use crate::reply::{Reply, Status, pad};

#[derive(Subcommand)]
pub enum Agent {
    /// Send it one fixed sentence, and nothing of any project
    Test { worker: WorkerId },
    /// Run its vendor's installer
    Install { worker: WorkerId },
    /// Start its vendor's sign-in, in a browser
    SignIn { worker: WorkerId },
    /// List the models that an `api` worker's endpoint offers
    Models { worker: WorkerId },
    /// Make it the first choice for its roles
    Prefer { worker: WorkerId },
    /// Take it out of your settings, and its key out of the keyring
    Remove { worker: WorkerId },
}

#[derive(Subcommand)]
pub enum Key {
    /// Keep a worker's API key in the system's keyring. The key is read from standard input
    Set { worker: WorkerId },
    /// Delete it from the keyring
    Remove { worker: WorkerId },
}

/// Fails if no run could start: without git, a tool that the project needs, or a ready agent, or with `trial`, if
/// one of the project's commands cannot.
pub fn doctor(session: &Session, trial: bool) -> Result<Reply> {
    let project = match session.project() {
        Err(error) if error.code == ErrorCode::NotARepository && !trial => None,
        project => Some(project?),
    };
    let tools = session.client.call(PrerequisiteList { project: project.clone() })?;
    let workers = session.client.call(WorkerList { project: project.clone() })?;
    let freshness =
        project.clone().map(|project| session.client.call(ProjectUpdate { project, check: true }));
    let stale: Vec<_> = freshness.transpose()?.iter().flat_map(crate::onboarding::stale).collect();

    let mut text = String::new();
    for tool in &tools {
        let state = if tool.ready { t!("ok") } else { t!("problem") };
        let _ = writeln!(text, "{}{}: {}", pad(state, 11), tool.name, tool.detail);
        text.extend(tool.download.iter().map(|page| format!("{:11}{}\n", "", t!("Get it from {page}"))));
    }
    for status in &workers {
        let id = &status.worker.id;
        let (state, detail, mend) = match &status.readiness {
            Readiness::Ready { version } => (
                t!("ok"),
                version.iter().map(|version| format!("{version}. ")).collect::<String>() + &status.billing,
                None,
            ),
            Readiness::SignedOut { hint } => (
                t!("signed out"),
                hint.clone(),
                Some(if status.can_sign_in { "agent sign-in" } else { "key set" }),
            ),
            Readiness::Unusable { hint } => (t!("unusable"), hint.clone(), None),
            Readiness::NoKey { hint } => (t!("no key"), hint.clone(), Some("key set")),
            Readiness::Missing { hint } => {
                (t!("missing"), hint.clone(), status.installer.as_ref().map(|_| "agent install"))
            }
        };
        let _ = writeln!(text, "{}{}: {detail}", pad(state, 11), status.worker.name);
        text.extend(mend.map(|command| format!("{:11}{}\n", "", t!("Or run: nodgate {command} {id}"))));
    }
    text.extend(stale.iter().map(|line| format!("{}{line}\n", pad(t!("note"), 11))));
    let trial = match project {
        Some(project) => examine_commands(session, project, trial, &mut text)?,
        None => None,
    };
    let ready = tools.iter().all(|tool| tool.ready || !tool.required)
        && workers.iter().any(|status| matches!(status.readiness, Readiness::Ready { .. }))
        && trial.as_ref().is_none_or(|trial| trial.obstacle.is_none());
    let status = if ready { Status::Success } else { Status::Failure };
    Ok(Reply {
        status,
        ..Reply::new(
            json!({"ready": ready, "tools": tools, "workers": workers, "stale": stale, "trial": trial}),
            text,
        )
    })
}

fn examine_commands(
    session: &Session,
    project: ProjectId,
    trial: bool,
    text: &mut String,
) -> Result<Option<Trial>> {
    let mut note = |words: &str| *text += &format!("{}{words}\n", pad(t!("note"), 11));
    let status = session.client.call(ProjectRead { project: project.clone() })?;
    if status.commands.check.is_none() && status.problem.is_none() {
        note(t!("This project has no check, so nothing tests its changes. `nodgate init` asks for one."));
    }
    if !trial {
        note(t!("`nodgate doctor --trial` tries the project's set-up, commit hooks and checks."));
        return Ok(None);
    }
    if !session.json {
        eprintln!("{}", t!("Trying the project's commands…"));
    }
    let trial = session.client.call(ProjectTrial { project })?;
    *text += &crate::trial::describe(&trial);
    Ok(Some(trial))
}

pub fn agent(session: &Session, command: Agent) -> Result<Reply> {
    let client = &session.client;
    let done = |text: &str| Reply::new(json!({}), text);
    match command {
        Agent::Test { worker } => {
            let trial = client.call(WorkerTest { worker })?;
            Ok(match &trial.failure {
                None => Reply::new(
                    &trial,
                    t!("It answered in {seconds:.1} s.", seconds = trial.duration_ms as f64 / 1000.0),
                ),
                Some(failure) => {
                    let text = format!("{}\n{}", failure.message, failure.hint.clone().unwrap_or_default());
                    Reply { status: Status::Failure, ..Reply::new(&trial, text) }
                }
            })
        }
        Agent::Install { worker } => client.call(WorkerInstall { worker }).map(|()| done(t!("Installed."))),
        Agent::SignIn { worker } => client.call(WorkerSignIn { worker }).map(|()| done(t!("Signed in."))),
        Agent::Models { worker } => {
            let models = client.call(WorkerModels { settings: settings(session, &worker)?, key: None })?;
            Ok(Reply::new(json!({"models": models}), models.join("\n")))
        }
        Agent::Prefer { worker } => {
            client.call(WorkerPrefer { worker }).map(|()| done(t!("It comes first now.")))
        }
        Agent::Remove { worker } => client.call(WorkerRemove { worker }).map(|()| done(t!("Removed."))),
    }
}

pub fn clone(session: &Session, url: String) -> Result<Reply> {
    let project = session
        .client
        .call(ProjectClone { url, into: Some(session.folder.to_string_lossy().into_owned()) })?;
    Ok(Reply::new(json!({"project": project}), t!("Cloned into {path}.", path = project.path)))
}

pub fn key(session: &Session, command: Key) -> Result<Reply> {
    let (Key::Set { worker } | Key::Remove { worker }) = &command;
    let settings = settings(session, worker)?;
    let key = matches!(command, Key::Set { .. }).then(read_key).transpose().context("read the key")?;
    let text = if key.is_some() {
        t!("The key is in your keyring.")
    } else {
        t!("The key is no longer in your keyring.")
    };
    session.client.call(WorkerSave {
        settings: WorkerSettings { keyring: key.is_some(), ..settings },
        key,
        new: false,
    })?;
    Ok(Reply::new(json!({"worker": worker}), text))
}

/// Never from an argument, which other programs and the shell's history would see.
pub fn read_key() -> std::io::Result<Secret> {
    let key = if std::io::stdin().is_terminal() {
        eprint!("{}", t!("Paste the key (it is not shown): "));
        console::Term::stderr().read_secure_line()?
    } else {
        std::io::read_to_string(std::io::stdin())?
    };
    Ok(Secret::new(&key))
}

fn settings(session: &Session, worker: &WorkerId) -> Result<WorkerSettings> {
    let found = session
        .client
        .call(WorkerList { project: None })?
        .into_iter()
        .find(|status| status.worker.id == *worker);
    let missing = || {
        Error::missing(t!("There is no agent called \"{worker}\"."))
            .hint(t!("List it under [[workers]] in your settings first."))
    };
    found.map(|status| status.settings).ok_or_else(missing)
}

/// A program as the daemon can find it: by its name, or by a path that does not depend on this folder.
pub fn program(name: String) -> String {
    match name.contains(std::path::is_separator) {
        true => std::path::absolute(&name).map_or(name, |path| path.to_string_lossy().into_owned()),
        false => name,
    }
}
