//! The rules of a watched command: what its ending means, when it is stalled, when the observer is asked,
//! and what reaches the Inbox.
//!
//! A workload ends once, by what code saw, and its item is made in that same step. The observer only ever
//! adds words: it has one call under way at most, and no ending waits for it. Nothing here starts the
//! command, so no input can run it twice.

mod observer;
mod pulse;
pub mod spec;
mod step;
#[cfg(test)]
mod tests;
mod traces;

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

pub use self::observer::{Call, Consent, Observer, ObserverRequest, Purpose, note_schema};
pub use self::pulse::Pulse;
pub use self::step::{End, Input, Output, step};
pub use self::traces::Traces;
use crate::secrets;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    pub id: WorkloadId,
    pub project: ProjectId,
    /// As [`spec::complete`] left it.
    pub spec: WorkloadSpec,
    pub policy: SnapshotPolicy,
    pub replaces: Option<WorkloadId>,
    /// Of the keys in its environment.
    pub traces: Traces,
    pub started_at: Timestamp,
    pub ended: Option<Ended>,
    pub observer: Observer,
    /// The item about the silence that it is in.
    stall: Option<ItemId>,
    /// Open items that ask the person to step in, oldest first.
    questions: Vec<ItemId>,
    /// The logs that are known to be unreadable, by number.
    unreadable: Vec<usize>,
    items: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ended {
    pub at: Timestamp,
    pub state: WorkloadState,
    pub exit_code: Option<i32>,
    pub reason: String,
}

/// How far a log has come. A log that does not exist has the default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    /// Tells a file from the one that replaces it.
    pub file: String,
    pub end: u64,
    pub modified: u64,
}

impl Workload {
    pub fn new(
        id: WorkloadId,
        project: ProjectId,
        spec: WorkloadSpec,
        policy: SnapshotPolicy,
        now: Timestamp,
    ) -> Self {
        Self {
            id,
            project,
            spec,
            policy,
            replaces: None,
            traces: Traces::default(),
            started_at: now,
            ended: None,
            observer: Observer::default(),
            stall: None,
            questions: Vec::new(),
            unreadable: Vec::new(),
            items: 0,
        }
    }

    pub fn state(&self) -> WorkloadState {
        self.ended.as_ref().map_or(WorkloadState::Running, |ended| ended.state)
    }

    /// A process of its is running: the command or the observer.
    pub fn is_active(&self) -> bool {
        self.ended.is_none() || self.observer.call.is_some()
    }

    /// Without `left_running`, which only the job's folder shows.
    pub fn view(&self) -> WorkloadView {
        let command = secrets::redact(&self.traces.blank(&self.spec.command)).into();
        WorkloadView {
            id: self.id.clone(),
            project: self.project.clone(),
            state: self.state(),
            spec: WorkloadSpec { command, ..self.spec.clone() },
            started_at: self.started_at,
            ended_at: self.ended.as_ref().map(|ended| ended.at),
            exit_code: self.ended.as_ref().and_then(|ended| ended.exit_code),
            reason: self.ended.as_ref().map(|ended| ended.reason.clone()),
            stalled: self.stall.is_some(),
            left_running: false,
            observer: self.observer.grant.as_ref().and(self.observer.worker.as_ref()).map(|w| w.name.clone()),
            observing: self.observer.call.is_some(),
            observer_calls: self.observer.calls,
            consent: self.observer.asked.clone(),
            note: self.observer.note.clone(),
            replaces: self.replaces.clone(),
        }
    }
}
