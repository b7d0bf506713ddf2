//! Dependencies that a plan no longer holds. One is finished only if an archive or an earlier version of
//! the plan shows it so; any other may be a slip of the pen, and its task waits.

use std::collections::HashSet;

use nodgate_protocol::{Plan, PlanProblem, Result, t};

use super::document::Document;
use super::read::depends::Missing;
use super::read::{self, excerpt, link};

/// Reads a plan. `archives`, and then the earlier `versions` (newest first), are taken one at a time and
/// only while an unfinished task has a dependency that is not accounted for.
pub fn read_with_past(
    text: &str,
    archives: impl IntoIterator<Item = String>,
    versions: impl IntoIterator<Item = String>,
) -> Result<Plan> {
    let Document { mut plan, mut missing, .. } = read::document(text)?;
    missing.retain(|(at, _)| !plan.tasks[*at].status.is_finished());
    let sought = missing.iter().flat_map(|(_, targets)| targets).collect();
    let finished = finished(sought, archives.into_iter(), versions.into_iter());
    for (at, targets) in &missing {
        let (met, unmet): (Vec<_>, Vec<_>) = targets.iter().partition(|target| finished.contains(target));
        let message = if unmet.is_empty() {
            t!(
                "This depends on {list}, which an archive or an earlier commit shows finished.",
                list = list(&met)
            )
        } else {
            t!(
                "This depends on {list}, which the plan does not hold and no archive or earlier commit shows finished. Correct or remove that dependency.",
                list = list(&unmet)
            )
        };
        plan.problems.push(PlanProblem { line: plan.tasks[*at].line, message, blocking: !unmet.is_empty() });
    }
    plan.problems.sort_by_key(|problem| problem.line);
    Ok(plan)
}

fn finished(
    mut sought: HashSet<&Missing>,
    mut archives: impl Iterator<Item = String>,
    mut versions: impl Iterator<Item = String>,
) -> HashSet<&Missing> {
    let mut finished = HashSet::new();
    while !sought.is_empty()
        && let Some(archive) = archives.next()
    {
        for (target, _) in held_by(&archive, &sought).into_iter().filter(|(_, is_finished)| *is_finished) {
            sought.remove(target);
            finished.insert(target);
        }
    }
    // The last version that held a task decides, for it may have been opened again.
    while !sought.is_empty()
        && let Some(version) = versions.next()
    {
        for (target, is_finished) in held_by(&version, &sought) {
            sought.remove(target);
            finished.extend(is_finished.then_some(target));
        }
    }
    finished
}

/// Those of `sought` that a text holds, and whether each is finished there.
fn held_by<'a>(text: &str, sought: &HashSet<&'a Missing>) -> Vec<(&'a Missing, bool)> {
    let Ok(Document { source, outline, entries, plan, .. }) = read::document(text) else { return Vec::new() };
    let index = link::index(&source, &outline, &entries, &plan.tasks);
    let held = |&target: &&'a Missing| {
        let tasks = index.find(target);
        (!tasks.is_empty()).then(|| (target, tasks.iter().all(|&at| plan.tasks[at].status.is_finished())))
    };
    sought.iter().filter_map(held).collect()
}

fn list(targets: &[&Missing]) -> String {
    let name = |target: &&Missing| match target {
        Missing::Task(id) => id.clone(),
        Missing::Phase(label) => t!("phase {label}"),
    };
    excerpt(&targets.iter().map(name).collect::<Vec<_>>().join(", "))
}
