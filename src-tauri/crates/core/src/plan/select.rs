//! From a plan to the tasks of a run. Whatever is in doubt is held for the person, never guessed.

use nodgate_protocol::{Error, ErrorCode, Plan, PlanStatus, PlanTask, Result, TaskId, t};

use super::order;
use super::read::{depends, excerpt, is_struck, struck};
use crate::dag::Dag;

/// A task as a run gets it.
#[derive(Debug, Clone, PartialEq)]
pub struct Assigned {
    /// The file's id, made unique where it is missing or repeated.
    pub id: TaskId,
    pub title: String,
    /// The task's whole text, without its status.
    pub brief: String,
    /// The title, where the plan gives nothing better.
    pub done_when: String,
    pub phase: Option<String>,
    /// The other selected tasks that must come first.
    pub depends: Vec<TaskId>,
    pub minutes: Option<u32>,
    /// Relative to the repository.
    pub attachments: Vec<String>,
    /// Why it must not start until the person acts, and what they can do.
    pub held: Option<String>,
}

impl Default for Assigned {
    fn default() -> Self {
        Self {
            id: "".into(),
            title: String::new(),
            brief: String::new(),
            done_when: String::new(),
            phase: None,
            depends: Vec::new(),
            minutes: None,
            attachments: Vec::new(),
            held: None,
        }
    }
}

/// The open tasks that `wanted` names, in file order: `all` or nothing, an id, a range, or a list of those.
/// A task that is made of parts stands for them.
pub fn select(plan: &Plan, wanted: Option<&str>) -> Result<Vec<Assigned>> {
    let tasks = &plan.tasks;
    if tasks.is_empty() {
        return Err(Error::new(ErrorCode::PlanInvalid, t!("The plan has no tasks."))
            .hint(t!("Add a task on the Plan screen, or a table with the columns Task, Content, DoD, Depends and Status.")));
    }
    let named = named(tasks, wanted.map(str::trim).unwrap_or("all"))?;
    let is_parent = order::parents(tasks);
    let asked: Vec<_> = (0..tasks.len())
        .map(|at| match &named {
            Some(named) => order::lineage(tasks, at).any(|at| named[at]),
            None => !passed_over(tasks, at),
        })
        .collect();
    let chosen = |at: usize| asked[at] && tasks[at].status.is_open() && !is_parent[at];
    if !(0..tasks.len()).any(chosen) {
        return Err(nothing_to_do(tasks, &asked));
    }

    let included: Vec<_> =
        (0..tasks.len()).map(|at| is_parent[at] || asked[at] && !tasks[at].status.is_finished()).collect();
    let waits = order::waits(tasks, &included);
    let dag = Dag::new(waits.clone());
    if let Some(cycle) = dag.cycles().first() {
        return Err(Error::new(ErrorCode::PlanInvalid, order::describe_cycle(tasks, cycle)).hint(t!(
            "Remove one of these dependencies. The first is on line {line}.",
            line = tasks[cycle[0]].line
        )));
    }
    let mut parts = vec![Vec::new(); tasks.len()];
    for at in (0..tasks.len()).filter(|&at| !is_parent[at] && !passed_over(tasks, at)) {
        // A required task is finished without its optional parts.
        let needs_it =
            |&parent: &usize| order::is_optional(&tasks[parent]) || !order::is_optional(&tasks[at]);
        order::lineage(tasks, at).skip(1).filter(needs_it).for_each(|parent| parts[parent].push(at));
    }

    let assign = |at: usize| {
        let task = &tasks[at];
        let mut before: Vec<_> = waits[at]
            .iter()
            .copied()
            .chain(order::stated(tasks, at))
            .flat_map(|other| parts[other].iter().copied().chain((!is_parent[other]).then_some(other)))
            .filter(|&other| other != at && !tasks[other].status.is_finished())
            .collect();
        before.sort_unstable();
        before.dedup();
        let (depends, outside): (Vec<_>, Vec<_>) = before.into_iter().partition(|&other| chosen(other));
        let whole = task
            .parent
            .map(|parent| format!("\n\nThis is a part of: {}", cut(&tasks[parent as usize].brief)));
        Assigned {
            id: task.key.as_str().into(),
            title: task.title.clone(),
            brief: task.brief.clone() + &whole.unwrap_or_default(),
            done_when: if task.done_when.is_empty() { &task.title } else { &task.done_when }.clone(),
            phase: task.phase.clone(),
            depends: depends.into_iter().map(|other| tasks[other].key.as_str().into()).collect(),
            minutes: task.minutes,
            attachments: order::lineage(tasks, at).flat_map(|own| tasks[own].attachments.clone()).collect(),
            held: order::lineage(tasks, at)
                .find_map(|own| hold(&tasks[own]).or_else(|| blocking_problem(plan, &tasks[own])))
                .or_else(|| outside.first().map(|&other| waiting(&tasks[other]))),
        }
    };
    Ok((0..tasks.len()).filter(|&at| chosen(at)).map(assign).collect())
}

/// The finished tasks that wait for `task`, directly or through others.
pub fn done_after(plan: &Plan, task: &TaskId) -> Vec<TaskId> {
    let tasks = &plan.tasks;
    let dag = Dag::new(order::waits(tasks, &vec![true; tasks.len()]));
    let own = (0..tasks.len()).filter(|&at| tasks[at].key == task.as_str());
    let after: std::collections::BTreeSet<_> = own.flat_map(|at| dag.descendants(at)).collect();
    let done = after.into_iter().map(|at| &tasks[at]).filter(|task| task.status == PlanStatus::Done);
    done.map(|task| task.key.as_str().into()).collect()
}

/// Every part carries a copy of its parent's text, so that is kept short.
fn cut(brief: &str) -> &str {
    &brief[..brief.floor_char_boundary(2_000)]
}

/// A part of a dropped task, or an optional part that was left open when its parent was ticked.
pub fn passed_over(tasks: &[PlanTask], at: usize) -> bool {
    let optional = order::is_optional(&tasks[at]);
    order::lineage(tasks, at).skip(1).any(|parent| match tasks[parent].status {
        PlanStatus::Dropped => true,
        status => optional && status == PlanStatus::Done,
    })
}

/// Which tasks are named; nothing where all are.
fn named(tasks: &[PlanTask], wanted: &str) -> Result<Option<Vec<bool>>> {
    let find = |id: &str| {
        let exact = tasks.iter().position(|task| task.key == id);
        exact.or_else(|| tasks.iter().position(|task| task.key.eq_ignore_ascii_case(id)))
    };
    let whole = find(wanted).is_some();
    if !whole && (wanted.is_empty() || wanted.eq_ignore_ascii_case("all")) {
        return Ok(None);
    }
    let mut named = vec![false; tasks.len()];
    let parts = wanted.split(|c| c == ',' && !whole).map(str::trim).flat_map(|part| {
        // A space parts ids, but not the ends of a range.
        let is_range = depends::ends(part).any(|(from, to, _)| find(from).is_some() && !to.contains(' '));
        if is_range || find(part).is_some() { vec![part] } else { part.split_whitespace().collect() }
    });
    for part in parts {
        let range = find(part).map(|at| (at, at)).or_else(|| {
            depends::ends(part).find_map(|(from, to, _)| {
                let short = || find(&format!("{}{to}", depends::numbered(from)?.0));
                let first = find(from)?;
                Some((first, find(to).filter(|&last| last >= first).or_else(short).or(find(to))?))
            })
        });
        let (first, last) = range.ok_or_else(|| {
            Error::new(
                ErrorCode::BadUsage,
                t!("The plan has no task or range \"{part}\".", part = excerpt(part)),
            )
            .hint(t!("Give \"all\", an id such as {task}, or two ids joined by a dash.", task = tasks[0].key))
        })?;
        named[first.min(last)..=first.max(last)].fill(true);
    }
    Ok(Some(named))
}

fn nothing_to_do(tasks: &[PlanTask], asked: &[bool]) -> Error {
    let stuck = |task: &PlanTask| matches!(task.status, PlanStatus::Blocked | PlanStatus::Unknown);
    match tasks.iter().zip(asked).find(|(task, asked)| **asked && stuck(task)) {
        Some((task, _)) => {
            let message = match (&task.key, unknown_status(task)) {
                (task, Some(status)) => t!("No task is ready: {task} has the unknown status \"{status}\"."),
                (task, None) => t!("No task is ready: {task} is marked blocked."),
            };
            Error::new(ErrorCode::NothingToDo, message)
                .hint(t!("Set its status to \"To do\" in the plan to run it."))
        }
        None if asked.iter().all(|asked| *asked) => {
            Error::new(ErrorCode::NothingToDo, t!("Every task in the plan is finished."))
                .hint(t!("Add a task, or set one back to \"To do\"."))
        }
        None => Error::new(ErrorCode::NothingToDo, t!("The tasks asked for are already finished."))
            .hint(t!("Choose other tasks, or set one back to \"To do\".")),
    }
}

fn unknown_status(task: &PlanTask) -> Option<impl std::fmt::Display> {
    (task.status == PlanStatus::Unknown).then(|| excerpt(&task.marker))
}

fn hold(task: &PlanTask) -> Option<String> {
    if task.manual {
        Some(t!("The plan says that a person must do this. Mark it done when you have, or remove the \"manual\" note.").to_owned())
    } else if is_struck(task) {
        Some(struck())
    } else if task.depends.is_none() {
        Some(t!(
            "The dependencies on line {line} of the plan cannot be read. Choose them in the plan.",
            line = task.line
        ))
    } else if matches!(task.status, PlanStatus::Blocked | PlanStatus::Unknown) {
        Some(match (&task.key, unknown_status(task)) {
            (task, Some(status)) => t!(
                "It is a part of {task}, which has the unknown status \"{status}\". Change that status in the plan."
            ),
            (task, None) => {
                t!("It is a part of {task}, which is marked blocked. Change that status in the plan.")
            }
        })
    } else {
        None
    }
}

fn blocking_problem(plan: &Plan, task: &PlanTask) -> Option<String> {
    let first = plan.problems.partition_point(|problem| problem.line < task.line);
    let mut own = plan.problems[first..].iter().take_while(|problem| problem.line == task.line);
    own.find(|problem| problem.blocking).map(|problem| problem.message.clone())
}

fn waiting(other: &PlanTask) -> String {
    let task = &other.key;
    let why = match unknown_status(other) {
        Some(status) => t!("It waits for {task}, which has the unknown status \"{status}\"."),
        None if other.status == PlanStatus::Blocked => t!("It waits for {task}, which is marked blocked."),
        None => t!("It waits for {task}, which is not finished and is not part of this run."),
    };
    let step = if other.status.is_open() {
        t!("Run that task first.")
    } else {
        t!("Change that status in the plan.")
    };
    format!("{why} {step}")
}
