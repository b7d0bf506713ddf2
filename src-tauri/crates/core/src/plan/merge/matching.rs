//! Which row of the base each row of one side comes from. No two come from the same.

use std::collections::HashMap;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::rows::Row;

/// How far ahead a reworded line is looked for, which keeps the work linear.
const LOOK_AHEAD: usize = 50;

#[derive(Clone, Copy)]
pub struct Origin {
    pub row: usize,
    /// The rows that did not move are in the order of the base.
    pub moved: bool,
}

/// One for each row of `side`; nothing for a row that is new.
pub fn origins(base: &[Row], side: &[Row]) -> Vec<Option<Origin>> {
    let mut origins = vec![None; side.len()];
    let mut kept = vec![false; base.len()];
    let in_base = unique(base);
    for (identity, at) in unique(side) {
        if let Some(&row) = in_base.get(&identity) {
            origins[at] = Some(Origin { row, moved: true });
            kept[row] = true;
        }
    }

    let mut input = InternedInput::default();
    input.update_before(base.iter().map(identity));
    input.update_after(side.iter().map(identity));
    let diff = Diff::compute(Algorithm::Myers, &input);
    let staying = (0..base.len()).filter(|&row| !diff.is_removed(row as u32));
    for (row, at) in staying.zip((0..side.len()).filter(|&at| !diff.is_added(at as u32))) {
        origins[at] = Some(Origin { row, moved: false });
    }

    let wide = |range: Range<u32>| range.start as usize..range.end as usize;
    for hunk in diff.hunks() {
        let gone: Vec<_> = wide(hunk.before).filter(|&row| !kept[row] && !base[row].is_blank()).collect();
        let new: Vec<_> =
            wide(hunk.after).filter(|&at| origins[at].is_none() && !side[at].is_blank()).collect();
        let mut next = 0;
        for (place, &row) in gone.iter().enumerate() {
            let reworded = |other: &usize| {
                is_reworded(&base[row], &side[new[*other]], gone.len() == new.len() && *other == place)
            };
            if let Some(other) = (next..new.len()).take(LOOK_AHEAD).find(reworded) {
                origins[new[other]] = Some(Origin { row, moved: false });
                next = other + 1;
            }
        }
    }
    origins
}

/// Whether a row is a task, and its key or else its text.
type Identity<'a> = (bool, &'a str);

fn identity<'a>(row: &'a Row) -> Identity<'a> {
    match &row.task {
        Some(task) => (true, &task.key),
        None => (false, row.first_line()),
    }
}

/// The rows that can be known anywhere, since no other is like them.
fn unique<'a>(rows: &'a [Row]) -> HashMap<Identity<'a>, usize> {
    let mut places = HashMap::new();
    for (at, row) in rows.iter().enumerate().filter(|(_, row)| !row.is_blank()) {
        places.entry(identity(row)).and_modify(|place| *place = None).or_insert(Some(at));
    }
    places.into_iter().filter_map(|(identity, place)| Some((identity, place?))).collect()
}

/// `in_its_place` says that as many rows came as went, and that these two correspond.
fn is_reworded(old: &Row, new: &Row, in_its_place: bool) -> bool {
    match (&old.task, &new.task) {
        (Some(old), Some(new)) if old.has_id && new.has_id => old.title == new.title,
        (Some(old), Some(new)) => in_its_place || is_alike(&old.title, &new.title),
        (None, None) if in_its_place => true,
        _ => is_alike(old.first_line(), new.first_line()),
    }
}

/// Whether what two texts start and end with makes up more than half of the shorter one.
fn is_alike(one: &str, other: &str) -> bool {
    let start = one.bytes().zip(other.bytes()).take_while(|(one, other)| one == other).count();
    let end = one.bytes().rev().zip(other.bytes().rev()).take_while(|(one, other)| one == other).count();
    2 * (start + end) > one.len().min(other.len())
}
