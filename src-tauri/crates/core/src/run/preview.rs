//! The turns that a task may have, for the consent sheet. They are made as the real ones are.

use nodgate_protocol::*;

use super::opening::needs_spike;
use super::{Purpose, Run, Turn};
use crate::answers::Account;

impl Run {
    /// The first turn of each kind, with the names of those who could take it. None has a grant, so none can start.
    pub fn preview(&self, task: &TaskId, now: Timestamp) -> Result<Vec<(Turn, Vec<String>)>> {
        let Some(&at) = self.graph.position.get(task) else {
            return Err(Error::missing(t!("There is no task {id} in this run.", id = task)));
        };
        let preview = |purpose: Purpose| {
            let workers = self.candidates(at, &purpose);
            let judges = matches!(purpose, Purpose::Judge { .. });
            let mut turn = self.turn((at, at), purpose, ("".into(), &workers.first()?.id), now);
            let given = turn.task.given.as_ref().map(|given| given.commit.clone());
            let built = turn.task.built.as_ref().map(|built| &built.revision);
            let summary = match given {
                Some(_) => turn.task.plan.brief.clone(),
                None => t!("[The builder's summary]").to_owned(),
            };
            let account =
                built.map_or(Account { summary, ..Account::default() }, |built| built.account.clone());
            turn.account = turn.account.or(judges.then_some(account));
            turn.revision = turn.revision.or(given).or(built.map(|built| built.snapshot.commit.clone()));
            if judges && turn.task.given.is_some() && !self.head.policy.reworks {
                turn.checks.clear();
            }
            Some((turn, workers.iter().map(|worker| worker.name.clone()).collect()))
        };
        Ok(self.purposes(at).into_iter().filter_map(preview).collect())
    }

    fn purposes(&self, at: usize) -> Vec<Purpose> {
        let (policy, spec) = (&self.head.policy, &self.tasks[at].spec);
        if self.is_helm(at) {
            return vec![Purpose::Choose { tasks: Vec::new() }, Purpose::Reflect { tasks: Vec::new() }];
        }
        let question = || t!("[A builder's question]").to_owned();
        let builds =
            policy.builds && !self.is_root(at) && self.terms(at).is_none_or(|terms| terms.asks.is_none());
        let before = [
            (policy.plan_first, Purpose::Plan),
            (policy.challenges(), Purpose::Challenge),
            (needs_spike(spec), Purpose::Spike),
            (builds, Purpose::Build),
        ];
        let passes = policy.passes.iter().map(|&pass| (!self.skips_review(at), Purpose::Judge { pass }));
        let aside = [
            (builds && policy.consults > 0, Purpose::Advise { question: question() }),
            (builds && self.tasks.len() > 1, Purpose::Answer { from: "[…]".into(), question: question() }),
            (builds && self.head.setup.wants_suggestion, Purpose::SuggestCommands { failure: None }),
        ];
        before
            .into_iter()
            .chain(passes)
            .chain(aside)
            .filter_map(|(has, purpose)| has.then_some(purpose))
            .collect()
    }
}

impl Purpose {
    /// What the turn is for, in words.
    pub fn describe(&self) -> &'static str {
        match self {
            Self::Plan => t!("Writing the contract"),
            Self::Challenge => t!("Challenging the contract"),
            Self::Choose { .. } => t!("Picking the next task"),
            Self::Reflect { .. } => t!("Drawing lessons"),
            Self::Spike => t!("Looking into it"),
            Self::Build => t!("Building it"),
            Self::Judge { pass } if pass.lens == Lens::Primary => t!("Reviewing it"),
            Self::Judge { pass } => crate::contract::documents::pass_name(pass.lens),
            Self::Advise { .. } => t!("Advising its builder, if asked"),
            Self::SuggestCommands { .. } => t!("Finding out how to check the project"),
            Self::Answer { .. } => t!("Answering another builder, if asked"),
        }
    }
}
