//! What a run is given, in what order, and how long it is expected to take.

use nodgate_protocol::ErrorCode;

use super::*;
use crate::plan::{graph, select};

/// "ID<DEPENDS", with `!` after a task that is held.
fn selected(text: &str, wanted: &str) -> Vec<String> {
    let tasks = select(&plan(text), Some(wanted)).unwrap().into_iter();
    tasks
        .map(|task| {
            let depends: Vec<_> = task.depends.iter().map(|id| id.as_str()).collect();
            format!("{}<{}{}", task.id, depends.join(","), if task.held.is_some() { "!" } else { "" })
        })
        .collect()
}

#[test]
fn checkboxes_run_in_file_order_with_parallel_neighbours_together() {
    assert_eq!(selected(SPEC_KIT, "all"), ["T002<", "T003<", "T004<T002,T003", "T005<T002,T003"]);
    assert_eq!(selected("- [ ] T1 a\n- [x] T2 b\n- [ ] T3 c\n", "all"), ["T1<", "T3<T1"]);
    assert_eq!(selected(TASK_LIST, "all"), ["1<", "2<1", "3<"]);
}

#[test]
fn a_dependency_on_a_later_task_makes_no_cycle_with_the_order_of_the_file() {
    assert_eq!(
        selected("- [ ] T1 a (depends on T3)\n- [ ] T2 b\n- [ ] T3 c\n", "all"),
        ["T1<T3", "T2<", "T3<T2"]
    );
}

#[test]
fn a_parent_stands_for_its_parts_and_kiros_waves_are_followed() {
    assert_eq!(selected(KIRO, "all"), ["1.2<", "1.3<1.2", "2<1.2", "3<2"]);
    assert_eq!(selected(KIRO, "1"), ["1.2<", "1.3<1.2"]);
    let waves = r#"{"waves": [{"tasks": ["1.2", "2"]}, {"tasks": ["1.3"]}]}"#;
    assert_eq!(
        selected(&format!("{KIRO}\n```json\n{waves}\n```\n"), "all"),
        ["1.2<", "1.3<1.2,2", "2<", "3<1.2,2"]
    );
}

#[test]
fn a_required_task_waits_for_an_optional_one_only_if_it_names_it() {
    let text = "- [ ] 1. a\n  - [ ] 1.1 b\n  - [ ]* 1.2 c\n- [ ]* 2. d\n  - [ ] 2.1 e\n- [ ] 3. f\n";
    assert_eq!(selected(text, "all"), ["1.1<", "1.2<1.1", "2.1<1.1,1.2", "3<1.1"]);
    let last =
        |depends: &str| selected(&text.replace("3. f", &format!("3. f (depends on {depends})")), "all").pop();
    assert_eq!(["1", "1.2", "2"].map(|depends| last(depends).unwrap()), ["3<1.1", "3<1.2", "3<2.1"]);
}

#[test]
fn what_a_phase_depends_on_holds_for_all_its_tasks() {
    let text = TABLES.replace("Sow after the last frost.", "**Depends on**: Phase 1");
    assert_eq!(selected(&text, "all"), ["1.2<", "2.1<1.2", "2.2<1.2!"]);
}

#[test]
fn doubtful_tasks_are_held_and_unknown_ones_never_run() {
    let text = table(
        "| 1 | a | b | - | cc:later |\n| 2 | a | b | 1 | cc:TODO |\n| 3 | a | b | the roof | cc:TODO |\n\
         | 4 | a | b | - | cc:TODO (手動) |\n| 5 | a | b | 4, 99 | cc:TODO |\n| 6 | Write the manual | b | - | cc:WIP |\n",
    );
    assert_eq!(selected(&text, "all"), ["2<!", "3<!", "4<!", "5<4!", "6<"]);
    assert_eq!(selected(&text, "5"), ["5<!"]);
}

#[test]
fn an_exact_id_beats_a_range() {
    let text = table(&["1", "2", "3", "1-3"].map(|id| format!("| {id} | a | b | - | cc:TODO |\n")).concat());
    assert_eq!(selected(&text, "1-3"), ["1-3<"]);
    assert_eq!(selected(&text, "2-3"), ["2<", "3<"]);
}

#[test]
fn a_plan_that_cannot_run_says_why() {
    let cycle = table("| 1 | a | b | 1 | cc:TODO |\n");
    let cases = [("", "all"), (&cycle, "all"), (TABLES, "1.1"), (TABLES, "7")];
    let codes = cases.map(|(text, wanted)| select(&plan(text), Some(wanted)).unwrap_err().code);
    assert_eq!(
        codes,
        [ErrorCode::PlanInvalid, ErrorCode::PlanInvalid, ErrorCode::NothingToDo, ErrorCode::BadUsage]
    );
}

#[test]
fn the_graph_gives_waves_the_longest_path_and_both_estimates() {
    let graph = graph(&plan(TASK_LIST));
    assert_eq!(graph.nodes.iter().map(|node| node.wave).collect::<Vec<_>>(), [Some(1), Some(2), Some(1)]);
    assert_eq!((graph.longest_path, graph.unestimated, graph.assumed_minutes), (vec![0, 1], 1, 60));
    assert_eq!((graph.sequential_minutes, graph.parallel_minutes), (180, 120));
}

#[test]
fn finished_tasks_take_no_time_and_a_cycle_has_no_wave() {
    let graph = graph(&plan(&table(
        "| 1 | a | b | - | cc:done |\n| 2 | a | b | 1 | cc:TODO |\n| 3 | a | b | 3 | cc:TODO |\n",
    )));
    assert_eq!(graph.nodes.iter().map(|node| node.wave).collect::<Vec<_>>(), [Some(0), Some(1), None]);
    assert_eq!((graph.sequential_minutes, &graph.nodes[1].after[..]), (15, &[0][..]));
}
