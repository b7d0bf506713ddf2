//! A task has one conversation, whether it is working, blocked or proposed, and no state of it is a dead end.

use std::fs;

use crate::desktop::Desktop;
use crate::{access, project};

const TALK: &str = "[aria-label=Conversation] > div";

#[test]
fn a_task_is_unblocked_answered_and_sent_back_from_its_conversation() {
    let desktop = Desktop::start();
    let build = r#"case "$PROMPT" in
        *"Drop the extra"*) rm extra.txt; sed -i 's/^40$/forty/' story.txt ;;
        *"In French"*) echo salut > greeting.txt; echo more > extra.txt; sed -i 's/^5$/five/' story.txt ;;
        *"Be brave"*) echo '{"status": "question", "question": "Which language?"}'; exit ;;
        *) echo "Too scared"; exit 7 ;;
    esac"#;
    let story: String = (1..=90).map(|line| format!("{line}\n")).collect();
    let window = project::run(&desktop, &project::with_builder(&desktop, build, &[("story.txt", &story)]));
    window.choose("Write the greeting");
    window.see_in(TALK, "The agent did not finish");
    window.see_in("[aria-label=Transcript]", "Too scared");
    access::passes_axe(&window);
    window.fill("Your note", "Be brave");
    window.press("Send and try again");

    window.see_in(TALK, "Task 1 to You: Which language?");
    window.fill("Your note", "In French");
    window.press("Send the answer");
    window.see_in(TALK, "Version 1");
    window.fill("Your note", "Drop the extra");
    window.press("Ask for changes");
    window.see_in(TALK, "Version 2");

    window.press("Review 1 change");
    window.see_in("article", "Version 2. You asked: Drop the extra");
    window.see_in("article", "it leaves 1 file alone: extra.txt");
    window.see_at_end("forty");
    window.see_in("article", "Same as in the last version");
    assert!(!window.text("article").contains("five"));
    window.see_in("article", "From line 37");
    window.click("//*[@role='link'][.='Show more of the file']");
    window.see_count("button[aria-label='Comment on old and new line 34, 34']", 1);
}

#[test]
fn a_blocked_task_in_the_inbox_has_the_builders_account_and_takes_a_note() {
    let desktop = Desktop::start();
    let build = r#"case "$PROMPT" in *"Name it greeting.txt"*) echo hello > greeting.txt ;; *) echo "$NODGATE_ROUND" > wrong.txt ;; esac"#;
    let check = (".agents/config.toml", "[ci]\ncommand = 'test ! -e wrong.txt || test -e greeting.txt'\n");
    let window = project::run(&desktop, &project::with_builder(&desktop, build, &[check]));
    window.see_in("[role=tree]", "Blocked");
    window.press("Inbox");
    window.see_in("article", "What the agent says Built.");
    window.fill("Your note", "Name it greeting.txt");
    window.press("Try again");
    window.see("Review this change");
}

#[test]
fn an_ignored_file_in_the_way_is_moved_aside_with_one_button() {
    let desktop = Desktop::start();
    let folder = project::with_builder(&desktop, "echo hello > greeting.txt", &[]);
    let window = project::run(&desktop, &folder);
    window.press("Review 1 change");
    desktop.write("greeter/.git/info/exclude", "/greeting.txt\n");
    desktop.write("greeter/greeting.txt", "mine\n");
    window.press("Approve");
    window.press("Move 1 file aside and approve");
    window.see("Approved “Write the greeting”");
    assert_eq!(fs::read_to_string(folder.join("moved-aside-1/files/greeting.txt")).unwrap(), "mine\n");
}

#[test]
fn a_project_whose_folder_has_moved_offers_to_find_it() {
    let desktop = Desktop::start();
    let folder = project::with_builder(&desktop, "true", &[]);
    let window = desktop.open_folder(&folder);
    window.press("Plan");
    window.see("Write the greeting");
    window.press("Inbox");
    fs::create_dir(desktop.path("far")).unwrap();
    fs::rename(&folder, desktop.path("far/elsewhere")).unwrap();
    window.press("Plan");
    window.press("Find the folder…");
    desktop.pick_folder(&desktop.path("far/elsewhere"));
    window.see_in("nav", "elsewhere");
    window.see_in("[role=tree]", "Write the greeting");
}
