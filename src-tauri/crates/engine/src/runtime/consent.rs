//! Whether a stored grant covers what a run needs, or the person must be asked.

use nodgate_core::budget;
use nodgate_core::consent::Grant;
use nodgate_core::inbox::Body;
use nodgate_core::run::Consent;
use nodgate_protocol::*;

use super::Engine;
use crate::consent::Needs;
use crate::error::EngineResult;
use crate::projects::user_config;
use crate::store::{calls, grants, hosts};

impl Engine {
    /// `held` is the grant that the run has now, and `asked` its open request. With `discuss`, the opening
    /// questions are asked even if a grant covers it.
    pub(crate) fn consent_for(
        &self,
        run: &RunId,
        needs: &Needs,
        held: Option<&GrantId>,
        asked: Option<&ItemId>,
        discuss: bool,
    ) -> EngineResult<Consent> {
        let label = needs.scope.parent_task.as_ref().map(|parent| parent.label.as_str());
        let available = self.db(|db| grants::available(db, &needs.project.record.id, run, label))?;
        let still_held = available.iter().find(|(id, _)| Some(id) == held);
        let latest = still_held.or(available.first());
        let revoked = held.is_some() && still_held.is_none();
        // The latest grant may leave more out, so an older one stands in only among those of one larger task.
        let is_as_strict = |grant: &Grant| latest.is_some_and(|(_, latest)| grant.is_as_strict_as(latest));
        let older =
            available.iter().filter(|(_, grant)| label.is_some() && held.is_none() && is_as_strict(grant));
        let covering = latest
            .into_iter()
            .chain(older)
            .find(|(_, grant)| !revoked && grant.lacks(&needs.scope).is_empty());
        // A grant that was remembered knows nothing of what has been unticked since, or would start unticked now.
        let covering = match covering {
            Some((_, grant)) if held.is_none() && !needs.is_left_out_by(grant)? => None,
            covering => covering,
        };
        let covered_by = covering.map(|(id, _)| id.clone());
        if let Some(id) = covered_by.clone().filter(|_| !discuss) {
            return Ok(Consent::Granted(id));
        }
        if let Some(item) = asked
            && matches!(self.item(item)?.1, Body::Consent(open) if open.scope.grants_the_same_as(&needs.scope) && open.covered_by == covered_by)
        {
            return Ok(Consent::Asked);
        }
        let mut request = needs.request(latest.map(|(_, grant)| grant), covered_by)?;
        request.sheet.cost = self.forecast(&request.sheet)?;
        request.sheet.project_hosts = self.db(|db| hosts::allowed(db, &needs.project.record.id, None))?;
        Ok(Consent::Ask(Box::new(request)))
    }
}

impl Engine {
    /// For the consent sheet. Empty where every agent is on this machine.
    pub(crate) fn forecast(&self, sheet: &Sheet) -> EngineResult<Vec<Text>> {
        let workers: Vec<_> = sheet.recipients.iter().map(|recipient| &recipient.worker).collect();
        if workers.iter().all(|worker| worker.is_local()) {
            return Ok(Vec::new());
        }
        let names: Vec<_> = workers.iter().map(|worker| worker.name.clone()).collect();
        let earlier = self.db(|db| calls::recent_tasks(db, &names))?;
        let config = user_config(&self.home)?;
        let mut lines = budget::forecast(&config.budget, sheet.tasks.len(), &earlier);
        // Claude Code names its own cost.
        let has_prices = |worker: &Worker| {
            worker.is_local()
                || worker.kind == WorkerKind::Claude
                || config.workers.iter().any(|own| own.id == worker.id.as_str() && own.prices.is_some())
        };
        let unpriced = workers.iter().filter(|worker| !has_prices(worker)).map(|worker| &worker.name);
        lines.extend(budget::gap(&config.budget, &unpriced.collect::<Vec<_>>()));
        Ok(lines)
    }
}
