//! The run's machine: `step(run, input, now)` changes a run and says what should happen next.
//!
//! An input only records what happened. [`schedule`] then starts whatever the new state calls for, so
//! there is one place where a job can begin, and it needs a grant. A refused input changes nothing.
//! A step's cost never depends on the run's history, and its [`agenda`] spares it most tasks of a long plan.
//!
//! How a task is done is data, its [`Pipeline`]. The modes make pipelines, and nothing here imports a mode.

pub(crate) mod advice;
mod agenda;
mod alternatives;
pub(crate) mod attempt;
mod briefing;
pub(crate) mod budget;
pub mod casting;
mod commands;
mod context;
mod conversation;
mod dependencies;
pub(crate) mod effect;
mod ending;
pub(crate) mod final_check;
pub mod gates;
pub(crate) mod history;
pub(crate) mod hooks;
mod input;
mod items;
pub(crate) mod kinds;
pub(crate) mod landing;
pub(crate) mod markers;
mod notes;
pub(crate) mod origin;
pub(crate) mod outages;
pub(crate) mod outcome;
pub(crate) mod phase;
pub(crate) mod pipeline;
mod present;
mod proposals;
pub(crate) mod pull_requests;
mod questions;
mod results;
mod retry;
mod schedule;
pub(crate) mod setup;
pub(crate) mod spec;
mod staffing;
mod step;
pub(crate) mod substeps;
pub(crate) mod suggestion;
pub(crate) mod task;
#[cfg(test)]
mod tests;
mod track_record;
pub(crate) mod trial;
pub(crate) mod turn;
pub(crate) mod withheld;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::OnceLock;

use nodgate_protocol::*;

use self::agenda::Attention;
pub use self::attempt::{Built, Feedback};
pub use self::budget::BudgetEvent;
use self::budget::BudgetState;

pub use self::commands::steering::Steer;
use self::dependencies::Dependencies;
pub use self::dependencies::TaskIndex;
pub use self::effect::*;
use self::final_check::FinalCheck;
use self::gates::early_check::CheckHistory;
use self::hooks::StartHook;
pub use self::input::{Consent, Input};
pub use self::items::stale;
pub use self::kinds::referrals::ReferralAnswer;
use self::landing::lookahead::Lookahead;
pub use self::landing::undo::dependants_error;
use self::markers::Marking;
pub use self::origin::{GraphOrigin, Origin, Source, StartPoint};
use self::outages::Outage;
pub use self::outcome::*;
use self::phase::Hold;
pub use self::pipeline::*;
use self::present::tally::Tally;
pub use self::pull_requests::{Publish, Published, PullFate, PullNews, WatchedPull};
pub use self::setup::Setup;
pub use self::spec::{Merge, TaskSpec};
pub use self::step::{Output, step};
use self::suggestion::Suggestion;
pub use self::task::Task;
pub use self::track_record::TurnResult;
use self::trial::TrialState;
pub use self::turn::*;
pub use self::withheld::WithheldEvent;
use self::withheld::WithheldState;

#[derive(Debug, Clone)]
pub struct Run {
    pub header: RunHeader,
    /// In plan order. Tasks are only ever added, so an index names a task for good.
    pub tasks: Vec<Task>,
    dependencies: Dependencies,
    agenda: Vec<Attention>,
    /// Counted when it is needed, and dropped when a task's standing changes.
    tally: OnceLock<Tally>,
}

/// Everything about a run but its tasks, which are stored one by one.
#[derive(Debug, Clone, PartialEq)]
pub struct RunHeader {
    pub id: RunId,
    pub origin: Origin,
    pub policy: Policy,
    pub setup: Setup,
    pub state: RunState,
    pub(crate) started_at: Timestamp,
    pub(crate) ended_at: Option<Timestamp>,
    /// The grant that jobs start under. None until one is given, and while a wider one is asked for.
    pub grant: Option<GrantId>,
    pub(crate) consent_item: Option<ItemId>,
    /// To the opening questions. The defaults stand in once the run has started without them.
    pub answers: Option<Answers>,
    /// What reviewers warned every builder of. They end with the run.
    pub(crate) lessons: Vec<String>,
    pub(crate) start_hook: StartHook,
    pub(crate) final_check: FinalCheck,
    /// The tasks that have landed, in order.
    pub(crate) landed: Vec<TaskIndex>,
    pub(crate) trial: TrialState,
    pub(crate) suggestion: Suggestion,
    /// How often the checks have changed since the run began. A pass counts only under the present ones.
    pub checks_version: u32,
    pub(crate) check_history: CheckHistory,
    pub(crate) lookahead: Lookahead,
    pub(crate) cancelled: bool,
    pub(crate) stopped: bool,
    /// It has ended at least once, so it takes on no new task when one of its own is retried or undone.
    pub has_been_over: bool,
    /// The person has been told of its end.
    pub(crate) announced: bool,
    /// The item that did so, which no longer holds once a task is set going again.
    pub(crate) end_item: Option<ItemId>,
    /// The open item that says that the disk is full.
    pub(crate) disk_item: Option<ItemId>,
    /// The item that says why the hosting site cannot be asked.
    pub(crate) forge_item: Option<ItemId>,
    /// The tasks that are to land or be undone, in order.
    pub(crate) queue: Vec<TaskIndex>,
    pub(crate) outages: BTreeMap<WorkerId, Outage>,
    pub(crate) budget: BudgetState,
    pub(crate) withheld: WithheldState,
    pub(crate) timer: Option<(JobId, Timestamp)>,
    pub(crate) marking: Marking,
    /// Counts the jobs and items made so far, to name the next.
    pub(crate) serial: u32,
}

impl Run {
    /// A run with no tasks. They come with the first [`Input::Revise`].
    pub fn new(id: RunId, origin: Origin, policy: Policy, setup: Setup, now: Timestamp) -> Self {
        let header = RunHeader {
            id,
            origin,
            policy,
            setup,
            state: RunState::Running,
            started_at: now,
            ended_at: None,
            grant: None,
            consent_item: None,
            answers: None,
            lessons: Vec::new(),
            start_hook: StartHook::default(),
            final_check: FinalCheck::default(),
            landed: Vec::new(),
            trial: TrialState::default(),
            suggestion: Suggestion::default(),
            checks_version: 0,
            check_history: CheckHistory::default(),
            lookahead: Lookahead::default(),
            cancelled: false,
            stopped: false,
            has_been_over: false,
            announced: false,
            end_item: None,
            disk_item: None,
            forge_item: None,
            queue: Vec::new(),
            outages: BTreeMap::new(),
            budget: BudgetState::default(),
            withheld: WithheldState::default(),
            timer: None,
            marking: Marking::default(),
            serial: 0,
        };
        Self::restore(header, Vec::new())
    }

    pub fn restore(header: RunHeader, tasks: Vec<Task>) -> Self {
        let dependencies = Dependencies::of(&tasks, &header.setup);
        Self {
            dependencies,
            agenda: vec![Attention::Awake; tasks.len()],
            tally: OnceLock::new(),
            header,
            tasks,
        }
    }

    /// Call it when tasks were added, or their dependencies changed.
    fn reorder(&mut self) {
        self.dependencies = Dependencies::of(&self.tasks, &self.header.setup);
        self.tally.take();
        self.wake_all();
    }

    pub fn task(&self, id: &TaskId) -> Option<&Task> {
        self.index_of(id).map(|at| &self.tasks[at])
    }

    pub fn consent_item(&self) -> Option<&ItemId> {
        self.header.consent_item.as_ref()
    }

    pub fn is_cancelled(&self) -> bool {
        self.header.cancelled
    }

    pub fn trial_item(&self) -> Option<&ItemId> {
        self.header.trial.item.as_ref()
    }

    /// The task that a running job works for.
    pub fn task_of(&self, job: &JobId) -> Option<&TaskId> {
        self.index_of_job(job).map(|at| self.tasks[at].id())
    }

    fn index_of_job(&self, job: &JobId) -> Option<TaskIndex> {
        self.find_awake(|task| task.running_jobs().any(|own| own == job))
    }

    pub fn has_started(&self) -> bool {
        self.tasks.iter().any(Task::has_started)
    }

    /// Those of another run's `tasks` that this one has open too. Two runs never work on the same task of a plan.
    pub fn shared_tasks(&self, other: &Origin, tasks: &HashSet<&TaskId>) -> Vec<TaskId> {
        let own = &self.header.origin;
        let is_same_plan = own.plan().is_some() && own.plan() == other.plan() && own.project == other.project;
        let open = self.tasks.iter().filter(|task| is_same_plan && task.is_open()).map(Task::id);
        open.filter(|id| tasks.contains(id)).cloned().collect()
    }

    pub(crate) fn index_of(&self, id: &TaskId) -> Option<TaskIndex> {
        self.dependencies.index.get(id).copied()
    }

    pub fn indices(&self) -> impl DoubleEndedIterator<Item = TaskIndex> + Clone + use<> {
        (0..self.tasks.len()).map(TaskIndex::from)
    }

    pub(crate) fn find(&self, is_wanted: impl Fn(&Task) -> bool) -> Option<TaskIndex> {
        self.tasks.iter().position(is_wanted).map(TaskIndex::from)
    }

    pub(crate) fn pipeline(&self, at: TaskIndex) -> &Pipeline {
        self.tasks[at].spec.pipeline.as_deref().unwrap_or(&self.header.policy.pipeline)
    }

    /// The tasks that `at` builds on and that have not landed, parents before their children.
    fn unlanded_ancestors(&self, at: TaskIndex) -> Vec<TaskIndex> {
        let mut found = self.dependencies.dag.ancestors(at, |other| !self.tasks[other].is_done());
        found.sort_by_key(|&other| Reverse(self.dependencies.path[other]));
        found
    }

    fn descendants(&self, at: TaskIndex) -> Vec<TaskIndex> {
        self.dependencies.dag.descendants(at)
    }

    pub(super) fn grant(&self) -> Result<GrantId, Hold> {
        self.header.grant.clone().ok_or(Hold::Consent)
    }

    pub(super) fn revision(&self, at: TaskIndex) -> Option<CommitId> {
        self.tasks[at].attempt.revision.as_ref().map(|revision| revision.snapshot.commit.clone())
    }

    pub(super) fn worker_name(&self, id: &WorkerId) -> String {
        self.header.setup.team.get(id).map_or_else(|| id.to_string(), |worker| worker.name.clone())
    }
}
