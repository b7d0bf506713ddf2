//! What comes of putting patches together: a landing, an obstacle that the person can clear, or rework.

use nodgate_protocol::*;

use super::baseline::already_failing;
use super::results::retry_hint;
use super::step::Step;
use super::task::{Feedback, Hold, Phase};
use super::{Checked, Outcome};
use crate::words;

/// How often a finished revision may be overtaken, besides once by each other task of its run.
const CONFLICTS: usize = 3;
const REWRITES: u32 = 3;

impl Step<'_> {
    pub(super) fn conflict(&mut self, at: usize, parent: Option<&TaskId>, paths: &[String]) {
        self.edit(at).phase = Phase::Pending;
        let Some(&later) = parent.and_then(|parent| self.run.graph.position.get(parent)) else {
            return self.rework(at, clash(paths), Feedback::note(clash(paths)));
        };
        match self.run.tasks[later].phase {
            Phase::Landing(_) => self.edit(at).hold = Some(Hold::Landing(later)),
            Phase::Proposed { .. } => {
                let earlier = self.run.unlanded_ancestors(at).into_iter().take_while(|&other| other != later);
                let rivals: Vec<_> = earlier
                    .map(|other| &self.run.tasks[other])
                    .filter(|other| other.touches(paths))
                    .map(|other| other.id().clone())
                    .collect();
                self.edit(later).after.extend(rivals);
                self.run.reorder();
                self.rework(later, clash(paths), Feedback::note(clash(paths)));
            }
            // It landed or went back meanwhile, so the next try starts from other parents.
            _ => {}
        }
    }

    /// Sends a finished revision back because the ground moved. That is not the builder's fault.
    fn rework(&mut self, at: usize, reason: String, feedback: Feedback) {
        self.halt(at, Phase::Pending, &reason);
        self.unsettle_descendants(at, |task| t!("It builds on task {task}, which is being reworked."));
        let allowed = CONFLICTS + self.run.tasks.len() - 1;
        let task = self.edit(at);
        task.feedback = vec![feedback];
        task.spent.conflicts += 1;
        if task.spent.conflicts as usize > allowed {
            self.block(at, Failure::new(FailureCategory::Conflict, "conflict", reason).hint(retry_hint()));
        } else {
            self.tell(at, Tone::Plain, |task| t!("Task {task} goes back to be reworked. {reason}"));
        }
    }

    pub(super) fn landed(&mut self, at: usize, job: &JobId, outcome: Outcome) {
        let landed = matches!(outcome, Outcome::Landed { .. } | Outcome::Written { .. });
        self.end_job(at, job, landed, if landed { t!("Landed") } else { t!("Did not land") });
        match outcome {
            Outcome::Landed { commit, checks } => self.finish(at, commit, checks),
            Outcome::Written { patch, checks } => {
                self.edit(at).written = Some(patch);
                self.finish(at, None, checks);
            }
            Outcome::Conflict { paths, .. } => {
                self.line_up(at, &paths);
                self.rework(at, clash(&paths), Feedback::note(clash(&paths)));
            }
            Outcome::Checked(checked) => self.failed_final_check(at, checked),
            Outcome::Rewritten(_) if self.run.tasks[at].spent.rewrites >= REWRITES => {
                let message =
                    t!("A commit hook changes the files every time, so no checked version can land.");
                self.obstruct(at, Failure::new(FailureCategory::Environment, "hook_unstable", message));
            }
            Outcome::Rewritten(snapshot) => {
                self.edit(at).spent.rewrites += 1;
                self.halt(
                    at,
                    Phase::Pending,
                    t!("A commit hook changed the files, so they are checked again."),
                );
                self.unsettle_descendants(at, |task| {
                    t!("It builds on task {task}, which was changed by a commit hook.")
                });
                self.replayed(at, snapshot, false);
            }
            Outcome::Failed(failure) => {
                // A landing that was cut short starts again. It finds out whether it had gone through.
                if !self.excuse(at, None, &failure) {
                    self.obstruct(at, failure);
                }
            }
            Outcome::Answered { .. }
            | Outcome::Unfinished { .. }
            | Outcome::Replayed { .. }
            | Outcome::Examined { .. }
            | Outcome::Rehearsed(_)
            | Outcome::Tried(_)
            | Outcome::Hooked { .. }
            | Outcome::Over => {}
        }
    }

    fn finish(&mut self, at: usize, commit: Option<CommitId>, checks: Vec<CheckResult>) {
        if !checks.is_empty() {
            self.keep_checks(at, checks);
        }
        let parts = if self.run.is_root(at) { self.run.unlanded_ancestors(at) } else { Vec::new() };
        for done in parts.into_iter().chain([at]) {
            self.edit(done).phase = Phase::Done(commit.clone());
        }
        self.note_landing(at);
        let title = self.run.tasks[at].spec.plan.title.clone();
        let RunSummary { done, total, .. } = self.run.summary();
        self.tell(at, Tone::Good, |task| match &commit {
            Some(commit) => {
                t!("Task {task} landed as {commit}, {done} of {total} done: {title}", commit = commit.short())
            }
            None => t!("Task {task} is done, {done} of {total}: {title}"),
        });
        self.show_proposal(at, ProposalState::Landed { commit, obstacle: None });
    }

    /// The tree that would have landed did not pass. Only a failure of the change's own costs it its approval.
    fn failed_final_check(&mut self, at: usize, Checked { results, output, .. }: Checked) {
        let command_of = |wanted: fn(&CheckResult) -> bool| {
            results.iter().find(|result| wanted(result)).map(|result| result.command.clone())
        };
        if let Some(command) = command_of(CheckResult::is_against_change) {
            let reason = t!("Together with newer changes on the branch, it fails the check: {command}");
            return self.rework(at, reason, Feedback::Check { command, output });
        }
        let old = command_of(CheckResult::failed);
        let flaky = command_of(|result| result.remark == Some(CheckRemark::Flaky));
        // Those of a flaky run are shown, and do not stand for a pass at the next approval.
        let version = self.run.tasks[at].revision.as_ref().map_or(0, |revision| revision.checks_version);
        self.keep_checks(at, results);
        self.edit(at).revision.iter_mut().for_each(|revision| revision.checks_version = version);
        if let Some(command) = old {
            self.unsettle_descendants(at, |task| t!("It builds on task {task}, which did not land."));
            return self.block(at, already_failing(&command));
        }
        let failure = match flaky {
            Some(command) => flaky_check(&command),
            None => Failure::new(
                FailureCategory::Environment,
                "no_tests",
                t!("With the branch as it is now, its checks run no test."),
            )
            .hint(t!("Approve it again to land it unchecked.")),
        };
        self.obstruct(at, failure);
    }

    /// The proposal is kept and offered again, and so are those that were to land on top of it.
    fn obstruct(&mut self, at: usize, failure: Failure) {
        self.tell(at, Tone::NeedsYou, |task| {
            t!("Task {task} did not land. {message}", message = failure.message)
        });
        let message = t!(
            "It builds on task {task}, which did not land. {message}",
            task = self.run.tasks[at].id(),
            message = failure.message
        );
        for child in self.run.descendants(at) {
            self.unqueue(child, Some(Failure { message: message.clone(), ..failure.clone() }));
        }
        self.unqueue(at, Some(failure));
    }

    /// `landed` is the commit that the task had landed as.
    pub(super) fn undone(&mut self, at: usize, job: &JobId, landed: Option<CommitId>, outcome: Outcome) {
        let undone = matches!(outcome, Outcome::Landed { .. } | Outcome::Written { .. });
        self.end_job(at, job, undone, if undone { t!("Undone") } else { t!("Was not undone") });
        let obstacle = |code, message: String| {
            let failure = Failure::new(FailureCategory::Conflict, code, message);
            Some(failure.hint(t!("Nothing was changed. Add a task to the plan that takes it out.")))
        };
        let obstacle = match outcome {
            Outcome::Landed { commit, .. } => return self.reopen(at, commit),
            Outcome::Written { .. } => return self.reopen(at, None),
            Outcome::Failed(failure) if self.excuse(at, None, &failure) => return,
            Outcome::Failed(failure) => Some(failure),
            Outcome::Conflict { paths, .. } => obstacle(
                "conflict",
                t!("It cannot be undone: {paths} changed since.", paths = words::list(&paths)),
            ),
            Outcome::Checked(Checked { results, .. }) if !results.iter().any(CheckResult::failed) => {
                results.iter().find(|result| !result.passed).map(|result| flaky_check(&result.command))
            }
            Outcome::Checked(_) => {
                obstacle("check_failed", t!("It cannot be undone: without it, the checks fail.").to_owned())
            }
            _ => obstacle(
                "hook_unstable",
                t!("It cannot be undone: a commit hook changes the files.").to_owned(),
            ),
        };
        self.stay_landed(at, landed, obstacle);
    }

    pub(super) fn stay_landed(&mut self, at: usize, commit: Option<CommitId>, obstacle: Option<Failure>) {
        self.edit(at).phase = Phase::Done(commit.clone());
        self.show_proposal(at, ProposalState::Landed { commit, obstacle });
    }

    fn reopen(&mut self, at: usize, commit: Option<CommitId>) {
        self.unsettle_descendants(at, |task| t!("It builds on task {task}, which was undone."));
        self.run.head.bookends.closing = None;
        for undone in self.run.undone_with(at).into_iter().chain([at]) {
            self.edit(undone).phase = Phase::Undone;
            self.show_proposal(undone, ProposalState::Undone { commit: commit.clone() });
            self.tell(undone, Tone::Plain, |task| {
                t!("Task {task} was undone, and is open in the plan again.")
            });
        }
        if self.run.is_root(at) {
            for part in
                (0..self.run.tasks.len()).filter(|&part| self.run.tasks[part].is_done()).collect::<Vec<_>>()
            {
                self.edit(part).phase = Phase::Proposed { obstacle: None };
            }
        }
        self.edit(at).feedback =
            vec![Feedback::note("This landed, and the person undid it and asks for another try.")];
    }
}

fn flaky_check(command: &str) -> Failure {
    let message = t!("This check is flaky: it failed once and then passed on the same files: {command}");
    Failure::new(FailureCategory::Environment, "flaky", message)
        .hint(t!("Try again, which runs the checks again."))
}

fn clash(paths: &[String]) -> String {
    t!("It clashes with other changes in {paths}.", paths = words::list(paths))
}
