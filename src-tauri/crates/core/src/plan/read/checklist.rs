//! Tasks that are checkboxes: the oldest Plans.md, spec-kit, Kiro and OpenSpec.
//!
//! A checkbox inside a task is one of its steps, unless its number makes it a part with its own status.

use std::collections::HashSet;

use nodgate_protocol::PlanStatus;

use super::fields;
use super::head::{self, Inline};
use super::outline::Outline;
use crate::plan::MAX_TASKS;
use crate::plan::document::{Entry, Shape, Slot};
use crate::plan::marker::Family;
use crate::plan::source::{Kind, Source};

/// Deeper checkboxes are steps whatever their numbers, which bounds how often a line is read.
const MAX_DEPTH: usize = 6;

/// A checkbox's tick, and the text after it and after Kiro's star for an optional task.
pub fn checkbox(line: &str) -> Option<(&str, &str)> {
    if !line.contains('[') {
        return None;
    }
    // People leave spaces out, or put them in, and some leave out the bullet.
    let lead =
        pattern!(r"^\s*(?:[-*+]\s*|[0-9]+[.)]\s+)?\[ ?(?:[xX]|[^\p{L}\p{N}\]])? ?\](?:\\?\*)?").find(line)?;
    let inside = &line[line.find('[')? + 1..];
    let (tick, text) = (&inside[..inside.find(']')?], &line[lead.end()..]);
    let (plain, bare) = (matches!(tick, " " | "x" | "X"), line.trim_start().starts_with('['));
    let is_box = match text.chars().next() {
        Some(next) if !next.is_whitespace() => plain && !bare && next.is_alphanumeric(),
        _ => plain || !bare,
    };
    is_box.then(|| (tick, text.trim()))
}

/// Every checkbox that could be a task.
pub fn candidates(source: &Source) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for line in (0..source.count()).filter(|&line| source.kind(line) == Kind::Text) {
        let Some((tick, text)) = checkbox(source.line(line)).filter(|(_, text)| !text.is_empty()) else {
            continue;
        };
        open.retain(|&at| entries[at].lines.contains(&line));
        let parent = open.last().map(|&at| &entries[at]);
        let id = head::named(text).map(|named| named.id);
        let is_part = |parent: &Entry| {
            let outer = parent.id.as_ref().map(|id| source.at(id));
            id.zip(outer)
                .is_some_and(|(id, outer)| id.strip_prefix(outer).is_some_and(|rest| !rest.is_empty()))
        };
        if parent.is_some_and(|parent| !is_part(parent)) || open.len() >= MAX_DEPTH {
            continue;
        }
        let parent = parent.map(|parent| parent.lines.start);
        if let Some(&at) = open.last() {
            entries[at].first_part.get_or_insert(line);
        }
        open.push(entries.len());
        entries.push(Entry { parent, ..item(source, line, tick, text) });
        if entries.len() > 10 * MAX_TASKS {
            break;
        }
    }
    // Kiro also writes parts level with their parent: "2." and then "2.1".
    let mut group: Option<(usize, &str)> = None;
    for entry in entries.iter_mut().filter(|entry| entry.parent.is_none()) {
        let id = entry.id.as_ref().map_or("", |id| source.at(id));
        match group {
            Some((line, outer)) if id.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.')) => {
                entry.parent = Some(line);
            }
            _ => group = id.parse::<u32>().is_ok().then_some((entry.lines.start, id)),
        }
    }
    entries
}

fn item(source: &Source, line: usize, tick: &str, text: &str) -> Entry {
    let indent = source.indent(line);
    let mut end = line + 1;
    while end < source.count() && (source.kind(end) == Kind::Blank || source.indent(end) > indent) {
        end += 1;
    }
    let lines = source.trimmed(line..end);
    let wraps = |&at: &usize| {
        let text = source.line(at);
        source.kind(at) == Kind::Text
            && fields::bullet(text).is_none()
            && fields::on_line(text).next().is_none()
            && !text.trim_start().starts_with(['|', '>', '_'])
    };
    let last = (line + 1..lines.end).take_while(wraps).last().unwrap_or(line);
    let mut entry = head::read(source, text, Shape::Checkbox, Inline::ALL);
    // A marker ends the title; without one, the title may wrap.
    let last = if entry.marker.is_some() { line } else { last };
    if last > line {
        let text = source.text[entry.head.start..source.span(last).end].trim_end();
        entry = head::read(source, text, Shape::Checkbox, Inline::ALL);
    }
    entry.tick = Some(source.locate(tick));
    let parts = (last + 1..lines.end)
        .find(|&at| checkbox(source.line(at)).is_some_and(|(_, text)| head::named(text).is_some()));
    fields::read(source, last + 1..parts.unwrap_or(lines.end), &mut entry);
    if entry.done_when.is_missing() {
        let margin = &source.line(line)[..source.line(line).len() - source.line(line).trim_start().len()];
        entry.done_when =
            Slot::missing(source.span(last).end, format!("{}{margin}  - Done when: ", source.eol), "");
    }
    Entry { lines, ..entry }
}

/// `[~]` is queued in Kiro and unfinished in OpenSpec, which both number their tasks. It is in progress
/// in Conductor, whose items begin with "Task:", and skipped in spec-kit and elsewhere.
pub fn read_tildes(source: &Source, entries: &mut [Entry]) {
    let is_numbered =
        |entry: &Entry| entry.id.as_ref().map(|id| source.at(id).starts_with(|c: char| c.is_ascii_digit()));
    let numbered_list = entries.iter().any(|entry| entry.tick.is_some() && is_numbered(entry) == Some(true));
    for entry in entries {
        entry.tilde = if is_numbered(entry).unwrap_or(numbered_list) {
            PlanStatus::Todo
        } else if source.at(&entry.head).starts_with("Task:") {
            PlanStatus::Wip
        } else {
            PlanStatus::Dropped
        };
    }
}

pub fn has_marker(entry: &Entry) -> bool {
    entry.marker.as_ref().is_some_and(|marker| marker.family == Family::Prefixed)
}

/// The candidates that are tasks. Where the file has rows or headings as tasks (`alone` is false), a
/// checkbox needs a marker; where its checkboxes are numbered, lists without numbers are checks.
pub fn choose(source: &Source, outline: &Outline, mut entries: Vec<Entry>, alone: bool) -> Vec<Entry> {
    let list = |entry: &Entry| outline.over(entry.lines.start);
    let numbered = alone && 2 * entries.iter().filter(|entry| entry.id.is_some()).count() > entries.len();
    let sure: HashSet<_> = entries
        .iter()
        .filter(|entry| has_marker(entry) || numbered && entry.id.is_some())
        .map(list)
        .collect();
    let checks = pattern!(
        r"(?i)checklist|acceptance|criteria|definition of done|チェックリスト|受け?入れ?(?:条件|基準)|完了条件|验收|체크리스트"
    );
    let titles: Vec<_> = outline.headings.iter().map(|heading| heading.title(source)).collect();
    let of_checks: Vec<_> = outline
        .headings
        .iter()
        .zip(&titles)
        .map(|(heading, title)| heading.level > 1 && checks.is_match(title))
        .collect();
    let mut list_end = None;
    entries.retain(|entry| {
        let in_checks = list(entry).is_some_and(|at| of_checks[at]);
        let in_phase = list(entry).is_some_and(|at| outline.headings[at].phase_label(source).is_some());
        // Numbered tasks are often followed by a labelled list of checks under the same heading.
        let goes_on =
            list_end.is_some_and(|end| (end..entry.lines.start).all(|line| source.kind(line) == Kind::Blank));
        let apart = numbered && entry.id.is_none() && !goes_on;
        let is_task = has_marker(entry)
            || alone
                && if sure.contains(&list(entry)) { !apart } else { !in_checks && (!numbered || in_phase) };
        list_end = is_task.then_some(entry.lines.end);
        is_task
    });
    let states: Vec<_> = titles.iter().map(|title| section_state(title)).collect();
    for entry in &mut entries {
        let mut chain = std::iter::successors(list(entry), |&at| outline.headings[at].parent);
        entry.implied = chain.find_map(|at| states[at]).unwrap_or_default();
    }
    entries
}

/// The state of a board's column, such as "In Progress", which unmarked items under it share.
fn section_state(title: &str) -> Option<PlanStatus> {
    let name = title.split(['(', '（']).next()?.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    match name.trim_end_matches(" tasks").trim_end_matches("のタスク").trim_end_matches("タスク") {
        "未着手" | "計画" | "次に着手" | "plan" | "todo" | "to do" => Some(PlanStatus::Todo),
        "進行中" | "作業中" | "work" | "in progress" => Some(PlanStatus::Wip),
        "レビュー" | "確認待ち" | "review" | "完了" | "直近完了" | "done" | "completed" => {
            Some(PlanStatus::Done)
        }
        _ => None,
    }
}
