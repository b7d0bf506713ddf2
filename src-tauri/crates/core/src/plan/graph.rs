//! The work that is left as waves, with its longest path and how long it would take.

use nodgate_protocol::{Plan, PlanGraph, PlanNode};

use super::order;
use super::select::passed_over;
use crate::dag::Dag;

pub fn graph(plan: &Plan) -> PlanGraph {
    let tasks = &plan.tasks;
    let is_parent = order::parents(tasks);
    let mut left: Vec<_> =
        (0..tasks.len()).map(|at| !tasks[at].status.is_finished() && !passed_over(tasks, at)).collect();
    for at in (0..tasks.len()).rev() {
        if let Some(parent) = tasks[at].parent {
            left[parent as usize] |= left[at];
        }
    }
    let work = |at: &usize| left[*at] && !is_parent[*at];
    let assumed = crate::dag::assumed_minutes(tasks.iter().filter_map(|task| task.minutes));
    let minutes = |at: usize| if work(&at) { tasks[at].minutes.unwrap_or(assumed) } else { 0 };

    let dag = Dag::new(order::waits(tasks, &left));
    let sorted = dag.sorted();
    let finish = dag.longest_to(|at| minutes(at).into());
    // A parent is finished with its last part, so it adds no wave.
    let depths = dag.longest_to(|at| work(&at).into());
    let mut waves = vec![None; tasks.len()];
    sorted.iter().for_each(|&at| waves[at] = Some((depths[at] as u32).max(left[at].into())));
    let slowest = |among: &[usize]| among.iter().copied().rev().max_by_key(|&at| finish[at]);
    let last = slowest(&sorted).filter(|&at| finish[at] > 0);
    let path = std::iter::successors(last, |&at| slowest(dag.parents(at)));
    let mut longest_path: Vec<_> = path.map(|at| at as u32).collect();
    longest_path.reverse();

    let node = |at: usize| {
        let met = tasks[at].needs.iter().copied().filter(|&other| !left[other as usize] || !left[at]);
        PlanNode {
            wave: waves[at],
            after: dag.parents(at).iter().map(|&other| other as u32).chain(met).collect(),
        }
    };
    PlanGraph {
        nodes: (0..tasks.len()).map(node).collect(),
        longest_path,
        sequential_minutes: sorted.iter().map(|&at| minutes(at)).sum(),
        parallel_minutes: last.map_or(0, |at| finish[at] as u32),
        unestimated: (0..tasks.len()).filter(|at| work(at) && tasks[*at].minutes.is_none()).count() as u32,
        assumed_minutes: assumed,
    }
}
