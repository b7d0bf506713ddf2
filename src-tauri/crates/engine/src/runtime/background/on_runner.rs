//! A background job on a runner.
//!
//! A container and this computer's Slurm see the person's own files. A host is sent the branch as last committed, and of
//! that only what agents could see. It gets none of the caller's variables.

use std::collections::BTreeMap;
use std::time::Duration;

use nodgate_core::background::{BackgroundJob, spec};
use nodgate_core::consent::Filter;
use nodgate_protocol::*;

use super::main_process;
use crate::error::EngineResult;
use crate::process::remote::{LongJob, LongJobFiles, Runner};
use crate::process::{self, Markers, ProcessState, UnconfinedCommand};
use crate::projects::ProjectContext;
use crate::runners::{self, images, trial};
use crate::runtime::Engine;
use crate::workspace;

fn sees_this_computer(config: &RunnerConfig) -> bool {
    config.kind == RunnerKind::Slurm && config.host.is_none()
}

fn shared_files(project: &ProjectContext) -> EngineResult<(crate::git::ObjectStore, git2::Oid)> {
    let checkout = project.checkout()?;
    let objects = project.objects(&checkout)?;
    let tree = objects.tree_of(checkout.tip(&checkout.branch_for_run()?)?)?;
    let (unticked, private) = project.unticked(&objects, tree)?;
    let excluded = unticked.into_iter().chain(private.into_iter().map(|file| file.path)).collect();
    let filter = Filter { excluded, ignored: project.ignored()?, ..Filter::default() };
    let files = project.view(&objects, tree, &filter, &[])?.tree;
    Ok((objects, files))
}

impl Engine {
    /// The job's runner, if it names one, once that has answered. Also fits `command` to it.
    pub(super) fn runner_for(
        &self,
        project: &ProjectContext,
        spec: &BackgroundJobSpec,
        command: &mut UnconfinedCommand,
    ) -> EngineResult<Option<Runner>> {
        let Some(id) = &spec.runner else { return Ok(None) };
        let config = runners::one_named(&self.home, id)?;
        let refused = |message, hint| Err(Error::new(ErrorCode::BadUsage, message).hint(hint).into());
        let has_files = !spec.logs.is_empty() || spec.success_file.is_some() || spec.failure_file.is_some();
        if has_files && !sees_this_computer(&config) && config.kind != RunnerKind::Container {
            return refused(
                text!("Log files and marker files cannot be watched on {id}."),
                text!("Have the job print its log, and end with an exit code."),
            );
        }
        command.argv =
            if spec.shell { process::shell_on_runner(&spec.command) } else { spec::words(&spec.command)? };
        if !sees_this_computer(&config) {
            let Ok(folder) = command.folder.strip_prefix(project.root()) else {
                return refused(
                    text!("{id} gets no folder outside the project."),
                    text!("Name a path in the project."),
                );
            };
            command.folder = folder.to_string_lossy().replace('\\', "/").into();
            command.env.retain(|name, _| name == "PYTHONUNBUFFERED");
        }
        let link = trial::link(&self.home, &config);
        if config.kind != RunnerKind::Container {
            trial::of_host(&link)?;
            return Ok(Some(link.runner));
        }
        let (objects, files) = shared_files(project)?;
        Ok(Some(Runner { container: Some(images::of_project(&link, &objects, files)?), ..link.runner }))
    }

    pub(super) fn long_job(
        &self,
        project: &ProjectContext,
        job: &BackgroundJob,
        runner: Runner,
    ) -> EngineResult<LongJob> {
        let files = if sees_this_computer(&runner.config) {
            LongJobFiles::InPlace
        } else if runner.container.is_some() {
            LongJobFiles::Below(project.root().into())
        } else {
            let (objects, files) = shared_files(project)?;
            let folder = process::local::scratch(&self.home, &main_process(&job.id));
            workspace::files::export(&objects, files, &folder)?;
            LongJobFiles::Below(folder)
        };
        Ok(LongJob { runner, started_at: job.started_at, files })
    }

    /// Gives a job a new supervisor if its last one died, as with this computer. The runner still has all its output,
    /// and nothing here can start it again. Returns whether it did.
    pub(super) fn pick_up(&self, job: &BackgroundJob) -> Result<bool> {
        let process = main_process(&job.id);
        let Some(id) =
            job.spec.runner.as_ref().filter(|_| self.executor().state(&process) == ProcessState::Interrupted)
        else {
            return Ok(false);
        };
        let runner = Runner::new(runners::one_named(&self.home, id)?, &self.home.private());
        if runner.config.is_on_this_computer() {
            return Ok(false);
        }
        self.executor().remove(&process).context("pick up a job")?;
        self.executor().reserve(&process)?.start_unconfined(UnconfinedCommand {
            argv: Vec::new(),
            folder: job.spec.folder.clone().into(),
            env: BTreeMap::new(),
            deadline: Duration::MAX,
            markers: Markers::new(None, None),
            on_runner: Some(LongJob { runner, started_at: job.started_at, files: LongJobFiles::Sent }),
        })?;
        Ok(true)
    }
}
