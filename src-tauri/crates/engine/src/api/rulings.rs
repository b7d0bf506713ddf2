//! The person's answers to a referral that say more than yes or no.

use nodgate_core::inbox::Body;
use nodgate_core::modes::contract::draft;
use nodgate_core::run::{Input, ReferralAnswer};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::plans;
use crate::runtime::Engine;

impl Handle<ContractAccept> for Engine {
    fn handle(&self, ContractAccept { item, blueprint }: ContractAccept) -> Result<()> {
        let run = self.item(&item)?.0.of_run()?.clone();
        Ok(self.apply(&run, Input::Decide { item, answer: ReferralAnswer::Accept(blueprint) })?)
    }
}

impl Handle<ItemChoose> for Engine {
    /// Drafted tasks are in the plan before their item closes, so a plan that cannot be saved loses none.
    fn handle(&self, ItemChoose { item, chosen, plan }: ItemChoose) -> Result<()> {
        let project_context = self.project(&self.item(&item)?.0.project)?;
        let _revising = project_context.locks.revising.lock();
        let (item, body) = self.item(&item)?;
        if let Body::Referral(referral) = body
            && let Referral::Draft { tasks } = *referral
            && item.open
            && chosen.iter().max().is_some_and(|&last| (last as usize) < tasks.len())
        {
            let plan = plan.or(self.run(item.of_run()?, |run| run.header.origin.options.plan.clone())?);
            let path = self.plan_to_add_to(&item.project, plan.as_deref())?;
            let used = self.used_task_ids(&item.project, &path)?;
            plans::update(&project_context.root().join(path), |text| {
                nodgate_core::plan::with_unused_ids(text, &draft::add(text, &tasks, &chosen)?, &used)
            })?;
        }
        Ok(self.apply(
            item.of_run()?,
            Input::Decide { item: item.id.clone(), answer: ReferralAnswer::Choose(chosen) },
        )?)
    }
}

impl Engine {
    /// The plan that is named, or else the project's, which is made if there is none.
    pub(super) fn plan_to_add_to(&self, project: &ProjectId, plan: Option<&str>) -> Result<String> {
        match plans::locate(self.project(project)?.root(), plan) {
            Err(error) if error.code == ErrorCode::PlanMissing && plan.is_none() => {
                Ok(self.handle(PlanCreate { project: project.clone(), name: None })?.path)
            }
            path => path,
        }
    }

    /// Says yes to the whole of a referral.
    pub(super) fn approve_referral(&self, item: Item, referral: Referral) -> Result<()> {
        let all = |count: usize| {
            self.handle(ItemChoose { item: item.id.clone(), chosen: (0..count as u32).collect(), plan: None })
        };
        match referral {
            Referral::Contract { blueprint, .. } => {
                self.handle(ContractAccept { item: item.id.clone(), blueprint })
            }
            Referral::Findings { findings, .. } => all(findings.len()),
            Referral::Draft { tasks } => all(tasks.len()),
        }
    }
}
