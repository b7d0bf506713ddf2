//! A scratch repository and Nodgate home, with `command` workers whose behaviour a test writes as shell
//! code. Every program runs with an empty environment but for `PATH`, a language, a time zone and
//! a scratch `HOME`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant, UNIX_EPOCH};

use nodgate_protocol::Home;
use nodgate_protocol::client::Client;
use nodgate_protocol::methods::Method;
use serde_json::Value;
use tempfile::TempDir;

use crate::job::write;

/// The builder's code runs first; unless it exits, a full report follows, with `$REPORT` as its findings
/// and `$MESSAGE` as its commit message. Likewise an approval. `$MORE` is further fields of either, each with its comma.
const WORKER: &str = r#"
cat > "$SIGNALS/prompt-$NODGATE_ROLE-$NODGATE_TASK-$NODGATE_ROUND"
echo "$NODGATE_ROLE $NODGATE_TASK $NODGATE_ROUND" >> "$SIGNALS/calls"
wait_for() { until [ -e "$SIGNALS/$1" ]; do sleep 0.02; done; }
. "$SIGNALS/$NODGATE_ROLE.sh"
if [ "$NODGATE_ROLE" = reviewer ]; then
  printf '%s\n' '{'"$MORE"'"schema_version": "review-result.v1", "verdict": "APPROVE", "gaps": []}'
  exit
fi
for rule in dry-violation-none plans-cc-markers-untouched all-declared-symbols-called \
  dod-items-verified-with-evidence no-existing-test-regression; do
  rules="$rules${rules:+,}{\"rule\": \"$rule\", \"verified\": true, \"evidence\": \"The tests pass.\"}"
done
echo "{$MORE\"schema_version\": \"worker-report.v1\", \"status\": \"completed\", \"summary\": \"Built.\", \"report\": \"$REPORT\", ${MESSAGE:+\"commit_message\": \"$MESSAGE\", }\"self_review\": [$rules]}"
"#;

/// A time zone in which the tests start at about noon, so that no day's budget starts afresh under one.
static AT_NOON: LazyLock<String> = LazyLock::new(|| {
    let hour = UNIX_EPOCH.elapsed().unwrap().as_secs() / 3600 % 24;
    format!("NOON{:+}", hour as i64 - 12)
});

/// The repository and Nodgate's data, below the folder that a project is made in.
pub const REPO: &str = "my café";
pub const DATA: &str = "home é/nodgate/data";

pub struct Project {
    _scratch: Option<TempDir>,
    pub repo: PathBuf,
    /// A folder that workers can read and write.
    pub signals: PathBuf,
    /// Added to the environment of `nodgate`, and so of its daemon.
    pub env: Vec<(String, String)>,
}

/// What a command printed with `--json`, and its exit code.
#[derive(Debug)]
pub struct Reply {
    pub code: i32,
    pub json: Value,
}

impl Reply {
    #[track_caller]
    pub fn of(output: Output) -> Self {
        let json =
            serde_json::from_slice(&output.stdout).unwrap_or_else(|cause| panic!("{cause}: {output:?}"));
        Self { code: output.status.code().unwrap(), json }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{:#}", self.json);
        self
    }

    /// The error's code and message.
    #[track_caller]
    pub fn error(&self) -> (&str, &str) {
        let error = &self.json["error"];
        assert!(error["hint"].is_string(), "no next step in {:#}", self.json);
        (error["code"].as_str().unwrap(), error["message"].as_str().unwrap())
    }

    /// A run as "waiting A:proposed B:pending".
    pub fn states(&self) -> String {
        let task =
            |task: &Value| format!(" {}:{}", task["id"].as_str().unwrap(), task["state"].as_str().unwrap());
        let tasks = self.json["tasks"].as_array().unwrap_or_else(|| panic!("{:#}", self.json));
        self.json["state"].as_str().unwrap().to_owned() + &tasks.iter().map(task).collect::<String>()
    }
}

/// A plan table for tasks given as `"1 2:1 3:1,2"`.
pub fn plan(tasks: &str) -> String {
    let row = |task: &str| {
        let (id, depends) = task.split_once(':').unwrap_or((task, "-"));
        format!("| {id} | Write note {id} | It exists | {depends} | cc:TODO |\n")
    };
    "# Plan\n\n| Task | Description | DoD | Depends | Status |\n|---|---|---|---|---|\n".to_owned()
        + &tasks.split(' ').map(row).collect::<String>()
}

/// Fails the test if `condition` does not come true in a generous while.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(120), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

impl Project {
    /// A committed plan and a check that passes. The builder writes `note-TASK.txt`; the reviewer approves.
    pub fn new(tasks: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let mut project = Self::within(scratch.path(), tasks);
        project._scratch = Some(scratch);
        project
    }

    /// The same, in a folder that the caller removes.
    pub fn within(root: &Path, tasks: &str) -> Self {
        let root = root.canonicalize().unwrap();
        let project =
            Self { repo: root.join(REPO), signals: root.join("signals"), env: Vec::new(), _scratch: None };
        for folder in [&project.repo, &project.signals, &project.home()] {
            fs::create_dir_all(folder).unwrap();
        }
        project.git("init --quiet --initial-branch=main");
        project.git("config user.name Tester");
        project.git("config user.email tester@example.com");
        project.commit(&[("Plans.md", &plan(tasks)), ("README.md", "A project.\n")]);
        project.check("true");
        project.builder("echo \"$NODGATE_TASK\" > \"note-$NODGATE_TASK.txt\"");
        project.reviewer("");
        project.user_config(&project.workers());
        project
    }

    pub fn home(&self) -> PathBuf {
        self.repo.with_file_name("home é")
    }

    pub fn nodgate_home(&self) -> PathBuf {
        self.home().join("nodgate")
    }

    /// The `[[workers]]` of the scripted builder and reviewer.
    pub fn workers(&self) -> String {
        self.worker("builder", "builder") + &self.worker("reviewer", "reviewer")
    }

    /// One more of them, which knows its id as `$WORKER`.
    pub fn worker(&self, id: &str, role: &str) -> String {
        format!(
            "[[workers]]\nid = '{id}'\nkind = 'command'\nprovider = '{role}-provider'\nroles = ['{role}']\n\
             allow_paths = [{0:?}]\nenv = {{ WORKER = '{id}', SIGNALS = {0:?} }}\n\
             command = ['sh', '-ec', '''{WORKER}''']\n",
            self.signals
        )
    }

    pub fn user_config(&self, text: &str) {
        write(self.nodgate_home().join("config.toml"), text);
    }

    /// `wait_for NAME` in the code blocks until the test calls `signal(NAME)`.
    pub fn builder(&self, code: &str) {
        write(self.signals.join("builder.sh"), code);
    }

    pub fn reviewer(&self, code: &str) {
        write(self.signals.join("reviewer.sh"), code);
    }

    pub fn signal(&self, name: &str) {
        write(self.signals.join(name), "");
    }

    /// Every agent turn so far, as "builder TASK ROUND".
    pub fn calls(&self) -> Vec<String> {
        fs::read_to_string(self.signals.join("calls"))
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    }

    #[track_caller]
    pub fn await_call(&self, call: &str) {
        eventually(call, || self.calls().iter().any(|made| made == call));
    }

    /// `turn` is like "builder-1-2".
    pub fn prompt(&self, turn: &str) -> String {
        fs::read_to_string(self.signals.join(format!("prompt-{turn}"))).unwrap()
    }

    pub fn check(&self, command: &str) {
        self.commit(&[(".agents/config.toml", &format!("[ci]\ncommand = '''{command}'''\n"))]);
    }

    pub fn write(&self, path: &str, content: &str) {
        write(self.repo.join(path), content);
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.repo.join(path)).unwrap()
    }

    pub fn commit(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, content)| self.write(path, content));
        let paths = files.iter().map(|file| file.0).collect::<Vec<_>>().join(" ");
        self.git(&format!("add --force -- {paths}"));
        self.git(&format!("commit --quiet --allow-empty --no-verify --message=Prepare -- {paths}"));
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.repo).stdin(Stdio::null());
        command
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.home())
            .env("LANGUAGE", "en")
            .env("TZ", &*AT_NOON)
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("NODGATE_HOME", self.nodgate_home()).envs(self.env.iter().cloned());
        command
    }

    /// Arguments are split at spaces.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        let output = self.command("git").args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "git {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    /// As a person would run it. Arguments are split at spaces.
    pub fn plain(&self, arguments: &str) -> Output {
        self.command(env!("CARGO_BIN_EXE_nodgate")).args(arguments.split(' ')).output().unwrap()
    }

    /// Starts a command, and leaves the waiting to the caller.
    pub fn in_background(&self, arguments: &str) -> Child {
        let mut command = self.command(env!("CARGO_BIN_EXE_nodgate"));
        command.args(arguments.split(' ')).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    #[track_caller]
    pub fn nodgate(&self, arguments: &str) -> Reply {
        Reply::of(self.plain(&format!("{arguments} --json")))
    }

    /// As the window would ask. The daemon must be running.
    pub fn call<M: Method>(&self, request: M) -> nodgate_protocol::Result<M::Reply> {
        self.client().call(request)
    }

    pub fn client(&self) -> Client {
        Client::new(Home::at(&self.nodgate_home()), || Ok(()))
    }

    /// Runs the whole plan with consent given, until it ends or waits.
    #[track_caller]
    pub fn work(&self) -> Reply {
        self.nodgate("work all --external-policy allow")
    }

    pub fn open_decisions(&self) -> Vec<Value> {
        let mut items =
            self.nodgate("inbox --unread-only").exits(0).json["items"].as_array().unwrap().clone();
        items.retain(|item| item["kind"] != "notice");
        items
    }

    /// The id of the open item about a task, or with "-" about none.
    #[track_caller]
    pub fn item(&self, task: &str) -> String {
        let items = self.open_decisions();
        let item = items.iter().find(|item| item["task"].as_str().unwrap_or("-") == task);
        item.unwrap_or_else(|| panic!("nothing open for {task} in {items:#?}"))["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    #[track_caller]
    pub fn approve(&self, task: &str) -> Reply {
        self.nodgate(&format!("approve {}", self.item(task)))
    }

    /// The detail of the open item about a task: its `sheet`, `proposal` or `failure`.
    #[track_caller]
    pub fn detail(&self, task: &str) -> Value {
        self.nodgate(&format!("show {}", self.item(task))).exits(0).json["body"].take()
    }

    /// Ends the daemon as a crash would.
    pub fn kill_daemon(&self) {
        let pid = self.nodgate("daemon status").json["pid"].to_string();
        assert!(Command::new("sh").args(["-c", "kill -KILL \"$0\"", &pid]).status().unwrap().success());
        eventually("the daemon ends", || self.nodgate("daemon status").json["pid"].is_null());
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if let Ok(status) = serde_json::from_slice::<Value>(&self.plain("status --json").stdout)
            && let (Some(run), Some("running")) = (status["run"].as_str(), status["state"].as_str())
        {
            self.plain(&format!("cancel {run}"));
        }
        self.plain("daemon stop");
        if std::thread::panicking() {
            let log = fs::read_to_string(self.nodgate_home().join("data/daemon.log")).unwrap_or_default();
            eprintln!("daemon log in {}:\n{log}", self.home().display());
        }
    }
}
