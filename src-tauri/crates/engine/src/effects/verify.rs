//! Holds a revision against its verifiers: first what can be read, and only if that passes, the commands.

use std::cell::{OnceCell, RefCell};

use git2::{Oid, Repository};
use nodgate_core::paths;
use nodgate_core::run::{Check, Checked, Outcome, TaskSpec};
use nodgate_core::verification::{Cause, Files, Found, Verification, VerifierResult};
use nodgate_protocol::{CheckResult, Failure, FailureCategory, FailureCode, Proof, Text, Verdict, text};

use super::JobContext;
use crate::consent::attach;
use crate::error::{EngineError, EngineResult};
use crate::git::tree;
use crate::process::{Ending, MAIN, ProcessState};

/// The exit code of a shell that cannot find a program.
const NOT_FOUND: i32 = 127;

struct VerifiedTree<'a> {
    repo: &'a Repository,
    id: Oid,
    paths: OnceCell<Vec<String>>,
    /// A tree that cannot be read says nothing of the work, so this ends the verification.
    error: RefCell<Option<EngineError>>,
}

impl VerifiedTree<'_> {
    fn keep_fault<T>(&self, result: EngineResult<T>) -> Option<T> {
        result.map_err(|error| self.error.replace(Some(error))).ok()
    }
}

impl Files for VerifiedTree<'_> {
    fn find(&self, path: &str) -> Found {
        let found = || match tree::find(self.repo, self.id, path)? {
            None => Ok(Found::Nothing),
            Some(entry) if entry.tree().is_some() => Ok(Found::Folder),
            Some(entry) => Ok(Found::File(self.repo.find_blob(entry.id)?.content().into())),
        };
        if path == paths::EVERYTHING {
            Found::Folder
        } else {
            self.keep_fault(found()).unwrap_or(Found::Nothing)
        }
    }

    fn ending_in(&self, tail: &str) -> Vec<String> {
        let all = || {
            self.keep_fault(tree::changes(self.repo, None, Some(self.id)))
                .into_iter()
                .flatten()
                .map(|file| file.path)
                .collect()
        };
        let tail = format!("/{tail}");
        self.paths.get_or_init(all).iter().filter(|path| path.ends_with(&tail)).cloned().collect()
    }
}

impl JobContext<'_> {
    pub(super) fn verify(&self, check: &Check, verification: &Verification) -> Result<Outcome, Failure> {
        let permit = self.permit(&check.grant)?;
        let (before, after) = self.objects.patch(&check.revision)?;
        let filter = self.filter(&permit)?;
        let open = |id| -> EngineResult<VerifiedTree> {
            let granted = verification.attachments.iter().filter(|path| permit.covers_attachment(path));
            let attached = attach(&self.checkout, &self.objects, id, granted)?.0;
            let id = self.project.view(&self.objects, attached, &filter, &[])?.tree;
            Ok(VerifiedTree { repo: &self.objects, id, paths: OnceCell::new(), error: RefCell::default() })
        };
        let old = open(before)?;
        let new = open(after)?;
        let mut verifiers = verification.verify(&old, &new);
        if let Some(error) = old.error.take().or(new.error.take()) {
            return Err(error.into());
        }
        if check.commands.is_empty() || verifiers.iter().any(|result| result.proof.verdict == Verdict::Fail) {
            return Ok(Outcome::Checked(Checked { verifiers, ..Checked::default() }));
        }

        let checked = self.check(&check.suite(), after, None, MAIN)?;
        let stopped_at = checked.results.last().filter(|last| last.failed());
        if let Some(setup) = stopped_at.filter(|last| !check.commands.contains(&last.command)) {
            let cause =
                if verification.changed.is_empty() { Cause::Environment } else { Cause::Circumstance };
            let detail = text!("The set-up command failed: {command}", command = setup.command);
            verifiers.push(VerifierResult {
                proof: Proof { check: "setup".into(), verdict: Verdict::Fail, detail },
                cause,
            });
        }
        for template in &verification.verifiers.templates {
            let commands = verification.verifiers.commands_of(template, &verification.checks);
            let ran = |command: &&String| checked.results.iter().find(|result| result.command == **command);
            let results: Vec<_> = commands.iter().filter_map(ran).collect();
            let (verdict, detail, cause) =
                match results.iter().filter(|result| !result.passed).max_by_key(|result| result.failed()) {
                    Some(failed) => self.rule_on_failure(failed, verification),
                    None if commands.is_empty() => continue,
                    None if results.len() < commands.len() => {
                        (Verdict::Inconclusive, text!("{template} was not reached."), Cause::Circumstance)
                    }
                    None => (
                        Verdict::Pass,
                        text!(
                            "This succeeded: {commands}",
                            commands = commands.iter().map(|own| own.as_str()).collect::<Vec<_>>().join(", ")
                        ),
                        Cause::Worker,
                    ),
                };
            verifiers.push(VerifierResult {
                proof: Proof { check: template.to_string(), verdict, detail },
                cause,
            });
        }
        Ok(Outcome::Checked(Checked { verifiers, ..checked }))
    }

    fn rule_on_failure(&self, failed: &CheckResult, verification: &Verification) -> (Verdict, Text, Cause) {
        let process = failed.job.as_str().split_once('.').map_or(MAIN, |(_, process)| process);
        let ending =
            if let ProcessState::Finished(exit) = self.state(process) { Some(exit.ending) } else { None };
        let command = &failed.command;
        match ending {
            _ if !failed.failed() => (
                Verdict::Inconclusive,
                Text::join([failed.outcome(), command.into()], ": "),
                Cause::Circumstance,
            ),
            Some(Ending::TimedOut | Ending::Silent) => {
                (Verdict::Inconclusive, text!("This ran out of time: {command}"), Cause::Circumstance)
            }
            Some(Ending::Code(NOT_FOUND)) => {
                (Verdict::Fail, text!("A program was not found for: {command}"), Cause::Environment)
            }
            _ => {
                let cause = if verification.writes.is_some() { Cause::Worker } else { Cause::Circumstance };
                (Verdict::Fail, text!("The change did not pass the project's check: {command}"), cause)
            }
        }
    }

    /// A task does not start without the files that it is to work from.
    pub(super) fn require_inputs(&self, task: &TaskSpec, view: Oid) -> Result<(), Failure> {
        for input in task.inputs.iter().filter(|input| *input != paths::EVERYTHING) {
            if tree::find(&self.objects, view, input)?.is_none() {
                let message = text!("It is to work from {input}, which is not there or is not shared.");
                let failure =
                    Failure::new(FailureCategory::Environment, FailureCode::MissingContext, message);
                return Err(failure
                    .hint(text!("Put the file in the project and try again, or add it as a context pack.")));
            }
        }
        Ok(())
    }
}
