//! What each edit writes.

use nodgate_protocol::PlanEdit::{self, *};

use super::*;
use crate::plan::{edit, new_plan, with_unused_ids};

#[track_caller]
fn edited(text: &str, change: PlanEdit) -> String {
    edit(text, &change).unwrap_or_else(|refusal| panic!("{change:?}: {refusal}")).text
}

/// The lines that an edit writes.
#[track_caller]
fn written(text: &str, change: PlanEdit) -> String {
    changed(text, &edited(text, change)).1.join("\n").trim_matches('\n').to_owned()
}

fn line(text: &str, task: usize) -> u32 {
    plan(text).tasks[task].line
}

#[test]
fn a_new_task_looks_like_its_neighbours() {
    let added = KINDS
        .map(|text| written(text, AddTask { phase: Some(plan(text).phases[0].line), title: "Rest".into() }));
    let expected = [
        "| 1.3 | Rest | - | - | cc:TODO |",
        "- [ ] T003: Rest `cc:TODO`",
        "### 1.3：Rest `cc:TODO`",
        "## Task 4: Rest",
        "- [ ] T007 Rest",
        "- [ ] 4. Rest",
    ];
    assert_eq!(added, expected);
}

#[test]
fn a_plan_can_be_built_from_nothing() {
    let mut text = new_plan();
    for change in [
        AddTask { phase: None, title: "Dig".into() },
        AddPhase { title: "Crops".into() },
        AddTask { phase: None, title: "Sow".into() },
        SetDepends { line: 13, on: vec!["1.1".into()] },
        SetDoneWhen { line: 13, done_when: "Rows | marked\nand watered".into() },
        RenamePhase { line: 3, title: "Phase 1: Beds".into() },
    ] {
        text = edited(&text, change);
    }
    let head = "| Task | Content | DoD | Depends | Status |\n|------|---------|-----|---------|--------|";
    let expected = format!(
        "# Plan\n\n## Phase 1: Beds\n\n{head}\n| 1.1 | Dig | - | - | cc:TODO |\n\n## Phase 2: Crops\n\n{head}\n\
         | 2.1 | Sow | Rows \\| marked<br>and watered | 1.1 | cc:TODO |\n"
    );
    assert_eq!(text, expected);
    reads(&edited("", AddTask { phase: None, title: "Dig".into() }), &["1 Todo"]);
}

#[test]
fn a_title_is_replaced_and_its_tags_and_padding_stay() {
    let row = written(TABLES, SetTitle { line: 7, title: "Dig deep".into() });
    assert_eq!(row, "| 1.1  | Dig deep [tdd:required] | Four beds | - | cc:done [0a1b2c3] |");
}

#[test]
fn dependencies_are_written_in_the_files_own_form() {
    let set = |text, task, on: &[&str]| {
        written(
            text,
            SetDepends { line: line(text, task), on: on.iter().map(|key| key.to_string()).collect() },
        )
    };
    assert_eq!(set(TABLES, 1, &[]), "| 1.2  | Lay the paths | Dry feet | - | cc:TODO |");
    assert_eq!(set(TABLES, 2, &["1.2", "1.1"]), "| 2.1 | Sow beans (depends on 1.1, 1.2) | cc:TODO |");
    assert_eq!(set(CHECKLIST, 2, &["T002"]), "- [ ] 🔴 Fit the sink `cc:TODO` depends:T002");
    assert_eq!(set(TASK_LIST, 2, &["1", "2"]), "**Blocked by:** Task 1, Task 2");
    assert_eq!(set(SPEC_KIT, 4, &[]), "- [ ] T005 Time it");
    let sink = plan(CHECKLIST).tasks[2].key.clone();
    assert_eq!(
        set(CHECKLIST, 3, &[&sink]),
        "- [ ] 🔴 T003: Fit the sink `cc:TODO`\n- [ ] Tile the wall depends:T003"
    );
}

#[test]
fn a_list_in_brackets_keeps_them() {
    let text = "### T1: Mow\n### T2: Rake\n### T3: Burn\n```yaml\ndepends_on: [T1]\n```\n";
    let listing = |on: &[&str]| SetDepends { line: 3, on: on.iter().map(|id| (*id).into()).collect() };
    assert_eq!(written(text, listing(&["T1", "T2"])), "depends_on: [T1, T2]");
    assert_eq!(written(text, listing(&[])), "depends_on: []");
}

#[test]
fn a_dependency_that_would_close_a_cycle_is_refused() {
    let refusal = edit(TASK_LIST, &SetDepends { line: 3, on: vec!["2".into()] }).err().unwrap();
    assert!(refusal.message.to_string().ends_with("1 → 2 → 1."), "{refusal}");
}

#[test]
fn deleting_a_task_takes_it_out_of_other_tasks_dependencies() {
    reads(&edited(TASK_LIST, DeleteTask { line: 3 }), &["2 Todo", "3 Todo"]);
    reads(&edited(KIRO, DeleteTask { line: 3 }), &["2 Wip", "3 Todo"]);
    let without_beds = edited(TABLES, DeletePhase { line: 3 });
    assert!(
        without_beds.starts_with("# Allotment\n\n## Phase 2: Crops\n")
            && without_beds.ends_with("| started |\n")
    );
}

#[test]
fn an_overview_is_no_phase_and_loses_the_row_of_a_deleted_task() {
    let text = "## Overview\n| # | Task | Depends on |\n|-|-|-|\n| 1 | Mow | - |\n| 2 | Rake | 1 |\n\n\
                ## Task 1: Mow\n\n## Task 2: Rake\n\n## §3 Risks\n";
    assert_eq!(plan(text).phases, []);
    let without = text.replace("| 2 | Rake | 1 |\n", "").replace("## Task 2: Rake\n\n", "");
    assert_eq!(edited(text, DeleteTask { line: line(text, 1) }), without);
}

#[test]
fn moving_down_and_up_again_restores_every_byte() {
    for text in KINDS {
        let down = edit(text, &MoveTask { line: line(text, 0), up: false }).unwrap();
        assert_ne!(plan(&down.text).tasks[0].key, plan(text).tasks[0].key);
        assert_eq!(edited(&down.text, MoveTask { line: down.line.unwrap(), up: true }), text);
        let down = edit(text, &MovePhase { line: plan(text).phases[0].line, up: false }).unwrap();
        assert_eq!(edited(&down.text, MovePhase { line: down.line.unwrap(), up: true }), text);
    }
}

#[test]
fn a_row_that_moves_to_a_narrower_table_loses_nothing() {
    let moved = edited(TABLES, MoveTask { line: 8, up: false });
    assert!(
        moved.contains("| 1.2 | Lay the paths (depends on 1.1) (done when: Dry feet) | cc:TODO |\n| 2.1 |"),
        "{moved}"
    );
}

#[test]
fn a_phase_keeps_its_number_where_tasks_depend_on_it() {
    let text = SPEC_KIT.replace("T002-T003", "Phase 1");
    assert_eq!(written(&text, RenamePhase { line: 3, title: "Ground".into() }), "## Phase 1: Ground");
    assert_eq!(written(TABLES, RenamePhase { line: 3, title: "Ground".into() }), "## Ground");
}

#[test]
fn an_attachment_is_linked_and_unlinked() {
    let path = "plans/attachments/sketch.png";
    for text in KINDS {
        let line = line(text, 1);
        let linked = edited(text, Attach { line, path: path.into() });
        assert_eq!(plan(&linked).tasks[1].attachments, [path]);
        assert_eq!(edited(&linked, Detach { line, path: path.into() }), text);
    }
    assert!(edit(TABLES, &Attach { line: 7, path: "plans/attachments/../../.env".into() }).is_err());
}

#[test]
fn deleting_a_task_leaves_the_rest_of_a_list_as_it_was_written() {
    let head = "| Task | Content | DoD | Depends | Status |\n|-|-|-|-|-|\n";
    let text = format!("{head}| 8.1 | A | - | - | cc:TODO |\n| 8.2 | B | - | 8.1, Phase 7 | cc:TODO |\n");
    let edited = crate::plan::edit(&text, &PlanEdit::DeleteTask { line: 3 }).unwrap();
    assert_eq!(edited.text, format!("{head}| 8.2 | B | - | Phase 7 | cc:TODO |\n"));
}

#[test]
fn a_new_task_passes_over_ids_that_were_used_and_an_old_one_keeps_its_own() {
    let added = edited(TABLES, AddTask { phase: None, title: "Rest".into() });
    let used = ["2.2", "2.3", "2.4", "3.9"].map(String::from).into();
    assert_eq!(with_unused_ids(TABLES, &added, &used).unwrap(), added.replace("| 2.3 |", "| 2.5 |"));
}

#[test]
fn a_task_is_put_beside_any_other_and_takes_its_parts_along() {
    let text = "## One\n\n- [ ] 1. Dig\n  - [ ] 1.1 Turn\n  - [ ] 1.2 Rake\n- [ ] 2. Sow\n- [ ] 3. Water\n\n\
                ## Two\n\n- [ ] 4. Weed\n- [ ] 5. Pick";
    let placing = |task, other, above| PlaceTask { line: line(text, task), beside: line(text, other), above };
    let order = |task, other, above| {
        let tasks = plan(&edited(text, placing(task, other, above))).tasks;
        tasks.into_iter().map(|task| task.title).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(order(0, 4, false), "Sow Water Dig Turn Rake Weed Pick");
    assert_eq!(order(3, 6, false), "Dig Turn Rake Water Weed Pick Sow");
    assert_eq!(order(6, 2, true), "Pick Dig Turn Rake Sow Water Weed");
    assert_eq!(order(2, 1, true), "Dig Rake Turn Sow Water Weed Pick");
    assert_eq!(plan(&edited(text, placing(4, 5, true))).tasks[4].phase.as_deref(), Some("Two"));
    assert_eq!(edited(text, placing(3, 4, true)), text);
    assert_eq!(edited(text, placing(0, 1, false)), text);
    assert!(edit(text, &placing(1, 4, true)).is_err());
}
