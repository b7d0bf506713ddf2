//! The real window, with the real daemon behind it, driven by WebDriver on a display of its own.
//!
//! These tests need the built UI and the `nodgate` program, which `cargo xtask test` builds first.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod access;
mod agents;
mod ask;
mod consent;
mod contract;
mod conversation;
mod desktop;
mod diffs;
mod driver;
mod first_run;
mod git;
mod graph;
mod help;
mod hooks;
mod hosts;
mod installed;
mod instructions;
mod jobs;
mod languages;
#[expect(dead_code, reason = "the product's tests use the rest")]
#[path = "../product/real_agents/model.rs"]
mod model;
mod panel;
mod pictures;
#[path = "../product/pipeline.rs"]
mod pipeline;
mod plan;
mod pointing;
mod project;
mod proposals;
mod pull_requests;
mod review;
mod runners;
mod runs;
mod secrets;
mod settings;
mod shipping;
#[allow(dead_code)]
#[path = "../product/forges/stand_in.rs"]
mod stand_in;
mod team;
mod tray;
mod trial;
mod verdicts;
