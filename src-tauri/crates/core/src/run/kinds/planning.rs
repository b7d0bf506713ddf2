//! From a wish to an agreed contract: the planner writes it, a reviewer challenges it, the planner answers
//! that once, and the person accepts it.

use nodgate_protocol::*;
use serde_json::Value;

use super::referrals;
use crate::answers;
use crate::run::phase::{Hold, Phase};
use crate::run::retry::Absorbed;
use crate::run::step::Step;
use crate::run::{Feedback, Purpose, Run, Task, TaskIndex, briefing, outages, retry, staffing};

/// How far a task's contract has come.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Drafting {
    #[default]
    Write,
    Challenge,
    Confirm,
    Agreed,
}

fn latest_challenge(task: &Task) -> Option<&Challenge> {
    task.history.rounds.iter().rev().find_map(|round| round.challenge.as_ref())
}

fn confirms(run: &Run, at: TaskIndex) -> bool {
    run.pipeline(at).planning.is_some_and(|planning| planning.confirms)
}

/// Only a wish that nothing has been built for can still become several tasks.
pub fn may_split(run: &Run, at: TaskIndex) -> bool {
    confirms(run, at) && run.tasks[at].round == 0
}

/// Without a job, the task has moved on and must be looked at again.
pub fn start(step: &mut Step, at: TaskIndex) -> Result<Option<JobId>, Hold> {
    let task = &step.run.tasks[at];
    match (task.drafting, task.blueprint.clone()) {
        (Drafting::Write, _) | (_, None) => {
            return Ok(Some(briefing::start_turn(step, at, at, Purpose::Plan, &[])?.0));
        }
        (Drafting::Challenge, _) => match briefing::start_turn(step, at, at, Purpose::Challenge, &[]) {
            Err(Hold::Outage(_) | Hold::Question) => {
                unchallenged(step, at, text!("No reviewer is available."))
            }
            started => return Ok(Some(started?.0)),
        },
        (_, Some(blueprint)) if confirms(step.run, at) => {
            let challenge = latest_challenge(task).cloned();
            referrals::refer(step, at, Referral::Contract { blueprint, challenge });
        }
        (_, Some(blueprint)) => agree(step, at, blueprint),
    }
    Ok(None)
}

fn written(step: &mut Step, at: TaskIndex, job: &JobId, answer: &Value) -> Result<(), Failure> {
    if may_split(step.run, at)
        && let Some(tasks) = answers::contract::draft(answer)?
    {
        step.end_job(at, job, true, text!("Drafted several tasks"));
        referrals::refer(step, at, Referral::Draft { tasks });
        return Ok(());
    }
    let blueprint = answers::contract::blueprint(answer)?;
    step.end_job(at, job, true, text!("Wrote what will be built"));
    outages::back_in_service(step, job, at);
    let challenges = step.run.pipeline(at).planning.is_some_and(|planning| planning.challenges)
        && latest_challenge(&step.run.tasks[at]).is_none();
    let task = step.edit(at);
    task.drafting = if challenges { Drafting::Challenge } else { Drafting::Confirm };
    task.blueprint = Some(blueprint.clone());
    task.counters.crashes = 0;
    let round = task.next_round();
    round.blueprint = Some(blueprint);
    round.challenge.iter_mut().for_each(|challenge| challenge.answered = true);
    Ok(())
}

fn challenged(step: &mut Step, at: TaskIndex, job: &JobId, answer: Result<Value, Failure>) {
    let judgement = match answer.and_then(|answer| answers::review(&answer)) {
        Ok(judgement) => judgement,
        Err(failure) => {
            step.end_job(at, job, false, &failure.message);
            let worker = staffing::worker_of(step.run, at, job).map(|worker| worker.id);
            if retry::absorb(step, at, worker.as_ref(), &failure) == Absorbed::No {
                unchallenged(step, at, failure.message);
            }
            return;
        }
    };
    let holds = judgement.verdict == Verdict::Pass;
    step.end_job(at, job, holds, if holds { text!("Found no gap in it") } else { text!("Found gaps in it") });
    let answers::Judgement { summary, findings, .. } = judgement;
    let task = step.edit(at);
    task.drafting = if holds { Drafting::Confirm } else { Drafting::Write };
    task.feedback = vec![Feedback::Review { summary: summary.english(), findings: findings.clone() }];
    task.next_round().challenge = Some(Challenge { summary, findings, answered: false });
}

fn unchallenged(step: &mut Step, at: TaskIndex, why: Text) {
    step.tell(at, Tone::Bad, |task| {
        text!("Task {task} goes on with a contract that nobody challenged. {why}")
    });
    let task = step.edit(at);
    task.drafting = Drafting::Confirm;
    let summary = text!("Nobody challenged it. {why}");
    task.next_round().challenge = Some(Challenge { summary, findings: Vec::new(), answered: false });
}

pub fn agree(step: &mut Step, at: TaskIndex, blueprint: Blueprint) {
    let builds = step.run.pipeline(at).builds();
    let task = step.edit(at);
    task.next_round().blueprint = Some(blueprint.clone());
    task.blueprint = Some(blueprint);
    task.drafting = Drafting::Agreed;
    let rewritten = Feedback::note("The contract was rewritten. Bring your work in line with it.");
    task.feedback = task.attempt.revision.is_some().then_some(rewritten).into_iter().collect();
    if !builds {
        step.move_to(at, Phase::Done(None));
    } else if *task.phase() != Phase::Pending {
        // One that gave up its slot to wait for the person must get another first.
        step.move_to(at, Phase::Working(None));
    }
    step.tell(at, Tone::Good, |task| text!("Task {task} has its contract."));
}

pub fn finish(step: &mut Step, at: TaskIndex, job: &JobId, answer: Result<Value, Failure>) {
    if step.run.tasks[at].drafting == Drafting::Challenge {
        return challenged(step, at, job, answer);
    }
    match answer.map(|answer| written(step, at, job, &answer)) {
        Ok(Ok(())) => {}
        Ok(Err(refusal)) => retry::fail_answer(step, at, job, refusal),
        Err(failure) => retry::fail_job(step, at, job, failure),
    }
}

/// Work that was turned down goes to its builder, or to the planner if a review found the contract at fault.
pub fn phase_after_rejection(step: &mut Step, at: TaskIndex, code: FailureCode) -> Phase {
    let alignment = step.run.tasks[at].history.rounds.last().and_then(|round| round.alignment);
    let is_faulted = code == FailureCode::ChangesRequested && alignment == Some(Alignment::ContractIssue);
    if !is_faulted || step.run.pipeline(at).planning.is_none() {
        return Phase::Working(None);
    }
    step.edit(at).drafting = Drafting::Write;
    Phase::Planning(None)
}
