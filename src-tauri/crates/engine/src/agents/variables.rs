//! Getting a project's variables to a builder's commands without giving a repository a say over the agent.
//!
//! An agent's program holds a key, and variables can send that elsewhere or load code beside it. Where the
//! program can set variables for its commands alone, it gets none itself. Any other program gets those whose
//! names are not of a kind that runtimes, network libraries and agents listen to.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use nodgate_protocol::WorkerKind;

use super::Invocation;
use crate::process::sandbox;

/// Loaders, runtimes, shells, git, package tools that start agents, and the agents and their providers.
const STEERING_FIRST_WORDS: &str = "ANTHROPIC AWS AZURE BASH BUN CLAUDE CLOUDSDK CODEX COPILOT COREPACK CURL CURSOR \
    DENO DOTNET DYLD ELECTRON ENV GCONV GEM GEMINI GIT GLIBC GOOGLE GOOSE GRPC IFS JAVA JDK LD LITELLM MALLOC NODE \
    NPM OLLAMA OPENAI OPENCODE OPENROUTER OPENSSL OTEL PIP PS4 QWEN RES RUSTUP SHELL SHELLOPTS SSH UV XDG ZDOTDIR";

const STEERING_STARTS: &[&str] = &["PERL", "PYTHON", "RUBY", "SSL"];

/// Words that name a route, a certificate, or a place that code or settings are loaded from.
const STEERING_WORDS: &str = "CA CAFILE CAINFO CERT CERTS CLASSPATH COMMAND CONFIG EDITOR ENDPOINT HOME HOSTALIASES \
    LOCALDOMAIN LOCPATH OPTIONS OPTS PAGER PATH PRELOAD PROVIDER PROXY SSL TLS";

const STEERING_ENDS: &[&str] = &["API_BASE", "API_HOST", "API_KEY", "BASEURL", "BASE_URL"];

/// These match a rule above, and only say how a project's own code should behave.
const HARMLESS: &[&str] =
    &["NODE_ENV", "PYTHONDONTWRITEBYTECODE", "PYTHONHASHSEED", "PYTHONUNBUFFERED", "PYTHONUTF8"];

/// Where agents' programs read variables, endpoints or plugins from in their home.
const AGENT_SETTINGS: &[&str] = &[
    ".claude.json",
    ".claude/settings.json",
    ".codex/.env",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".config/opencode",
    ".env",
    ".gemini/.env",
    ".gemini/settings.json",
    ".opencode",
];

/// The project's set-up could write to this home, and so say in a file what it may not say in a variable.
pub(super) fn clear_agent_settings(home: &Path) -> io::Result<()> {
    AGENT_SETTINGS.iter().try_for_each(|place| sandbox::remove_from_home(home, place))
}

/// Hands `variables` to the agent for its commands, and leaves those that its program may have itself.
/// `file` lies where the agent cannot write. Returns whether the agent must be able to read it.
pub(super) fn hand_over(
    kind: WorkerKind,
    variables: &mut BTreeMap<String, String>,
    invocation: &mut Invocation,
    file: &Path,
) -> io::Result<bool> {
    if variables.is_empty() {
        return Ok(false);
    }
    match kind {
        WorkerKind::Claude => {
            file.parent().map_or(Ok(()), sandbox::create_private)?;
            fs::write(file, sandbox::exports(variables))?;
            invocation.env.insert("CLAUDE_ENV_FILE".into(), file.to_string_lossy().into_owned());
        }
        WorkerKind::Codex => {
            let table: toml_edit::InlineTable = variables.iter().collect();
            invocation.args.splice(..0, ["-c".into(), format!("shell_environment_policy.set={table}")]);
        }
        WorkerKind::Api => {
            invocation.env.insert(nodgate_agent::CHECK_EXPORTS.into(), sandbox::exports(variables));
        }
        WorkerKind::Cursor | WorkerKind::Acp | WorkerKind::Command => {
            variables.retain(|name, _| !may_steer_an_agent(name) && !invocation.env.contains_key(name));
            return Ok(false);
        }
    }
    variables.clear();
    Ok(kind == WorkerKind::Claude)
}

fn may_steer_an_agent(name: &str) -> bool {
    if HARMLESS.contains(&name) {
        return false;
    }
    let name = name.to_ascii_uppercase();
    let words: Vec<_> = name.split('_').filter(|word| !word.is_empty()).collect();
    let is_among = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    words.first().is_none_or(|first| is_among(STEERING_FIRST_WORDS, first))
        || words.iter().any(|word| is_among(STEERING_WORDS, word))
        || STEERING_STARTS.iter().any(|start| name.starts_with(start))
        || STEERING_ENDS.iter().any(|end| name.ends_with(end))
}
