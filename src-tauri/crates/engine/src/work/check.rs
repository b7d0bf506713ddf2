//! Running the project's commands on a tree.
//!
//! Checks get the full tree, in folders that no agent works in. Code that an agent wrote can print
//! whatever it can read, so when that tree holds withheld content its output is for the person alone,
//! and the agent gets the output of a second run on its own view.

use git2::Oid;
use nodgate_core::run::{Check, Checked, Outcome};
use nodgate_protocol::{CheckResult, CommitId, Failure, FailureCategory, t};

use super::cores::Core;
use super::{Bench, MAIN, interrupted, transcript};
use crate::consent::Permit;
use crate::fault::Fallible;
use crate::git::tree;
use crate::jobs::{self, Exit};
use crate::records;
use crate::workspace::Lease;

const FEEDBACK_BYTES: usize = 12 << 10;
/// How many passed trees of a project are kept in mind.
const REMEMBERED: usize = 1000;
const OUTPUT_WITHHELD: &str = "It passes on the files that you have, and fails on the full project, whose output cannot be shown to you.";

/// A command that has run.
pub(super) struct Ran {
    pub process: String,
    pub result: CheckResult,
}

/// A tree as a check gets it.
pub(super) struct Subject {
    pub full: Oid,
    pub view: Oid,
    /// The part of the view that agents get.
    shown: Oid,
    /// The person's uncommitted set-up files that join it.
    pub extras: Vec<String>,
}

impl Subject {
    pub fn is_private(&self) -> bool {
        self.full != self.shown || !self.extras.is_empty()
    }
}

impl Bench<'_> {
    pub(super) fn subject(&self, permit: &Permit, full: Oid) -> Fallible<(Subject, Lease)> {
        let view = self.site.sharing().view(&self.vault, full, &permit.filter())?.tree;
        let shown = tree::only(&self.vault, view, permit.reads())?;
        let subject = Subject { full, view, shown, extras: permit.choices().setup_files.clone() };
        let (kind, reach) = if subject.is_private() {
            ("private", records::digest(&subject.extras)?)
        } else {
            ("check", permit.reach()?)
        };
        Ok((subject, self.lease(kind, &reach)?))
    }

    pub(super) fn check_revision(&self, check: &Check) -> Result<Outcome, Failure> {
        self.check(check, self.vault.patch(&check.revision)?.1, MAIN).map(Outcome::Checked)
    }

    pub(super) fn verify(&self, check: &Check, passed: Option<&CommitId>) -> Result<Outcome, Failure> {
        let ground = self.ground()?;
        if passed.map(|commit| self.vault.tree_of(commit.as_str().parse()?)).transpose()? == Some(ground) {
            return Ok(Outcome::Over);
        }
        self.check(check, ground, &format!("check-{ground}")).map(Outcome::Checked)
    }

    /// `name` is the first command's process, and the stem of the others'.
    pub(super) fn check(&self, check: &Check, tree: Oid, name: &str) -> Result<Checked, Failure> {
        let permit = Permit::obtain(self.engine, &check.grant)?;
        // The person can change a set-up file at any time, so a result that rests on one is not kept.
        let key =
            records::digest(&(self.run, tree.to_string(), &check.commands, &check.install, check.network))?;
        let key = permit.choices().setup_files.is_empty().then_some(key);
        if let Some(results) = key.as_ref().and_then(|key| self.site.passed.lock().get(key).cloned()) {
            return Ok(Checked { results, output: String::new() });
        }
        let _core = Core::take(self.switch).ok_or_else(interrupted)?;
        let (subject, mut folder) = self.subject(&permit, tree)?;
        let ran = self.run_commands(&permit, check, &subject, &mut folder, name)?;
        drop(folder);

        let failed =
            |ran: &[Ran]| ran.last().filter(|last| !last.result.passed).map(|last| self.path(&last.process));
        let mut readable = failed(&ran);
        if readable.is_some() && subject.is_private() {
            let shown = subject.shown;
            let shared = Subject { full: shown, view: shown, shown, extras: Vec::new() };
            // A part of a project cannot be set up.
            let check =
                &Check { install: check.install.clone().filter(|_| shown == subject.view), ..check.clone() };
            let mut folder = self.lease("check", &permit.reach()?)?;
            readable = failed(&self.run_commands(
                &permit,
                check,
                &shared,
                &mut folder,
                &format!("{name}-shared"),
            )?);
        }
        let output = match (failed(&ran), readable) {
            (None, _) => String::new(),
            (Some(_), Some(process)) => jobs::tail(&process, FEEDBACK_BYTES)?,
            (Some(_), None) => OUTPUT_WITHHELD.to_owned(),
        };
        let results: Vec<_> = ran.into_iter().map(|ran| ran.result).collect();
        if let Some(key) = key.filter(|_| results.iter().all(|result| result.passed)) {
            let mut passed = self.site.passed.lock();
            if passed.len() >= REMEMBERED {
                passed.clear();
            }
            passed.insert(key, results.clone());
        }
        Ok(Checked { results, output })
    }

    /// Stops at the first command that fails.
    fn run_commands(
        &self,
        permit: &Permit,
        check: &Check,
        subject: &Subject,
        folder: &mut Lease,
        name: &str,
    ) -> Result<Vec<Ran>, Failure> {
        let mut ran = Vec::new();
        for (index, command) in check.commands.iter().enumerate() {
            let process = if index == 0 { name.to_owned() } else { format!("{name}-{index}") };
            if !self.has_started(&process)
                && let Some(failed) = self.furnish(permit, check, subject, folder, &process)?
            {
                ran.push(failed);
                break;
            }
            let exit = self.process(&process, || {
                permit.command(
                    command,
                    command,
                    self.confinement(folder, check.network),
                    self.limits()?.check_seconds,
                )
            });
            self.remove_extras(subject, folder)?;
            let exit = exit?;
            ran.push(self.ran(process, command, &exit)?);
            if !exit.succeeded() {
                break;
            }
        }
        Ok(ran)
    }

    /// A command that could not be started says nothing about the patch.
    pub(super) fn ran(&self, process: String, command: &str, exit: &Exit) -> Result<Ran, Failure> {
        if let jobs::Ending::NotStarted(reason) = &exit.ending {
            return Err(Failure::new(
                FailureCategory::Environment,
                "not_started",
                t!("{command} could not start. {reason}"),
            ));
        }
        let job = transcript::id(self.job, &process);
        let result = CheckResult {
            command: command.to_owned(),
            passed: exit.succeeded(),
            duration_ms: exit.duration_ms,
            job,
            remark: None,
        };
        Ok(Ran { process, result })
    }
}
