//! A run's header, with its policy and settings.

use std::collections::{BTreeMap, BTreeSet};

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use crate::assignment::variant::Variant;
use crate::budget::{Allowed, Overrun};
use crate::commit_message::Convention;
use crate::config::{About, Autonomous, Drivers, Mechanism, Models};
use crate::run::budget::BudgetState;
use crate::run::casting::Casting;
use crate::run::effect::HookEvent;
use crate::run::final_check::FinalCheck;
use crate::run::gates::Gate;
use crate::run::gates::early_check::CheckHistory;
use crate::run::hooks::StartHook;
use crate::run::landing::lookahead::Lookahead;
use crate::run::markers::{Marker, Marking};
use crate::run::origin::{GraphOrigin, Origin, Source, StartPoint};
use crate::run::outages::Outage;
use crate::run::pipeline::{
    Autonomy, Delivery, Mode, OnDoubt, Pipeline, Planning, Policy, RetryRule, TaskKind,
};
use crate::run::setup::Setup;
use crate::run::suggestion::Suggestion;
use crate::run::trial::TrialState;
use crate::run::withheld::{Need, WithheldState};
use crate::run::{RunHeader, TaskIndex};
use crate::team::{Pass, Team};

#[derive(Serialize, Deserialize)]
#[serde(remote = "RunHeader")]
struct RunHeaderRecord {
    id: RunId,
    origin: Origin,
    policy: Policy,
    setup: Setup,
    state: RunState,
    started_at: Timestamp,
    ended_at: Option<Timestamp>,
    grant: Option<GrantId>,
    consent_item: Option<ItemId>,
    answers: Option<Answers>,
    lessons: Vec<String>,
    start_hook: StartHook,
    final_check: FinalCheck,
    landed: Vec<TaskIndex>,
    #[serde(default)]
    trial: TrialState,
    #[serde(default)]
    suggestion: Suggestion,
    #[serde(default)]
    checks_version: u32,
    #[serde(default)]
    check_history: CheckHistory,
    #[serde(default)]
    lookahead: Lookahead,
    cancelled: bool,
    stopped: bool,
    has_been_over: bool,
    announced: bool,
    end_item: Option<ItemId>,
    disk_item: Option<ItemId>,
    #[serde(default)]
    forge_item: Option<ItemId>,
    queue: Vec<TaskIndex>,
    outages: BTreeMap<WorkerId, Outage>,
    budget: BudgetState,
    #[serde(default)]
    withheld: WithheldState,
    timer: Option<(JobId, Timestamp)>,
    marking: Marking,
    serial: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "CheckHistory")]
struct CheckHistoryRecord {
    passed: u32,
    failed: u32,
    duration_ms: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Lookahead")]
struct LookaheadRecord {
    job: Option<JobId>,
    revisions: Vec<CommitId>,
    landed: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Origin")]
struct OriginRecord {
    project: ProjectId,
    source: Source,
    branch: String,
    backend: Option<String>,
    warnings: Vec<String>,
    graph: GraphOrigin,
    edits: Option<CommitId>,
    options: RunOptions,
    #[serde(default)]
    start_point: Option<StartPoint>,
    #[serde(default)]
    upstream: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "StartPoint")]
struct StartPointRecord {
    checked_out: Option<String>,
    tip: CommitId,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Source")]
enum SourceRecord {
    Plan(String),
    Given { title: String },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "GraphOrigin")]
struct GraphOriginRecord {
    variants: Vec<Variant>,
    label: Option<String>,
    delegated_tokens: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Setup")]
struct SetupRecord {
    team: Team,
    paces: BTreeMap<WorkerId, u32>,
    checks: Vec<String>,
    #[serde(default)]
    demands: Vec<String>,
    #[serde(default)]
    check_files: BTreeSet<String>,
    check_network: bool,
    #[serde(default)]
    means: crate::evidence::Means,
    install: Option<String>,
    hooks: BTreeMap<HookEvent, String>,
    hooks_network: bool,
    #[serde(default)]
    environment: Environment,
    #[serde(default)]
    keep: Vec<String>,
    #[serde(default)]
    commit_hooks: bool,
    #[serde(default)]
    convention: Convention,
    #[serde(default)]
    wants_suggestion: bool,
    #[serde(default)]
    settings: String,
    #[serde(default)]
    plan_context: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Policy")]
struct PolicyRecord {
    mode: Mode,
    pipeline: Pipeline,
    questions: bool,
    sprints: bool,
    keeps_history: bool,
    parallel: u32,
    approve: Approval,
    open_proposals: u32,
    casting: Option<Casting>,
    about: Option<About>,
    environment: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Mode")]
enum ModeRecord {
    Team,
    Contract,
    Graph,
    Conversation,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Pipeline")]
struct PipelineRecord {
    kind: TaskKind,
    planning: Option<Planning>,
    gates: Vec<Gate>,
    retry: RetryRule,
    on_doubt: OnDoubt,
    delivery: Delivery,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TaskKind")]
enum TaskKindRecord {
    Build,
    Judge { fixes: bool },
    Plan,
    Ask { question: String },
    Integrate,
    Strategise(Autonomy),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Autonomy")]
struct AutonomyRecord {
    limits: Autonomous,
    first: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Planning")]
struct PlanningRecord {
    challenges: bool,
    confirms: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RetryRule")]
struct RetryRuleRecord {
    attempts: u32,
    crashes: Option<u32>,
    starts_over: bool,
    consults: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "OnDoubt")]
enum OnDoubtRecord {
    Block,
    Fail,
    Ask,
    Propose,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Delivery")]
enum DeliveryRecord {
    Propose,
    Combine,
    Keep,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Casting")]
struct CastingRecord {
    drivers: Drivers,
    models: Models,
    cross_model: String,
    mechanism: Mechanism,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "StartHook")]
struct StartHookRecord {
    job: Option<JobId>,
    tries: u32,
    is_over: bool,
    output: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "FinalCheck")]
struct FinalCheckRecord {
    job: Option<JobId>,
    tries: u32,
    is_due: bool,
    results: Option<Vec<CheckResult>>,
    fix_item: Option<ItemId>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TrialState")]
struct TrialStateRecord {
    job: Option<JobId>,
    tries: u32,
    released: bool,
    result: Option<Trial>,
    item: Option<ItemId>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Suggestion")]
struct SuggestionRecord {
    job: Option<JobId>,
    turns: u32,
    agent: String,
    draft: Option<SuggestedCommands>,
    item: Option<ItemId>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Marker")]
enum MarkerRecord {
    Todo,
    Wip,
    Done,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Marking")]
struct MarkingRecord {
    job: Option<JobId>,
    uncommitted: bool,
    reported: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BudgetState")]
struct BudgetStateRecord {
    asked: Option<(ItemId, Overrun)>,
    allowed: Allowed,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Outage")]
enum OutageRecord {
    Until { at: Timestamp, strikes: u32, words: Option<String> },
    Asked(ItemId),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Pass")]
struct PassRecord {
    role: Role,
    lens: Lens,
    stage: u8,
    advisory: bool,
    hurried: bool,
    required: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Team")]
struct TeamRecord {
    workers: Vec<Worker>,
    pinned: Option<WorkerId>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Overrun")]
struct OverrunRecord {
    key: String,
    ceiling: f64,
    message: Text,
    hint: Text,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Convention")]
enum ConventionRecord {
    Capitalised,
    LowerCase,
    Typed { types: BTreeSet<String>, scopes: bool },
    Area,
    Ticket,
    Emoji,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Variant")]
struct VariantRecord {
    id: String,
    kind: Option<WorkerKind>,
    model: Option<String>,
    program: Option<String>,
    provider: Option<ResponsesProvider>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "WithheldState")]
struct WithheldStateRecord {
    added: BTreeSet<String>,
    answers: BTreeMap<String, bool>,
    questions: BTreeMap<String, ItemId>,
    needs: BTreeMap<TaskId, Need>,
    #[serde(default)]
    set_up_lacked: Vec<Withheld>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Need")]
struct NeedRecord {
    lacked: Option<(JobId, Vec<Withheld>)>,
    paths: BTreeSet<String>,
}

stored_as! {
    WithheldState: WithheldStateRecord,
    Need: NeedRecord,
    RunHeader: RunHeaderRecord,
    CheckHistory: CheckHistoryRecord,
    Lookahead: LookaheadRecord,
    Origin: OriginRecord,
    StartPoint: StartPointRecord,
    Source: SourceRecord,
    GraphOrigin: GraphOriginRecord,
    Setup: SetupRecord,
    Policy: PolicyRecord,
    Mode: ModeRecord,
    Pipeline: PipelineRecord,
    TaskKind: TaskKindRecord,
    Autonomy: AutonomyRecord,
    Planning: PlanningRecord,
    RetryRule: RetryRuleRecord,
    OnDoubt: OnDoubtRecord,
    Delivery: DeliveryRecord,
    Casting: CastingRecord,
    StartHook: StartHookRecord,
    FinalCheck: FinalCheckRecord,
    TrialState: TrialStateRecord,
    Suggestion: SuggestionRecord,
    Marker: MarkerRecord,
    Marking: MarkingRecord,
    BudgetState: BudgetStateRecord,
    Outage: OutageRecord,
    Pass: PassRecord,
    Team: TeamRecord,
    Overrun: OverrunRecord,
    Convention: ConventionRecord,
    Variant: VariantRecord,
}
