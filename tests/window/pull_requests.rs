//! From an issue to a pull request and back, against a stand-in for GitHub.

use std::path::Path;

use serde_json::json;

use crate::desktop::Desktop;
use crate::driver::eventually;
use crate::stand_in::{StandIn, TOKEN, github_pull};
use crate::{access, project};

/// Makes a stand-in for GitHub the project's `origin`.
pub fn connect(desktop: &Desktop, project: &Path, site: &StandIn) {
    site.be_github();
    for command in site.connecting("main") {
        desktop.git(project, &command.iter().map(String::as_str).collect::<Vec<_>>());
    }
}

#[test]
fn an_issue_is_picked_delivered_as_a_pull_request_and_merged_from_the_window() {
    let mut desktop = Desktop::start();
    desktop.start_keyring();
    let project =
        project::with_builder(&desktop, "echo $NODGATE_ROUND > rye.txt", &[("Plans.md", "# Plan\n")]);
    let site = StandIn::start(desktop.path("remote.git"));
    connect(&desktop, &project, &site);
    let window = desktop.open_folder(&project);
    window.press("Settings");
    window.press("This project");
    window.fill("Token", "wrong");
    window.press("Sign in");
    window.see("does not accept your sign-in");
    window.fill("Token", TOKEN);
    window.press("Sign in");
    window.see("Signed in with a token in your keyring");
    assert!(!std::fs::read_to_string(desktop.path("nodgate/config.toml")).unwrap().contains(TOKEN));
    window.tick("Open a pull request");
    access::passes_axe(&window);

    window.press("Plan");
    window.press("Import issues");
    window.tick("#5 Sell rye");
    access::passes_axe(&window);
    window.press("Add to the plan");
    window.see_gone("body", "Or paste");
    window.press("Run");
    project::agree(&window);
    window.press("Review 1 change");
    window.see("Approving sends it to your team as a pull request.");
    window.press("Approve");
    window.see("waits to be merged");
    window.see_in("[aria-label='Last decision']", "Approved");
    window.see_gone("[aria-label='Last decision']", "Undo");

    let failed =
        json!({"id": 9, "name": "tests", "conclusion": "failure", "output": {"title": "No rye"}, "app": {}});
    site.set_checks(&site.pushed().0, json!([failed]));
    window.choose_item("waits to be merged");
    window.press("Look again");
    window.see("tests failed on the site");
    access::passes_axe(&window);
    window.choose_item("tests failed");
    window.see_in("article", "No rye");
    access::passes_axe(&window);
    let mut pull = github_pull();
    pull["head"]["ref"] = site.pushed().1.into();
    site.set("GET /repos/acme/shop/pulls", json!([pull]));
    window.press("Have it fixed");
    window.choose_item("Review this change");
    window.see_in("article", "Version 2. You asked: Fix it for its pull request, where tests failed.");
    window.press("Approve");
    window.choose_item("waits to be merged");

    site.set("PUT /repos/acme/shop/pulls/7/merge", json!({}));
    window.press("Merge it");
    eventually("the site is asked", || {
        site.heard("PUT /repos/acme/shop/pulls/7/merge").pop().ok_or("not yet")
    });
    site.git(&["update-ref", "refs/heads/main", &site.pushed().0]);
    pull["merged_at"] = "today".into();
    site.set("GET /repos/acme/shop/pulls/7", pull);
    desktop.nodgate(&project, &["pulls"]);
    window.see("It was merged as a pull request.");
    window.see_gone("main", "Undo");
    assert_eq!(std::fs::read_to_string(project.join("rye.txt")).unwrap(), "2\n");
}
