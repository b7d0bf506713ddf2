//! `nodgate daemon`. `start` runs the hidden `run` in the background, and reads from its standard output
//! whether it is listening or why not.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use nodgate_engine::platform;
use nodgate_protocol::client::Connection;
use nodgate_protocol::{Context, Error, ErrorCode, Home, Result, t};
use serde_json::json;

use crate::args::Daemon;
use crate::reply::Reply;

/// How long to wait for a daemon that holds the lock but does not answer: it is starting or ending.
const PATIENCE: Duration = Duration::from_secs(20);

pub fn execute(home: &Home, command: &Daemon) -> Result<Reply> {
    let pid = match command {
        Daemon::Start => Some(start(home)?),
        Daemon::Status => Connection::open(home).ok().map(|connection| connection.hello.pid),
        Daemon::Stop => match Connection::open(home) {
            Ok(daemon) => {
                return daemon
                    .stop_daemon()
                    .map(|()| Reply::new(json!({"pid": null}), t!("Stopped. Jobs go on.")));
            }
            Err(_) => None,
        },
        Daemon::Run { queue } => return run(home, *queue),
    };
    let text = pid.map_or_else(|| t!("Not running.").to_owned(), |pid| t!("Running as process {pid}."));
    Ok(Reply::new(json!({"pid": pid}), text))
}

/// Returns the daemon's process id once it listens.
pub fn start(home: &Home) -> Result<u32> {
    let began = Instant::now();
    let mut pause = Duration::from_millis(20);
    loop {
        if let Ok(connection) = Connection::open(home) {
            return Ok(connection.hello.pid);
        }
        if began.elapsed() > PATIENCE {
            return Err(Error::new(
                ErrorCode::DaemonUnreachable,
                t!("Nodgate's background service does not answer."),
            )
            .hint(t!("Its log is {file}.", file = home.daemon_log().display())));
        }
        let mut daemon = nodgate_engine::app_image::daemon_command(home).context("copy the program")?;
        // The daemon leaves this folder, and hands its environment on.
        if let Some(Ok(folder)) = std::env::var_os("NODGATE_HOME").map(std::path::absolute) {
            daemon.env("NODGATE_HOME", folder);
        }
        daemon
            .args(["daemon", "run", "--json"])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut daemon = platform::spawn_detached(&mut daemon).context("start the background service")?;
        let first_line = daemon.stdout.take().and_then(|output| BufReader::new(output).lines().next()?.ok());
        std::thread::spawn(move || daemon.wait());
        let said: serde_json::Value =
            serde_json::from_str(&first_line.unwrap_or_default()).unwrap_or_default();
        if let Ok(error) = serde_json::from_value(said["error"].clone()) {
            return Err(error);
        }
        if said["pid"].is_null() {
            std::thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_secs(1));
        }
    }
}

fn run(home: &Home, queue: bool) -> Result<Reply> {
    // Closing the terminal, or pressing Ctrl+C there, must not end runs.
    platform::detach();
    // Holds on to no folder of the person's.
    std::env::set_current_dir(std::env::temp_dir()).context("leave the working directory")?;

    nodgate_engine::diagnostics::start_log(home);
    // The daemon that a successor speaks to is gone by the time that it listens.
    let say = |line| writeln!(std::io::stdout(), "{line}").unwrap_or(());
    if queue {
        say(json!({"pid": null}));
    }
    nodgate_engine::server::serve(home.clone(), queue, || say(json!({"pid": std::process::id()})))
        .inspect_err(|error| tracing::error!(code = ?error.code, %error, "could not start"))?;
    Ok(Reply::none())
}
