//! Gathers one part of a change's evidence. Its job starts beside the review, so by the time that the work reaches
//! this gate there is often nothing to wait for. Only a walk-through that fails sends the work back.

mod changed_tests;
mod pages;

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::{GateResult, GateRule, start_job};
use crate::evidence::Part;
use crate::run::phase::{GateWork, Hold};
use crate::run::step::Step;
use crate::run::{Effect, Outcome, Run, TaskIndex, kinds};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EvidenceGate {
    pub part: Part,
    /// It stands before the review, and applies only where the reviewer is to look at the pages.
    pub is_for_reviewer: bool,
}

impl EvidenceGate {
    pub const TESTS: Self = Self { part: Part::Tests, is_for_reviewer: false };
    pub const PAGES: Self = Self { part: Part::Pages, is_for_reviewer: false };
    pub const PAGES_FOR_REVIEWER: Self = Self { part: Part::Pages, is_for_reviewer: true };

    fn is_due(&self, run: &Run, at: TaskIndex) -> bool {
        let task = &run.tasks[at];
        let Some(revision) = task.attempt.revision.as_ref().filter(|_| task.has_changes()) else {
            return false;
        };
        !revision.gathered.contains(&self.part)
            && (!self.is_for_reviewer || task.spec.is_looked_at())
            && !kinds::is_only_judged(run, at)
            && match self.part {
                Part::Tests => changed_tests::are_changed(run, at, revision),
                Part::Pages => pages::are_shown(run, revision),
            }
    }

    fn effect(&self, run: &Run, at: TaskIndex) -> Result<Effect, Hold> {
        let revision = run.tasks[at].attempt.revision.as_ref().expect("only a revision has evidence");
        Ok(match self.part {
            Part::Tests => Effect::CompareTests(changed_tests::comparison(run, at, revision)?),
            Part::Pages => Effect::ComparePages(pages::comparison(run, revision)?),
        })
    }
}

impl GateRule for EvidenceGate {
    fn start_early(&self, step: &mut Step, at: TaskIndex) {
        let is_stopped = step.run.header.stopped || step.run.tasks[at].stopped;
        if self.is_due(step.run, at)
            && !is_stopped
            && let Ok(effect) = self.effect(step.run, at)
        {
            let job = step.start_for(at, effect, JobKind::Evidence, None);
            step.edit(at).early_jobs.push((self.part, job));
        }
    }

    fn enter(&self, step: &mut Step, at: TaskIndex) -> GateResult {
        let task = &step.run.tasks[at];
        if let Some(early) = task.early_jobs.iter().position(|(part, _)| *part == self.part) {
            return GateResult::Waits(GateWork::Job(Some(step.edit(at).early_jobs.remove(early).1)));
        }
        if self.is_due(step.run, at) {
            return GateResult::Waits(GateWork::Job(None));
        }
        let revision = task.attempt.revision.as_ref().filter(|_| self.part == Part::Pages);
        revision
            .and_then(|revision| pages::setback(&revision.evidence))
            .map_or(GateResult::Pass, GateResult::Fail)
    }

    fn start(&self, step: &mut Step, at: TaskIndex, _work: GateWork) -> Result<GateResult, Hold> {
        let effect = self.effect(step.run, at)?;
        Ok(start_job(step, at, effect, JobKind::Evidence))
    }

    fn finish(
        &self,
        step: &mut Step,
        at: TaskIndex,
        _work: GateWork,
        job: &JobId,
        outcome: Outcome,
    ) -> GateResult {
        keep(step, at, self.part, job, outcome);
        self.enter(step, at)
    }
}

/// A job that failed leaves nothing, so its gate starts another.
fn keep(step: &mut Step, at: TaskIndex, part: Part, job: &JobId, outcome: Outcome) {
    let Outcome::Gathered(found) = outcome else { return step.end_stopped_job(at, job) };
    let has_failed = pages::setback(&found).is_some();
    let note = match part {
        Part::Tests => text!("Compared the tests"),
        Part::Pages if has_failed => text!("A walk-through failed"),
        Part::Pages => found.pages_notes.first().cloned().unwrap_or(text!("Compared before and after")),
    };
    step.end_job(at, job, !has_failed, note);
    if let Some(revision) = &mut step.edit(at).attempt.revision {
        let known = std::mem::take(&mut revision.evidence);
        let (tests, pages) = if part == Part::Tests { (*found, known) } else { (known, *found) };
        let Evidence { tests, vanished_tests, skipped_tests, tests_note, .. } = tests;
        revision.evidence = Evidence { tests, vanished_tests, skipped_tests, tests_note, ..pages };
        revision.gathered.push(part);
    }
}

/// A job has ended before the work reached its gate.
pub(in crate::run) fn finish_early(step: &mut Step, at: TaskIndex, job: &JobId, outcome: Outcome) {
    let early = step.edit(at).early_jobs.extract_if(.., |(_, own)| own == job).next();
    if let Some((part, _)) = early {
        keep(step, at, part, job, outcome);
    }
}
