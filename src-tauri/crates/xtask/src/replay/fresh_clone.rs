//! The verdict to compare with: the same commands in a plain clone of the commit, with no Nodgate.

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::run::Commands;
use super::scratch::{self, Scratch};
use crate::shell;

const LONGEST_COMMAND: Duration = Duration::from_secs(30 * 60);
const LINES_SHOWN: usize = 3;

pub enum Comparison {
    Green,
    Red(String),
    /// Outside the sandbox, the tests would use the person's own database, and might empty it.
    NeedsServices,
}

pub fn check(scratch: &Scratch, commit: &str, commands: &Commands) -> Result<Comparison> {
    if commands.needs_services {
        return Ok(Comparison::NeedsServices);
    }
    let clone = tempfile::tempdir_in(scratch.folder())?;
    scratch::clone(&scratch.repo(), clone.path())?;
    let checkout = ["checkout", "--quiet", "--force", "-B", scratch::BRANCH, commit];
    shell::output(Command::new("git").args(checkout).current_dir(clone.path()))?;

    let log_path = scratch.folder().join(format!("fresh-clone-{commit:.8}.log"));
    for command in &commands.in_order {
        let log = File::create(&log_path)?;
        let mut shell = shell::outside_cargo("sh");
        shell.args(["-c", command]).current_dir(clone.path()).envs(&commands.variables);
        let child = shell.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()?;
        if !succeeds_in_time(child)? {
            let output = String::from_utf8_lossy(&fs::read(&log_path)?).into_owned();
            let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
            let end = lines[lines.len().saturating_sub(LINES_SHOWN)..].join(" ");
            return Ok(Comparison::Red(format!("`{command}` failed: {end}")));
        }
    }
    Ok(Comparison::Green)
}

fn succeeds_in_time(mut child: Child) -> Result<bool> {
    let started = Instant::now();
    while started.elapsed() < LONGEST_COMMAND {
        if let Some(status) = child.try_wait()? {
            return Ok(status.success());
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    child.kill()?;
    child.wait()?;
    Ok(false)
}
