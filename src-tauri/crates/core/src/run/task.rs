//! One task's state.
//!
//! `Pending -> [Planning] -> Working -> Checking -> [Reviewing] -> Proposed -> Landing -> Done`
//!
//! A phase that needs a job holds that job's id once it has started; until then it holds `None`, and
//! the task's [`Hold`] says why.

use std::collections::VecDeque;

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::errands::Errand;
use super::markers::Marker;
use super::{Passed, Snapshot};
use crate::answers::Account;
use crate::plan::Assigned;
use crate::plateau::History;

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct TaskSpec {
    pub plan: Assigned,
    /// The files and folders that it may change. Empty means any.
    pub writes: Vec<String>,
    /// It yields a report, and its builder cannot write.
    pub report_only: bool,
    pub sprint: Option<Sprint>,
    pub priority: Option<PlanPriority>,
    /// The type of agent that the plan asks for.
    pub agent: Option<String>,
    /// The only builder for it, unless the person picks another.
    pub worker: Option<WorkerId>,
    /// Work to judge that is in the project already.
    pub given: Option<Snapshot>,
    /// Work to go on from that an earlier run built and did not offer.
    pub built: Option<Box<Built>>,
    /// A contract that was agreed earlier.
    pub blueprint: Option<Blueprint>,
    /// The strategist picked it, so consent to the session covers it.
    pub picked: bool,
    /// For a node of a task graph. They take the place of the project's checks and the usual review.
    pub terms: Option<Box<crate::graph::Terms>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Built {
    pub(super) revision: Revision,
    pub(super) builder: Seat,
}

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Task {
    pub spec: TaskSpec,
    pub(super) phase: Phase,
    pub(super) hold: Option<Hold>,
    /// The number of the latest builder turn.
    pub(super) round: u32,
    pub(super) spent: Spent,
    pub(super) builder: Option<Seat>,
    pub(super) reviewer: Option<Seat>,
    /// The builder's conversation, to which fixes go.
    pub(super) session: Option<String>,
    pub(super) blueprint: Option<Blueprint>,
    pub(super) course: super::trail::Course,
    /// What the next builder turn must address. While this is empty, the revision stands as it is.
    pub(super) feedback: Vec<Feedback>,
    pub(super) errands: VecDeque<Errand>,
    pub(super) messages: Vec<Message>,
    /// Its builder has a message to act on.
    pub(super) unread: bool,
    /// The occasions on which it has had the advisor.
    pub(super) triggers: Vec<String>,
    /// The signature of the last reason that it was sent back for.
    pub(super) last_failure: Option<String>,
    pub(super) setbacks: History,
    pub(super) revision: Option<Revision>,
    pub(super) dossier: super::terms::Dossier,
    pub(super) marked_by_hand: bool,
    /// Tasks that it builds on only because they change the same files.
    pub(super) after: Vec<TaskId>,
    /// The person said to start it although the plan holds it back.
    pub(super) released: bool,
    pub(super) stopped: bool,
    /// The person took back a decision on it, so the next one is theirs too.
    pub(super) brought_back: bool,
    /// The builder that the person chose for it.
    pub pinned: Option<WorkerId>,
    pub(super) jobs: Vec<JobView>,
    /// Its latest proposal.
    pub(super) item: Option<ItemId>,
    /// The open item that asks what to do about it.
    pub(super) question: Option<ItemId>,
    pub(super) marked: Marker,
    /// How the person wants its revision committed, and its undoing.
    #[serde(default)]
    pub(super) commit_choices: CommitChoices,
    #[serde(default)]
    pub(super) undo_choices: CommitChoices,
    /// What its landing changed in the person's files, where that made no commit.
    #[serde(default)]
    pub(super) written: Option<Snapshot>,
    /// The plan now has other words under its id than it started with, so its result is not theirs.
    #[serde(default)]
    pub(super) reworded: bool,
}

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(super) enum Phase {
    #[default]
    Pending,
    Planning(Option<JobId>),
    Working(Option<JobId>),
    Checking(Option<JobId>),
    /// One entry for each of the policy's passes.
    Reviewing(Vec<PassState>),
    Proposed {
        obstacle: Option<Failure>,
    },
    Landing(Stage),
    /// A report, or a change left uncommitted, has no commit.
    Done(Option<CommitId>),
    Undoing {
        commit: Option<CommitId>,
        job: Option<JobId>,
    },
    /// Open in the plan again, and held until the person asks for it.
    Undone,
    Blocked(Failure),
    Rejected,
    Cancelled,
    /// Taken out of the plan before it started.
    Removed,
}

/// A place in the merge queue.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Stage {
    Queued,
    Rehearsing(JobId),
    Rehearsed(Option<Passed>),
    Landing(JobId),
}

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(super) struct PassState {
    pub job: Option<(JobId, WorkerId)>,
    /// Workers that failed to judge this revision.
    pub failed: Vec<WorkerId>,
    /// The current worker was already asked to repeat a garbled answer.
    pub asked_again: bool,
    pub review: Option<Review>,
}

/// What a phase waits for. Tasks are named by position.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Hold {
    Consent,
    /// The run's opening hook.
    Opening,
    /// The run's trial.
    Trial,
    Stopped,
    /// The plan says that it must not start unasked.
    Plan,
    /// The first few of the tasks that it builds on and that are not finished.
    Parents([Option<usize>; 4]),
    /// This task, which it builds on, will not go on without the person.
    Stuck(usize),
    /// It clashes with this task, whose landing will settle the matter.
    Landing(usize),
    Slot,
    /// This task may change the same files.
    Overlap(usize),
    InboxFull,
    /// One of the last three holds it, and other tasks are ahead.
    InLine,
    Outage(WorkerId),
    Budget,
    Question,
    /// Its builder asked the person something.
    Answer,
}

/// What has gone wrong so far. Each kind has its own limit.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub(super) struct Spent {
    pub attempts: u32,
    pub returns: u32,
    pub crashes: u32,
    pub conflicts: u32,
    /// Times that a commit hook changed its files.
    #[serde(default)]
    pub rewrites: u32,
    pub interruptions: u32,
    pub refusals: u32,
    pub questions: u32,
    /// The agent on the present errand was already asked to repeat its answer.
    pub garbled: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Seat {
    pub worker: Worker,
    pub why: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Revision {
    pub snapshot: Snapshot,
    pub account: Account,
    pub checks: Vec<CheckResult>,
    /// The version of the run's checks that those are.
    #[serde(default)]
    pub checks_version: u32,
    pub reviews: Vec<Review>,
    pub waiver: Option<Waiver>,
}

impl Revision {
    pub fn new(snapshot: Snapshot, account: Account) -> Self {
        Self { snapshot, account, checks: Vec::new(), checks_version: 0, reviews: Vec::new(), waiver: None }
    }

    pub fn checks_waived(&self) -> bool {
        self.waiver.is_some() && (self.checks.is_empty() || self.checks.iter().any(CheckResult::failed))
    }

    /// Whether checks ran on it, and each passed outright.
    pub fn is_verified(&self) -> bool {
        !self.checks.is_empty() && self.checks.iter().all(|check| check.passed)
    }
}

/// Why a task is back with its builder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Feedback {
    /// The engine speaking.
    Note {
        text: String,
    },
    Check {
        command: String,
        output: String,
    },
    Review {
        summary: String,
        findings: Vec<Finding>,
    },
    Person {
        note: String,
        comments: Vec<Comment>,
    },
}

impl Feedback {
    pub(super) fn note(text: impl Into<String>) -> Self {
        Self::Note { text: text.into() }
    }
}

impl Task {
    pub fn id(&self) -> &TaskId {
        &self.spec.plan.id
    }

    pub fn state(&self) -> TaskState {
        match self.phase {
            Phase::Pending | Phase::Undone => TaskState::Pending,
            Phase::Planning(_) => TaskState::Planning,
            Phase::Working(_) => match self.errands.front() {
                Some(Errand::Spike) => TaskState::Planning,
                Some(errand) if errand.is_gate() => TaskState::Checking,
                _ => TaskState::Working,
            },
            Phase::Checking(_) => TaskState::Checking,
            Phase::Reviewing(_) => TaskState::Reviewing,
            Phase::Proposed { .. } => TaskState::Proposed,
            Phase::Landing(_) | Phase::Undoing { .. } => TaskState::Landing,
            Phase::Done(_) => TaskState::Done,
            Phase::Blocked(_) => TaskState::Blocked,
            Phase::Rejected => TaskState::Rejected,
            Phase::Cancelled | Phase::Removed => TaskState::Cancelled,
        }
    }

    pub(super) fn pause(&self) -> Option<Pause> {
        if self.phase == Phase::Undone {
            return Some(Pause::Undone);
        }
        match self.hold.as_ref().filter(|_| self.running_jobs().next().is_none())? {
            Hold::Stopped => Some(Pause::Stopped),
            Hold::Answer | Hold::Question | Hold::Budget => Some(Pause::NeedsYou),
            _ if !self.is_under_way() => None,
            Hold::Consent => Some(Pause::NeedsYou),
            _ => Some(Pause::Waiting),
        }
    }

    /// Started, and neither finished nor given up.
    pub fn is_under_way(&self) -> bool {
        self.is_with_agents() || self.is_offered() || (self.phase == Phase::Pending && self.has_started())
    }

    pub(super) fn awaits_answer(&self) -> bool {
        self.errands.front() == Some(&Errand::Person)
    }

    /// Its revision is the work that it was given, with no fix.
    pub(super) fn is_as_given(&self) -> bool {
        self.revision.as_ref().is_some_and(|own| Some(&own.snapshot) == self.spec.given.as_ref())
    }

    pub fn built(&self) -> Option<Box<Built>> {
        Some(Box::new(Built { revision: self.revision.clone()?, builder: self.builder.clone()? }))
    }

    pub fn is_removed(&self) -> bool {
        self.phase == Phase::Removed
    }

    pub fn has_started(&self) -> bool {
        !self.jobs.is_empty()
    }

    pub(super) fn is_done(&self) -> bool {
        matches!(self.phase, Phase::Done(_) | Phase::Undoing { .. })
    }

    pub(super) fn commit(&self) -> Option<&CommitId> {
        match &self.phase {
            Phase::Done(commit) | Phase::Undoing { commit, .. } => commit.as_ref(),
            _ => None,
        }
    }

    /// Under way, or due to start by itself.
    pub fn is_open(&self) -> bool {
        self.is_under_way() || self.phase == Phase::Pending
    }

    /// One that the person has stopped gives its slot up once its job is over.
    pub(super) fn takes_a_slot(&self) -> bool {
        self.is_with_agents() && (!self.stopped || self.running_jobs().next().is_some())
    }

    pub(super) fn is_with_agents(&self) -> bool {
        matches!(
            self.phase,
            Phase::Planning(_) | Phase::Working(_) | Phase::Checking(_) | Phase::Reviewing(_)
        )
    }

    /// Past every gate, and not yet landed.
    pub(super) fn is_offered(&self) -> bool {
        matches!(self.phase, Phase::Proposed { .. } | Phase::Landing(_))
    }

    /// It will not land unless the person sets it going again.
    pub(super) fn is_at_a_stop(&self) -> bool {
        matches!(
            self.phase,
            Phase::Blocked(_) | Phase::Rejected | Phase::Undone | Phase::Cancelled | Phase::Removed
        )
    }

    pub(super) fn touches(&self, paths: &[String]) -> bool {
        let files = self.revision.iter().flat_map(|revision| &revision.snapshot.files);
        files.flat_map(|file| file.from.iter().chain([&file.path])).any(|path| paths.contains(path))
    }

    pub(super) fn depends(&self) -> impl Iterator<Item = &TaskId> {
        self.spec.plan.depends.iter().chain(&self.after)
    }

    pub(super) fn running_jobs(&self) -> impl Iterator<Item = &JobId> {
        let (single, passes) = match &self.phase {
            Phase::Planning(job)
            | Phase::Working(job)
            | Phase::Checking(job)
            | Phase::Undoing { job, .. } => (job.as_ref(), &[][..]),
            Phase::Landing(Stage::Rehearsing(job) | Stage::Landing(job)) => (Some(job), &[][..]),
            Phase::Reviewing(passes) => (None, passes.as_slice()),
            _ => (None, &[][..]),
        };
        single.into_iter().chain(passes.iter().filter_map(|pass| pass.job.as_ref().map(|job| &job.0)))
    }
}
