//! The standing task of an autonomous session, whose turns are the strategist's and the reflector's. Each task that
//! it picks joins the run and builds on those that wait for approval.

use nodgate_protocol::*;
use serde_json::Value;

use crate::answers;
use crate::config::Autonomous;
use crate::run::attempt::Counters;
use crate::run::landing::queue;
use crate::run::phase::{Hold, Phase};
use crate::run::retry::Absorbed;
use crate::run::step::Step;
use crate::run::{
    Autonomy, Progress, Purpose, Run, Task, TaskIndex, TaskKind, TaskSpec, briefing, budget, retry, staffing,
};
use crate::words::count;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Strategy {
    /// How many picked tasks the reflector has looked back on.
    pub(crate) reflected: usize,
    /// Its turn is the reflector's.
    pub(crate) reflecting: bool,
    /// The session ends with this, once the reflector has had its say.
    pub(crate) due: Option<SessionEnd>,
    pub(crate) ended: Option<SessionEnd>,
    /// The tasks and the agent turns before the person last asked it to go on, which no longer count.
    pub(crate) earlier_tasks: usize,
    pub(crate) earlier_turns: usize,
}

fn end(kind: StopKind, reason: Text) -> SessionEnd {
    SessionEnd { kind, reason }
}

fn picked(run: &Run) -> Vec<TaskIndex> {
    run.indices().filter(|&at| run.tasks[at].spec.picked).collect()
}

fn has_failed(run: &Run, at: TaskIndex) -> bool {
    let failed = |at: TaskIndex| !run.tasks[at].is_open() && !run.tasks[at].is_done();
    failed(at) || (!run.tasks[at].is_done() && run.unlanded_ancestors(at).into_iter().any(failed))
}

/// The picked task that must settle before the next is picked.
pub fn waits_for(run: &Run, at: TaskIndex) -> Option<TaskIndex> {
    let unsettled = |&other: &TaskIndex| match run.tasks[other].phase() {
        Phase::Proposed { .. } => queue::lands_by_itself(run, other),
        Phase::Done(_) => false,
        _ => !has_failed(run, other),
    };
    let is_strategist = run.dependencies.strategist == Some(at);
    is_strategist.then(|| picked(run).into_iter().find(unsettled)).flatten()
}

/// The work that is finished and has not landed, in the order that it was made.
pub fn offered(run: &Run) -> Vec<TaskIndex> {
    run.indices().filter(|&at| run.tasks[at].is_offered()).collect()
}

fn turns_taken(run: &Run) -> usize {
    run.tasks.iter().flat_map(|task| &task.jobs).filter(|job| job.worker.is_some()).count()
}

fn progress(run: &Run) -> Vec<Progress> {
    let progress = |task: &Task| Progress {
        requirement: task.spec.plan.brief.clone(),
        state: task.state(),
        rounds: task.round,
        outcome: match (task.phase(), &task.attempt.revision) {
            (Phase::Blocked(failure), _) => failure.message.english(),
            (_, revision) => revision.as_ref().map(|own| own.report.summary.clone()).unwrap_or_default(),
        },
        findings: (task.history.rounds.iter().flat_map(|round| &round.reviews))
            .flat_map(|review| &review.findings)
            .take(10)
            .map(|finding| finding.issue.clone())
            .collect(),
    };
    run.tasks.iter().filter(|task| task.spec.picked).map(progress).collect()
}

fn limit_reached(run: &Run, strategy: &Strategy, limits: &Autonomous) -> Option<SessionEnd> {
    let picked = picked(run);
    let blocked =
        picked[strategy.earlier_tasks..].iter().rev().take_while(|&&at| has_failed(run, at)).count();
    let turns = turns_taken(run) - strategy.earlier_turns;
    if blocked >= limits.consecutive_block_limit as usize {
        Some(end(
            StopKind::ConsecutiveBlocked,
            text!("{tasks} in a row did not pass.", tasks = count(blocked, "task")),
        ))
    } else if picked.len() >= limits.max_tasks_per_session as usize {
        Some(end(
            StopKind::MaxTasks,
            text!("It has reached its cap of {tasks}.", tasks = count(picked.len(), "task")),
        ))
    } else if turns >= limits.max_agent_turns as usize {
        Some(end(
            StopKind::Budget,
            text!("Its budget is used up, after {turns}.", turns = count(turns, "agent turn")),
        ))
    } else {
        None
    }
}

fn must_reflect(run: &Run, strategy: &Strategy, limits: &Autonomous) -> bool {
    let unseen = picked(run).len() - strategy.reflected;
    match strategy.due.as_ref().map(|end| end.kind) {
        Some(StopKind::Budget) => false,
        Some(_) => unseen > 0,
        None => unseen >= limits.progress_report_interval as usize,
    }
}

impl Run {
    /// The limits of the run's autonomous session, if it is one.
    pub fn autonomy(&self) -> Option<&Autonomy> {
        let TaskKind::Strategise(autonomy) = &self.pipeline(self.dependencies.strategist?).kind else {
            return None;
        };
        Some(autonomy)
    }

    /// Why an autonomous session is not going on, if it is not.
    pub fn session_end(&self) -> Option<SessionEnd> {
        let task = &self.tasks[self.dependencies.strategist?];
        match task.phase() {
            Phase::Done(_) | Phase::Blocked(_) if task.strategy.ended.is_some() => {
                task.strategy.ended.clone()
            }
            Phase::Blocked(failure) => Some(end(StopKind::StrategistFailed, failure.message.clone())),
            Phase::Cancelled | Phase::Done(_) => Some(end(StopKind::Cancelled, text!("You ended it."))),
            _ if self.header.stopped => {
                Some(end(StopKind::StopSignal, text!("It was stopped, and can be resumed.")))
            }
            _ => budget::item(self)
                .map(|_| end(StopKind::Budget, text!("It has reached one of your budgets."))),
        }
    }
}

pub fn start(step: &mut Step, at: TaskIndex, autonomy: &Autonomy) -> Result<Option<JobId>, Hold> {
    let mut strategy = step.run.tasks[at].strategy.clone();
    if strategy.ended.is_some() {
        strategy = Strategy {
            reflected: strategy.reflected,
            earlier_tasks: picked(step.run).len(),
            earlier_turns: turns_taken(step.run),
            ..Strategy::default()
        };
    }
    if strategy.due.is_none() {
        strategy.due = limit_reached(step.run, &strategy, &autonomy.limits);
    }
    strategy.reflecting = must_reflect(step.run, &strategy, &autonomy.limits);
    if step.run.tasks[at].strategy != strategy {
        step.edit(at).strategy = strategy.clone();
    }
    let tasks = progress(step.run);
    let purpose = match strategy.due {
        _ if strategy.reflecting => Purpose::Reflect { tasks },
        None => Purpose::Choose { tasks },
        Some(due) => {
            end_session(step, at, due);
            return Ok(None);
        }
    };
    Ok(Some(briefing::start_turn(step, at, at, purpose, &[])?.0))
}

pub fn finish(
    step: &mut Step,
    at: TaskIndex,
    job: &JobId,
    answer: Result<Value, Failure>,
    autonomy: &Autonomy,
) {
    if step.run.tasks[at].strategy.reflecting {
        return reflected(step, at, job, answer);
    }
    let choice = match answer {
        Ok(answer) => answers::contract::choice(&answer),
        Err(failure) => return retry::fail_job(step, at, job, failure),
    };
    match choice {
        Ok(answers::contract::Choice::Next(wish)) => {
            match TaskSpec::for_requirement(autonomy.first + picked(step.run).len() as u32, &wish) {
                Ok(spec) => {
                    step.end_job(at, job, true, text!("Picked {id}", id = spec.plan.id));
                    take_on(step, at, spec);
                }
                Err(error) => retry::fail_answer(step, at, job, answers::malformed(error.message)),
            }
        }
        Ok(answers::contract::Choice::Complete(why)) => {
            step.end_job(at, job, true, text!("Found the vision complete"));
            step.edit(at).strategy.due =
                Some(end(StopKind::VisionComplete, text!("The vision is complete.").then(why)));
        }
        Err(failure) => retry::fail_answer(step, at, job, failure),
    }
}

fn take_on(step: &mut Step, at: TaskIndex, mut spec: TaskSpec) {
    spec.plan.depends =
        offered(step.run).last().map(|&last| step.run.tasks[last].id().clone()).into_iter().collect();
    spec.plan.attachments.clone_from(&step.run.tasks[at].spec.plan.attachments);
    step.announce(
        Tone::Plain,
        text!("The strategist picked {id}: {title}", id = spec.plan.id, title = spec.plan.title),
    );
    step.add_task(TaskSpec { picked: true, ..spec });
    step.run.reorder();
    step.move_to(at, Phase::Pending);
    let task = step.edit(at);
    task.counters = Counters::default();
    task.feedback.clear();
}

/// A reflector that fails is passed over aloud.
fn reflected(step: &mut Step, at: TaskIndex, job: &JobId, answer: Result<Value, Failure>) {
    match answer.and_then(|answer| answers::contract::reflection(&answer)) {
        Ok(called_for) => {
            step.end_job(at, job, true, text!("Looked back"));
            let due = &mut step.edit(at).strategy.due;
            *due = called_for.or(due.take());
        }
        Err(failure) => {
            step.end_job(at, job, false, &failure.message);
            let worker = staffing::worker_of(step.run, at, job).map(|worker| worker.id);
            if retry::absorb(step, at, worker.as_ref(), &failure) == Absorbed::Yes {
                return;
            }
            step.announce(
                Tone::Bad,
                text!("The reflector could not look back. {message}", message = failure.message),
            );
        }
    }
    step.edit(at).strategy.reflected = picked(step.run).len();
}

fn end_session(step: &mut Step, at: TaskIndex, end: SessionEnd) {
    step.edit(at).strategy.ended = Some(end.clone());
    let hint = match end.kind {
        StopKind::VisionComplete | StopKind::MaxTasks => {
            step.move_to(at, Phase::Done(None));
            return step.announce(Tone::Good, text!("The session is over. {reason}", reason = end.reason));
        }
        StopKind::VisionDrift | StopKind::VisionStale => {
            text!("Bring the vision up to date, then try again.")
        }
        _ => text!("Look at what it has done. Try again to let it go on."),
    };

    retry::block(
        step,
        at,
        Failure::new(FailureCategory::Rejection, FailureCode::Stopped(end.kind), end.reason).hint(hint),
    );
}
