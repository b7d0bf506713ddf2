//! The review passes of one revision. Only a clear pass counts: a judge that crashes or garbles its
//! answer gives way to the next, and with none left a required pass holds the task for the person.

use nodgate_protocol::*;

use super::step::Step;
use super::task::{Feedback, Hold, PassState, Phase, Revision};
use super::{HookEvent, Outcome, Purpose, Snapshot};
use crate::answers::{self, Account};
use crate::contract::{findings, reading};
use crate::policy::Pass;

const MOST_LESSONS: usize = 20;
const LONGEST_LESSON: usize = 500;

fn objects(review: &Review) -> bool {
    review.verdict == Verdict::Fail && !review.advisory && !findings::is_extra(review)
}

/// The stage whose passes are due, unless all have spoken.
fn due_stage(passes: &[Pass], states: &[PassState]) -> Option<u8> {
    passes.iter().zip(states).filter(|(_, state)| state.review.is_none()).map(|(pass, _)| pass.stage).min()
}

pub(super) fn missing(pass: &Pass, reviewer: String, why: String) -> Review {
    let (lens, advisory, verdict) = (pass.lens, pass.advisory, Verdict::Inconclusive);
    Review {
        reviewer,
        lens,
        name: String::new(),
        verdict,
        advisory,
        same_provider: false,
        degraded: false,
        summary: why,
        findings: Vec::new(),
    }
}

impl Step<'_> {
    pub(super) fn review(&mut self, at: usize) {
        let passes = &self.run.head.policy.passes;
        let reviewed = self.run.tasks[at].revision.as_ref().is_some_and(|revision| {
            revision.reviews.len() == passes.len() && !revision.reviews.iter().any(objects)
        });
        if reviewed || self.run.skips_review(at) {
            return self.pass_reviews(at);
        }
        let state = |pass: &Pass| {
            let unstaffed =
                !pass.required && self.run.candidates(at, &Purpose::Judge { pass: *pass }).is_empty();
            let review = unstaffed
                .then(|| missing(pass, t!("Nobody").into(), t!("No agent is set up for this pass.").into()));
            PassState { review, ..PassState::default() }
        };
        let states = passes.iter().map(state).collect();
        self.edit(at).phase = Phase::Reviewing(states);
    }

    pub(super) fn judge_given(&mut self, at: usize, snapshot: Snapshot) {
        let account = Account { summary: self.run.tasks[at].spec.plan.brief.clone(), ..Account::default() };
        self.edit(at).revision = Some(Revision::new(snapshot, account));
        self.check(at);
    }

    fn pass_reviews(&mut self, at: usize) {
        if self.fix_first(at) || self.is_held_in_doubt(at) || self.is_held_by_old_failure(at) {
            return;
        }
        let task = &self.run.tasks[at];
        if self.run.is_only_judged(at) {
            self.deliver_verdict(at);
        } else if let Some(own) = task.revision.as_ref().filter(|_| task.is_as_given()) {
            // Given work that needed no fix is on the branch already.
            self.run.head.bookends.closing = Some(own.checks.clone()).filter(|checks| !checks.is_empty());
            self.run.head.bookends.landed.push(at);
            self.deliver_review(at, true);
        } else if !self.await_hook(at, HookEvent::TaskComplete) {
            self.propose(at);
        }
    }

    fn deliver_verdict(&mut self, at: usize) {
        let mut reviews = self.run.tasks[at].revision.iter().flat_map(|revision| &revision.reviews);
        let passed = reviews.all(|review| review.verdict != Verdict::Fail || review.advisory);
        self.deliver_review(at, passed);
    }

    pub(super) fn start_passes(&mut self, at: usize) -> Result<(), Hold> {
        let (passes, task) = (self.run.head.policy.passes.clone(), &self.run.tasks[at]);
        let Phase::Reviewing(states) = task.phase.clone() else { return Ok(()) };
        let (stage, asking, mut held) = (due_stage(&passes, &states), task.question.is_some(), Ok(()));
        for (index, (pass, state)) in passes.into_iter().zip(states).enumerate() {
            if state.job.is_some() || state.review.is_some() || Some(pass.stage) != stage {
                continue;
            }
            if asking {
                return Err(Hold::Question);
            }
            match self.start_turn((at, at), Purpose::Judge { pass }, &state.failed) {
                Ok(started) => self.edit_pass(at, index, |state| state.job = Some(started)),
                Err(hold) => held = Err(hold),
            }
        }
        held
    }

    /// No task waits for an optional pass whose reviewers are out of service. Returns whether one was skipped.
    pub(super) fn skip_unavailable(&mut self, at: usize) -> bool {
        let (Phase::Reviewing(states), passes) = (&self.run.tasks[at].phase, &self.run.head.policy.passes)
        else {
            return false;
        };
        let due = due_stage(passes, states);
        let unavailable = |(index, (pass, state)): (usize, (&Pass, &PassState))| {
            let waits =
                !pass.required && Some(pass.stage) == due && state.job.is_none() && state.review.is_none();
            let chosen =
                waits.then(|| self.run.choose(at, &Purpose::Judge { pass: *pass }, &state.failed, self.now));
            let Some(Err(Hold::Outage(worker))) = chosen else { return None };
            Some((index, missing(pass, self.run.worker_name(&worker), t!("It is out of service.").into())))
        };
        let Some((index, review)) = passes.iter().zip(states).enumerate().find_map(unavailable) else {
            return false;
        };
        self.edit_pass(at, index, |state| state.review = Some(review));
        self.weigh_reviews(at);
        true
    }

    fn edit_pass(&mut self, at: usize, index: usize, change: impl FnOnce(&mut PassState)) {
        if let Phase::Reviewing(states) = &mut self.edit(at).phase {
            change(&mut states[index]);
        }
    }

    pub(super) fn judged(&mut self, at: usize, job: &JobId, outcome: Outcome) {
        let (task, head) = (&self.run.tasks[at], &self.run.head);
        let Phase::Reviewing(states) = &task.phase else { return };
        let own = |(index, state): (usize, &PassState)| {
            state.job.as_ref().filter(|own| own.0 == *job).map(|own| (index, own.1.clone(), state.clone()))
        };
        let Some((index, worker, mut state)) = states.iter().enumerate().find_map(own) else { return };
        let (pass, team) = (head.policy.passes[index], &head.setup.team);
        let judge = team.get(&worker);
        let reviewer = judge.map_or_else(|| worker.to_string(), |judge| judge.name.clone());
        let builder = task.builder.as_ref().map(|seat| &seat.worker.provider);
        let same_provider = judge.map(|judge| &judge.provider) == builder;
        let purpose = Purpose::Judge { pass };
        let borrowed_model =
            head.policy.pipeline.as_ref().is_some_and(|own| own.casting.borrows_model(&purpose));
        let others = self.run.candidates(at, &purpose);
        let stands_in = others.first().map(|first| &first.provider) != builder
            || (pass.required && judge.is_some_and(crate::backend::is_cursor));
        let degraded = same_provider && stands_in;
        let last = others.iter().all(|other| other.id == worker || state.failed.contains(&other.id));
        let judgement = match outcome {
            Outcome::Answered { answer, .. } if pass.lens == Lens::Alignment => reading::alignment(&answer),
            Outcome::Answered { answer, .. } if pass.role == Role::Evaluator => {
                answers::evaluation(&answer, head.policy.pass_threshold)
            }
            Outcome::Answered { answer, .. } if task.spec.terms.is_some() => {
                crate::graph::claims::review(&answer)
            }
            Outcome::Answered { answer, .. } => answers::review(&answer),
            Outcome::Failed(failure) => Err(failure),
            _ => Err(Failure::new(FailureCategory::Environment, "no_answer", t!("It gave no answer."))),
        };

        state.job = None;
        match judgement {
            Ok(judgement) => {
                let passed = judgement.verdict == Verdict::Pass;
                let otherwise = if judgement.verdict == Verdict::Fail {
                    t!("Asked for changes")
                } else {
                    t!("Could not tell")
                };
                self.end_job(at, job, passed, if passed { t!("Approved") } else { otherwise });
                self.back_in_service(job, at);
                if judgement.drifted {
                    self.tell(
                        at,
                        Tone::Bad, |task| t!("Task {task} was approved by {reviewer} despite a gap that blocks, so that does not count."),
                    );
                }
                if judgement.scores.is_some() {
                    self.tell(at, Tone::Plain, |task| {
                        t!("Task {task} was evaluated. {summary}", summary = judgement.summary)
                    });
                } else if passed && degraded {
                    self.tell(at, Tone::Plain, |task| {
                        t!("Task {task} passed a degraded review: {reviewer} stood in, and is from the builder's provider.")
                    });
                } else if passed && pass.required {
                    self.tell(at, Tone::Plain, |task| t!("Task {task} passed the review of {reviewer}."));
                }
                self.learn(judgement.lessons);
                self.record(at, |round| {
                    round.scores = judgement.scores.or(round.scores);
                    round.alignment = judgement.alignment.or(round.alignment);
                });
                let answers::Judgement { verdict, summary, findings, .. } = judgement;
                state.review = Some(Review {
                    verdict,
                    same_provider,
                    degraded,
                    findings,
                    ..missing(&pass, reviewer, summary)
                });
            }
            Err(failure) => {
                self.end_job(at, job, false, &failure.message);
                let worth_repeating = failure.code == answers::MALFORMED
                    || (borrowed_model && failure.category != FailureCategory::Interrupted);
                let asks_again = worth_repeating && !state.asked_again;
                state.asked_again = asks_again;
                if !asks_again && !self.excuse(at, Some(&worker), &failure) {
                    self.tell(at, Tone::Bad, |task| {
                        t!("Task {task} was not reviewed by {reviewer}. {message}", message = failure.message)
                    });
                    state.failed.push(worker);
                    if last && pass.required {
                        self.record(at, |round| {
                            round.reviews.retain(|review| review.lens != pass.lens);
                            round.reviews.push(missing(&pass, reviewer.clone(), failure.message.clone()));
                        });
                        let message =
                            t!("{reviewer} could not review it. {message}", message = failure.message);
                        let hint = failure
                            .hint
                            .clone()
                            .unwrap_or_else(|| t!("The change is kept. Try again.").into());
                        self.ask_about(at, "review.failed", Failure { message, ..failure }.hint(hint));
                    } else if last {
                        state.review = Some(missing(&pass, reviewer, failure.message));
                    }
                }
            }
        }
        self.edit_pass(at, index, |slot| *slot = state);
        self.weigh_reviews(at);
    }

    fn learn(&mut self, lessons: Vec<String>) {
        let known = &mut self.run.head.lessons;
        for mut lesson in lessons {
            lesson.truncate(lesson.floor_char_boundary(LONGEST_LESSON));
            if known.len() < MOST_LESSONS && !known.contains(&lesson) {
                known.push(lesson);
            }
        }
    }

    /// Once a stage has spoken, the task goes on, or goes back with all its findings together.
    fn weigh_reviews(&mut self, at: usize) {
        let (Phase::Reviewing(states), passes) = (&self.run.tasks[at].phase, &self.run.head.policy.passes)
        else {
            return;
        };
        let due = due_stage(passes, states);
        let spoken = passes.iter().zip(states).filter(|(pass, _)| due.is_none_or(|due| pass.stage < due));
        let mut reviews: Vec<_> = spoken.filter_map(|(_, state)| state.review.clone()).collect();
        findings::synthesise(&mut reviews);
        if !reviews.is_empty() {
            self.record(at, |round| {
                round.reviews.retain(|known| reviews.iter().all(|review| review.lens != known.lens));
                round.reviews.splice(0..0, reviews.clone());
            });
        }
        let objections: Vec<_> = reviews.iter().filter(|review| objects(review)).collect();
        if objections.is_empty() && due.is_some() {
            return;
        }
        self.edit(at).revision.iter_mut().for_each(|revision| revision.reviews.clone_from(&reviews));
        let has_builder =
            || self.run.head.policy.builds && !self.run.candidates(at, &Purpose::Build).is_empty();
        if self.run.is_only_judged(at) && (!objections.is_empty() || !has_builder()) {
            return self.deliver_verdict(at);
        }
        let Some(first) = objections.first() else { return self.pass_reviews(at) };
        let issue = first.findings.first().map_or(&first.summary, |finding| &finding.issue);
        let message = t!("{reviewer} asked for changes. {issue}", reviewer = first.reviewer);
        let feedback = objections.iter().map(|review| Feedback::Review {
            summary: review.summary.clone(),
            findings: review.findings.clone(),
        });
        self.turn_down(at, "changes_requested", message.trim_end(), feedback.collect());
        self.replan_if_faulted(at);
    }
}
