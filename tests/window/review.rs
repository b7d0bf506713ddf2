//! Sending a change back, approving several, trying one, and taking a decision back.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;

use crate::desktop::Desktop;
use crate::driver::{Window, eventually};
use crate::{access, project};

const CHECKED: (&str, &str) = (".agents/config.toml", "[ci]\ncommand = 'true'\n");

/// Runs three tasks until each is proposed.
fn three_proposals(desktop: &Desktop, build: &str) -> (Window, PathBuf) {
    let project = project::with_builder(desktop, build, &[("Plans.md", project::THREE_TASKS), CHECKED]);
    let window = project::run(desktop, &project);
    window.press("Review 3 changes");
    window.see_in("nav", "Inbox 3");
    (window, project)
}

#[test]
fn a_change_is_commented_on_reworked_approved_and_undone() {
    let desktop = Desktop::start();
    let build = r#"printf %s "$PROMPT" > "$SIGNALS/prompt"
        case "$PROMPT" in *warmer*) until [ -e "$SIGNALS/go" ]; do sleep 0.1; done; echo 'Hello, dear friend';;
        *) echo Hello;; esac > greeting.txt"#;
    let project = project::with_builder(&desktop, build, &[CHECKED]);
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");

    // These words hold every letter that is a shortcut.
    window.press("Comment on line 1");
    window.see_focus("textarea");
    window.type_keys("A warmer tone, concise, with zest");
    window.press("Ask for changes");
    window.see_focus("footer textarea");
    window.type_keys("Keep it to one line");
    drop(window);

    let window = desktop.open();
    window.see("Not sent yet: 1 comment and a note.");
    window.type_keys("c");
    window.see_in("[aria-label=Comments]", "greeting.txt, line 1 A warmer tone, concise, with zest");
    window.press("Send");
    window.see("Sent “Write the greeting” back");
    desktop.write("signals/go", "");
    window.see_in("article ins", "Hello, dear friend");
    window.see_gone("main", "Sent “Write the greeting” back");
    let prompt = fs::read_to_string(desktop.path("signals/prompt")).unwrap();
    for words in ["greeting.txt", "A warmer tone, concise, with zest", "Keep it to one line"] {
        assert!(prompt.contains(words), "{words}: {prompt}");
    }
    window.see_in("article", "Checks passed");
    assert!(!window.text("article").contains("Not sent yet"));

    window.press_shortcut("a");
    window.see("Approved “Write the greeting”");
    assert_eq!(desktop.git(&project, &["show", "HEAD:greeting.txt"]), "Hello, dear friend");

    window.type_keys("z");
    window.see("The task is open in the plan again");
    window.see_count("[role=option] [aria-label=Undone]", 1);
    assert!(!project.join("greeting.txt").exists());
    assert_eq!(desktop.git(&project, &["ls-tree", "HEAD", "greeting.txt"]), "");
    eventually("the task is open", || {
        let plan = fs::read_to_string(project.join("Plans.md")).unwrap();
        (!plan.contains("cc:done")).then_some(()).ok_or(plan)
    });
}

#[test]
fn sending_a_change_back_passes_over_what_builds_on_it() {
    let desktop = Desktop::start();
    // The wall is proposed before the tree, and so comes next in the list.
    let build = r#"[ "$NODGATE_TASK" != 3 ] || until [ -e "$SIGNALS/go" ]; do sleep 0.02; done
        echo "$NODGATE_ROUND" > "$NODGATE_TASK.txt""#;
    let project = project::with_builder(&desktop, build, &[("Plans.md", project::THREE_TASKS), CHECKED]);
    let window = project::run(&desktop, &project);
    window.press("Review 2 changes");
    desktop.write("signals/go", "");
    window.see("Plant the tree");
    window.see_in("article h2", "Lay the floor");
    window.press("Ask for changes");
    window.see_focus("footer textarea");
    window.type_keys("Use oak");
    window.press("Send");
    window.see_in("article h2", "Plant the tree");
}

#[test]
fn a_draft_stays_with_its_change_while_the_person_looks_at_another() {
    let desktop = Desktop::start();
    let (window, _) = three_proposals(&desktop, r#"echo made > "$NODGATE_TASK.txt""#);
    window.choose_item("Lay the floor");
    window.see_in("article h2", "Lay the floor");
    window.press("Comment on line 1");
    window.see_focus("textarea");
    window.type_keys("Use oak");

    window.choose_item("Plant the tree");
    window.see_in("article", "3.txt");
    assert_eq!(window.count("article textarea"), 0);
    window.choose_item("Lay the floor");
    window.see("Not sent yet: 1 comment.");
    eventually("the comment is back", || {
        let text = window.script("return document.querySelector('article textarea')?.value");
        (text == "Use oak").then_some(()).ok_or(text)
    });
}

#[test]
fn a_change_is_approved_with_what_it_builds_on_and_undone_with_what_builds_on_it() {
    let desktop = Desktop::start();
    let (window, project) = three_proposals(&desktop, r#"echo made > "$NODGATE_TASK.txt""#);
    let made = || ["1.txt", "2.txt", "3.txt"].map(|name| project.join(name).exists());
    window.choose_item("Raise the wall");
    window.press("Approve both");
    window.see("Approved “Raise the wall” and 1 other change");
    assert_eq!(made(), [true, true, false]);

    window.press("Dismiss");
    window.choose_item("Lay the floor");
    window.press("Undo");
    window.see_in("[role=dialog]", "Task 2: Raise the wall");
    window.press("Undo 2 changes");
    window.see("The task is open in the plan again");
    assert_eq!(made(), [false, false, false]);
}

#[test]
fn approving_all_that_is_unflagged_leaves_other_projects_and_the_change_that_deletes_a_test() {
    let desktop = Desktop::start();
    let build = r#"echo made > "$NODGATE_TASK.txt"; [ "$NODGATE_TASK" != 3 ] || rm tests/soil.test.js"#;
    let files = [("Plans.md", project::THREE_TASKS), ("tests/soil.test.js", "assert(wet)\n"), CHECKED];
    let project = project::with_builder(&desktop, build, &files);
    let window = project::run(&desktop, &project);
    window.press("Review 3 changes");
    let other = desktop.repository("other", &files);
    desktop.nodgate(&other, &["work", "1", "--external-policy", "allow", "--detach"]);
    window.see_in("nav", "Inbox 4");
    window.see_in("[role=listbox]", "other · Review this change");

    window.press("Approve several…");
    window.see_in("[role=dialog]", "Approve the changes in greeter that have no warnings?");
    window.see_in("[role=dialog]", "Lay the floor Raise the wall");
    access::passes_axe(&window);
    window.press("Approve 2 changes");
    window.see("Approved 2 changes. 1 needs a closer look.");
    assert_eq!(["1.txt", "2.txt", "3.txt"].map(|name| project.join(name).exists()), [true, true, false]);
    assert!(!other.join("1.txt").exists());
    window.choose_item("Plant the tree");
    window.see_in("article", "Look closely");

    window.press("Undo");
    window.see_count("[role=option] [aria-label=Undone]", 2);
    assert!(!project.join("1.txt").exists() && !project.join("2.txt").exists());
}

#[test]
fn a_key_that_is_pressed_twice_decides_no_change_unseen() {
    let desktop = Desktop::start();
    let (window, _) = three_proposals(&desktop, r#"echo made > "$NODGATE_TASK.txt""#);
    window.choose_item("Plant the tree");
    window.see_in("article h2", "Plant the tree");
    // The second press comes as soon as the next change is there to take it, however slow the machine.
    window.script(
        "new MutationObserver((_, watcher) => {
             const page = document.querySelector('article:has(footer [data-shortcut=R])');
             if (!page || page.ariaLabel === 'Plant the tree') return;
             watcher.disconnect();
             setTimeout(() => {
                 document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'r', code: 'KeyR', bubbles: true }));
                 document.body.dataset.pressedAgain = '';
             }, 200);
         }).observe(document.body, { childList: true, subtree: true })",
    );
    window.type_keys("r");
    window.see_count("[data-pressed-again]", 1);

    window.choose_item("Raise the wall");
    window.press("Approve both");
    window.see("Approved “Raise the wall” and 1 other change");
    window.see_count("[role=option] [aria-label=Rejected]", 1);
}

#[test]
fn a_clash_among_changes_that_are_approved_together_says_which_landed() {
    let desktop = Desktop::start();
    let build = r#"echo made > "$NODGATE_TASK.txt""#;
    let (window, project) = three_proposals(&desktop, build);
    desktop.write("greeter/2.txt", "mine\n");
    desktop.git(&project, &["add", "2.txt"]);
    desktop.git(&project, &["commit", "--message", "Raise my own wall"]);
    window.choose_item("Raise the wall");
    window.press("Approve both");
    window.see_in("[aria-label='Last decision']", "Landed: “Lay the floor”. “Raise the wall” did not land.");
    window.see_in("article", "Nothing of this version landed.");
    access::passes_axe(&window);

    window.choose_item("needs 2.txt");
    window.press("Share it");
    window.click("//*[@role='option'][contains(., 'Raise the wall')][contains(., 'Review this change')]");
    window.see_in("article", "Look closely");
    window.press("Approve several…");
    window.see_in("[role=dialog]", "1 needs a closer look.");
    window.press("Approve 1 change");
    window.see("Approved 1 change.");
    assert_eq!(fs::read_to_string(project.join("2.txt")).unwrap(), "mine\n");
}

#[test]
fn rejected_work_comes_back_without_being_built_again() {
    let desktop = Desktop::start();
    let build = r#"echo turn >> "$SIGNALS/turns"; echo hello > greeting.txt"#;
    let project = project::with_builder(&desktop, build, &[]);
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");
    window.press_shortcut("r");
    window.see("Rejected “Write the greeting”");
    window.choose_item("Rejected");
    window.press("Bring it back");
    window.press("Approve");
    window.see("Approved “Write the greeting”");
    assert_eq!(desktop.git(&project, &["show", "HEAD:greeting.txt"]), "hello");
    assert_eq!(fs::read_to_string(desktop.path("signals/turns")).unwrap(), "turn\n");
}

#[test]
fn a_waived_change_is_never_shown_as_verified() {
    let desktop = Desktop::start();
    let failing = (".agents/config.toml", "[ci]\ncommand = 'test ! -f greeting.txt'\n");
    let project = project::with_builder(&desktop, r#"echo "try $NODGATE_ROUND" > greeting.txt"#, &[failing]);
    let window = project::run(&desktop, &project);
    window.press("Inbox");
    window.choose_item("Write the greeting");
    window.press("Let it through…");
    window.fill("Why may it go ahead?", "The check is broken");
    // Here and below the events come before the reply, as they can on a slow machine.
    window.hold_reply("task/waive");
    window.press("Let it through");
    window.see_count("[role=dialog]", 0);
    window.release_reply();

    window.see_in("article", "Not verified");
    window.see_in("article", "Your reason: The check is broken");
    assert!(!window.text("article").contains("passed"));
    window.hold_reply("item/approve");
    window.press("Approve");
    window.choose_item("Approved");
    window.release_reply();
    window.see("Approved “Write the greeting”");
    window.see_in("article", "Approved without being verified");
}

#[test]
fn trying_a_change_serves_it_opens_the_browser_and_can_be_stopped() {
    let desktop = Desktop::start();
    desktop.install("xdg-open", r#"printf %s "$1" > "$HOME/opening"; mv "$HOME/opening" "$HOME/opened""#);
    let project = project::with_builder(&desktop, "echo 'Hello, visitor' > index.html", &[]);
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");
    window.press("Try it");
    let settings = || fs::read_to_string(project.join(".agents/config.toml")).unwrap_or_default();
    window.fill("Preview command", "pyhton3 -m http.server");
    window.press("Start and open");
    window.see_in("[role=dialog]", "Nothing of yours was changed.");
    assert_eq!(settings(), "");
    window.fill("Preview command", "python3 -m http.server --bind 127.0.0.1 $PORT");
    window.press("Start and open");

    let address = eventually("the browser is opened", || fs::read_to_string(desktop.path("opened")));
    window.see(&format!("Running at {address}"));
    let host = address.trim_start_matches("http://").trim_end_matches('/');
    let (mut connection, mut page) = (TcpStream::connect(host).unwrap(), String::new());
    connection.write_all(b"GET / HTTP/1.0\r\n\r\n").unwrap();
    connection.read_to_string(&mut page).unwrap();
    assert!(page.ends_with("Hello, visitor\n"), "{page}");
    assert!(!project.join("index.html").exists());
    assert!(settings().contains("python3 -m http.server"));

    window.press("Stop trying");
    eventually("it has stopped", || TcpStream::connect(host).err().ok_or("it still serves"));

    window.press("Try it");
    window.press("Start and open");
    window.see("Running at");
    desktop.nodgate(&project, &["daemon", "stop"]);
    window.see_gone("article", "Running at");
}

#[test]
fn a_report_is_formatted_and_its_markup_does_nothing() {
    let desktop = Desktop::start();
    let build = "REPORT='Use **queues**. <img src=x> [More](https://example.com/queues)'";
    let project = project::with_builder(&desktop, build, &[]);
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");

    window.see_in("[aria-label=Report] strong", "queues");
    window.see_in("[aria-label=Report]", "<img src=x> More (https://example.com/queues)");
    assert_eq!(window.count("[aria-label=Report] :is(img, a)"), 0);
    window.see("Save report");
}

#[test]
fn a_saved_patch_applies_to_the_project() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "echo hello > greeting.txt", &[]);
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");
    window.press("Save as a file");
    desktop.save_as(&desktop.path("kept.patch"));
    window.see("kept.patch");
    desktop.git(&project, &["apply", "../kept.patch"]);
    assert_eq!(fs::read_to_string(project.join("greeting.txt")).unwrap(), "hello\n");
}

#[test]
fn the_diagnostic_report_is_saved_from_settings_and_names_no_project() {
    let desktop = Desktop::start();
    let window = desktop.open_folder(&project::with_builder(&desktop, "true", &[]));
    window.press("Settings");
    window.see("Private copies");
    window.press("Save a diagnostic report");
    desktop.save_as(&desktop.path("report.txt"));
    window.see("report.txt");
    let report = fs::read_to_string(desktop.path("report.txt")).unwrap();
    assert!(report.contains("Background service: running") && !report.contains("greeter"), "{report}");
}
