//! Running the project's checks once, in order, on a clean checkout.
//!
//! They get the whole tree, in folders that no agent works in. Code that an agent wrote can print whatever it can
//! read, so when that tree holds withheld content, their output is for the person alone.

use std::sync::Arc;

use git2::Oid;
use nodgate_core::check_output;
use nodgate_core::run::Suite;
use nodgate_protocol::{CheckRemark, CheckResult, Failure, FailureCategory, FailureCode, HostRequest, text};

use super::copies::{Copies, Form};
use super::cores::Core;
use super::{JobContext, interrupted, transcript};
use crate::error::EngineResult;
use crate::git::tree;
use crate::process::remote::Purpose;
use crate::process::sandbox::NetworkPolicy;
use crate::process::{Ending, Exit};
use crate::removal;
use crate::workspace::{BuildCaches, Contents, Install, Lease};

/// How much of a command's output is read for what its exit code does not say.
const OUTPUT_BYTES: usize = 512 << 10;

/// A command that has run.
#[derive(Clone)]
pub(crate) struct Ran {
    pub process: String,
    pub result: CheckResult,
    pub ending: Ending,
    /// The end of what it printed.
    pub output: String,
    /// The hosts that it was refused, if it failed.
    pub wanted_hosts: Vec<HostRequest>,
}

impl Ran {
    /// The program that it lacked, if it could not even start.
    pub fn missing_program(&self) -> Option<String> {
        let code = if let Ending::Code(code) = self.ending { Some(code) } else { None };
        check_output::cannot_start(&self.output, code).filter(|_| self.result.failed())
    }
}

/// A tree as a check gets it.
pub(super) struct Subject {
    pub form: Form,
    /// What set-up gets of it.
    pub view: Form,
    /// The person's uncommitted set-up files that join it.
    extras: Vec<String>,
    pub is_private: bool,
}

/// What a caller has to say while the commands run.
pub(super) trait Progress {
    fn launched(&self) {}

    /// Whether the next command runs although this one failed.
    fn goes_past(&self, failed: &mut Ran) -> bool;
}

impl Copies<'_> {
    pub fn subject(&self, stored: Oid) -> EngineResult<Subject> {
        let form = self.context.whole(stored)?;
        let view = self.shared(stored)?;
        let extras = self.permit.choices().setup_files.clone();
        let is_private = form != view || !extras.is_empty() || !self.permit.reads().is_empty();
        Ok(Subject { form, view, extras, is_private })
    }

    /// A subject whose output agents may read.
    pub fn shared_subject(&self, stored: Oid) -> EngineResult<Subject> {
        let view = self.shared(stored)?;
        Ok(Subject { form: view, view, extras: Vec::new(), is_private: false })
    }

    pub fn contents_of(&self, subject: &Subject, install: Option<Arc<Install>>) -> Contents<'_> {
        Contents {
            build_caches: self.build_caches(subject.is_private),
            ..self.contents(subject.form, install)
        }
    }

    pub fn lease_for(&self, subject: &Subject) -> Result<Lease, Failure> {
        self.lease_on_runner(if subject.is_private { "private" } else { "check" }, subject.is_private)
    }

    /// A runner has slots in place of this computer's cores.
    pub fn take_core(&self, subject: &Subject) -> Result<Option<Core>, Failure> {
        let is_local = self.runners(subject.is_private)?.is_empty();
        is_local.then(|| Core::take(self.context.cancel_token).ok_or_else(interrupted)).transpose()
    }

    /// `name` is the first command's process, and the stem of the others'. If set-up fails, it is all that ran.
    pub fn run_suite(
        &self,
        suite: &Suite,
        subject: &Subject,
        name: &str,
        progress: &impl Progress,
    ) -> Result<Vec<Ran>, Failure> {
        let context = self.context;
        // Any other job waits for a trial that is making the first build, rather than repeat it.
        let turn = self.first_build_turn(suite, subject)?;
        let turn =
            turn.as_ref().map(|turn| context.cancel_token.lock(turn).ok_or_else(interrupted)).transpose()?;
        let may_make_it = context.is_trial && !context.runs_suggestion && !context.has_started(name);
        let first_build = turn.filter(|_| may_make_it && !self.has_first_build(subject));
        let _core = self.take_core(subject)?;
        let mut folder = None;
        let mut all = Vec::new();
        for (index, command) in suite.commands.iter().enumerate() {
            let process = if index == 0 { name.to_owned() } else { format!("{name}-{index}") };
            // The executor gets ready while the folder is filled.
            let reservation = context.reserve(&process)?;
            if folder.is_none() && reservation.is_some() {
                let folder = folder.insert(self.lease_for(subject)?);
                if index == 0 {
                    match self.install(
                        suite.install.as_deref(),
                        subject.view,
                        folder,
                        &format!("{name}-setup"),
                    )? {
                        Ok(install) => {
                            let mut contents = self.contents_of(subject, install);
                            if first_build.is_some() {
                                contents.build_caches = BuildCaches::None;
                            }
                            self.populate(subject, folder, &contents)?
                        }
                        Err(failed) => return Ok(vec![failed]),
                    }
                } else if !folder.inherited || folder.baseline(subject.form.files).is_none() {
                    // What the earlier commands made under the last daemon is gone.
                    return Err(interrupted());
                }
                folder.install(&self.installs());
            }
            if let Some(reservation) = reservation {
                let mut confinement = context.confinement(
                    folder.as_ref().ok_or_else(interrupted)?,
                    NetworkPolicy::from_flag(suite.network),
                );
                if index > 0 {
                    confinement.placement =
                        confinement.placement.map(|placement| placement.with(Purpose::FurtherCheck));
                }
                let spec =
                    self.permit.command(command, command, confinement, context.limits()?.check_seconds)?;
                context.start_process(reservation, &process, spec)?;
            }
            progress.launched();
            let mut ran = context.ran(process.clone(), command, &context.exit(&process)?)?;
            if check_output::ran_no_tests(&ran.output) {
                ran.result = CheckResult { passed: false, remark: Some(CheckRemark::NoTests), ..ran.result };
            }
            let goes_on = !ran.result.failed() || progress.goes_past(&mut ran);
            all.push(ran);
            if !goes_on {
                break;
            }
        }
        if let Some(folder) = &mut folder {
            self.remove_extras(subject, folder)?;
            first_build.map_or(Ok(()), |_turn| self.keep_first_build(subject, folder, &all))?;
        }
        Ok(all)
    }

    /// Makes the folder hold `contents` and the subject's set-up files.
    pub fn populate(&self, subject: &Subject, folder: &mut Lease, contents: &Contents) -> EngineResult<()> {
        folder.hold(&self.context.objects, contents)?;
        for path in self.extras(subject)? {
            let copy = removal::make_way(&folder.root(), path)?;
            if let Err(cause) = std::fs::copy(self.context.project.root().join(path), copy) {
                tracing::warn!(path, %cause, "could not copy a set-up file");
            }
        }
        Ok(())
    }

    /// The set-up files that the tree has a folder for and does not hold itself.
    fn extras<'s>(&self, subject: &'s Subject) -> EngineResult<Vec<&'s String>> {
        let find = |path| tree::find(&self.context.objects, subject.form.files, path);
        let mut extras = Vec::new();
        for path in &subject.extras {
            let folder = tree::parent(path);
            if (folder.is_empty() || find(folder)?.and_then(tree::Entry::tree).is_some())
                && find(path)?.is_none()
            {
                extras.push(path);
            }
        }
        Ok(extras)
    }

    /// They are secret, so they do not wait in the folder for its next job.
    pub fn remove_extras(&self, subject: &Subject, folder: &Lease) -> EngineResult<()> {
        for path in self.extras(subject)? {
            removal::make_way(&folder.root(), path)?;
        }
        Ok(())
    }
}

impl JobContext<'_> {
    /// A sandbox that could not be started says nothing about the patch.
    pub(super) fn ran(&self, process: String, command: &str, exit: &Exit) -> Result<Ran, Failure> {
        if let Ending::NotStarted(reason) = &exit.ending {
            let message = text!("{command} could not start. {reason}");
            return Err(Failure::new(FailureCategory::Environment, FailureCode::NotStarted, message));
        }
        let result = CheckResult {
            command: command.to_owned(),
            passed: exit.succeeded(),
            duration_ms: exit.duration_ms,
            job: transcript::id(self.job, &process),
            remark: None,
        };
        let output = self.output(&process, OUTPUT_BYTES)?;
        let wanted_hosts = self.note_connections(&process, command, exit)?;
        // A trial asks about its set-up itself, and holds the run until it has its answer.
        if !(self.is_trial && process.ends_with("setup")) {
            self.ask_about(&wanted_hosts);
        }
        Ok(Ran { process, result, ending: exit.ending.clone(), output, wanted_hosts })
    }
}
