//! What comes back from a job.

use nodgate_protocol::*;
use serde_json::Value;

use super::PassedTree;
use super::attempt::Revision;
use crate::paths::within;
use crate::verification::VerifierResult;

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
    /// The person ended a builder's turn in order to tell it something.
    Redirected {
        session: Option<String>,
        /// If it had changed files.
        snapshot: Option<Snapshot>,
    },
    /// `same` means that the diff is the one that was reviewed.
    Replayed {
        snapshot: Snapshot,
        same: bool,
    },
    Checked(Checked),
    /// One gate's part of the evidence.
    Gathered(Box<Evidence>),
    Speculated(PassedTree),
    Tried(Box<Trial>),
    /// A hook that was ended has no exit code.
    Hooked {
        code: Option<i32>,
        output: String,
    },
    /// `checks` is what ran again, if anything: on the last follower's tree, or else on the merged one.
    Landed {
        commit: Option<CommitId>,
        followers: Vec<LandedFollower>,
        checks: Vec<CheckResult>,
    },
    /// A landing without a commit. `patch` is what it changed in the person's files.
    Written {
        patch: Snapshot,
        checks: Vec<CheckResult>,
    },
    /// It is in a pull request. `checks` is what ran again, if anything.
    Published {
        published: Box<super::Published>,
        checks: Vec<CheckResult>,
    },
    /// A commit hook changed the files, so this is a new revision.
    Rewritten(Snapshot),
    /// A patch does not apply: that parent's, or else the task's own.
    Conflict {
        parent: Option<TaskId>,
        paths: Vec<String>,
    },
    /// A marker write or a sleep is over, a speculative check proved nothing, or nothing needed verifying.
    Over,
    Failed(Failure),
}

#[derive(Debug, Clone, PartialEq)]
pub struct LandedFollower {
    pub task: TaskId,
    pub commit: CommitId,
    /// The files in which additions were joined.
    pub joined: Vec<String>,
}

/// A patch, frozen as a commit on the base that it was made from.
#[derive(Debug, Clone, PartialEq)]
pub struct Snapshot {
    pub commit: CommitId,
    pub files: Vec<FileChange>,
    /// Changes that were left out because they are not allowed, each as a sentence.
    pub refused: Vec<Text>,
    /// New files that were left out because git ignores them.
    pub ignored: Vec<String>,
    pub signs: crate::risk::Signs,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Checked {
    /// Up to and including the first whose failure is the change's.
    pub results: Vec<CheckResult>,
    /// What an agent may read of that failure, or without one, of how the checks summed up.
    pub output: String,
    /// Likewise of another failure of the same command on the branch, if it has one.
    pub on_branch: Option<String>,
    pub verifiers: Vec<VerifierResult>,
}

impl Outcome {
    /// Whether a restart or a withdrawn grant ended the job, so that it may simply start again.
    pub(super) fn was_cut_short(&self) -> bool {
        use FailureCategory::{Consent as Withdrawn, Interrupted};
        matches!(self, Self::Failed(Failure { category: Interrupted | Withdrawn, .. }))
    }
}

impl Snapshot {
    /// What an earlier round lost to the ignore rules is still missing, unless this one has it.
    pub(super) fn recall_ignored(&mut self, earlier: Option<&Revision>) {
        self.ignored.extend(earlier.iter().flat_map(|earlier| earlier.snapshot.ignored.clone()));
        let files = &self.files;
        self.ignored.retain(|path| !files.iter().any(|file| within(&file.path, path)));
        self.ignored.sort();
        self.ignored.dedup();
    }
}
