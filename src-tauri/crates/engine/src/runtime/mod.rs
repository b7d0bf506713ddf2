//! The runtime: takes inputs from any thread, stores each step of a run, and then starts its jobs.
//!
//! Each job runs on a thread of its own and comes back as an input. On start, the jobs that the last
//! daemon left unfinished are carried out again; every kind of job is written so that this is safe.
//!
//! Locks are taken in this order: a project's (see `ProjectLocks`), `starting`, the run `store`, `admitted`, and then
//! any one of the other maps here. These are shared between projects, so nothing slow is done under them.

pub(crate) mod added;
mod admission;
pub(crate) mod audit_log;
pub(crate) mod background;
mod consent;
mod hosts;
mod jobs;
pub(crate) mod moves;
mod overlapping_runs;
pub(crate) mod profiles;
mod pull_requests;
mod recovery;
pub(crate) mod refresh;
pub(crate) mod report;
pub(crate) mod retention;
pub(crate) mod run_store;
pub(crate) mod snoozes;
pub(crate) mod starting;
pub(crate) mod stop_file;
mod stuck;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Deref;
use std::sync::Arc;

use nodgate_core::inbox::{Body, ItemChange};
use nodgate_core::run::{Input, Output, Run};
use nodgate_protocol::*;
use parking_lot::{Condvar, Mutex, RwLock};
use rusqlite::Connection;
use tokio::sync::watch;

use self::run_store::RunStore;
use crate::effects::{self, CancelToken, Resources, disk_space};
use crate::error::EngineResult;
use crate::process::Executor;
use crate::process::local::LocalExecutor;
use crate::projects::ProjectContext;
use crate::store::{self, events, items, runs};
use crate::workspace::{self, Pools};

#[derive(Clone)]
pub struct Engine(Arc<Shared>);

pub struct Shared {
    pub(crate) home: Home,
    pub(crate) store: Mutex<RunStore>,
    /// Signalled after every stored change, for threads that wait on `store`.
    changed: Condvar,
    /// The same signal for the socket's tasks.
    pub(crate) news: watch::Sender<()>,
    pub(crate) resources: Resources,
    /// The turns that count against their provider's limit and the budgets, each with its run and provider.
    admitted: Mutex<BTreeMap<JobId, (RunId, String)>>,
    /// Read from a step until its audit log is written, so that whoever has heard of the step can wait for that.
    exports_due: RwLock<()>,
    projects: Mutex<HashMap<ProjectId, Arc<ProjectContext>>>,
    running: Mutex<HashMap<JobId, Arc<CancelToken>>>,
    /// The numbers of the runs that are being started, and are not stored yet.
    pub(crate) starting: Mutex<HashSet<u32>>,
    /// The runs whose pull requests a thread follows.
    watched_runs: Mutex<HashSet<RunId>>,
    pub(crate) previews: Mutex<HashMap<ItemId, Preview>>,
    pub(crate) plan_watches: Mutex<HashMap<RunId, refresh::Watches>>,
    pub(crate) background_jobs: crate::runtime::background::BackgroundJobs,
    /// Signalled when an item is snoozed, for the thread that waits on `store` to bring it back.
    pub(crate) snoozed: Condvar,
}

impl Deref for Engine {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Engine {
    /// The caller holds the daemon's lock.
    pub(crate) fn open(home: Home) -> EngineResult<Self> {
        disk_space::maintain_reserve(&home);
        let executor: Arc<dyn Executor> = Arc::new(LocalExecutor::new(home.clone()));
        let mut store = RunStore::new(store::open(&home.private().join("nodgate.sqlite3"))?);
        crate::runtime::recovery::set_aside(&home, &*executor, &mut store)?;
        let unfinished = runs::unfinished_jobs(&store.db)?;
        let live = runs::live(&store.db)?;
        let ids = unfinished.iter().map(|unfinished| &unfinished.job.id).collect();
        let pools = Arc::new(Pools::recover(home.private().join(workspace::FOLDER), &ids)?);
        let engine = Self(Arc::new(Shared {
            resources: Resources {
                home: home.clone(),
                executor,
                pools,
                checks: Default::default(),
                runners: Default::default(),
            },
            admitted: Mutex::default(),
            exports_due: RwLock::default(),
            home,
            store: Mutex::new(store),
            changed: Condvar::new(),
            news: watch::Sender::new(()),
            projects: Mutex::default(),
            running: Mutex::default(),
            starting: Mutex::default(),
            previews: Mutex::default(),
            watched_runs: Mutex::default(),
            plan_watches: Mutex::default(),
            background_jobs: Default::default(),
            snoozed: Condvar::new(),
        }));
        engine.discard_jobs(effects::preview::PREFIX).ok();
        {
            // No job can report, and so stop another, until all of them are known.
            let store = engine.store.lock();
            for runs::Unfinished { run, job, killed } in unfinished {
                let id = job.id.clone();
                engine.start_job(&run, job);
                if killed {
                    engine.kill_under(&store, &id);
                }
            }
        }
        for run in &live {
            engine.follow_plan(&run.id);
            if engine.run(&run.id, |run| !run.watched_pulls().is_empty()).unwrap_or(false) {
                engine.watch_pull_requests(&run.id);
            }
        }
        engine.resume_background_jobs()?;
        engine.start_snooze_timer()?;
        engine.apply_retention();
        Ok(engine)
    }

    pub(crate) fn executor(&self) -> &dyn Executor {
        &*self.resources.executor
    }

    pub(crate) fn view(&self, run: &RunId) -> EngineResult<RunView> {
        let mut store = self.store.lock();
        let seq = store::events::latest(&store.db)?;
        Ok(store.run(run)?.view(seq))
    }

    pub(crate) fn db<T>(&self, read: impl FnOnce(&Connection) -> EngineResult<T>) -> EngineResult<T> {
        read(&self.store.lock().db)
    }

    pub(crate) fn run<T>(&self, id: &RunId, read: impl FnOnce(&Run) -> T) -> EngineResult<T> {
        Ok(read(self.store.lock().run(id)?))
    }

    pub(crate) fn project(&self, project: &ProjectId) -> EngineResult<Arc<ProjectContext>> {
        let project_context = self.last_known_project(project)?;
        if self.follow_rename(&project_context)? {
            self.last_known_project(project)
        } else {
            Ok(project_context)
        }
    }

    pub(crate) fn last_known_project(&self, project: &ProjectId) -> EngineResult<Arc<ProjectContext>> {
        let project = self.db(|db| store::projects::get(db, project))?;
        let mut projects = self.projects.lock();
        let project_context = match projects.get(&project.id) {
            Some(project_context) if project_context.record == project => project_context.clone(),
            earlier => Arc::new(ProjectContext::new(&self.home, project.clone(), earlier.map(Arc::as_ref))),
        };
        projects.insert(project.id, project_context.clone());
        Ok(project_context)
    }

    pub(crate) fn project_of(&self, run: &RunId) -> EngineResult<Arc<ProjectContext>> {
        self.project(&self.run(run, |run| run.header.origin.project.clone())?)
    }

    pub(crate) fn apply(&self, run: &RunId, input: Input) -> EngineResult<()> {
        self.commit(run, |store| store.step(run, |_| Ok(input)))
    }

    /// Stores a step, then acts on it. Jobs start under the lock, so a later step can always stop them.
    pub(crate) fn commit(
        &self,
        run: &RunId,
        step: impl FnOnce(&mut RunStore) -> EngineResult<Output>,
    ) -> EngineResult<()> {
        disk_space::maintain_reserve(&self.home);
        let mut store = self.store.lock();
        let output = step(&mut store)?;
        output.start.into_iter().for_each(|job| self.start_job(run, job));
        output.kill.iter().for_each(|job| self.kill_under(&store, job));
        let ended = store.run(run)?.header.state.has_ended();
        if !ended && !store.run(run)?.watched_pulls().is_empty() {
            self.watch_pull_requests(run);
        }
        // An export needs the run store's lock, so this must not queue behind a waiter.
        let export_due =
            store.run(run)?.header.policy.keeps_history.then(|| self.exports_due.read_recursive());
        drop(store);
        if let Some(_due) = export_due {
            self.export_audit_log(run, &output.changed);
        }
        self.announce();
        if ended {
            self.plan_watches.lock().remove(run);
            if self.run(run, Run::is_cancelled)? {
                self.withdraw_host_questions(run)?;
            }
            self.apply_retention();
            if let Err(error) = self.write_summary(run) {
                tracing::warn!(%run, %error, "could not write a run's summary");
            }
        }
        Ok(())
    }

    pub(crate) fn announce(&self) {
        self.changed.notify_all();
        self.news.send_replace(());
    }

    /// Blocks until `ready` gives a value. It is asked again after every stored change.
    pub(crate) fn wait<T>(
        &self,
        mut ready: impl FnMut(&mut RunStore) -> EngineResult<Option<T>>,
    ) -> EngineResult<T> {
        let mut store = self.store.lock();
        loop {
            if let Some(value) = ready(&mut store)? {
                return Ok(value);
            }
            self.changed.wait(&mut store);
        }
    }

    /// Blocks while `holds`, which is asked again after every stored change, but not past `deadline`.
    pub(crate) fn wait_while(&self, holds: impl FnMut(&mut RunStore) -> bool, deadline: std::time::Instant) {
        self.changed.wait_while_until(&mut self.store.lock(), holds, deadline);
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.running.lock().is_empty() && self.background_jobs.is_idle()
    }

    pub(crate) fn is_running(&self, job: &JobId) -> bool {
        self.running.lock().contains_key(job)
    }

    pub(crate) fn item(&self, id: &ItemId) -> EngineResult<(Item, Body)> {
        self.db(|db| Ok((items::get(db, id)?, items::body(db, id)?)))
    }

    /// For an item that belongs to no run's step.
    pub(crate) fn change_item(
        &self,
        change: impl FnOnce(&rusqlite::Connection) -> EngineResult<ItemChange>,
    ) -> EngineResult<Item> {
        let item = self.db(|db| {
            let transaction = db.unchecked_transaction()?;
            let item = items::apply(&transaction, &change(&transaction)?)?;
            events::append_item(&transaction, item.clone())?;
            transaction.commit()?;
            Ok(item)
        })?;
        self.announce();
        Ok(item)
    }
}
