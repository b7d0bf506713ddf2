//! A project's locks. A thread takes them in the order of the fields, and the engine's run store after them all.
//!
//! Only the run store is shared between projects, so one project's slow git call or hook never stalls another.

use std::collections::{BTreeMap, HashMap};

use nodgate_protocol::{JobId, RunId};
use parking_lot::{Mutex, ReentrantMutex};

#[derive(Default)]
pub struct ProjectLocks {
    /// Held through a whole landing, checks included, so that runs do not keep moving the branch under each other.
    pub merge_queue: Mutex<()>,
    /// Held while a site is asked about pull requests.
    pub pull_requests: Mutex<()>,
    /// Held while a run is started or brought up to date with its plan and settings.
    pub revising: ReentrantMutex<()>,
    /// Held while the branch, the index or the person's files are being changed.
    pub landing: Mutex<()>,
    /// Held while objects are packed in the object store.
    pub packing: Mutex<()>,
    /// Held while the lessons file is rewritten.
    pub lessons: Mutex<()>,
    /// Held from the reading of a run to its last file, so that an older state never overwrites a newer one.
    pub audit_log: Mutex<HashMap<RunId, Exported>>,
}

/// What has been written to the audit log of a run that has not ended.
#[derive(Default)]
pub struct Exported {
    /// The text of `events.jsonl`.
    pub events: String,
    /// The exit code and the size of the output of turns that are over, so that each is read once.
    pub exits: BTreeMap<JobId, (i32, u64)>,
}
