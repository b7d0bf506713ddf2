//! From a fresh install to a first run and its cost, with no terminal: the real keyring, the built-in agent
//! and a scripted model.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::desktop::Desktop;
use crate::driver::Window;
use crate::model::{Model, Step};
use crate::project;

const KEY: &str = "made-up-key-typed-in-the-window";
const COUNT_CLICKS: &str =
    "window.clicks = 0; addEventListener('pointerdown', () => window.shot?.missed || window.clicks++, true)";
const PLAN: &str = "| Task | Description | DoD | Depends | Status |\n|---|---|---|---|---|\n\
                    | 1 | Write a greeting | It exists | - | cc:TODO |\n";

fn project(desktop: &Desktop) -> PathBuf {
    let check = "[ci]\ncommand = 'test -e hello.txt'\n";
    desktop.repository("shop", &[("Plans.md", PLAN), (".agents/config.toml", check)])
}

/// Builds in two requests, and then approves in one.
fn building() -> [Step; 3] {
    let rules = [
        "dry-violation-none",
        "plans-cc-markers-untouched",
        "all-declared-symbols-called",
        "dod-items-verified-with-evidence",
        "no-existing-test-regression",
    ];
    let rules = rules.map(|rule| json!({"rule": rule, "verified": true, "evidence": "Seen."}));
    let report = json!({"schema_version": "worker-report.v1", "status": "completed", "summary": "Greets.", "self_review": rules});
    [
        Step::Call("write", json!({"path": "hello.txt", "content": "Hello\n"})),
        Step::Call("answer", report),
        Step::Call("answer", json!({"schema_version": "review-result.v1", "verdict": "APPROVE", "gaps": []})),
    ]
}

/// The same, after it has answered a test.
fn model() -> Model {
    Model::following([Step::Call("answer", json!({"ok": true}))].into_iter().chain(building()))
}

/// With no agent, no project and no name in git. Anthropic's keys go to `model`.
fn fresh_install(model: &Model) -> Desktop {
    let mut desktop = Desktop::start_with(&[("ANTHROPIC_BASE_URL", &model.url)]);
    desktop.write(".gitconfig", "[user]\nuseConfigOnly = true\n");
    desktop.start_keyring();
    desktop
}

fn start_adding(window: &Window, model: &Model) {
    window.press("Add an agent");
    window.choose("Another API");
    window.fill("Address", &format!("{}/v1", model.url));
    window.fill("API key", KEY);
    window.press("Choose");
    window.choose("scripted");
}

fn is_in_a_file(desktop: &Desktop) -> bool {
    let search = Command::new("grep").args(["--recursive", "--quiet", KEY]).arg(desktop.path("")).status();
    search.unwrap().code() != Some(1)
}

#[test]
fn a_key_typed_in_the_window_rests_in_the_keyring_and_pays_for_a_run_within_a_budget() {
    let (mut desktop, model) = (Desktop::start(), model());
    desktop.start_keyring();
    let project = project(&desktop);
    let window = desktop.open();
    window.see("No agent is ready yet");
    start_adding(&window, &model);
    window.press("More settings");
    window.fill("Input price", "100");
    window.fill("Output price", "0");
    window.press("Add");
    window.see("Uses an API key from your keyring.");
    assert_eq!(desktop.stored_key(), KEY);
    window.press("Test");
    window.see("It answered in");

    window.press("Clone a project");
    window.fill("Address", &format!("file://{}", project.display()));
    window.press("Clone");
    window.see_in("[role=dialog]", "exists already");
    desktop.write("work/.keep", "");
    window.fill("Make its folder in", desktop.path("work").to_str().unwrap());
    window.press("Clone");
    window.see("Set up shop");

    window.press("Settings");
    window.press("Agents");
    window.fill("Cost of a run, in US dollars", "0.15");
    window.press("Save budgets");
    window.see("Budgets saved.");
    window.press("Plan");
    window.press("Run");
    window.see("Work pauses and asks before it passes $0.15 for this run.");
    project::agree(&window);
    window.press("Inbox");
    window.choose_item("Go over your budget?");
    window.see("This run has used $0.20");
    window.press("Yes, go on");
    window.choose_item("Write a greeting");
    window.press("Approve");
    crate::driver::eventually("it lands", || std::fs::read(desktop.path("work/shop/hello.txt")));

    window.press("Usage");
    window.see_in("dl", "Tokens 4,200 4,000 in 800 of those reused 200 out Estimated cost $0.40");
    window.fill("Find", "reviewer");
    window.see_count("[aria-label=Calls] [role=option]", 1);
    assert!(model.requests().iter().all(|request| request.contains(KEY)));
    assert!(!is_in_a_file(&desktop));

    window.press("Settings");
    window.press("Agents");
    window.see("Who gets which work");
    window.press(&format!("More for {}", model.url.trim_start_matches("http://")));
    window.choose("Remove");
    window.press("Remove");
    window.see("No agent is ready yet");
    window.see_gone("main", "Who gets which work");
    window.see_focus("main, main *");
    assert_eq!(desktop.stored_key(), "");
}

#[test]
fn without_a_keyring_the_form_says_why_and_keeps_the_key_nowhere() {
    let (desktop, model) = (Desktop::start(), model());
    let window = desktop.open();
    start_adding(&window, &model);
    window.press("Add");
    window.see_in("[role=dialog]", "There is no keyring in this session.");
    assert!(!is_in_a_file(&desktop));
}

#[test]
fn a_missing_toolchain_is_named_and_an_installer_is_shown_before_it_runs() {
    let desktop = Desktop::start();
    let window =
        desktop.open_folder(&desktop.repository("shop", &[("conftest.py", ""), ("poetry.lock", "")]));
    window.see("Poetry is missing");
    window.see("Get Poetry");
    window.press("Install");
    window.see_in("[role=dialog]", "https://claude.ai/install.sh");
    window.press("Cancel");
}

#[test]
fn the_test_of_an_agent_that_hangs_can_be_cancelled() {
    let desktop = Desktop::start();
    let config =
        "[[workers]]\nid = 'sleeper'\nkind = 'command'\nprovider = 'local'\ncommand = ['sleep', '601']\n";
    desktop.write("nodgate/config.toml", config);
    let window = desktop.open();
    let see_running = |expected: bool| {
        crate::driver::eventually("the agent starts or ends", || {
            let found = Command::new("pgrep").args(["--full", "^[/a-z]*sleep 601$"]).output().unwrap();
            (found.status.success() == expected).then_some(()).ok_or(found)
        });
    };
    window.press("Test");
    see_running(true);
    window.press("Cancel");
    see_running(false);
    window.see_count("button[aria-disabled=true], [role=alert]", 0);
}

#[test]
fn from_a_fresh_install_with_a_key_a_first_approved_change_takes_six_clicks_and_one_sentence() {
    let model = Model::following(building());
    let desktop = fresh_install(&model);
    let window = desktop.open();
    window.see("Welcome to Nodgate");
    window.script(COUNT_CLICKS);

    window.press("Start a new project");
    window.see_focus("textarea");
    window.type_keys("A page that says hello");
    window.click("//*[@role='dialog']//input[@type='password']");
    window.type_keys(&format!("sk-ant-api03-{KEY}"));
    window.press("Start");
    window.press("Share and start");
    window.press("See the change");
    window.press("Approve");
    window.see("Approved “");

    assert_eq!(desktop.git(&desktop.path("a-page-that-says-hello"), &["show", "HEAD:hello.txt"]), "Hello");
    assert!(window.script("return window.clicks").as_u64().unwrap() <= 6);
    assert!(!is_in_a_file(&desktop));
}

/// The system's folder picker is not counted.
#[test]
fn so_does_a_first_change_to_a_project_that_exists() {
    let model = Model::following(building());
    let desktop = fresh_install(&model);
    desktop.write(".gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n");
    let project = desktop.repository("shop", &[("Makefile", "test:\n\ttest -e Makefile\n")]);
    let window = desktop.open();
    window.see("Welcome to Nodgate");
    window.script(COUNT_CLICKS);

    window.click("//input[@type='password']");
    window.type_keys(&format!("sk-ant-api03-{KEY}\u{e007}"));
    window.see("Uses an API key from your keyring.");
    window.press("Open a folder");
    desktop.pick_folder(&project);
    window.press("Save and continue");
    window.see_focus("textarea");
    window.type_keys("Say hello\u{e007}");
    window.press("Share and start");
    window.press("See the change");
    window.press("Approve");

    assert_eq!(project::landed(&desktop, &project, "hello.txt"), "Hello");
    assert!(window.script("return window.clicks").as_u64().unwrap() <= 6);
}

#[test]
fn a_pasted_key_makes_an_agent_ready_and_one_of_an_unknown_provider_is_sent_nowhere() {
    let model = model();
    let desktop = fresh_install(&model);
    let window = desktop.open();
    window.fill("Your key from Anthropic or OpenAI", &format!("sk-{KEY}"));
    window.press("Use this key");
    window.see_in("[role=alert]", "cannot tell whose key this is");
    assert_eq!(model.requests(), [""; 0]);

    window.fill("Your key from Anthropic or OpenAI", &format!("sk-ant-api03-{KEY}"));
    window.press("Use this key");
    window.see("Uses an API key from your keyring.");
    window.see_gone("main", "No agent is ready yet");
}
