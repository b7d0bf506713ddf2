//! Commands that an agent proposes, for a project that has no check or whose commands cannot start. They are
//! tried on the agents' view before the person sees them, and count only after a yes.

use nodgate_protocol::*;
use serde_json::Value;

use super::items::stale;
use super::step::Step;
use super::{
    Briefing, Effect, Outcome, Purpose, Run, Suite, Task, TaskSpec, TrialJob, Turn, briefing, items,
};
use crate::answers;
use crate::inbox::Body;
use crate::plan::Assigned;

/// The first answer, and one that has heard how that went.
const TURNS: u32 = 2;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Suggestion {
    pub job: Option<JobId>,
    pub(crate) turns: u32,
    /// The agent's name, and then what it has answered, while that is tried.
    pub(crate) agent: String,
    pub(crate) draft: Option<SuggestedCommands>,
    /// The open item that offers them.
    pub item: Option<ItemId>,
}

/// Any agent that may read the project will do.
fn suggester(run: &Run) -> Option<(&Worker, Role)> {
    let first = |role| Some((*run.header.setup.team.candidates(role, None).first()?, role));
    [Role::Advisor, Role::Planner, Role::Reviewer, Role::Builder].into_iter().find_map(first)
}

/// For a project with no check, this goes on beside the first builders.
pub fn advance(step: &mut Step) {
    let header = &step.run.header;
    let builds =
        |task: &Task| task.is_with_agents() && !task.spec.report_only && task.spec.verifiers().is_none();
    if header.cancelled {
        step.out.kill.extend(step.run.header.suggestion.job.take());
    } else if header.setup.wants_suggestion && header.suggestion.turns == 0 && step.run.any_awake(builds) {
        ask_for_commands(step, None);
    }
}

/// The person asks for it, about the item of a trial that failed.
pub fn request(step: &mut Step, item: &ItemId) -> Result<()> {
    let header = &step.run.header;
    if header.trial.item.as_ref() != Some(item) || header.grant.is_none() {
        return Err(stale());
    }
    if header.suggestion.job.is_none() {
        let tried = header.setup.install.iter().chain(&header.setup.checks).cloned();
        let failure = describe_try(tried, header.trial.result.as_ref());
        close(step, text!("Replaced by a newer one"));
        step.run.header.suggestion.turns = 0;
        ask_for_commands(step, Some(failure));
    }
    Ok(())
}

fn ask_for_commands(step: &mut Step, failure: Option<String>) {
    let (Some(grant), Some((worker, role))) = (step.run.header.grant.clone(), suggester(step.run)) else {
        return;
    };
    let title = "Find out how to check the project".to_owned();
    let turn = Turn {
        role,
        round: step.run.header.suggestion.turns + 1,
        task: TaskSpec {
            plan: Assigned { id: "commands".into(), title, ..Assigned::default() },
            ..TaskSpec::default()
        },
        parents: Vec::new(),
        revision: None,
        briefing: Briefing::default(),
        ..briefing::turn(
            step.run,
            0.into(),
            0.into(),
            Purpose::SuggestCommands { failure },
            grant,
            &worker.id,
            step.now,
        )
    };
    let agent = worker.name.clone();
    step.announce(Tone::Plain, text!("{agent} is looking for commands that check this project."));
    let job = Some(step.start(Effect::Turn(Box::new(turn))));
    let turns = step.run.header.suggestion.turns + 1;
    step.run.header.suggestion = Suggestion { job, turns, agent, ..Suggestion::default() };
}

pub fn finish(step: &mut Step, outcome: Outcome) {
    match (outcome, step.run.header.suggestion.draft.take()) {
        (Outcome::Answered { answer, .. }, _) => try_suggestion(step, &answer),
        (Outcome::Tried(trial), Some(draft)) => offer(step, SuggestedCommands { trial: *trial, ..draft }),
        _ => no_suggestion(step),
    }
}

fn try_suggestion(step: &mut Step, answer: &Value) {
    let (Some(check), Some(grant)) = (answers::text(&answer["check"]), step.run.header.grant.clone()) else {
        return no_suggestion(step);
    };
    let setup = answers::text(&answer["setup"]);
    let suite = Suite {
        grant,
        commands: vec![check.clone()],
        network: false,
        install: setup.clone(),
        demands: Vec::new(),
    };
    let job = step.start(Effect::Trial(TrialJob { suite, hook_message: None, suggested: true }));
    let suggestion = &mut step.run.header.suggestion;
    let reason = answers::text(&answer["reason"]).unwrap_or_default();
    suggestion.job = Some(job);
    suggestion.draft = Some(SuggestedCommands {
        agent: suggestion.agent.clone(),
        setup,
        check,
        reason,
        trial: Trial::default(),
    });
}

fn offer(step: &mut Step, commands: SuggestedCommands) {
    let trial = &commands.trial;
    let ran_tests = trial.obstacle.is_none() && trial.checks.iter().all(|check| check.remark.is_none());
    if !ran_tests && step.run.header.suggestion.turns < TURNS {
        let tried = commands.setup.iter().chain([&commands.check]).cloned();
        return ask_for_commands(step, Some(describe_try(tried, Some(trial))));
    }
    if !ran_tests {
        return no_suggestion(step);
    }
    let title = text!("Check this project's changes with these commands?");
    step.announce(Tone::NeedsYou, &title);
    let line = commands.check.clone();
    let item =
        items::open(step, ItemType::CommandsProposed, None, title, line, Body::Commands(Box::new(commands)));
    step.run.header.suggestion.item = Some(item);
}

fn no_suggestion(step: &mut Step) {
    let text = text!("{agent} found no commands that work.", agent = step.run.header.suggestion.agent);
    step.announce(Tone::Plain, &text);
    // The person asked, and waits for an answer.
    if step.run.header.trial.item.is_some() {
        items::notify(step, ItemType::CommandsNotFound, text!("No commands were found"), text);
    }
}

/// `grant` is the run's, widened to these commands.
pub fn accept(step: &mut Step, item: &ItemId, grant: Option<GrantId>) -> Result<()> {
    if step.run.header.suggestion.item.as_ref() != Some(item) {
        return Err(stale());
    }
    close(step, text!("Saved in the project's settings"));
    step.run.header.grant = grant;
    Ok(())
}

pub fn close(step: &mut Step, line: Text) {
    if let Some(item) = step.run.header.suggestion.item.take() {
        items::close(step, item, line);
    }
}

/// What was tried and what came of it, for the agent.
fn describe_try(commands: impl Iterator<Item = String>, trial: Option<&Trial>) -> String {
    let obstacle = trial.and_then(|trial| trial.obstacle.as_ref());
    let outcome = obstacle.map_or("The check ran no test.".into(), |obstacle| obstacle.message.english());
    commands.map(|command| format!("$ {command}\n")).collect::<String>() + &outcome
}
