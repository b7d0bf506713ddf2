//! What an effect may ask of the runtime, and what it may tell it before its outcome.

use std::sync::Arc;

use nodgate_core::run::{Input, Run, Turn};
use nodgate_protocol::{Failure, Home, HostRequest, JobId, ProjectId, RunId, TaskId, Worker};
use rusqlite::Connection;

use super::CancelToken;
use super::verdicts::CheckCache;
use crate::error::EngineResult;
use crate::git::Checkout;
use crate::process::{Executor, Warning};
use crate::projects::ProjectContext;
use crate::runners::Runners;
use crate::workspace::Pools;

/// What all jobs share.
pub struct Resources {
    pub home: Home,
    pub executor: Arc<dyn Executor>,
    pub pools: Arc<Pools>,
    pub checks: CheckCache,
    pub runners: Runners,
}

pub trait Runtime: Sync {
    fn resources(&self) -> &Resources;

    fn project(&self, id: &ProjectId) -> EngineResult<Arc<ProjectContext>>;

    /// Calls `read` once, under the run store's lock.
    fn with_run(&self, id: &RunId, read: &mut dyn FnMut(&Run)) -> EngineResult<()>;

    /// Calls `access` once, under the run store's lock.
    fn with_db(&self, access: &mut dyn FnMut(&Connection));

    /// Tells the run of something that happened while its job goes on.
    fn report(&self, run: &RunId, input: Input) -> EngineResult<()>;

    /// Blocks until the provider's limit and the budgets let the turn start. It counts against them until the job ends.
    fn admit(
        &self,
        run: &RunId,
        job: &JobId,
        turn: &Turn,
        worker: &Worker,
        cancel_token: &CancelToken,
    ) -> Result<(), Failure>;

    /// Brings the run up to date if the project's settings have changed.
    fn follow_settings(&self, run: &RunId) -> EngineResult<()>;

    /// The files that the person has added since the run began, and not shared.
    fn hold_back_added(&self, run: &RunId, checkout: &Checkout) -> EngineResult<Vec<String>>;

    /// The job changed the plan file from `old` to `new`, which is no reason to read it again.
    fn wrote_plan(&self, run: &RunId, old: String, new: String);

    /// Asks the person about hosts that the job was refused, unless its run has asked about them before.
    fn ask_about_hosts(&self, run: &RunId, job: &JobId, requests: Vec<HostRequest>);

    /// Tells the person that the turn of the agent named `worker` will soon be ended, or takes that back.
    fn warn_of_turn(&self, run: &RunId, job: &JobId, task: &TaskId, worker: &str, warning: Option<Warning>);
}

impl dyn Runtime + '_ {
    pub(super) fn run<T>(&self, id: &RunId, read: impl FnOnce(&Run) -> T) -> EngineResult<T> {
        let mut read = Some(read);
        let mut value = None;
        self.with_run(id, &mut |run| value = read.take().map(|read| read(run)))?;
        Ok(value.expect("the run is read once"))
    }

    pub(super) fn db<T>(&self, access: impl FnOnce(&Connection) -> EngineResult<T>) -> EngineResult<T> {
        let mut access = Some(access);
        let mut value = None;
        self.with_db(&mut |db| value = access.take().map(|access| access(db)));
        value.expect("the database is lent once")
    }
}
