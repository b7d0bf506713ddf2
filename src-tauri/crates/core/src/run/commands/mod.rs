//! What the person asks of a run. Each command is checked in full before anything changes.

pub mod decisions;
pub mod opening;
pub mod revising;
pub mod steering;
