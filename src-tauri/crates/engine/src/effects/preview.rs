//! Serving a proposal so that the person can try it.
//!
//! It runs an agent's code that can reach the project's hosts, so it gets only what agents may see.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, TcpListener};
use std::time::{Duration, Instant};

use nodgate_protocol::*;

use super::{JobContext, hosts};
use crate::browser::{named_ports, preview_variables, served_port};
use crate::process::sandbox::{self, NetworkPolicy};
use crate::process::{MAIN, ProcessState};

/// Of the ids of previews' jobs.
pub const PREFIX: &str = "preview-";
const LONGEST_SECONDS: u64 = 4 * 60 * 60;
/// A preview that has named no port by then is taken to serve on whichever it has opened.
const SILENCE: Duration = Duration::from_secs(10);
const START_UP: Duration = Duration::from_secs(120);
const LOOK_AGAIN_MS: i64 = 500;
const OUTPUT_BYTES: usize = 4000;

pub fn failed(message: impl Into<Text>) -> Error {
    Error::new(ErrorCode::PreviewFailed, message).hint(text!("Check the preview command, then try again."))
}

/// The port that it was given, or else one that it says that it serves on. `published` leads to those from this
/// computer, if the preview has a loopback of its own. There, `any` of its ports does when it has named none.
fn address(port: u16, output: &str, published: Option<&BTreeMap<u16, u16>>, any: bool) -> Option<String> {
    let outside = match published {
        Some(published) => {
            let others = published.keys().copied().filter(|_| any);
            [port]
                .into_iter()
                .chain(named_ports(output))
                .chain(others)
                .find_map(|port| published.get(&port).copied())
        }
        None => served_port(port, output),
    };
    outside.map(|port| format!("http://localhost:{port}/"))
}

impl JobContext<'_> {
    /// Returns when the command has ended. `serving` is given its address before that.
    pub fn preview(
        &self,
        revision: &CommitId,
        command: &str,
        serving: impl FnOnce(String),
    ) -> Result<(), Failure> {
        let (grant, install) =
            self.runtime.run(self.run, |run| (run.header.grant.clone(), run.header.setup.install.clone()))?;
        let grant = grant.ok_or_else(|| failed(t!("The run is waiting for your consent.")))?;
        let permit = self.permit(&grant)?.with_command(command);
        let copies = self.copies(&permit, &[], None)?;
        let view = copies.shared(self.objects.patch(revision)?.1)?;
        let mut folder = copies.lease("check")?;
        if let Some(failed) = copies.provide(install.as_deref(), view, &mut folder)? {
            return Err(self.setup_failure(&failed)?);
        }
        let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|listener| listener.local_addr());
        let port = free.context("find a free port")?.port();
        self.launch(MAIN, || {
            let mut spec = permit.command(
                command,
                command,
                self.confinement(&folder, NetworkPolicy::Door),
                LONGEST_SECONDS,
            )?;
            spec.env.extend(preview_variables(port).map(|(name, value)| (name.to_owned(), value)));
            spec.program.confinement.door.publishes = true;
            Ok(spec)
        })?;

        let process = self.owner().process(MAIN);
        let began = Instant::now();
        loop {
            let running = self.executor().state(&process) == ProcessState::Running;
            let output = self.executor().tail(&process, OUTPUT_BYTES)?;
            let traffic = self.executor().traffic(&process);
            hosts::ask_about_each(self.runtime, self.run, self.job, &traffic.hosts);
            let published = sandbox::has_own_loopback(NetworkPolicy::Door).then_some(&traffic.published);
            if !running || began.elapsed() > START_UP {
                self.executor().end_all(&process.owner);
                if ["EADDRINUSE", "ddress already in use"].iter().any(|sign| output.contains(sign)) {
                    let message = t!(
                        "Another program is using the port that the preview wants. Close that program, or have the command serve on $PORT."
                    );
                    return Err(failed(message).into());
                }
                let what = if running {
                    t!("The preview command serves nothing.")
                } else {
                    t!("The preview command ended without serving anything.")
                };
                return Err(failed(format!("{what}\n{}", output.trim())).into());
            }
            if let Some(address) = address(port, &output, published, began.elapsed() > SILENCE) {
                serving(address);
                return self.follow_preview(command);
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// Asks about the hosts that a preview is refused, until it ends.
    fn follow_preview(&self, command: &str) -> Result<(), Failure> {
        let process = self.owner().process(MAIN);
        while self.state(MAIN) == ProcessState::Running && !self.cancel_token.is_cancelled() {
            hosts::ask_about_each(self.runtime, self.run, self.job, &self.executor().traffic(&process).hosts);
            self.cancel_token.sleep(crate::now() + LOOK_AGAIN_MS);
        }
        if let Some(exit) = self.executor().wait(&process)? {
            self.note_connections(MAIN, command, &exit)?;
        }
        Ok(())
    }
}
