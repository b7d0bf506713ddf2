//! A run as clients see it. Nothing here changes a run.

pub mod estimates;
mod preview;
mod proposals;
mod report;
mod task_conversation;
mod view;
