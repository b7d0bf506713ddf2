//! Cursor's CLI, through `cursor-agent --print` and its `stream-json` events. It is written from Cursor's
//! documentation, and has not been run against the real program.
//!
//! Each turn starts a new chat: given an id that it does not know, Cursor goes on in an empty one and does
//! not say so.

use std::path::Path;
use std::{fs, io};

use nodgate_protocol::{EntryKind, Usage};
use serde_json::Value;

use super::{Invocation, OPENING, Setting, Turn, words};
use crate::process::Seen;
use crate::process::report::{Cause, count, items, text};
use crate::process::sandbox::{self, Host};
use crate::removal;

/// Where Cursor keeps what it may run and which hosts it may reach.
const RULES: [&str; 3] = ["cli-config.json", "permissions.json", "sandbox.json"];

/// `--force` allows whatever is not denied, so the person's own rules go into the agent's home for each
/// turn. They are copies, so that it cannot loosen the real ones.
pub(super) fn keep_rules(host: &Host, home: &Path) -> io::Result<()> {
    let folder = home.join(".cursor");
    removal::remove(&folder)?;
    sandbox::create_private(&folder)?;
    for name in RULES {
        if let Some(own) = host.in_home(".cursor").map(|own| own.join(name)).filter(|own| own.exists()) {
            fs::copy(own, folder.join(name))?;
        }
    }
    Ok(())
}

pub(super) fn invocation(turn: &Turn, setting: &Setting) -> Invocation {
    let mut args = words(["--print", "--output-format", "stream-json", "--trust"]);
    // Without `--force` it only proposes its edits.
    args.extend(if turn.writes() { words(["--force"]) } else { words(["--mode", "ask"]) });
    args.extend(setting.account.model.iter().map(|model| format!("--model={model}")));
    Invocation { args, env: Default::default(), stdin: format!("{OPENING}{}", turn.prompt) }
}

pub(super) fn read(event: &Value) -> Vec<Seen> {
    match (text(&event["type"]), text(&event["subtype"])) {
        // The result joins all messages without a break, so the answer is taken from the last of them.
        ("assistant", _) => {
            let said: String =
                items(&event["message"]["content"]).iter().map(|block| text(&block["text"])).collect();
            vec![Seen::closing_word(&said), Seen::entry(EntryKind::Message, said), Seen::Progress]
        }
        ("tool_call", stage) => {
            let mut calls = event["tool_call"].as_object().into_iter().flatten();
            calls
                .find(|(_, call)| call.is_object())
                .map_or(Vec::new(), |(name, call)| tool(stage, name, call))
        }
        ("result", _) if event["is_error"] == true => {
            let said = text(&event["result"]);
            vec![Seen::Failed(Cause::of_prose(said).unwrap_or(Cause::Other).with(said))]
        }
        ("result", _) => used(&event["usage"]).map(Seen::Used).into_iter().chain([Seen::Completed]).collect(),
        _ => Vec::new(),
    }
}

fn tool(stage: &str, name: &str, call: &Value) -> Vec<Seen> {
    let subject =
        ["path", "command", "pattern"].iter().find_map(|key| call["args"][key].as_str()).unwrap_or_default();
    let verb = match name {
        "readToolCall" => "Read",
        "writeToolCall" => "Write",
        "editToolCall" => "Edit",
        "shellToolCall" => "Run",
        "function" => text(&call["name"]),
        other => other.trim_end_matches("ToolCall"),
    };
    match stage {
        "started" => vec![Seen::entry(EntryKind::Tool, format!("{verb} {subject}").trim_end())],
        "completed" if verb == "Read" && call["result"]["success"].is_object() => {
            vec![Seen::Read(subject.into())]
        }
        _ => Vec::new(),
    }
}

fn used(usage: &Value) -> Option<Usage> {
    let inputs = ["inputTokens", "cacheReadTokens", "cacheWriteTokens"];
    usage.is_object().then(|| Usage {
        input_tokens: inputs.iter().map(|name| count(&usage[name])).fold(0, u64::saturating_add),
        output_tokens: count(&usage["outputTokens"]),
        cached_tokens: count(&usage["cacheReadTokens"]),
        dollars: None,
    })
}
