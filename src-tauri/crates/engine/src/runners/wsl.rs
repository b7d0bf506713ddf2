//! Setting WSL up as the sandbox of Windows: a distribution of Nodgate's own, which sees no drive and runs no program
//! of Windows. Each step can be taken again, so a set-up that a restart cuts short goes on where it stopped.

use std::process::Stdio;

use nodgate_core::config::{UserConfig, WorkerConfig};
use nodgate_protocol::{Context, Error, ErrorCode, Result, RunnerConfig, RunnerKind, text};

use crate::agents::products;
use crate::process::remote::link::Link;

const DISTRIBUTION: &str = "Nodgate";
const LAST_LINES: usize = 5;

/// For the distribution's root. The tools are those that most projects and the agents' installers expect.
const EQUIP: &str = "set -e
export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install --yes --no-install-recommends bubblewrap build-essential ca-certificates curl git nodejs npm python3-pip python3-venv
id nodgate || useradd --create-home --shell /bin/bash nodgate
printf '[user]\\ndefault=nodgate\\n[automount]\\nenabled=false\\n[interop]\\nenabled=false\\nappendWindowsPath=false\\n' > /etc/wsl.conf";

pub fn config() -> RunnerConfig {
    RunnerConfig {
        id: "wsl".into(),
        kind: RunnerKind::Wsl,
        host: Some(DISTRIBUTION.into()),
        ..RunnerConfig::default()
    }
}

pub fn is_the_sandbox(settings: &UserConfig) -> bool {
    settings.default_runner == Some(config().id) && settings.runners.contains(&config())
}

/// `None` for a worker that is no known agent.
pub fn installer(worker: &WorkerConfig) -> Option<&'static str> {
    products::of(worker).map(|product| product.unix_installer)
}

/// What is run inside the distribution, for the person to see first.
pub fn commands(workers: &[WorkerConfig]) -> Vec<String> {
    [EQUIP].into_iter().chain(workers.iter().filter_map(installer)).map(str::to_owned).collect()
}

pub fn set_up(link: &Link) -> Result<()> {
    let required = |arguments: &[&str]| {
        wsl(link, arguments)?.map_err(|cause| {
            Error::new(ErrorCode::RunnerFailed, text!("WSL could not be set up: {cause}"))
                .hint(text!("If Windows asks for a restart, restart it. Then try again."))
        })
    };
    // What Windows comes with can only install the rest, which it asks the person's permission for.
    if wsl(link, &["--version"])?.is_err() {
        required(&["--install", "--no-distribution"])?;
    }
    if !wsl(link, &["--list", "--quiet"])?.unwrap_or_default().lines().any(|name| name.trim() == DISTRIBUTION)
    {
        required(&["--install", "Debian", "--name", DISTRIBUTION, "--no-launch"])?;
    }
    required(&["--distribution", DISTRIBUTION, "--user", "root", "--exec", "sh", "-c", EQUIP])?;
    // Its settings are read when it starts.
    required(&["--terminate", DISTRIBUTION]).map(drop)
}

/// Runs an agent's installer in the distribution.
pub fn install(link: &Link, installer: &str) -> Result<()> {
    let arguments = [
        "--distribution",
        DISTRIBUTION,
        "--exec",
        "bash",
        "-o",
        "pipefail",
        "-c",
        &format!("cd && {installer}"),
    ];
    wsl(link, &arguments)?.map(drop).map_err(|cause| {
        Error::new(ErrorCode::SetUpFailed, text!("An agent could not be installed there: {cause}"))
            .hint(text!("Check your internet connection, and try again."))
    })
}

/// What it printed. The inner error is how that ended, if it failed.
fn wsl(link: &Link, arguments: &[&str]) -> Result<Result<String, String>> {
    let output = link.program()?.args(arguments).stdin(Stdio::null()).output().context("reach a runner")?;
    if output.status.success() {
        return Ok(Ok(String::from_utf8_lossy(&output.stdout).into_owned()));
    }
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let lines = Vec::from_iter(said.lines().map(str::trim).filter(|line| !line.is_empty()));
    Ok(Err(lines[lines.len().saturating_sub(LAST_LINES)..].join(" ")))
}
