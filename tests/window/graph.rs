//! A task graph from the drop to the commit, and the settings around it.

use std::fs;
use std::path::PathBuf;

use fantoccini::key::Key;
use serde_json::{Value, json};

use crate::desktop::Desktop;
use crate::driver::{Window, eventually};
use crate::{access, project};

/// A project with two workers, `tester` and `understudy`.
fn greeter(desktop: &Desktop) -> PathBuf {
    let build = r#"[ "$NODGATE_TASK" = look ] || echo hello > greeting.txt; REPORT="See README.md:1.""#;
    let project = project::with_builder(desktop, build, &[("README.md", "A greeter.\n")]);
    let tester = fs::read_to_string(desktop.path("nodgate/config.toml")).unwrap();
    desktop.write("nodgate/config.toml", &(tester.replace("id = 'tester'", "id = 'understudy'") + &tester));
    project
}

fn task_graph() -> Value {
    json!({
        "version": 1,
        "root_goal": "Greet every visitor",
        "requirements": [
            {"id": "R1", "text": "There is a greeting"},
            {"id": "R2", "text": "It rhymes", "kind": "preference", "required": false},
        ],
        "acceptance_criteria": [{"id": "A1", "description": "It says hello", "check": "file_contains:greeting.txt:hello", "requirement_refs": ["R1"]}],
        "nodes": [
            {"node_id": "look", "objective": "Find the right place", "verifier_plan": {"template_checks": ["output_matches:README"]}},
            {"node_id": "ask", "kind": "decision", "objective": "Is a plain hello enough?"},
            {
                "node_id": "write", "objective": "Write the greeting", "dependencies": ["look", "ask"], "requirement_refs": ["R1"],
                "execution_mode": "patch", "allowed_paths": ["README.md"], "write_paths": ["greeting.txt"],
                "soft_capability_weights": {"documentation": 1},
            },
        ],
    })
}

fn drop_file(window: &Window, document: &Value) {
    window.press("Plan");
    window.press("Plan: Plans.md");
    window.choose("Open a plan from an agent");
    window.see_count("[data-drop=task-graph]", 1);
    window.script(&format!(
        "const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([{}], 'greeting.json'));
        document.querySelector('h1').dispatchEvent(new DragEvent('drop', {{ dataTransfer, bubbles: true }}));",
        json!(document.to_string())
    ));
}

/// The cards move once, when the graph has been measured, so a first click can miss.
fn select(window: &Window, card: &str) {
    eventually("the card is selected", || {
        window.choose(card);
        window.text("aside").contains(card).then_some(()).ok_or("it is not")
    });
}

#[test]
fn a_dropped_task_graph_is_explained_pinned_run_and_approved() {
    let desktop = Desktop::start();
    let project = greeter(&desktop);
    let window = desktop.open_folder(&project);
    let mut faulty = task_graph();
    faulty["nodes"][2]["dependencies"][0] = "gone".into();
    drop_file(&window, &faulty);
    window.see("$.nodes[2].dependencies[0] there is no node");

    drop_file(&window, &task_graph());
    select(&window, "Write the greeting");
    window.see_in("aside", "tester Chosen");
    window.see_in("aside", "Sees README.md and greeting.txt May change greeting.txt");
    window.press("Details");
    window.see_in("aside", "Score 0.70");
    window.see_in("aside", "Skill at this work 0.70");
    access::passes_axe(&window);
    window.press("Use understudy");
    window.see_in("aside", "You chose it.");
    window.press("Requirements");
    window.see("Served by write and verified by A1");
    window.see("No step serves it.");

    window.press("Run");
    project::agree(&window);
    window.press("Inbox");
    window.choose_item("Is a plain hello enough?");
    window.press("Yes, go on");
    eventually("the result is offered", || {
        let inbox = desktop.nodgate(&project, &["inbox", "--json"]);
        inbox.contains("task.proposed").then_some(()).ok_or(inbox)
    });
    window.see_in(project::FOOT, "Waiting for you");
    window.press("Plan");
    window.press("Show the run");
    select(&window, "Write the greeting");
    window.see_in("aside", "understudy You chose it.");
    window.press("Verified: 3 of 3");
    window.see_in("aside", "1 citation found in the project.");
    assert!(!project.join("greeting.txt").exists());
    window.press("Review 1 change");
    window.press("Verified: 2 of 2");
    window.see_in("article", "greeting.txt contains “hello”.");
    // There is no one builder to ask.
    window.see_gone("article", "Ask for changes");
    window.press("Approve");
    project::landed(&desktop, &project, "greeting.txt");
}

#[test]
fn capabilities_from_settings_decide_who_may_take_a_step() {
    let desktop = Desktop::start();
    let window = desktop.open_folder(&greeter(&desktop));
    window.press("Settings");
    window.press("Agents");
    window.press("Capabilities of tester");
    window.tick("May change files");
    window.press("Save");
    window.press("Capabilities of understudy");
    window.click(r#"//label[.="Documentation"]"#);
    window.type_keys(&Key::End);
    window.press("Save");
    window.see_count("[role=dialog]", 0);

    drop_file(&window, &task_graph());
    select(&window, "Write the greeting");
    window.see_in("aside", "understudy Chosen");
    window.see_in("aside", "tester: it only reads, and this task makes a change.");
}

#[test]
fn a_workers_file_gives_its_capabilities_to_the_agents_that_it_names() {
    let desktop = Desktop::start();
    let window = desktop.open_folder(&greeter(&desktop));
    window.press("Settings");
    window.press("Agents");
    window.see("Import from a file…");
    let import = |text: String| {
        window.script(&format!(
            "const [chosen, input] = [new DataTransfer(), document.querySelector('input[type=file]')];
            chosen.items.add(new File([{}], 'workers.json'));
            input.files = chosen.files;
            input.dispatchEvent(new Event('change', {{ bubbles: true }}));",
            json!(text)
        ))
    };
    import(r#"{"workers": [{"api_key": "made-up"}]}"#.to_owned());
    window.see_in("[role=alert]", "keys and addresses do not belong in it");

    let capabilities = json!({
        "modalities": ["text"], "tools": ["read"], "write_isolation": "none", "network": false, "structured_output": true,
        "context_tokens": 8000, "persistent_session": false, "provider_protocol": "any", "privacy_zone": "local", "soft": {},
    });
    let entry = |id, harness, enabled| json!({"id": id, "harness": harness, "model": "any", "enabled": enabled, "preference_bias": 0, "capabilities": capabilities});
    let workers = [
        entry("first", "command", true),
        entry("understudy", "aider", false),
        entry("last", "command", true),
    ];
    import(json!({"workers": workers}).to_string());
    window.see("tester now has the capabilities of first. understudy now has the capabilities of understudy. last was left out.");
    window.see("understudy Gets no work");
}

#[test]
fn an_agent_is_connected_with_one_button_and_its_job_waits_for_a_yes() {
    let desktop = Desktop::start();
    desktop.write(".codex/config.toml", "model = 'any'\n");
    let project = greeter(&desktop);
    let window = desktop.open_folder(&project);
    window.press("Settings");
    window.press("Agents");
    window.press("Connect Codex");
    window.see("Its new conversations have Nodgate's tools.");
    assert!(
        fs::read_to_string(desktop.path(".codex/config.toml")).unwrap().contains("[mcp_servers.nodgate]")
    );

    let spec = json!({"goal": "Build the site", "command": "touch built", "observer": {"backend": "none"}});
    desktop
        .client()
        .call_as::<serde_json::Value>(
            "tool/call",
            json!({"project": "1", "name": "start_job", "arguments": {"spec": spec}}),
        )
        .unwrap();
    window.press("Inbox");
    window.choose_item("Start this job?");
    window.see_in("article", "touch built");
    assert!(!project.join("built").exists());
    window.press("Start the job");
    eventually("the job runs", || fs::metadata(project.join("built")));
}
