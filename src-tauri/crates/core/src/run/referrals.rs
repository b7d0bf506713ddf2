//! What a contract run puts to the person: a contract to accept, tasks for the plan, or the findings that
//! Fix-First may not settle. The task gives up its slot meanwhile.

use nodgate_protocol::*;

use super::errands::Errand;
use super::planning::Drafting;
use super::step::Step;
use super::task::{Feedback, Phase};
use super::{Body, ItemChange, Run};
use crate::contract::findings::{self, Sorted};
use crate::contract::reading;
use crate::words::count;

/// Rounds of small fixes cost no attempt, so they have a limit of their own.
const FIX_ROUNDS: u32 = 2;

#[derive(Debug, Clone)]
pub enum Ruling {
    /// The contract as the person edited it.
    Accept(Blueprint),
    /// The places of the findings to fix, or of the drafted tasks that were kept.
    Choose(Vec<u32>),
}

impl Run {
    pub(super) fn referral(&self, at: usize) -> Option<&Referral> {
        self.tasks[at].course.referral.as_ref().filter(|_| self.tasks[at].awaits_answer())
    }
}

impl Step<'_> {
    pub(super) fn refer(&mut self, at: usize, referral: Referral) {
        let (r#type, line) = match &referral {
            Referral::Contract { .. } => ("contract.proposed", t!("Accept or edit the contract").to_owned()),
            Referral::Findings { findings, .. } => {
                ("review.findings", t!("Decide on {findings}", findings = count(findings.len(), "finding")))
            }
            Referral::Draft { tasks } => {
                ("plan.drafted", t!("Keep or discard {tasks}", tasks = count(tasks.len(), "task")))
            }
        };
        let title = self.run.tasks[at].spec.plan.title.clone();
        let item =
            self.open(r#type, Some(at), title, line.clone(), Body::Referral(Box::new(referral.clone())));
        self.tell(at, Tone::NeedsYou, |task| t!("Task {task} needs you ({item}). {line}."));
        let task = self.edit(at);
        (task.question, task.course.referral, task.phase) = (Some(item), Some(referral), Phase::Pending);
        task.errands.push_front(Errand::Person);
    }

    fn settle_referral(&mut self, at: usize, line: &str) {
        self.close_question(at, line);
        self.tick_off(at);
        self.edit(at).course.referral = None;
    }

    pub(super) fn rule(&mut self, item: &ItemId, ruling: Ruling) -> Result<()> {
        let at = self.run.tasks.iter().position(|task| task.question.as_ref() == Some(item));
        let at = at.ok_or_else(super::decisions::stale)?;
        let bad = |message: String, hint| Err(Error::new(ErrorCode::BadUsage, message).hint(hint));
        let offered = match self.run.referral(at) {
            Some(Referral::Findings { findings, .. }) => findings.len(),
            Some(Referral::Draft { tasks }) => tasks.len(),
            _ => 0,
        };
        match (ruling, self.run.referral(at)) {
            (Ruling::Accept(blueprint), Some(Referral::Contract { .. })) => match reading::vet(blueprint) {
                Ok(blueprint) => self.accept(at, blueprint),
                Err(why) => return bad(why, t!("Change that, then accept it.")),
            },
            (Ruling::Choose(chosen), _) if offered > 0 => {
                if chosen.iter().any(|&place| place as usize >= offered) {
                    return bad(t!("{item} lists only {offered}."), t!("Choose among those."));
                }
                self.choose_among(at, |place| chosen.contains(&place));
            }
            _ => return bad(t!("{item} does not ask for that."), t!("Approve or reject it.")),
        }
        Ok(())
    }

    /// Without words it is a yes to everything. Returns whether the task had a referral.
    pub(super) fn rule_in_words(&mut self, at: usize, text: &str) -> bool {
        let Some(referral) = self.run.referral(at).cloned() else { return false };
        let (name, agrees) = (self.run.name(at), text.trim().is_empty());
        if !agrees {
            self.say(at, t!("You"), &name, text);
        }
        match referral {
            Referral::Contract { blueprint, .. } if agrees => self.accept(at, blueprint),
            Referral::Draft { .. } if agrees => self.choose_among(at, |_| true),
            Referral::Findings { .. } => self.choose_among(at, |_| true),
            _ => {
                self.settle_referral(at, t!("Sent back to the planner"));
                let task = self.edit(at);
                task.course.drafting = Drafting::Write;
                task.feedback = vec![Feedback::Person { note: text.to_owned(), comments: Vec::new() }];
            }
        }
        true
    }

    fn accept(&mut self, at: usize, blueprint: Blueprint) {
        let edited = match self.run.referral(at) {
            Some(Referral::Contract { blueprint: offered, challenge }) if *offered != blueprint => {
                Some(Referral::Contract { blueprint: blueprint.clone(), challenge: challenge.clone() })
            }
            _ => None,
        };
        if let Some(edited) = edited
            && let Some(id) = self.edit(at).question.take()
        {
            let (line, body) = (t!("Accepted with your edits").to_owned(), Body::Referral(Box::new(edited)));
            self.out.items.push(ItemChange::Update { id, open: false, line, body: Some(body) });
        }
        self.settle_referral(at, t!("Accepted"));
        self.agree(at, blueprint);
    }

    pub(super) fn choose_among(&mut self, at: usize, chosen: impl Fn(u32) -> bool) {
        match self.run.referral(at).cloned() {
            Some(Referral::Findings { findings, mut fixes }) => {
                let (wanted, left): (Vec<_>, Vec<_>) =
                    findings.into_iter().zip(0..).partition(|own| chosen(own.1));
                self.settle_referral(
                    at,
                    &t!("{count} to fix, {left} left", count = wanted.len(), left = left.len()),
                );
                fixes.extend(wanted.into_iter().map(|own| own.0));
                self.edit(at).course.left.extend(left.into_iter().map(|own| own.0));
                if !fixes.is_empty() {
                    self.fix(at, fixes);
                }
            }
            Some(Referral::Draft { tasks }) if (0..tasks.len() as u32).any(&chosen) => {
                self.settle_referral(at, t!("Added to the plan"));
                self.edit(at).phase = Phase::Done(None);
                self.tell(at, Tone::Good, |task| t!("Task {task} has become tasks in the plan."));
            }
            _ => {
                self.halt(at, Phase::Cancelled, t!("Discarded"));
                self.tell(at, Tone::Plain, |task| t!("Task {task} was discarded."));
            }
        }
    }

    /// For a revision that no gate objects to. Returns whether its findings keep it from being offered.
    pub(super) fn fix_first(&mut self, at: usize) -> bool {
        let task = &self.run.tasks[at];
        let Some(revision) = &task.revision else { return false };
        let changed: Vec<_> = revision.snapshot.files.iter().map(|file| file.path.as_str()).collect();
        let Sorted { fixes, asks } = findings::sort(
            &revision.reviews,
            &changed,
            &task.course.left,
            task.course.fix_rounds < FIX_ROUNDS,
        );
        if !asks.is_empty() {
            self.refer(at, Referral::Findings { findings: asks, fixes });
        } else if !fixes.is_empty() {
            self.fix(at, fixes);
            self.edit(at).phase = Phase::Working(None);
        } else {
            return false;
        }
        true
    }

    fn fix(&mut self, at: usize, findings: Vec<Finding>) {
        self.tell(at, Tone::Plain, |task| {
            t!("Task {task} goes back to fix {findings}.", findings = count(findings.len(), "finding"))
        });
        let task = self.edit(at);
        task.course.fix_rounds += 1;
        task.next_round().fixes.clone_from(&findings);
        task.feedback =
            vec![Feedback::Review { summary: "Fix these, and nothing else.".to_owned(), findings }];
    }
}
