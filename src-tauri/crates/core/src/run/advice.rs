//! The advisor. It is asked before a risky task, after the same failure twice, on a plateau and when a builder wants
//! it: once for each trigger, and a few times for each task.

use nodgate_protocol::*;

use super::step::Step;
use super::substeps::SubStep;
use super::{Feedback, Purpose, TaskIndex, questions, retry, staffing, substeps};
use crate::answers::{Advice, Decision};
use crate::plateau;
use crate::plateau::Trend;

#[derive(Debug, Clone, PartialEq)]
pub struct Consult {
    pub question: String,
    /// The builder asked, so someone must answer.
    pub requested: bool,
    /// The task has no tries left. The advice is for the person, and for a retry.
    pub then_block: Option<Failure>,
}

/// Lines up the advisor unless there is none, or it has had this trigger or its fill. Returns whether it did.
pub fn consult(step: &mut Step, at: TaskIndex, trigger: String, consult: Consult) -> bool {
    let task = &step.run.tasks[at];
    let available =
        !staffing::candidates(step.run, at, &Purpose::Advise { question: String::new() }).is_empty();
    let due = available
        && !task.triggers.contains(&trigger)
        && task.triggers.len() < step.run.pipeline(at).retry.consults as usize;
    if due {
        let task = step.edit(at);
        task.triggers.push(trigger);
        task.substeps.push_back(SubStep::Advice(consult));
    }
    due
}

pub fn consult_on_risk(step: &mut Step, at: TaskIndex, risks: &[SprintRisk]) {
    let why = |risk: &SprintRisk| match risk {
        SprintRisk::NeedsSpike => Some("The way to do it is not known yet."),
        SprintRisk::SecuritySensitive => Some("It bears on security."),
        SprintRisk::StateMigration => Some("It changes stored state."),
        SprintRisk::AdvisorRequired => Some("The plan asks for advice on it."),
        SprintRisk::UxRegression => None,
    };
    let reasons: Vec<_> = risks.iter().filter_map(why).collect();
    if !reasons.is_empty() {
        let question =
            format!("The task has not started. {} How should it be done safely?", reasons.join(" "));
        consult(step, at, "risk".to_owned(), Consult { question, requested: false, then_block: None });
    }
}

/// Looks at a setback beside the earlier ones. `last_try` is how the task fails if it has no tries
/// left; it is returned unless the advisor is to be heard first.
pub fn weigh_setback(step: &mut Step, at: TaskIndex, last_try: Option<Failure>) -> Option<Failure> {
    let task = step.edit(at);
    let mut words = String::new();
    let mut findings = Vec::new();
    let mut reviewed = false;
    for feedback in &task.feedback {
        match feedback {
            Feedback::Check { command, output } => words += &format!("{command} {output}"),
            Feedback::Note { text } => words += text,
            Feedback::Review { findings: found, summary } => {
                reviewed = true;
                words.extend(found.is_empty().then_some(summary.as_str()));
                words.extend(found.iter().map(|finding| finding.issue.as_str()));
                findings.extend(found);
            }
            Feedback::Person { .. } => {}
        }
    }
    let trend = if reviewed { task.setbacks.add(findings.into_iter()) } else { Trend::Moving };
    let signature = plateau::signature(&words);
    let repeats = task.last_failure.replace(signature.clone()) == Some(signature.clone());
    let advised_to_pivot = task.triggers.iter().any(|trigger| trigger == "plateau");

    let ask =
        |question: &str, then_block| Consult { question: question.to_owned(), requested: false, then_block };
    match trend {
        Trend::Plateau if advised_to_pivot => {
            let message = text!("Even after advice, the reviews keep finding the same.");
            return last_try.or(Some(
                Failure::new(FailureCategory::Rejection, FailureCode::Plateau, message)
                    .hint(retry::default_hint()),
            ));
        }
        Trend::Plateau => {
            step.tell(at, Tone::Bad, |task| {
                text!("Task {task} is on a plateau: three reviews found the same.")
            });
            let question = "Three reviews in a row found the same. What other approach should it take?";
            let consults = consult(step, at, "plateau".to_owned(), ask(question, last_try.clone()));
            return last_try.filter(|_| !consults);
        }
        Trend::Near => step.tell(at, Tone::Bad, |task| {
            text!("Task {task} is close to a plateau: two reviews found the same.")
        }),
        Trend::Moving => {}
    }
    if repeats && last_try.is_none() {
        consult(step, at, signature, ask("It has failed the same way twice. What is it missing?", None));
    }
    last_try
}

pub fn take(step: &mut Step, at: TaskIndex, job: &JobId, consult: Consult, advice: Advice) {
    substeps::complete(step, at);
    let (note, told): (_, fn(&TaskId, &str) -> Text) = match advice.decision {
        Decision::Plan => (text!("Advised a plan"), |task, summary| {
            text!("Task {task} got a plan from the advisor. {summary}")
        }),
        Decision::Correction => (text!("Advised a correction"), |task, summary| {
            text!("Task {task} got a correction from the advisor. {summary}")
        }),
        Decision::Stop => (text!("Advised a stop"), |task, summary| {
            text!("Task {task} got a stop from the advisor. {summary}")
        }),
    };
    step.end_job(at, job, true, note);
    step.tell(at, Tone::Plain, |task| told(task, &advice.summary));
    let steps: String = advice.instructions.iter().map(|step| format!("\n- {step}")).collect();
    let task = questions::task_name(step.run, at);
    questions::say(step, at, text!("Advisor"), &task, (advice.summary.clone() + &steps).into());
    if advice.decision == Decision::Stop {
        let message = text!("The advisor says to stop. {summary}", summary = advice.summary);
        retry::block(
            step,
            at,
            Failure::new(FailureCategory::Rejection, FailureCode::AdvisedToStop, message)
                .hint(retry::default_hint()),
        );
    } else if let Some(failure) = consult.then_block {
        retry::block(
            step,
            at,
            failure.hint(text!(
                "The advisor suggests: {summary} Try again to use that.",
                summary = advice.summary
            )),
        );
    }
}

pub fn go_without(step: &mut Step, at: TaskIndex, consult: Consult, why: &Text) {
    step.tell(at, Tone::Bad, |task| text!("Task {task} got no advice. {why}"));
    if let Some(failure) = consult.then_block {
        retry::block(step, at, failure);
    } else if consult.requested {
        questions::ask_person(step, at, ItemType::TaskQuestion, consult.question.into());
    }
}
