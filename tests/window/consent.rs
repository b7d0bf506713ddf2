//! The consent sheet: nothing is shared but by a deliberate act, and then only what is ticked.

use std::fs;

use fantoccini::key::Key;

use crate::desktop::Desktop;
use crate::driver::eventually;
use crate::{access, project};

pub const LIST_FILES: &str =
    r#"find . -type f -not -path './.git/*' | sort > "$SIGNALS/seen"; echo hello > greeting.txt"#;

#[test]
fn a_request_that_arrives_while_the_person_types_takes_no_focus_and_enter_grants_nothing() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, LIST_FILES, &[]);
    let window = desktop.open_folder(&project);
    let focused = || window.script("return document.activeElement.value || document.activeElement.innerText");
    window.press("Settings");
    window.press("This project");
    window.click("//label[.='Check']");
    window.type_keys("test -f ");

    desktop.nodgate(&project, &["work", "--detach"]);
    window.see_in("nav", "Inbox 1");
    window.type_keys(&format!("greeting.txt{}", Key::Enter));
    window.see("Saved.");
    assert_eq!(focused(), "test -f greeting.txt");

    window.press("Inbox");
    window.see("Who receives it");
    assert_eq!(focused().as_str().unwrap().lines().next(), Some("Inbox"));
    window.click("//label[.='Remember for this project']");
    window.type_keys(&format!("{0}{1}{1}{0}{0}", Key::Enter, Key::Tab));
    assert_eq!(focused(), "Share and start");
    window.press("Settings");
    window.press("This project");
    window.see("The next run will ask before any agent starts");
    assert!(!desktop.path("signals/seen").exists());

    window.press("Inbox");
    window.click("//label[.='Remember for this project']");
    window.type_keys(&format!("{0}{0} ", Key::Tab));
    eventually("Space has granted it", || fs::metadata(desktop.path("signals/seen")));
}

#[test]
fn a_changed_command_asks_again_and_the_sheet_says_what_is_new() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, LIST_FILES, &[]);
    let window = project::ask_to_run(&desktop, &project);
    window.click("//label[.='Remember for this project']");
    project::agree(&window);
    window.press("Review 1 change");
    window.press("Reject");
    window.see("Rejected “Write the greeting”");
    window.see("Nothing is running");

    desktop.write("greeter/.agents/config.toml", "[ci]\ncommand = 'test -f greeting.txt'\n");
    window.press("Plan");
    window.press("Run");
    window.see("New since you last agreed The command: test -f greeting.txt");
    window.see_in(project::FOOT, "Waiting for you");
    window.press("Don't share");
    window.see("Nothing is running");
}

#[test]
fn the_agent_gets_the_ticked_files_and_no_secret() {
    let desktop = Desktop::start();
    let files = [("docs/public.md", "a"), ("docs/salaries.md", "b"), (".env", "TOKEN=made-up\n")];
    let project = project::with_builder(&desktop, LIST_FILES, &files);
    let window = project::ask_to_run(&desktop, &project);

    window.see_in("[aria-label='Left out']", ".env");
    window.see_in("output", "3 files");
    window.choose("docs");
    window.choose("salaries.md");
    window.see_in("output", "2 files");
    project::agree(&window);
    window.see("Review 1 change");
    assert_eq!(fs::read_to_string(desktop.path("signals/seen")).unwrap(), "./Plans.md\n./docs/public.md\n");
}

#[test]
fn revoking_a_remembered_grant_makes_the_run_ask_again() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "sleep 600", &[]);
    let window = project::ask_to_run(&desktop, &project);
    window.click("//label[.='Remember for this project']");
    project::agree(&window);
    window.see("Building");

    window.press("Settings");
    window.press("This project");
    window.see("Remembered for this project");
    window.press("Revoke");
    window.see("The next run will ask before any agent starts");
    window.press("Plan");
    window.see("This run waits for your consent");
}

#[test]
fn what_was_unticked_stays_unticked_and_the_receipt_lists_what_the_agent_got() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, LIST_FILES, &[("public.md", "a"), ("salaries.md", "b")]);
    let window = project::ask_to_run(&desktop, &project);
    window.choose("salaries.md");
    window.see_in("output", "2 files");
    window.press("Settings");
    window.press("Inbox");
    project::agree(&window);
    window.see("Review 1 change");

    window.press("What was shared");
    window.see_in("[aria-label=Receipt]", "Stays on this computer");
    window.see_in("[aria-label='Files that it could read']", "public.md");
    assert!(!window.text("[aria-label=Receipt]").contains("salaries.md"));
}

#[test]
fn agreeing_leads_to_the_run_also_when_the_sheet_closes_before_the_reply() {
    let desktop = Desktop::start();
    let window = project::ask_to_run(&desktop, &project::with_builder(&desktop, LIST_FILES, &[]));
    window.hold_reply("item/approve");
    window.press("Share and start");
    window.see("This is what was asked");
    window.release_reply();
    window.see("Timeline");
}

#[test]
fn a_false_alarm_can_be_released() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, LIST_FILES, &[("slides.key", "A talk\n")]);
    let window = project::ask_to_run(&desktop, &project);
    window.see("Not a secret");
    access::passes_axe(&window);
    window.press_by_keys("Not a secret");
    window.press("Share it as it is");
    window.see_in("[aria-label='Left out']", "Shared as it is");
    project::agree(&window);
    window.see("Review 1 change");
    assert_eq!(fs::read_to_string(desktop.path("signals/seen")).unwrap(), "./Plans.md\n./slides.key\n");
}

#[test]
fn without_a_sandbox_the_commands_need_a_yes_of_their_own() {
    let desktop = Desktop::start();
    desktop.install("bwrap", "echo 'setting up uid map: Permission denied' >&2; exit 1");
    desktop.install(
        "claude",
        r#"[ "$1" = --version ] && echo '2.1.358 (Claude Code)' || echo '{"loggedIn": true}'"#,
    );
    let files = [("Plans.md", project::THREE_TASKS), (".agents/config.toml", "[ci]\ncommand = 'true'\n")];
    let window = project::ask_to_run(&desktop, &desktop.repository("greeter", &files));

    window.see_in("article footer", "No sandbox can start on this computer");
    window.see_in("article footer button:disabled", "Share and start");
    window.tick("Run them without a sandbox");
    project::agree(&window);
}

#[test]
fn a_prompt_can_be_read_before_it_is_sent_and_an_unticked_task_is_left_out() {
    let desktop = Desktop::start();
    let plan = "| Task | Content | Depends | Status |\n|-|-|-|-|\n| 1 | Greet | - | cc:TODO |\n\
                | 2 | Wave | - | cc:TODO |\n| 3 | Bow | 2 | cc:TODO |\n";
    let build = r#"echo "$NODGATE_TASK" | tee -a "$SIGNALS/built" > greeting.txt"#;
    let project = project::with_builder(&desktop, build, &[("Plans.md", plan), ("AGENTS.md", "Be polite.")]);
    let window = project::ask_to_run(&desktop, &project);
    window.click("//button[contains(., 'Task 1: 4 prompts')]");
    window.click("//button[contains(., 'Building it')]");
    window.see_in("code.prose", "Be polite.");
    access::passes_axe(&window);
    window.choose("AGENTS.md");
    eventually("the prompt goes without it", || {
        let prompt = window.text("code.prose");
        (prompt.contains("Greet") && !prompt.contains("Be polite.")).then_some(()).ok_or(prompt)
    });

    window.click("//*[@aria-label='Tasks']//*[@role='option'][contains(., 'Wave')]/*[1]");
    window.see("For 1 task");
    window.press("Share and start");
    window.press("Review 1 change");
    window.press("Approve");
    window.see("Run finished");
    assert_eq!(fs::read_to_string(desktop.path("signals/built")).unwrap(), "1\n");
}

#[test]
fn the_sheet_names_the_variables_and_a_token_and_the_history_are_shared_only_when_ticked() {
    let desktop = Desktop::start();
    desktop.write(".npmrc", "//npm.example.test/:_authToken=made-up\n");
    let settings = "[workspace]\nsetup = 'true'\nenv = { GREETING = 'hello' }\n";
    let build = r#"git log --format=%s > "$SIGNALS/log"; echo hello > greeting.txt"#;
    let project = project::with_builder(&desktop, build, &[(".agents/config.toml", settings)]);
    desktop.git(&project, &["commit", "--allow-empty", "--message", "Go on"]);
    let window = project::ask_to_run(&desktop, &project);
    window.see("GREETING=hello");
    assert_eq!(window.count("article input:checked[type=checkbox]:not([aria-label])"), 0);

    window.tick("Share this branch's earlier commits, searched for secrets");
    window.tick("Set-up may use your token for npm.example.test");
    access::passes_axe(&window);
    project::agree(&window);
    window.see("Review 1 change");
    let log = fs::read_to_string(desktop.path("signals/log")).unwrap();
    assert!(log.contains("Go on\nStart"), "{log}");
}

#[test]
fn who_what_where_who_pays_and_what_is_left_out_fit_the_smallest_window_and_the_rest_unfolds() {
    let desktop = Desktop::start();
    let settings = "[ci]\ncommand = 'true'\n[workspace]\nhosts = ['packages.test']\n";
    let files = [(".env", "TOKEN=made-up\n"), (".agents/config.toml", settings)];
    let window = desktop.open_folder(&project::with_builder(&desktop, LIST_FILES, &files));
    window.resize(900, 600);
    window.press("Plan");
    window.press("Run");
    window.see_in("article", "tester builds, reviews, and advises Stays on this computer");
    window.see_in("article", "What they may read 2 files");
    window.see_in("article", "Left out .env Where they may connect packages.test");
    let is_in_view = "const lines = [...document.querySelectorAll('article li > button')];
        const hosts = lines.find((line) => line.innerText.includes('packages.test'));
        return innerHeight <= 600 && hosts.getBoundingClientRect().bottom <= document.querySelector('article footer').offsetTop";
    assert_eq!(window.script(is_in_view), true);
    assert_eq!(window.count("article [role=tree]"), 0);

    window.click("//button[contains(., 'What they may read')]");
    window.choose("Plans.md");
    window.see_in("article", "Left out Plans.md and .env");
}
