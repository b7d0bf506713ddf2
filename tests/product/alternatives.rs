//! One task in the hands of several agents.

use crate::project::Project;

#[test]
fn the_version_that_is_approved_lands_as_the_task_and_the_other_is_withdrawn() {
    let project = Project::new("1 2:1");
    project.user_config(&(project.workers() + &project.worker("second", "builder")));
    project.builder("cat note-1.txt > seen.txt || rm seen.txt; echo $WORKER > note-$NODGATE_TASK.txt");
    project.nodgate("work all --backend builder").exits(3);
    project.nodgate("also r1 1 second").exits(0);
    let sheet = project.detail("-")["sheet"].take();
    assert!(sheet["recipients"].to_string().contains("second"), "{sheet}");
    project.approve("-").exits(0);
    assert_eq!(project.nodgate("wait r1").states(), "waiting 1:proposed 2:pending 1~2:proposed");
    let first = project.item("1");
    let second = project.item("1~2");
    assert_eq!(project.detail("1")["proposal"]["alternatives"][1]["item"], *second);

    project.approve("1~2").exits(0);
    project.nodgate(&format!("approve {first}")).exits(1);
    assert_eq!(project.nodgate("wait r1").states(), "waiting 1:done 2:proposed");
    project.approve("2").exits(0);
    assert_eq!(project.read("seen.txt"), "second\n");
    assert_eq!(
        project.read("Plans.md").matches("cc:完了").count()
            + project.read("Plans.md").matches("cc:done").count(),
        2
    );

    project.nodgate(&format!("undo {second} --with-dependants")).exits(0);
    assert!(!project.repo.join("note-1.txt").exists());
}
