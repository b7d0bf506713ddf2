//! `trial/*`: what the person decides about a run's commands.

use nodgate_core::run::Input;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::fault::Fallible;
use crate::store::grants;
use crate::{Engine, onboarding, work};

impl Engine {
    /// Saves them in the project's settings. The person has seen them, so their yes is also consent to them.
    pub(crate) fn use_commands(&self, item: &Item, suggested: &SuggestedCommands) -> Fallible<()> {
        let run = item.of_run()?;
        let site = self.site(&item.project)?;
        let _revising = site.revising.lock();
        if !self.item(&item.id)?.0.open {
            return self.apply(run, Input::UseCommands { item: item.id.clone(), grant: None });
        }
        let setup = suggested.setup.as_deref().unwrap_or_default();
        onboarding::edit_settings(
            site.root(),
            &[("ci", "command", &suggested.check), ("workspace", "setup", setup)],
        )?;

        let (commands, config) = site.commands()?;
        let checkout = site.checkout()?;
        let hooks = crate::git::Hooks::of(&checkout, &site.source(&checkout)?.config)?;
        let install = work::with_hooks_installed(suggested.setup.clone(), hooks.as_ref(), site.root());
        let check = crate::projects::checks(
            &Commands { check: commands.check, ..Commands::default() },
            &Default::default(),
        );
        let installs = install.iter().chain(&suggested.setup).map(|command| (command, true));
        let allowed: Vec<_> = installs
            .chain(check.iter().map(|command| (command, config.ci.network)))
            .map(|(command, network)| SheetCommand {
                purpose: String::new(),
                command: command.clone(),
                network,
            })
            .collect();
        let held = self.run(run, |run| run.head.grant.clone())?;
        let input = |db: &rusqlite::Connection| {
            let mut grant = None;
            if let Some(mut wider) = held.map(|held| grants::get(db, &held)).transpose()?.flatten() {
                wider.scope.commands.extend(allowed);
                wider.scope.environment = commands.environment;
                grant = Some(grants::insert(db, &item.project, run, &wider)?);
            }
            Ok(Input::UseCommands { item: item.id.clone(), grant })
        };
        self.commit(run, |ledger| ledger.step(run, input))?;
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
