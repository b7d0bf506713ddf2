//! A run and its tasks, with every hold put into words.

use nodgate_protocol::*;

use super::tally::Tally;
use crate::run::attempt::Assignee;
use crate::run::commands::steering;
use crate::run::outages::Outage;
use crate::run::phase::{Hold, Phase};
use crate::run::{Delivery, Run, Source, TaskIndex, ending, proposals, trial};
use crate::words;

impl Run {
    pub fn summary(&self) -> RunSummary {
        let header = &self.header;
        let tally = self.tally.get_or_init(|| Tally::of(self));
        RunSummary {
            id: header.id.clone(),
            project: header.origin.project.clone(),
            state: header.state,
            plan: match &header.origin.source {
                Source::Plan(name) | Source::Given { title: name } => name.clone(),
            },
            branch: header.origin.branch.clone(),
            started_at: header.started_at,
            ended_at: header.ended_at,
            total: tally.total,
            done: tally.done,
            minutes_left: tally.minutes_left.filter(|_| header.state == RunState::Running && !header.stopped),
            consent: header.consent_item.clone(),
            stopped: header.stopped,
            is_conversation: header.policy.pipeline.replies(),
            trial: trial::view(self),
        }
    }

    /// `seq` is the last event that the run includes.
    pub fn view(&self, seq: i64) -> RunView {
        let team = &self.header.setup.team;
        let named = |Worker { name, model, .. }: &Worker| {
            model.as_ref().map_or_else(|| name.clone(), |model| format!("{name} [{model}]"))
        };
        let names = |workers: Vec<&Worker>| workers.into_iter().map(named).collect();
        let mut builders = team.candidates(Role::Builder, None);
        builders.retain(|worker| team.pinned.as_ref().is_none_or(|pinned| worker.id == *pinned));
        let assigned = self.tasks.iter().filter_map(|task| task.spec.builders.first());
        let assigned: std::collections::HashSet<_> = assigned.map(|pick| &pick.worker).collect();
        builders.sort_by_key(|worker| !assigned.contains(&worker.id));
        RunView {
            summary: self.summary(),
            tasks: self
                .indices()
                .filter(|&at| !self.tasks[at].is_removed())
                .map(|at| self.task_view(at))
                .collect(),
            reviewers: names(
                self.header
                    .policy
                    .pipeline
                    .passes()
                    .first()
                    .map(|pass| team.judges(pass, builders.first().copied()))
                    .unwrap_or_default(),
            ),
            builders: names(builders),
            report_only: ending::is_report_only(self),
            check: self.header.setup.check(),
            warnings: self.header.origin.warnings.clone(),
            parallel: self.header.policy.parallel,
            seq,
        }
    }

    pub(crate) fn task_view(&self, at: TaskIndex) -> TaskView {
        let task = &self.tasks[at];
        let assignment = |assignee: &Assignee| Assignment {
            worker: assignee.worker.name.clone(),
            why: assignee.why.clone(),
        };
        TaskView {
            id: task.id().clone(),
            title: task.spec.plan.title.clone(),
            state: task.state(),
            pause: task.pause(),
            depends: self
                .dependencies
                .parents(at)
                .iter()
                .map(|&parent| self.tasks[parent].id().clone())
                .collect(),
            waiting: waiting(self, at),
            builder: task.attempt.builder.as_ref().map(assignment),
            reviewer: task.attempt.reviewer.as_ref().map(assignment),
            round: task.round,
            jobs: task.jobs.clone(),
            failure: if let Phase::Blocked(failure) = task.phase() { Some(failure.clone()) } else { None },
            item: task.item.clone(),
            commit: task.commit().cloned(),
            pull_request: task.published.as_ref().map(|published| published.request.clone()),
            actions: steering::actions(self, at),
            sprint: task.spec.sprint.clone(),
            messages: task.messages.clone(),
            note_arrival: crate::run::notes::arrival(task),
        }
    }

    /// Each task that is still part of the run, with where it stands unless the plan's own status says that.
    pub fn plan_progress(&self) -> impl Iterator<Item = (&TaskId, Option<TaskProgress>)> {
        self.tasks.iter().filter(|task| !task.is_removed() && task.spec.alternative_to.is_none()).map(
            |task| {
                let state = task.state();
                let pause = task.pause();
                let plan_says_it = match state {
                    TaskState::Pending => pause.is_none(),
                    TaskState::Cancelled => self.header.cancelled,
                    state => state == TaskState::Done,
                };
                let progress = (!plan_says_it).then(|| TaskProgress {
                    run: self.header.id.clone(),
                    task: task.id().clone(),
                    title: task.spec.plan.title.clone(),
                    state,
                    pause,
                });
                (task.id(), progress)
            },
        )
    }
}

fn waiting(run: &Run, at: TaskIndex) -> Option<Text> {
    let task = &run.tasks[at];
    let id = |at: &TaskIndex| run.tasks[*at].id();
    let Some(hold) = &task.hold else {
        return match task.phase() {
            Phase::Proposed { .. } if proposals::is_for_the_person(run, at) => {
                Some(text!("Waits for your decision"))
            }
            Phase::Proposed { .. } => Some(text!("Finished; it lands with the combined result")),
            _ if task.is_published() => task.published.as_ref().map(|published| {
                text!("Waits for {address} to be merged", address = published.request.address)
            }),
            Phase::Undone => Some(text!("Undone; it starts again when you ask")),
            Phase::Done(_) if task.marked_by_hand => Some(text!("Marked done by you, unverified")),
            Phase::Done(_) if run.pipeline(at).delivery == Delivery::Keep => {
                Some(text!("Built, and not yet evaluated"))
            }
            _ => None,
        };
    };
    Some(match hold {
        Hold::Consent => text!("Waits for your consent"),
        Hold::Opening => text!("Waits for the run_start hook"),
        Hold::Trial => trial::describe_hold(run),
        Hold::Answer => text!("Waits for your answer; see the Inbox"),
        Hold::Stopped => text!("Stopped; it goes on when you resume it"),
        Hold::Plan => task.spec.plan.held.clone()?.into(),
        Hold::Parents([Some(parent), None, ..]) => text!("Waits for task {parent}", parent = id(parent)),
        Hold::Parents([first @ .., more]) => {
            let ids: Vec<_> = first.iter().flatten().map(|at| id(at).as_str()).collect();
            match more {
                Some(_) => text!("Waits for tasks {tasks} and others", tasks = ids.join(", ")),
                None => text!("Waits for tasks {tasks}", tasks = words::list(&ids)),
            }
        }
        Hold::Stuck(cause) => {
            let task = id(cause);
            match run.tasks[*cause].phase() {
                Phase::Rejected => text!("Held: it builds on task {task}, which was rejected"),
                Phase::Undone => text!("Held: it builds on task {task}, which was undone"),
                Phase::Cancelled => text!("Held: it builds on task {task}, which was cancelled"),
                Phase::Blocked(_) => text!("Held: it builds on task {task}, which is blocked"),
                _ => text!("Held: it builds on task {task}, which will not start"),
            }
        }
        Hold::Landing(other) => text!("Waits for task {other} to land", other = id(other)),
        Hold::Slot => text!("Waits for a free agent"),
        Hold::Overlap(other) => {
            text!("Takes turns with task {other}, which may change the same files", other = id(other))
        }
        Hold::InLine => text!("Waits its turn"),
        Hold::InboxFull => text!("Waits until you have decided some of the changes in the Inbox"),
        Hold::Outage(worker) => match run.header.outages.get(worker) {
            Some(Outage::Asked(_)) => {
                text!("{worker} needs your attention; see the Inbox", worker = run.worker_name(worker))
            }
            Some(Outage::Until { words: Some(time), .. }) => {
                text!(
                    "Paused until {time}, when the limit of {worker} resets; it resumes by itself",
                    worker = run.worker_name(worker)
                )
            }
            _ => text!(
                "Paused until {worker} is available; it resumes by itself",
                worker = run.worker_name(worker)
            ),
        },
        Hold::Budget => text!("Paused for your budget; see the Inbox"),
        Hold::Question => text!("Could not be reviewed; see the Inbox"),
    })
}
