//! A task that only asks the person. Their reply is its report.

use nodgate_protocol::*;

use crate::answers::BuilderReport;
use crate::run::phase::Phase;
use crate::run::step::Step;
use crate::run::{Effect, Replay, Task, TaskIndex, questions};

/// Asks, and once it has the reply, starts the job that makes its empty revision.
pub fn start(step: &mut Step, at: TaskIndex, question: String) -> Option<JobId> {
    if step.run.tasks[at].reply.is_none() {
        questions::ask_person(step, at, ItemType::TaskDecision, question.into());
        step.move_to(at, Phase::Pending);
        return None;
    }
    step.edit(at).unread = false;
    Some(step.start(Effect::Replay(Replay { parents: Vec::new(), revision: None, suite: None })))
}

/// Without words, the person said yes.
pub fn hear(step: &mut Step, at: TaskIndex, text: &str) {
    step.edit(at).reply =
        Some(if text.is_empty() { "Yes, go on as you think best." } else { text }.to_owned());
}

pub fn report(question: &str, task: &Task) -> BuilderReport {
    let findings =
        task.reply.as_ref().map(|reply| format!("The person was asked: {question}\n\nThey said: {reply}"));
    BuilderReport { findings, ..BuilderReport::default() }
}
