//! Seeded properties: an edit changes only its own span and reads back as made, and no input panics.

use nodgate_protocol::{PlanEdit, PlanMerge};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::plan::marker::STATUSES;
use crate::plan::{self as plans, edit, merge};

/// Pieces that mean something to a reader.
const PIECES: &[&str] = &[
    "|",
    "\\",
    "\\|",
    "`",
    "```",
    "cc:done",
    "cc:TODO",
    "pm:",
    "blocked",
    "[P]",
    "[x]",
    "[ ]",
    "(",
    ")",
    "[",
    "]",
    "(manual)",
    "(depends on 1.1)",
    "depends:T001",
    "(done when: x)",
    "<!--",
    "-->",
    "<br>",
    "&#58;",
    "&",
    "#",
    "## ",
    "- ",
    "- [ ] ",
    "*",
    "**",
    "\n",
    "\r\n",
    "\r",
    "\t",
    " ",
    "  ",
    "-",
    "---",
    "|---|",
    "1.1",
    "T001",
    "Task 2: ",
    "Phase 1",
    "Status: ",
    "**Depends on:** ",
    "完了",
    "é",
    "İ",
    "✅",
    "🔴",
    "\u{feff}",
    "\u{3000}",
    "word",
    "two words",
    ":",
    "：",
    ",",
    "〜",
    "[a](/plans/attachments/a.png)",
];

fn pieces(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES), 1..most).prop_map(|pieces| pieces.concat())
}

/// Whatever a person might type into a field.
fn typed() -> impl Strategy<Value = String> {
    prop_oneof![pieces(6), "\\PC{1,12}"]
        .prop_map(|text| text.trim().to_owned())
        .prop_filter("has words", |text| !text.is_empty())
}

/// A plan of any kind, saved in any way.
fn sound_plan() -> impl Strategy<Value = String> {
    (select(&KINDS[..]), any::<[bool; 3]>()).prop_map(|(text, [bom, crlf, cut])| {
        let text = if cut { text.trim_end() } else { text };
        format!(
            "{}{}",
            if bom { "\u{feff}" } else { "" },
            text.replace('\n', if crlf { "\r\n" } else { "\n" })
        )
    })
}

/// A plan with pieces written over it.
fn damaged_plan() -> impl Strategy<Value = String> {
    let damage = prop::collection::vec((any::<Index>(), 0..12_usize, pieces(4)), 0..8);
    let damaged = (sound_plan(), damage).prop_map(|(mut text, damage)| {
        for (at, length, pieces) in damage {
            let start = text.floor_char_boundary(at.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + length), &pieces);
        }
        text
    });
    prop_oneof![4 => damaged, 1 => pieces(60), 1 => any::<String>()]
}

/// Every edit of one task, and of its phase.
fn edits(plan: &Plan, task: Index, other: Index, text: &str, up: bool) -> Vec<PlanEdit> {
    let (title, done_when) = (|| text.to_owned(), text.to_owned());
    let mut edits =
        vec![PlanEdit::AddTask { phase: None, title: title() }, PlanEdit::AddPhase { title: title() }];
    if !plan.tasks.is_empty() {
        let line = task.get(&plan.tasks).line;
        edits.extend([
            PlanEdit::SetTitle { line, title: title() },
            PlanEdit::SetDoneWhen { line, done_when },
            PlanEdit::SetDepends { line, on: vec![other.get(&plan.tasks).key.clone()] },
            PlanEdit::SetStatus { line, status: *other.get(&STATUSES) },
            PlanEdit::MoveTask { line, up },
            PlanEdit::DeleteTask { line },
            PlanEdit::Attach { line, path: "plans/attachments/b.png".into() },
        ]);
    }
    if !plan.phases.is_empty() {
        let line = other.get(&plan.phases).line;
        edits.extend([
            PlanEdit::AddTask { phase: Some(line), title: title() },
            PlanEdit::RenamePhase { line, title: title() },
            PlanEdit::MovePhase { line, up },
            PlanEdit::DeletePhase { line },
        ]);
    }
    edits
}

fn sorted_words(text: &str) -> Vec<&str> {
    let mut words: Vec<_> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.sort_unstable();
    words
}

/// What one side does to a plan of eight tasks: those it rewords, one it deletes, one it moves, and how
/// many it adds.
#[derive(Debug, Clone)]
struct Session {
    reworded: [bool; 8],
    deleted: Option<usize>,
    moved: Option<(usize, bool)>,
    added: usize,
}

fn session() -> impl Strategy<Value = Session> {
    let reworded = prop::array::uniform8(prop::bool::weighted(0.25));
    let moved = prop::option::of((0..8_usize, any::<bool>()));
    (reworded, prop::option::of(0..8_usize), moved, 0..3_usize)
        .prop_map(|(reworded, deleted, moved, added)| Session { reworded, deleted, moved, added })
}

/// Tasks 1 to 8 in two phases, as rows, checkboxes or headings.
fn eight_tasks(shape: usize) -> String {
    let task = |id: usize| match shape {
        0 => format!("| {id} | old {id} | - | - | cc:TODO |\n"),
        1 => format!("- [ ] {id}. old {id}\n  - a step\n"),
        _ => format!("### Task {id}: old {id}\n\nSome words.\n\n"),
    };
    let head = if shape == 0 { HEAD } else { "" };
    let tasks = |first: usize| (first..first + 4).map(task).collect::<String>();
    format!("## Phase 1\n\n{head}{}\n## Phase 2\n\n{head}{}", tasks(1), tasks(5))
}

impl Session {
    fn apply(&self, base: &str, side: &str) -> String {
        let line = |text: &str, at: usize| {
            plan(text).tasks.iter().find(|task| task.key == (at + 1).to_string()).unwrap().line
        };
        let mut text = base.to_owned();
        for at in (0..8).filter(|&at| self.reworded[at]) {
            text = text.replace(&format!("old {}", at + 1), &format!("{side} {}", at + 1));
        }
        for count in 0..self.added {
            let title = format!("{side} new {count}");
            text = edit(&text, &PlanEdit::AddTask { phase: None, title }).unwrap().text;
        }
        if let Some((at, up)) = self.moved {
            text = edit(&text, &PlanEdit::MoveTask { line: line(&text, at), up }).unwrap().text;
        }
        if let Some(at) = self.deleted {
            text = edit(&text, &PlanEdit::DeleteTask { line: line(&text, at) }).unwrap().text;
        }
        text
    }

    fn changes(&self, at: usize) -> bool {
        self.reworded[at] || self.deleted == Some(at)
    }

    fn title(&self, at: usize, side: &str) -> Option<String> {
        let word = if self.reworded[at] { side } else { "old" };
        (self.deleted != Some(at)).then(|| format!("{word} {}", at + 1))
    }
}

fn saved_as(text: &str) -> [bool; 3] {
    [text.starts_with('\u{feff}'), text.replace("\r\n", "").contains('\n'), text.ends_with('\n')]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_edit_reads_back_as_made_and_touches_only_its_own_lines(
        text in sound_plan(), task: Index, other: Index, typed in typed(), up: bool,
    ) {
        let before = plan(&text);
        let at = task.index(before.tasks.len());
        let title_span = plans::read::document(&text).unwrap().entries[at].title.clone();
        for change in edits(&before, task, other, &typed, up) {
            let edited = match edit(&text, &change) {
                Err(refusal) if refusal.message.to_string().contains("cycle") => continue,
                result => result.map_err(|refusal| TestCaseError::fail(format!("{change:?}: {refusal}")))?,
            };
            let after = plan(&edited.text);
            let own = after.tasks.iter().find(|task| Some(task.line) == edited.line);
            let (start, end) = (format!("{text}\r\n"), format!("{}\r\n", edited.text));
            let (old, new) = changed(&start, &end);
            prop_assert!(saved_as(&edited.text) == saved_as(&text) || after.tasks.is_empty(), "{change:?}");
            let one_line = old.len() <= 2 && new.len() <= old.len() + 1;
            let sound = match &change {
                PlanEdit::SetTitle { title, .. } => {
                    let (above, below) = (&text[..title_span.start], &text[title_span.end..]);
                    own.unwrap().title == *title && edited.text.starts_with(above) && edited.text.ends_with(below)
                }
                PlanEdit::SetDoneWhen { done_when, .. } => own.unwrap().done_when == *done_when && one_line,
                PlanEdit::SetStatus { status, .. } => after.tasks[at].status == *status && one_line,
                PlanEdit::Attach { .. } => own.unwrap().attachments.len() == 1 && one_line,
                PlanEdit::SetDepends { .. } => own.unwrap().needs == [other.index(before.tasks.len()) as u32],
                PlanEdit::AddTask { title, .. } => own.unwrap().title == *title && old.len() <= 1,
                PlanEdit::AddPhase { title } => after.phases.last().unwrap().title.ends_with(title) && old.len() <= 1,
                PlanEdit::RenamePhase { title, .. } => after.phases.iter().any(|phase| phase.title.ends_with(title)) && one_line,
                PlanEdit::MovePhase { .. } => sorted_words(&edited.text) == sorted_words(&text),
                PlanEdit::MoveTask { .. } => own.unwrap().title == before.tasks[at].title && after.tasks.len() == before.tasks.len(),
                _ => after.tasks.len() < before.tasks.len() && after.problems.is_empty(),
            };
            prop_assert!(sound, "{change:?} made {old:?} into {new:?}");
            let undone = merge(&edited.text, &text, &edited.text);
            prop_assert_eq!(undone, PlanMerge::Merged { text: text.clone() });
        }
    }

    #[test]
    fn no_input_panics_and_no_status_is_miswritten(text in damaged_plan(), task: Index, other: Index, typed in typed(), up: bool) {
        let before = plan(&text);
        prop_assert_eq!(plans::graph(&before).nodes.len(), before.tasks.len());
        let assigned = plans::select(&before, None).unwrap_or_default();
        prop_assert!(assigned.iter().flat_map(|task| &task.depends).all(|id| assigned.iter().any(|task| task.id == *id)));
        let _ = plans::select(&before, Some(&typed));
        for change in edits(&before, task, other, &typed, up) {
            let Ok(edited) = edit(&text, &change) else { continue };
            if let PlanEdit::SetStatus { status, .. } = change {
                prop_assert_eq!(task.get(&plan(&edited.text).tasks).status, status);
            }
        }
    }

    #[test]
    fn a_merge_keeps_every_row_once_and_only_rows_that_both_changed_clash(shape in 0..3_usize, my in session(), their in session()) {
        let base = eight_tasks(shape);
        let clashing = (0..8).filter(|&at| my.changes(at) && their.changes(at) && my.title(at, "mine") != their.title(at, "theirs"));
        let outcomes = match merge(&base, &my.apply(&base, "mine"), &their.apply(&base, "theirs")) {
            PlanMerge::Merged { text } => {
                prop_assert_eq!(clashing.count(), 0);
                [text.clone(), text]
            }
            PlanMerge::Clash(clash) => {
                prop_assert!((1..=clashing.count()).contains(&clash.places.len()), "{:?}", clash.places);
                [clash.keeping_mine, clash.keeping_theirs]
            }
        };
        let sides = [(&my, "mine"), (&their, "theirs")];
        for (kept, text) in outcomes.iter().enumerate() {
            let mut expected: Vec<_> = (0..8).filter_map(|at| {
                let (session, side) = if sides[kept].0.changes(at) { sides[kept] } else { sides[1 - kept] };
                session.title(at, side)
            }).collect();
            for (session, side) in sides {
                expected.extend((0..session.added).map(|count| format!("{side} new {count}")));
            }
            let merged = plan(text);
            let mut titles: Vec<_> = merged.tasks.iter().map(|task| task.title.clone()).collect();
            titles.sort();
            expected.sort();
            prop_assert_eq!(titles, expected, "{}", text);
            prop_assert!(merged.problems.is_empty(), "an id is used twice, or a row left its table: {}", text);
        }
    }

    #[test]
    fn a_merge_with_an_unchanged_side_is_the_other_side(base in damaged_plan(), mine in damaged_plan(), theirs in damaged_plan()) {
        prop_assert_eq!(merge(&base, &base, &theirs), PlanMerge::Merged { text: theirs.clone() });
        let plain = |text: &str| text.replace(['\r', '\u{feff}'], "");
        prop_assert_eq!(merge(&plain(&base), &plain(&mine), &plain(&base)), PlanMerge::Merged { text: plain(&mine) });
        if let PlanMerge::Clash(clash) = merge(&base, &mine, &theirs) {
            prop_assert!(clash.places.iter().all(|place| place.mine != place.theirs || place.mine.is_empty()));
        }
    }
}
