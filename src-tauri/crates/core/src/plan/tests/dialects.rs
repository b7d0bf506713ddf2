//! Kiro's and OpenSpec's plans are read and written as those tools mean them.

use nodgate_protocol::PlanEdit;
use nodgate_protocol::PlanStatus::{Blocked, Done, Dropped};

use super::*;
use crate::plan::{edit, mark, mark_tasks, select};

const HEADED: &str = "\
# Tasks

## Task 1: Storage
- [x] 1.1 Add the table
- [ ]* 1.2 Fuzz it

## Task 2: Screens
- [x] 2.1 List shelves
- [ ] 2.2 Edit one
- [ ] looks right
";

#[test]
fn a_tilde_means_what_the_files_own_tool_means() {
    reads("- [x] 1. Dig\n- [~] 2. Sow\n- [~]* Label\n", &["1 Done", "2 Todo", "_ Todo"]);
    reads("## 1. Storage\n\n- [~] 1.1 Add the table\n", &["1.1 Todo"]);
    reads("- [~] Task: Sow\n", &["_ Wip"]);
    reads("- [~] T001 Sow\n", &["T001 Dropped"]);
}

#[test]
fn a_dropped_task_is_never_written_as_one_that_kiro_would_queue() {
    assert_eq!(mark("- [ ] 1. Sow\n", 1, Dropped, None).unwrap(), "- [ ] 1. Sow `cc:withdrawn`\n");
    assert_eq!(mark("- [ ] T001 Sow\n", 1, Dropped, None).unwrap(), "- [~] T001 Sow\n");
}

#[test]
fn numbered_boxes_under_a_task_heading_are_its_parts() {
    reads(HEADED, &["1 Done", "1.1 Done", "1.2 Todo", "2 Todo", "2.1 Done", "2.2 Todo"]);
    let plan = plan(HEADED);
    assert_eq!((plan.phases.len(), plan.problems.len()), (1, 0));
    let selected = select(&plan, None).unwrap();
    assert_eq!(selected.iter().map(|task| task.id.as_str()).collect::<Vec<_>>(), ["2.2"]);
    reads("## Task 1: Storage\n**Status:** done\n- [ ] 1.1 Add the table\n", &["1 Done"]);
}

#[test]
fn a_task_heading_follows_its_parts_and_gains_no_status_line() {
    let done = HEADED.replace("[ ] 2.2", "[x] 2.2");
    assert_eq!(mark_tasks(HEADED, &[("2.2".into(), Done, None)]).unwrap(), done);
    assert_eq!(mark(HEADED, 7, Done, None).unwrap(), done);
    assert_eq!(mark(HEADED, 9, Done, None).unwrap(), done);
    assert_eq!(plan(&mark(HEADED, 9, Blocked, None).unwrap()).tasks[5].status, Blocked);
    assert_eq!(plan(&edit(HEADED, &PlanEdit::DeleteTask { line: 9 }).unwrap().text).tasks[3].status, Done);
}

#[test]
fn a_task_that_the_waves_place_is_not_moved_to_no_effect() {
    let text = format!("{KIRO}\n```json\n{}\n```\n", r#"{"waves": [{"tasks": ["1.2"]}]}"#);
    let moved = |line| edit(&text, &PlanEdit::MoveTask { line, up: false });
    assert!(moved(3).err().unwrap().message.to_string().contains("waves"));
    assert!(moved(9).is_ok());
}
