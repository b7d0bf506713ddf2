//! A run's trial: its commands on the untouched branch. No agent takes a turn until they are known to start, and
//! none once one is known not to. Builders do not wait for how they end.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::decisions::stale;
use super::step::Step;
use super::task::Hold;
use super::{Body, Outcome, Run, Suite, TrialJob, Work};

/// How often it may be cut short and start again.
const TRIES: u32 = 10;

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(super) struct TrialState {
    pub job: Option<JobId>,
    tries: u32,
    /// Its commands have started, or the person has said to go on although one cannot.
    released: bool,
    pub result: Option<Trial>,
    /// The open item that names what cannot start.
    pub item: Option<ItemId>,
}

impl Run {
    fn needs_trial(&self) -> bool {
        let setup = &self.head.setup;
        let has_commands = !setup.checks.is_empty() || setup.install.is_some() || setup.commit_hooks;
        let changes_project = |task: &super::Task| !task.spec.report_only && task.spec.reads().is_empty();
        has_commands && self.head.policy.builds && self.tasks.iter().any(changes_project)
    }

    pub(super) fn ensure_tried(&self) -> Result<(), Hold> {
        if self.head.trial.released || !self.needs_trial() { Ok(()) } else { Err(Hold::Trial) }
    }

    /// Whether the person let the run go on although its set-up fails.
    pub(super) fn setup_may_fail(&self) -> bool {
        self.head.trial.result.iter().flat_map(|trial| &trial.setup).any(|setup| !setup.passed)
    }

    pub(super) fn trial(&self) -> Option<Box<Trial>> {
        let state = &self.head.trial;
        let running = state.job.as_ref().map(|_| Trial { running: true, ..Trial::default() });
        running.or(state.result.clone()).map(Box::new)
    }

    pub(super) fn trial_hold(&self) -> String {
        match self.head.trial.result.as_ref().and_then(|trial| trial.obstacle.as_ref()) {
            Some(obstacle) => t!("Held; see the Inbox. {message}", message = obstacle.message),
            None => t!("Waits while the project is set up and its commands are tried").to_owned(),
        }
    }
}

impl Step<'_> {
    /// Starts the trial once a task waits for it, and ends it when no task has a use for it.
    pub(super) fn advance_trial(&mut self) {
        let head = &self.run.head;
        let is_awaited = self.run.tasks.iter().any(|task| task.hold == Some(Hold::Trial));
        if !is_awaited && !self.run.tasks.iter().any(|task| task.is_with_agents()) {
            self.out.kill.extend(self.run.head.trial.job.take());
        } else if let Some(grant) = head.grant.clone()
            && is_awaited
            && head.trial.job.is_none()
            && head.trial.item.is_none()
        {
            let setup = &head.setup;
            let commits = setup.commit_hooks && head.policy.offers;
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
            self.run.head.trial.job = Some(self.start(Work::Trial(job)));
        }
    }

    pub(super) fn trial_started(&mut self, job: &JobId) {
        let trial = &mut self.run.head.trial;
        trial.released |= trial.job.as_ref() == Some(job);
    }

    pub(super) fn trial_over(&mut self, outcome: Outcome) {
        let state = &mut self.run.head.trial;
        state.tries += 1;
        let trial = match outcome {
            Outcome::Tried(trial) => *trial,
            Outcome::Failed(Failure {
                category: FailureCategory::Interrupted | FailureCategory::Consent,
                ..
            }) if state.tries < TRIES => {
                return;
            }
            Outcome::Failed(failure) => Trial { obstacle: Some(failure), ..Trial::default() },
            _ => return,
        };
        *state = TrialState {
            released: trial.obstacle.is_none(),
            result: Some(trial.clone()),
            ..TrialState::default()
        };
        self.retell_waiting();
        if let Some(obstacle) = &trial.obstacle {
            let title = t!("The project's commands cannot start");
            self.announce(Tone::NeedsYou, &format!("{title}. {}", obstacle.message));
            let line = obstacle.message.clone();
            let item = self.open("trial.failed", None, title.to_owned(), line, Body::Trial(Box::new(trial)));
            self.run.head.trial.item = Some(item);
            return;
        }
        for failed in trial.checks.iter().filter(|check| check.failed()) {
            let text = t!(
                "This fails on the branch already, before any change: {command}",
                command = failed.command
            );
            self.announce(Tone::Plain, &text);
        }
    }

    /// The trial starts again when a task next waits for it.
    pub(super) fn reset_trial(&mut self, why: &str) {
        self.close_trial(why);
        self.out.kill.extend(std::mem::take(&mut self.run.head.trial).job);
        self.retell_waiting();
    }

    /// What a task says that it waits for depends on how the trial stands.
    fn retell_waiting(&mut self) {
        let tasks = &self.run.tasks;
        self.out.changed.extend((0..tasks.len()).filter(|&at| tasks[at].hold == Some(Hold::Trial)));
    }

    pub(super) fn close_trial(&mut self, line: &str) {
        if let Some(item) = self.run.head.trial.item.take() {
            self.close(item, line);
        }
    }

    pub(super) fn skip_trial(&mut self, item: &ItemId) -> Result<()> {
        if self.run.head.trial.item.as_ref() != Some(item) {
            return Err(stale());
        }
        self.close_trial(t!("Gone on anyway"));
        self.run.head.trial.released = true;
        Ok(())
    }

    /// A trial that still holds the run up starts again with the new commands.
    pub(super) fn commands_changed(&mut self) {
        if !self.run.head.trial.released {
            self.reset_trial(t!("The commands have changed"));
        }
    }
}
