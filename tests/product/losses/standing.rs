//! What the plan, the run and the Inbox say stays true when things move on.

use nodgate_protocol::methods::*;
use nodgate_protocol::{ItemBody, Pause, TaskState};

use crate::project::{Project, eventually};

/// The tasks of which a run knows more than the plan's status says.
fn progress(project: &Project) -> Vec<(String, TaskState, Option<Pause>)> {
    let id = project.call(ProjectList {}).unwrap().remove(0).id;
    let tasks = project.call(PlanProgress { project: id, plan: "Plans.md".into() }).unwrap();
    tasks.into_iter().map(|task| (task.task.to_string(), task.state, task.pause)).collect()
}

#[test]
fn the_plan_has_each_tasks_state_from_the_latest_run_that_has_it() {
    let project = Project::new("1 2 3:2 4");
    project.builder(r#"[ $NODGATE_TASK != 2 ]; echo x > "note-$NODGATE_TASK.txt""#);
    project.nodgate("work 2-3 --external-policy allow").exits(1);
    project.nodgate("work 1 --external-policy allow").exits(3);
    let blocked = ("2".to_owned(), TaskState::Blocked, None);
    assert_eq!(progress(&project), [("1".to_owned(), TaskState::Proposed, None), blocked.clone()]);

    let item = project.item("1");
    project.approve("1").exits(0);
    assert_eq!(progress(&project), std::slice::from_ref(&blocked));
    project.nodgate(&format!("undo {item}")).exits(0);
    assert_eq!(progress(&project), [("1".to_owned(), TaskState::Pending, Some(Pause::Undone)), blocked]);
}

#[test]
fn a_stopped_task_says_so_once_its_step_is_over() {
    let project = Project::new("1");
    project.builder("wait_for go; echo x > note.txt");
    project.nodgate("work --external-policy allow --detach").exits(0);
    project.await_call("builder 1 1");
    let stopped = project.call(TaskStop { run: "r1".into(), task: "1".into() }).unwrap();
    assert_eq!((stopped.tasks[0].state, stopped.tasks[0].pause), (TaskState::Working, None));
    project.signal("go");
    eventually("it has stopped", || progress(&project)[0].2 == Some(Pause::Stopped));
    assert_eq!(project.call(RunRead { run: "r1".into() }).unwrap().tasks[0].pause, Some(Pause::Stopped));
}

#[test]
fn the_notice_of_a_runs_end_follows_an_undo_and_stays_read() {
    let project = Project::new("1 2");
    project.work().exits(3);
    let first = project.item("1");
    project.nodgate("approve --unflagged").exits(0);
    project.nodgate("wait r1").exits(0);
    let notices = || {
        let mut items = project.nodgate("inbox --all").json["items"].as_array().unwrap().clone();
        items.retain(|item| item["type"] == "run.ended");
        items
    };
    let item = notices()[0]["id"].as_str().unwrap().to_owned();
    project.call(ItemAck { item: item.as_str().into() }).unwrap();

    project.nodgate(&format!("undo {first}")).exits(0);
    eventually("it is restated", || notices()[0]["line"] == "1 of 2 tasks landed.");
    let detail = project.call(ItemRead { item: item.into() }).unwrap();
    assert_eq!(
        (detail.item.title.to_string().as_str(), detail.item.open),
        ("Run ended with tasks left", false)
    );
    assert_eq!((detail.body, notices().len()), (ItemBody::Notice { text: "1 of 2 tasks landed.".into() }, 1));
}

#[test]
fn a_removed_agent_leaves_the_open_sheet() {
    let project = Project::new("1");
    project.user_config(&(project.workers() + &project.worker("spare", "builder")));
    project.nodgate("work").exits(3);
    let named = || project.detail("-")["sheet"]["recipients"].to_string().contains("spare");
    assert!(named());
    project.call(WorkerRemove { worker: "spare".into() }).unwrap();
    assert!(!named());

    project.call(WorkerRemove { worker: "builder".into() }).unwrap();
    assert!(project.open_decisions().is_empty(), "nobody is left to build, so nothing is asked");
}

#[test]
fn the_daemon_says_what_a_decision_would_take_with_it_and_changes_nothing_by_that() {
    let project = Project::new("1 2:1 3:2 4");
    project.builder(r#"[ $NODGATE_TASK != 2 ] || { mkdir .github; touch .github/ci.yml; }; echo x > "note-$NODGATE_TASK.txt""#);
    project.nodgate("work").exits(3);
    let unticked = vec!["1".into(), "2".into()];
    let left_out = project.call(ConsentLeftOut { item: project.item("-").into(), unticked }).unwrap();
    assert_eq!(
        serde_json::json!(left_out),
        serde_json::json!([["1", ["1"]], ["2", ["1", "2"]], ["3", ["1", "2"]]])
    );

    project.approve("-").exits(0);
    project.nodgate("wait r1").exits(3);
    let items = ["1", "2", "3", "4"].map(|task| project.item(task));
    assert_eq!(project.detail("1")["proposal"]["withdraws"], serde_json::json!(items[1..3]));
    let unflagged = project.call(InboxUnflagged { items: items.clone().map(Into::into).into() }).unwrap();
    assert_eq!(serde_json::json!(unflagged), serde_json::json!([items[0], items[3]]));
    assert_eq!(project.open_decisions().len(), 4);
}

#[test]
fn a_typed_preview_command_is_saved_only_once_it_serves() {
    let project = Project::new("1");
    project.work().exits(3);
    let start = |command: &str| {
        project.call(PreviewStart { item: project.item("1").into(), command: command.into(), typed: true })
    };
    let before = project.read(".agents/config.toml");
    assert!(
        start("pyhton3 -m http.server").unwrap_err().message.to_string().contains("without serving anything")
    );
    assert_eq!(project.read(".agents/config.toml"), before);

    let serve = "python3 -m http.server --bind 127.0.0.1 $PORT";
    start(serve).unwrap();
    assert!(project.read(".agents/config.toml").contains(serve));
    project.call(PreviewStop { item: project.item("1").into() }).unwrap();
}
