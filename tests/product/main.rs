//! The product, tested through the `nodgate` program with real git, SQLite, processes and sandboxes.
//! They are for Linux and macOS, where `cargo xtask test` skips those that need Linux itself. Those that also
//! run on Windows are in `tests/platform`.

#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod alternatives;
mod background_jobs;
mod bad_input;
mod briefings;
mod checkouts;
mod consent;
mod contract;
mod conversations;
mod crashes;
mod desk;
mod diagnostics;
mod disk;
mod editing;
mod evidence;
mod flags;
mod forges;
mod formats;
mod fuzzed;
mod graphs;
mod honesty;
mod inbox;
mod job;
mod landing;
mod languages;
mod losses;
mod main_job;
mod manual;
mod mcp;
mod merging;
mod network;
mod observer;
mod onboarding;
mod pipeline;
mod plans;
mod processes;
mod project;
mod real_agents;
mod repositories;
mod rerun;
mod runners;
mod sandbox;
mod savings;
mod secrets;
mod shipping;
mod small_disks;
mod steering;
mod survival;
mod team;
mod tools;
mod typed;
mod upgrades;
