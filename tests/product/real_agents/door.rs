//! The real agents at their vendors' own addresses, which a company's proxy leads to the scripted model.

use std::path::Path;

use nodgate_protocol::ApiProtocol;

use super::runs::project;
use super::{Agent, KEY, KEY_ENV, Model, table};
use crate::job::{NO_FILES, files_holding};
use crate::network::servers::CompanyProxy;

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
