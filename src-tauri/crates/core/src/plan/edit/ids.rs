//! Ids for new tasks. An id stands for one task for good, since runs, commits and other tasks name it.

use std::collections::{HashMap, HashSet};

use nodgate_protocol::{PlanTask, Result};

use super::values::list_depends;
use crate::plan::document::Document;
use crate::plan::read::{self, depends::numbered};
use crate::plan::source::{Splice, splice};

/// The ids that tasks have, or name as dependencies.
pub fn named(tasks: &[PlanTask]) -> impl Iterator<Item = &String> {
    tasks.iter().flat_map(|task| task.id.iter().chain(task.depends.iter().flatten()))
}

/// The id that comes after all those of `used` that are of the same series as `like`.
pub fn unused<'a>(used: impl Iterator<Item = &'a String>, like: &str) -> String {
    let (stem, first, digits) = numbered(like).unwrap_or(("", 1, 1));
    let series = used.filter_map(|id| numbered(id)).filter(|(other, ..)| other.eq_ignore_ascii_case(stem));
    let next = series.map(|(_, number, _)| number + 1).max().unwrap_or(first);
    format!("{stem}{next:0digits$}")
}

/// `after`, in which no task that was added since `before` has one of the `used` ids. No line moves.
pub fn with_unused_ids(before: &str, after: &str, used: &HashSet<String>) -> Result<String> {
    let old: HashSet<_> = read::document(before)?.plan.tasks.into_iter().filter_map(|task| task.id).collect();
    let is_taken =
        |task: &PlanTask| task.id.as_ref().is_some_and(|id| used.contains(id) && !old.contains(id));
    Ok(renumber(&read::document(after)?, is_taken, used))
}

/// Gives the chosen tasks ids that neither the plan nor `used` has. Their parts, and the tasks that
/// depend on them, follow.
pub fn renumber(document: &Document, chosen: impl Fn(&PlanTask) -> bool, used: &HashSet<String>) -> String {
    let tasks = &document.plan.tasks;
    let mut renamed: HashMap<&str, String> = HashMap::new();
    let mut splices = Vec::new();
    for (task, entry) in tasks.iter().zip(&document.entries) {
        let (Some(id), Some(span)) = (&task.id, &entry.id) else { continue };
        let within_parent = task.parent.and_then(|parent| {
            let outer = tasks[parent as usize].id.as_deref()?;
            Some(format!("{}{}", renamed.get(outer)?, id.strip_prefix(outer)?))
        });
        let free = || unused(named(tasks).chain(used).chain(renamed.values()), id);
        if let Some(new) = within_parent.or_else(|| chosen(task).then(free)) {
            splices.push(Splice::new(span.clone(), new.as_str()));
            renamed.insert(id, new);
        }
    }
    for (at, task) in tasks.iter().enumerate() {
        let stated = || task.depends.iter().flatten().map(String::as_str);
        // A phase or a wildcard holds the task under any id.
        if stated().any(|id| renamed.contains_key(id) && task.depends_text.contains(id)) {
            let ids: Vec<_> = stated().map(|id| renamed.get(id).map_or(id, String::as_str)).collect();
            splices.push(list_depends(document, at, &ids));
        }
    }
    splice(document.source.text, splices)
}
