//! One try at a task: who makes it, the work so far, and what the gates found.

use nodgate_protocol::*;

use super::Snapshot;
use crate::answers::BuilderReport;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Attempt {
    pub builder: Option<Assignee>,
    pub reviewer: Option<Assignee>,
    /// The builder's conversation, to which fixes go.
    pub session: Option<String>,
    pub revision: Option<Revision>,
    /// What the builder says beyond its report, where verifiers ask for that.
    pub claims: Option<Claims>,
    /// What verifiers and the reviewer of their criteria found.
    pub proofs: Vec<Proof>,
    /// Why gates could not tell.
    pub doubts: Vec<Failure>,
    /// The person is being asked whether to accept it unverified.
    pub awaits_acceptance: bool,
    /// What the latest review asked for, which the next one confirms.
    pub last_review: Vec<Feedback>,
    /// The revision that each pass of the review judged last.
    pub reviewed: Vec<(Lens, CommitId)>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Assignee {
    pub worker: Worker,
    pub why: Text,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Revision {
    pub snapshot: Snapshot,
    pub report: BuilderReport,
    pub checks: Vec<CheckResult>,
    /// The version of the run's checks that those are.
    pub checks_version: u32,
    /// How they summed up, where agents may read that.
    pub check_output: String,
    pub reviews: Vec<Review>,
    /// Without its criteria, which are worked out when it is shown.
    pub evidence: Evidence,
    pub gathered: Vec<crate::evidence::Part>,
    pub waiver: Option<Waiver>,
    /// The files in which its landing kept another change's addition at the same place.
    pub joined: Vec<String>,
}

impl Revision {
    pub fn new(snapshot: Snapshot, report: BuilderReport) -> Self {
        Self {
            snapshot,
            report,
            checks: Vec::new(),
            checks_version: 0,
            check_output: String::new(),
            reviews: Vec::new(),
            evidence: Evidence::default(),
            gathered: Vec::new(),
            waiver: None,
            joined: Vec::new(),
        }
    }

    pub fn checks_waived(&self) -> bool {
        self.waiver.is_some() && (self.checks.is_empty() || self.checks.iter().any(CheckResult::failed))
    }

    /// Whether checks ran on it, and each passed outright.
    pub fn is_verified(&self) -> bool {
        !self.checks.is_empty() && self.checks.iter().all(|check| check.passed)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Built {
    pub(crate) revision: Revision,
    pub(crate) builder: Assignee,
}

/// Why a task is back with its builder.
#[derive(Debug, Clone, PartialEq)]
pub enum Feedback {
    /// The engine speaking.
    Note {
        text: String,
    },
    Check {
        command: String,
        output: String,
    },
    Review {
        summary: String,
        findings: Vec<Finding>,
    },
    Person {
        note: String,
        comments: Vec<Comment>,
    },
}

impl Feedback {
    /// Agents are always addressed in English.
    pub(super) fn note(text: impl Into<Text>) -> Self {
        Self::Note { text: text.into().english() }
    }
}

/// How often each thing has happened since the person last set the task going. Each has its own limit.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Counters {
    pub attempts: u32,
    pub returns: u32,
    pub crashes: u32,
    pub conflicts: u32,
    /// Times that a commit hook changed its files.
    pub rewrites: u32,
    pub interruptions: u32,
    pub refusals: u32,
    pub questions: u32,
    /// Turns in which a monitor has looked and gone on watching.
    pub looks: u32,
    /// The agent on the present substep was already asked to repeat its answer.
    pub garbled: bool,
}
