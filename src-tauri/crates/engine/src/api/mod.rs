//! Request handlers: every `impl Handle`, and the socket that calls them.
//!
//! A handler checks its request and asks the runtime. What handlers share is private to this layer.

pub(crate) mod attention;
mod background;
mod background_requests;
mod clone;
mod consent;
pub(crate) mod consent_prompts;
pub(crate) mod contracts;
mod conversations;
pub mod diagnostics;
pub(crate) mod disk;
mod editing;
pub(crate) mod fixes;
mod git;
pub(crate) mod graphs;
pub(crate) mod hosts;
mod in_the_way;
mod inbox;
mod language;
mod mcp_hosts;
mod merging;
mod new_project;
mod onboarding;
mod plans;
mod pointing;
mod previews;
mod project_trial;
mod projects;
mod proposals;
mod report;
mod reviews;
pub(crate) mod rulings;
mod runs;
pub mod server;
pub(crate) mod shipping;
mod steering;
mod task_conversation;
mod task_ids;
mod tools;
mod transcripts;
mod trials;
mod undo;
pub(crate) mod usage;
mod withheld;
mod worker_test;
mod workers;
