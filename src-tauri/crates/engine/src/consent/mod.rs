//! Consent: what a run needs, whether a stored grant covers it, and the [`Permit`] without which no
//! agent or command starts.

mod permit;
mod prompts;
mod receipts;
mod sheet;

use nodgate_core::consent::Grant;
use nodgate_core::run::{Body, Consent, ConsentRequest, Work};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

pub use self::permit::{AgentPermit, Permit, scope_of};
pub use self::sheet::{Needs, attach};
use crate::Engine;
use crate::fault::{Fallible, Fault};
use crate::git::tree;
use crate::projects::Site;
use crate::sharing;
use crate::store::{grants, runs};

/// The grant that accepting a sheet makes.
pub fn accept(site: &Site, request: ConsentRequest, choices: Option<ConsentChoices>) -> Fallible<Grant> {
    let (vault, shown) = (site.vault(&site.checkout()?)?, request.tree.parse()?);
    let mut grant = Grant::new(request, choices)?;
    for path in &grant.choices.released {
        let content = tree::read(&vault, shown, path)?.unwrap_or_default();
        grant.false_alarms.insert(path.clone(), sharing::alarms(&content)?);
    }
    Ok(grant)
}

impl Engine {
    fn consent_request(&self, id: &ItemId) -> Result<(Item, ConsentRequest)> {
        match self.item(id)? {
            (item, Body::Consent(asked)) => Ok((item, *asked)),
            _ => Err(Error::new(ErrorCode::NotFound, t!("{item} is not a consent request.", item = id))),
        }
    }

    /// Makes each open sheet name the workers that there are now. A run that has not started, and has no worker
    /// left to ask about, ends.
    pub(crate) fn refresh_sheets(&self) -> Result<()> {
        for run in self.db(runs::live)?.into_iter().filter(|run| run.consent.is_some()) {
            let unstaffed = self.refresh(&run.id).is_err_and(|fault| fault.0.code == ErrorCode::NoAgent);
            if unstaffed && !self.run(&run.id, |run| run.tasks.iter().any(|task| task.has_started()))? {
                self.handle(RunCancel { run: run.id })?;
            }
        }
        Ok(())
    }

    /// `held` is the grant that the run has now, and `asked` its open request. With `discuss`, the opening
    /// questions are asked even if a grant covers it.
    pub(crate) fn consent_for(
        &self,
        run: &RunId,
        needs: &Needs,
        held: Option<&GrantId>,
        asked: Option<&ItemId>,
        discuss: bool,
    ) -> Fallible<Consent> {
        let available = self.db(|db| grants::available(db, &needs.site.project.id, run))?;
        let still_held = available.iter().find(|(id, _)| Some(id) == held);
        // An older grant never stands in for the latest, which may leave more out.
        let latest = still_held.or(available.first());
        let revoked = held.is_some() && still_held.is_none();
        let covering = latest.filter(|(_, grant)| !revoked && grant.lacks(&needs.scope).is_empty());
        let covered_by = covering.map(|(id, _)| id.clone());
        if let Some(id) = covered_by.clone().filter(|_| !discuss) {
            return Ok(Consent::Granted(id));
        }
        if let Some(item) = asked
            && matches!(self.item(item)?.1, Body::Consent(open) if open.scope == needs.scope && open.covered_by == covered_by)
        {
            return Ok(Consent::Asked);
        }
        let mut request = needs.request(latest.map(|(_, grant)| grant), covered_by)?;
        request.sheet.cost = self.forecast(&request.sheet)?;
        Ok(Consent::Ask(Box::new(request)))
    }
}

impl Handle<ConsentFiles> for Engine {
    fn handle(&self, request: ConsentFiles) -> Result<Vec<SharedEntry>> {
        let (item, asked) = self.consent_request(&request.item)?;
        let site = self.site(&item.project)?;
        let vault = site.vault(&site.checkout()?)?;
        Ok(site.sharing().list(
            &vault,
            asked.tree.parse().map_err(Fault::from)?,
            &asked.scope.filter(),
            &request.folder,
        )?)
    }
}

impl Handle<ConsentLeftOut> for Engine {
    fn handle(
        &self,
        ConsentLeftOut { item, unticked }: ConsentLeftOut,
    ) -> Result<Vec<(TaskId, Vec<TaskId>)>> {
        Ok(self.run(self.item(&item)?.0.of_run()?, |run| run.left_out(&unticked))?)
    }
}

impl Handle<GrantList> for Engine {
    fn handle(&self, request: GrantList) -> Result<Vec<GrantView>> {
        Ok(self.db(|db| grants::in_force(db, &request.project))?)
    }
}

impl Handle<GrantRevoke> for Engine {
    fn handle(&self, request: GrantRevoke) -> Result<()> {
        let project = self.db(|db| grants::revoke(db, &request.grant))?;
        // A job that is stopped here comes back as interrupted, and then waits for the new sheet.
        let mut stopped = Vec::new();
        for runs::Unfinished { job, .. } in self.db(runs::unfinished_jobs)? {
            if let Some(grant) = job.work.grant()
                && self.db(|db| grants::get(db, grant))?.is_none()
                && !matches!(job.work, Work::Land(_))
            {
                stopped.push(job.id);
            }
        }
        for run in self.db(runs::live)?.into_iter().filter(|run| run.project == project) {
            // A run whose sheet cannot be made again has no way to ask, so it ends.
            let rests_on_it = self.run(&run.id, |run| run.head.grant.as_ref() == Some(&request.grant))?;
            if self.refresh(&run.id).is_err() && rests_on_it {
                self.handle(RunCancel { run: run.id })?;
            }
        }
        // A turn that waits for a seat looks at its switch under this lock, and only when it is woken.
        let ledger = self.ledger.lock();
        stopped.iter().for_each(|job| self.kill(job));
        drop(ledger);
        self.announce();
        self.dismiss_revoked_observers()?;
        Ok(self.wait(|_| Ok((!stopped.iter().any(|job| self.is_running(job))).then_some(())))?)
    }
}
