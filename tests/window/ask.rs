//! Saying what one wants in one's own words, and taking a change over.

use std::fs;

use crate::desktop::Desktop;
use crate::{access, project};

const CHECK: (&str, &str) = (".agents/config.toml", "[ci]\ncommand = 'true'\n");
const ANSWERS_THEN_BUILDS: &str = "if [ $NODGATE_TASK = 1 ]; then REPORT='It **greets** visitors.'; \
                                   else cat .agents/attachments/messages/* > greeting.txt; fi";
const DROP_A_FILE: &str = "const files = new DataTransfer();
    files.items.add(new File(['Hello'], 'wording.txt'));
    const drop = new DragEvent('drop', { bubbles: true, cancelable: true, dataTransfer: files });
    document.querySelector('main textarea').dispatchEvent(drop)";

#[test]
fn a_question_is_answered_and_a_wish_with_a_dropped_file_becomes_an_approved_change() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, ANSWERS_THEN_BUILDS, &[CHECK]);
    let window = desktop.open_folder(&project);
    window.press("Ask");
    access::passes_axe(&window);
    window.fill("What you want", "What does it do?");
    window.press("Send");
    window.press("Share and start");
    window.see_in("[role=log] strong", "greets");
    window.see("Nothing was changed.");

    window.fill("What you want", "Greet them with these words");
    window.script(DROP_A_FILE);
    window.see("wording.txt");
    window.press("Send");
    window.press("Share and start");
    window.see_in("[role=log]", "Review this change");
    access::passes_axe(&window);
    window.press("See the change");
    window.press("Approve");
    assert_eq!(project::landed(&desktop, &project, "greeting.txt"), "Hello");

    window.reload();
    window.press("Ask");
    window.see_in("[role=log]", "What does it do?");
    window.see_in("[role=log]", "Approved and landed");
}

#[test]
fn a_sentence_starts_a_project() {
    let desktop = Desktop::start();
    project::with_builder(&desktop, "echo Bread > index.html", &[]);
    let window = desktop.open();
    window.press("Start a new project");
    window.fill("Your wish", "A bakery site");
    window.press("Start");
    window.press("Share and start");
    window.press("See the change");
    window.press("Approve");
    assert_eq!(project::landed(&desktop, &desktop.path("a-bakery-site"), "index.html"), "Bread");
}

#[test]
fn edits_in_the_diff_and_in_an_editor_become_one_new_version() {
    let desktop = Desktop::start();
    desktop.install("code", "echo Mine > \"$1/mine.txt\"");
    let project = project::with_builder(&desktop, "echo Helo > greeting.txt", &[CHECK]);
    let window = project::run(&desktop, &project);
    window.press("Inbox");
    window.choose_item("Write the greeting");
    window.press("Edit it myself");
    window.choose("In my editor");
    window.press_by_keys("Edit line 1");
    window.fill("greeting.txt", "Hello");
    window.press("Save");
    window.see("You have edited 2 files");
    access::passes_axe(&window);
    window.press("Check my edits");
    window.press("Show the latest version");
    window.see_in("article", "mine.txt");
    window.press("Approve");
    assert_eq!(project::landed(&desktop, &project, "mine.txt"), "Mine");
    assert_eq!(project::landed(&desktop, &project, "greeting.txt"), "Hello");
}

#[test]
fn two_agents_versions_are_compared_and_the_approved_one_lands() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "echo ${WORD:-Hello} > greeting.txt", &[CHECK]);
    let first = fs::read_to_string(desktop.path("nodgate/config.toml")).unwrap();
    let second = first.replace("'tester'", "'second'").replace("env = {", "env = { WORD = 'Welcome',");
    desktop.write("nodgate/config.toml", &(first + &second));
    let window = project::run(&desktop, &project);
    window.press("Inbox");
    window.choose_item("Write the greeting");
    window.press("Also give to");
    window.click("//*[@role='menuitem'][contains(., 'second')]");
    window.see("Switch to this one");
    access::passes_axe(&window);
    window.press("Switch to this one");
    window.see_in("main", "Welcome");
    window.press("Approve");
    assert_eq!(project::landed(&desktop, &project, "greeting.txt"), "Welcome");
}
