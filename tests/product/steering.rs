//! Stopping, resuming, cancelling, retrying and waiving.

use crate::project::Project;

#[test]
fn a_stopped_run_finishes_its_phase_lands_nothing_and_resumes_after_a_restart() {
    let project = Project::new("1");
    project.builder("wait_for go; echo x > note.txt");
    project.nodgate("work --external-policy allow --approve auto --detach").exits(0);
    project.await_call("builder 1 1");
    project.nodgate("stop r1").exits(0);
    project.signal("go");
    assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting 1:checking");
    project.kill_daemon();
    project.nodgate("resume r1").exits(0);
    project.nodgate("wait r1").exits(0);
    assert_eq!(project.calls(), ["builder 1 1", "reviewer 1 1"]);
}

#[test]
fn one_task_is_cancelled_and_given_to_another_worker_while_the_rest_go_on() {
    let project = Project::new("1 2");
    project.user_config(&(project.workers() + &project.worker("other", "builder")));
    project.builder(
        r#"[ "$WORKER$NODGATE_TASK" != builder1 ] || wait_for never; echo "$WORKER" > "note-$NODGATE_TASK.txt""#,
    );
    project.nodgate("work --external-policy allow --backend builder --detach").exits(0);
    project.await_call("builder 1 1");
    project.nodgate("cancel r1 --task 1").exits(0);
    assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting 1:cancelled 2:proposed");

    assert_eq!(project.nodgate("retry r1 1 --worker nobody").exits(2).error().0, "no_agent");
    project.nodgate("retry r1 1 --worker other").exits(0);
    assert_eq!(
        project.detail("-")["sheet"]["new"][0],
        "other (builder-provider) may read the files and edit a copy"
    );
    project.approve("-").exits(0);
    project.nodgate("wait r1").exits(3);
    project.approve("1").exits(0);
    assert_eq!(project.read("note-1.txt"), "other\n");
}

#[test]
fn a_waiver_is_on_record_and_is_never_approved_in_bulk() {
    let project = Project::new("1");
    project.check("false");
    assert_eq!(project.work().exits(1).states(), "failed 1:blocked");
    project.nodgate("waive r1 1 Flaky").exits(0);
    let proposal = project.detail("1")["proposal"].take();
    assert_eq!(
        (&proposal["waiver"]["reason"], &proposal["checks"][0]["passed"]),
        (&"Flaky".into(), &false.into())
    );
    assert_eq!(project.nodgate("approve --unflagged").exits(0).json["landed"], serde_json::json!([]));
    project.approve("1").exits(0);
    assert!(project.git("log --format=%B").contains("Nodgate-Waived: Flaky"));
}

#[test]
fn a_retry_that_is_refused_leaves_no_watch_on_the_plan() {
    let project = Project::new("1");
    project.nodgate("work --external-policy allow --approve auto").exits(0);
    assert_ne!(project.nodgate("retry r1 1").code, 0);
    let threads = format!("/proc/{}/task", project.nodgate("daemon status").json["pid"]);
    let name = |thread: std::fs::DirEntry| std::fs::read_to_string(thread.path().join("comm")).ok();
    crate::project::eventually("the watch ends", || {
        std::fs::read_dir(&threads).unwrap().flatten().filter_map(name).all(|name| name != "plan-watch\n")
    });
}

#[test]
fn a_program_that_cannot_be_reached_at_work_is_interrupted_without_losing_its_edits() {
    let project = Project::new("1");
    project
        .builder("[ -e half.txt ] || { echo half > half.txt; touch \"$SIGNALS/edited\"; wait_for never; }");
    project.nodgate("work all").exits(3);
    project.approve("-").exits(0);
    crate::project::eventually("it edits", || project.signals.join("edited").exists());
    let said = project.plain("note r1 1 first-note").stdout;
    assert!(String::from_utf8_lossy(&said).contains("when this turn ends"));
    project.nodgate("note r1 1 second-note --interrupt").exits(0);

    let run = project.nodgate("wait r1").exits(3);
    assert_eq!(run.states(), "waiting 1:proposed");
    assert!(run.json["tasks"][0]["jobs"].to_string().contains("Interrupted by you"));
    let prompt = project.prompt("builder-1-1");
    assert!(prompt.contains("first-note") && prompt.contains("second-note"), "{prompt}");
    assert!(project.prompt("reviewer-1-1").contains("+half"));
}
