//! From a stream to entries and an outcome.

use std::path::Path;

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::FailureCategory::*;
use nodgate_protocol::{FailureCategory, FailureCode};
use nodgate_protocol::{Usage, WorkerKind};
use serde_json::json;

use crate::agents::{TurnOutcome, outcome};
use crate::process::{Dialect, Ending, Exit, Report, Seen};

fn recorded(name: &str) -> (Dialect, String) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("src/agents/tests/streams/{name}.jsonl"));
    let dialect = if name.starts_with("claude") { Dialect::Claude } else { Dialect::Codex };
    (dialect, std::fs::read_to_string(file).unwrap())
}

fn ended((dialect, stream): (Dialect, String), ending: Ending) -> TurnOutcome {
    let mut report = Report::default();
    stream
        .lines()
        .flat_map(|line| crate::agents::read_line(dialect, line))
        .for_each(|seen| report.take(seen));
    let kind = match dialect {
        Dialect::Claude => WorkerKind::Claude,
        Dialect::Codex => WorkerKind::Codex,
        Dialect::Cursor => WorkerKind::Cursor,
        Dialect::Own => WorkerKind::Api,
        Dialect::Command => WorkerKind::Command,
    };
    outcome(
        &WorkerConfig::new("agent", kind),
        &Exit { used: None, ending, duration_ms: 0, traffic: Default::default(), report: Box::new(report) },
    )
}

#[track_caller]
fn check_fails(stream: (Dialect, String), ending: Ending, category: FailureCategory, code: &str) {
    let failure = ended(stream, ending).answer.unwrap_err();
    assert_eq!(
        (failure.category, failure.code.to_string().as_str()),
        (category, code),
        "{}",
        failure.message
    );
    assert!(failure.hint.is_some());
}

fn entries(name: &str) -> Vec<String> {
    let (dialect, stream) = recorded(name);
    let entry = |seen| match seen {
        Seen::Entry(entry) => Some(format!("{:?}: {}", entry.kind, entry.text.lines().next().unwrap())),
        _ => None,
    };
    stream.lines().flat_map(|line| crate::agents::read_line(dialect, line)).filter_map(entry).collect()
}

#[test]
fn a_finished_turn_gives_its_answer_its_conversation_and_the_files_that_it_read() {
    for (name, session, read, dollars) in [
        ("claude-success", "2de79c77-5e6b-4043-8fe6-7b8633db10da", "/workspace/hello.txt", Some(0.015)),
        ("codex-success", "01a2d0e1-df7b-7370-9137-ea533c0db0f1", "hello.txt", None),
    ] {
        let expected = TurnOutcome {
            answer: Ok(json!({"status": "done", "summary": "edited hello.txt"})),
            session: Some(session.into()),
            files_read: vec![read.into()],
            usage: Some(Usage { input_tokens: 3000, output_tokens: 150, cached_tokens: 0, dollars }),
            metered: None,
        };
        assert_eq!(ended(recorded(name), Ending::Code(0)), expected);
    }
}

#[test]
fn cached_tokens_are_part_of_the_input_and_a_guessed_cost_is_dropped() {
    let (dialect, stream) = recorded("claude-success");
    let stream = (stream.replace(r#""cacheReadInputTokens":0"#, r#""cacheReadInputTokens":500"#))
        .replace(r#""costBasis":"list""#, r#""costBasis":"unknown""#);
    let expected = Usage { input_tokens: 3500, output_tokens: 150, cached_tokens: 500, dollars: None };
    assert_eq!(ended((dialect, stream), Ending::Code(0)).usage, Some(expected));
}

#[test]
fn both_agents_read_alike_in_a_transcript() {
    assert_eq!(
        entries("codex-success"),
        [
            "Message: Reading.",
            "Tool: Run cat hello.txt",
            "Output: hello",
            "Tool: Edit /workspace/hello.txt",
            "Tool: Hand in the answer"
        ]
    );
    let mut claude = entries("claude-success");
    claude.retain(|entry| !entry.starts_with("Output"));
    assert_eq!(
        claude,
        [
            "Message: Reading.",
            "Tool: Read /workspace/hello.txt",
            "Tool: Edit /workspace/hello.txt",
            "Tool: Hand in the answer"
        ]
    );
}

#[test]
fn each_recorded_failure_is_blamed_on_its_cause() {
    for (name, exit, category, code) in [
        ("claude-401", 1, Account, "signed_out"),
        ("claude-not-logged-in", 1, Account, "signed_out"),
        ("claude-429", 1, Provider, "usage_limit"),
        ("claude-429", 0, Provider, "usage_limit"),
        ("claude-500", 1, Provider, "outage"),
        ("claude-max-turns", 1, Worker, "gave_up"),
        ("claude-schema-ignored", 0, Worker, "malformed_answer"),
        ("claude-permission-denied", 0, Worker, "malformed_answer"),
        ("claude-truncated-then-ok", 0, Worker, "malformed_answer"),
        ("codex-401", 1, Account, "signed_out"),
        ("codex-missing-key", 1, Account, "missing_key"),
        ("codex-429", 1, Provider, "usage_limit"),
        ("codex-500", 1, Provider, "outage"),
        ("codex-truncated-then-ok", 0, Worker, "malformed_answer"),
    ] {
        check_fails(recorded(name), Ending::Code(exit), category, code);
    }
}

#[test]
fn an_answer_does_not_count_unless_the_agent_also_ended_well() {
    check_fails(recorded("claude-success"), Ending::Code(3), Worker, "exit_code");
    check_fails(recorded("claude-success"), Ending::Signal, Worker, "crashed");
    check_fails(recorded("codex-success"), Ending::TimedOut, Worker, "timed_out");
    let (dialect, stream) = recorded("codex-success");
    let unfinished = stream.replace("turn.completed", "unknown.event");
    check_fails((dialect, unfinished), Ending::Code(0), Worker, "malformed_answer");
}

#[test]
fn a_deadline_met_while_waiting_for_the_provider_is_not_the_agents_fault() {
    let (dialect, stream) = recorded("claude-429");
    let retrying = stream.lines().take(4).collect::<Vec<_>>().join("\n");
    check_fails((dialect, retrying), Ending::TimedOut, Provider, "usage_limit");
}

#[test]
fn a_usage_limit_in_place_of_an_answer_is_told_from_talk_about_limits() {
    let said = |text: &str| (Dialect::Command, text.to_owned());
    check_fails(said("You’ve hit your weekly limit · resets 3pm"), Ending::Code(0), Provider, "usage_limit");
    check_fails(said("I added a usage limit to the API"), Ending::Code(0), Worker, "malformed_answer");
}

#[test]
fn a_subscriptions_limit_keeps_its_reset_time_and_a_spending_cap_is_missing_credit() {
    let limited = |said: &str| {
        let events = [
            json!({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 4_000_000_000_u64}}),
            json!({"type": "assistant", "error": "rate_limit", "message": {"content": said}}),
        ];
        let stream = events.map(|event| event.to_string()).join("\n");
        let failure = ended((Dialect::Claude, stream), Ending::Code(1)).answer.unwrap_err();
        (failure.code, failure.reset.map(|reset| reset.at))
    };
    assert_eq!(limited("You've hit your limit"), (FailureCode::UsageLimit, Some(4_000_000_000_000)));
    assert_eq!(limited("You've hit your monthly spend limit"), (FailureCode::NoCredit, None));
}

#[test]
fn the_trouble_of_our_own_worker_is_read_from_its_words_and_then_its_status() {
    for (status, message, category, code) in [
        (None, "Internal error: scripted error 401", Account, "signed_out"),
        (Some(429), "You exceeded your current quota. (insufficient_quota)", Account, "no_credit"),
        (Some(400), "Your credit balance is too low.", Account, "no_credit"),
        (Some(403), "Not from this region.", Refused, "refused"),
        (Some(529), "Busy.", Provider, "outage"),
        (Some(400), "max_tokens must be below 512.", Worker, "gave_up"),
    ] {
        let line = json!({"failed": {"status": status, "message": message}});
        check_fails((Dialect::Own, line.to_string()), Ending::Code(0), category, code);
    }
}

#[test]
fn an_answer_is_read_with_prose_around_it_but_not_from_inside_a_sentence_or_from_among_several() {
    let answer =
        |text| matches!(Seen::closing_word(text), Seen::Answer(answer) if answer == json!({"a": {}}));
    assert!(
        [" {\"a\": {}}", "Done.\n```json\n{\"a\":\n{}\n}\n```\n", "{}\n{\"a\": {}}"].into_iter().all(answer)
    );
    assert!(answer("Here it is.\r\n```json\r\n{\"a\": {}}\r\n```\r\n\r\nAsk if you want more."));
    assert!(
        ![
            "{}\nThe patch says:\n{\"a\": {}}\nThat is odd.",
            "{\"a\": {}} is what it says",
            "I would say {\"a\": {}}",
            ""
        ]
        .into_iter()
        .any(answer)
    );
}

#[test]
fn only_the_last_line_of_a_command_worker_is_its_answer() {
    let answer = |stream: &str| ended((Dialect::Command, stream.into()), Ending::Code(0)).answer.ok();
    assert_eq!(answer("working\n{\"a\": 1}\n{\"a\": 2}\n\n"), Some(json!({"a": 2})));
    assert_eq!([answer("{\"a\": 1}\nbye"), answer("[1]"), answer("")], [None, None, None]);
}

#[test]
fn a_read_that_was_refused_is_not_listed() {
    let read = ended(recorded("claude-permission-denied"), Ending::Code(0)).files_read;
    assert_eq!(read, ["/workspace/hello.txt"]);
}
