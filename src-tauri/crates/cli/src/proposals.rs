//! What can be done with a proposal besides approving and rejecting it.

use std::path::Path;

use nodgate_core::words::count;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use serde_json::json;

use crate::Session;
use crate::args::Commit;
use crate::reply::{Reply, Status};

/// Reads `PATH:LINE: TEXT`.
pub fn comment(text: &str) -> Result<Comment, String> {
    let at = |(colon, _): (usize, &str)| {
        let (line, remark) = text[colon + 1..].split_once(':')?;
        let path = text[..colon].to_owned();
        let remark = remark.trim().to_owned();
        Some(Comment { path, line: line.parse().ok()?, removed: false, spot: None, text: remark })
    };
    text.match_indices(':').find_map(at).ok_or_else(|| t!("write it as PATH:LINE: TEXT").to_owned())
}

pub fn message(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err(t!("a commit needs a message")) } else { Ok(text.to_owned()) }
}

/// `commits` is whether deciding this item makes a commit, without which the flags are a mistake.
pub fn commit_choices(flags: Commit, item: &ItemId, commits: bool) -> Result<Option<CommitChoices>> {
    let Commit { message, skip_hooks } = flags;
    if message.is_none() && !skip_hooks {
        return Ok(None);
    }
    if !commits {
        let error = Error::new(ErrorCode::BadUsage, t!("Nothing would be committed for {item}."));
        return Err(error.hint(t!("Leave out --message and --skip-hooks.")));
    }
    Ok(Some(CommitChoices { message, skip_hooks }))
}

/// The flags that lead past an obstacle, for `approve` or `undo`.
pub fn ways_past(obstacle: &Failure, command: &str, item: &ItemId) -> Option<String> {
    match obstacle.code {
        FailureCode::HookFailed => Some(t!(
            "Give another message with `nodgate {command} {item} --message TEXT`, or add --skip-hooks, which the commit records."
        )),
        FailureCode::Flaky => Some(t!("`nodgate {command} {item}` runs the checks again.")),
        _ => None,
    }
}

/// Why the last approval or undo did not happen, and the command that it was.
pub fn obstacle(state: &ProposalState) -> Option<(&Failure, &'static str)> {
    match state {
        ProposalState::Open { obstacle } => Some((obstacle.as_ref()?, "approve")),
        ProposalState::Landed { obstacle, .. } => Some((obstacle.as_ref()?, "undo")),
        _ => None,
    }
}

/// Adds the ways past its obstacle to the refusal of a landing.
pub fn explain(session: &Session, item: &ItemId, error: Error) -> Error {
    let Ok(ItemDetail { body: ItemBody::Proposal { proposal }, .. }) =
        session.client.call(ItemRead { item: item.clone() })
    else {
        return error;
    };
    let ways = obstacle(&proposal.state).and_then(|(failure, command)| ways_past(failure, command, item));
    let hint = Text::join(error.hint.iter().cloned().chain(ways.map(Text::from)), "\n");
    if hint.is_empty() { error } else { error.hint(hint) }
}

pub fn edit(session: &Session, item: ItemId, done: bool, discard: bool) -> Result<Reply> {
    if done {
        session.client.call(ProposalTakeEdits { item: item.clone() })?;
        let text = t!("Your edits are being checked. The new version will come to the Inbox.");
        return Ok(Reply::new(json!({"item": item}), text));
    }
    if discard {
        session.client.call(ProposalDiscardEdits { item: item.clone() })?;
        return Ok(Reply::new(json!({"item": item}), t!("Your edits are discarded.")));
    }
    let folder = session.client.call(ProposalCheckOut { item: item.clone() })?;
    let text = t!("Edit the files in {path}\nThen run `nodgate edit {item} --done`.", path = folder.path);
    Ok(Reply::new(folder, text))
}

pub fn recheck(session: &Session, item: ItemId) -> Result<Reply> {
    session.client.call(ProposalRecheck { item: item.clone() })?;
    Ok(Reply::new(json!({"item": item}), t!("The checks run again. The change will come back to the Inbox.")))
}

pub fn revise(
    session: &Session,
    item: ItemId,
    note: Option<String>,
    comments: Vec<Comment>,
) -> Result<Reply> {
    session.client.call(ItemRevise { item: item.clone(), note: note.unwrap_or_default(), comments })?;
    Ok(Reply::new(json!({"item": item}), t!("Sent back. The new version will come to the Inbox.")))
}

pub fn undo(session: &Session, item: ItemId, with_dependants: bool, commit: Commit) -> Result<Reply> {
    let landed = matches!(
        session.client.call(ItemRead { item: item.clone() })?.body,
        ItemBody::Proposal { proposal } if matches!(proposal.state, ProposalState::Landed { .. })
    );
    let commit = commit_choices(commit, &item, landed)?;
    let undone = session.client.call(ItemUndo { item: item.clone(), with_dependants, commit });
    let Decision { commit } = undone.map_err(|error| match error.code {
        ErrorCode::HasDependants => error.hint(t!("Undo those first, or add --with-dependants.")),
        ErrorCode::NotLanded => explain(session, &item, error),
        _ => error,
    })?;
    let text = match &commit {
        Some(commit) => t!("Undone by {commit}. The task is open again.", commit = commit.short()),
        None if landed => t!("Undone. The task is open again.").to_owned(),
        None => t!("Brought back. It will come to the Inbox again.").to_owned(),
    };
    Ok(Reply::new(json!({"item": item, "commit": commit}), text))
}

pub fn approve_unflagged(session: &Session, open: Vec<Item>) -> Result<Reply> {
    let items = open.into_iter().filter(|item| item.kind == ItemKind::Proposal).map(|item| item.id).collect();
    let decision = session.client.call(InboxApprove { items })?;
    let text = t!(
        "{changes} landed, {count} did not, and {left} left for you to look at.",
        changes = count(decision.landed.len(), "change"),
        count = decision.not_landed.len(),
        left = decision.left.len()
    );
    let status = if decision.not_landed.is_empty() { Status::Success } else { Status::Failure };
    Ok(Reply { status, ..Reply::new(decision, text) })
}

pub fn save(session: &Session, item: ItemId, file: &Path) -> Result<Reply> {
    let to = std::path::absolute(file).context("find the file")?.to_string_lossy().into_owned();
    session.client.call(ProposalSave { item, to: to.clone() })?;
    Ok(Reply::new(json!({"file": to}), t!("Saved as {to}")))
}

/// The command comes from the repository, so it runs only once the person has seen it and repeats it.
pub fn try_out(session: &Session, item: ItemId, command: Option<String>, stop: bool) -> Result<Reply> {
    if stop {
        session.client.call(PreviewStop { item })?;
        return Ok(Reply::new(json!({"address": null}), t!("Stopped.")));
    }
    let project = session.client.call(ItemRead { item: item.clone() })?.item.project;
    let command = match (command, session.client.call(ProjectRead { project })?.commands.preview) {
        (None, Some(listed)) => {
            let text =
                t!("It would run this, with the network: {listed}\nTo allow that, give it as --command.");
            return Ok(Reply { status: Status::Waiting, ..Reply::new(json!({"command": listed}), text) });
        }
        (command, _) => command.unwrap_or_default(),
    };
    let preview = session.client.call(PreviewStart { item: item.clone(), command, typed: false })?;
    let text = t!(
        "Open {address}\nIt stops when you decide, or with `nodgate try {item} --stop`.",
        address = preview.page
    );
    Ok(Reply::new(preview, text))
}
