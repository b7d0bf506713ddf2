//! The rules for a task that is held to [`Terms`]: its examination and its two attempts. A task without
//! terms never comes here.
//!
//! An attempt that fails is rolled back, and only one that passes is built on.

use std::collections::HashSet;

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::results::retry_hint;
use super::step::Step;
use super::task::{Feedback, Phase};
use super::{Check, Checked, Purpose, Run, TaskSpec, Work};
use crate::assignment::Variant;
use crate::graph::{Cause, Exam, Mark, Terms, claims, paths};
use crate::words;

pub const MISSING_CONTEXT: &str = "missing_context";
pub(super) const REVIEW: &str = "semantic_review";
/// Of all the nodes' findings together.
const LONGEST_REPORT: usize = 1 << 20;

/// What the run of a task graph has besides its tasks.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Crew {
    /// Workers as this run wants them, in place of their configured namesakes.
    pub variants: Vec<Variant>,
    /// Of the larger task that it serves.
    pub label: Option<String>,
    /// For one delegated task, how much reading it takes off its caller.
    pub delegated_tokens: Option<u64>,
}

/// What is known of a task's attempts.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(super) struct Dossier {
    /// These two are of the latest attempt.
    pub claims: Option<Claims>,
    pub proofs: Vec<Proof>,
    pub failures: Vec<NodeFailure>,
    /// The person is being asked whether to accept it unverified.
    pub doubted: bool,
    /// What the person said to a task that only asks.
    pub reply: Option<String>,
    /// How often a monitor has looked in this attempt.
    #[serde(default)]
    pub looks: u32,
}

/// What a failure costs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Weight {
    /// Another attempt would end the same way.
    Final,
    Retryable,
    /// Retryable, and it counts against the worker.
    Blamed,
}

impl super::Turn {
    /// The shape of its answer.
    pub fn schema(&self) -> Value {
        if let Some(terms) = &self.task.terms {
            claims::schema(self.role, terms)
        } else {
            crate::contract::reading::schema(self)
        }
    }
}

impl TaskSpec {
    /// The files and folders that its agents get. Empty means all.
    pub fn reads(&self) -> &[String] {
        self.terms.as_ref().map_or(&[], |terms| &terms.reads)
    }

    /// What it does to its folder is thrown away.
    pub fn is_scratch(&self) -> bool {
        self.terms.as_ref().is_some_and(|terms| terms.scratch)
    }
}

impl Run {
    /// Puts a task's builders in the order of its terms, and leaves out those that the terms do.
    pub(super) fn keep_eligible(&self, at: usize, builders: &mut Vec<&Worker>) {
        if let Some(terms) = self.terms(at) {
            let place = |worker: &Worker| terms.builders.iter().position(|pick| pick.worker == worker.id);
            builders.retain(|worker| place(worker).is_some());
            builders.sort_by_key(|worker| place(worker));
        }
    }

    pub(super) fn why_assigned(&self, at: usize, worker: &Worker) -> Option<String> {
        self.terms(at)?.builders.iter().find(|pick| pick.worker == worker.id).map(|pick| pick.why.clone())
    }

    /// Its terms leave nothing to judge, or there is nobody to judge it.
    pub(super) fn skips_review(&self, at: usize) -> bool {
        let unstaffed = || {
            self.head
                .policy
                .passes
                .iter()
                .all(|&pass| self.candidates(at, &Purpose::Judge { pass }).is_empty())
        };
        self.terms(at).is_some_and(|terms| terms.judged.is_empty() || unstaffed())
    }

    pub(super) fn terms(&self, at: usize) -> Option<&Terms> {
        self.tasks[at].spec.terms.as_deref()
    }

    pub(super) fn examination(&self, at: usize, check: Check) -> Work {
        let (task, Some(terms)) = (&self.tasks[at], self.terms(at)) else { return Work::Check(check) };
        let claims = task.dossier.claims.clone().unwrap_or_default();
        let met: HashSet<_> = match self.is_root(at) {
            true => self.graph.parents[at].iter().flat_map(|&part| self.requirements_served(part)).collect(),
            false => claims.requirements_met.iter().collect(),
        };
        let revision = task.revision.iter();
        let files = revision.clone().flat_map(|revision| &revision.snapshot.files);
        let said = revision
            .flat_map(|revision| [&revision.account.summary].into_iter().chain(&revision.account.report));
        let mut said: Vec<_> = said.map(String::as_str).collect();
        said.dedup();
        let exam = Exam {
            terms: terms.clone(),
            writes: (!task.spec.report_only).then(|| task.spec.writes.clone()),
            changed: files.flat_map(|file| file.from.iter().chain([&file.path])).cloned().collect(),
            output: said.join("\n\n"),
            unmet: terms.requirements.iter().filter(|id| !met.contains(id)).cloned().collect(),
            evidence: claims.evidence.clone(),
            attachments: task.spec.plan.attachments.clone(),
            checks: self.head.setup.checks.clone(),
        };
        Work::Examine { check, exam: Box::new(exam) }
    }

    /// Those that a finished node names and that its worker, a check or the person accounts for.
    fn requirements_served(&self, at: usize) -> impl Iterator<Item = &String> {
        let task = &self.tasks[at];
        let is_vouched_for = self.terms(at).is_some_and(Terms::has_proof)
            || task.revision.as_ref().is_some_and(|revision| revision.waiver.is_some());
        let is_served = move |id: &&String| {
            task.dossier.claims.as_ref().is_none_or(|claims| {
                claims.requirements_met.contains(id)
                    || (is_vouched_for && !claims.requirements_unmet.contains(id))
            })
        };
        self.terms(at).into_iter().flat_map(|terms| &terms.requirements).filter(is_served)
    }
}

impl Step<'_> {
    /// Takes in a builder's answer, once its work is the task's revision. Returns whether the attempt is over.
    pub(super) fn take_claims(
        &mut self,
        at: usize,
        job: &JobId,
        answer: &Value,
        gave_up: Option<&str>,
    ) -> bool {
        let (Some(terms), Some(revision)) = (self.run.terms(at), &self.run.tasks[at].revision) else {
            return false;
        };
        let (claims, refused) =
            (claims::read(answer, &revision.account, terms), revision.snapshot.refused.join(" "));
        let dossier = &mut self.edit(at).dossier;
        (dossier.claims, dossier.proofs, dossier.doubted) =
            (Some(claims).filter(|claims| !claims.summary.is_empty()), Vec::new(), false);
        if !refused.is_empty() {
            self.end_job(at, job, false, t!("Changed what it may not"));
            let failure = Failure::new(FailureCategory::Rejection, "out_of_scope", refused);
            self.fail(
                at,
                failure.hint(t!("Widen its write paths in the task graph, or try again.")),
                Weight::Final,
                Vec::new(),
            );
        } else if let Some(reason) = gave_up {
            self.end_job(at, job, false, t!("Gave up"));
            match claims::wanted(answer) {
                Some(wanted) => self.lacks_context(at, t!("The agent lacks context: {reason}"), wanted),
                None => {
                    let failure =
                        Failure::new(FailureCategory::Worker, "gave_up", t!("The agent stopped: {reason}"));
                    self.fail(at, failure, Weight::Blamed, Vec::new());
                }
            }
        } else {
            return self.looks_again(at, job, answer);
        }
        true
    }

    /// Returns whether the task is a monitor that has not seen the end of what it watches.
    fn looks_again(&mut self, at: usize, job: &JobId, answer: &Value) -> bool {
        let looks = std::mem::take(&mut self.edit(at).dossier.looks) + 1;
        if !self.run.terms(at).is_some_and(|terms| terms.monitors) || !claims::keeps_watching(answer, looks) {
            return false;
        }
        self.end_job(at, job, true, t!("Looked, and goes on watching"));
        if looks == Terms::MOST_LOOKS {
            let message = t!("What it watches was not over after {looks} looks.");
            let failure = Failure::new(FailureCategory::Environment, "still_going", message);
            self.fail(at, failure.hint(t!("Try again to go on watching.")), Weight::Final, Vec::new());
            return true;
        }
        let task = self.edit(at);
        let seen = task.dossier.claims.as_ref().map_or("", |claims| &claims.summary);
        task.feedback = vec![Feedback::note(format!(
            "Look again; the files are as they are now. Last time you said: {seen}"
        ))];
        task.dossier.looks = looks;
        true
    }

    /// Trying again asks for consent to what was added, like any wider scope.
    fn lacks_context(&mut self, at: usize, message: String, wanted: Vec<String>) {
        let hint = match wanted.as_slice() {
            [] => t!("Add a context pack with what it needs, and it tries again.").to_owned(),
            wanted => t!(
                "Try again to add {wanted} as a context pack. You are asked before it is shared.",
                wanted = words::list(wanted)
            ),
        };
        self.widen(at, wanted);
        let failure = Failure::new(FailureCategory::Environment, MISSING_CONTEXT, message).hint(hint);
        self.fail(at, failure, Weight::Final, Vec::new());
    }

    pub(super) fn add_context(&mut self, id: &TaskId, packs: Vec<String>) -> Result<()> {
        let blocked = |&at: &usize| {
            matches!(self.run.tasks[at].phase, Phase::Blocked(_)) && self.run.terms(at).is_some()
        };
        let at = self.run.graph.position.get(id).copied().filter(blocked).filter(|&at| !self.run.is_root(at));
        let error = || Error::new(ErrorCode::Stale, t!("{id} is not a blocked node of a task graph."));
        self.widen(at.ok_or_else(|| error().hint(t!("Look at the run for its present state.")))?, packs);
        Ok(())
    }

    fn widen(&mut self, at: usize, packs: Vec<String>) {
        let spec = &mut self.edit(at).spec;
        if let Some(terms) = spec.terms.as_mut().filter(|terms| !terms.reads.is_empty()) {
            terms.reads = paths::outermost(terms.reads.iter().chain(&packs));
        }
        let new: Vec<_> = packs.into_iter().filter(|pack| !spec.plan.attachments.contains(pack)).collect();
        spec.plan.attachments.extend(new.into_iter().filter(|pack| pack != paths::EVERYTHING));
    }

    /// Gives the revision the findings that those who build on it, and the person, are to read.
    pub(super) fn complete_account(&mut self, at: usize) {
        let (run, task) = (&*self.run, &self.run.tasks[at]);
        let report = if run.is_root(at) {
            let parts = run.graph.parents[at].iter().map(|&part| &run.tasks[part]);
            let mut reports: Vec<_> = parts
                .filter_map(|part| {
                    Some((&part.spec.plan.title, part.revision.as_ref()?.account.report.as_ref()?))
                })
                .collect();
            let mut all = match reports.pop_if(|_| run.tasks.len() == 2) {
                Some((_, only)) => only.clone(),
                None => reports.iter().map(|(title, report)| format!("## {title}\n\n{report}\n\n")).collect(),
            };
            all.truncate(all.floor_char_boundary(LONGEST_REPORT));
            Some(all)
        } else {
            let asked = run.terms(at).and_then(|terms| terms.asks.as_ref()).zip(task.dossier.reply.as_ref());
            asked.map(|(question, reply)| format!("The person was asked: {question}\n\nThey said: {reply}"))
        };
        if let Some(revision) = &mut self.edit(at).revision {
            let account = &mut revision.account;
            account.report = report.or(account.report.take()).or(Some(account.summary.clone()));
        }
    }

    pub(super) fn examined(&mut self, at: usize, job: &JobId, marks: Vec<Mark>, checked: Checked) {
        let failed = marks.iter().filter(|mark| mark.proof.verdict == Verdict::Fail);
        let message = failed.clone().map(|mark| mark.proof.detail.as_str()).collect::<Vec<_>>().join(" ");
        let causes: Vec<_> = failed.map(|mark| mark.cause.clone()).collect();
        self.end_job(at, job, causes.is_empty(), if causes.is_empty() { t!("Passed") } else { t!("Failed") });
        let command =
            checked.results.iter().find(|result| result.failed()).map(|result| result.command.clone());
        let feedback =
            Vec::from_iter(command.map(|command| Feedback::Check { command, output: checked.output }));
        let task = self.edit(at);
        task.dossier.proofs = marks.into_iter().map(|mark| mark.proof).collect();
        self.keep_checks(at, checked.results);

        let absent = causes
            .iter()
            .filter_map(|cause| if let Cause::Absent(path) = cause { Some(path.clone()) } else { None });
        let absent: Vec<_> = absent.collect();
        if causes.is_empty() {
            self.review(at);
        } else if causes.contains(&Cause::Environment) {
            let failure = Failure::new(FailureCategory::Environment, "command_missing", message);
            self.fail(
                at,
                failure.hint(t!("Install what the command needs, then try again.")),
                Weight::Final,
                feedback,
            );
        } else if !absent.is_empty() && !self.run.is_root(at) {
            self.lacks_context(at, message, absent);
        } else {
            let weight = if causes.contains(&Cause::Worker) { Weight::Blamed } else { Weight::Retryable };
            self.fail(
                at,
                Failure::new(FailureCategory::Rejection, "check_failed", message),
                weight,
                feedback,
            );
        }
    }

    /// A job failed with no excuse, or a reviewer or a hook turned the work down.
    pub(super) fn setback(&mut self, at: usize, failure: Failure, feedback: Vec<Feedback>) {
        let weight = match (failure.category, failure.code.as_str()) {
            (FailureCategory::Worker, _) | (FailureCategory::Rejection, "changes_requested") => {
                Weight::Blamed
            }
            (FailureCategory::Rejection, _) => Weight::Retryable,
            _ => Weight::Final,
        };
        if failure.code == "changes_requested" {
            let proof =
                Proof { check: REVIEW.into(), verdict: Verdict::Fail, detail: failure.message.clone() };
            self.edit(at).dossier.proofs.push(proof);
        }
        self.fail(at, failure, weight, feedback);
    }

    pub(super) fn fail(&mut self, at: usize, failure: Failure, weight: Weight, feedback: Vec<Feedback>) {
        let (root, budget) = (self.run.is_root(at), self.run.head.policy.attempts);
        let (retryable, blamed) = (weight != Weight::Final && !root, weight == Weight::Blamed && !root);
        if blamed {
            self.record_trial(at, false);
        }
        let task = self.edit(at);
        let Failure { category, code, message, hint, .. } = failure.clone();
        let worker = task.builder.as_ref().map(|seat| seat.worker.id.clone());
        task.dossier.failures.push(NodeFailure {
            worker,
            category,
            code,
            message: message.clone(),
            retryable,
            blamed,
        });
        task.feedback =
            [vec![Feedback::note(format!("An earlier attempt did not count. {message}"))], feedback].concat();
        task.spent.attempts += 1;
        let attempts = task.spent.attempts;
        if retryable && attempts < budget {
            task.feedback
                .push(Feedback::note("That attempt was rolled back, so start from the files as they are."));
            (task.revision, task.session, task.phase) = (None, None, Phase::Working(None));
            return self
                .tell(at, Tone::Plain, |task| t!("Task {task} is rolled back and tried again. {message}"));
        }
        let message = if retryable { t!("After {attempts} tries: {message}") } else { message };
        self.block(at, Failure { message, ..failure }.hint(hint.unwrap_or_else(|| retry_hint().to_owned())));
    }
}
