//! The sections of a project's settings that shape contract runs. The names are harness-orchestrator's.

use std::collections::BTreeMap;

use nodgate_protocol::{Lang, t};
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct About {
    /// Told to the agents.
    pub name: String,
    /// Told to the agents.
    pub description: String,
    /// The language of generated files and of agents' answers. Without it, your own.
    pub lang: Option<Lang>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Workflow {
    /// With `cursor-native`, `nodgate init` installs the skills. It has no effect on a run.
    pub mode: Mode,
    /// `lite` has no adversarial read and no extra passes, at most 2 rounds and a threshold of at most 3.
    /// `autonomous` runs each task as `standard` does.
    pub profile: Profile,
    /// Rounds before a task is blocked, up to 30.
    #[serde(deserialize_with = "count::<_, 30>")]
    pub max_iterations: u32,
    /// The score that passes, from 1 to 5.
    #[serde(deserialize_with = "score")]
    pub pass_threshold: f64,
    /// An approved change lands on the trunk, or else on a branch named after its task. It never approves.
    pub auto_merge: bool,
    /// The start of the name of such a branch, and of one that is shipped.
    pub branch_prefix: String,
    /// Where work starts and lands, if it exists. Without it, a contract uses the branch that is checked out,
    /// and shipping the remote's default branch, else `main` or `master`.
    pub trunk_branch: Option<String>,
    /// What approving a change does: a commit here, or a pull request.
    pub deliver: nodgate_protocol::Deliver,
    /// Adds the alignment pass.
    pub dual_evaluation: bool,
}

impl Default for Workflow {
    fn default() -> Self {
        Self {
            mode: Mode::default(),
            deliver: Default::default(),
            profile: Profile::default(),
            max_iterations: 3,
            pass_threshold: 3.5,
            auto_merge: true,
            branch_prefix: "agent".to_owned(),
            trunk_branch: None,
            dual_evaluation: false,
        }
    }
}

impl Workflow {
    /// The branch for a change that does not go to the trunk. `fallback` names it when the title has no
    /// letter or digit.
    pub fn branch(&self, title: &str, fallback: &str) -> String {
        let lower = title.to_lowercase();
        let words: Vec<_> =
            lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let slug: String = words.join("-").chars().take(40).collect();
        let slug = Some(slug.trim_end_matches('-')).filter(|slug| !slug.is_empty()).unwrap_or(fallback);
        match self.branch_prefix.trim_matches('/') {
            "" => slug.to_owned(),
            prefix => format!("{prefix}/{slug}"),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Orchestrator,
    CursorNative,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    Lite,
    #[default]
    Standard,
    Autonomous,
}

/// Which of the person's workers takes a role, by id or kind. Blank or "auto" leaves it to Nodgate.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Drivers {
    /// The id or kind of the worker for every role. Blank or `auto`: Cursor builds and Codex plans where they
    /// are set up, and judges come from another provider than the builder.
    pub default: String,
    /// The same for one role, before `drivers.default`. A worker that is not set up is a warning.
    pub roles: ByPart<String>,
}

/// A value for each role that the settings can name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(bound = "T: JsonSchema + Default + Serialize")]
pub struct ByPart<T> {
    pub planner: T,
    pub builder: T,
    pub evaluator: T,
    pub alignment_evaluator: T,
    pub reviewer: T,
    pub strategist: T,
    pub reflector: T,
    pub advisor: T,
}

/// What a turn is for, as the settings name it. It is finer than a worker's role.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Part {
    Planner,
    Builder,
    Evaluator,
    AlignmentEvaluator,
    Reviewer,
    Strategist,
    Reflector,
    Advisor,
}

impl<T> ByPart<T> {
    pub fn get(&self, part: Part) -> &T {
        match part {
            Part::Planner => &self.planner,
            Part::Builder => &self.builder,
            Part::Evaluator => &self.evaluator,
            Part::AlignmentEvaluator => &self.alignment_evaluator,
            Part::Reviewer => &self.reviewer,
            Part::Strategist => &self.strategist,
            Part::Reflector => &self.reflector,
            Part::Advisor => &self.advisor,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Models {
    /// The model, where no other key names one. Blank means the worker's own.
    pub default: String,
    /// The model for each driver, before `models.default`.
    pub driver_defaults: BTreeMap<String, String>,
    /// The model for one role, before every other key. A blank one counts, and means the agent's own default.
    pub role_overrides: ByPart<Option<String>>,
    pub role_configs: ByPart<RoleConfig>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RoleConfig {
    /// The model for one role, before `models.driver_defaults`.
    pub model: String,
    /// Has no effect: the agents' programs do not take one.
    pub temperature: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Native {
    /// The model of the cross-model pass, which is tried once without it if that fails. Blank means the
    /// reviewer's own.
    pub adversarial_model: String,
    /// `subagent` keeps the cross-model pass with the builder's provider, and `cli` insists on another.
    pub adversarial_mechanism: Mechanism,
    /// With `advisory`, the two extra passes are only shown.
    pub review_gate: ReviewGate,
    /// Runs as the hook `task_start`.
    pub hooks_pre_build: String,
    /// Runs as the hook `task_complete`.
    pub hooks_post_eval: String,
    /// Must pass after the checks of `nodgate ship`. It is confined like them, and is on the consent sheet.
    pub hooks_pre_ship: String,
}

/// Who takes the cross-model pass.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mechanism {
    /// Another provider where there is one, and else a fresh context.
    #[default]
    Auto,
    /// A fresh context of the builder's provider.
    Subagent,
    /// Another provider's program, or nobody.
    Cli,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ReviewGate {
    #[default]
    Eng,
    /// The extra passes only advise. The evaluator always decides.
    Advisory,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Autonomous {
    /// With `false`, `nodgate auto` refuses to start.
    pub enabled: bool,
    /// A session ends once it has picked this many tasks, up to 200.
    #[serde(deserialize_with = "count::<_, 200>")]
    pub max_tasks_per_session: u32,
    /// The reflector is heard after this many finished tasks, and at the end.
    #[serde(deserialize_with = "count::<_, 200>")]
    pub progress_report_interval: u32,
    /// A session ends once this many tasks in a row were blocked or rejected.
    #[serde(deserialize_with = "count::<_, 200>")]
    pub consecutive_block_limit: u32,
    /// The budget: no new task starts once a session has used this many agent turns.
    #[serde(deserialize_with = "count::<_, 100_000>")]
    pub max_agent_turns: u32,
}

impl Default for Autonomous {
    fn default() -> Self {
        Self {
            enabled: true,
            max_tasks_per_session: 10,
            progress_report_interval: 5,
            consecutive_block_limit: 2,
            max_agent_turns: 200,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Integrations {
    pub memverse: Memverse,
}

/// Read so that a file which has it gives no warning unless it is switched on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Memverse {
    /// Has no effect but a warning: lessons stay in the project.
    pub enabled: bool,
    /// Has no effect.
    pub driver: String,
    /// Has no effect.
    pub domain_prefix: String,
}

fn count<'de, D: Deserializer<'de>, const MOST: u32>(from: D) -> Result<u32, D::Error> {
    let count = i64::deserialize(from).ok().and_then(|count| u32::try_from(count).ok());
    count
        .filter(|count| (1..=MOST).contains(count))
        .ok_or_else(|| D::Error::custom(t!("expected a whole number from 1 to {MOST}")))
}

fn score<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    let score = f64::deserialize(from).ok().filter(|score| (1.0..=5.0).contains(score));
    score.ok_or_else(|| D::Error::custom(t!("expected a number from 1 to 5")))
}
