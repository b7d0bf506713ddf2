//! Claude Code, through `claude -p` and its `stream-json` events.

use nodgate_core::answers;
use nodgate_protocol::{EntryKind, Usage, t};
use serde_json::{Value, json};

use super::{Invocation, Setting, Turn, notes, portable, subscriptions, variables, words};
use crate::process::Seen;
use crate::process::report::{AgentError, Cause, count, items, text};

/// Left alone it tries ten times, for three minutes. This many take about eight seconds.
const RETRIES: u64 = 4;
const LONGEST_WAIT_MS: u64 = 30_000;

pub(super) fn invocation(turn: &Turn, setting: &Setting) -> Invocation {
    let mut args = words(["-p", "--input-format", "stream-json", "--output-format", "stream-json"]);
    args.extend(words(["--verbose", "--replay-user-messages"]));
    // The settings of both sources are out of its reach by now, which leaves their instructions.
    let sources = if setting.instructed { "user,project" } else { "user" };
    args.extend(words(["--setting-sources", sources, "--strict-mcp-config"]));
    // A skill or a subagent can name hooks and commands of its own.
    let mut settings = json!({"disableAllHooks": true, "disableSkillShellExecution": true});
    // Its own tools are not among the commands that run without its sign-in.
    settings["permissions"] = json!({"deny": subscriptions::CLAUDES_RULES});
    args.extend(words(["--settings", &settings.to_string()]));
    if !setting.servers.is_empty() {
        args.push(format!("--mcp-config={}", json!({"mcpServers": setting.servers})));
    }

    let builds = turn.writes();
    let mode = if turn.tuning.auto_mode && setting.confined { "auto" } else { "acceptEdits" };
    args.extend(words(["--permission-mode", if builds { mode } else { "dontAsk" }]));
    let servers: String = setting.servers.keys().map(|name| format!(",mcp__{name}")).collect();
    args.extend(match (builds, setting.confined) {
        (true, true) => words([
            "--tools",
            "Read,Grep,Glob,Edit,Write,NotebookEdit,Bash,Skill,Agent",
            "--allowedTools",
            &format!("Bash,Skill{servers}"),
        ]),
        (true, false) => words(["--tools", "Read,Grep,Glob,Edit,Write", "--restricted"]),
        (false, true) => words(["--tools", "Read,Grep,Glob,Skill", "--allowedTools", "Skill"]),
        (false, false) => words(["--tools", "Read,Grep,Glob", "--restricted"]),
    });
    for path in turn.worker.allow_paths.iter().filter(|path| path.is_dir()) {
        args.push(format!("--add-dir={}", path.display()));
    }
    args.extend(setting.account.model.iter().map(|model| format!("--model={model}")));
    args.extend(turn.tuning.effort.map(|effort| format!("--effort={}", effort.as_str())));
    args.extend(turn.session.map(|session| format!("--resume={session}")));
    args.extend(words(["--json-schema", &answers::schema::lenient(&portable(turn.schema)).to_string()]));

    let mut env = variables([
        // Most of them need tools that it does not have here.
        ("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS", "1"),
        ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("DISABLE_AUTOUPDATER", "1"),
    ]);
    if turn.tuning.long_cache {
        env.insert("ENABLE_PROMPT_CACHING_1H".into(), "1".into());
    }
    // Outside a sandbox its sign-in is a link, which a renewal would replace, leaving the real file stale.
    if !setting.confined
        && let Some(lent) =
            setting.account.lent.iter().find(|lent| lent.source.ends_with(".credentials.json"))
        && let Some(folder) = lent.source.parent()
    {
        env.insert("CLAUDE_SECURESTORAGE_CONFIG_DIR".into(), folder.to_string_lossy().into_owned());
    }
    Invocation { args, env, stdin: message(&turn.prompt, None) }
}

/// A line of its input. It takes `/name` for a command and `@path` for a file to paste in, but only in a
/// message's last block.
pub(super) fn message(text: &str, id: Option<String>) -> String {
    let content = [text, "Act on the above."].map(|text| json!({"type": "text", "text": text}));
    let mut line = json!({"type": "user", "message": {"role": "user", "content": content}});
    if let Some(id) = id {
        line["uuid"] = id.into();
    }
    format!("{line}\n")
}

pub(super) fn read(event: &Value) -> Vec<Seen> {
    let blocks = items(&event["message"]["content"]);
    match (text(&event["type"]), text(&event["subtype"])) {
        ("system", "init") => vec![Seen::Session(text(&event["session_id"]).into())],
        ("system", "api_retry") => retry(event),
        ("rate_limit_event", _) if event["rate_limit_info"]["status"] == "rejected" => {
            let until =
                event["rate_limit_info"]["resetsAt"].as_i64().map(|seconds| seconds.saturating_mul(1000));
            vec![Seen::Retrying(AgentError { until, ..Cause::UsageLimit.with("") })]
        }
        ("system", "model_fallback") => {
            vec![Seen::entry(EntryKind::Note, t!("Claude Code switched to another model."))]
        }
        // An error of the API arrives dressed as a message from the model.
        ("assistant", _) if event["error"].is_string() => {
            let detail = content(&event["message"]["content"]);
            // A spending cap is called a rate limit, and does not pass by itself.
            let capped = Cause::of_prose(&detail).filter(|&cause| cause == Cause::NoCredit);
            // Its token expired in mid-turn. The next turn starts with a new one.
            let expired = detail.contains("process is refreshing it").then_some(Cause::TokenExpired);
            let error = capped
                .or(expired)
                .unwrap_or_else(|| cause(&event["error"], &event["api_error_status"]))
                .with(&detail);
            vec![Seen::entry(EntryKind::Error, detail), Seen::Failed(error)]
        }
        ("assistant", _) => blocks.iter().filter_map(spoken).chain([Seen::Progress]).collect(),
        ("user", _) if event["isReplay"] == true => {
            Vec::from_iter(notes::number_of(text(&event["uuid"])).map(Seen::Heard))
        }
        ("user", _) => {
            let read = event["tool_use_result"]["file"]["filePath"].as_str();
            blocks.iter().filter_map(tool_result).chain(read.map(|path| Seen::Read(path.into()))).collect()
        }
        ("result", _) => {
            used(event).map(Seen::Used).into_iter().chain(result(event)).chain([Seen::Idle]).collect()
        }
        _ => Vec::new(),
    }
}

fn spoken(block: &Value) -> Option<Seen> {
    match (text(&block["type"]), text(&block["name"])) {
        ("text", _) => Some(Seen::entry(EntryKind::Message, text(&block["text"]))),
        ("tool_use", "StructuredOutput") => Some(Seen::entry(EntryKind::Tool, t!("Hand in the answer"))),
        ("tool_use", name) => {
            let subject = ["file_path", "command", "pattern", "skill", "description"]
                .iter()
                .find_map(|key| block["input"][key].as_str());
            let verb = if name == "Bash" { "Run" } else { name };
            Some(Seen::entry(EntryKind::Tool, format!("{verb} {}", subject.unwrap_or_default()).trim_end()))
        }
        _ => None,
    }
}

fn tool_result(block: &Value) -> Option<Seen> {
    let kind = if block["is_error"] == true { EntryKind::Error } else { EntryKind::Output };
    let output = content(&block["content"]);
    (block["type"] == "tool_result" && !output.is_empty()).then(|| Seen::entry(kind, output))
}

/// Content is a string or a list of blocks.
fn content(content: &Value) -> String {
    let blocks = items(content).iter().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(blocks).collect::<Vec<_>>().join("\n")
}

fn retry(event: &Value) -> Vec<Seen> {
    let detail = match event["error_status"].as_u64() {
        Some(_) => t!("The provider answered with an error.").to_owned(),
        None => t!("The provider could not be reached.").to_owned(),
    };
    let cause = match cause(&event["error"], &event["error_status"]) {
        Cause::Other if event["error_status"].is_null() => Cause::Outage,
        cause => cause,
    };
    // One retry is let through, since that is when an expired token is renewed.
    let retries = if cause.lasts() { 1 } else { RETRIES };
    let wait = Some(count(&event["retry_delay_ms"])).filter(|&wait| wait > LONGEST_WAIT_MS);
    let hopeless = count(&event["attempt"]) > retries || wait.is_some();
    let error = AgentError {
        until: wait.map(|wait| crate::now().saturating_add_unsigned(wait)),
        ..cause.with(&detail)
    };
    vec![
        Seen::entry(EntryKind::Error, detail),
        if hopeless { Seen::Hopeless(error) } else { Seen::Retrying(error) },
    ]
}

fn cause(error: &Value, status: &Value) -> Cause {
    match text(error) {
        "oauth_org_not_allowed" | "account_on_hold" | "verification_required" => Cause::Refused,
        "authentication_failed" if status == 403 => Cause::Refused,
        "authentication_failed" | "cloud_credential_error" => Cause::SignedOut,
        "billing_error" => Cause::NoCredit,
        "rate_limit" => Cause::UsageLimit,
        "server_error" | "overloaded" => Cause::Outage,
        _ => status.as_u64().map_or(Cause::Other, Cause::of_status),
    }
}

/// `modelUsage` covers the whole conversation, while `usage` covers this run of the program.
fn used(result: &Value) -> Option<Usage> {
    let of_model = |model: &Value| {
        let inputs = ["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];
        Usage {
            input_tokens: inputs.iter().map(|name| count(&model[name])).fold(0, u64::saturating_add),
            output_tokens: count(&model["outputTokens"]),
            cached_tokens: count(&model["cacheReadInputTokens"]),
            // For a model that it does not know, it guesses with another's prices.
            dollars: model["costUSD"].as_f64().filter(|_| model["costBasis"] != "unknown"),
        }
    };
    result["modelUsage"].as_object()?.values().map(of_model).reduce(|sum, model| sum + model)
}

fn result(event: &Value) -> Vec<Seen> {
    let errors = items(&event["errors"]).iter().map(text).collect::<Vec<_>>().join(" ");
    let failed =
        |cause: Cause| vec![Seen::entry(EntryKind::Error, &errors), Seen::Failed(cause.with(&errors))];
    match text(&event["subtype"]) {
        _ if event["stop_reason"] == "refusal" => {
            vec![Seen::Failed(Cause::Refused.with(text(&event["result"])))]
        }
        // A failure of the API is a "success" with `is_error`. The message before it gave the cause.
        "success" if event["is_error"] == true => vec![Seen::Said(text(&event["result"]).into())],
        "success" => match &event["structured_output"] {
            answer @ Value::Object(_) => vec![Seen::Answer(answer.clone()), Seen::Completed],
            _ => vec![Seen::last_word(text(&event["result"])), Seen::Completed],
        },
        "error_max_structured_output_retries" => failed(Cause::MalformedAnswer),
        _ if lost_session(&errors) => failed(Cause::SessionLost),
        _ => failed(Cause::Other),
    }
}

pub(super) fn lost_session(complaint: &str) -> bool {
    complaint.contains("No conversation found") || complaint.contains("--allow-account-switch")
}
