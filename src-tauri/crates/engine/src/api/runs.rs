//! `run/start`, `run/read` and `run/list`.

use std::collections::HashSet;

use nodgate_core::modes::team;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::runtime::Engine;
use crate::store::runs;

impl Handle<RunStart> for Engine {
    fn handle(&self, RunStart { project, options }: RunStart) -> Result<RunView> {
        if options.reviewer_only {
            return self.start_review(project, options, team::policy());
        }
        let policy = options.external_policy;
        let view = self.start(project, options, team::policy(), None)?;
        // A run that was continued may ask about its new tasks, to which this request has said yes in advance.
        match view.summary.consent.clone() {
            Some(item) if self.consent_request(&item)?.1.scope.is_granted_unasked(policy, true) => {
                self.handle(ItemApprove { item, with_parents: false, consent: None, commit: None })?;
                self.handle(RunRead { run: view.summary.id })
            }
            _ => Ok(view),
        }
    }
}

impl Handle<RunRead> for Engine {
    fn handle(&self, request: RunRead) -> Result<RunView> {
        Ok(self.view(&request.run)?)
    }
}

impl Handle<PlanProgress> for Engine {
    /// Looks at the plan's latest run, and at the earlier ones that go on or still ask for something.
    fn handle(&self, PlanProgress { project, plan }: PlanProgress) -> Result<Vec<TaskProgress>> {
        let asking = self.db(|db| runs::with_open_decisions(db, &project))?;
        let of_plan =
            self.db(|db| runs::list(db, Some(&project)))?.into_iter().filter(|run| run.plan == plan);
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        for (age, summary) in of_plan.enumerate() {
            if age == 0 || !summary.state.has_ended() || asking.contains(&summary.id) {
                self.run(&summary.id, |run| {
                    let latest = run.plan_progress().filter(|(task, _)| seen.insert((*task).clone()));
                    found.extend(latest.filter_map(|(_, progress)| progress));
                })?;
            }
        }
        Ok(found)
    }
}

impl Handle<RunList> for Engine {
    fn handle(&self, request: RunList) -> Result<Vec<RunSummary>> {
        Ok(self.db(|db| runs::list(db, request.project.as_ref()))?)
    }
}
