//! `nodgate ask`: a conversation in the person's own words.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use clap::Args;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::args::Start;
use crate::reply::Reply;
use crate::{Session, runs};

#[derive(Args)]
pub struct Ask {
    /// A question, or what you want. Without it, the latest conversation is shown
    words: Vec<String>,
    /// A picture or a document for the agent; may be repeated
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// Go on with this repository's latest conversation
    #[arg(short = 'c', long = "continue")]
    go_on: bool,
    /// Go on with that conversation
    #[arg(long, value_name = "RUN", conflicts_with = "go_on")]
    conversation: Option<RunId>,
    /// Start a new project for it, in a new folder inside this one
    #[arg(long, conflicts_with_all = ["go_on", "conversation"])]
    new_project: bool,
    /// The plan that gets drafted tasks: a path, else a name in plans/manifest.json
    #[arg(long)]
    plan: Option<String>,
    /// The worker that builds, by id or kind
    #[arg(long, value_name = "WORKER")]
    backend: Option<String>,
    #[command(flatten)]
    start: Start,
}

pub fn execute(session: &Session, ask: Ask) -> Result<Reply> {
    let text = ask.words.join(" ");
    let is_only_shown = ask.words.is_empty() && !ask.new_project;
    let earlier = match ask.conversation {
        None if ask.go_on || is_only_shown => Some(latest(session)?),
        named => named,
    };
    if let Some(run) = earlier.clone().filter(|_| is_only_shown) {
        let conversation = session.client.call(AskRead { run })?;
        let exchanges = conversation.exchanges.iter().map(|exchange| describe(exchange, true));
        let text = exchanges.collect::<Vec<_>>().join("\n\n");
        return Ok(Reply::new(conversation, text));
    }
    let files = ask.attach.iter().map(|path| upload(path)).collect::<Result<_>>()?;
    let into = Some(session.folder.to_string_lossy().into_owned());
    let created = ask
        .new_project
        .then(|| session.client.call(ProjectCreate { idea: text.clone(), into }))
        .transpose()?;
    let defaults = RunOptions { plan: ask.plan, backend: ask.backend, ..RunOptions::default() };
    let mut reply = runs::start_with(session, defaults, &ask.start, |options| match earlier {
        Some(run) => session.client.call(AskReply { run, text, files }),
        None => {
            let project =
                created.as_ref().map_or_else(|| session.project(), |project| Ok(project.id.clone()))?;
            session.client.call(AskStart { project, text, files, options })
        }
    })?;
    let run = reply.json["run"].as_str().unwrap_or_default().into();
    if let Some(last) =
        session.client.call(AskRead { run })?.exchanges.pop().filter(|last| last.response.is_some())
    {
        reply.text = describe(&last, false);
        reply.json["response"] = serde_json::json!(last.response);
        reply.json["reply"] = serde_json::json!(last_reply(&last));
        reply.json["item"] = serde_json::json!(last.item);
    }
    if let Some(Project { path, .. }) = created {
        reply.text += &format!("\n{}", t!("The new project is in {path}"));
        reply.json["repo"] = path.into();
    }
    Ok(reply)
}

fn latest(session: &Session) -> Result<RunId> {
    let latest = session.client.call(AskList { project: session.project()? })?.into_iter().next();
    latest.map(|run| run.id).ok_or_else(|| {
        Error::new(ErrorCode::NothingToDo, t!("This repository has no conversation yet."))
            .hint(t!("Say in a sentence what you want."))
    })
}

fn upload(path: &Path) -> Result<Upload> {
    let bytes = std::fs::read(path).map_err(|cause| {
        Error::new(ErrorCode::BadUsage, t!("{path} could not be attached: {cause}.", path = path.display()))
            .hint(t!("Choose a file that you can open."))
    })?;
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Upload { name, base64: BASE64_STANDARD.encode(bytes) })
}

/// What the agent said last, unless it has made a change since.
fn last_reply(exchange: &Exchange) -> Option<&Text> {
    let last = exchange.task.messages.last().filter(|message| !message.by_person);
    last.filter(|_| exchange.response != Some(Response::Change)).map(|message| &message.text)
}

/// `in_full` starts at the request. Otherwise only the last reply is given.
fn describe(exchange: &Exchange, in_full: bool) -> String {
    let mut parts = Vec::new();
    if in_full {
        parts.push(format!("{}: {}", t!("You"), exchange.request));
        parts.extend(exchange.task.messages.iter().map(|message| {
            let agent = exchange.task.builder.as_ref().filter(|_| !message.by_person);
            format!(
                "{}: {}",
                agent.map_or(message.from.to_string(), |agent| agent.worker.clone()),
                message.text
            )
        }));
    } else {
        parts.extend(last_reply(exchange).map(Text::to_string));
    }
    parts.extend(exchange.line.iter().map(Text::to_string));
    parts.extend(
        exchange.task.commit.iter().map(|commit| t!("It landed as {commit}.", commit = commit.short())),
    );
    parts.extend(exchange.task.failure.iter().map(|failure| failure.message.to_string()));
    let waits = !matches!(exchange.task.state, TaskState::Done | TaskState::Rejected | TaskState::Cancelled);
    parts.extend(exchange.item.iter().filter(|_| waits).map(|item| match exchange.response {
        Some(Response::Question) => t!("Reply with `nodgate ask --continue`.").to_owned(),
        _ => t!("Read `nodgate show {item}`, then approve or reject it."),
    }));
    parts.join("\n\n")
}
