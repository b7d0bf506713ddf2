//! Listing and withdrawing consent, and the receipts of what was shared under it.

use indicatif::HumanBytes;
use nodgate_core::words::count;
use nodgate_protocol::methods::{GrantList, GrantRevoke, RunConnections, RunReceipts};
use nodgate_protocol::{GrantId, GrantView, Receipt, Result, RunId, Text, Word, t};
use serde_json::json;

use crate::Session;
use crate::hosts::describe_visits;
use crate::reply::Reply;

pub fn list(session: &Session) -> Result<Reply> {
    let grants = session.client.call(GrantList { project: session.project()? })?;
    let describe = |grant: &GrantView| {
        let id = &grant.id;
        let heading = if grant.remembered {
            t!("Grant {id}, remembered for this project:")
        } else {
            t!("Grant {id}, for one run:")
        };
        format!("{heading}\n  {}\n", Text::join(grant.covers.clone(), "\n  "))
    };
    let text = if grants.is_empty() {
        t!("No consent is in force.").to_owned()
    } else {
        grants.iter().map(describe).collect()
    };
    Ok(Reply::new(json!({"grants": grants}), text))
}

pub fn revoke(session: &Session, grant: GrantId) -> Result<Reply> {
    session.client.call(GrantRevoke { grant: grant.clone() })?;
    Ok(Reply::new(json!({"grant": grant}), t!("Revoked. The jobs that rested on it have stopped.")))
}

pub fn receipts(session: &Session, run: RunId) -> Result<Reply> {
    let receipts = session.client.call(RunReceipts { run: run.clone() })?;
    let commands = session.client.call(RunConnections { run })?;
    let describe = |receipt: &Receipt| {
        let Receipt { task, role, worker, grant, files, bytes, read, .. } = receipt;
        let read = if read.is_empty() { t!("nothing").to_owned() } else { read.join(", ") };
        t!(
            "Task {task}, {role}: {name} ({provider}) under grant {grant}\n  Had {files}, {bytes}. Was seen to read {read}.\n",
            role = role.word(),
            name = worker.name,
            provider = worker.provider,
            files = count(*files as usize, "file"),
            bytes = HumanBytes(*bytes)
        ) + &describe_visits(&receipt.hosts)
    };
    let mut text = if receipts.is_empty() {
        t!("No agent has started.").to_owned() + "\n"
    } else {
        receipts.iter().map(describe).collect()
    };
    text.extend(
        commands.iter().map(|ran| format!("{} ({})\n{}", ran.command, ran.job, describe_visits(&ran.hosts))),
    );
    Ok(Reply::new(json!({"receipts": receipts, "commands": commands}), text))
}
