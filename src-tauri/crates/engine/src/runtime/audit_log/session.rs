//! `state.json` and `progress.md`: where the latest contract run stands.

use nodgate_core::run::Run;
use nodgate_protocol::*;
use serde_json::{Value, json};

fn formatted(at: Timestamp, format: &str) -> String {
    jiff::Timestamp::from_millisecond(at).unwrap_or_default().strftime(format).to_string()
}

pub fn time(at: Timestamp) -> String {
    formatted(at, "%Y-%m-%dT%H:%M:%S%.3fZ")
}

/// It names a folder, so it has no colons.
pub fn id(run: &RunSummary) -> String {
    format!("{}-{}", formatted(run.started_at, "%Y%m%dT%H%M%SZ"), run.id)
}

pub fn iterations(task: &TaskTrail) -> u32 {
    task.rounds.last().map_or(0, |round| round.number)
}

fn has_failed(task: &TaskTrail) -> bool {
    matches!(task.state, TaskState::Blocked | TaskState::Rejected | TaskState::Cancelled)
}

pub fn state(run: &Run, trail: &Trail) -> Value {
    let summary = run.summary();
    let states = |task: &TaskTrail| run.task(&task.task).map_or(&[][..], |task| &task.log().0.states);
    let seconds = |task: &TaskTrail| {
        states(task)
            .first()
            .zip(states(task).last())
            .map_or(0.0, |(first, last)| (last.0 - first.0) as f64 / 1000.0)
    };
    let ended = |verdict: &'static str| {
        move |task: &TaskTrail| {
            json!({
                "id": task.task, "requirement": task.requirement, "score": task.score().unwrap_or(0.0),
                "verdict": verdict, "iterations": iterations(task), "elapsed_seconds": seconds(task),
            })
        }
    };
    let tasks = || trail.tasks.iter();
    let completed: Vec<_> = tasks().filter(|task| task.state == TaskState::Done).map(ended("PASS")).collect();
    let blocked: Vec<_> = tasks().filter(|task| has_failed(task)).map(ended("BLOCKED")).collect();
    let scores: Vec<_> =
        tasks().filter(|task| task.state == TaskState::Done).filter_map(TaskTrail::score).collect();

    let current = tasks().rfind(|task| task.state != TaskState::Done && !has_failed(task)).map(|task| {
        let file = |stem: &str, ending: &str, has: fn(&Round) -> bool| {
            let round = task.rounds.iter().rfind(|round| has(round))?;
            Some(format!("{}/{stem}-r{}.{ending}", super::folder(task, false), round.number))
        };
        json!({
            "id": task.task, "requirement": task.requirement, "iteration": iterations(task), "branch": summary.branch,
            "state": states(task).last().map_or("idle", |last| &last.1),
            "started_at": states(task).first().map(|first| time(first.0)), "finished_at": null,
            "artifacts": {
                "spec": file("spec", "md", |round| round.blueprint.is_some()),
                "contract": file("contract", "md", |round| round.blueprint.is_some()),
                "evaluation": file("evaluation", "md", |round| round.scores.is_some()),
                "build_notes": file("build", "log", |round| round.build.is_some()),
            },
        })
    });
    let stopped = summary
        .stopped
        .then(|| SessionEnd { kind: StopKind::StopSignal, reason: t!("It was stopped.").into() });
    let stop_context = trail.ending.clone().or(stopped).map(|SessionEnd { kind, reason }| {
        json!({
            "stop_kind": kind, "stop_reason": reason, "stopped_at": summary.ended_at.map(time),
            "threshold_snapshot": run.autonomy().map(|autonomy| &autonomy.limits),
            "reflection_signal": matches!(kind, StopKind::VisionDrift | StopKind::VisionStale).then_some(&reason),
        })
    });
    json!({
        "session_id": id(&summary),
        "run": summary.id,
        "mode": if summary.state.has_ended() { "idle" } else if trail.autonomous { "auto" } else { "run" },
        "current_task": current,
        "stats": {
            "total_tasks": trail.tasks.len(), "completed": completed.len(), "blocked": blocked.len(),
            "total_iterations": tasks().map(iterations).sum::<u32>(),
            "avg_score": scores.iter().fold(0.0, |sum, score| sum + score) / scores.len().max(1) as f64,
            "elapsed_seconds": tasks().map(seconds).fold(0.0, |sum, seconds| sum + seconds),
        },
        "completed": completed,
        "blocked": blocked,
        "stop_context": stop_context,
    })
}

pub fn progress(trail: &Trail) -> String {
    let line = |task: &TaskTrail| {
        let wish = task.requirement.lines().next().unwrap_or_default();
        let state = task.state.word();
        let standing =
            task.score().map(|score| t!("{state}, scored {score:.2}")).unwrap_or(state.to_string());
        format!("- {}: {wish} ({standing})\n", task.task)
    };
    let ending = trail.ending.as_ref().map(|end| format!("\n{}\n", end.reason)).unwrap_or_default();
    let heading = t!("Progress of run {run}", run = trail.run);
    format!("# {heading}\n\n{}{ending}", trail.tasks.iter().map(line).collect::<String>())
}
