//! Keeping private files back, with buttons. Every value is made up.

use std::fs;

use crate::consent::LIST_FILES;
use crate::desktop::Desktop;
use crate::driver::eventually;
use crate::{access, project};

fn key() -> String {
    format!("key = '{}_Q7zK2m9Xw4B8n3Vh6T5rJ1cDQ7zK2m9Xw4B8'\n", "ghp")
}

#[test]
fn records_start_unticked_and_an_untick_outlasts_a_sheet_that_was_refused() {
    let desktop = Desktop::start();
    let files = [("customers.csv", "name,email\nA,a@example.com\n"), ("diary.md", "a"), ("public.md", "b")];
    let window = project::ask_to_run(&desktop, &project::with_builder(&desktop, LIST_FILES, &files));
    window.see_in("[aria-label='Files that start unticked']", "It looks like records of people");
    window.choose("diary.md");
    window.see_in("output", "2 files");
    access::passes_axe(&window);
    window.press("Don't share");

    window.reload();
    window.press("Plan");
    window.press("Run");
    window.see_in("output", "2 files");
    project::agree(&window);
    window.see("Review 1 change");
    assert_eq!(fs::read_to_string(desktop.path("signals/seen")).unwrap(), "./Plans.md\n./public.md\n");
}

#[test]
fn a_task_that_needs_a_withheld_file_gets_it_with_one_button() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "echo more >> test.pem", &[("test.pem", "A fixture\n")]);
    let window = project::run(&desktop, &project);
    window.press("Inbox");
    window.choose_item("needs test.pem");
    window.see_in("[aria-label='Left out']", "It looks like a private key");
    access::passes_axe(&window);
    window.press("Share it");
    eventually("it is proposed", || {
        let inbox = desktop.nodgate(&project, &["inbox", "--kind", "proposal"]);
        if inbox.contains("Write the greeting") { Ok(()) } else { Err(inbox) }
    });
}

#[test]
fn saving_has_ticks_and_publishing_a_key_needs_a_word_of_its_own() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "true", &[]);
    desktop.git(&project, &["init", "--bare", "../remote.git"]);
    desktop.git(&project, &["remote", "add", "origin", "../remote.git"]);
    for (path, text) in
        [("app.js", key()), ("other.js", key()), ("draft.txt", "a".into()), ("ready.txt", "b".into())]
    {
        desktop.write(&format!("greeter/{path}"), &text);
    }
    let window = desktop.open_folder(&project);
    window.press("Branch: main");
    window.choose("Save my edits");
    window.see_in("[aria-label='Edited files']", "It holds what looks like a key");
    window.choose("draft.txt");
    window.choose("app.js");
    access::passes_axe(&window);
    window.press("Save");
    window.see_gone("body", "What did you change?");
    assert_eq!(desktop.git(&project, &["show", "--format=", "--name-only"]), "app.js\nready.txt");

    window.press("Branch: main");
    window.choose("Publish");
    window.see("A key or password seems to be in app.js");
    window.see_in("[role=dialog] button:disabled", "Send");
    window.tick("It is no secret, or no longer works");
    window.press("Send");
    window.see_gone("body", "It is no secret");
    assert!(desktop.git(&project, &["ls-remote", "origin"]).contains("refs/heads/main"));
}
