//! The merge queue. Approved patches and undos land one at a time, in the order that they were decided.
//! Meanwhile each of the next few is checked on the tree that it will land as if those ahead of it do, so
//! that its own landing finds the checks done.

use nodgate_protocol::*;

use super::step::Step;
use super::task::{Phase, Revision, Stage};
use super::{Check, Land, Parent, Run, Work};
use crate::words;

/// How many trees are checked at once.
const DEPTH: usize = 4;

impl Step<'_> {
    pub(super) fn enqueue(&mut self, at: usize, phase: Phase, state: ProposalState) {
        self.edit(at).phase = phase;
        self.run.head.queue.retain(|&queued| queued != at);
        self.run.head.queue.push(at);
        self.show_proposal(at, state);
    }

    pub(super) fn queue_landing(&mut self, at: usize) {
        self.enqueue(at, Phase::Landing(Stage::Queued), ProposalState::Landing);
    }

    /// Offers an approved proposal again, unless its landing has begun.
    pub(super) fn unqueue(&mut self, at: usize, obstacle: Option<Failure>) {
        match self.run.tasks[at].phase.clone() {
            Phase::Landing(Stage::Rehearsing(job)) => self.out.kill.push(job),
            Phase::Landing(Stage::Queued | Stage::Rehearsed(_)) => {}
            _ => return,
        }
        let task = self.edit(at);
        task.phase = Phase::Proposed { obstacle: obstacle.clone() };
        task.commit_choices.skip_hooks = false;
        self.show_proposal(at, ProposalState::Open { obstacle });
    }

    pub(super) fn advance_queue(&mut self) {
        let tasks = &self.run.tasks;
        self.run
            .head
            .queue
            .retain(|&at| matches!(tasks[at].phase, Phase::Landing(_) | Phase::Undoing { .. }));
        let mut ahead = Vec::new();
        for at in self.run.head.queue.iter().copied().take(DEPTH).collect::<Vec<_>>() {
            let Ok(mut check) = self.run.check(at) else { return };
            let task = &self.run.tasks[at];
            if task.revision.as_ref().is_some_and(|revision| revision.checks_waived()) {
                check.commands.clear();
            }
            let own = Parent { task: task.id().clone(), revision: check.revision.clone() };
            match (task.phase.clone(), ahead.is_empty()) {
                (Phase::Undoing { commit, job: None }, true) => {
                    let undone = self.run.undone_with(at).into_iter().chain([at]);
                    let revert = undone.filter_map(|undone| self.run.landed_patch(undone)).collect();
                    let land = Land {
                        revert,
                        ..self.run.land(check, self.run.undo_message(at), &task.undo_choices)
                    };
                    let job = Some(self.start_for(at, Work::Land(land), JobKind::Landing, None));
                    return self.edit(at).phase = Phase::Undoing { commit, job };
                }
                (Phase::Undoing { .. }, _) => return,
                (Phase::Landing(stage @ (Stage::Queued | Stage::Rehearsed(_))), true) => {
                    let passed = if let Stage::Rehearsed(passed) = stage { passed } else { None };
                    let revision = task.revision.as_ref();
                    let land = Land {
                        passed,
                        recheck: revision
                            .is_some_and(|own| own.checks_version != self.run.head.checks_version),
                        verified: revision.is_some_and(Revision::is_verified),
                        ..self.run.land(check, self.run.commit_message(at), &task.commit_choices)
                    };
                    let job = self.start_for(at, Work::Land(land), JobKind::Landing, None);
                    self.edit(at).phase = Phase::Landing(Stage::Landing(job));
                }
                // On top of nothing but its own parents, it is most likely the tree that already passed.
                (Phase::Landing(Stage::Queued), false)
                    if !check.commands.is_empty() && ahead.len() > self.run.must_land_first(at).len() =>
                {
                    let job = self.start(Work::Rehearse { check, ahead: ahead.clone() });
                    self.edit(at).phase = Phase::Landing(Stage::Rehearsing(job));
                }
                _ => {}
            }
            ahead.push(own);
        }
    }
}

impl Run {
    /// The proposals that must land before this one, in order.
    pub(super) fn must_land_first(&self, at: usize) -> Vec<usize> {
        if self.is_root(at) { Vec::new() } else { self.unlanded_ancestors(at) }
    }

    /// What a task's landing really changed. That can be less than its revision, or nothing at all.
    pub(super) fn landed_patch(&self, at: usize) -> Option<CommitId> {
        let task = &self.tasks[at];
        let proposed = task.revision.as_ref().map(|revision| &revision.snapshot);
        let written = match self.head.origin.options.no_commit {
            true => task.written.as_ref().or(proposed),
            false => None,
        };
        task.commit().or(written.filter(|patch| !patch.files.is_empty()).map(|patch| &patch.commit)).cloned()
    }

    /// The landed tasks that build on `at`, children before their parents.
    pub(super) fn undone_with(&self, at: usize) -> Vec<usize> {
        let mut landed = self.descendants(at);
        landed.retain(|&child| self.tasks[child].is_done() && !self.tasks[child].marked_by_hand);
        landed.sort_by_key(|&child| self.graph.path[child]);
        landed
    }

    /// Checked, reviewed in full and as planned, unflagged and unwaived, with all that it builds on approved: fit to be
    /// approved without a look.
    pub(super) fn is_clear(&self, at: usize) -> bool {
        let task = &self.tasks[at];
        task.phase == (Phase::Proposed { obstacle: None })
            && self.is_public(at)
            && task.revision.as_ref().is_some_and(|revision| {
                let reviewed = revision.reviews.iter().all(|review| {
                    (review.verdict == Verdict::Pass && !review.degraded)
                        || (review.advisory && review.verdict == Verdict::Fail)
                });
                reviewed && revision.is_verified() && revision.waiver.is_none()
            })
            && self
                .must_land_first(at)
                .iter()
                .all(|&parent| matches!(self.tasks[parent].phase, Phase::Landing(_)))
            && self.flags(at).is_empty()
    }

    pub(super) fn lands_by_itself(&self, at: usize) -> bool {
        let head = &self.head;
        let paused = head.cancelled || head.stopped || self.tasks[at].stopped;
        let allowed =
            (head.policy.approve == Approval::Auto && self.is_clear(at)) || self.is_verified_report(at);
        allowed && !paused && !self.tasks[at].brought_back
    }

    /// `message` ends in its trailers.
    fn land(&self, check: Check, mut message: String, choices: &CommitChoices) -> Land {
        if choices.skip_hooks {
            message += "Nodgate-Hooks: skipped\n";
        }
        Land {
            check,
            message,
            revert: Vec::new(),
            passed: None,
            checks_version: self.head.checks_version,
            recheck: false,
            verified: false,
            skip_hooks: choices.skip_hooks,
        }
    }

    /// The commit's message without its trailers: the person's, or else the builder's.
    pub(super) fn proposed_message(&self, at: usize) -> String {
        let task = &self.tasks[at];
        task.commit_choices.message.clone().unwrap_or_else(|| {
            let account = task.revision.as_ref().map(|revision| &revision.account);
            let written = account.and_then(|account| account.commit_message.as_deref());
            let summary = account.map_or("", |account| &account.summary);
            self.head.setup.convention.message(written, &task.spec.plan.title, summary)
        })
    }

    fn commit_message(&self, at: usize) -> String {
        let task = &self.tasks[at];
        let waiver = task.revision.as_ref().and_then(|revision| revision.waiver.as_ref());
        let waived = waiver.map(|waiver| format!("Nodgate-Waived: {}\n", waiver.reason.replace('\n', " ")));
        let co_author = task.builder.as_ref().map(|seat| {
            format!(
                "Co-authored-by: {} <agent@nodgate.invalid>\n",
                seat.worker.name.replace(['<', '>', '\n'], " ")
            )
        });
        format!(
            "{}\n\nNodgate-Task: {}\n{}{}",
            self.proposed_message(at),
            task.id(),
            waived.unwrap_or_default(),
            co_author.unwrap_or_default()
        )
    }

    fn undo_message(&self, at: usize) -> String {
        let undone: Vec<_> =
            [at].into_iter().chain(self.undone_with(at)).map(|undone| &self.tasks[undone]).collect();
        let commits: Vec<_> = undone.iter().filter_map(|task| task.commit()).collect();
        let trailers: String = undone.iter().map(|task| format!("Nodgate-Undone: {}\n", task.id())).collect();
        let message = self.tasks[at].undo_choices.message.clone().unwrap_or_else(|| {
            let subject =
                format!("Revert \"{}\"", self.proposed_message(at).lines().next().unwrap_or_default());
            let body = format!("This reverts {}.", Lang::En.scope(|| words::list(&commits)));
            self.head.setup.convention.message(None, &subject, &body)
        });
        format!("{message}\n\n{trailers}")
    }
}
