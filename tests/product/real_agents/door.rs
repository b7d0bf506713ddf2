//! The real agents at their vendors' own addresses, which a company's proxy leads to the scripted model.

use std::path::Path;

use nodgate_protocol::ApiProtocol;

use super::runs::project;
use super::{Agent, KEY, KEY_ENV, Model, table};
use crate::job::write;
use crate::job::{NO_FILES, files_holding};
use crate::network::servers::{CompanyProxy, Site, is_signed_with};
use crate::rerun::isolated;

super::for_agents! {
    [claude: Claude, codex: Codex, opencode: OpenCode, anthropic: Anthropic];
    crate::real_agents::KEY_ENV;
    the_provider_gets_the_key_over_tls_and_the_agents_commands_find_only_a_stand_in,
}

fn the_provider_gets_the_key_over_tls_and_the_agents_commands_find_only_a_stand_in(
    agent: Agent,
    scratch: &Path,
) {
    // In capitals, so that neither this command nor redaction can be mistaken for the result.
    let look = "{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; } 2>/dev/null | tr '\\0a-z' '\\nA-Z' | \
                grep -a -o -e STANDIN -e MADE-UP-KEY-OF-THE-WORKE. -e TMPDI. | sort -u | tr '\\n' +";
    let model = Model::following([
        agent.read("hello.txt"),
        agent.edit("hello.txt", "hello", "world"),
        agent.run("sh look.sh"),
        agent.report(),
        agent.review(None),
    ]);
    let proxy = CompanyProxy::before(&model.url, scratch);
    let mut worker = agent.installed();
    worker.key_env = Some(KEY_ENV[0].0.into());
    match agent {
        Agent::OpenCode => worker.model = "anthropic/claude-sonnet-4-5".into(),
        Agent::Anthropic => (worker.protocol, worker.model) = (ApiProtocol::Anthropic, "scripted".into()),
        _ => {}
    }
    let mut project = project();
    project.commit(&[("look.sh", look)]);
    project.env.extend(proxy.variables());
    project.user_config(&table(&worker, &["builder", "reviewer"]));
    assert_eq!(project.work().states(), "waiting 1:proposed");

    assert_eq!(project.open_decisions().len(), 1, "{:#?}", project.open_decisions());
    let provider = if agent == Agent::Codex { "api.openai.com" } else { "api.anthropic.com" };
    assert!(proxy.asked().contains(&provider.to_owned()), "{:?}", proxy.asked());
    assert!(model.received(KEY) && !model.received(&KEY.to_uppercase()));
    assert!(agent.is_built_in() || model.received("TMPDIR+"));
    assert_eq!(files_holding(&project.home(), KEY), NO_FILES);
}

#[test]
fn claude_codes_requests_to_bedrock_are_signed_by_the_door() {
    isolated(&[], |scratch| {
        let site = Site::serving(|_| None);
        let proxy = CompanyProxy::before(&site.host, scratch);
        let mut worker = Agent::Claude.installed();
        let settings = [
            ("CLAUDE_CODE_USE_BEDROCK", "1"),
            ("AWS_REGION", "eu-west-1"),
            ("AWS_ACCESS_KEY_ID", "MADEUP"),
            ("AWS_SECRET_ACCESS_KEY", KEY),
        ];
        worker.env.extend(settings.map(|(name, value)| (name.into(), value.into())));
        let mut project = project();
        project.env.extend(proxy.variables());
        project.user_config(&table(&worker, &["builder", "reviewer"]));
        project.nodgate("work all --external-policy allow --detach");
        let asked = || site.requests().into_iter().find(|request| request.starts_with("/model/"));
        crate::project::eventually("Bedrock is asked", || asked().is_some());
        project.nodgate("cancel r1");
        assert!(is_signed_with(&asked().unwrap(), "", KEY), "{:?}", asked());
    });
}

#[test]
fn opencode_gets_stand_ins_for_the_keys_in_its_sign_in_when_no_model_is_named() {
    isolated(&[], |scratch| drop(opencode_looks_for_its_key(scratch, serde_json::json!({}))));
}

#[test]
fn opencode_renews_a_subscription_without_seeing_the_keys_beside_it() {
    isolated(&[], |scratch| {
        let token = |refresh, expires| serde_json::json!({"type": "oauth", "refresh": refresh, "access": "a", "expires": expires});
        let saved = opencode_looks_for_its_key(scratch, serde_json::json!({"plan": token("first", 1111)}));
        assert_eq!(saved["plan"], token("second", 2222));
        assert_eq!(saved["anthropic"]["key"], KEY);
    });
}

/// Its turn also rewrites the sign-in as a renewal does. Returns what the person's own file then holds.
fn opencode_looks_for_its_key(scratch: &std::path::Path, mut keys: serde_json::Value) -> serde_json::Value {
    const SIGN_IN: &str = ".local/share/opencode/auth.json";
    let agent = Agent::OpenCode;
    let look = format!(
            "echo world > hello.txt; {{ cat ~/{SIGN_IN}; env; }} | grep -c made-up-ke[y] > seen
             renewed=$(sed s/first/second/\\;s/1111/2222/ ~/{SIGN_IN}) && echo \"$renewed\" > ~/{SIGN_IN}; true"
        );
    let model = Model::following([agent.run("sh look.sh"), agent.report(), agent.review(None)]);
    let proxy = CompanyProxy::before(&model.url, scratch);
    let mut project = project();
    project.commit(&[("look.sh", &look)]);
    keys["anthropic"] = serde_json::json!({"type": "api", "key": KEY});
    write(project.home().join(SIGN_IN), &keys.to_string());
    write(project.home().join(".config/opencode/opencode.json"), r#"{"enabled_providers": ["anthropic"]}"#);
    project.env.extend(proxy.variables());
    project.user_config(&table(&agent.installed(), &["builder", "reviewer"]));
    assert_eq!(project.work().states(), "waiting 1:proposed");
    assert!(model.received(KEY));
    project.approve("1").exits(0);
    assert_eq!(project.read("seen"), "0\n");
    serde_json::from_slice(&std::fs::read(project.home().join(SIGN_IN)).unwrap()).unwrap()
}
