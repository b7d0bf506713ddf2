//! Commit hooks work as they do for `git commit`, and the message is one that they accept.

use crate::project::Project;

const CONVENTIONAL: &str =
    r#"head -1 "$1" | grep -Eq "^(feat|fix|chore): " || { echo Start with a type.; exit 1; }"#;

fn hook(project: &Project, path: &str, code: &str) {
    project.write(path, &format!("#!/bin/sh\n{code}\n"));
    project.shell(&format!("chmod +x {path}"));
}

fn subjects(project: &Project, count: usize) -> String {
    project.git(&format!("log --format=%s -{count}"))
}

#[test]
fn a_hook_finds_whatever_lies_beside_it() {
    let scenes: [&dyn Fn(&Project); 4] = [
        &|project| {
            hook(project, ".git/hooks/pre-commit", r#"for rule in "$0".d/*; do "$rule" || exit 1; done"#);
            hook(project, ".git/hooks/pre-commit.d/rule", "echo Refused.; exit 1");
        },
        &|project| {
            hook(project, ".husky/_/pre-commit", r#"sh "$(dirname "$0")/../pre-commit""#);
            project.write(".husky/pre-commit", "echo Refused.; exit 1");
            project.git("config core.hooksPath .husky/_");
        },
        &|project| {
            hook(project, "scripts/check", r#". "$(dirname "$(readlink -f "$0")")/rules""#);
            project.write("scripts/rules", "echo Refused.; exit 1");
            project.shell(
                "git add scripts; git commit -qm Scripts; ln -s ../../scripts/check .git/hooks/pre-commit",
            );
        },
        &|project| {
            hook(project, ".git/hooks/pre-commit", &format!("exec sh '{}/rules'", project.repo.display()));
            project.commit(&[("rules", "git config hooks.word; exit 1")]);
            project.git("config hooks.word Refused.");
        },
    ];
    for scene in scenes {
        let project = Project::new("1");
        scene(&project);
        project.work().exits(3);
        assert!(project.approve("1").exits(1).error().1.ends_with("\nRefused."));
    }
}

#[test]
fn only_what_a_hook_stages_is_committed() {
    let project = Project::new("1");
    let code = "test -e note-1.txt || exit 0; cksum note-1.txt > note.sum; git add note.sum; touch stray; echo no >> README.md";
    hook(&project, ".git/hooks/pre-commit", code);
    project.work_unattended().exits(0);
    assert_eq!(project.git("show --format= --name-only HEAD~"), "note-1.txt\nnote.sum");
}

#[test]
fn the_builder_is_told_the_convention_and_its_message_is_the_commits() {
    let project = Project::new("1 2:1");
    project.shell("for subject in 'feat(cart): a private name' 'fix: b' 'docs: c'; do git commit -q --allow-empty -m \"$subject\"; done");
    hook(&project, ".git/hooks/commit-msg", CONVENTIONAL);
    project.builder("echo x > note-$NODGATE_TASK.txt; [ $NODGATE_TASK = 2 ] || MESSAGE='feat: keep a note'");
    let run = project.work_unattended().exits(0);
    let prompt = project.prompt("builder-1-1");
    assert!(prompt.contains("type(scope): description") && !prompt.contains("a private name"));
    assert_eq!(
        subjects(&project, 3),
        "chore: mark finished tasks in Plans.md\nchore: write note 2\nfeat: keep a note"
    );
    project.nodgate(&format!("undo {}", run.json["tasks"][1]["item"].as_str().unwrap())).exits(0);
}

#[test]
fn the_person_can_reword_a_message_or_land_without_hooks_on_record() {
    let project = Project::new("1 2");
    hook(&project, ".git/hooks/commit-msg", r#"grep -q ^SHOP-1 "$1""#);
    project.work().exits(3);
    project.approve("1").exits(1);
    project.nodgate(&format!("approve {} --message SHOP-1", project.item("1"))).exits(0);
    let reworded = project.git("log -1 --format=%B");
    assert!(reworded.starts_with("SHOP-1\n\nNodgate-Task: 1") && !reworded.contains("skipped"), "{reworded}");

    let item = project.item("2");
    project.nodgate(&format!("approve {item} --skip-hooks")).exits(0);
    assert!(project.git("log -1 --format=%B HEAD~").ends_with("Nodgate-Hooks: skipped"));
    assert_eq!(project.nodgate(&format!("show {item}")).json["body"]["proposal"]["hooks_skipped"], true);
    project.nodgate(&format!("undo {item}")).exits(1);
    project.nodgate(&format!("undo {item} --message SHOP-1")).exits(0);
}
