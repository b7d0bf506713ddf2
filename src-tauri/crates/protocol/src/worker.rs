//! Agent programs and what they are asked to be.

use crate::{Failure, Usage, WorkerId};

nouns! {
    #[derive(Copy, Eq, Hash, PartialOrd, Ord)]
    pub enum Role {
        Builder,
        Reviewer,
        Advisor,
        Planner,
        Evaluator,
        /// Reads the logs of a background job.
        Observer,
    }

    #[derive(Copy, Eq)]
    pub enum WorkerKind {
        Claude,
        Codex,
        Cursor,
        /// Any agent that speaks the Agent Client Protocol.
        Acp,
        /// Nodgate's own agent, with a model behind an HTTP API.
        Api,
        Command,
    }

    #[derive(Copy, Eq, Default)]
    pub enum ApiProtocol {
        Anthropic,
        /// Chat Completions, as spoken by Ollama, llama.cpp and most gateways. OpenAI itself gets Responses.
        #[default]
        Openai,
        Responses,
    }

    /// Dollars for a million tokens, as the person states them.
    #[derive(Copy)]
    #[serde(deny_unknown_fields)]
    pub struct Prices {
        /// Dollars for a million tokens sent, for an agent that states no cost itself.
        pub input: f64,
        /// Dollars for a million tokens received.
        pub output: f64,
        /// Without it, cached tokens cost the same as other input.
        pub cached: Option<f64>,
    }

    #[derive(Eq)]
    pub struct Worker {
        pub id: WorkerId,
        /// As people know it: "Claude Code".
        pub name: String,
        pub kind: WorkerKind,
        /// Who receives the data; "local" if nothing leaves the machine.
        pub provider: String,
        pub roles: Vec<Role>,
        pub model: Option<String>,
        /// A practice agent that follows a script. Its name says so.
        pub scripted: bool,
    }

    pub struct WorkerStatus {
        pub worker: Worker,
        pub readiness: Readiness,
        /// How it is signed in and who pays, in words.
        pub billing: String,
        pub settings: WorkerSettings,
        /// The vendor's command that `worker/install` would run.
        pub installer: Option<String>,
        /// `worker/sign_in` can start its vendor's sign-in.
        pub can_sign_in: bool,
    }

    /// What a form can change of a worker. A blank text means the default. Its `env` and its key never
    /// leave the daemon.
    pub struct WorkerSettings {
        pub id: WorkerId,
        pub kind: WorkerKind,
        /// The program and its first arguments, quoted as for a shell.
        pub command: String,
        pub provider: String,
        pub roles: Vec<Role>,
        pub model: String,
        /// Without one, that of the protocol's own vendor.
        pub url: Option<String>,
        /// Further hosts that it may reach.
        #[serde(default)]
        pub allow_hosts: Vec<String>,
        pub protocol: ApiProtocol,
        /// It uses a key from the system's keyring.
        pub keyring: bool,
        /// The variable in which its program expects the key.
        pub key_as: String,
        pub prices: Option<Prices>,
    }

    /// A start for a new worker.
    pub struct WorkerTemplate {
        pub label: String,
        pub about: String,
        pub settings: WorkerSettings,
        /// Where its vendor hands out keys.
        pub keys_page: Option<String>,
    }

    /// What came of a short real turn, with no project.
    pub struct WorkerTrial {
        pub failure: Option<Failure>,
        pub duration_ms: u64,
        pub usage: Option<Usage>,
    }

    /// Something that Nodgate or a project needs of this machine.
    pub struct Prerequisite {
        pub name: String,
        pub ready: bool,
        /// No run can succeed without it.
        pub required: bool,
        /// Its version, or what is wrong and what to do.
        pub detail: String,
        /// The page of its installer.
        pub download: Option<String>,
    }

    #[serde(tag = "state")]
    pub enum Readiness {
        Ready { version: Option<String> },
        SignedOut { hint: String },
        /// It has no key, or the keyring does not open.
        NoKey { hint: String },
        Missing { hint: String },
        /// It is installed, but may not run on this machine as it is.
        Unusable { hint: String },
    }
}

/// An API key on its way to the keyring. It is never part of a reply, and does not print.
#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize, ts_rs::TS, schemars::JsonSchema)]
pub struct Secret(String);

impl Secret {
    pub fn new(key: &str) -> Self {
        Self(key.to_owned())
    }

    /// Without the blanks that come with pasting.
    pub fn expose(&self) -> &str {
        self.0.trim()
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Secret")
    }
}

impl Prices {
    pub fn dollars(self, usage: Usage) -> f64 {
        let fresh = usage.input_tokens.saturating_sub(usage.cached_tokens) as f64 * self.input;
        let cached = usage.cached_tokens as f64 * self.cached.unwrap_or(self.input);
        (fresh + cached + usage.output_tokens as f64 * self.output) / 1e6
    }
}

impl Role {
    pub const ALL: [Self; 6] =
        [Self::Builder, Self::Reviewer, Self::Advisor, Self::Planner, Self::Evaluator, Self::Observer];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Builder => "builder",
            Self::Reviewer => "reviewer",
            Self::Advisor => "advisor",
            Self::Planner => "planner",
            Self::Evaluator => "evaluator",
            Self::Observer => "observer",
        }
    }
}

impl WorkerKind {
    /// Whether a note reaches its builder in mid-turn.
    pub fn hears_notes_at_once(self) -> bool {
        matches!(self, Self::Claude | Self::Codex)
    }
}

impl Worker {
    pub fn is_local(&self) -> bool {
        self.provider == "local"
    }
}
