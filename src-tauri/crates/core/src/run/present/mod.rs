//! A run as clients see it. Nothing here changes a run.

pub mod estimates;
mod preview;
mod proposals;
mod report;
pub(super) mod tally;
mod task_conversation;
mod view;
