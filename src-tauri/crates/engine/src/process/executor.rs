//! The one interface through which a process is started, awaited, killed and read.
//!
//! Callers hold a [`ProcessId`] and never a path. An implementation must start an id at most once, keep what it
//! knows of a process across restarts of the daemon, and redact output before it stores it.

use std::io;
use std::ops::Range;

use nodgate_protocol::{BackgroundJobId, JobId, Result, TranscriptPage};

use super::door::Traffic;
use super::{Exit, ProcessSpec, ProcessState, UnconfinedCommand, Warning};

/// The name of the process whose output stands for its owner's.
pub const MAIN: &str = "main";

/// What a process runs for.
#[derive(Debug, Clone, PartialEq)]
pub enum Owner {
    Job(JobId),
    BackgroundJob(BackgroundJobId),
}

impl Owner {
    pub fn process(&self, name: &str) -> ProcessId {
        ProcessId { owner: self.clone(), name: name.to_owned() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct ProcessId {
    pub owner: Owner,
    /// Unique among its owner's processes.
    pub name: String,
}

/// An unbroken stretch of stored output, as offsets into it. The bytes are one JSON entry to a line.
pub struct Segment {
    pub start: u64,
    pub end: u64,
    /// The output before it was dropped, to keep within the cap.
    pub after_gap: bool,
}

/// A process that has its place and awaits its spec. If this is dropped, it has not started.
pub trait Reservation {
    /// Returns once the process no longer depends on the daemon. Starting it again does nothing.
    fn start(self: Box<Self>, spec: &ProcessSpec) -> Result<()>;

    fn start_unconfined(self: Box<Self>, command: UnconfinedCommand) -> Result<()>;
}

pub trait Executor: Send + Sync {
    /// From here on the process is listed, and so can be killed while the caller prepares its spec.
    fn reserve(&self, id: &ProcessId) -> Result<Box<dyn Reservation>>;

    fn state(&self, id: &ProcessId) -> ProcessState;

    /// Blocks until the process and its children are gone. `None` if it was interrupted, or never started.
    fn wait(&self, id: &ProcessId) -> Result<Option<Exit>>;

    /// Asks the process and its children to end, and returns at once. One that has not started never runs.
    fn kill(&self, id: &ProcessId);

    /// Leaves a note for a process whose spec has a route for notes. Leaving the same number again does nothing.
    fn tell(&self, id: &ProcessId, number: usize, note: &str) -> io::Result<()>;

    /// Set while a process with a limit on silence is near one of its limits.
    fn warning(&self, id: &ProcessId) -> Option<Warning>;

    /// Where a process has connected so far. Its exit has the whole of that.
    fn traffic(&self, id: &ProcessId) -> Traffic;

    /// Replaces the hosts that the person has allowed a process by answering questions. It may be running.
    fn allow_hosts(&self, id: &ProcessId, hosts: &[String]) -> io::Result<()>;

    /// Whether a background job that has finished by its success file still has children. `kill` ends them.
    fn has_leftovers(&self, id: &ProcessId) -> bool;

    fn wait_for_leftovers(&self, id: &ProcessId);

    /// Entries from `offset`. With `wait`, an empty page is held back for a while in case more comes.
    fn transcript(&self, id: &ProcessId, offset: u64, wait: bool) -> Result<TranscriptPage>;

    /// The end of the output as text, of at most `max_bytes`.
    fn tail(&self, id: &ProcessId, max_bytes: usize) -> Result<String>;

    /// In order.
    fn segments(&self, id: &ProcessId) -> Vec<Segment>;

    /// `range` lies within one segment.
    fn read(&self, id: &ProcessId, range: Range<u64>) -> io::Result<Vec<u8>>;

    /// The jobs that anything is kept for.
    fn jobs(&self) -> Vec<JobId>;

    fn processes(&self, owner: &Owner) -> Vec<ProcessId>;

    /// Deletes what is kept of a process that is over.
    fn remove(&self, id: &ProcessId) -> io::Result<()>;

    /// Deletes what is kept of all of an owner's processes.
    fn remove_all(&self, owner: &Owner) -> io::Result<()>;

    /// Waits for whichever of an owner's processes are running, such as those that the last daemon started.
    fn wait_all(&self, owner: &Owner) {
        for id in self.processes(owner).iter().filter(|id| self.state(id) == ProcessState::Running) {
            self.wait(id).ok();
        }
    }

    /// Kills whichever of an owner's processes are running, and waits for them.
    fn end_all(&self, owner: &Owner) {
        for id in self.processes(owner).iter().filter(|id| self.state(id) == ProcessState::Running) {
            self.kill(id);
            self.wait(id).ok();
        }
    }
}
