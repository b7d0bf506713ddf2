//! Agent programs: finding them, turning a turn into a job, and reading what came of it.
//!
//! An adapter is two pure functions: one builds the command, one reads a line of output. Only a builder may
//! write. An agent gets a home of its own, and of the person's settings only its sign-in, its choice of
//! provider and model, and what is ticked on the sheet. No agent is given a shell outside a sandbox.

mod account;
pub(crate) mod claude;
pub(crate) mod codex;
pub(crate) mod command;
pub(crate) mod cursor;
pub(crate) mod doctor;
pub(crate) mod install;
pub(crate) mod instructions;
pub(crate) mod keys;
mod mcp_servers;
mod network;
pub(crate) mod notes;
mod opencode;
mod opencode_extract;
pub(crate) mod outcome;
pub(crate) mod own;
pub(crate) mod personal;
pub(crate) mod products;
mod renewal;
mod reset;
pub(crate) mod settings;
pub(crate) mod setup;
mod shim;
mod status;
mod subscriptions;
#[cfg(test)]
mod tests;
mod variables;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nodgate_core::config::{Limits, WorkerConfig};
use nodgate_core::run::Tuning;
use nodgate_protocol::{
    AllowedHost, Context, EntryKind, Environment, Failure, FailureCategory, FailureCode, Role, WorkerKind, t,
    text,
};
use serde_json::{Map, Value};

use self::account::Account;
use self::install::AgentInstall;
use self::network::Destinations;
use crate::process::remote::{self, Placement};
use crate::process::sandbox::{self, Confinement, Host, NetworkPolicy, Program};
use crate::process::{self, Dialect, NoteRoute, ProcessSpec, Seen};
pub(crate) use doctor::tools;
pub use install::discover;
pub use instructions::Instructions;
pub use outcome::{TurnOutcome, outcome};
pub(crate) use renewal::keep_signed_in;
pub use status::{statuses, statuses_with};

/// Agents run a prompt that starts with a slash as a command of their own.
const OPENING: &str = "Your instructions follow.\n\n";

pub struct Turn<'a> {
    pub worker: &'a WorkerConfig,
    pub role: Role,
    pub task: &'a str,
    /// From 1.
    pub round: u32,
    pub prompt: String,
    /// The shape of the answer, in the strict subset of JSON Schema.
    pub schema: &'a Value,
    /// The conversation to go on with.
    pub session: Option<&'a str>,
    pub workspace: &'a Path,
    /// A folder that lasts as long as the conversation.
    pub state: &'a Path,
    /// The home that set-up filled. Without one, the agent's home is in `state`.
    pub home: Option<&'a Path>,
    /// The commands that the built-in agent may run, having no shell.
    pub checks: &'a [String],
    /// What the workspace borrows from outside itself.
    pub read: Vec<PathBuf>,
    pub hide: Vec<PathBuf>,
    pub environment: Environment,
    /// Those that it may reach besides its own.
    pub hosts: Vec<AllowedHost>,
    pub limits: Limits,
    pub tuning: Tuning,
    pub instructions: Instructions,
    /// `None` is this computer's sandbox.
    pub placement: Option<Placement>,
}

impl Turn<'_> {
    fn writes(&self) -> bool {
        (self.role == Role::Builder && !self.tuning.read_only) || self.tuning.throwaway
    }

    fn note_route(&self) -> Option<NoteRoute> {
        notes::route(self.worker.kind).filter(|_| self.role == Role::Builder)
    }
}

/// What an adapter needs to know of this machine.
struct Setting<'a> {
    account: &'a Account,
    confined: bool,
    /// The agent can start a sandbox of its own inside ours.
    nests: bool,
    /// It loads the instructions in its workspace.
    instructed: bool,
    /// Its MCP servers by name, in its own terms.
    servers: &'a Map<String, Value>,
    /// These three are as the agent sees them.
    workspace: &'a Path,
    home: &'a Path,
    schema_file: &'a Path,
}

/// What an adapter adds to the worker's own command. Not `Debug`, since it can hold a key.
struct Invocation {
    args: Vec<String>,
    env: BTreeMap<String, String>,
    stdin: String,
}

/// How the worker is signed in and who pays, as a sentence.
pub fn billing(worker: &WorkerConfig) -> String {
    Account::of(&Host::current(), worker).billing
}

/// The host that the worker's requests go to, if its settings or the agent's own name one.
pub fn endpoint(worker: &WorkerConfig) -> Option<String> {
    Account::of(&Host::current(), worker).endpoint
}

/// The hosts that the worker may reach in every role.
pub fn hosts(worker: &WorkerConfig) -> Vec<String> {
    let host = Host::current();
    Destinations::of(&host, worker, &Account::of(&host, worker)).hosts().into_iter().collect()
}

/// The secret values that the worker can see.
pub fn credentials(worker: &WorkerConfig) -> Vec<String> {
    let host = Host::current();
    let account = Account::unlocked(&host, worker).unwrap_or_else(|_| Account::of(&host, worker));
    let in_files = account.lent.iter().flat_map(|lent| process::secrets_in_file(&lent.source));
    in_files.chain(process::secrets_in_env(&account.env)).chain(account.secrets.clone()).collect()
}

/// The variables whose secrets the worker's process gets as they are, and whether it is lent a sign-in.
pub fn secrets_beyond_the_door(worker: &WorkerConfig) -> (Vec<String>, bool) {
    let host = Host::current();
    let mut account = Account::unlocked(&host, worker).unwrap_or_else(|_| Account::of(&host, worker));
    let before = account.env.clone();
    Destinations::of(&host, worker, &account).door(worker, &mut account, Vec::new());
    let is_secret = |name: &String, value: &String| {
        account.secrets.contains(value)
            || process::secrets_in_env(&[(name.clone(), value.clone())].into()).next().is_some()
    };
    let unchanged =
        before.iter().filter(|(name, value)| account.env.get(*name) == Some(value) && is_secret(name, value));
    (unchanged.map(|(name, _)| name.clone()).collect(), !account.lent.is_empty())
}

/// Why the worker may not run on this machine, if it may not.
pub fn ineligible(worker: &WorkerConfig) -> Option<String> {
    if worker.on_runner {
        return Some(t!("{name} is installed only on your runners.", name = worker.describe().name));
    }
    // The practice agents are Nodgate's own program, and no model steers them.
    let needs_none = worker.scripted || matches!(worker.kind, WorkerKind::Claude | WorkerKind::Api);
    let breach = || {
        Some(
            sandbox::self_test::at_first_use().iter().find(|found| found.is_breach())?.sentence().to_string(),
        )
    };
    let reason = sandbox::unavailable().filter(|_| !needs_none).or_else(breach)?;
    Some(t!("{name} runs only in a sandbox. {reason}", name = worker.describe().name))
}

/// Call it only under a grant: it may run the agent for a moment, to renew its sign-in with its provider.
pub fn process_spec(turn: Turn) -> Result<ProcessSpec, Failure> {
    process_spec_under(crate::upgrade::own_program(), turn)
}

/// [`process_spec`], for a caller that is not the `nodgate` program itself.
pub fn process_spec_under(nodgate: &Path, turn: Turn) -> Result<ProcessSpec, Failure> {
    let worker = turn.worker;
    let is_local = turn.placement.is_none();
    // A container is lent this computer's sign-in, and a host has its own.
    let has_our_sign_in =
        turn.placement.as_ref().is_none_or(|placement| placement.runner.container.is_some());
    if let Some(reason) = is_local.then(|| ineligible(worker)).flatten() {
        let failure = Failure::new(FailureCategory::Environment, FailureCode::NoSandbox, reason);
        return Err(failure.hint(
            if cfg!(windows) {
                text!("Choose Claude Code or the built-in agent, which can work without a shell.")
            } else {
                text!("Mend the sandbox, or choose Claude Code or the built-in agent, which can work without a shell.")
            },
        ));
    }
    let host = Host::current();
    let install = AgentInstall::of(&host, worker).ok_or_else(|| {
        let message = text!("The program of {name} was not found.", name = worker.describe().name);
        Failure::new(FailureCategory::Environment, FailureCode::ProgramMissing, message).hint(install::hint())
    })?;
    let mut account = Account::unlocked(&host, worker).map_err(|error| Failure {
        hint: error.hint,
        ..Failure::new(FailureCategory::Account, FailureCode::MissingKey, error.message)
    })?;

    // Claude Code alone can be told to load nothing from its workspace.
    if worker.kind != WorkerKind::Claude
        && let Some(path) = instructions::settings_left(turn.workspace, worker)
    {
        let message =
            text!("{name} would obey {path}, which can make it run anything.", name = worker.describe().name);
        return Err(Failure::new(FailureCategory::Environment, FailureCode::NotStarted, message).hint(
            text!("Keep set-up from making that file, untick it on the sheet, or choose another agent."),
        ));
    }
    if has_our_sign_in {
        renewal::renew(worker.kind, &install, &account);
    }

    let mut door = Destinations::of(&host, worker, &account).door(worker, &mut account, turn.hosts.clone());
    // The schema lies beside the agent's home, where the agent cannot put a link in its place.
    let schema_file = turn.state.join("schema.json");
    let home = turn.home.map_or_else(|| turn.state.join("home"), Path::to_owned);
    let mut argv = install.argv;
    if !is_local && worker.kind != WorkerKind::Api {
        argv = install::resolved(&host, worker).map_or(argv, |worker| worker.command);
    }
    let agent = argv.clone();
    if !is_local && worker.kind == WorkerKind::Acp {
        argv[0] = install::bare_name(&argv[0]).into();
    }
    let inside = remote::inside(turn.placement.as_ref(), turn.workspace);
    let mut read = [install.read, turn.read.clone()].concat();
    if worker.kind == WorkerKind::Codex {
        sandbox::create_private(turn.state)
            .and_then(|()| fs::write(&schema_file, portable(turn.schema).to_string()))
            .context("write the shape of the answer")?;
        read.push(schema_file.clone());
    }
    if turn.home.is_some() || products::of(worker).is_some() {
        variables::clear_agent_settings(&home).context("clear an agent's home")?;
    }
    if worker.kind == WorkerKind::Claude && account.renews && has_our_sign_in {
        renewal::hold_claudes_lock(&home).context("keep a turn from renewing your sign-in")?;
    }
    if worker.kind == WorkerKind::Cursor {
        cursor::keep_rules(&host, &home).context("give Cursor your own rules for it")?;
    }
    if turn.instructions.project && products::of(worker) == Some(&products::OPENCODE) {
        instructions::show_opencode_skills(turn.workspace, &inside, &home)
            .context("give an agent the project's skills")?;
    }
    let confined = !is_local || sandbox::unavailable().is_none();
    let ticked = if confined { &turn.instructions.personal[..] } else { &[] };
    personal::place(&host, worker, &home, ticked).context("copy your own instructions and skills")?;
    let servers = mcp_servers::ticked(&host, worker, if turn.role == Role::Builder { ticked } else { &[] });
    door.hosts.extend(servers.door.hosts.iter().cloned());
    door.keys.extend(servers.door.keys.iter().cloned());
    read.extend(servers.installs.iter().flat_map(|install| install.read.clone()));
    let path = servers.installs.iter().flat_map(|install| install.path.clone());
    let path = install.path.into_iter().chain(path).collect();
    let setting = Setting {
        instructed: turn.instructions.project,
        servers: &servers.settings,
        account: &account,
        confined,
        nests: worker.kind == WorkerKind::Codex && is_local && sandbox::nested().is_some(),
        workspace: &inside,
        home: if is_local { sandbox::home_inside(&home) } else { remote::HOME.as_ref() },
        schema_file: &schema_file,
    };
    let (dialect, mut invocation) = match worker.kind {
        WorkerKind::Claude => (Dialect::Claude, claude::invocation(&turn, &setting)),
        WorkerKind::Codex => (Dialect::Codex, codex::invocation(&turn, &setting)),
        WorkerKind::Cursor => (Dialect::Cursor, cursor::invocation(&turn, &setting)),
        WorkerKind::Acp => (Dialect::Own, own::acp(&turn, &setting, &argv)),
        WorkerKind::Api => (Dialect::Own, own::api(&turn, &setting)),
        WorkerKind::Command => (Dialect::Command, command::invocation(&turn)),
    };
    if worker.kind == WorkerKind::Claude
        && is_local
        && let Some(shell) = subscriptions::claudes_shell(&account, turn.state)
            .context("keep your sign-in from an agent's commands")?
    {
        invocation.env.insert("CLAUDE_CODE_SHELL_PREFIX".into(), shell.to_string_lossy().into_owned());
        read.extend(sandbox::nested().map(Path::to_owned).into_iter().chain([shell]));
    }
    if dialect == Dialect::Own {
        argv = vec![nodgate.to_string_lossy().into_owned()];
        read.push(nodgate.into());
    }

    let writable = turn.writes();
    let notes = turn.note_route();
    let mut confinement = Confinement {
        workspace: turn.workspace.into(),
        writable,
        network: NetworkPolicy::Door,
        door,
        read,
        write: worker.allow_paths.clone(),
        cache: Some(home),
        hide: turn.hide,
        environment: if writable { turn.environment } else { Environment::default() },
        placement: turn.placement,
        ..Confinement::default()
    };
    // With the worker's own variables among them, so that the project's cannot replace those.
    invocation.env = account.env.into_iter().chain(servers.env).chain(invocation.env).collect();
    let mut provision = sandbox::provision(&host, &confinement);
    let variables_file = turn.state.join("variables.sh");
    if variables::hand_over(worker.kind, &mut provision.variables, &mut invocation, &variables_file)
        .context("give an agent the project's variables")?
    {
        confinement.read.push(variables_file);
    }
    Ok(ProcessSpec {
        env: invocation.env,
        redact: [account.secrets, servers.secrets].concat(),
        notes,
        program: Program {
            argv: [argv, invocation.args].concat(),
            path,
            lent: account.lent,
            agent,
            confinement,
            provision: Some(provision),
        },
        stdin: invocation.stdin,
        caps: turn.limits.into(),
        dialect: Some(dialect),
        deadline: Duration::from_secs(turn.limits.agent_seconds),
        silence: Some(Duration::from_secs(turn.limits.silence_seconds)),
    })
}

/// Claude Code refuses a schema that names a recent draft.
fn portable(schema: &Value) -> Value {
    let mut schema = schema.clone();
    if let Some(fields) = schema.as_object_mut() {
        fields.remove("$schema");
    }
    schema
}

fn words<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(str::to_owned).into()
}

fn variables<const N: usize>(pairs: [(&str, &str); N]) -> BTreeMap<String, String> {
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}

/// Reads one line of standard output. Events and fields that it does not know are skipped.
pub(crate) fn read_line(dialect: Dialect, line: &str) -> Vec<Seen> {
    if line.trim().is_empty() {
        return Vec::new();
    }
    match (dialect, serde_json::from_str(line)) {
        (Dialect::Command, _) => command::read(line),
        (Dialect::Claude, Ok(event @ Value::Object(_))) => claude::read(&event),
        (Dialect::Codex, Ok(event @ Value::Object(_))) => codex::read(&event),
        (Dialect::Cursor, Ok(event @ Value::Object(_))) => cursor::read(&event),
        (Dialect::Own, Ok(event)) => serde_json::from_value(event).map(own::read).unwrap_or_default(),
        _ => vec![Seen::entry(EntryKind::Output, line)],
    }
}
