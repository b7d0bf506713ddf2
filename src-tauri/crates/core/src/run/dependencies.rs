//! Which task waits for which, and which goes first: the one that starts the longest remaining path.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::{Setup, Task, TaskKind};
use crate::dag::Dag;

use std::ops::{Index, IndexMut};

/// A task's place in its run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaskIndex(usize);

impl From<usize> for TaskIndex {
    fn from(place: usize) -> Self {
        Self(place)
    }
}

impl From<TaskIndex> for usize {
    fn from(index: TaskIndex) -> Self {
        index.0
    }
}

impl<T> Index<TaskIndex> for Vec<T> {
    type Output = T;

    fn index(&self, index: TaskIndex) -> &T {
        &self[index.0]
    }
}

impl<T> IndexMut<TaskIndex> for Vec<T> {
    fn index_mut(&mut self, index: TaskIndex) -> &mut T {
        &mut self[index.0]
    }
}

/// Derived from the tasks.
#[derive(Debug, Clone)]
pub struct Dependencies {
    pub index: HashMap<TaskId, TaskIndex>,
    pub dag: Dag<TaskIndex>,
    /// What the plan says, or else what the task's builder usually takes.
    pub minutes: Vec<Option<u32>>,
    /// The minutes of the longest chain that starts with each task.
    pub path: Vec<u64>,
    /// Longest remaining path first, which also puts every task after its parents. The strategist is last, so that it
    /// sees how the others fared in the same step.
    pub order: Vec<TaskIndex>,
    pub strategist: Option<TaskIndex>,
    /// For each task that has any.
    pub alternatives: BTreeMap<TaskIndex, Vec<TaskIndex>>,
}

impl Dependencies {
    pub fn of(tasks: &[Task], setup: &Setup) -> Self {
        let indices = (0..tasks.len()).map(TaskIndex);
        let index: HashMap<_, _> = tasks.iter().map(|task| task.id().clone()).zip(indices.clone()).collect();
        let parents = |task: &Task| task.depends().filter_map(|id| index.get(id).copied()).collect();
        let dag = Dag::new(tasks.iter().map(parents).collect());

        let usual = setup.team.candidates(Role::Builder, None).first().map(|worker| &worker.id);
        let expected = |Task { spec, .. }: &Task| {
            let assigned = spec.builders.first().map(|pick| &pick.worker);
            spec.plan
                .minutes
                .or_else(|| setup.paces.get(spec.worker.as_ref().or(assigned).or(usual)?).copied())
        };
        let minutes: Vec<_> = tasks.iter().map(expected).collect();
        let assumed = crate::dag::assumed_minutes(minutes.iter().flatten().copied());
        let path = dag.longest_from(|at| minutes[at].unwrap_or(assumed).max(1).into());

        let strategises = |task: &Task| {
            task.spec.pipeline.as_ref().is_some_and(|own| matches!(own.kind, TaskKind::Strategise(_)))
        };
        let strategist = tasks.iter().position(strategises).map(TaskIndex);
        let mut alternatives = BTreeMap::<_, Vec<_>>::new();
        for (task, at) in tasks.iter().zip(indices.clone()) {
            if let Some(&original) = task.spec.alternative_to.as_ref().and_then(|id| index.get(id)) {
                alternatives.entry(original).or_default().push(at);
            }
        }
        let mut order: Vec<_> = indices.collect();
        order.sort_by_key(|&at| (Some(at) == strategist, Reverse(path[at])));
        Self { index, dag, minutes, path, order, strategist, alternatives }
    }

    pub fn parents(&self, at: TaskIndex) -> &[TaskIndex] {
        self.dag.parents(at)
    }
}
