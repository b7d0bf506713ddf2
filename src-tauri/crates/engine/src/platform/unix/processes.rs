//! Sessions, process groups and signals.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::thread;

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

pub use super::tree::Tree;

/// A named pipe. A socket would do, but its path may not be longer than about a hundred bytes.
const STOP_CHANNEL: &str = "bell";

/// The POSIX shell. `git` finds the git program, for a system whose shell comes with that.
pub fn shell(_git: impl FnOnce() -> Option<PathBuf>) -> PathBuf {
    "/bin/sh".into()
}

/// A program that gets exactly these arguments.
pub fn command(program: &Path, arguments: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments);
    command
}

/// The numbers of this account and its group.
pub fn own_user() -> Option<(u32, u32)> {
    Some((rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw()))
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Starts a daemon or a supervisor, which outlives this process and its terminal once it calls [`detach`].
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

/// Leaves the parent's session, so that no signal meant for it or its terminal arrives here.
pub fn detach() {
    // It fails only for the leader of a group, which `spawn_detached` never makes a process.
    let _ = rustix::process::setsid();
}

pub fn on_shutdown(then: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let (signals, handler) = UnixStream::pair()?;
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::low_level::pipe::register(signal, handler.try_clone()?)?;
    }
    on_byte(signals, then);
    Ok(())
}

/// Calls `then` once another process calls [`request_stop`] for the folder.
pub fn on_stop_request(dir: &Path, then: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let channel = dir.join(STOP_CHANNEL);
    interprocess::os::unix::fifo_file::create_fifo(&channel, 0o600)?;
    // Opened for writing too, so that opening does not block and reading never meets the end.
    on_byte(File::options().read(true).write(true).open(channel)?, then);
    Ok(())
}

pub fn remove_stop_channel(dir: &Path) {
    let _ = std::fs::remove_file(dir.join(STOP_CHANNEL));
}

/// Does nothing when no supervisor listens.
pub fn request_stop(dir: &Path) {
    let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let _ = rustix::fs::open(dir.join(STOP_CHANNEL), flags, Mode::empty())
        .and_then(|channel| rustix::io::write(channel, b"!"));
}

fn on_byte(mut source: impl Read + Send + 'static, then: impl FnOnce() + Send + 'static) {
    thread::spawn(move || source.read_exact(&mut [0]).map(|()| then()));
}

/// A program and what it starts. Those that are left when it exits go on, such as a browser that it opened.
pub struct Group(Pid);

impl Group {
    pub fn spawn(
        mut command: Command,
        on_exit: impl FnOnce(io::Result<ExitStatus>) + Send + 'static,
    ) -> io::Result<Self> {
        let mut child = command.process_group(0).spawn()?;
        let leader = Pid::from_child(&child);
        thread::spawn(move || on_exit(child.wait()));
        Ok(Self(leader))
    }

    /// Lets them tidy up first. Like `kill`, it does nothing if they have ended.
    pub fn terminate(&self) {
        let _ = kill_process_group(self.0, Signal::TERM);
    }

    pub fn kill(&self) {
        let _ = kill_process_group(self.0, Signal::KILL);
    }
}
