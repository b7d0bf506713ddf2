//! The two settings files. A repository's settings hold commands, which the consent sheet shows; only
//! the user's own file can name a worker.

mod layers;
mod pasted_key;
mod pipeline;
mod reading;
mod runner;
mod worker;

use std::collections::{BTreeMap, BTreeSet};

use nodgate_protocol::{Budget, LanguageChoice, Result, RunnerConfig, Service, t};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::layers::environment;
pub use self::pasted_key::KeyProvider;
pub use self::pipeline::*;
use self::reading::{invalid, parse};
pub use self::runner::{is_image_name, runner_fault, runner_place};
pub use self::worker::WorkerConfig;

/// Relative to the repository.
pub const PROJECT_CONFIG: &str = ".agents/config.toml";

const YEAR: u64 = 365 * 24 * 3600;

/// An unknown key is only a warning, because other tools share this file.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProjectConfig {
    pub ci: Ci,
    pub workspace: Workspace,
    pub hooks: Hooks,
    pub proof: ProofSettings,
    pub project: About,
    pub workflow: Workflow,
    pub drivers: Drivers,
    pub models: Models,
    pub native: Native,
    pub autonomous: Autonomous,
    pub integrations: Integrations,
    /// What was passed over, in words.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Ci {
    /// The check, run by a shell. Without it one is detected; blank means that the project has none.
    pub command: Option<String>,
    /// Runs before the check, and blocks like it.
    pub lint: Option<String>,
    /// Runs after `lint` and before the check, and blocks like it.
    pub build: Option<String>,
    /// Runs after the check, and blocks like it.
    pub architecture_check: Option<String>,
    /// Has no effect: the check command says where it runs.
    pub frontend_dir: String,
    /// Lets the check reach the hosts that set-up may, instead of its own loopback only.
    pub network: bool,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Workspace {
    /// Installs what the checks need, with the network. Without it one is detected.
    pub setup: Option<String>,
    /// Serves a change for Try it, on `$PORT` or at an address that it prints. Without it one is detected.
    pub preview: Option<String>,
    /// Variables for set-up, builders, checks and hooks.
    pub env: BTreeMap<String, String>,
    /// The servers that each job gets for itself: "postgres" and "redis". Without it they are detected.
    pub services: Option<Vec<Service>>,
    /// Ignored files and folders that may survive from one job to the next, such as a build cache.
    pub keep: Vec<String>,
    /// Further hosts that set-up and builders may reach, as `name`, `name:port` or `*.name`.
    pub hosts: Vec<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProofSettings {
    /// Runs a change's new and changed tests without the rest of it.
    pub tests: bool,
    /// Photographs the pages that the preview command serves, before and after each change.
    pub pictures: bool,
    /// Addresses that are always compared, such as "/pricing".
    pub pages: Vec<String>,
}

impl Default for ProofSettings {
    fn default() -> Self {
        Self { tests: true, pictures: true, pages: Vec::new() }
    }
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Hooks {
    /// Runs before any task.
    pub run_start: Option<String>,
    /// Runs before a task's first turn.
    pub task_start: Option<String>,
    /// Runs when a builder says that it has finished.
    pub teammate_idle: Option<String>,
    /// Runs after the review, before the proposal.
    pub task_complete: Option<String>,
    /// Lets the hooks reach the hosts that set-up may.
    pub network: bool,
}

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct UserConfig {
    /// The language that you read.
    pub language: LanguageChoice,
    /// The id or kind of the worker that builds.
    pub backend: Option<String>,
    /// The worker for each type of agent that plans ask for.
    pub agent_types: BTreeMap<String, String>,
    /// The Chrome, Edge or Chromium that takes pictures. Without it, an installed one is found.
    pub browser: Option<String>,
    /// The runner of every run that names none. Without it, this computer's sandbox.
    pub default_runner: Option<String>,
    pub workers: Vec<WorkerConfig>,
    pub runners: Vec<RunnerConfig>,
    pub forges: Vec<ForgeConfig>,
    pub limits: Limits,
    pub budget: Budget,
}

/// A hosting site that `gh` or `glab` is not signed in to.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ForgeConfig {
    /// Where its pages start, as in "https://forge.example".
    pub url: String,
    /// The program that runs there.
    pub kind: nodgate_protocol::ForgeKind,
    /// Its token is in your keyring.
    #[serde(default)]
    pub keyring: bool,
    /// The variable that holds its token.
    pub key_env: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The longest that one agent turn may take.
    pub agent_seconds: u64,
    /// The longest that an agent may print nothing.
    pub silence_seconds: u64,
    /// The longest that the first reviewer may print nothing when another could stand in.
    pub review_seconds: u64,
    /// The longest that a check, a set-up command or a commit hook may take.
    pub check_seconds: u64,
    /// Work pauses while the disk has less room than this.
    pub free_megabytes: u64,
    /// The most memory that one job may use, on Linux. Without it, half of this computer's.
    pub memory_megabytes: Option<u64>,
    /// The most processes that one job may run at once, on Linux.
    pub processes: u64,
    /// The most that one job may write to disk.
    pub disk_megabytes: u64,
    /// What the private copies of all projects are cut back to when a run ends.
    pub workspaces_megabytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            agent_seconds: 3600,
            silence_seconds: 600,
            review_seconds: 300,
            check_seconds: 1800,
            free_megabytes: 100,
            memory_megabytes: None,
            processes: 2048,
            disk_megabytes: 50_000,
            workspaces_megabytes: 20_000,
        }
    }
}

impl ProjectConfig {
    pub fn parse(text: &str) -> Result<Self> {
        Self::layered(&[(PROJECT_CONFIG, text)], &BTreeMap::new())
    }
}

impl UserConfig {
    /// `file` names it in messages.
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        let config: Self = parse(file, text)?;
        if !config.budget.is_valid() {
            return Err(invalid(t!("{file}: a budget must be more than zero. Leave it out for no limit.")));
        }
        let Limits { agent_seconds, silence_seconds, review_seconds, check_seconds, .. } = config.limits;
        if [agent_seconds, silence_seconds, review_seconds, check_seconds]
            .iter()
            .any(|limit| !(1..=YEAR).contains(limit))
        {
            return Err(invalid(t!("{file}: a time under [limits] must be from 1 second to a year.")));
        }
        let Limits { memory_megabytes, processes, disk_megabytes, .. } = config.limits;
        if memory_megabytes == Some(0) || processes == 0 || disk_megabytes == 0 {
            return Err(invalid(t!("{file}: a cap on memory, processes or disk must be more than zero.")));
        }
        let mut ids = BTreeSet::new();
        for worker in &config.workers {
            if let Some(fault) =
                if ids.insert(&worker.id) { worker.fault() } else { Some(t!("is listed twice")) }
            {
                return Err(invalid(t!("{file}: the worker \"{id}\" {fault}.", id = worker.id)));
            }
        }
        for (place, runner) in config.runners.iter().enumerate() {
            if let Some(fault) = runner_fault(runner, &config.runners[..place]) {
                return Err(invalid(t!("{file}: the runner \"{id}\" {fault}.", id = runner.id)));
            }
        }
        Ok(config)
    }
}

#[cfg(test)]
mod tests {
    use nodgate_protocol::ErrorCode;

    use super::*;

    #[test]
    fn a_broken_file_names_its_line() {
        let error = ProjectConfig::parse("[ci]\r\n\r\ncommand = npm test\r\n").unwrap_err();
        assert_eq!(error.code, ErrorCode::ConfigInvalid);
        assert!(error.message.to_string().starts_with(".agents/config.toml, line 3: "), "{error}");
    }

    #[test]
    fn a_file_saved_on_windows_reads_like_a_clean_one() {
        let clean = ProjectConfig::parse("[ci]\ncommand = \"make\"\n").unwrap();
        assert_eq!(clean.ci.command.as_deref(), Some("make"));
        assert_eq!(ProjectConfig::parse("\u{feff}[ci]\r\ncommand = \"make\"\r\n").unwrap(), clean);
    }

    #[test]
    fn a_command_of_several_lines_saved_on_windows_has_no_carriage_return() {
        let config = ProjectConfig::parse("[ci]\r\ncommand = '''\r\nmake\r\nmake test'''\r\n").unwrap();
        assert_eq!(config.ci.command.as_deref(), Some("make\nmake test"));
    }

    #[test]
    fn a_value_of_the_wrong_kind_is_told_in_plain_words_and_never_repeated() {
        for (line, expected) in [
            (
                "command = 'run --key abc'",
                "line 4: workers.command: expected a list, such as [\"a\", \"b\"].",
            ),
            ("env = { PORT = 80 }", "line 4: workers.env.PORT: expected text in quotes."),
            ("keyring = 'yes'", "line 4: workers.keyring: expected true or false, without quotes."),
            ("model = “big”", "line 4: these quotes are curly. Use straight ones."),
            (
                r#"command = ["C:\Users\a.exe"]"#,
                "line 4: a backslash needs single quotes, as in 'C:\\tools'.",
            ),
            (
                "[budget]\nrun_dollars = '$5'",
                "line 5: budget.run_dollars: expected a number, without quotes or a unit.",
            ),
            (
                "[limits]\nagent_seconds = 1.5",
                "line 5: limits.agent_seconds: expected a whole number, without quotes or a unit.",
            ),
        ] {
            let error = UserConfig::parse("c", &format!("[[workers]]\nid = 'a'\nkind = 'codex'\n{line}\n"))
                .unwrap_err();
            assert_eq!(error.message.english(), format!("c, {expected}"));
        }
        let message = |text| UserConfig::parse("c", text).unwrap_err().message;
        assert_eq!(
            message("[workers]\nid = 'a'"),
            "c, line 1: write [[workers]], with two brackets, above each worker."
        );
        assert!(message("[limits]\ncheck_seconds = 0").to_string().contains("from 1 second to a year"));
    }

    #[test]
    fn an_unknown_kind_of_worker_lists_the_choices() {
        let error = UserConfig::parse("c.toml", "[[workers]]\nid = \"a\"\nkind = \"clod\"\n").unwrap_err();
        assert_eq!(
            error.message,
            "c.toml, line 3: workers.kind: unknown variant `clod`, expected one of `claude`, `codex`, `cursor`, `acp`, `api`, `command`."
        );
    }
}
