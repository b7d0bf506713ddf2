//! The trial: set-up, commit hooks and checks on the untouched branch. It finds what cannot even start before an
//! agent is paid for, and its failures are later known to be the branch's.

use std::cell::RefCell;
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use nodgate_core::run::{Input, Outcome, TrialJob};
use nodgate_protocol::*;

use super::check::Regardless;
use super::commands::Ran;
use super::commit_hooks::Draft;
use super::{JobContext, interrupted};
use crate::consent::Permit;
use crate::git::Hooks;
use crate::process::MAIN;
use crate::process::sandbox::Host;

/// A command that has run for this long has started.
const GRACE: Duration = Duration::from_secs(2);
const LOOK_AGAIN: Duration = Duration::from_millis(100);
const SHELL_WORDS: [&str; 12] =
    ["cd", "set", "export", "source", ".", "if", "for", "while", "case", "exec", "exit", "unset"];

/// What one of the two parts of a trial found.
enum Found {
    Hooks(Option<Ran>),
    Checks(Option<CheckResult>, Vec<Ran>),
    /// The branch's files passed the checks in an earlier run.
    Known(Option<CheckResult>, Vec<CheckResult>),
    SetupFailed(Ran),
}

type Part = fn(&JobContext, &Permit, &TrialJob, &dyn Fn()) -> Result<Found, Failure>;

impl JobContext<'_> {
    pub(super) fn trial_of_run(&self, job: &TrialJob) -> Result<Outcome, Failure> {
        let mut permit = self.permit(&job.suite.grant)?;
        if job.suggested {
            // They get no more than the agent that wrote them had, and no token.
            permit = permit.for_suggestion(&job.suite);
        }
        let started = || {
            self.runtime.report(self.run, Input::TrialStarted { job: self.job.clone() }).ok();
        };
        self.trial(&permit, job, &started).map(|trial| Outcome::Tried(Box::new(trial)))
    }

    /// `started` is called if everything has started and some of it is still running.
    pub fn trial(&self, permit: &Permit, job: &TrialJob, started: &dyn Fn()) -> Result<Trial, Failure> {
        // Under the last daemon its two parts had a folder each, and there is no telling which was whose.
        if job.hook_message.is_some() && !self.executor().processes(&self.owner()).is_empty() {
            return Err(interrupted());
        }
        self.executor().wait_all(&self.owner());
        let mut parts: Vec<Part> = vec![try_checks];
        parts.extend(job.hook_message.as_ref().map(|_| try_hooks as Part));
        let launches: Vec<_> = parts.iter().map(|_| OnceLock::new()).collect();
        let (sender, receiver) = mpsc::channel();
        let mut trial = Trial::default();
        std::thread::scope(|scope| {
            for (number, (part, launch)) in parts.iter().zip(&launches).enumerate() {
                let sender = sender.clone();
                let Self { runtime, run, job: id, cancel_token, origin, keep, .. } = self;
                scope.spawn(move || {
                    let returned = RefCell::default();
                    let context = JobContext::with(
                        *runtime,
                        run,
                        id,
                        cancel_token,
                        &returned,
                        origin.clone(),
                        keep.clone(),
                    );
                    let launched = || _ = launch.set(Instant::now());
                    let found = context.map_err(Failure::from).and_then(|context| {
                        part(
                            &JobContext { is_trial: true, runs_suggestion: job.suggested, ..context },
                            permit,
                            job,
                            &launched,
                        )
                    });
                    sender.send((number, found)).ok();
                });
            }
            drop(sender);
            let mut running: Vec<_> = (0..parts.len()).collect();
            let mut may_tell = job.suite.commands.iter().skip(1).all(|command| program_exists(command));
            while !running.is_empty() {
                match receiver.recv_timeout(if may_tell { LOOK_AGAIN } else { Duration::MAX }) {
                    Ok((number, found)) => {
                        running.retain(|&other| other != number);
                        self.note(&mut trial, found?)?;
                        may_tell &= trial.obstacle.is_none();
                    }
                    Err(mpsc::RecvTimeoutError::Disconnected) => return Err(interrupted()),
                    Err(mpsc::RecvTimeoutError::Timeout) => {
                        let has_started =
                            |&number: &usize| launches[number].get().is_some_and(|at| at.elapsed() > GRACE);
                        if running.iter().all(has_started) {
                            may_tell = false;
                            started();
                        }
                    }
                }
            }
            Ok(())
        })?;
        Ok(trial)
    }

    fn note(&self, trial: &mut Trial, found: Found) -> Result<(), Failure> {
        let runners = &self.origin.options.runners;
        let obstacle = match found {
            Found::SetupFailed(ran) => {
                trial.setup = Some(ran.result.clone());
                trial.wanted_hosts.clone_from(&ran.wanted_hosts);
                trial.obstacle =
                    Some(cannot_start(&ran, runners).map_or_else(|| self.setup_failure(&ran), Ok)?);
                None
            }
            Found::Hooks(ran) => {
                trial.hooks = ran.as_ref().map(|ran| ran.result.clone());
                ran.as_ref().and_then(|ran| cannot_start(ran, &[]))
            }
            Found::Known(setup, checks) => {
                trial.setup = trial.setup.take().or(setup);
                trial.checks = checks;
                None
            }
            Found::Checks(setup, ran) => {
                trial.setup = trial.setup.take().or(setup);
                trial.checks = ran.iter().map(|ran| ran.result.clone()).collect();
                // A program may be missing only because an earlier command failed to build it.
                ran.iter().find(|ran| ran.result.failed()).and_then(|ran| cannot_start(ran, runners))
            }
        };
        trial.obstacle = trial.obstacle.take().or(obstacle);
        Ok(())
    }
}

fn try_checks(
    context: &JobContext,
    permit: &Permit,
    job: &TrialJob,
    launched: &dyn Fn(),
) -> Result<Found, Failure> {
    let base_tree = context.base_tree()?;
    let copies = context.copies(permit, &[], None)?;
    let subject =
        if job.suggested { copies.shared_subject(base_tree)? } else { copies.subject(base_tree)? };
    let install = job.suite.install.as_deref();
    let setup = match copies.install(install, subject.view, &mut copies.lease_for(&subject)?, "setup")? {
        Ok(install) => install.map(|install| install.result().clone()),
        Err(failed) => {
            context.report_lacked(
                context.objects.readable(base_tree)?,
                &copies.filter,
                &failed.output,
                &[],
            )?;
            return Ok(Found::SetupFailed(failed));
        }
    };
    // A trial that the person asks for is always made afresh.
    if context.belongs_to_a_run()
        && !job.suggested
        && let Some(checks) = context.passed_lately(permit, &job.suite, base_tree)?
    {
        return Ok(Found::Known(setup, checks));
    }
    let ran = match job.suggested {
        true => copies.run_suite(&job.suite, &subject, MAIN, &Regardless(launched))?,
        false => copies.try_suite(&job.suite, base_tree, launched)?.to_vec(),
    };
    Ok(Found::Checks(setup, ran))
}

fn try_hooks(
    context: &JobContext,
    permit: &Permit,
    job: &TrialJob,
    launched: &dyn Fn(),
) -> Result<Found, Failure> {
    let hooks = Hooks::of(&context.checkout, &context.objects.source.config)?;
    let Some((hooks, message)) = hooks.zip(job.hook_message.as_ref()) else { return Ok(Found::Hooks(None)) };
    let base_tree = context.base_tree()?;
    let draft = Draft { onto: base_tree, tree: base_tree, message };
    Ok(match context.copies(permit, &[], None)?.run_hooks(&hooks, &job.suite, &draft, "hooks", launched)? {
        Ok(hooked) => Found::Hooks(Some(hooked.ran)),
        Err(failed) => Found::SetupFailed(failed),
    })
}

/// `runners` are those that it ran on, if any.
fn cannot_start(ran: &Ran, runners: &[String]) -> Option<Failure> {
    let program = ran.missing_program()?;
    let message =
        text!("{program} was not found, so this cannot start: {command}", command = ran.result.command);
    let hint = match runners {
        [] => text!("Install it, or correct the project's commands in Settings, then try again."),
        _ => text!(
            "This run uses {runners}. Install it there, or correct the project's commands in Settings, then try again.",
            runners = runners.join(", ")
        ),
    };
    Some(Failure::new(FailureCategory::Environment, FailureCode::CannotStart, message).hint(hint))
}

/// Whether the program that a command opens with is installed, as far as can be told without running it.
fn program_exists(command: &str) -> bool {
    let first = command.split_whitespace().next().unwrap_or_default();
    let is_name = first.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '-' | '_' | '.'));
    !is_name || SHELL_WORDS.contains(&first) || Host::current().find_tool(first).is_some()
}
