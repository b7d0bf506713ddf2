//! Team mode: the opening questions, what is said to a task, and the report.

use std::fs;

use crate::desktop::Desktop;
use crate::project;

const PLAN: &str = "\
| Task | Description | DoD | Depends | Status |
|---|---|---|---|---|
| 1 | Lay the floor | It is flat | - | cc:TODO |
| 2 | Raise the wall [needs-spike] | It stands | 1 | cc:TODO |
| 3 | Plant the tree [Optional] | It grows | - | cc:TODO |
";

#[test]
fn the_opening_questions_narrow_a_run_and_its_report_says_what_remains() {
    let desktop = Desktop::start();
    let build = r#"[ $NODGATE_ROLE != builder ] || echo "$NODGATE_TASK" >> "$SIGNALS/turns"; echo done > "part-$NODGATE_TASK.txt""#;
    let check = (".agents/config.toml", "[ci]\ncommand = 'test ! -e broken'\n");
    let project = project::with_builder(&desktop, build, &[("Plans.md", PLAN), check]);
    let window = desktop.open_folder(&project);
    window.press("Plan");
    window.press("Run options");
    window.tick("Automatic");
    window.press("Use these");
    window.press("Run");
    window.press("Show everything");

    window.see_in("[aria-label=Order]", "Stage 2 2 Raise the wall");
    window.see_in("[aria-label=Order]", "Plant the tree");
    window.tick("Only what is required");
    window.click("//label[starts-with(., 'Task 2: Raise the wall')]");
    window.see_gone("[aria-label=Order]", "Plant the tree");
    project::agree(&window);
    window.see_in("main header", "Finished");
    assert_eq!(fs::read_to_string(desktop.path("signals/turns")).unwrap(), "1\n2\n");

    window.click("//nav//*[.='Inbox']");
    window.choose_item("2 of 2");
    window.press("Show the report");
    window.see("2 of 2 tasks done");
    window.see("Passed with everything in");
    window.see_in("[aria-label=Landed]", "Lay the floor Evidence for 0 of 1 with tester");
    window.see_in("[aria-label=Remaining]", "Plant the tree");
    window.see_in("[aria-label=Agents]", "tester");

    window.press("Watch a command");
    window.fill("Command", "ls missing-file");
    window.press("Start the job");
    window.click("//nav//*[.='Inbox']");
    window.choose_item("Add task 2.fix?");
    window.see_in("article", "No such file");
    window.press("Add the task and run it");
    window.see_in("main header", "History");
    assert!(fs::read_to_string(project.join("Plans.md")).unwrap().contains("| 2.fix |"));
}

#[test]
fn a_note_and_the_answer_to_its_question_reach_the_builder() {
    let desktop = Desktop::start();
    let build = r#"until [ -e "$SIGNALS/go" ]; do sleep 0.1; done
        case "$PROMPT" in *"In French"*) echo "$PROMPT" > "$SIGNALS/prompt"; echo salut > greeting.txt ;;
        *) echo '{"status": "question", "question": "Which language?"}'; exit ;; esac"#;
    let window = project::run(&desktop, &project::with_builder(&desktop, build, &[]));
    window.choose("Write the greeting");
    window.fill("Your note", "Keep it short");
    window.press("Send");
    window.press("How it is worked on");
    window.see_in("aside", "You to Task 1: Keep it short");
    window.see_in("aside", "It may be sent back 3 times.");

    desktop.write("signals/go", "");
    window.click("//nav//*[.='Inbox']");
    window.choose_item("Which language?");
    window.fill("Your answer", "In French");
    window.press("Send the answer");
    window.see("Review this change");
    assert!(fs::read_to_string(desktop.path("signals/prompt")).unwrap().contains("Keep it short"));
}

#[test]
fn a_remembered_grant_leaves_only_the_questions_and_a_blocked_task_can_be_marked_done() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "exit 7", &[("Plans.md", PLAN)]);
    let window = project::ask_to_run(&desktop, &project);
    window.tick("Remember for this project");
    project::agree(&window);
    window.choose("Lay the floor");
    window.press("Mark done");
    window.press("Mark it done");
    window.see_in("aside", "Done");

    window.see("Partly done");
    window.click("//nav//*[.='Plan']");
    window.press("Run");
    window.see("The consent that you asked to be remembered covers this run.");
    window.see("Look into these first?");
    assert!(!window.text("article").contains("Who receives it"));
    window.press("Start");
    window.see("Timeline");
}

#[test]
fn a_review_of_existing_work_has_nothing_to_decide() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "true", &[]);
    fs::write(project.join("greeting.txt"), "hello\n").unwrap();
    let window = desktop.open_folder(&project);
    window.press("Plan");
    window.press("Run options");
    window.tick("Only review existing work, and build nothing");
    window.press("Use these");
    window.press("Review");
    project::agree(&window);
    window.see_in("main header", "Finished");
    window.click("//nav//*[.='Inbox']");
    window.choose_item("Reviewed and approved");
    window.see_in("article", "There is nothing to decide.");
    assert_eq!(window.text("article footer"), "Mark as read");
}
