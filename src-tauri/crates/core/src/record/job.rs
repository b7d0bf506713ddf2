//! A job that has been asked for and has not ended.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use crate::answers::BuilderReport;
use crate::config::About;
use crate::run::attempt::Feedback;
use crate::run::effect::{
    Check, Effect, Follower, Hook, HookEvent, Land, MarkerWrite, PageComparison, Parent, PassedTree, Replay,
    Suite, TestComparison, TrialJob,
};
use crate::run::pull_requests::{Publish, Published};
use crate::run::spec::TaskSpec;
use crate::run::turn::{Briefing, EarlierTask, Progress, Purpose, Teammate, Tuning, Turn};
use crate::team::Pass;
use crate::verification::template::Template;
use crate::verification::{Verification, Verifiers};

#[derive(Serialize, Deserialize)]
#[serde(remote = "Effect")]
enum EffectRecord {
    Turn(Box<Turn>),
    Replay(Replay),
    Check { check: Check, verification: Option<Box<Verification>> },
    Speculate { check: Check, ahead: Vec<Parent> },
    CheckAhead(Vec<Check>),
    Land(Land),
    FinalCheck { check: Check, passed: Option<CommitId> },
    Trial(TrialJob),
    Hook(Hook),
    CompareTests(TestComparison),
    ComparePages(PageComparison),
    WriteMarkers(MarkerWrite),
    Sleep { until: Timestamp },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "HookEvent")]
#[serde(rename_all = "snake_case")]
enum HookEventRecord {
    RunStart,
    TaskStart,
    TeammateIdle,
    TaskComplete,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Hook")]
struct HookRecord {
    grant: GrantId,
    event: HookEvent,
    command: String,
    task: Option<TaskId>,
    revision: Option<CommitId>,
    network: bool,
    install: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Parent")]
struct ParentRecord {
    task: TaskId,
    revision: CommitId,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Replay")]
struct ReplayRecord {
    parents: Vec<Parent>,
    revision: Option<CommitId>,
    #[serde(default)]
    suite: Option<Suite>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Check")]
struct CheckRecord {
    grant: GrantId,
    revision: CommitId,
    commands: Vec<String>,
    network: bool,
    install: Option<String>,
    #[serde(default)]
    demands: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Suite")]
struct SuiteRecord {
    grant: GrantId,
    commands: Vec<String>,
    network: bool,
    install: Option<String>,
    demands: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TestComparison")]
struct TestComparisonRecord {
    check: Check,
    files: Vec<String>,
    inline: Vec<String>,
    may_lose_tests: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PageComparison")]
struct PageComparisonRecord {
    grant: GrantId,
    revision: CommitId,
    install: Option<String>,
    preview: Option<String>,
    check: Option<String>,
    expected: Vec<String>,
    added: Vec<String>,
    known: Vec<String>,
    walkthroughs: Vec<Walkthrough>,
    clock: Timestamp,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TrialJob")]
struct TrialJobRecord {
    suite: Suite,
    hook_message: Option<String>,
    suggested: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Land")]
struct LandRecord {
    check: Check,
    message: String,
    revert: Vec<CommitId>,
    passed: Option<PassedTree>,
    #[serde(default)]
    followers: Vec<Follower>,
    #[serde(default)]
    checks_version: u32,
    #[serde(default)]
    recheck: bool,
    #[serde(default)]
    verified: bool,
    #[serde(default)]
    skip_hooks: bool,
    #[serde(default)]
    merges: Option<CommitId>,
    #[serde(default)]
    publish: Option<Box<Publish>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Follower")]
struct FollowerRecord {
    task: TaskId,
    revision: CommitId,
    message: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Publish")]
struct PublishRecord {
    proposal: Proposal,
    earlier: Option<Published>,
    parents: Vec<Published>,
    needs_trunk: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PassedTree")]
struct PassedTreeRecord {
    tree: String,
    checks: Vec<CheckResult>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "MarkerWrite")]
struct MarkerWriteRecord {
    marks: Vec<(TaskId, PlanStatus, Option<String>)>,
    commit: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Turn")]
struct TurnRecord {
    grant: GrantId,
    worker: WorkerId,
    role: Role,
    purpose: Purpose,
    round: u32,
    task: TaskSpec,
    parents: Vec<Parent>,
    revision: Option<CommitId>,
    #[serde(default)]
    reviewed: Option<CommitId>,
    report: Option<BuilderReport>,
    #[serde(default)]
    plan_context: String,
    #[serde(default)]
    earlier_tasks: Vec<EarlierTask>,
    reports: Vec<String>,
    #[serde(default)]
    check_output: String,
    #[serde(default)]
    checks_online: bool,
    #[serde(default)]
    evidence: Box<Evidence>,
    #[serde(default)]
    preview: Option<String>,
    blueprint: Option<Blueprint>,
    feedback: Vec<Feedback>,
    messages: Vec<Message>,
    #[serde(default)]
    earlier_requests: Vec<String>,
    lessons: Vec<String>,
    teammates: Vec<Teammate>,
    session: Option<String>,
    checks: Vec<String>,
    install: Option<String>,
    #[serde(default)]
    setup_may_fail: bool,
    #[serde(default)]
    ignored: Vec<String>,
    #[serde(default)]
    convention: String,
    self_review: bool,
    hurry: bool,
    tuning: Tuning,
    briefing: Briefing,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Briefing")]
struct BriefingRecord {
    model: Option<String>,
    about: Option<About>,
    may_split: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Progress")]
struct ProgressRecord {
    requirement: String,
    state: TaskState,
    rounds: u32,
    outcome: String,
    findings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Purpose")]
#[serde(tag = "type", rename_all = "snake_case")]
enum PurposeRecord {
    Plan,
    Challenge,
    Choose { tasks: Vec<Progress> },
    Reflect { tasks: Vec<Progress> },
    Spike,
    Build,
    Judge { pass: Pass },
    Advise { question: String },
    SuggestCommands { failure: Option<String> },
    Answer { from: TaskId, question: String },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Tuning")]
struct TuningRecord {
    read_only: bool,
    #[serde(default)]
    throwaway: bool,
    effort: Option<Effort>,
    long_cache: bool,
    auto_mode: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Teammate")]
struct TeammateRecord {
    task: TaskId,
    title: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Verification")]
struct VerificationRecord {
    verifiers: Verifiers,
    writes: Option<Vec<String>>,
    changed: Vec<String>,
    output: String,
    evidence: Vec<Citation>,
    unmet: Vec<String>,
    #[serde(default)]
    claimed: Vec<String>,
    attachments: Vec<String>,
    checks: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Template")]
enum TemplateRecord {
    FileExists(String),
    FileContains { path: String, needle: Option<String> },
    CommandExitZero(String),
    OutputMatches(String),
    JsonSchemaValid { path: String, schema: Option<String> },
    TestsPass,
    PatchNonEmpty,
    ChangedPathsWithinAllowlist,
    RequirementCoverage,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "EarlierTask")]
struct EarlierTaskRecord {
    task: TaskId,
    title: String,
    summary: String,
    files: Vec<String>,
    #[serde(default)]
    notes: Vec<String>,
}

stored_as! {
    EarlierTask: EarlierTaskRecord,
    Effect: EffectRecord,
    HookEvent: HookEventRecord,
    Hook: HookRecord,
    Parent: ParentRecord,
    Replay: ReplayRecord,
    Check: CheckRecord,
    Suite: SuiteRecord,
    TestComparison: TestComparisonRecord,
    PageComparison: PageComparisonRecord,
    TrialJob: TrialJobRecord,
    Land: LandRecord,
    Follower: FollowerRecord,
    Publish: PublishRecord,
    PassedTree: PassedTreeRecord,
    MarkerWrite: MarkerWriteRecord,
    Turn: TurnRecord,
    Briefing: BriefingRecord,
    Progress: ProgressRecord,
    Purpose: PurposeRecord,
    Tuning: TuningRecord,
    Teammate: TeammateRecord,
    Verification: VerificationRecord,
    Template: TemplateRecord,
}
