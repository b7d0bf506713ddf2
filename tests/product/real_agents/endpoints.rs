//! The built-in agent, with endpoints that have limits and habits of their own.

use std::net::TcpListener;
use std::path::Path;

use nodgate_core::config::WorkerConfig;
use nodgate_engine::agents;
use nodgate_protocol::Readiness;
use nodgate_protocol::methods::{WorkerList, WorkerSave};
use serde_json::json;

use super::model::{ONLY_LISTS, REFUSED_AS_BY_GEMINI};
use super::{Agent, KEY_ENV, Model, Step, for_agents};
use crate::job::{Bench, write};
use crate::rerun::isolated;

for_agents! {
    [anthropic: Anthropic, openai: OpenAi, responses: Responses];
    crate::real_agents::KEY_ENV;
    a_models_name_is_sent_unchanged,
    three_replies_in_a_row_at_the_length_limit_end_the_turn,
    a_request_that_is_too_long_for_the_model_is_shortened,
    an_endpoint_that_is_down_wrong_or_refuses_the_key_is_not_ready,
}

fn a_models_name_is_sent_unchanged(agent: Agent, _: &Path) {
    for name in ["qwen3-max", "mistral-medium", "team::model-high"] {
        let model = Model::following([agent.done()]);
        let worker = WorkerConfig { model: name.into(), ..agent.worker(&model) };
        assert!(Bench::new().turn(&worker, |_| ()).0.answer.is_ok());
        assert!(model.received(&format!(r#""model":"{name}""#)) && !model.received("effort"), "{name}");
    }
}

fn three_replies_in_a_row_at_the_length_limit_end_the_turn(agent: Agent, _: &Path) {
    let long = || Step::TooLong(Step::Call("write", json!({"path": "half.txt", "content": "half"})).into());
    let (bench, model) = (Bench::new(), Model::following([long(), long(), agent.read("a"), long()]));
    let failure = bench.turn(&agent.worker(&model), |_| ()).0.answer.unwrap_err();
    assert!(failure.message.to_string().contains("length limit"), "{}", failure.message);
    assert_eq!((model.requests().len(), bench.workspace.join("half.txt").exists()), (6, false));
}

fn a_request_that_is_too_long_for_the_model_is_shortened(agent: Agent, _: &Path) {
    let bench = Bench::new();
    write(bench.workspace.join("long.txt"), &"some text\n".repeat(500));
    let overflow = Step::Explain(400, "The prompt is too long: 9000 tokens > 8192 maximum.", None);
    let reads = vec![agent.read("long.txt"); 4];
    let model = Model::following(reads.into_iter().chain([overflow, agent.done()]));
    let (outcome, job) = bench.turn(&agent.worker(&model), |_| ());
    assert!(outcome.answer.is_ok(), "{}", job.output());
    let [.., refused, shortened] = &model.requests()[..] else { panic!() };
    assert!(shortened.len() < refused.len() * 2 / 3 && shortened.contains("Do the task."));
    // Anthropic refuses signed thinking once what came before it has changed.
    assert_eq!(
        [refused, shortened].map(|sent| sent.contains("signature")),
        [agent == Agent::Anthropic, false]
    );
    assert_eq!(shortened.contains("reasoning.encrypted_content"), agent == Agent::Responses);
    // DeepSeek refuses a conversation without its reasoning.
    assert_eq!(shortened.contains(r#""reasoning_content":"Well.""#), agent == Agent::OpenAi);
}

fn readiness(worker: WorkerConfig) -> Readiness {
    agents::statuses(&[worker]).remove(0).readiness
}

fn an_endpoint_that_is_down_wrong_or_refuses_the_key_is_not_ready(agent: Agent, _: &Path) {
    let model = Model::following([agent.done()]);
    let at = |url: String| readiness(WorkerConfig { url: Some(url), ..agent.worker(&model) });
    assert_eq!(readiness(agent.worker(&model)), Readiness::Ready { version: None });
    let keyless = readiness(WorkerConfig { key_env: None, ..agent.worker(&model) });
    assert!(matches!(keyless, Readiness::NoKey { hint } if hint.contains("refuses the key")));
    let wrong = at(format!("{}/v2", model.url));
    assert!(matches!(wrong, Readiness::Unusable { hint } if hint.contains("Check the address")));
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let down = at(format!("http://{closed}/v1"));
    assert!(matches!(down, Readiness::Unusable { hint } if hint.contains("does not answer")));
}

#[test]
fn a_list_of_models_is_no_proof_of_the_key() {
    isolated(&[("FIRST", ONLY_LISTS), ("SECOND", REFUSED_AS_BY_GEMINI)], |_| {
        let model = Model::following([Agent::OpenAi.done()]);
        for variable in ["FIRST", "SECOND"] {
            let found =
                readiness(WorkerConfig { key_env: Some(variable.into()), ..Agent::OpenAi.worker(&model) });
            assert!(
                matches!(&found, Readiness::NoKey { hint } if hint.contains("refuses the key")),
                "{found:?}"
            );
        }
    });
}

#[test]
fn a_server_that_takes_no_reasoning_back_is_sent_none() {
    isolated(KEY_ENV, |_| {
        let agent = Agent::OpenAi;
        let refusal = Step::Explain(400, "Property 'reasoning_content' is unsupported.", None);
        let model = Model::following([agent.read("a"), refusal, agent.read("a"), agent.done()]);
        assert!(Bench::new().turn(&agent.worker(&model), |_| ()).0.answer.is_ok());
        let sent: Vec<_> = model.requests().iter().map(|sent| sent.contains("reasoning_content")).collect();
        assert_eq!(sent, [false, true, false, false]);
    });
}

#[test]
fn ollama_is_sent_no_more_than_it_would_read() {
    isolated(KEY_ENV, |_| {
        let (agent, bench) = (Agent::OpenAi, Bench::new());
        write(bench.workspace.join("long.txt"), &"some text\n".repeat(1000));
        let model = Model::in_ollama(4096, [agent.read("long.txt"), agent.done()]);
        let message = bench.turn(&agent.worker(&model), |_| ()).0.answer.unwrap_err().message.to_string();
        assert!(message.contains("4096 tokens") && message.contains("OLLAMA_CONTEXT_LENGTH"), "{message}");
        assert_eq!(model.requests().len(), 1);

        let absent = readiness(WorkerConfig { model: "absent".into(), ..agent.worker(&model) });
        assert!(matches!(absent, Readiness::Unusable { hint } if hint.contains("no model called absent")));
    });
}

#[test]
fn a_closed_port_on_this_computer_is_a_question_at_once_and_a_corrected_address_ends_it() {
    isolated(&[], |_| {
        let model = Model::following([
            Agent::OpenAi.read("hello.txt"),
            Agent::OpenAi.edit("hello.txt", "hello", "world"),
            Agent::OpenAi.report(),
        ]);
        let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let project = super::runs::project();
        let worker =
            WorkerConfig { url: Some(format!("http://{closed}/v1")), ..Agent::OpenAi.worker(&model) };
        project.user_config(&(super::table(&worker, &["builder"]) + &project.worker("reviewer", "reviewer")));
        project.work().exits(3);
        let asked = project.open_decisions().remove(0);
        assert!(
            asked["line"]
                .as_str()
                .unwrap()
                .starts_with(&format!("Nothing on this computer answers at {closed}")),
            "{asked}"
        );

        let mut settings = project.call(WorkerList { project: None }).unwrap().remove(0).settings;
        settings.url = Some(format!("{}/v1", model.url));
        project.call(WorkerSave { settings, key: None, new: false }).unwrap();
        crate::project::eventually("the task is built", || {
            for item in project
                .open_decisions()
                .iter()
                .filter(|item| item["type"].as_str().unwrap().starts_with("consent"))
            {
                project.nodgate(&format!("approve {}", item["id"].as_str().unwrap()));
            }
            project.nodgate("status r1").states() == "waiting 1:proposed"
        });
        assert_eq!(project.open_decisions().len(), 1);
    });
}
