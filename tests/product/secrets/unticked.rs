//! What the person unticks, or adds later, stays from agents until they say otherwise.

use serde_json::{Value, json};

use super::{AUTO, LOOKS, saw};
use crate::project::Project;

const LIST: &str = "first MARKER\nsecond MARKER\nthird MARKER\n";

fn with_list(tasks: &str) -> Project {
    let project = Project::new(tasks);
    project.commit(&[("list.txt", LIST)]);
    project.builder(LOOKS);
    project
}

/// Runs one task to its end, with these flags for its sheet, which is returned.
#[track_caller]
fn run(project: &Project, task: &str, choices: &str) -> Value {
    let run = project.nodgate(&format!("work {task} --approve auto")).exits(3).json["run"].take();
    let sheet = project.detail("-")["sheet"].take();
    project.nodgate(format!("approve {} {choices}", project.item("-")).trim()).exits(0);
    project.nodgate(&format!("wait {}", run.as_str().unwrap())).exits(0);
    sheet
}

#[test]
fn it_stays_unticked_in_later_runs_until_it_is_ticked() {
    let project = with_list("1 2 3 4");
    run(&project, "1", "--exclude list.txt");
    project.kill_daemon();
    project.nodgate(&format!("work 2 {AUTO}")).exits(0);
    assert!(!saw(&project, "2").contains("MARKER"));
    assert_eq!(run(&project, "3", "--include list.txt")["excluded"], json!(["list.txt"]));
    assert_eq!(run(&project, "4", "")["excluded"], json!([]));
    assert!(saw(&project, "4").contains("MARKER"));
}

#[test]
fn a_grant_that_was_remembered_earlier_does_not_tick_it_again() {
    let project = with_list("1 2 3");
    run(&project, "1", "--remember");
    project.check("test -e README.md");
    run(&project, "2", "--exclude list.txt");
    project.check("true");
    run(&project, "3", "");
    assert!(!saw(&project, "3").contains("MARKER"));
}

#[test]
fn it_stays_unticked_when_it_is_renamed_copied_or_edited_under_another_name() {
    let project = with_list("1 2");
    run(&project, "1", "--exclude list.txt --remember");
    std::fs::rename(project.repo.join("list.txt"), project.repo.join("renamed.txt")).unwrap();
    assert_eq!(project.nodgate("git save").exits(0).json["doubtful"][0]["path"], "renamed.txt");
    project.nodgate("git save --include renamed.txt").exits(0);
    project.commit(&[("old/copy.md", &format!("{LIST}fourth\n")), ("other.txt", "Something else.\n")]);
    let sheet = run(&project, "2", "");
    assert_eq!(sheet["excluded"], json!(["list.txt", "old/copy.md", "renamed.txt"]));
    assert!(!saw(&project, "2").contains("MARKER") && saw(&project, "2").contains("Something else."));
}

#[test]
fn records_of_people_start_unticked_and_once_ticked_stay_so() {
    let project = with_list("1 2 3");
    project.commit(&[("export.csv", "name,email\nA,a@example.com\n"), ("rates.csv", "code,rate\nEUR,1\n")]);
    project.nodgate(&format!("work 1 {AUTO}")).exits(0);
    assert!(!saw(&project, "1").contains("a@example.com") && saw(&project, "1").contains("EUR,1"));
    run(&project, "2", "--include export.csv");
    project.commit(&[("export.csv", "name,email\nA,a@example.com\nB,b@example.com\n")]);
    assert_eq!(run(&project, "3", "")["excluded"], json!([]));
}

/// A run whose first and second tasks each wait for a signal of their own number.
fn under_way() -> Project {
    let project = with_list("1 2:1 3:2");
    project.builder(&format!("[ $NODGATE_TASK = 3 ] || wait_for $NODGATE_TASK; {LOOKS}"));
    project.nodgate(&format!("work all {AUTO} --detach")).exits(0);
    project.await_call("builder 1 1");
    project
}

#[test]
fn a_file_that_is_added_in_mid_run_is_shared_only_once_the_person_says_so() {
    let project = under_way();
    project.write("diary.txt", "DIARY-TEXT\n");
    project.nodgate("git save").exits(0);
    project.signal("1");
    project.await_call("builder 2 1");
    let notices = project.nodgate("inbox --type files.added").exits(0).json["items"].take();
    assert_eq!(notices.as_array().unwrap().len(), 1);
    project.nodgate(&format!("approve {}", notices[0]["id"].as_str().unwrap())).exits(0);
    project.signal("2");
    project.nodgate("wait r1").exits(0);
    assert!(!saw(&project, "2").contains("DIARY-TEXT") && saw(&project, "2").contains("done"));
    assert!(saw(&project, "3").contains("DIARY-TEXT"));
}

#[test]
fn a_cursorignore_that_is_written_in_mid_turn_applies_at_once_and_costs_no_work() {
    let project = with_list("1");
    project.builder(&format!(
        "if [ ! -e early.txt ]; then echo kept > early.txt; touch \"$SIGNALS/begun\"; wait_for never; fi; {LOOKS}"
    ));
    project.nodgate(&format!("work all {AUTO} --detach")).exits(0);
    crate::project::eventually("it has begun", || project.signals.join("begun").exists());
    project.write(".cursorignore", "list.txt\n");
    project.nodgate("wait r1").exits(0);
    assert!(saw(&project, "1").contains("kept") && !saw(&project, "1").contains("MARKER"));
    assert_eq!(project.read("early.txt"), "kept\n");
}
