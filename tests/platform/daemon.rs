//! The daemon and its socket, through the `nodgate` program and the client.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use nodgate_protocol::Home;
use nodgate_protocol::client::Client;
use nodgate_protocol::methods::{ProjectList, ProjectOpen, ProjectSample};
use serde_json::Value;

use crate::actor::{self, crash, straggler_lives};
use crate::{NODGATE, eventually};

/// A scratch data folder, and the daemon that serves it.
pub struct Daemon(pub tempfile::TempDir);

impl Daemon {
    pub fn start() -> Self {
        let daemon = Self(tempfile::Builder::new().prefix("é ").tempdir().unwrap());
        daemon.nodgate(&["daemon", "start"]);
        daemon
    }

    fn client(&self) -> Client {
        Client::new(Home::at(self.0.path()), || Ok(()))
    }

    /// It reads the output to its end, which would never come if a daemon or a job held it open.
    pub fn nodgate(&self, arguments: &[&str]) -> Value {
        let mut command = Command::new(NODGATE);
        command.env("NODGATE_HOME", self.0.path()).env(actor::PART, "leave wait").stdin(Stdio::null());
        let output = command.arg("--json").args(arguments).output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|cause| panic!("{cause}: {output:?}"))
    }

    fn pid(&self) -> Value {
        self.nodgate(&["daemon", "status"])["pid"].take()
    }

    fn crash(&self) {
        crash(&self.pid().to_string());
        eventually("the daemon ends", || self.pid().is_null());
    }

    pub fn sample(&self) -> PathBuf {
        self.client().call(ProjectSample {}).unwrap().path.into()
    }

    /// A long job that has left a straggler and is waiting, by its id.
    fn start_job(&self, repo: &Path) -> String {
        let command = actor::argv().iter().map(|word| format!("'{word}' ")).collect::<String>();
        let repo_flag = format!("--repo={}", repo.display());
        let job = self.nodgate(&[&repo_flag, "async-task", "start", "--backend=none", "--command", &command]);
        let id = job["id"].as_str().unwrap_or_else(|| panic!("{job:#}")).to_owned();
        eventually("the job waits", || {
            self.nodgate(&["async-task", "log", &id]).to_string().contains("waiting")
        });
        id
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.nodgate(&["daemon", "stop"]);
    }
}

#[test]
fn however_many_start_it_there_is_one_daemon_until_it_is_stopped() {
    let (daemon, other) = (Daemon::start(), Daemon::start());
    daemon.nodgate(&["daemon", "stop"]);
    assert!(daemon.pid().is_null() && other.pid().is_number());
    let started = thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| daemon.nodgate(&["daemon", "start"]))).map(|one| one.join().unwrap())
    });
    assert!(daemon.pid().is_number() && started.iter().all(|one| one["pid"] == daemon.pid()), "{started:?}");
}

#[test]
fn many_clients_are_answered_at_once_and_a_long_message_arrives_whole() {
    let daemon = Daemon::start();
    let client = daemon.client();
    let ask = || (0..10).for_each(|_| assert!(client.call(ProjectList {}).unwrap().is_empty()));
    thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(ask))));
    let long = "é".repeat(200_000);
    assert!(client.call_as::<Value>(&long, Value::Null).unwrap_err().message.to_string().contains(&long));
    assert!(client.call(ProjectOpen { path: "no such folder".into() }).is_err());
}

#[test]
fn a_subscriber_hears_what_happens_and_what_was_stored_outlives_a_crash() {
    let daemon = Daemon::start();
    let mut events = daemon.client().subscribe(None).unwrap();
    let repo = daemon.sample();
    let id = daemon.start_job(&repo);
    assert!(events.next_event().is_ok());
    daemon.nodgate(&["async-task", "stop", &id]);
    daemon.crash();
    while events.next_event().is_ok() {}
    daemon.nodgate(&["daemon", "start"]);
    assert_eq!(Path::new(&daemon.client().call(ProjectList {}).unwrap()[0].path), repo);
}

#[test]
fn a_job_outlives_the_daemon_and_the_next_one_sees_it_end() {
    let daemon = Daemon::start();
    let repo = daemon.sample();
    let id = daemon.start_job(&repo);
    daemon.crash();
    assert!(straggler_lives(&repo));
    fs::write(repo.join("go"), "").unwrap();
    // A job lasts as long as what it left running, and the straggler ends when this file goes.
    fs::remove_file(repo.join("up")).unwrap();
    assert_eq!(daemon.nodgate(&["async-task", "wait", &id])["state"], "completed");
    assert!(!straggler_lives(&repo));
}

#[test]
fn the_next_daemon_can_stop_a_job() {
    let daemon = Daemon::start();
    let repo = daemon.sample();
    let id = daemon.start_job(&repo);
    daemon.nodgate(&["daemon", "stop"]);
    daemon.nodgate(&["async-task", "stop", &id]);
    assert_eq!(daemon.nodgate(&["async-task", "wait", &id])["state"], "cancelled");
    assert!(!straggler_lives(&repo));
}

#[cfg(windows)]
#[test]
fn a_client_says_nothing_to_a_pipe_that_cannot_prove_itself() {
    use nodgate_protocol::client::Connection;
    use nodgate_protocol::wire::Pipe;

    let daemon = Daemon::start();
    let home = Home::at(daemon.0.path());
    let real = fs::read(Pipe::file(&home)).unwrap();
    let pipe = Pipe { proof: "0".repeat(32), ..serde_json::from_slice(&real).unwrap() };
    fs::write(Pipe::file(&home), serde_json::to_vec(&pipe).unwrap()).unwrap();
    let refusal = Connection::open(&home).err().map(|cause| cause.kind());
    fs::write(Pipe::file(&home), real).unwrap();
    assert_eq!(refusal, Some(std::io::ErrorKind::PermissionDenied));
}

#[test]
fn the_sample_runs_to_its_end_with_git() {
    let daemon = Daemon::start();
    let mut run = daemon.nodgate(&["demo"]);
    if !nodgate_engine::process::sandbox::enforcement().confined {
        let repo = format!("--repo={}", run["repo"].as_str().unwrap());
        let sheet = daemon.nodgate(&[&repo, "inbox"])["items"][0]["id"].take();
        daemon.nodgate(&["approve", sheet.as_str().unwrap(), "--unconfined"]);
        run = daemon.nodgate(&[&repo, "wait", "r1"]);
    }
    assert_eq!(run["state"], "succeeded", "{run:#}");
}

#[cfg(unix)]
#[test]
fn the_sandbox_passes_its_self_test_with_git() {
    let sandbox = Daemon::start().nodgate(&["doctor"])["tools"][1].take();
    assert_eq!(sandbox["ready"], true, "{sandbox:#}");
}
