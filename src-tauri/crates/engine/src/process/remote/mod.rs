//! Running a process on a runner.
//!
//! Its supervisor stays on this computer, with its transcript, its door and its keys. In place of a child, that has a
//! *link*: the person's own `ssh`, `wsl`, `podman` or `docker`, which starts `nodgate runner serve` elsewhere and
//! carries its standard input and output. Every kind of runner differs only in that command.
//!
//! A runner is trusted with what it is sent and no more. What it sends back is written only inside the folders that
//! the process could write to, and follows no link.

pub(crate) mod channel;
pub(crate) mod container;
mod launch;
pub(crate) mod link;
pub(crate) mod listing;
pub(crate) mod messages;
pub(crate) mod mirror;
mod program;
mod seats;
mod session;
pub(crate) mod ssh;
mod transfer;
pub(crate) mod tunnel;
mod unfinished;

use std::path::{Path, PathBuf};

use nodgate_protocol::{Failure, FailureCategory, FailureCode, RunnerConfig, Text, text};
use serde::{Deserialize, Serialize};

use self::container::Container;
pub(crate) use self::launch::{LongJob, LongJobFiles, RemoteLaunch};
pub use self::seats::{Seat, Seats};
pub(crate) use self::session::{Progress, Session};

/// Where a process finds its workspace and its home, on every runner.
pub(crate) const WORKSPACE: &str = "/nodgate/workspace";
/// Single files that the process is given, such as the door's certificates.
pub(crate) const GIVEN: &str = "/nodgate/given";
pub(crate) const HOME: &str = "/nodgate/home";
/// Where a container is shown the agents' programs of this computer, each under its whole path.
pub(crate) const TOOLS: &str = "/nodgate/tools";

/// A runner, with what this computer has found out about it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Runner {
    pub(crate) config: RunnerConfig,
    /// Nodgate's data folder on this computer.
    pub(crate) data: PathBuf,
    pub(crate) slots: u32,
    /// Stands for its tools, which decide what set-up makes there.
    pub(crate) tools: String,
    pub(crate) container: Option<Container>,
}

impl Runner {
    /// One that has not been tried yet.
    pub(crate) fn new(config: RunnerConfig, data: &Path) -> Self {
        Self { config, data: data.into(), slots: 0, tools: String::new(), container: None }
    }

    /// Holds what this computer keeps about it.
    pub(crate) fn records(&self) -> PathBuf {
        self.data.join("runners").join(&self.config.id)
    }

    /// Holds what was last sent to it of each warm folder.
    pub(crate) fn folder_records(&self) -> PathBuf {
        self.records().join("folders")
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.lost_mark().exists()
    }

    /// Exists from when it was given up on, or failed a trial, until it passes one.
    pub(crate) fn lost_mark(&self) -> PathBuf {
        self.records().join("lost")
    }
}

/// Where a process is to run, in place of this computer's sandbox.
#[derive(Debug, Clone, PartialEq)]
pub struct Placement {
    pub(crate) runner: Runner,
    /// The run's other runners. One that is out of reach is given up on only if one of these answers.
    pub(crate) others: Vec<Runner>,
    /// The paths in the workspace that may survive from one job to the next.
    pub(crate) keep: Vec<String>,
    pub(crate) purpose: Purpose,
}

impl Placement {
    pub(crate) fn with(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }
}

/// The workspace as a process sees it, here or on a runner.
pub(crate) fn inside(placement: Option<&Placement>, workspace: &Path) -> PathBuf {
    placement.map_or_else(|| super::sandbox::inside(workspace), |_| WORKSPACE.into())
}

/// Decides what a process finds on the runner, and what comes back.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    /// It starts without caches. All that it makes comes back, with the paths that it used.
    Setup,
    /// What it changes comes back, but for the caches.
    Turn,
    /// Its workspace and its home stay on the runner.
    Check,
    /// The same, in what the check before it left.
    FurtherCheck,
}

/// Why a process on a runner ended through no doing of its own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    Unreachable,
    /// The runner was restarted, or someone there ended the process.
    Gone,
    Preempted,
    TimeLimit,
    OutOfMemory,
    /// Nodgate could not go on there. Holds the cause.
    Fault(String),
}

impl Loss {
    pub fn sentence(&self) -> Text {
        match self {
            Self::Unreachable => text!("Its runner could no longer be reached."),
            Self::Gone => text!("It was ended on its runner, as by a restart."),
            Self::Preempted => text!("Slurm pre-empted it, to make room for another job."),
            Self::TimeLimit => text!("Slurm stopped it at the runner's time limit."),
            Self::OutOfMemory => text!("Slurm stopped it, because it used more than the runner's memory."),
            Self::Fault(cause) => text!("Its runner failed: {cause}"),
        }
    }

    /// None costs a try. Those that would only happen again wait for the person.
    pub fn failure(&self) -> Failure {
        let hint = text!("Change the runner in Settings, then try again.");
        let lasting = |code| Failure::new(FailureCategory::Environment, code, self.sentence()).hint(hint);
        match self {
            Self::Unreachable | Self::Gone | Self::Preempted => {
                Failure::new(FailureCategory::Interrupted, FailureCode::Interrupted, self.sentence())
            }
            Self::TimeLimit => lasting(FailureCode::TimedOut),
            Self::OutOfMemory => lasting(FailureCode::OverLimit),
            Self::Fault(_) => lasting(FailureCode::Crashed),
        }
    }
}

/// A short name for some bytes, which is the same on every computer and safe in a path.
pub(crate) fn digest(bytes: &[u8]) -> String {
    let hash = ring::digest::digest(&ring::digest::SHA256, bytes);
    hash.as_ref()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
