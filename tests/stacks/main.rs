//! Small projects on the real package tools, hook runners and servers, run through `nodgate` with no settings.
//! `cargo xtask test-stacks` installs the tools and runs these; a plain `cargo test` leaves them out.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod forges;
mod gitea;
mod hooks;
mod index;
#[allow(dead_code)]
#[path = "../product/job.rs"]
mod job;
mod packages;
#[allow(dead_code)]
#[path = "../product/project.rs"]
mod project;
mod registries;
mod runners;
mod servers;
#[allow(dead_code)]
#[path = "../product/network/servers.rs"]
mod sites;

mod stack;
#[allow(dead_code)]
#[path = "../product/forges/stand_in.rs"]
mod stand_in;
