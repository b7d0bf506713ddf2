//! What `nodgate worker` runs inside a job's sandbox: the built-in agent, or the client of an Agent Client
//! Protocol agent.
//!
//! It takes one [`Brief`] on standard input, with the stand-in for its key, and prints one [`Line`]
//! of JSON for each thing that happens. It reports facts; the engine decides what they mean.

pub mod acp;
pub mod api;

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Holds shell code that sets the project's variables for the checks that the built-in agent runs.
pub const CHECK_EXPORTS: &str = "NODGATE_CHECK_EXPORTS";

/// Names a file of certificates that the built-in agent trusts besides the system's.
pub const CERTIFICATES: &str = "NODGATE_CERTIFICATES";

/// Not `Debug`, since it can hold a key.
#[derive(Serialize, Deserialize)]
pub struct Brief {
    pub prompt: String,
    /// The conversation to go on with.
    pub session: Option<String>,
    pub may_write: bool,
    pub agent: Agent,
}

#[derive(Serialize, Deserialize)]
pub enum Agent {
    Api(api::Settings),
    Acp(acp::Settings),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Line {
    /// The model is still answering.
    Alive,
    Session(String),
    SessionLost,
    Message(String),
    /// What a tool is asked to do.
    Tool(String),
    Output(String),
    ToolFailed(String),
    /// A file of which some content went to the model.
    Read(String),
    /// The running total of the conversation.
    Used(Tokens),
    /// A request failed, and will be made again.
    Retrying(Trouble),
    Failed(Trouble),
    /// The model would not do the task.
    Refused,
    /// A bound was reached. Holds a sentence.
    GaveUp(String),
    /// The turn is over: with an object, or with the model's last message.
    Finished(Value),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Tokens {
    /// Cached or not.
    pub input: u64,
    pub output: u64,
    pub cached: u64,
    /// Of the input, what was written to the provider's cache.
    #[serde(default)]
    pub cache_written: u64,
    pub dollars: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trouble {
    pub message: String,
    /// Of HTTP. A connection that failed or broke off counts as [`Trouble::UNAVAILABLE`].
    pub status: Option<u16>,
    /// How long the provider asked to be left alone.
    pub wait_ms: Option<u64>,
}

impl Trouble {
    const UNAVAILABLE: u16 = 503;

    fn new(status: Option<u16>, message: impl ToString) -> Self {
        Self { message: message.to_string(), status, wait_ms: None }
    }
}

impl Line {
    fn print(self) {
        // Without its supervisor the job is about to be ended anyway.
        let _ = serde_json::to_string(&self).map(|line| writeln!(io::stdout(), "{line}"));
    }
}

/// The body of `nodgate worker`. The working directory is the workspace.
pub fn run() -> io::Result<()> {
    // Else a check, which runs code that the model wrote, could read the key from this process's memory.
    #[cfg(target_os = "linux")]
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;

    let brief: Brief = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    let workspace = dunce::canonicalize(".")?;
    let last = match &brief.agent {
        Agent::Api(settings) => block_on(api::turn(&brief, settings, &workspace))??,
        Agent::Acp(settings) => block_on(acp::turn(&brief, settings, &workspace))?,
    };
    last.print();
    Ok(())
}

fn block_on<T>(work: impl Future<Output = T>) -> io::Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work))
}

/// Whether a message seems to close with its answer, perhaps in a code fence.
fn ends_with_object(said: &str) -> bool {
    said.trim_end_matches(['`', '\n', ' ']).ends_with('}')
}

/// Call it before an HTTP client is made.
pub fn prepare_tls() {
    // It fails only if it is installed already.
    #[expect(deprecated, reason = "the other provider is a large C library")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
