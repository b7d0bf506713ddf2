//! One of the project's hooks, if it has one for the event. Only an objection stops the work.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::{GateResult, GateRule, start_job};
use crate::run::phase::{GateWork, Hold};
use crate::run::retry::Setback;
use crate::run::step::Step;
use crate::run::{Effect, Feedback, HookEvent, Outcome, TaskIndex, hooks};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HookGate {
    pub event: HookEvent,
}

impl GateRule for HookGate {
    fn enter(&self, step: &mut Step, at: TaskIndex) -> GateResult {
        let task = &step.run.tasks[at];
        let applies = step.run.header.setup.hooks.contains_key(&self.event)
            && !task.is_as_given()
            && task.attempt.doubts.is_empty();
        if applies { GateResult::Waits(GateWork::Job(None)) } else { GateResult::Pass }
    }

    fn start(&self, step: &mut Step, at: TaskIndex, _work: GateWork) -> Result<GateResult, Hold> {
        let hook = hooks::effect(step.run, self.event, Some(at))?;
        Ok(start_job(step, at, Effect::Hook(hook), JobKind::Hook))
    }

    fn finish(
        &self,
        step: &mut Step,
        at: TaskIndex,
        _work: GateWork,
        job: &JobId,
        outcome: Outcome,
    ) -> GateResult {
        let Outcome::Hooked { code, output } = outcome else { return GateResult::Waits(GateWork::Job(None)) };
        let Some(objection) = hooks::end_job(step, at, job, self.event, code) else {
            return GateResult::Pass;
        };
        let feedback = vec![Feedback::note(objection.clone().then(output.trim()))];
        GateResult::Fail(Setback::rejection(FailureCode::HookObjects, objection, feedback))
    }
}
