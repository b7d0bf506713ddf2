//! A check that neither passed nor failed the change is never shown as if it had.

use std::path::PathBuf;

use crate::desktop::Desktop;
use crate::{access, project};

fn checked_by(desktop: &Desktop, script: &str) -> PathBuf {
    let files = [(".agents/config.toml", "[ci]\ncommand = 'sh check.sh'\n"), ("check.sh", script)];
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

#[test]
fn a_failure_that_the_branch_had_already_is_the_branchs_and_leads_to_the_waiver() {
    let desktop = Desktop::start();
    let project = checked_by(&desktop, "echo 'FAILED test_old.py::test_total'; exit 1");
    let window = project::run(&desktop, &project);
    window.see_in("main", "Red already on the branch");
    window.press("Trial");
    window.see_in("main", "Check: Red already on the branch");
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
