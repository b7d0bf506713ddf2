//! Commit messages. They are in English, whatever the person's language.

use super::undo;
use crate::run::{Run, TaskIndex};
use crate::words;

/// The commit's message without its trailers: the person's, or else the builder's.
pub fn proposed(run: &Run, at: TaskIndex) -> String {
    let task = &run.tasks[at];
    task.commit_choices.message.clone().unwrap_or_else(|| {
        let report = task.attempt.revision.as_ref().map(|revision| &revision.report);
        let written = report.and_then(|report| report.commit_message.as_deref());
        let summary = report.map_or("", |report| &report.summary);
        run.header.setup.convention.message(written, &task.spec.plan.title, summary)
    })
}

/// A conversation's requests are numbered like the tasks of a plan, and must not be taken for them.
fn trailer(run: &Run, at: TaskIndex) -> String {
    let task = run.tasks[at].id();
    if run.pipeline(at).replies() {
        format!("Nodgate-Request: {}/{task}", run.header.id)
    } else {
        format!("Nodgate-Task: {task}")
    }
}

pub fn for_landing(run: &Run, at: TaskIndex) -> String {
    let task = &run.tasks[at];
    let waiver = task.attempt.revision.as_ref().and_then(|revision| revision.waiver.as_ref());
    let waived =
        waiver.map(|waiver| format!("Nodgate-Waived: {}\n", waiver.reason.english().replace('\n', " ")));
    let co_author = task.attempt.builder.as_ref().map(|assignee| {
        format!(
            "Co-authored-by: {} <agent@nodgate.invalid>\n",
            assignee.worker.name.replace(['<', '>', '\n'], " ")
        )
    });
    format!(
        "{}\n\n{}\n{}{}",
        proposed(run, at),
        trailer(run, at),
        waived.unwrap_or_default(),
        co_author.unwrap_or_default()
    )
}

pub fn for_undo(run: &Run, at: TaskIndex) -> String {
    let undone: Vec<_> =
        [at].into_iter().chain(undo::undone_with(run, at)).map(|undone| &run.tasks[undone]).collect();
    let commits: Vec<_> = undone.iter().filter_map(|task| task.commit()).collect();
    let trailers: String = undone.iter().map(|task| format!("Nodgate-Undone: {}\n", task.id())).collect();
    let message = run.tasks[at].undo_choices.message.clone().unwrap_or_else(|| {
        let subject = format!("Revert \"{}\"", proposed(run, at).lines().next().unwrap_or_default());
        let body = format!("This reverts {}.", words::list(&commits).english());
        run.header.setup.convention.message(None, &subject, &body)
    });
    format!("{message}\n\n{trailers}")
}
