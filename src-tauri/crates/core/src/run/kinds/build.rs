//! A task whose revisions come from a builder's turns, or that starts from work that was given.

use nodgate_protocol::*;
use serde_json::Value;

use crate::answers;
use crate::answers::{BuilderAnswer, BuilderReport, claims};
use crate::run::attempt::Revision;
use crate::run::gates::{FinishedTurn, GateResult};
use crate::run::landing::clashes;
use crate::run::phase::Hold;
use crate::run::retry::{Cost, Setback};
use crate::run::step::Step;
use crate::run::{
    Delivery, Effect, Feedback, Purpose, Replay, Snapshot, TaskIndex, briefing, context, gates, kinds,
    outages, questions, retry, substeps,
};

const UNFINISHED: &str = "The last turn ended without a report, and its edits were kept. Look them over, finish the task and report.";

/// Starts from given or kept work, or else lines up what comes before the first build.
pub fn take_up(step: &mut Step, at: TaskIndex) {
    let task = &step.run.tasks[at];
    let mending = step.run.pipeline(at).builds() && task.attempt.revision.is_some();
    if let Some(snapshot) = task.spec.given.clone().filter(|_| !mending) {
        let report = BuilderReport { summary: task.spec.plan.brief.clone(), ..BuilderReport::default() };
        step.edit(at).attempt.revision = Some(Revision::new(snapshot, report));
        gates::enter_first(step, at);
    } else if task.is_as_given() && task.feedback.is_empty() && !task.unread {
        gates::enter_first(step, at);
    } else if let Some(built) = task.spec.built.clone().filter(|_| task.round == 0) {
        let task = step.edit(at);
        task.attempt.revision = Some(built.revision);
        task.attempt.builder = Some(built.builder);
        task.round = 1;
    } else if let Some(merge) = task.spec.merge.clone().filter(|_| !mending) {
        let task = step.edit(at);
        task.attempt.revision = Some(Revision::new(merge.patch, BuilderReport::default()));
        task.feedback = vec![Feedback::note("Git could not finish the merge by itself.")];
    } else if !task.has_started() && task.substeps.is_empty() {
        clashes::build_on_rivals(step, at);
        substeps::line_up_first(step, at);
    }
}

pub fn start(step: &mut Step, at: TaskIndex) -> Result<JobId, Hold> {
    let task = &step.run.tasks[at];
    if task.attempt.revision.is_some() && task.feedback.is_empty() && !task.unread {
        return Ok(step.start(Effect::Replay(Replay {
            parents: kinds::base_patches(step.run, at),
            revision: step.run.revision(at),
            suite: gates::checks::effect(step.run, at).ok().map(|check| check.suite()),
        })));
    }
    Ok(briefing::start_turn(step, at, at, Purpose::Build, &[])?.0)
}

/// Whatever the answer says, the next turn goes on from this work.
pub fn finish(step: &mut Step, at: TaskIndex, job: &JobId, answer: &Value, mut snapshot: Snapshot) {
    let read = answers::builder(answer);
    let mut report = match &read {
        Ok(BuilderAnswer::Completed { report, .. }) => report.clone(),
        _ => BuilderReport::default(),
    };
    if step.run.tasks[at].spec.report_only && !report.summary.is_empty() {
        report.findings.get_or_insert_with(|| report.summary.clone());
    }
    let verifiers = step.run.pipeline(at).verifiers().filter(|_| !report.summary.is_empty());
    let claims = verifiers.map(|verifiers| claims::read(answer, &report, &verifiers.requirements));
    let undone = refusals(&snapshot);
    let task = step.edit(at);
    snapshot.recall_ignored(task.attempt.revision.as_ref());
    task.attempt.revision = Some(Revision::new(snapshot, report));
    task.attempt.claims = claims;
    task.attempt.proofs.clear();
    task.commit_choices = CommitChoices::default();

    match read {
        Ok(BuilderAnswer::Completed { unproven, .. }) => {
            complete(step, at, &FinishedTurn { job, answer, unproven: &unproven })
        }
        Ok(BuilderAnswer::GaveUp(reason)) => give_up(step, at, job, answer, &reason),
        Ok(BuilderAnswer::Asks(asked)) => {
            step.edit(at).feedback.extend(undone);
            questions::route(step, at, job, asked);
        }
        Err(failure) => retry::fail_answer(step, at, job, failure),
    }
}

fn complete(step: &mut Step, at: TaskIndex, turn: &FinishedTurn) {
    match gates::judge_turn(step, at, turn) {
        GateResult::Fail(setback) => return retry::fail(step, at, setback),
        GateResult::Diverted => return,
        _ => {}
    }
    step.end_job(at, turn.job, true, text!("Made the change"));
    outages::back_in_service(step, turn.job, at);
    let is_part = step.run.pipeline(at).delivery == Delivery::Combine;
    let task = step.edit(at);
    task.feedback.clear();
    // The combined result quotes each part's findings.
    if let Some(Revision { report, .. }) = task.attempt.revision.as_mut().filter(|_| is_part) {
        report.findings.get_or_insert_with(|| report.summary.clone());
    }
    gates::enter_first(step, at);
}

/// Only another builder is asked to try where one has given up.
fn give_up(step: &mut Step, at: TaskIndex, job: &JobId, answer: &Value, reason: &Text) {
    step.end_job(at, job, false, text!("Gave up"));
    let pipeline = step.run.pipeline(at);
    let failure =
        Failure::new(FailureCategory::Worker, FailureCode::GaveUp, text!("The agent stopped: {reason}"));
    let failure = failure.hint(text!("Make the task clearer in the plan, then try again."));
    let setback = match claims::wanted(answer).filter(|_| pipeline.verifiers().is_some()) {
        Some(wanted) => context::ask_for(step, at, text!("The agent lacks context: {reason}"), wanted),
        None if pipeline.retry.starts_over => Setback::new(failure, Cost::Attempt, Vec::new()).blamed(),
        None => {
            let go_on = Feedback::note("You stopped last time; the person asks you to go on.");
            Setback::new(failure, Cost::Final, [step.run.tasks[at].feedback.clone(), vec![go_on]].concat())
        }
    };
    retry::fail(step, at, setback);
}

/// Tells a builder what was left out of its work.
pub fn refusals(snapshot: &Snapshot) -> Vec<Feedback> {
    snapshot
        .refused
        .iter()
        .map(|sentence| Feedback::note(sentence.clone().then("That was undone.")))
        .collect()
}

/// The feedback keeps it from the gates until a turn has finished it.
pub fn keep_unfinished(step: &mut Step, at: TaskIndex, mut snapshot: Snapshot) {
    let task = step.edit(at);
    snapshot.recall_ignored(task.attempt.revision.as_ref());

    for note in [Feedback::note(UNFINISHED)].into_iter().chain(refusals(&snapshot)) {
        if !task.feedback.contains(&note) {
            task.feedback.push(note);
        }
    }
    task.attempt.revision = Some(Revision::new(snapshot, BuilderReport::default()));
}

/// The next turn goes on where this one was stopped, as the same round.
pub fn redirect(
    step: &mut Step,
    at: TaskIndex,
    job: &JobId,
    session: Option<String>,
    snapshot: Option<Snapshot>,
) {
    step.end_job(at, job, true, text!("Interrupted by you"));
    if let Some(snapshot) = snapshot {
        keep_unfinished(step, at, snapshot);
    }
    let task = step.edit(at);
    task.attempt.session = session.or(task.attempt.session.take());
    task.unread = true;
    task.round -= 1;
}
