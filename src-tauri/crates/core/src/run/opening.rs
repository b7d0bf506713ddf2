//! What is asked with a consent sheet: how much of the plan, in what order, and what to look into first.

use std::collections::{BTreeMap, HashMap, HashSet};

use nodgate_protocol::*;

use super::step::Step;
use super::task::Phase;
use super::{Head, Run, TaskSpec};

const SCOPES: [PlanPriority; 2] = [PlanPriority::High, PlanPriority::Medium];

/// A task with no priority is required.
fn rank(priority: Option<PlanPriority>) -> u8 {
    match priority {
        None | Some(PlanPriority::High) => 0,
        Some(PlanPriority::Medium) => 1,
        Some(PlanPriority::Low | PlanPriority::Optional) => 2,
    }
}

/// The tasks of at least this priority, and all that they depend on.
fn in_scope<'a>(
    specs: impl Iterator<Item = &'a TaskSpec> + Clone,
    priority: PlanPriority,
) -> HashSet<TaskId> {
    let by_id: HashMap<_, _> = specs.clone().map(|spec| (&spec.plan.id, spec)).collect();
    let mut frontier: Vec<_> = specs.filter(|spec| rank(spec.priority) <= rank(Some(priority))).collect();
    let mut kept = HashSet::new();
    while let Some(spec) = frontier.pop() {
        if kept.insert(spec.plan.id.clone()) {
            frontier.extend(spec.plan.depends.iter().filter_map(|id| by_id.get(id)));
        }
    }
    kept
}

/// The tasks that depend directly on each task.
fn children<'a>(specs: impl Iterator<Item = &'a TaskSpec>) -> HashMap<&'a TaskId, Vec<&'a TaskId>> {
    let mut children = HashMap::<_, Vec<_>>::new();
    for TaskSpec { plan, .. } in specs {
        plan.depends.iter().for_each(|parent| children.entry(parent).or_default().push(&plan.id));
    }
    children
}

/// These tasks and all that build on them, however far.
fn with_dependants<'a>(
    tasks: &'a [TaskId],
    children: &HashMap<&'a TaskId, Vec<&'a TaskId>>,
) -> HashSet<&'a TaskId> {
    let (mut reached, mut frontier) = (HashSet::new(), Vec::from_iter(tasks));
    while let Some(id) = frontier.pop() {
        if reached.insert(id) {
            frontier.extend(children.get(id).into_iter().flatten());
        }
    }
    reached
}

/// The tasks that the answers keep in the run.
fn kept<'a>(specs: impl Iterator<Item = &'a TaskSpec> + Clone, answers: &'a Answers) -> HashSet<TaskId> {
    let mut kept = in_scope(specs.clone(), answers.priority.unwrap_or(PlanPriority::Optional));
    let left_out = with_dependants(&answers.left_out, &children(specs));
    kept.retain(|id| !left_out.contains(id));
    kept
}

impl Head {
    /// Takes out the tasks that the person chose to go without.
    pub fn narrow(&self, specs: &mut Vec<TaskSpec>) {
        if let Some(answers) = &self.answers {
            let kept = kept(specs.iter(), answers);
            specs.retain(|spec| kept.contains(&spec.plan.id));
        }
    }
}

fn scopes<'a>(specs: impl Iterator<Item = &'a TaskSpec> + Clone) -> Vec<ScopeChoice> {
    let choice = |priority| {
        let kept = in_scope(specs.clone(), priority);
        ScopeChoice {
            priority,
            tasks: specs.clone().map(|spec| spec.plan.id.clone()).filter(|id| kept.contains(id)).collect(),
        }
    };
    let mut scopes = Vec::from(SCOPES.map(choice));
    scopes.retain(|scope| (1..specs.clone().count()).contains(&scope.tasks.len()));
    scopes.dedup_by_key(|scope| scope.tasks.len());
    scopes
}

pub(super) fn needs_spike(spec: &TaskSpec) -> bool {
    spec.sprint.as_ref().is_some_and(|sprint| sprint.risks.contains(&SprintRisk::NeedsSpike))
}

/// Whether the questions are worth stopping for when consent alone would not be asked.
pub fn offers_choices(specs: &[TaskSpec], scope_was_named: bool) -> bool {
    specs.iter().any(needs_spike) || (!scope_was_named && !scopes(specs.iter()).is_empty())
}

impl Run {
    /// Each task that stays out without the `unticked` ones, with those of them that keep it out.
    pub fn left_out(&self, unticked: &[TaskId]) -> Vec<(TaskId, Vec<TaskId>)> {
        let children = children(self.tasks.iter().filter(|task| !task.is_removed()).map(|task| &task.spec));
        let mut causes = BTreeMap::<_, Vec<_>>::new();
        for cause in unticked {
            for task in with_dependants(std::slice::from_ref(cause), &children) {
                causes.entry(task.clone()).or_default().push(cause.clone());
            }
        }
        causes.into_iter().collect()
    }

    /// Until they are answered.
    pub fn questions(&self) -> Option<Questions> {
        let specs = self.tasks.iter().filter(|task| !task.is_removed()).map(|task| &task.spec);
        let task = |&at: &usize| {
            let plan = &self.tasks[at].spec.plan;
            WaveTask {
                id: plan.id.clone(),
                title: plan.title.clone(),
                depends: plan.depends.clone(),
                minutes: plan.minutes,
            }
        };
        (self.head.policy.questions && self.head.answers.is_none()).then(|| Questions {
            scopes: scopes(specs.clone()),
            waves: self.waves().iter().map(|wave| Wave { tasks: wave.iter().map(task).collect() }).collect(),
            estimate: self.estimate(),
            spikes: specs.filter(|spec| needs_spike(spec)).map(|spec| spec.plan.id.clone()).collect(),
        })
    }
}

impl Step<'_> {
    /// Only the first answers count, but a later sheet can leave out more.
    pub(super) fn take_answers(&mut self, mut answers: Answers) -> Result<()> {
        let run = &*self.run;
        let optional =
            |id| run.head.origin.plan().is_some() && run.task(id).is_some_and(|task| !task.has_started());
        if let Some(id) = answers.left_out.iter().find(|id| !optional(id)) {
            return Err(Error::new(
                ErrorCode::NotFound,
                t!("This run has no task {id} that it can go without."),
            )
            .hint(t!("Only a task of a plan that has not started can be left out.")));
        }
        if let Some(first) = run.head.answers.clone() {
            answers = Answers { left_out: [&first.left_out[..], &answers.left_out].concat(), ..first };
        }
        let kept = kept(run.tasks.iter().filter(|task| !task.is_removed()).map(|task| &task.spec), &answers);
        if kept.is_empty() {
            return Err(Error::new(ErrorCode::NothingToDo, t!("That leaves no task to run."))
                .hint(t!("Choose a wider scope.")));
        }
        for at in 0..self.run.tasks.len() {
            let task = &self.run.tasks[at];
            if task.phase == Phase::Pending && !task.has_started() && !kept.contains(task.id()) {
                self.edit(at).phase = Phase::Removed;
            }
        }
        if answers.sequential {
            self.run.head.policy.parallel = 1;
        }
        self.run.head.answers = Some(answers);
        Ok(())
    }
}
