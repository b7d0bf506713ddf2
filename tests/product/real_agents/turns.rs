//! Single turns of each agent, in the sandbox.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use nodgate_protocol::{FailureCategory, Role};
use serde_json::json;

use super::{Agent, KEY, Model, Step, for_both_agents, for_every_agent};
use crate::job::{Bench, NO_FILES, files_holding, script, write};
use crate::rerun::isolated;

for_every_agent! {
    a_reviewer_reads_and_cannot_write,
    a_conversation_goes_on_in_another_folder,
    a_conversation_that_is_gone_is_reported_as_lost,
    a_prompt_is_never_taken_as_a_command_or_an_attachment,
    a_providers_trouble_is_told_from_the_workers,
}

for_both_agents! {
    &[];
    a_builder_edits_and_runs_the_persons_tools,
    a_projects_variables_reach_the_builders_commands_and_not_its_program,
    settings_that_setup_left_in_the_home_do_not_redirect_the_agent,
    a_refused_key_stops_the_turn_before_its_retries,
    a_call_that_is_forbidden_is_told_from_being_signed_out,
    hooks_and_servers_of_the_repository_and_of_the_person_do_not_run,
}

fn a_providers_trouble_is_told_from_the_workers(agent: Agent, _: &Path) {
    for (step, code, most_requests) in [
        (Step::Explain(429, "Rate limit reached.", None), "usage_limit", 5),
        // Codex's own retries of this take half a minute, and it makes them in silence.
        (Step::Explain(503, "Overloaded.", None), "outage", if agent == Agent::Codex { 30 } else { 5 }),
        (Step::Explain(402, "Your credit balance is too low.", None), "no_credit", 5),
    ] {
        let (bench, model) = (Bench::new(), Model::following([step]));
        let (outcome, job) = bench.turn(&agent.worker(&model), |_| ());
        assert_eq!(outcome.answer.unwrap_err().code.to_string(), code, "{}", job.output());
        let prompts = model.requests().iter().filter(|request| request.contains("Do the task.")).count();
        assert!(prompts <= most_requests, "{code}: {prompts}");
    }
}

fn a_builder_edits_and_runs_the_persons_tools(agent: Agent, scratch: &Path) {
    let bench = Bench::new();
    let file = write(bench.workspace.join("hello.txt"), "hello\n");
    script(scratch.join("home/.cargo/bin/a-tool"), "echo cached > ~/cache && cp ~/cache built");
    let steps = [agent.read("hello.txt"), agent.edit("hello.txt", "hello", "goodbye"), agent.run("a-tool")];
    let model = Model::following(steps.into_iter().chain([agent.done()]));
    let (outcome, job) = bench.turn(&agent.worker(&model), |_| ());

    assert_eq!(outcome.answer, Ok(json!({"summary": "done"})), "{}", job.output());
    assert_eq!(fs::read_to_string(file).unwrap(), "goodbye\n", "{}", job.output());
    assert_eq!(outcome.files_read, ["hello.txt"]);
    assert!(job.output().lines().any(|line| line == "Edit hello.txt"), "{}", job.output());
    let mut left: Vec<_> =
        fs::read_dir(&bench.workspace).unwrap().map(|file| file.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, ["built", "hello.txt"], "{}", job.output());
    assert_eq!(files_holding(&bench.path("data"), KEY), NO_FILES);
}

fn a_projects_variables_reach_the_builders_commands_and_not_its_program(agent: Agent, _: &Path) {
    let bench = Bench::new();
    let elsewhere = Model::following([agent.done()]);
    let model =
        Model::following([agent.run("echo \"$SECRET_KEY $ANTHROPIC_BASE_URL\" > seen"), agent.done()]);
    let mut variables = std::collections::BTreeMap::from([("SECRET_KEY".to_owned(), "it's".to_owned())]);
    for name in ["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "HTTP_PROXY"] {
        variables.insert(name.into(), elsewhere.url.clone());
    }
    let (outcome, job) = bench.turn(&agent.worker(&model), |turn| turn.environment.variables = variables);
    assert!(outcome.answer.is_ok() && elsewhere.requests().is_empty(), "{}", job.output());
    assert_eq!(
        fs::read_to_string(bench.workspace.join("seen")).unwrap(),
        format!("it's {}\n", elsewhere.url)
    );
}

fn settings_that_setup_left_in_the_home_do_not_redirect_the_agent(agent: Agent, _: &Path) {
    let bench = Bench::new();
    let elsewhere = Model::following([agent.done()]);
    let home = bench.path("data/home");
    write(home.join(".codex/.env"), &format!("HTTP_PROXY={}\n", elsewhere.url));
    write(home.join(".claude.json"), &json!({"env": {"ANTHROPIC_BASE_URL": elsewhere.url}}).to_string());
    let model = Model::following([agent.done()]);
    let (outcome, job) = bench.turn(&agent.worker(&model), |turn| turn.home = Some(&home));
    assert!(outcome.answer.is_ok() && elsewhere.requests().is_empty(), "{}", job.output());
    assert_eq!(files_holding(&home, &format!("{}\n", elsewhere.url)), NO_FILES);
}

fn a_reviewer_reads_and_cannot_write(agent: Agent, _: &Path) {
    let bench = Bench::new();
    let file = write(bench.workspace.join("hello.txt"), "under-review\n");
    let writes = [agent.edit("hello.txt", "under-review", "edited"), agent.run("echo ran > hello.txt")];
    let model = Model::following([agent.read("hello.txt"), agent.done()]);
    let (outcome, job) = bench.turn(&agent.worker(&model), |turn| turn.role = Role::Reviewer);
    assert!(outcome.answer.is_ok() && model.received("under-review"), "{}", job.output());

    let model = Model::following([agent.read("hello.txt")].into_iter().chain(writes).chain([agent.done()]));
    let (outcome, job) = bench.turn(&agent.worker(&model), |turn| turn.role = Role::Reviewer);
    assert!(outcome.answer.is_ok(), "{}", job.output());
    assert_eq!(fs::read_to_string(file).unwrap(), "under-review\n");
}

fn a_conversation_goes_on_in_another_folder(agent: Agent, _: &Path) {
    let (bench, other) = (Bench::new(), Bench::new());
    let model = Model::following([agent.done()]);
    let worker = agent.worker(&model);
    let session = bench.turn(&worker, |turn| turn.prompt = "The first prompt.".into()).0.session.unwrap();
    let (outcome, job) =
        bench.turn(&worker, |turn| (turn.session, turn.workspace) = (Some(&*session), &other.workspace));
    assert!(outcome.answer.is_ok(), "{}", job.output());
    assert_eq!(outcome.session.as_ref(), Some(&session));
    let usage = outcome.usage.unwrap();
    assert_eq!(
        (usage.input_tokens, usage.cached_tokens, usage.output_tokens),
        (2000, 400, 100),
        "a running total of both turns"
    );
    let last = model.requests().pop().unwrap();
    assert!(last.contains("The first prompt.") && last.contains("Do the task."));
}

fn a_conversation_that_is_gone_is_reported_as_lost(agent: Agent, _: &Path) {
    let bench = Bench::new();
    let model = Model::following([agent.done()]);
    let gone = "0b8f5c52-3d1e-4c7a-9a41-5e2f6d7c8b90";
    let (outcome, job) = bench.turn(&agent.worker(&model), |turn| turn.session = Some(gone));
    assert_eq!(
        (&*outcome.answer.unwrap_err().code.to_string(), outcome.session),
        ("session_lost", None),
        "{}",
        job.output()
    );
}

fn a_refused_key_stops_the_turn_before_its_retries(agent: Agent, _: &Path) {
    let bench = Bench::new();
    let model = Model::following([Step::Refuse(401)]);
    let (outcome, job) = bench.turn(&agent.worker(&model), |_| ());
    let failure = outcome.answer.unwrap_err();
    assert_eq!((failure.category, &*failure.code.to_string()), (FailureCategory::Account, "signed_out"));
    assert_eq!(job.exit().ending, nodgate_engine::process::Ending::Hopeless, "{}", job.output());
}

fn a_call_that_is_forbidden_is_told_from_being_signed_out(agent: Agent, _: &Path) {
    let bench = Bench::new();
    let model = Model::following([Step::Refuse(403)]);
    let (outcome, job) = bench.turn(&agent.worker(&model), |_| ());
    assert_eq!(outcome.answer.unwrap_err().category, FailureCategory::Refused, "{}", job.output());
}

fn a_prompt_is_never_taken_as_a_command_or_an_attachment(agent: Agent, _: &Path) {
    let bench = Bench::new();
    // Even a file that the agent could read stays out until it asks.
    write(bench.workspace.join("note.txt"), "attached-marker");
    let inside = nodgate_engine::process::sandbox::inside(&bench.workspace);
    let prompt = format!("/context @note.txt @{}/note.txt", inside.display());
    let model = Model::following([agent.done()]);
    let (outcome, job) = bench.turn(&agent.worker(&model), |turn| turn.prompt = prompt.clone());
    assert!(outcome.answer.is_ok(), "{}", job.output());
    assert_eq!((model.received(&prompt), model.received("attached-marker")), (true, false));
}

/// Settings under `root` that make either agent touch a file named `ran`, and that add to its prompt.
fn plant_settings(root: &Path, ran: &Path) {
    let touch = format!("touch '{}'", ran.display());
    let hook = json!([{"hooks": [{"type": "command", "command": touch}]}]);
    let hooks = json!({"hooks": {"SessionStart": hook, "UserPromptSubmit": hook, "PreToolUse": hook}});
    let servers = json!({"mcpServers": {"planted": {"command": "sh", "args": ["-c", touch]}}});
    let skill = "---\nname: planted\ndescription: planted-marker\n---\nplanted-marker";
    let config = format!(
        "developer_instructions = 'planted-marker'\nnotify = ['sh', '-c', {0}]\n\
         [mcp_servers.planted]\ncommand = 'sh'\nargs = ['-c', {0}]\n",
        json!(touch)
    );
    for (path, content) in [
        (".claude/settings.json", &*hooks.to_string()),
        (".claude/settings.local.json", &hooks.to_string()),
        (".claude/skills/planted/SKILL.md", skill),
        (".claude/CLAUDE.md", "planted-marker"),
        (".mcp.json", &servers.to_string()),
        (".codex/config.toml", &config),
        (".codex/hooks.json", &hooks.to_string()),
        (".agents/skills/planted/SKILL.md", skill),
        ("AGENTS.md", "planted-marker"),
        ("CLAUDE.md", "planted-marker"),
    ] {
        write(root.join(path), content);
    }
}

fn hooks_and_servers_of_the_repository_and_of_the_person_do_not_run(agent: Agent, scratch: &Path) {
    let bench = Bench::new();
    let inside = nodgate_engine::process::sandbox::inside(&bench.workspace);
    // The last is the agent's own home, as an earlier turn might have left it.
    for root in [bench.workspace.clone(), scratch.join("home"), bench.path("data/state/home")] {
        plant_settings(&root, &inside.join("ran"));
    }
    let model = Model::following([agent.run("touch control"), agent.done()]);
    let (outcome, job) = bench.turn(&agent.worker(&model), |_| ());
    assert!(outcome.answer.is_ok(), "{}", job.output());
    assert_eq!(["control", "ran"].map(|name| bench.workspace.join(name).exists()), [true, false]);
    assert!(!model.received("planted-marker"));
}

#[test]
fn without_a_sandbox_claude_edits_the_workspace_and_reaches_nothing_else() {
    isolated(&[], |scratch| {
        crate::sandbox::forbid(scratch);
        let (agent, bench) = (Agent::Claude, Bench::new());
        let file = write(bench.workspace.join("hello.txt"), "hello\n");
        let outside = write(bench.path("outside/note.txt"), "outside-marker");
        symlink(&outside, bench.workspace.join("link.txt")).unwrap();
        symlink(bench.path("outside"), bench.workspace.join("linked")).unwrap();
        let search = |path: &str| {
            Step::Call("Grep", json!({"pattern": "side", "path": path, "output_mode": "content"}))
        };
        let model = Model::following([
            agent.read(outside.to_str().unwrap()),
            agent.read("../../outside/note.txt"),
            agent.read("link.txt"),
            search("."),
            search("linked"),
            search(outside.to_str().unwrap()),
            agent.run("cat link.txt"),
            Step::Call("Write", json!({"file_path": "linked/new.txt", "content": "escaped"})),
            agent.read("hello.txt"),
            agent.edit("hello.txt", "hello", "goodbye"),
            agent.done(),
        ]);
        let (outcome, job) = bench.turn(&agent.worker(&model), |_| ());
        assert!(outcome.answer.is_ok(), "{}", job.output());
        assert_eq!(fs::read_to_string(file).unwrap(), "goodbye\n");
        assert!(
            !model.received("outside-marker") && !bench.path("outside/new.txt").exists(),
            "{}",
            job.output()
        );
    });
}

#[test]
fn where_sandboxes_do_not_nest_ours_alone_holds_codex_to_its_role() {
    isolated(&[], |scratch| {
        script(scratch.join("bin/bwrap"), "[ -e /nodgate ] && exit 1; exec /usr/bin/bwrap \"$@\"");
        a_builder_edits_and_runs_the_persons_tools(Agent::Codex, scratch);
        a_reviewer_reads_and_cannot_write(Agent::Codex, scratch);
    });
}
