//! Reaching a runner: the command that starts `nodgate runner serve` there, and putting that program there first.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use nodgate_protocol::{Context, Error, ErrorCode, Lang, Result, RunnerKind, text};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::channel::{Receiver, Sender};
use super::messages::{Holder, Reply, Request};
use super::{Runner, program, ssh, unfinished};
use crate::platform;
use crate::process::sandbox::{Host, quoted};

const USUAL_FOLDER: &str = ".local/share/nodgate-runner";
/// How the variables begin that this computer's Slurm gets. It stores a job's whole environment on the cluster.
const FOR_SLURM: &str = "HOME KRB5 LANG LC_ LD_LIBRARY_PATH LOGNAME PATH SBATCH_ SHELL SLURM_ TZ USER";
/// The exit code by which a runner's shell says that the program is not there yet.
const NOT_INSTALLED: i32 = 97;
/// How long a link's program gets to end by itself.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// Not `Debug`, since the environment can hold a key.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Link {
    pub runner: Runner,
    /// The person's own, in which their programs find their settings. It is not passed on to the runner.
    env: BTreeMap<String, String>,
    program_name: String,
}

pub(crate) struct Connection {
    pub sender: Sender,
    pub receiver: Receiver,
    child: Arc<Mutex<Child>>,
    /// What the link's program complains of. A pipe would be held open by a connection that `ssh` leaves behind.
    complaints: File,
    /// The processes that the runner has been asked to remove.
    abandoned: Vec<String>,
}

impl Link {
    pub fn new(runner: Runner) -> Self {
        let mut env = Host::current().usual_variables();
        if runner.config.kind == RunnerKind::Slurm && runner.config.host.is_none() {
            env.retain(|name, _| FOR_SLURM.split(' ').any(|start| name.starts_with(start)));
        }
        Self { program_name: program::name(&runner.config), env, runner }
    }

    /// The runner's `command`, unless that is `sbatch`, or else the usual program for its kind.
    pub fn program(&self) -> Result<Command> {
        let config = &self.runner.config;
        let usual: &[&str] = match config.kind {
            RunnerKind::Container => &["podman", "docker"],
            RunnerKind::Wsl => &["wsl"],
            _ if config.host.is_some() => &["ssh"],
            _ => &["sh"],
        };
        let own = config.command.split_first().filter(|_| !self.names_sbatch());
        let names = own.map_or(usual.to_vec(), |(name, _)| vec![name]);
        let found = names.iter().find_map(|name| which::which_in(name, self.env.get("PATH"), "/").ok());
        let found = found.ok_or_else(|| {
            let message = text!(
                "{id} needs {program}, which was not found on this computer.",
                id = config.id,
                program = names.join(" / ")
            );
            Error::new(ErrorCode::RunnerFailed, message)
                .hint(text!("Install it, or name it in the runner's `command`."))
        })?;
        let mut command = platform::command(&found, own.map_or(&[][..], |(_, arguments)| arguments));
        // Without the last, `wsl` complains in UTF-16.
        command.env_clear().envs(&self.env).env("WSL_UTF8", "1");
        Ok(command)
    }

    fn names_sbatch(&self) -> bool {
        let config = &self.runner.config;
        let is_sbatch = |program: &String| config.host.is_none() || Path::new(program).ends_with("sbatch");
        config.kind == RunnerKind::Slurm && config.command.first().is_some_and(is_sbatch)
    }

    fn holder(&self) -> Holder {
        let config = &self.runner.config;
        match config.kind {
            RunnerKind::Container => Holder::Container,
            RunnerKind::Ssh | RunnerKind::Wsl => Holder::Host,
            RunnerKind::Slurm => {
                let sbatch = if self.names_sbatch() { config.command.clone() } else { vec!["sbatch".into()] };
                let gpus = config.gpus.filter(|gpus| *gpus > 0).map(|gpus| format!("gpu:{gpus}"));
                let asked = [
                    ("partition", &config.partition),
                    ("time", &config.time),
                    ("mem", &config.memory),
                    ("gres", &gpus),
                ];
                let asked = asked
                    .into_iter()
                    .filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
                Holder::Slurm(sbatch.into_iter().chain(asked).chain(config.options.clone()).collect())
            }
        }
    }

    /// Runs `script` on a host, in Nodgate's folder there.
    pub(super) fn shell(&self, script: &str) -> Result<Command> {
        let config = &self.runner.config;
        let folder = config.folder.as_deref().unwrap_or(USUAL_FOLDER);
        let folder = quoted(folder.strip_prefix("~/").unwrap_or(folder));
        let script =
            format!("cd && (umask 077 && mkdir -p -- {folder}) && cd -- {folder} || exit 1; {script}");
        let mut command = self.program()?;
        match (config.kind, config.ssh_host()) {
            // The host's login shell reads this line first.
            (_, Some(host)) => {
                command.args(ssh::arguments(&self.runner, host)).arg(format!("sh -c {}", quoted(&script)))
            }
            (RunnerKind::Wsl, _) => {
                command.args(config.host.iter().flat_map(|name| ["--distribution", name]));
                // WSL adds Windows' own folders to PATH, and a job is shown whatever is on that.
                let script = format!("PATH=/usr/local/bin:/usr/bin:/bin; unset WSL_INTEROP WSLENV; {script}");
                command.args(["--exec", "sh", "-c", &script])
            }
            _ => command.args(["-c", &script]),
        };
        Ok(command)
    }

    pub fn unreachable(&self, said: &str) -> Error {
        let id = &self.runner.config.id;
        match ssh::key_complaint(said) {
            Some(true) => Error::new(ErrorCode::HostKey, text!("The host key of {id} has changed."))
                .hint(ssh::key_hint()),
            Some(false) => Error::new(ErrorCode::HostKey, text!("The host key of {id} is not known yet."))
                .hint(ssh::key_hint()),
            None => {
                let last = said.lines().map(str::trim).rfind(|line| !line.is_empty());
                let message = match last {
                    Some(cause) => text!("{id} could not be reached: {cause}"),
                    None => text!("{id} does not answer."),
                };
                Error::new(ErrorCode::RunnerUnreachable, message).hint(text!(
                    "See that it is switched on, and that you can reach it without typing a password."
                ))
            }
        }
    }

    pub fn failed(&self, cause: &str) -> Error {
        let message = text!("{id} failed: {cause}", id = self.runner.config.id, cause = cause.trim());
        Error::new(ErrorCode::RunnerFailed, message)
            .hint(text!("Change the runner in Settings, then try again."))
    }

    /// Whether a host can be reached just now.
    pub fn answers(&self) -> bool {
        self.runner.config.kind == RunnerKind::Container || self.connect(&Request::Greet).is_ok()
    }

    /// To a host, which is given the program if it lacks it.
    pub fn connect(&self, request: &Request) -> Result<Connection> {
        let name = &self.program_name;
        let script =
            format!("test -x programs/{name} || exit {NOT_INSTALLED}; exec programs/{name} runner serve .");
        let mut connection = self.start(self.shell(&script)?, request)?;
        if connection.receiver.await_greeting().is_ok() {
            return Ok(connection);
        }
        match connection.close() {
            (Some(NOT_INSTALLED), _) => self.install()?,
            (Some(1 | 126 | 127), said) => return Err(self.failed(&said)),
            (_, said) => return Err(self.unreachable(&said)),
        }
        self.connect_by(self.shell(&script)?, request)
    }

    /// `command` starts a program that is known to be there.
    pub(super) fn connect_by(&self, command: Command, request: &Request) -> Result<Connection> {
        let mut connection = self.start(command, request)?;
        match connection.receiver.await_greeting() {
            Ok(()) => Ok(connection),
            Err(_) => Err(match connection.close() {
                (None | Some(255), said) => self.unreachable(&said),
                (_, said) if said.trim().is_empty() => {
                    self.failed(nodgate_protocol::t!("Its `nodgate` is of another version."))
                }
                (_, said) => self.failed(&said),
            }),
        }
    }

    fn start(&self, mut command: Command, request: &Request) -> Result<Connection> {
        let doing = "reach a runner";
        let complaints = tempfile::tempfile().context(doing)?;
        let (input, to_input) = io::pipe().context(doing)?;
        let (from_output, output) = io::pipe().context(doing)?;
        command.stdin(input).stdout(output).stderr(complaints.try_clone().context(doing)?);
        let child = Arc::new(Mutex::new(command.spawn().context(doing)?));
        // It holds the pipes open.
        drop(command);
        let holder = self.holder();
        let silent = child.clone();
        let receiver = Receiver::new(from_output, holder.patience(), move || drop(silent.lock().kill()));
        let sender = Sender::new(to_input);
        let abandoned = unfinished::abandoned(&self.runner);
        // Not waiting for the greeting saves a round trip. If these cannot be sent, none comes.
        let opening = Request::Open { holder, abandoned: abandoned.clone(), lang: Lang::current() };
        let (early, request) = (sender.clone(), serde_json::to_value(request).context(doing)?);
        std::thread::spawn(move || early.send(&opening).and_then(|()| early.send(&request)));
        Ok(Connection { sender, receiver, child, complaints, abandoned })
    }

    fn install(&self) -> Result<()> {
        let run = |script: &str, input: Stdio| {
            let output = self.shell(script)?.stdin(input).output().context("reach a runner")?;
            match output.status.code() {
                Some(0) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
                None | Some(255) => Err(self.unreachable(&String::from_utf8_lossy(&output.stderr))),
                _ => Err(self.failed(&String::from_utf8_lossy(&output.stderr))),
            }
        };
        let system = run("echo; uname -sm", Stdio::null())?;
        let system = system.lines().next_back().unwrap_or_default();
        let Some(processor) = system.strip_prefix("Linux ") else {
            return Err(self.failed(&nodgate_protocol::t!("It runs {system}, and a runner must run Linux.")));
        };
        let file = File::open(program::for_linux(&self.runner.config, processor)?)
            .context("read Nodgate's program")?;
        let (name, size) = (&self.program_name, file.metadata().context("read Nodgate's program")?.len());
        // A link that breaks looks like the end of the file, so the size is compared.
        let script = format!(
            "mkdir -p programs && new=$(mktemp programs/new.XXXXXX) && cat >$new && test $(wc -c <$new) = {size} && \
             chmod 700 $new && mv $new programs/{name}"
        );
        run(&script, file.into()).map(drop)
    }

    /// The answer to a request that has only one.
    pub fn answer(&self, mut connection: Connection) -> Result<Reply> {
        loop {
            match connection.receiver.receive() {
                Ok((Reply::Opened, _)) => connection.cross_out_abandoned(&self.runner),
                Ok((Reply::Failed(cause), _)) => return Err(self.failed(&cause)),
                Ok((reply, _)) => return Ok(reply),
                Err(_) => return Err(self.unreachable(&connection.close().1)),
            }
        }
    }
}

impl Connection {
    pub(super) fn cross_out_abandoned(&mut self, runner: &Runner) {
        self.abandoned.drain(..).for_each(|name| unfinished::cross_out(runner, &name));
    }

    /// Ends the link's program if it does not end by itself. Returns its exit code and its complaints.
    pub(super) fn close(&mut self) -> (Option<i32>, String) {
        let began = Instant::now();
        let code = loop {
            let mut child = self.child.lock();
            match child.try_wait() {
                Ok(None) if began.elapsed() < LAST_WORDS => std::thread::sleep(Duration::from_millis(5)),
                Ok(Some(status)) => break status.code(),
                _ => break child.kill().and_then(|()| child.wait()).ok().and(None),
            }
        };
        let mut said = Vec::new();
        self.complaints.rewind().and_then(|()| (&self.complaints).take(16 << 10).read_to_end(&mut said)).ok();
        (code, String::from_utf8_lossy(&said).into_owned())
    }
}

impl Drop for Connection {
    /// The link's program ends when its input does, and nobody need wait for that.
    fn drop(&mut self) {
        let child = self.child.clone();
        std::thread::spawn(move || {
            while child.lock().try_wait().is_ok_and(|status| status.is_none()) {
                std::thread::sleep(Duration::from_millis(100));
            }
        });
    }
}
