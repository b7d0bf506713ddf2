//! The tray, notifications, and the life of the app around its window.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::desktop::{APP, Desktop};
use crate::driver::eventually;
use crate::jobs::{finish, shop, start};
use crate::panel::Panel;
use crate::project;

const WINDOW: &str = "^Nodgate$";
const QUESTION: &str = "^Quit Nodgate";

fn is_open(desktop: &Desktop, title: &str) -> bool {
    let mut search = desktop.command("xdotool");
    search.args(["search", "--onlyvisible", "--name", title]).output().unwrap().status.success()
}

#[track_caller]
fn until(what: &str, mut condition: impl FnMut() -> bool) {
    eventually(what, || condition().then_some(()).ok_or("not yet"));
}

/// Presses keys, as xdotool spells them, in the window of that title.
#[track_caller]
fn press_in(desktop: &Desktop, title: &str, keys: &str) {
    let mut xdotool = desktop.command("xdotool");
    xdotool.args(["search", "--onlyvisible", "--name", title, "windowactivate", "--sync"]);
    // A search fails if any window closes meanwhile.
    until(&format!("{title} is in front"), || xdotool.output().unwrap().status.success());
    assert!(desktop.command("xdotool").arg("key").args(keys.split(' ')).status().unwrap().success());
}

/// The names of the processes that are alive in the app's group.
fn processes(desktop: &Desktop, app: u32) -> String {
    let mut list = desktop.command("pgrep");
    String::from_utf8(list.args(["-l", "-r", "D,R,S", "-g", &app.to_string()]).output().unwrap().stdout)
        .unwrap()
}

fn state(desktop: &Desktop, job: &str) -> String {
    let status = desktop.nodgate(&desktop.path("shop"), &["async-task", "status", job, "--json"]);
    serde_json::from_str::<serde_json::Value>(&status).unwrap()["state"].as_str().unwrap().to_owned()
}

#[test]
fn a_notification_and_the_tray_lead_to_the_exact_item_even_once_it_is_settled() {
    let mut desktop = Desktop::start();
    let panel = Panel::start(&mut desktop);
    let project = shop(&desktop);
    let window = desktop.open_folder(&project);
    window.press("Settings");
    panel.see_tooltip("idle");

    start(&desktop, &project, "Bake & sell", "sh wait-for go; echo 'rm -rf crumbs'; exit 1", &[]);
    panel.row("Running: Bake & sell");
    panel.see_tooltip("working");
    panel.see_awake(true);
    desktop.write("shop/go", "");
    panel.row("Job failed: Bake & sell (shop)");
    panel.see_awake(false);
    panel.answer(true);
    window.see_in("article", "Bake & sell It stopped with an error.");

    window.press("Settings");
    finish(&desktop, &project, "Sweep");
    panel.see_notification();
    desktop.nodgate(&project, &["ack", "j2-1"]);
    panel.answer(true);
    window.see_in("article", "Sweep It finished");
    assert_eq!(panel.history(), ["Job failed: Bake &amp; sell (shop)", "Job finished: Sweep (shop)"]);

    panel.choose("Job failed");
    window.see_in("article", "Bake & sell");
}

#[test]
fn what_came_while_the_app_was_closed_is_announced_once_and_the_count_survives_a_restart() {
    let mut desktop = Desktop::start();
    let panel = Panel::start(&mut desktop);
    let project = shop(&desktop);
    finish(&desktop, &project, "Sweep");
    finish(&desktop, &project, "Mop");
    start(&desktop, &project, "Prove", "sh wait-for go", &["--stall-after", "0.1"]);
    until("it stalls", || desktop.nodgate(&project, &["inbox"]).contains("Stalled"));

    let app = desktop.serve(APP, &["--hidden"], Stdio::null()).id();
    panel.see_tooltip("1 decision needs you");
    panel.answer(false);
    assert!(!is_open(&desktop, WINDOW));
    panel.choose("Quit");
    press_in(&desktop, QUESTION, "Return");
    until("the app is gone", || processes(&desktop, app).is_empty());
    assert_eq!(state(&desktop, "j3"), "running");

    desktop.nodgate(&project, &["daemon", "stop"]);
    desktop.serve(APP, &["--hidden"], Stdio::null());
    panel.see_tooltip("1 decision needs you");
    finish(&desktop, &project, "Lock up");
    panel.answer(true);
    until("the click opens a window", || is_open(&desktop, WINDOW));
    let merged = "1 decision and 2 completions: Job stalled: Prove (shop), and 2 more";
    assert_eq!(panel.history(), [merged, "Job finished: Lock up (shop)"]);
}

#[test]
fn nothing_is_said_of_the_item_on_screen_or_of_a_kind_that_is_switched_off() {
    let mut desktop = Desktop::start();
    let panel = Panel::start(&mut desktop);
    let project = shop(&desktop);
    let window = desktop.open();
    window.see("Nothing needs you");
    press_in(&desktop, WINDOW, "shift");
    // Held back meanwhile, however long the page takes to show it.
    desktop.nodgate(&project, &["notifications", "--quiet-hours", "00:00-23:59"]);
    start(&desktop, &project, "Seen", "false", &[]);
    window.see_in("article", "Seen");
    desktop.nodgate(&project, &["notifications", "--quiet-hours", "off"]);
    finish(&desktop, &project, "Unseen");
    panel.answer(false);

    window.press("Settings");
    window.tick("A run or a job finishes");
    until("it is saved", || desktop.nodgate(&project, &["notifications"]).contains("Completions  off"));
    finish(&desktop, &project, "Unwanted");
    start(&desktop, &project, "Wanted", "false", &[]);
    panel.answer(false);
    assert_eq!(panel.history(), ["Job finished: Unseen (shop)", "Job failed: Wanted (shop)"]);

    let entry = desktop.path(".config/autostart/Nodgate.desktop");
    window.tick("Start Nodgate in the tray when I log in");
    until("it starts at login", || {
        std::fs::read_to_string(&entry).is_ok_and(|entry| entry.contains("--hidden"))
    });
    until("the box is ticked", || {
        window.script("return [...document.querySelectorAll('label')].some(box => box.innerText.includes('log in') && 'selected' in box.dataset)") == true
    });
    window.tick("Start Nodgate in the tray when I log in");
    until("it no longer does", || !entry.exists());
}

#[test]
fn closing_the_window_frees_the_webview_and_a_second_launch_brings_it_back() {
    let mut desktop = Desktop::start();
    let panel = Panel::start(&mut desktop);
    shop(&desktop);
    let app = desktop.serve(APP, &[], Stdio::null()).id();
    until("the page runs", || processes(&desktop, app).contains("WebKitWebProc"));
    panel.row("Open Nodgate");
    press_in(&desktop, WINDOW, "alt+F4");
    until("the webview is gone", || !processes(&desktop, app).contains("WebKitWebProc"));

    assert!(desktop.command(APP).status().unwrap().success());
    until("the first instance shows it", || processes(&desktop, app).contains("WebKitWebProc"));
    panel.choose("Quit");
    until("it quits with no question", || processes(&desktop, app).is_empty());
}

#[test]
fn with_no_tray_the_window_opens_anyway_and_closing_it_asks_what_to_do_with_running_work() {
    let mut desktop = Desktop::start();
    let project = shop(&desktop);
    start(&desktop, &project, "Prove", "sh wait-for go", &[]);
    let app = desktop.serve(APP, &["--hidden"], Stdio::null()).id();
    press_in(&desktop, WINDOW, "alt+F4");
    press_in(&desktop, QUESTION, "Escape");
    until("the question goes", || !is_open(&desktop, QUESTION));
    assert_eq!(state(&desktop, "j1"), "running");

    press_in(&desktop, WINDOW, "alt+F4");
    press_in(&desktop, QUESTION, "Tab Return");
    until("the app is gone", || processes(&desktop, app).is_empty());
    assert_eq!(state(&desktop, "j1"), "cancelled");
}

#[test]
fn the_tray_shows_a_runs_progress_and_pauses_and_resumes_it() {
    let mut desktop = Desktop::start();
    let panel = Panel::start(&mut desktop);
    let build = r#"until [ -e "$SIGNALS/go" ]; do sleep 0.1; done; echo hello > greeting.txt"#;
    let project = project::with_builder(&desktop, build, &[]);
    desktop.nodgate(&project, &["work", "--external-policy", "allow", "--detach"]);
    desktop.serve(APP, &["--hidden"], Stdio::null());

    panel.row("Run r1: 0 of 1 tasks done");
    panel.choose("Pause all runs");
    panel.row("Run r1: 0 of 1 tasks done, paused");
    desktop.write("signals/go", "");
    panel.see_tooltip("idle");
    panel.choose("Resume all runs");
    panel.row("A change is ready: Write the greeting (greeter)");
}

#[test]
fn a_second_launch_hands_its_folder_to_the_first() {
    let desktop = Desktop::start();
    shop(&desktop);
    desktop.repository("mill", &[("README.md", "A mill.\n")]);
    let window = desktop.open();
    window.see_in("nav", "shop");
    assert!(desktop.command(APP).arg("mill").status().unwrap().success());
    window.see_in("nav", "mill");
}

#[test]
fn the_window_opens_at_the_size_that_it_was_left_at() {
    let mut desktop = Desktop::start();
    shop(&desktop);
    let with_window = |desktop: &Desktop, action: &[&str]| {
        let mut xdotool = desktop.command("xdotool");
        let output = xdotool.args(["search", "--onlyvisible", "--name", WINDOW]).args(action).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let app = desktop.serve(APP, &[], Stdio::null()).id();
    until("the page runs", || processes(&desktop, app).contains("WebKitWebProc"));
    until("it is resized", || {
        with_window(&desktop, &["windowsize", "1000", "700", "getwindowgeometry"]).contains("1000x700")
    });
    press_in(&desktop, WINDOW, "alt+F4");
    until("the app is gone", || processes(&desktop, app).is_empty());

    desktop.serve(APP, &[], Stdio::null());
    until("it has that size again", || with_window(&desktop, &["getwindowgeometry"]).contains("1000x700"));
}

#[test]
fn when_the_pages_process_dies_the_window_says_so_and_loads_it_again() {
    let mut desktop = Desktop::start();
    let project = desktop.repository("mill", &[("README.md", "A mill.\n")]);
    let app = desktop.serve(APP, &[project.to_str().unwrap()], Stdio::null()).id();
    // WebKit says nothing of a process that dies while it starts. Only a running page opens the project.
    eventually("the page has loaded", || {
        let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY;
        rusqlite::Connection::open_with_flags(desktop.path("nodgate/data/nodgate.sqlite3"), flags)?.query_row(
            "SELECT id FROM projects",
            [],
            |row| row.get::<_, i64>(0),
        )
    });
    let page = || {
        let processes = processes(&desktop, app);
        let line = processes.lines().find(|line| line.contains("WebKitWebProc")).ok_or("there is none")?;
        line.split(' ').next().and_then(|id| Pid::from_raw(id.parse().ok()?)).ok_or("it has no id")
    };
    let first = eventually("the page runs", page);
    until("the window is open", || is_open(&desktop, WINDOW));
    kill_process(first, Signal::KILL).unwrap();
    press_in(&desktop, "^The window stopped working", "Return");
    assert_ne!(eventually("the page runs again", page), first);
}

#[test]
fn a_draft_that_is_open_when_the_window_closes_to_the_tray_is_there_afterwards() {
    let mut desktop = Desktop::start();
    let panel = Panel::start(&mut desktop);
    let window = desktop.open_folder(&shop(&desktop));
    window.press("Background jobs");
    window.press("New job");
    window.fill("What it is for", "Bake overnight");
    window.see_field("What it is for", "Bake overnight");
    panel.row("Open Nodgate");
    press_in(&desktop, WINDOW, "alt+F4");
    until("the window has closed", || !is_open(&desktop, WINDOW));
    panel.choose("Quit");
    drop(window);

    let window = desktop.open();
    window.press("Background jobs");
    window.press("New job");
    window.see_field("What it is for", "Bake overnight");
}
