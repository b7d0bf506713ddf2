//! Trying the project's commands on its untouched branch.

use std::fs;

use crate::desktop::Desktop;
use crate::driver::eventually;
use crate::{access, project};

const BUILD: &str = r#"touch "$SIGNALS/built"; echo hello > greeting.txt"#;

#[test]
fn a_command_that_cannot_start_stops_the_run_until_the_person_goes_on_anyway() {
    let desktop = Desktop::start();
    let settings = "[ci]\ncommand = 'no-such-tool test'\n";
    let project = project::with_builder(&desktop, BUILD, &[(".agents/config.toml", settings)]);
    let window = project::run(&desktop, &project);
    window.see("This run needs you");
    access::passes_axe(&window);
    window.press("See what it asks");
    window.see_in("article [role=alert]", "no-such-tool");
    window.see_in("article section[aria-label^=Output]", "not found");
    access::passes_axe(&window);
    assert!(!desktop.path("signals/built").exists());

    window.press_by_keys("Go on anyway");
    eventually("the builder starts", || fs::metadata(desktop.path("signals/built")));
}

#[test]
fn commands_that_an_agent_finds_are_tried_shown_and_saved_on_a_yes() {
    let desktop = Desktop::start();
    let settings = "[ci]\ncommand = 'no-such-tool test'\n";
    let project = project::with_builder(&desktop, BUILD, &[(".agents/config.toml", settings)]);
    let answer = r#"{"setup": "true", "check": "test -f Plans.md", "reason": "The README says so."}"#;
    desktop.write("signals/commands", answer);
    let window = project::run(&desktop, &project);
    window.press("See what it asks");
    window.press_by_keys("Have an agent find commands");
    window.choose_item("with these commands?");
    window.see_in("article", "tester says: The README says so.");
    window.see_in("article", "Check: Passed test -f Plans.md");
    access::passes_axe(&window);

    window.press("Use these");
    window.choose_item("Review this change");
    window.see_in("article", "Checks passed test -f Plans.md");
    let saved = fs::read_to_string(project.join(".agents/config.toml")).unwrap();
    assert!(saved.contains("test -f Plans.md"), "{saved}");
}

#[test]
fn settings_show_the_variables_and_try_the_commands_as_they_are_typed() {
    let desktop = Desktop::start();
    let settings = "[ci]\ncommand = 'no-such-tool test'\n[workspace]\nenv = { GREETING = 'hello' }\n";
    let project = desktop.repository("shop", &[(".agents/config.toml", settings)]);
    desktop.nodgate(&project, &["inbox"]);
    let window = desktop.open();
    window.press("Settings");
    window.press("This project");
    window.see("GREETING=hello");
    window.press("Try these commands");
    window.see_in("form [role=alert]", "no-such-tool");
    access::passes_axe(&window);

    window.fill("Check", "test $GREETING = hello");
    window.see_gone("form", "no-such-tool");
    window.press("Save and try these commands");
    window.see_in("form", "Check: Passed test $GREETING = hello");
    access::passes_axe(&window);
}
