//! What a project's CI workflows run on a change, as evidence of its gates. They are read in the format of
//! GitHub Actions, which Forgejo and Gitea share.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::files::{Folder, members, strings};
use super::shell::{self, Call};

const FOLDERS: [&str; 3] = [".github/workflows", ".forgejo/workflows", ".gitea/workflows"];
const MOST_FILES: usize = 50;
/// A job or a workflow with one of these words in its name does something else than check a change.
const OTHER_PURPOSES: [&str; 9] =
    ["e2e", "deploy", "publish", "release", "autofix", "benchmark", "downstream", "codeql", "pages"];

/// An expression is read as one word: `$` and the name that it starts with.
static EXPRESSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{\{\s*([A-Za-z0-9_.-]*).*?\}\}").expect("the pattern is valid"));

#[derive(Default)]
pub struct Workflows {
    pub jobs: Vec<Job>,
}

pub struct Job {
    pub definition: Value,
    /// The variables that the workflow gives to all its jobs.
    pub workflow_env: Value,
    /// The definition as text, to search.
    text: String,
    /// Each call that must succeed, with the folder that it runs in.
    calls: Vec<(String, Call)>,
}

impl Workflows {
    pub fn read(root: &Folder) -> Self {
        let mut jobs = Vec::new();
        for path in FOLDERS.iter().filter(|path| root.has_folder(path)) {
            let folder = root.folder(path);
            let names = folder.file_names().filter(|name| name.ends_with(".yml") || name.ends_with(".yaml"));
            for name in names.filter(|name| !has_other_purpose(name)).take(MOST_FILES) {
                let workflow = folder.yaml(name);
                if runs_on_changes(&workflow["on"]) {
                    let gates =
                        members(&workflow["jobs"]).filter(|(id, job)| !has_other_purpose(id) && blocks(job));
                    jobs.extend(gates.map(|(_, job)| Job::new(&workflow, job)));
                }
            }
        }
        Self { jobs }
    }

    pub fn calls_in(&self, folder: &Folder) -> Vec<&Call> {
        self.jobs.iter().flat_map(|job| job.calls_in(folder)).collect()
    }

    /// Whether any job runs a command that can be read. One that only calls a workflow elsewhere does not.
    pub fn say_anything(&self) -> bool {
        self.jobs.iter().any(|job| !job.calls.is_empty())
    }

    pub fn mention(&self, word: &str) -> bool {
        self.jobs.iter().any(|job| job.mentions(word))
    }
}

impl Job {
    fn new(workflow: &Value, job: &Value) -> Self {
        let default_folder =
            [job, workflow].iter().find_map(|level| level["defaults"]["run"]["working-directory"].as_str());
        let mut calls = Vec::new();
        for step in steps(job).filter(|step| blocks(step)) {
            let mut folder =
                descend("", step["working-directory"].as_str().or(default_folder).unwrap_or_default());
            let script = EXPRESSION.replace_all(step["run"].as_str().unwrap_or_default(), "$$$1");
            for call in shell::calls(&script) {
                match call.words.as_slice() {
                    [cd, path] if cd == "cd" => folder = descend(&folder, path),
                    _ if call.may_fail => {}
                    _ => calls.push((folder.clone(), call)),
                }
            }
        }
        Self {
            text: format!("{job} {}", default_folder.unwrap_or_default()),
            definition: job.clone(),
            workflow_env: workflow["env"].clone(),
            calls,
        }
    }

    pub fn calls_in(&self, folder: &Folder) -> Vec<&Call> {
        self.calls.iter().filter(|(path, _)| *path == folder.path).map(|(_, call)| call).collect()
    }

    /// The last, and usually newest, of the values that a word such as `${{ matrix.driver }}` takes.
    pub fn matrix_value(&self, word: &str) -> Option<&str> {
        strings(&self.definition["strategy"]["matrix"][word.strip_prefix("$matrix.")?]).pop()
    }

    pub fn mentions(&self, word: &str) -> bool {
        mentions(&self.text.replace("\\n", " "), word)
    }
}

pub fn steps(job: &Value) -> impl Iterator<Item = &Value> {
    job["steps"].as_array().into_iter().flatten()
}

/// Whether `word` is in `text`, and not as a part of a longer name.
pub fn mentions(text: &str, word: &str) -> bool {
    let joins = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '-';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(joins) && !text[at + word.len()..].starts_with(joins))
}

fn has_other_purpose(name: &str) -> bool {
    let name = name.to_lowercase();
    let words: Vec<_> = name.split(|letter: char| !letter.is_alphanumeric()).collect();
    let also_tests =
        words.iter().any(|word| ["ci", "test", "tests"].contains(word)) && !words.contains(&"e2e");
    !also_tests && words.iter().any(|word| OTHER_PURPOSES.contains(word))
}

fn runs_on_changes(triggers: &Value) -> bool {
    let only_tags = !triggers["push"]["tags"].is_null() && triggers["push"]["branches"].is_null();
    let mut events = strings(triggers).into_iter().chain(members(triggers).map(|(event, _)| event));
    events.any(|event| {
        matches!(event, "pull_request" | "merge_group" | "workflow_call") || event == "push" && !only_tags
    })
}

fn blocks(job_or_step: &Value) -> bool {
    job_or_step["continue-on-error"] != true
}

/// The folder that `path` leads to from `folder`.
fn descend(folder: &str, path: &str) -> String {
    let mut parts: Vec<_> = folder.split('/').filter(|part| !part.is_empty()).collect();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ if part.contains("github.workspace") => parts.clear(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
