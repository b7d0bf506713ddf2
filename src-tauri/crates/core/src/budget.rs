//! Whether one more turn fits the person's budgets, and what a run is likely to use.
//!
//! A turn's cost is known only when it ends. So work pauses once what was spent, plus a usual turn for each
//! that is under way and for the next, would pass a budget. A turn is never cut off for it.

use std::collections::BTreeMap;

use nodgate_protocol::{Budget, Text, Totals, text};

use crate::words;

/// What has been spent in a run or on a day, and how many turns are under way there.
#[derive(Debug, Clone, Copy, Default)]
pub struct Spending {
    pub totals: Totals,
    pub under_way: u32,
}

/// The ceilings that the person has allowed in place of budgets, by [`Overrun::key`].
pub type Allowed = BTreeMap<String, f64>;

#[derive(Debug, Clone, PartialEq)]
pub struct Overrun {
    /// Names the budget, its size and its day, so that a yes covers nothing else.
    pub key: String,
    /// What a yes allows in all.
    pub ceiling: f64,
    pub message: Text,
    pub hint: Text,
}

#[derive(Clone, Copy)]
enum Unit {
    Dollars,
    Tokens,
}

impl Unit {
    fn of(self, totals: &Totals) -> f64 {
        match self {
            Self::Dollars => totals.dollars,
            Self::Tokens => totals.tokens() as f64,
        }
    }

    fn mean(self, totals: &Totals) -> f64 {
        let calls = match self {
            Self::Dollars => totals.priced,
            Self::Tokens => totals.counted,
        };
        self.of(totals) / f64::from(calls.max(1))
    }

    fn words(self, amount: f64) -> Text {
        match self {
            Self::Dollars if amount > 0.0 && amount < 0.005 => text!("under $0.01"),
            Self::Dollars => format!("${amount:.2}").into(),
            Self::Tokens if amount >= 1e6 => text!("{millions:.1} million tokens", millions = amount / 1e6),
            Self::Tokens if amount >= 1e3 => {
                text!(
                    "{number} tokens",
                    number = format!("{},{:03}", amount as u64 / 1000, amount as u64 % 1000)
                )
            }
            Self::Tokens => text!("{number} tokens", number = amount.round()),
        }
    }
}

/// Each limit that is set, and whether it is the day's.
fn limits(budget: &Budget) -> impl Iterator<Item = (f64, Unit, bool)> {
    let tokens = |limit: Option<u64>| limit.map(|limit| limit as f64);
    let all = [
        (budget.run_dollars, Unit::Dollars, false),
        (tokens(budget.run_tokens), Unit::Tokens, false),
        (budget.day_dollars, Unit::Dollars, true),
        (tokens(budget.day_tokens), Unit::Tokens, true),
    ];
    all.into_iter().filter_map(|(limit, unit, daily)| Some((limit?, unit, daily)))
}

/// `recent` sums the latest turns of the worker that is to go next.
pub fn overrun(
    budget: &Budget,
    allowed: &Allowed,
    run: Spending,
    (day, today): (&str, Spending),
    recent: &Totals,
) -> Option<Overrun> {
    limits(budget).find_map(|(limit, unit, daily)| {
        let (spending, period) = if daily { (today, day) } else { (run, "run") };
        // What was allowed stays allowed when the language changes.
        let key = format!("{period} {}", unit.words(limit).english());
        let spent = unit.of(&spending.totals);
        let expected = spent + unit.mean(recent) * f64::from(spending.under_way + 1);
        let so_far = allowed.get(&key).copied().unwrap_or(limit);
        let ceiling = (so_far.max(spent) + limit).max(expected);
        let message = |spent: Text, limit: Text, reached| match (daily, reached) {
            (true, true) => text!("Today's work has used {spent}, which reaches your limit of {limit}."),
            (true, false) => text!("Today's work has used {spent}, and going on would take it past {limit}."),
            (false, true) => text!("This run has used {spent}, which reaches your limit of {limit}."),
            (false, false) => text!("This run has used {spent}, and going on would take it past {limit}."),
        };
        (spent >= so_far || expected > so_far).then(|| Overrun {
            key,
            ceiling,
            message: message(unit.words(spent), unit.words(so_far), spent >= so_far),
            hint: text!(
                "Say yes to go on up to {ceiling}, or no to end the run. Finished changes are kept.",
                ceiling = unit.words(ceiling)
            ),
        })
    })
}

/// For the consent sheet. `earlier` holds the totals of recent tasks that were worked on by the same agents.
pub fn forecast(budget: &Budget, tasks: usize, earlier: &[Totals]) -> Vec<Text> {
    let median = |unit: Unit, known: fn(&&Totals) -> bool| {
        let mut amounts: Vec<_> = earlier.iter().filter(known).map(|task| unit.of(task)).collect();
        amounts.sort_by(f64::total_cmp);
        amounts.get(amounts.len() / 2).map(|amount| unit.words(amount * tasks as f64))
    };
    let dollars = median(Unit::Dollars, |task| task.priced == task.calls);
    let estimate = match median(Unit::Tokens, |_| true) {
        None => text!("There is no estimate yet. It will come from what these agents use on earlier tasks."),
        Some(tokens) => {
            let tasks = words::count(earlier.len(), "earlier task");
            match dollars {
                Some(dollars) => {
                    text!("Going by {tasks}, expect about {tokens}, or {dollars} at list prices.")
                }
                None => text!("Going by {tasks}, expect about {tokens}; their cost is not known."),
            }
        }
    };
    let set: Vec<_> = limits(budget)
        .map(|(limit, unit, daily)| {
            let amount = unit.words(limit);
            if daily { text!("{amount} a day") } else { text!("{amount} for this run") }
        })
        .collect();
    let held = match set.as_slice() {
        [] => text!("You have set no budget."),
        set => text!(
            "Work pauses and asks before it passes {limits}.",
            limits = Text::join(set.to_vec(), text!(" or "))
        ),
    };
    vec![estimate, held]
}

/// Likewise, for a budget in dollars that cannot see what the `unpriced` agents spend.
pub fn gap(budget: &Budget, unpriced: &[&String]) -> Option<Text> {
    (budget.run_dollars.or(budget.day_dollars).is_some() && !unpriced.is_empty()).then(|| {
        text!(
            "Your budget in dollars may not hold back {names}, for which no prices are set. Set them, or a budget in tokens.",
            names = words::list(unpriced)
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn costing(dollars: f64) -> Totals {
        Totals { calls: 1, counted: 1, priced: 1, input_tokens: 1500, dollars, ..Totals::default() }
    }

    #[test]
    fn work_pauses_before_the_turns_under_way_and_the_next_would_pass_a_budget() {
        let budget = Budget { run_dollars: Some(10.0), ..Budget::default() };
        let pauses = |spent, under_way, recent| {
            let run = Spending { totals: costing(spent), under_way };
            overrun(&budget, &Allowed::new(), run, ("monday", Spending::default()), &recent).is_some()
        };
        assert_eq!(
            [pauses(8.0, 0, costing(2.0)), pauses(8.0, 1, costing(2.0)), pauses(8.5, 0, costing(2.0))],
            [false, true, true]
        );
        assert_eq!([pauses(9.9, 3, Totals::default()), pauses(10.0, 0, Totals::default())], [false, true]);
    }

    #[test]
    fn a_yes_lets_the_next_turn_start_and_covers_only_that_budget_on_that_day() {
        let today = Spending { totals: costing(5.0), under_way: 2 };
        let ask = |limit, allowed: &Allowed, day| {
            let budget = Budget { day_dollars: Some(limit), ..Budget::default() };
            overrun(&budget, allowed, Spending::default(), (day, today), &costing(4.0))
        };
        let asked = ask(5.0, &Allowed::new(), "monday").unwrap();
        let allowed = Allowed::from([(asked.key, asked.ceiling)]);
        assert_eq!(ask(5.0, &allowed, "monday"), None);
        assert!(ask(5.0, &allowed, "tuesday").is_some() && ask(4.0, &allowed, "monday").is_some());
    }

    #[test]
    fn a_yes_still_counts_in_another_language() {
        let budget = Budget { run_tokens: Some(1000), ..Budget::default() };
        let run = || Spending { totals: costing(0.0), under_way: 0 };
        let ask =
            |allowed| overrun(&budget, &allowed, run(), ("monday", Spending::default()), &Totals::default());
        let asked = ask(Allowed::new()).unwrap();
        assert_eq!(
            nodgate_protocol::Lang::Ja.scope(|| ask(Allowed::from([(asked.key, asked.ceiling)]))),
            None
        );
    }

    #[test]
    fn a_forecast_follows_the_usual_task_and_names_no_cost_that_is_only_partly_known() {
        let estimate = |earlier: &[Totals]| forecast(&Budget::default(), 4, earlier).remove(0).english();
        assert_eq!(
            estimate(&[costing(1.0), costing(90.0), costing(2.0)]),
            "Going by 3 earlier tasks, expect about 6,000 tokens, or $8.00 at list prices."
        );
        assert!(estimate(&[Totals { calls: 2, ..costing(1.0) }]).ends_with("their cost is not known."));
        assert!(estimate(&[]).starts_with("There is no estimate"));
    }
}
