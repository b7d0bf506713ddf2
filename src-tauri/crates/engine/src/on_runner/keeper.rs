//! The keeper owns one process on a runner. It writes the output and the ending into the process's folder, and enforces
//! the deadline and the caps, all without a link.
//!
//! A process that calls on the door while there is no link is frozen until there is one. So it does not use up its
//! tries meanwhile, and its time does not count.

use std::fs::{self, File};
use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use nodgate_protocol::{Lang, t};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::reads::Reads;
use super::{PROFILE, task};
use crate::platform::{self, Inside, Tree};
use crate::process::local::{Stream, notes};
use crate::process::remote::messages::{Confined, Outcome, Task, Terms};
use crate::process::remote::tunnel::Tunnel;
use crate::process::remote::{Loss, Purpose, WORKSPACE, channel};
use crate::process::sandbox::{Shown, login};
use crate::process::{Ending, Watched};
use crate::records;

/// In the process's folder. This one exists from when the door can be reached.
pub(super) const OUTPUT: &str = "output";
pub(super) const IDLE: &str = "idle";
pub(super) const KILL: &str = "kill";
const JOB: &str = "job.json";
const OUTCOME: &str = "outcome.json";

const LOOK_AGAIN: Duration = Duration::from_millis(50);
const GRACE: Duration = Duration::from_secs(2);
/// A background job may have a checkpoint to save.
const BACKGROUND_GRACE: Duration = Duration::from_secs(20);
const SERVICES_PATIENCE: Duration = Duration::from_secs(90);

/// Not `Debug`, since its environment can hold a token.
#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    pub task: Task,
    pub shown: Vec<Shown>,
    pub lang: Lang,
}

impl Job {
    pub fn save(&self, dir: &Path) -> io::Result<()> {
        records::replace(&dir.join(JOB), &serde_json::to_vec(self)?, records::Kind::Private)
    }

    /// Where the folder that the process finds at `inside` is on the runner. In a container that is the same place.
    pub fn folder(&self, inside: &str) -> PathBuf {
        self.shown
            .iter()
            .find(|shown| shown.inside == inside)
            .map_or(inside.into(), |shown| shown.folder.clone())
    }

    fn confined(&self) -> Option<&Confined> {
        if let Terms::Confined(confined) = &self.task.terms { Some(confined) } else { None }
    }
}

pub(super) fn outcome(dir: &Path) -> Option<Outcome> {
    records::load(&dir.join(OUTCOME)).ok()?
}

/// The whole of `nodgate runner keep`. It takes the job's file away, so a job that is started again runs nothing.
pub(super) fn keep_alone(dir: &Path) -> io::Result<()> {
    // Slurm may follow a job by its process group.
    if std::env::var_os("SLURM_JOB_ID").is_none() {
        platform::detach();
    }
    login::recall(&dir.ancestors().nth(2).unwrap_or(dir).join(PROFILE));
    let job = serde_json::from_slice(&fs::read(dir.join(JOB))?)?;
    fs::remove_file(dir.join(JOB))?;
    keep(dir, job, false);
    Ok(())
}

pub(super) fn keep(dir: &Path, job: Job, is_in_container: bool) -> Outcome {
    let ran = job.lang.scope(|| run(dir, &job, is_in_container));
    let outcome = ran.unwrap_or_else(|cause| Ending::NotStarted(cause.to_string()).into());
    let record = serde_json::to_vec(&outcome).unwrap_or_default();
    // Without it the process counts as lost, which is all that could be said.
    records::replace(&dir.join(OUTCOME), &record, records::Kind::Private).ok();
    outcome
}

fn run(dir: &Path, job: &Job, is_in_container: bool) -> io::Result<Outcome> {
    let is_signalled = Arc::new(AtomicBool::new(false));
    let signalled = is_signalled.clone();
    platform::on_shutdown(move || signalled.store(true, Ordering::SeqCst))?;
    let confined = job.confined();
    let launch = task::launch(dir, job, is_in_container).map_err(io::Error::other)?;
    let mut command = launch.command();
    let (input, to_input) = io::pipe()?;
    let (from_out, out) = io::pipe()?;
    let (from_err, err) = io::pipe()?;
    command.stdin(input).stdout(out).stderr(err);

    let addresses = confined.map_or(&[][..], |confined| &confined.door);
    let tunnel = Tunnel::new(|_| Err(io::ErrorKind::Unsupported.into()));
    let mut inside = None;
    if !addresses.is_empty() {
        accept_links(dir, &tunnel)?;
        if is_in_container {
            open_door(&tunnel, addresses.iter().map(|address| TcpListener::bind(address).ok()));
        } else {
            let (entrance, input) = Inside::new()?;
            command.stdin(input);
            inside = Some(entrance);
        }
    }
    await_ports(confined.map_or(&[], |confined| &confined.awaited_ports))?;
    if dir.join(KILL).exists() {
        return Ok(Ending::Killed.into());
    }
    let workspace = job.folder(WORKSPACE);
    let reads =
        confined.filter(|confined| confined.purpose == Purpose::Setup).and_then(|_| Reads::watch(&workspace));
    let watched = confined.map(|confined| Watched {
        caps: confined.caps,
        folders: [workspace.clone(), job.folder(crate::process::remote::HOME), dir.into()].into(),
        is_sandboxed: launch.wraps,
    });
    let disk = watched.as_ref().map(|watched| Arc::new(Mutex::new(watched.disk())));

    let output = Arc::new(Mutex::new(File::create(dir.join(OUTPUT))?));
    let (ended, endings) = mpsc::channel();
    let exited = ended.clone();
    let tree = Tree::spawn(command, launch.wraps, move |code| {
        drop(exited.send(code.map_or(Ending::Signal, Ending::Code)))
    })
    .map_err(|cause| io::Error::other(format!("{}: {cause}", launch.program.display())))?;
    let spools = [spool(from_out, Stream::Out, output.clone()), spool(from_err, Stream::Err, output)];
    if let Some((watched, disk)) = watched.zip(disk.clone()) {
        thread::spawn(move || ended.send(Ending::Exceeded(watched.until_excess(&disk))));
    }
    let (turn, until_idle) = mpsc::channel();
    let (own_dir, route, prompt) = (dir.to_owned(), job.task.notes, job.task.stdin.clone());
    let (door, count) = (tunnel.clone(), addresses.len());
    thread::spawn(move || {
        let input = match inside {
            Some(inside) => inside.accept(count).map(|(listeners, input)| {
                open_door(&door, listeners.into_iter());
                input
            })?,
            None => to_input,
        };
        notes::deliver(&own_dir, route, (input, prompt), &until_idle, |_| ())
    });

    let watch =
        Watch { dir, tree: &tree, tunnel: &tunnel, endings, is_signalled: &is_signalled, turn: Some(turn) };
    let ending = watch.until_over(job.task.deadline, confined.is_none());
    tree.finish();
    let until = Instant::now() + GRACE;
    while !spools.iter().all(JoinHandle::is_finished) && Instant::now() < until {
        thread::sleep(Duration::from_millis(1));
    }
    let excess = disk.filter(|_| matches!(ending, Ending::Code(_))).and_then(|disk| disk.lock().excess());
    let ending = match ending {
        _ if dir.join(KILL).exists() => Ending::Killed,
        // The process had the same signal, and may have made any exit of it.
        _ if is_signalled.load(Ordering::SeqCst) => Ending::Lost(Loss::Gone),
        ending => excess.map_or(ending, Ending::Exceeded),
    };
    Ok(Outcome { ending, used: reads.map(Reads::used) })
}

struct Watch<'a> {
    dir: &'a Path,
    tree: &'a Tree,
    tunnel: &'a Tunnel,
    endings: mpsc::Receiver<Ending>,
    is_signalled: &'a AtomicBool,
    /// Notes are passed on for as long as this is held.
    turn: Option<mpsc::Sender<()>>,
}

impl Watch<'_> {
    /// A background job's first process may be a mere wrapper, so such a job is over only when all of its are.
    fn until_over(mut self, mut time_left: Duration, is_background: bool) -> Ending {
        let mut exit = None;
        let mut is_frozen = false;
        let reason = loop {
            let looked = Instant::now();
            match self.endings.recv_timeout(LOOK_AGAIN) {
                Ok(excess @ Ending::Exceeded(_)) => return excess,
                Ok(ending) => exit = Some(ending),
                Err(mpsc::RecvTimeoutError::Disconnected) => thread::sleep(LOOK_AGAIN),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
            }
            if let Some(ending) = exit.take_if(|_| !is_background || self.tree.is_empty()) {
                return ending;
            }
            if !is_frozen {
                time_left = time_left.saturating_sub(looked.elapsed());
            }
            if self.dir.join(KILL).exists() || self.is_signalled.load(Ordering::SeqCst) {
                break Ending::Killed;
            } else if time_left.is_zero() {
                break Ending::TimedOut;
            }
            self.turn.take_if(|_| self.dir.join(IDLE).exists());
            if is_frozen != self.tunnel.is_held_up() {
                is_frozen = !is_frozen;
                platform::freeze_children(is_frozen);
            }
        };
        self.tree.terminate();
        platform::freeze_children(false);
        let until = Instant::now() + if is_background { BACKGROUND_GRACE } else { GRACE };
        while !self.tree.is_empty() && Instant::now() < until {
            thread::sleep(LOOK_AGAIN);
        }
        reason
    }
}

/// A full disk costs the output, and not the process.
fn spool(mut pipe: impl Read + Send + 'static, stream: Stream, output: Arc<Mutex<File>>) -> JoinHandle<()> {
    thread::spawn(move || {
        let mut buffer = vec![0; 32 << 10];
        loop {
            match pipe.read(&mut buffer) {
                Ok(length @ 1..) => drop(channel::write(&mut *output.lock(), &stream, &buffer[..length])),
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                _ => return,
            }
        }
    })
}

fn accept_links(dir: &Path, tunnel: &Arc<Tunnel>) -> io::Result<()> {
    let (links, tunnel) = (platform::listen_in(dir)?, tunnel.clone());
    thread::spawn(move || {
        for link in links {
            let tunnel = tunnel.clone();
            thread::spawn(move || tunnel.attach(link.try_clone()?, link));
        }
    });
    Ok(())
}

fn open_door(tunnel: &Arc<Tunnel>, listeners: impl Iterator<Item = Option<TcpListener>>) {
    for (address, listener) in listeners.enumerate() {
        let tunnel = tunnel.clone();
        let Some(listener) = listener else { continue };
        thread::spawn(move || {
            for socket in listener.incoming() {
                // Descriptors come free as other connections end.
                socket.map_or_else(|_| thread::sleep(LOOK_AGAIN), |socket| tunnel.carry(address, socket));
            }
        });
    }
}

fn await_ports(ports: &[u16]) -> io::Result<()> {
    let began = Instant::now();
    for &port in ports {
        while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err() {
            if began.elapsed() > SERVICES_PATIENCE {
                return Err(io::Error::other(t!("No service of the dev container answers on port {port}.")));
            }
            thread::sleep(LOOK_AGAIN);
        }
    }
    Ok(())
}
