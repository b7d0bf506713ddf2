//! What the person sets for a project, and for the disk.

use fantoccini::key::Key;
use nodgate_protocol::methods::BudgetRead;
use serde_json::json;

use crate::desktop::Desktop;
use crate::driver::eventually;
use crate::{access, project};

#[test]
fn a_project_is_private_until_the_person_says_otherwise() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "true", &[]);
    let window = project::ask_to_run(&desktop, &project);
    window.see("This project is treated as private.");
    window.press("Don't share");
    window.see("Nothing is running");

    window.press("Settings");
    window.press("This project");
    window.tick("Public");
    window.see_in("[role=radiogroup] label[data-selected]", "Public");
    let daemon = desktop.client();
    eventually("it is saved", || {
        let projects = daemon.call_as::<serde_json::Value>("project/list", json!({})).unwrap();
        (projects[0]["classification"] == "public").then_some(()).ok_or(projects)
    });
    window.press("Plan");
    window.press("Run");
    window.see("This project is marked as public.");
}

#[test]
fn freeing_disk_space_keeps_a_change_that_has_not_landed() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "echo hello > greeting.txt", &[]);
    let window = project::run(&desktop, &project);
    window.see("Review 1 change");

    window.press("Settings");
    window.click("//button[starts-with(., 'Free ')]");
    window.see("Nothing to free");
    window.press("Inbox");
    window.choose_item("Review this change");
    window.press("Approve");
    window.see("Approved “Write the greeting”");
    assert_eq!(desktop.git(&project, &["show", "HEAD:greeting.txt"]), "hello");
}

#[test]
fn a_check_of_several_lines_keeps_them_and_neither_another_project_nor_leaving_takes_typing_away() {
    let desktop = Desktop::start();
    let project =
        desktop.repository("shop", &[(".agents/config.toml", "[ci]\ncommand = '''lint\ntest'''\n")]);
    desktop.nodgate(&project, &["inbox"]);
    let window = desktop.open();
    window.press("Settings");
    window.press("This project");
    window.click("//label[.='Check']");
    window.chord(&[Key::Control.into(), Key::End.into()]);
    window.type_keys(" --all");

    desktop.nodgate(&desktop.repository("other", &[("README.md", "")]), &["inbox"]);
    window.script("dispatchEvent(new Event('focus'))");
    window.chord(&[Key::Control.into(), 'k']);
    window.see_in("[role=dialog]", "other");
    window.type_keys(&Key::Escape);
    window.see_gone("body", "Try the sample");
    window.press("Inbox");
    window.press("Settings");
    window.press("This project");
    window.see_field("Check", "lint\ntest --all");
    window.press("Save");
    window.see("Saved.");
    let settings = std::fs::read_to_string(project.join(".agents/config.toml")).unwrap();
    assert!(settings.contains("lint\ntest --all"), "{settings}");
}

#[test]
fn budgets_are_read_as_people_type_them_or_refused() {
    let desktop = Desktop::start();
    let window = desktop.open_folder(&project::with_builder(&desktop, "true", &[]));
    window.press("Settings");
    window.press("Agents");
    window.fill("Cost of a run, in US dollars", "0,50");
    window.fill("Tokens in a run", "500k");
    window.fill("Cost of a day, in US dollars", "1,000");
    window.press("Save budgets");
    window.see("That mark could mean thousands or decimals");
    window.see_field("Cost of a run, in US dollars", "$0.50");
    window.see_field("Tokens in a run", "500,000");
    access::passes_axe(&window);
    let saved = || {
        let budget = desktop.client().call(BudgetRead {}).unwrap();
        json!([budget.run_dollars, budget.run_tokens, budget.day_dollars])
    };
    assert_eq!(saved(), json!([null, null, null]));

    window.fill("Cost of a day, in US dollars", "1000");
    window.press("Save budgets");
    window.see("Budgets saved.");
    assert_eq!(saved(), json!([0.5, 500_000, 1000.0]));
}
