//! Single jobs, with no daemon.

use std::fs;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use nodgate_engine::process::sandbox::Confinement;
use nodgate_engine::process::{Ending, ProcessSpec, ProcessState, local};

use crate::NODGATE;
use crate::actor::{self, straggler_lives};

const AMPLE: Duration = Duration::from_secs(600);

struct Job {
    _scratch: tempfile::TempDir,
    dir: PathBuf,
    workspace: PathBuf,
}

impl Job {
    fn new() -> Self {
        let scratch = tempfile::Builder::new().prefix("a jób ").tempdir().unwrap();
        let (dir, workspace) = (scratch.path().join("job"), scratch.path().join("workspace"));
        fs::create_dir(&workspace).unwrap();
        Self { _scratch: scratch, dir, workspace }
    }

    fn confinement(&self) -> Confinement {
        let read = vec![std::env::current_exe().unwrap()];
        Confinement { workspace: self.workspace.clone(), writable: true, read, ..Confinement::default() }
    }

    fn start_as(&self, argv: Vec<String>, parts: &str, deadline: Duration) {
        let mut spec = ProcessSpec::program(argv, self.confinement(), deadline);
        spec.env.insert(actor::PART.into(), parts.into());
        local::start_under(NODGATE.as_ref(), &self.dir, &spec).unwrap();
    }

    fn start(&self, parts: &str) {
        self.start_as(actor::argv(), parts, AMPLE);
    }

    fn ending(&self) -> Ending {
        local::wait(&self.dir).unwrap().expect("the job was interrupted").ending
    }

    fn output(&self) -> String {
        local::tail(&self.dir, 1 << 20).unwrap()
    }

    fn await_waiting(&self) {
        let mut offset = 0;
        while !self.output().ends_with("waiting") {
            let page = local::transcript(&self.dir, offset, true).unwrap();
            assert!(!page.ended, "{}", self.output());
            offset = page.next;
        }
    }
}

/// A failed test leaves no process behind.
impl Drop for Job {
    fn drop(&mut self) {
        local::kill(&self.dir);
        let _ = local::wait(&self.dir);
    }
}

#[test]
fn a_job_reports_its_exit_code_and_both_streams() {
    let job = Job::new();
    job.start("fail");
    assert_eq!(job.ending(), Ending::Code(7), "{}", job.output());
    assert!(["one é", "two"].iter().all(|said| job.output().lines().any(|line| line == *said)));
}

#[test]
fn a_job_runs_once_however_often_it_is_started() {
    let job = Job::new();
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| job.start("count")))));
    assert_eq!(job.ending(), Ending::Code(0));
    job.start("count");
    assert_eq!(fs::read_to_string(job.workspace.join("count")).unwrap(), "ran ");
}

#[test]
fn a_program_that_is_missing_is_named() {
    let job = Job::new();
    job.start_as(vec!["no-such-program".into()], "", AMPLE);
    assert!(matches!(job.ending(), Ending::NotStarted(cause) if cause.contains("no-such-program")));
}

#[test]
fn a_job_cancelled_before_it_starts_never_runs() {
    let job = Job::new();
    local::kill(&job.dir);
    job.start("count");
    assert_eq!((job.ending(), job.workspace.join("count").exists()), (Ending::Killed, false));
}

#[test]
fn cancelling_ends_the_whole_tree_and_no_other_job() {
    let (job, other) = (Job::new(), Job::new());
    for job in [&job, &other] {
        job.start("leave wait");
        job.await_waiting();
        assert!(straggler_lives(&job.workspace));
    }
    local::kill(&job.dir);
    assert_eq!((job.ending(), straggler_lives(&job.workspace)), (Ending::Killed, false));
    assert_eq!((local::state(&other.dir), straggler_lives(&other.workspace)), (ProcessState::Running, true));
}

#[test]
fn a_job_that_ends_by_itself_leaves_no_process_behind() {
    let job = Job::new();
    job.start("leave");
    assert_eq!((job.ending(), straggler_lives(&job.workspace)), (Ending::Code(0), false));
}

#[test]
fn a_time_limit_ends_a_job() {
    let job = Job::new();
    job.start_as(actor::argv(), "wait", Duration::from_secs(1));
    assert_eq!(job.ending(), Ending::TimedOut);
}

#[test]
fn a_job_has_a_home_of_its_own_and_none_of_our_variables() {
    let job = Job::new();
    job.start("variables");
    assert_eq!(job.ending(), Ending::Code(0));
    let output = job.output();
    let pairs = || output.lines().filter_map(|line| line.split_once('='));
    let value = |name| pairs().find(|pair| pair.0.eq_ignore_ascii_case(name)).map(|pair| pair.1);
    assert!(std::env::var("CARGO_PKG_NAME").is_ok() && value("CARGO_PKG_NAME").is_none());
    let home = value(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).unwrap();
    assert_ne!(Some(home.into()), std::env::home_dir());
    assert_eq!(value("SYSTEMROOT").is_some(), cfg!(windows));
}

fn assert_arrive_whole(program: Vec<String>, job: &Job, arguments: &[&str]) {
    let argv = program.into_iter().chain(arguments.iter().map(|&word| word.into())).collect();
    job.start_as(argv, "arguments", AMPLE);
    assert_eq!(job.ending(), Ending::Code(0), "{}", job.output());
    assert!(job.output().contains(&format!("{arguments:?}")), "{}", job.output());
}

#[test]
fn arguments_arrive_as_they_were_given() {
    let awkward = ["", "a b", r#"{"a": "b\\\"c"}"#, r"C:\a b\", "a&b|c>d^e", "%PATH% $PATH *", "é\n語"];
    assert_arrive_whole(actor::argv(), &Job::new(), &awkward);
}

#[cfg(windows)]
#[test]
fn an_argument_of_a_batch_file_stays_an_argument() {
    let job = Job::new();
    let (file, argv) = (job.workspace.join("shim.cmd"), actor::argv());
    fs::write(&file, format!("@\"{}\" {} %*\r\n", argv[0], argv[1..].join(" "))).unwrap();
    assert_arrive_whole(vec![file.display().to_string()], &job, &["a b", "x&echo>made", "(c)|d"]);
    assert!(!job.workspace.join("made").exists());
}

#[test]
fn a_command_is_read_by_a_posix_shell_with_git() {
    let job = Job::new();
    let spec = ProcessSpec::shell(
        r#"a='x\\y'; printf '%s\n' "$a" '*'; echo two >&2; exit 3"#,
        job.confinement(),
        AMPLE,
    );
    local::start_under(NODGATE.as_ref(), &job.dir, &spec).unwrap();
    assert_eq!((job.ending(), job.output()), (Ending::Code(3), "x\\\\y\n*\ntwo".into()));
}
