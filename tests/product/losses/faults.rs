//! One fault stays one fault.

use std::process::Stdio;

use crate::project::{Project, eventually};

/// Damages the database with `statement` while task 1 is being built and no daemon runs.
fn damaged(statement: &str) -> Project {
    let project = Project::new("1");
    project.builder("wait_for go; echo x > note.txt");
    project.nodgate("work all --external-policy allow --detach").exits(0);
    project.await_call("builder 1 1");
    project.kill_daemon();
    let database = rusqlite::Connection::open(project.nodgate_home().join("data/nodgate.sqlite3")).unwrap();
    assert_ne!(database.execute(statement, []).unwrap(), 0);
    project
}

fn reports_damage(project: &Project) -> bool {
    let items = project.nodgate("inbox").exits(0).json["items"].take();
    items.as_array().unwrap().iter().any(|item| item["type"] == "data.damaged")
}

#[test]
fn a_damaged_job_is_reported_and_starts_again() {
    let project = damaged("UPDATE jobs SET work = '{'");
    assert!(reports_damage(&project));
    project.signal("go");
    assert_eq!(project.nodgate("wait r1").states(), "waiting 1:proposed");
}

#[test]
fn a_damaged_run_is_reported_and_holds_up_no_other() {
    for statement in ["UPDATE tasks SET task = '{}'", "UPDATE runs SET head = '', summary = ''"] {
        let project = damaged(statement);
        assert!(reports_damage(&project), "{statement}");
        assert_eq!(project.nodgate("wait r1").error().0, "data_unreadable");
        project.signal("go");
        assert_eq!(project.work_unattended().states(), "succeeded 1:done");
    }
}

#[test]
fn a_damaged_record_of_uncommitted_changes_is_not_read_as_none() {
    let project = Project::new("1 2");
    project.nodgate("work 1 --external-policy allow --approve auto --no-commit").exits(0);
    let record = project.nodgate_home().join("data/projects/1/uncommitted.json");
    std::fs::write(&record, "{").unwrap();
    let refusal = project.nodgate("work 2 --external-policy allow --no-commit");
    assert!(refusal.error().1.ends_with("uncommitted.damaged."));
    assert_eq!(std::fs::read_to_string(record.with_extension("damaged")).unwrap(), "{");
}

#[test]
fn a_git_that_hangs_in_one_project_holds_up_no_other() {
    let project = Project::new("1 2");
    project.commit(&[(".gitattributes", "*.txt filter=slow\n")]);
    project.shell(
        "git clone -q . ../second; git config filter.slow.clean cat; git config filter.slow.smudge cat",
    );
    project.nodgate("work 1 --external-policy allow").exits(3);
    let signals = project.signals.display();
    project.shell(&format!(
        "git config filter.slow.smudge 'if [ -e Plans.md ]; then touch {signals}/hung; \
         until [ -e {signals}/go ]; do sleep 0.05; done; fi; cat'"
    ));
    let start = |arguments: &[&str]| {
        let mut command = project.command(env!("CARGO_BIN_EXE_nodgate"));
        command.args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let mut landing = start(&["approve", &project.item("1")]);
    eventually("git hangs", || project.signals.join("hung").exists());
    let mut waiting = start(&["work", "2", "--no-commit", "--detach"]);
    std::thread::sleep(std::time::Duration::from_millis(500));
    let mut other = start(&["work", "all", "--detach", "--repo", "../second"]);
    eventually("the other project's run starts", || other.try_wait().unwrap().is_some());
    project.signal("go");
    assert!(landing.wait().unwrap().success());
    assert_eq!(waiting.wait().unwrap().code(), other.wait().unwrap().code());
}

#[test]
fn a_row_that_is_damaged_under_a_running_daemon_is_set_aside_when_it_is_met() {
    for statement in [
        "UPDATE runs SET summary = '{', head = '{'",
        "UPDATE items SET item = '{' WHERE kind = 'proposal'",
        "UPDATE items SET body = '{}' WHERE kind = 'proposal'",
        "UPDATE grants SET terms = ''",
        "UPDATE trials SET trial = '[]'",
        "UPDATE workloads SET workload = '{'",
    ] {
        let project = Project::new("1 2");
        project.start_job("true", "--backend none --foreground").exits(0);
        project.nodgate("work 1 --external-policy allow").exits(3);
        let (item, daemon) = (project.item("1"), project.nodgate("daemon status").json["pid"].take());
        let database =
            rusqlite::Connection::open(project.nodgate_home().join("data/nodgate.sqlite3")).unwrap();
        assert_ne!(database.execute(statement, []).unwrap(), 0, "{statement}");

        for reading in ["inbox", &format!("show {item}"), "grants", "async-task list"] {
            project.nodgate(reading).exits(0);
        }
        if project.nodgate("work 2 --external-policy allow --detach").code != 0 {
            project.nodgate("work 2 --external-policy allow --detach").exits(0);
        }
        assert!(reports_damage(&project), "{statement}");
        project.nodgate("wait r1").exits(3);
        project.nodgate(&format!("save {} ../kept.patch", project.item("1"))).exits(0);
        assert_eq!(project.start_job("true", "--backend none --foreground").exits(0).json["id"], "j2");
        assert_eq!(project.nodgate("daemon status").json["pid"], daemon);
    }
}
