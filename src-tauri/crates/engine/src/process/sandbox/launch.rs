//! A process ready to be started: its whole command line and its whole environment.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use nodgate_protocol::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Program;
use super::environment::text;
use crate::platform;
use crate::process::door::DoorSpec;

/// Not `Debug`, since the environment can hold a key.
#[derive(Serialize, Deserialize)]
pub(crate) struct Launch {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub env: BTreeMap<String, String>,
    pub folder: PathBuf,
    /// The process only waits for the process's own, and takes them all with it when it dies.
    pub wraps: bool,
    pub door: Option<DoorSpec>,
}

pub(crate) struct Captured {
    pub succeeded: bool,
    /// The start of standard output and standard error together.
    pub output: String,
}

impl Launch {
    /// Runs the program at its real paths, with its home and temporary folder made on disk.
    pub(super) fn in_place(program: &Program, scratch: &Path) -> Result<Self> {
        let home = program.confinement.cache.clone().unwrap_or_else(|| scratch.join("home"));
        let folders = platform::home_variables(&home, &scratch.join("tmp"));
        for (_, folder) in &folders {
            platform::create_private(folder).context("create a job's folders")?;
        }
        for lent in &program.lent {
            lent.link_into(&home).context("show an agent its sign-in")?;
        }
        Ok(Self {
            program: program.argv.first().map(PathBuf::from).unwrap_or_default(),
            args: program.argv.iter().skip(1).map(OsString::from).collect(),
            env: folders.iter().map(|(name, folder)| ((*name).to_owned(), text(folder))).collect(),
            folder: program.confinement.workspace.clone(),
            wraps: false,
            door: None,
        })
    }

    pub fn command(&self) -> Command {
        let mut command = platform::command(&self.program, &self.args);
        command.env_clear().envs(&self.env).current_dir(&self.folder);
        command
    }

    /// Runs a short question, such as `--version`, with no supervisor.
    pub fn capture(&self, deadline: Duration) -> io::Result<Captured> {
        let (mut reader, writer) = io::pipe()?;
        let mut child =
            self.command().stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let mut bytes = Vec::new();
            let read = reader.by_ref().take(64 * 1024).read_to_end(&mut bytes);
            sender.send(read.and_then(|_| io::copy(&mut reader, &mut io::sink())).map(|_| bytes))
        });
        let Ok(bytes) = receiver.recv_timeout(deadline) else {
            child.kill()?;
            child.wait()?;
            return Err(io::Error::new(io::ErrorKind::TimedOut, "it did not answer in time"));
        };
        let succeeded = child.wait()?.success();
        Ok(Captured { succeeded, output: String::from_utf8_lossy(&bytes?).trim().to_owned() })
    }
}
