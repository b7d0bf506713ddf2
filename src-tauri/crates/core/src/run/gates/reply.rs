//! A turn that changes nothing may be the reply to a request: an answer, or tasks for the plan.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::{FinishedTurn, GateResult, GateRule};
use crate::answers;
use crate::inbox::Body;
use crate::run::kinds::referrals;
use crate::run::phase::Phase;
use crate::run::step::Step;
use crate::run::{TaskIndex, items, outages, questions, retry};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReplyGate;

impl GateRule for ReplyGate {
    fn judge_turn(&self, step: &mut Step, at: TaskIndex, turn: &FinishedTurn) -> GateResult {
        let task = &step.run.tasks[at];
        let Some(revision) = &task.attempt.revision else { return GateResult::Pass };
        let snapshot = &revision.snapshot;
        // One that tried to change something has not meant its report as the reply.
        if task.has_changes() || !snapshot.refused.is_empty() || task.unread {
            return GateResult::Pass;
        }
        let summary = revision.report.summary.clone();
        match (answers::contract::drafted_tasks(turn.answer), revision.report.findings.clone()) {
            (Err(failure), _) => return GateResult::Fail(retry::refuse_answer(step, at, turn.job, failure)),
            (Ok(tasks), notes) if !tasks.is_empty() => {
                draft(step, at, turn.job, &notes.unwrap_or(summary), tasks)
            }
            (_, Some(answer)) => deliver_answer(step, at, turn.job, summary, answer),
            _ => return GateResult::Pass,
        }
        outages::back_in_service(step, turn.job, at);
        let task = step.edit(at);
        task.feedback.clear();
        task.attempt.revision = None;
        GateResult::Diverted
    }
}

fn tell_person(step: &mut Step, at: TaskIndex, text: String) {
    let builder = step.run.tasks[at].attempt.builder.as_ref().map(|builder| builder.worker.name.clone());
    questions::say(step, at, builder.unwrap_or_default(), text!("You"), text.into());
}

fn draft(step: &mut Step, at: TaskIndex, job: &JobId, summary: &str, tasks: Vec<DraftTask>) {
    step.end_job(at, job, true, text!("Drafted several tasks"));
    let titles = tasks.iter().zip(1..).map(|(task, number)| format!("\n{number}. {}", task.title));
    tell_person(step, at, format!("{summary}\n{}", String::from_iter(titles)));
    step.edit(at).response = Some(Response::Draft);
    referrals::refer(step, at, Referral::Draft { tasks });
}

fn deliver_answer(step: &mut Step, at: TaskIndex, job: &JobId, summary: String, answer: String) {
    step.end_job(at, job, true, text!("Answered"));
    tell_person(step, at, answer.clone());
    let title = step.run.tasks[at].spec.plan.title.clone();
    let item =
        items::open(step, ItemType::TaskAnswered, Some(at), title, summary, Body::Notice(answer.into()));
    let task = step.edit(at);
    task.item = Some(item);
    task.response = Some(Response::Answer);
    step.move_to(at, Phase::Done(None));
}
