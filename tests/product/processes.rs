//! How jobs start, end and survive, under the real supervisor.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use nodgate_core::config::WorkerConfig;
use nodgate_engine::process::{Ending, ProcessSpec, ProcessState, local};
use nodgate_protocol::{FailureCategory, WorkerKind};

use crate::job::{Bench, Job, NO_FILES, files_holding, script};
use crate::project::{Project, eventually};
use crate::rerun::isolated;

/// The live processes whose command line contains `needle`.
pub fn processes_with(needle: &str) -> Vec<u32> {
    let mut ps = Command::new("ps");
    let listed =
        ps.args(["-A", "-ww", "-o", "pid=", "-o", "args="]).env("LC_ALL", "C.UTF-8").output().unwrap();
    assert!(listed.status.success());
    let listed = String::from_utf8_lossy(&listed.stdout);
    let matching = listed.lines().filter(|line| line.contains(needle));
    matching.map(|line| line.split_whitespace().next().unwrap().parse().unwrap()).collect()
}

fn supervisor_of(job: &Job) -> u32 {
    let found = processes_with(&format!(" supervise {}", job.dir.display()));
    assert_eq!(found.len(), 1);
    found[0]
}

fn signal(name: &str, pid: u32) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {pid}")]).status().unwrap().success());
}

/// A command that leaves a process in a session of its own which ignores TERM, and that process's mark.
fn detached_grandchild(bench: &Bench) -> (String, String) {
    let mark = format!("straggler-{}", bench.path("").display());
    script(
        bench.workspace.join("straggle"),
        "trap '' TERM; echo detached; : > up; while :; do sleep 1; done",
    );
    (format!("(setsid ./straggle '{mark}' &); until [ -e up ]; do sleep 0.01; done"), format!(" {mark}"))
}

fn worker(bench: &Bench, body: &str) -> WorkerConfig {
    let command = vec![script(bench.path("worker"), body).display().to_string()];
    WorkerConfig { command, ..WorkerConfig::new("mine", WorkerKind::Command) }
}

#[test]
fn a_command_reports_its_exit_code_and_both_streams_in_order() {
    let bench = Bench::new();
    let job = bench.start(&bench.shell("echo one; echo two >&2; printf three; true && false"));
    let exit = job.exit();
    assert_eq!((&exit.ending, exit.succeeded()), (&Ending::Code(1), false));
    assert_eq!(job.output(), "one\ntwo\nthree");
    assert_eq!(local::state(&job.dir), ProcessState::Finished(exit));
    assert!(local::transcript(&job.dir, 0, true).unwrap().ended);
    assert_eq!(job.dir.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_reader_that_comes_before_the_job_gets_its_first_line() {
    let bench = Bench::new();
    let job = bench.job();
    let page = thread::scope(|scope| {
        let reader = scope.spawn(|| local::transcript(&job.dir, 0, true).unwrap());
        // It is over before a reader that nothing wakes would look again.
        job.start(&bench.shell("echo first; sleep 25"));
        reader.join().unwrap()
    });
    assert_eq!((page.entries[0].text.as_str(), page.ended), ("first", false));
}

fn check_cancel_ends_the_whole_tree() {
    let bench = Bench::new();
    let (detach, mark) = detached_grandchild(&bench);
    let unrelated = bench.start(&bench.shell("sleep 600"));
    let tidy = "trap 'touch tidied' TERM; echo ready; while :; do sleep 1; done";
    let job = bench.start(&bench.shell(&format!("{detach}; {tidy}")));
    job.await_line("ready");
    assert_ne!(processes_with(&mark), [0; 0]);

    local::kill(&job.dir);
    assert_eq!(job.exit().ending, Ending::Killed);
    assert_eq!(processes_with(&mark), [0; 0]);
    assert!(bench.workspace.join("tidied").exists(), "TERM comes first");
    assert_eq!(local::state(&unrelated.dir), ProcessState::Running);
}

#[test]
fn cancelling_ends_a_detached_grandchild_that_ignores_term_and_nothing_else() {
    check_cancel_ends_the_whole_tree();
}

#[test]
fn cancelling_ends_the_whole_tree_without_a_sandbox_too() {
    isolated(&[], |scratch| {
        crate::sandbox::forbid(scratch);
        check_cancel_ends_the_whole_tree();
    });
}

#[test]
fn a_job_that_ends_by_itself_leaves_no_process_behind() {
    let bench = Bench::new();
    let (detach, mark) = detached_grandchild(&bench);
    assert_eq!(bench.output(&detach, bench.confinement()), "detached");
    assert_eq!(processes_with(&mark), [0; 0]);
}

#[test]
fn a_job_whose_supervisor_dies_is_interrupted_and_not_run_again() {
    for name in ["KILL", "TERM"] {
        let bench = Bench::new();
        let spec = bench.shell("echo ready; sleep 600");
        let job = bench.start(&spec);
        job.await_line("ready");
        signal(name, supervisor_of(&job));
        assert_eq!(local::wait(&job.dir).unwrap(), None);
        job.start(&spec);
        assert_eq!(local::state(&job.dir), ProcessState::Interrupted);
        assert!(local::transcript(&job.dir, 0, false).unwrap().ended);
    }
}

#[test]
fn a_deadline_ends_a_job_that_never_stops_printing() {
    let bench = Bench::new();
    let job =
        bench.start(&ProcessSpec::shell("yes a line of output", bench.confinement(), Duration::from_secs(1)));
    assert_eq!(job.exit().ending, Ending::TimedOut);
    assert!(job.output().ends_with("Stopped, because it reached its time limit."));
}

#[test]
fn an_agent_that_hangs_is_stopped_and_blamed() {
    let bench = Bench::new();
    let worker = worker(&bench, "echo thinking; sleep 600");
    let failure = bench.turn(&worker, |turn| turn.limits.silence_seconds = 1).0.answer.unwrap_err();
    assert_eq!((failure.category, &*failure.code.to_string()), (FailureCategory::Worker, "silent"));
}

#[test]
fn an_agent_that_exits_non_zero_has_failed_whatever_it_answered() {
    let bench = Bench::new();
    let worker = worker(&bench, r#"echo '{"summary": "done"}'; echo 'out of memory' >&2; exit 7"#);
    // It reads none of a prompt that is larger than any pipe.
    let failure = bench.turn(&worker, |turn| turn.prompt = "word ".repeat(500_000)).0.answer.unwrap_err();
    assert_eq!(failure.category, FailureCategory::Worker);
    assert_eq!(failure.message, "mine stopped with an error. It said: \"out of memory\"");
    assert_eq!(failure.details.unwrap().english(), "Its exit code was 7.");
}

/// Without the pages of the program itself, which a development build has many of.
fn peak_memory(pid: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let [peak, program] = ["VmHWM:", "RssFile:"].map(|name| {
        status.split_once(name).unwrap().1.split_whitespace().next().unwrap().parse::<u64>().unwrap()
    });
    (peak - program) * 1024
}

fn size_of(folder: &Path) -> u64 {
    fs::read_dir(folder).unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum()
}

#[test]
fn a_flood_of_output_takes_bounded_memory_and_disk_and_keeps_its_end() {
    let bench = Bench::new();
    let one_line = "head -c 200M /dev/zero | tr '\\0' x; echo";
    let many_lines = "head -c 20M /dev/zero | tr '\\0' . | fold -w 4000; echo";
    let job = bench.start(&bench.shell(&format!("{one_line}; {many_lines}; echo the end; sleep 600")));
    job.await_line("the end");
    assert!(peak_memory(supervisor_of(&job)) < 64 << 20);
    assert!(size_of(&job.dir) < 14 << 20);
    let first = local::transcript(&job.dir, 0, false).unwrap();
    assert_eq!(first.entries[0].text, "A line of 200 MB was left out.");
    assert_eq!(local::tail(&job.dir, 7).unwrap(), "the end");
}

#[test]
fn a_key_is_on_no_command_line_and_in_no_file_of_the_job() {
    let bench = Bench::new();
    let key = format!("made-up-{}", std::process::id());
    let mut spec = bench.shell("echo $SERVICE_KEY; echo with-held | tr -d -; echo ready; sleep 600");
    spec.env.insert("SERVICE_KEY".into(), key.clone());
    spec.redact.push("withheld".into());
    let job = bench.start(&spec);
    job.await_line("ready");
    assert_eq!(processes_with(&key), [0; 0]);
    assert_eq!(job.output(), "[redacted]\n[redacted]\nready");

    let mut worker = worker(&bench, r#"echo $SERVICE_KEY >&2; echo "{\"summary\": \"$SERVICE_KEY\"}""#);
    worker.env = spec.env;
    assert_eq!(bench.turn(&worker, |_| ()).0.answer.unwrap()["summary"], "[redacted]");
    assert_eq!(files_holding(&bench.path("data"), &key), NO_FILES);
}

#[test]
fn cancelling_a_run_ends_what_its_agent_left_running() {
    let project = Project::new("1");
    let mark = format!("straggler-{}", project.signals.display());
    let straggle = r#"trap "" TERM; echo detached >> "$SIGNALS/calls"; while :; do sleep 1; done"#;
    project.builder(&format!("(setsid sh -c '{straggle}' '{mark}' &); wait_for nothing"));
    project.nodgate("work --external-policy allow --detach").exits(0);
    project.await_call("detached");
    assert_ne!(processes_with(&mark), [0; 0]);
    project.nodgate("cancel r1");
    eventually("the straggler ends", || processes_with(&mark).is_empty());
    assert_eq!(project.nodgate("status").states(), "cancelled 1:cancelled");
}

#[test]
fn other_tasks_go_on_while_one_agent_hangs_and_another_floods() {
    let project = Project::new("1 2 3");
    project.builder(
        r#"case $NODGATE_TASK in
             1) wait_for nothing ;;
             2) head -c 209715200 /dev/zero | tr '\0' x; echo ;;
           esac
           echo done > "note-$NODGATE_TASK.txt""#,
    );
    project.nodgate("work --external-policy allow --parallel 3 --detach").exits(0);
    let expected = "running 1:working 2:proposed 3:proposed";
    eventually(expected, || project.nodgate("status").states() == expected);
    project.approve("3").exits(0);
}
