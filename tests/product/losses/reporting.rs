//! What a run says of its time: while a turn is stuck, to its hooks, and at its end.

use crate::project::{Project, eventually};

#[test]
fn a_silent_turn_is_warned_of_before_it_is_ended_and_the_warning_goes_when_it_speaks() {
    let project = Project::new("1");
    project.user_config(&(project.workers() + "[limits]\nsilence_seconds = 12\n"));
    project.builder(
        "wait_for speak; echo x > note.txt; until [ -e $SIGNALS/go ]; do echo Working; sleep 0.2; done",
    );
    project.nodgate("work --external-policy allow --detach").exits(0);
    let is_warned = || project.listed("--unread-only", "type") == ["turn.stuck"];
    eventually("the person is warned", is_warned);
    project.signal("speak");
    eventually("the warning goes", || !is_warned());
    project.signal("go");
    assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting 1:proposed");
    assert_eq!(project.builder_turns(), 1);
}

#[test]
fn a_hook_gets_a_turns_duration_and_an_ended_run_leaves_a_summary_with_its_speed_up() {
    let project = Project::new("1 2");
    let hook = "test $NODGATE_TURN_MS -ge 1000 && test $NODGATE_TASK_MS -gt $NODGATE_TURN_MS || exit 2";
    project.commit(&[(
        ".agents/config.toml",
        &format!("[ci]\ncommand = 'true'\n[hooks]\ntask_complete = '{hook}'\n"),
    )]);
    project.builder("touch $SIGNALS/on-$NODGATE_TASK; wait_for on-1; wait_for on-2; sleep 1; echo x > note-$NODGATE_TASK.txt");
    let run = project.work_unattended().exits(0).json;
    assert_eq!(project.builder_turns(), 2);

    let speedup = project.nodgate("report").json["speedup"].as_f64().unwrap();
    let summary = std::fs::read_to_string(run["summary_file"].as_str().unwrap()).unwrap();
    assert!(speedup > 1.0 && summary.contains(&format!("Speed-up: {speedup:.1}×")), "{summary}");
    assert!(summary.starts_with("# Run r1: 2 of 2 done"));
}
