//! Durable requests for the person's attention.

use crate::*;

nouns! {
    pub struct Item {
        pub id: ItemId,
        pub kind: ItemKind,
        /// Finer than `kind`.
        pub r#type: ItemType,
        pub project: ProjectId,
        /// It comes from either a run or a background job.
        pub run: Option<RunId>,
        #[serde(rename = "workload")] pub background_job: Option<BackgroundJobId>,
        /// A task of the run, or the background job again.
        pub task: Option<TaskId>,
        /// The conversation that started the run or the background job.
        pub thread: Option<String>,
        /// Not yet decided or acknowledged.
        pub open: bool,
        /// For a proposal that is settled and whose change is not in the project.
        pub set_aside: Option<SetAside>,
        pub snoozed_until: Option<Timestamp>,
        pub title: Text,
        /// What is asked, or what happened, in one line.
        pub line: Text,
        pub created_at: Timestamp,
    }

    #[derive(Copy, Eq)]
    pub enum ItemKind {
        Consent,
        Proposal,
        Question,
        Notice,
    }

    /// What an item, or an event of a background job, is about.
    #[derive(Copy, Eq)]
    pub enum ItemType {
        #[serde(rename = "budget.reached")]
        BudgetReached,
        #[serde(rename = "build.completed")]
        BuildCompleted,
        #[serde(rename = "commands.not_found")]
        CommandsNotFound,
        #[serde(rename = "commands.proposed")]
        CommandsProposed,
        #[serde(rename = "consent.ended")]
        ConsentEnded,
        #[serde(rename = "consent.granted")]
        ConsentGranted,
        #[serde(rename = "consent.refused")]
        ConsentRefused,
        #[serde(rename = "consent.requested")]
        ConsentRequested,
        #[serde(rename = "contract.proposed")]
        ContractProposed,
        #[serde(rename = "data.damaged")]
        DataDamaged,
        #[serde(rename = "disk.full")]
        DiskFull,
        #[serde(rename = "files.added")]
        FilesAdded,
        #[serde(rename = "files.needed")]
        FilesNeeded,
        #[serde(rename = "fix.proposed")]
        FixProposed,
        #[serde(rename = "host.requested")]
        HostRequested,

 #[serde(rename = "job.requested")]
        JobRequested,
        #[serde(rename = "log.unreadable")] LogUnreadable,
#[serde(rename = "plan.drafted")]
        PlanDrafted,
        #[serde(rename = "plan.not_updated")]
        PlanNotUpdated,
        #[serde(rename = "plan.reworded")]
        PlanReworded,
        #[serde(rename = "pull_request.feedback")]
        PullRequestFeedback,
        #[serde(rename = "pull_request.pushed")]
        PullRequestPushed,
        #[serde(rename = "forge.unreachable")]
        ForgeUnreachable,
        #[serde(rename = "review.completed")]
        ReviewCompleted,
        #[serde(rename = "review.failed")]
        ReviewFailed,
        #[serde(rename = "review.findings")]
        ReviewFindings,
        #[serde(rename = "run.ended")]
        RunEnded,
        #[serde(rename = "run.refused")]
        RunRefused,
        #[serde(rename = "task.answered")]
        TaskAnswered,
        #[serde(rename = "task.blocked")]
        TaskBlocked,
        #[serde(rename = "task.cancelled")]
        TaskCancelled,
        #[serde(rename = "task.completed")]
        TaskCompleted,
        #[serde(rename = "task.decision")]
        TaskDecision,
        #[serde(rename = "task.failed")]
        TaskFailed,
        #[serde(rename = "task.inconclusive")]
        TaskInconclusive,
        #[serde(rename = "task.interrupted")]
        TaskInterrupted,
        #[serde(rename = "task.proposed")]
        TaskProposed,
        #[serde(rename = "task.question")]
        TaskQuestion,
        #[serde(rename = "task.resumed")]
        TaskResumed,
        #[serde(rename = "task.started")]
        TaskStarted,
        #[serde(rename = "task.timed_out")]
        TaskTimedOut,
        #[serde(rename = "trial.failed")]
        TrialFailed,
        #[serde(rename = "turn.stuck")] TurnStuck,
 #[serde(rename = "worker.diagnosis")]
        WorkerDiagnosis,
        #[serde(rename = "worker.needs_input")]
        WorkerNeedsInput,
        #[serde(rename = "worker.observation")]
        WorkerObservation,
        #[serde(rename = "worker.reported_failure")]
        WorkerReportedFailure,
        #[serde(rename = "worker.stalled")]
        WorkerStalled,
        #[serde(rename = "worker.summary")]
        WorkerSummary,
        #[serde(rename = "worker.unavailable")]
        WorkerUnavailable,
    }

    #[derive(Copy, Eq)]
    pub enum SetAside {
        Rejected,
        Withdrawn,
        Undone,
    }

    pub struct ItemDetail {
        pub item: Item,
        pub body: ItemBody,
    }

    #[serde(tag = "type")]
    pub enum ItemBody {
        Consent { sheet: Box<Sheet> },
        /// Consent for a background job's observer.
        Observer { sheet: Box<ObserverSheet> },
        /// An agent's conversation asks for a job. `item/approve` starts it.
        JobRequest { spec: Box<BackgroundJobSpec> },
        Proposal { proposal: Box<Proposal> },
        /// Something stopped. `item/approve` tries again; `item/reject` gives up.
        Problem { failure: Failure },
        /// A builder asks. `item/answer` answers; `item/approve` leaves it to the builder; `item/reject` blocks the task.
        Question { text: Text },
        /// Withheld files that a task needs, or that the person added. `item/approve` shares them, and `item/reject`
        /// keeps them back. The run goes on either way.
        Files { files: Vec<Withheld> },
        /// `item/approve` adds the task to the plan and starts a run for it.
        Fix { fix: Fix },
        Referral { referral: Box<Referral> },
        /// A job was refused these. `hosts/answer` answers; `item/approve` means once, and `item/reject` no.
        Hosts { hosts: Vec<HostRequest> },
        /// `item/approve` sends it to the task's builder, and `item/reject` leaves it.
        PullFeedback { feedback: Box<PullFeedback> },
        /// A command cannot start. `item/approve` tries again, `trial/skip` goes on anyway, and `item/reject`
        /// cancels the run.
        Trial { trial: Box<Trial> },
        /// `item/approve` saves them in the project's settings, and the run goes on with them.
        Commands { commands: Box<SuggestedCommands> },
        Notice { text: Text },
    }

    #[derive(Default)]
    #[serde(default)]
    pub struct InboxFilter {
        pub project: Option<ProjectId>,
        pub open_only: bool,
        /// The snoozed items instead of the others.
        pub snoozed: bool,
        pub kind: Option<ItemKind>,
        pub r#type: Option<String>,
        /// The id of a run or a background job.
        pub origin: Option<String>,
        pub thread: Option<String>,
        /// Words that must all be in its title, its line or its ids, in any case.
        pub text: Option<String>,
    }

    #[derive(Copy, Eq)]
    pub enum Grouping {
        /// By run or background job.
        Origin,
        Thread,
    }

    #[serde(tag = "type")]
    pub enum Selection {
        Items { items: Vec<ItemId> },
        Matching { filter: InboxFilter },
    }

    /// Reading applies to notices only, so that no decision is ever made in passing.
    #[derive(Copy)]
    #[serde(tag = "type")]
    pub enum Mark {
        Read,
        Unread,
        Snooze { until: Timestamp },
        Wake,
    }

    pub struct InboxPage {
        /// Open decisions first and oldest first, then everything else, newest first.
        pub items: Vec<Item>,
        /// Whether a later page exists.
        pub more: bool,
        /// How many decisions and notices are open and not snoozed. Of the filter, only the project counts.
        pub decisions: u32,
        pub unread: u32,
        /// The last event that this page includes.
        pub seq: i64,
    }

    pub struct Decision {
        /// The commit that an approval or an undo made.
        pub commit: Option<CommitId>,
    }

    pub struct BulkDecision {
        pub landed: Vec<ItemId>,
        /// Approved, but something was in the way.
        pub not_landed: Vec<ItemId>,
        /// Flagged, unchecked, waived or degraded, or built on one that is.
        pub left: Vec<ItemId>,
    }
}

impl Item {
    /// The id of its run or its background job.
    pub fn origin(&self) -> &str {
        let run = self.run.as_ref().map(RunId::as_str);
        run.or(self.background_job.as_ref().map(BackgroundJobId::as_str)).unwrap_or_default()
    }

    /// Its run, for what only a run's item can do.
    pub fn of_run(&self) -> Result<&RunId> {
        self.run.as_ref().ok_or_else(|| Error::missing(t!("There is no run behind {item}.", item = self.id)))
    }
}

impl ItemKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Consent => "consent",
            Self::Proposal => "proposal",
            Self::Question => "question",
            Self::Notice => "notice",
        }
    }

    pub fn is_decision(self) -> bool {
        self != Self::Notice
    }
}

impl std::fmt::Display for ItemType {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        serde::Serialize::serialize(self, formatter)
    }
}
