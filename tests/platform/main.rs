//! The real daemon, socket and supervisor, on every system. `cargo xtask cross` runs these for Windows under
//! Wine, which has neither git nor a shell, so it skips the tests whose names end in `with_git`.

#![allow(clippy::unwrap_used)]

mod actor;
mod built_in;
mod daemon;
#[path = "../product/real_agents/model.rs"]
#[expect(dead_code, reason = "the product's tests use the rest")]
mod model;
mod supervisor;

use std::time::{Duration, Instant};

const NODGATE: &str = env!("CARGO_BIN_EXE_nodgate");

/// Fails the test if `condition` does not come true in a generous while.
#[track_caller]
fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(120), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
