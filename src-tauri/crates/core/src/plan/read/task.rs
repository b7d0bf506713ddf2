//! From an entry's spans to the task that people and agents see.

use std::collections::HashSet;

use nodgate_protocol::{PlanPriority, PlanStatus, PlanTask};

use super::fields::{self, Label};
use super::head::{ATTACHMENT, TAG, decode, unemphasised};
use crate::plan::document::{Entry, Shape};
use crate::plan::mark::with_commit;
use crate::plan::marker::{self, is_blank};
use crate::plan::source::{Source, Span};

const BY_HAND: &str = r"(?:manual(?:ly)?|by hand|human|手動|手动|수동)";

pub fn status(source: &Source, entry: &Entry) -> PlanStatus {
    let ticked = entry.tick.as_ref().map(|tick| match source.at(tick).trim() {
        "~" => entry.tilde,
        tick => marker::ticked(tick),
    });
    let marked = entry.marker.as_ref().map(|marker| marker.status);
    marked.or(ticked.filter(|status| *status != PlanStatus::Todo)).unwrap_or(entry.implied)
}

/// Everything but the task's key, its phase and what it depends on, which need the whole plan.
pub fn describe(source: &Source, entry: &Entry) -> PlanTask {
    let head = source.at(&entry.head);
    let extra = |wanted| {
        let found = entry.extras.iter().find(|(name, _)| fields::label(source.at(name)) == Some(wanted));
        found.map(|(_, value)| unemphasised(source.at(value)))
    };
    let note = source.at(&entry.status.value);
    let tags = tags(head);
    let agent = extra(Label::Agent).filter(|agent| !is_blank(agent));
    let manual = pattern!(format!(r"(?i)[(\[（【]\s*{BY_HAND}(?: task| step| only)?\s*[)\]）】]"))
        .is_match(head)
        || pattern!(format!(r"(?i)[(\[（【—–:-]\s*{BY_HAND}|{BY_HAND}$")).is_match(note)
        || agent.is_some_and(|agent| pattern!(format!(r"(?i)^{BY_HAND}")).is_match(agent));
    let starred =
        entry.tick.as_ref().is_some_and(|tick| source.text[tick.end..entry.head.start].contains('*'));
    let done_when = match source.at(&entry.done_when.value) {
        "" => entry.criteria.iter().map(|item| decode(source.at(item))).collect::<Vec<_>>().join("; "),
        stated if is_blank(stated) => String::new(),
        stated => decode(stated),
    };

    let mut seen = HashSet::new();
    let linked = links(source, entry).map(|(path, _)| path.to_owned());
    PlanTask {
        id: entry.id.as_ref().map(|id| source.at(id).to_owned()),
        title: decode(source.at(&entry.title)),
        status: status(source, entry),
        line: entry.lines.start as u32 + 1,
        done_when,
        marker: match (&entry.marker, &entry.tick) {
            (Some(marker), _) => source.at(&marker.span).to_owned(),
            (None, Some(tick)) => format!("[{}]", source.at(tick)),
            (None, None) => String::new(),
        },
        depends_text: decode(source.at(&entry.depends.value)),
        priority: starred.then_some(PlanPriority::Optional).or_else(|| {
            let symbols = head.matches(['🔴', '🟡', '🟢']);
            extra(Label::Priority)
                .into_iter()
                .chain(tags.iter().map(String::as_str))
                .chain(symbols)
                .find_map(priority)
        }),
        agent: agent.map(str::to_owned),
        minutes: extra(Label::Estimate).and_then(fields::minutes),
        manual,
        attachments: linked.filter(|path| !path.ends_with('.') && seen.insert(path.clone())).collect(),
        tags,
        brief: brief(source, entry),
        ..PlanTask::default()
    }
}

/// A task's lines, without those of its parts.
fn own_text(source: &Source, entry: &Entry) -> Span {
    source.block(&source.trimmed(entry.lines.start..entry.first_part.unwrap_or(entry.lines.end)))
}

/// The attachments that a task links to, with the spans of the links.
pub fn links<'a>(source: &'a Source, entry: &Entry) -> impl Iterator<Item = (&'a str, Span)> + use<'a> {
    let blocks = [Some(own_text(source, entry)), entry.details.as_ref().map(|lines| source.block(lines))];
    let links =
        blocks.into_iter().flatten().flat_map(|block| pattern!(ATTACHMENT).captures_iter(source.at(&block)));
    links.filter_map(|link| Some((link.get(1)?.as_str(), source.locate(link.get_match().as_str()))))
}

fn tags(head: &str) -> Vec<String> {
    let tags =
        pattern!(format!(r"{TAG}\(?|<!--\s*[a-z_]+:[^<>]*-->")).find_iter(head).map(|tag| tag.as_str());
    let inner = |tag: &str| {
        tag.trim_start_matches("<!--").trim_end_matches("-->").trim_matches(['[', ']', ' ']).to_owned()
    };
    tags.filter(|tag| !tag.ends_with('(') && !tag.starts_with("[cc:")).map(inner).collect()
}

fn priority(text: &str) -> Option<PlanPriority> {
    let word = text.split([' ', '(']).next()?.to_lowercase();
    match word.as_str() {
        "🔴" | "high" | "critical" | "required" | "must" | "p0" | "p1" | "高" => Some(PlanPriority::High),
        "🟡" | "medium" | "recommended" | "should" | "p2" | "中" => Some(PlanPriority::Medium),
        "🟢" | "low" | "could" | "p3" | "低" => Some(PlanPriority::Low),
        "optional" => Some(PlanPriority::Optional),
        _ => None,
    }
}

/// The task's own text without its status, so that marking it does not change what it asks for.
fn brief(source: &Source, entry: &Entry) -> String {
    let mut parts = Vec::new();
    let whole = match entry.shape {
        Shape::Row => entry.head.clone(),
        _ => entry.head.start..own_text(source, entry).end,
    };
    let status = entry.marker.as_ref().map(|marker| with_commit(source, marker));
    let status = entry
        .status
        .clause
        .clone()
        .or(status)
        .filter(|status| whole.start <= status.start && status.end <= whole.end);
    let own = match &status {
        Some(status) => {
            let (before, after) =
                (&source.text[whole.start..status.start], &source.text[status.end..whole.end]);
            match (before.strip_suffix('`'), after.strip_prefix('`')) {
                (Some(before), Some(after)) => [before.trim_end_matches(' '), after].concat(),
                _ => [before, after].concat(),
            }
        }
        None => source.at(&whole).to_owned(),
    };
    if entry.shape == Shape::Row {
        parts.push(decode(&own));
        for (name, value) in &entry.extras {
            let name = source.at(name);
            parts.push(format!("{}: {}", &name[..name.floor_char_boundary(80)], decode(source.at(value))));
        }
        let noted = entry.marker.as_ref().map(|marker| with_commit(source, marker).end);
        let note = noted.and_then(|start| source.text.get(start..entry.status.value.end));
        let note = note.map(|note| note.trim_start_matches(['`', '*', ' '])).filter(|note| !note.is_empty());
        parts.extend(note.map(|note| format!("Note: {}", decode(note))));
    } else {
        parts.push(own);
    }
    parts.extend(entry.details.as_ref().map(|lines| source.at(&source.block(lines)).to_owned()));
    parts.join("\n\n").replace("\r\n", "\n").replace('\r', "\n")
}

/// Gives each task its key. One without an id of its own is named after its text, not its position, so
/// that the key survives edits around it.
pub fn name(tasks: &mut [PlanTask]) {
    let mut used = HashSet::new();
    for task in tasks.iter_mut() {
        if let Some(id) = task.id.as_ref().filter(|id| used.insert(id.to_string())) {
            task.key = id.clone();
        }
    }
    let mut repeats = std::collections::HashMap::new();
    for task in tasks.iter_mut().filter(|task| task.key.is_empty()) {
        let stem = task.id.as_deref().unwrap_or("task");
        let mut key = format!("{stem}-{}", digest(&task.title));
        if used.contains(&key) {
            key = format!(
                "{stem}-{}",
                digest(&format!("{}\n{}", task.phase.as_deref().unwrap_or(""), task.title))
            );
        }
        let base = key.clone();
        while !used.insert(key.clone()) {
            let count = repeats.entry(base.clone()).or_insert(1);
            *count += 1;
            key = format!("{base}-{count}");
        }
        task.key = key;
    }
}

/// FNV-1a, because keys are stored and the standard hasher may change between releases.
fn digest(text: &str) -> String {
    let hash =
        text.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    format!("{:05x}", hash >> 12)
}
