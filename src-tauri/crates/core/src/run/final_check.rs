//! The checks on the branch with everything in. What breaks after landing becomes the offer of a task that mends it.

use nodgate_protocol::*;

use super::gates::checks;
use super::step::Step;
use super::{Check, Checked, Effect, Outcome, Run, TaskIndex, items};
use crate::inbox::Body;

/// How often its job may be cut short and start again.
const TRIES: u32 = 5;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct FinalCheck {
    pub job: Option<JobId>,
    pub(crate) tries: u32,
    /// The branch has changed since it last ran.
    pub(crate) is_due: bool,
    pub results: Option<Vec<CheckResult>>,
    /// The open item that offers a fix.
    pub fix_item: Option<ItemId>,
}

pub fn has_failed(run: &Run) -> bool {
    run.header.final_check.results.iter().flatten().any(CheckResult::failed)
}

fn last_landed(run: &Run) -> Option<TaskIndex> {
    run.header.landed.iter().copied().rfind(|&at| run.tasks[at].is_done() && run.tasks[at].has_changes())
}

pub fn note_landing(step: &mut Step, at: TaskIndex) {
    let header = &mut step.run.header;
    header.landed.retain(|&earlier| earlier != at);
    header.landed.push(at);
    header.final_check.is_due = true;
    header.final_check.results = None;
}

/// Call it when nothing else is left to do. Returns whether its job started.
pub fn start(step: &mut Step) -> bool {
    let header = &step.run.header;
    let commands = step.run.header.setup.checks.clone();
    let Some(at) = last_landed(step.run)
        .filter(|_| header.final_check.is_due && !header.cancelled && !commands.is_empty())
    else {
        return false;
    };
    let (Ok(check), task) = (checks::effect(step.run, at), &step.run.tasks[at]) else { return false };
    let passed = task.attempt.revision.as_ref().filter(|own| {
        own.checks_version == header.checks_version && !own.checks.iter().any(CheckResult::failed)
    });
    let ran_all = passed.is_some_and(|own| {
        commands.iter().all(|command| own.checks.iter().any(|check| check.command == *command))
    });
    let work = Effect::FinalCheck {
        check: Check { commands, ..check },
        passed: task.commit().filter(|_| ran_all).cloned(),
    };
    step.run.header.final_check.is_due = false;
    step.run.header.final_check.job = Some(step.start(work));
    true
}

pub fn offer_fix(step: &mut Step, command: String, output: String) {
    let Some(at) = last_landed(step.run) else { return };
    close_fix(step, text!("Replaced by a newer one"));
    let plan = &step.run.tasks[at].spec.plan;
    let line = text!("With everything in, this fails: {command}");
    let fix = Fix {
        task: format!("{}.fix", plan.id).into(),
        title: text!("Mend what fails after task {id}", id = plan.id),
        command,
        output,
    };
    step.announce(Tone::NeedsYou, &line);
    step.run.header.final_check.fix_item = Some(items::open(
        step,
        ItemType::FixProposed,
        None,
        text!("Add task {task}?", task = fix.task),
        line,
        Body::Fix(fix),
    ));
}

pub fn close_fix(step: &mut Step, line: Text) {
    if let Some(item) = step.run.header.final_check.fix_item.take() {
        items::close(step, item, line);
    }
}

pub fn finish(step: &mut Step, outcome: Outcome) {
    let state = &mut step.run.header.final_check;
    if outcome.was_cut_short() && state.tries < TRIES {
        state.tries += 1;
        state.is_due = true;
        return;
    }
    state.tries = 0;
    match outcome {
        // The branch holds exactly the tree that the last change passed the checks as.
        Outcome::Over => {
            let last = last_landed(step.run).and_then(|at| step.run.tasks[at].attempt.revision.as_ref());
            step.run.header.final_check.results = last.map(|revision| revision.checks.clone());
        }
        Outcome::Checked(Checked { results, output, .. }) => {
            let failed = results.iter().find(|result| result.failed()).map(|result| result.command.clone());
            state.results = Some(results);
            if let Some(command) = failed {
                offer_fix(step, command, output);
            }
        }
        Outcome::Failed(failure) => step.announce(
            Tone::Bad,
            text!("The closing checks could not run. {message}", message = failure.message),
        ),
        _ => {}
    }
}
