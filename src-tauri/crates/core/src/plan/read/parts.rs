//! Tasks that are made of parts: which checkboxes under a heading are its parts, and what parts and
//! parents take from each other.

use nodgate_protocol::{PlanPriority, PlanStatus, PlanTask};

use super::checklist::has_marker;
use crate::plan::document::Entry;
use crate::plan::order::is_optional;
use crate::plan::source::Source;

/// Whether a checkbox is numbered within `whole`, as 2.1 is within 2.
pub fn is_part(source: &Source, entry: &Entry, whole: &str) -> bool {
    let rest = entry.id.as_ref().and_then(|id| source.at(id).strip_prefix(whole));
    rest.is_some_and(|rest| rest.starts_with('.'))
}

/// The checkboxes that are parts of a heading, as `- [x] 2.1` is of `## Task 2`. Where only the heading
/// has a marker, that is where the status is kept, and they are its steps.
pub fn of_headings(source: &Source, sections: &mut [Entry], boxes: &[Entry]) -> Vec<Entry> {
    let from = |line: usize| boxes.partition_point(|entry| entry.lines.start < line);
    let mut all = Vec::new();
    for section in sections {
        let Some(id) = section.id.as_ref().map(|id| source.at(id)) else { continue };
        let inside = &boxes[from(section.lines.start)..from(section.lines.end)];
        let parts: Vec<_> = inside.iter().filter(|entry| is_part(source, entry, id)).collect();
        if parts.is_empty() || section.marker.is_some() && !parts.iter().any(|part| has_marker(part)) {
            continue;
        }
        section.first_part = Some(parts[0].lines.start);
        section.follows_parts = section.marker.is_none();
        let starts_part = |line: &usize| parts.binary_search_by_key(line, |part| part.lines.start).is_ok();
        for &part in &parts {
            let parent = part.parent.filter(starts_part).or(Some(section.lines.start));
            all.push(Entry { parent, ..part.clone() });
        }
    }
    all
}

/// Gives each part its parent. The parts of an optional task are optional, and a heading with no status
/// has that of its parts.
pub fn join(entries: &[Entry], tasks: &mut [PlanTask]) {
    let mut parts = vec![Vec::new(); tasks.len()];
    for (at, entry) in entries.iter().enumerate() {
        let starting_on = |line| entries[..at].binary_search_by_key(&line, |other| other.lines.start).ok();
        let Some(parent) = entry.parent.and_then(starting_on) else { continue };
        tasks[at].parent = Some(parent as u32);
        if is_optional(&tasks[parent]) {
            tasks[at].priority.get_or_insert(PlanPriority::Optional);
        }
        parts[parent].push(at);
    }
    for at in (0..tasks.len()).filter(|&at| entries[at].follows_parts) {
        tasks[at].status = status_of(&parts[at].iter().map(|&part| &tasks[part]).collect::<Vec<_>>());
    }
}

fn status_of(parts: &[&PlanTask]) -> PlanStatus {
    let all = |status| parts.iter().all(|part| part.status == status);
    let any = |status| parts.iter().any(|part| part.status == status);
    if all(PlanStatus::Dropped) {
        PlanStatus::Dropped
    } else if all(PlanStatus::Blocked) {
        PlanStatus::Blocked
    } else if any(PlanStatus::Wip) {
        PlanStatus::Wip
    } else if any(PlanStatus::Done) && parts.iter().all(|part| part.status.is_finished() || is_optional(part))
    {
        PlanStatus::Done
    } else {
        PlanStatus::Todo
    }
}
