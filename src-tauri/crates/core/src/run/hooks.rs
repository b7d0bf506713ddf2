//! The project's hooks: what their exit codes mean, and those that run before a run or a task starts.

use nodgate_protocol::*;

use super::phase::Hold;
use super::step::Step;
use super::{Effect, Hook, HookEvent, Outcome, Run, TaskIndex, items, questions, retry, substeps};

/// The exit code with which a hook objects.
const OBJECTS: i32 = 2;

/// How often the run's own hook may be cut short and start again.
const TRIES: u32 = 5;

/// The `run_start` hook.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct StartHook {
    pub job: Option<JobId>,
    pub(crate) tries: u32,
    pub(crate) is_over: bool,
    /// What it printed, for every builder.
    pub output: String,
}

pub fn effect(run: &Run, event: HookEvent, at: Option<TaskIndex>) -> Result<Hook, Hold> {
    let setup = &run.header.setup;
    Ok(Hook {
        grant: run.grant()?,
        event,
        command: setup.hooks.get(&event).cloned().unwrap_or_default(),
        task: at.map(|at| run.tasks[at].id().clone()),
        revision: at.and_then(|at| run.revision(at)),
        network: setup.hooks_network,
        install: setup.install.clone(),
    })
}

pub fn awaits_start_hook(run: &Run) -> bool {
    !run.header.start_hook.is_over && run.header.setup.hooks.contains_key(&HookEvent::RunStart)
}

pub fn advance_start_hook(step: &mut Step) {
    let header = &step.run.header;
    if header.cancelled {
        step.out.kill.extend(step.run.header.start_hook.job.take());
    } else if !awaits_start_hook(step.run) {
        step.run.header.start_hook.is_over |= step.run.header.grant.is_some();
    } else if header.start_hook.job.is_none()
        && !header.stopped
        && let Ok(hook) = effect(step.run, HookEvent::RunStart, None)
    {
        step.run.header.start_hook.job = Some(step.start(Effect::Hook(hook)));
    }
}

pub fn finish_start_hook(step: &mut Step, outcome: Outcome) {
    let state = &mut step.run.header.start_hook;
    if outcome.was_cut_short() && state.tries < TRIES {
        state.tries += 1;
        return;
    }
    state.is_over = true;
    match outcome {
        Outcome::Hooked { code: Some(0), output } => state.output = output,
        Outcome::Hooked { code: Some(OBJECTS), output } => {
            let text = text!("The run_start hook objects. {output}", output = output.trim());
            step.announce(Tone::Bad, &text);
            items::notify(step, ItemType::RunRefused, text!("The run did not start"), text);
            step.run.header.cancelled = true;
        }
        _ => step.announce(Tone::Bad, text!("The run goes on, although its run_start hook failed.")),
    }
}

/// Ends the job of a task's hook, and returns the hook's objection if it has one.
pub fn end_job(
    step: &mut Step,
    at: TaskIndex,
    job: &JobId,
    event: HookEvent,
    code: Option<i32>,
) -> Option<Text> {
    let name = event.as_str();
    step.end_job(at, job, code == Some(0), text!("Hook {name}"));
    if !matches!(code, Some(0 | OBJECTS)) {
        step.tell(at, Tone::Bad, |task| text!("Task {task} goes on, although its {name} hook failed."));
    }
    (code == Some(OBJECTS)).then(|| text!("The {name} hook objects."))
}

pub fn finish_task_start(step: &mut Step, at: TaskIndex, job: &JobId, code: Option<i32>, output: &str) {
    if let Some(objection) = end_job(step, at, job, HookEvent::TaskStart, code) {
        let failure = Failure::new(
            FailureCategory::Environment,
            FailureCode::HookObjects,
            objection.then(output.trim()),
        );
        return retry::block(step, at, failure.hint(text!("Deal with what it says, then try again.")));
    }
    substeps::complete(step, at);
    if code == Some(0) {
        pass_on(step, at, output);
    }
}

/// Gives a task's builder what a hook printed.
pub fn pass_on(step: &mut Step, at: TaskIndex, output: &str) {
    if !output.trim().is_empty() {
        let task = questions::task_name(step.run, at);
        questions::say(step, at, text!("Hook"), &task, output.into());
    }
}
