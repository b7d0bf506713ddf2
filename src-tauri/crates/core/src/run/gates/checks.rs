//! The project's checks. One that the branch fails in the same way without the change is no pass, but it costs the
//! builder nothing: the change is reviewed, and the person decides whether it may go ahead.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::{GateResult, GateRule, early_check, start_job};
use crate::run::phase::{GateWork, Hold};
use crate::run::retry::Setback;
use crate::run::step::Step;
use crate::run::{Check, Checked, Effect, Feedback, Outcome, Run, TaskIndex, history, kinds};
use crate::triage;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChecksGate {
    /// Every failure is sorted into what is new and what is not, even where the branch passes.
    pub triages: bool,
}

impl GateRule for ChecksGate {
    fn enter(&self, step: &mut Step, at: TaskIndex) -> GateResult {
        if step.run.tasks[at].has_changes() && !commands(step.run, at).is_empty() {
            let has_started = early_check::start(step, at);
            return if has_started { GateResult::Pass } else { GateResult::Waits(GateWork::Job(None)) };
        }
        keep_results(step, at, Vec::new());
        GateResult::Pass
    }

    fn start(&self, step: &mut Step, at: TaskIndex, _work: GateWork) -> Result<GateResult, Hold> {
        let check = effect(step.run, at)?;
        Ok(start_job(step, at, Effect::Check { check, verification: None }, JobKind::Check))
    }

    fn finish(
        &self,
        step: &mut Step,
        at: TaskIndex,
        _work: GateWork,
        job: &JobId,
        outcome: Outcome,
    ) -> GateResult {
        let Outcome::Checked(checked) = outcome else { return GateResult::Waits(GateWork::Job(None)) };
        history::record(step, at, |round| round.checks.clone_from(&checked.results));
        step.run.header.check_history.record(&checked.results);
        keep_results(step, at, checked.results.clone());
        step.edit(at)
            .attempt
            .revision
            .iter_mut()
            .for_each(|revision| revision.check_output.clone_from(&checked.output));
        let badness = |result: &&CheckResult| (result.is_against_change(), result.failed(), !result.passed);
        let worst = checked.results.iter().max_by_key(badness).cloned();
        let note = worst.as_ref().map_or(text!("Passed"), CheckResult::outcome);
        step.end_job(at, job, worst.as_ref().is_none_or(|result| result.passed), note);
        match worst {
            Some(worst) if worst.is_against_change() => {
                GateResult::Fail(self.setback(step, at, worst.command, checked))
            }
            Some(worst) if worst.failed() => GateResult::Inconclusive(already_failing(&worst.command)),
            _ => GateResult::Pass,
        }
    }

    fn commands(&self, checks: &[String]) -> Vec<String> {
        checks.into()
    }
}

impl ChecksGate {
    fn setback(&self, step: &mut Step, at: TaskIndex, command: String, checked: Checked) -> Setback {
        let compared = triage::compare(&command, &checked.output, checked.on_branch.as_deref());
        let mut message = text!("The change did not pass the project's check: {command}");
        let mut feedback = vec![Feedback::Check { command, output: checked.output }];
        if compared.failed_before || self.triages {
            message = Text::join([message, triage::verdict(&compared)], ". ");
            feedback.push(Feedback::note(triage::describe(&compared)));
            history::record(step, at, |round| round.triage = Some(compared));
        }
        Setback::rejection(FailureCode::CheckFailed, message, feedback).blamed()
    }
}

pub fn already_failing(command: &str) -> Failure {
    let message =
        text!("It passed review, but this check fails on the branch too, with or without it: {command}");
    let hint = text!("Mend that on the branch and try again, or let the change through with a waiver.");
    Failure::new(FailureCategory::Environment, FailureCode::AlreadyFailing, message).hint(hint)
}

/// They are the results of the checks as they are now.
pub fn keep_results(step: &mut Step, at: TaskIndex, results: Vec<CheckResult>) {
    let version = step.run.header.checks_version;
    if let Some(revision) = &mut step.edit(at).attempt.revision {
        revision.checks = results;
        revision.checks_version = version;
    }
}

pub fn commands(run: &Run, at: TaskIndex) -> Vec<String> {
    if kinds::is_only_judged(run, at) {
        Vec::new()
    } else {
        run.pipeline(at).commands(&run.header.setup.checks)
    }
}

pub fn effect(run: &Run, at: TaskIndex) -> Result<Check, Hold> {
    Ok(Check {
        grant: run.grant()?,
        revision: run.revision(at).expect("only a task with a revision is checked or landed"),
        commands: commands(run, at),
        network: run.header.setup.check_network,
        install: run.header.setup.install.clone(),
        demands: run.header.setup.demands.clone(),
    })
}
