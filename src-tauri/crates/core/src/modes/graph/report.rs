//! What came of a task graph, with what workers claim kept apart from what was verified.

use nodgate_protocol::*;

use crate::run::gates::is_verified;
use crate::run::{Run, TaskIndex, TaskKind};

pub fn node_report(run: &Run, task: &TaskId) -> Option<NodeReport> {
    run.index_of(task).filter(|&at| run.pipeline(at).verifiers().is_some()).map(|at| report_on(run, at))
}

fn report_on(run: &Run, at: TaskIndex) -> NodeReport {
    let task = &run.tasks[at];
    let view = run.task_view(at);
    let files = task.attempt.revision.iter().flat_map(|revision| &revision.snapshot.files);
    NodeReport {
        task: view.id,
        state: view.state,
        waiting: view.waiting,
        worker: task.attempt.builder.as_ref().map(|assignee| assignee.worker.id.clone()),
        claims: task.attempt.claims.clone(),
        verified: task.attempt.proofs.clone(),
        changed_paths: files.map(|file| file.path.clone()).collect(),
        failures: task.failed_attempts.clone(),
    }
}

pub fn report(run: &Run) -> GraphReport {
    let root = run.indices().find(|&at| run.pipeline(at).kind == TaskKind::Integrate);
    let origin = &run.header.origin;
    let returned = run.tasks.iter().filter_map(|task| task.attempt.claims.as_ref());
    let returned =
        returned.map(|claims| claims.summary.len() + claims.report.as_ref().map_or(0, String::len));
    let returned = (returned.sum::<usize>() as u64).div_ceil(4);
    let estimate =
        |delegated: u64| TokenEstimate { delegated, returned, saved: delegated.saturating_sub(returned) };
    GraphReport {
        summary: run.summary(),
        parent: Parentage { label: origin.graph.label.clone(), thread: origin.options.thread.clone() },
        accepted: root.is_some_and(|root| is_verified(run, root)),
        reports: run.indices().map(|at| report_on(run, at)).collect(),
        proposal: root.and_then(|root| run.tasks[root].item.clone()),
        estimate: origin.graph.delegated_tokens.map(estimate),
        warnings: origin.warnings.clone(),
    }
}
