//! A plan together with where everything in it stands, which is what writers work from.
//! `Document::entries` and `Plan::tasks` are parallel.

use std::ops::Range;

use nodgate_protocol::{Error, ErrorCode, Plan, PlanStatus, Result, t};

use super::marker::Marker;
use super::read::depends::Missing;
use super::read::outline::Outline;
use super::read::table::Table;
use super::source::{Source, Span, Splice};

pub struct Document<'a> {
    pub source: Source<'a>,
    pub plan: Plan,
    pub entries: Vec<Entry>,
    pub outline: Outline,
    pub tables: Vec<Table>,
    /// What tasks depend on that the file does not hold, by task.
    pub missing: Vec<(usize, Vec<Missing>)>,
}

impl Document<'_> {
    /// The task that starts on a line, counted from 1.
    pub fn task_at(&self, line: u32) -> Result<usize> {
        self.plan.tasks.binary_search_by_key(&line, |task| task.line).map_err(|_| {
            Error::new(ErrorCode::BadUsage, t!("No task starts on line {line} of the plan."))
                .hint(t!("Look at the plan as it is now, and try again."))
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Shape {
    #[default]
    Row,
    Checkbox,
    /// A heading and what stands under it.
    Section,
}

/// One task as it stands in the text. Lines count from 0.
#[derive(Debug, Clone, Default)]
pub struct Entry {
    pub shape: Shape,
    pub lines: Range<usize>,
    /// The cell or the lines that hold the title, with its tags.
    pub head: Span,
    pub id: Option<Span>,
    /// The id follows a word such as "Task".
    pub labelled: bool,
    pub title: Span,
    pub marker: Option<Marker>,
    /// Where the status is written, or would be.
    pub status: Slot,
    /// The character inside a checkbox.
    pub tick: Option<Span>,
    /// What the task is when it has no marker and no tick.
    pub implied: PlanStatus,
    /// What `[~]` says, which differs from tool to tool.
    pub tilde: PlanStatus,
    /// A heading with no status of its own, which has that of its parts.
    pub follows_parts: bool,
    pub depends: Slot,
    /// The row lacks cells, so there is no telling which holds the dependencies.
    pub misshapen: bool,
    pub done_when: Slot,
    /// The list that serves as the definition of done where none is stated.
    pub criteria: Vec<Span>,
    /// Other labelled values: extra columns, or fields such as an estimate.
    pub extras: Vec<(Span, Span)>,
    /// A section elsewhere that describes the same task.
    pub details: Option<Range<usize>>,
    /// The line of a row elsewhere that only repeats the task.
    pub overview: Option<usize>,
    /// The first line of the task that this one is a part of.
    pub parent: Option<usize>,
    /// The line where its own text ends and its parts begin.
    pub first_part: Option<usize>,
}

/// The place of one value. Where the file has none, it says what to add and where.
#[derive(Debug, Clone, Default)]
pub struct Slot {
    /// Empty where there is no value.
    pub value: Span,
    /// What goes before and after a value that is added.
    pub frame: Option<(String, String)>,
    /// The value with its label, where the two can be taken out together.
    pub clause: Option<Span>,
}

impl Slot {
    pub fn at(value: Span) -> Self {
        Self { value, ..Self::default() }
    }

    pub fn missing(at: usize, before: impl Into<String>, after: impl Into<String>) -> Self {
        Self { value: at..at, frame: Some((before.into(), after.into())), clause: None }
    }

    pub fn is_missing(&self) -> bool {
        self.frame.is_some()
    }

    pub fn write(&self, value: &str) -> Splice {
        let (before, after) = self.frame.as_ref().map_or(("", ""), |(before, after)| (before, after));
        Splice::new(self.value.clone(), format!("{before}{value}{after}"))
    }
}
