//! Asking for something in one's own words.

use crate::project::Project;

const ASK: &str = "ask --external-policy allow";

fn answer(fields: &str) -> String {
    format!(r#"echo '{{"schema_version": "worker-report.v1", "summary": "So.", {fields}}}'; exit"#)
}

#[test]
fn a_question_is_answered_in_one_turn_and_a_change_that_follows_takes_two_and_one_decision() {
    let project = Project::new("1");
    project.builder("REPORT='Prices are in menu.html.'");
    let answered = project.nodgate(&format!("{ASK} Where are the prices?")).exits(0);
    assert_eq!(answered.json["reply"], "Prices are in menu.html.");
    assert_eq!(project.calls(), ["builder 1 1"]);

    project.builder("echo 3 > menu.html");
    assert_eq!(project.nodgate("ask --continue Raise them").exits(3).json["response"], "change");
    for turn in ["builder-2-1", "reviewer-2-1"] {
        let prompt = project.prompt(turn);
        assert!(
            prompt.contains("The person: Where are the prices?\n\nAn agent: Prices are in menu.html."),
            "{prompt}"
        );
    }
    assert_eq!(project.open_decisions().len(), 1);
    project.approve("2").exits(0);
    assert_eq!(project.calls(), ["builder 1 1", "builder 2 1", "reviewer 2 1"]);
    assert_eq!(project.git("show HEAD:menu.html"), "3");

    project.kill_daemon();
    let kept = project.nodgate("ask").exits(0).json;
    assert_eq!(kept["exchanges"][0]["task"]["messages"][0]["text"], "Prices are in menu.html.");
    assert_eq!(kept["exchanges"][1]["task"]["state"], "done");
}

#[test]
fn a_message_answers_a_question_revises_a_waiting_change_and_wakes_a_blocked_one() {
    let project = Project::new("1");
    project.builder(&answer(r#""status": "question", "ask": "person", "question": "Which colour?""#));
    assert_eq!(project.nodgate(&format!("{ASK} Paint it")).exits(3).json["reply"], "Which colour?");
    project.builder(&answer(r#""status": "failed""#));
    assert_eq!(project.nodgate("ask -c Blue").states(), "failed 1:blocked");
    project.builder("echo $NODGATE_ROUND > colour.txt");
    assert_eq!(project.nodgate("ask -c Use oils").states(), "waiting 1:proposed");
    assert_eq!(project.nodgate("ask -c Darker").states(), "waiting 1:proposed");
    let prompt = project.prompt("builder-1-4");
    assert!(["Blue", "Use oils", "Darker"].iter().all(|said| prompt.contains(said)), "{prompt}");
    assert_eq!(project.open_decisions().len(), 1);
}

#[test]
fn a_larger_wish_is_drafted_into_the_plan_that_was_named() {
    let project = Project::new("1");
    project.commit(&[("plans/shop.md", &crate::project::plan("1"))]);
    let tasks = r#"[{"title": "Add a basket", "done_when": "It holds bread", "depends": []},
                    {"title": "Add a till", "done_when": "It adds up", "depends": [1]}]"#;
    project.builder(&answer(&format!(r#""status": "completed", "tasks": {}"#, tasks.replace('\n', ""))));
    let drafted = project.nodgate(&format!("{ASK} --plan plans/shop.md Make a shop")).exits(3);
    assert_eq!(drafted.json["response"], "draft");
    project.nodgate("ask -c Think again").exits(3);
    assert!(project.prompt("builder-1-2").contains("2. Add a till"));
    project.approve("1").exits(0);
    assert!(
        project.read("plans/shop.md").contains("Add a till") && !project.read("Plans.md").contains("till")
    );
    assert_eq!(project.nodgate("status").states(), "succeeded 1:done");
}

#[test]
fn a_file_reaches_the_agent_only_with_consent_and_never_shows_as_an_edit() {
    let project = Project::new("1");
    let sketch = project.signals.join("sketch.png");
    std::fs::write(&sketch, "a-sketch").unwrap();
    project.builder("cat .agents/attachments/messages/* > seen.txt || echo nothing > seen.txt");
    project.nodgate(&format!("{ASK} Draw it")).exits(3);
    project.nodgate(&format!("ask -c Like this --attach {}", sketch.display())).exits(3);
    assert_eq!(project.calls(), ["builder 1 1", "reviewer 1 1"]);
    assert!(project.detail("-")["sheet"]["new"].to_string().contains("sketch.png"));
    project.approve("-").exits(0);
    project.nodgate("wait r1").exits(3);
    project.approve("1").exits(0);
    assert_eq!(project.read("seen.txt"), "a-sketch");
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn a_message_is_refused_when_it_is_empty_or_about_another_branch() {
    let project = Project::new("1");
    project.builder("REPORT=Yes.");
    assert_eq!(project.nodgate("ask -c Well?").error().1, "This repository has no conversation yet.");
    project.nodgate(&format!("{ASK} Well?")).exits(0);
    project.nodgate("ask -c ").exits(2);
    project.git("switch --quiet --create other");
    assert_eq!(project.nodgate("ask -c And?").error().1, "This conversation is about the branch main.");
    assert_eq!(project.calls().len(), 1);
}

#[test]
fn a_sentence_starts_a_project() {
    let project = Project::new("1");
    std::fs::write(project.home().join(".gitconfig"), "[user]\nname = Tester\nemail = tester@example.com\n")
        .unwrap();
    project.builder("echo Bread > index.html");
    let into = project.signals.display();
    let started =
        project.nodgate(&format!("{ASK} --repo {into} --new-project A site for my bakery, with prices"));
    let started = started.exits(3).json;
    let repo = project.signals.join("a-site-for-my-bakery");
    assert_eq!(started["repo"], repo.to_str().unwrap());
    project.nodgate(&format!("approve {}", started["item"].as_str().unwrap())).exits(0);
    assert_eq!(std::fs::read_to_string(repo.join("index.html")).unwrap(), "Bread\n");
}
