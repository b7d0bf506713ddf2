//! How a team of agents goes about a run: the opening questions, each task's sprint contract, and what is
//! said along the way.

use crate::{PlanPriority, TaskId, Text, Timestamp};

nouns! {
    /// Asked once, on the first consent sheet.
    pub struct Questions {
        /// The ways to narrow the run, narrowest first. Empty where the plan gives no choice.
        pub scopes: Vec<ScopeChoice>,
        pub waves: Vec<Wave>,
        /// Null unless every task has an estimate, from the plan or from its builder's usual pace.
        pub estimate: Option<Estimate>,
        /// The tasks that are looked into, read-only, before they are built.
        pub spikes: Vec<TaskId>,
    }

    pub struct ScopeChoice {
        /// Tasks of this priority or higher, with those that they depend on.
        pub priority: PlanPriority,
        pub tasks: Vec<TaskId>,
    }

    pub struct Wave {
        pub tasks: Vec<WaveTask>,
    }

    pub struct WaveTask {
        pub id: TaskId,
        pub title: String,
        pub depends: Vec<TaskId>,
        pub minutes: Option<u32>,
    }

    #[derive(Copy)]
    pub struct Estimate {
        pub sequential_minutes: u64,
        pub parallel_minutes: u64,
    }

    #[derive(Default)]
    #[serde(default)]
    pub struct Answers {
        /// One of the offered scopes. Default: every task.
        pub priority: Option<PlanPriority>,
        /// One task at a time.
        pub sequential: bool,
        pub skipped_spikes: Vec<TaskId>,
        /// Tasks whose prompts the person unticked. The run goes without them and all that builds on them.
        pub left_out: Vec<TaskId>,
    }

    /// The terms of one task, worked out from what the plan says of it.
    pub struct Sprint {
        pub profile: ReviewProfile,
        pub risks: Vec<SprintRisk>,
        /// How often it may be sent back.
        pub fixes: u32,
        /// A failing test comes before the code.
        pub tests_first: bool,
        /// For its first try.
        pub effort: Effort,
        /// For a try after a failure.
        pub effort_after_failure: Effort,
    }

    /// What its reviewer looks at most closely.
    #[derive(Copy, Eq)]
    pub enum ReviewProfile {
        Static,
        Runtime,
        Browser,
        UiRubric,
    }

    #[derive(Copy, Eq)]
    pub enum SprintRisk {
        NeedsSpike,
        SecuritySensitive,
        StateMigration,
        UxRegression,
        AdvisorRequired,
    }

    #[derive(Copy, Eq)]
    pub enum Effort {
        Medium,
        High,
        Xhigh,
    }

    /// A note, a question, an answer or advice. Every agent that works on the task later is told of it.
    pub struct Message {
        pub at: Timestamp,
        /// "You", "Task 3", "Advisor" or "Hook".
        pub from: Text,
        pub to: Text,
        #[serde(default)]
        pub by_person: bool,
        pub text: Text,
    }

    /// A task that would mend something that broke after its work had landed.
    pub struct Fix {
        /// The id that it would have in the plan.
        pub task: TaskId,
        pub title: Text,
        pub command: String,
        /// The end of what the command printed. It is attached to the task.
        pub output: String,
    }
}

impl Effort {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Medium => "medium",
            Self::High => "high",
            Self::Xhigh => "xhigh",
        }
    }
}
