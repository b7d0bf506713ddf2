//! Background jobs, which are long commands that are watched: what its ending means, when it is stalled, when the observer is asked,
//! and what reaches the Inbox.
//!
//! This is a small machine of its own, apart from the run's: such a job has no patch, no gates and no retry.
//!
//! A job ends once, by what code saw, and its item is made in that same step. The observer only ever
//! adds words: it has one call under way at most, and no ending waits for it. Nothing here starts the
//! command, so no input can run it twice.

pub(crate) mod observer;
mod pulse;
pub mod spec;
mod step;
#[cfg(test)]
mod tests;
pub(crate) mod traces;

use nodgate_protocol::*;

pub use self::observer::{Call, Consent, Observer, Purpose};
pub use self::pulse::Pulse;
pub use self::step::{End, Input, Output, step};
pub use self::traces::Traces;
use crate::secrets;

#[derive(Debug, Clone, PartialEq)]
pub struct BackgroundJob {
    pub id: BackgroundJobId,
    pub project: ProjectId,
    /// As [`spec::complete`] left it.
    pub spec: BackgroundJobSpec,
    pub policy: SnapshotPolicy,
    pub replaces: Option<BackgroundJobId>,
    /// Of the keys in its environment.
    pub traces: Traces,
    pub started_at: Timestamp,
    pub ended: Option<Ended>,
    pub observer: Observer,
    /// The item about the silence that it is in.
    pub(crate) stall: Option<ItemId>,
    /// Open items that ask the person to step in, oldest first.
    pub(crate) questions: Vec<ItemId>,
    /// The logs that are known to be unreadable, by number.
    pub(crate) unreadable: Vec<usize>,
    pub(crate) items: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Ended {
    pub at: Timestamp,
    pub state: BackgroundJobState,
    pub exit_code: Option<i32>,
    pub reason: Text,
}

/// How far a log has come. A log that does not exist has the default.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stamp {
    /// Tells a file from the one that replaces it.
    pub file: String,
    pub end: u64,
    pub modified: u64,
}

impl BackgroundJob {
    pub fn new(
        id: BackgroundJobId,
        project: ProjectId,
        spec: BackgroundJobSpec,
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

    pub fn state(&self) -> BackgroundJobState {
        self.ended.as_ref().map_or(BackgroundJobState::Running, |ended| ended.state)
    }

    /// A process of its is running: the command or the observer.
    pub fn is_active(&self) -> bool {
        self.ended.is_none() || self.observer.call.is_some()
    }

    /// Without `left_running`, which only the job's folder shows.
    pub fn view(&self) -> BackgroundJobView {
        let command = secrets::redact(&self.traces.blank(&self.spec.command)).into();
        BackgroundJobView {
            id: self.id.clone(),
            project: self.project.clone(),
            state: self.state(),
            spec: BackgroundJobSpec { command, ..self.spec.clone() },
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
