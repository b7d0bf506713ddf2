//! Contract runs: what is agreed before a task is built, what is put to the person, and the trail that
//! each round leaves.

use crate::{CheckResult, Finding, JobId, Review, RunId, TaskId, TaskState, Text};

nouns! {
    pub struct Blueprint {
        pub spec: String,
        pub contract: Commitments,
    }

    pub struct Commitments {
        pub deliverables: Vec<String>,
        pub acceptance_criteria: Vec<String>,
    }

    /// What a contract run cannot decide by itself.
    #[serde(tag = "type")]
    pub enum Referral {
        /// `item/approve` or `contract/accept` builds it; `item/answer` has it rewritten; `item/reject`
        /// cancels the task.
        Contract { blueprint: Blueprint, challenge: Option<Challenge> },
        /// `item/choose` has some fixed, `item/approve` all and `item/reject` none. The `fixes` are made in any case.
        Findings { findings: Vec<Finding>, fixes: Vec<Finding> },
        /// `item/choose` adds some to the plan, `item/approve` all and `item/reject` none.
        Draft { tasks: Vec<DraftTask> },
    }

    /// The adversarial read of a contract.
    pub struct Challenge {
        pub summary: Text,
        pub findings: Vec<Finding>,
        /// The planner has since rewritten the contract to meet it.
        pub answered: bool,
    }

    pub struct DraftTask {
        pub title: String,
        #[serde(default)]
        pub done_when: String,
        /// Earlier tasks of the same draft, counted from 1.
        #[serde(default)]
        pub depends: Vec<u32>,
    }

    /// What a reviewer says of the fix for a finding.
    #[derive(Default)]
    pub struct Assessment {
        pub category: String,
        /// Out of 10.
        pub confidence: u32,
        /// How many lines the fix changes.
        pub lines: Option<u32>,
        pub reversible: bool,
    }

    /// Each from 1 to 5.
    #[derive(Copy)]
    pub struct Scores {
        pub completeness: f64,
        pub quality: f64,
        pub regression: f64,
        pub design: f64,
        /// The mean, with the lowest counted twice.
        pub weighted: f64,
    }

    #[derive(Copy, Eq)]
    pub enum Alignment {
        Aligned,
        /// The work strays from the contract.
        Misaligned,
        /// The contract strays from the wish.
        ContractIssue,
    }

    /// A failed check, beside the same check on the branch without the change.
    pub struct Triage {
        pub command: String,
        pub failed_before: bool,
        /// Lines of its output.
        pub new: Vec<String>,
        pub already_failing: Vec<String>,
    }

    /// One builder turn, with the planning before it and the gates after it.
    #[derive(Default)]
    pub struct Round {
        pub number: u32,
        /// None where that of an earlier round stands.
        pub blueprint: Option<Blueprint>,
        pub challenge: Option<Challenge>,
        /// The findings that this round was started to fix.
        pub fixes: Vec<Finding>,
        pub build: Option<JobId>,
        pub checks: Vec<CheckResult>,
        pub triage: Option<Triage>,
        pub scores: Option<Scores>,
        pub alignment: Option<Alignment>,
        pub reviews: Vec<Review>,
    }

    pub struct Trail {
        pub run: RunId,
        pub threshold: f64,
        pub tasks: Vec<TaskTrail>,
        pub autonomous: bool,
        /// Why an autonomous session is not going on.
        pub ending: Option<SessionEnd>,
    }

    pub struct TaskTrail {
        pub task: TaskId,
        pub requirement: String,
        pub state: TaskState,
        pub rounds: Vec<Round>,
    }

    pub struct SessionEnd {
        pub kind: StopKind,
        pub reason: Text,
    }

    #[derive(Copy, Eq)]
    pub enum StopKind {
        VisionComplete,
        StopSignal,
        MaxTasks,
        ConsecutiveBlocked,
        VisionDrift,
        VisionStale,
        Budget,
        StrategistFailed,
        Cancelled,
    }

    pub struct Lessons {
        /// Relative to the repository.
        pub path: String,
        pub text: String,
    }
}

impl TaskTrail {
    /// The latest weighted score.
    pub fn score(&self) -> Option<f64> {
        self.rounds.iter().rev().find_map(|round| Some(round.scores?.weighted))
    }
}
