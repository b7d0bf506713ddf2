//! While proposals wait for the person, the trees that they would land as are checked, so that Approve finds that done.

use nodgate_protocol::*;

use crate::run::agenda::Attention;
use crate::run::gates::checks;
use crate::run::step::Step;
use crate::run::{Check, Effect, Run, proposals};

/// Each approval out of order makes these checks void, so only the next few get them.
const DEPTH: usize = 4;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Lookahead {
    pub job: Option<JobId>,
    /// What the last job was given, and how many tasks had landed by then.
    pub revisions: Vec<CommitId>,
    pub landed: usize,
}

fn waiting(run: &Run) -> Vec<Check> {
    let in_order = run.dependencies.order.iter().copied().filter(|&at| run.agenda[at] == Attention::Awake);
    let is_checked = |&at: &_| {
        proposals::awaits_decision(run, at)
            && run.tasks[at].attempt.revision.as_ref().is_some_and(|revision| revision.is_verified())
    };
    in_order.filter(is_checked).take(DEPTH).filter_map(|at| checks::effect(run, at).ok()).collect()
}

pub fn advance(step: &mut Step) {
    let header = &step.run.header;
    // A landing may be waiting for the very check that is under way.
    if !header.queue.is_empty() {
        return;
    }
    let may_land = !header.stopped && !header.cancelled && header.origin.upstream.is_none();
    let waiting = if may_land { waiting(step.run) } else { Vec::new() };
    let landed = header.landed.len();
    let revisions: Vec<_> = waiting.iter().map(|check| check.revision.clone()).collect();
    let last = &header.lookahead;
    if waiting.is_empty() {
        step.out.kill.extend(std::mem::take(&mut step.run.header.lookahead).job);
    } else if last.job.is_none()
        && (waiting.len() > 1 || landed > 0)
        && (&last.revisions, last.landed) != (&revisions, landed)
    {
        let job = Some(step.start(Effect::CheckAhead(waiting)));
        step.run.header.lookahead = Lookahead { job, revisions, landed };
    }
}
