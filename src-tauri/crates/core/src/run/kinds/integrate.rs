//! A task that makes one change of the work of its parts.

use nodgate_protocol::*;

use crate::answers::BuilderReport;
use crate::run::step::Step;
use crate::run::{Effect, Replay, Run, TaskIndex, TaskKind, kinds};

/// Of all the parts' findings together.
const LONGEST_REPORT: usize = 1 << 20;

/// None, for a task of another kind.
pub fn parts(run: &Run, at: TaskIndex) -> &[TaskIndex] {
    if is_combined(run, at) { run.dependencies.parents(at) } else { &[] }
}

pub fn is_combined(run: &Run, at: TaskIndex) -> bool {
    run.pipeline(at).kind == TaskKind::Integrate
}

pub fn start(step: &mut Step, at: TaskIndex) -> JobId {
    step.start(Effect::Replay(Replay {
        parents: kinds::base_patches(step.run, at),
        revision: None,
        suite: None,
    }))
}

pub fn report(run: &Run, at: TaskIndex) -> BuilderReport {
    let report_of =
        |part: TaskIndex| run.tasks[part].attempt.revision.as_ref().map(|revision| &revision.report);
    let summaries =
        run.unlanded_ancestors(at).into_iter().filter_map(report_of).map(|report| report.summary.as_str());
    let summaries: Vec<_> = summaries.filter(|summary| !summary.is_empty()).collect();
    let section = |&part: &TaskIndex| {
        let findings = report_of(part)?.findings.as_ref()?;
        Some(match parts(run, at) {
            [_] => findings.clone(),
            _ => format!("## {}\n\n{findings}\n\n", run.tasks[part].spec.plan.title),
        })
    };
    let mut findings: String = parts(run, at).iter().filter_map(section).collect();
    findings.truncate(findings.floor_char_boundary(LONGEST_REPORT));
    BuilderReport { summary: summaries.join("\n"), findings: Some(findings), ..BuilderReport::default() }
}

/// The checks that ran on the steps of a task graph, if `at` is their combined result.
pub fn step_checks(run: &Run, at: TaskIndex) -> impl Iterator<Item = &CheckResult> {
    parts(run, at)
        .iter()
        .flat_map(|&step| &run.tasks[step].attempt.revision)
        .flat_map(|revision| &revision.checks)
}
