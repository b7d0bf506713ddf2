//! A plan, whatever kind of file it was read from. Lines count from 1; a number that names a task is
//! its place in `Plan::tasks`.

nouns! {
    #[derive(Default)]
    pub struct Plan {
        pub format: PlanFormat,
        /// In file order.
        pub tasks: Vec<PlanTask>,
        /// The headings that hold tasks or are waiting for some, in file order.
        pub phases: Vec<PlanPhase>,
        pub problems: Vec<PlanProblem>,
    }

    #[derive(Copy, Eq, Default)]
    pub enum PlanFormat {
        /// Plans.md with tables.
        #[serde(rename = "plans-v2")]
        PlansV2,
        /// Plans.md with checkboxes or headings.
        #[serde(rename = "plans-v1")]
        PlansV1,
        #[serde(rename = "task-list")]
        TaskList,
        #[serde(rename = "spec-kit")]
        SpecKit,
        Kiro,
        /// No tasks were found.
        #[default]
        Unknown,
    }

    #[derive(Default)]
    pub struct PlanTask {
        /// Null where the file gives none.
        pub id: Option<String>,
        pub title: String,
        pub status: PlanStatus,
        /// What the task itself states, expanded. Null where that is unreadable.
        pub depends: Option<Vec<String>>,
        pub line: u32,
        /// The definition of done; empty where the file gives none.
        pub done_when: String,
        /// The heading that the task stands under.
        pub phase: Option<String>,
        pub phase_line: Option<u32>,
        /// The task's name in a run: its id, made unique where that is missing or repeated.
        pub key: String,
        /// The status as the file spells it.
        pub marker: String,
        /// The dependencies as the file spells them.
        pub depends_text: String,
        /// The tasks of this file that it, or its phase, says it depends on.
        pub needs: Vec<u32>,
        /// The task that this one is a part of.
        pub parent: Option<u32>,
        pub order: PlanOrder,
        /// Everything that the file says about the task.
        pub brief: String,
        /// Without their brackets: `tdd:required`.
        pub tags: Vec<String>,
        pub priority: Option<PlanPriority>,
        /// The kind of agent that the plan asks for.
        pub agent: Option<String>,
        pub minutes: Option<u32>,
        /// A person must do it.
        pub manual: bool,
        /// Relative to the repository.
        pub attachments: Vec<String>,
    }

    #[derive(Copy, Eq, Hash, Default)]
    pub enum PlanStatus {
        #[default]
        Todo,
        Wip,
        Done,
        Blocked,
        Dropped,
        Unknown,
    }

    /// When a task may start, apart from the dependencies that it states.
    #[derive(Copy, Eq, Default)]
    pub enum PlanOrder {
        /// At once.
        #[default]
        Free,
        /// After the tasks of every earlier step. Tasks of one step run together.
        Step(u32),
    }

    #[derive(Copy, Eq)]
    pub enum PlanPriority {
        High,
        Medium,
        Low,
        Optional,
    }

    pub struct PlanPhase {
        pub title: String,
        pub line: u32,
    }

    pub struct PlanProblem {
        pub line: u32,
        pub message: String,
        /// It keeps a task from running; otherwise it only says how something was read.
        pub blocking: bool,
    }

    /// A project's plan file as it is saved now.
    pub struct PlanFile {
        /// Relative to the repository.
        pub path: String,
        pub text: String,
        /// Differs whenever the path or the text does.
        pub version: String,
        pub plan: Plan,
        pub graph: PlanGraph,
    }

    pub struct PlanListing {
        pub path: String,
        /// Its name in `plans/manifest.json`.
        pub name: Option<String>,
    }

    #[serde(tag = "type")]
    pub enum PlanSaving {
        Saved {
            /// The text that was replaced. Saving it on the base of the new text undoes the change.
            before: String,
            file: Box<PlanFile>,
            /// Where the task or phase that was changed now starts.
            line: Option<u32>,
        },
        /// Nothing was written.
        Clash(PlanClash),
    }

    /// The work that is left, as a graph.
    #[derive(Default)]
    pub struct PlanGraph {
        /// One for each task.
        pub nodes: Vec<PlanNode>,
        /// The chain of tasks that decides how long the work takes, first to last.
        pub longest_path: Vec<u32>,
        /// With one task at a time.
        pub sequential_minutes: u32,
        /// With an agent free for every task that is ready.
        pub parallel_minutes: u32,
        /// How many tasks have no estimate, and what each was taken to need.
        pub unestimated: u32,
        pub assumed_minutes: u32,
    }

    pub struct PlanNode {
        /// 0 with no work left; else one more than the latest wave that it waits for. Null for a task in
        /// or behind a cycle.
        pub wave: Option<u32>,
        /// The tasks that come before it, by what it states or by the order of the file.
        pub after: Vec<u32>,
    }

    /// One change to a plan. `line` is that of the task or phase in the text being changed; a `phase` is
    /// a heading's line, and null stands for the end of the plan.
    #[serde(tag = "type")]
    pub enum PlanEdit {
        AddTask { phase: Option<u32>, title: String },
        SetTitle { line: u32, title: String },
        SetDoneWhen { line: u32, done_when: String },
        /// `on` holds keys of tasks, and any stated ids that are no longer in the file but should stay.
        SetDepends { line: u32, on: Vec<String> },
        SetStatus { line: u32, status: PlanStatus },
        /// By one place, into the next phase where its own ends.
        MoveTask { line: u32, up: bool },
        MoveToPhase { line: u32, phase: u32 },
        /// To just above or below the task on the line `beside`.
        PlaceTask { line: u32, beside: u32, above: bool },
        /// Other tasks stop depending on it.
        DeleteTask { line: u32 },
        /// Links a file that is already in the attachments folder.
        Attach { line: u32, path: String },
        Detach { line: u32, path: String },
        AddPhase { title: String },
        RenamePhase { line: u32, title: String },
        MovePhase { line: u32, up: bool },
        /// With its tasks.
        DeletePhase { line: u32 },
    }

    /// Two sets of changes to one text, put together.
    #[serde(tag = "type")]
    pub enum PlanMerge {
        Merged { text: String },
        Clash(PlanClash),
    }

    /// Lines that were changed in two ways. Either outcome keeps every change that does not clash.
    pub struct PlanClash {
        pub places: Vec<ClashingLines>,
        /// The text that is saved now, on which both outcomes are based.
        pub saved: String,
        pub keeping_mine: String,
        pub keeping_theirs: String,
    }

    pub struct ClashingLines {
        /// In the saved text.
        pub line: u32,
        pub mine: String,
        pub theirs: String,
    }
}

impl PlanStatus {
    /// There is work to hand to an agent.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Todo | Self::Wip)
    }

    /// Nothing waits for the task any longer.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Dropped)
    }
}
