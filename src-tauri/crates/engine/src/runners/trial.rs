//! Trying a runner: that it can be reached, that Nodgate's program runs there, and that its sandbox holds.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};

use nodgate_core::config::Limits;
use nodgate_protocol::{Context, Error, ErrorCode, Home, Result, RunnerConfig, RunnerKind, Text, text};

use super::images;
use crate::process::remote::container::{self, Container};
use crate::process::remote::link::Link;
use crate::process::remote::messages::{Findings, Reply, Request};
use crate::process::remote::{Runner, digest};
use crate::records;

const PASSED: &str = "passed.json";
const CONTAINER_SLOTS: u32 = 4;
const SLURM_SLOTS: u32 = 16;

pub struct Passed {
    pub slots: u32,
    pub warnings: Vec<Text>,
}

pub fn link(home: &Home, config: &RunnerConfig) -> Link {
    Link::new(Runner::new(config.clone(), &home.private()))
}

/// A host as it was when it last passed, with these very settings.
pub fn last_passed(home: &Home, config: &RunnerConfig) -> Option<Runner> {
    let untried = Runner::new(config.clone(), &home.private());
    records::load::<Runner>(&untried.records().join(PASSED)).ok()?.filter(|runner| runner.config == *config)
}

/// For set-up, agents and checks. A project's dev container can be tried only once the person has allowed it.
pub fn for_jobs(home: &Home, config: &RunnerConfig) -> Result<Passed> {
    let link = link(home, config);
    if config.kind == RunnerKind::Container {
        match &config.image {
            Some(image) => drop(of_container(&link, images::plain(&link, image)?)?),
            None => drop(container::is_rootless(&link)?),
        }
        return Ok(Passed { slots: config.slots.unwrap_or(CONTAINER_SLOTS), warnings: Vec::new() });
    }
    let mark = link.runner.lost_mark();
    let findings = of_host(&link).and_then(|findings| confined(&link, findings));
    let Findings { cores, tools, warnings, .. } = findings.inspect_err(|error| {
        records::save(&mark, &()).ok();
        // One that is only out of reach may still be waited for.
        if error.code != ErrorCode::RunnerUnreachable {
            fs::remove_file(link.runner.records().join(PASSED)).ok();
        }
    })?;
    let slots =
        config.slots.unwrap_or(if config.kind == RunnerKind::Slurm { SLURM_SLOTS } else { cores.max(1) });
    records::save(&link.runner.records().join(PASSED), &Runner { slots, tools, ..link.runner })?;
    fs::remove_file(mark).ok();
    Ok(Passed { slots, warnings })
}

/// This is all that a background job needs, since it has no sandbox.
pub fn of_host(link: &Link) -> Result<Findings> {
    findings(link, link.answer(link.connect(&Request::Try(None))?)?)
}

/// Returns the runner with that container.
pub fn of_container(link: &Link, container: Container) -> Result<Runner> {
    let doing = "try a runner";
    let planted = tempfile::NamedTempFile::new().context(doing)?;
    let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context(doing)?;
    let request = Request::Try(Some((planted.path().into(), server.local_addr().context(doing)?)));
    let name = digest(planted.path().as_os_str().as_encoded_bytes());
    let connection = container.connect(link, &name, (&[], Some(Limits::default().into())), &request)?;
    confined(link, findings(link, link.answer(connection)?)?)?;
    Ok(Runner {
        slots: link.runner.config.slots.unwrap_or(CONTAINER_SLOTS),
        tools: records::digest(&container)?,
        container: Some(container),
        ..link.runner.clone()
    })
}

fn findings(link: &Link, reply: Reply) -> Result<Findings> {
    if let Reply::Tried(findings) = reply { Ok(findings) } else { Err(link.unreachable("")) }
}

fn confined(link: &Link, findings: Findings) -> Result<Findings> {
    let Some(cause) = &findings.unconfined else { return Ok(findings) };
    let message = text!("{id} has no sandbox that can be trusted. {cause}", id = link.runner.config.id);
    Err(Error::new(ErrorCode::RunnerFailed, message)
        .hint(text!("Mend that on the runner, then check it again.")))
}
