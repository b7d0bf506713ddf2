//! A run that would pass a budget starts no more turns until the person answers. Turns that are under way,
//! checks and landings go on.

use nodgate_protocol::*;

use super::phase::Hold;
use super::step::Step;
use super::{Run, items};
use crate::budget::{Allowed, Overrun};
use crate::inbox::Body;

#[derive(Debug, Clone)]
pub enum BudgetEvent {
    Over(Overrun),
    BudgetsChanged,
    /// A turn waits until its provider has fewer than the cap.
    Queued {
        task: TaskId,
        provider: String,
    },
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct BudgetState {
    pub(crate) asked: Option<(ItemId, Overrun)>,
    pub(crate) allowed: Allowed,
}

impl Run {
    pub fn allowed_spending(&self) -> &Allowed {
        &self.header.budget.allowed
    }
}

pub fn item(run: &Run) -> Option<&ItemId> {
    run.header.budget.asked.as_ref().map(|(item, _)| item)
}

pub fn ensure_within_budget(run: &Run) -> Result<(), Hold> {
    item(run).map_or(Ok(()), |_| Err(Hold::Budget))
}

pub fn apply(step: &mut Step, event: BudgetEvent) {
    match event {
        BudgetEvent::Over(_) if item(step.run).is_some() || step.run.header.cancelled => {}
        BudgetEvent::Over(overrun) => {
            let text = text!("Paused for your budget. {message}", message = overrun.message);
            step.announce(Tone::NeedsYou, &text);
            let failure = Failure::new(FailureCategory::Account, FailureCode::OverBudget, &overrun.message)
                .hint(&overrun.hint);
            let title = text!("Go over your budget?");
            let item = items::open(
                step,
                ItemType::BudgetReached,
                None,
                title,
                overrun.message.clone(),
                Body::Problem(failure),
            );
            step.run.header.budget.asked = Some((item, overrun));
        }
        BudgetEvent::BudgetsChanged => close(step, text!("You changed your budgets")),
        BudgetEvent::Queued { task, provider } => {
            let Some(at) = step.run.index_of(&task) else { return };
            // A step that changes nothing is not stored.
            step.edit(at);
            step.tell(at, Tone::Plain, |task| {
                text!("Task {task} waits its turn: {provider} has as many calls at once as you allow.")
            });
        }
    }
}

pub fn allow_overrun(step: &mut Step) {
    let budget = &mut step.run.header.budget;
    budget.allowed.extend(budget.asked.iter().map(|(_, overrun)| (overrun.key.clone(), overrun.ceiling)));
    close(step, text!("Allowed"));
}

pub fn close(step: &mut Step, line: Text) {
    if let Some((item, _)) = step.run.header.budget.asked.take() {
        items::close(step, item, line);
    }
}
