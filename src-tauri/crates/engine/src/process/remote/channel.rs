//! Messages over a stream of bytes. Each is a JSON head and a body of plain bytes, behind their two lengths.
//!
//! A link that is cut often just goes quiet. So both ends send an empty message now and then, and each gives up on a
//! stream that has stayed silent for too long.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// How long a link may be silent.
pub(crate) const PATIENCE: Duration = Duration::from_secs(15);
const HEARTBEAT: Duration = Duration::from_secs(3);
/// A head can list a whole workspace.
const LONGEST_HEAD: usize = 512 << 20;
const LONGEST_BODY: usize = 1 << 20;

/// The runner's first line. A shell's profile can print anything before it.
pub(crate) const GREETING: &str = concat!("nodgate runner ", env!("CARGO_PKG_VERSION"));

pub(crate) fn write(to: &mut impl Write, head: &impl Serialize, body: &[u8]) -> io::Result<()> {
    let head = serde_json::to_vec(head)?;
    let lengths = [head.len(), body.len()].map(|length| (length as u32).to_be_bytes());
    to.write_all(&[lengths.as_flattened(), &head, body].concat())?;
    to.flush()
}

pub(crate) fn read<Head: DeserializeOwned>(from: &mut impl Read) -> io::Result<(Head, Vec<u8>)> {
    loop {
        let head_length = read_length(from, LONGEST_HEAD)?;
        let body_length = read_length(from, LONGEST_BODY)?;
        let head = read_bytes(from, head_length)?;
        let body = read_bytes(from, body_length)?;
        if !head.is_empty() {
            return Ok((serde_json::from_slice(&head)?, body));
        }
    }
}

fn read_length(from: &mut impl Read, most: usize) -> io::Result<usize> {
    let mut bytes = [0; 4];
    from.read_exact(&mut bytes)?;
    Some(u32::from_be_bytes(bytes) as usize)
        .filter(|length| *length <= most)
        .ok_or(ErrorKind::InvalidData.into())
}

fn read_bytes(from: &mut impl Read, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length.min(LONGEST_BODY));
    from.take(length as u64).read_to_end(&mut bytes)?;
    if bytes.len() == length { Ok(bytes) } else { Err(ErrorKind::UnexpectedEof.into()) }
}

/// The link has ended.
#[derive(Debug)]
pub(crate) struct Broken;

type Output = Mutex<Box<dyn Write + Send>>;

/// The stream is closed when the last of these is dropped.
#[derive(Clone)]
pub(crate) struct Sender(Arc<Output>);

impl Sender {
    pub fn new(output: impl Write + Send + 'static) -> Self {
        let output: Arc<Output> = Arc::new(Mutex::new(Box::new(output)));
        let beating = Arc::downgrade(&output);
        thread::spawn(move || beat(&beating));
        Self(output)
    }

    pub fn send(&self, head: &impl Serialize) -> Result<(), Broken> {
        self.send_with(head, &[])
    }

    pub fn send_with(&self, head: &impl Serialize, body: &[u8]) -> Result<(), Broken> {
        write(&mut *self.0.lock(), head, body).map_err(|_| Broken)
    }

    /// Sends whatever is written to it as the body of a `head`.
    pub fn writer<Head: Serialize>(&self, head: Head) -> impl Write + use<Head> {
        BodyWriter(self.clone(), head)
    }
}

fn beat(output: &Weak<Output>) -> Option<()> {
    loop {
        thread::sleep(HEARTBEAT);
        let output = output.upgrade()?;
        let mut output = output.lock();
        output.write_all(&[0; 8]).and_then(|()| output.flush()).ok()?;
    }
}

struct BodyWriter<Head>(Sender, Head);

impl<Head: Serialize> Write for BodyWriter<Head> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send_with(&self.1, bytes).map(|()| bytes.len()).map_err(|Broken| ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) struct Receiver(BufReader<Timed>);

/// Notes since when a read has been waiting. The time between reads is not the other end's silence.
struct Timed {
    input: Box<dyn Read + Send>,
    waiting_since: Arc<Mutex<Option<Instant>>>,
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        *self.waiting_since.lock() = Some(Instant::now());
        let read = self.input.read(buffer);
        *self.waiting_since.lock() = None;
        read
    }
}

impl Receiver {
    /// `on_silence` must make the read that waits come to an end.
    pub fn new(
        input: impl Read + Send + 'static,
        patience: Duration,
        on_silence: impl FnOnce() + Send + 'static,
    ) -> Self {
        let waiting_since = Arc::new(Mutex::new(None::<Instant>));
        let watched = Arc::downgrade(&waiting_since);
        thread::spawn(move || {
            while let Some(since) = watched.upgrade().map(|since| *since.lock()) {
                if since.is_some_and(|since| since.elapsed() > patience) {
                    return on_silence();
                }
                thread::sleep(Duration::from_secs(1));
            }
        });
        Self(BufReader::with_capacity(64 << 10, Timed { input: Box::new(input), waiting_since }))
    }

    pub fn await_greeting(&mut self) -> Result<(), Broken> {
        let mut lines = (&mut self.0).take(LONGEST_BODY as u64).split(b'\n').map_while(Result::ok);
        lines.find(|line| line.ends_with(GREETING.as_bytes())).map(drop).ok_or(Broken)
    }

    pub fn receive<Head: DeserializeOwned>(&mut self) -> Result<(Head, Vec<u8>), Broken> {
        read(&mut self.0).map_err(|_| Broken)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profiles_chatter_and_heartbeats_are_passed_over_and_a_torn_message_is_none() {
        let mut stream = format!("Welcome!\nno line end{GREETING}\n").into_bytes();
        stream.extend([0; 8]);
        write(&mut stream, &"whole", b"\0\xff").unwrap();
        write(&mut stream, &"torn", b"body").unwrap();
        stream.pop();
        let mut receiver = Receiver::new(io::Cursor::new(stream), PATIENCE, || ());
        receiver.await_greeting().unwrap();
        assert_eq!(receiver.receive::<String>().unwrap(), ("whole".to_owned(), b"\0\xff".to_vec()));
        assert!(receiver.receive::<String>().is_err());
    }
}
