//! Filling a turn's workspace, and describing its process.

use nodgate_core::run::casting;
use nodgate_protocol::{Failure, WorkerKind};

use super::active::ActiveTurn;
use crate::agents::{self, Instructions, instructions};
use crate::error::{EngineError, EngineResult};
use crate::process::ProcessSpec;
use crate::workspace::{Contents, Lease};

impl ActiveTurn<'_> {
    /// A patch does not get to instruct its own judge, whose prompt has the instructions as they were.
    fn loads_instructions(&self) -> EngineResult<bool> {
        let is_judged = !self.builds() && self.agent.worker.kind != WorkerKind::Command;
        Ok(!is_judged || !instructions::are_changed(&self.context.objects, self.base, self.stored)?)
    }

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
        let for_agent =
            |tree| instructions::set_aside(&context.objects, tree, agent.worker).map(|(tree, _)| tree);
        let committed = for_agent(copies.shared(self.base)?.committed)?;
        let staged = for_agent(work.committed)?;
        folder.hold(
            &context.objects,
            &Contents { files, committed, staged, ..copies.contents(work, install) },
        )?;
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
        let instructed = self.loads_instructions()?
            && instructions::can_load(&folder.root(), agent.worker, context.has_runner());
        let self_loaded = instructions::main_file(agent.worker).filter(|_| instructed);
        let browser = self.browsing_plan()?.and_then(|plan| plan.browser);
        let for_browsing = browser.iter().flat_map(|own| crate::browser::install::needed_paths(Some(own)));
        let mut spec = agent.process_spec(agents::Turn {
            worker: agent.worker,
            role: turn.role,
            task: turn.task.alternative_to.as_ref().unwrap_or(&turn.task.plan.id).as_str(),
            round: turn.round,
            prompt: self.prompt(
                &folder.root(),
                setup_failure.map(|failure| failure.english()),
                self_loaded,
            )?,
            schema: &turn.schema(),
            session: turn.session.as_deref(),
            workspace: &folder.root(),
            state: &self.state,
            checks: &turn.checks,
            home: self.shares_home().then(|| folder.home()).as_deref(),
            read: folder.borrowed().into_iter().chain(for_browsing).collect(),
            hide: context.hidden(),
            environment: if self.builds() || turn.tuning.throwaway {
                copies.permit.environment().clone()
            } else {
                Default::default()
            },
            hosts: if self.builds() { copies.permit.hosts().into() } else { Vec::new() },
            limits,
            placement: folder.placement(),
            tuning: turn.tuning,
            instructions: Instructions {
                project: instructed,
                personal: copies.permit.choices().personal.clone(),
            },
        })?;
        spec.program.confinement.overlays = folder.overlays();
        let facts =
            [("NODGATE_PURPOSE", casting::name(&turn.purpose)), ("NODGATE_MODEL", &agent.worker.model)];
        let facts = facts.into_iter().filter(|fact| !fact.1.is_empty());
        spec.env.extend(facts.map(|(name, value)| (name.to_owned(), value.to_owned())));
        Ok(spec)
    }
}
