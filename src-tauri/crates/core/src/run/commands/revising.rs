//! Keeping a run's tasks in step with its plan.

use std::collections::HashSet;

use nodgate_protocol::*;

use crate::run::phase::{GateWork, Phase, QueueState};
use crate::run::step::Step;
use crate::run::{Consent, Feedback, Setup, Task, TaskSpec, alternatives, items, outages, trial};

pub fn revise(step: &mut Step, mut specs: Vec<TaskSpec>, setup: Setup, consent: Consent) {
    if !std::mem::replace(&mut step.run.header.setup, setup).checks_alike(&step.run.header.setup) {
        checks_changed(step);
    }
    step.run.header.narrow(&mut specs);
    let listed: HashSet<_> = specs.iter().map(|spec| spec.plan.id.clone()).collect();
    for spec in specs.into_iter().filter(|spec| spec.alternative_to.is_none()) {
        follow(step, spec);
    }
    alternatives::follow_originals(step);
    for at in step.run.indices() {
        let task = &step.run.tasks[at];
        let id = task.spec.alternative_to.as_ref().unwrap_or(task.id());
        if *task.phase() == Phase::Pending && !task.has_started() && !listed.contains(id) {
            step.move_to(at, Phase::Removed);
        }
    }
    step.run.reorder();

    match consent {
        Consent::Granted(grant) => {
            items::close_consent(step, text!("No longer needed"));
            step.run.header.answers.get_or_insert_default();
            outages::take_grant(step, grant);
        }
        Consent::Ask(request) => items::ask_consent(step, *request),
        Consent::Asked => {}
    }
}

/// Checks that are under way start again. What has passed the old ones is checked again before it lands.
fn checks_changed(step: &mut Step) {
    step.run.header.checks_version += 1;
    trial::commands_changed(step);
    for at in step.run.indices() {
        // What the old checks said is no longer a reason to send work back.
        if step.run.tasks[at].feedback.iter().any(|feedback| matches!(feedback, Feedback::Check { .. })) {
            step.edit(at)
                .feedback
                .retain(|feedback| matches!(feedback, Feedback::Review { .. } | Feedback::Person { .. }));
        }
        if step.run.tasks[at].early_check.is_some() {
            crate::run::gates::early_check::go_back(step, at);
        }
        match step.run.tasks[at].phase().clone() {
            Phase::AtGate { gate, work: GateWork::Job(Some(_)) } => {
                step.halt(at, Phase::AtGate { gate, work: GateWork::Job(None) }, "")
            }
            Phase::Landing(QueueState::Speculating(job)) => {
                step.out.kill.push(job);
                step.move_to(at, Phase::Landing(QueueState::Queued));
            }
            Phase::Landing(QueueState::Speculated(_)) => step.move_to(at, Phase::Landing(QueueState::Queued)),
            _ => {}
        }
    }
}

/// A task follows the plan until it starts. One that has stopped takes its new wording, for a retry.
fn follow(step: &mut Step, mut spec: TaskSpec) {
    let Some(at) = step.run.index_of(&spec.plan.id) else {
        return step.add_task(spec);
    };
    let task = &step.run.tasks[at];
    let is_fixed = task.is_under_way() || task.is_done();
    let reworded =
        is_fixed && step.run.header.origin.plan().is_some() && task.spec.plan.title != spec.plan.title;
    if reworded != task.reworded {
        step.edit(at).reworded = reworded;
        if reworded {
            let text = text!(
                "Task {task} was started with other words than the plan has now, so it stays to do there.",
                task = spec.plan.id
            );
            items::notify(step, ItemType::PlanReworded, text!("A task was reworded after it started"), text);
        }
    }
    if is_fixed {
        return;
    }
    let task = &step.run.tasks[at];
    if task.has_started() {
        spec.plan.depends.clone_from(&task.spec.plan.depends);
    } else {
        // A plan names only what is unfinished, but the task still builds on what this run has landed.
        let mut depends = task.spec.plan.depends.clone();
        let named: HashSet<_> = spec.plan.depends.iter().collect();
        depends.retain(|id| named.contains(id) || step.run.task(id).is_some_and(Task::is_done));
        let kept: HashSet<_> = depends.iter().cloned().collect();
        depends.extend(spec.plan.depends.into_iter().filter(|id| !kept.contains(id)));
        spec.plan.depends = depends;
    }
    if *task.phase() == Phase::Removed {
        step.move_to(at, Phase::Pending);
    }
    if step.run.tasks[at].spec != spec {
        step.edit(at).spec = spec;
    }
}
