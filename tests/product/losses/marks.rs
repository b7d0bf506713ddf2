//! A run belongs to its branch and to the words that were agreed, and so do its marks.

use serde_json::json;

use crate::project::{Project, eventually, plan};

/// Task 1 is being built, until the signal "go". The branch `other` has other words for task 2.
fn under_way() -> Project {
    let project = Project::new("1 2:1");
    project.git("switch --quiet --create other");
    project.commit(&[("Plans.md", &plan("1 2:1").replace("Write note 2", "Delete the billing"))]);
    project.git("switch --quiet main");
    project.builder("wait_for go; echo x > note-$NODGATE_TASK.txt");
    project.nodgate("work all --external-policy allow --approve auto --detach").exits(0);
    project.await_call("builder 1 1");
    eventually("task 1 is marked", || project.read("Plans.md").contains("cc:WIP"));
    project
}

fn done_on(project: &Project, branch: &str) -> usize {
    project.git(&format!("show {branch}:Plans.md")).matches("cc:done").count()
}

#[test]
fn a_switch_neither_swaps_the_plan_nor_moves_the_marks() {
    let switches: [fn(&Project); 3] = [
        |project| _ = project.git("switch --quiet --force other"),
        |project| _ = project.git("switch --quiet --create new"),
        |project| _ = project.nodgate("git switch other").exits(0),
    ];
    for switch in switches {
        let project = under_way();
        switch(&project);
        project.signal("go");
        project.nodgate("wait r1").exits(0);
        assert!(project.prompt("builder-2-1").contains("Write note 2"));
        assert_eq!((done_on(&project, "main"), done_on(&project, "HEAD")), (2, 0));
        assert_eq!(project.git("status --porcelain"), "");
    }
}

#[test]
fn marks_are_no_edits_of_the_persons_and_come_back_with_their_branch() {
    let project = under_way();
    assert_eq!(project.nodgate("git status").exits(0).json["edits"], json!([]));
    project.nodgate("git switch other").exits(0);
    project.nodgate("git switch main").exits(0);
    assert!(project.read("Plans.md").contains("cc:WIP"));

    project.write("Plans.md", &(project.read("Plans.md") + "\nA remark.\n"));
    project.nodgate("git save").exits(0);
    assert_eq!(project.git("show HEAD:Plans.md"), plan("1 2:1") + "\nA remark.");
    assert!(project.read("Plans.md").contains("cc:WIP"));
}

#[test]
fn marks_are_committed_without_the_persons_other_edits_to_the_plan() {
    let project = under_way();
    project.write("Plans.md", &(project.read("Plans.md") + "\nA remark.\n"));
    project.signal("go");
    project.nodgate("wait r1").exits(0);
    assert_eq!(done_on(&project, "main"), 2);
    assert_eq!(project.git("diff HEAD --numstat"), "2\t0\tPlans.md");
}

#[test]
fn a_new_task_under_a_deleted_ones_id_does_not_get_its_result() {
    let project = under_way();
    project.write("Plans.md", &plan("1 2:1").replace("Write note 1", "Paint the shed"));
    let told = || project.nodgate("inbox").json["items"][0]["type"] == "plan.reworded";
    eventually("the person is told", told);
    project.signal("go");
    project.nodgate("wait r1").exits(0);
    assert!(project.read("Plans.md").contains("| Paint the shed | It exists | - | cc:TODO |"));
}

#[test]
fn a_run_on_a_branch_of_its_own_marks_that_branch_and_is_not_repeated() {
    let project = Project::new("1 2");
    let work = |tasks| {
        project.nodgate(&format!("work {tasks} --external-policy allow --approve auto --branch side"))
    };
    work("1").exits(0);
    assert_eq!(work("all").states(), "succeeded 2:done");
    assert_eq!((done_on(&project, "side"), project.read("Plans.md")), (2, plan("1 2")));
}

#[test]
fn a_review_of_the_last_commit_passes_over_the_marks() {
    let project = Project::new("1");
    project.work_unattended().exits(0);
    project.nodgate("work --reviewer-only --external-policy allow");
    assert!(project.prompt("reviewer-review-1").contains("+++ b/note-1.txt"));
}

#[test]
fn a_review_of_named_commits_passes_over_the_marks_too() {
    let project = Project::new("1");
    project.work_unattended().exits(0);
    for commits in ["HEAD", "HEAD~2..HEAD"] {
        project.nodgate(&format!("work {commits} --reviewer-only --external-policy allow")).exits(0);
        let prompt = project.prompt("reviewer-review-1");
        assert!(prompt.contains("+++ b/note-1.txt") && !prompt.contains("+++ b/Plans.md"), "{prompt}");
    }
    project.commit(&[("later.txt", "later\n")]);
    project.nodgate("work 1 --reviewer-only --external-policy allow").exits(0);
    assert!(project.prompt("reviewer-1-1").contains("+++ b/note-1.txt"));
}

#[test]
fn a_review_marks_the_task_that_it_names_only_when_it_approves_committed_work() {
    let project = Project::new("1 2");
    let review = || project.nodgate("work 2 --reviewer-only --external-policy allow");
    project.write("README.md", "Edited.\n");
    review().exits(0);
    assert_eq!(project.read("Plans.md"), plan("1 2"));

    project.git("commit --quiet --all --message=Mine");
    project.reviewer(r#"echo '{"verdict": "REQUEST_CHANGES"}'; exit"#);
    review().exits(1);
    assert_eq!(project.read("Plans.md"), plan("1 2"));

    project.reviewer("");
    project.nodgate("work 2 --reviewer-only").exits(3);
    project.approve("-").exits(0);
    assert_eq!(project.nodgate("wait r3").exits(0).states(), "succeeded 2:done");
    let prompt = project.prompt("reviewer-2-1");
    assert!(prompt.contains("Write note 2") && prompt.contains("+Edited."), "{prompt}");
    assert_eq!((done_on(&project, "main"), project.builder_turns()), (1, 0));
    assert!(project.read("Plans.md").contains("| 1 | Write note 1 | It exists | - | cc:TODO |"));
}

#[test]
fn marks_that_a_switch_in_a_terminal_took_along_go_back_with_their_branch() {
    let project = Project::new("1 2");
    project.work().exits(3);
    project.approve("1").exits(0);
    let marked = project.read("Plans.md");
    project.git("switch --quiet --create side HEAD~1");
    crate::project::eventually("they are taken off", || project.read("Plans.md") == plan("1 2"));
    project.git("switch --quiet main");
    crate::project::eventually("they are put back", || project.read("Plans.md") == marked);
}

#[test]
fn an_undone_change_is_not_brought_back_over_a_later_runs() {
    let project = Project::new("1");
    let item = project.work_unattended().exits(0).json["tasks"][0]["item"].as_str().unwrap().to_owned();
    project.nodgate(&format!("undo {item}")).exits(0);
    project.nodgate("wait r1");
    project.work_unattended().exits(0);
    assert_eq!(project.nodgate(&format!("undo {item}")).error().0, "nothing_to_do");
    assert_eq!(project.nodgate("plan show").json["tasks"][0]["status"], "done");
    assert_eq!(project.builder_turns(), 2);
}
