//! One agent turn: what it is for, all that its agent is told, and the shape of its answer.

use nodgate_protocol::*;
use serde_json::Value;

use super::{Feedback, Parent, TaskSpec};
use crate::answers::{BuilderReport, claims, schema};
use crate::team::Pass;

/// One agent turn. It cannot be described without a grant.
#[derive(Debug, Clone, PartialEq)]
pub struct Turn {
    pub grant: GrantId,
    pub worker: WorkerId,
    pub role: Role,
    pub purpose: Purpose,
    pub round: u32,
    pub task: TaskSpec,
    /// The reviewed proposals to put on the branch's tip first, in order.
    pub parents: Vec<Parent>,
    /// The work to go on from, or to judge.
    pub revision: Option<CommitId>,
    /// For a judge, the revision that its pass has judged already.
    pub reviewed: Option<CommitId>,
    /// The builder's report on `revision`.
    pub report: Option<BuilderReport>,
    /// What the plan says to all its tasks.
    pub plan_context: String,
    /// What the tasks that it builds on did.
    pub earlier_tasks: Vec<EarlierTask>,
    /// What they found out.
    pub reports: Vec<String>,
    /// What Nodgate saw of `revision`, and the task's criteria.
    pub evidence: Box<Evidence>,
    /// The command that serves the project's pages.
    pub preview: Option<String>,
    pub blueprint: Option<Blueprint>,
    /// For a builder, what to put right. For a judge, what the last review asked for.
    pub feedback: Vec<Feedback>,
    pub messages: Vec<Message>,
    /// The conversation that led to the task, a line for each thing that was said.
    pub earlier_requests: Vec<String>,
    pub lessons: Vec<String>,
    /// The tasks whose builders it may ask.
    pub teammates: Vec<Teammate>,
    pub session: Option<String>,
    /// The commands that its work must pass, or has passed.
    pub checks: Vec<String>,
    /// How they summed up.
    pub check_output: String,
    /// The checks can reach the network.
    pub checks_online: bool,
    pub install: Option<String>,
    /// Its builder starts even if that fails.
    pub setup_may_fail: bool,
    /// New files of `revision`'s builder that git ignores.
    pub ignored: Vec<String>,
    /// How the project words its commit messages, as a sentence.
    pub convention: String,
    pub self_review: bool,
    /// Another reviewer can stand in for it, so its silence is waited out for less long.
    pub hurry: bool,
    pub tuning: Tuning,
    pub briefing: Briefing,
}

/// What the run's mode adds to a turn.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Briefing {
    /// In place of the worker's own. A blank one is the agent's default.
    pub model: Option<String>,
    pub about: Option<crate::config::About>,
    /// The agent may answer with tasks for the plan.
    pub may_split: bool,
}

/// How one task of an autonomous session went.
#[derive(Debug, Clone, PartialEq)]
pub struct Progress {
    pub requirement: String,
    pub state: TaskState,
    pub rounds: u32,
    pub outcome: String,
    pub findings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Purpose {
    Plan,
    /// Reads a contract adversarially.
    Challenge,
    /// The strategist picks the next task.
    Choose {
        tasks: Vec<Progress>,
    },
    Reflect {
        tasks: Vec<Progress>,
    },
    /// Finds out how a task can be done, before it is built.
    Spike,
    Build,
    Judge {
        pass: Pass,
    },
    Advise {
        question: String,
    },
    /// Proposes the project's set-up and check. `failure` is what came of those that were tried.
    SuggestCommands {
        failure: Option<String>,
    },
    /// Speaks for its task to the builder of another.
    Answer {
        from: TaskId,
        question: String,
    },
}

/// How the agent's program is set for one turn.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Tuning {
    /// Even a builder can be held to reading.
    pub read_only: bool,
    /// It may run commands, and whatever they do to its folder is thrown away.
    pub throwaway: bool,
    pub effort: Option<Effort>,
    pub long_cache: bool,
    pub auto_mode: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Teammate {
    pub task: TaskId,
    pub title: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct EarlierTask {
    pub task: TaskId,
    pub title: String,
    pub summary: String,
    /// The first few that it changed.
    pub files: Vec<String>,
    /// The first few findings that its reviewers let pass.
    pub notes: Vec<String>,
}

impl Purpose {
    pub fn role(&self) -> Role {
        match self {
            Self::Plan | Self::Choose { .. } | Self::Reflect { .. } => Role::Planner,
            Self::Challenge => Role::Reviewer,
            Self::Spike | Self::Build | Self::Answer { .. } => Role::Builder,
            Self::Judge { pass } => pass.role,
            Self::Advise { .. } | Self::SuggestCommands { .. } => Role::Advisor,
        }
    }
}

impl Turn {
    /// The JSON Schema of its answer.
    pub fn schema(&self) -> Value {
        if let Some(pipeline) = self.task.pipeline.as_ref().filter(|own| own.verifiers().is_some()) {
            return claims::schema(self.role, pipeline.monitor().is_some());
        }
        match &self.purpose {
            Purpose::Plan | Purpose::Build if self.briefing.may_split => {
                schema::or_tasks(schema::of(self.role))
            }
            Purpose::Judge { pass } if pass.lens == Lens::Alignment => schema::alignment(),
            Purpose::Judge { pass } if matches!(pass.lens, Lens::Adversarial | Lens::CrossModel) => {
                schema::assessed_review()
            }
            Purpose::SuggestCommands { .. } => schema::commands(),
            Purpose::Choose { .. } => schema::choice(),
            Purpose::Reflect { .. } => schema::reflection(),
            _ => schema::of(self.role),
        }
    }

    /// The milliseconds to wait before it starts.
    pub fn pause(&self) -> i64 {
        let monitor = self.task.pipeline.as_ref().and_then(|own| own.monitor());
        monitor
            .filter(|_| self.purpose == Purpose::Build)
            .map_or(0, |monitor| monitor.pause_before(self.round))
    }
}
