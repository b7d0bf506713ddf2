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
