//! Changing one value of one task.

use std::collections::HashSet;

use nodgate_protocol::{Error, ErrorCode, Plan, PlanTask, Result, t};

use super::{Edited, first_sound, ids, reads_as, spellings};
use crate::dag::Dag;
use crate::plan::document::{Document, Entry, Shape, Slot};
use crate::plan::read::task::links;
use crate::plan::read::{self, excerpt};
use crate::plan::source::Splice;
use crate::plan::{ATTACHMENTS, order};

/// The first attempt after which the task reads as `change` makes it, and every other as before.
fn rewrite(
    document: &Document,
    at: usize,
    attempts: impl IntoIterator<Item = Vec<Splice>>,
    change: impl FnOnce(&mut PlanTask),
) -> Result<Edited> {
    let mut expected = document.plan.tasks.clone();
    change(&mut expected[at]);
    if reads_as(&document.plan, &expected) {
        return Ok(Edited { text: document.source.text.to_owned(), line: Some(expected[at].line) });
    }
    first_sound(document, attempts, |plan| {
        (reads_as(plan, &expected) && plan.tasks[at].tags == expected[at].tags)
            .then(|| Some(plan.tasks[at].line))
    })
}

/// Writes a value, with a space where it would otherwise touch a label or a marker.
pub fn fill(document: &Document, slot: &Slot, value: &str) -> Splice {
    let text = document.source.text;
    if slot.is_missing() || !slot.value.is_empty() {
        return slot.write(value);
    }
    let before = if text[..slot.value.start].ends_with([' ', '|']) { "" } else { " " };
    let after =
        if text[slot.value.end..].starts_with(|c: char| c.is_whitespace()) || slot.value.end == text.len() {
            ""
        } else {
            " "
        };
    slot.write(&format!("{before}{value}{after}"))
}

/// Takes a value out: with its brackets where it has them, else by writing `nothing` in its place.
fn clear(document: &Document, slot: &Slot, nothing: &str) -> Splice {
    slot.clause.clone().map_or_else(|| fill(document, slot, nothing), |clause| Splice::new(clause, ""))
}

/// A task's slot, labelled as other tasks label theirs if it has to be added.
pub fn like_others(document: &Document, at: usize, slot: fn(&Entry) -> &Slot) -> Slot {
    let (source, entry) = (&document.source, &document.entries[at]);
    let own = slot(entry);
    let others =
        document.entries.iter().filter(|other| other.shape == entry.shape && !slot(other).is_missing());
    let copied = others.filter(|_| own.is_missing()).find_map(|other| {
        let Slot { value, clause, .. } = slot(other);
        match clause.as_ref().filter(|clause| *clause != value) {
            Some(clause) => {
                let (before, after) =
                    (&source.text[clause.start..value.start], &source.text[value.end..clause.end]);
                Some(Slot::missing(
                    if after == ")" { entry.title.end } else { entry.head.end },
                    before,
                    after,
                ))
            }
            None if entry.shape == Shape::Section => {
                let lead = source.text[..value.start].rsplit(['\n', '\r']).next()?;
                let alone = lead.matches([':', '：']).count() == 1 && !lead.starts_with(' ');
                alone.then(|| Slot::missing(own.value.start, [source.eol, lead].concat(), ""))
            }
            None => None,
        }
    });
    copied.unwrap_or_else(|| own.clone())
}

pub fn title(document: &Document, at: usize, title: &str) -> Result<Edited> {
    let entry = &document.entries[at];
    let slot = Slot::at(entry.title.clone());
    let attempts = spellings(title, entry.shape).map(|title| vec![fill(document, &slot, &title)]);
    rewrite(document, at, attempts, |task| task.title = title.to_owned())
}

pub fn done_when(document: &Document, at: usize, text: &str) -> Result<Edited> {
    let slot = like_others(document, at, |entry| &entry.done_when);
    let attempts = spellings(text, document.entries[at].shape).map(|spelled| {
        vec![if text.is_empty() { clear(document, &slot, "-") } else { fill(document, &slot, &spelled) }]
    });
    rewrite(document, at, attempts, |task| task.done_when = text.to_owned())
}

/// The splice that makes a task state exactly these ids.
pub fn list_depends(document: &Document, at: usize, ids: &[&str]) -> Splice {
    let entry = &document.entries[at];
    let slot = like_others(document, at, |entry| &entry.depends);
    if ids.is_empty() {
        return clear(document, &slot, if entry.labelled { "None" } else { "-" });
    }
    let stated = || document.plan.tasks.iter().map(|task| &task.depends_text);
    let tight = stated().find(|text| text.contains(',')).is_some_and(|text| !text.contains(", "));
    let sample = stated().find(|text| text.contains(|c: char| c.is_ascii_digit()));
    let worded = entry.labelled && sample.is_none_or(|text| text.to_lowercase().contains("task"));
    let named: Vec<_> =
        ids.iter().map(|id| if worded { format!("Task {id}") } else { (*id).to_owned() }).collect();
    fill(document, &slot, &named.join(if tight { "," } else { ", " }))
}

pub fn depends(document: &Document, at: usize, on: &[String]) -> Result<Edited> {
    let tasks = &document.plan.tasks;
    let mut wanted = Vec::new();
    let mut absent = Vec::new();
    for key in on {
        match tasks.iter().position(|task| task.key == *key) {
            Some(other) => wanted.push(other),
            None if tasks[at].depends.iter().flatten().any(|id| id == key) => absent.push(key.as_str()),
            None => {
                return Err(Error::new(
                    ErrorCode::BadUsage,
                    t!("The plan has no task {key}.", key = excerpt(key)),
                )
                .hint(t!("Choose from the tasks that are in it now.")));
            }
        }
    }
    wanted.sort_unstable();
    wanted.dedup();
    if tasks[at].depends.is_some() && tasks[at].depends_text.is_empty() && on.is_empty() {
        return rewrite(document, at, [], |_| {});
    }
    refuse_cycle(&document.plan, at, &wanted)?;

    // A task can only be named by an id, so one that has none is given one. In a list where many have an id, an item
    // without one is no task, so the others may need one too.
    state_depends(document, at, (&wanted, &absent), &wanted)
        .or_else(|_| state_depends(document, at, (&wanted, &absent), &Vec::from_iter(0..tasks.len())))
}

/// Lists the `wanted` tasks and the `absent` ids, after giving an id to each of `to_name` that lacks one.
fn state_depends(
    document: &Document,
    at: usize,
    (wanted, absent): (&[usize], &[&str]),
    to_name: &[usize],
) -> Result<Edited> {
    let tasks = &document.plan.tasks;
    let mut expected = tasks.clone();
    let mut naming = Vec::new();
    for &other in to_name.iter().filter(|&&other| tasks[other].id.is_none()) {
        let id = ids::unused(ids::named(&expected), "T001");
        let start = document.entries[other].title.start;
        naming.push(Splice::new(start..start, format!("{id}: ")));
        (expected[other].id, expected[other].key) = (Some(id.clone()), id);
    }
    // Where an id is used twice, it may take the key to name the one that is meant.
    let attempts = [false, true].map(|by_key| {
        let name = |other: &usize| {
            expected[*other].id.as_deref().filter(|_| !by_key).unwrap_or(&expected[*other].key)
        };
        let ids: Vec<_> = absent.iter().copied().chain(wanted.iter().map(name)).collect();
        let mut splices = naming.clone();
        splices.push(list_depends(document, at, &ids));
        splices
    });
    first_sound(document, attempts, |plan| {
        let task = plan.tasks.get(at)?;
        let mut expected = expected.clone();
        expected[at].depends_text.clone_from(&task.depends_text);
        let complete = task.depends.as_ref()?.len() == wanted.len() + absent.len();
        let linked = wanted.iter().all(|&other| task.needs.contains(&(other as u32)));
        (complete && linked && reads_as(plan, &expected)).then_some(Some(task.line))
    })
}

fn refuse_cycle(plan: &Plan, at: usize, wanted: &[usize]) -> Result<()> {
    let added: Vec<_> = wanted
        .iter()
        .map(|&other| other as u32)
        .filter(|other| !plan.tasks[at].needs.contains(other))
        .collect();
    let mut tasks = plan.tasks.clone();
    let all = vec![true; tasks.len()];
    let before: HashSet<_> = Dag::new(order::waits(&tasks, &all)).cycles().into_iter().flatten().collect();
    tasks[at].needs.extend(&added);
    tasks[at].depends = Some(wanted.iter().map(|&other| tasks[other].key.clone()).collect());
    let cycles = Dag::new(order::waits(&tasks, &all)).cycles();
    match cycles
        .iter()
        .find(|cycle| cycle.iter().any(|task| !before.contains(task)))
        .filter(|_| !added.is_empty())
    {
        Some(cycle) => Err(Error::new(
            ErrorCode::BadUsage,
            t!(
                "These tasks would wait for each other in a cycle: {cycle}.",
                cycle = order::round(&tasks, cycle)
            ),
        )
        .hint(t!("Nothing was changed. Remove one of the other dependencies first."))),
        None => Ok(()),
    }
}

/// The splice that links a file from a task, and the file's place among the task's attachments.
pub fn link(document: &Document, at: usize, path: &str) -> (Splice, usize) {
    let name = path.strip_prefix(ATTACHMENTS).unwrap_or(path).trim_start_matches('/');
    let entry = &document.entries[at];
    let ends = || links(&document.source, entry).map(|link| link.1.end);
    let end = ends().filter(|&end| end <= entry.head.end).max().unwrap_or(entry.title.end);
    let place = ends().filter(|&other| other <= end).count().min(document.plan.tasks[at].attachments.len());
    // Links start at the top of the repository, so they hold wherever the plan is kept.
    (Splice::new(end..end, format!(" [{name}](/{path})")), place)
}

pub fn attach(document: &Document, at: usize, path: &str) -> Result<Edited> {
    let (link, place) = link(document, at, path);
    rewrite(document, at, [vec![link]], |task| {
        if !task.attachments.iter().any(|known| known == path) {
            task.attachments.insert(place, path.to_owned());
        }
    })
}

pub fn detach(document: &Document, at: usize, path: &str) -> Result<Edited> {
    let cut =
        links(&document.source, &document.entries[at]).filter(|link| link.0 == path).map(|(_, link)| {
            let spaced = document.source.text[..link.start].ends_with(' ');
            Splice::new(link.start - usize::from(spaced)..link.end, "")
        });
    rewrite(document, at, [cut.collect()], |task| task.attachments.retain(|known| known != path))
}

/// Takes ids that were deleted out of the lists that still name them.
pub fn forget(text: String, deleted: &[&PlanTask]) -> Result<String> {
    let document = read::document(&text)?;
    let tasks = &document.plan.tasks;
    let mut gone: HashSet<_> = deleted.iter().filter_map(|task| task.id.as_deref()).collect();
    tasks.iter().filter_map(|task| task.id.as_deref()).for_each(|id| _ = gone.remove(id));
    let names_one = |task: &PlanTask| task.depends.iter().flatten().any(|id| gone.contains(id.as_str()));
    let without = |(at, task): (usize, &PlanTask)| {
        let (slot, ids) = (&document.entries[at].depends.value, task.depends.iter().flatten());
        let (lost, kept): (Vec<_>, Vec<_>) = ids.map(String::as_str).partition(|id| gone.contains(id));
        // What else a plain list holds, such as a phase that was archived, stays as it is written.
        let is_lost = |entry: &&str| lost.contains(&entry.trim().trim_start_matches("Task "));
        let (out, rest): (Vec<_>, Vec<_>) = document.source.at(slot).split(',').partition(is_lost);
        match out.len() == lost.len() && !rest.is_empty() {
            true => Splice::new(slot.clone(), rest.join(",").trim()),
            false => list_depends(&document, at, &kept),
        }
    };
    let splices: Vec<_> = tasks.iter().enumerate().filter(|(_, task)| names_one(task)).map(without).collect();
    if splices.is_empty() {
        return Ok(text);
    }
    let edited = first_sound(&document, [splices], |plan| {
        let mut expected = tasks.clone();
        for (before, after) in expected.iter_mut().zip(&plan.tasks).filter(|(before, _)| names_one(before)) {
            before.depends_text.clone_from(&after.depends_text);
        }
        (reads_as(plan, &expected) && !plan.tasks.iter().any(names_one)).then_some(None)
    });
    Ok(edited?.text)
}
