//! Where the checks are slow and usually pass, the review starts beside them. The work gets no further than the
//! review until they have passed, and if they fail, the review is stopped.

use nodgate_protocol::*;

use super::{Gate, checks};
use crate::run::phase::{GateWork, Phase};
use crate::run::step::Step;
use crate::run::{Effect, Outcome, Run, TaskIndex};

/// Below this, a reviewer gains more from the checks' results than the task does from an earlier start.
const SLOW_MS: u64 = 5000;
/// A review is paid for in vain if they fail, so they must pass this many times for each failure.
const PASSES_PER_FAILURE: u32 = 4;

/// How a run's checks have gone so far, the trial's included.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct CheckHistory {
    pub passed: u32,
    pub failed: u32,
    /// How long the last pass took.
    pub duration_ms: u64,
}

impl CheckHistory {
    pub fn record(&mut self, results: &[CheckResult]) {
        if results.iter().any(CheckResult::failed) {
            self.failed += 1;
        } else if !results.is_empty() {
            self.passed += 1;
            self.duration_ms = results.iter().map(|result| result.duration_ms).sum();
        }
    }
}

/// The places of the checks and of a review after them.
fn gates(run: &Run, at: TaskIndex) -> Option<(usize, usize)> {
    let gates = &run.pipeline(at).gates;
    let checks = gates.iter().position(|gate| matches!(gate, Gate::Checks(_)))?;
    let review =
        gates.iter().position(|gate| matches!(gate, Gate::Review(own) if own.criteria.is_empty()))?;
    (checks < review).then_some((checks, review))
}

/// Returns whether it started them.
pub(super) fn start(step: &mut Step, at: TaskIndex) -> bool {
    let (header, task) = (&step.run.header, &step.run.tasks[at]);
    let CheckHistory { passed, failed, duration_ms } = header.check_history;
    let is_worth_it =
        duration_ms >= SLOW_MS && passed >= failed * PASSES_PER_FAILURE && task.counters.attempts == 0;
    let may_start = !header.stopped && !task.stopped && gates(step.run, at).is_some();
    let Some(check) = checks::effect(step.run, at).ok().filter(|_| is_worth_it && may_start) else {
        return false;
    };
    let job = step.start_for(at, Effect::Check { check, verification: None }, JobKind::Check, None);
    step.edit(at).early_check = Some(job);
    true
}

/// For work that is about to enter `gate`. Returns whether it has gone back to wait for its checks instead.
pub(super) fn is_awaited(step: &mut Step, at: TaskIndex, gate: usize) -> bool {
    let is_running = step.run.tasks[at].early_check.is_some();
    let Some((checks, _)) = gates(step.run, at).filter(|&(_, review)| is_running && gate > review) else {
        return false;
    };
    let job = step.edit(at).early_check.take();
    super::wait(step, at, checks, GateWork::Job(job));
    true
}

/// They have ended before the review.
pub(in crate::run) fn finish(step: &mut Step, at: TaskIndex, job: &JobId, outcome: Outcome) {
    step.edit(at).early_check = None;
    let Some((gate, _)) = gates(step.run, at) else { return };
    let work = GateWork::Job(Some(job.clone()));
    if matches!(&outcome, Outcome::Checked(checked) if !checked.results.iter().any(CheckResult::failed)) {
        let rule = step.run.pipeline(at).gates[gate].clone();
        rule.rule().finish(step, at, work, job, outcome);
        return;
    }
    go_back(step, at);
    super::finish(step, at, gate, work, job, outcome);
}

/// Stops the review and whatever runs beside it. The checks then come first.
pub(in crate::run) fn go_back(step: &mut Step, at: TaskIndex) {
    let Some((gate, _)) = gates(step.run, at) else { return };
    super::stop_early_jobs(step, at);
    step.halt(at, Phase::AtGate { gate, work: GateWork::Job(None) }, "");
}
