//! Background jobs: the person's own long commands, and the agent that may watch them. The core calls one a `BackgroundJob`.
//!
//! They are a small state machine of their own, apart from runs, since they have no task, patch or landing.
//!
//! One is stored before its process starts, and only the call that stored it may start it. The process ends
//! without a daemon; any daemon then reads how, and stores the ending with its Inbox item. Each call to the
//! observer has a thread of its own.

pub(crate) mod consent;
pub(crate) mod logs;
mod observer;
mod on_runner;
pub(crate) mod start;
mod watch;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use nodgate_core::background::{BackgroundJob, Input, step};
use nodgate_protocol::{BackgroundJobId, Home};
use rusqlite::Connection;

use super::Engine;
use crate::error::EngineResult;
use crate::process::sandbox::Host;
use crate::process::{self, MAIN, Owner, ProcessId, Redactor};
use crate::store;

#[derive(Default)]
pub struct BackgroundJobs {
    threads: AtomicUsize,
}

impl BackgroundJobs {
    pub fn is_idle(&self) -> bool {
        self.threads.load(Ordering::SeqCst) == 0
    }
}

/// Where a background job's output and records are kept.
pub fn folder(home: &Home, id: &BackgroundJobId) -> PathBuf {
    process::local::owner_folder(home, &Owner::BackgroundJob(id.clone()))
}

/// The person's command itself.
pub(crate) fn main_process(id: &BackgroundJobId) -> ProcessId {
    Owner::BackgroundJob(id.clone()).process(MAIN)
}

fn call_process(id: &BackgroundJobId, call: u32) -> ProcessId {
    Owner::BackgroundJob(id.clone()).process(&format!("call-{call}"))
}

/// For its log files. What it printed was redacted by its supervisor.
pub(crate) fn redactor(background_job: &BackgroundJob) -> Redactor {
    let own = process::secrets_in_env(&Host::current().vars).collect();
    Redactor::new(own, Vec::new()).with_traces(background_job.traces.clone())
}

impl Engine {
    /// Takes over what the last daemon was watching.
    pub(crate) fn resume_background_jobs(&self) -> EngineResult<()> {
        for background_job in self.db(store::background_jobs::active)? {
            if let Some(call) = background_job.observer.call.clone() {
                self.call_observer(&background_job, call);
            }
            if background_job.ended.is_none() {
                self.watch(&background_job);
            }
        }
        Ok(())
    }

    pub(crate) fn background_job(&self, id: &BackgroundJobId) -> EngineResult<BackgroundJob> {
        self.db(|db| store::background_jobs::load(db, id))
    }

    /// Stores one step, and then acts on it. What `prepare` writes is undone too if the step refuses.
    pub(crate) fn commit_background_job(
        &self,
        prepare: impl FnOnce(&Connection) -> EngineResult<(BackgroundJob, Input)>,
    ) -> EngineResult<BackgroundJob> {
        let store = self.store.lock();
        let transaction = store.db.unchecked_transaction()?;
        let (mut background_job, input) = prepare(&transaction)?;
        let before = background_job.clone();
        let output = step(&mut background_job, input, crate::now())?;
        if background_job == before && output.events.is_empty() {
            return Ok(background_job);
        }
        store::background_jobs::save(&transaction, &background_job, &output)?;
        transaction.commit()?;
        if let Some(call) = output.abandon {
            self.executor().kill(&call_process(&background_job.id, call));
        }
        if let Some(call) = output.call {
            self.call_observer(&background_job, call);
        }
        drop(store);
        self.announce();
        Ok(background_job)
    }

    fn step_background_job(&self, id: &BackgroundJobId, input: Input) -> EngineResult<BackgroundJob> {
        self.commit_background_job(|db| Ok((store::background_jobs::load(db, id)?, input)))
    }

    /// For a result that must not be lost, however long the database takes to accept it.
    fn deliver(&self, id: &BackgroundJobId, input: &Input) {
        while let Err(error) = self.step_background_job(id, input.clone()) {
            tracing::error!(background_job = %id, error = %error.0, "could not store a result; trying again");
            std::thread::sleep(store::RETRY);
        }
    }

    /// The daemon stays for as long as `work` lasts.
    fn spawn_background(&self, work: impl FnOnce(&Engine) + Send + 'static) {
        self.background_jobs.threads.fetch_add(1, Ordering::SeqCst);
        let engine = self.clone();
        std::thread::spawn(move || {
            work(&engine);
            engine.background_jobs.threads.fetch_sub(1, Ordering::SeqCst);
            engine.announce();
        });
    }
}
