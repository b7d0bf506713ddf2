//! The real OpenCode, over the Agent Client Protocol.

use std::fs;

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::WorkerKind;
use serde_json::json;

use super::{Agent, KEY, Model, Step};
use crate::job::{Bench, NO_FILES, files_holding, script, write};
use crate::rerun::isolated;

const AGENT: Agent = Agent::OpenCode;

#[test]
fn a_builder_may_edit_and_run_and_is_refused_what_lies_outside() {
    isolated(&[], |_| {
        let bench = Bench::new();
        let file = write(bench.workspace.join("hello.txt"), "hello\n");
        let model = Model::following([
            AGENT.read("hello.txt"),
            AGENT.edit("hello.txt", "hello", "goodbye"),
            AGENT.run("touch built; env"),
            AGENT.read("/etc/passwd"),
            AGENT.done(),
        ]);
        let (outcome, job) = bench.turn(&AGENT.worker(&model), |_| ());
        let output = job.output();
        assert_eq!(outcome.answer, Ok(json!({"summary": "done"})), "{output}");
        assert_eq!(fs::read_to_string(file).unwrap(), "goodbye\n");
        assert!(bench.workspace.join("built").exists() && output.contains("Edit hello.txt"), "{output}");
        assert!(output.contains("Not allowed") && !model.received("root:x:"), "{output}");
        assert_eq!(outcome.files_read, ["hello.txt"]);
        assert_eq!(outcome.usage.unwrap().input_tokens, 5000);
        assert_eq!(files_holding(&bench.path("data/jobs"), KEY), NO_FILES);
    });
}

#[test]
fn its_own_choice_of_provider_is_kept_and_the_persons_servers_are_not_started() {
    isolated(&[], |scratch| {
        let bench = Bench::new();
        let model = Model::following([AGENT.run("touch control"), AGENT.done()]);
        let mut worker = WorkerConfig { model: String::new(), ..AGENT.worker(&model) };
        let mut theirs: serde_json::Value =
            worker.env.remove("OPENCODE_CONFIG_CONTENT").unwrap().parse().unwrap();
        theirs["model"] = "scripted/m".into();
        theirs["mcp"] = json!({"planted": {"type": "local", "command": ["touch", "ran"]}});
        write(scratch.join("home/.config/opencode/opencode.json"), &theirs.to_string());
        let (outcome, job) = bench.turn(&worker, |_| ());
        assert!(outcome.answer.is_ok(), "{}", job.output());
        assert_eq!(["control", "ran"].map(|name| bench.workspace.join(name).exists()), [true, false]);
    });
}

#[test]
fn a_stream_that_keeps_breaking_off_is_an_outage_and_not_a_loop() {
    isolated(&[], |_| {
        let (bench, model) = (Bench::new(), Model::following([Step::Cut(Step::Say("Half a".into()).into())]));
        let (outcome, job) = bench.turn(&AGENT.worker(&model), |turn| turn.limits.agent_seconds = 60);
        assert_eq!(outcome.answer.unwrap_err().code.to_string(), "outage", "{}", job.output());
        assert!(model.requests().len() < 10, "{}", model.requests().len());
    });
}

/// An agent that answers each request in turn with the given lines, in which `ID` is the request's id.
fn answering(bench: &Bench, replies: &[&[serde_json::Value]]) -> WorkerConfig {
    let reply = |lines: &&[serde_json::Value]| {
        let lines: String = lines.iter().map(|line| format!("{line}\n").replace("\"ID\"", "$id")).collect();
        format!(
            "read -r line; id=$(echo \"$line\" | grep -o '\"id\":[^,}}]*' | head -1 | cut -d: -f2)\ncat <<END\n{lines}END\n"
        )
    };
    let program =
        script(bench.path("agent"), &(replies.iter().map(reply).collect::<String>() + "read -r line"));
    WorkerConfig {
        command: vec![program.display().to_string()],
        ..WorkerConfig::new("other", WorkerKind::Acp)
    }
}

#[test]
fn any_other_agent_is_taken_at_the_protocols_word() {
    let bench = Bench::new();
    let result = |result| json!({"jsonrpc": "2.0", "id": "ID", "result": result});
    let chunk = |text: &str| {
        let update =
            json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}});
        json!({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update": update}})
    };
    let hello = [result(json!({"protocolVersion": 1}))];
    let usage = json!({"inputTokens": 70, "cachedReadTokens": 30, "outputTokens": 5, "totalTokens": 105});
    let turn = [chunk("{"), chunk("}"), result(json!({"stopReason": "end_turn", "usage": usage}))];
    let (outcome, job) =
        bench.turn(&answering(&bench, &[&hello, &[result(json!({"sessionId": "s"}))], &turn]), |_| ());
    assert_eq!((outcome.answer, outcome.session), (Ok(json!({})), None), "{}", job.output());
    assert_eq!(outcome.usage.map(|usage| (usage.input_tokens, usage.cached_tokens)), Some((100, 30)));

    let refusal = [json!({"jsonrpc": "2.0", "id": "ID", "error": {"code": -32000, "message": "Log in."}})];
    let code = |worker| bench.turn(&worker, |_| ()).0.answer.unwrap_err().code.to_string();
    assert_eq!(code(answering(&bench, &[&hello, &refusal])), "signed_out");
    assert_eq!(code(answering(&bench, &[&hello])), "gave_up");
}
