//! From a typed sentence to an approved commit, and the other ways in which a wish can go.

use std::fs;
use std::path::PathBuf;

use crate::desktop::Desktop;
use crate::driver::{Window, eventually};
use crate::pipeline::{self, DRAFTS, LOW_AT_FIRST};
use crate::{access, project};

const RACE: &str = r#"[ "$NODGATE_ROUND" != 2 ] || say '{"verdict": "REQUEST_CHANGES", "gaps": [{"severity": "major",
  "location": "note.txt:1", "issue": "Anyone can read the note.", "category": "security", "confidence": 8}]}'"#;

/// Opens the dialog in a project with no plan. `parts` are purposes with their code.
fn describe(desktop: &Desktop, parts: &[(&str, &str)]) -> (Window, PathBuf) {
    desktop.write("signals/builder.sh", "echo \"Round $NODGATE_ROUND\" > note.txt");
    for (purpose, code) in parts {
        desktop.write(&format!("signals/{purpose}.sh"), &code.replace('\n', " "));
    }
    desktop.write("nodgate/config.toml", &pipeline::worker(&desktop.path("signals")));
    let files =
        [(".agents/config.toml", "[ci]\ncommand = 'test -e note.txt'\n"), (".agents/vision.md", "A note.")];
    let project = desktop.repository("notes", &files);
    let window = desktop.open_folder(&project);
    window.press("Ask");
    window.press("Other ways…");
    (window, project)
}

fn start(window: &Window) {
    window.press("Start");
    project::agree(window);
    window.see("Rounds");
}

#[test]
fn a_typed_sentence_becomes_an_edited_contract_and_an_approved_commit() {
    let desktop = Desktop::start();
    let parts = [("evaluator", LOW_AT_FIRST), ("adversarial", RACE), ("cross_model", RACE)];
    let (window, project) = describe(&desktop, &parts);
    window.fill("Your wish", "Leave a note for visitors");
    start(&window);

    window.see("This run needs you");
    window.press("See what it asks");
    window.see_in("article", "Visitors can read a note.");
    window.see_in("article header", "Task 001");
    window.press("Edit");
    window.fill("It is done when", "It reads ../../keys");
    window.press("Accept");
    window.see_in("[role=alert]", "outside the repository");
    window.fill("It is done when", "It rhymes");
    window.press("Accept");

    window.see_in("article", "Found twice");
    window.press("Fix 1 finding");
    window.see_in("article", "Further review passed");
    window.see_in("article", "Same AI company as the builder");
    let prompt = fs::read_to_string(desktop.path("signals/prompt-builder-task-001-3")).unwrap();
    assert!(prompt.contains("It rhymes") && prompt.contains("Anyone can read the note."), "{prompt}");

    window.press("Open the task");
    window.press("Rounds");
    window.see("Good enough");
    window.click("//button[contains(., 'Not good enough yet')]");
    window.see("Breaks login.");
    window.press("Details");
    window.see("3.00 out of 5");
    window.press("Review 1 change");
    window.press("Approve");
    eventually("it lands", || {
        let subject = desktop.git(&project, &["log", "-1", "--format=%s"]);
        (subject == "Leave a note for visitors").then_some(()).ok_or(subject)
    });
    assert_eq!(desktop.git(&project, &["show", "HEAD:note.txt"]), "Round 3");
    window.choose_item("Accepted");
    window.see_in("article", "It rhymes");
}

#[test]
fn edits_to_a_contract_outlast_a_reload_and_go_to_the_planner_and_ending_the_run_is_asked_for() {
    let desktop = Desktop::start();
    let (window, _) = describe(&desktop, &[]);
    window.fill("Your wish", "Leave a note");
    start(&window);
    window.press("See what it asks");
    window.press("Edit");
    window.fill("It is done when", "It rhymes");
    window.reload();
    window.see("Inbox");
    window.press("Inbox");
    window.see_field("It is done when", "It rhymes");
    access::passes_axe(&window);

    window.press("Discard my edits");
    window.see_in("article", "It exists");
    window.press("Restore my typing");
    window.press("Ask for changes");
    window.fill("What should change", "Make it shorter");
    window.press("Send to the planner");
    eventually("the planner is told both", || {
        let prompts = fs::read_dir(desktop.path("signals")).unwrap().flatten();
        let mut texts = prompts.filter_map(|entry| fs::read_to_string(entry.path()).ok());
        texts.find(|text| text.contains("Make it shorter") && text.contains("It rhymes")).ok_or("not yet")
    });

    window.press("End the run…");
    window.see_in("[role=dialog]", "Nothing is built from this agreement");
    window.press("End the run");
    window.see("Nothing is running");
}

#[test]
fn under_automatic_approval_a_wish_is_still_asked_about_and_its_tasks_go_into_the_open_plan() {
    let desktop = Desktop::start();
    let (window, project) = describe(&desktop, &[("planner", DRAFTS)]);
    window.press("Cancel");
    window.press("Plan");
    window.press("New plan");
    window.press("Plan: Plans.md");
    window.choose("New plan");
    window.fill("Name", "Bakery");
    window.press("Create");
    window.see_in("main header", "plans/bakery.md");
    window.press("Run options");
    window.tick("Automatic");
    window.press("Use these");
    window.press("Ask");
    window.press("Other ways…");
    window.fill("Your wish", "Sell bread online");
    start(&window);

    window.press("See what it asks");
    window.see_in("article", "For the end of plans/bakery.md");
    window.press("Keep 3 tasks");
    eventually("the open plan has them", || {
        let plan = fs::read_to_string(project.join("plans/bakery.md")).unwrap();
        plan.contains("Add paying").then_some(()).ok_or(plan)
    });
    assert!(!fs::read_to_string(project.join("Plans.md")).unwrap().contains("Add paying"));
}

#[test]
fn a_larger_wish_is_shown_on_the_plan_as_changes_to_keep_or_discard() {
    let desktop = Desktop::start();
    let (window, project) = describe(&desktop, &[("planner", DRAFTS)]);
    window.fill("Your wish", "Sell bread online");
    start(&window);
    window.press("Plan");
    window.see_in("ins", "Add a basket");
    window.tick("Add coupons");
    window.see_in("del", "Add coupons");
    window.press("Keep 2 tasks");
    window.see_in("[role=tree]", "Add paying");
    let plan = fs::read_to_string(project.join("Plans.md")).unwrap();
    assert!(plan.contains("Add paying") && !plan.contains("coupons"), "{plan}");
}

#[test]
fn a_session_says_why_it_ended_and_its_lessons_can_be_edited() {
    let desktop = Desktop::start();
    let strategist =
        r#"[ -e note.txt ] || say '{"requirement": "Write the note"}'; say '{"vision_complete": true}'"#;
    let reflector = r#"say '{"lessons": ["Keep notes short."], "vision": "on_course"}'"#;
    let (window, project) = describe(&desktop, &[("strategist", strategist), ("reflector", reflector)]);
    window.tick("Work towards the long-term goals");
    start(&window);
    window.see("The vision is complete.");

    window.press("Settings");
    window.press("This project");
    window.see("Lessons");
    let lessons = || fs::read_to_string(project.join(".agents/reflection.md")).unwrap();
    assert_eq!(lessons(), "- Keep notes short.\n");
    window.see_field("Lessons", &lessons());
    window.fill("Lessons", "Sign each note.");
    window.press("Save the lessons");
    eventually("they are saved", || (lessons() == "Sign each note.").then_some(()).ok_or_else(lessons));
}

#[test]
fn a_contract_that_was_only_built_is_evaluated_from_the_inbox_and_then_lands() {
    let desktop = Desktop::start();
    let (window, project) = describe(&desktop, &[]);
    desktop.nodgate(&project, &["run", "Leave a note", "--only", "plan", "--external-policy", "allow"]);
    window.tick("Build what was last agreed");
    window.press("Start");
    window.press("Share and start");
    window.see("Built, and not yet evaluated");
    window.press("Inbox");
    window.choose_item("Built, and not yet evaluated");
    window.press("Have it reviewed");
    window.press("Share and start");
    window.press("Review 1 change");
    window.press("Approve");
    window.see("Approved “Leave a note”");
    assert_eq!(desktop.git(&project, &["show", "HEAD:note.txt"]), "Round 1");
}

#[test]
fn autonomous_work_that_is_switched_off_is_switched_on_with_a_button() {
    let desktop = Desktop::start();
    let (window, project) = describe(&desktop, &[("strategist", r#"say '{"vision_complete": true}'"#)]);
    let settings = project.join(".agents/config.toml");
    fs::write(&settings, "[autonomous]\nenabled = false\n").unwrap();
    window.tick("Work towards the long-term goals");
    window.press("Start");
    window.press("Switch on and start");
    project::agree(&window);
    window.see("The vision is complete.");
    assert_eq!(fs::read_to_string(settings).unwrap(), "[autonomous]\nenabled = true\n");
}
