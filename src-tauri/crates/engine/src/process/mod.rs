//! Supervised processes: what one is to run, how it ended, and the [`Executor`] that runs it.
//!
//! A process starts at most once, and outlives the daemon. It has ended only when all of its children are gone,
//! unless it is a background job that has written its success file.
//! Nothing that it prints is stored unredacted.

mod caps;
pub mod door;
mod executor;
pub mod local;
mod markers;
mod redaction;
pub mod remote;
pub(crate) mod report;
pub mod sandbox;
mod warning;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use nodgate_protocol::{Entry, EntryKind, t};
use serde::{Deserialize, Serialize};

use self::sandbox::{Confinement, Host, Program};
use crate::platform;
pub(crate) use caps::Watched;
pub use caps::{Caps, Excess};
pub(crate) use executor::{Executor, MAIN, Owner, ProcessId, Reservation, Segment};
pub(crate) use markers::{Markers, stamp};
pub(crate) use redaction::{Redactor, secrets_in_env, secrets_in_file, without_cut_word};
pub(crate) use report::{Dialect, LineReader, Report, Seen};
pub(crate) use warning::Warning;

/// Not `Debug`, since it can hold a key.
#[derive(Clone)]
pub struct ProcessSpec {
    /// Added to the scrubbed environment.
    pub env: BTreeMap<String, String>,
    /// Values that must never be written to the process's files.
    pub redact: Vec<String>,
    pub caps: Caps,
    pub(crate) program: Program,
    pub(crate) stdin: String,
    /// How to read an agent's standard output. Without one it is plain text.
    pub(crate) dialect: Option<Dialect>,
    pub(crate) deadline: Duration,
    /// The longest that it may print nothing.
    pub(crate) silence: Option<Duration>,
    pub(crate) notes: Option<NoteRoute>,
}

/// How an agent takes the person's notes while it works.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum NoteRoute {
    /// On standard input, which stays open until the agent is idle.
    Input,
    /// It fetches them from the folder that `NODGATE_NOTES` names.
    Folder,
}

impl ProcessSpec {
    /// A check, a set-up command or a hook. Where no sandbox can start, it runs unconfined.
    pub fn shell(command: &str, confinement: Confinement, deadline: Duration) -> Self {
        let argv = if confinement.placement.is_some() { shell_on_runner(command) } else { shell(command) };
        Self::program(argv, confinement, deadline)
    }

    /// [`Self::shell`], for a program and its arguments.
    pub fn program(argv: Vec<String>, confinement: Confinement, deadline: Duration) -> Self {
        Self {
            env: BTreeMap::new(),
            redact: Vec::new(),
            caps: nodgate_core::config::Limits::default().into(),
            program: Program { argv, confinement, ..Program::default() },
            stdin: String::new(),
            dialect: None,
            deadline,
            silence: None,
            notes: None,
        }
    }
}

/// The shell joins the two streams, which keeps their order, and leaves standard error to the sandbox.
pub(crate) fn shell(command: &str) -> Vec<String> {
    let shell = platform::shell(|| Host::current().find("git", &[]));
    vec![shell.to_string_lossy().into_owned(), "-c".into(), format!("exec 2>&1; {command}")]
}

pub(crate) fn shell_on_runner(command: &str) -> Vec<String> {
    ["/bin/sh".into()].into_iter().chain(shell(command).into_iter().skip(1)).collect()
}

/// The person's own long command. It runs as they would run it: unconfined, in the environment given.
pub(crate) struct UnconfinedCommand {
    pub argv: Vec<String>,
    pub folder: PathBuf,
    pub env: BTreeMap<String, String>,
    pub deadline: Duration,
    pub markers: Markers,
    pub on_runner: Option<remote::LongJob>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ProcessState {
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
    #[serde(default)]
    pub traffic: door::Traffic,
    /// The paths that a set-up on a runner used, where that could be told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) used: Option<BTreeSet<String>>,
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
    /// It passed one of its caps.
    Exceeded(Excess),
    /// The program or its sandbox would not start. Holds the cause.
    NotStarted(String),
    /// Its runner ended it, or was lost.
    Lost(remote::Loss),
}

impl Exit {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Code(0)
    }
}

pub(crate) fn gap() -> Entry {
    Entry {
        kind: EntryKind::Note,
        text: t!("The output was too long to keep, so its middle was left out.").into(),
    }
}
