//! Where a task goes in a phase, and how one is written there so that it looks like its neighbours.

use std::ops::Range;

use nodgate_protocol::PlanStatus;

use super::{ids, phases};
use crate::plan::document::{Document, Entry, Shape};
use crate::plan::mark::Spelling;
use crate::plan::order;
use crate::plan::read::depends::numbered;
use crate::plan::read::table::Table;
use crate::plan::source::{Kind, Splice};

pub const HEADER: [&str; 2] =
    ["| Task | Content | DoD | Depends | Status |", "|------|---------|-----|---------|--------|"];

/// A gap between lines where a task can be put.
pub struct Place {
    before: usize,
    /// The task whose looks a new one takes: a neighbour, else the nearest in the file.
    pub model: Option<usize>,
    /// The table that the task joins, or whose header is copied for it.
    pub table: Option<Table>,
    /// There is no list or table here yet.
    opens: bool,
}

/// A task with its parts, as places in the plan and as lines.
pub fn extent(document: &Document, at: usize) -> (Range<usize>, Range<usize>) {
    let tasks = &document.plan.tasks;
    let parts = (at + 1..tasks.len())
        .take_while(|&other| order::lineage(tasks, other).any(|over| over == at))
        .count();
    let entries = &document.entries[at..=at + parts];
    (
        at..at + parts + 1,
        entries[0].lines.start..entries.iter().map(|entry| entry.lines.end).max().unwrap_or(0),
    )
}

pub fn table_of<'a>(document: &'a Document, entry: &Entry) -> Option<&'a Table> {
    document.tables.iter().find(|table| entry.shape == Shape::Row && table.lines.contains(&entry.lines.start))
}

impl Place {
    /// Just above a task, or below it and its parts.
    pub fn beside(document: &Document, at: usize, above: bool) -> Self {
        let lines = extent(document, at).1;
        Self {
            before: if above { lines.start } else { lines.end },
            model: Some(at),
            table: table_of(document, &document.entries[at]).cloned(),
            opens: false,
        }
    }

    /// The start or the end of a phase, or the end of the plan.
    pub fn new(document: &Document, phase: Option<usize>, at_start: bool) -> Self {
        let Document { plan, entries, tables, .. } = document;
        let phase = phase.or_else(|| {
            let last = plan.phases.len().checked_sub(1)?;
            plan.tasks.last().is_none_or(|task| task.line < plan.phases[last].line).then_some(last)
        });
        let line = phase.map(|phase| plan.phases[phase].line);
        let mut own = (0..entries.len()).filter(|&at| {
            plan.tasks[at].parent.is_none() && (phase.is_none() || plan.tasks[at].phase_line == line)
        });
        if let Some(at) = if at_start { own.next() } else { own.next_back() } {
            return Self::beside(document, at, at_start);
        }

        let lines = phase.map_or(0..document.source.count(), |phase| phases::introduction(document, phase));
        if let Some(table) = tables.iter().find(|table| lines.contains(&table.lines.start)) {
            let model = entries.iter().rposition(|entry| entry.shape == Shape::Row);
            return Self { before: table.lines.end, model, table: Some(table.clone()), opens: false };
        }
        let top = |at: &usize| plan.tasks[*at].parent.is_none();
        let model = (0..entries.len())
            .filter(top)
            .rfind(|&at| entries[at].lines.start < lines.start)
            .or((0..entries.len()).find(top));
        let standard = Table {
            width: 5,
            id: Some(0),
            title: 1,
            done_when: Some(2),
            depends: Some(3),
            status: Some(4),
            ..Table::default()
        };
        let table = match model.map(|at| &entries[at]) {
            Some(entry) if entry.shape != Shape::Row => None,
            Some(entry) => {
                table_of(document, entry).filter(|table| !table.names.is_empty()).cloned().or(Some(standard))
            }
            None => Some(standard),
        };
        Self { before: document.source.trimmed(lines).end, model, table, opens: true }
    }

    pub fn shape(&self, document: &Document) -> Shape {
        self.model.filter(|_| self.table.is_none()).map_or(Shape::Row, |at| document.entries[at].shape)
    }

    /// How many tasks stand above this place.
    pub fn index(&self, document: &Document) -> usize {
        document.entries.partition_point(|entry| entry.lines.start < self.before)
    }

    /// Puts a task's lines here, with the header and the blank lines that they need.
    pub fn insert(&self, document: &Document, block: &str) -> Splice {
        let source = &document.source;
        let mut lines = Vec::new();
        if let Some(table) = self.table.as_ref().filter(|_| self.opens) {
            let rule = format!("|{}", "---|".repeat(table.width));
            let own = source.line(table.lines.start + 1);
            let rule = if own.contains("--") && !own.contains(char::is_alphanumeric) { own } else { &rule };
            let header = if table.names.is_empty() { HEADER } else { [source.line(table.lines.start), rule] };
            lines.push(header.join(source.eol));
        }
        lines.push(block.to_owned());
        let lines = lines.join(source.eol);
        if self.opens || self.shape(document) == Shape::Section {
            insert_apart(document, self.before, &lines)
        } else {
            source.insert_lines(self.before, &lines)
        }
    }

    /// What stands between two tasks here.
    pub fn gap(&self, document: &Document) -> String {
        document.source.eol.repeat(if self.shape(document) == Shape::Section { 2 } else { 1 })
    }

    /// A row of this place's table. `cell` gives what stands in a column that has no meaning of its own.
    pub fn row(table: &Table, values: [&str; 5], cell: impl Fn(usize) -> String) -> String {
        let columns = [table.id, Some(table.title), table.done_when, table.depends, table.status];
        let value = |at| {
            columns
                .iter()
                .position(|column| *column == Some(at))
                .map_or_else(|| cell(at), |known| values[known].to_owned())
        };
        format!("| {} |", (0..table.width).map(value).collect::<Vec<_>>().join(" | "))
    }

    /// The lines of a new task that is still to do. `title` is already spelled for the file.
    pub fn new_task(&self, document: &Document, id: &str, title: &str) -> String {
        let source = &document.source;
        let model = self.model.map(|at| &document.entries[at]);
        let todo = Spelling::new(document).spell_new(model.unwrap_or(&Entry::default()), PlanStatus::Todo);
        if let Some(table) = &self.table {
            return Self::row(table, [id, title, "-", "-", &todo], |_| "-".to_owned());
        }
        let Some(model) = model else { return title.to_owned() };
        let start = source.span(model.lines.start).start;
        let mut lines = match &model.tick {
            Some(tick) => format!("{} ] ", &source.text[start..tick.start]),
            None => source.text[start..model.head.start].to_owned(),
        };
        if let Some(own) = &model.id {
            let word = pattern!(r"\p{L}+\s*$")
                .find(&source.text[model.head.start..own.start])
                .filter(|_| model.labelled);
            let joint = pattern!(r"^(?:[.):] |：| [—–-] )").find(&source.text[own.end..]);
            lines += &[word.map_or("", |word| word.as_str()), id, joint.map_or(" ", |joint| joint.as_str())]
                .concat();
        }
        lines += title;
        match &model.marker {
            Some(marker) if marker.span.start > model.head.end => {
                let lead =
                    source.text[..model.status.value.start].rsplit(['\n', '\r']).next().unwrap_or_default();
                let lead = if lead.matches([':', '：']).count() == 1 { lead } else { "**Status:** " };
                let gap = if source.kind(model.lines.start + 1) == Kind::Blank { source.eol } else { "" };
                format!("{lines}{}{gap}{lead}{todo}", source.eol)
            }
            Some(_) if todo.contains(':') => format!("{lines} `{todo}`"),
            _ => lines,
        }
    }

    /// The id after the neighbour's, or the first of a phase that numbers its own tasks.
    pub fn next_id(&self, document: &Document, phase: Option<usize>) -> String {
        let tasks = &document.plan.tasks;
        let model = self.model.map(|at| &tasks[at]);
        let id = model.and_then(|task| task.id.as_deref());
        let heading =
            document.outline.over(self.before.saturating_sub(1)).map(|at| &document.outline.headings[at]);
        let label = heading.and_then(|heading| heading.phase_label(&document.source));
        let beside = !self.opens
            && model.is_some_and(|task| {
                phase.is_none_or(|phase| task.phase_line == Some(document.plan.phases[phase].line))
            });
        let like = match (id, label) {
            (id, Some(label)) if !beside && id.is_none_or(|id| id.contains('.')) => format!("{label}.1"),
            (Some(id), _) if numbered(id).is_some() && !id.contains(['–', '〜', '~']) => id.to_owned(),
            (Some(id), _) => id.rsplit_once('.').map_or("1".to_owned(), |(stem, _)| {
                format!("{}.1", stem.split(['–', '〜']).next().unwrap_or(stem))
            }),
            (None, _) => "1".to_owned(),
        };
        ids::unused(ids::named(tasks), &like)
    }
}

/// Inserts lines with a blank line on each side that has a neighbour.
pub fn insert_apart(document: &Document, before: usize, lines: &str) -> Splice {
    let source = &document.source;
    let gap = |needed| if needed { source.eol } else { "" };
    let above = before > 0 && source.kind(before - 1) != Kind::Blank;
    source.insert_lines(before, &[gap(above), lines, gap(source.kind(before) != Kind::Blank)].concat())
}

/// Removes lines that stand apart, along with the gap on one side of them.
pub fn remove_apart(document: &Document, lines: &Range<usize>) -> Splice {
    let source = &document.source;
    let above = (0..lines.start).rev().take_while(|&line| source.kind(line) == Kind::Blank).count();
    let below = (lines.end..source.count()).take_while(|&line| source.kind(line) == Kind::Blank).count();
    let ruled = above > 0 && lines.start > above && source.kind(lines.start - above - 1) == Kind::Rule;
    let mut end = lines.end + below;
    if ruled && source.kind(end) == Kind::Rule {
        end += 1 + (end + 1..source.count()).take_while(|&line| source.kind(line) == Kind::Blank).count();
    }
    let last = end >= source.count();
    source.remove_lines(&match (last, above) {
        (true, _) => lines.start - above..lines.end,
        (false, 0) if lines.start > 0 => lines.clone(),
        (false, _) => lines.start..end,
    })
}
