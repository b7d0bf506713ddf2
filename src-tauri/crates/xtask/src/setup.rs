//! Installs what is missing, and does nothing when nothing is.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::shell::{npm, output, root, run};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Purpose {
    Terminal,
    Window,
    Installer,
    Tests,
    Cross,
    Stacks,
}

/// Debian's and Ubuntu's names. Each purpose also needs those of the purposes before it.
const PACKAGES: [(Purpose, &str); 5] = [
    (Purpose::Terminal, "build-essential pkg-config git bubblewrap"),
    (Purpose::Window, "libwebkit2gtk-4.1-dev librsvg2-dev libxdo-dev"),
    // The bundler insists on it for any tray, although this one speaks D-Bus by itself.
    (Purpose::Installer, "libayatana-appindicator3-dev desktop-file-utils file xdg-utils"),
    (
        Purpose::Tests,
        "webkit2gtk-driver xvfb xauth dbus-x11 openbox dunst xdotool iproute2 util-linux procps python3-pytest \
         chromium curl gnome-keyring libsecret-tools",
    ),
    (Purpose::Cross, "gcc-mingw-w64-x86-64 wine wine64"),
];

/// What `tests/stacks` needs besides the window's packages.
const STACK_PACKAGES: &str = "curl git-lfs postgresql python3-venv redis-server \
    busybox-static iproute2 munge openssh-server podman procps runc slurm-client slurmctld slurmd";

const OLDEST_NODE: (u32, u32) = (20, 19);

pub fn prepare(purpose: Purpose) -> Result<()> {
    if cfg!(target_os = "linux") {
        system_packages(purpose)?;
    }
    if purpose >= Purpose::Window {
        node()?;
        node_modules("ui")?;
    }
    if matches!(purpose, Purpose::Tests | Purpose::Cross) && cfg!(unix) {
        node_modules("tests/agents")?;
    }
    Ok(())
}

fn system_packages(purpose: Purpose) -> Result<()> {
    let is_stacks = purpose == Purpose::Stacks;
    let last = if is_stacks { Purpose::Window } else { purpose };
    let groups = PACKAGES.iter().filter(|group| group.0 <= last).map(|group| group.1);
    let needed = groups.chain(is_stacks.then_some(STACK_PACKAGES)).flat_map(|group| group.split(' '));
    let Ok(known) =
        output(Command::new("dpkg-query").args(["--show", "--showformat=${db:Status-Status} ${Package}\n"]))
    else {
        println!(
            "This system has no apt. Nodgate needs its equivalents of: {}",
            needed.collect::<Vec<_>>().join(" ")
        );
        return Ok(());
    };
    let installed: Vec<_> = known.lines().filter_map(|line| line.strip_prefix("installed ")).collect();
    let mut missing: Vec<_> = needed.filter(|package| !installed.contains(package)).collect();
    if purpose >= Purpose::Window && output(Command::new("node").arg("--version")).is_err() {
        missing.extend(["nodejs", "npm"]);
    }
    if missing.is_empty() {
        return Ok(());
    }
    println!("Installing {}", missing.join(" "));
    let apt = ["DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet", "--yes"];
    run(as_root()?.args(apt).arg("update"))?;
    run(as_root()?.args(apt).arg("install").args(missing))
}

/// Runs its arguments as root.
pub fn as_root() -> Result<Command> {
    Ok(Command::new(if output(Command::new("id").arg("-u"))? == "0" { "env" } else { "sudo" }))
}

fn node() -> Result<()> {
    let version = output(Command::new("node").arg("--version")).unwrap_or_else(|_| "none".to_owned());
    let mut numbers = version.trim_start_matches('v').split('.').map(|number| number.parse().unwrap_or(0));
    let (major, minor) = OLDEST_NODE;
    ensure!(
        (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) >= OLDEST_NODE,
        "Building the window needs Node.js {major}.{minor} or newer, and this machine has {version}. \
         Install it from https://nodejs.org and run this again."
    );
    Ok(())
}

/// A copy of the lock file in `node_modules` says what was installed.
pub fn node_modules(folder: &str) -> Result<()> {
    let lock = fs::read(root().join(folder).join("package-lock.json"))?;
    let installed = root().join(folder).join("node_modules/.installed-lock");
    if !fs::read(&installed).is_ok_and(|installed| installed == lock) {
        run(&mut npm(folder, &["ci", "--ignore-scripts", "--no-audit", "--no-fund"]))?;
        fs::write(installed, lock)?;
    }
    Ok(())
}
