//! A run belongs to the daemon: the window watches it and steers it, and can come and go.

use std::fs;

use fantoccini::key::Key;
use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::desktop::Desktop;
use crate::driver::eventually;
use crate::project;

/// Says something, then waits until the test lets it go on.
const WAIT_FOR_GO: &str =
    r#"echo "Thinking it over"; until [ -e "$SIGNALS/go" ]; do sleep 0.1; done; echo hello > greeting.txt"#;

#[test]
fn closing_the_window_does_not_stop_the_run() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, WAIT_FOR_GO, &[]);
    let window = project::run(&desktop, &project);
    window.choose("Write the greeting");
    window.see_in("[aria-label=Transcript]", "Thinking it over");
    drop(window);

    desktop.write("signals/go", "");
    eventually("the change is proposed", || {
        let inbox = desktop.nodgate(&project, &["inbox", "--json"]);
        inbox.contains("task.proposed").then_some(()).ok_or(inbox)
    });
    let window = desktop.open();
    window.see_in("nav", "Inbox 1");
    window.see_in("article", "Write the greeting");
}

#[test]
fn the_window_goes_on_hearing_a_run_when_the_daemon_restarts() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, WAIT_FOR_GO, &[]);
    let window = project::run(&desktop, &project);
    window.choose("Write the greeting");
    window.see_in("[aria-label=Transcript]", "Thinking it over");

    desktop.nodgate(&project, &["daemon", "stop"]);
    desktop.write("signals/go", "");
    window.see("Review 1 change");
    assert_eq!(window.text("[role=alert]"), "");
}

#[test]
fn a_daemon_that_stays_away_is_announced_and_what_was_typed_is_kept() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "true", &[]);
    let window = desktop.open_folder(&project);
    window.click("//label[.='Check']");
    window.type_keys("make test");

    // The daemon that runs has its database open already; the next one finds a folder in its place.
    let database = desktop.path("nodgate/data/nodgate.sqlite3");
    // They trade places in one step, or a daemon that started in between would make a new one.
    let aside = desktop.path("aside");
    let trade = || renameat_with(CWD, &database, CWD, &aside, RenameFlags::EXCHANGE).unwrap();
    fs::create_dir(&aside).unwrap();
    trade();
    desktop.nodgate(&project, &["daemon", "stop"]);
    window.see_in("#root > div > [role=alert]", "Try again");
    // Coming back to the window reads everything again, and each read now fails.
    let failures = || fs::read_to_string(desktop.path("nodgate/data/daemon.log")).unwrap().lines().count();
    let before = failures();
    window.script("dispatchEvent(new Event('focus'))");
    eventually("the reads have failed", || (failures() > before + 8).then_some(()).ok_or("not yet"));

    trade();
    window.press("Try again");
    window.press("Save and continue");
    window.see_in("h1", "Plan");
    assert!(fs::read_to_string(project.join(".agents/config.toml")).unwrap().contains("make test"));
}

#[test]
fn cancelling_asks_first_and_then_ends_the_run() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, WAIT_FOR_GO, &[]);
    let window = project::run(&desktop, &project);
    window.see("Building");

    window.press("Cancel");
    window.press("Keep running");
    window.see_in("main header", "Running");
    window.press("Cancel");
    window.press("Cancel the run");
    window.see_in("main header", "Cancelled");
    window.see("Nothing is running");
}

#[test]
fn an_agent_that_fails_becomes_a_problem_that_the_keyboard_reaches_and_that_can_be_tried_again() {
    let desktop = Desktop::start();
    let build = r#"[ -e "$SIGNALS/go" ] || exit 7; echo hello > greeting.txt"#;
    let project = project::with_builder(&desktop, build, &[]);
    let window = project::run(&desktop, &project);

    window.chord(&[Key::Control.into(), 'k']);
    window.see_in("[role=menu]", "Write the greeting");
    window.see_focus("[role=dialog] input");
    window.type_keys("greeting");
    window.see_in("[role=menuitem][data-focused]", "Write the greeting");
    window.type_keys(&Key::Enter);
    window.see_in("article", "The agent did not finish");
    desktop.write("signals/go", "");
    window.press("Try again");
    window.see("Review this change");
}

#[test]
fn a_stopped_run_goes_no_further_until_it_is_resumed() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, WAIT_FOR_GO, &[]);
    let window = project::run(&desktop, &project);
    window.see("Building");

    window.press("Stop");
    window.see("You stopped this run");
    desktop.write("signals/go", "");
    window.see("it goes on when you resume it");
    window.see_in("main [role=treeitem]", "Stopped");
    window.press("Resume");
    window.see("Review 1 change");

    window.press("Stop");
    window.press("Review 1 change");
    window.see_in("article footer", "The run is stopped");
    window.press("Resume");
    window.see_gone("article footer", "stopped");
    window.press("Approve");
    window.see("Approved “Write the greeting”");
}

#[test]
fn one_task_is_stopped_resumed_cancelled_and_given_to_another_agent() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, WAIT_FOR_GO, &[]);
    let config = fs::read_to_string(desktop.path("nodgate/config.toml")).unwrap();
    let other = config.replace("'tester'", "'understudy'").replace("until [", "until true || [");
    desktop.write("nodgate/config.toml", &(config + &other));
    let window = project::run(&desktop, &project);
    window.choose("Write the greeting");
    window.see_in("[aria-label=Transcript]", "Thinking it over");

    window.press("Stop task");
    window.press("Resume task");
    window.press("Cancel task");
    window.press("Cancel the task");
    window.see_in("aside", "Cancelled");
    window.press("Try again with");
    window.click("//*[@role='menuitem'][contains(., 'understudy')]");
    window.press("Review 1 change");
    window.see_in("article", "— understudy");
}

#[test]
fn two_clicks_at_once_on_run_start_one_run() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "true", &[]);
    let window = desktop.open_folder(&project);
    window.press("Plan");
    window.see("Write the greeting");
    window.script(
        "const send = fetch;
         window.starts = 0;
         window.fetch = (address, request) => {
             starts += String(request.body).includes('run/start');
             return send(address, request);
         };
         const run = [...document.querySelectorAll('main button')].find((button) => button.innerText === 'Run');
         run.click();
         run.click()",
    );
    window.see("Who receives it");
    assert_eq!(window.script("return starts"), 1);
}
