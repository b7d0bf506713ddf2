//! How tasks are done, as data: a task's kind, the gates that its work must pass, what a failure costs, and where
//! the result goes.

use std::collections::BTreeMap;

use nodgate_protocol::*;

use super::casting::Casting;
use super::commands::opening::offers_choices;
use super::gates::{Gate, MonitorGate, ReviewGate};
use super::{Origin, TaskSpec};
use crate::config::{About, Autonomous};
use crate::team::{Pass, RoleNeed};
use crate::verification::Verifiers;

const MOST_PARALLEL: u32 = 64;

/// What a mode asks of a whole run.
#[derive(Debug, Clone, PartialEq)]
pub struct Policy {
    /// For lists of runs and the files that a mode keeps. The run's machine never reads it.
    pub mode: Mode,
    /// That of each task that has none of its own.
    pub pipeline: Pipeline,
    /// The opening questions are asked with the first consent sheet.
    pub questions: bool,
    /// Each task gets a sprint contract, whose cap takes the place of the retry rule's.
    pub sprints: bool,
    /// Each task keeps the results of all its rounds, and not only of the latest.
    pub keeps_history: bool,
    /// Tasks in the hands of agents at once.
    pub parallel: u32,
    pub approve: Approval,
    /// New tasks pause while this many proposals wait for the person.
    pub open_proposals: u32,
    /// Which workers and models the project's settings prefer.
    pub casting: Option<Casting>,
    /// What agents are told of the project.
    pub about: Option<About>,
    /// The `HARNESS_` settings of whoever started the run.
    pub environment: BTreeMap<String, String>,
}

impl Policy {
    pub fn new(mode: Mode, pipeline: Pipeline) -> Self {
        Self {
            mode,
            pipeline,
            questions: false,
            sprints: false,
            keeps_history: false,
            parallel: 4,
            approve: Approval::Ask,
            open_proposals: 10,
            casting: None,
            about: None,
            environment: BTreeMap::new(),
        }
    }

    /// With what the person asked for when they started the run.
    pub fn with_options(self, options: &RunOptions) -> Result<Self> {
        let parallel = options.parallel.unwrap_or(self.parallel);
        if !(1..=MOST_PARALLEL).contains(&parallel) {
            let error =
                Error::new(ErrorCode::BadUsage, text!("From 1 to {MOST_PARALLEL} tasks can run at once."));
            return Err(error.hint(text!("Choose a number in that range.")));
        }
        let questions =
            self.questions && !options.no_discuss && options.external_policy != ExternalPolicy::Allow;
        Ok(Self { approve: options.approve, questions, parallel, ..self })
    }

    /// For a run whose runners have this many slots. A mode that takes one task at a time still does.
    pub fn with_slots(self, slots: u32, options: &RunOptions) -> Self {
        let is_free = options.parallel.is_none() && self.parallel > 1;
        Self {
            parallel: if is_free { slots.clamp(self.parallel, MOST_PARALLEL) } else { self.parallel },
            ..self
        }
    }

    /// Whether the opening questions are asked even if consent need not be.
    pub fn must_discuss(&self, origin: &Origin, tasks: &[TaskSpec]) -> bool {
        self.questions && offers_choices(tasks, origin.options.tasks.is_some())
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mode {
    Team,
    Contract,
    Graph,
    Conversation,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Pipeline {
    pub kind: TaskKind,
    /// With it, a planner writes a contract before the first build.
    pub planning: Option<Planning>,
    /// In the order in which work passes them.
    pub gates: Vec<Gate>,
    pub retry: RetryRule,
    pub on_doubt: OnDoubt,
    pub delivery: Delivery,
}

#[derive(Debug, Clone, PartialEq)]
pub enum TaskKind {
    /// A builder makes a change or a report, or mends work that was given.
    Build,
    /// Given work gets its verdict as it is. With `fixes`, a builder then makes the small fixes that reviewers found.
    Judge { fixes: bool },
    /// It ends with its agreed contract.
    Plan,
    /// The person is asked, and their reply is its report.
    Ask { question: String },
    /// The work of the tasks that it depends on, its parts, becomes one change.
    Integrate,
    /// It picks the run's other tasks, one at a time.
    Strategise(Autonomy),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Autonomy {
    pub limits: Autonomous,
    /// The number of the first task that the strategist picks.
    pub first: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Planning {
    /// A reviewer reads the contract adversarially.
    pub challenges: bool,
    /// The person accepts the contract, and is offered a larger wish as tasks for the plan.
    pub confirms: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RetryRule {
    /// Revisions that may be turned down before the task is blocked, the first included.
    pub attempts: u32,
    /// Turns that may crash, hang or change nothing. Without it, each counts as an attempt.
    pub crashes: Option<u32>,
    /// A failed attempt is rolled back, and the next goes to another builder. Otherwise the builder mends it.
    pub starts_over: bool,
    /// How often the task may have the advisor.
    pub consults: u32,
}

/// What becomes of work that failed no gate, when a gate could not tell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OnDoubt {
    /// The task is blocked with the gate's own reason.
    Block,
    /// The attempt has failed, with no retry.
    Fail,
    /// The person is asked whether to accept it unverified.
    Ask,
    /// It is proposed with the doubt beside it, and never lands by itself.
    Propose,
}

/// Where work goes that has passed its gates.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Delivery {
    /// To the person, as a proposal.
    Propose,
    /// To the task that integrates it.
    Combine,
    /// Nowhere. It is kept for a later run that evaluates it.
    Keep,
}

impl Pipeline {
    /// Whether a builder can be given the task.
    pub fn builds(&self) -> bool {
        matches!(self.kind, TaskKind::Build | TaskKind::Judge { fixes: true })
    }

    /// Whether a builder's work can reach the branch.
    pub fn lands(&self) -> bool {
        self.builds() && self.delivery != Delivery::Keep
    }

    pub fn review(&self) -> Option<&ReviewGate> {
        self.gates.iter().find_map(|gate| if let Gate::Review(review) = gate { Some(review) } else { None })
    }

    pub fn review_mut(&mut self) -> Option<&mut ReviewGate> {
        self.gates
            .iter_mut()
            .find_map(|gate| if let Gate::Review(review) = gate { Some(review) } else { None })
    }

    pub fn passes(&self) -> &[Pass] {
        self.review().map_or(&[], |review| &review.passes)
    }

    pub fn verifiers(&self) -> Option<&Verifiers> {
        self.gates.iter().find_map(|gate| if let Gate::Verifiers(own) = gate { Some(own) } else { None })
    }

    /// Whether its tasks are the person's requests, which an answer or a draft can meet as well as a change.
    pub fn replies(&self) -> bool {
        self.gates.iter().any(|gate| matches!(gate, Gate::Reply(_)))
    }

    pub fn has_self_review(&self) -> bool {
        self.gates.iter().any(|gate| matches!(gate, Gate::SelfReview(_)))
    }

    pub fn gathers_evidence(&self) -> bool {
        self.gates.iter().any(|gate| matches!(gate, Gate::Evidence(_)))
    }

    pub fn monitor(&self) -> Option<&MonitorGate> {
        self.gates.iter().find_map(|gate| if let Gate::Monitor(own) = gate { Some(own) } else { None })
    }

    /// The commands that its gates run. `checks` are the project's.
    pub fn commands(&self, checks: &[String]) -> Vec<String> {
        self.gates.iter().flat_map(|gate| gate.commands(checks)).collect()
    }

    /// The roles that it has work for.
    pub fn roles(&self) -> Vec<RoleNeed> {
        let need = |role, required| RoleNeed { role, required };
        let mut roles = Vec::from_iter(self.planning.map(|_| need(Role::Planner, true)));
        roles.extend(self.builds().then(|| need(Role::Builder, self.kind == TaskKind::Build)));
        roles.extend((self.retry.consults > 0).then(|| need(Role::Advisor, false)));
        roles.extend(
            self.planning.filter(|planning| planning.challenges).map(|_| need(Role::Reviewer, false)),
        );
        roles.extend(self.passes().iter().map(|pass| need(pass.role, pass.required)));
        roles
    }
}
