//! What the person decides. Each decision is checked in full before anything changes.

use nodgate_protocol::*;

use super::Outage;
use super::step::Step;
use super::task::{Feedback, Hold, Phase, Spent, Task};
use crate::words;

/// What an open item is about.
enum Subject {
    Consent,
    Proposal(usize),
    Question(usize),
    Worker(WorkerId),
    Fix,
    Budget,
    Trial,
    Commands,
}

impl Step<'_> {
    fn subject(&self, item: &ItemId) -> Result<Subject> {
        let run = &self.run;
        let is = |own: &Option<ItemId>| own.as_ref() == Some(item);
        let asked = Outage::Asked(item.clone());
        let of_task = |(at, task): (usize, &Task)| match () {
            () if is(&task.question) => Some(Subject::Question(at)),
            () if is(&task.item) && task.is_offered() => Some(Subject::Proposal(at)),
            () => None,
        };
        is(&run.head.consent_item)
            .then_some(Subject::Consent)
            .or(is(&run.head.bookends.fix).then_some(Subject::Fix))
            .or(is(&run.head.trial.item).then_some(Subject::Trial))
            .or(is(&run.head.suggestion.item).then_some(Subject::Commands))
            .or((run.budget_item() == Some(item)).then_some(Subject::Budget))
            .or_else(|| run.tasks.iter().enumerate().find_map(of_task))
            .or_else(|| {
                run.head.outages.iter().find(|out| *out.1 == asked).map(|out| Subject::Worker(out.0.clone()))
            })
            .ok_or_else(stale)
    }

    pub(super) fn grant(&mut self, item: &ItemId, grant: GrantId, answers: Answers) -> Result<()> {
        let Subject::Consent = self.subject(item)? else { return Err(stale()) };
        self.take_answers(answers)?;
        self.close_consent(t!("Allowed"));
        self.run.head.grant = Some(grant);
        Ok(())
    }

    pub(super) fn answer_item(&mut self, item: &ItemId, text: &str) -> Result<()> {
        match self.subject(item)? {
            Subject::Question(at) if self.run.tasks[at].awaits_answer() => self.note(at, text),
            _ => Err(Error::new(ErrorCode::BadUsage, t!("{item} is not a builder's question."))
                .hint(t!("Approve or reject it."))),
        }
    }

    pub(super) fn approve(&mut self, item: &ItemId, with_parents: bool, commit: CommitChoices) -> Result<()> {
        match self.subject(item)? {
            Subject::Consent | Subject::Commands => return Err(stale()),
            Subject::Trial => self.reset_trial(t!("Tried again")),
            Subject::Fix => self.close_fix(t!("Added")),
            Subject::Question(at) if self.run.tasks[at].awaits_answer() => self.answer(at, ""),
            Subject::Budget => self.allow_overrun(),
            Subject::Question(at) => self.try_again(at, None)?,
            Subject::Worker(worker) => {
                self.run.head.outages.remove(&worker);
                self.close(item.clone(), t!("Tried again"));
            }
            Subject::Proposal(at) => {
                self.ensure_can_land()?;
                let commit = checked_choices(commit)?;
                let mut queue = self.run.must_land_first(at);
                queue.retain(|&parent| self.run.awaits_decision(parent));
                if !queue.is_empty() && !with_parents {
                    let ids: Vec<_> = queue.iter().map(|&parent| self.run.tasks[parent].id()).collect();
                    let message =
                        t!("It builds on task {ids}, which must land first.", ids = words::list(&ids));
                    return Err(Error::new(ErrorCode::BuildsOnOthers, message).hint(t!(
                        "Approve them in order, or approve this one together with what it builds on."
                    )));
                }
                queue.extend([at].into_iter().filter(|&at| self.run.awaits_decision(at)));
                for approved in queue {
                    let choices = &mut self.edit(approved).commit_choices;
                    choices.skip_hooks = commit.skip_hooks;
                    if approved == at && commit.message.is_some() {
                        choices.message.clone_from(&commit.message);
                    }
                    self.queue_landing(approved);
                }
            }
        }
        Ok(())
    }

    pub(super) fn reject(&mut self, item: &ItemId) -> Result<()> {
        match self.subject(item)? {
            Subject::Consent => {
                self.close_consent(t!("Not allowed"));
                self.cancel()?;
            }
            Subject::Trial => self.cancel()?,
            Subject::Commands => self.close_suggestion(t!("Not used")),
            Subject::Budget => {
                self.close_budget(t!("Not allowed"));
                self.cancel()?;
            }
            Subject::Proposal(at) if !self.run.awaits_decision(at) => {
                return Err(Error::new(ErrorCode::Stale, t!("It was approved and is landing."))
                    .hint(t!("Undo it afterwards.")));
            }
            Subject::Proposal(at) => {
                self.show_proposal(at, ProposalState::Rejected);
                let task = self.edit(at);
                task.phase = Phase::Rejected;
                task.feedback =
                    vec![Feedback::note("The person rejected this change and asks for another try.")];
                self.tell(at, Tone::Bad, |task| t!("Task {task} was rejected."));
                self.unsettle_descendants(at, |task| t!("It builds on task {task}, which was rejected."));
            }
            Subject::Fix => self.close_fix(t!("Not added")),
            Subject::Question(at) if self.run.referral(at).is_some() => self.choose_among(at, |_| false),
            Subject::Question(at) if self.run.tasks[at].awaits_answer() => {
                self.give_up(at, FailureCategory::Rejection, t!("Its question was not answered."));
            }
            Subject::Question(at) if self.run.tasks[at].is_with_agents() => {
                self.give_up(at, FailureCategory::Worker, t!("No agent could review it."));
            }
            Subject::Question(at) => self.close_question(at, t!("Left blocked")),
            Subject::Worker(worker) => {
                self.run.head.outages.remove(&worker);
                self.close(item.clone(), t!("Given up"));
                let message = t!("{worker} could not be used.", worker = self.run.worker_name(&worker));
                for at in 0..self.run.tasks.len() {
                    if self.run.tasks[at].hold == Some(Hold::Outage(worker.clone())) {
                        self.give_up(at, FailureCategory::Account, &message);
                    }
                }
            }
        }
        Ok(())
    }

    /// Blocks a task without asking about it again.
    fn give_up(&mut self, at: usize, category: FailureCategory, message: &str) {
        self.halt(at, Phase::Blocked(Failure::new(category, "given_up", message)), t!("Given up"));
        self.tell(at, Tone::Bad, |task| t!("Task {task} is blocked. {message}"));
    }

    pub(super) fn approve_clear(&mut self, items: &[ItemId]) -> Result<()> {
        self.ensure_can_land()?;
        for at in self.run.graph.order.clone() {
            if self.run.tasks[at].item.as_ref().is_some_and(|item| items.contains(item))
                && self.run.is_clear(at)
            {
                self.queue_landing(at);
            }
        }
        Ok(())
    }

    pub(super) fn recheck(&mut self, item: &ItemId) -> Result<()> {
        self.ensure_not_cancelled()?;
        let at = match self.subject(item)? {
            Subject::Proposal(at) if self.run.awaits_decision(at) => at,
            _ => return Err(stale()),
        };
        if self.run.check_commands(at).is_empty() {
            let error = Error::new(ErrorCode::NothingToDo, t!("The project has no check to run."));
            return Err(error.hint(t!("Give it one in Settings.")));
        }
        let reason = t!("Its checks are run again.");
        self.halt(at, Phase::Checking(None), reason);
        self.unsettle_descendants(at, |task| t!("It builds on task {task}, which is being checked again."));
        self.edit(at).revision.iter_mut().for_each(|revision| revision.waiver = None);
        Ok(())
    }

    fn ensure_can_land(&self) -> Result<()> {
        let (why, hint) = match () {
            () if self.run.head.stopped => {
                (t!("The run is stopped, so nothing lands."), t!("Resume it, then try again."))
            }
            () if self.run.head.grant.is_none() => (
                t!("Landing runs the checks, and that needs your consent."),
                t!("Answer this run's consent request in the Inbox, then try again."),
            ),
            () => return Ok(()),
        };
        Err(Error::new(ErrorCode::NotLanded, why).hint(hint))
    }

    pub(super) fn ask_for_changes(
        &mut self,
        item: &ItemId,
        note: String,
        mut comments: Vec<Comment>,
    ) -> Result<()> {
        self.ensure_not_cancelled()?;
        let at = match self.subject(item)? {
            Subject::Proposal(at) if self.run.is_root(at) => {
                let error = Error::new(
                    ErrorCode::BadUsage,
                    t!("A combined result has no one builder to go back to."),
                );
                return Err(error.hint(t!(
                    "Reject it and run a changed task graph, or approve it and delegate the rest."
                )));
            }
            Subject::Proposal(at) if self.run.awaits_decision(at) => at,
            _ => return Err(stale()),
        };
        comments.retain(|comment| !comment.text.trim().is_empty());
        if note.trim().is_empty() && comments.is_empty() {
            return Err(Error::new(ErrorCode::BadUsage, t!("There is nothing to send."))
                .hint(t!("Say what should change.")));
        }
        self.halt(at, Phase::Pending, t!("You asked for changes."));
        self.unsettle_descendants(at, |task| t!("It builds on task {task}, which is being changed."));
        // Reviewers read it too, or they would take the change for something unasked.
        let remarks: String =
            comments.iter().map(|comment| format!("\n{}: {}", comment.path, comment.text)).collect();
        let name = self.run.name(at);
        self.say(at, t!("You"), &name, &(note.clone() + &remarks));
        let task = self.edit(at);
        (task.feedback, task.spent) = (vec![Feedback::Person { note, comments }], Spent::default());
        task.brought_back = true;
        self.tell(at, Tone::Plain, |task| t!("Task {task} goes back with your comments."));
        Ok(())
    }

    pub(super) fn undo(
        &mut self,
        item: &ItemId,
        with_dependants: bool,
        choices: CommitChoices,
    ) -> Result<()> {
        let at = self.run.tasks.iter().position(|task| task.item.as_ref() == Some(item));
        let at =
            at.filter(|&at| !self.run.tasks[at].is_done() || self.run.has_landed(at)).ok_or_else(stale)?;
        match self.run.tasks[at].phase.clone() {
            Phase::Rejected | Phase::Undone => {
                self.ensure_not_cancelled()?;
                self.try_again(at, None)?;
                let task = self.edit(at);
                task.feedback.clear();
                task.brought_back = true;
            }
            Phase::Done(commit) => {
                self.ensure_can_land()?;
                if self.run.landed_patch(at).is_none() {
                    let message = t!("It changed nothing in the project, so there is nothing to undo.");
                    return Err(Error::new(ErrorCode::NothingToDo, message)
                        .hint(t!("To take out what was there already, add a task to the plan.")));
                }
                let children = self.run.descendants(at);
                if self.run.head.queue.iter().any(|queued| children.contains(queued)) {
                    let error = Error::new(ErrorCode::Stale, t!("A change that builds on it is landing."));
                    return Err(error.hint(t!("Try again in a moment.")));
                }
                let landed = self.run.undone_with(at);
                if !landed.is_empty() && !with_dependants {
                    let ids: Vec<_> = landed.iter().rev().map(|&child| self.run.tasks[child].id()).collect();
                    let message = t!("Task {ids} landed on top of it.", ids = words::list(&ids));
                    return Err(Error::new(ErrorCode::HasDependants, message)
                        .hint(t!("Undo them together, or the later ones first.")));
                }
                let choices = checked_choices(choices)?;
                self.edit(at).undo_choices = choices;
                self.enqueue(at, Phase::Undoing { commit, job: None }, ProposalState::Undoing);
            }
            _ => {
                return Err(Error::new(ErrorCode::Stale, t!("There is no decision on it to take back."))
                    .hint(t!("Approve or reject it.")));
            }
        }
        Ok(())
    }
}

/// A message reads the same however its lines were ended.
fn checked_choices(mut choices: CommitChoices) -> Result<CommitChoices> {
    choices.message =
        choices.message.map(|text| text.lines().collect::<Vec<_>>().join("\n").trim().to_owned());
    if choices.message.as_ref().is_some_and(String::is_empty) {
        let error = Error::new(ErrorCode::BadUsage, t!("A commit needs a message."));
        return Err(error.hint(t!("Write one, or keep the one that was proposed.")));
    }
    Ok(choices)
}

pub(super) fn stale() -> Error {
    Error::new(ErrorCode::Stale, t!("That was already decided, or a newer item replaced it."))
        .hint(t!("Look at the Inbox for what is open now."))
}
