//! Codex, through `codex exec --json`.

use nodgate_protocol::{Effort, EntryKind, Usage, t};
use serde::Serialize;
use serde_json::Value;

use super::{Account, Invocation, Setting, Turn, notes, renewal, subscriptions, words};
use crate::process::Seen;
use crate::process::report::{Cause, count, items, text};

/// Given as settings, since Codex ignores a setting that it does not know and refuses such a flag.
const SETTINGS: &[&str] = &[
    "approval_policy=\"never\"",
    // A model chooses a skill by its description.
    "features.omit_skill_descriptions=false",
    "features.skill_mcp_dependency_install=false",
    "features.apps=false",
    "features.hooks=false",
    "features.plugins=false",
    // Else a refused connection is retried for ever.
    "features.unbounded_connection_retries=false",
    // A login shell would replace PATH, and lose the toolchains.
    "allow_login_shell=false",
    // A snapshot would write the environment, keys included, to disk.
    "features.shell_snapshot=false",
    "shell_environment_policy.exclude=[\"*KEY*\",\"*SECRET*\",\"*TOKEN*\"]",
    "web_search=\"disabled\"",
    "analytics.enabled=false",
    "feedback.enabled=false",
    "check_for_update_on_startup=false",
];

pub(super) fn invocation(turn: &Turn, setting: &Setting) -> Invocation {
    let mut of_turn = Vec::new();
    let mut env = renewal::withheld();
    // A project whose trust is not stated gives its instructions and none of its settings.
    if !setting.instructed {
        let workspace = Value::from(setting.workspace.to_string_lossy());
        of_turn.push(format!("projects={{{workspace}={{trust_level=\"untrusted\"}}}}"));
        of_turn.extend(words(["project_doc_max_bytes=0", "skills.include_instructions=false"]));
    }
    if turn.note_route().is_some() {
        of_turn.extend(words(["features.hooks=true", notes::CODEX_HOOK]));
        env.insert("NODGATE_NOTE_HOOK".into(), notes::CODEX_HOOK_SCRIPT.into());
    }
    for (name, server) in setting.servers {
        let table = server.serialize(toml_edit::ser::ValueSerializer::new());
        of_turn.extend(table.map(|table| format!("mcp_servers.{name}={table}")));
    }
    // Not every model takes more than "high", and one that does not refuses the call.
    let effort = turn.tuning.effort.map(|effort| if effort == Effort::Xhigh { Effort::High } else { effort });
    of_turn.extend(effort.map(|effort| format!("model_reasoning_effort=\"{}\"", effort.as_str())));

    let mut exec =
        words(["exec", "--json", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules"]);
    let folders = turn.worker.allow_paths.iter().map(AsRef::as_ref).chain([setting.home]);
    // The mode is not remembered, so a resumed turn states it again.
    match (setting.nests, turn.writes()) {
        (true, writes) if !setting.account.lent.is_empty() => {
            let writable = writes.then(|| folders.collect());
            of_turn.extend(subscriptions::codexs_profile(setting.account, setting.home, writable));
        }
        (true, true) => {
            exec.extend(words(["--sandbox", "workspace-write"]));
            // Tests open ports, and package tools write to the home folder.
            of_turn.push("sandbox_workspace_write.network_access=true".into());
            exec.extend(folders.map(|folder| format!("--add-dir={}", folder.display())));
        }
        (true, _) => exec.extend(words(["--sandbox", "read-only"])),
        // Its own sandbox cannot start inside ours, which then holds it to the same limits alone.
        (false, _) => exec.extend(words(["--sandbox", "danger-full-access"])),
    }
    exec.extend(setting.account.model.iter().map(|model| format!("--model={model}")));
    exec.push(format!("--output-schema={}", setting.schema_file.display()));
    exec.extend(turn.session.into_iter().flat_map(|session| words(["resume", session])));
    exec.push("-".into());

    let args = [settings(setting.account, of_turn), exec].concat();
    Invocation { args, env, stdin: turn.prompt.clone() }
}

/// They go before the subcommand, which is where a worker's own are.
pub(super) fn settings(account: &Account, more: Vec<String>) -> Vec<String> {
    let all =
        account.settings.iter().cloned().chain(SETTINGS.iter().map(|&setting| setting.into())).chain(more);
    all.flat_map(|setting| ["-c".to_owned(), setting]).collect()
}

pub(super) fn read(event: &Value) -> Vec<Seen> {
    let item = &event["item"];
    match (text(&event["type"]), text(&item["type"])) {
        ("thread.started", _) => vec![Seen::Session(text(&event["thread_id"]).into())],
        ("item.started", "command_execution") => {
            vec![
                Seen::entry(EntryKind::Tool, format!("Run {}", script(text(&item["command"])))),
                Seen::Progress,
            ]
        }
        ("item.started", "mcp_tool_call") => {
            let call = format!("{} {}", text(&item["server"]), text(&item["tool"]));
            vec![Seen::entry(EntryKind::Tool, call), Seen::Progress]
        }
        ("item.completed", "command_execution") => ran(item),
        ("item.completed", "file_change") => items(&item["changes"]).iter().map(changed).collect(),
        ("item.completed", "agent_message") => {
            let said = text(&item["text"]);
            let word = Seen::last_word(said);
            let entry = match word {
                Seen::Answer(_) => Seen::entry(EntryKind::Tool, t!("Hand in the answer")),
                _ => Seen::entry(EntryKind::Message, said),
            };
            vec![entry, word, Seen::Progress]
        }
        ("item.completed", "error") => vec![Seen::entry(EntryKind::Error, text(&item["message"]))],
        ("error", _) if text(&event["message"]).contains(renewal::NOWHERE) => {
            let refused = Seen::entry(EntryKind::Error, t!("The provider refused Codex's sign-in."));
            vec![refused, Seen::Hopeless(Cause::SignedOut.with(""))]
        }
        // Only `turn.failed` is final.
        ("error", _) => {
            let message = text(&event["message"]);
            let error = cause(message).with(message);
            // A proxy that forbids WebSockets answers 403, and Codex goes on over plain HTTPS.
            let hopeless = error.cause.lasts() && !message.contains("status 403");
            let seen = if hopeless { Seen::Hopeless(error) } else { Seen::Retrying(error) };
            vec![Seen::entry(EntryKind::Error, message), seen]
        }
        ("turn.failed", _) => {
            let message = text(&event["error"]["message"]);
            vec![Seen::Failed(cause(message).with(message))]
        }
        ("turn.completed", _) => {
            let used = event["usage"].is_object().then(|| Seen::Used(used(&event["usage"])));
            used.into_iter().chain([Seen::Progress, Seen::Completed]).collect()
        }
        _ => Vec::new(),
    }
}

/// It covers the whole thread. Codex states no cost.
fn used(usage: &Value) -> Usage {
    Usage {
        input_tokens: count(&usage["input_tokens"]),
        output_tokens: count(&usage["output_tokens"]),
        cached_tokens: count(&usage["cached_input_tokens"]),
        dollars: None,
    }
}

fn changed(change: &Value) -> Seen {
    let verb = match text(&change["kind"]) {
        "add" => "Write",
        "delete" => "Delete",
        _ => "Edit",
    };
    Seen::entry(EntryKind::Tool, format!("{verb} {}", text(&change["path"])))
}

/// The script in `/bin/bash -c 'script'`.
fn script(command: &str) -> String {
    match shlex::split(command).as_deref() {
        Some([_, flag, script]) if flag == "-c" || flag == "-lc" => script.clone(),
        _ => command.to_owned(),
    }
}

/// Codex reads files through the shell, so the words after a program that prints files are taken as read.
/// Those that name no file in the workspace are dropped later.
fn ran(item: &Value) -> Vec<Seen> {
    const PRINTERS: [&str; 7] = ["cat", "grep", "head", "nl", "rg", "sed", "tail"];
    let output = text(&item["aggregated_output"]).trim_end();
    let mut seen = Vec::from_iter((!output.is_empty()).then(|| Seen::entry(EntryKind::Output, output)));
    for command in script(text(&item["command"])).split(['\n', ';', '|', '&']) {
        if let Some([program, arguments @ ..]) = shlex::split(command).as_deref()
            && PRINTERS.contains(&program.as_str())
        {
            let inputs = arguments.iter().take_while(|word| !word.starts_with('>'));
            seen.extend(inputs.filter(|word| !word.starts_with('-')).cloned().map(Seen::Read));
        }
    }
    seen
}

/// Codex gives causes in prose only.
fn cause(message: &str) -> Cause {
    Cause::of_prose(message).unwrap_or(Cause::Other)
}

pub(super) fn lost_session(complaint: &str) -> bool {
    complaint.contains("no rollout found") || complaint.contains("thread/resume")
}
