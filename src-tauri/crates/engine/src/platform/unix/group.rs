//! Unix systems that cannot adopt orphans, such as macOS: a job's processes are its process group.
//!
//! The leader is reaped only after the last signal, so the group's id cannot have been recycled. A process
//! that leaves the group is out of reach.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{io, thread};

use rustix::io::retry_on_intr;
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions, WaitOptions};

pub struct Tree {
    leader: Pid,
}

impl Tree {
    /// `on_exit` gets the first process's exit code, or `None` if a signal ended it.
    pub fn spawn(
        mut command: Command,
        _wraps: bool,
        on_exit: impl FnOnce(Option<i32>) + Send + 'static,
    ) -> io::Result<Self> {
        let leader = Pid::from_child(&command.process_group(0).spawn()?);
        thread::spawn(move || {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let status = retry_on_intr(|| process::waitid(WaitId::Pid(leader), options)).ok().flatten();
            on_exit(status.and_then(|status| status.exit_status()));
        });
        Ok(Self { leader })
    }

    /// On macOS, a group that holds only its unreaped leader cannot be signalled.
    pub fn is_empty(&self) -> bool {
        process::test_kill_process_group(self.leader).is_err()
    }

    pub fn terminate(&self) {
        let _ = process::kill_process_group(self.leader, Signal::TERM);
    }

    pub fn finish(self) {
        let _ = process::kill_process_group(self.leader, Signal::KILL);
        let _ = retry_on_intr(|| process::waitpid(Some(self.leader), WaitOptions::empty()));
    }
}
