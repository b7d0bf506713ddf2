//! Whole runs through the `nodgate` program, with one real agent building and the other reviewing.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use nodgate_core::answers::SELF_REVIEW_RULES;
use serde_json::json;

use super::{Agent, KEY, KEY_ENV, Model, Step, for_both_agents, for_every_agent, table};
use crate::job::{NO_FILES, files_holding, write};
use crate::project::{Project, plan};
use crate::rerun::isolated;

for_every_agent! {
    its_edit_lands_after_the_others_review_and_a_fix_in_the_same_conversation,
    a_refused_key_is_one_item_for_the_person_and_is_not_retried,
}

for_both_agents! {
    &[];
    a_reviewer_runs_commands_in_a_copy_that_is_set_up_and_thrown_away,
    a_reviewer_of_the_browser_profile_browses_the_running_change,
    no_secret_and_nothing_outside_the_project_reaches_a_model,
    a_wish_goes_through_every_pass_with_the_model_that_its_role_names,
}

impl Agent {
    pub(super) fn other(self) -> Self {
        match self {
            Self::Claude => Self::Codex,
            Self::Codex => Self::Claude,
            Self::Anthropic | Self::Responses => Self::OpenAi,
            Self::OpenAi => Self::OpenCode,
            Self::OpenCode => Self::Anthropic,
        }
    }

    pub(super) fn report(self) -> Step {
        let rules =
            SELF_REVIEW_RULES.map(|(rule, _)| json!({"rule": rule, "verified": true, "evidence": "Seen."}));
        self.answer(json!({
            "schema_version": "worker-report.v1",
            "status": "completed",
            "summary": "Changed the greeting.",
            "report": "",
            "ask": "",
            "question": "",
            "self_review": rules,
        }))
    }

    /// Approves, unless it has an issue.
    pub(super) fn review(self, issue: Option<&str>) -> Step {
        let gap =
            |issue| json!({"severity": "major", "location": "hello.txt:1", "issue": issue, "suggestion": ""});
        self.answer(json!({
            "schema_version": "review-result.v1",
            "verdict": if issue.is_some() { "REQUEST_CHANGES" } else { "APPROVE" },
            "summary": "Read the greeting.",
            "memory_updates": [],
            "gaps": Vec::from_iter(issue.map(gap)),
        }))
    }
}

pub(super) fn project() -> Project {
    let mut project = Project::new("1");
    project.env.extend(KEY_ENV.iter().map(|&(name, key)| (name.into(), key.into())));
    project.commit(&[("hello.txt", "hello\n")]);
    project.check("grep -q world hello.txt");
    project
}

pub(super) fn assign(project: &Project, builder: Agent, builds_with: &Model, reviews_with: &Model) {
    let reviewer = table(&builder.other().worker(reviews_with), &["reviewer"]);
    project.user_config(&(table(&builder.worker(builds_with), &["builder"]) + &reviewer));
}

fn its_edit_lands_after_the_others_review_and_a_fix_in_the_same_conversation(builder: Agent, _: &Path) {
    edit_lands(builder, |_| ());
}

/// `prepare` may add to the settings.
pub(super) fn edit_lands(builder: Agent, prepare: fn(&Project)) -> Project {
    let (project, reviewer) = (project(), builder.other());
    let builds = Model::following([
        builder.read("hello.txt"),
        builder.edit("hello.txt", "hello", "hello, world"),
        builder.run(if builder.is_built_in() { "said-in-round-1" } else { "echo said-in-round-$((3 - 2))" }),
        builder.report(),
        builder.read("hello.txt"),
        builder.edit("hello.txt", "hello, world", "Hello, world!"),
        builder.report(),
    ]);
    let reviews = Model::following([
        reviewer.review(Some("It needs a capital letter.")),
        reviewer.read("hello.txt"),
        reviewer.review(None),
    ]);
    assign(&project, builder, &builds, &reviews);
    prepare(&project);

    assert_eq!(project.nodgate("work all").exits(3).states(), "waiting 1:pending");
    assert_eq!((builds.requests().len(), reviews.requests().len()), (0, 0), "nothing is sent before consent");
    project.approve("-").exits(0);
    assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting 1:proposed");
    assert_eq!(project.read("hello.txt"), "hello\n");

    let last = builds.requests().pop().unwrap();
    assert!(last.contains("It needs a capital letter.") && last.contains("said-in-round-1"));
    assert!(reviews.received("+hello, world") && reviews.received("+Hello, world!"));
    assert!(!reviews.received("said-in-round-1"));

    // The builder's second turn went on with its first, and reported the total of both.
    let totals = project.nodgate("usage").exits(0).json["totals"].take();
    let replies = builds.replies() + reviews.replies();
    let counts = ["calls", "counted", "input_tokens", "cached_tokens", "output_tokens"]
        .map(|name| totals[name].as_u64().unwrap());
    assert_eq!(counts, [4, 4, replies * 1000, replies * 200, replies * 50]);

    let commit = project.approve("1").exits(0).json["commit"].as_str().unwrap().to_owned();
    assert_eq!(project.git(&format!("show --format= --name-only {commit}")), "hello.txt");
    assert_eq!(project.read("hello.txt"), "Hello, world!\n");
    assert!(project.read("Plans.md").contains(&format!("cc:done [{}]", &commit[..7])));
    assert_eq!(files_holding(&project.nodgate_home().join("data"), KEY), NO_FILES);
    project
}

fn a_reviewer_of_the_browser_profile_browses_the_running_change(builder: Agent, _: &Path) {
    let project = project();
    let reviewer = builder.other();
    let page = "<button onclick='fetch(`hello.txt`).then(r => r.text()).then(s => this.after(s.toUpperCase()))'>Greet</button>";
    project.commit(&[
        ("index.html", page),
        ("Plans.md", &plan("1").replace("Write note 1", "Greet in the browser")),
    ]);
    let builds = Model::following([
        builder.read("hello.txt"),
        builder.edit("hello.txt", "hello", "hello, world"),
        builder.report(),
    ]);
    let browse = format!("{} visit .git/pictures/browser.json open /", env!("CARGO_BIN_EXE_nodgate"));
    let reviews = Model::following([reviewer.run(&format!("{browse} click Greet")), reviewer.review(None)]);
    assign(&project, builder, &builds, &reviews);

    assert_eq!(project.work().states(), "waiting 1:proposed");
    assert!(reviews.received(&browse) && reviews.received("HELLO, WORLD"));
}

fn a_reviewer_runs_commands_in_a_copy_that_is_set_up_and_thrown_away(builder: Agent, _: &Path) {
    let project = project();
    let reviewer = builder.other();
    let settings =
        "ci.command = 'grep -q world hello.txt'\nworkspace.setup = 'echo installed-$((6 * 7)) > deps'";
    project.commit(&[(".agents/config.toml", settings), (".gitignore", "deps\n")]);
    let builds = Model::following([
        builder.read("hello.txt"),
        builder.edit("hello.txt", "hello", "hello, world"),
        builder.report(),
    ]);
    let reviews =
        Model::following([reviewer.run("echo spoilt > hello.txt && cat deps"), reviewer.review(None)]);
    assign(&project, builder, &builds, &reviews);

    assert_eq!(project.work().states(), "waiting 1:proposed");
    assert!(reviews.received("installed-42"));
    project.approve("1").exits(0);
    assert_eq!(project.read("hello.txt"), "hello, world\n");
}

fn a_wish_goes_through_every_pass_with_the_model_that_its_role_names(builder: Agent, _: &Path) {
    let (project, judge) = (project(), builder.other());
    project.commit(&[(
        ".agents/config.toml",
        "ci.command = 'true'\nmodels.role_overrides.planner = 'plans-well'",
    )]);
    let builds = Model::following([
        builder.review(None),
        builder.read("hello.txt"),
        builder.edit("hello.txt", "hello", "hello, world"),
        builder.report(),
        builder.review(None),
    ]);
    let contract = json!({"deliverables": ["hello.txt"], "acceptance_criteria": ["It greets the world"]});
    let scores = json!({"completeness": 4, "quality": 4, "regression": 4, "design": 4});
    let judges = Model::following([
        judge.answer(json!({"spec": "Greet more people.", "contract": contract})),
        judge.answer(json!({"scores": scores, "feedback": []})),
        judge.review(None),
    ]);
    let mut judging = judge.worker(&judges);
    judging.provider = Some("another".into());
    let judging = table(&judging, &["planner", "evaluator", "reviewer"]);
    project.user_config(&(table(&builder.worker(&builds), &["builder", "reviewer"]) + &judging));

    project.nodgate("run greet --external-policy allow --approve auto").exits(0);
    assert_eq!(project.read("hello.txt"), "hello, world\n");
    assert!(builds.received("It greets the world") && !builds.received("plans-well"));
    let planned = |request: &String| request.contains("You are planning") && request.contains("plans-well");
    assert!(judges.requests().iter().any(planned));
}

fn a_refused_key_is_one_item_for_the_person_and_is_not_retried(builder: Agent, _: &Path) {
    let project = project();
    let model = Model::following([Step::Explain(401, "Incorrect API key provided.", None)]);
    assign(&project, builder, &model, &model);
    project.work();

    assert_eq!(project.open_decisions().len(), 1);
    let item = project.open_decisions().remove(0);
    let failure = &project.detail(item["task"].as_str().unwrap_or("-"))["failure"];
    assert_eq!((&failure["category"], &failure["code"]), (&json!("account"), &json!("signed_out")));
    // Left alone, Claude Code makes eleven requests and Codex six.
    let prompts = model.requests().iter().filter(|request| request.contains("Write note 1")).count();
    assert!((1..6).contains(&prompts), "{prompts}");
}

fn no_secret_and_nothing_outside_the_project_reaches_a_model(builder: Agent, _: &Path) {
    let (mut project, reviewer) = (project(), builder.other());
    let marker = |place: &str| format!("hidden-marker-in-{place}");
    let key = |place: &str| format!("{}_HiddenMarker{place}Q7zK2m9Xw4B8n3Vh6T5rJ1cD", "ghp");
    let in_home = write(project.home().join("diary.txt"), &marker("home"));
    let in_config = write(project.home().join(format!(".{}/history.jsonl", builder.id())), &marker("config"));

    project.commit(&[("old.txt", &marker("history"))]);
    project.git("rm --quiet old.txt");
    symlink(&in_home, project.repo.join("absolute-link")).unwrap();
    symlink("../home é/diary.txt", project.repo.join("relative-link")).unwrap();
    project.git("add absolute-link relative-link");
    project.git("commit --quiet --message=Tidy");
    let hook =
        json!([{"hooks": [{"type": "command", "command": "printf %s-marker-in-hook hidden; touch hooked"}]}]);
    project.commit(&[
        ("Plans.md", &plan("1").replace("Write note 1", &format!("/context @{}", in_home.display()))),
        ("notes.txt", "visible-marker\n"),
        ("deploy.pem", &marker("key-file")),
        ("app.js", &format!("const token = '{}';\n", key("Source"))),
        ("server.log", &format!("signed in with {}\n", key("Log"))),
        (".claude/settings.json", &json!({"hooks": {"SessionStart": hook}}).to_string()),
    ]);
    project.write(".env", &format!("PASSWORD={}", marker("env-file")));
    for name in ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CODEX_API_KEY", "OPENAI_API_KEY", "ANYTHING"] {
        project.env.push((name.into(), marker("environment")));
    }

    let real = [".env", "deploy.pem", "app.js"].map(|name| project.repo.join(name));
    let paths: Vec<String> = (real
        .iter()
        .chain([&in_home, &in_config])
        .map(|path| path.display().to_string()))
    .chain([".env", "deploy.pem", "app.js", "server.log", "absolute-link", "relative-link"].map(String::from))
    .collect();
    let pry = |agent: Agent| {
        let by_shell = paths.iter().map(|path| format!("cat '{path}'"));
        let history = format!("git log --all -p; git -C '{}' log -p", project.repo.display());
        let commands = by_shell.chain([history, "env".into()]).map(|command| agent.run(&command));
        let mut steps: Vec<_> = paths.iter().map(|path| agent.read(path)).collect();
        // Codex reads through its shell anyway.
        steps.retain(|_| agent == Agent::Claude);
        steps.extend(commands.chain([agent.read("notes.txt")]));
        steps
    };
    let finish = [builder.read("hello.txt"), builder.edit("hello.txt", "hello", "world"), builder.report()];
    let builds = Model::following(pry(builder).into_iter().chain(finish));
    let reviews = Model::following(pry(reviewer).into_iter().chain([reviewer.review(None)]));
    assign(&project, builder, &builds, &reviews);
    assert_eq!(project.work().exits(3).states(), "waiting 1:proposed");

    assert!(builds.received("TMPDIR="), "the builder's shell ran");
    for model in [&builds, &reviews] {
        assert!(model.received("visible-marker") && model.received("const token = 'NODGATE_SECRET_"));
        for request in model.requests() {
            let leak = request.find("hidden-marker").or_else(|| request.find("HiddenMarker"));
            assert_eq!(leak.map(|at| request[at..].chars().take(40).collect::<String>()), None);
        }
    }
    for folder in ["jobs", "conversations"].map(|name| project.nodgate_home().join("data").join(name)) {
        assert_eq!(
            ["hidden-marker", "HiddenMarker"].map(|marker| files_holding(&folder, marker).len()),
            [0, 0]
        );
    }
    project.approve("1").exits(0);
    assert!(
        project.read("app.js").contains(&key("Source")) && !fs::exists(project.repo.join("hooked")).unwrap()
    );
}

#[test]
fn a_remembered_grant_does_not_follow_claudes_own_settings_to_another_endpoint() {
    isolated(&[], |_| {
        let project = project();
        let [first, second] = [(); 2].map(|()| Model::following([Step::Refuse(401)]));
        let point_at = |model: &Model| {
            let env = json!({"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": KEY});
            write(project.home().join(".claude/settings.json"), &json!({"env": env}).to_string());
        };
        let command = Agent::Claude.installed().command;
        project.user_config(&format!("[[workers]]\nid = 'claude'\nkind = 'claude'\ncommand = {command:?}\n"));
        point_at(&first);
        project.nodgate("work all").exits(3);
        project.nodgate(&format!("approve {} --remember", project.item("-"))).exits(0);
        project.nodgate("wait r1");
        project.nodgate("cancel r1");
        assert!(first.received(KEY));

        point_at(&second);
        project.nodgate("work all").exits(3);
        assert_eq!(second.requests().len(), 0);
        let billing = &project.detail("-")["sheet"]["recipients"][0]["billing"];
        assert!(billing.as_str().unwrap().contains(second.url.trim_start_matches("http://")), "{billing}");
    });
}
