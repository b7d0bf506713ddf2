//! The step function, and the few moves that every part of the machine shares.

use std::collections::BTreeSet;

use nodgate_protocol::*;

use super::commands::{decisions, revising, steering};
use super::kinds::referrals;
use super::landing::{clashes, undo};
use super::phase::Phase;
use super::present::tally::Standing;
use super::substeps::SubStep;
use super::{
    Effect, Input, Job, Run, Task, TaskIndex, TaskSpec, TurnResult, budget, context, conversation,
    final_check, history, items, proposals, pull_requests, results, schedule, suggestion, trial, withheld,
};
use crate::inbox::ItemChange;

/// To be stored with the run in one transaction, and only then acted on.
#[derive(Debug, Default)]
pub struct Output {
    pub events: Vec<EventBody>,
    pub items: Vec<ItemChange>,
    pub start: Vec<Job>,
    pub kill: Vec<JobId>,
    pub turn_results: Vec<TurnResult>,
    /// The tasks that changed.
    pub changed: BTreeSet<TaskIndex>,
}

pub fn step(run: &mut Run, input: Input, now: Timestamp) -> Result<Output> {
    let before = run.summary();
    let was_cancelled = run.header.cancelled;
    let mut step = Step { run, now, out: Output::default() };
    apply(&mut step, input)?;
    if step.run.header.cancelled != was_cancelled {
        step.run.wake_all();
    }
    schedule::schedule(&mut step);
    history::note_changes(&mut step);

    let Step { run, mut out, .. } = step;
    let summary = run.summary();
    // What can be done with a task also depends on whether its run is over.
    if summary.state.has_ended() != before.state.has_ended() || run.header.cancelled != was_cancelled {
        out.changed.extend(run.indices().filter(|&at| !run.tasks[at].is_done()));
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

fn apply(step: &mut Step, input: Input) -> Result<()> {
    match input {
        Input::Revise { tasks, setup, consent } => revising::revise(step, tasks, setup, consent),
        Input::Grant { item, grant, answers } => decisions::grant(step, &item, grant, answers)?,
        Input::Answer { item, text } => decisions::answer_item(step, &item, &text)?,
        Input::Decide { item, answer } => referrals::decide(step, &item, answer)?,
        Input::Broke { command, output } => final_check::offer_fix(step, command, output),
        Input::Approve { item, with_parents, commit } => {
            decisions::approve(step, &item, with_parents, commit)?
        }
        Input::Recheck { item } => decisions::recheck(step, &item)?,
        Input::TrialStarted { job } => trial::note_start(step, &job),
        Input::SkipTrial { item } => trial::skip(step, &item)?,
        Input::SuggestCommands { item } => suggestion::request(step, &item)?,
        Input::UseCommands { item, grant } => suggestion::accept(step, &item, grant)?,
        Input::Reject { item } => decisions::reject(step, &item)?,
        Input::ApproveClear { items } => decisions::approve_clear(step, &items)?,
        Input::AskForChanges { item, note, comments } => {
            decisions::ask_for_changes(step, &item, note, comments)?
        }
        Input::Undo { item, with_dependants, commit } => undo::request(step, &item, with_dependants, commit)?,
        Input::Steer { task, steer } => steering::steer(step, &task, steer)?,
        Input::Attach { task, paths } => conversation::attach(step, &task, paths)?,
        Input::Say { task, text } => conversation::say(step, &task, text)?,
        Input::Edit { item, snapshot, paths } => decisions::take_edits(step, &item, snapshot, &paths)?,
        Input::Context { task, packs } => context::add(step, &task, packs)?,
        Input::Heard { task, job, notes } => super::notes::hear(step, &task, &job, &notes),
        Input::Settled { job, joined, refreshed } => clashes::note_settled(step, &job, &joined, &refreshed),
        Input::Stop => steering::stop(step, true)?,
        Input::Resume => steering::stop(step, false)?,
        Input::PullRequest { task, news } => pull_requests::hear(step, &task, *news)?,
        Input::Forge { trouble } => pull_requests::note_trouble(step, trouble),
        Input::Disk { full } => items::disk(step, full),
        Input::Budget(event) => budget::apply(step, event),
        Input::Withheld(event) => withheld::apply(step, event),
        Input::Cancel => steering::cancel(step)?,
        Input::Finished { job, outcome } => results::finish(step, &job, outcome),
    }
    Ok(())
}

/// A run in the middle of one step, with what the step has yielded so far.
pub(crate) struct Step<'a> {
    pub run: &'a mut Run,
    pub now: Timestamp,
    pub out: Output,
}

impl Step<'_> {
    /// A task to change. It is marked for storing.
    pub fn edit(&mut self, at: TaskIndex) -> &mut Task {
        self.out.changed.insert(at);
        self.run.wake(at);
        &mut self.run.tasks[at]
    }

    pub fn next_id(&mut self, kind: &str) -> String {
        self.run.header.serial += 1;
        format!("{}-{kind}{}", self.run.header.id, self.run.header.serial)
    }

    pub fn start(&mut self, work: Effect) -> JobId {
        let id = JobId::from(self.next_id("j"));
        self.out.start.push(Job { id: id.clone(), effect: work });
        id
    }

    /// A milestone of one task, whose id `text` is given.
    pub fn tell(&mut self, at: TaskIndex, tone: Tone, text: impl FnOnce(&TaskId) -> Text) {
        let task = self.run.tasks[at].id().clone();
        self.out.events.push(EventBody::Milestone { text: text(&task), task: Some(task), tone });
    }

    /// A milestone of the run as a whole.
    pub fn announce(&mut self, tone: Tone, text: impl Into<Text>) {
        self.out.events.push(EventBody::Milestone { task: None, tone, text: text.into() });
    }

    pub fn end_job(&mut self, at: TaskIndex, job: &JobId, ok: bool, note: impl Into<Text>) {
        self.note_end(at, job, JobEnd { at: self.now, ok, stopped: false, note: note.into() });
    }

    pub fn end_stopped_job(&mut self, at: TaskIndex, job: &JobId) {
        self.note_end(at, job, JobEnd { at: self.now, ok: false, stopped: true, note: text!("Stopped") });
    }

    fn note_end(&mut self, at: TaskIndex, job: &JobId, end: JobEnd) {
        if let Some(view) = self.edit(at).jobs.iter_mut().rev().find(|view| view.id == *job) {
            view.ended = Some(end);
        }
    }

    /// Takes a task out of its phase: ends its jobs, and withdraws what it has in the Inbox.
    pub fn halt(&mut self, at: TaskIndex, phase: Phase, reason: impl Into<Text>) {
        let reason = reason.into();
        let task = &self.run.tasks[at];
        let offered = task.is_offered();
        for job in task.running_jobs().cloned().collect::<Vec<_>>() {
            self.end_stopped_job(at, &job);
            self.out.kill.push(job);
        }
        if offered {
            proposals::show(self, at, ProposalState::Withdrawn { reason: reason.clone() });
        }
        items::close_question(self, at, reason);
        self.edit(at).substeps.retain(|substep| *substep != SubStep::Person);
        self.move_to(at, phase);
    }

    /// Starts a job that is listed with its task.
    pub fn start_for(&mut self, at: TaskIndex, work: Effect, kind: JobKind, worker: Option<String>) -> JobId {
        let id = self.start(work);
        let started_at = self.now;
        let task = self.edit(at);
        task.jobs.push(JobView {
            id: id.clone(),
            kind,
            round: task.round.max(1),
            worker,
            started_at,
            ended: None,
        });
        id
    }

    pub fn move_to(&mut self, at: TaskIndex, phase: Phase) {
        if Standing::of(self.run.tasks[at].phase()) != Standing::of(&phase) {
            self.run.tally.take();
        }
        self.edit(at).phase.move_to(phase);
    }

    /// Adds a task. Call [`Run::reorder`] after the last.
    pub fn add_task(&mut self, spec: TaskSpec) {
        self.out.changed.insert(self.run.tasks.len().into());
        self.run.tasks.push(Task { spec, ..Task::default() });
    }
}
