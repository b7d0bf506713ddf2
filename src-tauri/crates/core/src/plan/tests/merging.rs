//! Typing and changes made elsewhere come together, or clash with both versions kept.

use nodgate_protocol::{ClashingLines, PlanMerge, PlanStatus};

use super::*;
use crate::plan::{mark, merge};

#[track_caller]
fn merged(base: &str, mine: &str, theirs: &str) -> String {
    match merge(base, mine, theirs) {
        PlanMerge::Merged { text } => text,
        PlanMerge::Clash(clash) => panic!("{clash:?}"),
    }
}

#[test]
fn changes_to_neighbouring_lines_both_survive() {
    assert_eq!(merged("a\nb\nc\n", "A\nb\nc\nd\n", "a\nB\n"), "A\nB\nd\n");
}

#[test]
fn an_editors_text_gets_the_files_line_ends_and_bom_back() {
    let saved = "\u{feff}a\r\nb\nc\r\nd";
    assert_eq!(merged(saved, "a\nB\nc\nnew\nd", saved), "\u{feff}a\r\nB\nc\r\nnew\r\nd");
}

#[test]
fn a_marker_from_a_run_merges_into_the_very_line_being_typed() {
    for text in KINDS {
        for task in plan(text).tasks.iter().filter(|task| task.status == PlanStatus::Todo) {
            let word = task.title.split(' ').take(2).collect::<Vec<_>>().join(" ");
            let typed = |text: &str| text.replace(&word, &format!("{word} gently"));
            for status in [PlanStatus::Wip, PlanStatus::Done] {
                let theirs = mark(text, task.line, status, Some("1a2b3c4")).unwrap();
                assert_eq!(merged(text, &typed(text), &theirs), typed(&theirs));
            }
        }
    }
}

#[test]
fn two_changes_to_one_line_clash_and_either_choice_keeps_the_rest() {
    let PlanMerge::Clash(clash) = merge("a\nb\nc\n", "A\nmine\nc\n", "a\ntheirs\nC\n") else {
        panic!("no clash")
    };
    assert_eq!(clash.places, [ClashingLines { line: 2, mine: "mine".into(), theirs: "theirs".into() }]);
    assert_eq!([clash.keeping_mine, clash.keeping_theirs], ["A\nmine\nC\n", "A\ntheirs\nC\n"]);
}

/// A table of rows given as "ID TITLE", or "ID TITLE DEPENDS".
fn rows(rows: &[&str]) -> String {
    let row = |row: &&str| {
        let cells: Vec<_> = row.split(' ').chain(["-"]).collect();
        format!("| {} | {} | - | {} | cc:TODO |\n", cells[0], cells[1], cells[2])
    };
    table(&rows.iter().map(row).collect::<String>())
}

#[test]
fn keeping_mine_drops_only_the_row_that_both_changed() {
    let base = rows(&["3 dig", "4 sow"]);
    let theirs = rows(&["3 plough", "4 plant", "5 reap"]);
    let PlanMerge::Clash(clash) = merge(&base, &rows(&["3 rake", "4 sow"]), &theirs) else {
        panic!("no clash")
    };
    assert_eq!(clash.places.iter().map(|place| place.line).collect::<Vec<_>>(), [3]);
    assert_eq!([clash.keeping_mine, clash.keeping_theirs], [rows(&["3 rake", "4 plant", "5 reap"]), theirs]);
}

#[test]
fn rows_added_at_one_place_are_both_kept_and_mine_gets_a_free_id() {
    let merged =
        merged(&rows(&["1 dig"]), &rows(&["1 dig", "2 sow", "3 water 2"]), &rows(&["1 dig", "2 fence"]));
    assert_eq!(merged, rows(&["1 dig", "2 fence", "4 sow", "3 water 4"]));
}

#[test]
fn the_same_addition_on_both_sides_is_made_once() {
    let both = format!("{}\nA note.\n", rows(&["1 dig", "2 sow"]));
    assert_eq!(merged(&rows(&["1 dig"]), &both, &both), both);
}

#[test]
fn a_row_that_one_side_moved_takes_the_others_wording() {
    let base = rows(&["1 dig", "2 sow", "3 reap"]);
    let moved = rows(&["2 sow", "3 reap", "1 dig"]);
    let reworded = rows(&["1 plough", "2 sow", "3 reap"]);
    let expected = rows(&["2 sow", "3 reap", "1 plough"]);
    assert_eq!(merged(&base, &moved, &reworded), expected);
    assert_eq!(merged(&base, &reworded, &moved), expected);
}

#[test]
fn a_new_row_stays_in_its_phase_and_a_new_part_under_its_parent() {
    let phases =
        |first: &[&str], second: &[&str]| format!("## A\n\n{}\n## B\n\n{}", rows(first), rows(second));
    let base = phases(&["1 a", "2 b"], &["3 c"]);
    let mine = phases(&["1 a", "2 b", "4 d"], &["3 c"]);
    assert_eq!(
        merged(&base, &mine, &phases(&["1 a"], &["3 c", "2 b"])),
        phases(&["1 a", "4 d"], &["3 c", "2 b"])
    );

    let base = "- [ ] 1. a\n  - [ ] 1.1 b\n";
    let (part, task) = (format!("{base}  - [ ] 1.2 c\n"), format!("{base}- [ ] 2. d\n"));
    assert_eq!(merged(base, &part, &task), format!("{part}- [ ] 2. d\n"));
}

#[test]
fn changes_to_different_lines_of_one_task_both_survive() {
    let (mine, theirs) = (TASK_LIST.replace("the van", "the lorry"), TASK_LIST.replace("rattles", "slides"));
    assert_eq!(merged(TASK_LIST, &mine, &theirs), mine.replace("rattles", "slides"));
}
