//! The programs that a visit starts: the preview, the browser and a walk-through's commands.

use std::io::{self, Read};
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use nodgate_core::evidence::faults::Obstacle;
use nodgate_core::terminal;
use parking_lot::Mutex;
use regex::Regex;

use crate::platform::{self, Group};

const OUTPUT_BYTES: usize = 64 << 10;
const LAST_WORDS: usize = 400;
pub(super) const POLL: Duration = Duration::from_millis(15);

/// It ends when this is dropped, with all that it started.
pub(super) struct Program {
    group: Group,
    output: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
    exits: mpsc::Receiver<bool>,
    succeeded: Option<bool>,
}

impl Program {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let (mut pipe, writer) = io::pipe()?;
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        let (sender, exits) = mpsc::channel();
        let group = Group::spawn(command, move |status| {
            _ = sender.send(status.is_ok_and(|status| status.success()))
        })?;
        let output = Arc::<Mutex<Vec<u8>>>::default();
        let kept = output.clone();
        let reader = thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = pipe.read(&mut chunk) {
                let mut kept = kept.lock();
                kept.extend(&chunk[..length]);
                let excess = kept.len().saturating_sub(OUTPUT_BYTES);
                kept.drain(..excess);
            }
        });
        Ok(Self { group, output, reader, exits, succeeded: None })
    }

    pub fn shell(command: &str, variables: &[(&str, String)]) -> io::Result<Self> {
        let argv = crate::process::shell(command);
        let mut command = platform::command(argv[0].as_ref(), &argv[1..]);
        command.envs(variables.iter().cloned());
        Self::start(command)
    }

    /// Whether it succeeded, if it ends in this time.
    pub fn wait(&mut self, time: Duration) -> Option<bool> {
        if self.succeeded.is_none() {
            self.succeeded = Some(self.exits.recv_timeout(time).ok()?);
            // What it left running can hold its output open.
            let ended = Instant::now();
            while !self.reader.is_finished() && ended.elapsed() < Duration::from_millis(500) {
                thread::sleep(Duration::from_millis(1));
            }
        }
        self.succeeded
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.output.lock())
            .lines()
            .map(|line| format!("{}\n", terminal::plain(line)))
            .collect()
    }

    pub fn last_words(&self) -> String {
        tail(self.output().trim(), LAST_WORDS).to_owned()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.group.kill();
    }
}

pub(super) fn tail(text: &str, bytes: usize) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(bytes))..]
}

/// The last lets Python say at once where it serves.
pub(crate) fn preview_variables(port: u16) -> [(&'static str, String); 3] {
    [("PORT", port.to_string()), ("BROWSER", "none".into()), ("PYTHONUNBUFFERED", "1".into())]
}

/// The ports that a preview says that it serves on.
pub(crate) fn named_ports(output: &str) -> impl Iterator<Item = u16> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"http://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d+)").expect("a valid pattern")
    });
    NAMED.captures_iter(output).filter_map(|found| found[1].parse().ok())
}

/// The port that a preview was given, or else one that it has named.
pub(crate) fn served_port(given: u16, output: &str) -> Option<u16> {
    [given].into_iter().chain(named_ports(output)).find(|&port| {
        TcpStream::connect((Ipv4Addr::LOCALHOST, port))
            .or_else(|_| TcpStream::connect((Ipv6Addr::LOCALHOST, port)))
            .is_ok()
    })
}

pub(super) struct Preview {
    program: Program,
    pub port: u16,
}

impl Preview {
    pub fn start(command: &str) -> Result<Self, Obstacle> {
        let start = || {
            let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
            let program = Program::shell(command, &preview_variables(port))?;
            Ok(Self { program, port })
        };
        start().map_err(|cause: io::Error| Obstacle::PreviewEnded(cause.to_string()))
    }

    pub fn serving(mut self, start_up: Duration) -> Result<Self, Obstacle> {
        let began = Instant::now();
        loop {
            if let Some(port) = served_port(self.port, &self.program.output()) {
                return Ok(Self { port, ..self });
            }
            if self.program.wait(POLL).is_some() {
                return Err(Obstacle::PreviewEnded(self.program.last_words()));
            }
            if began.elapsed() > start_up {
                return Err(Obstacle::PreviewSilent(self.program.last_words()));
            }
        }
    }

    pub fn origin(&self) -> String {
        format!("http://localhost:{}", self.port)
    }

    /// `None` while it serves.
    pub fn ending(&mut self) -> Option<Obstacle> {
        served_port(self.port, "").is_none().then(|| {
            self.program.wait(Duration::from_secs(1));
            Obstacle::PreviewEnded(self.program.last_words())
        })
    }
}
