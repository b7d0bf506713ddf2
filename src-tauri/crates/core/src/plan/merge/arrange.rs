//! The order of a merge's rows: the saved order, with the rows that I added or moved put after what
//! they follow in my text. Each row is listed once, with all its versions.

use std::collections::HashMap;

use super::matching::origins;
use super::rows::{Row, same_text};

/// One row in the three texts. A side that deleted it, or never had it, has none.
#[derive(Clone, Copy)]
pub struct Versions<'r, 'a> {
    pub base: Option<&'r Row<'a>>,
    pub mine: Option<&'r Row<'a>>,
    pub theirs: Option<&'r Row<'a>>,
}

/// One of my rows.
enum Mine<'r, 'a> {
    /// It is where this row of theirs is.
    Stays(usize),
    /// I added it, moved it, or changed it while they deleted it.
    Arrives(Versions<'r, 'a>),
}

pub fn arrange<'r, 'a>(
    base: &'r [Row<'a>],
    mine: &'r [Row<'a>],
    theirs: &'r [Row<'a>],
) -> Vec<Versions<'r, 'a>> {
    let mut in_theirs = vec![None; base.len()];
    let mut their_new_tasks = HashMap::new();
    // One for each of their rows, but for those that I moved.
    let mut saved = Vec::new();
    for (at, (row, origin)) in theirs.iter().zip(origins(base, theirs)).enumerate() {
        match (origin, &row.task) {
            (Some(origin), _) => in_theirs[origin.row] = Some(at),
            (None, Some(task)) => _ = their_new_tasks.insert(&task.key, at),
            (None, None) => {}
        }
        saved.push(Some(Versions {
            base: origin.map(|origin| &base[origin.row]),
            mine: None,
            theirs: Some(row),
        }));
    }

    let mut my_order = Vec::new();
    for (row, origin) in mine.iter().zip(origins(base, mine)) {
        let their_place = match origin {
            Some(origin) => in_theirs[origin.row],
            None => row.task.as_ref().and_then(|task| their_new_tasks.get(&task.key).copied()),
        };
        let versions = Versions {
            base: origin.map(|origin| &base[origin.row]),
            mine: Some(row),
            theirs: their_place.map(|at| &theirs[at]),
        };
        match their_place {
            Some(at) if origin.is_some_and(|origin| origin.moved) => {
                saved[at] = None;
                my_order.push(Mine::Arrives(versions));
            }
            Some(at) => {
                saved[at] = Some(versions);
                my_order.push(Mine::Stays(at));
            }
            None if versions.base.is_some_and(|old| same_text(old.lines, row.lines)) => {}
            None => my_order.push(Mine::Arrives(versions)),
        }
    }

    let mut arrivals = arrivals(&saved, my_order);
    let mut rows = Vec::new();
    for at in 0..=saved.len() {
        rows.extend(arrivals.remove(&at).into_iter().flatten());
        rows.extend(saved.get(at).copied().flatten());
    }
    rows
}

/// The rows that go before each place of `saved`.
fn arrivals<'r, 'a>(
    saved: &[Option<Versions<'r, 'a>>],
    my_order: Vec<Mine<'r, 'a>>,
) -> HashMap<usize, Vec<Versions<'r, 'a>>> {
    let is_heading = |at: usize| saved[at].and_then(|row| row.mine).is_some_and(|row| row.is_heading);
    // How many of the headings that we share stand before each place.
    let mut headings = vec![0];
    for at in 0..saved.len() {
        headings.push(headings[at] + usize::from(is_heading(at)));
    }

    let mut arrivals: HashMap<_, Vec<_>> = HashMap::new();
    let mut passed = vec![false; saved.len()];
    let mut after = 0;
    for group in my_order.chunk_by(|one, next| matches!((one, next), (Mine::Arrives(_), Mine::Arrives(_)))) {
        let mut run = Vec::new();
        for row in group {
            match *row {
                Mine::Arrives(versions) => run.push(versions),
                Mine::Stays(at) => {
                    passed[at] = true;
                    // A row that they took to another phase does not take my new rows with it.
                    if is_heading(at) || headings[at] == headings[after] {
                        after = at + 1;
                    }
                }
            }
        }
        if !run.is_empty() && !they_added_the_same(&saved[after..], &run) {
            let place = after + to_pass(&saved[after..], &passed[after..], &run);
            arrivals.entry(place).or_default().extend(run);
        }
    }
    arrivals
}

fn they_added_the_same(saved: &[Option<Versions>], run: &[Versions]) -> bool {
    let is_same = |(saved, my): (&Option<Versions>, &Versions)| {
        let added = saved.filter(|row| row.base.is_none() && row.mine.is_none()).and_then(|row| row.theirs);
        my.base.is_none() && added.zip(my.mine).is_some_and(|(their, my)| same_text(their.lines, my.lines))
    };
    saved.len() >= run.len() && saved.iter().zip(run).all(is_same)
}

/// How many of the next saved rows come before a run of mine: those that they added here, and those that
/// are above it in my text. A task still stays in its own list.
fn to_pass(saved: &[Option<Versions>], passed: &[bool], run: &[Versions]) -> usize {
    let my_rows = || run.iter().filter_map(|row| row.mine);
    let my_task = my_rows().find(|row| !row.is_blank()).filter(|row| row.task.is_some());
    let ends_blank = my_rows().next_back().is_some_and(Row::is_blank);
    let mut count = 0;
    for (at, versions) in saved.iter().enumerate() {
        let Some(Versions { base, mine, theirs: Some(row) }) = versions else { continue };
        let is_new = base.is_none() && mine.is_none();
        let ends_list =
            !row.is_blank() && my_task.is_some_and(|my| row.task.is_none() || row.indent() < my.indent());
        if !(is_new || passed[at] && !row.is_heading) || ends_list {
            break;
        }
        if !row.is_blank() || ends_blank {
            count = at + 1;
        }
    }
    count
}
