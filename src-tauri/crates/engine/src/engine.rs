//! The daemon's heart: takes inputs from any thread, stores each step, and then sets its jobs going.
//!
//! Each job runs on a thread of its own and comes back as an input. On start, the jobs that the last
//! daemon left unfinished are carried out again; every kind of job is written so that this is safe.
//!
//! Locks are taken in this order: a project's `revising`, its `landing`, and the `ledger`. Only the last is
//! shared between projects, so nothing slow is done under it.

use std::collections::{HashMap, HashSet};
use std::ops::Deref;
use std::sync::Arc;

use nodgate_core::run::{Input, Job, Output, Run};
use nodgate_protocol::{Home, ItemId, JobId, Preview, ProjectId, RunId};
use parking_lot::{Condvar, Mutex};
use rusqlite::Connection;
use tokio::sync::watch;

use crate::fault::Fallible;
use crate::ledger::Ledger;
use crate::projects::Site;
use crate::store::{self, runs};
use crate::work::{self, Switch, room};
use crate::workspace::{self, Pools};

#[derive(Clone)]
pub struct Engine(Arc<Shared>);

pub struct Shared {
    pub(crate) home: Home,
    pub(crate) ledger: Mutex<Ledger>,
    /// Signalled after every stored change, for threads that wait on `ledger`.
    changed: Condvar,
    /// The same signal for the socket's tasks.
    pub(crate) news: watch::Sender<()>,
    pub(crate) pools: Arc<Pools>,
    sites: Mutex<HashMap<ProjectId, Arc<Site>>>,
    running: Mutex<HashMap<JobId, Arc<Switch>>>,
    /// The numbers of the runs that are being started, and are not stored yet.
    pub(crate) starting: Mutex<HashSet<u32>>,
    pub(crate) previews: Mutex<HashMap<ItemId, Preview>>,
    pub(crate) plan_watches: Mutex<HashMap<RunId, crate::plans::Watch>>,
    pub(crate) workloads: crate::workloads::Workloads,
    /// Signalled when an item is snoozed, for the thread that waits on `ledger` to bring it back.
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
    pub(crate) fn open(home: Home) -> Fallible<Self> {
        room::mind_reserve(&home);
        let mut ledger = Ledger::new(store::open(&home.private().join("nodgate.sqlite3"))?);
        crate::damage::set_aside(&home, &mut ledger)?;
        let (unfinished, live) = (runs::unfinished_jobs(&ledger.db)?, runs::live(&ledger.db)?);
        let ids = unfinished.iter().map(|unfinished| &unfinished.job.id).collect();
        work::preview::end_all(&home);
        let engine = Self(Arc::new(Shared {
            pools: Arc::new(Pools::recover(home.private().join(workspace::FOLDER), &ids)?),
            home,
            ledger: Mutex::new(ledger),
            changed: Condvar::new(),
            news: watch::Sender::new(()),
            sites: Mutex::default(),
            running: Mutex::default(),
            starting: Mutex::default(),
            previews: Mutex::default(),
            plan_watches: Mutex::default(),
            workloads: Default::default(),
            snoozed: Condvar::new(),
        }));
        {
            // No job can report, and so stop another, until all of them are known.
            let _ledger = engine.ledger.lock();
            for runs::Unfinished { run, job, killed } in unfinished {
                let id = job.id.clone();
                engine.perform(&run, job);
                if killed {
                    engine.kill(&id);
                }
            }
        }
        live.iter().for_each(|run| engine.follow_plan(&run.id));
        engine.resume_workloads()?;
        engine.mind_snoozes()?;
        engine.tidy();
        Ok(engine)
    }

    pub(crate) fn db<T>(&self, read: impl FnOnce(&Connection) -> Fallible<T>) -> Fallible<T> {
        read(&self.ledger.lock().db)
    }

    pub(crate) fn run<T>(&self, id: &RunId, read: impl FnOnce(&Run) -> T) -> Fallible<T> {
        Ok(read(self.ledger.lock().run(id)?))
    }

    pub(crate) fn site(&self, project: &ProjectId) -> Fallible<Arc<Site>> {
        let site = self.last_known_site(project)?;
        if self.follow_rename(&site)? { self.last_known_site(project) } else { Ok(site) }
    }

    pub(crate) fn last_known_site(&self, project: &ProjectId) -> Fallible<Arc<Site>> {
        let project = self.db(|db| store::projects::get(db, project))?;
        let mut sites = self.sites.lock();
        let site = match sites.get(&project.id) {
            Some(site) if site.project == project => site.clone(),
            earlier => Arc::new(Site::new(&self.home, project.clone(), earlier.map(Arc::as_ref))),
        };
        sites.insert(project.id, site.clone());
        Ok(site)
    }

    pub(crate) fn site_of(&self, run: &RunId) -> Fallible<Arc<Site>> {
        self.site(&self.run(run, |run| run.head.origin.project.clone())?)
    }

    pub(crate) fn apply(&self, run: &RunId, input: Input) -> Fallible<()> {
        self.commit(run, |ledger| ledger.step(run, |_| Ok(input)))
    }

    /// Stores a step, then acts on it. Jobs start under the lock, so a later step can always stop them.
    pub(crate) fn commit(
        &self,
        run: &RunId,
        step: impl FnOnce(&mut Ledger) -> Fallible<Output>,
    ) -> Fallible<()> {
        room::mind_reserve(&self.home);
        let mut ledger = self.ledger.lock();
        let output = step(&mut ledger)?;
        output.start.into_iter().for_each(|job| self.perform(run, job));
        output.kill.iter().for_each(|job| self.kill(job));
        let ended = ledger.run(run)?.head.state.has_ended();
        let trail_due = ledger.run(run)?.head.policy.pipeline.is_some().then(crate::contracts::trail_due);
        drop(ledger);
        if let Some(_due) = trail_due {
            self.export_trail(run, &output.changed);
        }
        self.announce();
        if ended {
            self.plan_watches.lock().remove(run);
            self.tidy();
        }
        Ok(())
    }

    pub(crate) fn announce(&self) {
        self.changed.notify_all();
        self.news.send_replace(());
    }

    /// Blocks until `ready` gives a value. It is asked again after every stored change.
    pub(crate) fn wait<T>(&self, mut ready: impl FnMut(&mut Ledger) -> Fallible<Option<T>>) -> Fallible<T> {
        let mut ledger = self.ledger.lock();
        loop {
            if let Some(value) = ready(&mut ledger)? {
                return Ok(value);
            }
            self.changed.wait(&mut ledger);
        }
    }

    /// Blocks while `holds`, which is asked again after every stored change, but not past `deadline`.
    pub(crate) fn wait_while(&self, holds: impl FnMut(&mut Ledger) -> bool, deadline: std::time::Instant) {
        self.changed.wait_while_until(&mut self.ledger.lock(), holds, deadline);
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.running.lock().is_empty() && self.workloads.is_idle()
    }

    pub(crate) fn is_running(&self, job: &JobId) -> bool {
        self.running.lock().contains_key(job)
    }

    fn perform(&self, run: &RunId, job: Job) {
        let run = run.clone();
        self.spawn(&job.id.clone(), move |engine, switch| work::perform(engine, &run, &job, switch));
    }

    /// Does `work` on a thread of its own, as a job that can be killed and that keeps the daemon alive.
    pub(crate) fn spawn(&self, job: &JobId, work: impl FnOnce(&Self, &Switch) + Send + 'static) {
        let switch = Arc::new(Switch::new(work::folder(&self.home, job)));
        self.running.lock().insert(job.clone(), switch.clone());
        let (engine, job) = (self.clone(), job.clone());
        std::thread::spawn(move || {
            work(&engine, &switch);
            engine.running.lock().remove(&job);
            // Taking the lock keeps this from falling between a waiter's look and its sleep.
            drop(engine.ledger.lock());
            engine.announce();
        });
    }

    pub(crate) fn kill(&self, job: &JobId) {
        if let Some(switch) = self.running.lock().get(job) {
            switch.flip();
        }
    }
}
