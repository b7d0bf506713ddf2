//! The review passes of one revision. Only a clear pass counts: a judge that crashes or garbles its
//! answer gives way to the next, and with none left a required pass holds the task for the person.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::{GateResult, GateRule, doubts};
use crate::answers::claims;
use crate::run::phase::{GateWork, Hold, PassState, Phase};
use crate::run::retry::{Absorbed, Setback};
use crate::run::step::Step;
use crate::run::{Feedback, Outcome, Purpose, TaskIndex, briefing, history, items, outages, retry, staffing};
use crate::team::Pass;
use crate::{answers, findings};

const MOST_LESSONS: usize = 20;
const LONGEST_LESSON: usize = 500;
/// The name of the proof that a review of criteria leaves.
const CRITERIA_PROOF: &str = "semantic_review";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReviewGate {
    pub passes: Vec<Pass>,
    /// The weighted score, out of 5, that an evaluator must give.
    pub threshold: f64,
    /// With any, the reviewer judges these, and may say that it cannot tell.
    pub criteria: Vec<String>,
}

impl GateRule for ReviewGate {
    fn enter(&self, step: &mut Step, at: TaskIndex) -> GateResult {
        let earlier = step.run.tasks[at]
            .attempt
            .revision
            .as_ref()
            .map(|revision| revision.reviews.clone())
            .unwrap_or_default();
        if earlier.len() == self.passes.len() && !earlier.iter().any(objects) {
            return self.conclude(step, at, &earlier);
        }
        let is_unstaffed = |pass: &Pass| {
            !pass.required && staffing::candidates(step.run, at, &Purpose::Judge { pass: *pass }).is_empty()
        };
        if self.passes.iter().all(is_unstaffed) {
            return self.conclude(step, at, &[]);
        }
        let state = |pass: &Pass| PassState {
            review: is_unstaffed(pass)
                .then(|| missing(pass, text!("Nobody"), text!("No agent is set up for this pass."))),
            ..PassState::default()
        };
        GateResult::Waits(GateWork::Passes(self.passes.iter().map(state).collect()))
    }

    fn start(&self, step: &mut Step, at: TaskIndex, work: GateWork) -> Result<GateResult, Hold> {
        let GateWork::Passes(mut states) = work else { return Ok(self.enter(step, at)) };
        while let Some((index, review)) = self.unavailable_pass(step, at, &states) {
            states[index].review = Some(review);
            match self.weigh(step, at, states.clone()) {
                GateResult::Waits(_) => {}
                result => return Ok(result),
            }
        }
        let mut held = Ok(());
        for index in self.due_passes(&states) {
            if step.run.tasks[at].question.is_some() {
                held = Err(Hold::Question);
                break;
            }
            match briefing::start_turn(
                step,
                at,
                at,
                Purpose::Judge { pass: self.passes[index] },
                &states[index].failed,
            ) {
                Ok(started) => states[index].job = Some(started),
                Err(hold) => held = Err(hold),
            }
        }
        // Some passes may have started although another is held.
        if let Phase::AtGate { gate, .. } = *step.run.tasks[at].phase() {
            super::wait(step, at, gate, GateWork::Passes(states.clone()));
        }
        held.map(|()| GateResult::Waits(GateWork::Passes(states)))
    }

    fn finish(
        &self,
        step: &mut Step,
        at: TaskIndex,
        work: GateWork,
        job: &JobId,
        outcome: Outcome,
    ) -> GateResult {
        let GateWork::Passes(mut states) = work else { return self.enter(step, at) };
        for (pass, state) in self.passes.iter().zip(&mut states) {
            let Some((_, worker)) = state.job.take_if(|own| own.0 == *job) else { continue };
            let judge = Judge { at, job, pass: *pass, worker };
            match self.read(pass, outcome.clone()) {
                Ok(judgement) => state.review = Some(judge.take_judgement(step, judgement)),
                Err(failure) => judge.take_failure(step, state, failure),
            }
        }
        self.weigh(step, at, states)
    }
}

impl ReviewGate {
    pub fn new(passes: Vec<Pass>) -> Self {
        Self { passes, threshold: 3.5, criteria: Vec::new() }
    }

    /// The stage whose passes are due, unless all have spoken.
    fn due_stage(&self, states: &[PassState]) -> Option<u8> {
        self.passes
            .iter()
            .zip(states)
            .filter(|(_, state)| state.review.is_none())
            .map(|(pass, _)| pass.stage)
            .min()
    }

    /// The passes of that stage that have neither started nor spoken.
    fn due_passes(&self, states: &[PassState]) -> Vec<usize> {
        let stage = self.due_stage(states);
        let is_due = |&index: &usize| {
            Some(self.passes[index].stage) == stage
                && states[index].job.is_none()
                && states[index].review.is_none()
        };
        (0..states.len()).filter(is_due).collect()
    }

    /// No task waits for an optional pass whose reviewers are out of service.
    fn unavailable_pass(&self, step: &Step, at: TaskIndex, states: &[PassState]) -> Option<(usize, Review)> {
        self.due_passes(states).into_iter().filter(|&index| !self.passes[index].required).find_map(|index| {
            let pass = self.passes[index];
            let chosen =
                staffing::choose(step.run, at, &Purpose::Judge { pass }, &states[index].failed, step.now);
            let Err(Hold::Outage(worker)) = chosen else { return None };
            Some((
                index,
                missing(&pass, step.run.worker_name(&worker).into(), text!("It is out of service.")),
            ))
        })
    }

    fn read(&self, pass: &Pass, outcome: Outcome) -> Result<answers::Judgement, Failure> {
        match outcome {
            Outcome::Answered { answer, .. } if pass.lens == Lens::Alignment => {
                answers::contract::alignment(&answer)
            }
            Outcome::Answered { answer, .. } if pass.role == Role::Evaluator => {
                answers::evaluation(&answer, self.threshold)
            }
            Outcome::Answered { answer, .. } if !self.criteria.is_empty() => claims::review(&answer),
            Outcome::Answered { answer, .. } => answers::review(&answer),
            Outcome::Failed(failure) => Err(failure),
            _ => Err(Failure::new(
                FailureCategory::Environment,
                FailureCode::NoAnswer,
                text!("It gave no answer."),
            )),
        }
    }

    /// Once a stage has spoken, the task goes on, or goes back with all its findings together.
    fn weigh(&self, step: &mut Step, at: TaskIndex, states: Vec<PassState>) -> GateResult {
        let due = self.due_stage(&states);
        let spoken =
            self.passes.iter().zip(&states).filter(|(pass, _)| due.is_none_or(|due| pass.stage < due));
        let mut reviews: Vec<_> = spoken.filter_map(|(_, state)| state.review.clone()).collect();
        findings::synthesise(&mut reviews);
        if !reviews.is_empty() {
            history::record(step, at, |round| {
                round.reviews.retain(|known| reviews.iter().all(|review| review.lens != known.lens));
                round.reviews.splice(0..0, reviews.clone());
            });
        }
        if due.is_some() && !reviews.iter().any(objects) {
            return GateResult::Waits(GateWork::Passes(states));
        }
        step.edit(at).attempt.revision.iter_mut().for_each(|revision| revision.reviews.clone_from(&reviews));
        self.conclude(step, at, &reviews)
    }

    fn conclude(&self, step: &mut Step, at: TaskIndex, reviews: &[Review]) -> GateResult {
        let setback = setback(reviews);
        step.edit(at).attempt.last_review =
            setback.iter().flat_map(|setback| setback.feedback.clone()).collect();
        if self.criteria.is_empty() {
            return setback.map_or(GateResult::Pass, GateResult::Fail);
        }
        let (verdict, detail) = match (&setback, reviews.first()) {
            (Some(setback), _) => (Verdict::Fail, setback.failure.message.clone()),
            (None, Some(review)) => {
                (review.verdict, Text::join([review.reviewer.clone(), review.summary.clone()], ": "))
            }
            (None, None) => (Verdict::Inconclusive, text!("No reviewer is set up to judge it.")),
        };
        step.edit(at).attempt.proofs.push(Proof {
            check: CRITERIA_PROOF.into(),
            verdict,
            detail: detail.clone(),
        });
        match setback {
            Some(setback) => GateResult::Fail(setback),
            None if verdict == Verdict::Pass => GateResult::Pass,
            None => doubts::doubt(detail),
        }
    }
}

/// One worker's turn at one pass.
struct Judge<'a> {
    at: TaskIndex,
    job: &'a JobId,
    pass: Pass,
    worker: WorkerId,
}

impl Judge<'_> {
    fn take_judgement(self, step: &mut Step, judgement: answers::Judgement) -> Review {
        let Self { at, job, pass, worker } = self;
        let reviewer = step.run.worker_name(&worker);
        let judge = step.run.header.setup.team.get(&worker);
        let task = &step.run.tasks[at];
        let builder = task.attempt.builder.as_ref().map(|assignee| &assignee.worker.provider);
        let is_author = |provider: &String| builder == Some(provider) || task.spec.authors.contains(provider);
        let same_provider = judge.is_some_and(|judge| is_author(&judge.provider));
        let first_choice =
            staffing::candidates(step.run, at, &Purpose::Judge { pass }).first().map(|first| &first.provider);
        let stands_in = !first_choice.is_some_and(is_author)
            || (pass.required && judge.is_some_and(crate::backend::is_cursor));
        let degraded = same_provider && stands_in;

        let answers::Judgement { verdict, summary, findings, lessons, drifted, scores, alignment, citations } =
            judgement;
        let passed = verdict == Verdict::Pass;
        let note = match verdict {
            Verdict::Pass => text!("Approved"),
            Verdict::Fail => text!("Asked for changes"),
            Verdict::Inconclusive => text!("Could not tell"),
        };
        step.end_job(at, job, passed, note);
        outages::back_in_service(step, job, at);
        if drifted {
            step.tell(at, Tone::Bad, |task| text!("Task {task} was approved by {reviewer} despite a gap that blocks, so that does not count."));
        }
        if scores.is_some() {
            step.tell(at, Tone::Plain, |task| text!("Task {task} was evaluated. {summary}"));
        } else if passed && degraded {
            step.tell(at, Tone::Plain, |task| text!("Task {task} passed a degraded review: {reviewer} stood in, and is from the builder's provider."));
        } else if passed && pass.required {
            step.tell(at, Tone::Plain, |task| text!("Task {task} passed the review of {reviewer}."));
        }
        learn(step, lessons);
        let judged = step.run.revision(at).filter(|_| verdict != Verdict::Inconclusive && !degraded);
        let reviewed = &mut step.edit(at).attempt.reviewed;
        reviewed.retain(|(lens, _)| *lens != pass.lens);
        reviewed.extend(judged.map(|revision| (pass.lens, revision)));
        history::record(step, at, |round| {
            round.scores = scores.or(round.scores);
            round.alignment = alignment.or(round.alignment);
        });
        Review {
            verdict,
            same_provider,
            degraded,
            findings,
            citations,
            ..missing(&pass, reviewer.into(), summary)
        }
    }

    fn take_failure(self, step: &mut Step, state: &mut PassState, failure: Failure) {
        let Self { at, job, pass, worker } = self;
        let purpose = Purpose::Judge { pass };
        step.end_job(at, job, false, &failure.message);
        let borrowed_model =
            step.run.header.policy.casting.as_ref().is_some_and(|casting| casting.borrows_model(&purpose));
        let is_worth_repeating = failure.code == FailureCode::MalformedAnswer
            || (borrowed_model && failure.category != FailureCategory::Interrupted);
        state.asked_again = is_worth_repeating && !state.asked_again;
        if state.asked_again || retry::absorb(step, at, Some(&worker), &failure) == Absorbed::Yes {
            return;
        }
        let reviewer = step.run.worker_name(&worker);
        let message = &failure.message;
        step.tell(at, Tone::Bad, |task| text!("Task {task} was not reviewed by {reviewer}. {message}"));
        state.failed.push(worker);
        if staffing::candidates(step.run, at, &purpose).iter().any(|other| !state.failed.contains(&other.id))
        {
            return;
        }
        let review = missing(&pass, reviewer.clone().into(), message.clone());
        if !pass.required {
            state.review = Some(review);
            return;
        }
        history::record(step, at, |round| {
            round.reviews.retain(|known| known.lens != pass.lens);
            round.reviews.push(review);
        });
        let message = text!("{reviewer} could not review it. {message}");
        let hint = failure.hint.clone().unwrap_or_else(|| text!("The change is kept. Try again."));
        items::ask_about(step, at, ItemType::ReviewFailed, Failure { message, ..failure }.hint(hint));
    }
}

fn setback(reviews: &[Review]) -> Option<Setback> {
    let objections = reviews.iter().filter(|review| objects(review));
    let first = objections.clone().next()?;
    let issue =
        first.findings.first().map_or(first.summary.clone(), |finding| finding.issue.trim_end().into());
    let message = text!("{reviewer} asked for changes.", reviewer = first.reviewer).then(issue);
    let feedback = objections.map(|review| Feedback::Review {
        summary: review.summary.english(),
        findings: review.findings.clone(),
    });
    Some(Setback::rejection(FailureCode::ChangesRequested, message, feedback.collect()).blamed())
}

fn objects(review: &Review) -> bool {
    review.verdict == Verdict::Fail && !review.advisory && !findings::is_extra(review)
}

/// A pass that gave no verdict.
pub fn missing(pass: &Pass, reviewer: Text, why: Text) -> Review {
    Review {
        reviewer,
        lens: pass.lens,
        name: String::new(),
        verdict: Verdict::Inconclusive,
        advisory: pass.advisory,
        same_provider: false,
        degraded: false,
        summary: why,
        findings: Vec::new(),
        citations: Vec::new(),
    }
}

fn learn(step: &mut Step, lessons: Vec<String>) {
    let known = &mut step.run.header.lessons;
    for mut lesson in lessons {
        lesson.truncate(lesson.floor_char_boundary(LONGEST_LESSON));
        if known.len() < MOST_LESSONS && !known.contains(&lesson) {
            known.push(lesson);
        }
    }
}
