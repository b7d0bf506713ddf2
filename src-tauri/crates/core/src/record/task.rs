//! A task, with its spec, its phase and its attempt.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use crate::answers::BuilderReport;
use crate::assignment::{Pick, Trial};
use crate::plan::select::Assigned;
use crate::plateau::RecentReviews;
use crate::risk::Signs;
use crate::run::TaskIndex;
use crate::run::advice::Consult;
use crate::run::attempt::{Assignee, Attempt, Built, Counters, Feedback, Revision};
use crate::run::effect::PassedTree;
use crate::run::history::{History, Log};
use crate::run::kinds::planning::Drafting;
use crate::run::kinds::strategist::Strategy;
use crate::run::markers::Marker;
use crate::run::outcome::Snapshot;
use crate::run::phase::{CurrentPhase, GateWork, Hold, PassState, Phase, QueueState};
use crate::run::pipeline::Pipeline;
use crate::run::pull_requests::Published;
use crate::run::spec::{Merge, TaskSpec};
use crate::run::substeps::SubStep;
use crate::run::task::Task;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Task")]
struct TaskRecord {
    spec: TaskSpec,
    phase: CurrentPhase,
    hold: Option<Hold>,
    round: u32,
    counters: Counters,
    attempt: Attempt,
    failed_attempts: Vec<NodeFailure>,
    blueprint: Option<Blueprint>,
    drafting: Drafting,
    referral: Option<Referral>,
    declined_findings: Vec<Finding>,
    fix_rounds: u32,
    strategy: Strategy,
    history: History,
    reply: Option<String>,
    #[serde(default)]
    response: Option<Response>,
    feedback: Vec<Feedback>,
    substeps: VecDeque<SubStep>,
    messages: Vec<Message>,
    unread: bool,
    triggers: Vec<String>,
    last_failure: Option<String>,
    setbacks: RecentReviews,

    marked_by_hand: bool,
    after: Vec<TaskId>,
    released: bool,
    stopped: bool,
    brought_back: bool,
    pinned: Option<WorkerId>,
    jobs: Vec<JobView>,
    #[serde(default)]
    early_jobs: Vec<(crate::evidence::Part, JobId)>,
    #[serde(default)]
    early_check: Option<JobId>,
    item: Option<ItemId>,
    question: Option<ItemId>,
    marked: Marker,
    #[serde(default)]
    commit_choices: CommitChoices,
    #[serde(default)]
    undo_choices: CommitChoices,
    #[serde(default)]
    written: Option<Snapshot>,
    #[serde(default)]
    reworded: bool,
    #[serde(default)]
    published: Option<Box<Published>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Published")]
struct PublishedRecord {
    request: PullRequest,
    pushed: CommitId,
    built_on: CommitId,
    seen: BTreeSet<String>,
    offered: PullFeedback,
    owed: Vec<PullComment>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TaskSpec")]
struct TaskSpecRecord {
    plan: Assigned,
    writes: Vec<String>,
    report_only: bool,
    sprint: Option<Sprint>,
    priority: Option<PlanPriority>,
    agent: Option<String>,
    worker: Option<WorkerId>,
    given: Option<Snapshot>,
    #[serde(default)]
    authors: Vec<String>,
    built: Option<Box<Built>>,
    blueprint: Option<Blueprint>,
    picked: bool,
    pipeline: Option<Box<Pipeline>>,
    builders: Vec<Pick>,
    dimensions: Option<Vec<Dimension>>,
    reads: Vec<String>,
    inputs: Vec<String>,
    scratch: bool,
    #[serde(default)]
    alternative_to: Option<TaskId>,
    #[serde(default)]
    merge: Option<Box<Merge>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Merge")]
struct MergeRecord {
    commit: CommitId,
    patch: Snapshot,
    clashing: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Phase")]
enum PhaseRecord {
    Pending,
    Planning(Option<JobId>),
    Working(Option<JobId>),
    AtGate { gate: usize, work: GateWork },
    Proposed { obstacle: Option<Failure> },
    Landing(QueueState),
    Done(Option<CommitId>),
    Undoing { commit: Option<CommitId>, job: Option<JobId> },
    Undone,
    Blocked(Failure),
    Rejected,
    Cancelled,
    Removed,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "GateWork")]
enum GateWorkRecord {
    Job(Option<JobId>),
    Passes(Vec<PassState>),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "QueueState")]
enum QueueStateRecord {
    Queued,
    Speculating(JobId),
    Speculated(Option<PassedTree>),
    Landing(JobId),
    Following { is_stopped: bool },
    Published,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PassState")]
struct PassStateRecord {
    job: Option<(JobId, WorkerId)>,
    failed: Vec<WorkerId>,
    asked_again: bool,
    review: Option<Review>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Hold")]
enum HoldRecord {
    Consent,
    Opening,
    Trial,
    Stopped,
    Plan,
    Parents([Option<TaskIndex>; 4]),
    Stuck(TaskIndex),
    Landing(TaskIndex),
    Slot,
    Overlap(TaskIndex),
    InboxFull,
    InLine,
    Outage(WorkerId),
    Budget,
    Question,
    Answer,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Attempt")]
struct AttemptRecord {
    builder: Option<Assignee>,
    reviewer: Option<Assignee>,
    session: Option<String>,
    revision: Option<Revision>,
    claims: Option<Claims>,
    proofs: Vec<Proof>,
    doubts: Vec<Failure>,
    awaits_acceptance: bool,
    #[serde(default)]
    last_review: Vec<Feedback>,
    #[serde(default)]
    reviewed: Vec<(Lens, CommitId)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Assignee")]
struct AssigneeRecord {
    worker: Worker,
    why: Text,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Revision")]
struct RevisionRecord {
    snapshot: Snapshot,
    report: BuilderReport,
    checks: Vec<CheckResult>,
    #[serde(default)]
    checks_version: u32,
    #[serde(default)]
    check_output: String,
    reviews: Vec<Review>,
    #[serde(default)]
    evidence: Evidence,
    #[serde(default)]
    gathered: Vec<crate::evidence::Part>,
    waiver: Option<Waiver>,
    #[serde(default)]
    joined: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Built")]
struct BuiltRecord {
    revision: Revision,
    builder: Assignee,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Feedback")]
#[serde(tag = "type", rename_all = "snake_case")]
enum FeedbackRecord {
    Note { text: String },
    Check { command: String, output: String },
    Review { summary: String, findings: Vec<Finding> },
    Person { note: String, comments: Vec<Comment> },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Counters")]
struct CountersRecord {
    attempts: u32,
    returns: u32,
    crashes: u32,
    conflicts: u32,
    #[serde(default)]
    rewrites: u32,
    interruptions: u32,
    refusals: u32,
    questions: u32,
    looks: u32,
    garbled: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SubStep")]
enum SubStepRecord {
    StartHook,
    Spike,
    Advice(Consult),
    Teammate { to: TaskIndex, question: String },
    Person,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Consult")]
struct ConsultRecord {
    question: String,
    requested: bool,
    then_block: Option<Failure>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "History")]
struct HistoryRecord {
    rounds: Vec<Round>,
    log: Log,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Log")]
struct LogRecord {
    states: Vec<(Timestamp, String)>,
    turns: BTreeMap<JobId, (String, u32)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Drafting")]
enum DraftingRecord {
    Write,
    Challenge,
    Confirm,
    Agreed,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Strategy")]
struct StrategyRecord {
    reflected: usize,
    reflecting: bool,
    due: Option<SessionEnd>,
    ended: Option<SessionEnd>,
    earlier_tasks: usize,
    earlier_turns: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Snapshot")]
struct SnapshotRecord {
    commit: CommitId,
    files: Vec<FileChange>,
    refused: Vec<Text>,
    #[serde(default)]
    ignored: Vec<String>,
    #[serde(default)]
    signs: Signs,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Assigned")]
struct AssignedRecord {
    id: TaskId,
    title: String,
    brief: String,
    done_when: String,
    phase: Option<String>,
    depends: Vec<TaskId>,
    minutes: Option<u32>,
    attachments: Vec<String>,
    held: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Trial")]
struct TrialRecord {
    dimensions: Vec<Dimension>,
    passed: bool,
    tokens: Option<u64>,
    dollars: Option<f64>,
    latency_ms: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Pick")]
struct PickRecord {
    worker: WorkerId,
    why: nodgate_protocol::Text,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RecentReviews")]
struct RecentReviewsRecord(Vec<Vec<(Option<String>, BTreeSet<String>)>>);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Signs")]
struct SignsRecord {
    tests_off: Vec<String>,
    overwritten: Vec<String>,
    #[serde(default)]
    inline_tests: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BuilderReport")]
struct BuilderReportRecord {
    summary: String,
    done_evidence: Option<String>,
    findings: Option<String>,
    commit_message: Option<String>,
    #[serde(default)]
    demonstration: crate::evidence::Demonstration,
}

stored_as! {
    Task: TaskRecord,
    TaskSpec: TaskSpecRecord,
    Merge: MergeRecord,
    Published: PublishedRecord,
    Phase: PhaseRecord,
    GateWork: GateWorkRecord,
    QueueState: QueueStateRecord,
    PassState: PassStateRecord,
    Hold: HoldRecord,
    Attempt: AttemptRecord,
    Assignee: AssigneeRecord,
    Revision: RevisionRecord,
    Built: BuiltRecord,
    Feedback: FeedbackRecord,
    Counters: CountersRecord,
    SubStep: SubStepRecord,
    Consult: ConsultRecord,
    History: HistoryRecord,
    Log: LogRecord,
    Drafting: DraftingRecord,
    Strategy: StrategyRecord,
    Snapshot: SnapshotRecord,
    Assigned: AssignedRecord,
    Trial: TrialRecord,
    Pick: PickRecord,
    RecentReviews: RecentReviewsRecord,
    Signs: SignsRecord,
    BuilderReport: BuilderReportRecord,
}
