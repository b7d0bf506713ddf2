//! Programs that npm installed on Windows. The shims have the form that npm's `cmd-shim` writes.

use std::path::Path;

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::WorkerKind;

use super::write;
use crate::agents::shim::Shim;

const HEAD: &str = "@ECHO off\r\nGOTO start\r\n:find_dp0\r\nSET dp0=%~dp0\r\nEXIT /b\r\n:start\r\nSETLOCAL\r\nCALL :find_dp0\r\n";
const NODE: &str = "\r\nIF EXIST \"%dp0%\\node.exe\" (\r\n  SET \"_prog=%dp0%\\node.exe\"\r\n) ELSE (\r\n  SET \"_prog=node\"\r\n)\r\n\r\n\
                    endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & \"%_prog%\" ";
const FILE: &str = "\"%dp0%\\node_modules\\@a b\\cli\"";

fn installed(root: &Path, call: &str) -> Option<Shim> {
    write(root, "node_modules/@a b/cli", "");
    Shim::read(&write(root, "claude.cmd", &format!("{HEAD}{call} %*\r\n")))
}

#[test]
fn a_shim_gives_way_to_the_program_that_it_stands_for() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path();
    let runs = |words: &[&str]| {
        let interpreter = words.iter().map(|&word| word.into()).collect();
        Some(Shim { interpreter, file: root.join("node_modules/@a b/cli") })
    };
    assert_eq!(installed(root, &format!("{NODE} {FILE}")), runs(&["node"]));
    assert_eq!(installed(root, &format!("{NODE}--no-warnings {FILE}")), runs(&["node", "--no-warnings"]));
    assert_eq!(installed(root, &format!("{FILE}  ")), runs(&[]));
    for other in [format!("python {FILE}"), format!("{FILE} --flag"), "\"%dp0%\\missing\"".into()] {
        assert_eq!(installed(root, &other), None, "{other}");
    }
}

#[test]
#[cfg_attr(not(windows), ignore = "only Windows finds a program by its extension")]
fn an_agent_from_npm_is_found_by_its_bare_name_and_started_through_node() {
    let home = tempfile::tempdir().unwrap();
    let npm = home.path().join("AppData/Roaming/npm");
    installed(&npm, &format!("{NODE} {FILE}"));
    write(&npm, "claude", "#!/bin/sh\n");
    let node = write(&npm, "node.exe", "");
    let host = crate::process::sandbox::Host::at(home.path(), &[]);
    let argv = crate::agents::AgentInstall::of(&host, &WorkerConfig::new("claude", WorkerKind::Claude))
        .unwrap()
        .argv;
    let real = |file: &Path| dunce::canonicalize(file).unwrap();
    let found: Vec<_> = argv.iter().map(|file| real(file.as_ref())).collect();
    assert_eq!(found, [real(&node), real(&npm.join("node_modules/@a b/cli"))]);
}
