//! A run as clients see it, with every hold put into words.

use nodgate_protocol::*;

use super::task::{Hold, Phase, Seat};
use super::{Outage, Run, Source};
use crate::words;

impl Run {
    pub fn summary(&self) -> RunSummary {
        let (head, work) = (&self.head, self.tasks.iter().skip(usize::from(self.is_helm(0))));
        RunSummary {
            id: head.id.clone(),
            project: head.origin.project.clone(),
            state: head.state,
            plan: match &head.origin.source {
                Source::Plan(name) | Source::Given { title: name } => name.clone(),
            },
            branch: head.origin.branch.clone(),
            started_at: head.started_at,
            ended_at: head.ended_at,
            total: work.clone().filter(|task| !task.is_removed()).count() as u32,
            done: work.filter(|task| task.is_done()).count() as u32,
            minutes_left: self.minutes_left(),
            consent: head.consent_item.clone(),
            stopped: head.stopped,
            trial: self.trial(),
        }
    }

    /// `seq` is the last event that the run includes.
    pub fn view(&self, seq: i64) -> RunView {
        let team = &self.head.setup.team;
        let named = |Worker { name, model, .. }: &Worker| {
            model.as_ref().map_or_else(|| name.clone(), |model| format!("{name} [{model}]"))
        };
        let names = |workers: Vec<&Worker>| workers.into_iter().map(named).collect();
        let mut builders = team.candidates(Role::Builder, None);
        builders.retain(|worker| team.pinned.as_ref().is_none_or(|pinned| worker.id == *pinned));
        let assigned = self.tasks.iter().filter_map(|task| task.spec.terms.as_ref()?.builders.first());
        let assigned: std::collections::HashSet<_> = assigned.map(|pick| &pick.worker).collect();
        builders.sort_by_key(|worker| !assigned.contains(&worker.id));
        RunView {
            summary: self.summary(),
            tasks: (0..self.tasks.len())
                .filter(|&at| !self.tasks[at].is_removed())
                .map(|at| self.task_view(at))
                .collect(),
            reviewers: names(
                self.head
                    .policy
                    .passes
                    .first()
                    .map(|pass| team.judges(pass, builders.first().copied()))
                    .unwrap_or_default(),
            ),
            builders: names(builders),
            report_only: self.is_report_only(),
            check: self.head.setup.check(),
            warnings: self.head.origin.warnings.clone(),
            parallel: self.head.policy.parallel,
            seq,
        }
    }

    pub(super) fn task_view(&self, at: usize) -> TaskView {
        let task = &self.tasks[at];
        let assignment = |seat: &Seat| Assignment { worker: seat.worker.name.clone(), why: seat.why.clone() };
        TaskView {
            id: task.id().clone(),
            title: task.spec.plan.title.clone(),
            state: task.state(),
            pause: task.pause(),
            depends: self.graph.parents[at].iter().map(|&parent| self.tasks[parent].id().clone()).collect(),
            waiting: self.waiting(at),
            builder: task.builder.as_ref().map(assignment),
            reviewer: task.reviewer.as_ref().map(assignment),
            round: task.round,
            jobs: task.jobs.clone(),
            failure: if let Phase::Blocked(failure) = &task.phase { Some(failure.clone()) } else { None },
            item: task.item.clone(),
            commit: task.commit().cloned(),
            actions: self.actions(at),
            sprint: task.spec.sprint.clone(),
            messages: task.messages.clone(),
        }
    }

    /// Each task that is still part of the run, with where it stands unless the plan's own status says that.
    pub fn plan_progress(&self) -> impl Iterator<Item = (&TaskId, Option<TaskProgress>)> {
        self.tasks.iter().filter(|task| !task.is_removed()).map(|task| {
            let (state, pause) = (task.state(), task.pause());
            let plan_says_it = match state {
                TaskState::Pending => pause.is_none(),
                TaskState::Cancelled => self.head.cancelled,
                state => state == TaskState::Done,
            };
            let progress = (!plan_says_it).then(|| TaskProgress {
                run: self.head.id.clone(),
                task: task.id().clone(),
                title: task.spec.plan.title.clone(),
                state,
                pause,
            });
            (task.id(), progress)
        })
    }

    fn waiting(&self, at: usize) -> Option<String> {
        let task = &self.tasks[at];
        let id = |at: &usize| self.tasks[*at].id();
        let Some(hold) = &task.hold else {
            return match task.phase {
                Phase::Proposed { .. } if self.is_public(at) => {
                    Some(t!("Waits for your decision").to_owned())
                }
                Phase::Proposed { .. } => Some(t!("Finished; it lands with the combined result").to_owned()),
                Phase::Undone => Some(t!("Undone; it starts again when you ask").to_owned()),
                Phase::Done(_) if task.marked_by_hand => {
                    Some(t!("Marked done by you, unverified").to_owned())
                }
                Phase::Done(_) if !self.head.policy.offers => {
                    Some(t!("Built, and not yet evaluated").to_owned())
                }
                _ => None,
            };
        };
        Some(match hold {
            Hold::Consent => t!("Waits for your consent").to_owned(),
            Hold::Opening => t!("Waits for the run_start hook").to_owned(),
            Hold::Trial => self.trial_hold(),
            Hold::Answer => t!("Waits for your answer; see the Inbox").to_owned(),
            Hold::Stopped => t!("Stopped; it goes on when you resume it").to_owned(),
            Hold::Plan => task.spec.plan.held.clone()?,
            Hold::Parents([Some(parent), None, ..]) => t!("Waits for task {parent}", parent = id(parent)),
            Hold::Parents([first @ .., more]) => {
                let ids: Vec<_> = first.iter().flatten().map(|at| id(at).as_str()).collect();
                match more {
                    Some(_) => t!("Waits for tasks {tasks} and others", tasks = ids.join(", ")),
                    None => t!("Waits for tasks {tasks}", tasks = words::list(&ids)),
                }
            }
            Hold::Stuck(cause) => {
                let task = id(cause);
                match self.tasks[*cause].phase {
                    Phase::Rejected => t!("Held: it builds on task {task}, which was rejected"),
                    Phase::Undone => t!("Held: it builds on task {task}, which was undone"),
                    Phase::Cancelled => t!("Held: it builds on task {task}, which was cancelled"),
                    Phase::Blocked(_) => t!("Held: it builds on task {task}, which is blocked"),
                    _ => t!("Held: it builds on task {task}, which will not start"),
                }
            }
            Hold::Landing(other) => t!("Waits for task {other} to land", other = id(other)),
            Hold::Slot => t!("Waits for a free agent").to_owned(),
            Hold::Overlap(other) => {
                t!("Takes turns with task {other}, which may change the same files", other = id(other))
            }
            Hold::InLine => t!("Waits its turn").to_owned(),
            Hold::InboxFull => t!("Waits until you have decided some of the changes in the Inbox").to_owned(),
            Hold::Outage(worker) => match self.head.outages.get(worker) {
                Some(Outage::Asked(_)) => {
                    t!("{worker} needs your attention; see the Inbox", worker = self.worker_name(worker))
                }
                Some(Outage::Until { words: Some(time), .. }) => {
                    t!(
                        "Paused until {time}, when the limit of {worker} resets; it resumes by itself",
                        worker = self.worker_name(worker)
                    )
                }
                _ => t!(
                    "Paused until {worker} is available; it resumes by itself",
                    worker = self.worker_name(worker)
                ),
            },
            Hold::Budget => t!("Paused for your budget; see the Inbox").to_owned(),
            Hold::Question => t!("Could not be reviewed; see the Inbox").to_owned(),
        })
    }

    pub(super) fn worker_name(&self, id: &WorkerId) -> String {
        self.head.setup.team.get(id).map_or_else(|| id.to_string(), |worker| worker.name.clone())
    }

    /// Who took a turn, if the job was one.
    pub(super) fn worker_of(&self, at: usize, job: &JobId) -> Option<Worker> {
        let name = self.tasks[at].jobs.iter().rev().find(|view| view.id == *job)?.worker.as_ref()?;
        self.head.setup.team.workers.iter().find(|worker| worker.name == *name).cloned()
    }
}
