//! A project's commands: those that its settings name, and for the rest those that are detected.

use std::collections::BTreeMap;

use nodgate_core::config::ProjectConfig;
use nodgate_core::evidence::Means;
use nodgate_protocol::{Commands, Environment};

use super::ProjectContext;
use super::detect::{self, Wanted};
use crate::error::EngineResult;

impl ProjectContext {
    /// The project's commands, and the rest of its settings. A command that the settings
    /// leave out is detected; a blank one means none.
    pub fn commands(&self) -> EngineResult<(Commands, ProjectConfig)> {
        self.commands_under(&BTreeMap::new())
    }

    pub fn commands_under(
        &self,
        environment: &BTreeMap<String, String>,
    ) -> EngineResult<(Commands, ProjectConfig)> {
        let config = self.config(environment)?;
        let guess = detect::commands(self.root(), wanted(&config));
        Ok((overridden(guess, &config), config))
    }

    /// Whether the project holds a program, yet has no check: none in its settings, not even a blank one, and
    /// none that could be detected.
    pub fn lacks_check(&self) -> EngineResult<bool> {
        let (commands, config) = self.commands()?;
        Ok(config.ci.command.is_none() && commands.check.is_none() && detect::has_source_code(self.root()))
    }

    pub fn checks(&self) -> EngineResult<Vec<String>> {
        self.commands().map(|(commands, config)| checks(&commands, &config))
    }
}

/// Once the settings name the check, the other gates and the set-up are not guessed.
fn wanted(config: &ProjectConfig) -> Wanted {
    match (&config.ci.command, &config.workspace.preview) {
        (None, _) => Wanted::Everything,
        (Some(_), None) => Wanted::PreviewAndEnvironment,
        (Some(_), Some(_)) => Wanted::Environment,
    }
}

fn overridden(guess: Commands, config: &ProjectConfig) -> Commands {
    let choose = |setting: &Option<String>, guess: Option<String>| {
        setting.clone().or(guess).filter(|command| !command.trim().is_empty())
    };
    let mut variables = guess.environment.variables;
    variables.extend(config.workspace.env.clone());
    Commands {
        check: choose(&config.ci.command, guess.check),
        lint: choose(&config.ci.lint, guess.lint),
        build: choose(&config.ci.build, guess.build),
        setup: choose(&config.workspace.setup, guess.setup),
        preview: choose(&config.workspace.preview, guess.preview),
        detected: guess.detected,
        environment: Environment {
            variables,
            services: config.workspace.services.clone().unwrap_or(guess.environment.services),
        },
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

/// What evidence is gathered with.
pub fn means(commands: &Commands, config: &ProjectConfig) -> Means {
    let runs_tests = config.proof.tests && commands.check.is_some();
    let test_commands = commands.build.iter().chain(&commands.check).filter(|_| runs_tests);
    Means {
        test_commands: test_commands.map(|command| strict(command)).collect(),
        preview: commands.preview.clone().filter(|_| config.proof.pictures),
        pages: config.proof.pages.clone(),
    }
}

/// A shell reports only how its last line went, so a check of several lines is made to stop at a failure.
fn strict(command: &str) -> String {
    let command = command.trim();
    let lenient = command.contains('\n') && !command.starts_with("set -e");
    if lenient { format!("set -e\n{command}") } else { command.to_owned() }
}

#[cfg(test)]
mod tests {
    use nodgate_protocol::Service;

    use super::*;

    #[test]
    fn settings_replace_guesses_one_by_one_and_a_blank_one_means_none() {
        let variables =
            |pairs: [(&str, &str); 2]| pairs.map(|(name, value)| (name.into(), value.into())).into();
        let guess = Commands {
            check: Some("npm test".into()),
            lint: Some("npm run lint".into()),
            build: Some("npm run build".into()),
            environment: Environment {
                variables: variables([("PGUSER", "ci"), ("TZ", "UTC")]),
                services: vec![Service::Postgres],
            },
            ..Commands::default()
        };
        let settings =
            "[ci]\nlint = ''\nbuild = 'make'\n[workspace]\nservices = ['redis']\nenv = { PGUSER = 'me' }";
        let expected = Commands {
            check: Some("npm test".into()),
            build: Some("make".into()),
            environment: Environment {
                variables: variables([("PGUSER", "me"), ("TZ", "UTC")]),
                services: vec![Service::Redis],
            },
            ..Commands::default()
        };
        assert_eq!(overridden(guess, &ProjectConfig::parse(settings).unwrap()), expected);
    }
}
