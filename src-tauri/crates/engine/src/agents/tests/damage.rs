//! Seeded properties of the stream readers, on streams with values and text swapped for odd ones.

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::WorkerKind;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::agents::outcome;
use crate::process::{Dialect, Ending, Exit, Report};

const CURSOR: &str = r#"{"type": "assistant", "message": {"content": [{"text": "Done.\n{\"a\": 1}"}]}}
{"type": "tool_call", "subtype": "completed", "tool_call": {"readToolCall": {"args": {"path": "a"}, "result": {"success": {}}}}}
{"type": "result", "is_error": false, "result": "", "usage": {"inputTokens": 1, "cacheReadTokens": 1, "outputTokens": 1}}"#;

fn streams() -> Vec<(Dialect, WorkerKind, String)> {
    use nodgate_agent::{Line, Trouble};
    let trouble = Trouble { message: "Too many requests".into(), status: Some(429), wait_ms: Some(1) };
    let own = [Line::Read("a".into()), Line::Retrying(trouble), Line::Finished("{}".into())];
    let mut streams = vec![
        (Dialect::Cursor, WorkerKind::Cursor, CURSOR.to_owned()),
        (Dialect::Command, WorkerKind::Command, CURSOR.to_owned()),
        (Dialect::Own, WorkerKind::Api, own.map(|line| json!(line).to_string()).join("\n")),
    ];
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/agents/tests/streams")).unwrap();
    let mut files: Vec<_> = folder.map(|file| file.unwrap().path()).collect();
    files.sort();
    streams.extend(files.iter().map(|file| {
        let text = std::fs::read_to_string(file).unwrap();
        match file.file_name().unwrap().to_string_lossy().starts_with("claude") {
            true => (Dialect::Claude, WorkerKind::Claude, text),
            false => (Dialect::Codex, WorkerKind::Codex, text),
        }
    }));
    streams
}

fn odd_value() -> impl Strategy<Value = Value> {
    let words = "usage limit |resets |again in |limit reached|Feb 29, |9999 |99|12:60|am|pm| (UTC)|1.5h|days|\
                 status 429|cat '|\n{|}|`|é|\u{1b}[|\\||result|success|error|turn.failed|assistant";
    let words = prop::collection::vec(select(words.split('|').collect::<Vec<_>>()), 0..8);
    let values = json!([null, true, -1, 0, 1e308, u64::MAX, i64::MAX, i64::MIN, [], [null], {}]);
    prop_oneof![select(values.as_array().unwrap().clone()), words.prop_map(|words| words.concat().into())]
}

/// Goes down by `way` until it ends or meets a plain value.
fn replace(value: &mut Value, way: &[Index], with: Value) {
    let mut inner: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    match way.split_first().filter(|_| !inner.is_empty()) {
        Some((first, rest)) => replace(inner.swap_remove(first.index(inner.len())), rest, with),
        None => *value = with,
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_stream_panics_and_a_turn_that_did_not_end_well_has_no_answer(
        (dialect, kind, stream) in select(streams()),
        damage in prop::collection::vec((prop::collection::vec(any::<Index>(), 2..6), odd_value()), 1..20),
        cut: Index,
    ) {
        let mut events: Value = stream.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()).collect();
        damage.into_iter().for_each(|(way, value)| replace(&mut events, &way, value));
        let text: String = events.as_array().unwrap().iter().map(|event| format!("{event}\n")).collect();
        let torn = &text[..text.floor_char_boundary(cut.index(text.len()))];
        for (text, ending) in [(&*text, Ending::Code(0)), (&text, Ending::Code(1)), (torn, Ending::Signal)] {
            let mut report = Report::default();
            text.lines().flat_map(|line| crate::agents::read_line(dialect, line)).for_each(|seen| report.take(seen));
            let clean = ending == Ending::Code(0);
            let ended = outcome(&WorkerConfig::new("a", kind), &Exit { used: None, ending, duration_ms: 0, traffic: Default::default(), report: report.into() });
            prop_assert!(clean || ended.answer.is_err(), "{text}");
            let twice = ended.usage.map(|usage| usage + usage).unwrap_or_default();
            prop_assert!(twice.input_tokens >= ended.usage.unwrap_or_default().input_tokens);
        }
    }
}
