//! `trial/*`: what the person decides about a run's commands.

use nodgate_core::run::Input;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use super::onboarding;
use crate::effects;
use crate::error::EngineResult;
use crate::runtime::Engine;
use crate::store::grants;

impl Engine {
    /// Saves them in the project's settings. The person has seen them, so their yes is also consent to them.
    pub(super) fn use_commands(&self, item: &Item, suggested: &SuggestedCommands) -> EngineResult<()> {
        let run = item.of_run()?;
        let project = self.project(&item.project)?;
        let _revising = project.locks.revising.lock();
        if !self.item(&item.id)?.0.open {
            return self.apply(run, Input::UseCommands { item: item.id.clone(), grant: None });
        }
        let setup = suggested.setup.as_deref().unwrap_or_default();
        onboarding::edit_settings(
            project.root(),
            &[("ci", "command", suggested.check.as_str()), ("workspace", "setup", setup)],
        )?;

        let (commands, config) = project.commands()?;
        let checkout = project.checkout()?;
        let hooks = crate::git::Hooks::of(&checkout, &project.source(&checkout)?.config)?;
        let install = effects::with_hooks_installed(suggested.setup.clone(), hooks.as_ref(), project.root());
        let check = crate::projects::checks(
            &Commands { check: commands.check, ..Commands::default() },
            &Default::default(),
        );
        let installs = install.iter().chain(&suggested.setup).map(|command| (command, true));
        let allowed: Vec<_> = installs
            .chain(check.iter().map(|command| (command, config.ci.network)))
            .map(|(command, network)| SheetCommand {
                purpose: String::new().into(),
                command: command.clone(),
                network,
            })
            .collect();
        let held = self.run(run, |run| run.header.grant.clone())?;
        let input = |db: &rusqlite::Connection| {
            let mut grant = None;
            if let Some(mut wider) = held.map(|held| grants::get(db, &held)).transpose()?.flatten() {
                wider.scope.commands.extend(allowed);
                wider.scope.environment = commands.environment;
                grant = Some(grants::insert(db, &item.project, run, &wider)?);
            }
            Ok(Input::UseCommands { item: item.id.clone(), grant })
        };
        self.commit(run, |store| store.step(run, input))?;
        self.refresh(run)
    }
}

impl Handle<TrialSkip> for Engine {
    fn handle(&self, TrialSkip { item }: TrialSkip) -> Result<()> {
        let run = self.item(&item)?.0.of_run()?.clone();
        Ok(self.apply(&run, Input::SkipTrial { item })?)
    }
}

impl Handle<TrialSuggest> for Engine {
    fn handle(&self, TrialSuggest { item }: TrialSuggest) -> Result<()> {
        let run = self.item(&item)?.0.of_run()?.clone();
        Ok(self.apply(&run, Input::SuggestCommands { item })?)
    }
}
