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

/// Parts of the names of product tests that macOS skips.
const NEED_LINUX: &[&str] = &[
    // They make mounts, or put something in bubblewrap's place.
    "on_a_full_disk",
    "a_disk_that_an_agent_filled",
    "whatever_a_person_does_at_random",
    "without_a_sandbox",
    "where_no_sandbox_starts",
    "where_sandboxes_do_not_nest",
    "the_self_test_names",
    "a_sandbox_that_cannot_be_set_up",
    "for_an_ordinary_account",
    // They hold promises that only Linux's sandbox makes.
    "at_one_path",
    "home_lasts_only",
    "a_loopback_of_its_own",
    "a_projects_variables_reach_setup",
    "detached",
    "leaves_no_process_behind",
    "what_its_agent_left_running",
    // They name other hosts where no route leads out, or set limits that only Linux has.
    "network::caps",
    "network::keys",
    "network::questions",
    "network::reach",
    "real_agents::door",
    // They use /proc, D-Bus, Debian's packages or the sign-in files that a Mac keeps in its keychain.
    "a_flood_of_output",
    "leaves_no_watch_on_the_plan",
    "steer_neither_the_sandbox_program",
    "an_app_image",
    "a_pytest_project",
    "real_agents::keys",
    "real_agents::sign_in",
    "opens_a_browser",
    "evidence::",
    "browses_the_running_change",
];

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
    /// Count the made-up secrets that are hidden, and the false alarms in a folder of repositories
    Secrets { folder: Option<std::path::PathBuf> },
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
        Task::Secrets { folder } => measure_secrets(folder),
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
    let skipped = if cfg!(target_os = "macos") { NEED_LINUX } else { &[] };
    // In one go, so that what the window and `nodgate` share is built once.
    let mut command = cargo(&["test", "--workspace", "--no-fail-fast", "--"]);
    run(command
        .args(skipped.iter().flat_map(|name| ["--skip", name]))
        .args(unless_overlays("checkouts::layers::")))
}

/// The arguments that skip a test where bubblewrap is older than 0.11.
fn unless_overlays(test: &str) -> Vec<&str> {
    let help = shell::output(std::process::Command::new("bwrap").arg("--help")).unwrap_or_default();
    if help.contains("--overlay") {
        return Vec::new();
    }
    println!("Skipping {test}, since there is no bubblewrap with overlays.");
    vec!["--skip", test]
}

fn measure_secrets(repositories: Option<std::path::PathBuf>) -> Result<()> {
    let test = |package, name| {
        cargo(&[
            "test",
            "--quiet",
            "--lib",
            "--package",
            package,
            name,
            "--",
            "--nocapture",
            "--include-ignored",
        ])
    };
    run(&mut test("nodgate-core", "made_up_secrets"))?;
    let Some(folder) = repositories else { return Ok(()) };
    run(test("nodgate-engine", "no_real_commit_is_blocked")
        .env("NODGATE_REPOSITORIES", std::path::absolute(folder)?))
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
