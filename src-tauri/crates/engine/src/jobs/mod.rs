//! Jobs: processes that run under a supervisor of their own, and outlive the daemon.
//!
//! A job is a folder, and everything known about it is there, so any daemon can pick it up. A job starts at
//! most once. Its exit record appears only when every process that it started is gone. No process id is
//! stored, so none can be stale. Nothing reaches its files unredacted, and the spec never reaches them.

mod folder;
mod lines;
mod markers;
mod recorder;
mod redaction;
mod supervisor;
mod transcript;

use std::collections::BTreeMap;
use std::io::{PipeReader, PipeWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::Duration;

use nodgate_protocol::{Context, Error, ErrorCode, Lang, Result, t};
use serde::{Deserialize, Serialize};

use crate::agents::{Dialect, Report};
use crate::platform;
use crate::sandbox::{self, Confinement, Host, Program};
pub use folder::{kill, state, wait};
pub(crate) use markers::{Markers, stamp};
pub(crate) use redaction::{Redactor, secrets_in_env, secrets_in_file, without_cut_word};
use supervisor::Orders;
pub use supervisor::supervise;
pub(crate) use transcript::{gap, output_bytes, parts};
pub use transcript::{tail, transcript};

/// Not `Debug`, since it can hold a key.
#[derive(Clone)]
pub struct JobSpec {
    /// Added to the scrubbed environment.
    pub env: BTreeMap<String, String>,
    /// Values that must never be written to the job's files.
    pub redact: Vec<String>,
    pub(crate) program: Program,
    pub(crate) stdin: String,
    /// How to read an agent's standard output. Without one it is plain text.
    pub(crate) dialect: Option<Dialect>,
    pub(crate) deadline: Duration,
    /// The longest that it may print nothing.
    pub(crate) silence: Option<Duration>,
}

impl JobSpec {
    /// A check, a set-up command or a hook. Where no sandbox can start, it runs unconfined.
    pub fn shell(command: &str, confinement: Confinement, deadline: Duration) -> Self {
        Self::program(shell(command), confinement, deadline)
    }

    /// [`Self::shell`], for a program and its arguments.
    pub fn program(argv: Vec<String>, confinement: Confinement, deadline: Duration) -> Self {
        Self {
            env: BTreeMap::new(),
            redact: Vec::new(),
            program: Program { argv, confinement, ..Program::default() },
            stdin: String::new(),
            dialect: None,
            deadline,
            silence: None,
        }
    }
}

/// The shell joins the two streams, which keeps their order, and leaves standard error to the sandbox.
pub(crate) fn shell(command: &str) -> Vec<String> {
    let shell = platform::shell(|| Host::current().find("git", &[]));
    vec![shell.to_string_lossy().into_owned(), "-c".into(), format!("exec 2>&1; {command}")]
}

/// The person's own long command. It runs as they would run it: unconfined, in the environment given.
pub(crate) struct OwnCommand {
    pub argv: Vec<String>,
    pub folder: PathBuf,
    pub env: BTreeMap<String, String>,
    pub deadline: Duration,
    pub markers: Markers,
}

#[derive(Debug, Clone, PartialEq)]
pub enum JobState {
    NotStarted,
    Running,
    Finished(Exit),
    /// It started, and its supervisor died without an exit record.
    Interrupted,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exit {
    pub ending: Ending,
    pub duration_ms: u64,
    /// What an agent's output said.
    pub(crate) report: Box<Report>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// Under bubblewrap, death by a signal reads as 128 plus its number, as it does in a shell.
    Code(i32),
    Signal,
    TimedOut,
    Silent,
    Killed,
    /// The agent's output showed that it could not succeed, so it was not left to retry.
    Hopeless,
    /// A marker file was written. `code` is the program's own, if it then exited by itself.
    Marked {
        success: bool,
        code: Option<i32>,
    },
    /// The program or its sandbox would not start. Holds the cause.
    NotStarted(String),
}

impl Exit {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Code(0)
    }
}

/// Returns once the supervisor holds the job's lock. Starting a job again does nothing.
pub fn start(dir: &Path, spec: &JobSpec) -> Result<()> {
    start_under(own_program(), dir, spec)
}

/// [`start`], for a workload.
pub(crate) fn start_own(dir: &Path, command: OwnCommand) -> Result<()> {
    let OwnCommand { argv, folder, env, deadline, markers } = command;
    let mut argv = argv.into_iter();
    let recording = recorder::Settings {
        dialect: None,
        secrets: secrets_in_env(&env).collect(),
        sign_ins: Vec::new(),
        workspace: folder.clone(),
        inside: folder.clone(),
    };
    let program = argv.next().unwrap_or_default().into();
    let launch = sandbox::Launch { program, args: argv.map(Into::into).collect(), env, folder, wraps: false };
    let (workload, lang) = (Some(markers), Lang::current());
    let orders = Orders { launch, stdin: String::new(), deadline, silence: None, recording, workload, lang };
    Standby::under(own_program(), dir)?.hand_over(&orders)
}

fn own_program() -> &'static Path {
    crate::upgrade::make_way();
    crate::upgrade::own_program()
}

/// [`start`], for a caller that is not the `nodgate` program itself.
pub fn start_under(nodgate: &Path, dir: &Path, spec: &JobSpec) -> Result<()> {
    Standby::under(nodgate, dir)?.start(spec)
}

const STARTING: &str = "start a job's supervisor";

/// A supervisor that loads while its job is prepared. If it is dropped, it ends and the job has not started.
pub(crate) struct Standby {
    dir: PathBuf,
    orders: PipeWriter,
    answer: PipeReader,
}

impl Standby {
    pub fn new(dir: &Path) -> Result<Self> {
        Self::under(own_program(), dir)
    }

    fn under(nodgate: &Path, dir: &Path) -> Result<Self> {
        let dir = std::path::absolute(dir).context("find a job's folder")?;
        platform::create_private(&dir).context("create a job's folder")?;
        let (stdin, orders) = std::io::pipe().context(STARTING)?;
        let (answer, output) = std::io::pipe().context(STARTING)?;
        let mut command = Command::new(nodgate);
        command.arg("supervise").arg(&dir).env_clear();
        command
            .envs(platform::SYSTEM_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        // At the top, where it keeps no folder from being removed.
        command.current_dir(dir.ancestors().last().unwrap_or(&dir));
        command.stdin(stdin).stdout(output.try_clone().context(STARTING)?).stderr(output);
        let mut supervisor = platform::spawn_detached(&mut command).context(STARTING)?;
        thread::spawn(move || supervisor.wait());
        Ok(Self { dir, orders, answer })
    }

    pub fn start(self, spec: &JobSpec) -> Result<()> {
        let orders = orders(&self.dir, spec)?;
        self.hand_over(&orders)
    }

    fn hand_over(mut self, orders: &Orders) -> Result<()> {
        if state(&self.dir) != JobState::NotStarted {
            return Ok(());
        }
        // A supervisor that cannot take its orders says why below.
        let _ = self.orders.write_all(&serde_json::to_vec(orders).context("describe a job")?);
        drop(self.orders);
        let mut said = vec![0];
        // One that ends without a word was killed, which whoever waits for the job finds out.
        if self.answer.read(&mut said).context(STARTING)? == 0 || said == [supervisor::READY] {
            return Ok(());
        }
        self.answer.read_to_end(&mut said).context(STARTING)?;
        let cause = String::from_utf8_lossy(&said);
        Err(Error::new(
            ErrorCode::Internal,
            t!("Could not start a job's supervisor: {cause}", cause = cause.trim()),
        ))
    }
}

fn orders(dir: &Path, spec: &JobSpec) -> Result<Orders> {
    let launch = sandbox::launch(&spec.program, &spec.env, &dir.join(folder::SCRATCH))?;
    let workspace = &spec.program.confinement.workspace;
    let tokens = sandbox::registries::values_of(&spec.program.confinement.registry_tokens);
    let sign_ins: Vec<PathBuf> = spec.program.lent.iter().map(|lent| lent.source.clone()).collect();
    Ok(Orders {
        stdin: spec.stdin.clone(),
        deadline: spec.deadline,
        silence: spec.silence,
        recording: recorder::Settings {
            dialect: spec.dialect,
            secrets: spec.redact.iter().cloned().chain(secrets_in_env(&launch.env)).chain(tokens).collect(),
            sign_ins,
            workspace: workspace.clone(),
            inside: sandbox::inside(workspace),
        },
        launch,
        workload: None,
        lang: Lang::current(),
    })
}
