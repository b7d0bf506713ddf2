//! Long jobs with no observer: every ending is found by code and comes to the Inbox once.

use std::process::Command;

use serde_json::Value;

use crate::project::{Project, Reply, eventually};

impl Project {
    /// Starts shell code as a job. `wait_for NAME` in it blocks until the test calls `signal(NAME)`, and
    /// ends the job if the test is over. `flags` are split at spaces.
    pub fn start_job(&self, code: &str, flags: &str) -> Reply {
        let script = format!(
            "wait_for() {{ until [ -e \"$SIGNALS/$1\" ]; do [ -d \"$SIGNALS\" ] || exit; sleep 0.1; done; }}\n{code}"
        );
        self.start_command(
            &[&["--shell", "--command", &script], &flags.split_whitespace().collect::<Vec<_>>()[..]].concat(),
        )
    }

    fn start_command(&self, arguments: &[&str]) -> Reply {
        let mut command = self.command(env!("CARGO_BIN_EXE_nodgate"));
        command.env("SIGNALS", &self.signals).args(["async-task", "start", "--json"]).args(arguments);
        Reply::of(command.output().unwrap())
    }

    /// The Inbox as the `field` of each item.
    pub fn listed(&self, flags: &str, field: &str) -> Vec<String> {
        let items = self.nodgate(format!("inbox {flags}").trim()).exits(0).json["items"].take();
        items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
    }

    pub fn job(&self, id: &str) -> Value {
        self.nodgate(&format!("async-task status {id}")).exits(0).json
    }

    fn job_log(&self, arguments: &str) -> Value {
        self.nodgate(&format!("async-task log {arguments}")).exits(0).json["lines"].take()
    }

    /// The process whose id a job wrote to `$SIGNALS/name`.
    fn process(&self, name: &str) -> String {
        let read = || std::fs::read_to_string(self.signals.join(name)).unwrap_or_default();
        eventually(name, || read().ends_with('\n'));
        read().trim().to_owned()
    }
}

fn signal(name: &str, process: &str) -> bool {
    let kill = Command::new("sh").args(["-c", "kill -s \"$0\" -- \"$1\"", name, process]).output();
    kill.unwrap().status.success()
}

#[test]
fn a_job_runs_as_the_caller_would_run_it_and_its_end_is_one_item() {
    let mut project = Project::new("1");
    project.nodgate("daemon start").exits(0);
    project.env.push(("MY_API_KEY".into(), "plum-and-pear".into()));
    project.write("sub/keep", "");
    let code =
        r#"printf '\033[32m%s\033[0m %s\n10%%\r100%%\n' "${PWD##*/}" "$MY_API_KEY"; wait_for go; exit 7"#;
    let started = project.start_job(code, "--backend none --cwd sub --goal Train").exits(0).json;
    assert_eq!((&started["id"], &started["state"]), (&"j1".into(), &"running".into()));
    assert_eq!(project.listed("", "type"), [""; 0]);

    project.signal("go");
    let ended = project.nodgate("async-task wait j1").exits(1).json;
    assert_eq!((&ended["state"], &ended["exit_code"]), (&"failed".into(), &7.into()));
    assert_eq!(project.job_log("j1"), serde_json::json!(["sub [redacted]", "100%"]));
    assert_eq!(project.job_log("j1 --search SUB"), serde_json::json!(["sub [redacted]"]));
    assert_eq!(project.listed("", "type"), ["task.failed"]);
    assert_eq!(crate::job::files_holding(&project.nodgate_home(), "plum-and-pear"), crate::job::NO_FILES);
    let timeline = String::from_utf8(project.plain("async-task events j1").stdout).unwrap();
    assert!(
        timeline.contains("task.started") && timeline.contains("It stopped with an error."),
        "{timeline}"
    );
}

#[test]
fn a_prompt_and_a_progress_bar_show_before_their_line_ends() {
    let project = Project::new("1");
    project.start_job(r"printf '\r10%%'; wait_for on; printf '\r90%%'; wait_for go; echo", "").exits(0);
    eventually("the bar shows", || project.job_log("j1") == serde_json::json!(["10%"]));
    project.signal("on");
    eventually("the bar moves", || project.job_log("j1") == serde_json::json!(["90%"]));
    project.signal("go");
    project.nodgate("async-task wait j1").exits(0);
    assert_eq!(project.job_log("j1"), serde_json::json!(["90%"]));
}

#[test]
fn a_marker_left_from_earlier_is_ignored_until_it_is_written_again() {
    let project = Project::new("1");
    project.write("done", "");
    project.write("failed", "");
    let markers = "--success-file done --failure-file failed";
    // An unfinished line is shown at a look that also reads the markers.
    project.start_job(
        "printf one; wait_for two; printf ' two'; wait_for go; touch done; wait_for never",
        markers,
    );
    eventually("a first look", || project.job_log("j1")[0] == "one");
    project.signal("two");
    eventually("a second look", || project.job_log("j1")[0] == "one two");
    assert_eq!(project.job("j1")["state"], "running");
    project.signal("go");
    assert_eq!(
        project.nodgate("async-task wait j1").exits(0).json["reason"],
        "Finished: it wrote its success file."
    );
    project.nodgate("async-task stop j1");

    let foreground = |code| project.start_job(code, &format!("{markers} --foreground")).json["state"].take();
    assert_eq!(
        ["exit 1", "true", "touch failed", "touch done failed"].map(foreground),
        ["failed", "completed", "failed", "failed"]
    );
}

#[test]
fn a_success_file_ends_no_process_and_those_that_are_left_can_be_stopped() {
    let project = Project::new("1");
    let code =
        r#"echo $$ > "$SIGNALS/shell"; touch done; wait_for go; echo saved; touch saved; wait_for never"#;
    project.start_job(code, "--success-file done").exits(0);
    let ended = project.nodgate("async-task wait j1").exits(0).json;
    assert_eq!((&ended["state"], &ended["left_running"]), (&"completed".into(), &true.into()));
    project.signal("go");
    eventually("its work goes on", || {
        project.repo.join("saved").exists() && project.job_log("j1")[0] == "saved"
    });
    assert_eq!(project.nodgate("async-task rerun j1").error().0, "bad_usage");

    project.nodgate("async-task stop j1");
    assert!(!signal("0", &project.process("shell")));
    let stopped = project.job("j1");
    assert_eq!((&stopped["state"], &stopped["left_running"]), (&"completed".into(), &false.into()));
    assert_eq!(project.listed("", "type"), ["task.completed"]);
}

#[test]
fn stopping_and_the_time_limit_end_every_process_even_one_that_detached() {
    let project = Project::new("1");
    let code = r#"setsid sh -c 'trap "" TERM; echo $$ > "$SIGNALS/child"; exec sleep 300' & wait_for never"#;
    project.start_job(code, "").exits(0);
    let child = project.process("child");
    assert!(signal("0", &child));
    for _ in 0..2 {
        assert_eq!(project.nodgate("async-task stop j1").exits(0).json["state"], "cancelled");
    }
    assert!(!signal("0", &child));
    assert_eq!(
        project.start_job("wait_for never", "--max-runtime 0.2 --foreground").exits(1).json["state"],
        "timed_out"
    );
    assert_eq!(project.listed("", "type"), ["task.timed_out", "task.cancelled"]);
}

#[test]
fn the_work_under_a_wrapper_gets_its_time_to_save_and_to_finish() {
    let project = Project::new("1");
    let saver = r#"sh -c 'trap "sleep 1; touch saved; exit" TERM; echo $$ > "$SIGNALS/child"; sleep 300 & wait'; echo"#;
    project.start_job(saver, "").exits(0);
    project.process("child");
    project.nodgate("async-task stop j1").exits(0);
    assert!(project.repo.join("saved").exists());

    project.start_job("(sleep 1; touch finished) > /dev/null 2>&1 &", "--foreground").exits(0);
    assert!(project.repo.join("finished").exists());
}

#[test]
fn a_job_that_ends_while_the_daemon_is_dead_yields_exactly_one_item() {
    let project = Project::new("1");
    project.start_job("echo ran >> runs; wait_for go", "").exits(0);
    project.start_job("wait_for go; touch done; wait_for never", "--success-file done").exits(0);
    project.kill_daemon();
    project.signal("go");
    let recorded = |job| project.nodgate_home().join(format!("data/workloads/{job}/main/exit.json")).exists();
    eventually("both end with no daemon", || recorded("j1") && recorded("j2"));
    assert!(project.nodgate("daemon status").json["pid"].is_null());
    for _ in 0..3 {
        project.nodgate("async-task wait j1").exits(0);
        project.nodgate("async-task wait j2").exits(0);
        assert_eq!(project.listed("--from j1", "type"), ["task.completed"]);
        assert_eq!(project.listed("", "type").len(), 2);
        project.kill_daemon();
    }
    assert_eq!(project.read("runs"), "ran\n");
}

#[test]
fn after_a_power_cut_a_job_is_interrupted_and_runs_again_only_when_asked() {
    let mut project = Project::new("1");
    project.start_job(
        r#"echo ran >> runs; echo $PPID > "$SIGNALS/supervisor"; echo $$ > "$SIGNALS/job"; wait_for go"#,
        "",
    );
    let (supervisor, job) = (project.process("supervisor"), project.process("job"));
    project.kill_daemon();
    assert!(signal("KILL", &supervisor) && signal("KILL", &job));
    assert_eq!(project.nodgate("async-task wait j1").exits(1).json["state"], "interrupted");
    assert_eq!(
        (project.listed("", "type"), project.read("runs")),
        (vec!["task.interrupted".into()], "ran\n".into())
    );

    project.signal("go");
    project.env.push(("SIGNALS".into(), project.signals.display().to_string()));
    assert_eq!(project.nodgate("async-task rerun j1").exits(0).json["replaces"], "j1");
    project.nodgate("async-task wait j2").exits(0);
    assert_eq!(project.read("runs"), "ran\nran\n");
}

#[test]
fn a_silent_job_is_reported_as_stalled_and_is_left_running() {
    let project = Project::new("1");
    let code = "wait_for on; until [ -e \"$SIGNALS/go\" ] || [ ! -d \"$SIGNALS\" ]; do echo busy >> out.log; sleep 0.01; done";
    project.start_job(code, "--interval 0.05 --stall-after 0.3 --log-path out.log").exits(0);
    eventually("it stalls", || project.job("j1")["stalled"] == true);
    assert_eq!(
        (project.listed("", "type"), project.open_decisions().len()),
        (vec!["worker.stalled".into()], 1)
    );
    project.signal("on");
    eventually("the question lapses", || project.open_decisions().is_empty());
    project.signal("go");
    project.nodgate("async-task wait j1").exits(0);
}

#[test]
fn fifty_jobs_run_at_once_and_each_has_its_own_item() {
    let project = Project::new("1");
    std::thread::scope(|scope| {
        for number in 0..50 {
            let (project, code) = (&project, format!("touch up-{number}; wait_for go; exit {}", number % 2));
            scope.spawn(move || project.start_job(&code, "").exits(0));
        }
    });
    eventually("all run", || (0..50).all(|number| project.repo.join(format!("up-{number}")).exists()));
    assert_eq!(project.listed("", "id"), [""; 0]);
    project.signal("go");
    eventually("all end", || project.listed("", "id").len() >= 50);
    let jobs: std::collections::HashSet<_> = project.listed("", "workload").into_iter().collect();
    let ended = |r#type| project.listed(&format!("--type {type}"), "id").len();
    assert_eq!((jobs.len(), ended("task.completed"), ended("task.failed")), (50, 25, 25));
}

#[test]
fn bad_input_is_refused_by_name_before_anything_starts() {
    let project = Project::new("1");
    project.write("model.bin", "weights\0\0\x01");
    project.write(".env", "A=1\n");
    let cases: [(&[&str], &str); 11] = [
        (&["--command", ""], "The command is empty."),
        (&["--command", "no-such-program --fast"], "There is no program no-such-program"),
        (&["--command", "touch ran", "--cwd", "gone"], "There is no folder"),
        (&["--command", "touch ran", "--interval", "0"], "The interval cannot be 0 seconds."),
        (&["--command", "touch ran", "--max-runtime", "nan"], "write a time, such as"),
        (&["--command", "touch ran", "--log-path", "model.bin"], "model.bin is not text."),
        (&["--command", "touch ran", "--log-path", ".git"], ".git is not a file."),
        (&["--command", "touch ran", "--log-path", "README.md/log"], "cannot be read"),
        (&["--command", "touch ran", "--log-path", ".env"], "looks like a file of secrets"),
        (&["--command", "touch ran", "--log-path", "later/.env"], "looks like a file of secrets"),
        (&["--command", "touch ran", "--backend", "nobody"], "There is no agent called \"nobody\"."),
    ];
    for (arguments, cause) in cases {
        let refusal = project.start_command(arguments).exits(2);
        assert!(refusal.error().1.contains(cause), "{refusal:?}");
    }
    assert_eq!(project.nodgate("async-task list").json["tasks"], serde_json::json!([]));
    assert!(!project.repo.join("ran").exists());
    assert_eq!(project.nodgate("async-task status j1").error(), ("not_found", "There is no job j1."));
}

#[test]
fn a_log_that_turns_out_to_be_binary_is_one_item_and_does_not_end_the_job() {
    let project = Project::new("1");
    project.start_job(r"printf 'a\0b' > out.log; wait_for go", "--interval 0.05 --log-path out.log").exits(0);
    eventually("it is reported", || !project.listed("", "type").is_empty());
    project.signal("go");
    project.nodgate("async-task wait j1").exits(0);
    assert_eq!(project.listed("", "type"), ["task.completed", "log.unreadable"]);
}

#[test]
fn freeing_disk_space_takes_only_the_output_of_jobs_that_are_over_and_read() {
    let project = Project::new("1");
    project.start_job("echo read", "--foreground").exits(0);
    project.start_job("echo unread", "--foreground").exits(0);
    project.start_job("echo running; wait_for go", "").exits(0);
    eventually("it prints", || project.job_log("j3")[0] == "running");
    project.nodgate("ack j1-1").exits(0);
    project.nodgate("disk --free").exits(0);
    let logs = ["j1", "j2", "j3"].map(|job| project.job_log(job));
    assert_eq!(serde_json::json!(logs), serde_json::json!([[], ["unread"], ["running"]]));
}
