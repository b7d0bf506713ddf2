//! The project's commands, tried on its untouched branch, and what a trial asks of the person.

use nodgate_protocol::methods::TrialSuggest;
use nodgate_protocol::*;
use serde_json::json;

use crate::Session;
use crate::items::section;
use crate::reply::Reply;

pub fn suggest(session: &Session, item: ItemId) -> Result<Reply> {
    session.client.call(TrialSuggest { item: item.clone() })?;
    Ok(Reply::new(json!({"item": item}), t!("An agent was asked. Its answer comes to the Inbox.")))
}

/// A command's result, and where to read its output.
pub fn check_line(outcome: &str, check: &CheckResult) -> String {
    t!(
        "{result}: {command}, {seconds:.1} s (nodgate log {job})",
        result = outcome,
        command = check.command,
        seconds = check.duration_ms as f64 / 1000.0,
        job = check.job
    )
}

pub fn describe(trial: &Trial) -> String {
    let steps = (trial.setup.iter().map(|result| (t!("Set-up"), result)))
        .chain(trial.hooks.iter().map(|result| (t!("Commit hooks"), result)))
        .chain(trial.checks.iter().map(|result| (t!("Check"), result)));
    let mut lines: Vec<_> = steps
        .map(|(step, result)| {
            let red = result.failed() && trial.obstacle.is_none();
            let outcome = if red { text!("Red already on the branch") } else { result.outcome() };
            format!("{step}. {}", check_line(&outcome.to_string(), result))
        })
        .collect();
    if trial.running {
        lines.push(t!("Still running.").to_owned());
    }
    if let Some(obstacle) = &trial.obstacle {
        lines.push(t!("A command cannot start: {cause}", cause = obstacle.message));
        lines.extend(obstacle.hint.iter().map(ToString::to_string));
    }
    if lines.is_empty() {
        lines.push(t!("There are no commands to try.").to_owned());
    }
    section(t!("Tried on the untouched branch"), lines)
}

pub fn describe_failed(item: &Item, trial: &Trial) -> String {
    let ways = [
        t!("Mend it, then try again: nodgate approve {id}", id = item.id),
        t!("Have an agent find commands: nodgate suggest {id}", id = item.id),
        t!("Go on anyway: nodgate approve {id} --anyway", id = item.id),
        t!("Cancel the run: nodgate reject {id}", id = item.id),
    ];
    describe(trial) + &section(t!("What you can do"), ways.into_iter().filter(|_| item.open))
}

pub fn describe_suggestion(item: &Item, commands: &SuggestedCommands) -> String {
    let ways = [
        t!("Save them in the project's settings: nodgate approve {id}", id = item.id),
        t!("Do without them: nodgate reject {id}", id = item.id),
    ];
    [
        section(t!("Set-up"), commands.setup.clone()),
        section(t!("Check"), [commands.check.clone()]),
        section(&t!("Why, says {agent}", agent = commands.agent), [commands.reason.clone()]),
        describe(&commands.trial),
        section(t!("What you can do"), ways.into_iter().filter(|_| item.open)),
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn result(command: &str, passed: bool, remark: Option<CheckRemark>) -> CheckResult {
        CheckResult { command: command.to_owned(), passed, duration_ms: 1500, job: "r1-2".into(), remark }
    }

    #[test]
    fn a_check_that_fails_is_the_branchs_and_one_without_tests_is_neither_passed_nor_failed() {
        let checks = vec![result("lint", false, None), result("pytest", false, Some(CheckRemark::NoTests))];
        let trial = Trial { setup: Some(result("uv sync", true, None)), checks, ..Trial::default() };
        assert_eq!(
            describe(&trial).lines().skip(2).map(str::trim).collect::<Vec<_>>(),
            [
                "Set-up. Passed: uv sync, 1.5 s (nodgate log r1-2)",
                "Check. Red already on the branch: lint, 1.5 s (nodgate log r1-2)",
                "Check. Unchecked, since it ran no test: pytest, 1.5 s (nodgate log r1-2)",
            ]
        );
    }
}
