//! Builds the page that the program embeds, unless `ui/dist` is up to date, and then generates what Tauri needs.
//! So `cargo install` and `cargo build` need no step before them.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::SystemTime;

const LOCK: &str = "../ui/package-lock.json";
const SOURCES: [&str; 8] = [
    "../ui/src",
    "../ui/locales",
    "../ui/index.html",
    "../ui/vite.config.ts",
    LOCK,
    "../docs/guide",
    "../docs/glossary.md",
    "../docs/images",
];
const PAGE: &str = "../ui/dist/index.html";

fn main() -> ExitCode {
    for path in SOURCES.iter().chain([&PAGE]) {
        println!("cargo::rerun-if-changed={path}");
    }
    if let Err(cause) = build_page() {
        eprintln!("Could not build the window's page, which needs Node.js 20.19 or later and npm: {cause}");
        return ExitCode::FAILURE;
    }
    tauri_build::build();
    ExitCode::SUCCESS
}

fn build_page() -> io::Result<()> {
    let Some(sources) = SOURCES.map(changed).into_iter().flatten().max() else { return Ok(()) };
    if changed(PAGE) >= Some(sources) {
        return Ok(());
    }
    if changed("../ui/node_modules/.package-lock.json") < changed(LOCK) {
        npm(&["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"])?;
    }
    npm(&["run", "build"])?;
    // Cargo would take a page that is newer than this run's start for a reason to run it again.
    File::options().write(true).open(PAGE)?.set_modified(sources)
}

/// When a file, or anything in a folder, last changed.
fn changed(path: impl AsRef<Path>) -> Option<SystemTime> {
    let inside = fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| changed(entry.path()));
    inside.chain([fs::metadata(&path).and_then(|own| own.modified()).ok()]).max()?
}

fn npm(arguments: &[&str]) -> io::Result<()> {
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    let status = npm.args(arguments).current_dir("../ui").stdout(io::stderr()).status()?;
    let failed = || io::Error::other(format!("`npm {}` failed ({status})", arguments.join(" ")));
    status.success().then_some(()).ok_or_else(failed)
}
