//! What the keeper of a process on a runner needs of the system.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use rustix::process::{DumpableBehavior, Signal};

use crate::platform::system::tree::descendants;

/// A socket's path may not be longer than about a hundred bytes, so it is named through its open folder.
fn with_socket<T>(dir: &Path, open: impl FnOnce(String) -> io::Result<T>) -> io::Result<T> {
    let folder = File::open(dir)?;
    open(format!("/proc/self/fd/{}/door", folder.as_raw_fd()))
}

/// The connections that [`connect_in`] makes to the same folder.
pub(crate) fn listen_in(dir: &Path) -> io::Result<impl Iterator<Item = File> + Send + use<>> {
    let listener = with_socket(dir, UnixListener::bind)?;
    Ok(std::iter::from_fn(move || Some(OwnedFd::from(listener.accept().ok()?.0).into())))
}

pub(crate) fn connect_in(dir: &Path) -> io::Result<File> {
    Ok(OwnedFd::from(with_socket(dir, UnixStream::connect)?).into())
}

/// Stops all of this process's descendants where they are, or lets them go on.
pub(crate) fn freeze_children(is_frozen: bool) {
    descendants().iter().for_each(|child| child.signal(if is_frozen { Signal::STOP } else { Signal::CONT }));
}

/// Keeps the other processes of this account from this one's memory and open files.
pub(crate) fn shield_from_children() -> io::Result<()> {
    Ok(rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}
