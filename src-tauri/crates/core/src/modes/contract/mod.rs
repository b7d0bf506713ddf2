//! Contract runs: from one sentence, through an agreed contract, to a change that is evaluated from several sides.

pub mod documents;
pub mod draft;

use nodgate_protocol::*;

use crate::config::{Profile, ProjectConfig};
use crate::plan::Assigned;
use crate::run::casting::Casting;
use crate::run::gates::{ChecksGate, EvidenceGate, FixFirstGate, Gate, HookGate, ReviewGate, ScopeGate};
use crate::run::{
    Autonomy, Delivery, HookEvent, Mode, OnDoubt, Pipeline, Planning, Policy, RetryRule, Run, Task, TaskKind,
    TaskSpec,
};
use crate::team::Pass;
use crate::words::count;

/// Both are relative to the repository. They reach agents as attachments, so the consent sheet lists them.
pub const VISION: &str = ".agents/vision.md";
pub const LESSONS: &str = ".agents/reflection.md";

/// The whole pipeline, under a project's settings. None of them reaches the primary pass or approval.
pub fn policy(config: &ProjectConfig) -> Policy {
    let workflow = &config.workflow;
    let is_lite = workflow.profile == Profile::Lite;
    let advisory = config.native.review_gate == crate::config::ReviewGate::Advisory;
    let extra = [Lens::Adversarial, Lens::CrossModel].map(|lens| Pass { advisory, ..Pass::extra(lens) });
    let mut passes = vec![Pass::primary(Role::Evaluator)];
    passes.extend(extra.into_iter().filter(|_| !is_lite));
    passes.extend(workflow.dual_evaluation.then_some(Pass::ALIGNMENT));
    let threshold = if is_lite { workflow.pass_threshold.min(3.0) } else { workflow.pass_threshold };
    let attempts = if is_lite { workflow.max_iterations.min(2) } else { workflow.max_iterations };
    let pipeline = Pipeline {
        kind: TaskKind::Build,
        planning: Some(Planning { challenges: !is_lite, confirms: false }),
        gates: vec![
            Gate::Scope(ScopeGate { is_final: false }),
            Gate::Hook(HookGate { event: HookEvent::TeammateIdle }),
            Gate::Checks(ChecksGate { triages: true }),
            Gate::Review(ReviewGate { threshold, ..ReviewGate::new(passes) }),
            Gate::Evidence(EvidenceGate::PAGES),
            Gate::Evidence(EvidenceGate::TESTS),
            Gate::FixFirst(FixFirstGate),
            Gate::Hook(HookGate { event: HookEvent::TaskComplete }),
        ],
        retry: RetryRule { attempts, crashes: Some(2), starts_over: false, consults: 3 },
        on_doubt: OnDoubt::Block,
        delivery: Delivery::Propose,
    };
    Policy {
        keeps_history: true,
        casting: Some(Casting::of(config)),
        about: Some(config.project.clone()),
        ..Policy::new(Mode::Contract, pipeline)
    }
}

/// Whether the person accepts each contract.
pub fn set_confirming(policy: &mut Policy, confirms: bool) {
    policy.pipeline.planning.iter_mut().for_each(|planning| planning.confirms = confirms);
}

/// Ends with the agreed contract.
pub fn plan_only(mut policy: Policy) -> Policy {
    policy.pipeline.kind = TaskKind::Plan;

    policy.pipeline.retry.consults = 0;
    unreviewed(policy)
}

fn unreviewed(mut policy: Policy) -> Policy {
    policy.pipeline.review_mut().into_iter().for_each(|review| review.passes.clear());
    policy
}

/// For a task that comes with its contract or its work.
pub fn unplanned(mut policy: Policy) -> Policy {
    policy.pipeline.planning = None;
    policy
}

/// From a given contract to checked work. Nothing is offered unreviewed, so it ends there.
pub fn build_only(mut policy: Policy) -> Policy {
    policy.pipeline.delivery = Delivery::Keep;
    unreviewed(unplanned(policy))
}

/// The passes and Fix-First. Work that falls short goes back to a builder only if the person says so.
pub fn evaluate_only(mut policy: Policy) -> Policy {
    policy.pipeline.kind = TaskKind::Judge { fixes: true };
    policy.pipeline.retry.attempts = 1;
    policy.pipeline.retry.consults = 0;
    unplanned(policy)
}

/// The standing task of an autonomous session. Its title is what the person consents to.
pub fn strategist(policy: &Policy, autonomy: Autonomy) -> TaskSpec {
    let tasks = count(autonomy.limits.max_tasks_per_session as usize, "task");
    let plan = Assigned {
        id: "vision".into(),
        title: text!("Pick and build up to {tasks} from the vision").to_string(),
        attachments: vec![LESSONS.to_owned(), VISION.to_owned()],
        ..Assigned::default()
    };
    let pipeline = Pipeline {
        kind: TaskKind::Strategise(autonomy),
        planning: None,
        gates: Vec::new(),
        ..policy.pipeline
    };
    TaskSpec { plan, pipeline: Some(Box::new(pipeline)), ..TaskSpec::default() }
}

pub fn task_number(id: &str) -> Option<u32> {
    id.strip_prefix("task-")?.parse().ok().filter(|&number| number < u32::MAX / 2)
}

/// The rounds of each task. None for a run of another mode.
pub fn trail(run: &Run) -> Option<Trail> {
    let policy = &run.header.policy;
    let trail = |task: &Task| TaskTrail {
        task: task.id().clone(),
        requirement: task.spec.plan.brief.clone(),
        state: task.state(),
        rounds: task.history.rounds.clone(),
    };
    let autonomous = run.autonomy().is_some();
    (policy.mode == Mode::Contract).then(|| Trail {
        run: run.header.id.clone(),
        threshold: policy.pipeline.review().map_or(0.0, |review| review.threshold),
        tasks: run.tasks.iter().filter(|task| task.spec.picked || !autonomous).map(trail).collect(),
        autonomous,
        ending: run.session_end(),
    })
}
