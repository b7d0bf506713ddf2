//! What holds whenever Nodgate rests: the branch, the plan, the runs and the Inbox tell the same story, and all that
//! the person typed is still there. Task N is on a branch when one of the lists there has the line `task-N`.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::insist;
use crate::project::Project;

pub const PLAN: &str = "Plans.md";
pub const LISTS: [&str; 2] = ["list-0.txt", "list-1.txt"];

/// The marks follow a switch of branch once it has been noticed.
const PATIENCE: Duration = Duration::from_secs(15);

pub struct Typed {
    pub file: &'static str,
    pub text: String,
}

type Tasks = BTreeSet<String>;

/// The status of every run.
pub fn runs(project: &Project) -> Vec<Value> {
    let statuses = (1..).map(|number| insist(project, &format!("status r{number}")).json);
    statuses.take_while(|status| status["run"].is_string()).collect()
}

fn ids<'a>(tasks: impl IntoIterator<Item = &'a Value>, field: &str, values: &[&str]) -> Tasks {
    let wanted = tasks.into_iter().filter(|task| values.contains(&task[field].as_str().unwrap()));
    wanted.map(|task| task["id"].as_str().unwrap().to_owned()).collect()
}

fn built_in(lists: &str) -> Tasks {
    lists.lines().filter_map(|line| Some(line.strip_prefix("task-")?.to_owned())).collect()
}

fn built_on(project: &Project, branch: &str) -> Tasks {
    built_in(&project.git(&format!("show {branch}:{} {branch}:{}", LISTS[0], LISTS[1])))
}

fn same(what: &str, found: &Tasks, expected: &Tasks) -> Result<(), String> {
    if found == expected { Ok(()) } else { Err(format!("{what}: {found:?}, and not {expected:?}")) }
}

fn compare(project: &Project) -> Result<(), String> {
    let runs = runs(project);
    let tasks = || runs.iter().flat_map(|run| run["tasks"].as_array().unwrap());
    let on_main = built_on(project, "main");
    same("done in a run", &ids(tasks(), "state", &["done"]), &on_main)?;
    same("on the other branch", &built_on(project, "side"), &Tasks::new())?;

    let offered = project.open_decisions().into_iter().filter(|item| item["kind"] == "proposal");
    let offered = offered.map(|item| item["task"].as_str().unwrap().to_owned()).collect();
    same("offered in the Inbox", &offered, &ids(tasks(), "state", &["proposed"]))?;

    let is_on_main = project.git("branch --show-current") == "main";
    let checked_out = if is_on_main { on_main } else { Tasks::new() };
    same("in the files", &built_in(&LISTS.map(|list| project.read(list)).concat()), &checked_out)?;
    let staged = project.git("diff --cached --name-only").lines().map(str::to_owned).collect();
    same("staged", &staged, &Tasks::new())?;

    let plan = project.nodgate("plan show").exits(0).json["tasks"].take();
    let marked = |status| ids(plan.as_array().unwrap(), "status", &[status]);
    same("done in the plan", &marked("done"), &checked_out)?;
    let under_way = ids(tasks(), "state", &["working", "checking", "reviewing", "proposed", "landing"]);
    same("in progress in the plan alone", &(&marked("wip") - &under_way), &Tasks::new())
}

#[track_caller]
pub fn assert_holds(project: &Project, typed: &[Typed]) {
    let began = Instant::now();
    while let Err(difference) = compare(project) {
        let history = || {
            project.shell("git log --all --graph --format='%h %d %s' -20; git status --short; cat Plans.md")
        };
        assert!(began.elapsed() < PATIENCE, "{difference}\n{}\n{:?}", history(), project.listed("", "line"));
        std::thread::sleep(Duration::from_millis(100));
    }
    for file in typed.iter().map(|typed| typed.file).collect::<BTreeSet<_>>() {
        let versions = project.read(file) + &project.git(&format!("show main:{file} side:{file}"));
        for Typed { text, .. } in typed.iter().filter(|typed| typed.file == file) {
            assert!(versions.contains(text), "{text} is gone from {file}");
        }
    }
}
