//! A project's commands: those that its settings name, and for the rest those that are detected.

use std::collections::BTreeMap;

use nodgate_core::config::ProjectConfig;
use nodgate_protocol::{Commands, Environment};

use super::{Site, detect};
use crate::fault::Fallible;

impl Site {
    /// The project's commands, and the rest of its settings. A command that the settings
    /// leave out is detected; a blank one means none.
    pub fn commands(&self) -> Fallible<(Commands, ProjectConfig)> {
        self.commands_under(&BTreeMap::new())
    }

    pub fn commands_under(
        &self,
        environment: &BTreeMap<String, String>,
    ) -> Fallible<(Commands, ProjectConfig)> {
        let config = self.config(environment)?;
        let mut guess = detect::commands(self.root());
        if config.ci.command.is_some() {
            guess = Commands { preview: guess.preview, ..Commands::default() };
        }
        let said = |command: Option<String>| command.filter(|command| !command.trim().is_empty());
        let commands = Commands {
            check: said(config.ci.command.clone().or(guess.check)),
            lint: said(config.ci.lint.clone()),
            build: said(config.ci.build.clone()),
            setup: said(config.workspace.setup.clone().or(guess.setup)),
            preview: said(config.workspace.preview.clone().or(guess.preview)),
            detected: guess.detected,
            environment: Environment {
                variables: config.workspace.env.clone(),
                services: config.workspace.services.clone().unwrap_or_default(),
            },
        };
        Ok((commands, config))
    }

    pub fn checks(&self) -> Fallible<Vec<String>> {
        self.commands().map(|(commands, config)| checks(&commands, &config))
    }
}

/// What every change must pass, in order.
pub fn checks(commands: &Commands, config: &ProjectConfig) -> Vec<String> {
    let checks = [&commands.lint, &commands.build, &commands.check, &config.ci.architecture_check];
    checks
        .into_iter()
        .flatten()
        .filter(|command| !command.trim().is_empty())
        .map(|command| strict(command))
        .collect()
}

/// A shell reports only how its last line went, so a check of several lines is made to stop at a failure.
fn strict(command: &str) -> String {
    let command = command.trim();
    let lenient = command.contains('\n') && !command.starts_with("set -e");
    if lenient { format!("set -e\n{command}") } else { command.to_owned() }
}
