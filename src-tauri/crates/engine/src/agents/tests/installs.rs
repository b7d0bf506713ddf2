//! Finding a program, and what it needs in order to run.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::WorkerKind;

use super::write;
use crate::agents::install::AgentInstall;
use crate::agents::words;
use crate::process::sandbox::Host;

fn program(root: &Path, path: &str, content: &str) -> PathBuf {
    let file = write(root, path, content);
    fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
    file
}

fn install(home: &Path, command: Vec<String>) -> Option<AgentInstall> {
    let worker = WorkerConfig { command, ..WorkerConfig::new("agent", WorkerKind::Command) };
    AgentInstall::of(&Host::at(home, &[("PATH", "/usr/bin:/bin")]), &worker)
}

#[test]
fn an_agent_under_nvm_is_found_from_a_launcher_with_its_own_node_and_packages() {
    let scratch = tempfile::tempdir().unwrap();
    let home = dunce::canonicalize(scratch.path()).unwrap();
    let root = |version| home.join(".nvm/versions/node").join(version);
    for version in ["v9.1.0", "v22.3.0"] {
        program(&root(version), "bin/node", "");
        let script = program(&root(version), "lib/node_modules/an-agent/cli.js", "#!/usr/bin/env node\n");
        symlink(script, root(version).join("bin/an-agent")).unwrap();
    }
    let newest = root("v22.3.0");
    let expected = AgentInstall {
        argv: words([newest.join("bin/an-agent").to_str().unwrap()]),
        read: ["bin/an-agent", "bin/node", "lib/node_modules"].map(|path| newest.join(path)).into(),
        path: vec![newest.join("bin")],
    };
    assert_eq!(install(&home, words(["an-agent"])), Some(expected));
}

#[test]
fn a_script_in_the_command_is_readable_but_not_its_folder() {
    let home = tempfile::tempdir().unwrap();
    let script = write(home.path(), "work/agent.sh", "");
    let command = words(["/bin/sh", script.to_str().unwrap(), home.path().to_str().unwrap()]);
    assert_eq!(install(home.path(), command).unwrap().read, ["/bin/sh".into(), script]);
}

#[test]
fn a_file_that_cannot_be_run_is_no_program() {
    let home = tempfile::tempdir().unwrap();
    let file = write(home.path(), "notes.txt", "");
    assert_eq!(install(home.path(), words([file.to_str().unwrap()])), None);
}
