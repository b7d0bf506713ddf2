//! Background jobs: the person's own long commands, and the agent that may watch them. The core calls one a `Workload`.
//!
//! They are a small state machine of their own, apart from runs, since they have no task, patch or landing.
//!
//! One is stored before its process starts, and only the call that stored it may start it. The process ends
//! without a daemon; any daemon then reads how, and stores the ending with its Inbox item. Each call to the
//! observer has a thread of its own.

pub(crate) mod consent;
pub(crate) mod logs;
mod observer;
pub(crate) mod start;
mod watch;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use nodgate_core::workload::{Input, Workload, step};
use nodgate_protocol::{Home, WorkloadId};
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
pub fn folder(home: &Home, id: &WorkloadId) -> PathBuf {
    process::local::owner_folder(home, &Owner::BackgroundJob(id.clone()))
}

/// The person's command itself.
pub(crate) fn main_process(id: &WorkloadId) -> ProcessId {
    Owner::BackgroundJob(id.clone()).process(MAIN)
}

fn call_process(id: &WorkloadId, call: u32) -> ProcessId {
    Owner::BackgroundJob(id.clone()).process(&format!("call-{call}"))
}

/// For its log files. What it printed was redacted by its supervisor.
pub(crate) fn redactor(workload: &Workload) -> Redactor {
    let own = process::secrets_in_env(&Host::current().vars).collect();
    Redactor::new(own, Vec::new()).with_traces(workload.traces.clone())
}

impl Engine {
    /// Takes over what the last daemon was watching.
    pub(crate) fn resume_background_jobs(&self) -> EngineResult<()> {
        for workload in self.db(store::workloads::active)? {
            if let Some(call) = workload.observer.call.clone() {
                self.call_observer(&workload, call);
            }
            if workload.ended.is_none() {
                self.watch(&workload);
            }
        }
        Ok(())
    }

    pub(crate) fn workload(&self, id: &WorkloadId) -> EngineResult<Workload> {
        self.db(|db| store::workloads::load(db, id))
    }

    /// Stores one step, and then acts on it. What `prepare` writes is undone too if the step refuses.
    pub(crate) fn commit_workload(
        &self,
        prepare: impl FnOnce(&Connection) -> EngineResult<(Workload, Input)>,
    ) -> EngineResult<Workload> {
        let store = self.store.lock();
        let transaction = store.db.unchecked_transaction()?;
        let (mut workload, input) = prepare(&transaction)?;
        let before = workload.clone();
        let output = step(&mut workload, input, crate::now())?;
        if workload == before && output.events.is_empty() {
            return Ok(workload);
        }
        store::workloads::save(&transaction, &workload, &output)?;
        transaction.commit()?;
        if let Some(call) = output.abandon {
            self.executor().kill(&call_process(&workload.id, call));
        }
        if let Some(call) = output.call {
            self.call_observer(&workload, call);
        }
        drop(store);
        self.announce();
        Ok(workload)
    }

    fn step_workload(&self, id: &WorkloadId, input: Input) -> EngineResult<Workload> {
        self.commit_workload(|db| Ok((store::workloads::load(db, id)?, input)))
    }

    /// For a result that must not be lost, however long the database takes to accept it.
    fn deliver(&self, id: &WorkloadId, input: &Input) {
        while let Err(error) = self.step_workload(id, input.clone()) {
            tracing::error!(workload = %id, error = %error.0, "could not store a result; trying again");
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
