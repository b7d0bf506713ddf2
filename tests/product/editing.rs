//! The person's own edits to a proposal.

use std::fs;
use std::path::PathBuf;

use nodgate_protocol::methods::ProposalEditLine;

use crate::project::Project;

fn check_out(project: &Project) -> PathBuf {
    project.nodgate(&format!("edit {}", project.item("1"))).exits(0).json["path"].as_str().unwrap().into()
}

fn hand_in(project: &Project) {
    project.nodgate(&format!("edit {} --done", project.item("1"))).exits(0);
    assert_eq!(project.nodgate("wait r1").states(), "waiting 1:proposed");
}

#[test]
fn edits_become_a_version_that_is_checked_and_reviewed_and_are_never_passed_over() {
    let project = Project::new("1");
    project.commit(&[(".gitignore", "*.log\n"), (".gitattributes", "*.txt text eol=crlf\n")]);
    project.work().exits(3);
    let folder = check_out(&project);
    assert_eq!(fs::read_to_string(folder.join("note-1.txt")).unwrap(), "1\r\n");
    fs::write(folder.join("note-1.txt"), "mine\r\n").unwrap();
    fs::write(folder.join("editor.log"), "noise").unwrap();
    fs::remove_file(folder.join("README.md")).unwrap();
    let status = project.command("git").current_dir(&folder).args(["status", "--short"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&status.stdout), " D README.md\n M note-1.txt\n");

    assert!(project.approve("1").error().1.contains("README.md and note-1.txt"));
    project.nodgate("approve --unflagged");
    project.kill_daemon();
    assert_eq!(check_out(&project), folder);
    hand_in(&project);
    assert_eq!(project.calls(), ["builder 1 1", "reviewer 1 1", "reviewer 1 2"]);
    project.approve("1").exits(0);
    assert_eq!(project.git("cat-file -s HEAD:note-1.txt"), "5");
    assert!(!project.repo.join("README.md").exists() && !project.repo.join("editor.log").exists());
}

#[test]
fn edits_that_fail_the_checks_go_to_the_builder_who_is_told_whose_they_are() {
    let project = Project::new("1");
    project.check("test ! -e broken || test -e mended");
    project.work().exits(3);
    fs::write(check_out(&project).join("broken"), "").unwrap();
    project.builder("touch mended");
    hand_in(&project);
    assert!(project.prompt("builder-1-3").contains("I edited broken myself."));
}

#[test]
fn edits_join_a_newer_version_of_the_builders_and_can_be_discarded() {
    let project = Project::new("1");
    project.work().exits(3);
    let line = |was: &str, text: &str| {
        let (item, path) = (project.item("1").into(), "note-1.txt".to_owned());
        project.call(ProposalEditLine { item, path, line: 1, was: was.into(), text: text.into() })
    };
    line("1", "slip").unwrap();
    project.nodgate(&format!("edit {} --discard", project.item("1"))).exits(0);
    assert!(line("slip", "one").is_err());
    assert_eq!(line("1", "one").unwrap().edited, ["note-1.txt"]);

    project.builder("echo more > more.txt");
    project.nodgate(&format!("revise {} More", project.item("1"))).exits(0);
    project.nodgate("wait r1").exits(3);
    hand_in(&project);
    project.approve("1").exits(0);
    assert_eq!(project.read("note-1.txt") + &project.read("more.txt"), "one\nmore\n");
}
