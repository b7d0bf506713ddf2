//! Putting the person's changes together with those saved elsewhere since they began.
//!
//! A text is a list of rows: each task is one, and so is every other line. A row is known wherever it
//! moves, so only a row that both sides changed clashes. Lines are compared without their ends, so the
//! result has the saved file's line ends and byte order mark.

mod arrange;
mod matching;
mod rows;
mod statuses;

use std::collections::{HashMap, HashSet};

use nodgate_protocol::{ClashingLines, PlanClash, PlanMerge, PlanTask};

use self::arrange::{Versions, arrange};
use self::rows::{Line, Row, same_text};
use super::edit::renumber;
use super::read;

/// `mine` and `theirs` were both made from `base`, and `theirs` is what is saved.
pub fn merge(base: &str, mine: &str, theirs: &str) -> PlanMerge {
    // An editor's text has plain line ends. Any other is a file's own, and is kept to the byte.
    if base == theirs && mine.contains('\r') {
        return PlanMerge::Merged { text: mine.to_owned() };
    }
    let renumbered = without_their_ids(base, mine, theirs);
    let mine = renumbered.as_deref().unwrap_or(mine);
    let plain = by_row(base, mine, theirs);
    if matches!(plain, PlanMerge::Clash(_))
        && let Some((base, mine)) = statuses::with_their_statuses(base, mine, theirs)
    {
        return by_row(&base, &mine, theirs);
    }
    plain
}

/// `mine` with a free id for each new task whose id they gave to another new task.
fn without_their_ids(base: &str, mine: &str, theirs: &str) -> Option<String> {
    if base == theirs {
        return None;
    }
    let old: HashSet<_> = super::read(base).ok()?.tasks.into_iter().filter_map(|task| task.id).collect();
    let theirs = super::read(theirs).ok()?.tasks;
    let titles: HashMap<_, _> =
        theirs.iter().filter_map(|task| Some((task.id.as_ref()?, &task.title))).collect();
    let collides = |task: &PlanTask| {
        let new_id = task.id.as_ref().filter(|id| !old.contains(*id));
        new_id.and_then(|id| titles.get(id)).is_some_and(|title| **title != task.title)
    };
    let used = old.iter().chain(titles.keys().copied()).cloned().collect();
    Some(renumber(&read::document(mine).ok()?, collides, &used))
}

fn by_row(base: &str, mine: &str, saved: &str) -> PlanMerge {
    let texts = [base, mine, saved];
    let lines = texts.map(rows::lines);
    let [base, mine, theirs] = [0, 1, 2].map(|side| rows::of_plan(texts[side], &lines[side]));
    let mut outcome = Outcome::default();
    arrange(&base, &mine, &theirs).into_iter().for_each(|row| outcome.add(row));

    let usual_end = lines[2].iter().map(|line| line.end).find(|end| !end.is_empty()).unwrap_or("\n");
    let text = |lines: &[Line]| {
        let mut text = saved[..saved.len() - saved.trim_start_matches('\u{feff}').len()].to_owned();
        for (at, line) in lines.iter().enumerate() {
            text.push_str(line.text);
            if at + 1 < lines.len() {
                text.push_str(if line.end.is_empty() { usual_end } else { line.end });
            }
        }
        text
    };
    if outcome.places.is_empty() {
        return PlanMerge::Merged { text: text(&outcome.keeping_mine) };
    }
    PlanMerge::Clash(PlanClash {
        saved: saved.to_owned(),
        keeping_mine: text(&outcome.keeping_mine),
        keeping_theirs: text(&outcome.keeping_theirs),
        places: outcome.places,
    })
}

#[derive(Default)]
struct Outcome<'a> {
    keeping_mine: Vec<Line<'a>>,
    keeping_theirs: Vec<Line<'a>>,
    places: Vec<ClashingLines>,
    /// The line of the saved text that was dealt with last.
    saved_line: u32,
}

impl<'a> Outcome<'a> {
    fn add(&mut self, row: Versions<'_, 'a>) {
        let [base, mine, theirs] =
            [row.base, row.mine, row.theirs].map(|row| row.map_or(&[][..], |row| row.lines));
        let their_ends = theirs.iter().map(|line| line.end).chain(std::iter::repeat(""));
        let my_lines: Vec<_> = mine.iter().zip(their_ends).map(|(line, end)| Line { end, ..*line }).collect();
        let agreed = if same_text(mine, base) || same_text(mine, theirs) {
            Some(theirs.to_vec())
        } else if same_text(theirs, base) {
            Some(my_lines.clone())
        } else {
            within_task(base, mine, theirs)
        };
        if agreed.is_none() {
            self.clash(mine, theirs);
        }
        self.keeping_mine.extend(agreed.as_deref().unwrap_or(&my_lines));
        self.keeping_theirs.extend(agreed.as_deref().unwrap_or(theirs));
        self.saved_line = theirs.last().map_or(self.saved_line, |line| line.number);
    }

    fn clash(&mut self, mine: &[Line], theirs: &[Line]) {
        let line = theirs.first().map_or(self.saved_line + 1, |line| line.number);
        // A row that they deleted has no line of its own, and is shown with the next that clashes there.
        let earlier = self.places.pop_if(|place| place.line == line).map(|place| place.mine);
        let mine: Vec<_> = earlier.as_deref().into_iter().chain(mine.iter().map(|line| line.text)).collect();
        let theirs: Vec<_> = theirs.iter().map(|line| line.text).collect();
        self.places.push(ClashingLines { line, mine: mine.join("\n"), theirs: theirs.join("\n") });
    }
}

/// A task of several lines with the changes of both sides, if they are to different lines. Lines that
/// both added could be the same field with two values.
fn within_task<'a>(
    base: &'a [Line<'a>],
    mine: &'a [Line<'a>],
    theirs: &'a [Line<'a>],
) -> Option<Vec<Line<'a>>> {
    let both_added = mine.len() > base.len() && theirs.len() > base.len();
    let sides = [base, mine, theirs];
    if both_added || sides.iter().any(|side| side.is_empty()) || sides.iter().all(|side| side.len() == 1) {
        return None;
    }
    // The first line names the task, however much of it was typed over.
    let mut outcome = Outcome::default();
    let [first_base, first_mine, first_theirs] = sides.map(|side| Row::plain(&side[..1]));
    outcome.add(Versions { base: Some(&first_base), mine: Some(&first_mine), theirs: Some(&first_theirs) });
    let [base, mine, theirs] = sides.map(|side| side[1..].chunks(1).map(Row::plain).collect::<Vec<_>>());
    arrange(&base, &mine, &theirs).into_iter().for_each(|row| outcome.add(row));
    outcome.places.is_empty().then_some(outcome.keeping_mine)
}
