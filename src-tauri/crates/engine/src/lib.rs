//! Everything that touches the world: the store, git, workspaces, processes and the socket.
//!
//! The engine decides nothing about a run; it stores what the core decides and carries it out. State is
//! stored before files are touched, no agent or check starts without a stored grant, and the person's
//! repository changes only by a landing or a status marker.

pub mod agents;
mod api;
pub mod app_image;
pub mod browser;
mod citations;
mod consent;
mod contracts;
mod crash;
mod effects;
mod error;
mod forge;
mod git;
mod keyring;
#[cfg(test)]
mod layers;
pub mod on_runner;
mod pictures;
pub mod plans;
pub mod platform;
pub mod practice;
pub mod process;
mod projects;
mod prompts;
mod records;
mod removal;
mod runners;
mod runtime;
pub mod sample;
mod settings;
mod sharing;
mod store;
mod threads;
pub mod upgrade;
mod usage;
mod workspace;

use std::time::SystemTime;

pub use api::{diagnostics, server};

/// The whole of `nodgate supervise`: runs the process that `folder` is for, from the spec on standard input.
pub fn supervise(folder: &std::path::Path) -> nodgate_protocol::Result<()> {
    process::local::supervise(folder, agents::read_line)
}

/// The whole of `nodgate enter-sandbox`, which opens the door from the inside and then runs a job's program.
pub fn enter_sandbox(arguments: &[std::ffi::OsString]) -> std::process::ExitCode {
    let code = platform::enter(arguments).unwrap_or_else(|cause| {
        eprintln!("{}{cause}", process::door::ENTRANCE_FAULT);
        1
    });
    (code as u8).into()
}

pub use runtime::background::folder as background_job_folder;

fn now() -> nodgate_protocol::Timestamp {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
}
