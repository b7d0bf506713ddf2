//! The completion report, as far as the run itself knows it.

use std::collections::{BTreeMap, HashMap, HashSet};

use nodgate_protocol::*;

use super::estimates;
use crate::run::kinds::integrate;
use crate::run::{Run, Task, TaskIndex};

fn span(job: &JobView) -> Option<(Timestamp, Timestamp)> {
    Some((job.started_at, job.ended.as_ref()?.at.max(job.started_at)))
}

/// How long at least one of the jobs was running.
fn covered<'a>(jobs: impl Iterator<Item = &'a JobView>) -> u64 {
    let mut spans: Vec<_> = jobs.filter_map(span).collect();
    spans.sort_unstable();
    let add = |(total, reached): (i64, Timestamp), (start, end): (Timestamp, Timestamp)| {
        (total + (end - start.max(reached)).max(0), reached.max(end))
    };
    spans.into_iter().fold((0, Timestamp::MIN), add).0 as u64
}

fn landed(run: &Run, task: &Task) -> Landed {
    let steps_checked = || integrate::step_checks(run, run.dependencies.index[task.id()]).next().is_some();
    let revision = task.attempt.revision.as_ref();
    let unverified = match revision {
        _ if task.marked_by_hand => Some(text!("You marked it done.")),
        Some(own) if own.waiver.is_some() => {
            own.waiver.as_ref().map(|waiver| text!("You let it through: {reason}", reason = waiver.reason))
        }
        Some(own) if own.checks.is_empty() && steps_checked() => {
            Some(text!("Checks ran on its steps, and none on all of them together."))
        }
        Some(own) if own.checks.is_empty() && !own.snapshot.files.is_empty() => Some(text!("No check ran.")),
        Some(own) => {
            let doubtful = own.checks.iter().find(|check| !check.passed);
            doubtful.map(|check| Text::join([check.outcome(), check.command.as_str().into()], ": "))
        }
        None => None,
    };
    Landed {
        task: task.id().clone(),
        title: task.spec.plan.title.clone(),
        commit: task.commit().cloned(),
        co_author: task
            .attempt
            .builder
            .as_ref()
            .filter(|_| !task.marked_by_hand)
            .map(|assignee| assignee.worker.name.clone()),
        unverified,
        criteria: if task.marked_by_hand {
            Vec::new()
        } else {
            run.index_of(task.id())
                .map(|at| crate::run::proposals::evidence(run, at).criteria)
                .unwrap_or_default()
        },
    }
}

impl Run {
    /// Without coverage, usage and the plan's other tasks, which the run does not hold.
    pub fn report(&self) -> Report {
        let done = self.header.landed.iter().map(|&at| &self.tasks[at]).filter(|task| task.is_done());
        let revisions = done
            .clone()
            .filter(|task| !task.marked_by_hand)
            .filter_map(|task| task.attempt.revision.as_ref());
        let files = revisions.flat_map(|revision| &revision.snapshot.files);
        let jobs = || self.tasks.iter().flat_map(|task| task.jobs.iter().map(move |job| (task, job)));

        let mut gates = BTreeMap::<String, GateTally>::new();
        let mut turns = Vec::new();
        for (task, job) in jobs() {
            let (Some(end), Some((start, stop))) = (&job.ended, span(job)) else { continue };
            let gate = match job.kind {
                JobKind::Check => Some(text!("Checks")),
                JobKind::Hook => Some(text!("Hooks")),
                JobKind::Turn { role: Role::Reviewer | Role::Evaluator } => Some(text!("Reviews")),
                _ => None,
            };
            if let Some(name) = gate {
                let tally = gates.entry(name.english()).or_insert(GateTally { name, passed: 0, failed: 0 });
                *if end.ok { &mut tally.passed } else { &mut tally.failed } += 1;
            }
            if let (JobKind::Turn { role }, Some(worker)) = (job.kind, job.worker.clone()) {
                turns.push(TurnTime {
                    worker,
                    role,
                    task: task.id().clone(),
                    started_at: start,
                    duration_ms: (stop - start) as u64,
                });
            }
        }
        turns.sort_by_key(|turn| turn.started_at);

        // An exchange between two tasks is logged with both.
        let mut first_in = HashMap::new();
        let logs = self
            .tasks
            .iter()
            .enumerate()
            .flat_map(|(at, task)| task.messages.iter().map(move |own| (at, own)));
        let once =
            logs.filter(|&(at, own)| *first_in.entry((&own.from, &own.to, &own.text)).or_insert(at) == at);
        let mut messages: Vec<_> = once.map(|(_, own)| own.clone()).collect();
        messages.sort_by_key(|message| message.at);

        let remaining = self
            .indices()
            .filter(|&at| !self.tasks[at].is_done() && !self.tasks[at].is_removed())
            .map(|at| {
                let view = self.task_view(at);
                let standing = view.failure.map(|failure| failure.message).or(view.waiting);
                Remaining {
                    task: view.id.to_string(),
                    title: view.title,
                    standing: standing.unwrap_or_else(|| view.state.word()),
                }
            });
        let wave = |wave: Vec<TaskIndex>| WaveTime {
            tasks: wave.iter().map(|&at| self.tasks[at].id().clone()).collect(),
            working_ms: wave.iter().map(|&at| covered(self.tasks[at].jobs.iter())).max().unwrap_or(0),
        };
        let working_ms = covered(jobs().map(|job| job.1));
        let sequential_ms: u64 =
            jobs().filter_map(|job| span(job.1)).map(|(start, end)| (end - start) as u64).sum();
        Report {
            summary: self.summary(),
            landed: done.map(|task| landed(self, task)).collect(),
            files: files.clone().map(|file| &file.path).collect::<HashSet<_>>().len() as u32,
            added: files.clone().map(|file| file.added).sum(),
            removed: files.map(|file| file.removed).sum(),
            remaining: remaining.collect(),
            gates: gates.into_values().collect(),
            closing: self.header.final_check.results.clone(),
            coverage: None,
            waves: estimates::waves(self).into_iter().map(wave).collect(),
            estimate: estimates::estimate(self),
            working_ms,
            sequential_ms,
            speedup: (working_ms > 0)
                .then(|| (10.0 * sequential_ms as f64 / working_ms as f64).round() / 10.0),
            turns,
            messages,
            usage: None,
        }
    }
}
