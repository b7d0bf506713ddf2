//! From a turn to a command line.

use std::path::Path;

use nodgate_core::config::{Limits, WorkerConfig};
use nodgate_protocol::{Role, WorkerKind};
use serde_json::json;

use crate::agents::account::Account;
use crate::agents::{Invocation, Setting, Turn, claude, codex};

fn command_line(build: fn(&Turn, &Setting) -> Invocation, role: Role, confined: bool, nests: bool) -> String {
    let turn = Turn {
        placement: None,
        worker: &WorkerConfig::new("agent", WorkerKind::Claude),
        role,
        task: "1",
        round: 2,
        prompt: "/context".into(),
        schema: &json!({"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object"}),
        session: Some("earlier"),
        workspace: Path::new("/pool/1"),
        state: Path::new("/state"),
        checks: &[],
        home: None,
        hosts: Vec::new(),
        read: Vec::new(),
        environment: Default::default(),
        hide: Vec::new(),
        limits: Limits::default(),
        tuning: Default::default(),
        instructions: Default::default(),
    };
    let setting = Setting {
        account: &Account::default(),
        confined,
        nests,
        instructed: true,
        servers: &Default::default(),
        workspace: Path::new("/workspace"),
        home: Path::new("/home"),
        schema_file: Path::new("/schema.json"),
    };
    build(&turn, &setting).args.join(" ")
}

#[test]
fn only_a_builder_gets_tools_that_write() {
    for role in Role::ALL {
        let claude = command_line(claude::invocation, role, true, true);
        let codex = command_line(codex::invocation, role, true, true);
        let writes = [claude.contains("Edit"), claude.contains("Bash"), codex.contains("workspace-write")];
        assert_eq!(writes, [role == Role::Builder; 3], "{role:?}");
    }
}

#[test]
fn without_a_sandbox_claude_is_restricted_and_has_no_shell() {
    for role in Role::ALL {
        let line = command_line(claude::invocation, role, false, false);
        assert!(line.contains("--restricted") && !line.contains("Bash"), "{line}");
    }
}

#[test]
fn claude_is_not_told_the_draft_of_the_schema() {
    let line = command_line(claude::invocation, Role::Builder, true, true);
    assert!(line.ends_with(r#"--resume=earlier --json-schema {"type":"object"}"#), "{line}");
}

#[test]
fn codex_is_told_its_mode_again_before_it_resumes() {
    let line = command_line(codex::invocation, Role::Reviewer, true, true);
    assert!(line.ends_with("--sandbox read-only --output-schema=/schema.json resume earlier -"), "{line}");
}
