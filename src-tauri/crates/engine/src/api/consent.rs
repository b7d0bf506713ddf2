//! `consent/files`, `grant/*` and the receipts: what the person allowed, and what agents were given under it.

use nodgate_core::consent::ConsentRequest;
use nodgate_core::inbox::Body;
use nodgate_core::run::Effect;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::error::EngineError;
use crate::runtime::Engine;
use crate::store::{grants, receipts, runs};

impl Engine {
    pub(crate) fn consent_request(&self, id: &ItemId) -> Result<(Item, ConsentRequest)> {
        match self.item(id)? {
            (item, Body::Consent(asked)) => Ok((item, *asked)),
            _ => Err(Error::new(ErrorCode::NotFound, text!("{item} is not a consent request.", item = id))),
        }
    }
}

impl Engine {
    /// Makes each open sheet name the workers that there are now. A run that has not started, and has no worker
    /// left to ask about, ends.
    pub(super) fn refresh_sheets(&self) -> Result<()> {
        // One that waits for a paused worker starts no job, which is when the others look at the settings.
        let waits = |run: &RunSummary| {
            run.consent.is_some() || self.run(&run.id, |run| run.has_paused_worker()).unwrap_or(false)
        };
        for run in self.db(runs::live)?.into_iter().filter(waits) {
            let unstaffed = self.refresh(&run.id).is_err_and(|error| error.0.code == ErrorCode::NoAgent);
            if unstaffed && !self.run(&run.id, |run| run.tasks.iter().any(|task| task.has_started()))? {
                self.handle(RunCancel { run: run.id })?;
            }
        }
        Ok(())
    }
}

impl Handle<ConsentFiles> for Engine {
    fn handle(&self, request: ConsentFiles) -> Result<Vec<SharedEntry>> {
        let (item, asked) = self.consent_request(&request.item)?;
        let project = self.project(&item.project)?;
        let objects = project.objects(&project.checkout()?)?;
        Ok(project.sharing().list(
            &objects,
            asked.tree.parse().map_err(EngineError::from)?,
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
            if let Some(grant) = job.effect.grant()
                && self.db(|db| grants::get(db, grant))?.is_none()
                && !matches!(job.effect, Effect::Land(_))
            {
                stopped.push(job.id);
            }
        }
        for run in self.db(runs::live)?.into_iter().filter(|run| run.project == project) {
            // A run whose sheet cannot be made again has no way to ask, so it ends.
            let rests_on_it = self.run(&run.id, |run| run.header.grant.as_ref() == Some(&request.grant))?;
            if self.refresh(&run.id).is_err() && rests_on_it {
                self.handle(RunCancel { run: run.id })?;
            }
        }
        stopped.iter().for_each(|job| self.kill(job));
        self.dismiss_revoked_observers()?;
        Ok(self.wait(|_| Ok((!stopped.iter().any(|job| self.is_running(job))).then_some(())))?)
    }
}

impl Handle<RunReceipts> for Engine {
    fn handle(&self, RunReceipts { run }: RunReceipts) -> Result<Vec<Receipt>> {
        self.run(&run, |_| ())?;
        Ok(self.db(|db| receipts::list(db, &run, None))?)
    }
}

impl Handle<ReceiptFiles> for Engine {
    fn handle(&self, request: ReceiptFiles) -> Result<Vec<SharedEntry>> {
        let (run, given) = self.db(|db| receipts::given(db, &request.job))?;
        let project = self.project(&self.run(&run, |run| run.header.origin.project.clone())?)?;
        let objects = project.objects(&project.checkout()?)?;
        let tree = given.tree.parse().map_err(EngineError::from)?;
        Ok(project.sharing().list(&objects, tree, &given.filter, &request.folder)?)
    }
}
