//! A full disk pauses work instead of failing it.

use std::fs;

use fs4::FileExt;
use nodgate_core::run::{Input, Outcome};
use nodgate_protocol::{CheckResult, Home, RunId};

use super::Switch;
use crate::{Engine, projects};

/// No system reports that room has been made, so it is looked for this often.
const LOOK_AGAIN_MS: i64 = 2000;

const RESERVE: &str = "reserve";
const RESERVE_BYTES: u64 = 8 << 20;

/// Keeps some room in a file, and gives it up when there is no other, so that a cancel or an agent's work can
/// still be stored.
pub fn mind_reserve(home: &Home) {
    let (file, Ok(room)) = (home.private().join(RESERVE), fs4::available_space(home.private())) else {
        return;
    };
    if room < RESERVE_BYTES / 8 {
        fs::remove_file(file).ok();
    } else if room > 4 * RESERVE_BYTES && !file.exists() {
        fs::File::create(file).and_then(|file| file.allocate(RESERVE_BYTES)).ok();
    }
}

pub(super) fn is_full(engine: &Engine) -> bool {
    let limits = projects::user_config(&engine.home).map(|config| config.limits).unwrap_or_default();
    fs4::available_space(engine.home.private()).is_ok_and(|room| room >> 20 < limits.free_megabytes)
}

/// Blocks while the disk is full.
pub(super) fn wait(engine: &Engine, run: &RunId, switch: &Switch) {
    if !is_full(engine) {
        return;
    }
    let mut told = false;
    while !switch.is_off() && is_full(engine) {
        // Storing this needs room too.
        told = told || engine.apply(run, Input::Disk { full: true }).is_ok();
        switch.sleep(crate::now() + LOOK_AGAIN_MS);
    }
    engine.apply(run, Input::Disk { full: false }).ok();
}

/// Whether a lack of room could be what is behind it.
pub(super) fn could_explain(outcome: &Outcome) -> bool {
    match outcome {
        Outcome::Failed(_) | Outcome::Unfinished { .. } => true,
        Outcome::Checked(checked) | Outcome::Examined { checked, .. } => {
            checked.results.iter().any(CheckResult::failed)
        }
        Outcome::Tried(trial) => trial.obstacle.is_some(),
        _ => false,
    }
}
