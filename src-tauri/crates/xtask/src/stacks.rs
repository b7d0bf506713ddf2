//! `cargo xtask test-stacks`: installs real package tools and hook runners into the target folder, and runs the
//! projects of `tests/stacks` on them.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::setup::{self, Purpose};
use crate::shell::{cargo, npm, root, run, target};

const PINS: &str = "tests/stacks/tools";

/// `filter` goes to the test program.
pub fn test(filter: &[String]) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "These tests run on Linux only.");
    setup::prepare(Purpose::Stacks)?;
    install("node", &["package.json", "package-lock.json", ".npmrc"], node_tools)?;
    install("python", &["requirements.txt"], python_tools)?;
    install("conda", &["conda.txt"], conda_tools)?;
    install("wheels", &["wheels.txt"], wheels)?;
    // The packages that `cargo xtask test` names, so that nothing is built again with other features.
    run(cargo(&["test", "--workspace", "--test", "stacks", "--"])
        .args(filter)
        .args(crate::unless_overlays("cargo_builds_a_dependency_once")))
}

/// Fills `target/stacks/NAME` anew unless it was filled from the same `pins`, which are copied into it.
fn install(name: &str, pins: &[&str], fill: fn(&str) -> Result<()>) -> Result<()> {
    let folder = target().join("stacks").join(name);
    let wanted =
        pins.iter().map(|pin| fs::read(root().join(PINS).join(pin))).collect::<Result<Vec<_>, _>>()?;
    let record = folder.join(".installed");
    if fs::read(&record).is_ok_and(|installed| installed == wanted.concat()) {
        return Ok(());
    }
    println!("Installing {}", folder.display());
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    for (pin, content) in pins.iter().zip(&wanted) {
        fs::write(folder.join(pin), content)?;
    }
    fill(&folder.to_string_lossy())?;
    Ok(fs::write(record, wanted.concat())?)
}

fn node_tools(folder: &str) -> Result<()> {
    run(&mut npm(folder, &["ci", "--ignore-scripts", "--no-audit", "--no-fund"]))
}

/// As pipx does it: a virtual environment that is not on `PATH`, and links to its programs in a folder that is.
fn python_tools(folder: &str) -> Result<()> {
    let script = "python3 -m venv . && bin/pip install --quiet --requirement requirements.txt && mkdir -p ../bin && \
                  ln -sf \"$PWD/bin/uv\" \"$PWD/bin/poetry\" \"$PWD/bin/pre-commit\" ../bin";
    run(Command::new("sh").args(["-c", script]).current_dir(folder))
}

fn wheels(folder: &str) -> Result<()> {
    let mut pip = Command::new(target().join("stacks/python/bin/pip"));
    run(pip.args(["download", "--quiet", "--no-deps", "--requirement", "wheels.txt"]).current_dir(folder))
}

fn conda_tools(folder: &str) -> Result<()> {
    let script = "micromamba create --quiet --yes --prefix ./programs --channel conda-forge --file conda.txt && ln -s programs/bin bin";
    run(Command::new("sh").args(["-c", script]).current_dir(folder))
        .context("Gitea, gh, glab and actionlint are installed with micromamba, which must be on PATH")
}
