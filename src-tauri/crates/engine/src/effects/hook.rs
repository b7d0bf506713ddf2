//! The project's hooks. Agents read what one prints, so it runs on their view of the project.

use nodgate_core::run::{Hook, Outcome};
use nodgate_protocol::Failure;

use super::JobContext;
use crate::process::sandbox::NetworkPolicy;
use crate::process::{Ending, MAIN};
use crate::store::receipts;

const OUTPUT_BYTES: usize = 4000;

impl JobContext<'_> {
    pub(super) fn hook(&self, hook: &Hook) -> Result<Outcome, Failure> {
        let permit = self.permit(&hook.grant)?;
        let tree = hook
            .revision
            .as_ref()
            .map_or_else(|| self.base_tree(), |revision| Ok(self.objects.patch(revision)?.1))?;
        let copies = self.copies(&permit, permit.reads(), None)?;
        let mut folder = copies.lease_on_runner("check", false)?;
        let exit = self.process(MAIN, || {
            // A patch that breaks the set-up is for the checks to turn down.
            copies.provide(hook.install.as_deref(), copies.shared(tree)?, &mut folder)?;
            let confinement = self.confinement(&folder, NetworkPolicy::from_flag(hook.network));
            let mut spec =
                permit.command(&hook.command, &hook.command, confinement, self.limits()?.check_seconds)?;
            let task = hook.task.as_ref().map_or("", |task| task.as_str());
            let facts = [
                ("NODGATE_HOOK", hook.event.as_str()),
                ("NODGATE_RUN", self.run.as_str()),
                ("NODGATE_TASK", task),
            ];
            spec.env.extend(facts.map(|(name, value)| (name.to_owned(), value.to_owned())));
            let turns = self.runtime.db(|db| receipts::durations(db, self.run, &task.into()))?;
            if let Some((latest, _)) = turns.iter().rfind(|(_, by_builder)| *by_builder) {
                let total: i64 = turns.iter().map(|(milliseconds, _)| milliseconds).sum();
                spec.env.insert("NODGATE_TURN_MS".to_owned(), latest.to_string());
                spec.env.insert("NODGATE_TASK_MS".to_owned(), total.to_string());
            }
            Ok(spec)
        })?;
        self.ask_about(&self.note_connections(MAIN, &hook.command, &exit)?);
        let code = if let Ending::Code(code) = exit.ending { Some(code) } else { None };
        Ok(Outcome::Hooked { code, output: self.output(MAIN, OUTPUT_BYTES)? })
    }
}
