//! A whole task by the built-in agent, which runs on every system, against a scripted model.

use std::fs;
use std::process::Command;

use nodgate_core::answers::SELF_REVIEW_RULES;
use serde_json::json;

use crate::daemon::Daemon;
use crate::model::{Model, Step};

const PLAN: &str = "| Task | Description | DoD | Depends | Status |\n|---|---|---|---|---|\n\
                    | 1 | Greet the world | It says so | - | cc:TODO |\n";

fn worker(role: &str, model: &Model) -> String {
    format!(
        "[[workers]]\nid = '{role}'\nkind = 'api'\nroles = ['{role}']\nmodel = 'scripted'\nurl = '{}/v1'\n",
        model.url
    )
}

#[test]
fn a_change_is_agreed_to_built_checked_reviewed_landed_and_undone_with_git() {
    let rules =
        SELF_REVIEW_RULES.map(|(rule, _)| json!({"rule": rule, "verified": true, "evidence": "Seen."}));
    let builds = Model::following([
        Step::Call("read", json!({"path": ".env"})),
        Step::Call("write", json!({"path": "a folder/hé.txt", "content": "world\n"})),
        Step::Call("answer", json!({"status": "completed", "summary": "Greeted.", "self_review": rules})),
    ]);
    let reviews = Model::following([Step::Call("answer", json!({"verdict": "APPROVE", "gaps": []}))]);
    let (daemon, repo) = (Daemon::start(), tempfile::Builder::new().prefix("my café ").tempdir().unwrap());
    let workers = worker("builder", &builds) + &worker("reviewer", &reviews);
    fs::write(daemon.0.path().join("config.toml"), workers).unwrap();
    fs::create_dir(repo.path().join(".agents")).unwrap();
    let check = "[ci]\ncommand = 'grep -q Greet Plans.md'\n";
    for (path, text) in [("Plans.md", PLAN), (".env", "COLOUR=mauve\n"), (".agents/config.toml", check)] {
        fs::write(repo.path().join(path), text).unwrap();
    }
    let settings =
        "config user.name Tester, config user.email tester@example.com, config commit.gpgsign false";
    for arguments in format!("init -q, {settings}, add -f ., commit -qm Start").split(", ") {
        assert!(
            Command::new("git").args(arguments.split(' ')).current_dir(&repo).status().unwrap().success()
        );
    }
    let repo_flag = format!("--repo={}", repo.path().display());
    let nodgate = |arguments: &[&str]| daemon.nodgate(&[&[&*repo_flag], arguments].concat());
    let waiting = |kind: &str| {
        let inbox = nodgate(&["inbox"]);
        let item = inbox["items"].as_array().unwrap().iter().find(|item| item["kind"] == kind);
        item.unwrap_or_else(|| panic!("{inbox:#}"))["id"].as_str().unwrap().to_owned()
    };

    nodgate(&["work", "all"]);
    assert_eq!(builds.replies(), 0);
    nodgate(&["approve", &waiting("consent"), "--unconfined"]);
    let run = nodgate(&["wait", "r1"]);
    assert_eq!(run["tasks"][0]["state"], "proposed", "{run:#}");
    assert!(reviews.received("+world") && !builds.received("mauve"));

    let (proposal, greeting) = (waiting("proposal"), repo.path().join("a folder/hé.txt"));
    nodgate(&["approve", &proposal]);
    assert_eq!(fs::read_to_string(&greeting).unwrap().trim_end(), "world");
    let undone = nodgate(&["undo", &proposal]);
    assert!(!greeting.exists(), "{undone:#}");
}
