//! The screen of background jobs, and those jobs in the Inbox.

use std::path::{Path, PathBuf};

use fantoccini::key::Key;

use crate::desktop::Desktop;

const LOG: &str = "[aria-label=Log]";
const INBOX: &str = "[role=listbox][aria-label=Inbox]";

/// A project that Nodgate knows. Its script `wait-for NAME` blocks until the test writes `shop/NAME`.
pub fn shop(desktop: &Desktop) -> PathBuf {
    let script = "until [ -e \"$1\" ] || [ ! -e wait-for ]; do sleep 0.1; done\n";
    let project = desktop.repository("shop", &[("wait-for", script)]);
    desktop.nodgate(&project, &["inbox"]);
    project
}

pub fn start(desktop: &Desktop, project: &Path, goal: &str, code: &str, flags: &[&str]) {
    let command = ["async-task", "start", "--backend", "none", "--shell", "--goal", goal, "--command", code];
    desktop.nodgate(project, &[&command, flags].concat());
}

/// Returns once its end is in the Inbox.
pub fn finish(desktop: &Desktop, project: &Path, goal: &str) {
    start(desktop, project, goal, "true", &["--foreground"]);
}

#[test]
fn a_job_is_started_watched_diagnosed_and_run_again_without_a_terminal() {
    let desktop = Desktop::start();
    let answer =
        r#"{"status": "failed", "summary": "The oven is too small.", "recommended_action": "Bake less."}"#;
    let worker = format!("[[workers]]\nid = 'reader'\nkind = 'command'\ncommand = ['echo', '{answer}']\n");
    desktop.write("nodgate/config.toml", &worker);
    shop(&desktop);
    let script = r"printf '\033[31m<b>hot</b>\033[0m\n\r10%%'; sh wait-for on; printf '\r90%%'; sh wait-for go; exit 3";
    desktop.write("shop/bake", script);
    let window = desktop.open();

    window.press("Background jobs");
    window.press("New job");
    window.fill("Command", "hs bake");
    window.press("Start the job");
    window.see_in("[role=dialog]", "There is no program hs");
    window.fill("Command", "sh bake");
    window.press("Start the job");
    window.see_in(LOG, "<b>hot</b> 10%");
    assert_eq!(window.text("[data-colour=red]"), "<b>hot</b>");
    desktop.write("shop/on", "");
    window.see_in(LOG, "<b>hot</b> 90%");
    desktop.write("shop/go", "");
    window.see("It stopped with an error.");

    window.press("Diagnose");
    window.see("Snapshots repeat");
    window.press("Share the logs");
    window.see("reader says The oven is too small. Bake less.");
    window.press("Timeline");
    window.see("You allowed the observer.");
    std::fs::remove_file(desktop.path("shop/go")).unwrap();
    window.press("Run again");
    window.see_in("main", "Following the end.");
    window.press("Stop");
    window.press("Stop the job");
    window.see_in("[role=option]", "Stopped");
    window.see_focus("main, main *");
}

#[test]
fn a_long_log_is_searched_read_from_its_start_and_followed_across_a_rotation() {
    let desktop = Desktop::start();
    let project = shop(&desktop);
    let lines: String = (1..=300_000).map(|number| format!("step {number} done\n")).collect();
    desktop.write("shop/train.log", &lines);
    start(&desktop, &project, "Train", "sh wait-for go", &["--log-path", "train.log"]);
    let window = desktop.open();

    window.press("Background jobs");
    window.press("Output");
    window.choose("train.log");
    window.see_in(LOG, "step 300000 done");
    assert!(window.count("[aria-label=Log] code") < 100);
    window.press("Go to the top");
    window.see_in(LOG, "step 1 done step 2 done");
    window.script("document.querySelector('[aria-label=Log]').scrollTop = 1e9");
    window.see_in(LOG, "step 500 done step 501 done");

    window.type_keys("/STEP 123456 ");
    window.choose("step 123456 done");
    window.see_in("[data-found=true]", "step 123456 done");
    window.see_focus("main, main *");
    window.see_in(LOG, "step 123455 done step 123456 done step 123457 done");

    window.press("Go to the end");
    window.see_in(LOG, "step 300000 done");
    std::fs::rename(desktop.path("shop/train.log"), desktop.path("shop/train.log.1")).unwrap();
    desktop.write("shop/train.log", "a fresh start\n");
    window.see_in(LOG, "a fresh start");
    window.see("The file was rotated or emptied.");

    window.type_keys("/");
    window.chord(&[Key::Control.into(), 'a']);
    window.type_keys("loss is low");
    window.see("No line holds that.");
    desktop.write("shop/train.log", "a fresh start\nloss is \x1b[32mlow\x1b[0m\n");
    window.see_in("main", "1 line, latest first");
}

#[test]
fn the_inbox_is_searched_grouped_snoozed_and_read_in_bulk() {
    let desktop = Desktop::start();
    let project = shop(&desktop);
    for (goal, thread) in [("Bake rye", "morning"), ("Sweep", "evening"), ("Bake spelt", "morning")] {
        start(&desktop, &project, goal, "true", &["--foreground", "--thread-id", thread]);
    }
    let window = desktop.open();
    let titles = |expected: &[&str]| {
        crate::driver::eventually(&format!("the Inbox lists {expected:?}"), || {
            let script = "return [...document.querySelectorAll('[role=option]')].map(row => row.querySelector('.truncate[title]').title)";
            let listed = window.script(script);
            (listed == serde_json::json!(expected)).then_some(()).ok_or(listed)
        });
    };

    titles(&["Bake spelt", "Sweep", "Bake rye"]);
    window.press("Filter and group");
    window.choose("Group by thread");
    titles(&["Bake spelt", "Bake rye", "Sweep"]);
    window.see_in(INBOX, "Thread evening");

    window.click("//input[@type='search']");
    window.type_keys("bake");
    titles(&["Bake spelt", "Bake rye"]);
    window.press("Tick all");
    window.press("Mark them as read");
    window.see_in("main header", "1 unread");
    window.see_count("[role=toolbar][aria-label='Ticked items']", 0);
    window.click("//input[@type='search']");
    window.type_keys(&Key::Escape.to_string());

    window.choose_item("Sweep");
    window.type_keys("x");
    window.press("Snooze them");
    window.choose("For an hour");
    titles(&["Bake spelt", "Bake rye"]);
    window.see_in("article", "Snoozed until");
    window.press("Bring this back");
    titles(&["Bake spelt", "Bake rye", "Sweep"]);
}
