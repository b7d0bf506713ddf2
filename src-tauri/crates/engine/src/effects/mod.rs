//! Effects: the code that carries out each kind of job. It sees the engine only as a [`Runtime`].
//!
//! A job can be carried out twice: once by a daemon that dies, and again by the next. So each of its processes
//! has a name, and [`JobContext::launch`] starts one only if the executor knows of no earlier start; otherwise
//! the job waits for that process, or reads how it ended.

mod batch;
mod cancel;
pub(crate) mod check;
pub(crate) mod commands;
pub(crate) mod commit_hooks;
mod copies;
mod cores;
pub(crate) mod disk_space;
mod evidence;
mod first_build;
mod hook;
mod hosts;
mod intent;
mod land;
mod mark;
mod placement;
mod pre_commit;
pub mod preview;
pub(crate) mod publish;
mod replay;
mod runtime;
mod series;
mod setup;
pub(crate) mod transcript;
pub(crate) mod trial;
pub(crate) mod turn;
mod verdicts;
mod verify;
mod withheld;

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use git2::Oid;
use nodgate_core::config::Limits;
use nodgate_core::run::{Effect, Job, Origin, Outcome};
use nodgate_protocol::{Failure, FailureCategory, FailureCode, GrantId, Home, JobId, RunId, text};

pub use self::cancel::CancelToken;
pub use self::pre_commit::with_hooks_installed;
pub use self::runtime::{Resources, Runtime};
use crate::consent::Permit;
use crate::crash;
use crate::error::EngineResult;
use crate::git::{Checkout, Conflict, ObjectStore};
use crate::process::remote::Purpose;
use crate::process::sandbox::{self, NetworkPolicy};
use crate::process::{Ending, Executor, Exit, Owner, ProcessSpec, ProcessState, Reservation};
use crate::projects::{self, ProjectContext};
use crate::workspace::Lease;

/// How often the branch may move under one commit of Nodgate's before it gives up.
const BRANCH_MOVES: u32 = 5;

/// Where a job keeps its own records, such as the commit that it is about to land.
pub fn folder(home: &Home, job: &JobId) -> PathBuf {
    home.private().join("jobs").join(job.as_str())
}

/// `returned` gets the workspaces that the job is done with, for the caller to free.
pub fn perform(
    runtime: &dyn Runtime,
    run: &RunId,
    job: &Job,
    cancel_token: &CancelToken,
    returned: &RefCell<Vec<Lease>>,
) -> Result<Outcome, Failure> {
    let context = || JobContext::new(runtime, run, &job.id, cancel_token, returned);
    match &job.effect {
        Effect::Turn(turn) => context()?.turn(turn),
        Effect::Replay(replay) => context()?.replay(replay),
        Effect::Check { check, verification: None } => context()?.check_revision(check),
        Effect::Check { check, verification: Some(verification) } => context()?.verify(check, verification),
        Effect::Speculate { check, ahead } => context()?.speculate(check, ahead),
        Effect::CheckAhead(waiting) => context()?.check_ahead(waiting),
        Effect::Land(land) => context()?.with_git_reread()?.land(land),
        Effect::FinalCheck { check, passed } => context()?.final_check(check, passed.as_ref()),
        Effect::Trial(trial) => context()?.trial_of_run(trial),
        Effect::Hook(hook) => context()?.hook(hook),
        Effect::CompareTests(comparison) => context()?.compare_tests(comparison),
        Effect::ComparePages(comparison) => context()?.compare_pages(comparison),
        Effect::WriteMarkers(mark) => Ok(context()?.mark(mark).map(|()| Outcome::Over)?),
        Effect::Sleep { until } => {
            cancel_token.sleep(*until);
            Ok(Outcome::Over)
        }
    }
}

/// The job's name in the daemon's log and in crash points.
pub fn kind(work: &Effect) -> &'static str {
    match work {
        Effect::Turn(turn) => turn.role.as_str(),
        Effect::Replay(_) => "replay",
        Effect::Check { .. } => "check",
        Effect::Speculate { .. } => "rehearsal",
        Effect::CheckAhead(_) => "lookahead",
        Effect::Land(land) if land.revert.is_empty() => "landing",
        Effect::Land(_) => "undo",
        Effect::FinalCheck { .. } => "verification",
        Effect::Trial(_) => "trial",
        Effect::Hook(_) => "hook",
        Effect::CompareTests(_) => "tests",
        Effect::ComparePages(_) => "pages",
        Effect::WriteMarkers(mark) if mark.commit => "marker-commit",
        Effect::WriteMarkers(_) => "markers",
        Effect::Sleep { .. } => "sleep",
    }
}

/// What one job works with.
pub struct JobContext<'a> {
    runtime: &'a dyn Runtime,
    resources: &'a Resources,
    run: &'a RunId,
    job: &'a JobId,
    cancel_token: &'a CancelToken,
    /// Folders that the job is done with.
    returned: &'a RefCell<Vec<Lease>>,
    origin: Origin,
    /// The paths that may survive from one job to the next.
    keep: Vec<String>,
    project: Arc<ProjectContext>,
    checkout: Checkout,
    objects: ObjectStore,
    is_trial: bool,
    /// An agent proposed the commands that it runs, and the person has not seen them yet.
    runs_suggestion: bool,
}

pub fn interrupted() -> Failure {
    Failure::new(FailureCategory::Interrupted, FailureCode::Interrupted, text!("It was cut short."))
}

impl From<Conflict> for Outcome {
    fn from(Conflict { parent, paths }: Conflict) -> Self {
        Self::Conflict { parent, paths }
    }
}

impl<'a> JobContext<'a> {
    pub fn new(
        runtime: &'a dyn Runtime,
        run: &'a RunId,
        job: &'a JobId,
        cancel_token: &'a CancelToken,
        returned: &'a RefCell<Vec<Lease>>,
    ) -> EngineResult<Self> {
        let (origin, keep) =
            runtime.run(run, |run| (run.header.origin.clone(), run.header.setup.keep.clone()))?;
        Self::with(runtime, run, job, cancel_token, returned, origin, keep)
    }

    /// For a job that need not belong to a stored run.
    pub fn with(
        runtime: &'a dyn Runtime,
        run: &'a RunId,
        job: &'a JobId,
        cancel_token: &'a CancelToken,
        returned: &'a RefCell<Vec<Lease>>,
        origin: Origin,
        keep: Vec<String>,
    ) -> EngineResult<Self> {
        let resources = runtime.resources();
        let project = runtime.project(&origin.project)?;
        let mut checkout = project.checkout()?;
        if let Ok(config) = projects::user_config(&resources.home) {
            checkout.patience = checkout.patience.min(Duration::from_secs(config.limits.check_seconds));
        }
        let objects = project.objects(&checkout)?;
        Ok(Self {
            runtime,
            resources,
            run,
            job,
            cancel_token,
            returned,
            origin,
            keep,
            project,
            checkout,
            objects,
            is_trial: false,
            runs_suggestion: false,
        })
    }

    /// The person may have mended their git settings since the run read them.
    fn with_git_reread(mut self) -> EngineResult<Self> {
        self.objects.source = self.project.reread_git(&self.checkout)?;
        Ok(self)
    }

    fn path(&self, name: &str) -> PathBuf {
        folder(&self.resources.home, self.job).join(name)
    }

    fn base_tree(&self) -> EngineResult<Oid> {
        self.project.base_tree(&self.checkout, &self.objects, &self.origin)
    }

    fn limits(&self) -> EngineResult<Limits> {
        Ok(projects::user_config(&self.resources.home)?.limits)
    }

    /// `kind` and `reach` say what its folders may come to hold.
    fn pool(&self, kind: &str, reach: &str) -> String {
        format!("{}-{kind}-{reach:.12}", self.project.record.id)
    }

    /// What no job may see, wherever it lies.
    fn hidden(&self) -> Vec<PathBuf> {
        let home = &self.resources.home;
        vec![self.project.root().into(), self.checkout.commondir().into(), home.private(), home.config_file()]
    }

    fn confinement(&self, folder: &Lease, network: NetworkPolicy) -> sandbox::Confinement {
        sandbox::Confinement {
            workspace: folder.root(),
            writable: true,
            network,
            read: folder.borrowed(),
            cache: Some(folder.home()),
            hide: self.hidden(),
            placement: folder.placement().map(|placement| placement.with(Purpose::Check)),
            overlays: folder.overlays(),
            ..Default::default()
        }
    }

    fn permit(&self, grant: &GrantId) -> Result<Permit, Failure> {
        self.runtime.db(|db| Ok(Permit::obtain(db, grant)))?
    }

    fn executor(&self) -> &dyn Executor {
        &*self.resources.executor
    }

    fn owner(&self) -> Owner {
        Owner::Job(self.job.clone())
    }

    fn state(&self, process: &str) -> ProcessState {
        self.executor().state(&self.owner().process(process))
    }

    /// The last `bytes` of what a process printed.
    fn output(&self, process: &str, bytes: usize) -> nodgate_protocol::Result<String> {
        self.executor().tail(&self.owner().process(process), bytes)
    }

    fn has_started(&self, process: &str) -> bool {
        self.state(process) != ProcessState::NotStarted
    }

    /// Runs the process `name` to its end.
    fn process(
        &self,
        name: &str,
        prepare: impl FnOnce() -> Result<ProcessSpec, Failure>,
    ) -> Result<Exit, Failure> {
        self.launch(name, prepare)?;
        self.exit(name)
    }

    fn exit(&self, name: &str) -> Result<Exit, Failure> {
        let exit = self.executor().wait(&self.owner().process(name))?;
        let exit = exit.filter(|exit| exit.ending != Ending::Killed).ok_or_else(interrupted)?;
        if let Ending::Lost(loss) = &exit.ending { Err(loss.failure()) } else { Ok(exit) }
    }

    /// Starts the process `name`. `prepare` is only called if it has never been started.
    fn launch(
        &self,
        name: &str,
        prepare: impl FnOnce() -> Result<ProcessSpec, Failure>,
    ) -> Result<(), Failure> {
        self.reserve(name)?.map_or(Ok(()), |reservation| self.start_process(reservation, name, prepare()?))
    }

    /// `None` if the process `name` has been started before. Once it is reserved, a cancel stops it even before it
    /// starts.
    fn reserve(&self, name: &str) -> Result<Option<Box<dyn Reservation>>, Failure> {
        if self.has_started(name) {
            return Ok(None);
        }
        let reservation = self.executor().reserve(&self.owner().process(name))?;
        if self.cancel_token.is_cancelled() { Err(interrupted()) } else { Ok(Some(reservation)) }
    }

    fn start_process(
        &self,
        reservation: Box<dyn Reservation>,
        name: &str,
        spec: ProcessSpec,
    ) -> Result<(), Failure> {
        if spec.program.confinement.network == NetworkPolicy::Door {
            self.pass_on_answers(name)?;
        }
        reservation.start(&ProcessSpec { caps: self.limits()?.into(), ..spec })?;
        crash::point(format_args!("started-{}", name.split('-').next().unwrap_or(name)));
        Ok(())
    }
}
