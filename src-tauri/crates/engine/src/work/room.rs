//! A full disk pauses work instead of failing it.

use nodgate_core::run::{Input, Outcome};
use nodgate_protocol::{CheckResult, RunId};

use super::Switch;
use crate::{Engine, projects};

/// No system reports that room has been made, so it is looked for this often.
const LOOK_AGAIN_MS: i64 = 2000;

fn is_full(engine: &Engine) -> bool {
    let limits = projects::user_config(&engine.home).map(|config| config.limits).unwrap_or_default();
    fs4::available_space(engine.home.private()).is_ok_and(|room| room >> 20 < limits.free_megabytes)
}

/// Blocks while the disk is full, and returns whether it was.
pub(super) fn wait(engine: &Engine, run: &RunId, switch: &Switch) -> bool {
    if !is_full(engine) {
        return false;
    }
    let mut told = false;
    while !switch.is_off() && is_full(engine) {
        // Storing this needs room too.
        told = told || engine.apply(run, Input::Disk { full: true }).is_ok();
        switch.sleep(crate::now() + LOOK_AGAIN_MS);
    }
    engine.apply(run, Input::Disk { full: false }).ok();
    true
}

/// Whether a lack of room could be what is behind it.
pub(super) fn could_explain(outcome: &Outcome) -> bool {
    match outcome {
        Outcome::Failed(_) => true,
        Outcome::Checked(checked) | Outcome::Examined { checked, .. } => {
            checked.results.iter().any(CheckResult::failed)
        }
        Outcome::Tried(trial) => trial.obstacle.is_some(),
        _ => false,
    }
}
