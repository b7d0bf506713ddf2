//! Disk use is shown and can be freed, and neither that nor a full disk costs any work.

use std::fs;
use std::path::PathBuf;

use crate::project::{Project, eventually};

fn workspaces(project: &Project) -> Vec<PathBuf> {
    let pools = fs::read_dir(project.nodgate_home().join("data/workspaces")).unwrap().flatten();
    pools.flat_map(|pool| fs::read_dir(pool.path()).unwrap().flatten()).map(|slot| slot.path()).collect()
}

#[test]
fn freeing_takes_build_output_but_no_unlanded_work_and_follows_no_link() {
    let tasks: Vec<_> = (1..=20).map(|task| task.to_string()).collect();
    let project = Project::new(&tasks.join(" "));
    project.commit(&[(".gitignore", "out\n")]);
    fs::File::create(project.repo.join("huge.iso")).unwrap().set_len(2 << 30).unwrap();
    project.write("../elsewhere/precious", "kept");
    project.builder(&format!(
        "echo x > note-$NODGATE_TASK.txt; rm -rf out; mkdir out; head -c 1000000 /dev/urandom > out/big; ln -s '{}' out/link",
        project.repo.with_file_name("elsewhere").display()
    ));
    project.nodgate("work 1-19 --external-policy allow --approve auto").exits(0);
    project.nodgate("work 20 --external-policy allow").exits(3);

    let before = project.nodgate("disk").exits(0).json;
    assert!(
        before["freeable"].as_u64() > before["workspaces"].as_u64()
            && before["workspaces"].as_u64() > Some(1_000_000)
    );
    let after = project.nodgate("disk --free").exits(0).json;
    assert_eq!((&after["workspaces"], &after["freeable"]), (&0.into(), &0.into()));
    assert_eq!(project.read("../elsewhere/precious"), "kept");

    let check = project.detail("20")["proposal"]["checks"][0]["job"].as_str().unwrap().to_owned();
    assert!(project.nodgate_home().join("data/jobs").join(check).exists(), "an open proposal keeps its logs");
    project.approve("20").exits(0);
    let kilobytes: u32 = project.git("count-objects").split(' ').nth(2).unwrap().parse().unwrap();
    assert!(kilobytes < 1000, "the person's repository holds {kilobytes} kB");
}

#[test]
fn a_workspace_that_has_rested_for_weeks_is_freed_by_itself() {
    let project = Project::new("1");
    project.work().exits(3);
    project.nodgate("daemon stop").exits(0);
    // The sweep goes in this order, so by the last it has passed the others.
    let slots = workspaces(&project);
    let old = slots.last().unwrap();
    project.command("touch").args(["-d", "15 days ago"]).arg(old).status().unwrap();
    project.nodgate("daemon start").exits(0);
    eventually("the old one is freed", || !old.join("files").exists());
    assert!(slots[0].join("files").exists());
    project.approve("1").exits(0);
}

#[test]
fn a_workspace_that_is_deleted_by_hand_in_mid_turn_costs_no_retry() {
    let project = Project::new("1");
    project.builder("wait_for go; echo x > note.txt || true");
    project.nodgate("work --external-policy allow --detach").exits(0);
    project.await_call("builder 1 1");
    workspaces(&project).iter().for_each(|slot| fs::remove_dir_all(slot).unwrap());
    project.signal("go");
    assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting 1:proposed");
    assert_eq!(project.calls(), ["builder 1 1", "builder 1 1", "reviewer 1 1"]);
}

#[test]
fn a_turn_that_fails_on_a_full_disk_pauses_and_goes_on_without_blame() {
    let project = Project::new("1");
    project.builder(r#"wait_for full; test -e "$SIGNALS/room"; echo x > note.txt"#);
    project.nodgate("work --external-policy allow --detach").exits(0);
    project.await_call("builder 1 1");
    project.user_config(&(project.workers() + "[limits]\nfree_megabytes = 1000000000\n"));
    project.signal("full");
    let told = || project.nodgate("inbox --unread-only").json["items"][0]["type"] == "disk.full";
    eventually("the person is told", told);

    project.signal("room");
    project.user_config(&project.workers());
    assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting 1:proposed");
    assert_eq!(project.calls(), ["builder 1 1", "builder 1 1", "reviewer 1 1"]);
    assert!(project.nodgate("inbox --unread-only").json["items"].as_array().unwrap().len() == 1 && !told());
}

#[test]
fn a_folder_that_was_deleted_across_a_restart_is_set_up_again() {
    let project = Project::new("1");
    let settings = "[ci]\ncommand = 'test -e deps/installed'\n[workspace]\nsetup = 'mkdir -p deps; touch deps/installed'\n";
    project.commit(&[(".agents/config.toml", settings), (".gitignore", "deps\n")]);
    project.builder("wait_for go; echo x > note.txt");
    project.nodgate("work --external-policy allow --detach").exits(0);
    project.await_call("builder 1 1");
    let for_checks =
        || workspaces(&project).into_iter().find(|slot| slot.to_string_lossy().contains("-check-"));
    eventually("a folder is ready for the check", || {
        for_checks()
            .is_some_and(|slot| slot.join("files/deps/installed").exists() && !slot.join("lease").exists())
    });
    project.kill_daemon();
    fs::remove_dir_all(for_checks().unwrap()).unwrap();
    project.nodgate("daemon start").exits(0);
    project.signal("go");
    assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting 1:proposed");
    assert_eq!(project.calls(), ["builder 1 1", "reviewer 1 1"]);
}

#[test]
fn the_sweep_keeps_only_the_latest_events() {
    let project = Project::new("1");
    project.work().exits(3);
    project.nodgate("daemon stop").exits(0);
    let database = rusqlite::Connection::open(project.nodgate_home().join("data/nodgate.sqlite3")).unwrap();
    let count = || database.query_row("SELECT count(*) FROM events", [], |row| row.get::<_, u32>(0)).unwrap();
    while count() < 11_000 {
        let double = "INSERT INTO events (at, project, run, body) SELECT at, project, run, body FROM events";
        database.execute_batch(double).unwrap();
    }
    project.nodgate("daemon start").exits(0);
    eventually("the old ones are gone", || count() < 11_000);
}
