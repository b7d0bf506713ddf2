//! `events.jsonl`: one line for each thing that happened in a run, oldest first.

use nodgate_core::run::{Run, Task};
use nodgate_protocol::*;
use serde_json::{Value, json};

use super::session::{iterations, time};
use crate::process::{Ending, Exit, MAIN, Owner, ProcessState};
use crate::projects::locks::Exported;
use crate::runtime::Engine;

/// Its time, its place among the events of the same step, its name and its fields.
type EventLine = (Timestamp, u8, &'static str, Value);

fn task_lines(task: &Task, trail: &TaskTrail, branch: &str) -> Vec<EventLine> {
    let ((log, jobs), id, mut lines) = (task.log(), &trail.task, Vec::new());
    let mut from = "idle";
    for (at, to) in &log.states {
        if matches!(from, "idle" | "done" | "blocked") {
            let fields = json!({"task_id": id, "requirement": trail.requirement, "branch": branch});
            lines.push((*at, 1, "task_start", fields));
        }
        lines.push((*at, 1, "state_transition", json!({"from_state": from, "to_state": to, "task_id": id})));
        if matches!(to.as_str(), "done" | "blocked") {
            let last =
                jobs.iter().rfind(|job| job.started_at <= *at).map_or(iterations(trail), |job| job.round);
            let score =
                trail.rounds.iter().rev().filter(|round| round.number <= last).find_map(|round| round.scores);
            let fields = json!({
                "task_id": id, "verdict": if to == "done" { "PASS" } else { "BLOCKED" },
                "score": score.map_or(0.0, |scores| scores.weighted), "iterations": last,
            });
            lines.push((*at, 1, "task_end", fields));
        }
        from = to;
    }
    for check in trail.rounds.iter().flat_map(|round| &round.checks) {
        let ran_it = |job: &&JobView| check.job.as_str().split('.').next() == Some(job.id.as_str());
        let fields = json!({
            "task_id": id, "command": check.command, "exit_code": i32::from(!check.passed),
            "verdict": if check.passed { "PASS" } else { "CI_FAIL" }, "elapsed_ms": check.duration_ms,
        });
        lines.extend(
            jobs.iter()
                .find(ran_it)
                .and_then(|job| job.ended.as_ref())
                .map(|end| (end.at, 0, "ci_result", fields)),
        );
    }
    lines
}

impl Engine {
    pub(super) fn events(&self, run: &Run, trail: &Trail, exported: &mut Exported) -> String {
        let of_task =
            |own: &TaskTrail| Some(task_lines(run.task(&own.task)?, own, &run.header.origin.branch));
        let mut lines: Vec<_> = trail.tasks.iter().filter_map(of_task).flatten().collect();
        lines.extend(run.tasks.iter().flat_map(|task| self.turn_lines(run, task, exported)));
        lines.sort_by_key(|line| (line.0, line.1));
        let write = |(at, _, event, mut fields): EventLine| {
            (fields["ts"], fields["event"]) = (time(at).into(), event.into());
            format!("{fields}\n")
        };
        lines.into_iter().map(write).collect()
    }

    fn turn_lines(&self, run: &Run, task: &Task, exported: &mut Exported) -> Vec<EventLine> {
        let ((log, jobs), mut lines) = (task.log(), Vec::new());
        for job in jobs {
            let Some((role, iteration)) = log.turns.get(&job.id) else { continue };
            let worker =
                run.header.setup.team.workers.iter().find(|worker| Some(&worker.name) == job.worker.as_ref());
            let mut fields = json!({
                "task_id": task.id(), "role": role, "driver": worker.map(|worker| worker.kind),
                "agent_name": job.worker, "iteration": iteration,
            });
            lines.push((job.started_at, 2, "agent_start", fields.clone()));
            let Some(end) = &job.ended else { continue };
            let (code, bytes) = *exported.exits.entry(job.id.clone()).or_insert_with(|| {
                let process = Owner::Job(job.id.clone()).process(MAIN);
                let code = match self.executor().state(&process) {
                    ProcessState::Finished(Exit { ending: Ending::Code(code), .. }) => code,
                    _ => -i32::from(!end.ok),
                };
                (
                    code,
                    self.executor()
                        .segments(&process)
                        .iter()
                        .map(|segment| segment.end - segment.start)
                        .sum(),
                )
            });
            (fields["exit_code"], fields["success"]) = (code.into(), (code == 0).into());
            fields["output_len"] = bytes.into();
            fields["elapsed_ms"] = (end.at - job.started_at).into();
            lines.push((end.at, if end.at > job.started_at { 0 } else { 3 }, "agent_end", fields));
        }
        lines
    }
}
