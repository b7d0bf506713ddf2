//! Everything that can happen to a run.

use nodgate_protocol::*;

use super::{BudgetEvent, Outcome, ReferralAnswer, Setup, Snapshot, Steer, TaskSpec, WithheldEvent};
use crate::consent::ConsentRequest;

#[derive(Debug, Clone)]
pub enum Input {
    /// The plan and settings as they are now. Tasks that have not started follow them.
    Revise {
        tasks: Vec<TaskSpec>,
        setup: Setup,
        consent: Consent,
    },
    /// The person accepted the sheet in `item`.
    Grant {
        item: ItemId,
        grant: GrantId,
        answers: Answers,
    },
    /// Approves a proposal, or tries again after a problem.
    Approve {
        item: ItemId,
        with_parents: bool,
        commit: CommitChoices,
    },
    /// The builder heard these of its task's messages during the turn in `job`.
    Heard {
        task: TaskId,
        job: JobId,
        notes: std::collections::BTreeSet<usize>,
    },
    /// Runs a proposal's checks again.
    Recheck {
        item: ItemId,
    },
    /// The commands of the trial in `job` have all started.
    TrialStarted {
        job: JobId,
    },
    /// Goes on although the trial in `item` failed.
    SkipTrial {
        item: ItemId,
    },
    /// Has an agent propose commands in place of those of the trial in `item`.
    SuggestCommands {
        item: ItemId,
    },
    /// The person accepted the commands in `item`, and `grant` is the run's with them.
    UseCommands {
        item: ItemId,
        grant: Option<GrantId>,
    },
    Reject {
        item: ItemId,
    },
    /// Answers a builder's question.
    Answer {
        item: ItemId,
        text: String,
    },
    /// Decides a referral with more than a yes or a no.
    Decide {
        item: ItemId,
        answer: ReferralAnswer,
    },
    /// A command that was watched after landing has failed.
    Broke {
        command: String,
        output: String,
    },
    /// Approves those of `items` that need no look.
    ApproveClear {
        items: Vec<ItemId>,
    },
    AskForChanges {
        item: ItemId,
        note: String,
        comments: Vec<Comment>,
    },
    Undo {
        item: ItemId,
        with_dependants: bool,
        commit: CommitChoices,
    },
    Steer {
        task: TaskId,
        steer: Steer,
    },
    /// Adds files to a request that is still open.
    Attach {
        task: TaskId,
        paths: Vec<String>,
    },
    /// The person's next message, for a request that is still open.
    Say {
        task: TaskId,
        text: String,
    },
    /// The person has edited the proposal in `item`.
    Edit {
        item: ItemId,
        snapshot: Snapshot,
        paths: Vec<String>,
    },
    /// Gives a blocked node of a task graph more to read.
    Context {
        task: TaskId,
        packs: Vec<String>,
    },
    /// A job has dealt with a clash by itself, in files whose additions it joined and in lock files.
    Settled {
        job: JobId,
        joined: Vec<String>,
        refreshed: Vec<String>,
    },
    Stop,
    Resume,
    Cancel,
    /// What the hosting site says of a task's pull request.
    PullRequest {
        task: TaskId,
        news: Box<super::PullNews>,
    },
    /// Why the site cannot be asked, or that it can be again.
    Forge {
        trouble: Option<Text>,
    },
    /// Jobs wait while the disk is full, and go on by themselves.
    Disk {
        full: bool,
    },
    Budget(BudgetEvent),
    Withheld(WithheldEvent),
    Finished {
        job: JobId,
        outcome: Outcome,
    },
}

#[derive(Debug, Clone)]
pub enum Consent {
    Granted(GrantId),
    /// Running jobs go on under the grant that they have.
    Ask(Box<ConsentRequest>),
    /// The open request still says what the run needs.
    Asked,
}
