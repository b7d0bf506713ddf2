//! A text as the rows that a merge keeps whole.

use crate::plan::read;
use crate::plan::source::{Kind, Source};

/// The last line has no end, and is empty where the text ends with one.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a str,
    pub end: &'a str,
    /// From 1, in its own text.
    pub number: u32,
}

/// A task's own lines, without its parts, or one other line.
pub struct Row<'a> {
    pub lines: &'a [Line<'a>],
    pub task: Option<Name>,
    /// A heading that is not a task.
    pub is_heading: bool,
}

/// What a task is known by.
pub struct Name {
    pub key: String,
    pub has_id: bool,
    pub title: String,
}

impl<'a> Row<'a> {
    pub fn plain(lines: &'a [Line<'a>]) -> Self {
        Self { lines, task: None, is_heading: false }
    }

    pub fn first_line(&self) -> &'a str {
        self.lines[0].text
    }

    pub fn is_blank(&self) -> bool {
        self.first_line().trim().is_empty()
    }

    pub fn indent(&self) -> usize {
        self.first_line().len() - self.first_line().trim_start().len()
    }
}

pub fn same_text(one: &[Line], other: &[Line]) -> bool {
    one.iter().map(|line| line.text).eq(other.iter().map(|line| line.text))
}

pub fn lines(text: &str) -> Vec<Line<'_>> {
    let source = Source::new(text);
    let line = |at| Line {
        text: source.line(at),
        end: &text[source.span(at).end..source.span(at + 1).start],
        number: at as u32 + 1,
    };
    let mut lines: Vec<_> = (0..source.count()).map(line).collect();
    if lines.last().is_none_or(|line| !line.end.is_empty()) {
        lines.push(Line { text: "", end: "", number: lines.len() as u32 + 1 });
    }
    lines
}

/// `lines` are those of `text`. A text that is past the limits of a plan has only plain lines.
pub fn of_plan<'a>(text: &str, lines: &'a [Line<'a>]) -> Vec<Row<'a>> {
    let Ok(document) = read::document(text) else { return lines.chunks(1).map(Row::plain).collect() };
    let mut tasks = document.entries.iter().zip(document.plan.tasks).peekable();
    let mut rows = Vec::new();
    let mut at = 0;
    while at < lines.len() {
        let row = match tasks.next_if(|(entry, _)| entry.lines.start <= at) {
            Some((entry, task)) => {
                let next = tasks.peek().map_or(lines.len(), |(next, _)| next.lines.start);
                let own = document.source.trimmed(at..entry.lines.end.min(next).max(at + 1));
                let name = Name { key: task.key, has_id: task.id.is_some(), title: task.title };
                Row { task: Some(name), ..Row::plain(&lines[own]) }
            }
            None => {
                let is_heading = matches!(document.source.kind(at), Kind::Heading(_));
                Row { is_heading, ..Row::plain(&lines[at..=at]) }
            }
        };
        at += row.lines.len();
        rows.push(row);
    }
    rows
}
