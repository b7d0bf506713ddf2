//! Keeping a run's tasks in step with its plan.

use std::collections::HashSet;

use nodgate_protocol::t;

use super::step::{Consent, Step};
use super::task::{Phase, Stage, Task};
use super::{ROOT, Setup, TaskSpec};

impl Step<'_> {
    pub(super) fn revise(&mut self, mut specs: Vec<TaskSpec>, setup: Setup, consent: Consent) {
        if !std::mem::replace(&mut self.run.head.setup, setup).checks_alike(&self.run.head.setup) {
            self.checks_changed();
        }
        self.run.head.narrow(&mut specs);
        let listed: HashSet<_> = specs.iter().map(|spec| spec.plan.id.clone()).collect();
        let parts: Vec<_> =
            specs.iter().map(|spec| spec.plan.id.clone()).filter(|id| id.as_str() != ROOT).collect();
        for mut spec in specs {
            if self.run.head.policy.integrate && spec.plan.id.as_str() == ROOT {
                spec.plan.depends.clone_from(&parts);
            }
            self.follow(spec);
        }
        for at in 0..self.run.tasks.len() {
            let task = &self.run.tasks[at];
            if task.phase == Phase::Pending && !task.has_started() && !listed.contains(task.id()) {
                self.edit(at).phase = Phase::Removed;
            }
        }
        self.run.reorder();

        match consent {
            Consent::Granted(grant) => {
                self.close_consent(t!("No longer needed"));
                self.run.head.answers.get_or_insert_default();
                self.run.head.grant = Some(grant);
            }
            Consent::Ask(request) => self.ask_consent(*request),
            Consent::Asked => {}
        }
    }

    /// Checks that are under way start again. What has passed the old ones is checked again before it lands.
    fn checks_changed(&mut self) {
        self.run.head.checks_version += 1;
        self.commands_changed();
        for at in 0..self.run.tasks.len() {
            match self.run.tasks[at].phase.clone() {
                Phase::Checking(Some(_)) => self.halt(at, Phase::Checking(None), ""),
                Phase::Landing(Stage::Rehearsing(job)) => {
                    self.out.kill.push(job);
                    self.edit(at).phase = Phase::Landing(Stage::Queued);
                }
                Phase::Landing(Stage::Rehearsed(_)) => self.edit(at).phase = Phase::Landing(Stage::Queued),
                _ => {}
            }
        }
    }

    /// A task follows the plan until it starts. One that has stopped takes its new wording, for a retry.
    fn follow(&mut self, mut spec: TaskSpec) {
        let Some(&at) = self.run.graph.position.get(&spec.plan.id) else {
            self.out.changed.insert(self.run.tasks.len());
            return self.run.tasks.push(Task { spec, ..Task::default() });
        };
        let task = &self.run.tasks[at];
        let is_fixed = task.is_under_way() || task.is_done();
        let reworded =
            is_fixed && self.run.head.origin.plan().is_some() && task.spec.plan.title != spec.plan.title;
        if reworded != task.reworded {
            self.edit(at).reworded = reworded;
            if reworded {
                let text = t!(
                    "Task {task} was started with other words than the plan has now, so it stays to do there.",
                    task = spec.plan.id
                );
                self.notify("plan.reworded", t!("A task was reworded after it started"), text);
            }
        }
        if is_fixed {
            return;
        }
        let task = &self.run.tasks[at];
        if task.has_started() {
            spec.plan.depends.clone_from(&task.spec.plan.depends);
        } else {
            // A plan names only what is unfinished, but the task still builds on what this run has landed.
            let mut depends = task.spec.plan.depends.clone();
            let named: HashSet<_> = spec.plan.depends.iter().collect();
            depends.retain(|id| named.contains(id) || self.run.task(id).is_some_and(Task::is_done));
            let kept: HashSet<_> = depends.iter().cloned().collect();
            depends.extend(spec.plan.depends.into_iter().filter(|id| !kept.contains(id)));
            spec.plan.depends = depends;
        }
        if task.phase == Phase::Removed {
            self.edit(at).phase = Phase::Pending;
        }
        if self.run.tasks[at].spec != spec {
            self.edit(at).spec = spec;
        }
    }
}
