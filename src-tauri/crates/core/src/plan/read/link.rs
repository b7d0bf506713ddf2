//! Joins tasks to each other: stated dependencies and the order of the file.

use std::collections::HashMap;
use std::ops::Range;

use nodgate_protocol::{PlanOrder, PlanTask, Result, t};

use super::depends::{Index, Missing, Target};
use super::outline::{Heading, Outline};
use super::{Problems, excerpt, sections};
use crate::dag::Dag;
use crate::plan::document::{Entry, Shape};
use crate::plan::source::{Kind, Source};
use crate::plan::{order, past_limit};

/// A few words can name thousands of tasks, so dependencies have a limit of their own.
const MAX_LINKS: usize = 2_000_000;

fn under(entries: &[Entry], heading: &Heading) -> Range<usize> {
    let from = |line: usize| entries.partition_point(|entry| entry.lines.start < line);
    from(heading.lines.start)..from(heading.lines.end)
}

pub fn index(source: &Source, outline: &Outline, entries: &[Entry], tasks: &[PlanTask]) -> Index {
    let phases = outline
        .headings
        .iter()
        .filter_map(|heading| Some((heading.phase_label(source)?, under(entries, heading))));
    Index::new(tasks, phases.filter(|(_, tasks)| !tasks.is_empty()))
}

/// Gives, by task, the dependencies that the file does not hold.
pub fn link(
    source: &Source,
    outline: &Outline,
    entries: &[Entry],
    tasks: &mut [PlanTask],
    problems: &mut Problems,
) -> Result<Vec<(usize, Vec<Missing>)>> {
    let index = index(source, outline, entries, tasks);
    let mut missing = Vec::new();
    let too_many = || {
        past_limit(t!("The plan has more than two million dependencies, which is more than Nodgate reads."))
    };
    let mut work = 0;

    for (at, entry) in entries.iter().enumerate() {
        let stated = index.resolve(source.at(&entry.depends.value), at, &mut work, MAX_LINKS);
        if work > MAX_LINKS {
            return Err(too_many());
        }
        let Some(targets) = stated.filter(|_| !entry.misshapen) else {
            let message = match entry.misshapen {
                true => t!("This row has fewer cells than its table, so its dependencies cannot be read.")
                    .to_owned(),
                false => t!(
                    "The dependencies \"{depends_text}\" cannot be read.",
                    depends_text = excerpt(&tasks[at].depends_text)
                ),
            };
            problems.block(&tasks[at], t!("{message} Say which tasks this one waits for."));
            continue;
        };
        let (mut ids, mut absent) = (Vec::new(), Vec::new());
        for target in targets {
            match target {
                Target::Task(other) => {
                    ids.push(tasks[other].id.as_ref().unwrap_or(&tasks[other].key).clone());
                    tasks[at].needs.push(other as u32);
                }
                Target::Missing(target) => {
                    if let Missing::Task(id) = &target {
                        ids.push(id.clone());
                    }
                    absent.push(target);
                }
            }
        }
        tasks[at].depends = Some(ids);
        if !absent.is_empty() {
            missing.push((at, absent));
        }
    }
    step(source, outline, entries, tasks);

    // What a phase says of itself is often prose, so only tasks outside it are taken from it.
    for heading in outline.headings.iter().filter(|heading| heading.phase_label(source).is_some()) {
        let own = under(entries, heading);
        let stated = entries
            .get(own.start)
            .and_then(|first| sections::phase_depends(source, heading, first.lines.start));
        let targets = stated.and_then(|text| index.resolve(text, own.start, &mut work, MAX_LINKS));
        for target in targets.into_iter().flatten() {
            let Target::Task(other) = target else { continue };
            work += own.len();
            if work > MAX_LINKS {
                return Err(too_many());
            }
            if !own.contains(&other) {
                tasks[own.clone()].iter_mut().for_each(|task| task.needs.push(other as u32));
            }
        }
    }
    for task in tasks.iter_mut() {
        task.needs.sort_unstable();
        task.needs.dedup();
    }

    let unfinished: Vec<_> = tasks.iter().map(|task| !task.status.is_finished()).collect();
    for cycle in Dag::new(order::waits(tasks, &unfinished)).cycles() {
        problems.block(&tasks[cycle[0]], order::describe_cycle(tasks, &cycle));
    }
    Ok(missing)
}

/// Checkboxes run in file order, with `[P]` neighbours of one phase together, or in Kiro's waves.
fn step(source: &Source, outline: &Outline, entries: &[Entry], tasks: &mut [PlanTask]) {
    let waves = waves(source);
    let (mut step, mut previous) = (0, None);
    for (entry, task) in entries.iter().zip(tasks).filter(|(entry, _)| entry.shape == Shape::Checkbox) {
        let group = task
            .tags
            .iter()
            .any(|tag| tag.eq_ignore_ascii_case("p"))
            .then(|| outline.over(entry.lines.start));
        // Waves are spaced out so that a task they omit can follow the tasks above it.
        let wave =
            task.id.as_ref().and_then(|id| waves.get(id)).map(|wave| wave * (entries.len() as u32 + 1));
        step = wave.map_or(step + u32::from(group.is_none() || group != previous), |wave| wave.max(step));
        task.order = PlanOrder::Step(wave.unwrap_or(step));
        previous = group;
    }
}

/// The wave of each id, from a fenced `{"waves": [{"tasks": [...]}]}`.
pub fn waves(source: &Source) -> HashMap<String, u32> {
    #[derive(serde::Deserialize)]
    struct Graph {
        waves: Vec<Wave>,
    }
    #[derive(serde::Deserialize)]
    struct Wave {
        tasks: Vec<String>,
    }
    let fences = (0..source.count())
        .filter(|&line| source.kind(line) == Kind::Hidden && source.line(line).trim() == "```json");
    let mut bodies = fences.filter_map(|line| source.text[source.span(line).end..].split("```").next());
    let graph = bodies.find_map(|body| serde_json::from_str::<Graph>(body).ok());
    let waves = graph.into_iter().flat_map(|graph| graph.waves).zip(1..=crate::plan::MAX_TASKS as u32);
    waves.flat_map(|(wave, number)| wave.tasks.into_iter().map(move |id| (id, number))).collect()
}
