//! Runners: the places besides this computer's sandbox where jobs can run.

use crate::{Error, Text};

/// In place of a runner's id: this computer's own sandbox.
pub const LOCAL_RUNNER: &str = "local";

nouns! {
    #[derive(Copy, Eq, Default)]
    pub enum RunnerKind {
        Container,
        Wsl,
        #[default]
        Ssh,
        Slurm,
    }

    /// A place where jobs may run.
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct RunnerConfig {
        /// Its name, for `--runner`.
        pub id: String,
        /// What it is.
        pub kind: RunnerKind,
        /// The name that `ssh` takes, or a WSL distribution. Slurm without it uses this computer's `sbatch`.
        pub host: Option<String>,
        /// A container's image. Without it, the project's `devcontainer.json` decides.
        pub image: Option<String>,
        /// The program and its first arguments, in place of `ssh`, `podman`, `docker`, `wsl` or `sbatch`.
        #[serde(default)]
        pub command: Vec<String>,
        /// Further arguments for `podman run`, `docker run` or `sbatch`.
        #[serde(default)]
        pub options: Vec<String>,
        /// How many jobs it runs at once. Without it, a host takes one for each core, a container 4 and Slurm 16.
        pub slots: Option<u32>,
        /// Where Nodgate keeps its files on the host. Without it, `.local/share/nodgate-runner` in your home there.
        pub folder: Option<String>,
        /// A Linux build of this version of `nodgate`, for a runner that cannot run this computer's.
        pub program: Option<String>,
        /// How long a host may be out of reach before its tasks move to another of the run's. Without it, 60.
        pub lost_seconds: Option<u32>,
        /// Slurm's partition.
        pub partition: Option<String>,
        /// Slurm's time limit for each job, such as "2:00:00".
        pub time: Option<String>,
        /// The memory that Slurm gives each job, such as "16G".
        pub memory: Option<String>,
        /// The GPUs that Slurm gives each job.
        pub gpus: Option<u32>,
    }

    pub struct RunnerListing {
        pub runners: Vec<RunnerView>,
        /// The hosts that `~/.ssh/config` names.
        pub ssh_hosts: Vec<String>,
        /// What `runner/set_up_wsl` would run in its new distribution. Null without WSL's program, or with a runner in WSL.
        pub wsl_set_up: Option<Vec<String>>,
    }

    pub struct RunnerView {
        pub config: RunnerConfig,
        /// Where it is, in words.
        pub place: Text,
        /// It takes the runs that name no runner.
        pub is_default: bool,
    }

    /// What trying a runner found.
    pub struct RunnerTrial {
        pub id: String,
        /// Why it cannot take tasks.
        pub problem: Option<Error>,
        /// The key that the host showed, if that is the problem. `runner/trust` accepts it.
        pub host_key: Option<HostKey>,
        /// What does not work in its sandbox, in words.
        pub warnings: Vec<Text>,
        /// How many jobs it runs at once. Zero if it has a problem.
        pub slots: u32,
    }

    pub struct HostKey {
        /// As `ssh-keygen -l` prints it: "SHA256:...".
        pub fingerprint: String,
        /// The host was known under another key.
        pub changed: bool,
    }

    /// A runner as the consent sheet shows it.
    pub struct SheetRunner {
        pub id: String,
        /// Where it is, in words.
        pub place: Text,
        /// What it receives, and what it does not, in words.
        pub terms: Vec<Text>,
        /// Whether it is ticked to get withheld files, for checks. Null if it is on this computer, and needs no tick.
        pub withheld: Option<bool>,
    }
}

impl RunnerConfig {
    /// Whether what it is given stays on this computer.
    pub fn is_on_this_computer(&self) -> bool {
        matches!(self.kind, RunnerKind::Container | RunnerKind::Wsl)
    }

    /// The host that `ssh` reaches it at.
    pub fn ssh_host(&self) -> Option<&str> {
        self.host.as_deref().filter(|_| matches!(self.kind, RunnerKind::Ssh | RunnerKind::Slurm))
    }
}
