//! Many edits for the price of one. They are made together in the plainest spelling, and read back once. Where that does
//! not read as it was meant they are halved, down to the single edit, which knows the other spellings and the refusals.

use nodgate_protocol::{Plan, Result};

use super::place::Place;
use super::{Edited, first_sound, ids, reads_as, tasks, unfit, values};
use crate::dag::Dag;
use crate::plan::document::{Document, Slot};
use crate::plan::{order, read};

/// What a task is given.
pub enum Value {
    Title(String),
    DoneWhen(String),
    Attachment(String),
    /// The places of further tasks to wait for.
    Parents(Vec<usize>),
}

fn in_halves<T>(
    text: &str,
    edits: &[T],
    one: fn(&Document, &T) -> Result<Edited>,
    together: fn(&Document, &[T]) -> Result<Edited>,
) -> Result<String> {
    let document = &read::document(text)?;
    match edits {
        [] => Ok(text.to_owned()),
        [only] => Ok(one(document, only)?.text),
        _ => together(document, edits).map(|edited| edited.text).or_else(|_| {
            let (first, second) = edits.split_at(edits.len() / 2);
            in_halves(&in_halves(text, first, one, together)?, second, one, together)
        }),
    }
}

fn last_phase(document: &Document) -> Option<usize> {
    document.plan.phases.len().checked_sub(1)
}

/// Adds tasks at the end of the last phase, and gives the place of the first among the plan's tasks.
pub fn add_tasks(text: &str, titles: &[&str]) -> Result<(String, usize)> {
    let document = &read::document(text)?;
    let at = Place::new(document, last_phase(document), false).index(document);
    let one = |document: &Document, title: &&str| tasks::add(document, last_phase(document), title);
    // The first may have to open a table, and the others follow its example.
    let (first, others) = titles.split_at(titles.len().min(1));
    let text = in_halves(text, first, one, add_together)?;
    Ok((in_halves(&text, others, one, add_together)?, at))
}

fn add_together(document: &Document, titles: &[&str]) -> Result<Edited> {
    let phase = last_phase(document);
    let place = Place::new(document, phase, false);
    let ids = std::iter::successors(Some(place.next_id(document, phase)), |id| {
        Some(ids::unused([id].into_iter(), id))
    });
    let blocks = ids.zip(titles).map(|(id, title)| place.new_task(document, &id, title));
    let lines = blocks.collect::<Vec<_>>().join(&place.gap(document));
    first_sound(document, [vec![place.insert(document, &lines)]], |plan| {
        tasks::added(document, plan, place.index(document), titles).map(Some)
    })
}

/// Each value comes with its task's place among the plan's tasks.
pub fn set_values(text: &str, values: &[(usize, Value)]) -> Result<String> {
    in_halves(text, values, set_one, set_together)
}

fn set_one(document: &Document, (at, value): &(usize, Value)) -> Result<Edited> {
    match value {
        Value::Title(title) => values::title(document, *at, title),
        Value::DoneWhen(text) => values::done_when(document, *at, text),
        Value::Attachment(path) => values::attach(document, *at, path),
        Value::Parents(parents) => {
            let tasks = &document.plan.tasks;
            let stated = tasks[*at].depends.iter().flatten();
            let on = stated.chain(parents.iter().map(|&parent| &tasks[parent].key));
            values::depends(document, *at, &Vec::from_iter(on.cloned()))
        }
    }
}

fn cycles(plan: &Plan) -> Vec<Vec<usize>> {
    Dag::new(order::waits(&plan.tasks, &vec![true; plan.tasks.len()])).cycles()
}

fn set_together(document: &Document, all: &[(usize, Value)]) -> Result<Edited> {
    let tasks = &document.plan.tasks;
    let mut expected = tasks.clone();
    let mut splices = Vec::new();
    let mut linked = Vec::new();
    for &(at, ref value) in all {
        let task = &mut expected[at];
        match value {
            Value::Title(title) => {
                splices.push(values::fill(document, &Slot::at(document.entries[at].title.clone()), title));
                task.title.clone_from(title);
            }
            Value::DoneWhen(text) => {
                let slot = values::like_others(document, at, |entry| &entry.done_when);
                splices.push(values::fill(document, &slot, text));
                task.done_when.clone_from(text);
            }
            Value::Attachment(path) => {
                let (link, place) = values::link(document, at, path);
                splices.push(link);
                task.attachments.insert(place, path.clone());
            }
            Value::Parents(parents) => {
                // Only the single edit gives an id to a task that has none.
                let added = parents.iter().map(|&parent| tasks[parent].id.as_deref().ok_or_else(unfit));
                let stated = task.depends.iter().flatten().map(|id| Ok(id.as_str()));
                let ids = stated.chain(added).collect::<Result<Vec<_>>>()?;
                splices.push(values::list_depends(document, at, &ids));
                linked.push((at, parents, ids.len()));
            }
        }
    }
    first_sound(document, [splices], |plan| {
        let mut expected = expected.clone();
        for &(at, parents, count) in &linked {
            let task = plan.tasks.get(at)?;
            let waits = parents.iter().all(|&parent| task.needs.contains(&(parent as u32)));
            if task.depends.as_ref()?.len() != count || !waits {
                return None;
            }
            expected[at].depends_text.clone_from(&task.depends_text);
        }
        let keeps_tags = plan.tasks.iter().zip(tasks).all(|(after, before)| after.tags == before.tags);
        (reads_as(plan, &expected) && keeps_tags && cycles(plan) == cycles(&document.plan)).then_some(None)
    })
}
