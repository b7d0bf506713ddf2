//! Plans: reading every kind of plan file into one model, and changing it without loss.
//!
//! Readers record where each thing stands in the text. Writers replace those bytes and no others, so
//! no file is ever printed from the model. Work is linear in the text plus the dependencies listed.

/// A pattern that is compiled once.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(&$source).expect("a valid pattern"));
        &*PATTERN
    }};
}

mod context;
mod document;
mod edit;
mod graph;
mod mark;
mod marker;
mod merge;
pub(crate) mod order;
mod past;
mod read;
pub(crate) mod select;
mod source;
#[cfg(test)]
mod tests;

pub use context::shared_context;
pub use edit::{Edited, edit, new_plan, with_unused_ids};
pub(crate) use edit::{Value, add_tasks, set_values};
pub use graph::graph;
pub use mark::{mark, mark_tasks};
pub use merge::merge;
use nodgate_protocol::{Error, ErrorCode, Plan, Result, t};
pub use past::read_with_past;
pub use select::{Assigned, done_after, select};

pub const MAX_BYTES: usize = 10 * 1024 * 1024;
pub const MAX_TASKS: usize = 10_000;

/// Where attached files are kept, relative to the repository.
pub const ATTACHMENTS: &str = "plans/attachments";

/// Reads any kind of plan. What cannot be read becomes a problem; only a plan past the limits is refused.
/// No dependency that the text lacks is finished; [`read_with_past`] can tell otherwise.
pub fn read(text: &str) -> Result<Plan> {
    read_with_past(text, [], [])
}

/// The refusal for a file of more than [`MAX_BYTES`].
pub fn too_large() -> Error {
    past_limit(t!("The plan is larger than 10 MB, which is more than Nodgate reads."))
}

fn past_limit(message: &str) -> Error {
    Error::new(ErrorCode::PlanInvalid, message)
        .hint(t!("Move finished phases to another file, or split the plan in two."))
}
