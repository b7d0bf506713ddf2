//! Planning, building and evaluating, each by itself.

use super::*;

/// Code for a reviewer that finds a slip in `note.txt` for as long as it is there.
const FINDS_A_SLIP: &str = r#"! grep -q teh note.txt || say '{"verdict": "REQUEST_CHANGES", "gaps": [{"severity": "major", '\
'"location": "note.txt:1", "issue": "A typo.", "category": "mistake", "confidence": 9, "fix_lines": 1, "reversible": true}]}'"#;
const MENDS_IT: &str = "perl -pi -e s/teh/the/ note.txt";

#[test]
fn a_build_lands_only_once_it_has_been_evaluated() {
    let project = project("");
    assert_eq!(project.nodgate("run --only build").exits(2).error().0, "nothing_to_do");
    project.nodgate(&format!("run note --only plan {UNATTENDED}")).exits(0);
    assert!(project.read(".agents/tasks/task-001/contract-r1.md").contains("- [ ] A note"));
    let tip = project.git("rev-parse HEAD");

    project.builder("echo teh note > note.txt");
    let built = project.nodgate(&format!("run --only build {UNATTENDED}")).exits(0);
    assert_eq!(project.purposes(), "planner challenger builder");
    assert!(project.prompt("builder-task-002-1").contains("It exists"));
    let item = built.json["tasks"][0]["item"].as_str().unwrap();
    project.nodgate(&format!("undo {item}")).exits(1);
    project.nodgate(&format!("approve {item}")).exits(0);
    assert_eq!(project.git("rev-parse HEAD"), tip);

    project.part("adversarial", FINDS_A_SLIP);
    project.builder(MENDS_IT);
    project.nodgate(&format!("run --only evaluate --contract task-002 {UNATTENDED}")).exits(0);
    assert!(project.prompt("evaluator-task-003-1").contains("+teh note"));
    assert_eq!((project.read("note.txt"), project.git("rev-parse HEAD~")), ("the note\n".into(), tip));
}

#[test]
fn evaluating_a_commit_offers_the_small_fixes_and_they_can_be_undone() {
    let project = project("");
    project.commit(&[("note.txt", "teh note\n")]);
    project.part("adversarial", FINDS_A_SLIP);
    project.builder(MENDS_IT);
    project.nodgate("run --only evaluate --external-policy allow").exits(3);
    let item = project.item("task-001");
    assert_eq!(project.read("note.txt"), "teh note\n");
    project.approve("task-001").exits(0);
    assert_eq!(project.git("show HEAD:note.txt"), "the note");
    project.nodgate(&format!("undo {item}")).exits(0);
    assert_eq!(project.git("show HEAD:note.txt"), "teh note");

    project.nodgate(&format!("run --only evaluate --no-commit {UNATTENDED}")).exits(0);
    assert_eq!([project.read("note.txt"), project.git("show HEAD:note.txt")], ["the note\n", "teh note"]);
}

#[test]
fn a_fix_to_uncommitted_edits_joins_them_and_no_later_run_gets_them() {
    let project = project("");
    let tip = project.git("rev-parse HEAD");
    project.write("note.txt", "teh note\n");
    project.write("other.txt", "Mine\n");
    project.part("adversarial", FINDS_A_SLIP);
    project.builder(MENDS_IT);
    project.nodgate(&format!("run --only evaluate {UNATTENDED}")).exits(0);
    assert_eq!([project.read("note.txt"), project.read("other.txt")], ["the note\n", "Mine\n"]);
    assert_eq!(project.git("rev-parse HEAD"), tip);

    project.builder("ls > listing.txt");
    project.nodgate(&format!("run list --no-commit {UNATTENDED}")).exits(0);
    assert!(!project.read("listing.txt").contains("other.txt"));
}

#[test]
fn work_that_falls_short_or_lies_in_the_past_gets_a_verdict_and_no_builder() {
    let project = project("");
    project.commit(&[("note.txt", "teh note\n")]);
    project.part("evaluator", LOW_AT_FIRST);
    project.nodgate(&format!("run --only evaluate {UNATTENDED}")).exits(1);
    assert_eq!(project.purposes(), "evaluator");

    project.commit(&[("later.txt", "")]);
    project.part("evaluator", "");
    project.part("adversarial", FINDS_A_SLIP);
    project.nodgate(&format!("run --only evaluate --commits HEAD~ {UNATTENDED}")).exits(1);
    assert_eq!(project.json("tasks/task-002/evaluation-r1.json")["feedback"], json!(["A typo."]));
    assert!(!project.purposes().contains("builder"));
}
