//! More to read, for a task whose agents get only a part of the project.

use nodgate_protocol::*;

use super::phase::Phase;
use super::retry::{Cost, Setback};
use super::step::Step;
use super::{Delivery, Feedback, TaskIndex};
use crate::{paths, words};

/// For a task that cannot go on without the `wanted` paths. Trying again asks for consent to them, like any wider scope.
pub fn ask_for(step: &mut Step, at: TaskIndex, message: Text, wanted: Vec<String>) -> Setback {
    let hint = match wanted.as_slice() {
        [] => text!("Add a context pack with what it needs, and it tries again."),
        wanted => text!(
            "Try again to add {wanted} as a context pack. You are asked before it is shared.",
            wanted = words::list(wanted)
        ),
    };
    widen(step, at, wanted);
    let feedback = vec![Feedback::note(format!("An earlier attempt did not count. {}", message.english()))];
    let failure = Failure::new(FailureCategory::Environment, FailureCode::MissingContext, message);
    Setback::new(failure.hint(hint), Cost::Final, feedback)
}

pub fn add(step: &mut Step, id: &TaskId, packs: Vec<String>) -> Result<()> {
    let blocked = |&at: &TaskIndex| {
        matches!(step.run.tasks[at].phase(), Phase::Blocked(_))
            && step.run.pipeline(at).delivery == Delivery::Combine
    };
    let at = step.run.index_of(id).filter(blocked);
    let error = || Error::new(ErrorCode::Stale, text!("{id} is not a blocked node of a task graph."));
    widen(step, at.ok_or_else(|| error().hint(text!("Look at the run for its present state.")))?, packs);
    Ok(())
}

fn widen(step: &mut Step, at: TaskIndex, packs: Vec<String>) {
    let spec = &mut step.edit(at).spec;
    if !spec.reads.is_empty() {
        spec.reads = paths::outermost(spec.reads.iter().chain(&packs));
    }
    let new: Vec<_> = packs.into_iter().filter(|pack| !spec.plan.attachments.contains(pack)).collect();
    spec.plan.attachments.extend(new.into_iter().filter(|pack| pack != paths::EVERYTHING));
}
