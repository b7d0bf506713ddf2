//! The step function, and the moves that every kind of input shares.

use std::collections::BTreeSet;

use nodgate_protocol::*;

use super::errands::Errand;
use super::task::{Phase, Task};
use super::{ConsentRequest, ItemChange, Job, Outcome, Run, Setup, Spend, Steer, TaskSpec, Work};
use crate::words;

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
    Rule {
        item: ItemId,
        ruling: super::Ruling,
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
    /// Gives a blocked node of a task graph more to read.
    Context {
        task: TaskId,
        packs: Vec<String>,
    },
    Stop,
    Resume,
    Cancel,
    /// Jobs wait while the disk is full, and go on by themselves.
    Disk {
        full: bool,
    },
    Spend(Spend),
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

/// To be stored with the run in one transaction, and only then acted on.
#[derive(Debug, Default)]
pub struct Output {
    pub events: Vec<EventBody>,
    pub items: Vec<ItemChange>,
    pub start: Vec<Job>,
    pub kill: Vec<JobId>,
    pub trials: Vec<super::Tried>,
    /// The positions of the tasks that changed.
    pub changed: BTreeSet<usize>,
}

pub fn step(run: &mut Run, input: Input, now: Timestamp) -> Result<Output> {
    let (before, was_cancelled) = (run.summary(), run.head.cancelled);
    let mut step = Step { run, now, out: Output::default() };
    match input {
        Input::Revise { tasks, setup, consent } => step.revise(tasks, setup, consent),
        Input::Grant { item, grant, answers } => step.grant(&item, grant, answers)?,
        Input::Answer { item, text } => step.answer_item(&item, &text)?,
        Input::Rule { item, ruling } => step.rule(&item, ruling)?,
        Input::Broke { command, output } => step.offer_fix(command, output),
        Input::Approve { item, with_parents, commit } => step.approve(&item, with_parents, commit)?,
        Input::Recheck { item } => step.recheck(&item)?,
        Input::TrialStarted { job } => step.trial_started(&job),
        Input::SkipTrial { item } => step.skip_trial(&item)?,
        Input::SuggestCommands { item } => step.suggest_commands(&item)?,
        Input::UseCommands { item, grant } => step.use_commands(&item, grant)?,
        Input::Reject { item } => step.reject(&item)?,
        Input::ApproveClear { items } => step.approve_clear(&items)?,
        Input::AskForChanges { item, note, comments } => step.ask_for_changes(&item, note, comments)?,
        Input::Undo { item, with_dependants, commit } => step.undo(&item, with_dependants, commit)?,
        Input::Steer { task, steer } => step.steer(&task, steer)?,
        Input::Context { task, packs } => step.add_context(&task, packs)?,
        Input::Stop => step.stop(true)?,
        Input::Resume => step.stop(false)?,
        Input::Disk { full } => step.disk(full),
        Input::Spend(news) => step.spend(news),
        Input::Cancel => step.cancel()?,
        Input::Finished { job, outcome } => step.finished(&job, outcome),
    }
    step.schedule();
    step.chronicle();

    let Step { run, mut out, .. } = step;
    let summary = run.summary();
    // What can be done with a task also depends on whether its run is over.
    if summary.state.has_ended() != before.state.has_ended() || run.head.cancelled != was_cancelled {
        out.changed.extend((0..run.tasks.len()).filter(|&at| !run.tasks[at].is_done()));
    }
    let views = out.changed.iter().map(|&at| match &run.tasks[at] {
        task if task.is_removed() => EventBody::TaskRemoved { task: task.id().clone() },
        _ => EventBody::TaskChanged { task: Box::new(run.task_view(at)) },
    });
    out.events.splice(0..0, views);
    if summary != before {
        out.events.push(EventBody::RunChanged { summary });
    }
    Ok(out)
}

pub(super) struct Step<'a> {
    pub run: &'a mut Run,
    pub now: Timestamp,
    pub out: Output,
}

impl Step<'_> {
    /// A task to change. It is marked for storing.
    pub fn edit(&mut self, at: usize) -> &mut Task {
        self.out.changed.insert(at);
        &mut self.run.tasks[at]
    }

    pub fn next_id(&mut self, kind: &str) -> String {
        self.run.head.serial += 1;
        format!("{}-{kind}{}", self.run.head.id, self.run.head.serial)
    }

    pub fn start(&mut self, work: Work) -> JobId {
        let id = JobId::from(self.next_id("j"));
        self.out.start.push(Job { id: id.clone(), work });
        id
    }

    /// A milestone of one task, whose id `text` is given.
    pub fn tell(&mut self, at: usize, tone: Tone, text: impl FnOnce(&TaskId) -> String) {
        let task = self.run.tasks[at].id().clone();
        self.out.events.push(EventBody::Milestone { text: text(&task), task: Some(task), tone });
    }

    /// A milestone of the run as a whole.
    pub fn announce(&mut self, tone: Tone, text: &str) {
        self.out.events.push(EventBody::Milestone { task: None, tone, text: text.to_owned() });
    }

    pub fn end_job(&mut self, at: usize, job: &JobId, ok: bool, note: impl Into<String>) {
        let now = self.now;
        if let Some(view) = self.edit(at).jobs.iter_mut().rev().find(|view| view.id == *job) {
            view.ended = Some(JobEnd { at: now, ok, note: note.into() });
        }
    }

    /// Takes a task out of its phase: ends its jobs, and withdraws what it has in the Inbox.
    pub fn halt(&mut self, at: usize, phase: Phase, reason: &str) {
        let task = &self.run.tasks[at];
        let offered = task.is_offered();
        for job in task.running_jobs().cloned().collect::<Vec<_>>() {
            self.end_job(at, &job, false, t!("Stopped"));
            self.out.kill.push(job);
        }
        if offered {
            self.show_proposal(at, ProposalState::Withdrawn { reason: reason.to_owned() });
        }
        self.close_question(at, reason);
        let task = self.edit(at);
        task.errands.retain(|errand| !errand.is_gate() && *errand != Errand::Person);
        task.phase = phase;
    }

    /// What was built on `at` goes back to waiting for it, and keeps its revision for a replay.
    pub fn unsettle_descendants(&mut self, at: usize, reason: impl FnOnce(&TaskId) -> String) {
        let reason = reason(self.run.tasks[at].id());
        for child in self.run.descendants(at) {
            let task = &self.run.tasks[child];
            if task.is_with_agents() || task.is_offered() {
                self.halt(child, Phase::Pending, &reason);
                self.tell(child, Tone::Plain, |task| t!("Task {task} is held. {reason}"));
            }
        }
    }

    pub fn block(&mut self, at: usize, mut failure: Failure) {
        let own = self.run.tasks[at].id().clone();
        self.forget_rivals(|rival| *rival.id() == own);
        let held = self.run.descendants(at).into_iter().map(|child| &self.run.tasks[child]);
        let held: Vec<_> = held.filter(|task| task.is_open()).map(Task::id).collect();
        if !held.is_empty() && !self.run.head.policy.integrate {
            failure.message += &t!(" It holds up task {held}.", held = words::list(&held));
        }
        self.halt(at, Phase::Blocked(failure.clone()), &failure.message);
        self.tell(at, Tone::Bad, |task| t!("Task {task} is blocked. {message}", message = failure.message));
        self.ask_about(at, "task.blocked", failure);
    }
}
