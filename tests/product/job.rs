//! Single jobs under the real supervisor and sandbox, with no daemon.

use std::cell::Cell;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nodgate_core::config::{Limits, WorkerConfig};
use nodgate_engine::agents::{self, Turn, TurnOutcome};
use nodgate_engine::process::sandbox::Confinement;
use nodgate_engine::process::{Exit, ProcessSpec, local};
use nodgate_protocol::Role;
use serde_json::{Value, json};

/// Names a copy of the program, for an account that cannot reach the build folder.
pub const PROGRAM: &str = "NODGATE_TEST_PROGRAM";

/// Long enough never to be met.
pub const AMPLE: Duration = Duration::from_secs(600);

pub fn nodgate() -> PathBuf {
    std::env::var_os(PROGRAM).map_or(env!("CARGO_BIN_EXE_nodgate").into(), PathBuf::from)
}

/// In one step, since a live daemon may be reading the file.
pub fn write(file: impl AsRef<Path>, content: &str) -> PathBuf {
    let file = file.as_ref();
    let target = file.canonicalize().unwrap_or(file.into());
    fs::create_dir_all(target.parent().unwrap()).unwrap();
    let draft = tempfile::NamedTempFile::new_in(target.parent().unwrap()).unwrap();
    fs::write(&draft, content).unwrap();
    let mode = target.metadata().map_or(0o644, |earlier| earlier.permissions().mode());
    fs::set_permissions(&draft, fs::Permissions::from_mode(mode)).unwrap();
    draft.persist(target).unwrap();
    file.into()
}

pub fn script(file: impl AsRef<Path>, body: &str) -> PathBuf {
    let file = write(file, &format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
    file
}

pub const NO_FILES: [PathBuf; 0] = [];

/// The files under `folder` that contain `needle`.
pub fn files_holding(folder: &Path, needle: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let kind = entry.file_type().unwrap();
        if kind.is_dir() {
            found.extend(files_holding(&entry.path(), needle));
        } else if kind.is_file() && String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).contains(needle)
        {
            found.push(entry.path());
        }
    }
    found
}

/// A workspace and a place for jobs, under a name with a space and an accent.
pub struct Bench {
    scratch: tempfile::TempDir,
    jobs: Cell<u32>,
    pub workspace: PathBuf,
    schema: Value,
}

impl Bench {
    pub fn new() -> Self {
        let scratch = tempfile::Builder::new().prefix("a bénch ").tempdir().unwrap();
        let workspace = scratch.path().join("data/workspace");
        fs::create_dir_all(&workspace).unwrap();
        let schema = json!({
            "type": "object",
            "properties": {"summary": {"type": "string"}},
            "required": ["summary"],
            "additionalProperties": false,
        });
        Self { scratch, jobs: Cell::new(0), workspace, schema }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.scratch.path().join(relative)
    }

    pub fn confinement(&self) -> Confinement {
        let hide = vec![self.path("data")];
        Confinement { workspace: self.workspace.clone(), writable: true, hide, ..Confinement::default() }
    }

    pub fn shell(&self, command: &str) -> ProcessSpec {
        ProcessSpec::shell(command, self.confinement(), AMPLE)
    }

    /// A job that has not started.
    pub fn job(&self) -> Job {
        Job { dir: self.path(&format!("data/jobs/{}", self.jobs.replace(self.jobs.get() + 1))) }
    }

    pub fn start(&self, spec: &ProcessSpec) -> Job {
        let job = self.job();
        job.start(spec);
        job
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn output(&self, command: &str, confinement: Confinement) -> String {
        let job = self.start(&ProcessSpec::shell(command, confinement, AMPLE));
        assert!(job.exit().succeeded(), "{:?}: {}", job.exit().ending, job.output());
        job.output()
    }

    /// Runs a builder's first turn, as changed by `adjust`.
    pub fn turn<'a>(
        &'a self,
        worker: &'a WorkerConfig,
        adjust: impl FnOnce(&mut Turn<'a>),
    ) -> (TurnOutcome, Job) {
        let state = self.path("data/state");
        let mut turn = Turn {
            placement: None,
            worker,
            role: Role::Builder,
            task: "1.1",
            round: 1,
            prompt: "Do the task.".into(),
            schema: &self.schema,
            session: None,
            workspace: &self.workspace,
            state: Path::new(""),
            checks: &[],
            home: None,
            read: Vec::new(),
            hosts: Vec::new(),
            environment: Default::default(),
            hide: vec![self.path("data")],
            limits: Limits { agent_seconds: 240, ..Limits::default() },
            tuning: Default::default(),
            instructions: Default::default(),
        };
        adjust(&mut turn);
        let job =
            self.start(&agents::process_spec_under(&nodgate(), Turn { state: &state, ..turn }).unwrap());
        (agents::outcome(worker, &job.exit()), job)
    }
}

pub struct Job {
    pub dir: PathBuf,
}

impl Job {
    pub fn start(&self, spec: &ProcessSpec) {
        local::start_under(&nodgate(), &self.dir, spec).unwrap();
    }

    pub fn exit(&self) -> Exit {
        local::wait(&self.dir).unwrap().expect("the job was interrupted")
    }

    pub fn output(&self) -> String {
        local::tail(&self.dir, 1 << 20).unwrap()
    }

    /// Blocks until the job prints `line`.
    #[track_caller]
    pub fn await_line(&self, line: &str) {
        let mut offset = 0;
        loop {
            let page = local::transcript(&self.dir, offset, true).unwrap();
            if page.entries.iter().any(|entry| entry.text == line) {
                return;
            }
            assert!(!page.ended, "it never printed {line:?}: {}", self.output());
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
