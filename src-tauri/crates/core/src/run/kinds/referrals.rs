//! What a task puts to the person: a contract to accept, tasks for the plan, or the findings that Fix-First may not
//! settle. The task gives up its slot meanwhile.

use nodgate_protocol::*;

use super::planning;
use super::planning::Drafting;
use crate::answers;
use crate::inbox::{Body, ItemChange};
use crate::run::gates::fix_first;
use crate::run::phase::Phase;
use crate::run::step::Step;
use crate::run::substeps::SubStep;
use crate::run::{Feedback, Run, TaskIndex, items, questions, substeps};
use crate::words::count;

#[derive(Debug, Clone)]
pub enum ReferralAnswer {
    /// The contract as the person edited it.
    Accept(Blueprint),
    /// The places of the findings to fix, or of the drafted tasks that were kept.
    Choose(Vec<u32>),
}

pub fn referral(run: &Run, at: TaskIndex) -> Option<&Referral> {
    run.tasks[at].referral.as_ref().filter(|_| run.tasks[at].awaits_answer())
}

pub fn refer(step: &mut Step, at: TaskIndex, referral: Referral) {
    let (r#type, line) = match &referral {
        Referral::Contract { .. } => (ItemType::ContractProposed, text!("Accept or edit what will be built")),
        Referral::Findings { findings, .. } => (
            ItemType::ReviewFindings,
            text!("Decide on {findings}", findings = count(findings.len(), "finding")),
        ),
        Referral::Draft { tasks } => {
            (ItemType::PlanDrafted, text!("Keep or discard {tasks}", tasks = count(tasks.len(), "task")))
        }
    };
    let title = step.run.tasks[at].spec.plan.title.clone();
    let item =
        items::open(step, r#type, Some(at), title, line.clone(), Body::Referral(Box::new(referral.clone())));
    step.tell(at, Tone::NeedsYou, |task| text!("Task {task} needs you ({item}). {line}."));
    let task = step.edit(at);
    task.question = Some(item);
    task.referral = Some(referral);
    task.substeps.push_front(SubStep::Person);
    step.move_to(at, Phase::Pending);
}

fn settle(step: &mut Step, at: TaskIndex, line: Text) {
    items::close_question(step, at, line);
    substeps::complete(step, at);
    step.edit(at).referral = None;
}

pub fn decide(step: &mut Step, item: &ItemId, answer: ReferralAnswer) -> Result<()> {
    let at = step.run.find(|task| task.question.as_ref() == Some(item));
    let at = at.ok_or_else(items::stale)?;
    let bad = |message: Text, hint| Err(Error::new(ErrorCode::BadUsage, message).hint(hint));
    let offered = match referral(step.run, at) {
        Some(Referral::Findings { findings, .. }) => findings.len(),
        Some(Referral::Draft { tasks }) => tasks.len(),
        _ => 0,
    };
    match (answer, referral(step.run, at)) {
        (ReferralAnswer::Accept(blueprint), Some(Referral::Contract { .. })) => {
            match answers::contract::vet(blueprint) {
                Ok(blueprint) => accept(step, at, blueprint),
                Err(why) => return bad(why, text!("Change that, then accept it.")),
            }
        }
        (ReferralAnswer::Choose(chosen), _) if offered > 0 => {
            if chosen.iter().any(|&place| place as usize >= offered) {
                return bad(text!("{item} lists only {offered}."), text!("Choose among those."));
            }
            choose_among(step, at, |place| chosen.contains(&place));
        }
        _ => return bad(text!("{item} does not ask for that."), text!("Approve or reject it.")),
    }
    Ok(())
}

/// Without words it is a yes to everything.
pub fn decide_in_words(step: &mut Step, at: TaskIndex, referral: Referral, text: &str) {
    let agrees = text.trim().is_empty();
    if !agrees {
        questions::hear(step, at, text.into());
    }
    match referral {
        Referral::Contract { blueprint, .. } if agrees => accept(step, at, blueprint),
        Referral::Draft { .. } if agrees => choose_among(step, at, |_| true),
        Referral::Findings { .. } => choose_among(step, at, |_| true),
        _ => {
            settle(step, at, text!("Sent back to the planner"));
            let task = step.edit(at);
            task.drafting = Drafting::Write;
            task.feedback = vec![Feedback::Person { note: text.to_owned(), comments: Vec::new() }];
        }
    }
}

fn accept(step: &mut Step, at: TaskIndex, blueprint: Blueprint) {
    let edited = match referral(step.run, at) {
        Some(Referral::Contract { blueprint: offered, challenge }) if *offered != blueprint => {
            Some(Referral::Contract { blueprint: blueprint.clone(), challenge: challenge.clone() })
        }
        _ => None,
    };
    if let Some(edited) = edited
        && let Some(id) = step.edit(at).question.take()
    {
        let line = text!("Accepted with your edits");
        let body = Body::Referral(Box::new(edited));
        step.out.items.push(ItemChange::Update { id, open: false, line, body: Some(body) });
    }
    settle(step, at, text!("Accepted"));
    planning::agree(step, at, blueprint);
}

pub fn choose_among(step: &mut Step, at: TaskIndex, chosen: impl Fn(u32) -> bool) {
    match referral(step.run, at).cloned() {
        Some(Referral::Findings { findings, mut fixes }) => {
            let (wanted, left): (Vec<_>, Vec<_>) =
                findings.into_iter().zip(0..).partition(|own| chosen(own.1));
            settle(step, at, text!("{count} to fix, {left} left", count = wanted.len(), left = left.len()));
            fixes.extend(wanted.into_iter().map(|own| own.0));
            step.edit(at).declined_findings.extend(left.into_iter().map(|own| own.0));
            if !fixes.is_empty() {
                fix_first::fix(step, at, fixes);
            }
        }
        Some(Referral::Draft { tasks }) if (0..tasks.len() as u32).any(&chosen) => {
            settle(step, at, text!("Added to the plan"));
            step.move_to(at, Phase::Done(None));
            step.tell(at, Tone::Good, |task| text!("Task {task} has become tasks in the plan."));
        }
        _ => {
            step.halt(at, Phase::Cancelled, text!("Discarded"));
            step.tell(at, Tone::Plain, |task| text!("Task {task} was discarded."));
        }
    }
}
