//! Running the project's checks for the model, which chooses neither the commands nor their arguments.
//! It is given checks only in a sandbox, and so never on Windows.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::Command;
use tokio::time::{Instant, timeout};

use super::LONGEST_OUTPUT;
use crate::{CHECK_EXPORTS, Line};

const KEPT: usize = LONGEST_OUTPUT / 4;
const PULSE: Duration = Duration::from_secs(5);

/// Stops at the first that fails, and gives the end of its output.
pub(super) async fn run(commands: &[String], seconds: u64) -> io::Result<String> {
    for command in commands {
        let (verdict, output) = one(command, Duration::from_secs(seconds)).await?;
        if let Some(verdict) = verdict {
            return Ok(format!("`{command:.300}` {verdict}. The end of its output:\n{output}"));
        }
    }
    Ok("Every check passed.".into())
}

/// How it failed, if it did, and the end of what it printed.
async fn one(command: &str, deadline: Duration) -> io::Result<(Option<String>, String)> {
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", &format!("exec 2>&1\neval \"${CHECK_EXPORTS}\"\n{command}")])
        .stdin(Stdio::null())
        .stdout(Stdio::piped());
    #[cfg(unix)]
    shell.process_group(0);
    let mut child = shell.kill_on_drop(true).spawn()?;
    let mut pipe = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    #[cfg(unix)]
    let group = child.id();

    let began = Instant::now();
    let mut output = Vec::new();
    let mut open = true;
    let mut pulse = tokio::time::interval(PULSE.min(deadline).max(Duration::from_secs(1)));
    let verdict = loop {
        output.drain(..output.len().saturating_sub(KEPT));
        output.reserve(KEPT);
        tokio::select! {
            read = pipe.read_buf(&mut output), if open => open = read? > 0,
            status = child.wait() => break Some(status?).filter(|status| !status.success()).map(|status| format!("failed ({status})")),
            _ = pulse.tick() => match began.elapsed() >= deadline {
                true => break Some(format!("was stopped after {} seconds", deadline.as_secs())),
                false => Line::Alive.print(),
            },
        }
    };
    #[cfg(unix)]
    if let Some(group) = group.and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
        // It fails only if nothing of the check is left.
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
    // A process that left the group can hold the pipe open.
    let _ = timeout(PULSE, pipe.take(1 << 20).read_to_end(&mut output)).await;
    Ok((verdict, String::from_utf8_lossy(&output[output.len().saturating_sub(KEPT)..]).into_owned()))
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    fn run(commands: &[&str], seconds: u64) -> String {
        let commands: Vec<_> = commands.iter().map(|&command| command.to_owned()).collect();
        crate::block_on(super::run(&commands, seconds)).unwrap().unwrap()
    }

    #[test]
    fn the_first_check_that_fails_gives_the_end_of_its_output() {
        assert_eq!(run(&["true", "sleep 600 &"], 600), "Every check passed.");
        let said = run(&["true", "seq 100000; echo broken >&2; exit 3", "false"], 600);
        assert!(said.contains("exit status: 3") && said.ends_with("100000\nbroken\n"), "{said}");
        assert!(said.len() < super::LONGEST_OUTPUT);
    }

    #[test]
    fn a_check_that_hangs_is_stopped() {
        assert!(run(&["sleep 600"], 1).contains("was stopped"));
    }
}
