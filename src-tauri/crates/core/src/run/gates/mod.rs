//! Gates: what a task's work must pass before it is delivered. Each passes, fails, or cannot tell.
//!
//! To add one, implement [`GateRule`] in a file of its own, and name it in the list below.

pub(super) mod checks;
pub(super) mod doubts;
pub(crate) mod early_check;
pub(super) mod evidence;
pub(super) mod fix_first;
mod hook;
mod monitor;
mod parts;
mod reply;
pub(super) mod review;
mod scope;
mod self_review;
pub(super) mod verifiers;

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::phase::{GateWork, Hold, Phase};
use super::retry::Setback;
use super::step::Step;
use super::{Effect, Outcome, Run, TaskIndex, kinds, proposals, retry};

macro_rules! gates {
    ($($name:ident($module:ident::$rule:ident),)*) => {
        $(pub use self::$module::$rule;)*

        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        pub enum Gate {
            $($name($rule),)*
        }

        impl Gate {
            fn rule(&self) -> &dyn GateRule {
                match self {
                    $(Self::$name(rule) => rule,)*
                }
            }
        }
    };
}

gates! {
    Reply(reply::ReplyGate),
    Scope(scope::ScopeGate),
    SelfReview(self_review::SelfReviewGate),
    Monitor(monitor::MonitorGate),
    Hook(hook::HookGate),
    Checks(checks::ChecksGate),
    Verifiers(verifiers::Verifiers),
    Review(review::ReviewGate),
    FixFirst(fix_first::FixFirstGate),
    Parts(parts::PartsGate),
    Evidence(evidence::EvidenceGate),
}

pub(super) enum GateResult {
    Pass,
    Fail(Setback),
    /// The work goes on to the later gates, and the pipeline's [`OnDoubt`] says what then becomes of it.
    Inconclusive(Failure),
    Waits(GateWork),
    /// The gate has sent the task to its builder or to the person, at no cost in attempts.
    Diverted,
}

/// A builder's turn that ended with a report. Its work is the task's revision.
pub(super) struct FinishedTurn<'a> {
    pub job: &'a JobId,
    pub answer: &'a Value,
    /// The self-review rules that lack a yes with evidence.
    pub unproven: &'a [&'static str],
}

/// Each method lets the work through unless the gate says otherwise.
pub(super) trait GateRule {
    /// Looks at a builder's answer, before any gate is entered. A gate that objects ends the turn's job.
    fn judge_turn(&self, _step: &mut Step, _at: TaskIndex, _turn: &FinishedTurn) -> GateResult {
        GateResult::Pass
    }

    /// An earlier gate has sent the revision to its reviewers.
    fn start_early(&self, _step: &mut Step, _at: TaskIndex) {}

    /// The revision has passed the earlier gates.
    fn enter(&self, _step: &mut Step, _at: TaskIndex) -> GateResult {
        GateResult::Pass
    }

    /// Starts the jobs that it waits for.
    fn start(&self, _step: &mut Step, _at: TaskIndex, _work: GateWork) -> Result<GateResult, Hold> {
        Ok(GateResult::Pass)
    }

    /// One of those jobs has ended. A gate with a single job never hears of its failure.
    fn finish(
        &self,
        _step: &mut Step,
        _at: TaskIndex,
        _work: GateWork,
        _job: &JobId,
        _outcome: Outcome,
    ) -> GateResult {
        GateResult::Pass
    }

    /// The commands that it runs. `checks` are the project's.
    fn commands(&self, _checks: &[String]) -> Vec<String> {
        Vec::new()
    }
}

impl Gate {
    pub(super) fn commands(&self, checks: &[String]) -> Vec<String> {
        self.rule().commands(checks)
    }
}

/// The first objection to a turn, if a gate has one.
pub(super) fn judge_turn(step: &mut Step, at: TaskIndex, turn: &FinishedTurn) -> GateResult {
    let gates = step.run.pipeline(at).gates.clone();
    let mut results = gates.iter().map(|gate| gate.rule().judge_turn(step, at, turn));
    results.find(|result| !matches!(result, GateResult::Pass)).unwrap_or(GateResult::Pass)
}

/// Takes a new revision to the first gate. A note that came during the turn is acted on before that.
pub(super) fn enter_first(step: &mut Step, at: TaskIndex) {
    stop_early_jobs(step, at);
    let attempt = &mut step.edit(at).attempt;
    attempt.proofs.clear();
    attempt.doubts.clear();
    attempt.awaits_acceptance = false;
    if step.run.tasks[at].unread {
        step.move_to(at, Phase::Working(None));
    } else {
        enter(step, at, 0);
    }
}

/// For work that will not reach the gates whose jobs have started already.
pub(super) fn stop_early_jobs(step: &mut Step, at: TaskIndex) {
    let task = &step.run.tasks[at];
    if task.early_jobs.is_empty() && task.early_check.is_none() {
        return;
    }
    let task = step.edit(at);
    let evidence = std::mem::take(&mut task.early_jobs).into_iter().map(|(_, job)| job);
    for job in evidence.chain(task.early_check.take()) {
        step.end_stopped_job(at, &job);
        step.out.kill.push(job);
    }
}

fn enter(step: &mut Step, at: TaskIndex, gate: usize) {
    if early_check::is_awaited(step, at, gate) {
        return;
    }
    match step.run.pipeline(at).gates.get(gate).cloned() {
        Some(next) => {
            let result = next.rule().enter(step, at);
            if matches!(result, GateResult::Waits(GateWork::Passes(_))) {
                let later = step.run.pipeline(at).gates[gate + 1..].to_vec();
                later.iter().for_each(|later| later.rule().start_early(step, at));
            }
            act_on(step, at, gate, result);
        }
        None if step.run.tasks[at].attempt.doubts.is_empty() => proposals::deliver(step, at),
        None => doubts::settle(step, at),
    }
}

fn act_on(step: &mut Step, at: TaskIndex, gate: usize, result: GateResult) {
    match result {
        GateResult::Pass => enter(step, at, gate + 1),
        GateResult::Inconclusive(doubt) => {
            step.edit(at).attempt.doubts.push(doubt);
            enter(step, at, gate + 1);
        }
        GateResult::Fail(_) if kinds::is_only_judged(step.run, at) => proposals::deliver(step, at),
        GateResult::Fail(setback) => retry::fail(step, at, setback),
        GateResult::Waits(work) => wait(step, at, gate, work),
        GateResult::Diverted => {}
    }
}

fn wait(step: &mut Step, at: TaskIndex, gate: usize, work: GateWork) {
    let phase = Phase::AtGate { gate, work };
    if *step.run.tasks[at].phase() != phase {
        step.move_to(at, phase);
    }
}

/// Starts what the gate waits for, as far as it has not started.
pub(super) fn advance(step: &mut Step, at: TaskIndex, gate: usize, work: GateWork) -> Result<(), Hold> {
    if !matches!(work, GateWork::Job(Some(_))) {
        let result = step.run.pipeline(at).gates[gate].clone().rule().start(step, at, work)?;
        act_on(step, at, gate, result);
    }
    Ok(())
}

pub(super) fn finish(
    step: &mut Step,
    at: TaskIndex,
    gate: usize,
    work: GateWork,
    job: &JobId,
    outcome: Outcome,
) {
    match (&work, outcome) {
        (GateWork::Job(_), Outcome::Failed(failure)) => {
            wait(step, at, gate, GateWork::Job(None));
            retry::fail_job(step, at, job, failure);
        }
        (_, outcome) => {
            let result =
                step.run.pipeline(at).gates[gate].clone().rule().finish(step, at, work, job, outcome);
            if !matches!(result, GateResult::Waits(_)) {
                // The job is over, so whatever moves the task on has none to end.
                wait(step, at, gate, GateWork::Job(None));
            }
            act_on(step, at, gate, result);
        }
    }
}

/// For a gate that waits for one job.
fn start_job(step: &mut Step, at: TaskIndex, effect: Effect, kind: JobKind) -> GateResult {
    GateResult::Waits(GateWork::Job(Some(step.start_for(at, effect, kind, None))))
}

/// The gate that runs the task's commands, if it has any.
pub(super) fn command_gate(run: &Run, at: TaskIndex) -> Option<usize> {
    run.pipeline(at).gates.iter().position(|gate| !gate.commands(&run.header.setup.checks).is_empty())
}

/// Whether the task has verifiers, and is past them with no doubt and no waiver.
pub(crate) fn is_verified(run: &Run, at: TaskIndex) -> bool {
    let task = &run.tasks[at];
    (task.is_offered() || task.is_done())
        && run.pipeline(at).verifiers().is_some()
        && task.attempt.doubts.is_empty()
        && task.attempt.revision.as_ref().is_some_and(|revision| revision.waiver.is_none())
}
