//! `preview/*`: serving a proposal so that the person can try it.
//!
//! It runs an agent's code with the network, so it gets only what agents may see. It ends when it is
//! stopped, when the proposal is decided, and with the daemon.

use std::cell::RefCell;
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, Instant};

use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use regex::Regex;

use super::{Bench, MAIN, Switch};
use crate::Engine;
use crate::consent::Permit;
use crate::jobs::{self, JobState};
use crate::store::items;

const PREFIX: &str = "preview-";
const LONGEST_SECONDS: u64 = 4 * 60 * 60;
const START_UP: Duration = Duration::from_secs(120);
const OUTPUT_BYTES: usize = 4000;

/// Ends the previews that the last daemon left.
pub fn end_all(home: &Home) {
    for job in home.private().join("jobs").read_dir().into_iter().flatten().flatten() {
        if job.file_name().to_string_lossy().starts_with(PREFIX) {
            Switch::new(job.path()).sweep();
            crate::workspace::remove(&job.path()).ok();
        }
    }
}

fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::PreviewFailed, message).hint(t!("Check the preview command, then try again."))
}

/// The port that it was given, or else one that it says that it serves on.
fn address(port: u16, output: &str) -> Option<String> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"http://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d+)").expect("a valid pattern")
    });
    let named = NAMED.captures_iter(output).filter_map(|found| found[1].parse().ok());
    let serves = |port: &u16| {
        TcpStream::connect((Ipv4Addr::LOCALHOST, *port))
            .or_else(|_| TcpStream::connect((Ipv6Addr::LOCALHOST, *port)))
            .is_ok()
    };
    [port].into_iter().chain(named).find(serves).map(|port| format!("http://localhost:{port}/"))
}

impl Bench<'_> {
    /// Returns when the command has ended. `serving` is given its address before that.
    fn preview(
        &self,
        revision: &CommitId,
        command: &str,
        serving: impl FnOnce(String),
    ) -> Result<(), Failure> {
        let (grant, install) =
            self.engine.run(self.run, |run| (run.head.grant.clone(), run.head.setup.install.clone()))?;
        let grant = grant.ok_or_else(|| failed(t!("The run is waiting for your consent.")))?;
        let permit = Permit::obtain(self.engine, &grant)?.with_command(command);
        let copies = self.copies(&permit, &[], None)?;
        let view = copies.shared(self.vault.patch(revision)?.1)?;
        let mut folder = copies.lease("check")?;
        if let Some(failed) = copies.provide(install.as_deref(), view, &mut folder)? {
            return Err(self.setup_failure(&failed)?);
        }
        let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|listener| listener.local_addr());
        let port = free.context("find a free port")?.port();
        self.launch(MAIN, || {
            let mut spec =
                permit.command(command, command, self.confinement(&folder, true), LONGEST_SECONDS)?;
            spec.env
                .extend([("PORT".to_owned(), port.to_string()), ("BROWSER".to_owned(), "none".to_owned())]);
            Ok(spec)
        })?;

        let (process, began) = (self.path(MAIN), Instant::now());
        loop {
            let running = jobs::state(&process) == JobState::Running;
            let output = jobs::tail(&process, OUTPUT_BYTES)?;
            if !running || began.elapsed() > START_UP {
                self.switch.sweep();
                let what = if running {
                    t!("The preview command serves nothing.")
                } else {
                    t!("The preview command ended without serving anything.")
                };
                return Err(failed(format!("{what}\n{}", output.trim())).into());
            }
            if let Some(address) = address(port, &output) {
                serving(address);
                return Ok(jobs::wait(&process).map(drop)?);
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Engine {
    /// Its address is empty until it serves.
    fn preview_of(&self, item: &ItemId) -> Option<Preview> {
        let preview = self.previews.lock().get(item).cloned();
        preview.filter(|preview| self.is_running(&preview.job))
    }
}

impl Handle<PreviewStart> for Engine {
    fn handle(&self, request: PreviewStart) -> Result<Preview> {
        let (item, proposal) = self.proposal(&request.item)?;
        let site = self.site(&item.project)?;
        let typed = request.typed.then(|| request.command.clone());
        match typed.clone().or(site.commands()?.0.preview) {
            _ if !item.open => return Err(failed(t!("This change is no longer on offer."))),
            None => return Err(failed(t!("The project has no preview command."))),
            Some(command) if command != request.command => {
                let error = Error::new(ErrorCode::Stale, t!("The preview command is now: {command}"));
                return Err(error.hint(t!("Try again if you want to run that.")));
            }
            Some(_) => self.handle(PreviewStop { item: item.id.clone() })?,
        }

        let job = JobId::from(format!("{PREFIX}{}-{}", item.id, crate::now()));
        let (sender, receiver) = mpsc::channel();
        let (run, id) = (item.of_run()?.clone(), job.clone());
        self.spawn(&job, move |engine, switch| {
            let returned = RefCell::default();
            let served =
                Bench::new(engine, &run, &id, switch, &returned).map_err(Failure::from).and_then(|bench| {
                    bench.preview(&proposal.revision, &request.command, |address| {
                        drop(sender.send(Ok(address)))
                    })
                });
            served.unwrap_or_else(|failure| drop(sender.send(Err(failure))));
        });
        let starting = Preview { address: String::new(), job: job.clone() };
        self.previews.lock().insert(item.id.clone(), starting);

        let (engine, id, watched) = (self.clone(), job.clone(), item.id.clone());
        std::thread::spawn(move || {
            let decided =
                |db: &rusqlite::Connection| items::get(db, &watched).map_or(true, |item| !item.open);
            engine.wait(|ledger| Ok((!engine.is_running(&id) || decided(&ledger.db)).then_some(()))).ok();
            engine.kill(&id);
        });

        let address = receiver.recv().context("start the preview")?;
        let preview = Preview { address: address.map_err(|failure| failed(failure.message))?, job };
        self.previews.lock().insert(item.id, preview.clone());
        if let Some(command) = typed {
            crate::onboarding::edit_settings(site.root(), &[("workspace", "preview", command.as_str())])?;
        }
        Ok(preview)
    }
}

impl Handle<PreviewRead> for Engine {
    fn handle(&self, request: PreviewRead) -> Result<Option<Preview>> {
        Ok(self.preview_of(&request.item).filter(|preview| !preview.address.is_empty()))
    }
}

impl Handle<PreviewStop> for Engine {
    fn handle(&self, request: PreviewStop) -> Result<()> {
        let Some(Preview { job, .. }) = self.preview_of(&request.item) else { return Ok(()) };
        self.kill(&job);
        Ok(self.wait(|_| Ok((!self.is_running(&job)).then_some(())))?)
    }
}
