//! The files that say where a process stands.
//!
//! The lock file appears already locked, and stays locked for as long as the supervisor lives. So it exists
//! exactly when the process has started, and a free lock with no exit record means an interruption.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;

use nodgate_protocol::{Context, Result};
use tempfile::NamedTempFile;

use crate::platform::{self, create_private};
use crate::process::{Exit, ProcessState, Warning};
use crate::records::{self, Kind};

const LOCK: &str = "lock";
const EXIT: &str = "exit.json";
/// Locked for as long as children go on after the exit record.
const LEFTOVERS: &str = "leftovers";
const WARNING: &str = "warning.json";
const KILL: &str = "kill";
/// The process's temporary files, on systems whose sandbox has no file system of its own.
pub(super) const SCRATCH: &str = "scratch";

pub fn state(dir: &Path) -> ProcessState {
    let Ok(lock) = File::open(dir.join(LOCK)) else { return ProcessState::NotStarted };
    // The record is read second: it is written before the lock is let go.
    let held = matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock));
    match exit(dir) {
        Some(exit) => ProcessState::Finished(exit),
        None if held => ProcessState::Running,
        None => ProcessState::Interrupted,
    }
}

/// Blocks until the process is over. `None` means that it was interrupted, or never started.
pub fn wait(dir: &Path) -> Result<Option<Exit>> {
    let lock = match File::open(dir.join(LOCK)) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened.context("open a job's lock")?,
    };
    loop {
        match lock.lock_shared() {
            Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
            locked => return locked.map(|()| exit(dir)).context("wait for a job"),
        }
    }
}

/// Whether a background job that has succeeded still has children.
pub(super) fn has_leftovers(dir: &Path) -> bool {
    File::open(dir.join(LEFTOVERS))
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

pub(super) fn wait_for_leftovers(dir: &Path) {
    File::open(dir.join(LEFTOVERS)).and_then(|lock| lock.lock_shared()).ok();
}

pub(super) fn claim_leftovers(dir: &Path) -> io::Result<File> {
    let lock = File::create(dir.join(LEFTOVERS))?;
    lock.lock().map(|()| lock)
}

/// Asks the supervisor to end the process and its children, and returns at once. A process that has not started
/// yet never runs.
pub fn kill(dir: &Path) {
    if let Err(cause) = create_private(dir).and_then(|()| File::create(dir.join(KILL))) {
        tracing::warn!(folder = %dir.display(), %cause, "could not mark a job as cancelled");
    }
    platform::request_stop(dir);
}

pub(super) fn kill_requested(dir: &Path) -> bool {
    dir.join(KILL).exists()
}

/// The held lock, or `None` if another supervisor was first.
pub(super) fn claim(dir: &Path) -> io::Result<Option<File>> {
    let lock = NamedTempFile::new_in(dir)?;
    lock.as_file().lock()?;
    match lock.persist_noclobber(dir.join(LOCK)) {
        Ok(lock) => Ok(Some(lock)),
        Err(refused) if refused.error.kind() == ErrorKind::AlreadyExists => Ok(None),
        Err(refused) => Err(refused.error),
    }
}

/// Only a background job's record waits for the disk, since that job is never run twice. Any other that a power cut
/// tears reads as an interruption, which is right: the files that the process wrote may be torn too.
pub(super) fn record(dir: &Path, exit: &Exit, is_background_job: bool) -> io::Result<()> {
    let kind = if is_background_job { Kind::Durable } else { Kind::Private };
    records::replace(&dir.join(EXIT), &serde_json::to_vec(exit)?, kind)
}

/// A warning that cannot be written does not hold up the process.
pub(super) fn post_warning(dir: &Path, warning: Option<Warning>) {
    records::save(&dir.join(WARNING), &warning).ok();
}

pub(super) fn warning(dir: &Path) -> Option<Warning> {
    records::load::<Option<Warning>>(&dir.join(WARNING)).ok()??
}

fn exit(dir: &Path) -> Option<Exit> {
    serde_json::from_slice(&fs::read(dir.join(EXIT)).ok()?).ok()
}
