//! `cargo xtask`: sets up what is missing on this machine, then runs, tests or measures Nodgate.

mod bench;
mod cross;
mod deb;
mod graphs;
mod package;
mod replay;
mod score;
mod setup;
mod shell;
mod stacks;
mod trial;

use anyhow::Result;
use clap::Parser;

use crate::setup::Purpose;
use crate::shell::{cargo, npm, program, run};

const DESKTOP: [&str; 2] = ["--package", "nodgate-desktop"];
/// A plain `cargo build` would also replace this running program, which Windows refuses.
const PROGRAM: [&str; 2] = ["--bin", "nodgate"];

#[derive(Parser)]
enum Task {
    /// Open the app; with no display, run the sample in the terminal
    Run,
    /// Run every test but those of test-stacks
    Test,
    /// Run small projects on the real pnpm, uv, Poetry, cargo, hook runners and database servers
    TestStacks { filter: Vec<String> },
    /// Run rustfmt, clippy, Biome and tsc
    Lint,
    /// Build this system's installer
    Package(package::Options),
    /// Type-check for macOS and Windows, and run Windows's tests under Wine
    Cross(cross::Options),
    /// Install Nodgate, run the sample from the window and the command line, and remove it
    #[command(subcommand)]
    Trial(trial::Way),
    /// Measure Nodgate against its baselines, on a release build
    Bench(bench::Options),
    /// Replay a repository's last commits through Nodgate, with its detected set-up and real checks
    Replay(replay::Options),
    /// The agent that `replay` gives to Nodgate
    #[command(hide = true)]
    ReplayWorker { spool: std::path::PathBuf },
    /// Compare how a folder of plans is read with the readings in its expected.json
    Score { folder: std::path::PathBuf },
    /// Compare how a folder of task graphs is assigned with c4harness's results in its expected.json
    Graphs { folder: std::path::PathBuf },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Run => open(),
        Task::Test => test(),
        Task::TestStacks { filter } => stacks::test(&filter),
        Task::Lint => lint(),
        Task::Package(options) => package::build(&options),
        Task::Cross(options) => cross::try_all(&options),
        Task::Trial(way) => trial::run_sample(&way),
        Task::Bench(options) => bench::run(&options),
        Task::Replay(options) => replay::run(&options),
        Task::ReplayWorker { spool } => replay::worker::act(&spool),
        Task::Score { folder } => score::run(&folder),
        Task::Graphs { folder } => graphs::compare(&folder),
    }
}

fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

fn open() -> Result<()> {
    if !has_display() {
        println!("There is no display to open the window on, so the sample runs in this terminal instead.");
        setup::prepare(Purpose::Terminal)?;
        run(cargo(&["build"]).args(PROGRAM))?;
        return run(program("debug", "nodgate").arg("demo"));
    }
    setup::prepare(Purpose::Window)?;
    run(cargo(&["build"]).args(PROGRAM))?;
    run(cargo(&["build"]).args(DESKTOP))?;
    run(&mut program("debug", "nodgate-desktop"))
}

fn test() -> Result<()> {
    setup::prepare(Purpose::Tests)?;
    run(&mut npm("ui", &["test"]))?;
    // In one go, so that what the window and `nodgate` share is built once.
    run(&mut cargo(&["test", "--workspace", "--no-fail-fast"]))
}

fn lint() -> Result<()> {
    setup::prepare(Purpose::Window)?;
    run(&mut cargo(&["fmt", "--all", "--check"]))?;
    for script in ["lint", "typecheck"] {
        run(&mut npm("ui", &["run", script]))?;
    }
    // "All targets" are only those that a plain `cargo test` builds.
    for targets in ["--all-targets", "--test=stacks"] {
        run(&mut cargo(&["clippy", "--workspace", targets, "--all-features", "--", "--deny", "warnings"]))?;
    }
    Ok(())
}
