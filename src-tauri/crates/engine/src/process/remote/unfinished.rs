//! The processes that a runner may still have. One is noted before it is sent, and crossed out once the runner has
//! removed it. So the next link ends whatever was cancelled, given up on or cut short while there was none.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Runner;
use crate::process::{ProcessState, local};
use crate::records;

#[derive(Serialize, Deserialize)]
struct Note {
    /// The process's folder on this computer.
    dir: PathBuf,
    /// It goes on without its supervisor, and a new one picks it up.
    is_picked_up: bool,
}

fn folder(runner: &Runner) -> PathBuf {
    runner.records().join("unfinished")
}

pub(super) fn note(runner: &Runner, name: &str, dir: &Path, is_picked_up: bool) -> io::Result<()> {
    let note = serde_json::to_vec(&Note { dir: dir.into(), is_picked_up })?;
    records::replace(&folder(runner).join(name), &note, records::Kind::Private)
}

pub(super) fn cross_out(runner: &Runner, name: &str) {
    fs::remove_file(folder(runner).join(name)).ok();
}

/// Those that nobody waits for any more.
pub(super) fn abandoned(runner: &Runner) -> Vec<String> {
    let is_abandoned = |Note { dir, is_picked_up }| match local::state(&dir) {
        ProcessState::Running => false,
        ProcessState::Finished(_) => true,
        ProcessState::NotStarted | ProcessState::Interrupted => !is_picked_up,
    };
    let files = folder(runner).read_dir().into_iter().flatten().flatten();
    let files = files.filter(|file| records::load(&file.path()).ok().flatten().is_some_and(is_abandoned));
    files
        .filter_map(|file| file.file_name().into_string().ok())
        .filter(|name| !name.starts_with('.'))
        .collect()
}
