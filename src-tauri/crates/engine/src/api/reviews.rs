//! Having work judged that is in the project already, by itself or as a task of the plan.
//!
//! An approved task is marked as done only if its branch holds the work that was reviewed.

use nodgate_core::modes::team;
use nodgate_core::plan::{self, Assigned};
use nodgate_core::run::Policy;
use nodgate_core::run::TaskSpec;
use nodgate_protocol::*;

use crate::error::EngineResult;
use crate::git::Place;
use crate::plans;
use crate::projects::ProjectContext;
use crate::runtime::Engine;
use crate::runtime::starting::Given;
use crate::store::calls;

/// A task that a review is asked to hold the work against.
struct NamedTask {
    plan: String,
    task: PlanTask,
    /// A run could take it, so an approval can mark it.
    is_open: bool,
}

/// The task that one of the words is the id of. Without a plan that can be read, no word is.
fn named_task(project: &ProjectContext, plan: Option<&str>, words: &[&str]) -> Option<NamedTask> {
    let path = plans::locate(project.root(), plan).ok()?;
    let file = project.root().join(&path);
    let read = plans::read(&file, &plans::load(&file).ok()?, None).ok()?;
    let task = read.tasks.iter().find(|task| words.contains(&task.key.as_str()))?.clone();
    let selected = plan::select(&read, Some(&task.key)).unwrap_or_default();
    let is_open = matches!(&selected[..], [only] if only.id.as_str() == task.key);
    Some(NamedTask { plan: path, task, is_open })
}

impl Engine {
    /// The task that has existing work judged: the commits in `range`, or else the latest edits.
    pub(super) fn existing_work(
        &self,
        project: &ProjectContext,
        range: Option<&str>,
    ) -> EngineResult<(TaskSpec, Place)> {
        let checkout = project.checkout()?;
        let work = checkout
            .existing_work(range.filter(|range| *range != "all"), &project.git_state(&checkout)?.edits)?;
        let plan = Assigned {
            id: "review".into(),
            title: t!("Review {name}", name = work.name),
            brief: work.account,
            ..Assigned::default()
        };
        let snapshot = project.objects(&checkout)?.freeze(work.before, work.after)?;
        let authors = self.db(|db| calls::builders(db, &project.record.id))?;
        Ok((TaskSpec { plan, given: Some(snapshot), authors, ..TaskSpec::default() }, work.place))
    }

    /// `options.tasks` may name a task, commits, or both.
    pub(super) fn start_review(
        &self,
        id: ProjectId,
        mut options: RunOptions,
        policy: Policy,
    ) -> Result<RunView> {
        let project = self.project(&id)?;
        let wanted = options.tasks.clone().unwrap_or_default();
        let mut words: Vec<_> = wanted.split_whitespace().collect();
        let named = named_task(&project, options.plan.as_deref(), &words);
        words.retain(|word| named.as_ref().is_none_or(|named| named.task.key != *word));
        let range = match &named {
            _ if !words.is_empty() => Some(words.join(" ")),
            Some(named) if named.task.status == PlanStatus::Done => {
                project.checkout()?.landing_of(&named.task.key)?
            }
            _ => None,
        };
        let (mut spec, place) = self.existing_work(&project, range.as_deref())?;
        let mut given = Given { title: spec.plan.title.clone(), ..Given::default() };

        if let Some(NamedTask { plan, task, is_open }) = named {
            let is_held = matches!(place, Place::Tip | Place::History) && options.branch.is_none();
            if is_open && is_held {
                given.plan = Some(plan);
                options.tasks = Some(task.key.clone());
            } else if is_open {
                given.warnings.push(t!(
                    "Task {task} will not be marked as done, because the work is not committed on this branch.",
                    task = task.key
                ));
            }
            spec.plan = Assigned {
                id: task.key.into(),
                brief: format!("{}\n\n{}", task.brief, spec.plan.brief),
                done_when: if task.done_when.is_empty() { task.title.clone() } else { task.done_when },
                title: task.title,
                ..Assigned::default()
            };
        }
        given.tasks.push(spec);
        self.start(id, options, team::review_only(policy), Some(given))
    }
}
