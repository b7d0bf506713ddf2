//! Where a process's keeper runs: by itself on a host, as a Slurm job, or as a thread in a container.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::keeper::{self, Job};
use super::slurm::{self, SlurmJob};
use crate::process::Ending;
use crate::process::remote::Loss;
use crate::process::remote::messages::{Holder, Outcome};
use crate::{platform, removal};

/// Locked for as long as a host's keeper lives.
const LOCK: &str = "lock";
/// How long a process that is discarded gets to end.
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) type Way = (Box<dyn Read + Send>, Box<dyn Write + Send>);

pub(super) enum Standing {
    /// It runs, or there is no news of it.
    Going,
    Queued {
        place: Option<usize>,
        reason: String,
    },
    Over(Outcome),
}

pub(super) struct Held {
    dir: PathBuf,
    by: By,
}

enum By {
    Process,
    Slurm(SlurmJob),
    /// The process can write to its folder there, so its ending is not read from that.
    Thread(Option<JoinHandle<Outcome>>),
}

impl Held {
    pub fn start(holder: &Holder, dir: &Path, job: Job) -> io::Result<Self> {
        match holder {
            Holder::Container => {
                platform::shield_from_children()?;
                let own_dir = dir.to_owned();
                let keeper = thread::spawn(move || keeper::keep(&own_dir, job, true));
                return Ok(Self { dir: dir.into(), by: By::Thread(Some(keeper)) });
            }
            Holder::Slurm(sbatch) => job.save(dir).and_then(|()| slurm::submit(sbatch, dir))?,
            Holder::Host => {
                job.save(dir)?;
                let lock = File::create(dir.join(LOCK))?;
                lock.lock()?;
                let mut command = Command::new(crate::upgrade::own_program());
                // It inherits the lock, so there is no moment in which it runs without.
                command
                    .args(["runner", "keep"])
                    .arg(dir)
                    .stdin(lock)
                    .stdout(Stdio::null())
                    .stderr(Stdio::null());
                platform::spawn_detached(&mut command)?;
            }
        }
        Ok(Self::find(holder, dir))
    }

    /// One that an earlier link started.
    pub fn find(holder: &Holder, dir: &Path) -> Self {
        let by = match holder {
            Holder::Host => By::Process,
            Holder::Slurm(sbatch) => By::Slurm(SlurmJob::of(sbatch, dir)),
            Holder::Container => By::Thread(None),
        };
        Self { dir: dir.into(), by }
    }

    pub fn standing(&mut self) -> Standing {
        let over =
            |outcome: Option<Outcome>| Standing::Over(outcome.unwrap_or(Ending::Lost(Loss::Gone).into()));
        match &mut self.by {
            By::Slurm(job) => job.standing(),
            By::Thread(Some(keeper)) if !keeper.is_finished() => Standing::Going,
            By::Thread(keeper) => over(keeper.take().and_then(|keeper| keeper.join().ok())),
            By::Process => match File::open(self.dir.join(LOCK)).map(|lock| lock.try_lock_shared()) {
                Ok(Err(TryLockError::WouldBlock)) => Standing::Going,
                _ => over(keeper::outcome(&self.dir)),
            },
        }
    }

    /// Between two looks at a quiet process. A cluster's file server is everybody's.
    pub fn longest_pause(&self) -> Duration {
        Duration::from_millis(if matches!(self.by, By::Slurm(_)) { 500 } else { 50 })
    }

    pub fn reach_door(&self) -> io::Result<Way> {
        if let By::Slurm(job) = &self.by {
            return job.reach_door();
        }
        let socket = platform::connect_in(&self.dir)?;
        Ok((Box::new(socket.try_clone()?), Box::new(socket)))
    }
}

pub(super) fn kill(holder: &Holder, dir: &Path) -> io::Result<()> {
    fs::write(dir.join(keeper::KILL), "")?;
    if let Holder::Slurm(sbatch) = holder { SlurmJob::of(sbatch, dir).cancel() } else { Ok(()) }
}

/// Ends a process that nobody waits for, and removes its folder. Another link may be doing the same.
pub(super) fn discard(holder: &Holder, dir: &Path) -> io::Result<()> {
    if dir.exists() && keeper::outcome(dir).is_none() {
        kill(holder, dir).or_else(|cause| if dir.exists() { Err(cause) } else { Ok(()) })?;
        let (mut held, began) = (Held::find(holder, dir), Instant::now());
        while !matches!(held.standing(), Standing::Over(_)) && began.elapsed() < PATIENCE {
            thread::sleep(held.longest_pause());
        }
    }
    removal::remove(dir).ok();
    Ok(())
}
