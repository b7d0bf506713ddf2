//! Filling a turn's workspace, and describing its process.

use nodgate_core::run::casting;
use nodgate_protocol::Failure;

use super::active::ActiveTurn;
use crate::agents;
use crate::error::EngineError;
use crate::process::ProcessSpec;
use crate::workspace::{Contents, Lease};

impl ActiveTurn<'_> {
    pub(super) fn prepare(&self, folder: &mut Lease) -> Result<ProcessSpec, Failure> {
        let Self { context, turn, copies, agent, stored, files, .. } = *self;
        let work = copies.shared(stored)?;
        let (install, setup_failure) = match copies.install(turn.install.as_deref(), work, folder, "setup")? {
            Ok(install) => (install, None),
            // Once there is a revision, it may be what broke the set-up, and the builder can mend it.
            Err(failed) if turn.revision.is_some() || turn.setup_may_fail => {
                (None, Some(context.setup_failure(&failed)?.message))
            }
            Err(failed) => return Err(context.setup_failure(&failed)?),
        };
        // The commit is what the patch is measured from, and the work so far is staged.
        let committed = copies.shared(self.base)?.committed;
        folder.hold(&context.objects, &Contents { files, committed, ..copies.contents(work, install) })?;
        if self.shares_home() {
            folder.take_in_home(&self.state.join("home")).map_err(EngineError::from)?;
        }
        if !turn.tuning.read_only || turn.tuning.throwaway {
            folder.distrust();
        }
        self.open_receipt()?;
        let mut limits = context.limits()?;
        if turn.hurry {
            limits.silence_seconds = limits.silence_seconds.min(limits.review_seconds);
        }
        let mut spec = agent.process_spec(agents::Turn {
            worker: agent.worker,
            role: turn.role,
            task: turn.task.plan.id.as_str(),
            round: turn.round,
            prompt: self.prompt(&folder.root(), setup_failure.map(|failure| failure.english()))?,
            schema: &turn.schema(),
            session: turn.session.as_deref(),
            workspace: &folder.root(),
            state: &self.state,
            checks: &turn.checks,
            home: self.shares_home().then(|| folder.home()).as_deref(),
            read: folder.borrowed(),
            hide: context.hidden(),
            environment: if self.builds() || turn.tuning.throwaway {
                copies.permit.environment().clone()
            } else {
                Default::default()
            },
            limits,
            tuning: turn.tuning,
        })?;
        let facts =
            [("NODGATE_PURPOSE", casting::name(&turn.purpose)), ("NODGATE_MODEL", &agent.worker.model)];
        let facts = facts.into_iter().filter(|fact| !fact.1.is_empty());
        spec.env.extend(facts.map(|(name, value)| (name.to_owned(), value.to_owned())));
        Ok(spec)
    }
}
