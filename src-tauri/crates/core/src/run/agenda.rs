//! The tasks that a step has to look at. In a long plan most are finished, or wait for another that has not changed.
//!
//! It only saves work: a step gives the same result with every task awake, as they are in a run that was just read.

use super::phase::{Hold, Phase};
use super::{Run, Task, TaskIndex, alternatives, markers};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Attention {
    Awake,
    /// It waits for room, too far back to be told why.
    InLine,
    /// Until it is edited, or a task that it builds on is.
    Asleep,
}

impl Run {
    /// In plan order. Among them is every task that is under way, or that waits for the person or for the run.
    pub(super) fn awake(&self) -> impl Iterator<Item = TaskIndex> + Clone {
        self.indices().zip(&self.agenda).filter(|(_, own)| **own == Attention::Awake).map(|(at, _)| at)
    }

    pub(super) fn find_awake(&self, is_wanted: impl Fn(&Task) -> bool) -> Option<TaskIndex> {
        self.awake().find(|&at| is_wanted(&self.tasks[at]))
    }

    pub(super) fn any_awake(&self, is_wanted: impl Fn(&Task) -> bool) -> bool {
        self.find_awake(is_wanted).is_some()
    }

    pub(super) fn wake_all(&mut self) {
        self.agenda = vec![Attention::Awake; self.tasks.len()];
    }

    /// Wakes a task and those that build on it. One that was just added is woken by [`Run::reorder`].
    pub(super) fn wake(&mut self, at: TaskIndex) {
        if usize::from(at) < self.agenda.len() {
            let children = self.dependencies.dag.children(alternatives::original(self, at));
            children.iter().chain([&at]).for_each(|&woken| self.agenda[woken] = Attention::Awake);
        }
    }

    /// For a task that the scheduler has just looked at.
    pub(super) fn let_rest(&mut self, at: TaskIndex) {
        let task = &self.tasks[at];
        // These look beyond their parents.
        let is_watchful =
            self.dependencies.strategist == Some(at) || !(task.after.is_empty() || task.is_done());
        self.agenda[at] = match (task.phase(), &task.hold) {
            _ if is_watchful || markers::is_due(self, task) => Attention::Awake,
            (Phase::Pending, Some(Hold::InLine)) if !task.has_started() => Attention::InLine,
            (Phase::Pending, Some(Hold::Plan | Hold::Parents(_) | Hold::Stuck(_))) | (Phase::Done(_), _) => {
                Attention::Asleep
            }
            _ if task.is_at_a_stop() => Attention::Asleep,
            _ => Attention::Awake,
        };
    }
}
