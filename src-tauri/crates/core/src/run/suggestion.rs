//! Commands that an agent proposes, for a project that has no check or whose commands cannot start. They are
//! tried on the agents' view before the person sees them, and count only after a yes.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::decisions::stale;
use super::step::Step;
use super::{Body, Briefing, Outcome, Purpose, Run, Suite, TaskSpec, TrialJob, Turn, Work};
use crate::answers;
use crate::plan::Assigned;

/// The first answer, and one that has heard how that went.
const TURNS: u32 = 2;

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(super) struct Suggestion {
    pub job: Option<JobId>,
    turns: u32,
    /// The agent's name, and then what it has answered, while that is tried.
    agent: String,
    draft: Option<SuggestedCommands>,
    /// The open item that offers them.
    pub item: Option<ItemId>,
}

impl Run {
    /// Any agent that may read the project will do.
    fn suggester(&self) -> Option<(&Worker, Role)> {
        let first = |role| Some((*self.head.setup.team.candidates(role, None).first()?, role));
        [Role::Advisor, Role::Planner, Role::Reviewer, Role::Builder].into_iter().find_map(first)
    }
}

impl Step<'_> {
    /// For a project with no check, this goes on beside the first builders.
    pub(super) fn advance_suggestion(&mut self) {
        let head = &self.run.head;
        let builds =
            |task: &super::Task| task.is_with_agents() && !task.spec.report_only && task.spec.terms.is_none();
        if head.cancelled {
            self.out.kill.extend(self.run.head.suggestion.job.take());
        } else if head.setup.wants_suggestion
            && head.suggestion.turns == 0
            && self.run.tasks.iter().any(builds)
        {
            self.ask_for_commands(None);
        }
    }

    /// The person asks for it, about the item of a trial that failed.
    pub(super) fn suggest_commands(&mut self, item: &ItemId) -> Result<()> {
        let head = &self.run.head;
        if head.trial.item.as_ref() != Some(item) || head.grant.is_none() {
            return Err(stale());
        }
        if head.suggestion.job.is_none() {
            let tried = head.setup.install.iter().chain(&head.setup.checks).cloned();
            let failure = account(tried, head.trial.result.as_ref());
            self.close_suggestion(t!("Replaced by a newer one"));
            self.run.head.suggestion.turns = 0;
            self.ask_for_commands(Some(failure));
        }
        Ok(())
    }

    fn ask_for_commands(&mut self, failure: Option<String>) {
        let (Some(grant), Some((worker, role))) = (self.run.head.grant.clone(), self.run.suggester()) else {
            return;
        };
        let title = t!("Find out how to check the project").to_owned();
        let turn = Turn {
            role,
            round: self.run.head.suggestion.turns + 1,
            task: TaskSpec {
                plan: Assigned { id: "commands".into(), title, ..Assigned::default() },
                ..TaskSpec::default()
            },
            parents: Vec::new(),
            revision: None,
            briefing: Briefing::default(),
            ..self.run.turn((0, 0), Purpose::SuggestCommands { failure }, (grant, &worker.id), self.now)
        };
        let agent = worker.name.clone();
        self.announce(Tone::Plain, &t!("{agent} is looking for commands that check this project."));
        let job = Some(self.start(Work::Turn(Box::new(turn))));
        let turns = self.run.head.suggestion.turns + 1;
        self.run.head.suggestion = Suggestion { job, turns, agent, ..Suggestion::default() };
    }

    pub(super) fn suggestion_over(&mut self, outcome: Outcome) {
        match (outcome, self.run.head.suggestion.draft.take()) {
            (Outcome::Answered { answer, .. }, _) => self.try_suggestion(&answer),
            (Outcome::Tried(trial), Some(draft)) => {
                self.offer_suggestion(SuggestedCommands { trial: *trial, ..draft })
            }
            _ => self.no_suggestion(),
        }
    }

    fn try_suggestion(&mut self, answer: &Value) {
        let (Some(check), Some(grant)) = (answers::text(&answer["check"]), self.run.head.grant.clone())
        else {
            return self.no_suggestion();
        };
        let setup = answers::text(&answer["setup"]);
        let suite = Suite {
            grant,
            commands: vec![check.clone()],
            network: false,
            install: setup.clone(),
            demands: Vec::new(),
        };
        let job = self.start(Work::Trial(TrialJob { suite, hook_message: None, suggested: true }));
        let suggestion = &mut self.run.head.suggestion;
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

    fn offer_suggestion(&mut self, commands: SuggestedCommands) {
        let trial = &commands.trial;
        let ran_tests = trial.obstacle.is_none() && trial.checks.iter().all(|check| check.remark.is_none());
        if !ran_tests && self.run.head.suggestion.turns < TURNS {
            let tried = commands.setup.iter().chain([&commands.check]).cloned();
            return self.ask_for_commands(Some(account(tried, Some(trial))));
        }
        if !ran_tests {
            return self.no_suggestion();
        }
        let title = t!("Check this project's changes with these commands?");
        self.announce(Tone::NeedsYou, title);
        let line = commands.check.clone();
        let item =
            self.open("commands.proposed", None, title.to_owned(), line, Body::Commands(Box::new(commands)));
        self.run.head.suggestion.item = Some(item);
    }

    fn no_suggestion(&mut self) {
        let text = t!("{agent} found no commands that work.", agent = self.run.head.suggestion.agent);
        self.announce(Tone::Plain, &text);
        // The person asked, and waits for an answer.
        if self.run.head.trial.item.is_some() {
            self.notify("commands.not_found", t!("No commands were found"), text);
        }
    }

    /// `grant` is the run's, widened to these commands.
    pub(super) fn use_commands(&mut self, item: &ItemId, grant: Option<GrantId>) -> Result<()> {
        if self.run.head.suggestion.item.as_ref() != Some(item) {
            return Err(stale());
        }
        self.close_suggestion(t!("Saved in the project's settings"));
        self.run.head.grant = grant;
        Ok(())
    }

    pub(super) fn close_suggestion(&mut self, line: &str) {
        if let Some(item) = self.run.head.suggestion.item.take() {
            self.close(item, line);
        }
    }
}

/// What was tried and what came of it, for the agent.
fn account(commands: impl Iterator<Item = String>, trial: Option<&Trial>) -> String {
    let obstacle = trial.and_then(|trial| trial.obstacle.as_ref());
    let outcome = obstacle.map_or("The check ran no test.", |obstacle| &obstacle.message);
    commands.map(|command| format!("$ {command}\n")).collect::<String>() + outcome
}
