//! Writing a status: only the marker's bytes change, in the spelling that the file already uses.

use std::collections::HashMap;

use nodgate_protocol::PlanStatus::{self, Blocked, Done, Dropped, Todo, Unknown, Wip};
use nodgate_protocol::{Error, ErrorCode, Result, TaskId, t};

use super::document::{Document, Entry, Shape};
use super::marker::{self, Family, Marker, SETS, STATUSES};
use super::source::{Source, Span, Splice, splice};
use super::{order, read};

/// Sets the status of the task that starts on `line`. A `commit` is noted beside a marker for done.
/// A heading that has the status of its parts passes it on to them.
pub fn mark(text: &str, line: u32, status: PlanStatus, commit: Option<&str>) -> Result<String> {
    let document = read::document(text)?;
    let at = document.task_at(line)?;
    if status == Unknown {
        return Err(Error::new(ErrorCode::BadUsage, t!("A task cannot be given the status \"unknown\"."))
            .hint(t!("Choose todo, wip, done, blocked or dropped.")));
    }
    let Document { plan, entries, .. } = &document;
    let is_target = |other: usize| match entries[at].follows_parts {
        true => order::lineage(&plan.tasks, other).skip(1).any(|whole| whole == at),
        false => other == at,
    };
    let spelling = Spelling::new(&document);
    let targets = (0..entries.len()).filter(|&other| is_target(other));
    let marked = splice(text, targets.flat_map(|target| spelling.mark(target, status, commit)).collect());
    let after = read::document(&marked)?.plan.tasks;
    let as_wanted = |other: usize| {
        let wanted = if is_target(other) { status } else { plan.tasks[other].status };
        entries[other].follows_parts || after[other].status == wanted
    };
    if after.len() != entries.len() || !(0..entries.len()).all(as_wanted) {
        return Err(Error::new(
            ErrorCode::PlanInvalid,
            t!("The task on line {line} has no safe place for a status."),
        )
        .hint(t!("Nothing was changed. Write the status into the file by hand.")));
    }
    Ok(marked)
}

/// Marks tasks by their keys, skipping those that are gone. A task that is made of parts is ticked
/// with the last of them, and opened again with any.
pub fn mark_tasks(text: &str, marks: &[(TaskId, PlanStatus, Option<String>)]) -> Result<String> {
    let document = read::unlinked(text)?;
    let tasks = &document.plan.tasks;
    let by_key: HashMap<_, _> =
        marks.iter().map(|(id, status, commit)| (id.as_str(), (*status, commit.as_deref()))).collect();
    let mut wanted: Vec<_> = tasks
        .iter()
        .map(|task| by_key.get(task.key.as_str()).copied().filter(|(status, _)| *status != Unknown))
        .collect();

    // For each parent: whether a part is being marked, and whether one that it needs stays open.
    let mut parts = vec![(false, false); tasks.len()];
    for (at, task) in tasks.iter().enumerate().rev() {
        wanted[at] = wanted[at].or(match (parts[at], task.status) {
            _ if document.entries[at].follows_parts => None,
            ((true, false), Todo | Wip) => Some((Done, None)),
            ((true, true), Done) => Some((Todo, None)),
            _ => None,
        });
        if let Some((touched, open)) = task.parent.map(|parent| &mut parts[parent as usize]) {
            let counts = wanted[at].is_some() || !order::is_optional(task);
            *touched |= wanted[at].is_some();
            *open |= counts && !wanted[at].map_or(task.status, |(status, _)| status).is_finished();
        }
    }
    let spelling = Spelling::new(&document);
    // A key that is the task's id, and stands apart from its status, cannot change. The plan is then not read again.
    let apart = |at: usize| {
        let Entry { shape, id, labelled, head, marker, .. } = &document.entries[at];
        let before = |span: &Span| {
            marker.as_ref().is_some_and(|own| own.family == Family::Prefixed && span.end < own.span.start)
        };
        tasks[at].id.as_ref() == Some(&tasks[at].key)
            && match shape {
                Shape::Row => before(head) && id.as_ref().is_some_and(before),
                Shape::Section => *labelled && spelling.sample.is_some(),
                Shape::Checkbox => false,
            }
    };
    let safe = (0..tasks.len()).all(|at| wanted[at].is_none() || apart(at));
    // In a garbled line a marker can become part of the title, and the run would lose track of its task.
    for _ in 0..2 {
        let marks = wanted.iter().enumerate().filter_map(|(at, wanted)| Some((at, (*wanted)?)));
        let marked = splice(
            text,
            marks.flat_map(|(at, (status, commit))| spelling.mark(at, status, commit)).collect(),
        );
        if safe {
            debug_assert!(
                read::unlinked(&marked)?
                    .plan
                    .tasks
                    .iter()
                    .map(|task| &task.key)
                    .eq(tasks.iter().map(|task| &task.key))
            );
            return Ok(marked);
        }
        let after = read::unlinked(&marked)?.plan.tasks;
        let same = |at: usize| after.len() == tasks.len() && after[at].key == tasks[at].key;
        if (0..tasks.len()).all(same) {
            return Ok(marked);
        }
        (0..tasks.len()).filter(|&at| !same(at)).for_each(|at| wanted[at] = None);
    }
    Ok(text.to_owned())
}

/// The span of the ` [abc1234]` that follows a marker.
pub fn commit_after(source: &Source, marker: &Marker) -> Option<Span> {
    let rest = &source.text[marker.span.end..];
    let found = pattern!(r"^[`*]{0,2}( ?\[[0-9a-f]{7,40}\])(?:[^(]|$)").captures(rest)?;
    Some(source.locate(found.get(1)?.as_str()))
}

/// A marker's span, with the commit that follows it.
pub fn with_commit(source: &Source, marker: &Marker) -> Span {
    marker.span.start..commit_after(source, marker).map_or(marker.span.end, |commit| commit.end)
}

/// How one file spells its statuses.
pub struct Spelling<'a> {
    document: &'a Document<'a>,
    usual: HashMap<(Family, PlanStatus), &'a str>,
    /// A marker that is typical of the file, for tasks that have none.
    sample: Option<&'a Marker>,
    tick: &'a str,
    some_unmarked: bool,
}

impl<'a> Spelling<'a> {
    pub fn new(document: &'a Document<'a>) -> Self {
        let Document { source, entries, .. } = document;
        // `pm:` markers are another person's word, so they are read and never written.
        let ours = |marker: &&Marker| {
            marker.family == Family::Bare || source.at(&marker.span).to_lowercase().starts_with("cc")
        };
        let markers = || {
            entries.iter().filter_map(|entry| entry.marker.as_ref()).filter(|marker| marker.status != Unknown)
        };
        let mut counts = HashMap::new();
        let mut usual = HashMap::new();
        for marker in markers().filter(ours) {
            let word = source.at(&marker.span);
            let count = *counts.entry(word).and_modify(|count| *count += 1).or_insert(1);
            let best = usual.entry((marker.family, marker.status)).or_insert(word);
            if count > counts[best] {
                *best = word;
            }
        }
        // Before any task is done, the file's legend may say how that is spelled.
        if let std::collections::hash_map::Entry::Vacant(vacant) = usual.entry((Family::Prefixed, Done))
            && let Some(listed) =
                marker::prefixed(source, source.text).find(|marker| marker.status == Done && ours(&marker))
        {
            vacant.insert(source.at(&listed.span));
        }
        let ticks = |tick| {
            entries.iter().filter(|entry| entry.tick.as_ref().is_some_and(|at| source.at(at) == tick)).count()
        };
        Self {
            document,
            usual,
            sample: markers().find(|marker| marker.status.is_open()).or(markers().next()),
            tick: if ticks("X") > ticks("x") { "X" } else { "x" },
            some_unmarked: entries.iter().any(|entry| entry.marker.is_none()),
        }
    }

    pub fn mark(&self, at: usize, status: PlanStatus, commit: Option<&str>) -> Vec<Splice> {
        let source = &self.document.source;
        let (entry, now) = (&self.document.entries[at], self.document.plan.tasks[at].status);
        let commit = commit
            .filter(|_| status == Done)
            .map(|commit| format!(" [{}]", commit.get(..7).unwrap_or(commit)));
        let mut splices = Vec::new();
        if let Some(tick) = &entry.tick
            && now != status
        {
            let has_tick = match status {
                Todo => entry.implied == Todo,
                Dropped => entry.tilde == Dropped,
                Blocked | Unknown => false,
                Wip | Done => true,
            };
            let by_tick = entry.marker.is_none() && has_tick;
            let with = match status {
                Done => self.tick,
                Wip if by_tick => "-",
                Dropped if by_tick => "~",
                _ => " ",
            };
            splices.push(Splice::new(tick.clone(), with));
            if by_tick {
                return splices;
            }
        }
        let Some(marker) = &entry.marker else {
            if now != status {
                splices
                    .push(entry.status.write(&(self.spell_new(entry, status) + &commit.unwrap_or_default())));
            }
            return splices;
        };

        if let Some(clause) = entry
            .status
            .clause
            .clone()
            .filter(|_| (now, status) == (Wip, Todo) && self.was_added(entry, marker))
        {
            splices.push(Splice::new(clause, ""));
            return splices;
        }
        if now != status {
            let on_line =
                entry.status.value.end <= entry.head.end && entry.head.start <= entry.status.value.start;
            if on_line && marker.family == Family::Bare {
                splices.push(self.replace_word(marker, status));
            } else {
                splices.push(Splice::new(marker.span.clone(), self.spell(marker, status)));
            }
            splices.extend(stale_symbol(source, entry, marker));
        }
        match (commit_after(source, marker), commit) {
            (Some(old), Some(new)) => splices.push(Splice::new(old, new)),
            (Some(old), None) if status != Done && now != status => splices.push(Splice::new(old, "")),
            (None, Some(new))
                if marker.family == Family::Prefixed
                    || entry.status.value == marker.span && marker.span.start > entry.head.end =>
            {
                splices.push(Splice::new(marker.span.end..marker.span.end, new));
            }
            _ => {}
        }
        splices
    }

    /// Beside a title few plain words read as a status, so one gives way to a marker that always does.
    fn replace_word(&self, marker: &Marker, status: PlanStatus) -> Splice {
        let source = &self.document.source;
        let word = match (source.at(&marker.span), status) {
            ("[ ]", Done) => "[x]".to_owned(),
            ("[x]" | "[X]", Todo) => "[ ]".to_owned(),
            _ => self.spell_prefixed("", status),
        };
        let touches = source.text[marker.span.end..].starts_with(char::is_alphabetic);
        let follows = source.text[..marker.span.start].ends_with(char::is_alphanumeric);
        Splice::new(
            marker.span.clone(),
            format!("{}{word}{}", if follows { " " } else { "" }, if touches { " " } else { "" }),
        )
    }

    /// Whether a marker for work in progress was added by us to a task that had none.
    fn was_added(&self, entry: &Entry, marker: &Marker) -> bool {
        entry.tick.is_none()
            && !self.usual.contains_key(&(marker.family, Todo))
            && (self.some_unmarked || self.document.source.at(&marker.span) == "in progress")
    }

    /// The status of a task that has no marker yet.
    pub fn spell_new(&self, entry: &Entry, status: PlanStatus) -> String {
        let beside_title =
            entry.status.is_missing() && entry.status.frame.as_ref().is_some_and(|(_, after)| after == "`");
        match self.sample {
            Some(sample) if !beside_title || sample.family == Family::Prefixed => self.spell(sample, status),
            None if entry.shape == Shape::Section && !beside_title => {
                if status == Todo { SETS[0][0] } else { SETS[1][column(status)] }.to_owned()
            }
            _ => self.spell_prefixed("", status),
        }
    }

    /// The spelling of `status` that goes with `like`.
    pub fn spell(&self, like: &Marker, status: PlanStatus) -> String {
        let current = self.document.source.at(&like.span);
        match (like.family, like.status) {
            (Family::Prefixed, _) => self.spell_prefixed(current, status),
            (Family::Bare, Unknown) => self
                .sample
                .map_or_else(|| self.spell_prefixed("", status), |sample| self.spell(sample, status)),
            // Plans.md writes a bare "blocked" among its prefixed markers.
            (Family::Bare, Blocked)
                if self
                    .sample
                    .is_none_or(|sample| sample.family == Family::Prefixed || sample.status == Blocked) =>
            {
                self.spell_prefixed("", status)
            }
            (Family::Bare, _) => self
                .usual
                .get(&(Family::Bare, status))
                .map_or_else(|| fellow(current, status), |word| (*word).to_owned()),
        }
    }

    fn spell_prefixed(&self, current: &str, status: PlanStatus) -> String {
        let lower = matches!(current, "cc:todo" | "cc:wip");
        let fallback = match status {
            Todo if lower => "cc:todo",
            Wip if lower => "cc:wip",
            Todo | Unknown => "cc:TODO",
            Wip => "cc:WIP",
            Done => "cc:done",
            Blocked => "cc:blocked",
            Dropped => "cc:withdrawn",
        };
        self.usual.get(&(Family::Prefixed, status)).unwrap_or(&fallback).to_string()
    }
}

fn column(status: PlanStatus) -> usize {
    STATUSES.iter().position(|known| *known == status).unwrap_or(0)
}

/// The word for `status` from the same set as `current`, in the same letter case.
fn fellow(current: &str, status: PlanStatus) -> String {
    let lower = current.to_lowercase();
    let word = SETS.iter().find(|set| set.contains(&lower.as_str())).unwrap_or(&SETS[0])[column(status)];
    if current == lower {
        word.to_owned()
    } else if current == current.to_uppercase() {
        word.to_uppercase()
    } else {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
    }
}

/// Takes out a tick mark before a marker that no longer says done.
fn stale_symbol(source: &Source, entry: &Entry, marker: &Marker) -> Option<Splice> {
    let before = source.text.get(entry.status.value.start..marker.span.start)?;
    let symbol = pattern!(r"^✅\x{fe0f}? ?").find(before).filter(|_| marker.status == Done)?;
    Some(Splice::new(source.locate(symbol.as_str()), ""))
}
