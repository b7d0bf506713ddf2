//! Starts whatever the run's state calls for, names what everything else waits for, and works out
//! whether the run goes on.

use nodgate_protocol::*;

use super::step::Step;
use super::task::{Hold, Phase, Stage};
use super::{Check, Outage, Parent, Purpose, ROOT, Replay, Run, Task, Work};

const TOLD_WHY: u32 = 8;

/// What the tasks are using, kept up to date through one pass.
struct Load {
    with_agents: Vec<usize>,
    proposals: u32,
    /// The tasks so far that wait only for room.
    in_line: u32,
}

impl Step<'_> {
    pub(super) fn schedule(&mut self) {
        self.open_run();
        self.forget_rivals(Task::is_at_a_stop);
        let tasks = &self.run.tasks;
        let mut load = Load {
            with_agents: (0..tasks.len()).filter(|&at| tasks[at].takes_a_slot()).collect(),
            proposals: (0..tasks.len()).filter(|&at| self.run.awaits_decision(at)).count() as u32,
            in_line: 0,
        };
        // Parents come first in this order, so each task sees their final state.
        for at in self.run.graph.order.clone() {
            let hold = self.advance(at, &mut load).err();
            if self.run.tasks[at].hold != hold {
                self.edit(at).hold = hold;
            }
        }
        self.advance_trial();
        self.advance_suggestion();
        self.advance_queue();
        self.set_timer();
        self.conclude();
    }

    /// Starts the job that the task's phase needs, if it needs one.
    fn advance(&mut self, at: usize, load: &mut Load) -> Result<(), Hold> {
        let task = &self.run.tasks[at];
        if self.run.head.cancelled && (task.phase == Phase::Pending || task.is_with_agents()) {
            self.halt(at, Phase::Cancelled, t!("The run was cancelled."));
        }
        if self.run.tasks[at].phase == Phase::Pending {
            self.run.admit(at, load)?;
            load.with_agents.push(at);
            let plans = self.run.needs_planning(at);
            self.edit(at).phase = if plans { Phase::Planning(None) } else { Phase::Working(None) };
            self.take_up(at);
        }
        if self.run.lands_by_itself(at) {
            load.proposals -= 1;
            self.queue_landing(at);
        }
        let task = &self.run.tasks[at];
        if task.is_with_agents() && task.running_jobs().next().is_none() {
            self.run.ensure_going(at)?;
        }
        match self.run.tasks[at].phase {
            Phase::Planning(None) => {
                let Some(job) = self.start_planning(at)? else { return self.advance_again(at, load) };
                self.edit(at).phase = Phase::Planning(Some(job));
            }
            Phase::Working(None) => {
                let job = match self.run.tasks[at].errands.front().cloned() {
                    Some(errand) => self.start_errand(at, errand)?,
                    None => match self.ask_in_place_of_work(at) {
                        Some(asked) => asked,
                        None => Some(self.start_work(at)?),
                    },
                };
                let Some(job) = job else { return self.advance_again(at, load) };
                self.edit(at).phase = Phase::Working(Some(job));
            }
            Phase::Checking(None) => {
                let check = self.run.check(at)?;
                let job = self.start_for(at, self.run.examination(at, check), JobKind::Check, None);
                self.edit(at).phase = Phase::Checking(Some(job));
            }
            Phase::Reviewing(_) => match self.skip_unavailable(at) {
                true => return self.advance_again(at, load),
                false => self.start_passes(at)?,
            },
            Phase::Landing(Stage::Queued | Stage::Rehearsed(_)) | Phase::Undoing { job: None, .. } => {
                self.run.grant()?;
            }
            _ => {}
        }
        Ok(())
    }

    /// For a task that has just taken a slot.
    fn take_up(&mut self, at: usize) {
        let task = &self.run.tasks[at];
        let mending = self.run.head.policy.builds && task.revision.is_some();
        if let Some(snapshot) = task.spec.given.clone().filter(|_| !mending) {
            self.judge_given(at, snapshot);
        } else if task.is_as_given() && task.feedback.is_empty() && !task.unread {
            self.check(at);
        } else if let Some(built) = task.spec.built.clone().filter(|_| task.round == 0) {
            let task = self.edit(at);
            (task.revision, task.builder, task.round) = (Some(built.revision), Some(built.builder), 1);
        } else if !task.has_started() && task.errands.is_empty() && !self.run.is_root(at) {
            self.build_on_rivals(at);
            self.brief(at);
        }
    }

    /// For a task that moved on without a job.
    fn advance_again(&mut self, at: usize, load: &mut Load) -> Result<(), Hold> {
        load.with_agents.retain(|&other| other != at || self.run.tasks[at].is_with_agents());
        load.proposals += u32::from(self.run.awaits_decision(at));
        self.advance(at, load)
    }

    pub(super) fn start_for(
        &mut self,
        at: usize,
        work: Work,
        kind: JobKind,
        worker: Option<String>,
    ) -> JobId {
        let (id, started_at) = (self.start(work), self.now);
        let task = self.edit(at);
        task.jobs.push(JobView {
            id: id.clone(),
            kind,
            round: task.round.max(1),
            worker,
            started_at,
            ended: None,
        });
        id
    }

    fn start_work(&mut self, at: usize) -> Result<JobId, Hold> {
        let task = &self.run.tasks[at];
        let root = self.run.is_root(at);
        if root || (task.revision.is_some() && task.feedback.is_empty() && !task.unread) {
            let revision = self.run.revision(at).filter(|_| !root);
            return Ok(self.start(Work::Replay(Replay { parents: self.run.parents(at), revision })));
        }
        Ok(self.start_turn((at, at), Purpose::Build, &[])?.0)
    }

    /// Keeps one timer, for the earliest outage that a task waits out.
    fn set_timer(&mut self) {
        let held = self.run.tasks.iter().any(|task| matches!(task.hold, Some(Hold::Outage(_))));
        let ends = self.run.head.outages.values().filter_map(|outage| match outage {
            Outage::Until { at, .. } if held && *at > self.now => Some(*at),
            _ => None,
        });
        let wanted = ends.min();
        if wanted != self.run.head.timer.as_ref().map(|timer| timer.1) {
            self.out.kill.extend(self.run.head.timer.take().map(|timer| timer.0));
            self.run.head.timer = wanted.map(|until| (self.start(Work::Sleep { until }), until));
        }
    }

    fn conclude(&mut self) {
        let run = &*self.run;
        let busy = run.head.timer.is_some()
            || run.head.bookends.job.is_some()
            || run.head.trial.job.is_some()
            || run.head.suggestion.job.is_some()
            || run.tasks.iter().any(|task| task.running_jobs().next().is_some());
        let needs_person = run.head.consent_item.is_some()
            || run.tasks.iter().any(|task| {
                task.is_with_agents() || matches!(task.hold, Some(Hold::Stopped | Hold::Answer | Hold::Trial))
            })
            || (0..run.tasks.len()).any(|at| run.awaits_decision(at));
        let over = !busy && (run.head.cancelled || !needs_person);
        if over {
            self.close_budget(t!("The run is over"));
            self.close_trial(t!("The run is over"));
        }
        let closing = over && self.close_run();
        let marking = self.mark(over && !closing);

        let summary = self.run.summary();
        let state = match () {
            () if busy || closing || marking => RunState::Running,
            () if !over => RunState::Waiting,
            () if self.run.is_all_done() && !self.run.failed_closing() => RunState::Succeeded,
            () if self.run.head.cancelled => RunState::Cancelled,
            () if summary.done > 0 => RunState::Partial,
            () => RunState::Failed,
        };
        if !self.run.head.announced {
            self.retract_end();
        } else if state.has_ended() && !self.run.head.state.has_ended() {
            self.restate_end(state);
        }
        if state.has_ended() && !std::mem::replace(&mut self.run.head.announced, true) {
            self.announce_end(state);
        }
        let head = &mut self.run.head;
        head.ended_at = state.has_ended().then(|| head.ended_at.unwrap_or(self.now));
        head.has_been_over |= state.has_ended();
        head.state = state;
    }
}

impl Run {
    pub(super) fn grant(&self) -> Result<GrantId, Hold> {
        self.head.grant.clone().ok_or(Hold::Consent)
    }

    pub(super) fn is_all_done(&self) -> bool {
        self.tasks.iter().any(|task| task.is_done())
            && self.tasks.iter().all(|task| task.is_done() || task.is_removed())
    }

    fn ensure_going(&self, at: usize) -> Result<(), Hold> {
        if self.head.stopped || self.tasks[at].stopped { Err(Hold::Stopped) } else { Ok(()) }
    }

    /// Whether a pending task may take a slot.
    fn admit(&self, at: usize, load: &mut Load) -> Result<(), Hold> {
        let task = &self.tasks[at];
        if task.spec.plan.held.is_some() && !task.released && !task.has_started() {
            return Err(Hold::Plan);
        }
        let mut unfinished = [self.helm_waits_for(at), None, None, None];
        for &parent in &self.graph.parents[at] {
            let parent_task = &self.tasks[parent];
            match (&parent_task.phase, &parent_task.hold) {
                (Phase::Proposed { .. } | Phase::Landing(_) | Phase::Done(_) | Phase::Undoing { .. }, _) => {}
                (Phase::Pending, Some(Hold::Stuck(cause))) => return Err(Hold::Stuck(*cause)),
                (Phase::Pending, Some(Hold::Plan)) => return Err(Hold::Stuck(parent)),
                _ if parent_task.is_at_a_stop() => return Err(Hold::Stuck(parent)),
                _ => {
                    if let Some(free) = unfinished.iter_mut().find(|place| place.is_none()) {
                        *free = Some(parent);
                    }
                }
            }
        }
        if unfinished[0].is_some() {
            return Err(Hold::Parents(unfinished));
        }
        if let Some(Hold::Landing(other)) = task.hold
            && matches!(self.tasks[other].phase, Phase::Landing(_))
        {
            return Err(Hold::Landing(other));
        }
        if task.awaits_answer() {
            return Err(Hold::Answer);
        }
        self.grant()?;
        self.ensure_going(at)?;
        if self.is_opening() {
            return Err(Hold::Opening);
        }
        if !task.has_started() {
            self.ensure_tried()?;
        }
        let policy = &self.head.policy;
        let rival = |&&other: &&usize| task.spec.overlaps(&self.tasks[other].spec);
        let hold = match () {
            () if !task.has_started() && load.proposals >= policy.open_proposals => Hold::InboxFull,
            () if load.with_agents.len() >= policy.parallel as usize => Hold::Slot,
            () => match load.with_agents.iter().find(rival) {
                Some(&other) => Hold::Overlap(other),
                None => return Ok(()),
            },
        };
        // The reason changes at most steps, and each change is stored, so only the next few are told it.
        load.in_line += 1;
        Err(if load.in_line > TOLD_WHY { Hold::InLine } else { hold })
    }

    pub(super) fn is_root(&self, at: usize) -> bool {
        self.head.policy.integrate && self.tasks[at].id().as_str() == ROOT
    }

    /// Whether the task's work is offered to the person, rather than combined privately.
    pub(super) fn is_public(&self, at: usize) -> bool {
        !self.head.policy.integrate || self.is_root(at)
    }

    /// Whether the task's work gets a verdict as it is, with no checks and no second try.
    pub(super) fn is_only_judged(&self, at: usize) -> bool {
        !self.head.policy.reworks && self.tasks.get(at).is_some_and(Task::is_as_given)
    }

    /// Whether the task is done by a change that the run made to the project.
    pub(super) fn has_landed(&self, at: usize) -> bool {
        let task = &self.tasks[at];
        task.is_done() && self.head.policy.offers && !task.marked_by_hand && !task.is_as_given()
    }

    pub(super) fn awaits_decision(&self, at: usize) -> bool {
        matches!(self.tasks[at].phase, Phase::Proposed { .. }) && self.is_public(at)
    }

    pub(super) fn revision(&self, at: usize) -> Option<CommitId> {
        self.tasks[at].revision.as_ref().map(|revision| revision.snapshot.commit.clone())
    }

    pub(super) fn parents(&self, at: usize) -> Vec<Parent> {
        let parent =
            |at: usize| Some(Parent { task: self.tasks[at].id().clone(), revision: self.revision(at)? });
        let ancestors = if self.is_helm(at) { self.offered() } else { self.unlanded_ancestors(at) };
        // A report has no patch to put underneath.
        let changes =
            |&at: &usize| self.tasks[at].revision.as_ref().is_some_and(|own| !own.snapshot.files.is_empty());
        ancestors.into_iter().filter(changes).filter_map(parent).collect()
    }

    pub(super) fn check_commands(&self, at: usize) -> Vec<String> {
        if let Some(terms) = self.terms(at) {
            return terms.commands(&self.head.setup.checks);
        }
        if self.is_only_judged(at) { Vec::new() } else { self.head.setup.checks.clone() }
    }

    pub(super) fn check(&self, at: usize) -> Result<Check, Hold> {
        Ok(Check {
            grant: self.grant()?,
            revision: self.revision(at).expect("only a task with a revision is checked or landed"),
            commands: self.check_commands(at),
            network: self.head.setup.check_network,
            install: self.head.setup.install.clone(),
            demands: self.head.setup.demands.clone(),
        })
    }
}
