//! The program is replaced on disk while work goes on, and nothing is lost or done twice.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::Stdio;

use nodgate_engine::process::{Ending, ProcessState, local};
use nodgate_protocol::Home;
use serde_json::{Value, json};

use crate::project::{Project, eventually};

/// Puts a new file in the program's place, as a package manager does.
fn install(project: &Project) -> PathBuf {
    let (draft, program) = (project.repo.with_file_name("draft"), project.repo.with_file_name("nodgate"));
    // By another process: a file that this one has open for writing could not be run by other tests' children.
    assert!(project.command("cp").arg(env!("CARGO_BIN_EXE_nodgate")).arg(&draft).status().unwrap().success());
    fs::rename(draft, &program).unwrap();
    program
}

/// Starts the installed program's daemon, and returns its process id.
fn start(project: &Project, key: &str) -> Value {
    let mut start = project.command(install(project).to_str().unwrap());
    assert!(start.args(["daemon", "start"]).env("THE_KEY", key).output().unwrap().status.success());
    pid(project)
}

fn pid(project: &Project) -> Value {
    project.nodgate("daemon status").json["pid"].take()
}

#[test]
fn a_run_and_a_long_job_go_on_through_an_upgrade_that_nobody_attends() {
    let project = Project::new("1 2:1");
    let keyed = "kind = 'command'\nkey_env = 'THE_KEY'\nkey_as = 'GIVEN'";
    project.user_config(&project.workers().replace("kind = 'command'", keyed));
    project.builder(r#"wait_for go; echo "${#GIVEN}" > "note-$NODGATE_TASK.txt""#);
    // Its stand-in is as long.
    let old = start(&project, "plum-and-pear-and-quince-too");
    project.start_job("echo before; wait_for end; echo after", "--backend none").exits(0);
    project.nodgate("work --external-policy allow --approve auto --detach").exits(0);
    project.await_call("builder 1 1");

    install(&project);
    project.signal("go");
    // No client calls meanwhile, so the old daemon had to start the new one, with the key that only it had.
    eventually("both tasks land", || project.repo.join("note-2.txt").exists());
    assert_eq!(project.nodgate("wait r1").exits(0).states(), "succeeded 1:done 2:done");
    assert_eq!((project.read("note-2.txt").as_str(), project.calls().len()), ("28\n", 4));
    assert_ne!(pid(&project), old);

    project.signal("end");
    project.nodgate("async-task wait j1").exits(0);
    assert_eq!(project.nodgate("async-task log j1").json["lines"], json!(["before", "after"]));
}

#[test]
fn a_new_client_is_served_by_the_new_program_and_an_old_one_goes_on_waiting() {
    let project = Project::new("1");
    project.builder("wait_for go; echo 1 > note-1.txt");
    let old = start(&project, "");
    let mut work = project.command(project.repo.with_file_name("nodgate").to_str().unwrap());
    work.args(["work", "--external-policy", "allow", "--json"]).stdout(Stdio::piped()).stderr(Stdio::null());
    let waiting = work.spawn().unwrap();
    project.await_call("builder 1 1");

    install(&project);
    assert_eq!(project.nodgate("status r1").states(), "running 1:working");
    assert_ne!(pid(&project), old);
    project.signal("go");
    assert_eq!(waiting.wait_with_output().unwrap().status.code(), Some(3));
    project.approve("1").exits(0);
    assert_eq!((project.read("note-1.txt").as_str(), project.calls().len()), ("1\n", 2));
}

/// As when the new version was installed in another place, and the old one's file is untouched.
#[test]
fn only_a_daemon_of_an_older_version_is_asked_to_stop() {
    for (version, is_stopped) in [("0.0.9", true), (env!("CARGO_PKG_VERSION"), false), ("100.0.0", false)] {
        let project = Project::new("1");
        let home = Home::at(&project.nodgate_home());
        fs::create_dir(home.private()).unwrap();
        let listener = std::os::unix::net::UnixListener::bind(home.private().join("daemon.sock")).unwrap();
        let other = std::thread::spawn(move || {
            let (mut client, _) = listener.accept().unwrap();
            drop(listener);
            writeln!(client, "{}", json!({"pid": 1, "version": version, "seq": 0})).unwrap();
            BufReader::new(client).lines().next().unwrap().unwrap()
        });
        let served = project.nodgate("disk").code == 0;
        assert_eq!((other.join().unwrap() == r#""stop""#, served), (is_stopped, is_stopped), "{version}");
    }
}

/// A supervisor outlives its version, so every later one must read the record that it leaves.
#[test]
fn the_exit_record_of_a_released_supervisor_is_read() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("lock"), "").unwrap();
    fs::write(folder.path().join("exit.json"), include_str!("formats/exit-1.json")).unwrap();
    let ProcessState::Finished(exit) = local::state(folder.path()) else { panic!("it reads as interrupted") };
    assert_eq!(exit.ending, Ending::Code(0));
}

#[test]
fn the_daemon_of_an_app_image_outlasts_the_image_and_passes_on_none_of_its_libraries() {
    let mut project = Project::new("1");
    let image = project.signals.join("mount");
    std::fs::create_dir(&image).unwrap();
    let copied = project.command("cp").arg(env!("CARGO_BIN_EXE_nodgate")).arg(&image).status().unwrap();
    assert!(copied.success());
    project.env.push(("APPDIR".into(), image.display().to_string()));
    project.env.push(("LD_LIBRARY_PATH".into(), format!("{}/lib:/opt/own:", image.display())));
    let started = project.command(image.join("nodgate").to_str().unwrap()).args(["daemon", "start"]).output();
    assert!(started.unwrap().status.success());
    std::fs::remove_dir_all(&image).unwrap();

    let pid = project.nodgate("daemon status").json["pid"].take();
    let variables = std::fs::read_to_string(format!("/proc/{pid}/environ")).unwrap();
    assert!(variables.contains("LD_LIBRARY_PATH=/opt/own\0") && !variables.contains("mount"), "{variables}");
    assert_eq!(project.work().exits(3).states(), "waiting 1:proposed");
}
