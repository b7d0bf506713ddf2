//! Task graphs: what one compiles to, and what came of running it.

use std::collections::BTreeMap;

use crate::*;

nouns! {
    /// Who may be given a graph's nodes.
    #[derive(Default)]
    #[serde(default)]
    pub struct Staffing {
        /// The text of a `workers.json`, whose workers build in place of the configured ones.
        pub roster: Option<String>,
        /// A worker's id for a node's id, in place of the best score.
        pub pins: BTreeMap<TaskId, WorkerId>,
        /// The id or kind of the only worker that may build.
        pub worker: Option<String>,
        /// The model, or an alias of one, that this worker is to use.
        pub model: Option<String>,
        /// Claude Code's program, in place of the installed one.
        pub claude_command: Option<String>,
        pub responses_provider: Option<ResponsesProvider>,
    }

    /// Points Codex at a provider of the Responses API. Only the three named variables are read from the file.
    pub struct ResponsesProvider {
        pub env_file: String,
        pub id: String,
        pub name: String,
        pub base_url_env: String,
        pub model_env: String,
        pub api_key_env: String,
    }

    /// The larger piece of work that a run is part of.
    #[derive(Default)]
    #[serde(default)]
    pub struct Parentage {
        /// A short name, the same for every call that serves one request of the user.
        pub label: Option<String>,
        /// The conversation that asked.
        pub thread: Option<String>,
    }

    /// One bounded question or change.
    #[derive(Default)]
    #[serde(default)]
    pub struct Delegation {
        /// What to find out or to change.
        pub goal: String,
        /// The files and folders that the worker may read. With no path of any kind, the whole project.
        pub paths: Vec<String>,
        /// Background files, which need not be committed.
        pub context_packs: Vec<String>,
        /// The files and folders that it may change. With none, it only reads and reports.
        pub write_paths: Vec<String>,
    }

    pub struct GraphProblem {
        /// Such as `$.nodes[2].dependencies[0]`.
        pub path: String,
        pub message: String,
    }

    pub struct Compilation {
        /// With any, it cannot run.
        pub problems: Vec<GraphProblem>,
        /// Also there when the only problem is that a node has no worker.
        pub graph: Option<CompiledGraph>,
        /// The id that it was recorded under.
        pub record: Option<String>,
    }

    pub struct GraphRecordListing {
        pub id: String,
        /// When it was last compiled.
        pub at: Timestamp,
        pub goal: String,
        pub nodes: u32,
    }

    /// A task graph, and what it compiled to at the time.
    pub struct GraphRecord {
        pub listing: GraphRecordListing,
        /// The text of the document.
        pub task_graph: String,
        pub graph: CompiledGraph,
    }

    pub struct CompiledGraph {
        pub goal: String,
        pub shape: GraphShape,
        /// Each after those that it depends on.
        pub nodes: Vec<GraphNode>,
        /// The nodes that go to the person have none.
        pub assignments: BTreeMap<TaskId, NodeAssignment>,
        pub requirements: Vec<RequirementCoverage>,
        pub criteria: Vec<CriterionView>,
        pub constraints: Vec<String>,
        /// Asked before any node starts.
        pub questions: Vec<String>,
        pub warnings: Vec<String>,
    }

    #[derive(Copy, Eq)]
    pub enum GraphShape {
        FastPath,
        Graph,
    }

    #[derive(Copy, Eq, Default)]
    pub enum NodeKind {
        Probe,
        #[default]
        Work,
        Verify,
        Merge,
        Decision,
        Wait,
    }

    #[derive(Copy, Eq, Default)]
    pub enum ExecutionMode {
        #[default]
        ReadOnly,
        Patch,
        Execute,
        Monitor,
    }

    pub struct GraphNode {
        pub id: TaskId,
        pub objective: String,
        pub kind: NodeKind,
        pub depends: Vec<TaskId>,
        pub requirements: Vec<String>,
        pub checks: Vec<NodeCheck>,
        /// What a reviewer is asked to judge.
        pub judged: Vec<String>,
        /// What cannot be verified goes to the person, rather than failing the node.
        pub escalates: bool,
    }

    pub struct NodeCheck {
        pub template: String,
        pub meaning: String,
    }

    pub struct NodeAssignment {
        /// Null if no worker is eligible.
        pub worker_id: Option<WorkerId>,
        pub pinned: bool,
        pub why: String,
        /// Who takes over, in order.
        pub fallbacks: Vec<WorkerId>,
        pub confidence: f64,
        pub confidence_factors: ConfidenceFactors,
        /// Best first, then those that are not eligible.
        pub candidates: Vec<Candidate>,
        pub risk_manifest: Option<RiskManifest>,
    }

    pub struct RiskManifest {
        /// `program:model`.
        pub destination: String,
        pub provider: String,
        pub fallback_destinations: Vec<String>,
        pub privacy_zone: String,
        /// All that the worker gets, what it may change included. "." is the whole project.
        pub transmitted_paths: Vec<String>,
        pub write_paths: Vec<String>,
        pub execution_mode: ExecutionMode,
        pub commands: Vec<String>,
        pub persistent_session: bool,
        /// Whether a result wakes the conversation that asked for it. It never does: it goes to the Inbox.
        pub callback: bool,
        /// Something leaves the machine.
        pub consent_required: bool,
    }

    pub struct RequirementCoverage {
        pub id: String,
        pub text: String,
        pub kind: String,
        pub required: bool,
        pub nodes: Vec<TaskId>,
        pub criteria: Vec<String>,
    }

    pub struct CriterionView {
        pub id: String,
        pub description: String,
        /// Null where a reviewer judges it.
        pub check: Option<NodeCheck>,
    }

    /// A run of a task graph. What workers claim is kept apart from what was verified.
    pub struct GraphReport {
        pub summary: RunSummary,
        pub parent: Parentage,
        /// Root verification passed.
        pub accepted: bool,
        /// The nodes, and last the root, which combines them.
        pub reports: Vec<NodeReport>,
        /// The Inbox item that offers the result.
        pub proposal: Option<ItemId>,
        pub estimate: Option<TokenEstimate>,
        pub warnings: Vec<String>,
    }

    pub struct NodeReport {
        pub task: TaskId,
        pub state: TaskState,
        pub waiting: Option<Text>,
        pub worker: Option<WorkerId>,
        pub claims: Option<Claims>,
        pub verified: Vec<Proof>,
        pub changed_paths: Vec<String>,
        /// Oldest first.
        pub failures: Vec<NodeFailure>,
    }

    /// A worker's own account.
    #[derive(Default)]
    pub struct Claims {
        pub summary: String,
        pub report: Option<String>,
        pub evidence: Vec<Citation>,
        /// The requirements that it says it met, and those that it says it did not.
        pub requirements_met: Vec<String>,
        pub requirements_unmet: Vec<String>,
        pub risks: Vec<String>,
        pub next_steps: Vec<String>,
    }

    #[derive(Eq, PartialOrd, Ord)]
    pub struct Citation {
        pub path: String,
        pub line: Option<u32>,
        pub quote: Option<String>,
    }

    /// Something that Nodgate or a reviewer looked at.
    pub struct Proof {
        pub check: String,
        pub verdict: Verdict,
        pub detail: Text,
    }

    pub struct NodeFailure {
        pub worker: Option<WorkerId>,
        pub category: FailureCategory,
        pub code: FailureCode,
        pub message: Text,
        /// Another attempt could mend it.
        pub retryable: bool,
        /// It counts against the worker in later assignments.
        pub blamed: bool,
    }

    /// At four characters to a token.
    #[derive(Copy)]
    pub struct TokenEstimate {
        pub delegated: u64,
        pub returned: u64,
        pub saved: u64,
    }

    pub struct GraphRunListing {
        pub summary: RunSummary,
        pub parent: Parentage,
    }

    /// An installed agent that Nodgate's MCP server can be registered with.
    pub struct McpHost {
        pub id: String,
        pub name: String,
        /// Its settings file.
        pub file: String,
        pub registered: bool,
    }
}
