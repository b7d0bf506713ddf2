//! What is asked with a consent sheet: how much of the plan, in what order, and what to look into first.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use nodgate_protocol::*;

use crate::dag::Dag;
use crate::run::phase::Phase;
use crate::run::present::estimates;
use crate::run::step::Step;
use crate::run::{Run, RunHeader, TaskIndex, TaskSpec};

const SCOPES: [PlanPriority; 2] = [PlanPriority::High, PlanPriority::Medium];

/// A task with no priority is required.
fn rank(priority: Option<PlanPriority>) -> u8 {
    match priority {
        None | Some(PlanPriority::High) => 0,
        Some(PlanPriority::Medium) => 1,
        Some(PlanPriority::Low | PlanPriority::Optional) => 2,
    }
}

/// Some tasks, and which of them depend on which.
struct Outline<'a> {
    specs: Vec<&'a TaskSpec>,
    places: HashMap<&'a TaskId, usize>,
    dag: Dag,
}

impl<'a> Outline<'a> {
    fn new(specs: impl IntoIterator<Item = &'a TaskSpec>) -> Self {
        let specs = Vec::from_iter(specs);
        let places: HashMap<_, _> = specs.iter().map(|spec| &spec.plan.id).zip(0..).collect();
        let parents =
            |spec: &&TaskSpec| spec.plan.depends.iter().filter_map(|id| places.get(id).copied()).collect();
        Self { dag: Dag::new(specs.iter().map(parents).collect()), specs, places }
    }

    fn of(run: &'a Run) -> Self {
        Self::new(run.tasks.iter().filter(|task| !task.is_removed()).map(|task| &task.spec))
    }

    fn ids<T: FromIterator<TaskId>>(&self, places: &BTreeSet<usize>) -> T {
        places.iter().map(|&place| self.specs[place].plan.id.clone()).collect()
    }

    /// The tasks of at least this priority, and all that they depend on.
    fn in_scope(&self, priority: PlanPriority) -> BTreeSet<usize> {
        let is_wanted = |&place: &usize| rank(self.specs[place].priority) <= rank(Some(priority));
        self.dag.with_ancestors((0..self.specs.len()).filter(is_wanted))
    }

    fn with_dependants(&self, tasks: &[TaskId]) -> BTreeSet<usize> {
        self.dag.with_descendants(tasks.iter().filter_map(|id| self.places.get(id).copied()))
    }

    /// The tasks that the answers keep in the run.
    fn kept(&self, answers: &Answers) -> HashSet<TaskId> {
        let in_scope = self.in_scope(answers.priority.unwrap_or(PlanPriority::Optional));
        self.ids(&(&in_scope - &self.with_dependants(&answers.left_out)))
    }

    fn scopes(&self) -> Vec<ScopeChoice> {
        let mut scopes = Vec::from(
            SCOPES.map(|priority| ScopeChoice { priority, tasks: self.ids(&self.in_scope(priority)) }),
        );
        scopes.retain(|scope| (1..self.specs.len()).contains(&scope.tasks.len()));
        scopes.dedup_by_key(|scope| scope.tasks.len());
        scopes
    }
}

impl RunHeader {
    /// Takes out the tasks that the person chose to go without.
    pub fn narrow(&self, specs: &mut Vec<TaskSpec>) {
        if let Some(answers) = &self.answers {
            let kept = Outline::new(&*specs).kept(answers);
            specs.retain(|spec| kept.contains(&spec.plan.id));
        }
    }
}

/// Whether the questions are worth stopping for when consent alone would not be asked.
pub fn offers_choices(specs: &[TaskSpec], scope_was_named: bool) -> bool {
    specs.iter().any(TaskSpec::needs_spike) || (!scope_was_named && !Outline::new(specs).scopes().is_empty())
}

impl Run {
    /// Each task that stays out without the `unticked` ones, with those of them that keep it out.
    pub fn left_out(&self, unticked: &[TaskId]) -> Vec<(TaskId, Vec<TaskId>)> {
        let outline = Outline::of(self);
        let mut causes = BTreeMap::<_, Vec<_>>::new();
        for cause in unticked {
            for task in outline.ids::<Vec<_>>(&outline.with_dependants(std::slice::from_ref(cause))) {
                causes.entry(task).or_default().push(cause.clone());
            }
        }
        causes.into_iter().collect()
    }

    /// Until they are answered.
    pub fn questions(&self) -> Option<Questions> {
        let outline = Outline::of(self);
        let task = |&at: &TaskIndex| {
            let plan = &self.tasks[at].spec.plan;
            WaveTask {
                id: plan.id.clone(),
                title: plan.title.clone(),
                depends: plan.depends.clone(),
                minutes: plan.minutes,
            }
        };
        (self.header.policy.questions && self.header.answers.is_none()).then(|| Questions {
            scopes: outline.scopes(),
            waves: estimates::waves(self)
                .iter()
                .map(|wave| Wave { tasks: wave.iter().map(task).collect() })
                .collect(),
            estimate: estimates::estimate(self),
            spikes: outline
                .specs
                .iter()
                .filter(|spec| spec.needs_spike())
                .map(|spec| spec.plan.id.clone())
                .collect(),
        })
    }
}

/// Only the first answers count, but a later sheet can leave out more.
pub fn take_answers(step: &mut Step, mut answers: Answers) -> Result<()> {
    let run = &*step.run;
    let optional =
        |id| run.header.origin.plan().is_some() && run.task(id).is_some_and(|task| !task.has_started());
    if let Some(id) = answers.left_out.iter().find(|id| !optional(id)) {
        return Err(Error::new(
            ErrorCode::NotFound,
            text!("This run has no task {id} that it can go without."),
        )
        .hint(text!("Only a task of a plan that has not started can be left out.")));
    }
    if let Some(first) = run.header.answers.clone() {
        answers = Answers { left_out: [&first.left_out[..], &answers.left_out].concat(), ..first };
    }
    let kept = Outline::of(run).kept(&answers);
    if kept.is_empty() {
        return Err(Error::new(ErrorCode::NothingToDo, text!("That leaves no task to run."))
            .hint(text!("Choose a wider scope.")));
    }
    for at in step.run.indices() {
        let task = &step.run.tasks[at];
        if *task.phase() == Phase::Pending && !task.has_started() && !kept.contains(task.id()) {
            step.move_to(at, Phase::Removed);
        }
    }
    if answers.sequential {
        step.run.header.policy.parallel = 1;
    }
    step.run.header.answers = Some(answers);
    Ok(())
}
