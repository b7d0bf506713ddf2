//! One task's state.

use std::collections::VecDeque;

use nodgate_protocol::*;

use super::attempt::{Attempt, Counters};
use super::history::History;
use super::kinds::planning::Drafting;
use super::kinds::strategist::Strategy;
use super::markers::Marker;
use super::phase::{CurrentPhase, GateWork, Hold, Phase, QueueState};
use super::substeps::SubStep;
use super::{Built, Feedback, Published, Snapshot, TaskSpec};
use crate::evidence::{Part, criteria};

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Task {
    pub spec: TaskSpec,
    pub(crate) phase: CurrentPhase,
    pub(crate) hold: Option<Hold>,
    /// The number of the latest builder turn.
    pub(crate) round: u32,
    pub(crate) counters: Counters,
    pub(crate) attempt: Attempt,
    pub(crate) failed_attempts: Vec<NodeFailure>,
    pub(crate) blueprint: Option<Blueprint>,
    pub(crate) drafting: Drafting,
    /// What the person is asked to decide, while they are.
    pub(crate) referral: Option<Referral>,
    /// The findings that the person chose not to have fixed.
    pub(crate) declined_findings: Vec<Finding>,
    pub(crate) fix_rounds: u32,
    pub(crate) strategy: Strategy,
    pub(crate) history: History,
    /// What the person said to a task that only asks.
    pub(crate) reply: Option<String>,
    /// The last reply to its request that was no change.
    pub(crate) response: Option<Response>,
    /// What the next builder turn must address. While this is empty, the revision stands as it is.
    pub(crate) feedback: Vec<Feedback>,
    pub(crate) substeps: VecDeque<SubStep>,
    pub(crate) messages: Vec<Message>,
    /// Its builder has a message to act on.
    pub(crate) unread: bool,
    /// The occasions on which it has had the advisor.
    pub(crate) triggers: Vec<String>,
    /// The signature of the last reason that it was sent back for.
    pub(crate) last_failure: Option<String>,
    pub(crate) setbacks: crate::plateau::RecentReviews,

    pub(crate) marked_by_hand: bool,
    /// Tasks that it builds on only because they change the same files.
    pub(crate) after: Vec<TaskId>,
    /// The person said to start it although the plan holds it back.
    pub(crate) released: bool,
    pub(crate) stopped: bool,
    /// The person took back a decision on it, so the next one is theirs too.
    pub(crate) brought_back: bool,
    /// The builder that the person chose for it.
    pub pinned: Option<WorkerId>,
    pub(crate) jobs: Vec<JobView>,
    /// Those that gather evidence beside its review.
    pub(crate) early_jobs: Vec<(Part, JobId)>,
    /// Its checks, while they run beside its review.
    pub(crate) early_check: Option<JobId>,
    /// Its latest proposal.
    pub(crate) item: Option<ItemId>,
    /// The open item that asks what to do about it.
    pub(crate) question: Option<ItemId>,
    pub(crate) marked: Marker,
    /// How the person wants its revision committed, and its undoing.
    pub(crate) commit_choices: CommitChoices,
    pub(crate) undo_choices: CommitChoices,
    /// What its landing changed in the person's files, where that made no commit.
    pub(crate) written: Option<Snapshot>,
    /// Its pull request, until that is closed.
    pub(crate) published: Option<Box<Published>>,
    /// The plan now has other words under its id than it started with, so its result is not theirs.
    pub(crate) reworded: bool,
}

impl Task {
    pub fn id(&self) -> &TaskId {
        &self.spec.plan.id
    }

    pub(crate) fn phase(&self) -> &Phase {
        self.phase.get()
    }

    pub fn state(&self) -> TaskState {
        match self.phase() {
            Phase::Pending | Phase::Undone => TaskState::Pending,
            Phase::Planning(_) => TaskState::Planning,
            Phase::Working(_) if self.substeps.front() == Some(&SubStep::Spike) => TaskState::Planning,
            Phase::Working(_) => TaskState::Working,
            Phase::AtGate { work: GateWork::Job(_), .. } => TaskState::Checking,
            Phase::AtGate { work: GateWork::Passes(_), .. } => TaskState::Reviewing,
            Phase::Proposed { .. } => TaskState::Proposed,
            Phase::Landing(_) | Phase::Undoing { .. } => TaskState::Landing,
            Phase::Done(_) => TaskState::Done,
            Phase::Blocked(_) => TaskState::Blocked,
            Phase::Rejected => TaskState::Rejected,
            Phase::Cancelled | Phase::Removed => TaskState::Cancelled,
        }
    }

    pub(crate) fn pause(&self) -> Option<Pause> {
        if *self.phase() == Phase::Undone {
            return Some(Pause::Undone);
        }
        if self.is_published() {
            return Some(Pause::Waiting);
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
        self.is_with_agents() || self.is_offered() || (*self.phase() == Phase::Pending && self.has_started())
    }

    pub(crate) fn awaits_answer(&self) -> bool {
        self.substeps.front() == Some(&SubStep::Person)
    }

    /// Its revision is the work that it was given, with no fix.
    pub(crate) fn is_as_given(&self) -> bool {
        self.attempt.revision.as_ref().is_some_and(|own| Some(&own.snapshot) == self.spec.given.as_ref())
    }

    pub fn built(&self) -> Option<Box<Built>> {
        Some(Box::new(Built {
            revision: self.attempt.revision.clone()?,
            builder: self.attempt.builder.clone()?,
        }))
    }

    /// Its latest version is in a pull request.
    pub fn is_published(&self) -> bool {
        *self.phase() == Phase::Landing(QueueState::Published)
    }

    pub fn is_removed(&self) -> bool {
        *self.phase() == Phase::Removed
    }

    pub fn has_started(&self) -> bool {
        !self.jobs.is_empty()
    }

    pub(crate) fn is_done(&self) -> bool {
        matches!(self.phase(), Phase::Done(_) | Phase::Undoing { .. })
    }

    pub(crate) fn commit(&self) -> Option<&CommitId> {
        match self.phase() {
            Phase::Done(commit) | Phase::Undoing { commit, .. } => commit.as_ref(),
            _ => None,
        }
    }

    /// Under way, or due to start by itself.
    pub fn is_open(&self) -> bool {
        self.is_under_way() || *self.phase() == Phase::Pending
    }

    /// One that the person has stopped gives its slot up once its job is over.
    pub(crate) fn takes_a_slot(&self) -> bool {
        self.is_with_agents() && (!self.stopped || self.running_jobs().next().is_some())
    }

    pub(crate) fn is_with_agents(&self) -> bool {
        matches!(self.phase(), Phase::Planning(_) | Phase::Working(_) | Phase::AtGate { .. })
    }

    /// Past every gate, and not yet landed.
    pub(crate) fn is_offered(&self) -> bool {
        matches!(self.phase(), Phase::Proposed { .. } | Phase::Landing(_))
    }

    /// It will not land unless the person sets it going again.
    pub(crate) fn is_at_a_stop(&self) -> bool {
        matches!(
            self.phase(),
            Phase::Blocked(_) | Phase::Rejected | Phase::Undone | Phase::Cancelled | Phase::Removed
        )
    }

    pub(crate) fn touches(&self, paths: &[String]) -> bool {
        let files = self.attempt.revision.iter().flat_map(|revision| &revision.snapshot.files);
        files.flat_map(|file| file.from.iter().chain([&file.path])).any(|path| paths.contains(path))
    }

    pub(crate) fn depends(&self) -> impl Iterator<Item = &TaskId> {
        self.spec.plan.depends.iter().chain(&self.after)
    }

    pub(crate) fn running_jobs(&self) -> impl Iterator<Item = &JobId> {
        let (single, passes) = match self.phase() {
            Phase::Planning(job)
            | Phase::Working(job)
            | Phase::AtGate { work: GateWork::Job(job), .. }
            | Phase::Undoing { job, .. } => (job.as_ref(), &[][..]),
            Phase::Landing(QueueState::Speculating(job) | QueueState::Landing(job)) => (Some(job), &[][..]),
            Phase::AtGate { work: GateWork::Passes(passes), .. } => (None, passes.as_slice()),
            _ => (None, &[][..]),
        };
        single.into_iter().chain(passes.iter().filter_map(|pass| pass.job.as_ref().map(|job| &job.0)))
    }

    /// The contract that it is built from or judged by.
    pub fn blueprint(&self) -> Option<&Blueprint> {
        self.blueprint.as_ref().or(self.spec.blueprint.as_ref())
    }

    /// Its contract's criteria, or else the plan's definition of done.
    pub(crate) fn criteria(&self) -> Vec<String> {
        self.blueprint().map_or_else(
            || criteria::split(&self.spec.plan.done_when),
            |blueprint| blueprint.contract.acceptance_criteria.clone(),
        )
    }

    /// What Nodgate saw of its revision, with what that means for each criterion.
    pub(crate) fn evidence(&self) -> Evidence {
        let revision = self.attempt.revision.as_ref();
        let seen = revision.map(|revision| revision.evidence.clone()).unwrap_or_default();
        let links = revision.map_or(&[][..], |revision| &revision.report.demonstration.criteria);
        let reviews = revision.map_or(&[][..], |revision| &revision.reviews);
        Evidence { criteria: criteria::support(self.criteria(), &seen, links, reviews), ..seen }
    }

    /// Whether its revision changes any file.
    pub(crate) fn has_changes(&self) -> bool {
        self.attempt.revision.as_ref().is_some_and(|revision| !revision.snapshot.files.is_empty())
    }
}
