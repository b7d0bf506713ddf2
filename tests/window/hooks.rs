//! A change's commit message, and the ways past a commit hook that refuses it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::desktop::Desktop;
use crate::driver::Window;
use crate::{access, project};

const WANTS_A_TYPE: &str =
    "#!/bin/sh\ngrep -q '^feat: ' \"$1\" || { echo 'Start the subject with feat:'; exit 1; }\n";
const REFUSAL: &str = "article footer [role=alert]";

/// Approves a change whose message the project's hook refuses.
fn refused(desktop: &Desktop) -> (Window, PathBuf) {
    let project = project::with_builder(desktop, "echo hello > greeting.txt", &[]);
    let hook = project.join(".git/hooks/commit-msg");
    fs::write(&hook, WANTS_A_TYPE).unwrap();
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    let window = project::run(desktop, &project);
    window.press("Review 1 change");
    window.press("Approve");
    window.see_in(REFUSAL, "Start the subject with feat:");
    (window, project)
}

#[test]
fn an_edited_message_outlasts_a_new_version_and_is_the_one_committed() {
    let desktop = Desktop::start();
    let build = "echo $NODGATE_ROUND >> greeting.txt; echo key > local.env";
    let project = project::with_builder(&desktop, build, &[(".gitignore", "*.env\n")]);
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");
    window.see_in("article", "Not part of the change local.env");
    window.press_by_keys("Edit the commit message");
    window.fill("Commit message", "Greet each reader");
    access::passes_axe(&window);

    window.press("Ask for changes");
    window.fill("What should change?", "Once more");
    window.press("Send");
    window.see("Withdrawn. You asked for changes.");
    window.click("//*[@role='option'][contains(., 'Review this change')]");
    window.see_in("article", "Version 2");
    window.see_in("article", "Commit message Greet each reader Edited by you");
    window.press("Approve");
    window.see("Run finished");
    assert_eq!(
        desktop.git(&project, &["log", "-1", "--format=%s", "--", "greeting.txt"]),
        "Greet each reader"
    );
}

#[test]
fn a_change_that_lands_under_another_keeps_its_edited_message() {
    let desktop = Desktop::start();
    let build = "echo done > task-$NODGATE_TASK.txt";
    let project = project::with_builder(&desktop, build, &[("Plans.md", project::THREE_TASKS)]);
    let window = project::run(&desktop, &project);
    window.press("Review 3 changes");
    window.choose_item("Lay the floor");
    window.see_in("article h2", "Lay the floor");
    window.press("Edit the commit message");
    window.fill("Commit message", "Lay oak boards");
    window.choose_item("Raise the wall");
    window.press("Approve both");
    window.see("and 1 other change");
    assert_eq!(desktop.git(&project, &["log", "-1", "--format=%s", "--", "task-1.txt"]), "Lay oak boards");
}

#[test]
fn a_message_that_a_hook_refuses_is_edited_and_an_undo_can_skip_the_hook() {
    let desktop = Desktop::start();
    let (window, project) = refused(&desktop);
    access::passes_axe(&window);
    window.press("Edit the message");
    window.fill("Commit message", "feat: greet");
    access::passes_axe(&window);
    window.press("Try again");
    window.see("Run finished");
    assert_eq!(desktop.git(&project, &["log", "-1", "--format=%s", "--", "greeting.txt"]), "feat: greet");

    window.press("Undo");
    window.see_in(REFUSAL, "It was not undone");
    window.press("Undo without hooks…");
    window.press("Undo without hooks");
    window.see("Undone by commit");
    assert!(!project.join("greeting.txt").exists());
}

#[test]
fn a_hooks_words_are_offered_to_the_builder_and_landing_without_hooks_is_asked_for_and_shown() {
    let desktop = Desktop::start();
    let (window, project) = refused(&desktop);
    window.press("Send it to the builder");
    window.see_focus("footer textarea");
    let note = window.script("return document.activeElement.value");
    assert!(note.as_str().unwrap().contains("Start the subject with feat:"), "{note}");
    window.press("Not now");

    window.press_by_keys("Land without hooks…");
    window.see_in("[role=dialog]", "The commit records");
    assert!(!project.join("greeting.txt").exists());
    window.press_by_keys("Land without hooks");
    window.see("Run finished");
    assert_eq!(desktop.git(&project, &["show", "HEAD:greeting.txt"]), "hello");
    window.choose_item("Write the greeting");
    window.see_in("article", "Landed without your commit hooks");
    access::passes_axe(&window);
}
