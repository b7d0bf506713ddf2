//! What a task does between its builder's turns: its start hook, a spike, advice and questions. They are done in
//! order, in its working phase. None is a gate: an agent that fails at one is passed over aloud.

use nodgate_protocol::*;

use super::advice::Consult;
use super::phase::{Hold, Phase};
use super::retry::Absorbed;
use super::step::Step;
use super::{
    Effect, HookEvent, Outcome, Purpose, TaskIndex, advice, briefing, hooks, questions, retry, staffing,
};
use crate::answers;

#[derive(Debug, Clone, PartialEq)]
pub enum SubStep {
    StartHook,
    Spike,
    Advice(Consult),
    /// A question for the builder of the task `to`.
    Teammate {
        to: TaskIndex,
        question: String,
    },
    /// A question for the person. The task gives up its slot meanwhile.
    Person,
}

/// Lines up what comes before a task's first build.
pub fn line_up_first(step: &mut Step, at: TaskIndex) {
    let task = &step.run.tasks[at];
    let header = &step.run.header;
    let risks = task.spec.sprint.as_ref().map(|sprint| sprint.risks.clone()).unwrap_or_default();
    let skipped = header.answers.as_ref().is_some_and(|answers| answers.skipped_spikes.contains(task.id()));
    let hook = header.setup.hooks.contains_key(&HookEvent::TaskStart).then_some(SubStep::StartHook);
    let spike = (risks.contains(&SprintRisk::NeedsSpike) && !skipped).then_some(SubStep::Spike);
    let opening = header.start_hook.output.clone();
    step.edit(at).substeps.extend(hook.into_iter().chain(spike));
    hooks::pass_on(step, at, &opening);
    advice::consult_on_risk(step, at, &risks);
}

/// Without a job, the substep was dealt with on the spot and the task must be looked at again.
pub fn start(step: &mut Step, at: TaskIndex, substep: SubStep) -> Result<Option<JobId>, Hold> {
    let (about, purpose) = match substep {
        SubStep::StartHook => {
            let hook = Effect::Hook(hooks::effect(step.run, HookEvent::TaskStart, Some(at))?);
            return Ok(Some(step.start_for(at, hook, JobKind::Hook, None)));
        }
        SubStep::Person => {
            step.move_to(at, Phase::Pending);
            return Ok(None);
        }
        SubStep::Spike => (at, Purpose::Spike),
        SubStep::Advice(consult) => (at, Purpose::Advise { question: consult.question }),
        SubStep::Teammate { to, question } => {
            (to, Purpose::Answer { from: step.run.tasks[at].id().clone(), question })
        }
    };
    let optional = purpose.role() == Role::Advisor;
    match briefing::start_turn(step, at, about, purpose, &[]) {
        Err(Hold::Outage(_) | Hold::Question) if optional => {
            pass_over(step, at, &text!("No advisor is available."));
            Ok(None)
        }
        started => Ok(Some(started?.0)),
    }
}

pub fn finish(step: &mut Step, at: TaskIndex, job: &JobId, substep: SubStep, outcome: Outcome) {
    let answer = match (outcome, &substep) {
        (Outcome::Hooked { code, output }, SubStep::StartHook) => {
            return hooks::finish_task_start(step, at, job, code, &output);
        }
        (Outcome::Failed(failure), SubStep::StartHook) => return retry::fail_job(step, at, job, failure),
        (Outcome::Answered { answer, .. }, _) => answer,
        (Outcome::Failed(failure), _) => return fail(step, at, job, &failure),
        _ => return,
    };
    if let SubStep::Advice(consult) = substep {
        return match answers::advice(&answer) {
            Ok(advice) => advice::take(step, at, job, consult, advice),
            Err(failure) => fail(step, at, job, &failure),
        };
    }
    let findings = match answers::findings(&answer) {
        Ok(findings) => Text::from(findings),
        Err(failure) => return fail(step, at, job, &failure),
    };
    complete(step, at);
    if let SubStep::Teammate { to, question } = substep {
        step.end_job(at, job, true, text!("Answered a question"));
        let asker = questions::task_name(step.run, at);
        let teammate = questions::task_name(step.run, to);
        let question = Text::from(question);
        questions::say(step, at, &teammate, &asker, findings.clone());
        // Its own builder is held to what was said in its name.
        questions::say(step, to, &asker, &teammate, question);
        questions::say(step, to, &teammate, &asker, findings);
    } else {
        step.end_job(at, job, true, text!("Looked into it"));
        step.tell(at, Tone::Plain, |task| text!("Task {task} has been looked into, and is built next."));
        let task = questions::task_name(step.run, at);
        questions::say(step, at, text!("Spike"), &task, findings);
    }
}

pub fn complete(step: &mut Step, at: TaskIndex) -> Option<SubStep> {
    let task = step.edit(at);
    task.counters.garbled = false;
    task.substeps.pop_front()
}

fn fail(step: &mut Step, at: TaskIndex, job: &JobId, failure: &Failure) {
    step.end_job(at, job, false, &failure.message);
    let worker = staffing::worker_of(step.run, at, job);
    let asks_again = failure.code == FailureCode::MalformedAnswer
        && !std::mem::replace(&mut step.edit(at).counters.garbled, true);
    if !asks_again
        && retry::absorb(step, at, worker.as_ref().map(|worker| &worker.id), failure) == Absorbed::No
    {
        pass_over(step, at, &failure.message);
    }
}

fn pass_over(step: &mut Step, at: TaskIndex, why: &Text) {
    match complete(step, at) {
        Some(SubStep::Advice(consult)) => advice::go_without(step, at, consult, why),
        Some(SubStep::Teammate { to, question }) => {
            let other = step.run.tasks[to].id().clone();
            step.tell(at, Tone::Bad, |task| text!("Task {task} got no answer from task {other}. {why}"));
            questions::ask_person(step, at, ItemType::TaskQuestion, question.into());
        }
        _ => step.tell(at, Tone::Bad, |task| text!("Task {task} could not be looked into first. {why}")),
    }
}
