//! Hands a finished job's outcome to whatever waits for it. One that nothing waits for is from a job that was
//! stopped, and is dropped.

use nodgate_protocol::*;

use super::landing::{clashes, outcomes, undo};
use super::phase::{Phase, QueueState};
use super::step::Step;
use super::{Outcome, TaskIndex, final_check, gates, hooks, kinds, markers, substeps, suggestion, trial};

pub fn finish(step: &mut Step, job: &JobId, outcome: Outcome) {
    let header = &mut step.run.header;
    let take = |slot: &mut Option<JobId>| slot.take_if(|own| own == job).is_some();
    if take(&mut header.start_hook.job) {
        hooks::finish_start_hook(step, outcome);
    } else if take(&mut header.final_check.job) {
        final_check::finish(step, outcome);
    } else if take(&mut header.trial.job) {
        trial::finish(step, outcome);
    } else if take(&mut header.suggestion.job) {
        suggestion::finish(step, outcome);
    } else if take(&mut header.marking.job) {
        markers::finish(step, outcome);
    } else if let Some(at) = step.run.index_of_job(job) {
        finish_for_task(step, at, job, outcome);
    } else if let Some(at) = step.run.find_awake(|task| task.early_jobs.iter().any(|(_, own)| own == job)) {
        gates::evidence::finish_early(step, at, job, outcome);
    } else if let Some(at) = step.run.find_awake(|task| task.early_check.as_ref() == Some(job)) {
        gates::early_check::finish(step, at, job, outcome);
    } else {
        step.run.header.lookahead.job.take_if(|own| own == job);
        step.run.header.timer.take_if(|timer| timer.0 == *job);
    }
}

/// The task's phase gives the job up first, so that it starts another unless it is moved on.
fn finish_for_task(step: &mut Step, at: TaskIndex, job: &JobId, outcome: Outcome) {
    match (step.run.tasks[at].phase().clone(), outcome) {
        (Phase::Landing(QueueState::Speculating(_)), outcome) => {
            let passed = if let Outcome::Speculated(passed) = outcome { Some(passed) } else { None };
            step.move_to(at, Phase::Landing(QueueState::Speculated(passed)));
        }
        (Phase::Landing(_), outcome) => {
            step.move_to(at, Phase::Landing(QueueState::Queued));
            outcomes::finish(step, at, job, outcome);
        }
        (Phase::Undoing { commit, .. }, outcome) => {
            step.move_to(at, Phase::Undoing { commit: commit.clone(), job: None });
            undo::finish(step, at, job, commit, outcome);
        }
        (Phase::AtGate { gate, work }, outcome) => gates::finish(step, at, gate, work, job, outcome),
        (_, Outcome::Conflict { parent, paths }) => {
            step.end_job(at, job, false, text!("Clashes with other changes"));
            clashes::conflict(step, at, parent.as_ref(), &paths);
        }
        (Phase::Planning(_), outcome) => {
            step.move_to(at, Phase::Planning(None));
            kinds::finish_planning(step, at, job, outcome);
        }
        (_, outcome) => {
            step.move_to(at, Phase::Working(None));
            match step.run.tasks[at].substeps.front().cloned() {
                Some(substep) => substeps::finish(step, at, job, substep, outcome),
                None => kinds::finish_work(step, at, job, outcome),
            }
        }
    }
}
