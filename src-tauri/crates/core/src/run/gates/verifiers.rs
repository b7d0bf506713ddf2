//! Holds a result against verifiers: what the files and the report must show, and the commands that must succeed.

use std::collections::HashSet;

use nodgate_protocol::*;

use super::{GateResult, GateRule, checks, doubts, start_job};
use crate::run::kinds::integrate;
use crate::run::phase::{GateWork, Hold};
use crate::run::retry::{Cost, Setback};
use crate::run::step::Step;
use crate::run::{Checked, Effect, Feedback, Outcome, Pipeline, Run, TaskIndex, TaskKind, context};
pub use crate::verification::Verifiers;
use crate::verification::{Cause, Verification};

impl GateRule for Verifiers {
    fn enter(&self, _step: &mut Step, _at: TaskIndex) -> GateResult {
        GateResult::Waits(GateWork::Job(None))
    }

    fn start(&self, step: &mut Step, at: TaskIndex, _work: GateWork) -> Result<GateResult, Hold> {
        let check = checks::effect(step.run, at)?;
        let verification = Some(Box::new(verification(step.run, at, self)));
        Ok(start_job(step, at, Effect::Check { check, verification }, JobKind::Check))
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
        let with = |verdict| checked.verifiers.iter().filter(move |result| result.proof.verdict == verdict);
        let details = |verdict| Text::join(with(verdict).map(|result| result.proof.detail.clone()), " ");
        let causes: Vec<_> = with(Verdict::Fail).map(|result| &result.cause).collect();
        step.end_job(
            at,
            job,
            causes.is_empty(),
            if causes.is_empty() { text!("Passed") } else { text!("Failed") },
        );
        step.edit(at).attempt.proofs = checked.verifiers.iter().map(|result| result.proof.clone()).collect();
        checks::keep_results(step, at, checked.results.clone());
        if !causes.is_empty() {
            GateResult::Fail(setback(step, at, &causes, details(Verdict::Fail), &checked))
        } else if with(Verdict::Inconclusive).next().is_some() {
            doubts::doubt(details(Verdict::Inconclusive))
        } else {
            GateResult::Pass
        }
    }

    fn commands(&self, checks: &[String]) -> Vec<String> {
        self.all_commands(checks)
    }
}

fn setback(step: &mut Step, at: TaskIndex, causes: &[&Cause], message: Text, checked: &Checked) -> Setback {
    let failed = checked.results.iter().find(|result| result.failed());
    let feedback = failed
        .map(|failed| Feedback::Check { command: failed.command.clone(), output: checked.output.clone() });
    let absent = |cause: &&Cause| if let Cause::Absent(path) = cause { Some(path.clone()) } else { None };
    let absent: Vec<_> = causes.iter().filter_map(absent).collect();
    if causes.contains(&&Cause::Environment) {
        let failure = Failure::new(FailureCategory::Environment, FailureCode::CommandMissing, message);
        Setback::new(
            failure.hint(text!("Install what the command needs, then try again.")),
            Cost::Final,
            Vec::new(),
        )
    } else if !absent.is_empty() && step.run.pipeline(at).builds() {
        context::ask_for(step, at, message, absent)
    } else {
        let setback = Setback::rejection(FailureCode::CheckFailed, message, Vec::from_iter(feedback));
        Setback { is_blamed: causes.contains(&&Cause::Worker), ..setback }
    }
}

fn verification(run: &Run, at: TaskIndex, verifiers: &Verifiers) -> Verification {
    let task = &run.tasks[at];
    let claims = task.attempt.claims.clone().unwrap_or_default();
    let served = integrate::parts(run, at).iter().flat_map(|&part| requirements_served(run, part));
    let met: HashSet<_> = claims.requirements_met.iter().chain(served).collect();
    let revision = task.attempt.revision.iter();
    let files = revision.clone().flat_map(|revision| &revision.snapshot.files);
    let said =
        revision.flat_map(|revision| [&revision.report.summary].into_iter().chain(&revision.report.findings));
    let mut said: Vec<_> = said.map(String::as_str).collect();
    said.dedup();
    Verification {
        verifiers: verifiers.clone(),
        writes: (!task.spec.report_only).then(|| task.spec.writes.clone()),
        changed: files.flat_map(|file| file.from.iter().chain([&file.path])).cloned().collect(),
        output: said.join("\n\n"),
        unmet: verifiers.requirements.iter().filter(|id| !met.contains(id)).cloned().collect(),
        claimed: verifiers
            .requirements
            .iter()
            .filter(|id| support_of(run, at, id).is_empty())
            .cloned()
            .collect(),
        evidence: claims.evidence.clone(),
        attachments: task.spec.plan.attachments.clone(),
        checks: run.header.setup.checks.clone(),
    }
}

/// Those that a finished node names and that its worker, a check or the person accounts for.
fn requirements_served(run: &Run, at: TaskIndex) -> impl Iterator<Item = &String> {
    let task = &run.tasks[at];
    let is_vouched_for = run.pipeline(at).verifiers().is_some_and(Verifiers::has_proof)
        || run.pipeline(at).review().is_some()
        || task.attempt.revision.as_ref().is_some_and(|revision| revision.waiver.is_some());
    let is_served = move |id: &&String| {
        task.attempt.claims.as_ref().is_none_or(|claims| {
            claims.requirements_met.contains(id)
                || (is_vouched_for && !claims.requirements_unmet.contains(id))
        })
    };
    run.pipeline(at).verifiers().into_iter().flat_map(|verifiers| &verifiers.requirements).filter(is_served)
}

/// The steps that serve a requirement and are held to more than their worker's word: the task's parts, or else the
/// task itself.
pub(in crate::run) fn support_of(run: &Run, at: TaskIndex, requirement: &str) -> Vec<Support> {
    let parts = integrate::parts(run, at).iter().copied().filter(|&part| super::is_verified(run, part));
    let steps = parts.chain((!integrate::is_combined(run, at)).then_some(at));
    let support = |step: TaskIndex| {
        let task = run.tasks[step].id();
        let text = match run.pipeline(step) {
            own if own.verifiers().is_some_and(Verifiers::has_proof) => {
                text!("The checks of step {task} passed")
            }
            own if own.review().is_some() => text!("Step {task} passed its review"),
            Pipeline { kind: TaskKind::Ask { .. }, .. } => text!("You answered step {task}"),
            _ => return None,
        };
        Some(Support { kind: SupportKind::Step, text })
    };
    steps
        .filter(|&step| requirements_served(run, step).any(|id| id == requirement))
        .filter_map(support)
        .collect()
}
