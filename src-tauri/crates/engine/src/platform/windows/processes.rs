//! Job objects and consoles.
//!
//! A program joins its job object before it runs its first instruction, and nothing that it starts can leave.
//! The daemon and each supervisor have a console that is never shown, which their programs share.

use std::any::Any;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use process_wrap::std::{
    ChildWrapper, CommandWrap, CreationFlags, JobObject, JobObjectChild, JobObjectHandle, KillOnDrop,
};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW,
};

use super::calls;

/// A file that is looked for. Its folder's events would wake the supervisor for each line of its own output.
const STOP_CHANNEL: &str = "bell";
const LISTEN_EVERY: Duration = Duration::from_millis(100);

/// The `sh` that comes with Git, so that a project's commands and hooks mean the same on every system.
pub fn shell(git: impl FnOnce() -> Option<PathBuf>) -> PathBuf {
    // Git's program is in `cmd`, `bin` or `mingw64\bin`. The smallest edition has only the second `sh`.
    let beside = |git: PathBuf| {
        let tops = git.ancestors().skip(2).take(2).filter(|top| top.join(r"cmd\git.exe").is_file());
        tops.flat_map(|top| [r"bin\sh.exe", r"usr\bin\sh.exe"].map(|sh| top.join(sh))).find(|sh| sh.is_file())
    };
    git().and_then(beside).unwrap_or_else(|| "sh.exe".into())
}

/// Each program splits its own command line. The standard library quotes for ordinary programs and for batch
/// files, but Git's shell would read `\\` as one backslash, and expand a bare `*`.
pub fn command(program: &Path, arguments: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(program);
    if program.file_name().is_some_and(|name| name.eq_ignore_ascii_case("sh.exe")) {
        for argument in arguments {
            let escaped = argument.as_ref().to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
            command.raw_arg(format!("\"{escaped}\""));
        }
    } else {
        command.args(arguments);
    }
    command
}

pub fn own_user() -> Option<(u32, u32)> {
    None
}

pub fn is_root() -> bool {
    false
}

pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    // Else it would hold our output open, and whoever reads that would wait for as long as it lives.
    calls::keep_streams();
    let apart = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    // A terminal or an editor may run us in a job object that ends with it. Not every one may be left.
    match command.creation_flags(apart | CREATE_BREAKAWAY_FROM_JOB).spawn() {
        Err(cause) if cause.kind() == ErrorKind::PermissionDenied => command.creation_flags(apart).spawn(),
        spawned => spawned,
    }
}

pub fn detach() {
    calls::keep_streams();
}

/// Logging out ends the supervisor before it can leave a record, and its job object ends the rest.
pub fn on_shutdown(_then: impl FnOnce() + Send + 'static) -> io::Result<()> {
    Ok(())
}

pub fn on_stop_request(dir: &Path, then: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let channel = dir.join(STOP_CHANNEL);
    thread::spawn(move || {
        while !channel.exists() {
            thread::sleep(LISTEN_EVERY);
        }
        then();
    });
    Ok(())
}

pub fn remove_stop_channel(dir: &Path) {
    let _ = fs::remove_file(dir.join(STOP_CHANNEL));
}

pub fn request_stop(dir: &Path) {
    let _ = File::create(dir.join(STOP_CHANNEL));
}

pub struct Group(JobObjectHandle);

impl Group {
    pub fn spawn(
        command: Command,
        on_exit: impl FnOnce(io::Result<ExitStatus>) + Send + 'static,
    ) -> io::Result<Self> {
        let (group, mut child) = Self::start(CommandWrap::from(command))?;
        thread::spawn(move || on_exit(child.inner_mut().wait()));
        Ok(group)
    }

    fn start(mut command: CommandWrap) -> io::Result<(Self, Box<dyn ChildWrapper>)> {
        let child = command.wrap(JobObject).spawn()?;
        let job = (&*child as &dyn Any).downcast_ref::<JobObjectChild>().ok_or(ErrorKind::Unsupported)?;
        Ok((Self(job.job_handle().clone()), child))
    }

    /// Git tidies up on no event that can be sent to it alone.
    pub fn terminate(&self) {
        self.kill();
    }

    pub fn kill(&self) {
        let _ = self.0.terminate(1);
    }
}

/// It also ends when the supervisor does, however that dies.
pub struct Tree {
    group: Group,
    leader: u32,
    /// Ends when no process is left.
    emptied: Receiver<()>,
}

impl Tree {
    pub fn spawn(
        command: Command,
        _wraps: bool,
        on_exit: impl FnOnce(Option<i32>) + Send + 'static,
    ) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        command.wrap(KillOnDrop).wrap(CreationFlags(CREATE_NEW_PROCESS_GROUP));
        let (group, mut child) = Group::start(command)?;
        let (leader, (emptying, emptied)) = (child.id(), mpsc::channel());
        thread::spawn(move || {
            let _emptying = emptying;
            let code = child.inner_mut().wait().ok().and_then(|status| status.code());
            // On a thread of its own, as it may block.
            thread::spawn(move || on_exit(code));
            child.wait()
        });
        Ok(Self { group, leader, emptied })
    }

    pub fn is_empty(&self) -> bool {
        self.emptied.try_recv().is_err_and(|cause| cause == mpsc::TryRecvError::Disconnected)
    }

    pub fn terminate(&self) {
        let _ = calls::interrupt(self.leader);
    }

    pub fn finish(self) {
        self.group.kill();
        let _ = self.emptied.recv_timeout(Duration::from_secs(10));
    }
}
