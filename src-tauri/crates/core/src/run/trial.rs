//! A run's trial: its commands on the untouched branch. No agent takes a turn until they are known to start, and
//! none once one is known not to. Builders do not wait for how they end.

use nodgate_protocol::*;

use super::items::stale;
use super::phase::Hold;
use super::step::Step;
use super::{Effect, Outcome, Run, Suite, Task, TrialJob, items, withheld};
use crate::inbox::Body;

/// How often it may be cut short and start again.
const TRIES: u32 = 10;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct TrialState {
    pub job: Option<JobId>,
    pub(crate) tries: u32,
    /// Its commands have started, or the person has said to go on although one cannot.
    pub(crate) released: bool,
    pub result: Option<Trial>,
    /// The open item that names what cannot start.
    pub item: Option<ItemId>,
}

fn is_needed(run: &Run) -> bool {
    let setup = &run.header.setup;
    let has_commands = !setup.checks.is_empty() || setup.install.is_some() || setup.commit_hooks;
    let changes_project = |task: &Task| !task.spec.report_only && task.spec.reads.is_empty();
    has_commands && run.header.policy.pipeline.builds() && run.tasks.iter().any(changes_project)
}

pub fn ensure_tried(run: &Run) -> Result<(), Hold> {
    if run.header.trial.released || !is_needed(run) { Ok(()) } else { Err(Hold::Trial) }
}

/// Whether the person let the run go on although its set-up fails.
pub fn setup_may_fail(run: &Run) -> bool {
    run.header.trial.result.iter().flat_map(|trial| &trial.setup).any(|setup| !setup.passed)
}

pub fn view(run: &Run) -> Option<Box<Trial>> {
    let state = &run.header.trial;
    let running = state.job.as_ref().map(|_| Trial { running: true, ..Trial::default() });
    running.or(state.result.clone()).map(Box::new)
}

pub fn describe_hold(run: &Run) -> Text {
    match run.header.trial.result.as_ref().and_then(|trial| trial.obstacle.as_ref()) {
        Some(obstacle) => text!("Held; see the Inbox. {message}", message = obstacle.message),
        None => text!("Waits while the project is set up and its commands are tried"),
    }
}

/// Starts the trial once a task waits for it, and ends it when no task has a use for it.
pub fn advance(step: &mut Step) {
    let header = &step.run.header;
    let is_awaited = step.run.any_awake(|task| task.hold == Some(Hold::Trial));
    if !is_awaited && !step.run.any_awake(|task| task.is_with_agents()) {
        step.out.kill.extend(step.run.header.trial.job.take());
    } else if let Some(grant) = header.grant.clone()
        && is_awaited
        && header.trial.job.is_none()
        && header.trial.item.is_none()
    {
        let setup = &header.setup;
        let commits = setup.commit_hooks && header.policy.pipeline.lands();
        let job = TrialJob {
            suite: Suite {
                grant,
                commands: setup.checks.clone(),
                network: setup.check_network,
                install: setup.install.clone(),
                demands: Vec::new(),
            },
            hook_message: commits.then(|| setup.convention.trial_message()),
            suggested: false,
        };
        step.run.header.trial.job = Some(step.start(Effect::Trial(job)));
    }
}

pub fn note_start(step: &mut Step, job: &JobId) {
    let trial = &mut step.run.header.trial;
    trial.released |= trial.job.as_ref() == Some(job);
}

pub fn finish(step: &mut Step, outcome: Outcome) {
    let state = &mut step.run.header.trial;
    state.tries += 1;
    let trial = match outcome {
        Outcome::Tried(trial) => *trial,
        _ if outcome.was_cut_short() && state.tries < TRIES => return,
        Outcome::Failed(failure) => Trial { obstacle: Some(failure), ..Trial::default() },
        _ => return,
    };
    *state = TrialState {
        released: trial.obstacle.is_none(),
        result: Some(trial.clone()),
        ..TrialState::default()
    };
    step.run.header.check_history.record(&trial.checks);
    retell_waiting(step);
    if let Some(item) = withheld::ask_for_set_up(step) {
        step.run.header.trial.item = Some(item);
        return;
    }
    if !trial.wanted_hosts.is_empty() {
        let (title, line) = crate::hosts::question(text!("Set-up"), &trial.wanted_hosts);
        step.announce(Tone::NeedsYou, &title);
        let item =
            items::open(step, ItemType::HostRequested, None, title, line, Body::Hosts(trial.wanted_hosts));
        step.run.header.trial.item = Some(item);
        return;
    }
    if let Some(obstacle) = &trial.obstacle {
        let title = text!("The project's commands cannot start");
        step.announce(Tone::NeedsYou, Text::join([title.clone(), obstacle.message.clone()], ". "));
        let line = obstacle.message.clone();
        let item = items::open(step, ItemType::TrialFailed, None, title, line, Body::Trial(Box::new(trial)));
        step.run.header.trial.item = Some(item);
        return;
    }
    for failed in trial.checks.iter().filter(|check| check.failed()) {
        let text =
            text!("This fails on the branch already, before any change: {command}", command = failed.command);
        step.announce(Tone::Plain, &text);
    }
}

/// The trial starts again when a task next waits for it.
pub fn reset(step: &mut Step, why: Text) {
    close(step, why);
    step.out.kill.extend(std::mem::take(&mut step.run.header.trial).job);
    retell_waiting(step);
}

/// What a task says that it waits for depends on how the trial stands.
fn retell_waiting(step: &mut Step) {
    let tasks = &step.run.tasks;
    step.out.changed.extend(step.run.indices().filter(|&at| tasks[at].hold == Some(Hold::Trial)));
}

pub fn close(step: &mut Step, line: Text) {
    if let Some(item) = step.run.header.trial.item.take() {
        items::close(step, item, line);
    }
}

pub fn skip(step: &mut Step, item: &ItemId) -> Result<()> {
    if step.run.header.trial.item.as_ref() != Some(item) {
        return Err(stale());
    }
    close(step, text!("Gone on anyway"));
    step.run.header.trial.released = true;
    Ok(())
}

/// A trial that still holds the run up starts again with the new commands.
pub fn commands_changed(step: &mut Step) {
    if !step.run.header.trial.released {
        reset(step, text!("The commands have changed"));
    }
}
