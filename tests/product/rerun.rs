//! Runs a test again in a process of its own, for tests that need another environment or network.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::job;

const SCRATCH: &str = "NODGATE_TEST_SCRATCH";

/// Runs `body` with an empty environment but for `vars`, a scratch home folder, and no network but
/// loopback. It is given the folder that holds that home, in whose `bin` programs are looked for first.
///
/// macOS has no network namespaces, and its sandboxes do not nest. There a proxy that is not listening stands in.
pub fn isolated(vars: &[(&str, &str)], body: impl FnOnce(&Path)) {
    if let Some(scratch) = std::env::var_os(SCRATCH).map(PathBuf::from) {
        if cfg!(target_os = "linux") {
            let routes = std::fs::read_to_string("/proc/net/route").unwrap();
            assert_eq!(routes.lines().skip(1).find(|route| !route.starts_with("lo\t")), None);
        }
        return body(&scratch);
    }
    let scratch = tempfile::tempdir().unwrap();
    let home = scratch.path().join("home");
    std::fs::create_dir(&home).unwrap();
    let node = on_path("node").and_then(|node| Some(node.canonicalize().ok()?.parent()?.to_owned()));
    let path = [scratch.path().join("bin"), "/usr/bin".into(), "/bin".into()].into_iter().chain(node);

    let mut command = offline(&std::env::current_exe().unwrap());
    command
        .args([std::thread::current().name().unwrap(), "--exact", "--nocapture"])
        .envs(vars.iter().copied())
        .env("PATH", std::env::join_paths(path).unwrap())
        .env("HOME", home)
        .env(job::PROGRAM, job::nodgate())
        .env(SCRATCH, scratch.path());
    assert_eq!(passed(&mut command), 1);
}

fn offline(program: &Path) -> Command {
    if cfg!(target_os = "macos") {
        let mut command = Command::new(program);
        command.env_clear().env("HTTPS_PROXY", "http://127.0.0.1:9").env("NO_PROXY", "127.0.0.1");
        return command;
    }
    let mut command = Command::new(on_path("bwrap").expect("bubblewrap is missing: run `cargo xtask test`"));
    command.args(["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]).arg(program).env_clear();
    command
}

/// Runs this test program, and returns how many tests passed. None may fail.
pub fn passed(command: &mut Command) -> usize {
    let output = command.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{report}{}", String::from_utf8_lossy(&output.stderr));
    report.rsplit_once("test result: ok. ").unwrap().1.split(' ').next().unwrap().parse().unwrap()
}

fn on_path(program: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(program))
        .find(|file| file.is_file())
}
