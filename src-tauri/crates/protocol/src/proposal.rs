//! A task's patch with its evidence.

use crate::{CommitId, Failure, ItemId, JobId, TaskId, Text, Timestamp, Usage, text};

nouns! {
    pub struct Proposal {
        pub task: TaskId,
        pub title: String,
        pub done_when: String,
        /// The builder's own account. It is a claim; the checks and reviews are the evidence.
        pub summary: String,
        /// What the builder gave as evidence for the definition of done. Also a claim.
        pub done_evidence: Option<String>,
        /// What Nodgate saw for itself.
        #[serde(default)]
        pub proof: crate::Evidence,
        /// Markdown, for a task that yields a report instead of a change.
        pub report: Option<String>,
        pub builder: Text,
        /// The frozen patch: this commit against its parent.
        pub revision: CommitId,
        /// How many times it was sent back before this revision.
        pub fixes: u32,
        /// Empty when the project has no check, which reads "unchecked".
        pub checks: Vec<CheckResult>,
        /// It is a task graph's result, so there is no one builder to send it back to.
        #[serde(default)]
        pub combined: bool,
        /// For such a result, the checks that ran on its steps, each by itself.
        #[serde(default)]
        pub step_checks: Vec<CheckResult>,
        pub reviews: Vec<Review>,
        pub flags: Vec<RiskFlag>,
        pub files: Vec<FileChange>,
        /// New files and folders that git ignores, which therefore do not land.
        #[serde(default)]
        pub ignored: Vec<String>,
        /// The commit's message, without Nodgate's trailers.
        #[serde(default)]
        pub message: String,
        /// The person chose to land it without the commit hooks.
        #[serde(default)]
        pub hooks_skipped: bool,
        /// The proposals that must land first, in landing order.
        pub builds_on: Vec<ProposalRef>,
        /// Where several agents have the task, each one's version, this one included. Approving one withdraws the others.
        #[serde(default)]
        pub alternatives: Vec<Alternative>,
        /// The undecided proposals that are withdrawn if this one is turned down.
        #[serde(default)]
        pub withdraws: Vec<ItemId>,
        /// The landed proposals that would have to be undone with it.
        pub dependants: Vec<ProposalRef>,
        /// Approving it pushes it to a pull request.
        #[serde(default)]
        pub by_pull_request: bool,
        /// It was approved, and that cannot be undone here: it went out as a pull request, or merged the work of others.
        #[serde(default)]
        pub is_final: bool,
        /// The person let it past gates that it did not pass. It is never shown as verified.
        pub waiver: Option<Waiver>,
        /// What the task's agents have used so far.
        pub usage: Option<Usage>,
        pub state: ProposalState,
    }

    /// Where the person edits a proposal by hand.
    pub struct EditingFolder {
        pub path: String,
        /// The files that they have changed there, and that are in no version yet.
        pub edited: Vec<String>,
    }

    pub struct Alternative {
        pub task: TaskId,
        pub builder: String,
        pub state: crate::TaskState,
        /// Its proposal, while that is on offer.
        pub item: Option<ItemId>,
    }

    pub struct Waiver {
        pub reason: Text,
        /// What was wrong with it.
        pub overruled: Text,
        pub at: Timestamp,
    }

    pub struct Comment {
        pub path: String,
        /// In the new file, or for a removed line in the old one.
        pub line: u32,
        pub removed: bool,
        pub text: String,
        /// For a comment on a picture. `path` is then the address of its page.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub spot: Option<crate::PictureSpot>,
    }

    pub struct ProposalRef {
        pub task: TaskId,
        pub title: String,
        pub item: ItemId,
    }

    #[serde(tag = "type")]
    pub enum ProposalState {
        /// Waits for a decision. `obstacle` is why the last approval did not land.
        Open { obstacle: Option<Failure> },
        Landing,
        /// It is in its task's pull request, and waits to be merged.
        Published,
        /// A report, or a change left uncommitted, has no commit. `obstacle` is why the last undo failed.
        Landed { commit: Option<CommitId>, obstacle: Option<Failure> },
        Undoing,
        Undone { commit: Option<CommitId> },
        Rejected,
        /// Existing work that was only to be reviewed. There is nothing to decide.
        Reviewed,
        /// Work that was only to be built and checked. It is offered once it has been evaluated.
        Built,
        /// No longer on offer, for a reason other than a decision on it.
        Withdrawn { reason: Text },
    }

    pub struct CheckResult {
        pub command: String,
        pub passed: bool,
        pub duration_ms: u64,
        /// Whose transcript is the output.
        pub job: JobId,
        /// Why one that did not pass says nothing against the change.
        pub remark: Option<CheckRemark>,
    }

    #[derive(Copy, Eq)]
    pub enum CheckRemark {
        /// It found no test to run, which reads "unchecked".
        NoTests,
        /// It failed, and then passed on the same files. The transcript is that of the failure.
        Flaky,
        /// It fails in the same way on the branch without the change.
        AlreadyFailing,
    }

    /// How the person wants a change, or its undoing, to be committed.
    #[derive(Default)]
    #[serde(default)]
    pub struct CommitChoices {
        /// In place of the proposed message.
        pub message: Option<String>,
        /// Land without the commit hooks. The commit records it.
        pub skip_hooks: bool,
    }

    pub struct Review {
        pub reviewer: Text,
        pub lens: Lens,
        /// What people call this pass. It is filled in when a proposal or a trail is read, and is not stored.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        pub name: String,
        pub verdict: Verdict,
        /// Its objections do not send work back.
        pub advisory: bool,
        /// Reviewed in a fresh context, but by the provider that built it.
        pub same_provider: bool,
        /// The builder's own provider stood in for a reviewer from another one. It never lands by itself.
        #[serde(default)]
        pub degraded: bool,
        pub summary: Text,
        pub findings: Vec<Finding>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub citations: Vec<crate::CriterionCitation>,
    }

    /// What a review pass is for.
    #[derive(Copy, Eq)]
    pub enum Lens {
        Primary,
        SecondOpinion,
        /// Hunts for what could go wrong.
        Adversarial,
        /// The same from another family of models, where there is one.
        CrossModel,
        /// Compares the wish, the contract and the work.
        Alignment,
    }

    #[derive(Copy, Eq)]
    pub enum Verdict {
        Pass,
        Fail,
        Inconclusive,
    }

    pub struct Finding {
        pub severity: Severity,
        /// `file:line`, where the reviewer gave one.
        pub location: Option<String>,
        /// The location, taken apart.
        pub path: Option<String>,
        pub line: Option<u32>,
        pub issue: String,
        pub suggestion: Option<String>,
        /// Two passes found it, which makes it high confidence.
        pub confirmed: bool,
        pub assessment: Option<crate::Assessment>,
    }

    #[derive(Copy, Eq)]
    pub enum Severity {
        Critical,
        Major,
        Minor,
    }

    pub struct RiskFlag {
        pub kind: RiskKind,
        /// Completes "Look closely: ...".
        pub message: Text,
        pub paths: Vec<String>,
    }

    #[derive(Copy, Eq)]
    pub enum RiskKind {
        TestsChanged,
        SettingsChanged,
        DependenciesChanged,
        MuchDeleted,
        SecuritySensitive,
        AddsKey,
        ReplacesYours,
        TestsLost,
        UnexpectedLook,
        PageErrors,
    }

    pub struct FileChange {
        pub path: String,
        /// Where a renamed file was.
        pub from: Option<String>,
        pub kind: ChangeKind,
        pub added: u32,
        pub removed: u32,
        pub binary: bool,
        /// A lock file or the output of a tool, which starts collapsed.
        pub generated: bool,
        /// `proposal/image` can show it.
        pub image: bool,
        /// It gains what looks like a key, or is the kind of file that holds one. Agents do not see that part.
        #[serde(default)]
        pub adds_key: bool,
        pub viewed: Viewed,
    }

    #[derive(Copy, Eq, Default)]
    pub enum Viewed {
        #[default]
        No,
        Yes,
        /// The person viewed an earlier version, or sent one back.
        Changed,
        /// Not viewed, and as it was in the version that the person sent back.
        AsBefore,
    }

    /// `data:` addresses.
    pub struct ImagePair {
        pub before: Option<String>,
        pub after: Option<String>,
    }

    pub struct Preview {
        /// On this machine.
        pub address: String,
        /// The address of the page that the change is about.
        pub page: String,
        pub job: JobId,
    }

    #[derive(Copy, Eq)]
    pub enum ChangeKind {
        Added,
        Modified,
        Deleted,
        Renamed,
    }

    /// A stretch of a file's diff. A removed line is on the same page as the added one that took its place.
    #[derive(Default, Copy)]
    pub struct DiffPage {
        pub lines: u32,
        /// How many rows its lines fill when the two versions stand side by side.
        pub rows: u32,
        /// The highest line numbers on it. Zero where it has none of that version.
        pub last_old: u32,
        pub last_new: u32,
    }

    pub struct FileDiff {
        /// Those of the page that was asked for.
        pub lines: Vec<DiffLine>,
        pub pages: Vec<DiffPage>,
        /// What is not shown as lines: "Binary file", "Made executable", "Long lines are cut".
        pub notes: Vec<String>,
        /// The file has unchanged lines that more context would show.
        pub has_more: bool,
    }

    pub struct DiffLine {
        pub kind: DiffLineKind,
        pub old: Option<u32>,
        pub new: Option<u32>,
        pub text: String,
    }

    #[derive(Copy, Eq)]
    pub enum DiffLineKind {
        /// The `@@` line that opens a hunk.
        Hunk,
        Context,
        Added,
        Removed,
    }
}

impl CheckResult {
    /// Whether it keeps a change from being offered. One that ran no test, or is flaky, only needs a look.
    pub fn failed(&self) -> bool {
        !self.passed && !matches!(self.remark, Some(CheckRemark::NoTests | CheckRemark::Flaky))
    }

    /// Whether it failed in a way that the branch alone does not.
    pub fn is_against_change(&self) -> bool {
        !self.passed && self.remark.is_none()
    }

    /// How it went, in a word or two.
    pub fn outcome(&self) -> Text {
        match self.remark {
            Some(CheckRemark::NoTests) => text!("Unchecked, since it ran no test"),
            Some(CheckRemark::Flaky) => text!("Flaky: it failed once and then passed"),
            Some(CheckRemark::AlreadyFailing) => text!("Fails on the branch too"),
            None if self.passed => text!("Passed"),
            None => text!("Failed"),
        }
    }
}
