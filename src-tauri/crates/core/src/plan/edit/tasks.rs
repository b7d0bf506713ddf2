//! Adding, moving and deleting tasks. A task always moves with its steps and its parts.

use std::ops::Range;

use nodgate_protocol::{Error, ErrorCode, Plan, PlanTask, Result, t};

use super::place::{self, Place, extent};
use super::{Edited, essence, first_sound, reads_as, spellings, values};
use crate::plan::document::{Document, Shape};
use crate::plan::read::link::waves;
use crate::plan::read::table::Table;
use crate::plan::source::{Kind, Splice};

pub fn add(document: &Document, phase: Option<usize>, title: &str) -> Result<Edited> {
    let place = Place::new(document, phase, false);
    let at = place.index(document);
    let id = place.next_id(document, phase);
    let attempts = spellings(title, place.shape(document))
        .map(|title| vec![place.insert(document, &place.new_task(document, &id, &title))]);
    first_sound(document, attempts, |plan| added(document, plan, at, &[title]).map(Some))
}

/// The line of the first new task, if `plan` is the document's with nothing but tasks of these titles put in `at` a place.
pub fn added(document: &Document, plan: &Plan, at: usize, titles: &[&str]) -> Option<u32> {
    let new = plan.tasks.get(at..at + titles.len())?;
    let is_bare = |task: &PlanTask| {
        let has_values = task.depends_text.len() > 1 || !task.done_when.is_empty() || task.manual;
        !has_values && task.tags.is_empty() && task.attachments.is_empty()
    };
    let (above, below) = document.plan.tasks.split_at(at);
    let sound = new.iter().zip(titles).all(|(task, title)| task.title == *title && is_bare(task))
        && reads_as(plan, above.iter().chain(new).chain(below));
    new.first().map(|first| first.line).filter(|_| sound)
}

pub fn delete(document: &Document, at: usize) -> Result<Edited> {
    let (tasks, lines) = extent(document, at);
    remove(document, tasks, vec![cut(document, at, &lines)])
}

/// Makes splices that take out some tasks, and with them what only describes or names those.
pub fn remove(document: &Document, gone: Range<usize>, mut splices: Vec<Splice>) -> Result<Edited> {
    let tasks = &document.plan.tasks;
    let details = document.entries[gone.clone()].iter().filter_map(|entry| entry.details.as_ref());
    splices.extend(details.map(|lines| place::remove_apart(document, lines)));
    let repeats = document.entries[gone.clone()].iter().filter_map(|entry| entry.overview);
    splices.extend(repeats.map(|line| document.source.remove_lines(&(line..line + 1))));
    let kept = || tasks[..gone.start].iter().chain(&tasks[gone.end..]);
    let removed = first_sound(document, [splices], |plan| reads_as(plan, kept()).then_some(None))?;
    Ok(Edited { text: values::forget(removed.text, &tasks[gone].iter().collect::<Vec<_>>())?, line: None })
}

fn cut(document: &Document, at: usize, lines: &Range<usize>) -> Splice {
    let source = &document.source;
    let spaced = lines.start > 0
        && source.kind(lines.start - 1) == Kind::Blank
        && source.kind(lines.end) == Kind::Blank;
    if spaced || document.entries[at].shape == Shape::Section {
        place::remove_apart(document, lines)
    } else {
        source.remove_lines(lines)
    }
}

fn ensure_order_counts(document: &Document, at: usize) -> Result<()> {
    let Document { plan, source, .. } = document;
    let waves = waves(source);
    let mut moved = plan.tasks[extent(document, at).0].iter().filter_map(|task| task.id.as_ref());
    if moved.any(|id| waves.contains_key(id)) {
        return Err(Error::new(
            ErrorCode::BadUsage,
            t!("The plan's list of waves decides when this task runs, so moving it would change nothing."),
        )
        .hint(t!("Choose what it comes after, or change the waves in the Source view.")));
    }
    Ok(())
}

/// Beside a part of another task means beside the whole of that task. A part stays within its own task.
pub fn put_beside(document: &Document, at: usize, other: usize, above: bool) -> Result<Edited> {
    let tasks = &document.plan.tasks;
    ensure_order_counts(document, at)?;
    let mut around =
        std::iter::successors(Some(other), |&inner| tasks[inner].parent.map(|parent| parent as usize));
    let Some(other) = around.find(|&other| tasks[other].parent == tasks[at].parent) else {
        return Err(Error::new(ErrorCode::BadUsage, t!("A part of a task can only move within that task."))
            .hint(t!("Add a task there instead, or move the text in the Source view.")));
    };
    let place = Place::beside(document, other, above);
    let own = extent(document, at).0;
    let is_there = tasks[other].phase_line == tasks[at].phase_line
        && [own.start, own.end].contains(&place.index(document));
    if is_there {
        return Ok(Edited { text: document.source.text.to_owned(), line: Some(tasks[at].line) });
    }
    relocate(document, at, &place)
}

/// Trades places with the neighbour, or crosses into the next phase where there is none.
pub fn step(document: &Document, at: usize, up: bool) -> Result<Edited> {
    let Document { plan, source, .. } = document;
    let task = &plan.tasks[at];
    ensure_order_counts(document, at)?;
    let sibling = |other: &usize| {
        (plan.tasks[*other].parent, plan.tasks[*other].phase_line) == (task.parent, task.phase_line)
    };
    let Some(other) = (if up { (0..at).rfind(sibling) } else { (at + 1..plan.tasks.len()).find(sibling) })
    else {
        let own = plan.phases.iter().position(|phase| Some(phase.line) == task.phase_line);
        let next =
            if up { own.and_then(|own| own.checked_sub(1)) } else { Some(own.map_or(0, |own| own + 1)) };
        return match next.filter(|&next| next < plan.phases.len() && task.parent.is_none()) {
            Some(phase) => transfer(document, at, phase, !up),
            None => Ok(Edited { text: source.text.to_owned(), line: Some(task.line) }),
        };
    };
    let ((first, first_lines), (second, second_lines)) =
        (extent(document, at.min(other)), extent(document, at.max(other)));
    let order = [
        0..first.start,
        second.clone(),
        first.end..second.start,
        first.clone(),
        second.end..plan.tasks.len(),
    ];
    let now = if up { first.start } else { second.end - first.len() };
    first_sound(document, [swap(document, &first_lines, &second_lines)], |new| {
        reads_as(new, order.iter().flat_map(|range| &plan.tasks[range.clone()]))
            .then(|| Some(new.tasks[now].line))
    })
}

/// Each block takes the other's place, and whatever stands between them stays.
pub fn swap(document: &Document, first: &Range<usize>, second: &Range<usize>) -> Vec<Splice> {
    let source = &document.source;
    let (first, second) = (source.block(first), source.block(second));
    vec![Splice::new(first.clone(), source.at(&second)), Splice::new(second, source.at(&first))]
}

pub fn transfer(document: &Document, at: usize, phase: usize, at_start: bool) -> Result<Edited> {
    let Document { plan, source, .. } = document;
    let task = &plan.tasks[at];
    if task.phase_line == Some(plan.phases[phase].line) {
        return Ok(Edited { text: source.text.to_owned(), line: Some(task.line) });
    }
    relocate(document, at, &Place::new(document, Some(phase), at_start))
}

fn relocate(document: &Document, at: usize, place: &Place) -> Result<Edited> {
    let Document { plan, source, .. } = document;
    let task = &plan.tasks[at];
    let (moved, lines) = extent(document, at);
    let entry = &document.entries[at];
    if place.shape(document) != entry.shape {
        return Err(Error::new(
            ErrorCode::BadUsage,
            t!("That phase writes its tasks in another form, so this one cannot move there as it is."),
        )
        .hint(t!("Add a task there instead, or move the text in the Source view.")));
    }
    let mut blocks = vec![source.at(&source.block(&lines)).to_owned()];
    if let Some((from, to)) = place::table_of(document, entry).zip(place.table.as_ref()) {
        let names = |table: &Table| table.names.iter().map(|name| source.at(name)).collect::<Vec<_>>();
        if names(from) != names(to) {
            blocks = refit(document, at, to).into_iter().collect();
        }
    }

    let mut expected: Vec<&PlanTask> =
        plan.tasks[..moved.start].iter().chain(&plan.tasks[moved.end..]).collect();
    let now = place.index(document);
    let now = if now > at { now - moved.len() } else { now };
    expected.splice(now..now, &plan.tasks[moved]);
    let attempts = blocks.iter().map(|block| vec![cut(document, at, &lines), place.insert(document, block)]);
    first_sound(document, attempts, |new| {
        // A column for dependencies holds a dash where there are none.
        let own = new
            .tasks
            .get(now)
            .filter(|own| own.depends_text == task.depends_text || own.depends == task.depends)?;
        let same =
            essence(&PlanTask { depends_text: task.depends_text.clone(), ..own.clone() }) == essence(task);
        let others = expected.iter().enumerate().map(|(place, task)| if place == now { own } else { task });
        (same && reads_as(new, others)).then_some(Some(own.line))
    })
}

/// A row written again for a table with other columns; nothing if one of its cells would be lost.
fn refit(document: &Document, at: usize, table: &Table) -> Option<String> {
    let (source, entry) = (&document.source, &document.entries[at]);
    let name = |column: usize| table.names.get(column).map(|name| source.at(name));
    let extra = |wanted| {
        entry
            .extras
            .iter()
            .find(|(name, _)| Some(source.at(name)) == wanted)
            .map(|(_, value)| source.at(value))
    };
    let kept = entry
        .extras
        .iter()
        .all(|(own, _)| (0..table.width).any(|column| name(column) == Some(source.at(own))));
    let [done_when, depends, status] = [&entry.done_when, &entry.depends, &entry.status].map(|slot| {
        let own_cell = !slot.value.is_empty() && !entry.head.contains(&slot.value.start);
        if own_cell { source.at(&slot.value) } else { "-" }
    });
    let mut title = source.at(&entry.head).to_owned();
    for (column, value, clause) in
        [(table.depends, depends, "depends on"), (table.done_when, done_when, "done when:")]
    {
        if column.is_none() && value != "-" {
            title += &format!(" ({clause} {value})");
        }
    }
    let id = entry.id.as_ref().map_or("", |id| source.at(id));
    kept.then(|| {
        Place::row(table, [id, &title, done_when, depends, status], |column| {
            extra(name(column)).unwrap_or("-").to_owned()
        })
    })
}
