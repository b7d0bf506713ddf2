//! The hosts that jobs may reach, the questions about others, and where jobs connected.

use clap::Args;
use indicatif::HumanBytes;
use nodgate_protocol::methods::{HostsAllow, HostsForget, HostsList};
use nodgate_protocol::*;
use serde_json::json;

use crate::Session;
use crate::items::section;
use crate::reply::Reply;

#[derive(Args)]
pub struct Hosts {
    /// Let this project's jobs reach a host, as name, name:port or *.name
    #[arg(long, value_name = "HOST")]
    allow: Vec<String>,
    /// Take that back, for running jobs too
    #[arg(long, value_name = "HOST")]
    forget: Vec<String>,
}

pub fn execute(session: &Session, Hosts { allow, forget }: Hosts) -> Result<Reply> {
    let project = session.project()?;
    for host in allow {
        session.client.call(HostsAllow { project: project.clone(), host })?;
    }
    for host in forget {
        session.client.call(HostsForget { project: project.clone(), host })?;
    }
    let hosts = session.client.call(HostsList { project })?;
    let text = if hosts.is_empty() {
        t!("No host is allowed beyond those on the sheet.").into()
    } else {
        hosts.join("\n")
    };
    Ok(Reply::new(json!({"hosts": hosts}), text))
}

pub fn describe_question(item: &Item, requests: &[HostRequest]) -> String {
    let describe = |HostRequest { host, via, private }: &HostRequest| match via {
        Some(via) => t!("{host}, a private address that {via} leads to"),
        None if *private => t!("{host}, on this computer or your own network"),
        None => host.clone(),
    };
    let id = &item.id;
    let ways = [
        t!("Once, for this run: `nodgate approve {id}`"),
        t!("For this project: `nodgate approve {id} --remember`"),
        t!("No: `nodgate reject {id}`"),
    ];
    section(t!("A job could send it whatever that job can read"), requests.iter().map(describe))
        + &section(t!("Allow it?"), ways.into_iter().filter(|_| item.open))
}

/// The lines of a sheet.
pub fn describe_allowed(sheet: &Sheet) -> Vec<String> {
    let mut hosts = Vec::from_iter(&sheet.hosts);
    hosts.dedup_by(|later, first| later.host == first.host);
    let describe = |AllowedHost { host, source, .. }: &AllowedHost| match source {
        HostSource::Person => t!("{host} (from your settings)"),
        HostSource::Tool => t!("{host} (where your package manager downloads from)"),
        HostSource::Project => t!("{host} (named by the project)"),
        HostSource::LockFile => t!("{host} (named by a lock file)"),
    };
    let answered = sheet.project_hosts.iter().map(|host| t!("{host} (you allowed it for this project)"));
    hosts.into_iter().map(describe).chain(answered).collect()
}

/// The lines of a receipt, indented.
pub fn describe_visits(visits: &[HostVisit]) -> String {
    let describe = |HostVisit { host, refused, sent, received, .. }: &HostVisit| match refused {
        true => t!("Was refused {host}."),
        false => t!(
            "Sent {sent} to {host}, and received {received}.",
            sent = HumanBytes(*sent),
            received = HumanBytes(*received)
        ),
    };
    visits.iter().map(|visit| format!("  {}\n", describe(visit))).collect()
}
