//! Everything that touches the world: the store, git, workspaces, processes and the socket.
//!
//! The engine decides nothing about a run; it stores what the core decides and carries it out. State is
//! stored before files are touched, no agent or check starts without a stored grant, and the person's
//! repository changes only by a landing or a status marker.

pub mod agents;
mod attention;
mod citations;
mod consent;
mod contracts;
mod crash;
mod damage;
pub mod diagnostics;
mod disk;
mod engine;
mod fault;
mod fixes;
mod git;
mod graphs;
mod inbox;
pub mod jobs;
mod language;
mod ledger;
mod mcp_hosts;
mod onboarding;
pub mod plans;
pub mod platform;
mod projects;
mod prompts;
mod proposals;
mod records;
mod report;
mod runs;
pub mod sample;
pub mod sandbox;
pub mod server;
mod settings;
mod sharing;
mod shipping;
mod starting;
mod steering;
mod store;
mod tools;
mod trials;
mod undo;
pub mod upgrade;
mod usage;
mod work;
mod workloads;
mod workspace;

use std::time::SystemTime;

use engine::Engine;
pub use workloads::folder as workload_folder;

fn now() -> nodgate_protocol::Timestamp {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
}
