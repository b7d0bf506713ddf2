//! A larger wish as tasks at the end of a plan.

use std::collections::BTreeSet;

use nodgate_protocol::{DraftTask, Error, PlanEdit, Result, t};

use crate::plan;

/// `text` with the `kept` tasks, by their places in `tasks`. One that depended on a discarded task depends
/// on what that one did.
pub fn add(text: &str, tasks: &[DraftTask], kept: &[u32]) -> Result<String> {
    let mut text = text.to_owned();
    // For each task, the keys that stand for it.
    let mut keys = Vec::<BTreeSet<String>>::new();
    for (task, place) in tasks.iter().zip(0..) {
        let earlier = task.depends.iter().filter_map(|number| keys.get(number.checked_sub(1)? as usize));
        let on: BTreeSet<_> = earlier.flatten().cloned().collect();
        if !kept.contains(&place) {
            keys.push(on);
            continue;
        }
        let phase = plan::read(&text)?.phases.last().map(|phase| phase.line);
        let mut edited = plan::edit(&text, &PlanEdit::AddTask { phase, title: task.title.clone() })?;
        let line = |edited: &Option<u32>| {
            edited.ok_or_else(|| Error::missing(t!("There is no place for the task in the plan.")))
        };
        if !task.done_when.trim().is_empty() {
            let done_when = task.done_when.clone();
            edited =
                plan::edit(&edited.text, &PlanEdit::SetDoneWhen { line: line(&edited.line)?, done_when })?;
        }
        if !on.is_empty() {
            let on = on.into_iter().collect();
            edited = plan::edit(&edited.text, &PlanEdit::SetDepends { line: line(&edited.line)?, on })?;
        }
        let added = plan::read(&edited.text)?.tasks.into_iter().filter(|own| Some(own.line) == edited.line);
        keys.push(added.map(|own| own.key).collect());
        text = edited.text;
    }
    Ok(text)
}
