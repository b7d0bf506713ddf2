//! The process that owns one job: it holds the lock, records the output, enforces the deadlines and ends
//! the process tree.
//!
//! Threads only wait, and one loop decides. The queue between them is bounded, so a process that prints faster
//! than it is recorded is slowed down, and a request to stop does not queue behind its output.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{fs, thread};

use nodgate_protocol::{Context, EntryKind, Lang, Result, t};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::lines::Lines;
use super::recorder::{self, Recorder, Stream};
use super::{folder, notes};
use crate::platform::{self, Tree};
use crate::process::caps::Watched;
use crate::process::door::{Door, DoorSpec, ENTRANCE_FAULT};
use crate::process::remote::{Progress, RemoteLaunch, Session};
use crate::process::sandbox::Launch;
use crate::process::warning::Clock;
use crate::process::{Ending, Excess, Exit, LineReader, Markers, NoteRoute, Seen, Warning};

/// What the supervisor prints once it holds the lock. No message begins with it.
pub(super) const READY: u8 = 0x06;

/// How long processes get to end by themselves, and how long their last output is waited for.
const GRACE: Duration = Duration::from_secs(2);
/// A background job may have a checkpoint to save.
const BACKGROUND_GRACE: Duration = Duration::from_secs(5);
/// A runner also has to send back what the process made. Its session ends sooner if the link is down.
const RUNNER_GRACE: Duration = Duration::from_secs(600);
/// How often a background job's markers and unfinished lines are looked at. Markers often lie on network file
/// systems, which report no changes.
const TICK: Duration = Duration::from_millis(500);
/// How often it is looked at whether the processes that a background job's command left behind have ended.
const LOOK_AGAIN: Duration = Duration::from_millis(50);

#[derive(Serialize, Deserialize)]
pub(super) struct SupervisorSpec {
    pub body: Body,
    pub door: Option<DoorSpec>,
    pub deadline: Duration,
    pub silence: Option<Duration>,
    pub notes: Option<NoteRoute>,
    pub recording: recorder::Settings,
    /// Set for a background job, whose output is also shown as it comes and kept at greater length.
    pub markers: Option<Markers>,
    /// Of the notes that it adds to the output.
    pub lang: Lang,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Body {
    /// The person's own command is not `watched`, since it has no caps.
    Here {
        launch: Box<Launch>,
        stdin: String,
        watched: Option<Watched>,
    },
    OnRunner(Box<RemoteLaunch>),
}

/// A body that has been started.
enum Started {
    Here(Tree),
    OnRunner(Session),
}

enum Event {
    Output(Stream, Vec<u8>),
    Closed,
    Exited(Ending),
    Requested,
    NoteFetched(usize),
    Exceeded(Excess),
    /// These three come from a runner.
    Note(String),
    Running(bool),
    Used(Option<BTreeSet<String>>),
}

impl Event {
    fn of(progress: Progress) -> Vec<Self> {
        match progress {
            Progress::Output(stream, bytes) => vec![Self::Output(stream, bytes)],
            Progress::Note(text) => vec![Self::Note(text)],
            Progress::Running(is_running) => vec![Self::Running(is_running)],
            Progress::NoteFetched(number) => vec![Self::NoteFetched(number)],
            Progress::Over(over) => {
                vec![Self::Closed, Self::Closed, Self::Used(over.used), Self::Exited(over.ending)]
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum StopRequest {
    Kill,
    /// The system is going down. The process is left without a record, as after a crash, so it can be resumed.
    Interrupt,
}

/// The body of `nodgate supervise DIR`, which takes its spec on standard input.
pub(crate) fn supervise(dir: &Path, read_line: LineReader) -> Result<()> {
    platform::detach();
    let spec = io::read_to_string(io::stdin()).context("read the job")?;
    let spec: SupervisorSpec = serde_json::from_str(&spec).context("read the job")?;
    spec.lang.scope(|| run_to_end(dir, spec, read_line))
}

fn run_to_end(dir: &Path, spec: SupervisorSpec, read_line: LineReader) -> Result<()> {
    let SupervisorSpec { body, door, deadline, silence, notes, recording, markers, .. } = spec;
    let lock = folder::claim(dir).context("lock the job")?;
    // The daemon may be gone already, and the process does not need it.
    let _ = io::stdout().write_all(&[READY]).and_then(|()| io::stdout().flush());
    let Some(lock) = lock else { return Ok(()) };

    let started = Instant::now();
    let mut supervision = Supervision {
        lock,
        has_succeeded: false,
        warning: None,
        recorder: Recorder::new(dir, recording, markers.is_some(), read_line),
        lines: Default::default(),
        request: Arc::default(),
        open_streams: 2,
        notes,
        turn: None,
        used: None,
        door: door.map(|spec| Door::new(dir, spec)),
        deadline,
        silence,
        markers,
    };
    let ending = supervision.run(dir, body).unwrap_or_else(|cause| Ending::NotStarted(cause.to_string()));
    let _ = fs::remove_dir_all(dir.join(folder::SCRATCH));
    platform::remove_stop_channel(dir);
    if supervision.has_succeeded || supervision.request.get() == Some(&StopRequest::Interrupt) {
        return Ok(());
    }

    let mut recorder = supervision.recorder;
    let traffic = supervision.door.map(|door| door.traffic()).unwrap_or_default();
    let refused = nodgate_core::hosts::requests(&traffic.hosts);
    if !refused.is_empty() {
        let hosts = nodgate_core::hosts::list(&refused);
        recorder.entry(EntryKind::Note, &t!("Nodgate did not let it reach {hosts}."));
    }
    if let Some(note) = note(&ending) {
        recorder.entry(EntryKind::Note, &note);
    }
    recorder.flush();
    let duration_ms = started.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
    let exit =
        Exit { ending, duration_ms, report: Box::new(recorder.report), traffic, used: supervision.used };
    folder::record(dir, &exit, supervision.markers.is_some()).context("record how the job ended")
}

fn note(ending: &Ending) -> Option<String> {
    Some(match ending {
        Ending::Code(_) | Ending::Signal | Ending::Marked { code: Some(_), .. } => return None,
        Ending::Marked { .. } => t!("Stopped, because its marker file was written.").into(),
        Ending::TimedOut => t!("Stopped, because it reached its time limit.").into(),
        Ending::Silent => t!("Stopped, because it printed nothing for too long.").into(),
        Ending::Killed => t!("Cancelled.").into(),
        Ending::Hopeless => t!("Stopped, because trying again would not help.").into(),
        Ending::Exceeded(excess) => format!("{} {}", excess.sentence(), excess.hint()),
        Ending::NotStarted(cause) => t!("Could not start: {cause}"),
        Ending::Lost(loss) => loss.sentence().to_string(),
    })
}

struct Supervision {
    /// The process's own, or once it has succeeded, that of its leftovers.
    lock: fs::File,
    /// Its ending is on record, and its children go on.
    has_succeeded: bool,
    warning: Option<Warning>,
    recorder: Recorder,
    lines: [Lines; 2],
    request: Arc<OnceLock<StopRequest>>,
    open_streams: u8,
    notes: Option<NoteRoute>,
    /// Notes are passed on for as long as this is held.
    turn: Option<mpsc::Sender<()>>,
    door: Option<Arc<Door>>,
    used: Option<BTreeSet<String>>,
    deadline: Duration,
    silence: Option<Duration>,
    markers: Option<Markers>,
}

impl Supervision {
    /// An error means that the program did not start.
    fn run(&mut self, dir: &Path, body: Body) -> io::Result<Ending> {
        let (sender, events) = mpsc::sync_channel(8);
        let requester = |request| {
            let slot = self.request.clone();
            let sender = sender.clone();
            move || {
                let _ = slot.set(request);
                let _ = sender.send(Event::Requested);
            }
        };
        platform::on_shutdown(requester(StopRequest::Interrupt))?;
        platform::on_stop_request(dir, requester(StopRequest::Kill))?;
        // After listening, so that a request is either marked by now or heard later.
        if folder::kill_requested(dir) {
            return Ok(Ending::Killed);
        }

        let (turn, until_idle) = mpsc::channel();
        self.turn = Some(turn);
        let ending = match body {
            Body::Here { launch, stdin, watched } => {
                self.run_here(dir, (&launch, stdin, watched), until_idle, (sender, &events))?
            }
            Body::OnRunner(launch) => {
                let report = move |progress| {
                    Event::of(progress).into_iter().for_each(|event| drop(sender.send(event)))
                };
                let session = Session::start(*launch, dir.into(), self.door.as_ref(), until_idle, report)?;
                self.until_exit(dir, &Started::OnRunner(session), &events)
            }
        };
        self.drain(&events);
        if self.notes == Some(NoteRoute::Folder) {
            notes::fetched(dir).into_iter().for_each(|number| self.record(Event::NoteFetched(number)));
        }
        Ok(match &self.recorder.report.complaint {
            Some(cause)
                if self.markers.is_none()
                    && !self.recorder.printed_to_stdout
                    && sandbox_failed(&ending, cause) =>
            {
                Ending::NotStarted(cause.clone())
            }
            _ => ending,
        })
    }

    fn run_here(
        &mut self,
        dir: &Path,
        (launch, stdin, watched): (&Launch, String, Option<Watched>),
        until_idle: Receiver<()>,
        (sender, events): (SyncSender<Event>, &Receiver<Event>),
    ) -> io::Result<Ending> {
        let mut command = launch.command();
        let (input, out, err) = {
            let input = io::pipe()?;
            let out = io::pipe()?;
            let err = io::pipe()?;
            command.stdin(input.0).stdout(out.1).stderr(err.1);
            (input.1, out.0, err.0)
        };
        let entrance = self.door.as_ref().map(|door| door.prepare(&mut command)).transpose()?.flatten();
        let disk = watched.as_ref().map(|watched| Arc::new(Mutex::new(watched.disk())));
        let exited = sender.clone();
        let tree = Tree::spawn(command, launch.wraps, move |code| {
            let _ = exited.send(Event::Exited(code.map_or(Ending::Signal, Ending::Code)));
        })
        .map_err(|cause| io::Error::other(format!("{}: {cause}", launch.program.display())))?;
        // A program need not read its input.
        let (route, own_dir, fetches) = (self.notes, dir.to_owned(), sender.clone());
        let on_fetched = move |number| drop(fetches.send(Event::NoteFetched(number)));
        let feed = move |input| {
            thread::spawn(move || notes::deliver(&own_dir, route, (input, stdin), &until_idle, on_fetched));
        };
        match self.door.as_ref().zip(entrance) {
            Some((door, inside)) => door.open_inside(inside, feed),
            None => feed(input),
        }
        if let Some((watched, disk)) = watched.zip(disk.clone()) {
            let sender = sender.clone();
            thread::spawn(move || sender.send(Event::Exceeded(watched.until_excess(&disk))));
        }
        forward(out, Stream::Out, sender.clone());
        forward(err, Stream::Err, sender);

        let body = Started::Here(tree);
        let ending = self.until_exit(dir, &body, events);
        if let Started::Here(tree) = body {
            tree.finish();
        }
        // A process can pass this cap between two looks and end.
        let excess = disk.filter(|_| matches!(ending, Ending::Code(_))).and_then(|disk| disk.lock().excess());
        Ok(excess.map_or(ending, Ending::Exceeded))
    }

    fn until_exit(&mut self, dir: &Path, body: &Started, events: &Receiver<Event>) -> Ending {
        let mut started = Instant::now();
        // On a runner no time counts while the process is queued, or its link is down.
        let mut away_since = matches!(body, Started::OnRunner(_)).then_some(started);
        let mut last_output = started;
        let mut last_tick = started;
        let tick = if self.markers.is_some() { TICK } else { Duration::MAX };
        let mut exit = None;
        let reason = loop {
            if let Some(ending) = exit.take_if(|_| self.is_over(body)) {
                return self.marked(Some(&ending)).unwrap_or(ending);
            }
            if let Some(since) = &mut away_since {
                last_output = Instant::now();
                started += last_output - std::mem::replace(since, last_output);
            }
            let time_left = self.deadline.saturating_sub(started.elapsed());
            let quiet_left = self.silence.unwrap_or(Duration::MAX).saturating_sub(last_output.elapsed());
            let tick_left = tick.saturating_sub(last_tick.elapsed());
            let look_left = if exit.is_some() { LOOK_AGAIN } else { Duration::MAX };
            if self.request.get().is_some() {
                break Ending::Killed;
            } else if self.recorder.report.hopeless {
                break Ending::Hopeless;
            } else if time_left.is_zero() {
                break Ending::TimedOut;
            } else if tick_left.is_zero() {
                last_tick = Instant::now();
                self.show_unfinished_lines();
                if let Some(marked) = self.marked(None).filter(|_| !self.has_succeeded) {
                    // A program that has just written its marker is usually about to exit.
                    match self.record_until_over(body, events, &mut exit, GRACE) {
                        Some(ending) => return self.marked(Some(&ending)).unwrap_or(marked),
                        None if matches!(marked, Ending::Marked { success: true, .. }) => {
                            // If this cannot be recorded now, the next tick tries again.
                            self.has_succeeded = self.succeed(dir, marked, started.elapsed()).is_ok();
                        }
                        None => break marked,
                    }
                }
                continue;
            }
            let warning_left = self.warn(dir, last_output.elapsed(), started.elapsed());
            let other_left = time_left.min(tick_left).min(warning_left);
            match events.recv_timeout(other_left.min(quiet_left).min(look_left)) {
                Ok(Event::Exited(ending)) => exit = Some(ending),
                // Time to tidy up would be time to take more.
                Ok(Event::Exceeded(excess)) => return Ending::Exceeded(excess),
                Ok(Event::Running(is_running)) => {
                    started += away_since.map_or(Duration::ZERO, |since| since.elapsed());
                    last_output = Instant::now();
                    away_since = (!is_running).then_some(last_output);
                }
                Ok(event) => {
                    self.record(event);
                    last_output = Instant::now();
                }
                Err(_) if quiet_left < other_left && away_since.is_none() => break Ending::Silent,
                Err(_) => {}
            }
        };

        let patience = match body {
            Started::Here(tree) => {
                tree.terminate();
                if self.markers.is_some() { BACKGROUND_GRACE } else { GRACE }
            }
            // It goes on there, and the next daemon picks it up or ends it.
            Started::OnRunner(_) if self.request.get() == Some(&StopRequest::Interrupt) => Duration::ZERO,
            Started::OnRunner(session) => {
                session.terminate();
                RUNNER_GRACE
            }
        };
        self.record_until_over(body, events, &mut exit, patience);
        reason
    }

    /// Records a background job's success and lets go of its lock. What still runs may be at work, so it is left alone.
    fn succeed(&mut self, dir: &Path, ending: Ending, duration: Duration) -> io::Result<()> {
        let leftovers = folder::claim_leftovers(dir)?;
        let duration_ms = duration.as_millis().try_into().unwrap_or(u64::MAX);
        folder::record(
            dir,
            &Exit { ending, duration_ms, report: Box::default(), traffic: Default::default(), used: None },
            true,
        )?;
        self.lock = leftovers;
        Ok(())
    }

    /// Keeps an agent's warning up to date, and returns how long it is until that could change.
    fn warn(&mut self, dir: &Path, quiet: Duration, elapsed: Duration) -> Duration {
        let Some(limit) = self.silence else { return Duration::MAX };
        let (due, next) =
            Warning::due(Clock { limit, used: quiet }, Clock { limit: self.deadline, used: elapsed });
        if std::mem::replace(&mut self.warning, due) != due {
            folder::post_warning(dir, due);
        }
        next
    }

    /// Asked once the first process has exited. A background job's may have been a mere wrapper around the work.
    fn is_over(&self, body: &Started) -> bool {
        self.markers.is_none() || !matches!(body, Started::Here(tree) if !tree.is_empty())
    }

    /// `exit` is how the first process ended, once it has. `None` if the process is not over in time.
    fn record_until_over(
        &mut self,
        body: &Started,
        events: &Receiver<Event>,
        exit: &mut Option<Ending>,
        patience: Duration,
    ) -> Option<Ending> {
        let until = Instant::now() + patience;
        while exit.is_none() || !self.is_over(body) {
            match events.recv_timeout(until.checked_duration_since(Instant::now())?.min(LOOK_AGAIN)) {
                Ok(Event::Exited(ending)) => *exit = Some(ending),
                Ok(event) => self.record(event),
                Err(_) => {}
            }
        }
        exit.take()
    }

    fn marked(&self, exit: Option<&Ending>) -> Option<Ending> {
        let code = if let Some(&Ending::Code(code)) = exit { Some(code) } else { None };
        Some(Ending::Marked { success: self.markers.as_ref()?.verdict()?, code })
    }

    fn show_unfinished_lines(&mut self) {
        for text in self.lines.iter_mut().filter_map(Lines::unfinished) {
            self.recorder.unfinished(&text);
        }
        self.recorder.flush();
    }

    /// Reads what the pipes still hold. The wait is bounded, in case a process that got away keeps one open.
    fn drain(&mut self, events: &Receiver<Event>) {
        let mut patience = GRACE;
        let mut chunks = 0..256;
        while self.open_streams > 0 && chunks.next().is_some() {
            let waiting = Instant::now();
            let Ok(event) = events.recv_timeout(patience) else { break };
            patience = patience.saturating_sub(waiting.elapsed());
            self.record(event);
        }
        for stream in [Stream::Out, Stream::Err] {
            self.lines[stream as usize].finish(|line| self.recorder.line(stream, line));
        }
        self.recorder.flush();
    }

    fn record(&mut self, event: Event) {
        match event {
            Event::Output(stream, chunk) => {
                self.recorder.refresh();
                self.lines[stream as usize].feed(&chunk, |line| self.recorder.line(stream, line));
                self.recorder.flush();
                self.turn.take_if(|_| self.recorder.report.idle);
            }
            Event::NoteFetched(number) => {
                self.recorder.take(Seen::Heard(number));
                self.recorder.flush();
            }
            Event::Closed => self.open_streams -= 1,
            Event::Note(text) => {
                self.recorder.entry(EntryKind::Note, &text);
                self.recorder.flush();
            }
            Event::Used(used) => self.used = used,
            Event::Exited(_) | Event::Requested | Event::Exceeded(_) | Event::Running(_) => {}
        }
    }
}

/// A sandbox that cannot be set up says so under its own name, and exits as any failed command would.
fn sandbox_failed(ending: &Ending, complaint: &str) -> bool {
    matches!(ending, Ending::Code(1..))
        && ["bwrap: ", "sandbox-exec: ", ENTRANCE_FAULT].iter().any(|name| complaint.starts_with(name))
}

fn forward(mut pipe: impl Read + Send + 'static, stream: Stream, sender: SyncSender<Event>) {
    thread::spawn(move || {
        let mut buffer = vec![0; 32 * 1024];
        loop {
            match pipe.read(&mut buffer) {
                Ok(read @ 1..) => sender.send(Event::Output(stream, buffer[..read].into()))?,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                _ => return sender.send(Event::Closed),
            }
        }
    });
}
