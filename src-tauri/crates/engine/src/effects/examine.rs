//! Holds a revision against its terms: first what can be read, and only if that passes, the commands.

use std::cell::{OnceCell, RefCell};

use git2::{Oid, Repository};
use nodgate_core::graph::{Cause, Exam, Files, Found, Mark, paths};
use nodgate_core::run::{Check, Checked, MISSING_CONTEXT, Outcome, TaskSpec};
use nodgate_protocol::{CheckResult, Failure, FailureCategory, Proof, Verdict, t};

use super::JobContext;
use crate::consent::attach;
use crate::error::{EngineError, EngineResult};
use crate::git::tree;
use crate::process::{Ending, MAIN, ProcessState};

/// The exit code of a shell that cannot find a program.
const NOT_FOUND: i32 = 127;

struct ExaminedTree<'a> {
    repo: &'a Repository,
    id: Oid,
    paths: OnceCell<Vec<String>>,
    /// A tree that cannot be read says nothing of the work, so this ends the examination.
    error: RefCell<Option<EngineError>>,
}

impl ExaminedTree<'_> {
    fn keep_fault<T>(&self, result: EngineResult<T>) -> Option<T> {
        result.map_err(|error| self.error.replace(Some(error))).ok()
    }
}

impl Files for ExaminedTree<'_> {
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
    pub(super) fn examine(&self, check: &Check, exam: &Exam) -> Result<Outcome, Failure> {
        let permit = self.permit(&check.grant)?;
        let (before, after) = self.objects.patch(&check.revision)?;
        let open = |id| -> EngineResult<ExaminedTree> {
            let granted = exam.attachments.iter().filter(|path| permit.covers_attachment(path));
            let attached = attach(&self.checkout, &self.objects, id, granted)?.0;
            let id = self.project.view(&self.objects, attached, &permit.filter(), &[])?.tree;
            Ok(ExaminedTree { repo: &self.objects, id, paths: OnceCell::new(), error: RefCell::default() })
        };
        let old = open(before)?;
        let new = open(after)?;
        let mut marks = exam.mark(&old, &new);
        if let Some(error) = old.error.take().or(new.error.take()) {
            return Err(error.into());
        }
        if check.commands.is_empty() || marks.iter().any(|mark| mark.proof.verdict == Verdict::Fail) {
            return Ok(Outcome::Examined { marks, checked: Checked::default() });
        }

        let checked = self.check(&check.suite(), after, None, MAIN)?;
        let stopped_at = checked.results.last().filter(|last| last.failed());
        if let Some(setup) = stopped_at.filter(|last| !check.commands.contains(&last.command)) {
            let cause = if exam.changed.is_empty() { Cause::Environment } else { Cause::Circumstance };
            let detail = t!("The set-up command failed: {command}", command = setup.command);
            marks
                .push(Mark { proof: Proof { check: "setup".into(), verdict: Verdict::Fail, detail }, cause });
        }
        for template in &exam.terms.templates {
            let commands = exam.terms.commands_of(template, &exam.checks);
            let ran = |command: &&String| checked.results.iter().find(|result| result.command == **command);
            let results: Vec<_> = commands.iter().filter_map(ran).collect();
            let (verdict, detail, cause) =
                match results.iter().filter(|result| !result.passed).max_by_key(|result| result.failed()) {
                    Some(failed) => self.rule_on_failure(failed, exam),
                    None if commands.is_empty() => continue,
                    None if results.len() < commands.len() => {
                        (Verdict::Inconclusive, t!("{template} was not reached."), Cause::Circumstance)
                    }
                    None => (
                        Verdict::Pass,
                        t!(
                            "This succeeded: {commands}",
                            commands = commands.iter().map(|own| own.as_str()).collect::<Vec<_>>().join(", ")
                        ),
                        Cause::Worker,
                    ),
                };
            marks.push(Mark { proof: Proof { check: template.to_string(), verdict, detail }, cause });
        }
        Ok(Outcome::Examined { marks, checked })
    }

    fn rule_on_failure(&self, failed: &CheckResult, exam: &Exam) -> (Verdict, String, Cause) {
        let process = failed.job.as_str().split_once('.').map_or(MAIN, |(_, process)| process);
        let ending =
            if let ProcessState::Finished(exit) = self.state(process) { Some(exit.ending) } else { None };
        let command = &failed.command;
        match ending {
            _ if !failed.failed() => {
                (Verdict::Inconclusive, format!("{}: {command}", failed.outcome()), Cause::Circumstance)
            }
            Some(Ending::TimedOut | Ending::Silent) => {
                (Verdict::Inconclusive, t!("This ran out of time: {command}"), Cause::Circumstance)
            }
            Some(Ending::Code(NOT_FOUND)) => {
                (Verdict::Fail, t!("A program was not found for: {command}"), Cause::Environment)
            }
            _ => {
                let cause = if exam.writes.is_some() { Cause::Worker } else { Cause::Circumstance };
                (Verdict::Fail, t!("The check failed: {command}"), cause)
            }
        }
    }

    /// A task does not start without the files that it is to work from.
    pub(super) fn require_inputs(&self, task: &TaskSpec, view: Oid) -> Result<(), Failure> {
        for input in
            task.terms.iter().flat_map(|terms| &terms.inputs).filter(|input| *input != paths::EVERYTHING)
        {
            if tree::find(&self.objects, view, input)?.is_none() {
                let message = t!("It is to work from {input}, which is not there or is not shared.");
                let failure = Failure::new(FailureCategory::Environment, MISSING_CONTEXT, message);
                return Err(failure
                    .hint(t!("Put the file in the project and try again, or add it as a context pack.")));
            }
        }
        Ok(())
    }
}
