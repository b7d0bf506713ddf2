//! An agent's work survives a turn that ends badly, and a clash with other work.

use crate::project::Project;

#[test]
fn the_next_turn_goes_on_from_the_files_of_one_that_gave_no_answer() {
    for ending in ["echo All done; exit", "exit 3", "kill -KILL $$", "wait_for never"] {
        let project = Project::new("1");
        project.user_config(&(project.workers() + "[limits]\nagent_seconds = 4\n"));
        project.builder(&format!("if [ $NODGATE_ROUND = 1 ]; then echo an hour > work.txt; {ending}; fi"));
        assert_eq!(project.work_unattended().states(), "succeeded 1:done", "{ending}");
        assert_eq!(project.read("work.txt"), "an hour\n");
        assert!(project.prompt("builder-1-2").contains("its edits were kept"));
    }
}

#[test]
fn tasks_that_clash_in_one_file_all_land_and_each_is_reworked_once() {
    let project = Project::new("1 2 3 4 5 6");
    project.commit(&[("list.txt", "0\n")]);
    // As a builder would: it keeps both sides of a clash.
    project.builder(
        "if grep -q '^<<<' list.txt; then perl -ni -e 'print unless /^[<=>]/' list.txt; else echo task=$NODGATE_TASK >> list.txt; fi",
    );
    project.work().exits(3);
    for _ in 0..6 {
        project.nodgate("approve --unflagged");
        if project.nodgate("wait r1").code != 3 {
            break;
        }
    }
    assert_eq!(project.shell("cut -d= -f2 list.txt | sort | xargs"), "0 1 2 3 4 5 6");
    assert_eq!(project.builder_turns(), 11);
}

#[test]
fn markers_that_a_builder_leaves_never_land() {
    let project = Project::new("1");
    project.commit(&[("list.txt", "0\n")]);
    project.builder("echo by=built-$NODGATE_ROUND >> list.txt");
    project.work().exits(3);
    project.commit(&[("list.txt", "0\nby=me\n")]);
    project.approve("1").exits(1);
    project.nodgate("wait r1").exits(3);
    project.approve("1").exits(0);
    assert_eq!(project.read("list.txt"), "0\nby=me\nby=built-2\n");
}

#[test]
fn rejecting_a_task_frees_one_that_only_clashed_with_it() {
    let project = Project::new("1 2 3:1,2");
    project.commit(&[("list.txt", "0\n")]);
    project.builder("echo task=$NODGATE_TASK >> list.txt");
    let run = project.work().exits(3);
    let (first, second) = if run.json["tasks"][0]["round"] == 1 { ("1", "2") } else { ("2", "1") };
    project.nodgate(&format!("reject {}", project.item(first))).exits(0);
    project.nodgate("wait r1").exits(3);
    project.approve(second).exits(0);
    assert_eq!(project.read("list.txt"), format!("0\ntask={second}\n"));
}
