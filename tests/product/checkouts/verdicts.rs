//! Whose failure it is, and checks that prove nothing.

use std::io::Write;
use std::net::TcpListener;

use crate::project::Project;

/// A check whose runs fail or pass as `outcomes` say, "x" or ".", and pass from then on. On the branch it passes.
fn unsteady(project: &Project, outcomes: &'static str) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for (outcome, asker) in outcomes.bytes().chain(std::iter::repeat(b'.')).zip(server.incoming()) {
            asker.unwrap().write_all(&[outcome]).ok();
        }
    });
    let check = format!(r#"test ! -e note-1.txt || bash -c 'test "$(cat < /dev/tcp/127.0.0.1/{port})" = .'"#);
    project.commit(&[(
        ".agents/config.toml",
        &format!(
            "[workspace]\nhosts = ['localhost:{port}']\n[ci]\nnetwork = true\ncommand = '''{check} '''\n"
        ),
    )]);
}

#[test]
fn a_failure_that_does_not_repeat_is_flaky_and_one_command_runs_it_again() {
    let project = Project::new("1");
    unsteady(&project, "x");
    project.work_unattended().exits(3);
    let check = project.proposal("1")["checks"][0].take();
    assert_eq!((&check["passed"], &check["remark"]), (&false.into(), &"flaky".into()));
    project.nodgate(&format!("recheck {}", project.item("1")));
    project.nodgate("wait r1").exits(0);
    assert_eq!(project.calls(), ["builder 1 1", "reviewer 1 1"]);
}

#[test]
fn a_flake_at_landing_costs_no_turn_and_is_no_silent_pass() {
    let project = Project::new("1");
    unsteady(&project, ".x");
    project.work().exits(3);
    project.commit(&[("meanwhile.txt", "")]);
    assert!(project.approve("1").exits(1).error().1.contains("flaky"));
    project.approve("1").exits(0);
    assert_eq!(project.calls().len(), 2);
}

#[test]
fn the_branchs_own_failure_costs_no_rework_and_hides_no_new_one() {
    let project = Project::new("1 2 3 4");
    let settings = "[ci]\nlint = 'sh lint.sh'\ncommand = 'test ! -e note-3.txt'\n";
    let lint =
        "for file in *.bad; do test -e $file || exit 0; echo \"error: $file is wrong\"; done; exit 1\n";
    project.commit(&[(".agents/config.toml", settings), ("lint.sh", lint), ("first.bad", "")]);
    // Task 1 is harmless, 2 adds a failure, 3 breaks the next command, and 4 mends the branch.
    project.builder(
        "echo x > note-$NODGATE_TASK.txt; case $NODGATE_TASK in 2) touch second.bad;; 4) rm first.bad;; esac",
    );
    let run = project.work().exits(3);
    let codes: Vec<_> =
        run.json["tasks"].as_array().unwrap().iter().map(|task| task["failure"]["code"].as_str()).collect();
    assert_eq!(codes, [Some("already_failing"), Some("check_failed"), Some("check_failed"), None]);
    assert!(
        !project.calls().contains(&"builder 1 2".to_owned())
            && project.calls().contains(&"reviewer 1 1".to_owned())
    );
    assert!(project.prompt("builder-2-2").contains("New: error: second.bad is wrong"));
}

#[test]
fn a_check_that_ran_no_test_is_unchecked_whatever_its_exit_code() {
    for check in ["/usr/bin/python3 -m unittest discover", "/usr/bin/python3 -m pytest"] {
        let project = Project::new("1");
        project.check(check);
        project.work_unattended().exits(3);
        let result = project.proposal("1")["checks"][0].take();
        assert_eq!((&result["passed"], &result["remark"]), (&false.into(), &"no_tests".into()));
        assert_eq!(project.nodgate("approve --unflagged").json["landed"], serde_json::json!([]));
        project.approve("1").exits(0);
    }
}

#[test]
fn a_check_that_changes_in_mid_run_applies_to_what_has_not_landed() {
    let project = Project::new("1 2");
    project.builder("[ $NODGATE_TASK = 1 ] || wait_for go; [ $NODGATE_ROUND = 1 ] && touch bad-$NODGATE_TASK || mv bad-$NODGATE_TASK good-$NODGATE_TASK");
    project.nodgate("work all --external-policy allow --detach").exits(0);
    crate::project::eventually("task 1 is offered", || !project.open_decisions().is_empty());
    project.check("! ls bad-*");
    project.approve("1").exits(1);
    project.signal("go");
    project.approve("-").exits(0);
    project.approve("1").exits(1);
    project.nodgate("wait r1").exits(3);
    project.nodgate("approve --unflagged").exits(0);
    assert_eq!(project.shell("ls | grep -e good -e bad"), "good-1\ngood-2");
}

#[test]
fn a_later_command_sees_what_an_earlier_one_built() {
    let project = Project::new("1");
    project.commit(&[(".agents/config.toml", "[ci]\nbuild = 'echo true > app'\ncommand = 'sh app'\n")]);
    project.work_unattended().exits(0);
}
