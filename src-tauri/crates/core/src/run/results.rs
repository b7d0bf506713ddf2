//! What a finished job means for its task. A result that no phase waits for is from a job that was
//! stopped, and is dropped.

use nodgate_protocol::*;
use serde_json::Value;

use super::step::Step;
use super::task::{Feedback, Phase, Revision, Stage};
use super::{Checked, HookEvent, Outcome, Snapshot};
use crate::answers::{self, Account, Report};
use crate::words;

const UNFINISHED: &str = "The last turn ended without a report, and its edits were kept. Look them over, finish the task and report.";

pub(super) fn retry_hint() -> &'static str {
    t!("Read its transcript, change the task if need be, and try again.")
}

impl Step<'_> {
    pub(super) fn finished(&mut self, job: &JobId, outcome: Outcome) {
        if self.run.head.timer.take_if(|timer| timer.0 == *job).is_some() {
            return;
        }
        if self.run.head.bookends.job.take_if(|own| own == job).is_some() {
            return self.bookend_over(outcome);
        }
        if self.run.head.trial.job.take_if(|own| own == job).is_some() {
            return self.trial_over(outcome);
        }
        if self.run.head.suggestion.job.take_if(|own| own == job).is_some() {
            return self.suggestion_over(outcome);
        }
        if self.marked(job, &outcome) {
            return;
        }
        let Some(at) = self.run.tasks.iter().position(|task| task.running_jobs().any(|own| own == job))
        else {
            return;
        };
        match &mut self.edit(at).phase {
            Phase::Reviewing(_) => return self.judged(at, job, outcome),
            Phase::Landing(stage @ Stage::Rehearsing(_)) => {
                *stage = Stage::Rehearsed(if let Outcome::Rehearsed(passed) = outcome {
                    Some(passed)
                } else {
                    None
                });
                return;
            }
            Phase::Landing(stage) => {
                *stage = Stage::Queued;
                return self.landed(at, job, outcome);
            }
            Phase::Undoing { commit, job: slot } => {
                *slot = None;
                let commit = commit.clone();
                return self.undone(at, job, commit, outcome);
            }
            Phase::Planning(slot) => {
                *slot = None;
                return self.planned(at, job, outcome);
            }
            Phase::Working(slot) | Phase::Checking(slot) => *slot = None,
            _ => return,
        }
        let task = &self.run.tasks[at];
        if let (Phase::Working(_), Some(errand)) = (&task.phase, task.errands.front()) {
            return self.errand_over(at, job, errand.clone(), outcome);
        }
        match outcome {
            Outcome::Answered { answer, session, snapshot: Some(snapshot) } => {
                self.edit(at).session = session;
                self.built(at, job, &answer, snapshot);
            }
            Outcome::Unfinished { failure, snapshot } => {
                self.keep_unfinished(at, snapshot);
                self.failed(at, job, failure);
            }
            Outcome::Replayed { snapshot, same } => self.replayed(at, snapshot, same),
            Outcome::Examined { marks, checked } => self.examined(at, job, marks, checked),
            Outcome::Checked(checked) => self.checked(at, job, checked),
            Outcome::Conflict { parent, paths } => {
                self.end_job(at, job, false, t!("Clashes with other changes"));
                self.conflict(at, parent.as_ref(), &paths);
            }
            Outcome::Failed(failure) => self.failed(at, job, failure),
            Outcome::Answered { .. }
            | Outcome::Landed { .. }
            | Outcome::Written { .. }
            | Outcome::Rehearsed(_)
            | Outcome::Tried(_)
            | Outcome::Rewritten(_)
            | Outcome::Hooked { .. }
            | Outcome::Over => {}
        }
    }

    /// The feedback keeps it from the gates until a turn has finished it.
    fn keep_unfinished(&mut self, at: usize, mut snapshot: Snapshot) {
        let task = self.edit(at);
        snapshot.recall_ignored(task.revision.as_ref());
        let undone = snapshot.refused.iter().map(|sentence| format!("{sentence} That was undone."));
        for note in [UNFINISHED.to_owned()].into_iter().chain(undone).map(Feedback::note) {
            if !task.feedback.contains(&note) {
                task.feedback.push(note);
            }
        }
        task.revision = Some(Revision::new(snapshot, Account::default()));
    }

    /// The gates that need no command, cheapest first.
    fn built(&mut self, at: usize, job: &JobId, answer: &Value, mut snapshot: Snapshot) {
        let report = answers::report(answer);
        let account = match &report {
            Ok(Report::Completed { account, .. }) if self.run.tasks[at].spec.report_only => Account {
                report: account.report.clone().or(Some(account.summary.clone())),
                ..account.clone()
            },
            Ok(Report::Completed { account, .. }) => account.clone(),
            _ => Account::default(),
        };
        let (refused, empty) =
            (snapshot.refused.clone(), snapshot.files.is_empty() && account.report.is_none());
        // Whatever the report says, the next turn goes on from this work.
        let task = self.edit(at);
        snapshot.recall_ignored(task.revision.as_ref());
        task.revision = Some(Revision::new(snapshot, account));
        task.commit_choices = CommitChoices::default();

        let gave_up = if let Ok(Report::GaveUp(reason)) = &report { Some(reason.as_str()) } else { None };
        if self.take_claims(at, job, answer, gave_up) {
            return;
        }
        let unproven = match report {
            Ok(Report::Completed { unproven, .. }) => unproven,
            Ok(Report::GaveUp(reason)) => {
                self.end_job(at, job, false, t!("Gave up"));
                self.edit(at)
                    .feedback
                    .push(Feedback::note("You stopped last time; the person asks you to go on."));
                let failure =
                    Failure::new(FailureCategory::Worker, "gave_up", t!("The agent stopped: {reason}"));
                return self
                    .block(at, failure.hint(t!("Make the task clearer in the plan, then try again.")));
            }
            Ok(Report::Asks(asked)) => {
                let undone =
                    refused.iter().map(|sentence| Feedback::note(format!("{sentence} That was undone.")));
                self.edit(at).feedback.extend(undone);
                return self.asked(at, job, asked);
            }
            Err(failure) => return self.failed(at, job, failure),
        };
        if !refused.is_empty() {
            self.end_job(at, job, false, t!("Changed what it may not"));
            let notes = refused.iter().map(|sentence| Feedback::note(format!("{sentence} That was undone.")));
            return self.turn_down(at, "out_of_scope", &refused.join(" "), notes.collect());
        }
        if empty {
            let ignored = self.run.tasks[at].revision.iter().flat_map(|revision| &revision.snapshot.ignored);
            let message = match Vec::from_iter(ignored).as_slice() {
                [] => t!("It changed nothing.").to_owned(),
                paths => {
                    t!("It changed nothing but files that git ignores: {paths}.", paths = words::list(paths))
                }
            };
            return self.failed(at, job, Failure::new(FailureCategory::Worker, "no_change", message));
        }
        if let Some(allowed) = self.run.head.policy.self_review_returns
            && !unproven.is_empty()
            && !self.run.tasks[at].spec.report_only
        {
            self.end_job(at, job, false, t!("Its self-review lacks evidence"));
            let text = t!("The self-review lacks evidence for: {unproven}.", unproven = unproven.join(", "));
            let task = self.edit(at);
            task.feedback = vec![Feedback::note(&text)];
            task.spent.returns += 1;
            if task.spent.returns > allowed {
                self.block(at, Failure::new(FailureCategory::Worker, "self_review", text).hint(retry_hint()));
            }
            return;
        }
        self.end_job(at, job, true, t!("Made the change"));
        self.back_in_service(job, at);
        self.edit(at).feedback.clear();
        self.enter_gates(at);
    }

    pub(super) fn replayed(&mut self, at: usize, mut snapshot: Snapshot, same: bool) {
        snapshot.recall_ignored(self.run.tasks[at].revision.as_ref());
        let (mut account, reviews) = self
            .edit(at)
            .revision
            .take()
            .map(|earlier| (earlier.account, earlier.reviews))
            .unwrap_or_default();
        if self.run.is_root(at) {
            let parts = self.run.unlanded_ancestors(at).into_iter();
            let parts = parts.filter_map(|part| self.run.tasks[part].revision.as_ref());
            account.summary = parts
                .map(|part| part.account.summary.as_str())
                .filter(|said| !said.is_empty())
                .collect::<Vec<_>>()
                .join("\n");
        }
        let reviews = if same { reviews } else { Vec::new() };
        self.edit(at).revision = Some(Revision { reviews, ..Revision::new(snapshot, account) });
        self.enter_gates(at);
    }

    /// A note that came during the turn is acted on first.
    fn enter_gates(&mut self, at: usize) {
        if self.run.tasks[at].unread {
            self.edit(at).phase = Phase::Working(None);
        } else if !self.await_hook(at, HookEvent::TeammateIdle) {
            self.check(at);
        }
    }

    /// A report changes nothing, so there is nothing to check.
    pub(super) fn check(&mut self, at: usize) {
        if self.run.terms(at).is_some() {
            self.complete_account(at);
            return self.edit(at).phase = Phase::Checking(None);
        }
        let unchanged =
            self.run.tasks[at].revision.as_ref().is_some_and(|revision| revision.snapshot.files.is_empty());
        if unchanged || self.run.check_commands(at).is_empty() {
            self.keep_checks(at, Vec::new());
            self.review(at);
        } else {
            self.edit(at).phase = Phase::Checking(None);
        }
    }

    fn checked(&mut self, at: usize, job: &JobId, checked: Checked) {
        self.record(at, |round| round.checks.clone_from(&checked.results));
        self.keep_checks(at, checked.results.clone());
        let worst = checked
            .results
            .iter()
            .max_by_key(|result| (result.is_against_change(), result.failed(), !result.passed));
        self.end_job(
            at,
            job,
            worst.is_none_or(|result| result.passed),
            worst.map_or(t!("Passed"), CheckResult::outcome),
        );
        match worst.filter(|result| result.is_against_change()) {
            None => self.review(at),
            Some(failed) => self.check_failed(at, failed.command.clone(), checked),
        }
    }

    /// They are the results of the checks as they are now.
    pub(super) fn keep_checks(&mut self, at: usize, results: Vec<CheckResult>) {
        let version = self.run.head.checks_version;
        if let Some(revision) = &mut self.edit(at).revision {
            revision.checks = results;
            revision.checks_version = version;
        }
    }

    /// Sends the task back to a builder while its budget lasts.
    pub(super) fn turn_down(&mut self, at: usize, code: &str, message: &str, feedback: Vec<Feedback>) {
        if self.run.terms(at).is_some() {
            return self.setback(at, Failure::new(FailureCategory::Rejection, code, message), feedback);
        }
        self.record_rejection(at, code);
        let usual = self.run.head.policy.attempts;
        let task = self.edit(at);
        (task.feedback, task.phase) = (feedback, Phase::Working(None));
        task.spent.attempts += 1;
        let (attempts, budget) =
            (task.spent.attempts, task.spec.sprint.as_ref().map_or(usual, |sprint| sprint.fixes + 1));
        let last_try = (attempts >= budget).then(|| {
            let message =
                if attempts == 1 { message.to_owned() } else { t!("After {attempts} tries: {message}") };
            Failure::new(FailureCategory::Rejection, code, message).hint(retry_hint())
        });
        if last_try.is_none() {
            self.tell(at, Tone::Plain, |task| t!("Task {task} goes back for a fix. {message}"));
        }
        if let Some(failure) = self.weigh_setback(at, last_try) {
            self.block(at, failure);
        }
    }
}

impl Snapshot {
    /// What an earlier round lost to the ignore rules is still missing, unless this one has it.
    fn recall_ignored(&mut self, earlier: Option<&Revision>) {
        self.ignored.extend(earlier.iter().flat_map(|earlier| earlier.snapshot.ignored.clone()));
        let files = &self.files;
        self.ignored.retain(|path| !files.iter().any(|file| crate::consent::within(&file.path, path)));
        self.ignored.sort();
        self.ignored.dedup();
    }
}
