//! The workers that `nodgate worker` runs: the built-in agent, and any Agent Client Protocol agent.

use nodgate_agent::api::{self, Endpoint, Protocol};
use nodgate_agent::{Agent, Brief, Line, Trouble, acp};
use nodgate_core::config::WorkerConfig;
use nodgate_protocol::{ApiProtocol, EntryKind, Usage};
use serde_json::{Value, json};

use super::products::{self, OPENCODE};
use super::{Invocation, OPENING, Setting, Turn, portable, variables, words};
use crate::process::Seen;
use crate::process::report::{AgentError, Cause};
use crate::process::sandbox::{self, NetworkPolicy};

const CONTEXT_TOKENS: usize = 120_000;

fn endpoint(worker: &WorkerConfig, key: Option<String>) -> Endpoint {
    let protocol = match worker.protocol {
        ApiProtocol::Anthropic => Protocol::Anthropic,
        // OpenAI's reasoning models refuse tools in Chat Completions.
        ApiProtocol::Openai if worker.api_host() != "api.openai.com" => Protocol::Chat,
        ApiProtocol::Openai | ApiProtocol::Responses => Protocol::Responses,
    };
    Endpoint { protocol, url: worker.api_url().into(), key, direct: worker.is_on_this_machine() }
}

/// Asks the worker's endpoint something, from outside any job.
pub(crate) fn ask_endpoint<T>(
    worker: &WorkerConfig,
    key: Option<String>,
    question: impl FnOnce(&Endpoint) -> Result<T, Trouble>,
) -> Result<T, Trouble> {
    question(&endpoint(worker, key.clone())).map_err(|mut trouble| {
        // Some servers quote the key that they refuse.
        key.iter().for_each(|key| trouble.message = trouble.message.replace(key, "[redacted]"));
        trouble
    })
}

pub(super) fn api(turn: &Turn, setting: &Setting) -> Invocation {
    let mut endpoint = endpoint(turn.worker, setting.account.key.clone());
    // On this computer's own loopback, a stand-in would pass the door by.
    endpoint.direct &= endpoint.key.is_none() || sandbox::has_own_loopback(NetworkPolicy::Door);
    let settings = api::Settings {
        endpoint,
        model: turn.worker.model.clone(),
        schema: portable(turn.schema),
        // They run code that the model wrote.
        checks: if setting.confined { turn.checks.into() } else { Vec::new() },
        check_seconds: turn.limits.check_seconds,
        context_tokens: turn.worker.context_tokens.unwrap_or(CONTEXT_TOKENS),
    };
    invocation(turn, turn.prompt.clone(), Agent::Api(settings))
}

pub(super) fn acp(turn: &Turn, setting: &Setting, command: &[String]) -> Invocation {
    let is_opencode = products::of(turn.worker) == Some(&OPENCODE);
    let mut args = command[1..].to_vec();
    let mut env = Default::default();
    if is_opencode {
        // Its log is the only place where it mentions a failed request.
        args.extend(words(["--pure", "--print-logs", "--log-level", "ERROR"]));
        // It asks nobody unless it is told to, and it gives up when it is refused, so what it may never do is
        // not offered to its model.
        let writes = if turn.writes() { "ask" } else { "deny" };
        let permissions = json!({
            "edit": writes, "bash": writes, "external_directory": "ask",
            "webfetch": "deny", "websearch": "deny", "task": "deny", "skill": "allow", "question": "deny",
        });
        env = variables([("OPENCODE_PERMISSION", &permissions.to_string())]);
        let instructions = ["CLAUDE_CODE", "EXTERNAL_SKILLS"].into_iter().filter(|_| !setting.instructed);
        // With the project's settings on, it would install packages into the workspace.
        for feature in instructions.chain(["AUTOUPDATE", "LSP_DOWNLOAD", "PROJECT_CONFIG"]) {
            env.insert(format!("OPENCODE_DISABLE_{feature}"), "1".into());
        }
    }
    // It loads a folder's instructions only if it trusts the folder, whose settings are out of its reach by now.
    if setting.instructed && products::of(turn.worker) == Some(&products::GEMINI) {
        env = variables([("GEMINI_CLI_TRUST_WORKSPACE", "true")]);
    }
    let settings = acp::Settings {
        program: command[0].clone().into(),
        args,
        model: setting.account.model.clone(),
        folders: turn.worker.allow_paths.clone(),
        is_opencode,
    };
    Invocation { env, ..invocation(turn, format!("{OPENING}{}", turn.prompt), Agent::Acp(settings)) }
}

fn invocation(turn: &Turn, prompt: String, agent: Agent) -> Invocation {
    let session = turn.session.map(str::to_owned);
    let brief = Brief { prompt, session, may_write: turn.writes(), agent };
    Invocation { args: words(["worker"]), env: Default::default(), stdin: json!(brief).to_string() }
}

pub(super) fn read(line: Line) -> Vec<Seen> {
    match line {
        Line::Alive => Vec::new(),
        Line::Session(id) => vec![Seen::Session(id)],
        Line::Message(text) => vec![Seen::entry(EntryKind::Message, text), Seen::Progress],
        Line::Tool(text) => vec![Seen::entry(EntryKind::Tool, text), Seen::Progress],
        Line::Output(text) => vec![Seen::entry(EntryKind::Output, text)],
        Line::ToolFailed(text) => vec![Seen::entry(EntryKind::Error, text)],
        Line::Read(path) => vec![Seen::Read(path)],
        Line::Used(used) => {
            let usage = Usage {
                input_tokens: used.input,
                output_tokens: used.output,
                cached_tokens: used.cached,
                dollars: used.dollars,
            };
            vec![Seen::Used(usage), Seen::CacheWritten(used.cache_written)]
        }
        Line::Retrying(trouble) => {
            let error = agent_error(&trouble);
            let seen = if error.cause.lasts() { Seen::Hopeless(error) } else { Seen::Retrying(error) };
            vec![Seen::entry(EntryKind::Error, trouble.message), seen]
        }
        Line::Failed(trouble) => {
            vec![Seen::Failed(agent_error(&trouble)), Seen::entry(EntryKind::Error, trouble.message)]
        }
        Line::SessionLost => vec![Seen::Failed(Cause::SessionLost.with(""))],
        Line::Refused => vec![Seen::Failed(Cause::Refused.with(""))],
        Line::GaveUp(reason) => {
            vec![Seen::entry(EntryKind::Error, &reason), Seen::Failed(Cause::Other.with(reason))]
        }
        Line::Finished(Value::String(said)) => {
            vec![Seen::closing_word(&said), Seen::Progress, Seen::Completed]
        }
        Line::Finished(answer) => vec![Seen::Answer(answer), Seen::Progress, Seen::Completed],
    }
}

/// The words come first, since missing credit arrives as a 400 from one provider and a 429 from another.
pub(crate) fn agent_error(trouble: &Trouble) -> AgentError {
    let by_status = trouble.status.map_or(Cause::Other, |status| Cause::of_status(status.into()));
    let cause = Cause::of_prose(&trouble.message).unwrap_or(by_status);
    let until = trouble.wait_ms.map(|wait| crate::now().saturating_add_unsigned(wait));
    AgentError { until, ..cause.with(&trouble.message) }
}
