//! What the core asks the world to do. A job is one such effect with an id. It carries all that it needs, so it can
//! be stored and carried out again after a crash.

use nodgate_protocol::*;

use super::Turn;
use crate::verification::Verification;

#[derive(Debug, Clone, PartialEq)]
pub struct Job {
    pub id: JobId,
    pub effect: Effect,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    Turn(Box<Turn>),
    Replay(Replay),
    /// With a `verification`, the commands run only if the revision passes that.
    Check {
        check: Check,
        verification: Option<Box<Verification>>,
    },
    /// Checks a queued patch on top of those `ahead` of it.
    Speculate {
        check: Check,
        ahead: Vec<Parent>,
    },
    /// Checks the trees that waiting proposals would land as, if they were approved in this order.
    CheckAhead(Vec<Check>),
    Land(Land),
    /// Checks the branch as it is, unless it holds the tree of the commit that `passed`.
    FinalCheck {
        check: Check,
        passed: Option<CommitId>,
    },
    Trial(TrialJob),
    Hook(Hook),
    CompareTests(TestComparison),
    ComparePages(PageComparison),
    WriteMarkers(MarkerWrite),
    Sleep {
        until: Timestamp,
    },
}

impl Effect {
    /// The grant that its processes rest on.
    pub fn grant(&self) -> Option<&GrantId> {
        match self {
            Self::Turn(turn) => Some(&turn.grant),
            Self::Hook(hook) => Some(&hook.grant),
            Self::ComparePages(comparison) => Some(&comparison.grant),
            Self::Trial(trial) => Some(&trial.suite.grant),
            Self::Check { check, .. }
            | Self::Speculate { check, .. }
            | Self::CompareTests(TestComparison { check, .. })
            | Self::FinalCheck { check, .. }
            | Self::Land(Land { check, .. }) => Some(&check.grant),
            Self::CheckAhead(waiting) => waiting.first().map(|check| &check.grant),
            Self::Replay(replay) => replay.suite.as_ref().map(|suite| &suite.grant),
            Self::WriteMarkers(_) | Self::Sleep { .. } => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
#[derive(Debug, Clone, PartialEq)]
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

#[derive(Debug, Clone, PartialEq)]
pub struct Parent {
    pub task: TaskId,
    pub revision: CommitId,
}

/// Makes a revision without an agent: `revision` again on top of `parents`, or with no revision, the
/// parents themselves as one patch.
#[derive(Debug, Clone, PartialEq)]
pub struct Replay {
    pub parents: Vec<Parent>,
    pub revision: Option<CommitId>,
    /// With it, lock files that clash are written anew, on the terms of its set-up.
    pub suite: Option<Suite>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    pub grant: GrantId,
    pub revision: CommitId,
    pub commands: Vec<String>,
    pub network: bool,
    pub install: Option<String>,
    pub demands: Vec<String>,
}

impl Check {
    pub fn suite(&self) -> Suite {
        let Self { grant, commands, network, install, demands, .. } = self.clone();
        Suite { grant, commands, network, install, demands }
    }
}

/// Commands to run on a tree, and the set-up that they need.
#[derive(Debug, Clone, PartialEq)]
pub struct Suite {
    pub grant: GrantId,
    pub commands: Vec<String>,
    pub network: bool,
    pub install: Option<String>,
    /// Those of the commands that ask something of a change, which the branch alone is expected to fail.
    pub demands: Vec<String>,
}

/// Runs a revision's tests with and without the rest of it.
#[derive(Debug, Clone, PartialEq)]
pub struct TestComparison {
    pub check: Check,
    /// The changed files that belong to tests.
    pub files: Vec<String>,
    /// Those that hold code and its tests together.
    pub inline: Vec<String>,
    /// The old tests are run too, to find those that no longer do.
    pub may_lose_tests: bool,
}

/// Visits the project's pages and replays walk-throughs, without and with a revision. Agents see what comes of
/// it, so it has only what they may see.
#[derive(Debug, Clone, PartialEq)]
pub struct PageComparison {
    pub grant: GrantId,
    pub revision: CommitId,
    pub install: Option<String>,
    pub preview: Option<String>,
    /// A builder's commands run only where the person has let its code run: through the preview, or through this.
    pub check: Option<String>,
    /// The addresses that are meant to change, and those of them that are new.
    pub expected: Vec<String>,
    pub added: Vec<String>,
    /// Those that the settings name.
    pub known: Vec<String>,
    pub walkthroughs: Vec<Walkthrough>,
    /// What time it is on every page.
    pub clock: Timestamp,
}

/// Tries commands on the branch as it is.
#[derive(Debug, Clone, PartialEq)]
pub struct TrialJob {
    pub suite: Suite,
    /// The message to try the commit hooks with, if there are any.
    pub hook_message: Option<String>,
    /// An agent proposed them, so they see no more than it did.
    pub suggested: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Land {
    /// Run again if the tree that would land is not the one that passed.
    pub check: Check,
    pub message: String,
    /// For an undo, the commits or written patches to take back, in order. Otherwise the check's revision lands.
    pub revert: Vec<CommitId>,
    pub passed: Option<PassedTree>,
    /// Those that are checked together with it land with it, in one move of the branch.
    pub followers: Vec<Follower>,
    pub checks_version: u32,
    /// The checks have changed since the revision passed them, so even its own tree is checked.
    pub recheck: bool,
    /// It was approved as one that passed, so it does not land as one that ran no test.
    pub verified: bool,
    pub skip_hooks: bool,
    /// The second parent of its commit.
    pub merges: Option<CommitId>,
    /// The commit goes to a pull request, and not to the branch.
    pub publish: Option<Box<super::Publish>>,
}

/// An approved change that waits right behind a landing.
#[derive(Debug, Clone, PartialEq)]
pub struct Follower {
    pub task: TaskId,
    pub revision: CommitId,
    pub message: String,
}

/// A tree that passed the checks while it waited in the queue.
#[derive(Debug, Clone, PartialEq)]
pub struct PassedTree {
    pub tree: String,
    pub checks: Vec<CheckResult>,
}

/// Writes status markers in the plan file.
#[derive(Debug, Clone, PartialEq)]
pub struct MarkerWrite {
    pub marks: Vec<(TaskId, PlanStatus, Option<String>)>,
    /// The run is over, `marks` names every task that it finished, and they should be committed.
    pub commit: bool,
}
