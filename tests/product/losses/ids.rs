//! A new task never gets the id of a deleted one.

use nodgate_protocol::methods::{PlanSave, ProjectOpen};

use crate::project::{Project, plan};

fn save(project: &Project, base: &str, text: &str) {
    project.nodgate("daemon start").exits(0);
    let id = project.call(ProjectOpen { path: project.repo.to_string_lossy().into() }).unwrap().id;
    project
        .call(PlanSave { project: id, plan: "Plans.md".into(), base: base.into(), text: text.into() })
        .unwrap();
}

fn row(id: &str, title: &str, depends: &str) -> String {
    format!("| {id} | {title} | It exists | {depends} | cc:TODO |\n")
}

#[test]
fn an_id_that_is_typed_again_comes_back_only_with_its_own_task() {
    let project = Project::new("1");
    let with_second = plan("1") + &row("2", "Never committed", "-");
    for text in [&with_second, &plan("1"), &with_second, &plan("1")] {
        save(&project, &project.read("Plans.md"), text);
        assert_eq!(project.read("Plans.md"), *text);
    }
    save(&project, &plan("1"), &(plan("1") + &row("2", "Another", "-") + &row("3", "After it", "2")));
    assert_eq!(project.read("Plans.md"), plan("1") + &row("4", "Another", "-") + &row("3", "After it", "4"));
}

#[test]
fn a_task_that_gives_way_in_a_merge_does_not_get_a_deleted_ones_id() {
    let project = Project::new("1 3");
    project.write("Plans.md", &plan("1 2"));
    save(&project, &plan("1"), &(plan("1") + &row("2", "Mine", "-")));
    assert_eq!(project.read("Plans.md"), plan("1 2") + &row("4", "Mine", "-"));
}

#[test]
fn a_fix_does_not_get_the_id_of_a_deleted_fix_or_task() {
    let project = Project::new("1 2 1.fix");
    project.write("Plans.md", &plan("1"));
    project.work_unattended().exits(0);
    project.start_job("exit 1", "--after r1 --backend none --foreground");
    project.approve("-").exits(0);
    assert_eq!(project.nodgate("plan show").json["tasks"][1]["id"], "3");
}
