//! Carrying out jobs.
//!
//! A job can be carried out twice: once by a daemon that dies, and again by the next. So each of its
//! processes has a named folder, and [`Bench::process`] starts one only if that folder shows no earlier
//! start; otherwise it waits for that process, or reads how it ended.

mod check;
mod commands;
mod commit_hooks;
mod copies;
mod cores;
mod examine;
mod hook;
mod land;
mod mark;
mod pre_commit;
pub mod preview;
pub mod room;
mod setup;
mod spending;
mod transcript;
mod trial;
mod turn;

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use git2::Oid;
use nodgate_core::config::Limits;
use nodgate_core::run::{Input, Job, Origin, Outcome, Work};
use nodgate_protocol::{Failure, FailureCategory, Home, JobId, RunId, Timestamp, t};
use parking_lot::{Condvar, Mutex, MutexGuard};

pub use self::check::Verdicts;
pub use self::pre_commit::with_hooks_installed;
use crate::fault::{Fallible, Fault};
use crate::git::{Checkout, Conflict, Vault};
use crate::jobs::{self, Ending, Exit, JobSpec, JobState};
use crate::ledger::Ledger;
use crate::projects::{self, Site};
use crate::workspace::Lease;
use crate::{Engine, crash, sandbox};

/// The process whose output is the job's transcript.
const MAIN: &str = "main";
/// A sleep looks at the wall clock this often, since a timer stands still while the machine sleeps.
const CLOCK_CHECK: Duration = Duration::from_secs(60);
/// A job that waits for another's lock looks this often at whether it has been stopped.
const STOP_CHECK: Duration = Duration::from_millis(200);

pub fn folder(home: &Home, job: &JobId) -> PathBuf {
    home.private().join("jobs").join(job.as_str())
}

/// Stops a job from another thread.
pub struct Switch {
    folder: PathBuf,
    off: Mutex<bool>,
    flipped: Condvar,
}

impl Switch {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, off: Mutex::new(false), flipped: Condvar::new() }
    }

    pub fn flip(&self) {
        *self.off.lock() = true;
        self.flipped.notify_all();
        cores::wake();
        self.processes().for_each(|process| jobs::kill(&process));
    }

    fn processes(&self) -> impl Iterator<Item = PathBuf> {
        let entries = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).filter(|path| path.is_dir())
    }

    /// Ends any process that the last daemon started for this job and that this one had no use for.
    pub fn sweep(&self) {
        for process in self.processes().filter(|process| jobs::state(process) == JobState::Running) {
            jobs::kill(&process);
            jobs::wait(&process).ok();
        }
    }

    /// Waits for whatever the last daemon left running for this job.
    fn await_processes(&self) {
        for process in self.processes().filter(|process| jobs::state(process) == JobState::Running) {
            jobs::wait(&process).ok();
        }
    }

    /// For a lock that another job can hold for long. `None` if this job is stopped while it waits.
    fn lock<'l, T>(&self, lock: &'l Mutex<T>) -> Option<MutexGuard<'l, T>> {
        std::iter::repeat_with(|| lock.try_lock_for(STOP_CHECK))
            .find(|held| held.is_some() || self.is_off())?
    }

    fn is_off(&self) -> bool {
        *self.off.lock()
    }

    fn sleep(&self, until: Timestamp) {
        let mut off = self.off.lock();
        while let (false, Ok(left @ 1..)) = (*off, u64::try_from(until - crate::now())) {
            self.flipped.wait_for(&mut off, Duration::from_millis(left).min(CLOCK_CHECK));
        }
    }
}

/// Does the work and delivers its outcome, however long the database takes to accept it.
pub fn perform(engine: &Engine, run: &RunId, job: &Job, switch: &Switch) {
    let returned = RefCell::new(Vec::new());
    let bench = || Bench::new(engine, run, &job.id, switch, &returned);
    let kind = kind(&job.work);
    crash::point(format_args!("before-{kind}"));
    let needs_room = !matches!(job.work, Work::Sleep { .. } | Work::Mark(_));
    if needs_room {
        room::wait(engine, run, switch);
    }
    let attempt = catch_unwind(AssertUnwindSafe(|| match &job.work {
        Work::Turn(turn) => bench()?.turn(turn),
        Work::Replay(replay) => Ok(bench()?.replay(replay)?),
        Work::Check(check) => bench()?.check_revision(check),
        Work::Examine { check, exam } => bench()?.examine(check, exam),
        Work::Rehearse { check, ahead } => bench()?.rehearse(check, ahead),
        Work::Land(land) => bench()?.with_git_reread()?.land(land),
        Work::Verify { check, passed } => bench()?.verify(check, passed.as_ref()),
        Work::Trial(trial) => bench()?.trial_of_run(trial),
        Work::Hook(hook) => bench()?.hook(hook),
        Work::Mark(mark) => Ok(bench()?.mark(mark).map(|()| Outcome::Over)?),
        Work::Sleep { until } => {
            switch.sleep(*until);
            Ok(Outcome::Over)
        }
    }));
    let fault =
        || Failure::new(FailureCategory::Environment, "internal", t!("Nodgate ran into a fault of its own."));
    let mut outcome = attempt.unwrap_or_else(|_| Err(fault())).unwrap_or_else(Outcome::Failed);
    switch.sweep();
    // The job that takes its place waits for room, and holds no folder meanwhile.
    if needs_room && room::could_explain(&outcome) && room::is_full(engine) {
        outcome = match outcome {
            Outcome::Unfinished { snapshot, .. } => Outcome::Unfinished { failure: interrupted(), snapshot },
            _ => Outcome::Failed(interrupted()),
        };
    }
    crash::point(format_args!("after-{kind}"));
    match &outcome {
        Outcome::Failed(Failure { code, message, .. })
        | Outcome::Unfinished { failure: Failure { code, message, .. }, .. } => {
            tracing::warn!(%run, job = %job.id, kind, code, error = message, "a job failed");
        }
        _ => tracing::info!(%run, job = %job.id, kind, "a job ended"),
    }

    if matches!(&outcome, Outcome::Failed(failure) if failure.category == FailureCategory::Consent)
        && let Err(fault) = engine.refresh(run)
    {
        tracing::warn!(%run, error = %fault.0, "could not ask for consent again");
    }
    if needs_room && let Err(fault) = engine.follow_settings(run) {
        tracing::warn!(%run, error = %fault.0, "could not follow the project's settings");
    }
    if let Err(fault) = engine.heed_stop_file(run) {
        tracing::warn!(%run, error = %fault.0, "could not heed the stop file");
    }
    // Folders are freed after the outcome is stored, so that a crash cannot lose an agent's work, and
    // before the next jobs start, so that those find them warm.
    let deliver = |ledger: &mut Ledger| {
        let output =
            ledger.step(run, |_| Ok(Input::Finished { job: job.id.clone(), outcome: outcome.clone() }))?;
        crash::point(format_args!("stored-{kind}"));
        returned.take();
        engine.pools.release_inherited(&job.id);
        Ok(output)
    };
    while let Err(fault) = engine.commit(run, deliver) {
        tracing::error!(job = %job.id, error = %fault.0, "could not store a result; trying again");
        std::thread::sleep(crate::store::RETRY);
    }
}

fn kind(work: &Work) -> &'static str {
    match work {
        Work::Turn(turn) => turn.role.as_str(),
        Work::Replay(_) => "replay",
        Work::Check(_) | Work::Examine { .. } => "check",
        Work::Rehearse { .. } => "rehearsal",
        Work::Land(land) if land.revert.is_empty() => "landing",
        Work::Land(_) => "undo",
        Work::Verify { .. } => "verification",
        Work::Trial(_) => "trial",
        Work::Hook(_) => "hook",
        Work::Mark(mark) if mark.commit => "marker-commit",
        Work::Mark(_) => "markers",
        Work::Sleep { .. } => "sleep",
    }
}

/// What one job works with.
struct Bench<'a> {
    engine: &'a Engine,
    run: &'a RunId,
    job: &'a JobId,
    switch: &'a Switch,
    /// Folders that the job is done with.
    returned: &'a RefCell<Vec<Lease>>,
    origin: Origin,
    /// The paths that may survive from one job to the next.
    keep: Vec<String>,
    site: Arc<Site>,
    checkout: Checkout,
    vault: Vault,
}

pub fn interrupted() -> Failure {
    Failure::new(FailureCategory::Interrupted, "interrupted", t!("It was cut short."))
}

impl From<Conflict> for Outcome {
    fn from(Conflict { parent, paths }: Conflict) -> Self {
        Self::Conflict { parent, paths }
    }
}

impl<'a> Bench<'a> {
    fn new(
        engine: &'a Engine,
        run: &'a RunId,
        job: &'a JobId,
        switch: &'a Switch,
        returned: &'a RefCell<Vec<Lease>>,
    ) -> Fallible<Self> {
        let (origin, keep) = engine.run(run, |run| (run.head.origin.clone(), run.head.setup.keep.clone()))?;
        Self::with(engine, run, job, switch, returned, origin, keep)
    }

    /// For a job that need not belong to a stored run.
    fn with(
        engine: &'a Engine,
        run: &'a RunId,
        job: &'a JobId,
        switch: &'a Switch,
        returned: &'a RefCell<Vec<Lease>>,
        origin: Origin,
        keep: Vec<String>,
    ) -> Fallible<Self> {
        let site = engine.site(&origin.project)?;
        let mut checkout = site.checkout()?;
        if let Ok(config) = projects::user_config(&engine.home) {
            checkout.patience = checkout.patience.min(Duration::from_secs(config.limits.check_seconds));
        }
        let vault = site.vault(&checkout)?;
        Ok(Self { engine, run, job, switch, returned, origin, keep, site, checkout, vault })
    }

    /// The person may have mended their git settings since the run read them.
    fn with_git_reread(mut self) -> Fallible<Self> {
        self.vault.source = self.site.reread_git(&self.checkout)?;
        Ok(self)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.switch.folder.join(name)
    }

    fn ground(&self) -> Fallible<Oid> {
        self.site.ground(&self.checkout, &self.vault, &self.origin)
    }

    fn limits(&self) -> Fallible<Limits> {
        Ok(projects::user_config(&self.engine.home)?.limits)
    }

    /// `kind` and `reach` say what its folders may come to hold.
    fn pool(&self, kind: &str, reach: &str) -> String {
        format!("{}-{kind}-{reach:.12}", self.site.project.id)
    }

    /// What no job may see, wherever it lies.
    fn hidden(&self) -> Vec<PathBuf> {
        let home = &self.engine.home;
        vec![self.site.root().into(), self.checkout.commondir().into(), home.private(), home.config_file()]
    }

    fn confinement(&self, folder: &Lease, network: bool) -> sandbox::Confinement {
        sandbox::Confinement {
            workspace: folder.root(),
            writable: true,
            network,
            read: folder.borrowed(),
            cache: Some(folder.home()),
            hide: self.hidden(),
            ..Default::default()
        }
    }

    fn has_started(&self, process: &str) -> bool {
        jobs::state(&self.path(process)) != JobState::NotStarted
    }

    /// Runs the process `name` to its end.
    fn process(
        &self,
        name: &str,
        prepare: impl FnOnce() -> Result<JobSpec, Failure>,
    ) -> Result<Exit, Failure> {
        self.launch(name, prepare)?;
        self.exit(name)
    }

    fn exit(&self, name: &str) -> Result<Exit, Failure> {
        jobs::wait(&self.path(name))?.filter(|exit| exit.ending != Ending::Killed).ok_or_else(interrupted)
    }

    /// Starts the process `name`. `prepare` is only called if it has never been started.
    fn launch(&self, name: &str, prepare: impl FnOnce() -> Result<JobSpec, Failure>) -> Result<(), Failure> {
        if !self.has_started(name) {
            // With the folder there, a later flip of the switch stops the process even before it starts.
            sandbox::create_private(&self.path(name)).map_err(Fault::from)?;
            if self.switch.is_off() {
                return Err(interrupted());
            }
            jobs::Standby::new(&self.path(name))?.start(&prepare()?)?;
            crash::point(format_args!("started-{}", name.split('-').next().unwrap_or(name)));
        }
        Ok(())
    }
}
