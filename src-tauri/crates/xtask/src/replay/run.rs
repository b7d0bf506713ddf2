//! One run, as a new user would make it: start, consent, wait, approve.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::Value;

use super::scratch::{BRANCH, PLAN, Scratch};

/// The purposes, on the consent sheet, of the set-up and of the checks.
const PURPOSES: [&str; 2] = ["Installs what the project needs", "Checks each change"];

/// What the consent sheet said would be run.
#[derive(Default)]
pub struct Commands {
    pub in_order: Vec<String>,
    pub variables: BTreeMap<String, String>,
    pub needs_services: bool,
}

pub struct Outcome {
    pub commands: Commands,
    /// Why the commit did not land as it was.
    pub refusal: Option<String>,
}

/// The run's id once it has consent, or why there is no run.
pub fn start(scratch: &Scratch) -> Result<Result<(String, Commands), String>> {
    let started = scratch.nodgate(&["work", "all", "--plan", PLAN, "--no-discuss", "--detach"])?;
    let Some(run) = started["run"].as_str() else { return Ok(Err(text(&started["error"]["message"]))) };
    let mut commands = Commands::default();
    if let Some(consent) = scratch.nodgate(&["wait", run])?["consent"].as_str() {
        commands = commands_on(&scratch.nodgate(&["show", consent])?["body"]["sheet"]);
        scratch.nodgate(&["approve", consent])?;
    }
    Ok(Ok((run.to_owned(), commands)))
}

pub fn through_nodgate(scratch: &Scratch, commit: &str) -> Result<Outcome> {
    let (run, commands) = match start(scratch)? {
        Ok(started) => started,
        Err(refusal) => return Ok(Outcome { commands: Commands::default(), refusal: Some(refusal) }),
    };
    let run = run.as_str();
    let refusal = land(scratch, run)?;
    scratch.nodgate(&["cancel", run])?;
    scratch.nodgate(&["wait", run])?;
    if refusal.is_some() {
        return Ok(Outcome { commands, refusal });
    }
    let differing = scratch.git(&["diff", "--name-only", commit, BRANCH, "--", ".", &format!(":!{PLAN}")])?;
    Ok(Outcome {
        commands,
        refusal: (!differing.is_empty()).then(|| format!("landed without its edit to {differing}")),
    })
}

pub fn commands_on(sheet: &Value) -> Commands {
    let with_purpose =
        |purpose| items(&sheet["commands"]).filter(move |command| command["purpose"] == purpose);
    let environment = &sheet["environment"];
    Commands {
        in_order: PURPOSES
            .into_iter()
            .flat_map(with_purpose)
            .map(|command| text(&command["command"]))
            .collect(),
        variables: serde_json::from_value(environment["variables"].clone()).unwrap_or_default(),
        needs_services: items(&environment["services"]).next().is_some(),
    }
}

/// Approves the run's proposal if all its checks passed. Otherwise, says why nothing landed.
fn land(scratch: &Scratch, run: &str) -> Result<Option<String>> {
    let status = scratch.nodgate(&["wait", run])?;
    let inbox = scratch.nodgate(&["inbox"])?;
    let open: Vec<_> =
        items(&inbox["items"]).filter(|item| item["run"] == run && item["open"] == true).collect();
    let Some(item) = open.iter().find(|item| item["kind"] == "proposal") else {
        let failure = &status["tasks"][0]["failure"]["message"];
        let asked =
            open.iter().map(|item| format!("{}: {}", text(&item["title"]), text(&item["line"]))).next();
        let reason = failure.as_str().map(str::to_owned).or(asked);
        return Ok(Some(reason.unwrap_or_else(|| "nothing was offered".to_owned())));
    };
    let id = item["id"].as_str().context("read the proposal's id")?;
    let shown = scratch.nodgate(&["show", id])?;
    let checks = &shown["body"]["proposal"]["checks"];
    if items(checks).next().is_none() {
        return Ok(Some("offered with no check".to_owned()));
    }
    if let Some(check) = items(checks).find(|check| check["passed"] != true) {
        return Ok(Some(format!(
            "offered without passing `{}`: {}",
            text(&check["command"]),
            text(&check["remark"])
        )));
    }
    Ok(scratch.nodgate(&["approve", id])?["error"]["message"].as_str().map(str::to_owned))
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
