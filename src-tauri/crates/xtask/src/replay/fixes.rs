//! Replays a repository's last bug fixes that came with tests, and counts how often those are shown to fail before.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::run::{items, start, text};
use super::scratch::Scratch;

const CODE: [&str; 8] = [".py", ".js", ".mjs", ".ts", ".tsx", ".rs", ".go", ".java"];

pub fn count(scratch: &Scratch, last: usize) -> Result<()> {
    let mut fixes = Vec::new();
    for line in scratch.git(&["log", "--no-merges", "--min-parents=1", "--format=%H %s"])?.lines() {
        let (commit, subject) = line.split_once(' ').unwrap_or_default();
        if fixes.len() < last
            && subject.to_lowercase().starts_with("fix")
            && has_code_and_tests(scratch, commit)?
        {
            fixes.push(commit.to_owned());
        }
    }
    ensure!(!fixes.is_empty(), "no commit's subject begins with \"fix\" and changes both code and tests");
    let mut counts = BTreeMap::<_, u32>::new();
    for commit in &fixes {
        scratch.prepare(commit, false)?;
        let (outcome, detail) = replay(scratch)?;
        println!("{commit:.8} {outcome}: {detail:.200}");
        *counts.entry(outcome).or_default() += 1;
    }
    let counts: Vec<_> = counts.iter().map(|(outcome, count)| format!("{count} {outcome}")).collect();
    println!("Of {} fixes: {}", fixes.len(), counts.join("; "));
    Ok(())
}

fn has_code_and_tests(scratch: &Scratch, commit: &str) -> Result<bool> {
    let paths = scratch.git(&["diff-tree", "-r", "--name-only", "--no-commit-id", commit])?;
    let code = || paths.lines().filter(|path| CODE.iter().any(|ending| path.ends_with(ending)));
    Ok(code().any(|path| path.contains("test")) && code().any(|path| !path.contains("test")))
}

fn replay(scratch: &Scratch) -> Result<(&'static str, String)> {
    let run = match start(scratch)? {
        Ok((run, _)) => run,
        Err(refusal) => return Ok(("not offered", refusal)),
    };
    let failure = scratch.nodgate(&["wait", &run])?["tasks"][0]["failure"].take();
    if failure["code"] == "already_failing" {
        scratch.nodgate(&["waive", &run, "1", "The branch is red already"])?;
    }
    let inbox = scratch.nodgate(&["inbox"])?;
    let open: Vec<_> =
        items(&inbox["items"]).filter(|item| item["run"] == *run && item["open"] == true).collect();
    let outcome = match open.iter().find(|item| item["kind"] == "proposal") {
        Some(item) => judge(&scratch.nodgate(&["show", &text(&item["id"])])?["body"]["proposal"]["proof"]),
        None => ("not offered", open.first().map(|item| text(&item["line"])).unwrap_or_default()),
    };
    // A proposal outlasts its run's cancelling, and would keep the task from the next run.
    for item in open.iter().filter(|item| item["kind"] == "proposal") {
        scratch.nodgate(&["reject", &text(&item["id"])])?;
    }
    scratch.nodgate(&["cancel", &run])?;
    scratch.nodgate(&["wait", &run])?;
    Ok(outcome)
}

fn judge(proof: &Value) -> (&'static str, String) {
    let proving =
        || items(&proof["tests"]).filter(|test| test["before"] == "failed" && test["after"] == "passed");
    if let Some(test) = proving().find(|test| test["unreached"] == false) {
        ("failed before", text(&test["name"]))
    } else if let Some(test) = proving().next() {
        ("could not run before", text(&test["name"]))
    } else if let Some(test) = items(&proof["tests"]).next() {
        (
            "not shown to fail before",
            format!("{}: {}, {}", text(&test["name"]), test["before"], test["after"]),
        )
    } else {
        ("no test named", text(&proof["tests_note"]))
    }
}
