//! Carries a process's connections from its sandbox on a runner to the door on this computer.
//!
//! Both ends outlive the link between them. Each keeps its packets until the other has counted them, and sends them
//! again over the next link, so a connection notices nothing of a broken link but a delay. A connection has only a few
//! packets under way, so one that is not read holds up no other.

use std::collections::{HashMap, VecDeque};
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, mpsc};
use std::thread;

use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};

use super::channel;

const PACKET_BYTES: usize = 32 << 10;
/// The packets of one connection that may be under way.
const WINDOW: usize = 64;
const MOST_CONNECTIONS: usize = 512;

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Packet {
    /// Holds which of the door's addresses was connected to.
    Open(usize),
    Data,
    /// One `Data` has been passed on.
    Taken,
    /// Nothing more comes from this end.
    End,
    /// Nothing more is wanted at this end.
    Reset,
}

/// How many packets the sender has received, the connection's number, and the packet.
type Head = (u64, u64, Packet);

struct Connection {
    socket: Arc<TcpStream>,
    /// Dropped at the other side's end.
    to_write: Option<mpsc::SyncSender<Vec<u8>>>,
    under_way: usize,
    open_directions: u8,
}

#[derive(Default)]
struct State {
    connections: HashMap<u64, Connection>,
    opened: u64,
    /// The packets from number `counted` on.
    uncounted: VecDeque<(u64, Packet, Vec<u8>)>,
    counted: u64,
    received: u64,
    /// Goes up when a link begins or ends, which retires the threads of the one before.
    link: u64,
    has_link: bool,
}

impl State {
    fn forget_up_to(&mut self, counted: u64) {
        while self.counted < counted && self.uncounted.pop_front().is_some() {
            self.counted += 1;
        }
    }
}

type Dial = Box<dyn Fn(usize) -> io::Result<TcpStream> + Send + Sync>;

pub(crate) struct Tunnel {
    state: Mutex<State>,
    changed: Condvar,
    dial: Dial,
}

impl Tunnel {
    /// `dial` makes the connections that the other end asks for.
    pub fn new(dial: impl Fn(usize) -> io::Result<TcpStream> + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { state: Mutex::default(), changed: Condvar::new(), dial: Box::new(dial) })
    }

    /// Has the other end dial `address`, and joins that to `socket`.
    pub fn carry(self: &Arc<Self>, address: usize, socket: TcpStream) {
        let mut state = self.state.lock();
        if state.connections.len() < MOST_CONNECTIONS {
            state.opened += 1;
            let number = state.opened;
            self.queue(&mut state, number, Packet::Open(address), Vec::new());
            self.pump(&mut state, number, socket);
        }
    }

    /// Whether a connection has said something that no link is there to take.
    pub fn is_held_up(&self) -> bool {
        let state = self.state.lock();
        !state.has_link && state.uncounted.iter().any(|sent| matches!(sent.1, Packet::Open(_) | Packet::Data))
    }

    /// Uses this link until it ends, or another takes its place.
    pub fn attach(
        self: &Arc<Self>,
        mut input: impl Read,
        mut output: impl Write + Send + 'static,
    ) -> io::Result<()> {
        let (link, received) = {
            let mut state = self.state.lock();
            state.link += 1;
            (state.link, state.received)
        };
        let mut exchange = || {
            channel::write(&mut output, &received, &[])?;
            channel::read::<u64>(&mut input)
        };
        let ended = exchange().and_then(|(counted, _)| {
            let tunnel = self.clone();
            thread::spawn(move || tunnel.send(link, counted, output));
            loop {
                self.receive(link, channel::read(&mut input)?)?;
            }
        });
        let mut state = self.state.lock();
        if state.link == link {
            state.link += 1;
            state.has_link = false;
            self.changed.notify_all();
        }
        ended
    }

    fn send(&self, link: u64, mut next: u64, mut output: impl Write) -> io::Result<()> {
        let mut state = self.state.lock();
        state.has_link |= state.link == link;
        state.forget_up_to(next);
        while state.link == link {
            let index = next.checked_sub(state.counted).ok_or(ErrorKind::InvalidData)?;
            let Some((number, packet, body)) = state.uncounted.get(index as usize).cloned() else {
                self.changed.wait(&mut state);
                continue;
            };
            let head: Head = (state.received, number, packet);
            parking_lot::MutexGuard::unlocked(&mut state, || channel::write(&mut output, &head, &body))?;
            next += 1;
        }
        Ok(())
    }

    fn receive(
        self: &Arc<Self>,
        link: u64,
        ((counted, number, packet), body): (Head, Vec<u8>),
    ) -> io::Result<()> {
        let mut state = self.state.lock();
        if state.link != link {
            return Err(ErrorKind::ConnectionAborted.into());
        }
        state.received += 1;
        state.forget_up_to(counted);
        let has_room = state.connections.len() < MOST_CONNECTIONS;
        match (packet, state.connections.get_mut(&number)) {
            (Packet::Open(address), None) => match has_room.then(|| (self.dial)(address).ok()).flatten() {
                Some(socket) => self.pump(&mut state, number, socket),
                None => self.queue(&mut state, number, Packet::Reset, Vec::new()),
            },
            (Packet::Data, Some(Connection { to_write: Some(to_write), .. })) => {
                to_write.try_send(body).map_err(|_| ErrorKind::InvalidData)?;
            }
            (Packet::Taken, Some(connection)) => {
                connection.under_way = connection.under_way.saturating_sub(1)
            }
            (Packet::End, Some(connection)) => connection.to_write = None,
            (Packet::Reset, Some(_)) => Self::close(&mut state, number),
            _ => {}
        }
        self.changed.notify_all();
        Ok(())
    }

    fn queue(&self, state: &mut State, number: u64, packet: Packet, body: Vec<u8>) {
        state.uncounted.push_back((number, packet, body));
        self.changed.notify_all();
    }

    fn close(state: &mut State, number: u64) {
        state.connections.remove(&number).map(|connection| connection.socket.shutdown(Shutdown::Both));
    }

    fn pump(self: &Arc<Self>, state: &mut State, number: u64, socket: TcpStream) {
        socket.set_nodelay(true).ok();
        let socket = Arc::new(socket);
        let (to_write, written) = mpsc::sync_channel(WINDOW);
        let connection =
            Connection { socket: socket.clone(), to_write: Some(to_write), under_way: 0, open_directions: 2 };
        state.connections.insert(number, connection);
        let (tunnel, reading) = (self.clone(), socket.clone());
        thread::spawn(move || tunnel.read_from(number, &reading));
        let tunnel = self.clone();
        thread::spawn(move || tunnel.write_to(number, &socket, written));
    }

    fn read_from(&self, number: u64, mut socket: &TcpStream) {
        let mut buffer = vec![0; PACKET_BYTES];
        loop {
            let read = socket.read(&mut buffer);
            let mut state = self.state.lock();
            let length = match read {
                Ok(length @ 1..) => length,
                Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                _ => {
                    self.queue(&mut state, number, Packet::End, Vec::new());
                    return Self::end_direction(&mut state, number);
                }
            };
            let is_full =
                |state: &mut State| state.connections.get(&number).is_some_and(|own| own.under_way >= WINDOW);
            self.changed.wait_while(&mut state, is_full);
            let Some(connection) = state.connections.get_mut(&number) else { return };
            connection.under_way += 1;
            self.queue(&mut state, number, Packet::Data, buffer[..length].into());
        }
    }

    fn write_to(&self, number: u64, mut socket: &TcpStream, packets: mpsc::Receiver<Vec<u8>>) {
        for bytes in packets {
            let is_written = socket.write_all(&bytes).is_ok();
            let mut state = self.state.lock();
            self.queue(
                &mut state,
                number,
                if is_written { Packet::Taken } else { Packet::Reset },
                Vec::new(),
            );
            if !is_written {
                return Self::close(&mut state, number);
            }
        }
        socket.shutdown(Shutdown::Write).ok();
        Self::end_direction(&mut self.state.lock(), number);
    }

    fn end_direction(state: &mut State, number: u64) {
        if let Some(connection) = state.connections.get_mut(&number) {
            connection.open_directions -= 1;
            if connection.open_directions == 0 {
                state.connections.remove(&number);
            }
        }
    }
}

/// Two sockets that are connected to each other and to nothing else.
pub(crate) fn socket_pair() -> io::Result<(TcpStream, TcpStream)> {
    let listener = std::net::TcpListener::bind((std::net::Ipv4Addr::LOCALHOST, 0))?;
    let one = TcpStream::connect(listener.local_addr()?)?;
    loop {
        let (other, from) = listener.accept()?;
        if from == one.local_addr()? {
            return Ok((one, other));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Joins the two by a link that breaks once `near` has read this many bytes of it.
    fn link(near: &Arc<Tunnel>, far: &Arc<Tunnel>, bytes: u64) {
        let (near_end, far_end) = socket_pair().unwrap();
        thread::scope(|scope| {
            scope.spawn(|| far.attach(&far_end, far_end.try_clone().unwrap()));
            near.attach((&near_end).take(bytes), near_end.try_clone().unwrap()).unwrap_err();
            near_end.shutdown(Shutdown::Both).ok();
            far_end.shutdown(Shutdown::Both).ok();
        });
    }

    #[test]
    fn a_connection_loses_and_repeats_nothing_however_often_the_link_breaks() {
        let near = Tunnel::new(|_| {
            let (ours, echo) = socket_pair()?;
            thread::spawn(move || io::copy(&mut &echo, &mut &echo));
            Ok(ours)
        });
        let far = Tunnel::new(|_| Err(ErrorKind::Unsupported.into()));
        let (client, accepted) = socket_pair().unwrap();
        far.carry(0, accepted);
        assert!(far.is_held_up());
        thread::spawn(move || {
            (0..40).map(|_| 150_001).chain([u64::MAX]).for_each(|bytes| link(&near, &far, bytes))
        });

        let sent: Vec<u8> = (0..1_500_000u32).flat_map(u32::to_be_bytes).collect();
        let mut echoed = Vec::new();
        thread::scope(|scope| {
            scope.spawn(|| {
                (&client).write_all(&sent).and_then(|()| client.shutdown(Shutdown::Write)).unwrap()
            });
            (&client).read_to_end(&mut echoed).unwrap();
        });
        assert!(echoed == sent, "{} of {} bytes", echoed.len(), sent.len());
    }
}
