//! Reading: the three shapes of task are looked for in every file, and the format follows from what
//! was found, never from the file's name.

pub mod checklist;
pub mod depends;
pub mod fields;
pub mod head;
pub mod link;
pub mod outline;
mod parts;
mod sections;
pub mod table;
pub mod task;

use std::collections::HashMap;

use nodgate_protocol::{Plan, PlanFormat, PlanPhase, PlanProblem, PlanStatus, PlanTask, Result, t};

use self::outline::Outline;
use self::table::Table;
use super::document::{Document, Entry, Shape};
use super::marker::{self, Family};
use super::source::{Kind, Source};
use super::{MAX_BYTES, MAX_TASKS, past_limit, too_large};

#[derive(Default)]
pub struct Problems(Vec<PlanProblem>);

impl Problems {
    /// Says how something was read. Lines count from 0.
    fn note(&mut self, line: usize, message: impl Into<String>) {
        if self.0.len() < MAX_TASKS {
            self.0.push(PlanProblem { line: line as u32 + 1, message: message.into(), blocking: false });
        }
    }

    /// Says why a task will not run.
    fn block(&mut self, task: &PlanTask, message: String) {
        self.0.push(PlanProblem { line: task.line, message, blocking: !task.status.is_finished() });
    }
}

pub fn document(text: &str) -> Result<Document<'_>> {
    let mut document = unlinked(text)?;
    let Document { source, plan, entries, outline, tables, missing } = &mut document;
    let mut problems = Problems(std::mem::take(&mut plan.problems));
    *missing = link::link(source, outline, entries, &mut plan.tasks, &mut problems)?;
    review(source, tables, entries, &plan.tasks, &mut problems);
    problems.0.sort_by_key(|problem| problem.line);
    plan.problems = problems.0;
    Ok(document)
}

/// Without what tasks depend on, and most of the problems. That is enough to write statuses.
pub fn unlinked(text: &str) -> Result<Document<'_>> {
    if text.len() > MAX_BYTES {
        return Err(too_large());
    }
    let source = Source::new(text);
    let outline = Outline::new(&source);
    let mut problems = Problems::default();
    let (tables, rows) = table::read(&source, &mut problems);
    let mut entries = gather(&source, &outline, rows);
    checklist::read_tildes(&source, &mut entries);
    if entries.len() > MAX_TASKS {
        return Err(past_limit(t!("The plan has more than 10,000 tasks, which is more than Nodgate reads.")));
    }

    let mut tasks: Vec<_> = entries.iter().map(|entry| task::describe(&source, entry)).collect();
    let phases = phases(&source, &outline, &tables, &entries, &mut tasks);
    task::name(&mut tasks);
    parts::join(&entries, &mut tasks);
    let plan = Plan { format: format(&source, &entries), tasks, phases, problems: problems.0 };
    Ok(Document { source, plan, entries, outline, tables, missing: Vec::new() })
}

/// Settles what is a task where shapes meet, and puts the tasks in file order.
fn gather(source: &Source, outline: &Outline, mut rows: Vec<Entry>) -> Vec<Entry> {
    let illustrations: Vec<_> =
        outline.headings.iter().map(|heading| outline::is_illustration(source.at(&heading.text))).collect();
    let real = |entry: &Entry| !outline.holder(entry.lines.start).is_some_and(|at| illustrations[at]);
    let id = |entry: &Entry| entry.id.as_ref().map(|id| source.at(id).to_lowercase());
    let mut boxes = checklist::candidates(source);
    boxes.retain(real);
    drop_overview(source, &mut rows, &mut boxes);

    let marked = boxes.iter().filter(|entry| {
        let over = outline.over(entry.lines.start).map(|at| source.at(&outline.headings[at].text));
        let heading = over.and_then(head::named).filter(|named| named.labelled);
        let belongs =
            heading.is_some_and(|heading| entry.id.is_none() || parts::is_part(source, entry, heading.id));
        checklist::has_marker(entry) && !belongs
    });
    let mut taken: Vec<_> = rows
        .iter()
        .filter(|row| checklist::has_marker(row))
        .chain(marked)
        .map(|entry| entry.lines.start)
        .collect();
    taken.sort_unstable();
    let mut sections = sections::read(source, outline, &taken, rows.is_empty() && boxes.is_empty());
    sections.retain(real);
    let outside = |entry: &Entry| {
        let before = sections.partition_point(|section| section.lines.start < entry.lines.start);
        !sections[..before].last().is_some_and(|section| section.lines.contains(&entry.lines.start))
    };
    rows.retain(outside);
    let (boxes, inner_boxes): (Vec<_>, Vec<_>) = boxes.into_iter().partition(outside);

    // A table and headings often list the same tasks. The one that holds the status is the task.
    let mut by_id: HashMap<_, _> =
        sections.iter().enumerate().rev().map(|(at, entry)| (id(entry), at)).collect();
    let mut described = vec![false; sections.len()];
    let tabled = !rows.is_empty();
    rows.retain_mut(|row| {
        let Some(at) = by_id.remove(&id(row)) else { return true };
        let section = &mut sections[at];
        section.overview = Some(row.lines.start);
        described[at] = checklist::has_marker(row) || !row.status.is_missing() && section.status.is_missing();
        row.details = Some(section.lines.clone());
        if row.depends.is_missing() && !section.depends.is_missing() {
            row.depends = section.depends.clone();
        }
        described[at]
    });
    let mut described = described.into_iter();
    sections.retain(|section| {
        let repeats_row = described.next() == Some(true);
        let only_prose =
            tabled && !rows.is_empty() && section.status.is_missing() && section.depends.is_missing();
        !repeats_row && !only_prose
    });

    let mut entries = checklist::choose(source, outline, boxes, rows.is_empty() && sections.is_empty());
    entries.extend(parts::of_headings(source, &mut sections, &inner_boxes));
    entries.extend(rows.into_iter().chain(sections));
    entries.sort_by_key(|entry| entry.lines.start);
    entries
}

/// Rows with no status that repeat numbered checkboxes only say what those depend on.
fn drop_overview(source: &Source, rows: &mut Vec<Entry>, boxes: &mut [Entry]) {
    let id = |entry: &Entry| entry.id.as_ref().map(|id| source.at(id));
    let by_id: HashMap<_, _> =
        boxes.iter().enumerate().rev().filter_map(|(at, entry)| Some((id(entry)?, at))).collect();
    let overview = || rows.iter().filter(|row| row.status.is_missing());
    let repeats: Vec<_> = overview().filter_map(|row| Some((row, *by_id.get(id(row)?)?))).collect();
    if 2 * repeats.len() <= overview().count() {
        return;
    }
    for (row, at) in repeats {
        boxes[at].overview = Some(row.lines.start);
        if boxes[at].depends.is_missing() && !row.depends.is_missing() {
            boxes[at].depends = row.depends.clone();
        }
    }
    rows.retain(|row| !row.status.is_missing());
}

fn phases(
    source: &Source,
    outline: &Outline,
    tables: &[Table],
    entries: &[Entry],
    tasks: &mut [PlanTask],
) -> Vec<PlanPhase> {
    let mut titles: Vec<Option<String>> = vec![None; outline.headings.len()];
    let mut whole = 0;
    for (entry, task) in entries.iter().zip(tasks) {
        // A part is in the phase of its parent, whose own heading is no phase.
        if entry.parent.is_none() {
            whole = entry.lines.start;
        }
        let in_heading = matches!(source.kind(whole), Kind::Heading(_));
        let Some(at) = outline.holder(if in_heading { whole } else { entry.lines.start }) else { continue };
        let heading = &outline.headings[at];
        task.phase = Some(titles[at].get_or_insert_with(|| heading.title(source)).clone());
        task.phase_line = Some(heading.lines.start as u32 + 1);
    }
    let listed = outline.headings.iter().zip(titles).filter_map(|(heading, title)| {
        let next = entries.partition_point(|entry| entry.lines.start < heading.lines.start);
        let holds_tasks = entries.get(next).is_some_and(|entry| heading.lines.contains(&entry.lines.start));
        let in_task = entries[..next].last().is_some_and(|entry| entry.lines.contains(&heading.lines.start));
        let table = tables.get(tables.partition_point(|table| table.lines.start < heading.lines.start));
        // A header and its rule. A table with rows that are not tasks is an overview.
        let is_empty = |table: &Table| {
            table.lines.clone().filter(|&line| source.kind(line) == Kind::Text).nth(2).is_none()
        };
        let has_table = || table.is_some_and(|table| table.lines.start < heading.own_end && is_empty(table));
        let numbered = || heading.phase_label(source).is_some() && !source.at(&heading.text).starts_with('§');
        let waiting = || !holds_tasks && !in_task && (has_table() || numbered());
        let title = title.or_else(|| waiting().then(|| heading.title(source)))?;
        Some(PlanPhase { title, line: heading.lines.start as u32 + 1 })
    });
    listed.take(2 * MAX_TASKS).collect()
}

fn format(source: &Source, entries: &[Entry]) -> PlanFormat {
    let most = |test: &dyn Fn(&Entry) -> bool| {
        2 * entries.iter().filter(|entry| test(entry)).count() > entries.len()
    };
    let id_starts = |entry: &Entry, test: fn(char) -> bool| {
        entry.id.as_ref().is_some_and(|id| source.at(id).starts_with(test))
    };
    let on_head = |entry: &Entry| checklist::has_marker(entry) && entry.status.value.end <= entry.head.end;
    if entries.is_empty() {
        PlanFormat::Unknown
    } else if entries.iter().any(|entry| entry.shape == Shape::Row) {
        PlanFormat::PlansV2
    } else if most(&on_head) {
        PlanFormat::PlansV1
    } else if most(&|entry| entry.shape == Shape::Section) {
        if most(&|entry| entry.labelled) { PlanFormat::TaskList } else { PlanFormat::PlansV1 }
    } else if most(&|entry| id_starts(entry, |c| matches!(c, 'T' | 't'))) {
        PlanFormat::SpecKit
    } else if most(&|entry| id_starts(entry, |c| c.is_ascii_digit())) {
        PlanFormat::Kiro
    } else {
        PlanFormat::PlansV1
    }
}

/// Points out what a person would want to know about how the file was read.
fn review(source: &Source, tables: &[Table], entries: &[Entry], tasks: &[PlanTask], problems: &mut Problems) {
    if let Some(line) = source.unclosed {
        problems.note(line, t!("This code block or comment is never closed, so nothing after it is read."));
    }
    let generated = pattern!(
        r"(?i)do not edit|auto-?generated|generated (?:from|by)|自動生成|自动生成|자동 생성|source of truth|단일 출처"
    );
    let mut in_comment = false;
    for line in 0..source.count() {
        let text = source.line(line);
        in_comment = source.kind(line) == Kind::Hidden && (in_comment || text.starts_with("<!--"));
        if in_comment && generated.is_match(text) {
            problems.note(
                line,
                t!("This file says that it is generated, so changes made to it may be overwritten."),
            );
        }
        in_comment &= !text.contains("-->");
        if text.starts_with("<<<<<<< ") && source.kind(line) == Kind::Text {
            problems.note(
                line,
                t!("A merge conflict starts here. Both of its sides are read until it is resolved."),
            );
        }
    }
    if entries.is_empty() && tables.is_empty() {
        let is_item = |&line: &usize| {
            let text = source.line(line);
            fields::bullet(text).is_some() || text.trim_start().starts_with('|')
        };
        match (0..source.count()).find(is_item) {
            Some(line) if source.kind(line) == Kind::Hidden => {
                problems.note(line, t!("This is inside a code block or a comment, so it is not read as a task."));
            }
            Some(line) => problems.note(
                line,
                t!("This is not read as a task. Start a task with \"- [ ]\", or give a table the columns Task and Status."),
            ),
            None => {}
        }
    }
    let mut first_use = HashMap::new();
    for (entry, task) in entries.iter().zip(tasks) {
        let line = entry.lines.start;
        if task.status == PlanStatus::Unknown {
            let marker = excerpt(&task.marker);
            problems.block(
                task,
                t!("The status \"{marker}\" is not known, so this task is never run. Set its status."),
            );
        }
        if task.status.is_open() && is_struck(task) {
            problems.block(task, struck());
        }
        let ticked =
            entry.tick.as_ref().is_some_and(|tick| marker::ticked(source.at(tick)) == PlanStatus::Done);
        if ticked
            && task.status.is_open()
            && entry.marker.as_ref().is_some_and(|marker| marker.family == Family::Prefixed)
        {
            problems.note(
                line,
                t!(
                    "The box is ticked but the marker says {marker}. The marker counts.",
                    marker = task.marker
                ),
            );
        }
        if entry.shape == Shape::Section && entry.marker.is_none() && !entry.follows_parts {
            let lines = entry.lines.clone().filter(|&line| source.kind(line) == Kind::Text);
            let mut steps = lines.filter_map(|line| checklist::checkbox(source.line(line))).peekable();
            if steps.peek().is_some() && steps.all(|(tick, _)| marker::ticked(tick) == PlanStatus::Done) {
                problems.note(
                    line,
                    t!("Every step is ticked, but the task has no status, so it counts as still to do."),
                );
            }
        }
        if let Some(id) = &task.id {
            let first = *first_use.entry(id).or_insert(task.line);
            if first != task.line {
                problems.note(line, t!("The id {id} is also used on line {first}.", id = excerpt(id)));
            }
        }
    }
}

pub fn struck() -> String {
    t!("This task is struck through, so it is not run. Mark it dropped, or remove the tildes around its title.").to_owned()
}

pub fn is_struck(task: &PlanTask) -> bool {
    pattern!(r"^~~[^~]+~~(?:\s*$|\s+[(—–-])").is_match(&task.title)
}

/// The start of some text, short enough to quote.
pub fn excerpt(text: &str) -> String {
    crate::words::cut(text, 80)
}
