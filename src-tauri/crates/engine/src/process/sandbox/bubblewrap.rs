//! Linux: a process runs in namespaces of its own, on a root that holds only what its view names.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use super::view::{Access, Mounts};
use super::{Confinement, Host, HostSurvey, Lack, Launch, NetworkPolicy, Overlay, Program};

pub(super) const HOME: &str = "/nodgate/home";

/// Where the machine has a `/workspace` itself, a worker's program may be in it, and must stay reachable.
pub(super) fn workspace() -> &'static str {
    static TAKEN: LazyLock<bool> = LazyLock::new(|| Path::new("/workspace").exists());
    if *TAKEN { "/nodgate/workspace" } else { "/workspace" }
}

pub(super) fn launch(bwrap: &Path, program: &Program, view: &Mounts) -> Launch {
    launch_at(bwrap, program, view, workspace(), &[])
}

/// `more` are further mounts: each an option, a path, and its place inside.
pub(super) fn launch_at(
    bwrap: &Path,
    program: &Program,
    view: &Mounts,
    workspace: &str,
    more: &[(&str, PathBuf, PathBuf)],
) -> Launch {
    let confinement = &program.confinement;
    let mut args = Args::default();
    args.words(&["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]);
    if confinement.network == NetworkPolicy::Open {
        args.words(&["--share-net"]);
    }
    // A root without capabilities cannot start the agents' own sandboxes, and confuses package tools.
    if crate::platform::is_root() {
        args.words(&["--unshare-user", "--uid", "65534", "--gid", "65534"]);
    }

    args.words(&["--tmpfs", "/tmp", "--dir", "/var", "--symlink", "/tmp", "/var/tmp"]);
    for (path, access) in &view.rules {
        match access {
            // A tool can have been removed since it was found.
            Access::Read => args.mount("--ro-bind-try", path, path),
            Access::Write => args.mount("--bind", path, path),
            Access::Hidden if path.is_dir() => args.0.extend(["--tmpfs".into(), path.into()]),
            Access::Hidden => args.mount("--ro-bind", "/dev/null", path),
        }
    }
    for (link, target) in &view.links {
        args.mount("--symlink", target, link);
    }
    args.words(&["--proc", "/proc", "--dev", "/dev"]);

    args.mount(if confinement.writable { "--bind" } else { "--ro-bind" }, &confinement.workspace, workspace);
    more.iter().for_each(|(how, from, to)| args.mount(how, from, to));
    match &confinement.cache {
        Some(cache) => args.mount("--bind", cache, HOME),
        None => args.words(&["--tmpfs", HOME]),
    }
    for overlay in &confinement.overlays {
        let in_home = confinement.cache.as_ref().and_then(|home| overlay.folder.strip_prefix(home).ok());
        match in_home {
            Some(place) => args.overlay(overlay, &Path::new(HOME).join(place), true),
            None => args.overlay(overlay, workspace.as_ref(), confinement.writable),
        }
    }
    for lent in &program.lent {
        args.mount("--bind", &lent.source, Path::new(HOME).join(&lent.at));
    }
    args.words(&["--remount-ro", "/", "--chdir", workspace, "--"]);
    args.0.extend(program.argv.iter().map(OsString::from));

    Launch {
        program: bwrap.into(),
        args: args.0,
        env: [("HOME".into(), HOME.into()), ("TMPDIR".into(), "/tmp".into())].into(),
        folder: "/".into(),
        wraps: true,
        door: None,
    }
}

#[derive(Default)]
struct Args(Vec<OsString>);

impl Args {
    fn words(&mut self, words: &[&str]) {
        self.0.extend(words.iter().map(OsString::from));
    }

    fn mount(&mut self, how: &str, from: impl AsRef<OsStr>, to: impl AsRef<OsStr>) {
        self.0.extend([how.into(), from.as_ref().into(), to.as_ref().into()]);
    }

    fn overlay(&mut self, Overlay { folder, layers, work }: &Overlay, to: &Path, is_writable: bool) {
        for layer in layers.iter().chain((!is_writable).then_some(folder)) {
            self.0.extend(["--overlay-src".into(), layer.into()]);
        }
        match is_writable {
            true => self.0.extend(["--overlay".into(), folder.into(), work.into(), to.into()]),
            false => self.0.extend(["--ro-overlay".into(), to.into()]),
        }
    }
}

/// The program, if a process can start under it.
pub(super) fn probe() -> Result<PathBuf, Lack> {
    let bwrap = Host::current().find("bwrap", &[]).ok_or(Lack::NotInstalled)?;
    attempt(&bwrap, &["/bin/sh", "-c", ":"]).map_err(|cause| Lack::NoNamespaces(cause.to_string()))?;
    Ok(bwrap)
}

pub(super) fn nests(bwrap: &Path) -> bool {
    let inner = ["--unshare-all", "--ro-bind", "/", "/", "/bin/sh", "-c", ":"];
    attempt(bwrap, &[&[&*bwrap.to_string_lossy()], &inner[..]].concat()).is_ok()
}

pub(super) fn overlays(bwrap: &Path, overlay: &Overlay) -> bool {
    let confinement = Confinement {
        workspace: overlay.folder.clone(),
        writable: true,
        overlays: vec![overlay.clone()],
        ..Default::default()
    };
    attempt_in(confinement, bwrap, &["/bin/sh", "-c", ":"]).is_ok()
}

fn attempt(bwrap: &Path, argv: &[&str]) -> Result<(), String> {
    let confinement =
        Confinement { workspace: "/etc".into(), read: vec![bwrap.into()], ..Default::default() };
    attempt_in(confinement, bwrap, argv)
}

fn attempt_in(confinement: Confinement, bwrap: &Path, argv: &[&str]) -> Result<(), String> {
    let host = Host::current();
    let view = Mounts::of(&host, &HostSurvey::current(&host), &confinement);
    let argv = argv.iter().map(|&word| word.to_owned()).collect();
    let ran = launch(bwrap, &Program { argv, confinement, ..Default::default() }, &view)
        .capture(Duration::from_secs(30))
        .map_err(|cause| cause.to_string())?;
    if ran.succeeded { Ok(()) } else { Err(ran.output) }
}
