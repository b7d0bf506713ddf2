//! From a finished run to a pull request, and the files that Settings writes into a project.

use std::fs;

use crate::desktop::Desktop;
use crate::project;
use crate::pull_requests::connect;
use crate::stand_in::{StandIn, TOKEN};

const BUILD_OR_SCORE: &str = r#"[ $NODGATE_ROLE != evaluator ] || {
    echo '{"scores": {"completeness": 5, "quality": 5, "regression": 5, "design": 5}, "feedback": []}'; exit; }
    echo hello > greeting.txt"#;

const TO_THE_VISION: &str = "[...document.querySelectorAll('h2')].find(heading => heading.innerText === 'Long-term goals').scrollIntoView()";

#[test]
fn a_finished_run_is_shipped_and_pushed_only_after_a_yes() {
    let desktop = Desktop::start();
    let check = (".agents/config.toml", "[ci]\ncommand = 'test -e greeting.txt'\n");
    let project = project::with_builder(&desktop, BUILD_OR_SCORE, &[check]);
    let git = |arguments: &str| desktop.git(&project, &arguments.split(' ').collect::<Vec<_>>());
    let site = StandIn::start(desktop.path("remote.git"));
    connect(&desktop, &project, &site);
    desktop.install("gh", &format!("echo {TOKEN}"));
    let settings = fs::read_to_string(desktop.path("nodgate/config.toml")).unwrap();
    desktop.write(
        "nodgate/config.toml",
        &format!("{settings}[[forges]]\nurl = '{}'\nkind = 'github'\n", site.url),
    );

    let window = project::run(&desktop, &project);
    window.press("Review 1 change");
    window.press("Approve");
    window.choose_item("Run finished");
    window.press("Show the report");
    window.press("Send to your team…");
    window.press("Get it ready");
    project::agree(&window);
    window.see("agent/write-the-greeting is ready");
    window.press("Inbox");
    window.choose_item("passed its reviews, and needed no fix");
    window.press("Send it…");
    window.see_in("[aria-label=Commits]", "Write the greeting");
    window.press("The pull request's description");
    assert_eq!(git("--git-dir=../remote.git branch --list agent/*").trim(), "");

    window.press("Send");
    window.see(&format!("{}/acme/shop/pull/7", site.url));
    assert_eq!(git("--git-dir=../remote.git show agent/write-the-greeting:greeting.txt").trim(), "hello");
    let (sent, _) = site.heard("POST /repos/acme/shop/pulls").remove(0);
    assert!(sent["body"].as_str().unwrap().contains("Run r1: 1 of 1 done"));
}

#[test]
fn settings_write_the_vision_and_the_skills_and_keep_an_edit() {
    let desktop = Desktop::start();
    let mine = (".claude/rules/nodgate-workflow.md", "My own rule.\n");
    let project = project::with_builder(&desktop, "true", &[mine]);
    let window = desktop.open_folder(&project);
    window.press("Settings");
    window.press("This project");
    window.see("Write the goals");
    window.script(TO_THE_VISION);
    window.press("Write the goals");
    window.fill("What is the project for, and for whom?", "Greets visitors");
    window.press("Save the goals");
    window.see("Edit the goals");
    let read = |path| fs::read_to_string(project.join(path)).unwrap();
    assert!(read(".agents/vision.md").contains("## Project Goals\n\nGreets visitors\n"));

    window.press("Update skills for Claude Code");
    window.see("Replace my edits…");
    assert!(read(".claude/skills/nodgate-ship/SKILL.md").contains("name: nodgate-ship"));
    assert_eq!(read(mine.0), mine.1);
}

#[test]
fn a_main_branch_with_an_unusual_name_is_chosen_from_a_list() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, BUILD_OR_SCORE, &[]);
    desktop.git(&project, &["branch", "--move", "develop"]);
    let window = project::run(&desktop, &project);
    window.press("Review 1 change");
    window.press("Approve");
    window.choose_item("Run finished");
    window.press("Show the report");
    window.press("Send to your team…");
    window.press("Get it ready");
    window.press("Choose the main branch");
    window.choose("develop");
    window.press("Save");
    window.see("Your work is already on develop");
    let settings = fs::read_to_string(project.join(".agents/config.toml")).unwrap();
    assert!(settings.contains("trunk_branch = \"develop\""), "{settings}");
}
