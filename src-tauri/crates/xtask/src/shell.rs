//! The programs that tasks run, each started at the top of the workspace.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(3).unwrap_or(Path::new(".")).to_owned()
}

/// Cargo's target folder, which this very program was built into.
pub fn target() -> PathBuf {
    let own = std::env::current_exe().ok();
    own.and_then(|own| Some(own.parent()?.parent()?.to_owned())).unwrap_or_else(|| root().join("target"))
}

/// One of the workspace's own programs, once built.
pub fn program(profile: &str, name: &str) -> Command {
    Command::new(target().join(profile).join(name))
}

pub fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // What `cargo run` told this program about its own package would make build scripts run again.
    let own = std::env::vars_os().map(|(name, _)| name);
    for name in own.filter(|name| {
        ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|own| name.to_string_lossy().starts_with(own))
    }) {
        command.env_remove(name);
    }
    command.args(arguments).current_dir(root());
    command
}

/// A program that is to see the person's variables, without those that `cargo run` added for this workspace.
pub fn outside_cargo(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    let added = ["CARGO_PKG_", "CARGO_MANIFEST_", "RUSTUP_TOOLCHAIN", "RUST_RECURSION_COUNT"];
    for (name, _) in std::env::vars_os() {
        if name == "CARGO" || added.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command
}

pub fn npm(folder: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    command.args(arguments).current_dir(root().join(folder));
    command
}

fn describe(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("could not start `{}`", describe(command)))?;
    ensure!(status.success(), "`{}` failed ({status})", describe(command));
    Ok(())
}

/// What a command that succeeds prints.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("could not start `{}`", describe(command)))?;
    let (printed, complaint) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "`{}` failed: {printed}{complaint}", describe(command));
    Ok(printed.trim().to_owned())
}
