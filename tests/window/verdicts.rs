//! A check that neither passed nor failed the change is never shown as if it had.

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;

use crate::desktop::Desktop;
use crate::{access, project};

fn checked_by(desktop: &Desktop, script: &str) -> PathBuf {
    // The server that the script asks, if it has one.
    let port = script.split("/dev/tcp/127.0.0.1/").nth(1).and_then(|rest| rest.split(')').next());
    let hosts = port.map(|port| format!("'localhost:{port}'")).unwrap_or_default();
    let settings =
        format!("[ci]\ncommand = 'bash check.sh'\nnetwork = true\n[workspace]\nhosts = [{hosts}]\n");
    let files = [(".agents/config.toml", &*settings), ("check.sh", script)];
    project::with_builder(desktop, "echo hello > greeting.txt", &files)
}

#[test]
fn a_check_that_ran_no_test_reads_unchecked_on_the_change_and_in_the_report() {
    let desktop = Desktop::start();
    let project = checked_by(&desktop, "echo 'collected 0 items'; echo 'no tests ran in 0.01s'; exit 5");
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");
    window.see_in("article", "Unchecked, since it ran no test");
    assert!(!window.text("article").contains("Checks "));
    window.press("Approve");
    window.press("Show the report");
    window.see_in("main", "Unchecked, since it ran no test");
    access::passes_axe(&window);
}

/// A check that passes without the change, and with it exits with each of `codes` in turn. Nothing that a check
/// writes reaches the next, so a server of the test's counts.
fn exiting_with(codes: &'static [u8]) -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for (code, stream) in codes.iter().zip(listener.incoming()) {
            write!(stream.unwrap(), "{code}").unwrap();
        }
    });
    format!(
        "test -f greeting.txt || exit 0; code=$(cat < /dev/tcp/127.0.0.1/{port}); echo Ends with $code; exit ${{code:-9}}"
    )
}

#[test]
fn a_flaky_check_shows_its_failure_and_is_run_again_before_and_at_landing() {
    let desktop = Desktop::start();
    let project = checked_by(&desktop, &exiting_with(&[7, 0, 0, 7, 0, 0]));
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");
    window.see_in("article", "Flaky: it failed once and then passed");
    window.press("Show the failure");
    window.see_in("article", "Ends with 7");
    access::passes_axe(&window);
    window.press_by_keys("Run the checks again");
    window.see_in("article", "Checks passed");

    desktop.write("greeter/notes.txt", "The branch moves on.\n");
    desktop.git(&project, &["add", "notes.txt"]);
    desktop.git(&project, &["commit", "--message", "Take notes"]);
    window.press("Approve");
    window.see_in("article footer [role=alert]", "flaky");
    access::passes_axe(&window);
    window.press("Run the checks again");
    window.see("Approved “Write the greeting”");
    assert_eq!(desktop.git(&project, &["show", "HEAD:greeting.txt"]), "hello");
}

#[test]
fn a_failure_that_the_branch_had_already_is_the_branchs_and_leads_to_the_waiver() {
    let desktop = Desktop::start();
    let project = checked_by(&desktop, "echo 'FAILED test_old.py::test_total'; exit 1");
    let window = project::run(&desktop, &project);
    window.see_in("main", "A check failed before any change");
    window.press("Trial");
    window.see_in("main", "Check: Failed before any change");
    access::passes_axe(&window);

    window.press("Inbox");
    window.choose_item("Write the greeting");
    window.see_in("article", "The branch was failing before this task");
    access::passes_axe(&window);
    window.press("Let it through…");
    window.press("Let it through");
    window.see_in("article", "Fails on the branch too");
    assert!(!window.text("article").contains("Checks failed"));
    access::passes_axe(&window);
}

#[test]
fn a_review_by_a_stand_in_from_the_builders_provider_reads_degraded() {
    let desktop = Desktop::start();
    let project = checked_by(&desktop, "true");
    let config = std::fs::read_to_string(desktop.path("nodgate/config.toml")).unwrap();
    let failing = "[[workers]]\nid = 'critic'\nkind = 'command'\nprovider = 'other'\nroles = ['reviewer']\ncommand = ['false']\n";
    desktop.write("nodgate/config.toml", &(config + failing));
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");
    window.see_in("article", "Stand-in reviewer");
    assert!(!window.text("article").contains("Cross-model"));
    access::passes_axe(&window);
}
