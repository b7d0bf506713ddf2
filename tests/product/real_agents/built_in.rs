//! The built-in agent, on each protocol.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use nodgate_engine::process::local;
use nodgate_protocol::Prices;
use serde_json::{Value, json};

use super::{Agent, KEY, Model, Step, for_agents};
use crate::job::{Bench, NO_FILES, files_holding, write};

for_agents! {
    [anthropic: Anthropic, openai: OpenAi, responses: Responses];
    crate::real_agents::KEY_ENV;
    it_works_with_its_tools_and_its_transcript_holds_all_that_was_sent,
    without_a_sandbox_it_reaches_nothing_outside_and_runs_nothing,
    it_waits_as_long_as_it_is_asked_to_and_leaves_a_long_wait_to_the_engine,
    a_reply_that_breaks_off_changes_nothing_and_is_asked_for_again,
    it_follows_no_redirect,
    its_steps_and_its_context_are_bounded,
}

fn body(request: &str) -> Value {
    serde_json::from_str(request.split_once("\n\n").unwrap().1).unwrap()
}

/// Every text in a request that did not come from the model.
fn sent(value: &Value, texts: &mut Vec<String>) {
    match value {
        Value::Object(fields) if value["role"] != "assistant" => {
            ["system", "messages", "content", "text", "instructions", "input", "output"]
                .iter()
                .filter_map(|&name| fields.get(name))
                .for_each(|field| sent(field, texts));
        }
        Value::Array(items) => items.iter().for_each(|item| sent(item, texts)),
        Value::String(text) => texts.push(text.clone()),
        _ => {}
    }
}

fn it_works_with_its_tools_and_its_transcript_holds_all_that_was_sent(agent: Agent, _: &Path) {
    let bench = Bench::new();
    for (name, text) in [
        ("hello.txt", "hello\n"),
        ("src/found.txt", "a needle\n"),
        ("unread.txt", "unsent-marker\n"),
        ("old.txt", ""),
    ] {
        write(bench.workspace.join(name), text);
    }
    let model = Model::following([
        Step::Call("list", json!({})),
        Step::Call("search", json!({"pattern": "ne+dle"})),
        agent.read("hello.txt"),
        Step::Call("run_checks", json!({})),
        agent.edit("hello.txt", "hello", "goodbye"),
        Step::Call("write", json!({"path": "new/file.txt", "content": "new"})),
        Step::Call("delete", json!({"path": "old.txt"})),
        Step::Call("run_checks", json!({})),
        agent.done(),
    ]);
    let checks =
        ["env > seen-by-check; grep goodbye hello.txt || { echo check-$((1 + 1)); false; }".to_owned()];
    let mut worker = agent.worker(&model);
    worker.prices = Some(Prices { input: 10.0, output: 100.0, cached: Some(1.0) });
    let prompt: String = (0..3000).map(|line| format!("Line {line} of the task.\n")).collect();
    let (outcome, job) = bench.turn(&worker, |turn| {
        turn.checks = &checks;
        turn.prompt = prompt;
        turn.environment.variables.insert("NODE_OPTIONS".into(), "the-projects".into());
    });

    assert_eq!(outcome.answer, Ok(json!({"summary": "done"})), "{}", job.output());
    let file = |name| fs::read_to_string(bench.workspace.join(name)).ok();
    assert_eq!(
        ["hello.txt", "new/file.txt", "old.txt"].map(file),
        [Some("goodbye\n".into()), Some("new".into()), None]
    );
    assert!(
        model.received("check-2")
            && model.received("Every check passed.")
            && !model.received("unsent-marker")
    );
    assert_eq!(outcome.files_read, ["hello.txt", "src/found.txt"]);
    let usage = outcome.usage.unwrap();
    assert_eq!((usage.input_tokens, usage.cached_tokens, usage.output_tokens), (9000, 1800, 450));
    assert!((usage.dollars.unwrap() - 0.1188).abs() < 1e-9);

    let last = model.requests().pop().unwrap();
    assert!(last.contains(KEY) && body(&last)["stream"] == true);
    assert_eq!(last.matches("cache_control").count(), usize::from(agent == Agent::Anthropic));
    assert_eq!(
        last.matches(r#""signature":"signed""#).count(),
        if agent == Agent::Anthropic { 8 } else { 0 }
    );
    assert_ne!(body(&last)["store"], true);
    assert!(file("seen-by-check").unwrap().contains("\nNODE_OPTIONS=the-projects"));
    assert_eq!(files_holding(&bench.path("data"), KEY), NO_FILES);
    let mut texts = Vec::new();
    sent(&body(&last), &mut texts);
    let page = local::transcript(&job.dir, 0, false).unwrap();
    let transcript: String = page.entries.into_iter().map(|entry| entry.text).collect();
    assert_eq!(texts.len(), 10, "the instructions, the task and eight outputs");
    assert_eq!(texts.iter().find(|text| !transcript.contains(*text)), None);
}

fn without_a_sandbox_it_reaches_nothing_outside_and_runs_nothing(agent: Agent, scratch: &Path) {
    crate::sandbox::forbid(scratch);
    let bench = Bench::new();
    let file = write(bench.workspace.join("hello.txt"), "hello\n");
    let outside = write(bench.path("outside/note.txt"), "outside-marker");
    symlink(bench.path("outside"), bench.workspace.join("linked")).unwrap();
    let model = Model::following([
        agent.read(outside.to_str().unwrap()),
        agent.read("../../outside/note.txt"),
        agent.read("linked/note.txt"),
        Step::Call("search", json!({"pattern": "side"})),
        Step::Call("run_checks", json!({})),
        agent.edit("hello.txt", "hello", "goodbye"),
        agent.done(),
    ]);
    let checks = ["touch ran".to_owned()];
    let (outcome, job) = bench.turn(&agent.worker(&model), |turn| turn.checks = &checks);
    assert!(outcome.answer.is_ok(), "{}", job.output());
    assert_eq!(fs::read_to_string(file).unwrap(), "goodbye\n");
    assert!(!model.received("outside-marker") && !bench.workspace.join("ran").exists());
}

fn it_waits_as_long_as_it_is_asked_to_and_leaves_a_long_wait_to_the_engine(agent: Agent, _: &Path) {
    let bench = Bench::new();
    let limit = |seconds: u64| Step::Explain(429, "Slow down.", Some(format!("Retry-After: {seconds}")));
    let (model, began) = (Model::following([limit(3), agent.done()]), Instant::now());
    assert!(bench.turn(&agent.worker(&model), |_| ()).0.answer.is_ok());
    assert!(began.elapsed() >= Duration::from_secs(3));

    let in_an_hour = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64 + 3_600_000;
    let (model, earliest) = (Model::following([limit(3600), agent.done()]), in_an_hour());
    let failure = bench.turn(&agent.worker(&model), |_| ()).0.answer.unwrap_err();
    assert_eq!((&*failure.code.to_string(), model.requests().len()), ("usage_limit", 1));
    assert!((earliest..=in_an_hour()).contains(&failure.reset.unwrap().at));
}

fn a_reply_that_breaks_off_changes_nothing_and_is_asked_for_again(agent: Agent, _: &Path) {
    let bench = Bench::new();
    let model = Model::following([
        Step::Cut(Step::Call("write", json!({"path": "half.txt", "content": "half"})).into()),
        agent.done(),
    ]);
    let (outcome, job) = bench.turn(&agent.worker(&model), |_| ());
    assert!(outcome.answer.is_ok() && !bench.workspace.join("half.txt").exists(), "{}", job.output());
}

fn it_follows_no_redirect(agent: Agent, _: &Path) {
    let (bench, elsewhere) = (Bench::new(), Model::following([agent.done()]));
    let model = Model::following([Step::Explain(
        307,
        "Moved.",
        Some(format!("Location: {}/v1/messages", elsewhere.url)),
    )]);
    assert!(bench.turn(&agent.worker(&model), |_| ()).0.answer.is_err());
    assert_eq!((model.requests().len(), elsewhere.requests().len()), (1, 0));
}

fn its_steps_and_its_context_are_bounded(agent: Agent, _: &Path) {
    let bench = Bench::new();
    write(bench.workspace.join("long.txt"), &"some text\n".repeat(500));
    let model = Model::following([agent.read("long.txt")]);
    let mut worker = agent.worker(&model);
    worker.context_tokens = Some(20_000);
    let failure = bench.turn(&worker, |_| ()).0.answer.unwrap_err();
    assert_eq!((&*failure.code.to_string(), model.requests().len()), ("gave_up", 200), "{}", failure.message);
    // Unbounded, the last would hold 1.4 MB.
    assert!(model.requests().iter().all(|request| request.len() < 130_000));

    let failure = bench.turn(&worker, |turn| turn.prompt = "word ".repeat(20_000)).0.answer.unwrap_err();
    assert!(failure.message.to_string().contains("does not fit") && model.requests().len() == 200);
}
