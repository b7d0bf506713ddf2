//! A supervisor's side of one process on a runner, over as many links as that takes.
//!
//! The runner keeps the process's output and its ending, so a new link goes on where the last one broke. A runner
//! that stays out of reach is given up on only if another one answers. Otherwise it is this computer that is offline,
//! or the task has nowhere else to go, and waiting loses least.

use std::collections::BTreeSet;
use std::io::{self, PipeWriter, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};

use nodgate_protocol::{Error, ErrorCode, Lang, t};

use super::channel::{Broken, Sender};
use super::link::{Connection, Link};
use super::messages::{Outcome, Reply, Request, Run};
use super::transfer::{Incoming, Outgoing};
use super::tunnel::{self, Tunnel};
use super::{Loss, RemoteLaunch, container, unfinished};
use crate::process::Ending;
use crate::process::door::Door;
use crate::process::local::{Stream, notes};

const LOOK_AGAIN: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const USUAL_LOST_SECONDS: u32 = 60;

pub(crate) enum Progress {
    Output(Stream, Vec<u8>),
    /// For the transcript.
    Note(String),
    /// Whether the process is known to be running. Its time counts only while it is.
    Running(bool),
    NoteFetched(usize),
    Over(Outcome),
}

#[derive(Default)]
struct Wishes {
    kill: AtomicBool,
    idle: AtomicBool,
}

pub(crate) struct Session(Arc<Wishes>);

impl Session {
    /// Notes are passed on until the sender of `turn` is dropped. The last thing that `report` gets is [`Progress::Over`].
    pub fn start(
        launch: RemoteLaunch,
        dir: PathBuf,
        door: Option<&Arc<Door>>,
        turn: mpsc::Receiver<()>,
        report: impl Fn(Progress) + Send + 'static,
    ) -> io::Result<Self> {
        unfinished::note(&launch.link.runner, &launch.name, &dir, launch.outlives_supervisor())?;
        let wishes = Arc::<Wishes>::default();
        let idle = wishes.clone();
        thread::spawn(move || {
            turn.recv().ok();
            idle.idle.store(true, Ordering::SeqCst);
        });
        let tunnel = door.map(Door::open_by_hand).transpose()?.map(|enter| {
            Tunnel::new(move |address| {
                let (ours, doors) = tunnel::socket_pair()?;
                enter(address, doors).map(|()| ours)
            })
        });
        let mut follower = Follower {
            launch,
            dir,
            tunnel,
            wishes: wishes.clone(),
            report: Box::new(report),
            folders: Vec::new(),
            output_from: 0,
            status: None,
            unreachable_since: None,
        };
        let lang = Lang::current();
        thread::spawn(move || {
            let outcome = lang.scope(|| follower.follow());
            (follower.report)(Progress::Over(outcome));
        });
        Ok(Self(wishes))
    }

    pub fn terminate(&self) {
        self.0.kill.store(true, Ordering::SeqCst);
    }
}

enum Fault {
    /// Another link may do better.
    Link(Option<Error>),
    Lasting(String),
    Killed,
}

impl From<Broken> for Fault {
    fn from(Broken: Broken) -> Self {
        Self::Link(None)
    }
}

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        Self::Lasting(cause.to_string())
    }
}

struct Follower {
    launch: RemoteLaunch,
    dir: PathBuf,
    tunnel: Option<Arc<Tunnel>>,
    wishes: Arc<Wishes>,
    report: Box<dyn Fn(Progress) + Send>,
    folders: Vec<Outgoing>,
    output_from: u64,
    /// What the transcript last said of where the process stands.
    status: Option<String>,
    unreachable_since: Option<Instant>,
}

impl Follower {
    fn link(&self) -> &Link {
        &self.launch.link
    }

    fn is_killed(&self) -> bool {
        self.wishes.kill.load(Ordering::SeqCst)
    }

    fn say(&mut self, status: String) {
        if self.status.replace(status.clone()).as_ref() != Some(&status) {
            (self.report)(Progress::Note(status));
        }
    }

    fn follow(&mut self) -> Outcome {
        let scans = self.launch.folders.iter().map(|folder| Outgoing::scan(&self.launch.link.runner, folder));
        match scans.collect() {
            Ok(folders) => self.folders = folders,
            Err(cause) => return Ending::NotStarted(cause.to_string()).into(),
        }
        let mut pause = Duration::from_millis(250);
        let ending = loop {
            let fault = match self.visit() {
                Ok(outcome) => return outcome,
                Err(fault) => fault,
            };
            (self.report)(Progress::Running(false));
            if let Some(ending) = self.ending_after(fault) {
                break ending;
            }
            let until = Instant::now() + pause;
            while Instant::now() < until && !self.is_killed() {
                thread::sleep(LOOK_AGAIN);
            }
            pause = (pause * 2).min(LONGEST_PAUSE);
        };
        if self.link().runner.container.is_some() {
            container::remove(self.link(), &self.launch.name);
        }
        ending.into()
    }

    /// `None` if it is worth another link.
    fn ending_after(&mut self, fault: Fault) -> Option<Ending> {
        let may_have_run = self.launch.task.is_none();
        let runner = self.link().runner.clone();
        let error = match fault {
            Fault::Killed => return Some(Ending::Killed),
            Fault::Lasting(cause) if may_have_run => return Some(Ending::Lost(Loss::Fault(cause))),
            Fault::Lasting(cause) => return Some(Ending::NotStarted(cause)),
            Fault::Link(Some(error)) if error.code != ErrorCode::RunnerUnreachable && !may_have_run => {
                return Some(Ending::NotStarted(error.message.to_string()));
            }
            Fault::Link(_) if runner.container.is_some() => return Some(Ending::Lost(Loss::Gone)),
            Fault::Link(error) => error,
        };
        let id = &runner.config.id;
        // A link that has only just broken is often back at the first try.
        if self.is_killed() && error.is_some() {
            self.say(t!("{id} cannot be told to stop it now, and will be when it is next used."));
            return Some(Ending::Killed);
        }
        if self.unreachable_since.is_none() {
            self.say(t!("The link to {id} is down. Nodgate goes on trying."));
        }
        if let Some(error) = error.filter(|error| error.code != ErrorCode::RunnerUnreachable) {
            self.say(error.message.to_string());
        }
        let patience = Duration::from_secs(runner.config.lost_seconds.unwrap_or(USUAL_LOST_SECONDS).into());
        let is_overdue = self.unreachable_since.get_or_insert_with(Instant::now).elapsed() > patience;
        // This computer may be the one that has just come back, so the runner is asked last.
        if is_overdue && self.launch.others.iter().any(Link::answers) && !self.link().answers() {
            fs::write(runner.lost_mark(), "").ok();
            return Some(Ending::Lost(Loss::Unreachable));
        }
        None
    }

    fn connect(&self) -> Result<Connection, Fault> {
        let RemoteLaunch { link, name, mounts, caps, .. } = &self.launch;
        let connected = match &link.runner.container {
            Some(container) => container
                .connect(link, name, (mounts, *caps), &self.request())
                .and_then(|connection| container.start_services(link, name).map(|()| connection)),
            None => link.connect(&self.request()),
        };
        connected.map_err(|error| Fault::Link(Some(error)))
    }

    fn request(&self) -> Request {
        let task = self.launch.task.clone();
        let unsent = self.folders.iter().filter(|_| task.is_some());
        Request::Run(Box::new(Run {
            name: self.launch.name.clone(),
            folders: self.launch.folders.iter().map(|(_, folder)| folder.clone()).collect(),
            changes: unsent.map(|folder| folder.since_last.clone()).collect(),
            now: crate::now(),
            has_door: self.tunnel.is_some(),
            output_from: self.output_from,
            task,
        }))
    }

    /// Follows the process over one link.
    fn visit(&mut self) -> Result<Outcome, Fault> {
        let mut connection = self.connect()?;
        let sender = connection.sender.clone();
        // These two end their threads when they are dropped.
        let mut wishes_go_on = None;
        let mut door = None;
        let most_bytes = self.launch.caps.map_or(0, |caps| caps.disk_megabytes.saturating_mul(1 << 20));
        let mut incoming = Incoming::new(&self.dir, most_bytes)?;
        loop {
            let (reply, body) = connection.receiver.receive()?;
            match reply {
                Reply::Opened => connection.cross_out_abandoned(&self.link().runner),
                Reply::WantsListing(folder) => {
                    let folder = self.folders.get(folder).ok_or(Broken)?;
                    sender.send(&Request::Listing(folder.listing.clone()))?;
                }
                Reply::WantsChunks(wanted) => self.send_chunks(wanted, &sender)?,
                Reply::Accepted => {
                    if self.launch.task.take().is_some() {
                        self.folders.iter().for_each(Outgoing::remember);
                    }
                    self.unreachable_since = None;
                    wishes_go_on.replace(self.pass_on_wishes(sender.clone()));
                    door = self.open_door(&sender)?;
                }
                Reply::Queued { place: Some(place), reason } => {
                    self.say(t!("In Slurm's queue at place {place} ({reason})."))
                }
                Reply::Queued { place: None, reason } => self.say(t!("In Slurm's queue ({reason}).")),
                Reply::Running(folder) => {
                    let id = &self.link().runner.config.id;
                    self.say(match folder {
                        Some(folder) => t!("Running on {id}, in {folder}.", folder = folder.display()),
                        None => t!("Running on {id}."),
                    });
                    (self.report)(Progress::Running(true));
                }
                Reply::Output { stream, next } => {
                    self.output_from = next;
                    (self.report)(Progress::Output(stream, body));
                }
                Reply::NoteFetched(number) => (self.report)(Progress::NoteFetched(number)),
                Reply::Door => drop(door.as_mut().map(|door: &mut PipeWriter| door.write_all(&body))),
                Reply::Exited => (self.report)(Progress::Running(false)),
                Reply::Changed { folder, changes, now } => incoming.add_changes(folder, changes, now),
                Reply::Chunk => incoming.add_chunk(&body)?,
                Reply::Ended(outcome) => {
                    incoming.apply(&self.folders)?;
                    self.finish(&mut connection);
                    return Ok(outcome);
                }
                Reply::Failed(cause) => return Err(Fault::Lasting(cause)),
                Reply::Tried(_) | Reply::Ready => return Err(Broken.into()),
            }
        }
    }

    fn finish(&self, connection: &mut Connection) {
        let RemoteLaunch { link, name, .. } = &self.launch;
        match &link.runner.container {
            Some(container) if !container.services.is_empty() => container::remove(link, name),
            Some(_) => unfinished::cross_out(&link.runner, name),
            // The next link makes sure of it.
            None => {}
        }
        connection.sender.send(&Request::Done).ok();
    }

    fn send_chunks(&self, mut wanted: BTreeSet<String>, sender: &Sender) -> Result<(), Fault> {
        for folder in &self.folders {
            folder.read_chunks(&mut wanted, |bytes| match self.is_killed() {
                true => Err(Fault::Killed),
                false => Ok(sender.send_with(&Request::Chunk, bytes)?),
            })?;
        }
        if wanted.is_empty() { Ok(()) } else { Err(io::Error::from(io::ErrorKind::InvalidData).into()) }
    }

    /// What is written to the pipe goes into the tunnel.
    fn open_door(&self, sender: &Sender) -> io::Result<Option<PipeWriter>> {
        let Some(tunnel) = self.tunnel.clone() else { return Ok(None) };
        let (input, to_input) = io::pipe()?;
        let output = sender.writer(Request::Door);
        thread::spawn(move || tunnel.attach(input, output));
        Ok(Some(to_input))
    }

    /// Each link is told everything anew, since the last one may have lost some.
    fn pass_on_wishes(&self, sender: Sender) -> mpsc::Sender<()> {
        let (goes_on, link) = mpsc::channel();
        let (wishes, dir) = (self.wishes.clone(), self.dir.clone());
        thread::spawn(move || -> Result<(), Broken> {
            let mut told_notes = BTreeSet::new();
            let mut untold = vec![(&wishes.idle, Request::Idle), (&wishes.kill, Request::Kill)];
            loop {
                for (number, text) in notes::posted(&dir, |number| told_notes.insert(number)) {
                    sender.send(&Request::Note { number, text })?;
                }
                for (_, request) in untold.extract_if(.., |(wish, _)| wish.load(Ordering::SeqCst)) {
                    sender.send(&request)?;
                }
                if link.recv_timeout(LOOK_AGAIN) != Err(mpsc::RecvTimeoutError::Timeout) {
                    return Ok(());
                }
            }
        });
        goes_on
    }
}
