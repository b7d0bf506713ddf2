//! Starting an agent's turn: who takes it, and all that they are told.

use nodgate_protocol::*;

use super::step::Step;
use super::task::{Feedback, Hold, Seat};
use super::{Outage, Purpose, Run, Teammate, Tuning, Turn, Work};

/// Past this, a provider's usual prompt cache expires between one task's turns.
const LONG_RUN_MINUTES: u64 = 30;
const MESSAGES_TOLD: usize = 20;
const TEAMMATES_TOLD: usize = 20;

impl Step<'_> {
    /// The job belongs to task `at`. Its turn is about task `about`, which differs only when that task's
    /// builder answers a question.
    pub(super) fn start_turn(
        &mut self,
        (at, about): (usize, usize),
        purpose: Purpose,
        failed: &[WorkerId],
    ) -> Result<(JobId, WorkerId), Hold> {
        let (grant, role) = (self.run.grant()?, purpose.role());
        self.run.ensure_within_budget()?;
        self.run.ensure_tried()?;
        let (seat, has_fallback) = self.run.choose(about, &purpose, failed, self.now)?;
        let (worker, name) = (seat.worker.id.clone(), seat.worker.name.clone());
        let task = &self.run.tasks[at];
        let takes_it_up = match task.spec.given {
            Some(_) => task.jobs.iter().all(|job| job.worker.is_none()),
            None => purpose == Purpose::Build && task.builder.is_none(),
        };
        if takes_it_up {
            let title = self.run.tasks[at].spec.plan.title.clone();
            self.tell(at, Tone::Plain, |task| t!("Task {task} started with {name}: {title}"));
        }
        let builds = purpose == Purpose::Build;
        let task = self.edit(at);
        if builds {
            if task.builder.as_ref().is_none_or(|builder| builder.worker.id != worker) {
                task.session = None;
            }
            // Feedback outlasts a turn that is cut short, so the message is acted on in the end.
            if std::mem::take(&mut task.unread) && task.revision.is_some() && task.feedback.is_empty() {
                task.feedback
                    .push(Feedback::note("There is news for you under \"What has been said about it\"."));
            }
            task.builder = Some(seat);
            task.round += 1;
        } else if matches!(purpose, Purpose::Judge { pass } if pass.required || task.spec.terms.is_some()) {
            task.reviewer = Some(seat);
        }

        let hurry =
            has_fallback && failed.is_empty() && matches!(purpose, Purpose::Judge { pass } if pass.hurried);
        let turn = Turn { hurry, ..self.run.turn((at, about), purpose, (grant, &worker), self.now) };
        Ok((self.start_for(at, Work::Turn(Box::new(turn)), JobKind::Turn { role }, Some(name)), worker))
    }
}

impl Run {
    /// All that `worker` would be told now.
    pub(super) fn turn(
        &self,
        (at, about): (usize, usize),
        purpose: Purpose,
        (grant, worker): (GrantId, &WorkerId),
        now: Timestamp,
    ) -> Turn {
        let (head, task, builds) = (&self.head, &self.tasks[about], purpose == Purpose::Build);
        let report = |&parent: &usize| self.tasks[parent].revision.as_ref()?.account.report.clone();
        let sprint = task.spec.sprint.as_ref().filter(|_| builds);
        let failed_before = task.spent.attempts + task.spent.crashes > 0;
        let minutes = self
            .graph
            .path
            .iter()
            .copied()
            .max()
            .unwrap_or(0)
            .max((now - head.started_at).max(0) as u64 / 60_000);
        // A judge is told only of the checks that passed.
        let mut checks = self.check_commands(about);
        let results = task.revision.as_ref().map_or(&[][..], |revision| &revision.checks);
        if !builds && results.iter().any(|result| !result.passed) {
            checks.retain(|command| results.iter().any(|result| result.passed && result.command == *command));
        }
        Turn {
            grant,
            worker: worker.clone(),
            role: purpose.role(),
            round: task.round.max(1),
            task: task.spec.clone(),
            parents: if at == about { self.parents(at) } else { Vec::new() },
            revision: self.revision(about),
            account: task.revision.as_ref().map(|revision| revision.account.clone()),
            blueprint: task.blueprint().cloned(),
            reports: self.graph.parents[about]
                .iter()
                .filter(|_| !self.is_root(about))
                .filter_map(report)
                .collect(),
            feedback: task.feedback.clone(),
            messages: task.messages[task.messages.len().saturating_sub(MESSAGES_TOLD)..].into(),
            lessons: head.lessons.clone(),
            teammates: if builds { self.teammates(at) } else { Vec::new() },
            session: task.session.clone().filter(|_| builds),
            checks,
            install: head.setup.install.clone().filter(|_| builds && task.spec.reads().is_empty()),
            setup_may_fail: self.setup_may_fail(),
            ignored: task.revision.iter().flat_map(|revision| revision.snapshot.ignored.clone()).collect(),
            convention: head.setup.convention.describe(),
            self_review: head.policy.self_review_returns.is_some() && !task.spec.report_only,
            hurry: false,
            tuning: Tuning {
                read_only: !builds || (task.spec.report_only && !task.spec.is_scratch()),
                effort: sprint
                    .map(|sprint| if failed_before { sprint.effort_after_failure } else { sprint.effort }),
                long_cache: minutes > LONG_RUN_MINUTES,
                auto_mode: head.origin.options.auto_mode,
            },
            briefing: self.briefing(at, &purpose, worker),
            purpose,
        }
    }

    /// Everyone who could take a turn, best first.
    pub(super) fn candidates(&self, at: usize, purpose: &Purpose) -> Vec<&Worker> {
        let (task, team) = (&self.tasks[at], &self.head.setup.team);
        let builder = task.builder.as_ref().map(|seat| &seat.worker);
        let cast = |mut workers| {
            let pipeline = self.head.policy.pipeline.iter();
            pipeline.for_each(|pipeline| pipeline.casting.arrange(purpose, builder, &mut workers));
            workers
        };
        match purpose {
            Purpose::Judge { pass } => cast(team.judges(pass, builder)),
            Purpose::Advise { .. } | Purpose::SuggestCommands { .. } => {
                cast(team.candidates(Role::Advisor, builder))
            }
            Purpose::Plan | Purpose::Choose { .. } | Purpose::Reflect { .. } => {
                cast(team.candidates(Role::Planner, None))
            }
            Purpose::Challenge => {
                cast(team.candidates(Role::Reviewer, self.candidates(at, &Purpose::Plan).first().copied()))
            }
            Purpose::Build | Purpose::Spike | Purpose::Answer { .. } => {
                let mut builders = cast(team.candidates(Role::Builder, None));
                self.keep_eligible(at, &mut builders);
                if let Some((pinned, _)) = self.pin(at) {
                    builders.retain(|worker| worker.id == *pinned);
                } else if let Some(current) =
                    builders.iter().position(|worker| builder.is_some_and(|own| own.id == worker.id))
                {
                    let rotate = self.head.policy.rotate_builders
                        && *purpose == Purpose::Build
                        && !task.feedback.is_empty();
                    builders.rotate_left(current + usize::from(rotate));
                }
                builders
            }
        }
    }

    /// The only worker that may build a task, and why.
    fn pin(&self, at: usize) -> Option<(&WorkerId, &'static str)> {
        let (task, team) = (&self.tasks[at], &self.head.setup.team);
        let builds =
            |id: &&WorkerId| team.get(id).is_some_and(|worker| worker.roles.contains(&Role::Builder));
        [
            (&task.pinned, t!("You chose it.")),
            (&task.spec.worker, t!("It is pinned to this kind of task.")),
            (&team.pinned, t!("You chose it.")),
        ]
        .into_iter()
        .find_map(|(pin, why)| Some((pin.as_ref().filter(builds)?, why)))
    }

    /// The best worker that has not `failed` and is not out of service, and whether another could follow it.
    pub(super) fn choose(
        &self,
        at: usize,
        purpose: &Purpose,
        failed: &[WorkerId],
        now: Timestamp,
    ) -> Result<(Seat, bool), Hold> {
        let mut candidates = self.candidates(at, purpose);
        candidates.retain(|worker| !failed.contains(&worker.id));
        let mut in_service = candidates.iter().filter(|worker| match self.head.outages.get(&worker.id) {
            Some(Outage::Until { at, .. }) => *at <= now,
            Some(Outage::Asked(_)) => false,
            None => true,
        });
        let Some(&worker) = in_service.next() else {
            return Err(candidates.first().map_or(Hold::Question, |worker| Hold::Outage(worker.id.clone())));
        };
        let (role, team) = (purpose.role(), &self.head.setup.team);
        let author =
            self.tasks[at].builder.as_ref().map(|seat| &seat.worker).filter(|_| role != Role::Builder);
        let why = match self.pin(at).filter(|_| role == Role::Builder) {
            Some((_, why)) => why.to_owned(),
            None if self.is_cast(purpose, worker) => t!("The project's settings name it.").to_owned(),
            None => self
                .why_assigned(at, worker)
                .filter(|_| role == Role::Builder)
                .unwrap_or_else(|| team.why(role, worker, author)),
        };
        Ok((Seat { worker: worker.clone(), why }, in_service.next().is_some()))
    }

    /// The tasks that this one builds on, then those that are being built beside it.
    fn teammates(&self, at: usize) -> Vec<Teammate> {
        let beside = (0..self.tasks.len()).filter(|&other| other != at && self.tasks[other].is_with_agents());
        let plans =
            self.graph.parents[at].iter().copied().chain(beside).map(|other| &self.tasks[other].spec.plan);
        plans
            .take(TEAMMATES_TOLD)
            .map(|plan| Teammate { task: plan.id.clone(), title: plan.title.clone() })
            .collect()
    }
}
