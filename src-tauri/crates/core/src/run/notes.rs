//! Notes that are sent while a builder is at work. One that it does not hear then earns it another turn.

use std::collections::BTreeSet;

use nodgate_protocol::*;

use super::phase::Phase;
use super::step::Step;
use super::{Run, Task};

/// A builder's turn that is under way.
pub struct WorkingBuilder {
    pub job: JobId,
    pub kind: WorkerKind,
    /// What the person has said since it began, numbered by its place among the task's messages.
    pub notes: Vec<(usize, String)>,
}

fn building(task: &Task) -> Option<(&JobView, WorkerKind)> {
    let Phase::Working(Some(id)) = task.phase() else { return None };
    let job = task.jobs.iter().rfind(|job| job.id == *id)?;
    let builds = job.kind == JobKind::Turn { role: Role::Builder } && task.substeps.is_empty();
    Some((job, task.attempt.builder.as_ref().filter(|_| builds)?.worker.kind))
}

fn said_since<'a>(task: &'a Task, job: &JobView) -> impl Iterator<Item = (usize, &'a Message)> {
    let began = job.started_at;
    task.messages.iter().enumerate().filter(move |(_, message)| message.at > began)
}

pub(super) fn arrival(task: &Task) -> NoteArrival {
    match building(task) {
        Some((_, kind)) if kind.hears_notes_at_once() => NoteArrival::NextStep,
        Some(_) => NoteArrival::AfterTurn,
        None => NoteArrival::NextTurn,
    }
}

impl Run {
    pub fn working_builder(&self, task: &TaskId) -> Option<WorkingBuilder> {
        let task = &self.tasks[self.index_of(task)?];
        let (job, kind) = building(task)?;
        let notes = said_since(task, job).filter(|(_, message)| message.from == text!("You"));
        let notes = notes.map(|(number, message)| (number, message.text.english())).collect();
        Some(WorkingBuilder { job: job.id.clone(), kind, notes })
    }
}

pub(super) fn hear(step: &mut Step, id: &TaskId, job: &JobId, heard: &BTreeSet<usize>) {
    let Some(at) = step.run.index_of(id) else { return };
    let task = &step.run.tasks[at];
    let Some((turn, _)) = building(task).filter(|(turn, _)| turn.id == *job) else { return };
    // A message of the very millisecond in which the turn began may have missed its prompt.
    let is_known =
        |(number, message): (usize, &Message)| message.at < turn.started_at || heard.contains(&number);
    if task.messages.iter().enumerate().all(is_known) {
        step.edit(at).unread = false;
    }
}
