//! Team runs: the tasks of a plan, each built, checked and reviewed.

pub mod sprint;

use nodgate_protocol::*;

use crate::run::gates::{ChecksGate, EvidenceGate, Gate, HookGate, ReviewGate, ScopeGate, SelfReviewGate};
use crate::run::{Delivery, HookEvent, Mode, OnDoubt, Pipeline, Policy, RetryRule, TaskKind};
use crate::team::Pass;

pub fn policy() -> Policy {
    let pipeline = Pipeline {
        kind: TaskKind::Build,
        planning: None,
        gates: vec![
            Gate::Scope(ScopeGate { is_final: false }),
            Gate::SelfReview(SelfReviewGate { returns: 2 }),
            Gate::Hook(HookGate { event: HookEvent::TeammateIdle }),
            Gate::Checks(ChecksGate { triages: false }),
            Gate::Evidence(EvidenceGate::PAGES_FOR_REVIEWER),
            Gate::Review(ReviewGate::new(vec![Pass { hurried: true, ..Pass::primary(Role::Reviewer) }])),
            Gate::Evidence(EvidenceGate::PAGES),
            Gate::Evidence(EvidenceGate::TESTS),
            Gate::Hook(HookGate { event: HookEvent::TaskComplete }),
        ],
        retry: RetryRule { attempts: 4, crashes: Some(2), starts_over: false, consults: 3 },
        on_doubt: OnDoubt::Block,
        delivery: Delivery::Propose,
    };
    Policy { questions: true, sprints: true, ..Policy::new(Mode::Team, pipeline) }
}

/// Without the self-review, the sprint contracts and the questions. Every other gate stays.
pub fn lean(mut policy: Policy) -> Policy {
    policy.pipeline.gates.retain(|gate| !matches!(gate, Gate::SelfReview(_)));
    Policy { questions: false, sprints: false, ..policy }
}

/// Given work gets its verdict, and nothing is built.
pub fn review_only(mut policy: Policy) -> Policy {
    policy.pipeline.kind = TaskKind::Judge { fixes: false };
    policy.pipeline.planning = None;
    policy.pipeline.retry.consults = 0;
    lean(policy)
}

/// For a run whose builder is Cursor. Where it only reviews and `another_decides`, Cursor adds a second opinion.
pub fn for_cursor(mut policy: Policy, another_decides: bool) -> Policy {
    let only_reviews = !policy.pipeline.builds();
    if let Some(review) = policy.pipeline.review_mut().filter(|_| only_reviews && another_decides) {
        review.passes.push(Pass::SECOND_OPINION);
    }
    lean(policy)
}
