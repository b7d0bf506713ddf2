//! Linux: reaching into a sandbox that has a network of its own.
//!
//! A socket belongs for good to the network in which it was made. So `nodgate enter-sandbox` runs first in the sandbox, makes
//! the door's sockets there, and sends them out over its standard input. Sockets only ever travel outwards.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut, PipeWriter, Read, Write};
use std::mem::MaybeUninit;
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::{fs, thread};

use parking_lot::Mutex;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags,
};

/// In place of a port: asks for the ports that are listened on, and ends their list.
const NO_PORT: u16 = 0;
const MOST_PORTS: usize = 256;

/// The supervisor's end.
pub struct Inside(Mutex<UnixStream>);

impl Inside {
    /// Also returns the standard input that the sandbox must be started with.
    pub fn new() -> io::Result<(Self, Stdio)> {
        let (ours, theirs) = UnixStream::pair()?;
        Ok((Self(Mutex::new(ours)), OwnedFd::from(theirs).into()))
    }

    /// The sockets that were asked for, where they could be made, and the program's standard input.
    pub fn accept(&self, count: usize) -> io::Result<(Vec<Option<TcpListener>>, PipeWriter)> {
        let channel = self.0.lock();
        let listeners = (0..count).map(|_| Ok(receive(&channel)?.map(TcpListener::from)));
        let listeners = listeners.collect::<io::Result<_>>()?;
        Ok((listeners, receive(&channel)?.ok_or(io::ErrorKind::UnexpectedEof)?.into()))
    }

    /// This and [`Self::connect`] need an entrance that has stayed.
    pub fn listening_ports(&self) -> io::Result<Vec<u16>> {
        let mut channel = self.0.lock();
        channel.write_all(&NO_PORT.to_be_bytes())?;
        let ports = std::iter::repeat_with(|| read_port(&mut channel)).take(MOST_PORTS + 1);
        ports.take_while(|port| !matches!(port, Ok(NO_PORT))).collect()
    }

    pub fn connect(&self, port: u16) -> io::Result<TcpStream> {
        let mut channel = self.0.lock();
        channel.write_all(&port.to_be_bytes())?;
        Ok(receive(&channel)?.ok_or(io::ErrorKind::ConnectionRefused)?.into())
    }
}

/// The body of `nodgate enter-sandbox ADDRESSES exec|stay PROGRAM...`. Returns the program's exit code if it stays.
pub fn enter(arguments: &[OsString]) -> io::Result<i32> {
    let [addresses, mode, program, arguments @ ..] = arguments else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    let channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    for address in addresses.to_string_lossy().split(',') {
        send(&channel, TcpListener::bind(address).ok().as_ref().map(AsFd::as_fd))?;
    }
    let (input, writer) = io::pipe()?;
    send(&channel, Some(writer.as_fd()))?;
    drop(writer);

    let mut command = Command::new(program);
    command.args(arguments).stdin(input);
    let named = |cause| io::Error::other(format!("{}: {cause}", program.display()));
    if mode != "stay" {
        return Err(named(command.exec()));
    }
    let mut child = command.spawn().map_err(named)?;
    // The program gets its own signal to stop, and must not lose its time to tidy up.
    signal_hook::flag::register(signal_hook::consts::SIGTERM, std::sync::Arc::default())?;
    thread::spawn(move || answer(channel));
    let status = child.wait()?;
    Ok(status.code().unwrap_or(128 + status.signal().unwrap_or_default()))
}

fn answer(mut channel: UnixStream) -> io::Result<()> {
    loop {
        match read_port(&mut channel)? {
            NO_PORT => {
                let ports = listening_ports().into_iter().take(MOST_PORTS).chain([NO_PORT]);
                channel.write_all(&ports.flat_map(u16::to_be_bytes).collect::<Vec<_>>())?;
            }
            port => {
                let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))
                    .or_else(|_| TcpStream::connect((Ipv6Addr::LOCALHOST, port)));
                send(&channel, stream.ok().as_ref().map(AsFd::as_fd))?;
            }
        }
    }
}

fn listening_ports() -> BTreeSet<u16> {
    const LISTENING: &str = "0A";
    let tables =
        ["/proc/net/tcp", "/proc/net/tcp6"].map(|table| fs::read_to_string(table).unwrap_or_default());
    let port = |row: &str| {
        let mut fields = row.split_whitespace();
        let (_, port) = fields.nth(1)?.split_once(':')?;
        u16::from_str_radix(port, 16).ok().filter(|_| fields.nth(1) == Some(LISTENING))
    };
    tables.iter().flat_map(|table| table.lines()).filter_map(port).collect()
}

fn read_port(channel: &mut UnixStream) -> io::Result<u16> {
    let mut bytes = [0; 2];
    channel.read_exact(&mut bytes).map(|()| u16::from_be_bytes(bytes))
}

/// One byte, with or without a descriptor.
fn send(channel: &UnixStream, descriptor: Option<BorrowedFd>) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if descriptor.is_some() {
        control.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
    }
    Ok(rustix::net::sendmsg(channel, &[IoSlice::new(&[0])], &mut control, SendFlags::empty()).map(drop)?)
}

fn receive(channel: &UnixStream) -> io::Result<Option<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let read = rustix::io::retry_on_intr(|| {
        rustix::net::recvmsg(channel, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)
    })?;
    if read.bytes == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    }))
}
