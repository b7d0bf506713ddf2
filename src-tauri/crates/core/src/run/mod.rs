//! The one engine: `step(run, input, now)` changes a run and says what should happen next.
//!
//! An input only records what happened. [`schedule`] then starts whatever the new state calls for, so
//! there is one place where a job can begin, and it needs a grant. A refused input changes nothing.
//! A step's cost depends on the number of tasks, never on the run's history.

mod advice;
mod autonomy;
mod baseline;
mod bookends;
mod decisions;
mod doubts;
mod errands;
mod estimates;
mod failures;
mod graph_report;
mod inbox;
mod job;
mod landing;
mod markers;
mod opening;
mod order;
mod planning;
mod preview;
mod queue;
mod referrals;
mod report;
mod results;
mod review;
mod revising;
mod rivals;
mod schedule;
mod spending;
mod steering;
mod step;
mod suggestion;
mod task;
mod terms;
#[cfg(test)]
mod tests;
mod track_record;
mod trail;
mod trial;
mod turns;
mod view;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use nodgate_protocol::{
    Answers, CommitId, Environment, GrantId, ItemId, JobId, ProjectId, RunId, RunOptions, RunState, TaskId,
    Timestamp, WorkerId,
};
use serde::{Deserialize, Serialize};

pub use self::autonomy::helm;
pub use self::inbox::{Body, ConsentRequest, ItemChange};
pub use self::job::*;
pub use self::opening::offers_choices;
use self::order::Graph;
pub use self::referrals::Ruling;
pub use self::spending::{OVER_BUDGET, Spend};
pub use self::steering::Steer;
pub use self::step::{Consent, Input, Output, step};
pub use self::task::{Built, Feedback, Task, TaskSpec};
pub use self::terms::{Crew, MISSING_CONTEXT};
pub use self::track_record::Tried;
use crate::commit_message::Convention;
use crate::policy::Policy;
use crate::team::Team;

/// The id of the task that combines the others when a policy integrates.
pub const ROOT: &str = "all";

#[derive(Debug, Clone)]
pub struct Run {
    pub head: Head,
    /// In plan order. Tasks are only ever added, so a position names a task for good.
    pub tasks: Vec<Task>,
    graph: Graph,
}

/// Everything about a run but its tasks, which are stored one by one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub id: RunId,
    pub origin: Origin,
    pub policy: Policy,
    pub setup: Setup,
    pub state: RunState,
    started_at: Timestamp,
    ended_at: Option<Timestamp>,
    /// The grant that jobs start under. None until one is given, and while a wider one is asked for.
    pub grant: Option<GrantId>,
    consent_item: Option<ItemId>,
    /// To the opening questions. The defaults stand in once the run has started without them.
    pub answers: Option<Answers>,
    /// What reviewers warned every builder of. They end with the run.
    lessons: Vec<String>,
    bookends: bookends::Bookends,
    #[serde(default)]
    trial: trial::TrialState,
    #[serde(default)]
    suggestion: suggestion::Suggestion,
    /// How often the checks have changed since the run began. A pass counts only under the present ones.
    #[serde(default)]
    pub checks_version: u32,
    cancelled: bool,
    stopped: bool,
    /// It has ended at least once, so it takes on no new task when one of its own is retried or undone.
    pub has_been_over: bool,
    /// The person has been told of its end.
    announced: bool,
    /// The item that did so, which no longer holds once a task is set going again.
    end_item: Option<ItemId>,
    /// The open item that says that the disk is full.
    disk_item: Option<ItemId>,
    /// The tasks that are to land or be undone, in order.
    queue: Vec<usize>,
    outages: BTreeMap<WorkerId, Outage>,
    purse: spending::Purse,
    timer: Option<(JobId, Timestamp)>,
    marking: markers::Marking,
    /// Counts the jobs and items made so far, to name the next.
    serial: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub project: ProjectId,
    pub source: Source,
    pub branch: String,
    /// The builder that the flag or the settings name.
    pub backend: Option<String>,
    pub warnings: Vec<String>,
    pub crew: Crew,
    /// The person's own work, where the run judges it and its fixes arrive uncommitted.
    pub edits: Option<CommitId>,
    pub options: RunOptions,
    #[serde(default)]
    pub outset: Option<Outset>,
}

/// Where the project stood when a run began.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outset {
    /// The branch that was checked out, whose plan the person agreed to.
    pub checked_out: Option<String>,
    /// That of the run's own branch.
    pub tip: CommitId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Source {
    /// A file, relative to the repository, that the run follows and marks.
    Plan(String),
    /// The tasks were given once, at the start.
    Given { title: String },
}

impl Origin {
    /// With the default options.
    pub fn new(project: ProjectId, source: Source, branch: String) -> Self {
        Self {
            project,
            source,
            branch,
            backend: None,
            warnings: Vec::new(),
            crew: Crew::default(),
            edits: None,
            options: RunOptions::default(),
            outset: None,
        }
    }

    pub fn plan(&self) -> Option<&str> {
        match &self.source {
            Source::Plan(path) => Some(path),
            Source::Given { .. } => None,
        }
    }
}

/// What the settings files said when they were last read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub team: Team,
    /// The minutes that each builder usually takes, where its history shows that.
    pub paces: BTreeMap<WorkerId, u32>,
    /// Every change must pass all of them, in this order.
    pub checks: Vec<String>,
    /// Those of them that ask something of a change, such as a hook before shipping.
    #[serde(default)]
    pub demands: Vec<String>,
    /// The project's files that the checks run, or read as their settings.
    #[serde(default)]
    pub check_files: BTreeSet<String>,
    pub check_network: bool,
    pub install: Option<String>,
    pub hooks: BTreeMap<HookEvent, String>,
    pub hooks_network: bool,
    #[serde(default)]
    pub environment: Environment,
    /// The ignored paths that may survive from one job to the next.
    #[serde(default)]
    pub keep: Vec<String>,
    /// The person has commit hooks that this run's commits go through.
    #[serde(default)]
    pub commit_hooks: bool,
    #[serde(default)]
    pub convention: Convention,
    /// The project has no check, and an agent should propose one.
    #[serde(default)]
    pub wants_suggestion: bool,
    /// Stands for the text of the project's settings files.
    #[serde(default)]
    pub settings: String,
}

impl Setup {
    /// Whether a tree gets the same verdict under both.
    fn checks_alike(&self, other: &Self) -> bool {
        self.checks == other.checks
            && self.check_network == other.check_network
            && self.install == other.install
            && self.environment == other.environment
    }

    /// The checks as one line, if there are any.
    fn check(&self) -> Option<String> {
        (!self.checks.is_empty()).then(|| self.checks.join(" && "))
    }
}

/// A worker that cannot be used for now, through no fault of its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Outage {
    /// `words` is the time, where it is the provider's own.
    Until {
        at: Timestamp,
        strikes: u32,
        words: Option<String>,
    },
    Asked(ItemId),
}

impl Run {
    /// A run with no tasks. They come with the first [`Input::Revise`].
    pub fn new(id: RunId, origin: Origin, policy: Policy, setup: Setup, now: Timestamp) -> Self {
        let head = Head {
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
            bookends: bookends::Bookends::default(),
            trial: trial::TrialState::default(),
            suggestion: suggestion::Suggestion::default(),
            checks_version: 0,
            cancelled: false,
            stopped: false,
            has_been_over: false,
            announced: false,
            end_item: None,
            disk_item: None,
            queue: Vec::new(),
            outages: BTreeMap::new(),
            purse: spending::Purse::default(),
            timer: None,
            marking: markers::Marking::default(),
            serial: 0,
        };
        Self::restore(head, Vec::new())
    }

    pub fn restore(head: Head, tasks: Vec<Task>) -> Self {
        Self { graph: Graph::of(&tasks, &head.setup), head, tasks }
    }

    /// Call it when tasks were added, or their dependencies changed.
    fn reorder(&mut self) {
        self.graph = Graph::of(&self.tasks, &self.head.setup);
    }

    pub fn task(&self, id: &TaskId) -> Option<&Task> {
        self.graph.position.get(id).map(|&at| &self.tasks[at])
    }

    pub fn consent_item(&self) -> Option<&ItemId> {
        self.head.consent_item.as_ref()
    }

    /// The tasks that `at` builds on and that have not landed, parents before their children.
    fn unlanded_ancestors(&self, at: usize) -> Vec<usize> {
        let mut found = self.reach(at, &self.graph.parents, |task| !task.is_done());
        found.sort_by_key(|&at| Reverse(self.graph.path[at]));
        found
    }

    fn descendants(&self, at: usize) -> Vec<usize> {
        self.reach(at, &self.graph.children, |_| true)
    }

    fn reach(&self, from: usize, edges: &[Vec<usize>], passable: impl Fn(&Task) -> bool) -> Vec<usize> {
        let mut seen = BTreeSet::new();
        let mut frontier = vec![from];
        while let Some(at) = frontier.pop() {
            frontier
                .extend(edges[at].iter().filter(|&&next| passable(&self.tasks[next]) && seen.insert(next)));
        }
        seen.into_iter().collect()
    }
}
