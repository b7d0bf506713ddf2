//! The flags of `decompose`, `graph-run` and `delegate`, which are c4harness's.

use std::path::PathBuf;

use clap::Args;
use nodgate_protocol::t;

use crate::args::Start;

#[derive(Args)]
pub struct Decompose {
    /// A task graph, relative to the repository
    #[arg(long, value_name = "FILE", required_unless_present_any = ["goal", "schema", "list", "record"])]
    pub plan_file: Option<PathBuf>,
    /// Instead, preview a graph that is made from this goal and the flags below
    #[arg(long, conflicts_with = "plan_file")]
    pub goal: Option<String>,
    /// Print the JSON Schema of a task graph
    #[arg(long, conflicts_with_all = ["plan_file", "goal"])]
    pub schema: bool,
    /// List the task graphs that were recorded here
    #[arg(long, conflicts_with_all = ["plan_file", "goal", "schema"])]
    pub list: bool,
    /// Show a recorded task graph, with the assignments that it got then
    #[arg(long, value_name = "ID", conflicts_with_all = ["plan_file", "goal", "schema", "list"])]
    pub record: Option<String>,
    #[command(flatten)]
    pub paths: Paths,
    /// Something to deliver; each becomes a node
    #[arg(long, value_name = "TEXT", requires = "goal")]
    pub requirement: Vec<String>,
    /// A rule that every node must keep to
    #[arg(long, value_name = "TEXT", requires = "goal")]
    pub constraint: Vec<String>,
    /// A condition for the whole to be done
    #[arg(long, value_name = "TEXT", requires = "goal")]
    pub acceptance: Vec<String>,
    /// A way of working that every node is told to follow
    #[arg(long, value_name = "NAME", requires = "goal")]
    pub active_skill: Vec<String>,
    /// Steps to take in order; with any, these are the nodes
    #[arg(long, value_name = "TEXT", requires = "goal")]
    pub skill_step: Vec<String>,
    /// Something true of the project, which every node is told
    #[arg(long, value_name = "TEXT", requires = "goal")]
    pub environment_fact: Vec<String>,
    /// Something that you must answer before any node starts
    #[arg(long, value_name = "TEXT", requires = "goal")]
    pub unresolved_question: Vec<String>,
    /// Every node only reads
    #[arg(long, requires = "goal")]
    pub plan_mode: bool,
    #[command(flatten)]
    pub workers: Workers,
}

#[derive(Args)]
pub struct Paths {
    /// A file or folder that the worker may read [default: the whole project]
    #[arg(long, requires = "goal")]
    pub path: Vec<String>,
    /// A file or folder that it may change
    #[arg(long, value_name = "PATH", requires = "goal")]
    pub write_path: Vec<String>,
    /// Background for it to read, which need not be committed
    #[arg(long, value_name = "PATH", requires = "goal")]
    pub context_pack: Vec<String>,
}

#[derive(Args)]
pub struct GraphRun {
    /// A task graph, relative to the repository
    #[arg(long, value_name = "FILE")]
    pub plan_file: PathBuf,
    /// How many nodes workers may have at once
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub max_parallel: u32,
    /// Accepted and unused: nodes are combined in Nodgate's own data folder
    #[arg(long, hide = true)]
    pub integration_dir: Option<PathBuf>,
    #[command(flatten)]
    pub execution: Execution,
}

#[derive(Args)]
pub struct Delegate {
    /// What to find out or to change
    #[arg(long)]
    pub goal: String,
    /// Whether it only answers, or changes files [default: patch if there is a --write-path]
    #[arg(long, value_parser = ["read-only", "patch"])]
    pub mode: Option<String>,
    #[command(flatten)]
    pub paths: Paths,
    #[command(flatten)]
    pub execution: Execution,
}

#[derive(Args)]
pub struct Delegations {
    pub run: Option<nodgate_protocol::RunId>,
    /// Only those that this conversation started
    #[arg(long, conflicts_with = "run")]
    pub thread_id: Option<String>,
    /// Only those that were given this label
    #[arg(long, value_name = "LABEL", conflicts_with = "run")]
    pub parent_task_label: Option<String>,
}

#[derive(Args)]
pub struct Execution {
    /// Really run it; without this, nothing is started or sent
    #[arg(long)]
    pub execute: bool,
    /// A short name for the larger task, to group its calls by
    #[arg(long, value_name = "LABEL")]
    pub parent_task_label: Option<String>,
    #[command(flatten)]
    pub start: Start,
    #[command(flatten)]
    pub workers: Workers,
}

#[derive(Args)]
#[command(next_help_heading = "Workers")]
pub struct Workers {
    /// c4harness's workers.json, whose workers build in place of the configured ones [default: $C4HARNESS_WORKERS]
    #[arg(long = "workers", value_name = "FILE")]
    pub roster: Option<PathBuf>,
    /// Give a node to this worker, whatever the scores
    #[arg(long, value_name = "NODE=WORKER", value_parser = pin)]
    pub pin: Vec<(String, String)>,
    /// The only worker that may build
    #[arg(long, value_name = "ID")]
    pub worker_id: Option<String>,
    /// The same, but c4harness's default names no worker
    #[arg(long, hide = true)]
    pub worker: Option<String>,
    /// Only workers of this kind, such as claude-cli or codex-subagent
    #[arg(long, value_name = "KIND")]
    pub backend: Option<String>,
    /// The model, or an alias of one, for that worker
    #[arg(long, alias = "model-alias")]
    pub model: Option<String>,
    /// The same, for Claude Code
    #[arg(long, value_name = "MODEL", conflicts_with = "model")]
    pub claude_model: Option<String>,
    /// Claude Code's program
    #[arg(long, value_name = "PROGRAM")]
    pub claude_command: Option<String>,
    /// Point Codex at the Responses provider that this file names; only three variables are read [default: .env]
    #[arg(long, value_name = "FILE")]
    pub env_file: Option<PathBuf>,
    /// That provider's id in Codex's settings
    #[arg(long, value_name = "ID")]
    pub provider_id: Option<String>,
    /// That provider's name [default: its id]
    #[arg(long, value_name = "NAME")]
    pub provider_name: Option<String>,
    /// The variable in that file that holds the address [default: QWEN_CHAT_BASE_URL]
    #[arg(long, value_name = "VARIABLE")]
    pub base_url_env: Option<String>,
    /// The one that holds the model [default: QWEN_CHAT_MODEL]
    #[arg(long, value_name = "VARIABLE")]
    pub model_env: Option<String>,
    /// The one that holds the key [default: QWEN_CHAT_API_KEY]
    #[arg(long, value_name = "VARIABLE")]
    pub api_key_env: Option<String>,
    /// Accepted and unused: history is in Nodgate's own database
    #[arg(long, hide = true)]
    pub memory: Option<PathBuf>,
}

fn pin(text: &str) -> Result<(String, String), &'static str> {
    text.rsplit_once('=')
        .map(|(node, worker)| (node.to_owned(), worker.to_owned()))
        .ok_or(t!("write it as NODE=WORKER"))
}
