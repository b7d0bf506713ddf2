//! The daemon can die at any moment, and nothing is lost or done twice.

use crate::processes::processes_with;
use crate::project::{Project, eventually};
use crate::small_disks::{Filler, LIMITS, MEGABYTES, on_small_disks};

#[test]
fn a_turn_that_outlives_the_daemon_is_picked_up_and_not_repeated() {
    let project = Project::new("1 2");
    project.builder(r#"echo early > "note-$NODGATE_TASK.txt"; wait_for "go-$NODGATE_TASK"; touch "$SIGNALS/over-$NODGATE_TASK""#);
    project.nodgate("work --external-policy allow --detach").exits(0);
    project.await_call("builder 1 1");
    project.await_call("builder 2 1");
    project.kill_daemon();
    project.signal("go-1");
    eventually("the first turn ends unobserved", || project.signals.join("over-1").exists());
    project.nodgate("daemon start").exits(0);
    project.signal("go-2");
    assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting 1:proposed 2:proposed");

    project.kill_daemon();
    project.approve("1").exits(0);
    project.approve("2").exits(0);
    assert_eq!((project.read("note-2.txt").as_str(), project.calls().len()), ("early\n", 4));
}

#[test]
fn the_data_folder_is_for_its_owner_alone_however_deep_it_lies() {
    use std::os::unix::fs::PermissionsExt;
    let mut project = Project::new("1");
    let home = project.home().join("deep é ".repeat(30));
    project.env.push(("NODGATE_HOME".into(), home.display().to_string()));
    assert_eq!(project.nodgate("demo").exits(0).json["state"], "succeeded");
    assert_eq!(home.join("data").metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn an_agents_work_survives_a_killed_supervisor() {
    let project = Project::new("1");
    project.builder(
        r#"if mkdir "$SIGNALS/first"; then echo an hour > work.txt; touch "$SIGNALS/written"; wait_for never; fi"#,
    );
    project.nodgate("work --external-policy allow --approve auto --detach").exits(0);
    eventually("the builder has written", || project.signals.join("written").exists());
    let job = project.nodgate("status").json["tasks"][0]["jobs"][0]["id"].as_str().unwrap().to_owned();
    let folder = project.nodgate_home().join("data/jobs").join(job).join("main");
    let [supervisor] = processes_with(&format!(" supervise {}", folder.display()))[..] else {
        panic!("the turn has no supervisor of its own")
    };
    project.shell(&format!("kill -KILL {supervisor}"));
    assert_eq!(project.nodgate("wait r1").exits(0).states(), "succeeded 1:done");
    assert_eq!((project.git("show HEAD:work.txt").as_str(), project.builder_turns()), ("an hour", 2));
}

#[test]
fn a_landing_on_a_full_disk_changes_nothing_and_goes_through_once_there_is_room() {
    on_small_disks(0..1, |root, _| {
        let project = Project::within(root, "1");
        project.user_config(&(project.workers() + LIMITS));
        project.commit(&[("a.txt", "old\n"), ("b.txt", &"old\n".repeat(50_000))]);
        project.builder("echo new > a.txt; yes new | head -c 600000 > b.txt");
        project.work().exits(3);
        let state = || project.shell("git rev-parse HEAD; git ls-files --stage; cksum a.txt b.txt");
        let before = state();
        // Too little for git's objects, for the index, and for the second file.
        for room in [0, 24 << 10, 200 << 10] {
            let _full = Filler::new(&project.repo.join(".git"), room);
            let refusal = project.approve("1").exits(1).json["error"].take();
            assert!(refusal["hint"].as_str().unwrap().contains("The disk is full"), "{room}: {refusal}");
            assert_eq!(state(), before, "{room}");
            assert_eq!(project.nodgate("status").states(), "waiting 1:proposed");
        }
        project.approve("1").exits(0);
        project.nodgate("wait r1").exits(0);
        assert_eq!(
            (project.git("status --porcelain"), project.read("b.txt").len()),
            (String::new(), 600_000)
        );
    });
}

#[test]
fn a_disk_that_an_agent_filled_can_be_cleared_and_no_proposal_is_lost() {
    on_small_disks(0..1, |root, _| {
        let project = Project::within(root, "1 2");
        project.user_config(&(project.workers() + LIMITS));
        project.commit(&[(".gitignore", "*.log\n")]);
        project.nodgate("work 1 --external-policy allow").exits(3);
        project.builder("yes > debug.log");
        project.nodgate("work 2 --external-policy allow --detach").exits(0);
        eventually("the person is told", || {
            project.listed("--unread-only", "type").contains(&"disk.full".to_owned())
        });

        project.nodgate("cancel r2").exits(0);
        let workspaces = |command| project.nodgate(command).exits(0).json["workspaces"].as_u64().unwrap();
        assert!(workspaces("disk") > (MEGABYTES / 2) << 20);
        assert_eq!(workspaces("disk --free"), 0);
        project.approve("1").exits(0);
        assert_eq!(project.git("show HEAD:note-1.txt"), "1");
    });
}
