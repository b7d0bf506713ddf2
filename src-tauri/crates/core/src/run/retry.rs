//! What a failure costs, by the task's [`RetryRule`]. Only a worker's own failure counts against its task; an
//! outage, a restart or a lost conversation does not.

use nodgate_protocol::*;

use super::kinds::planning;
use super::landing::clashes;
use super::phase::Phase;
use super::step::Step;
use super::{
    Delivery, Feedback, RetryRule, Task, TaskIndex, advice, items, outages, staffing, track_record, withheld,
};
use crate::words;

const INTERRUPTIONS: u32 = 10;
/// How often a provider may refuse one task's builder before it is left alone.
pub const REFUSALS: u32 = 2;

pub struct Setback {
    pub failure: Failure,
    pub cost: Cost,
    /// It counts against the builder's track record.
    pub is_blamed: bool,
    /// What the next turn must address.
    pub feedback: Vec<Feedback>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cost {
    Attempt,
    /// The turn yielded nothing to judge.
    Crash,
    /// The builder is to complete its answer, which it may be asked to do `allowed` times.
    Return {
        allowed: u32,
    },
    /// Another try would end the same way.
    Final,
}

impl Setback {
    pub fn new(failure: Failure, cost: Cost, feedback: Vec<Feedback>) -> Self {
        Self { failure, cost, is_blamed: false, feedback }
    }

    /// A gate turned the work down, at the cost of an attempt.
    pub fn rejection(code: FailureCode, message: Text, feedback: Vec<Feedback>) -> Self {
        Self::new(Failure::new(FailureCategory::Rejection, code, message), Cost::Attempt, feedback)
    }

    pub fn blamed(self) -> Self {
        Self { is_blamed: true, ..self }
    }
}

/// Sends the task back while its rule allows, and otherwise blocks it.
pub fn fail(step: &mut Step, at: TaskIndex, setback: Setback) {
    if withheld::excuses(step, at, &setback.feedback) {
        return;
    }
    let rule = step.run.pipeline(at).retry;
    record_failure(step, at, &setback);
    let Setback { mut failure, cost, feedback, .. } = setback;
    let task = step.edit(at);
    let may_go_on = count(task, rule, cost);
    let message = failure.message.clone();
    let uncounted = |what: &str| Feedback::note(format!("{what} did not count. {}", message.english()));
    match cost {
        Cost::Final if feedback.is_empty() => {}
        Cost::Attempt | Cost::Crash if rule.starts_over => {
            task.feedback = [vec![uncounted("An earlier attempt")], feedback].concat()
        }
        Cost::Crash => task.feedback.push(uncounted("Your last turn")),
        _ => task.feedback = feedback,
    }
    let attempts = task.counters.attempts;
    if attempts > 1 && (cost == Cost::Attempt || (cost == Cost::Crash && rule.crashes.is_none())) {
        failure.message = text!("After {attempts} tries: {message}");
    }
    failure.hint.get_or_insert_with(default_hint);

    if cost == Cost::Attempt {
        let phase = planning::phase_after_rejection(step, at, failure.code);
        step.move_to(at, phase);
    }
    if may_go_on {
        send_back(step, at, cost, &message);
    }
    let last_try = (!may_go_on).then_some(failure);
    let blocking = if cost == Cost::Attempt { advice::weigh_setback(step, at, last_try) } else { last_try };
    if let Some(failure) = blocking {
        block(step, at, failure);
    }
}

/// Counts the cost, and returns whether the task has tries left.
fn count(task: &mut Task, rule: RetryRule, cost: Cost) -> bool {
    let attempts = task.spec.sprint.as_ref().map_or(rule.attempts, |sprint| sprint.fixes + 1);
    let (used, allowed) = match (cost, rule.crashes) {
        (Cost::Final, _) => return false,
        (Cost::Return { allowed }, _) => (&mut task.counters.returns, allowed + 1),
        (Cost::Crash, Some(crashes)) => (&mut task.counters.crashes, crashes),
        (Cost::Crash | Cost::Attempt, _) => (&mut task.counters.attempts, attempts),
    };
    *used += 1;
    *used < allowed
}

fn send_back(step: &mut Step, at: TaskIndex, cost: Cost, message: &Text) {
    if step.run.pipeline(at).retry.starts_over {
        let task = step.edit(at);
        task.feedback
            .push(Feedback::note("That attempt was rolled back, so start from the files as they are."));
        task.attempt.revision = None;
        task.attempt.session = None;
        task.attempt.last_review.clear();
        step.tell(at, Tone::Plain, |task| text!("Task {task} is rolled back and tried again. {message}"));
    } else if cost == Cost::Crash {
        step.tell(at, Tone::Plain, |task| text!("Task {task} starts again. {message}"));
    } else {
        step.tell(at, Tone::Plain, |task| text!("Task {task} goes back for a fix. {message}"));
    }
}

fn record_failure(step: &mut Step, at: TaskIndex, setback: &Setback) {
    let has_builder = step.run.pipeline(at).builds();
    let blamed = setback.is_blamed && has_builder;
    if blamed {
        track_record::record(step, at, false);
    }
    let Failure { category, code, message, .. } = setback.failure.clone();
    let retryable = setback.cost != Cost::Final && has_builder;
    let task = step.edit(at);
    let worker = task.attempt.builder.as_ref().map(|assignee| assignee.worker.id.clone());
    task.failed_attempts.push(NodeFailure { worker, category, code, message, retryable, blamed });
}

pub fn default_hint() -> Text {
    text!("Read its transcript, change the task if need be, and try again.")
}

/// For a job that ended in a failure.
pub fn fail_job(step: &mut Step, at: TaskIndex, job: &JobId, mut failure: Failure) {
    step.end_job(at, job, false, &failure.message);
    let worker = staffing::worker_of(step.run, at, job).map(|worker| worker.id);
    if absorb(step, at, worker.as_ref(), &failure) == Absorbed::Yes {
        return;
    }
    if failure.category == FailureCategory::Worker && worker.is_some() {
        return fail(step, at, Setback::new(failure, Cost::Crash, Vec::new()).blamed());
    }
    if failure.category == FailureCategory::Refused {
        step.edit(at).counters.refusals += 1;
        if step.run.tasks[at].counters.refusals >= REFUSALS {
            failure = failure.hint(text!("It was refused twice. Give the task to another agent."));
        }
    }
    fail(step, at, Setback::new(failure, Cost::Final, Vec::new()));
}

/// For a turn whose answer is of no use. Such a failure does not name the worker yet.
pub fn refuse_answer(step: &mut Step, at: TaskIndex, job: &JobId, mut failure: Failure) -> Setback {
    step.end_job(at, job, false, &failure.message);
    if let Some(worker) = staffing::worker_of(step.run, at, job) {
        failure.message = text!("{name} failed. {message}", name = worker.name, message = failure.message);
    }
    Setback::new(failure, Cost::Crash, Vec::new()).blamed()
}

pub fn fail_answer(step: &mut Step, at: TaskIndex, job: &JobId, failure: Failure) {
    let setback = refuse_answer(step, at, job, failure);
    fail(step, at, setback);
}

#[derive(PartialEq)]
pub enum Absorbed {
    /// The phase starts its job again as soon as it can.
    Yes,
    No,
}

/// Deals with a failure that is nobody's fault, at no cost to the task's tries.
pub fn absorb(step: &mut Step, at: TaskIndex, worker: Option<&WorkerId>, failure: &Failure) -> Absorbed {
    let task = step.edit(at);
    match (failure.category, worker) {
        _ if failure.code == FailureCode::SessionLost && task.attempt.session.is_some() => {
            task.attempt.session = None
        }
        _ if failure.code == FailureCode::OverBudget => {}
        (FailureCategory::Interrupted | FailureCategory::Consent, _) => {
            task.counters.interruptions += 1;
            if task.counters.interruptions > INTERRUPTIONS {
                return Absorbed::No;
            }
        }
        (FailureCategory::Account | FailureCategory::Provider, Some(worker)) => {
            outages::begin(step, worker, failure)
        }
        _ => return Absorbed::No,
    }
    let task = step.edit(at);
    if worker.is_some() && matches!(task.phase(), Phase::Working(_)) && task.substeps.is_empty() {
        task.round -= 1;
    }
    Absorbed::Yes
}

pub fn block(step: &mut Step, at: TaskIndex, mut failure: Failure) {
    let own = step.run.tasks[at].id().clone();
    clashes::forget_rivals(step, |rival| *rival.id() == own);
    let held = step.run.descendants(at).into_iter().map(|child| &step.run.tasks[child]);
    let held: Vec<_> = held.filter(|task| task.is_open()).map(Task::id).collect();
    if !held.is_empty() && step.run.pipeline(at).delivery != Delivery::Combine {
        failure.message = failure.message.then(text!("It holds up task {held}.", held = words::list(&held)));
    }
    step.halt(at, Phase::Blocked(failure.clone()), &failure.message);
    step.tell(at, Tone::Bad, |task| text!("Task {task} is blocked. {message}", message = failure.message));
    items::ask_about(step, at, ItemType::TaskBlocked, failure);
}
