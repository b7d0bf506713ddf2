//! What a task says it depends on: ids, ranges, phases and wildcards, as tasks of the file.
//!
//! An exact id is always tried first. Text that has more than one reading has none.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use nodgate_protocol::PlanTask;

use super::head::{is_id, unemphasised};
use super::outline::phase_label;
use crate::plan::marker::is_blank;

/// The longest range that is spelled out when none of its ids is in the file.
const MAX_ABSENT: u64 = 200;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Target {
    Task(usize),
    Missing(Missing),
}

/// An id or a phase's label that the file does not hold: archived, deleted or mistyped.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Missing {
    Task(String),
    Phase(String),
}

#[derive(Default)]
pub struct Index {
    count: usize,
    /// Ids are lower-cased. Each list is in file order.
    ids: BTreeMap<String, Vec<usize>>,
    series: BTreeMap<(String, u64), Vec<usize>>,
    phases: HashMap<String, Vec<Range<usize>>>,
    has_whole_numbers: bool,
}

impl Index {
    /// `phases` pairs each phase's label with the tasks under it.
    pub fn new<'a>(tasks: &[PlanTask], phases: impl Iterator<Item = (&'a str, Range<usize>)>) -> Self {
        let mut index = Self { count: tasks.len(), ..Self::default() };
        for (at, task) in tasks.iter().enumerate() {
            let id = task.id.as_ref().unwrap_or(&task.key).to_lowercase();
            if let Some((stem, number, _)) = numbered(&id) {
                index.series.entry((stem.to_owned(), number)).or_default().push(at);
                index.has_whole_numbers |= stem.is_empty();
            }
            if !task.key.eq_ignore_ascii_case(&id) {
                index.ids.entry(task.key.to_lowercase()).or_default().push(at);
            }
            index.ids.entry(id).or_default().push(at);
        }
        for (label, tasks) in phases {
            index.phases.entry(label.to_lowercase()).or_default().push(tasks);
        }
        index
    }

    /// What `text` means when the task at `own` says it; nothing where it cannot be read. `work` counts
    /// the targets met, repeats included, and reading stops once it passes `limit`.
    pub fn resolve(&self, text: &str, own: usize, work: &mut usize, limit: usize) -> Option<Vec<Target>> {
        if let Some(task) = self.exact(unemphasised(text), own) {
            return Some(vec![Target::Task(task)]);
        }
        let text =
            pattern!(r"[(（](?:[^()（）]|[(（][^()（）]*[)）])*[)）]|<!--.*?-->").replace_all(text, " ");
        let text = text.replace(['`', '[', ']', '"', '\''], "").replace("**", "");
        let nothing = pattern!(
            r"(?i)^\s*(?:none|nothing|n/?a|nil|no dependencies|なし|無し|无|無|없음|nenhuma?)\s*(?:$|[.,;:。—–-])"
        );
        if is_blank(&text) || nothing.is_match(&text) {
            return Some(Vec::new());
        }
        // "3.1 needs → 1.1, 1.5" restates the task's own id before its list.
        let restated = text.split_once('→').filter(|(before, _)| {
            let id = before.trim().trim_end_matches(|c: char| !c.is_ascii());
            self.exact(id, own) == Some(own)
        });
        let text = restated.map_or(&*text, |(_, list)| list);

        let (mut targets, mut seen, mut of_phases) = (Vec::new(), HashSet::new(), false);
        for part in pattern!(r"(?i)[,、，;；+&\n\r]|<br ?/?>|\sand\s").split(text) {
            let part = part
                .trim()
                .trim_start_matches("- ")
                .trim_start_matches("* ")
                .trim_end_matches(['.', '。'])
                .trim();
            if part.is_empty() {
                continue;
            }
            // In "Phases 1, 2" the word carries over.
            let carried =
                (of_phases && self.exact(part, own).is_none()).then(|| self.phase(part, own)).flatten();
            of_phases = carried.is_some() || phase_label(part).is_some();
            let found = carried.or_else(|| self.part(part, own))?;
            *work += found.len();
            if *work > limit {
                return None;
            }
            targets.extend(found.into_iter().filter(|target| seen.insert(target.clone())));
        }
        Some(targets)
    }

    /// The tasks of this file that are what another version of it lacks. Empty where it has none either.
    pub fn find(&self, missing: &Missing) -> Vec<usize> {
        let outsider = self.count;
        let targets = match missing {
            Missing::Task(id) => self.exact(id, outsider).map(|task| vec![Target::Task(task)]),
            Missing::Phase(label) => self.part(&format!("Phase {label}"), outsider),
        };
        let task = |target| if let Target::Task(at) = target { Some(at) } else { None };
        targets.into_iter().flatten().filter_map(task).collect()
    }

    /// Of tasks that share an id, the nearest one above is meant.
    fn exact(&self, id: &str, own: usize) -> Option<usize> {
        let tasks = self.ids.get(&id.to_lowercase())?;
        let above = tasks.partition_point(|&task| task < own);
        tasks[..above].last().or(tasks.iter().find(|&&task| task != own)).or(tasks.first()).copied()
    }

    fn part(&self, part: &str, own: usize) -> Option<Vec<Target>> {
        if let Some(task) = self.exact(part, own) {
            return Some(vec![Target::Task(task)]);
        }
        if pattern!(r"(?i)^all (?:previous|prior|preceding|earlier)(?: tasks)?$").is_match(part) {
            return Some(others(0..own.min(self.count), own));
        }
        let phase = pattern!(r"(?i)^all (?:of |tasks (?:in|of) )?").replace(part, "");
        if let Some((label, rest)) = phase_label(&phase) {
            let filler = pattern!(r"(?i)^\s*(?:tasks|completed?|done|完了|全体|全タスク)?$");
            let whole = if filler.is_match(rest) { label.to_owned() } else { format!("{label}{rest}") };
            let absent = || is_id(&whole).then(|| vec![Target::Missing(Missing::Phase(whole.clone()))]);
            return self
                .phase(&whole, own)
                .or_else(|| self.wildcard(&format!("{whole}."), own))
                .or_else(absent);
        }
        let part = pattern!(r"(?i)(?:(?-u:\b)tasks?\s+|タスク\s*|任务\s*)#?|^#").replace_all(part, "");
        // "2: Add the form" and "2 — for its types" explain an id.
        let explained = pattern!(r"^(\S+?)(?:[:：]\s*|\s+[—–-]\s+)\p{L}{2,}(?:\s|$)").captures(&part);
        let part = explained.as_ref().map_or(&*part, |found| &found[1]);
        if part.len() > 200 {
            return None;
        }
        if let Some(found) = self.single(part, own) {
            return Some(found);
        }
        let words: Vec<_> = part.split([' ', '/']).filter(|word| !word.is_empty()).collect();
        if words.len() > 1 {
            return words.iter().map(|word| self.exact(word, own).map(Target::Task)).collect();
        }
        // Among dotted ids, a bare number may be a phase as well as a task.
        let doubtful =
            part.parse::<u64>().is_ok() && !self.has_whole_numbers && self.phases.contains_key(part);
        let plausible = is_id(part) && part.contains(|c: char| c.is_ascii_digit() || c == '.') && !doubtful;
        plausible.then(|| vec![Target::Missing(Missing::Task(part.to_owned()))])
    }

    fn single(&self, part: &str, own: usize) -> Option<Vec<Target>> {
        if let Some(task) =
            self.exact(part, own).or_else(|| self.qualified(part, own)).or_else(|| self.padded(part))
        {
            return Some(vec![Target::Task(task)]);
        }
        if let Some(stem) =
            part.strip_suffix('*').or(part.strip_suffix('x')).filter(|stem| stem.ends_with(['.', '-']))
        {
            return self.wildcard(stem, own);
        }
        ends(part).find_map(|(from, to, hyphen)| self.range(from, to, hyphen, own))
    }

    /// `T2` for task T002, and `02` for task 2.
    fn padded(&self, part: &str) -> Option<usize> {
        let (stem, number, _) = numbered(part).filter(|_| part.ends_with(|c: char| c.is_ascii_digit()))?;
        let spellings = (1..=4).map(|width| format!("{}{number:0width$}", stem.to_lowercase()));
        spellings.filter_map(|id| self.ids.get(&id)).flatten().next().copied()
    }

    /// `MKT-3.3` for task 3.3 of phase MKT-3.
    fn qualified(&self, part: &str, own: usize) -> Option<usize> {
        let (label, _) = part.rsplit_once('.')?;
        let phase = self.phases.get(&label.to_lowercase())?.first()?;
        self.exact(part.split_once('-')?.1, phase.end).filter(|task| phase.contains(task) && *task != own)
    }

    fn phase(&self, label: &str, own: usize) -> Option<Vec<Target>> {
        let one = |label: &str| {
            self.phases.get(&label.to_lowercase()).map(|ranges| ranges.iter().cloned().flatten())
        };
        if let Some(tasks) = one(label) {
            return Some(others(tasks, own));
        }
        let (from, to) =
            ends(label).find_map(|(from, to, _)| from.parse::<u64>().ok().zip(to.parse::<u64>().ok()))?;
        let labels = (to.checked_sub(from)? <= MAX_ABSENT).then_some(from..=to)?;
        Some(others(labels.filter_map(|label| one(&label.to_string())).flatten(), own))
    }

    fn wildcard(&self, stem: &str, own: usize) -> Option<Vec<Target>> {
        let stem = stem.to_lowercase();
        let matching = self.ids.range(stem.clone()..).take_while(|(id, _)| id.starts_with(&stem));
        let mut tasks: Vec<_> = matching.flat_map(|(_, tasks)| tasks).copied().collect();
        tasks.sort_unstable();
        (!tasks.is_empty()).then(|| others(tasks.into_iter(), own))
    }

    /// The tasks from one id to another, where the end may be short: `OPT-01〜07`.
    fn range(&self, from: &str, to: &str, hyphen: bool, own: usize) -> Option<Vec<Target>> {
        let numbers = numbered(from).zip(numbered(to)).filter(|((stem, first, _), (end_stem, last, _))| {
            first <= last && (end_stem.is_empty() || stem.eq_ignore_ascii_case(end_stem))
        });
        let Some(((stem, first, digits), (end_stem, last, _))) = numbers else {
            let (first, last) = (self.exact(from, own)?, self.exact(to, own)?);
            return (first <= last).then(|| others(first..last + 1, own));
        };
        let key = stem.to_lowercase();
        let present: Vec<_> =
            self.series.range((key.clone(), first)..=(key, last)).flat_map(|(_, tasks)| tasks).collect();
        if !present.is_empty() {
            return Some(others(present.into_iter().copied(), own));
        }
        // With nothing to go by, "154-201" is as likely one archived id as a range.
        let certain = (!hyphen || !end_stem.is_empty()) && last - first <= MAX_ABSENT;
        certain.then(|| {
            (first..=last)
                .map(|number| Target::Missing(Missing::Task(format!("{stem}{number:0digits$}"))))
                .collect()
        })
    }
}

/// A group never includes the task that names it.
fn others(tasks: impl Iterator<Item = usize>, own: usize) -> Vec<Target> {
    tasks.filter(|&task| task != own).map(Target::Task).collect()
}

/// Each way of cutting `text` into the ends of a range, and whether a plain hyphen joins them.
pub fn ends(text: &str) -> impl Iterator<Item = (&str, &str, bool)> {
    let joints = pattern!(r"\s*(?:\.{2,3}|[-–—〜～~…])\s*|\s+(?:to|through)\s+").find_iter(text);
    joints.map(|joint| (&text[..joint.start()], &text[joint.end()..], joint.as_str() == "-"))
}

/// An id's stem, its last number and that number's width. A letter after the number is ignored.
pub fn numbered(id: &str) -> Option<(&str, u64, usize)> {
    let id = id.strip_suffix(|c: char| c.is_ascii_lowercase()).unwrap_or(id);
    let stem = id.trim_end_matches(|c: char| c.is_ascii_digit());
    let number: u32 = id[stem.len()..].parse().ok()?;
    (!stem.contains(' ')).then_some((stem, number.into(), id.len() - stem.len()))
}
