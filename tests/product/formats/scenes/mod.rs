//! Work that an earlier program left half done opens whole, and finishes.
//!
//! A scene is a folder. Its `steps.txt` drives the earlier program as far as the line `== upgrade ==`, and
//! today's from there on. The other files are what the earlier one stored. A step is one of:
//!
//! - `ARGUMENTS`: runs `nodgate`, which must succeed or wait for a person. `@r1/2` stands for the open
//!   decision on task 2 of run r1, `@r1/-` for the one on no task, and `@@r1/2` for the task's last proposal.
//! - `ARGUMENTS => STATES`: repeats it until the run and its tasks are in exactly these states.
//! - `ARGUMENTS => /POINTER TEXT`: repeats it until that part of its JSON holds the text.
//! - `$ CODE`, `$ CODE => WORDS`: the same for shell code, which has the functions of `functions.sh`.
//! - `await TEXT`: waits until the earlier program's database holds the text.
//! - `stored TEXT`: the same, and the saved database must still hold it.
//! - `keep ARGUMENTS`: saves the earlier program's JSON, all of which today's must give too.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, UNIX_EPOCH};

use regex::{Captures, Regex};
use rusqlite::Connection;
use serde_json::{Value, json};

use super::{SCRATCH, database, scratch};
use crate::job::write;
use crate::project::{Project, Reply};

const UPGRADE: &str = "== upgrade ==\n";
/// How long before the test a scene seems to have been saved, whatever the date.
const AGE: Duration = Duration::from_secs(3600);

macro_rules! scenes {
    ($($name:ident)*) => {$(
        mod $name {
            #[test]
            fn opens_whole_and_finishes() {
                super::Scene::new(stringify!($name), env!("CARGO_BIN_EXE_nodgate").into()).finish();
            }

            #[test]
            #[ignore = "saves the scene with the program that NODGATE_EARLIER names"]
            fn save() {
                super::Scene::new(stringify!($name), std::env::var("NODGATE_EARLIER").unwrap()).save();
            }
        }
    )*};
}

scenes!(proposals landing team pauses contracts contract_steps autonomous graphs background_jobs);

fn shared() -> PathBuf {
    super::folder().join("scenes")
}

fn read(file: impl AsRef<Path>) -> String {
    fs::read_to_string(&file).unwrap_or_else(|cause| panic!("{:?}: {cause}", file.as_ref()))
}

#[track_caller]
fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
}

/// Repeats `attempt` until it works, and else fails with its last complaint.
fn patiently<T>(step: &str, attempt: impl Fn() -> Result<T, String>) -> T {
    let began = Instant::now();

    loop {
        match attempt() {
            Ok(value) => return value,
            Err(seen) => assert!(began.elapsed().as_secs() < 90, "{step}\nbut saw: {seen}"),
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// Where `now` lacks something of `earlier`. It may have more fields, and more entries in a list.
fn loss(earlier: &Value, now: &Value) -> Option<String> {
    match (earlier, now) {
        (Value::Object(fields), Value::Object(_)) => {
            fields.iter().find_map(|(name, field)| Some(format!("/{name}{}", loss(field, &now[name])?)))
        }
        (Value::Array(entries), Value::Array(found)) => {
            let mut rest = found.iter();
            let lost = entries.iter().position(|entry| !rest.any(|other| loss(entry, other).is_none()))?;
            let detail = loss(&entries[lost], &now[lost]).unwrap_or(" is out of order".into());
            Some(format!("/{lost}{detail}"))
        }
        _ => (earlier != now).then(|| format!(" was {earlier}, and is {now}")),
    }
}

struct Scene {
    project: Project,
    folder: PathBuf,
    program: String,
}

impl Scene {
    fn new(name: &str, program: String) -> Self {
        let mut project = Project::new("1");
        project.env.push(("NODGATE".into(), program.clone()));
        project.env.push(("SCENES".into(), shared().to_str().unwrap().into()));
        // Where a check can see it from inside its sandbox.
        let scripted = project.home().join(".local/bin/scripted");
        crate::job::script(scripted, &read(shared().join("scripted.sh")));
        project.env.push(("NODGATE_CRASH_POINTS".into(), format!("{}/crash-points", scratch(&project))));
        Self { project, folder: shared().join(name), program }
    }

    /// Those before the upgrade, and those after it.
    fn steps(&self) -> [Vec<String>; 2] {
        let text = read(self.folder.join("steps.txt"));
        <[&str; 2]>::from(text.split_once(UPGRADE).unwrap()).map(|half| {
            half.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(Into::into).collect()
        })
    }

    fn save(&self) {
        let [steps, _] = self.steps();
        let mut kept = json!({});
        for step in &steps {
            match step.split_once(' ') {
                Some(("keep", arguments)) => kept[arguments] = self.nodgate(arguments).json,
                Some(("stored" | "await", text)) => patiently(step, || {
                    let sql = "SELECT task FROM tasks UNION ALL SELECT work FROM jobs UNION ALL SELECT head FROM runs
                               UNION ALL SELECT body FROM items UNION ALL SELECT workload FROM workloads";
                    let sql = format!("SELECT count(*) FROM ({sql}) WHERE instr(task, ?)");
                    let stored = Connection::open(database(&self.project)).unwrap();
                    let found: bool = stored.query_row(&sql, [text], |row| row.get(0)).unwrap();
                    found.then_some(()).ok_or("no such row".into())
                }),
                _ => self.take(step),
            }
        }
        let mut save = self.project.command("python3");
        save.args(["-X", "utf8"]).arg(shared().join("save.py"));
        succeed(save.arg(scratch(&self.project)).arg(&self.folder).arg(kept.to_string()));
    }

    fn finish(&self) {
        let [before, after] = self.steps();
        let rows = read(self.folder.join("rows.sql"));
        for text in before.iter().filter_map(|step| step.strip_prefix("stored ")) {
            assert!(rows.contains(text), "the scene does not hold {text}");
        }
        let readings = self.restore();
        assert!(!readings.is_empty() && !after.is_empty());
        let lost = readings.iter().filter_map(|(arguments, earlier)| {
            Some(format!("{arguments}: {}", loss(earlier, &self.nodgate(arguments).json)?))
        });
        let lost: Vec<_> = lost.collect();
        assert!(lost.is_empty(), "{}", lost.join("\n"));
        after.iter().for_each(|step| self.take(step));
    }

    /// Returns commands, each with JSON that it must give.
    fn restore(&self) -> Vec<(String, Value)> {
        let (project, root) = (&self.project, Path::new(scratch(&self.project)));
        let files = read(self.folder.join("files.json"));
        let saved_at = serde_json::from_str::<Value>(&files).unwrap()["saved_at"].as_i64().unwrap();
        let shift = (UNIX_EPOCH.elapsed().unwrap() - AGE).as_millis() as i64 - saved_at;
        let times = Regex::new(r"\b[12]\d{12}\b").unwrap();
        let moved = |text: &str| {
            let later = |time: &Captures| (time[0].parse::<i64>().unwrap() + shift).to_string();
            times.replace_all(text, later).replace(SCRATCH, scratch(project))
        };
        let saved: Value = serde_json::from_str(&moved(&files)).unwrap();
        let entries = |name: &str| saved[name].as_object().unwrap();

        fs::remove_dir_all(&project.repo).unwrap();
        for (path, text) in entries("files") {
            write(root.join(path), text.as_str().unwrap());
        }
        for (pack, path) in entries("packs") {
            let repository = root.join(path.as_str().unwrap());
            ["objects", "refs"].iter().for_each(|name| fs::create_dir_all(repository.join(name)).unwrap());
            let mut git = project.command("git");
            git.arg("--git-dir").arg(repository).arg("unpack-objects");
            succeed(git.stdin(fs::File::open(self.folder.join(pack)).unwrap()));
        }
        project.git("reset --quiet");

        fs::create_dir_all(database(project).parent().unwrap()).unwrap();
        let stored = Connection::open(database(project)).unwrap();
        let (schema, rows) = (read(shared().join("schema.sql")), read(self.folder.join("rows.sql")));
        stored.execute_batch(&format!("BEGIN; {schema} {} COMMIT;", moved(&rows))).unwrap();
        let mut query = stored.prepare(&read(shared().join("readings.sql"))).unwrap();
        let reading =
            |row: &rusqlite::Row| Ok((row.get(0)?, serde_json::from_str(&row.get::<_, String>(1)?).unwrap()));
        query.query_map([], reading).unwrap().map(Result::unwrap).chain(entries("kept").clone()).collect()
    }

    fn nodgate(&self, arguments: &str) -> Reply {
        let words = shlex::split(arguments).unwrap();
        Reply::of(self.project.command(&self.program).arg("--json").args(words).output().unwrap())
    }

    fn item(&self, name: &str) -> String {
        let (origin, task) = name.trim_start_matches('@').split_once('/').unwrap();
        let is_meant = |item: &&Value| {
            let is_decision = item["open"] == true && item["kind"] != "notice";
            let fits = if name.starts_with("@@") { item["kind"] == "proposal" } else { is_decision };
            fits && item["task"].as_str().unwrap_or("-") == task
        };
        patiently(name, || {
            let inbox = self.nodgate(&format!("inbox --from {origin}")).exits(0).json;
            let item = inbox["items"].as_array().unwrap().iter().find(is_meant);
            item.map(|item| item["id"].as_str().unwrap().into()).ok_or_else(|| inbox.to_string())
        })
    }

    fn shell(&self, code: &str) -> Command {
        let mut shell = self.project.command("sh");
        shell.args(["-ec", &format!(". \"$SCENES/functions.sh\"; {code}")]);
        shell
    }

    fn take(&self, step: &str) {
        let word = |word: &str| if word.starts_with('@') { self.item(word) } else { word.to_owned() };
        let step = &step.split(' ').map(word).collect::<Vec<_>>().join(" ");
        let Some((command, expected)) = step.split_once(" => ") else {
            if let Some(code) = step.strip_prefix("$ ") {
                return succeed(&mut self.shell(code));
            }
            let reply = self.nodgate(step);
            return assert!(matches!(reply.code, 0 | 3), "{step}\nbut saw: {}", reply.json);
        };
        patiently(step, || {
            if let Some(code) = command.strip_prefix("$ ") {
                let output = self.shell(code).output().unwrap();
                let printed = String::from_utf8_lossy(&output.stdout);
                let same = printed.split_whitespace().eq(expected.split_whitespace());
                return same.then_some(()).ok_or(format!("{output:?}"));
            }
            let reply = self.nodgate(command);
            if let Some((pointer, text)) = expected.split_once(' ').filter(|_| expected.starts_with('/')) {
                let part = reply.json.pointer(pointer).map(Value::to_string);
                let holds = part.as_ref().is_some_and(|part| part.contains(text));
                return holds.then_some(()).ok_or(part.unwrap_or_else(|| reply.json.to_string()));
            }
            let states = reply.states();
            (states == expected).then_some(()).ok_or(format!("{states}\n{}", reply.json))
        });
    }
}
