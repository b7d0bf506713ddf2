//! Task graphs, delegation and MCP with the real agents.

use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::json;

use super::{Agent, KEY, Model, Step, for_both_agents};
use crate::graphs::{graph, reader, shop};
use crate::job::{NO_FILES, files_holding};
use crate::project::Project;
use crate::rerun::isolated;

for_both_agents! {
    &[];
    it_answers_a_delegated_question_with_the_model_that_was_named,
    being_signed_out_costs_it_no_assignment,
}

impl Agent {
    fn finding(self) -> Step {
        self.answer(json!({
            "schema_version": "worker-report.v1", "status": "completed", "ask": "", "question": "",
            "summary": "The total is fixed at 12.", "report": "It prints a constant.",
            "evidence": [{"path": "src/total.sh", "line": 1, "quote": "echo 12"}],
            "requirements": [{"id": "R1", "met": true, "evidence": "The script prints it."}],
            "risks": ["Nothing tests it."], "next_steps": [], "missing_context": [],
        }))
    }

    /// Adds it to the project's workers, as a builder.
    fn join(self, project: &Project, model: &Model) {
        let worker = self.worker(model);
        let env: String =
            worker.env.iter().map(|(name, value)| format!("env.{name} = {value:?}\n")).collect();
        let (id, command) = (worker.id, worker.command);
        let others = std::fs::read_to_string(project.nodgate_home().join("config.toml")).unwrap();
        project.user_config(&format!("[[workers]]\nid = '{id}'\nkind = '{id}'\nroles = ['builder']\ncommand = {command:?}\n{env}{others}"));
    }
}

fn it_answers_a_delegated_question_with_the_model_that_was_named(agent: Agent, _: &Path) {
    let (project, model) = (shop(), Model::following([agent.finding()]));
    agent.join(&project, &model);
    let flags = format!("--goal Why --path src --backend {} --model quick-one", agent.id());
    let run = project.nodgate(&format!("delegate --execute --external-policy allow {flags}")).exits(0).json;
    assert_eq!(run["reports"][0]["verified"][0]["detail"], "1 citation found in the project.");
    assert_eq!(run["reports"][0]["claims"]["risks"], json!(["Nothing tests it."]));
    assert!(model.received("\"model\":\"quick-one\""));

    project
        .nodgate(&format!("delegate --execute --external-policy allow --goal Why --backend {}", agent.id()))
        .exits(0);
    let record = project.profile(agent.id()).record;
    assert!(record.passed == 1 && record.tokens.is_some_and(|tokens| tokens >= 1050.0), "{record:?}");
}

fn being_signed_out_costs_it_no_assignment(agent: Agent, _: &Path) {
    let (project, model) = (shop(), Model::following([Step::Refuse(401)]));
    agent.join(&project, &model);
    let mut node = reader("find", &["requirement_coverage"]);
    node["soft_capability_weights"] = json!({"debugging": 1});
    let graph = graph("requirement_coverage", &[node]);
    let own = || {
        let candidates =
            project.on_graph("decompose", &graph).json["assignments"]["find"]["candidates"].take();
        candidates.as_array().unwrap().iter().find(|one| one["worker_id"] == agent.id()).unwrap().clone()
    };
    let before = own();
    for run in ["r1", "r2", "r3"] {
        let pinned = format!("graph-run --execute --external-policy allow --pin find={}", agent.id());
        assert_eq!(project.on_graph(&pinned, &graph).exits(3).failures("find"), [""; 0]);
        assert_eq!(project.open_decisions().last().unwrap()["type"], "worker.unavailable");
        project.nodgate(&format!("cancel {run}"));
    }
    assert_eq!(own(), before);
    assert_eq!(project.on_graph("decompose", &graph).json["assignments"]["find"]["worker_id"], agent.id());
}

#[test]
fn codex_is_pointed_at_the_provider_in_an_env_file_and_gets_nothing_else_from_it() {
    isolated(&[], |scratch| {
        std::fs::create_dir(scratch.join("bin")).unwrap();
        symlink(Agent::Codex.program(), scratch.join("bin/codex")).unwrap();
        let (project, model) = (shop(), Model::following([Agent::Codex.run("env"), Agent::Codex.finding()]));
        let file = format!(
            "export URL=\"{}/v1\"\nQWEN_CHAT_MODEL=own-model # ours\nQWEN_CHAT_API_KEY={KEY}\nOTHER=unrelated-value\n",
            model.url
        );
        project.write(".env", &file);
        let unset = project.nodgate("delegate --goal Why --env-file .env").exits(2);
        assert!(unset.error().1.ends_with("QWEN_CHAT_BASE_URL is not set."));

        project.nodgate("delegate --execute --goal Why --env-file .env --base-url-env URL").exits(3);
        assert_eq!(
            project.detail("-")["sheet"]["recipients"][0]["worker"]["provider"],
            model.url["http://".len()..]
        );
        project.approve("-").exits(0);
        project.nodgate("wait r1").exits(0);
        assert!(
            model.received(&format!("Bearer {KEY}"))
                && model.received("own-model")
                && !model.received("unrelated-value")
        );
        assert_eq!(files_holding(&project.nodgate_home(), KEY), NO_FILES);
    });
}

#[test]
fn claude_code_calls_the_tools_once_registered_and_only_the_person_can_consent() {
    isolated(&[], |_| {
        let project = shop();
        std::fs::write(project.home().join(".claude.json"), "{}").unwrap();
        project.nodgate("mcp --register claude").exits(0);
        let converse = |script: Vec<Step>| {
            let model = Model::following(script.into_iter().chain([Step::Say("Done.".into())]));
            let mut claude = project.command(Agent::Claude.program().to_str().unwrap());
            claude.envs(Agent::Claude.worker(&model).env).env("ENABLE_TOOL_SEARCH", "false");
            let output =
                claude.args(["-p", "Find the cause.", "--allowedTools", "mcp__nodgate"]).output().unwrap();
            assert!(output.status.success(), "{output:?}");
            model.requests().concat().replace('\\', "")
        };

        let task_graph = graph("requirement_coverage", &[reader("find", &["output_matches:cause"])]);
        let heard = converse(vec![
            Step::Call("mcp__nodgate__decompose", json!({"task_graph": task_graph})),
            Step::Call("mcp__nodgate__graph_run", json!({"task_graph": task_graph})),
            Step::Call("mcp__nodgate__inbox", json!({})),
        ]);
        for words in ["\"worker_id\":\"first\"", "Waits for your consent", "consent.requested"] {
            assert!(heard.contains(words), "{words}");
        }
        assert_eq!(project.calls().len(), 0);

        project.approve("-").exits(0);
        let heard =
            converse(vec![Step::Call("mcp__nodgate__run_report", json!({"run": "r1", "wait": true}))]);
        assert!(heard.contains("\"accepted\":true") && heard.contains("The cause is in src/total.sh:1."));
    });
}
