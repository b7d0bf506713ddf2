//! Linux: a job's processes are the supervisor's descendants.
//!
//! The supervisor adopts orphans, so detaching does not get a process out of the tree. Signals go through a
//! descriptor that is checked to be the process that was listed, so a recycled id is never signalled.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::io::Errno;
use rustix::process::{self, Pid, PidfdFlags, Signal, WaitOptions};

pub struct Tree {
    /// A sandbox's outer process, whose death would cut the others' grace short.
    wrapper: Option<Pid>,
    /// Ends when no descendant is left.
    reaped: std::sync::mpsc::Receiver<()>,
}

impl Tree {
    /// `on_exit` gets the first process's exit code, or `None` if a signal ended it.
    pub fn spawn(
        mut command: Command,
        wraps: bool,
        on_exit: impl FnOnce(Option<i32>) + Send + 'static,
    ) -> io::Result<Self> {
        process::set_child_subreaper(Some(process::getpid()))?;
        let leader = Pid::from_child(&command.process_group(0).spawn()?);
        let (reaping, reaped) = std::sync::mpsc::channel();
        thread::spawn(move || {
            let _reaping = reaping;
            let mut on_exit = Some(on_exit);
            while let waited @ (Ok(_) | Err(Errno::INTR)) = process::wait(WaitOptions::empty()) {
                if let Ok(Some((pid, status))) = waited
                    && let Some(on_exit) = on_exit.take_if(|_| pid == leader)
                {
                    // On a thread of its own, as it may block, and reaping must go on.
                    thread::spawn(move || on_exit(status.exit_status()));
                }
            }
        });
        Ok(Self { wrapper: wraps.then_some(leader), reaped })
    }

    pub fn is_empty(&self) -> bool {
        self.reaped.try_recv().is_err_and(|cause| cause == std::sync::mpsc::TryRecvError::Disconnected)
    }

    pub fn terminate(&self) {
        let others = descendants().into_iter().filter(|found| Some(found.pid) != self.wrapper);
        others.for_each(|found| found.signal(Signal::TERM));
    }

    /// Kills what is left, and returns when it is gone. A process stuck in the kernel is not waited for
    /// without end; it dies as soon as it comes back.
    pub fn finish(self) {
        let until = Instant::now() + Duration::from_secs(10);
        let timeout = Err(std::sync::mpsc::RecvTimeoutError::Timeout);
        while self.reaped.recv_timeout(Duration::from_millis(5)) == timeout && Instant::now() < until {
            descendants().iter().for_each(|found| found.signal(Signal::KILL));
        }
    }
}

#[derive(Clone, Copy)]
pub struct Process {
    pub pid: Pid,
    parent: i32,
    started: u64,
}

impl Process {
    fn read(pid: Pid) -> Option<Self> {
        let stat = fs::read(format!("/proc/{}/stat", pid.as_raw_nonzero())).ok()?;
        // The fields follow the program's name, which is in brackets and may hold anything.
        let stat = String::from_utf8_lossy(&stat);
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        Some(Self { pid, parent: fields.nth(1)?.parse().ok()?, started: fields.nth(17)?.parse().ok()? })
    }

    pub fn signal(&self, signal: Signal) {
        let handle = process::pidfd_open(self.pid, PidfdFlags::empty());
        if Self::read(self.pid).is_some_and(|now| now.started == self.started) {
            // It may have just ended. Kernels before 5.3 have no descriptors, and get the check alone.
            let _ = match handle {
                Ok(handle) => process::pidfd_send_signal(handle, signal),
                Err(_) => process::kill_process(self.pid, signal),
            };
        }
    }
}

pub fn descendants() -> Vec<Process> {
    let folders = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut others: Vec<Process> = folders
        .filter_map(|folder| Process::read(Pid::from_raw(folder.file_name().to_str()?.parse().ok()?)?))
        .collect();
    let mut found = Vec::new();
    let mut parents = vec![process::getpid()];
    while let Some(parent) = parents.pop() {
        for child in others.extract_if(.., |other| other.parent == parent.as_raw_nonzero().get()) {
            parents.push(child.pid);
            found.push(child);
        }
    }
    found
}
