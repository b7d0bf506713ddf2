//! `nodgate mcp`, spoken to as an agent's conversation would.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::job::{script, write};
use crate::project::{Project, eventually};

struct Conversation {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Conversation {
    fn open(project: &Project, arguments: &[&str]) -> Self {
        let mut command = project.command(env!("CARGO_BIN_EXE_nodgate"));
        let mut server =
            command.arg("mcp").args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut conversation = Self { replies: BufReader::new(server.stdout.take().unwrap()), server };
        let client = json!({"name": "test", "version": "1"});
        conversation.ask(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        );
        conversation.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        conversation
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        let reply: Value = serde_json::from_str(&line).unwrap();
        reply.get("result").unwrap_or(&reply["error"]).clone()
    }

    fn call(&mut self, name: &str, arguments: Value) -> Value {
        let result = self.ask("tools/call", json!({"name": name, "arguments": arguments}));
        let reply: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(result["isError"], reply.get("error").is_some(), "{result}");
        reply
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().unwrap();
    }
}

#[test]
fn a_conversation_learns_the_shape_of_a_task_graph_and_every_fault_of_its_own() {
    let project = Project::new("1");
    let mut conversation = Conversation::open(&project, &[]);
    let tools = conversation.ask("tools/list", json!({}));
    let decompose =
        tools["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "decompose").unwrap();
    let only_reads = |name: &str| {
        let tool = tools["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap();
        tool["annotations"]["readOnlyHint"] == true
    };
    assert_eq!(["inbox", "run_report", "delegate"].map(only_reads), [true, true, false]);
    assert_eq!(decompose["inputSchema"]["required"], json!(["task_graph"]));
    assert!(decompose["inputSchema"]["properties"]["task_graph"]["properties"]["nodes"].is_object());

    let reply = conversation
        .call("decompose", json!({"task_graph": {"version": 1, "requirements": [], "nodes": []}}));
    let paths: Vec<_> =
        reply["problems"].as_array().unwrap().iter().map(|problem| &problem["path"]).collect();
    assert_eq!(paths, ["$.root_goal", "$.nodes", "$.acceptance_criteria"]);
}

#[test]
fn a_conversation_reads_neither_another_project_nor_what_a_hook_printed() {
    let (project, other) = (Project::new("1"), Project::new("1"));
    script(project.repo.join(".git/hooks/pre-commit"), "echo the payroll says 42; exit 1");
    project.work().exits(3);
    assert!(project.approve("1").exits(1).error().1.contains("payroll"));

    let mut conversation = Conversation::open(&project, &[]);
    let everything = json!({});
    let read = json!([
        conversation.call("inbox", everything.clone()),
        conversation.call("run_status", json!({"run": "r1"}))
    ]);
    assert!(read.to_string().contains("commit hooks") && !read.to_string().contains("payroll"), "{read:#}");

    let mut elsewhere = Conversation::open(&project, &["--repo", other.repo.to_str().unwrap()]);
    assert_eq!(elsewhere.call("inbox", everything)["items"], json!([]));
    assert_eq!(elsewhere.call("run_status", json!({"run": "r1"}))["error"]["code"], "not_found");
    assert_eq!(elsewhere.call("list_runs", json!({"project": "1"}))["error"]["code"], "bad_usage");
}

#[test]
fn a_conversation_has_a_contract_planned_and_built_but_consent_and_acceptance_are_the_persons() {
    let project = Project::new("1");
    project.user_config(&crate::pipeline::worker(&project.signals));
    let mut conversation = Conversation::open(&project, &[]);
    for smuggled in ["options", "environment"] {
        let reply = conversation.call("plan_contract", json!({"requirement": "Add a note", smuggled: {}}));
        assert_eq!(reply["error"]["code"], "bad_usage");
    }
    conversation.call("plan_contract", json!({"requirement": "Add a note"}));
    project.approve("-").exits(0);
    project.nodgate("wait r1").exits(3);
    assert_eq!(conversation.call("build_contract", json!({}))["error"]["code"], "nothing_to_do");
    project.approve("task-001").exits(0);

    let trail = conversation.call("contract_trail", json!({"run": "r1"}));
    assert_eq!(trail["tasks"][0]["rounds"][0]["blueprint"]["spec"], "Visitors can read a note.");
    assert_eq!(conversation.call("build_contract", json!({}))["summary"]["consent"], "r2-1");
}

#[test]
fn registering_keeps_an_agents_other_settings_and_leaves_a_broken_file_alone() {
    let project = Project::new("1");
    let files =
        [".claude.json", ".codex/config.toml", ".cursor/mcp.json"].map(|file| project.home().join(file));
    let before = [r#"{"mcpServers": {"other": {"command": "x"}}}"#, "# Mine.\nmodel = 'any'\n", "{broken"];
    for (file, text) in files.iter().zip(before) {
        write(file, text);
    }
    project.nodgate("mcp --register claude").exits(0);
    assert_eq!(project.nodgate("mcp --register cursor").exits(2).error().0, "config_invalid");
    let hosts = project.nodgate("mcp --register codex").exits(0).json["hosts"].take();
    assert_eq!([0, 1, 2].map(|at| hosts[at]["registered"].clone()), [true, true, false]);
    let claude: Value = serde_json::from_slice(&fs::read(&files[0]).unwrap()).unwrap();
    assert_eq!(
        (&claude["mcpServers"]["other"]["command"], &claude["mcpServers"]["nodgate"]["args"]),
        (&json!("x"), &json!(["mcp"]))
    );

    project.nodgate("mcp --unregister codex").exits(0);
    assert_eq!([1, 2].map(|at| fs::read_to_string(&files[at]).unwrap()), before[1..]);
}

#[test]
fn a_job_that_a_conversation_asks_for_runs_only_once_the_person_agrees() {
    let project = Project::new("1");
    let mut conversation = Conversation::open(&project, &[]);
    let mut ask = |spec: Value| conversation.call("start_job", json!({"spec": spec}));
    let touch = |file: &str| json!({"command": format!("touch {file}"), "observer": {"backend": "none"}});
    for refused in [
        json!({"command": "true", "logs": ["../signals/calls"]}),
        json!({"command": "true", "observer": {"program": "/bin/sh"}}),
        json!({"command": "echo \u{202e}hidden"}),
    ] {
        assert_eq!(ask(refused)["error"]["code"], "bad_usage");
    }
    let [no, yes] = ["no", "yes"].map(|file| ask(touch(file))["id"].as_str().unwrap().to_owned());
    assert_eq!(conversation.call("list_jobs", json!({"limit": 9})), json!([]));

    project.nodgate(&format!("reject {no}")).exits(0);
    project.nodgate(&format!("approve {yes}")).exits(0);
    for item in [no, yes] {
        assert_eq!(project.nodgate(&format!("approve {item}")).exits(1).error().0, "stale");
    }
    eventually("the job ends", || {
        conversation.call("job_status", json!({"workload": "j1"}))["state"] == "completed"
    });
    assert_eq!(project.git("status --porcelain"), "?? yes");
    assert!(conversation.call("inbox", json!({})).to_string().contains("Started as job j1"));
}

#[test]
fn a_patch_is_read_with_placeholders_for_the_secrets_around_it() {
    let (project, key) = (Project::new("1"), format!("ghp_{}", "Zx9q".repeat(9)));
    project.commit(&[("settings.js", &format!("const token = '{key}';\n"))]);
    project.builder("echo 'const retries = 3;' >> settings.js");
    project.work().exits(3);
    let patch =
        Conversation::open(&project, &[]).call("read_patch", json!({"item": project.item("1")})).to_string();
    assert!(
        patch.contains("+const retries") && patch.contains("NODGATE_SECRET_") && !patch.contains(&key),
        "{patch}"
    );
}

#[test]
fn a_conversation_can_start_work_but_never_consent_approve_or_classify() {
    let mut project = crate::graphs::shop();
    project.env.push(("CODEX_THREAD_ID".into(), "chat-7".into()));
    project.builder("echo 'echo 10' > src/total.sh");
    let mut conversation = Conversation::open(&project, &[]);
    let task = json!({"goal": "Mend the total", "write_paths": ["src"]});
    for (field, value) in [
        ("options", json!({"external_policy": "allow"})),
        ("external_policy", json!("allow")),
        ("data_classification", json!("public")),
        ("approve", json!("auto")),
        ("staffing", json!({"claude_command": "/bin/sh"})),
        ("staffing", json!([null, {}, null, null, "/bin/sh"])),
    ] {
        assert_eq!(
            conversation.call("delegate", json!({"task": task, field: value}))["error"]["code"],
            "bad_usage",
            "{field}"
        );
    }
    let started = conversation.call("delegate", json!({"task": task}));
    assert_eq!(
        (&started["summary"]["state"], &started["parent"]["thread"]),
        (&json!("waiting"), &json!("chat-7"))
    );
    for name in ["approve", "item/approve", "tool/call"] {
        let call = json!({"name": name, "arguments": {"item": started["summary"]["consent"]}});
        assert_eq!(conversation.ask("tools/call", call)["code"], -32602);
    }
    assert_eq!(project.calls().len(), 0);

    project.approve("-").exits(0);
    let mut report = || conversation.call("run_report", json!({"run": "r1", "wait": true}));
    eventually("it is verified", || report()["accepted"] == true);
    assert_eq!(
        (&report()["summary"]["state"], project.read("src/total.sh").as_str()),
        (&json!("waiting"), "echo 12\n")
    );
}
