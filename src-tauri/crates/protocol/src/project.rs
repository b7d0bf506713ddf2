//! A repository and its settings.

use std::collections::BTreeMap;

use crate::{CheckResult, Classification, Error, Failure, ProjectId};

nouns! {
    pub struct Project {
        pub id: ProjectId,
        pub name: String,
        pub path: String,
        /// The sample, whose only workers are the scripted practice agents.
        pub sample: bool,
        /// Only the person sets it.
        pub classification: Classification,
    }

    pub struct ProjectStatus {
        pub project: Project,
        /// The branch that a new run would land on.
        pub branch: Option<String>,
        pub commands: Commands,
        /// Why no run can start in this repository as it is.
        pub problem: Option<Error>,
    }

    #[derive(Default)]
    pub struct Commands {
        pub check: Option<String>,
        /// These two run before the check, and block like it.
        pub lint: Option<String>,
        pub build: Option<String>,
        /// Installs dependencies in a workspace.
        pub setup: Option<String>,
        /// Serves the project, for trying a proposal.
        pub preview: Option<String>,
        /// Guessed from the project's files rather than saved in its settings.
        pub detected: bool,
        pub environment: Environment,
    }

    /// The project's commands, tried in the sandbox on the untouched branch.
    #[derive(Default)]
    pub struct Trial {
        pub running: bool,
        pub setup: Option<CheckResult>,
        pub hooks: Option<CheckResult>,
        pub checks: Vec<CheckResult>,
        /// What could not even start.
        pub obstacle: Option<Failure>,
        /// The hosts that a failed set-up was refused, and that the person has not said no to.
        #[serde(default)]
        pub wanted_hosts: Vec<crate::HostRequest>,
    }

    /// Commands that an agent proposes for a project that has none that work.
    pub struct SuggestedCommands {
        /// The agent's name.
        pub agent: String,
        pub setup: Option<String>,
        pub check: String,
        /// The agent's own account of them.
        pub reason: String,
        pub trial: Trial,
    }

    /// What set-up, builders, checks and hooks have around them, besides the project's files.
    #[derive(Default, Eq)]
    #[serde(default)]
    pub struct Environment {
        pub variables: BTreeMap<String, String>,
        pub services: Vec<Service>,
    }

    /// A server of which each job gets its own, empty one.
    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub enum Service {
        Postgres,
        Redis,
    }
}
