//! What is said about a task: a builder's questions, and the person's answers and notes.

use nodgate_protocol::*;

use super::advice::Consult;
use super::gates::doubts;
use super::kinds::{ask, referrals};
use super::phase::Phase;
use super::step::Step;
use super::substeps::SubStep;
use super::{Run, TaskIndex, TaskKind, advice, items, retry, substeps, withheld};
use crate::answers::Asked;
use crate::inbox::Body;
use crate::plateau;

/// How often one task may ask its teammates. After that its questions go to the person.
const TEAMMATE_QUESTIONS: u32 = 3;

const LONGEST_MESSAGE: usize = 20_000;

/// As it is called in messages.
pub fn task_name(run: &Run, at: TaskIndex) -> Text {
    text!("Task {task}", task = run.tasks[at].id())
}

/// Logs a message with task `at`, where its agents will read it.
pub fn say(step: &mut Step, at: TaskIndex, from: impl Into<Text>, to: impl Into<Text>, text: Text) {
    let text = text.trimmed_to(LONGEST_MESSAGE);
    let message = Message { at: step.now, from: from.into(), to: to.into(), by_person: false, text };
    step.edit(at).messages.push(message);
}

/// Logs what the person says to a task.
pub fn hear(step: &mut Step, at: TaskIndex, text: Text) {
    say(step, at, text!("You"), task_name(step.run, at), text);
    step.edit(at).messages.last_mut().into_iter().for_each(|message| message.by_person = true);
}

/// The builder ended its turn with a question. Whatever no agent can answer goes to the person.
pub fn route(step: &mut Step, at: TaskIndex, job: &JobId, Asked { whom, question, trigger }: Asked) {
    let trigger = trigger.unwrap_or_else(|| plateau::signature(&question));
    if whom == Asked::ADVISOR && step.run.tasks[at].triggers.contains(&trigger) {
        let message = text!("It asked again for advice that it has had.");
        return retry::fail_answer(
            step,
            at,
            job,
            Failure::new(FailureCategory::Worker, FailureCode::AskedAgain, message),
        );
    }
    step.end_job(at, job, true, text!("Asked a question"));
    let feedback = step.run.tasks[at].feedback.clone();
    if withheld::excuses(step, at, &feedback) {
        return;
    }
    step.edit(at).unread = true;
    let asker = task_name(step.run, at);
    let id = whom.trim_start_matches("Task ").trim_start_matches("task ");
    let teammate = step.run.index_of(&id.into()).filter(|&to| to != at);
    let consult = Consult { question: question.clone(), requested: true, then_block: None };
    match teammate.filter(|_| step.run.tasks[at].counters.questions < TEAMMATE_QUESTIONS) {
        Some(to) => {
            let teammate = task_name(step.run, to);
            say(step, at, &asker, &teammate, question.as_str().into());
            let task = step.edit(at);
            task.counters.questions += 1;
            task.substeps.push_back(SubStep::Teammate { to, question });
        }
        None if whom == Asked::ADVISOR && advice::consult(step, at, trigger, consult) => {
            say(step, at, &asker, text!("Advisor"), question.into())
        }
        None => ask_person(step, at, ItemType::TaskQuestion, question.into()),
    }
}

/// The task is not proposed before its builder has heard the note.
pub fn note(step: &mut Step, at: TaskIndex, text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::new(ErrorCode::BadUsage, text!("The note is empty."))
            .hint(text!("Say what the builder should know.")));
    }
    if step.run.tasks[at].awaits_answer() {
        answer(step, at, text);
        return Ok(());
    }
    hear(step, at, text.into());
    let task = step.edit(at);
    task.unread = true;
    if matches!(task.state(), TaskState::Checking | TaskState::Reviewing) {
        step.halt(at, Phase::Working(None), text!("You sent a note."));
    }
    Ok(())
}

pub fn ask_person(step: &mut Step, at: TaskIndex, r#type: ItemType, question: Text) {
    let asker = task_name(step.run, at);
    say(step, at, asker, text!("You"), question.clone());
    step.tell(at, Tone::NeedsYou, |task| text!("Task {task} has a question for you. {question}"));
    let title = step.run.tasks[at].spec.plan.title.clone();
    let item = items::open(step, r#type, Some(at), title, question.clone(), Body::Question(question));
    let task = step.edit(at);
    task.substeps.push_front(SubStep::Person);
    task.question = Some(item);
}

/// Without words, the builder is told to decide for itself.
pub fn answer(step: &mut Step, at: TaskIndex, text: &str) {
    if let Some(referral) = referrals::referral(step.run, at).cloned() {
        return referrals::decide_in_words(step, at, referral, text);
    }
    let text = text.trim();
    let said =
        if text.is_empty() { text!("Decide that yourself, and say what you chose.") } else { text.into() };
    hear(step, at, said);
    items::close_question(step, at, text!("Answered"));
    substeps::complete(step, at);
    if matches!(step.run.pipeline(at).kind, TaskKind::Ask { .. }) {
        ask::hear(step, at, text);
    } else if step.run.tasks[at].attempt.awaits_acceptance {
        doubts::hear(step, at, text);
    }
}
