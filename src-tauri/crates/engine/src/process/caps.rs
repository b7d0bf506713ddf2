//! Caps on what one process and its children may use, and the supervisor's watch over them.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use nodgate_core::config::Limits;
use nodgate_protocol::{Text, text};
use serde::{Deserialize, Serialize};

use crate::platform::{self, Load};

const FIRST_LOOK: Duration = Duration::from_millis(50);
const LOOK_AGAIN: Duration = Duration::from_millis(200);
/// Looking takes at most one part in this many of a core.
const RESTRAINT: u32 = 50;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Caps {
    /// Without it, half of this computer's.
    memory_megabytes: Option<u64>,
    pub(super) processes: u64,
    pub(super) disk_megabytes: u64,
}

impl Caps {
    /// Of memory. `None` where this computer's is not known.
    pub(super) fn megabytes(self) -> Option<u64> {
        self.memory_megabytes.or_else(|| platform::physical_memory().map(|bytes| (bytes >> 20) / 2))
    }
}

impl From<Limits> for Caps {
    fn from(Limits { memory_megabytes, processes, disk_megabytes, .. }: Limits) -> Self {
        Self { memory_megabytes, processes, disk_megabytes }
    }
}

/// The cap that was passed, and its size.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Excess {
    Memory(u64),
    Processes(u64),
    Disk(u64),
}

impl Excess {
    pub fn sentence(self) -> Text {
        match self {
            Self::Memory(most) => text!("It used more than {most} MB of memory, and was stopped."),
            Self::Processes(most) => text!("It ran more than {most} processes at once, and was stopped."),
            Self::Disk(most) => text!("It wrote more than {most} MB of files, and was stopped."),
        }
    }

    pub fn hint(self) -> Text {
        let limit = match self {
            Self::Memory(_) => "memory_megabytes",
            Self::Processes(_) => "processes",
            Self::Disk(_) => "disk_megabytes",
        };
        text!("If it needs more, raise {limit} under [limits] in your settings.")
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Watched {
    pub caps: Caps,
    /// The folders that the process can write to, its workspace first.
    pub folders: Vec<PathBuf>,
    pub is_sandboxed: bool,
}

/// Adding up folders is slow, so that is done only when the disk has lost enough room for the cap to have been passed.
pub(crate) struct DiskWatch {
    folders: Vec<PathBuf>,
    megabytes: u64,
    started: SystemTime,
    room: u64,
    /// The process has written no more than this.
    at_most: u64,
}

impl Watched {
    /// Made before the process starts.
    pub fn disk(&self) -> DiskWatch {
        DiskWatch {
            folders: self.folders.clone(),
            megabytes: self.caps.disk_megabytes,
            // The file system's clock ticks more coarsely.
            started: SystemTime::now() - Duration::from_millis(10),
            room: room(&self.folders),
            at_most: 0,
        }
    }

    /// Blocks until a cap is passed.
    pub fn until_excess(&self, disk: &parking_lot::Mutex<DiskWatch>) -> Excess {
        std::thread::sleep(FIRST_LOOK);
        let megabytes = self.caps.megabytes().unwrap_or(u64::MAX);
        let most = Load { memory: megabytes.saturating_mul(1 << 20), processes: self.caps.processes };
        loop {
            let began = Instant::now();
            let load = platform::load(most, self.is_sandboxed);
            if load.memory > most.memory {
                return Excess::Memory(megabytes);
            } else if load.processes > most.processes {
                return Excess::Processes(most.processes);
            }
            let pause = (began.elapsed() * RESTRAINT).clamp(LOOK_AGAIN, LOOK_AGAIN * 5);
            if let Some(excess) = disk.lock().excess() {
                return excess;
            }
            std::thread::sleep(pause);
        }
    }
}

impl DiskWatch {
    pub fn excess(&mut self) -> Option<Excess> {
        let most = self.megabytes.saturating_mul(1 << 20);
        let now = room(&self.folders);
        self.at_most += std::mem::replace(&mut self.room, now).saturating_sub(now);
        if self.at_most > most {
            self.at_most = self.folders.iter().map(|folder| written_since(folder, self.started)).sum();
        }
        (self.at_most > most).then_some(Excess::Disk(self.megabytes))
    }
}

fn room(folders: &[PathBuf]) -> u64 {
    folders.first().and_then(|folder| fs4::free_space(folder).ok()).unwrap_or_default()
}

/// It follows no link.
fn written_since(folder: &Path, started: SystemTime) -> u64 {
    let files = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let files = files.filter_map(|entry| entry.metadata().ok()).filter(|file| file.is_file());
    // An archive's files get their old times back, and are still new here.
    let is_new = |file: &std::fs::Metadata| {
        [file.modified(), file.created()].into_iter().flatten().any(|at| at >= started)
    };
    files.filter(is_new).map(|file| file.len()).sum()
}
