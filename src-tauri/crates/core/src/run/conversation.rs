//! A run whose tasks are the person's requests, one after another.

use nodgate_protocol::*;

use super::commands::{decisions, steering};
use super::phase::Phase;
use super::step::Step;
use super::{Run, Task, TaskIndex, proposals, questions};

/// Of the conversation so far, an agent is told the latest lines that fit in this many bytes.
const BYTES_TOLD: usize = 24_000;

impl Run {
    fn requests(&self) -> impl DoubleEndedIterator<Item = TaskIndex> {
        self.indices().filter(|&at| self.tasks[at].spec.alternative_to.is_none())
    }

    /// The last request, while a further message would belong to it and not start another.
    pub fn open_request(&self) -> Option<&TaskId> {
        let task = &self.tasks[self.requests().next_back()?];
        let is_open = task.is_with_agents()
            || matches!(task.phase(), Phase::Pending | Phase::Proposed { .. } | Phase::Blocked(_));
        is_open.then(|| task.id())
    }

    /// None for a run of another kind.
    pub fn conversation(&self) -> Option<Conversation> {
        let exchanges = self.requests().map(|at| exchange(self, at)).collect();
        self.header.policy.pipeline.replies().then(|| Conversation { run: self.summary(), exchanges })
    }
}

fn response(task: &Task) -> Option<Response> {
    if task.awaits_answer() && task.referral.is_none() {
        Some(Response::Question)
    } else if task.has_changes() {
        Some(Response::Change)
    } else {
        task.response.filter(|_| !task.is_with_agents())
    }
}

fn exchange(run: &Run, at: TaskIndex) -> Exchange {
    let task = &run.tasks[at];
    let response = response(task);
    Exchange {
        request: task.spec.plan.brief.clone(),
        attachments: task.spec.plan.attachments.clone(),
        task: run.task_view(at),
        response,
        line: response.map(|response| match response {
            Response::Answer => text!("This needed only an answer. Nothing was changed."),
            Response::Question => text!("The agent needs to know more before it goes on."),
            Response::Change => text!("This is made as one small change."),
            Response::Draft if task.is_done() => text!("This became tasks in your plan."),
            Response::Draft => {
                text!("This is more than one small change, so it is drafted as tasks for your plan.")
            }
        }),
        item: task.question.clone().or(task.item.clone()),
    }
}

/// Only the turns of a later grant can read them.
pub fn attach(step: &mut Step, task: &TaskId, paths: Vec<String>) -> Result<()> {
    let at = steering::find(step.run, task)?;
    let attachments = &mut step.edit(at).spec.plan.attachments;
    attachments.retain(|known| !paths.contains(known));
    attachments.extend(paths);
    Ok(())
}

/// A message for a request that is still open, whatever it is doing.
pub fn say(step: &mut Step, task: &TaskId, text: String) -> Result<()> {
    steering::ensure_not_cancelled(step)?;
    if step.run.open_request() != Some(task) {
        return Err(super::items::stale());
    }
    let at = steering::find(step.run, task)?;
    let task = &step.run.tasks[at];
    if let Some(item) = task.item.clone().filter(|_| proposals::awaits_decision(step.run, at)) {
        return decisions::ask_for_changes(step, &item, text, Vec::new());
    }
    if matches!(task.phase(), Phase::Blocked(_)) {
        steering::try_again(step, at, None)?;
    }
    questions::note(step, at, &text)
}

/// What was said and done before the request `at`, in English.
pub fn before(run: &Run, at: TaskIndex) -> Vec<String> {
    if !run.pipeline(at).replies() {
        return Vec::new();
    }
    let own = super::alternatives::original(run, at);
    let earlier = run.requests().filter(|&other| other < own).flat_map(|other| lines(&run.tasks[other]));
    let mut room = BYTES_TOLD;
    let fits = |line: &String| room.checked_sub(line.len()).map(|left| room = left).is_some();
    let mut told: Vec<_> = earlier.rev().take_while(fits).collect();
    told.reverse();
    told
}

fn lines(task: &Task) -> Vec<String> {
    let said = task.messages.iter().map(|message| {
        let who = if message.by_person { "The person" } else { "An agent" };
        format!("{who}: {}", message.text.english())
    });
    let outcome = if task.is_done() || task.is_offered() {
        "which the person approved"
    } else {
        "which is not in the project"
    };
    let change = task.attempt.revision.iter().filter(|_| task.has_changes());
    let change = change.map(|revision| format!("A change, {outcome}: {}", revision.report.summary));
    [format!("The person: {}", task.spec.plan.brief)].into_iter().chain(said).chain(change).collect()
}
