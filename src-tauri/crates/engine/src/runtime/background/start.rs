//! Starting a background job. Whatever can be known to be wrong is refused before anything is stored.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use nodgate_core::background::{BackgroundJob, End, Input, Traces, spec};
use nodgate_protocol::*;

use super::logs::{self, Log};
use super::main_process;
use crate::error::EngineResult;
use crate::process::sandbox::Host;
use crate::process::{self, Markers, Owner, UnconfinedCommand};
use crate::runtime::Engine;
use crate::store;

const MOST_RUNNING: usize = 256;

fn bad(message: String, hint: &str) -> Error {
    Error::new(ErrorCode::BadUsage, message).hint(hint)
}

/// The spec with every path absolute.
pub(crate) fn locate(root: &Path, mut spec: BackgroundJobSpec) -> Result<BackgroundJobSpec> {
    let folder = root.join(crate::projects::with_home(spec.folder.as_ref()));
    let folder = dunce::canonicalize(&folder).ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
        bad(
            t!("There is no folder {folder}.", folder = folder.display()),
            t!("Create it, or choose another."),
        )
    })?;
    spec.folder = folder.to_string_lossy().into_owned();
    for path in spec.logs.iter_mut().chain(&mut spec.success_file).chain(&mut spec.failure_file) {
        if path.trim().is_empty() {
            return Err(bad(
                t!("The name of a log or a marker file is empty.").into(),
                t!("Name it, or leave it out."),
            ));
        }
        *path = folder.join(&*path).components().collect::<std::path::PathBuf>().to_string_lossy().into();
    }
    if let Some(problem) = spec.logs.iter().find_map(|log| logs::problem(log.as_ref())) {
        return Err(bad(problem, t!("Name a text file that the job writes to. It need not exist yet.")));
    }
    if spec.success_file.is_some() && spec.success_file == spec.failure_file {
        return Err(bad(
            t!("The success file is also the failure file.").into(),
            t!("Give each a name of its own."),
        ));
    }
    Ok(spec)
}

fn argv(spec: &BackgroundJobSpec, env: &BTreeMap<String, String>) -> Result<Vec<String>> {
    if spec.shell {
        return Ok(process::shell(&spec.command));
    }
    let mut argv = spec::words(&spec.command)?;
    let program = which::which_in(&argv[0], env.get("PATH"), &spec.folder).map_err(|_| {
        let message = t!(
            "There is no program {program} that can be run.",
            program = nodgate_core::secrets::redact(&argv[0])
        );
        bad(message, t!("Check its spelling and that it is installed and executable, or give its full path."))
    })?;
    argv[0] = program.to_string_lossy().into_owned();
    Ok(argv)
}

impl Engine {
    /// `env` is the caller's. Without one the command gets the daemon's, with the login shell's `PATH`.
    pub(crate) fn start_background_job(
        &self,
        project: &ProjectId,
        spec: BackgroundJobSpec,
        policy: SnapshotPolicy,
        env: Option<BTreeMap<String, String>>,
        replaces: Option<&BackgroundJob>,
    ) -> EngineResult<BackgroundJob> {
        let project_context = self.project(project)?;
        let mut spec = locate(project_context.root(), spec::complete(spec)?)?;
        spec.runner.take_if(|id| id == LOCAL_RUNNER);
        if let Some(run) = &spec.after
            && self.run(run, |run| run.header.origin.project != *project || run.summary().done == 0)?
        {
            return Err(bad(
                t!("Run {run} has landed nothing in this project."),
                t!("Watch it once it has."),
            )
            .into());
        }
        let env = env.unwrap_or_else(|| Host::current().usual_variables()).into_iter();
        let mut env: BTreeMap<_, _> =
            env.map(|(name, value)| (crate::platform::variable_name(&name), value)).collect();
        env.insert("PWD".into(), spec.folder.clone());
        // Python holds its output back when that is not a terminal, which would read as a stall.
        env.entry("PYTHONUNBUFFERED".into()).or_insert("1".into());
        let mut command = UnconfinedCommand {
            argv: if spec.runner.is_some() { Vec::new() } else { argv(&spec, &env)? },
            on_runner: None,
            folder: spec.folder.clone().into(),
            deadline: spec.limit_seconds.map_or(Duration::MAX, Duration::from_secs_f64),
            markers: Markers::new(spec.success_file.as_deref(), spec.failure_file.as_deref()),
            env,
        };
        let runner = self.runner_for(&project_context, &spec, &mut command)?;
        let observer = self.choose_observer(&project_context, &spec.observer, policy)?;
        let request = observer
            .map(|worker| super::consent::request(&project_context, &worker, &spec, policy))
            .transpose()?;

        let background_job = self.commit_background_job(|db| {
            if store::background_jobs::active(db)?.len() >= MOST_RUNNING {
                let message = t!("{MOST_RUNNING} jobs are running, which is the most at once.");
                return Err(bad(message, t!("Wait for one to end, or stop one.")).into());
            }
            let id = store::background_jobs::next_id(db)?;
            // A database that was moved away leaves folders behind, whose records are not this job's.
            self.executor().remove_all(&Owner::BackgroundJob(id.clone())).ok();
            let mut background_job = BackgroundJob::new(id, project.clone(), spec, policy, crate::now());
            background_job.traces = Traces::of(&Vec::from_iter(process::secrets_in_env(&command.env)));
            background_job.replaces = replaces.map(|earlier| earlier.id.clone());
            let held = replaces.and_then(|earlier| earlier.observer.grant.as_ref());
            let observer = request.map(|request| super::consent::seek(db, &background_job, request, held));
            let stamps = self.logs(&background_job).iter().map(Log::stamp).collect();
            Ok((background_job, Input::Started { stamps, observer: observer.transpose()? }))
        })?;
        let start = || {
            command.on_runner =
                runner.map(|runner| self.long_job(&project_context, &background_job, runner)).transpose()?;
            self.executor().reserve(&main_process(&background_job.id))?.start_unconfined(command)
        };
        if let Err(error) = start() {
            let end = End::NotStarted(error.message.to_string());
            self.deliver(&background_job.id, &Input::Ended { end, at: crate::now(), unreadable: Vec::new() });
            return self.background_job(&background_job.id);
        }
        self.watch(&background_job);
        Ok(background_job)
    }
}
