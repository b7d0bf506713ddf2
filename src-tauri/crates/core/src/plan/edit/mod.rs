//! Changes to a plan, each made by replacing as few bytes as it can.
//!
//! No result is trusted: it is read back, and refused unless the change reads as it was meant and every
//! other task reads as before. A file too odd for an edit is therefore left alone, never damaged.

mod bulk;
mod ids;
mod phases;
mod place;
mod tasks;
mod values;

use nodgate_protocol::{Error, ErrorCode, Plan, PlanEdit, PlanStatus, PlanTask, Result, t};

pub use self::bulk::{Value, add_tasks, set_values};
pub use self::ids::{renumber, with_unused_ids};
use super::document::{Document, Shape};
use super::source::{Splice, splice};
use super::{mark, read};

pub struct Edited {
    pub text: String,
    /// Where the task or phase that was changed now starts, unless it was deleted.
    pub line: Option<u32>,
}

pub fn edit(text: &str, edit: &PlanEdit) -> Result<Edited> {
    let document = &read::document(text)?;
    let task = |line: &u32| document.task_at(*line);
    let phase = |line: &u32| phases::at(document, *line);
    match edit {
        PlanEdit::AddTask { phase: line, title } => {
            tasks::add(document, line.as_ref().map(phase).transpose()?, named(title)?)
        }
        PlanEdit::SetTitle { line, title } => values::title(document, task(line)?, named(title)?),
        PlanEdit::SetDoneWhen { line, done_when } => {
            values::done_when(document, task(line)?, done_when.trim())
        }
        PlanEdit::SetDepends { line, on } => values::depends(document, task(line)?, on),
        PlanEdit::SetStatus { line, status } => {
            Ok(Edited { text: mark(text, *line, *status, None)?, line: Some(*line) })
        }
        PlanEdit::MoveTask { line, up } => tasks::step(document, task(line)?, *up),
        PlanEdit::MoveToPhase { line, phase: to } => {
            tasks::transfer(document, task(line)?, phase(to)?, false)
        }
        PlanEdit::PlaceTask { line, beside, above } => {
            tasks::put_beside(document, task(line)?, task(beside)?, *above)
        }
        PlanEdit::DeleteTask { line } => tasks::delete(document, task(line)?),
        PlanEdit::Attach { line, path } => values::attach(document, task(line)?, path),
        PlanEdit::Detach { line, path } => values::detach(document, task(line)?, path),
        PlanEdit::AddPhase { title } => phases::add(document, named(title)?),
        PlanEdit::RenamePhase { line, title } => phases::rename(document, phase(line)?, named(title)?),
        PlanEdit::MovePhase { line, up } => phases::step(document, phase(line)?, *up),
        PlanEdit::DeletePhase { line } => phases::delete(document, phase(line)?),
    }
}

/// The text of a plan that has one phase and no tasks yet.
pub fn new_plan() -> String {
    format!("# Plan\n\n## Phase 1\n\n{}\n", place::HEADER.join("\n"))
}

fn named(title: &str) -> Result<&str> {
    let title = title.trim();
    if title.is_empty() {
        return Err(
            Error::new(ErrorCode::BadUsage, t!("A title cannot be empty.")).hint(t!("Type a few words."))
        );
    }
    Ok(title)
}

fn unfit() -> Error {
    Error::new(
        ErrorCode::BadUsage,
        t!("The way this part of the file is written leaves no safe place for that change."),
    )
    .hint(t!("Nothing was changed. You can make the change in the Source view."))
}

/// The first of `attempts` whose reading `accept` approves, by giving the line to report.
fn first_sound(
    document: &Document,
    attempts: impl IntoIterator<Item = Vec<Splice>>,
    accept: impl Fn(&Plan) -> Option<Option<u32>>,
) -> Result<Edited> {
    for splices in attempts {
        let text = splice(document.source.text, splices);
        let plan = super::read(&text)?;
        if let Some(line) = accept(&plan) {
            return Ok(Edited { text, line });
        }
    }
    Err(unfit())
}

/// What no edit may change in a task that it is not about. A status that is not written may follow
/// the task's parts.
fn essence(task: &PlanTask) -> (&Option<String>, &str, Option<PlanStatus>, &str, &str, bool, &[String]) {
    let status = (!task.marker.is_empty()).then_some(task.status);
    (&task.id, &task.title, status, &task.done_when, &task.depends_text, task.manual, &task.attachments)
}

fn reads_as<'a>(plan: &'a Plan, expected: impl IntoIterator<Item = &'a PlanTask>) -> bool {
    plan.tasks.iter().map(essence).eq(expected.into_iter().map(essence))
}

/// Ways to write what a person typed, the plainest first. The later ones hide, as character references,
/// whatever a reader could take for a marker, a tag or a clause; Markdown shows them all alike.
fn spellings(text: &str, shape: Shape) -> impl Iterator<Item = String> {
    let hidden: [fn(usize, char) -> bool; 4] = [
        |_, _| false,
        |_, c| matches!(c, ':' | '：' | '<' | '&' | '\\'),
        |at, c| at == 0 || matches!(c, ':' | '：' | '<' | '&' | '\\' | '[' | '(' | ')' | '`' | '|'),
        |at, c| at == 0 || !c.is_alphanumeric() && c != ' ' || !c.is_ascii(),
    ];
    hidden.into_iter().map(move |hidden| {
        let spell = |(at, c): (usize, char)| match c {
            '\n' => "<br>".to_owned(),
            c if hidden(at, c) || c.is_control() => format!("&#{};", u32::from(c)),
            '|' if shape == Shape::Row => r"\|".to_owned(),
            c => c.to_string(),
        };
        text.char_indices().map(spell).collect()
    })
}
