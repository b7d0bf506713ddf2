//! A trusted program that runs outside the sandbox, with a deadline: a login shell, an installer, a sign-in.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use parking_lot::Mutex;

use super::Captured;
use crate::platform::Group;

const KEPT: u64 = 64 << 10;

pub(crate) struct HelperProcess {
    group: Group,
    /// A file that has no name, rather than a pipe, which a browser that it opened would hold for ever.
    output: File,
    ended: Mutex<Receiver<io::Result<ExitStatus>>>,
}

impl HelperProcess {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let output = tempfile::tempfile()?;
        let ((input, kept_open), (sender, ended)) = (io::pipe()?, mpsc::channel());
        command.stdin(input).stdout(output.try_clone()?).stderr(output.try_clone()?);
        let group = Group::spawn(command, move |status| {
            // A sign-in can give up when its input ends.
            drop(kept_open);
            sender.send(status).ok();
        })?;
        Ok(Self { group, output, ended: Mutex::new(ended) })
    }

    /// Gives the end of its output, or `None` if it was stopped at the deadline.
    pub fn wait(&self, deadline: Duration) -> io::Result<Option<Captured>> {
        let Ok(status) = self.ended.lock().recv_timeout(deadline) else {
            self.stop();
            return Ok(None);
        };
        let mut file = &self.output;
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(KEPT)))?;
        file.take(KEPT).read_to_end(&mut bytes)?;
        Ok(Some(Captured {
            succeeded: status?.success(),
            output: String::from_utf8_lossy(&bytes).trim().into(),
        }))
    }

    pub fn stop(&self) {
        self.group.kill();
    }
}
