//! The first minutes with the app, and what can go wrong in them.

use fantoccini::key::Key;

use crate::desktop::Desktop;
use crate::project;

#[test]
fn a_folder_that_is_no_repository_is_refused_and_left_as_it_was() {
    let desktop = Desktop::start();
    desktop.write("notes/ideas.txt", "An idea\n");
    let window = desktop.open_folder(&desktop.path("notes"));

    window.see_in("[role=dialog]", "This folder is not a git repository");
    window.see_in("[role=dialog]", "Choose another folder");
    window.type_keys(&Key::Escape);
    window.see("Welcome to Nodgate");
    assert_eq!(std::fs::read_dir(desktop.path("notes")).unwrap().count(), 1);
}

#[test]
fn a_guessed_check_command_is_saved_only_once_it_is_confirmed() {
    let desktop = Desktop::start();
    let project = desktop.repository("shop", &[("package.json", r#"{"scripts": {"test": "node --test"}}"#)]);
    let window = desktop.open_folder(&project);

    window.see("Nodgate guessed these");
    assert_eq!(desktop.git(&project, &["status", "--porcelain"]), "");
    window.press("Save and continue");
    window.see("What do you want?");
    let settings = std::fs::read_to_string(project.join(".agents/config.toml")).unwrap();
    assert!(settings.contains(r#"command = "npm test""#), "{settings}");
}

#[test]
fn a_broken_settings_file_is_named_with_its_line_and_can_be_mended_without_a_restart() {
    let desktop = Desktop::start();
    desktop.write("nodgate/config.toml", "[[workers]]\nid = mine\n");
    let window = desktop.open();

    window.see_in("[role=alert]", "config.toml, line 2");
    desktop.write("nodgate/config.toml", "[[workers]]\nid = 'mine'\nkind = 'command'\ncommand = ['true']\n");
    window.press("Try again");
    window.see("mine Ready");
}

#[test]
fn a_daemon_that_cannot_start_is_explained_and_can_be_tried_again() {
    let desktop = Desktop::start();
    desktop.write("nodgate/data", "A file where the data folder belongs\n");
    let window = desktop.open();

    window.see_in("[role=alert]", "Try again");
    std::fs::remove_file(desktop.path("nodgate/data")).unwrap();
    window.press("Try again");
    window.see("Welcome to Nodgate");
}

#[test]
fn running_with_no_agent_or_with_a_cycle_says_why_and_changes_nothing() {
    let desktop = Desktop::start();
    let project = desktop.repository("garden", &[("Plans.md", project::THREE_TASKS)]);
    let window = desktop.open_folder(&project);
    window.press("Plan");
    window.press("Run");
    window.see_in("[role=alert]", "No agent is ready");
    window.press("Set up agents");
    window.see("Add an agent");
    assert_eq!(desktop.git(&project, &["status", "--porcelain"]), "");

    let cycle = project::THREE_TASKS.replace("It is flat | -", "It is flat | 2");
    desktop.write("garden/Plans.md", &cycle);
    desktop.write("nodgate/config.toml", "[[workers]]\nid = 'mine'\nkind = 'command'\ncommand = ['true']\n");
    window.press("Plan");
    window.press("Run");
    window.see_in("[role=alert]", "The plan cannot run as it is");
    window.see_in("[role=alert]", "1 → 2 → 1");
    assert_eq!(std::fs::read_to_string(project.join("Plans.md")).unwrap(), cycle);
}
