//! From an approval to the branch, and back.

pub mod clashes;
pub mod lookahead;
pub mod message;
pub mod outcomes;
pub mod queue;
pub mod undo;
