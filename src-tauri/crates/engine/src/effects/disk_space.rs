//! A full disk pauses work instead of failing it.

use std::fs;

use fs4::FileExt;
use nodgate_core::run::Outcome;
use nodgate_protocol::{CheckResult, Home};

use crate::projects;

/// No system reports that space has been freed, so it is looked for this often.
pub const LOOK_AGAIN_MS: i64 = 2000;

const RESERVE: &str = "reserve";
const RESERVE_BYTES: u64 = 8 << 20;
/// The reserve is set aside only when more than this is free.
const ROOM_FOR_RESERVE: u64 = 4 * RESERVE_BYTES;

/// Keeps some space in a file, and gives it up when there is no other, so that a cancel or an agent's work can
/// still be stored.
pub fn maintain_reserve(home: &Home) {
    let Ok(free) = fs4::available_space(home.private()) else { return };
    let file = home.private().join(RESERVE);
    if free < RESERVE_BYTES / 8 {
        fs::remove_file(file).ok();
    } else if free > ROOM_FOR_RESERVE && !file.exists() {
        fs::File::create(file).and_then(|file| file.allocate(RESERVE_BYTES)).ok();
    }
}

/// Whatever the person's limit, no work starts in the space that the reserve gave up.
pub fn is_full(home: &Home) -> bool {
    let limits = projects::user_config(home).map(|config| config.limits).unwrap_or_default();
    let Ok(free) = fs4::available_space(home.private()) else { return false };
    free >> 20 < limits.free_megabytes || (free <= ROOM_FOR_RESERVE && !home.private().join(RESERVE).exists())
}

/// Whether a lack of space could be what is behind it.
pub fn could_explain(outcome: &Outcome) -> bool {
    match outcome {
        Outcome::Failed(_) | Outcome::Unfinished { .. } => true,
        Outcome::Checked(checked) => checked.results.iter().any(CheckResult::failed),
        Outcome::Tried(trial) => trial.obstacle.is_some(),
        _ => false,
    }
}
