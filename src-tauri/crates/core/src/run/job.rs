//! What the core asks the world to do, and what comes back. A job carries all that it needs, so it can
//! be stored and carried out again after a crash.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Feedback, TaskSpec};
use crate::answers::Account;
use crate::policy::Pass;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    pub work: Work,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Work {
    Turn(Box<Turn>),
    Replay(Replay),
    Check(Check),
    /// The check, and whatever else a task's terms ask.
    Examine {
        check: Check,
        exam: Box<crate::graph::Exam>,
    },
    /// Checks a queued patch on top of those `ahead` of it.
    Rehearse {
        check: Check,
        ahead: Vec<Parent>,
    },
    Land(Land),
    /// Checks the branch as it is, unless it holds the tree of the commit that `passed`.
    Verify {
        check: Check,
        passed: Option<CommitId>,
    },
    Trial(TrialJob),
    Hook(Hook),
    Mark(Mark),
    Sleep {
        until: Timestamp,
    },
}

impl Work {
    /// The grant that its processes rest on.
    pub fn grant(&self) -> Option<&GrantId> {
        match self {
            Self::Turn(turn) => Some(&turn.grant),
            Self::Hook(hook) => Some(&hook.grant),
            Self::Trial(trial) => Some(&trial.suite.grant),
            Self::Check(check)
            | Self::Examine { check, .. }
            | Self::Rehearse { check, .. }
            | Self::Verify { check, .. }
            | Self::Land(Land { check, .. }) => Some(&check.grant),
            Self::Replay(_) | Self::Mark(_) | Self::Sleep { .. } => None,
        }
    }
}

/// One agent turn. It cannot be described without a grant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
    /// The builder's account of `revision`.
    pub account: Option<Account>,
    /// What the tasks that it builds on found out.
    pub reports: Vec<String>,
    pub blueprint: Option<Blueprint>,
    pub feedback: Vec<Feedback>,
    pub messages: Vec<Message>,
    pub lessons: Vec<String>,
    /// The tasks whose builders it may ask.
    pub teammates: Vec<Teammate>,
    pub session: Option<String>,
    /// The commands that its work must pass, or has passed.
    pub checks: Vec<String>,
    pub install: Option<String>,
    /// Its builder starts even if that fails.
    #[serde(default)]
    pub setup_may_fail: bool,
    /// New files of `revision`'s builder that git ignores.
    #[serde(default)]
    pub ignored: Vec<String>,
    /// How the project words its commit messages, as a sentence.
    #[serde(default)]
    pub convention: String,
    pub self_review: bool,
    /// Another reviewer can stand in for it, so its silence is waited out for less long.
    pub hurry: bool,
    pub tuning: Tuning,
    pub briefing: Briefing,
}

/// What only a contract run's turns have.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Briefing {
    /// In place of the worker's own. A blank one is the agent's default.
    pub model: Option<String>,
    pub about: Option<crate::config::About>,
    /// The planner may answer with several tasks.
    pub may_split: bool,
}

/// How one task of an autonomous session went.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub requirement: String,
    pub state: TaskState,
    pub rounds: u32,
    pub outcome: String,
    pub findings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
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

/// How the agent's program is set for one turn.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct Tuning {
    /// Even a builder can be held to reading.
    pub read_only: bool,
    pub effort: Option<Effort>,
    pub long_cache: bool,
    pub auto_mode: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Teammate {
    pub task: TaskId,
    pub title: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookEvent {
    RunStart,
    TaskStart,
    /// A builder says that it has finished.
    TeammateIdle,
    /// A task has passed its checks and reviews.
    TaskComplete,
}

impl HookEvent {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::RunStart => "run_start",
            Self::TaskStart => "task_start",
            Self::TeammateIdle => "teammate_idle",
            Self::TaskComplete => "task_complete",
        }
    }
}

/// One of the project's hooks. Agents read its output, so it sees only what they may.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hook {
    pub grant: GrantId,
    pub event: HookEvent,
    pub command: String,
    pub task: Option<TaskId>,
    /// Without one, it runs on the branch.
    pub revision: Option<CommitId>,
    pub network: bool,
    pub install: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parent {
    pub task: TaskId,
    pub revision: CommitId,
}

/// Makes a revision without an agent: `revision` again on top of `parents`, or with no revision, the
/// parents themselves as one patch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replay {
    pub parents: Vec<Parent>,
    pub revision: Option<CommitId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub grant: GrantId,
    pub revision: CommitId,
    pub commands: Vec<String>,
    pub network: bool,
    pub install: Option<String>,
    #[serde(default)]
    pub demands: Vec<String>,
}

impl Check {
    pub fn suite(&self) -> Suite {
        let Self { grant, commands, network, install, demands, .. } = self.clone();
        Suite { grant, commands, network, install, demands }
    }
}

/// Commands to run on a tree, and the set-up that they need.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Suite {
    pub grant: GrantId,
    pub commands: Vec<String>,
    pub network: bool,
    pub install: Option<String>,
    /// Those of the commands that ask something of a change, which the branch alone is expected to fail.
    pub demands: Vec<String>,
}

/// Tries commands on the branch as it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrialJob {
    pub suite: Suite,
    /// The message to try the commit hooks with, if there are any.
    pub hook_message: Option<String>,
    /// An agent proposed them, so they see no more than it did.
    pub suggested: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Land {
    /// Run again if the tree that would land is not the one that passed.
    pub check: Check,
    pub message: String,
    /// For an undo, the commits or written patches to take back, in order. Otherwise the check's revision lands.
    pub revert: Vec<CommitId>,
    pub passed: Option<Passed>,
    #[serde(default)]
    pub checks_version: u32,
    /// The checks have changed since the revision passed them, so even its own tree is checked.
    #[serde(default)]
    pub recheck: bool,
    /// It was approved as one that passed, so it does not land as one that ran no test.
    #[serde(default)]
    pub verified: bool,
    #[serde(default)]
    pub skip_hooks: bool,
}

/// A tree that passed the checks in a rehearsal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Passed {
    pub tree: String,
    pub checks: Vec<CheckResult>,
}

/// Writes status markers in the plan file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub marks: Vec<(TaskId, PlanStatus, Option<String>)>,
    /// The run is over, `marks` names every task that it finished, and they should be committed.
    pub commit: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// A builder's answer comes with what it left in its workspace.
    Answered {
        answer: Value,
        session: Option<String>,
        snapshot: Option<Snapshot>,
    },
    /// A builder's turn failed after it had changed files.
    Unfinished {
        failure: Failure,
        snapshot: Snapshot,
    },
    /// `same` means that the diff is the one that was reviewed.
    Replayed {
        snapshot: Snapshot,
        same: bool,
    },
    Checked(Checked),
    Examined {
        marks: Vec<crate::graph::Mark>,
        checked: Checked,
    },
    Rehearsed(Passed),
    Tried(Box<Trial>),
    /// A hook that was ended has no exit code.
    Hooked {
        code: Option<i32>,
        output: String,
    },
    /// `checks` is what ran again on the merged tree, if anything.
    Landed {
        commit: Option<CommitId>,
        checks: Vec<CheckResult>,
    },
    /// A landing without a commit. `patch` is what it changed in the person's files.
    Written {
        patch: Snapshot,
        checks: Vec<CheckResult>,
    },
    /// A commit hook changed the files, so this is a new revision.
    Rewritten(Snapshot),
    /// A patch does not apply: that parent's, or else the task's own.
    Conflict {
        parent: Option<TaskId>,
        paths: Vec<String>,
    },
    /// A marker write or a sleep is over, a rehearsal proved nothing, or nothing needed verifying.
    Over,
    Failed(Failure),
}

/// A patch, frozen as a commit on the base that it was made from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub commit: CommitId,
    pub files: Vec<FileChange>,
    /// Changes that were left out because they are not allowed, each as a sentence.
    pub refused: Vec<String>,
    /// New files that were left out because git ignores them.
    #[serde(default)]
    pub ignored: Vec<String>,
    #[serde(default)]
    pub signs: crate::risk::Signs,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Checked {
    /// Up to and including the first whose failure is the change's.
    pub results: Vec<CheckResult>,
    /// What an agent may read of that failure.
    pub output: String,
    /// Likewise of another failure of the same command on the branch, if it has one.
    pub on_branch: Option<String>,
}
