//! The trial: set-up, commit hooks and checks on the untouched branch. It finds what cannot even start before an
//! agent is paid for, and its failures are later known to be the branch's.

use std::cell::RefCell;
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use nodgate_core::run::{Input, Origin, Outcome, Source, Suite, TrialJob};
use nodgate_protocol::methods::{Handle, ProjectTrial};
use nodgate_protocol::*;

use super::check::Regardless;
use super::commands::Ran;
use super::commit_hooks::Draft;
use super::{Bench, MAIN, Switch, interrupted};
use crate::consent::Permit;
use crate::git::Hooks;
use crate::sandbox::Host;
use crate::{Engine, projects, workspace};

/// A command that has run for this long has started.
const GRACE: Duration = Duration::from_secs(2);
const LOOK_AGAIN: Duration = Duration::from_millis(100);
const SHELL_WORDS: [&str; 12] =
    ["cd", "set", "export", "source", ".", "if", "for", "while", "case", "exec", "exit", "unset"];

/// What one of the two parts of a trial found.
enum Found {
    Hooks(Option<Ran>),
    Checks(Option<CheckResult>, Vec<Ran>),
    SetupFailed(Ran),
}

type Part = fn(&Bench, &Permit, &TrialJob, &dyn Fn()) -> Result<Found, Failure>;

impl Bench<'_> {
    pub(super) fn trial_of_run(&self, job: &TrialJob) -> Result<Outcome, Failure> {
        let mut permit = Permit::obtain(self.engine, &job.suite.grant)?;
        if job.suggested {
            // They get no more than the agent that wrote them had, and no token.
            permit = permit.for_suggestion(&job.suite);
        }
        let started = || {
            self.engine.apply(self.run, Input::TrialStarted { job: self.job.clone() }).ok();
        };
        self.trial(&permit, job, &started).map(|trial| Outcome::Tried(Box::new(trial)))
    }

    /// `started` is called if everything has started and some of it is still running.
    fn trial(&self, permit: &Permit, job: &TrialJob, started: &dyn Fn()) -> Result<Trial, Failure> {
        // Under the last daemon its two parts had a folder each, and there is no telling which was whose.
        if job.hook_message.is_some() && self.switch.processes().next().is_some() {
            return Err(interrupted());
        }
        self.switch.await_processes();
        let mut parts: Vec<Part> = vec![try_checks];
        parts.extend(job.hook_message.as_ref().map(|_| try_hooks as Part));
        let launches: Vec<_> = parts.iter().map(|_| OnceLock::new()).collect();
        let (sender, receiver) = mpsc::channel();
        let mut trial = Trial::default();
        std::thread::scope(|scope| {
            for (number, (part, launch)) in parts.iter().zip(&launches).enumerate() {
                let sender = sender.clone();
                let Self { engine, run, job: id, switch, origin, keep, .. } = self;
                scope.spawn(move || {
                    let returned = RefCell::default();
                    let bench = Bench::with(engine, run, id, switch, &returned, origin.clone(), keep.clone());
                    let launched = || _ = launch.set(Instant::now());
                    let found =
                        bench.map_err(Failure::from).and_then(|bench| part(&bench, permit, job, &launched));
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
        let obstacle = match found {
            Found::SetupFailed(ran) => {
                trial.setup = Some(ran.result.clone());
                trial.obstacle = Some(cannot_start(&ran).map_or_else(|| self.setup_failure(&ran), Ok)?);
                None
            }
            Found::Hooks(ran) => {
                trial.hooks = ran.as_ref().map(|ran| ran.result.clone());
                ran.as_ref().and_then(cannot_start)
            }
            Found::Checks(setup, ran) => {
                trial.setup = trial.setup.take().or(setup);
                trial.checks = ran.iter().map(|ran| ran.result.clone()).collect();
                // A program may be missing only because an earlier command failed to build it.
                ran.iter().find(|ran| ran.result.failed()).and_then(cannot_start)
            }
        };
        trial.obstacle = trial.obstacle.take().or(obstacle);
        Ok(())
    }
}

fn try_checks(bench: &Bench, permit: &Permit, job: &TrialJob, launched: &dyn Fn()) -> Result<Found, Failure> {
    let copies = bench.copies(permit, &[], None)?;
    let ground = bench.ground()?;
    let subject = if job.suggested { copies.shared_subject(ground)? } else { copies.subject(ground)? };
    let install = job.suite.install.as_deref();
    let setup = match copies.install(install, subject.view, &mut copies.lease_for(&subject)?, "setup")? {
        Ok(install) => install.map(|install| install.result().clone()),
        Err(failed) => return Ok(Found::SetupFailed(failed)),
    };
    let ran = match job.suggested {
        true => copies.run_suite(&job.suite, &subject, MAIN, &Regardless(launched))?,
        false => copies.try_suite(&job.suite, ground, launched)?.to_vec(),
    };
    Ok(Found::Checks(setup, ran))
}

fn try_hooks(bench: &Bench, permit: &Permit, job: &TrialJob, launched: &dyn Fn()) -> Result<Found, Failure> {
    let hooks = Hooks::of(&bench.checkout, &bench.vault.source.config)?;
    let Some((hooks, message)) = hooks.zip(job.hook_message.as_ref()) else { return Ok(Found::Hooks(None)) };
    let ground = bench.ground()?;
    let draft = Draft { onto: ground, tree: ground, message };
    Ok(match bench.copies(permit, &[], None)?.run_hooks(&hooks, &job.suite, &draft, "hooks", launched)? {
        Ok(hooked) => Found::Hooks(Some(hooked.ran)),
        Err(failed) => Found::SetupFailed(failed),
    })
}

fn cannot_start(ran: &Ran) -> Option<Failure> {
    let program = ran.missing_program()?;
    let message =
        t!("{program} was not found, so this cannot start: {command}", command = ran.result.command);
    let hint = t!("Install it, or correct the project's commands in Settings, then try again.");
    Some(Failure::new(FailureCategory::Environment, "cannot_start", message).hint(hint))
}

/// Whether the program that a command opens with is installed, as far as can be told without running it.
fn program_exists(command: &str) -> bool {
    let first = command.split_whitespace().next().unwrap_or_default();
    let is_name = first.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '-' | '_' | '.'));
    !is_name || SHELL_WORDS.contains(&first) || Host::current().find_tool(first).is_some()
}

impl Handle<ProjectTrial> for Engine {
    fn handle(&self, ProjectTrial { project }: ProjectTrial) -> Result<Trial> {
        let site = self.site(&project)?;
        let checkout = site.checkout()?;
        let branch = checkout.branch_for_run()?;
        let hooks = site.reread_git(&checkout).and_then(|source| Hooks::of(&checkout, &source.config))?;
        let (commands, config) = site.commands()?;
        let job = TrialJob {
            suite: Suite {
                grant: "".into(),
                commands: projects::checks(&commands, &config),
                network: config.ci.network,
                install: super::with_hooks_installed(commands.setup, hooks.as_ref(), site.root()),
                demands: Vec::new(),
            },
            hook_message: hooks.is_some().then(|| checkout.convention(&branch).trial_message()),
            suggested: false,
        };
        let permit = Permit::for_trial(self, &site, &job.suite, hooks.as_ref(), commands.environment)?;
        let origin = Origin::new(project.clone(), Source::Given { title: String::new() }, branch);

        // Only the latest one's logs are kept.
        let prefix = format!("trial-{project}-");
        for earlier in self.home.private().join("jobs").read_dir().into_iter().flatten().flatten() {
            let name = earlier.file_name().to_string_lossy().into_owned();
            if name.starts_with(&prefix) && !self.is_running(&name.into()) {
                Switch::new(earlier.path()).sweep();
                workspace::remove(&earlier.path()).context("remove an earlier trial's logs")?;
            }
        }
        let id = JobId::from(format!("{prefix}{}", crate::now()));
        let (sender, receiver) = mpsc::channel();
        self.spawn(&id.clone(), move |engine, switch| {
            let returned = RefCell::default();
            let run = id.as_str().into();
            let bench = Bench::with(engine, &run, &id, switch, &returned, origin, config.workspace.keep);
            sender
                .send(bench.map_err(Failure::from).and_then(|bench| bench.trial(&permit, &job, &|| ())))
                .ok();
        });
        let trial = receiver.recv().context("try the project's commands")?;
        Ok(trial.unwrap_or_else(|failure| Trial { obstacle: Some(failure), ..Trial::default() }))
    }
}
