//! What a run came to. Everything in it was measured or checked; nothing is an agent's word.

use crate::{CheckResult, CommitId, Estimate, Message, Role, RunSummary, TaskId, Text, Timestamp, Usage};

nouns! {
    pub struct Report {
        pub summary: RunSummary,
        /// In the order that they landed.
        pub landed: Vec<Landed>,
        /// Distinct files, and lines, over all that landed.
        pub files: u32,
        pub added: u32,
        pub removed: u32,
        /// The plan's open tasks, in this run or not.
        pub remaining: Vec<Remaining>,
        pub gates: Vec<GateTally>,
        /// The checks on the branch with everything in. Null until they have run, or if there are none.
        pub closing: Option<Vec<CheckResult>>,
        /// A percentage, where the closing checks print one.
        pub coverage: Option<f64>,
        pub waves: Vec<WaveTime>,
        pub estimate: Option<Estimate>,
        /// How long any job was running. Waiting for the person does not count.
        pub working_ms: u64,
        /// How long the same jobs would have taken one after another.
        pub sequential_ms: u64,
        /// How many times sooner it was over for running jobs together, to one decimal. Null before any work.
        pub speedup: Option<f64>,
        /// Every agent turn, oldest first.
        pub turns: Vec<TurnTime>,
        pub messages: Vec<Message>,
        pub usage: Option<Usage>,
    }

    pub struct Landed {
        pub task: TaskId,
        pub title: String,
        pub commit: Option<CommitId>,
        pub co_author: Option<String>,
        /// Why it does not count as verified, if it does not.
        pub unverified: Option<Text>,
        pub criteria: Vec<crate::CriterionEvidence>,
    }

    pub struct Remaining {
        pub task: String,
        pub title: String,
        /// Where it stands, in words.
        pub standing: Text,
    }

    /// How often one kind of gate let work through, and how often it sent work back.
    pub struct GateTally {
        pub name: Text,
        pub passed: u32,
        pub failed: u32,
    }

    pub struct WaveTime {
        pub tasks: Vec<TaskId>,
        /// Of its slowest task.
        pub working_ms: u64,
    }

    pub struct TurnTime {
        pub worker: String,
        pub role: Role,
        pub task: TaskId,
        pub started_at: Timestamp,
        pub duration_ms: u64,
    }
}
