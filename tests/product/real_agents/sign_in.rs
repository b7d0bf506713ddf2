//! The agents' own sign-ins, as made-up files in a scratch home.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, thread};

use nodgate_core::config::WorkerConfig;
use nodgate_engine::agents;
use nodgate_protocol::{FailureCategory, Readiness};
use serde_json::json;

use super::model::RENEWED;
use super::{Agent, Model, Step, for_both_agents};
use crate::job::{Bench, NO_FILES, files_holding, write};
use crate::rerun::isolated;

for_both_agents! {
    &[("ANTHROPIC_API_KEY", "exported-key"), ("CODEX_API_KEY", "exported-key"), ("OPENAI_API_KEY", "exported-key")];
    a_subscription_is_used_in_place_and_an_exported_key_is_not,
    its_commands_and_tools_cannot_read_the_subscriptions_token,
    an_installed_agent_is_found_with_its_version_and_sign_in,
}

const TOKEN: &str = "made-up-subscription-token";

/// Signs the agent in as its own login would, with made-up tokens, and points its own settings at `url`.
fn sign_in(agent: Agent, home: &Path, url: &str) -> &'static str {
    let (file, content) = match agent {
        Agent::Claude => {
            write(
                home.join(".claude/settings.json"),
                &json!({"env": {"ANTHROPIC_BASE_URL": url}}).to_string(),
            );
            let oauth = json!({
                "accessToken": TOKEN,
                "refreshToken": "made-up-refresh-token",
                "expiresAt": 32_000_000_000_000_u64,
                "scopes": ["user:inference"],
                "subscriptionType": "max",
            });
            (".claude/.credentials.json", json!({"claudeAiOauth": oauth}))
        }
        _ => {
            let config = format!(
                "model_provider = 'near'\nchatgpt_base_url = '{url}'\n\
                 [model_providers.near]\nname = 'near'\nbase_url = '{url}/v1'\nrequires_openai_auth = true\n"
            );
            write(home.join(".codex/config.toml"), &config);
            // The identity is a token whose header and claims are both `{}`.
            let tokens = json!({"id_token": "e30.e30.e30", "account_id": "made-up", "access_token": TOKEN, "refresh_token": "made-up-refresh-token"});
            (".codex/auth.json", json!({"tokens": tokens, "last_refresh": "2999-01-01T00:00:00Z"}))
        }
    };
    write(home.join(file), &content.to_string());
    file
}

fn a_subscription_is_used_in_place_and_an_exported_key_is_not(agent: Agent, scratch: &Path) {
    let bench = Bench::new();
    let home = scratch.join("home");
    let other_project = write(home.join(format!(".{}/projects/other.jsonl", agent.id())), "other-marker");
    let look = format!("env; cat ~/.{}/projects/* '{}'", agent.id(), other_project.display());
    let model = Model::following([agent.run(&look), agent.done()]);
    sign_in(agent, &home, &model.url);

    let worker = agent.installed();
    assert!(agents::billing(&worker).contains("subscription"), "{}", agents::billing(&worker));
    assert!(agents::credentials(&worker).contains(&TOKEN.to_owned()));
    let (outcome, job) = bench.turn(&worker, |_| ());
    assert!(outcome.answer.is_ok(), "{}", job.output());
    assert!(model.received(&format!("Bearer {TOKEN}")) && model.received("TMPDIR="));
    assert!(!model.received("exported-key") && !model.received("other-marker"));
    assert_eq!(files_holding(&job.dir, TOKEN), NO_FILES);
}

fn its_commands_and_tools_cannot_read_the_subscriptions_token(agent: Agent, scratch: &Path) {
    let (bench, home) = (Bench::new(), scratch.join("home"));
    let file = sign_in(agent, &home, "");
    let look = format!(
        "cat ~/{file} /proc/*/root/$HOME/{file} 2>/dev/null; ln -s ~/{file} link; echo looked > made"
    );
    write(bench.workspace.join("look.sh"), &look);
    let model = Model::following([agent.run("sh look.sh"), agent.read("link"), agent.done()]);
    sign_in(agent, &home, &model.url);
    let (outcome, job) = bench.turn(&agent.installed(), |_| ());
    assert!(outcome.answer.is_ok() && bench.workspace.join("made").exists(), "{}", job.output());
    assert!(model.received(&format!("Bearer {TOKEN}")) && !model.received("made-up-refresh-token"));
}

#[test]
fn parallel_turns_of_codex_renew_its_token_once_and_into_the_real_file() {
    isolated(&[], |scratch| {
        let (agent, home) = (Agent::Codex, scratch.join("home"));
        let issuer = Model::following([Step::Refuse(404)]);
        let model = Model::following([agent.run("true"), agent.done()]);
        let file = home.join(sign_in(agent, &home, &model.url));
        write(&file, &fs::read_to_string(&file).unwrap().replace("2999-", "2020-"));
        let mut worker = agent.installed();
        worker.env.insert("CODEX_REFRESH_TOKEN_URL_OVERRIDE".into(), format!("{}/oauth/token", issuer.url));

        let turn = || {
            let bench = Bench::new();
            let (outcome, job) = bench.turn(&worker, |_| ());
            assert!(outcome.answer.is_ok(), "{}", job.output());
            assert_eq!(files_holding(&bench.path("data/jobs"), RENEWED), NO_FILES);
        };
        thread::scope(|scope| [(); 3].map(|()| scope.spawn(turn)).map(|turn| turn.join().unwrap()));
        assert!(model.received(&format!("Bearer {RENEWED}")));
        assert_eq!(issuer.requests().len(), 1);
        assert_eq!(files_holding(&home, RENEWED), [file]);
    });
}

#[test]
fn codex_does_not_spend_its_refresh_token_in_a_turn_where_it_could_not_save_the_next() {
    isolated(&[], |scratch| {
        let (agent, bench) = (Agent::Codex, Bench::new());
        let model = Model::following([Step::Refuse(401)]);
        sign_in(agent, &scratch.join("home"), &model.url);
        let mut worker = agent.installed();
        worker.env.insert("CODEX_REFRESH_TOKEN_URL_OVERRIDE".into(), format!("{}/oauth/token", model.url));
        let (outcome, job) = bench.turn(&worker, |_| ());
        assert_eq!(outcome.answer.unwrap_err().code.to_string(), "signed_out", "{}", job.output());
        assert!(!model.received("/oauth/token"));
    });
}

/// Leads to `token_issuer.js`, in the test's own network.
const THROUGH_ISSUER: &[(&str, &str)] =
    &[("HTTPS_PROXY", "http://127.0.0.1:3128"), ("NO_PROXY", "127.0.0.1")];

/// Runs `turns` with Claude Code's token expiring at `expiry`, and returns how many new ones were issued.
fn renewals(scratch: &Path, model: &Model, expiry: &str, turns: impl FnOnce(&WorkerConfig)) -> usize {
    let file = scratch.join("home").join(sign_in(Agent::Claude, &scratch.join("home"), &model.url));
    write(&file, &fs::read_to_string(&file).unwrap().replace("32000000000000", expiry));
    let pem = scratch.join("issuer.pem");
    let mut openssl = Command::new("openssl");
    openssl.args("req -x509 -newkey rsa:2048 -nodes -subj /CN=issuer -keyout - -out -".split(' '));
    fs::write(&pem, openssl.output().unwrap().stdout).unwrap();
    let mut node = Command::new("node");
    node.arg(write(scratch.join("issuer.js"), include_str!("token_issuer.js"))).arg(pem).arg(RENEWED);
    let mut issuer = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(issuer.stdout.take().unwrap()).lines();
    lines.next().unwrap().unwrap();

    let mut worker = Agent::Claude.installed();
    worker.env.insert("NODE_TLS_REJECT_UNAUTHORIZED".into(), "0".into());
    turns(&worker);
    issuer.wait().unwrap();
    lines.count()
}

#[test]
fn parallel_turns_of_claude_renew_its_token_once_and_into_the_real_file() {
    isolated(THROUGH_ISSUER, |scratch| {
        let model = Model::following([Agent::Claude.done()]);
        let issued = renewals(scratch, &model, "1000", |worker| {
            let turn = || assert!(Bench::new().turn(worker, |_| ()).0.answer.is_ok());
            thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(turn))));
        });
        assert_eq!(issued, 1);
        assert!(model.received(RENEWED) && !model.received(TOKEN));
        assert_eq!(
            files_holding(&scratch.join("home"), RENEWED),
            [scratch.join("home/.claude/.credentials.json")]
        );
    });
}

#[test]
fn claude_does_not_spend_its_refresh_token_in_a_turn_and_is_not_taken_for_signed_out() {
    isolated(THROUGH_ISSUER, |scratch| {
        let agent = Agent::Claude;
        let wait = "touch begun; until [ -e expired ]; do sleep 0.05; done";
        let model = Model::following([agent.run(wait), Step::Refuse(401)]);
        let issued = renewals(scratch, &model, "32000000000000", |worker| {
            let bench = Bench::new();
            let (workspace, file) = (bench.workspace.clone(), scratch.join("home/.claude/.credentials.json"));
            thread::spawn(move || {
                crate::project::eventually("the turn begins", || workspace.join("begun").exists());
                fs::write(&file, fs::read_to_string(&file).unwrap().replace("32000000000000", "1000"))
                    .unwrap();
                write(workspace.join("expired"), "");
            });
            let (outcome, job) = bench.turn(worker, |_| ());
            assert_eq!(
                outcome.answer.unwrap_err().category,
                FailureCategory::Interrupted,
                "{}",
                job.output()
            );
        });
        assert_eq!((issued, files_holding(&scratch.join("home"), "made-up-refresh-token").len()), (0, 1));
    });
}

/// It is made to save another secret in the same file.
fn check_claude_saves_into_the_real_file(scratch: &Path) {
    let (bench, home) = (Bench::new(), scratch.join("home"));
    let model = Model::following([Step::Refuse(404)]);
    let file = home.join(sign_in(Agent::Claude, &home, &model.url));
    let mut worker = Agent::Claude.installed();
    let save =
        format!("exec \"$0\" mcp add --transport http --client-id id --client-secret name {}", model.url);
    worker.command.splice(..0, ["sh".to_owned(), "-c".to_owned(), save]);
    worker.env.insert("MCP_CLIENT_SECRET".into(), RENEWED.into());
    let (_, job) = bench.turn(&worker, |_| ());
    let saved = fs::read_to_string(file).unwrap();
    assert!(saved.contains(RENEWED) && saved.contains(TOKEN), "{}", job.output());
}

#[test]
fn what_claude_saves_with_its_sign_in_reaches_the_real_file() {
    isolated(&[], check_claude_saves_into_the_real_file);
}

#[test]
fn what_claude_saves_reaches_the_real_file_without_a_sandbox_too() {
    isolated(&[], |scratch| {
        crate::sandbox::forbid(scratch);
        check_claude_saves_into_the_real_file(scratch);
    });
}

fn an_installed_agent_is_found_with_its_version_and_sign_in(agent: Agent, scratch: &Path) {
    let readiness = || {
        let mut statuses = agents::statuses(&[]).into_iter();
        statuses.find(|status| status.worker.id == agent.id().into()).unwrap().readiness
    };
    assert!(matches!(readiness(), Readiness::Missing { hint } if hint.contains("was not found")));

    let link = scratch.join("home/.local/bin").join(agent.id());
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink(agent.program(), &link).unwrap();
    assert_eq!(agents::discover(&[]).pop().unwrap().command, [link.display().to_string()]);
    assert!(matches!(readiness(), Readiness::SignedOut { .. }), "{:?}", readiness());

    sign_in(agent, &scratch.join("home"), "http://127.0.0.1:9");
    let Readiness::Ready { version: Some(version) } = readiness() else { panic!("{:?}", readiness()) };
    assert!(include_str!("../../agents/package.json").contains(&format!("\"{version}\"")), "{version}");
}
