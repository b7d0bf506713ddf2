//! Who takes a turn, and why.

use nodgate_protocol::*;

use super::attempt::Assignee;
use super::outages::Outage;
use super::phase::Hold;
use super::{Purpose, Run, TaskIndex};

/// Everyone who could take a turn, best first.
pub fn candidates<'a>(run: &'a Run, at: TaskIndex, purpose: &Purpose) -> Vec<&'a Worker> {
    let task = &run.tasks[at];
    let team = &run.header.setup.team;
    let builder = task.attempt.builder.as_ref().map(|assignee| &assignee.worker);
    let cast = |mut workers| {
        run.header.policy.casting.iter().for_each(|casting| casting.arrange(purpose, builder, &mut workers));
        workers
    };
    match purpose {
        Purpose::Judge { pass } => {
            let author = || team.workers.iter().find(|worker| task.spec.authors.contains(&worker.provider));
            cast(team.judges(pass, builder.or_else(author)))
        }
        Purpose::Advise { .. } | Purpose::SuggestCommands { .. } => {
            cast(team.candidates(Role::Advisor, builder))
        }
        Purpose::Plan | Purpose::Choose { .. } | Purpose::Reflect { .. } => {
            cast(team.candidates(Role::Planner, None))
        }
        Purpose::Challenge => {
            cast(team.candidates(Role::Reviewer, candidates(run, at, &Purpose::Plan).first().copied()))
        }
        Purpose::Build | Purpose::Spike | Purpose::Answer { .. } => {
            let mut builders = cast(team.candidates(Role::Builder, None));
            keep_eligible(run, at, &mut builders);
            if let Some((pinned, _)) = pin(run, at) {
                builders.retain(|worker| worker.id == *pinned);
            } else if let Some(current) =
                builders.iter().position(|worker| builder.is_some_and(|own| own.id == worker.id))
            {
                let rotate = run.pipeline(at).retry.starts_over
                    && task.counters.looks == 0
                    && *purpose == Purpose::Build
                    && !task.feedback.is_empty();
                builders.rotate_left(current + usize::from(rotate));
            }
            builders
        }
    }
}

/// The only worker that may build a task, and why.
fn pin(run: &Run, at: TaskIndex) -> Option<(&WorkerId, Text)> {
    let task = &run.tasks[at];
    let team = &run.header.setup.team;
    let builds = |id: &&WorkerId| team.get(id).is_some_and(|worker| worker.roles.contains(&Role::Builder));
    [
        (&task.pinned, text!("You chose it.")),
        (&task.spec.worker, text!("It is pinned to this kind of task.")),
        (&team.pinned, text!("You chose it.")),
    ]
    .into_iter()
    .find_map(|(pin, why)| Some((pin.as_ref().filter(builds)?, why)))
}

/// The best worker that has not `failed` and is not out of service, and whether another could follow it.
pub fn choose(
    run: &Run,
    at: TaskIndex,
    purpose: &Purpose,
    failed: &[WorkerId],
    now: Timestamp,
) -> Result<(Assignee, bool), Hold> {
    let mut candidates = candidates(run, at, purpose);
    candidates.retain(|worker| !failed.contains(&worker.id));
    let mut in_service = candidates.iter().filter(|worker| match run.header.outages.get(&worker.id) {
        Some(Outage::Until { at, .. }) => *at <= now,
        Some(Outage::Asked(_)) => false,
        None => true,
    });
    let Some(&worker) = in_service.next() else {
        return Err(candidates.first().map_or(Hold::Question, |worker| Hold::Outage(worker.id.clone())));
    };
    let role = purpose.role();
    let team = &run.header.setup.team;
    let author = run.tasks[at]
        .attempt
        .builder
        .as_ref()
        .map(|assignee| &assignee.worker)
        .filter(|_| role != Role::Builder);
    let is_cast =
        run.header.policy.casting.as_ref().is_some_and(|casting| casting.rank(purpose, worker).is_some());
    let pick = run.tasks[at].spec.builders.iter().find(|pick| pick.worker == worker.id);
    let why = match pin(run, at).filter(|_| role == Role::Builder) {
        Some((_, why)) => why,
        None if is_cast => text!("The project's settings name it."),
        None => pick
            .map(|pick| pick.why.clone())
            .filter(|_| role == Role::Builder)
            .unwrap_or_else(|| team.why(role, worker, author)),
    };
    Ok((Assignee { worker: worker.clone(), why }, in_service.next().is_some()))
}

pub fn ensure_can_build(run: &Run, at: TaskIndex, worker: &WorkerId) -> Result<()> {
    let mut builders = run.header.setup.team.candidates(Role::Builder, None);
    keep_eligible(run, at, &mut builders);
    if builders.iter().any(|builder| builder.id == *worker) {
        return Ok(());
    }
    Err(Error::new(ErrorCode::NoAgent, text!("There is no builder called \"{worker}\" for this task."))
        .hint(text!("Choose one of the agents that are set up to build.")))
}

/// Puts builders in the order that the task names them, and leaves out those that it does.
fn keep_eligible(run: &Run, at: TaskIndex, builders: &mut Vec<&Worker>) {
    let named = &run.tasks[at].spec.builders;
    if !named.is_empty() {
        let place = |worker: &Worker| named.iter().position(|pick| pick.worker == worker.id);
        builders.retain(|worker| place(worker).is_some());
        builders.sort_by_key(|worker| place(worker));
    }
}

/// Who took a turn, if the job was one.
pub fn worker_of(run: &Run, at: TaskIndex, job: &JobId) -> Option<Worker> {
    let name = run.tasks[at].jobs.iter().rev().find(|view| view.id == *job)?.worker.as_ref()?;
    run.header.setup.team.workers.iter().find(|worker| worker.name == *name).cloned()
}
