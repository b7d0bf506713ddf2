//! A status that was set elsewhere, as a run does, never clashes with typing in the same task.

use std::collections::HashMap;

use crate::plan::document::{Document, Entry};
use crate::plan::mark::with_commit;
use crate::plan::read;
use crate::plan::source::{Source, Span, Splice, splice};

/// `base` and `mine` as if the statuses that changed in `theirs` had always been so.
pub fn with_their_statuses(base: &str, mine: &str, theirs: &str) -> Option<(String, String)> {
    let (base, mine, theirs) =
        (read::document(base).ok()?, read::document(mine).ok()?, read::document(theirs).ok()?);
    let (in_mine, in_theirs) = (counterparts(&base, &mine), counterparts(&base, &theirs));
    let (mut for_base, mut for_mine) = (Vec::new(), Vec::new());
    for (at, entry) in base.entries.iter().enumerate() {
        let Some(their) = in_theirs[at].map(|at| &theirs.entries[at]) else { continue };
        let my = in_mine[at].map(|at| &mine.entries[at]);
        let was = status_text(&base.source, entry);
        if status_text(&theirs.source, their) == was
            || my.is_some_and(|my| status_text(&mine.source, my) != was)
        {
            continue;
        }
        for_base.extend(copy_status(&theirs.source, their, &base.source, entry));
        for_mine.extend(my.into_iter().flat_map(|my| copy_status(&theirs.source, their, &mine.source, my)));
    }
    Some((splice(base.source.text, for_base), splice(mine.source.text, for_mine)))
}

/// For each task of `from`, the same task in `to`. A task with no id loses its key when its title is
/// typed over, and is then known by standing right after the task before it.
fn counterparts(from: &Document, to: &Document) -> Vec<Option<usize>> {
    let index = |document: &Document| -> HashMap<String, usize> {
        document.plan.tasks.iter().enumerate().map(|(at, task)| (task.key.clone(), at)).collect()
    };
    let (old, new) = (index(from), index(to));
    let mut next = Some(0);
    let found = from.plan.tasks.iter().map(|task| {
        let renamed = next.filter(|&at| {
            to.plan.tasks.get(at).is_some_and(|other| other.id == task.id && !old.contains_key(&other.key))
        });
        let found = new.get(&task.key).copied().or(renamed);
        next = found.map(|at| at + 1);
        found
    });
    found.collect()
}

fn marker_span(source: &Source, entry: &Entry) -> Option<Span> {
    entry.marker.as_ref().map(|marker| with_commit(source, marker))
}

fn status_text<'a>(source: &Source<'a>, entry: &Entry) -> [Option<&'a str>; 2] {
    [entry.tick.clone(), marker_span(source, entry)].map(|span| span.map(|span| source.at(&span)))
}

fn copy_status(from: &Source, model: &Entry, to: &Source, entry: &Entry) -> Vec<Splice> {
    let [tick, marker] = status_text(from, model);
    let tick = entry.tick.clone().zip(tick).map(|(span, tick)| Splice::new(span, tick));
    let marker = match (marker_span(to, entry), marker) {
        (Some(span), Some(marker)) => Some(Splice::new(span, marker)),
        (None, Some(marker)) => Some(entry.status.write(marker)),
        (Some(_), None) => entry.status.clause.clone().map(|clause| Splice::new(clause, "")),
        (None, None) => None,
    };
    tick.into_iter().chain(marker).collect()
}
