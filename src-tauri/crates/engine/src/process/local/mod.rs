//! The executor. Each process has a supervisor of its own on this computer, which outlives the daemon. It runs the
//! process here, or follows it on a runner.
//!
//! A process is a folder, and everything known about it is there, so any daemon can pick it up. No system
//! process id is stored, so none can be stale. The spec never reaches its files.

mod folder;
mod lines;
pub(crate) mod notes;
mod recorder;
mod supervisor;
pub(crate) mod transcript;

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc;
use std::thread;

use nodgate_protocol::{Context, Error, ErrorCode, Home, JobId, Lang, Result, TranscriptPage, text};

pub use self::folder::{kill, state, wait};
pub(crate) use self::recorder::Stream;
pub(crate) use self::supervisor::supervise;
use self::supervisor::{Body, SupervisorSpec};
pub use self::transcript::{tail, transcript};
use super::caps::Watched;
use super::door::{self, Traffic};
use super::remote::{self, RemoteLaunch};
use super::sandbox::Confinement;
use super::{
    Executor, Exit, NoteRoute, Owner, ProcessId, ProcessSpec, ProcessState, Reservation, Segment,
    UnconfinedCommand, Warning, sandbox, secrets_in_env,
};
use crate::{platform, removal};

const JOBS: &str = "jobs";

pub struct LocalExecutor {
    home: Home,
}

/// Holds a folder for each of the owner's processes.
pub fn owner_folder(home: &Home, owner: &Owner) -> PathBuf {
    match owner {
        Owner::Job(job) => home.private().join(JOBS).join(job.as_str()),
        Owner::BackgroundJob(job) => home.private().join("workloads").join(job.as_str()),
    }
}

/// A folder that is removed when the process ends.
pub(crate) fn scratch(home: &Home, id: &ProcessId) -> PathBuf {
    owner_folder(home, &id.owner).join(&id.name).join(folder::SCRATCH)
}

fn subfolders(folder: &Path) -> impl Iterator<Item = String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter(|entry| entry.path().is_dir()).filter_map(|entry| entry.file_name().into_string().ok())
}

pub(crate) fn read_range(file: &Path, from: u64, to: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(file)?;
    file.seek(SeekFrom::Start(from))?;
    let mut bytes = Vec::with_capacity((to - from) as usize);
    file.take(to - from).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl LocalExecutor {
    pub fn new(home: Home) -> Self {
        Self { home }
    }

    fn folder(&self, id: &ProcessId) -> PathBuf {
        owner_folder(&self.home, &id.owner).join(&id.name)
    }
}

impl Executor for LocalExecutor {
    fn reserve(&self, id: &ProcessId) -> Result<Box<dyn Reservation>> {
        crate::upgrade::make_way();
        Ok(Box::new(PendingSupervisor::under(crate::upgrade::own_program(), &self.folder(id))?))
    }

    fn state(&self, id: &ProcessId) -> ProcessState {
        state(&self.folder(id))
    }

    fn wait(&self, id: &ProcessId) -> Result<Option<Exit>> {
        wait(&self.folder(id))
    }

    fn kill(&self, id: &ProcessId) {
        kill(&self.folder(id));
    }

    fn tell(&self, id: &ProcessId, number: usize, note: &str) -> io::Result<()> {
        notes::post(&self.folder(id), number, note)
    }

    fn warning(&self, id: &ProcessId) -> Option<Warning> {
        folder::warning(&self.folder(id))
    }

    fn traffic(&self, id: &ProcessId) -> Traffic {
        door::traffic(&self.folder(id))
    }

    fn allow_hosts(&self, id: &ProcessId, hosts: &[String]) -> io::Result<()> {
        door::save_answers(&self.folder(id), hosts)
    }

    fn has_leftovers(&self, id: &ProcessId) -> bool {
        folder::has_leftovers(&self.folder(id))
    }

    fn wait_for_leftovers(&self, id: &ProcessId) {
        folder::wait_for_leftovers(&self.folder(id));
    }

    fn transcript(&self, id: &ProcessId, offset: u64, wait: bool) -> Result<TranscriptPage> {
        transcript(&self.folder(id), offset, wait)
    }

    fn tail(&self, id: &ProcessId, max_bytes: usize) -> Result<String> {
        tail(&self.folder(id), max_bytes)
    }

    fn segments(&self, id: &ProcessId) -> Vec<Segment> {
        transcript::stored(&self.folder(id))
    }

    fn read(&self, id: &ProcessId, range: Range<u64>) -> io::Result<Vec<u8>> {
        transcript::read(&self.folder(id), range)
    }

    fn jobs(&self) -> Vec<JobId> {
        subfolders(&self.home.private().join(JOBS)).map(JobId::from).collect()
    }

    fn processes(&self, owner: &Owner) -> Vec<ProcessId> {
        subfolders(&owner_folder(&self.home, owner)).map(|name| owner.process(&name)).collect()
    }

    fn remove(&self, id: &ProcessId) -> io::Result<()> {
        removal::remove(&self.folder(id))
    }

    fn remove_all(&self, owner: &Owner) -> io::Result<()> {
        removal::remove(&owner_folder(&self.home, owner))
    }
}

/// Starts a process in `dir`, for a caller that is not the `nodgate` program itself.
pub fn start_under(nodgate: &Path, dir: &Path, spec: &ProcessSpec) -> Result<()> {
    Box::new(PendingSupervisor::under(nodgate, dir)?).start(spec)
}

const STARTING: &str = "start a job's supervisor";

/// A supervisor that loads while its process is prepared. If it is dropped, it ends and the process has not started.
struct PendingSupervisor {
    nodgate: PathBuf,
    dir: PathBuf,
    spawned: mpsc::Receiver<io::Result<()>>,
    input: PipeWriter,
    answer: PipeReader,
}

impl PendingSupervisor {
    fn under(nodgate: &Path, dir: &Path) -> Result<Self> {
        let dir = std::path::absolute(dir).context("find a job's folder")?;
        platform::create_private(&dir).context("create a job's folder")?;
        let (stdin, input) = std::io::pipe().context(STARTING)?;
        let (answer, output) = std::io::pipe().context(STARTING)?;
        let mut command = Command::new(nodgate);
        command.arg("supervise").arg(&dir).env_clear();
        command
            .envs(platform::SYSTEM_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        // At the top, where it keeps no folder from being removed.
        command.current_dir(dir.ancestors().last().unwrap_or(&dir));
        command.stdin(stdin).stdout(output.try_clone().context(STARTING)?).stderr(output);
        // Spawning blocks until the program is loaded, which the caller need not wait for.
        let (tell, spawned) = mpsc::channel();
        thread::spawn(move || {
            let supervisor = platform::spawn_detached(&mut command);
            // It holds the pipes open.
            drop(command);
            match supervisor {
                Ok(mut supervisor) => {
                    tell.send(Ok(())).ok();
                    supervisor.wait().ok();
                }
                Err(cause) => drop(tell.send(Err(cause))),
            }
        });
        Ok(Self { nodgate: nodgate.into(), dir, spawned, input, answer })
    }

    /// A process that has started is not prepared again, which would change its home while it runs.
    fn hand_over(mut self, prepare: impl FnOnce(&Path, &Path) -> Result<SupervisorSpec>) -> Result<()> {
        if state(&self.dir) != ProcessState::NotStarted {
            return Ok(());
        }
        let spec = prepare(&self.nodgate, &self.dir)?;
        self.spawned.recv().context(STARTING)?.context(STARTING)?;
        // A supervisor that cannot read its spec says why below.
        let _ = self.input.write_all(&serde_json::to_vec(&spec).context("describe a job")?);
        drop(self.input);
        let mut said = vec![0];
        // One that ends without a word was killed, which whoever waits for the process finds out.
        if self.answer.read(&mut said).context(STARTING)? == 0 || said == [supervisor::READY] {
            return Ok(());
        }
        self.answer.read_to_end(&mut said).context(STARTING)?;
        let cause = String::from_utf8_lossy(&said);
        Err(Error::new(
            ErrorCode::Internal,
            text!("Could not start a job's supervisor: {cause}", cause = cause.trim()),
        ))
    }
}

fn supervisor_spec(nodgate: &Path, dir: &Path, spec: &ProcessSpec) -> Result<SupervisorSpec> {
    let Confinement { workspace, cache, write, registry_tokens, placement, .. } = &spec.program.confinement;
    let scratch = dir.join(folder::SCRATCH);
    let entrance = sandbox::Entrance { nodgate, answers: &door::answers(dir) };
    let mut secrets = [spec.redact.clone(), sandbox::registries::values_of(registry_tokens)].concat();
    let (body, door) = match placement {
        Some(placement) => {
            let (launch, door) = RemoteLaunch::confined(spec, placement, entrance, &scratch)?;
            secrets.extend(secrets_in_env(&spec.env));
            (Body::OnRunner(Box::new(launch)), door)
        }
        None => {
            let (mut program, mut env) = (spec.program.clone(), spec.env.clone());
            if spec.notes == Some(NoteRoute::Folder) {
                notes::show_folder(dir, &mut program, &mut env).context("create a folder for notes")?;
            }
            let mut launch = sandbox::launch_through(Some(entrance), &program, &env, &scratch)?;
            secrets.extend(secrets_in_env(&launch.env));
            let folders =
                [workspace].into_iter().chain(cache).chain(write).cloned().chain([scratch]).collect();
            let watched = Some(Watched { caps: spec.caps, folders, is_sandboxed: launch.wraps });
            let door = launch.door.take();
            (Body::Here { launch: Box::new(launch), stdin: spec.stdin.clone(), watched }, door)
        }
    };
    Ok(SupervisorSpec {
        body,
        door,
        deadline: spec.deadline,
        silence: spec.silence,
        notes: spec.notes,
        recording: recorder::Settings {
            dialect: spec.dialect,
            secrets,
            sign_ins: spec.program.lent.iter().map(|lent| lent.source.clone()).collect(),
            workspace: workspace.clone(),
            inside: remote::inside(placement.as_ref(), workspace),
        },
        markers: None,
        lang: Lang::current(),
    })
}

fn unconfined_spec(dir: &Path, command: UnconfinedCommand) -> Result<SupervisorSpec> {
    let on_runner =
        command.on_runner.as_ref().map(|job| RemoteLaunch::unconfined(&command, job, dir)).transpose()?;
    let UnconfinedCommand { argv, folder, env, deadline, markers, .. } = command;
    let recording = recorder::Settings {
        dialect: None,
        secrets: secrets_in_env(&env).collect(),
        sign_ins: Vec::new(),
        workspace: folder.clone(),
        inside: folder.clone(),
    };
    let here = || {
        let mut argv = argv.into_iter();
        let program = argv.next().unwrap_or_default().into();
        let args = argv.map(Into::into).collect();
        let launch = sandbox::Launch { program, args, env, folder, wraps: false, door: None };
        Body::Here { launch: Box::new(launch), stdin: String::new(), watched: None }
    };
    Ok(SupervisorSpec {
        body: on_runner.map_or_else(here, |launch| Body::OnRunner(Box::new(launch))),
        door: None,
        deadline,
        silence: None,
        notes: None,
        recording,
        markers: Some(markers),
        lang: Lang::current(),
    })
}

impl Reservation for PendingSupervisor {
    fn start(self: Box<Self>, spec: &ProcessSpec) -> Result<()> {
        self.hand_over(|nodgate, dir| supervisor_spec(nodgate, dir, spec))
    }

    fn start_unconfined(self: Box<Self>, command: UnconfinedCommand) -> Result<()> {
        self.hand_over(|_, dir| unconfined_spec(dir, command))
    }
}
