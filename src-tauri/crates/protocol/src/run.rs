//! One plan revision under one policy, as clients see it.

use crate::{
    CommitId, Failure, ItemId, JobId, Message, ProjectId, Role, RunId, Sprint, TaskId, Text, Timestamp, Trial,
};

nouns! {
    #[derive(Default)]
    #[serde(default)]
    pub struct RunOptions {
        /// A path, else a name in the plan manifest. Default: the project's plan.
        pub plan: Option<String>,
        /// A task id or a range of them. Default: every open task.
        pub tasks: Option<String>,
        /// How many tasks may be in the hands of agents at once.
        pub parallel: Option<u32>,
        /// The id or kind of the worker that builds.
        pub backend: Option<String>,
        pub approve: Approval,
        pub external_policy: ExternalPolicy,
        /// Default: the project's.
        pub data_classification: Option<Classification>,
        /// The branch to land on, which is made if there is none. Default: the one checked out.
        pub branch: Option<String>,
        /// Approved changes arrive in the person's files, uncommitted.
        pub no_commit: bool,
        /// Default: the project's.
        pub deliver: Option<crate::Deliver>,
        /// The conversation that starts it, for grouping the Inbox.
        pub thread: Option<String>,
        /// The builder that the caller's environment names. It gives way to `backend`.
        pub backend_from_environment: Option<String>,
        /// Takes the default answers to the opening questions.
        pub no_discuss: bool,
        /// Lets a builder use its own automatic permission mode, inside the sandbox.
        pub auto_mode: bool,
        /// Builds and lands nothing: reviews the commits that `tasks` names, else the uncommitted edits,
        /// else the last commit.
        pub reviewer_only: bool,
        /// A contract waits for the person to accept it, also where the other options would skip that.
        pub confirm_contract: bool,
        /// The runners that share its jobs, or "local" for this computer's sandbox. Default: the person's own choice.
        pub runners: Vec<String>,
    }

    #[derive(Copy, Eq, Default)]
    pub enum Approval {
        #[default]
        Ask,
        Auto,
    }

    #[derive(Copy, Eq, Default)]
    pub enum ExternalPolicy {
        Never,
        #[default]
        Ask,
        Allow,
    }

    #[derive(Copy, Eq, Default)]
    pub enum Classification {
        #[default]
        Private,
        Public,
        Synthetic,
    }

    #[derive(Copy, Eq)]
    pub enum RunState {
        Running,
        /// Only a person can move it on.
        Waiting,
        Succeeded,
        Partial,
        Failed,
        Cancelled,
    }

    #[derive(Copy, Eq)]
    pub enum TaskState {
        Pending,
        Planning,
        Working,
        Checking,
        Reviewing,
        Proposed,
        Landing,
        Done,
        Blocked,
        Rejected,
        Cancelled,
    }

    /// Why a task is not doing what its state says.
    #[derive(Copy, Eq)]
    pub enum Pause {
        /// Until the person resumes it or its run.
        Stopped,
        /// It waits for something in the Inbox.
        NeedsYou,
        /// It has started, and goes on by itself.
        Waiting,
        /// It landed, and the person took that back.
        Undone,
    }

    /// Where a task of a plan stands in the latest run that has it.
    pub struct TaskProgress {
        pub run: RunId,
        pub task: TaskId,
        /// As the run has it. The plan may since have other words under that id.
        pub title: String,
        pub state: TaskState,
        pub pause: Option<Pause>,
    }

    pub struct RunSummary {
        pub id: RunId,
        pub project: ProjectId,
        pub state: RunState,
        /// The plan file, relative to the repository, or for a run without one, its title.
        pub plan: String,
        pub branch: String,
        pub started_at: Timestamp,
        pub ended_at: Option<Timestamp>,
        pub total: u32,
        pub done: u32,
        /// The agents' work that remains, by the plan's estimates or the builders' usual pace. Null unless the
        /// run is under way and every task that remains has one of them.
        pub minutes_left: Option<u32>,
        /// The consent item that the run waits on.
        pub consent: Option<ItemId>,
        /// Its tasks are the requests of a conversation.
        #[serde(default)]
        pub is_conversation: bool,
        /// The person stopped it, and can resume it.
        pub stopped: bool,
        /// Null until it starts, and for a run that has no commands to try.
        pub trial: Option<Box<Trial>>,
    }

    pub struct RunView {
        pub summary: RunSummary,
        /// In plan order.
        pub tasks: Vec<TaskView>,
        /// The names of the workers that build and review, first choice first.
        pub builders: Vec<String>,
        pub reviewers: Vec<String>,
        /// Its tasks end in reports, and nothing lands.
        pub report_only: bool,
        pub check: Option<String>,
        pub parallel: u32,
        /// Settings that were passed over, in words.
        pub warnings: Vec<String>,
        /// The last event that this view includes.
        pub seq: i64,
    }

    pub struct TaskView {
        pub id: TaskId,
        pub title: String,
        pub state: TaskState,
        pub pause: Option<Pause>,
        /// The tasks of this run that it builds on.
        pub depends: Vec<TaskId>,
        /// What it waits for, in words.
        pub waiting: Option<Text>,
        pub builder: Option<Assignment>,
        pub reviewer: Option<Assignment>,
        /// From 1; 0 until it starts.
        pub round: u32,
        /// Oldest first.
        pub jobs: Vec<JobView>,
        /// Why it is blocked.
        pub failure: Option<Failure>,
        /// Its latest proposal.
        pub item: Option<ItemId>,
        pub commit: Option<CommitId>,
        /// From its first delivery until it is closed.
        pub pull_request: Option<crate::PullRequest>,
        /// What the person can do with it now.
        pub actions: Vec<TaskAction>,
        pub sprint: Option<Sprint>,
        /// Oldest first.
        pub messages: Vec<Message>,
        pub note_arrival: NoteArrival,
    }

    /// When a note that is sent now reaches a task's builder.
    #[derive(Copy, Eq)]
    pub enum NoteArrival {
        /// It is at work, and hears it after its present tool call.
        NextStep,
        /// It is at work, and hears it when that turn has ended or is interrupted.
        AfterTurn,
        /// It is not at work.
        NextTurn,
    }

    #[derive(Copy, Eq)]
    pub enum TaskAction {
        /// Finishes the current phase, and then waits.
        Stop,
        Resume,
        /// Ends its processes now.
        Cancel,
        Retry,
        Waive,
        /// Tells its builder something.
        Note,
        /// The person did it themselves, so what builds on it may start.
        MarkDone,
        /// Has one more agent build it, so that the person can choose between the results.
        AlsoGive,
    }

    pub struct Assignment {
        /// The worker's name.
        pub worker: String,
        /// Why that worker was chosen.
        pub why: Text,
    }

    pub struct JobView {
        pub id: JobId,
        pub kind: JobKind,
        pub round: u32,
        /// The worker's name, for an agent turn.
        pub worker: Option<String>,
        pub started_at: Timestamp,
        pub ended: Option<JobEnd>,
    }

    #[derive(Copy, Eq)]
    #[serde(tag = "type")]
    pub enum JobKind {
        Turn { role: Role },
        Check,
        Hook,
        /// Compares tests or pages without and with the change.
        Evidence,
        Landing,
    }

    pub struct JobEnd {
        pub at: Timestamp,
        pub ok: bool,
        /// Nodgate or the person ended it, so it has not failed.
        #[serde(default)]
        pub stopped: bool,
        /// The result in a few words: "Asked for changes".
        pub note: Text,
    }
}

impl RunState {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Running | Self::Waiting)
    }
}
