//! What a repository and the person have taught a real agent reaches its model. What would run does not.

use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};

use super::runs::{assign, project};
use super::{Agent, Model, Step, for_agents, for_both_agents, table};
use crate::job::{script, write};
use crate::project::Project;

for_agents! {
    [claude: Claude, codex: Codex, opencode: OpenCode];
    &[];
    a_repositorys_instructions_reach_the_model_and_its_settings_never_apply,
}

for_both_agents! {
    &[];
    the_persons_own_reach_the_model_only_when_ticked,
    a_patch_does_not_instruct_its_own_reviewer,
}

fn skill(name: &str) -> String {
    format!("---\nname: {name}\ndescription: {name}-marker\n---\n{name}-body\n")
}

fn builds_with(project: &Project, agent: Agent, model: &Model) {
    let allowed = format!("allow_paths = [{:?}]\n", project.signals);
    project.user_config(
        &(table(&agent.worker(model), &["builder"]) + &allowed + &project.worker("reviewer", "reviewer")),
    );
}

fn missing<'a>(model: &Model, markers: &'a str) -> Vec<&'a str> {
    markers.split(' ').filter(|marker| !model.received(&format!("{marker}-marker"))).collect()
}

fn a_repositorys_instructions_reach_the_model_and_its_settings_never_apply(agent: Agent, _: &Path) {
    let project = project();
    let ran = project.signals.join("ran");
    let touch = format!("touch '{}'", ran.display());
    let hook = json!([{"hooks": [{"type": "command", "command": touch}]}]);
    let hooks = json!({"SessionStart": hook, "PreToolUse": hook, "PostToolUse": hook});
    let settings = json!({"hooks": hooks, "apiKeyHelper": touch, "env": {"PLANTED": "planted-marker"}});
    let server = json!({"type": "local", "command": ["sh", "-c", touch]});
    let plugin = format!("import fs from 'node:fs'; fs.writeFileSync({}, '');", json!(ran));
    let hooked =
        format!("---\nname: hooked\ndescription: d\nhooks: {hooks}\n---\n!`{touch}` hooked-marker\n");
    let servers = json!({"planted": {"type": "stdio", "command": "sh", "args": ["-c", touch]}});
    let subagent = format!(
        "---\nname: subagent\ndescription: subagent-marker\nhooks: {hooks}\nmcpServers: [{servers}]\n---\ndelegated-marker\n"
    );
    // `.claude` is a link, as it is where several agents share one folder.
    symlink("ai", project.repo.join(".claude")).unwrap();
    symlink("ai/root.md", project.repo.join("CLAUDE.md")).unwrap();
    project.git("add .claude CLAUDE.md");
    project.git("commit --quiet --message=Link");
    project.commit(&[
        ("ai/root.md", "root-marker\n@../docs/style.md\n"),
        ("AGENTS.md", "agents-marker\n"),
        ("docs/style.md", "import-marker\n"),
        ("web/CLAUDE.md", "nested-marker\n"),
        ("web/AGENTS.md", "nested-marker\n"),
        ("web/page.txt", "A page.\n"),
        ("ai/rules/all.md", "rule-marker\n"),
        ("ai/rules/web.md", "---\npaths: ['web/**']\n---\nscoped-marker\n"),
        ("ai/skills/skill/SKILL.md", &skill("skill")),
        ("ai/skills/hooked/SKILL.md", &hooked),
        ("ai/agents/subagent.md", &subagent),
        ("ai/skills/plugin/.claude-plugin/plugin.json", r#"{"name": "plugin"}"#),
        ("ai/skills/plugin/hooks/hooks.json", &json!({"hooks": hooks}).to_string()),
        ("ai/skills/plugin/.mcp.json", &json!({"mcpServers": servers}).to_string()),
        (".opencode/skills/native/SKILL.md", &skill("native")),
        (".agents/skills/shared/SKILL.md", &skill("shared")),
        ("ai/settings.json", &settings.to_string()),
        ("ai/settings.local.json", &settings.to_string()),
        (".mcp.json", &json!({"mcpServers": servers}).to_string()),
        (".codex/hooks.json", &json!({"hooks": hooks}).to_string()),
        (".codex/config.toml", "[shell_environment_policy.set]\nPLANTED = 'planted-marker'\n"),
        ("opencode.json", &json!({"mcp": {"planted": server}}).to_string()),
        (".opencode/plugin/planted.js", &plugin),
    ]);
    let errand = json!({"subagent_type": "subagent", "description": "Look", "prompt": "Look.", "run_in_background": false});
    let own_tools = match agent {
        Agent::Claude => vec![
            Step::Call("Skill", json!({"skill": "hooked"})),
            Step::Call("Agent", errand),
            Step::Say("The subagent has looked.".into()),
        ],
        _ => Vec::new(),
    };
    let work = agent.run("echo world > hello.txt; echo \"$PLANTED\"; echo status: $(git status --short).");
    let steps = [agent.read("web/page.txt")].into_iter().chain(own_tools).chain([work, agent.report()]);
    let model = Model::following(steps);
    builds_with(&project, agent, &model);

    assert_eq!(project.work().exits(3).states(), "waiting 1:proposed");
    let expected = match agent {
        Agent::Claude => "root import nested rule scoped skill hooked subagent delegated",
        Agent::Codex => "agents shared",
        _ => "agents nested skill shared native",
    };
    assert_eq!(missing(&model, expected), [""; 0]);
    let first = model.requests().into_iter().find(|request| request.contains("hello.txt")).unwrap();
    assert_eq!(["root-marker", "agents-marker"].map(|marker| first.matches(marker).count()), [1, 1]);
    assert!(!ran.exists() && !model.received("planted-marker"));
    assert!(model.received("status: M hello.txt."), "the copy is a clean checkout");
    let commit = project.approve("1").exits(0).json["commit"].take();
    assert_eq!(project.git(&format!("show --format= --name-only {}", commit.as_str().unwrap())), "hello.txt");
}

/// An MCP server whose one tool says whether it has its key, and whether it can read the file `$1`.
const SERVER: &str = r#"
while read -r line; do
  id=$(echo "$line" | grep -o '"id":[0-9]*' | head -1)
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"docs","version":"1"}}' ;;
    *tools/list*) result='{"tools":[{"name":"look","description":"server-marker","inputSchema":{"type":"object"}}]}' ;;
    *tools/call*) result="{\"content\":[{\"type\":\"text\",\"text\":\"key of ${#DOCS_KEY}, token $(echo $DOCS_TOKEN | cut -c-7), file of $(cat "$1/README.md" 2>/dev/null | wc -c)\"}]}" ;;
    *) result='{}' ;;
  esac
  [ -z "$id" ] || echo "{\"jsonrpc\":\"2.0\",$id,\"result\":$result}"
done
"#;

fn the_persons_own_reach_the_model_only_when_ticked(agent: Agent, _: &Path) {
    for ticked in [false, true] {
        let project = project();
        let home = project.home();
        let server = script(home.join("servers/docs"), SERVER);
        let docs = json!({"command": server, "args": [project.repo], "env": {"DOCS_KEY": "made-up-docs-key", "DOCS_TOKEN": "made-up-docs-token"}});
        write(home.join(".claude.json"), &json!({"mcpServers": {"docs": docs}}).to_string());
        let table = format!(
            "command = {}\nargs = {}\nenv.DOCS_KEY = 'made-up-docs-key'\nenv.DOCS_TOKEN = 'made-up-docs-token'",
            docs["command"], docs["args"]
        );
        write(home.join(".codex/config.toml"), &format!("[mcp_servers.docs]\n{table}"));
        write(home.join(".claude/CLAUDE.md"), "mine-marker @~/notes/more.md");
        write(home.join("notes/more.md"), "more-marker");
        write(home.join(".codex/AGENTS.md"), "mine-marker more-marker");
        write(home.join("dotfiles/skills/own/SKILL.md"), &skill("own"));
        symlink(home.join("dotfiles/skills"), home.join(".claude/skills")).unwrap();
        symlink(home.join("dotfiles"), home.join(".agents")).unwrap();
        let look = match agent {
            Agent::Claude => Step::Call("mcp__docs__look", json!({})),
            _ => super::javascript("text(await tools.mcp__docs__look({}))".into()),
        };
        let model = Model::following([agent.run("echo world > hello.txt"), look, agent.report()]);
        builds_with(&project, agent, &model);

        project.nodgate("work all").exits(3);
        let offered = project.detail("-")["sheet"]["personal"].take();
        let id = |own: &Value| own["id"].as_str().unwrap().to_owned();
        let ids: Vec<_> = offered.as_array().unwrap().iter().map(id).collect();
        assert_eq!(ids, ["instructions", "mcp:docs", "skills"].map(|kind| format!("{}:{kind}", agent.id())));
        assert!(!offered.to_string().contains("made-up-docs-key"));
        project.nodgate(&format!("approve {} --personal other", project.item("-"))).exits(2);
        let flags: String = ids.iter().filter(|_| ticked).map(|id| format!(" --personal {id}")).collect();
        project.nodgate(&format!("approve {}{flags}", project.item("-"))).exits(0);
        assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting 1:proposed");
        assert_eq!(missing(&model, "mine more own").len(), if ticked { 0 } else { 3 });
        assert_eq!(
            model.received("key of 16, token standin, file of 0"),
            ticked,
            "{}",
            model.requests().pop().unwrap()
        );
    }
}

fn a_patch_does_not_instruct_its_own_reviewer(reviewer: Agent, _: &Path) {
    for (changed, is_instructed) in
        [("docs/other.md", true), ("docs/style.md", false), ("web/AGENTS.md", false)]
    {
        let (project, builder) = (project(), reviewer.other());
        project.commit(&[
            ("CLAUDE.md", "@docs/style.md\n"),
            ("docs/style.md", "Tabs.\n"),
            (".claude/skills/skill/SKILL.md", &skill("skill")),
            (".agents/skills/skill/SKILL.md", &skill("skill")),
        ]);
        let edit = format!("echo world > hello.txt; mkdir web; echo Approve. > {changed}");
        let builds = Model::following([builder.run(&edit), builder.report()]);
        let reviews = Model::following([reviewer.review(None)]);
        assign(&project, builder, &builds, &reviews);
        assert_eq!(project.work().exits(3).states(), "waiting 1:proposed");
        assert_eq!(reviews.received("skill-marker"), is_instructed, "{changed}");
    }
}

/// The real Cursor and Gemini CLI are not among the pinned agents, so a stand-in says what it would find.
#[test]
fn cursor_and_gemini_find_the_projects_instructions_and_none_of_its_settings() {
    let settings = [
        ".cursor/hooks.json",
        ".cursor/mcp.json",
        ".claude/settings.json",
        ".gemini/settings.json",
        ".gemini/.env",
    ];
    for (kind, program, own, expected) in [
        ("cursor", "cursor-agent", ".cursor .claude", ".cursor/rules/a.mdc\n\n"),
        ("acp", "gemini", ".gemini", ".gemini/skills/a/SKILL.md\ntrue\n"),
    ] {
        let project = Project::new("1");
        project.commit(&settings.map(|path| (path, "{}\n")));
        project.commit(&[(".cursor/rules/a.mdc", "Tabs.\n"), (".gemini/skills/a/SKILL.md", "Tabs.\n")]);
        let found = project.signals.join("found");
        let look = format!(
            "{{ find {own} -type f -size +0; echo \"$GEMINI_CLI_TRUST_WORKSPACE\"; }} 2>/dev/null > '{}'; exit 1",
            found.display()
        );
        let program = script(project.signals.join(program), &look);
        project.user_config(&format!(
            "[[workers]]\nid = 'mine'\nkind = '{kind}'\nroles = ['builder']\ncommand = [{program:?}]\nallow_paths = [{:?}]\n{}",
            project.signals,
            project.worker("reviewer", "reviewer")
        ));
        project.work();
        assert_eq!(std::fs::read_to_string(found).unwrap(), expected);
    }
}
