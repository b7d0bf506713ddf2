//! Decisions on the items in the Inbox.

use nodgate_protocol::*;

use super::{opening, steering};
use crate::run::attempt::Counters;
use crate::run::items::stale;
use crate::run::kinds::{integrate, referrals};
use crate::run::landing::{clashes, queue};
use crate::run::outages::{self, Outage};
use crate::run::phase::{GateWork, Hold, Phase};
use crate::run::step::Step;
use crate::run::{
    Feedback, Snapshot, TaskIndex, alternatives, budget, final_check, gates, items, kinds, proposals,
    pull_requests, questions, suggestion, trial,
};
use crate::words;

/// What an open item is about.
enum Subject {
    Consent,
    Proposal(TaskIndex),
    Question(TaskIndex),
    Worker(WorkerId),
    Fix,
    Budget,
    Trial,
    Commands,
}

fn subject(step: &Step, item: &ItemId) -> Result<Subject> {
    let run = &step.run;
    let is = |own: &Option<ItemId>| own.as_ref() == Some(item);
    let asked = Outage::Asked(item.clone());
    let question = || run.find(|task| is(&task.question)).map(Subject::Question);
    let proposal = || run.find(|task| is(&task.item) && task.is_offered()).map(Subject::Proposal);
    is(&run.header.consent_item)
        .then_some(Subject::Consent)
        .or(is(&run.header.final_check.fix_item).then_some(Subject::Fix))
        .or(is(&run.header.trial.item).then_some(Subject::Trial))
        .or(is(&run.header.suggestion.item).then_some(Subject::Commands))
        .or((budget::item(run) == Some(item)).then_some(Subject::Budget))
        .or_else(question)
        .or_else(proposal)
        .or_else(|| {
            run.header.outages.iter().find(|out| *out.1 == asked).map(|out| Subject::Worker(out.0.clone()))
        })
        .ok_or_else(stale)
}

pub fn grant(step: &mut Step, item: &ItemId, grant: GrantId, answers: Answers) -> Result<()> {
    let Subject::Consent = subject(step, item)? else { return Err(stale()) };
    opening::take_answers(step, answers)?;
    items::close_consent(step, text!("Allowed"));
    outages::take_grant(step, grant);
    Ok(())
}

pub fn answer_item(step: &mut Step, item: &ItemId, text: &str) -> Result<()> {
    match subject(step, item)? {
        Subject::Question(at) if step.run.tasks[at].awaits_answer() => questions::note(step, at, text),
        _ => Err(Error::new(ErrorCode::BadUsage, text!("{item} is not a builder's question."))
            .hint(text!("Approve or reject it."))),
    }
}

pub fn approve(step: &mut Step, item: &ItemId, with_parents: bool, commit: CommitChoices) -> Result<()> {
    match subject(step, item)? {
        Subject::Consent | Subject::Commands => return Err(stale()),
        Subject::Trial => trial::reset(step, text!("Tried again")),
        Subject::Fix => final_check::close_fix(step, text!("Added")),
        Subject::Question(at) if step.run.tasks[at].is_published() => pull_requests::fix(step, at)?,
        Subject::Question(at) if step.run.tasks[at].awaits_answer() => questions::answer(step, at, ""),
        Subject::Budget => budget::allow_overrun(step),
        Subject::Question(at) => steering::try_again(step, at, None)?,
        Subject::Worker(worker) => {
            step.run.header.outages.remove(&worker);
            items::close(step, item.clone(), text!("Tried again"));
        }
        Subject::Proposal(at) => {
            ensure_can_land(step)?;
            let commit = checked_choices(commit)?;
            let mut queue = queue::must_land_first(step.run, at);
            queue.retain(|&parent| proposals::awaits_decision(step.run, parent));
            if !queue.is_empty() && !with_parents {
                let ids: Vec<_> = queue.iter().map(|&parent| step.run.tasks[parent].id()).collect();
                let message =
                    text!("It builds on task {ids}, which must land first.", ids = words::list(&ids));
                return Err(Error::new(ErrorCode::BuildsOnOthers, message).hint(text!(
                    "Approve them in order, or approve this one together with what it builds on."
                )));
            }
            let at = alternatives::adopt(step, at);
            queue.extend([at].into_iter().filter(|&at| proposals::awaits_decision(step.run, at)));
            for approved in queue {
                let choices = &mut step.edit(approved).commit_choices;
                choices.skip_hooks = commit.skip_hooks;
                if approved == at && commit.message.is_some() {
                    choices.message.clone_from(&commit.message);
                }
                queue::queue_landing(step, approved);
            }
        }
    }
    Ok(())
}

pub fn reject(step: &mut Step, item: &ItemId) -> Result<()> {
    match subject(step, item)? {
        Subject::Consent => {
            items::close_consent(step, text!("Not allowed"));
            steering::cancel(step)?;
        }
        Subject::Trial => steering::cancel(step)?,
        Subject::Commands => suggestion::close(step, text!("Not used")),
        Subject::Budget => {
            budget::close(step, text!("Not allowed"));
            steering::cancel(step)?;
        }
        Subject::Proposal(at) if step.run.tasks[at].is_published() => {
            return Err(Error::new(ErrorCode::Stale, text!("It is in a pull request already."))
                .hint(text!("Close that on its site.")));
        }
        Subject::Proposal(at) if !proposals::awaits_decision(step.run, at) => {
            return Err(Error::new(ErrorCode::Stale, text!("It was approved and is landing."))
                .hint(text!("Undo it afterwards.")));
        }
        Subject::Proposal(at) => {
            proposals::show(step, at, ProposalState::Rejected);
            step.move_to(at, Phase::Rejected);
            step.edit(at).feedback =
                vec![Feedback::note("The person rejected this change and asks for another try.")];
            step.tell(at, Tone::Bad, |task| text!("Task {task} was rejected."));
            clashes::unsettle_descendants(step, at, |task| {
                text!("It builds on task {task}, which was rejected.")
            });
        }
        Subject::Fix => final_check::close_fix(step, text!("Not added")),
        Subject::Question(at) if step.run.tasks[at].is_published() => pull_requests::leave(step, at),
        Subject::Question(at) if referrals::referral(step.run, at).is_some() => {
            referrals::choose_among(step, at, |_| false)
        }
        Subject::Question(at) if step.run.tasks[at].awaits_answer() => {
            give_up(step, at, FailureCategory::Rejection, text!("Its question was not answered."));
        }
        Subject::Question(at) if step.run.tasks[at].is_with_agents() => {
            give_up(step, at, FailureCategory::Worker, text!("No agent could review it."));
        }
        Subject::Question(at) => items::close_question(step, at, text!("Left blocked")),
        Subject::Worker(worker) => {
            step.run.header.outages.remove(&worker);
            items::close(step, item.clone(), text!("Given up"));
            let message = text!("{worker} could not be used.", worker = step.run.worker_name(&worker));
            for at in step.run.indices() {
                if step.run.tasks[at].hold == Some(Hold::Outage(worker.clone())) {
                    give_up(step, at, FailureCategory::Account, message.clone());
                }
            }
        }
    }
    Ok(())
}

/// Blocks a task without asking about it again.
fn give_up(step: &mut Step, at: TaskIndex, category: FailureCategory, message: Text) {
    step.halt(at, Phase::Blocked(Failure::new(category, FailureCode::GivenUp, &message)), text!("Given up"));
    step.tell(at, Tone::Bad, |task| text!("Task {task} is blocked. {message}"));
}

pub fn approve_clear(step: &mut Step, items: &[ItemId]) -> Result<()> {
    ensure_can_land(step)?;
    for at in step.run.dependencies.order.clone() {
        if step.run.tasks[at].item.as_ref().is_some_and(|item| items.contains(item))
            && queue::is_clear(step.run, at)
        {
            queue::queue_landing(step, at);
        }
    }
    Ok(())
}

pub fn recheck(step: &mut Step, item: &ItemId) -> Result<()> {
    steering::ensure_not_cancelled(step)?;
    let at = match subject(step, item)? {
        Subject::Proposal(at) if proposals::awaits_decision(step.run, at) => at,
        _ => return Err(stale()),
    };
    let Some(gate) = gates::command_gate(step.run, at) else {
        let error = Error::new(ErrorCode::NothingToDo, text!("The project has no check to run."));
        return Err(error.hint(text!("Give it one in Settings.")));
    };
    let reason = text!("Its checks are run again.");
    step.halt(at, Phase::AtGate { gate, work: GateWork::Job(None) }, reason);
    step.edit(at).attempt.doubts.clear();
    clashes::unsettle_descendants(step, at, |task| {
        text!("It builds on task {task}, which is being checked again.")
    });
    step.edit(at).attempt.revision.iter_mut().for_each(|revision| revision.waiver = None);
    Ok(())
}

pub fn ensure_can_land(step: &Step) -> Result<()> {
    let (why, hint) = if step.run.header.stopped {
        (text!("The run is stopped, so nothing lands."), text!("Resume it, then try again."))
    } else if step.run.header.grant.is_none() {
        (
            text!("Landing runs the checks, and that needs your consent."),
            text!("Answer this run's consent request in the Inbox, then try again."),
        )
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorCode::NotLanded, why).hint(hint))
}

/// The task of a proposal that can still get a new version.
fn revisable(step: &Step, item: &ItemId) -> Result<TaskIndex> {
    steering::ensure_not_cancelled(step)?;
    match subject(step, item)? {
        Subject::Proposal(at) if integrate::is_combined(step.run, at) => {
            let error =
                Error::new(ErrorCode::BadUsage, text!("A combined result has no one builder to go back to."));
            Err(error
                .hint(text!("Reject it and run a changed task graph, or approve it and delegate the rest.")))
        }
        Subject::Proposal(at) if proposals::awaits_decision(step.run, at) => Ok(at),
        _ => Err(stale()),
    }
}

/// The person's edits to `paths` are a new version, which passes every gate again.
pub fn take_edits(step: &mut Step, item: &ItemId, snapshot: Snapshot, paths: &[String]) -> Result<()> {
    let at = revisable(step, item)?;
    step.halt(at, Phase::Pending, text!("You edited it."));
    clashes::unsettle_descendants(step, at, |task| {
        text!("It builds on task {task}, which is being changed.")
    });
    questions::hear(
        step,
        at,
        text!("I edited {paths} myself. Keep what I meant.", paths = words::list(paths)),
    );
    let task = step.edit(at);
    task.round += 1;
    task.counters = Counters::default();
    task.brought_back = true;
    step.tell(at, Tone::Plain, |task| text!("Task {task} is checked again, with your edits."));
    kinds::take_replay(step, at, snapshot, false);
    Ok(())
}

pub fn ask_for_changes(
    step: &mut Step,
    item: &ItemId,
    note: String,
    mut comments: Vec<Comment>,
) -> Result<()> {
    let at = revisable(step, item)?;
    comments.retain(|comment| !comment.text.trim().is_empty());
    if note.trim().is_empty() && comments.is_empty() {
        return Err(Error::new(ErrorCode::BadUsage, text!("There is nothing to send."))
            .hint(text!("Say what should change.")));
    }
    step.halt(at, Phase::Pending, text!("You asked for changes."));
    clashes::unsettle_descendants(step, at, |task| {
        text!("It builds on task {task}, which is being changed.")
    });
    // Reviewers read it too, or they would take the change for something unasked.
    let remarks: String =
        comments.iter().map(|comment| format!("\n{}: {}", comment.path, comment.text)).collect();
    questions::hear(step, at, (note.clone() + &remarks).into());
    let task = step.edit(at);
    task.feedback = vec![Feedback::Person { note, comments }];
    task.counters = Counters::default();
    task.brought_back = true;
    step.tell(at, Tone::Plain, |task| text!("Task {task} goes back with your comments."));
    Ok(())
}

/// A message reads the same however its lines were ended.
pub fn checked_choices(mut choices: CommitChoices) -> Result<CommitChoices> {
    choices.message =
        choices.message.map(|text| text.lines().collect::<Vec<_>>().join("\n").trim().to_owned());
    if choices.message.as_ref().is_some_and(String::is_empty) {
        let error = Error::new(ErrorCode::BadUsage, text!("A commit needs a message."));
        return Err(error.hint(text!("Write one, or keep the one that was proposed.")));
    }
    Ok(choices)
}
