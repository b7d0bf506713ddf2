//! Tasks that change the same files. They take turns, and each starts from the result of those before it: in a
//! task graph from the outset, and in a plan once they have clashed. That order is no dependency.

use std::collections::HashSet;

use nodgate_protocol::TaskId;

use super::step::Step;
use super::{Run, Task, TaskSpec};
use crate::consent::within;

impl TaskSpec {
    /// Whether the two name a file or a folder in common.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.writes.iter().any(|a| other.writes.iter().any(|b| within(a, b) || within(b, a)))
    }
}

impl Run {
    /// Whether the task is `out`, or the plan makes it depend on one that is.
    fn waits_for_good(&self, at: usize, out: &impl Fn(&Task) -> bool) -> bool {
        let (mut seen, mut frontier) = (HashSet::new(), vec![&self.tasks[at]]);
        while let Some(task) = frontier.pop() {
            if out(task) {
                return true;
            }
            let parents = task.spec.plan.depends.iter().filter(|id| !task.is_done() && seen.insert(*id));
            frontier.extend(parents.filter_map(|id| self.task(id)));
        }
        false
    }
}

impl Step<'_> {
    /// Puts a task that clashed in `paths` behind those being reworked there, so that each is reworked once.
    pub(super) fn line_up(&mut self, at: usize, paths: &[String]) {
        let (tasks, later) = (&self.run.tasks, self.run.descendants(at));
        let is_ahead = |&other: &usize| {
            let rival = &tasks[other];
            other != at
                && !later.contains(&other)
                && rival.is_under_way()
                && rival.spent.conflicts > 0
                && rival.touches(paths)
                && !tasks[at].depends().any(|id| id == rival.id())
        };
        let ahead: Vec<_> =
            (0..tasks.len()).filter(is_ahead).map(|other| tasks[other].id().clone()).collect();
        if !ahead.is_empty() {
            self.edit(at).after.extend(ahead);
            self.run.reorder();
        }
    }

    /// No task waits for a rival that is `out` of the way, or for one that waits for such a task.
    pub(super) fn forget_rivals(&mut self, out: impl Fn(&Task) -> bool) {
        let mut changed = false;
        for at in self.run.graph.order.clone() {
            let task = &self.run.tasks[at];
            if task.after.is_empty() || task.is_done() {
                continue;
            }
            let run = &*self.run;
            let is_stuck = |id: &TaskId| {
                run.graph.position.get(id).is_some_and(|&rival| run.waits_for_good(rival, &out))
            };
            let kept: Vec<_> = task.after.iter().filter(|id| !is_stuck(id)).cloned().collect();
            if kept.len() < task.after.len() {
                self.edit(at).after = kept;
                changed = true;
            }
        }
        if changed {
            self.run.reorder();
        }
    }

    /// For a task that is about to start.
    pub(super) fn build_on_rivals(&mut self, at: usize) {
        let (tasks, own) = (&self.run.tasks, &self.run.tasks[at]);
        if own.spec.terms.is_none() || own.spec.report_only {
            return;
        }
        let is_rival = |other: &&Task| {
            let unbounded = own.spec.writes.is_empty() || other.spec.writes.is_empty();
            other.is_offered() && !other.spec.report_only && (unbounded || own.spec.overlaps(&other.spec))
        };
        let rivals: Vec<_> = tasks.iter().filter(is_rival).collect();
        let implied: HashSet<_> =
            rivals.iter().flat_map(|rival| rival.depends()).chain(own.depends()).collect();
        let new: Vec<_> =
            rivals.iter().map(|rival| rival.id()).filter(|id| !implied.contains(id)).cloned().collect();
        if !new.is_empty() {
            self.edit(at).after.extend(new);
            self.run.reorder();
        }
    }
}
