//! Git. libgit2 reads, diffs and merges in Nodgate's own [`ObjectStore`]. The git program does whatever touches the
//! person's [`Checkout`], and applies their attributes, filters, ignore rules, merge drivers and settings.

pub mod additions;
mod ancestry;
mod attributes;
mod checkout;
pub mod clashes;
mod commands;
pub mod config;
pub mod diff;
mod editing;
mod existing;
mod filters;
pub mod hooks;
mod ignore;
mod keeping;
mod marks;
mod object_store;
pub mod outgoing;
mod partial;
mod program;
mod publishing;
mod scratch;
pub mod series;
mod shipping;
pub mod signs;
mod source;
mod split;
mod storing;
pub mod tracking;
pub mod tree;
mod uncommitted;
pub mod unfinished_merge;
mod working_files;

use git2::Oid;
use nodgate_protocol::CommitId;

pub use self::ancestry::Ancestry;
pub use self::checkout::{Checkout, local_edits};
pub use self::config::GitConfig;
pub use self::editing::Editing;
pub use self::existing::Place;
pub use self::filters::Edits;
pub use self::hooks::Hooks;
pub use self::ignore::{IGNORE_FILE, Untracked};
pub use self::marks::{Marks, TaskMark};
pub use self::object_store::{Conflict, ObjectStore};
pub use self::program::Git;
pub use self::shipping::Trunk;
pub use self::source::{ATTRIBUTES, Source};
pub use self::uncommitted::Uncommitted;
pub use self::working_files::WorkingFiles;
use crate::error::EngineResult;

/// A commit as libgit2 names it.
pub fn oid(commit: &CommitId) -> EngineResult<Oid> {
    Ok(commit.as_str().parse()?)
}
