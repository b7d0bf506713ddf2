//! Starts whatever the run's state calls for, and names what everything else waits for.

use nodgate_protocol::*;

use super::agenda::Attention;
use super::kinds::strategist;
use super::landing::{clashes, lookahead, queue};
use super::phase::{Hold, Phase, QueueState};
use super::step::Step;
use super::{
    Run, Task, TaskIndex, alternatives, ending, gates, hooks, kinds, outages, proposals, substeps,
    suggestion, trial, withheld,
};

const TOLD_WHY: u32 = 8;

/// What the tasks are using, kept up to date through one pass.
struct Load {
    with_agents: Vec<TaskIndex>,
    proposals: u32,
    /// The tasks so far that wait only for room.
    in_line: u32,
}

pub fn schedule(step: &mut Step) {
    hooks::advance_start_hook(step);
    alternatives::withdraw_settled(step);
    clashes::forget_rivals(step, Task::is_at_a_stop);
    let tasks = &step.run.tasks;
    let mut load = Load {
        with_agents: step.run.awake().filter(|&at| tasks[at].takes_a_slot()).collect(),
        proposals: step.run.awake().filter(|&at| proposals::awaits_decision(step.run, at)).count() as u32,
        in_line: 0,
    };
    // Parents come first in this order, so each task sees their final state.
    for at in step.run.dependencies.order.clone() {
        match step.run.agenda[at] {
            Attention::Asleep => continue,
            Attention::InLine if load.in_line > TOLD_WHY && has_no_room(step.run, &load) => continue,
            Attention::InLine | Attention::Awake => {}
        }
        let hold = advance(step, at, &mut load).err();
        if step.run.tasks[at].hold != hold {
            step.edit(at).hold = hold;
        }
        if !matches!(step.run.tasks[at].phase(), Phase::AtGate { .. }) {
            gates::stop_early_jobs(step, at);
        }
        step.run.let_rest(at);
    }
    trial::advance(step);
    suggestion::advance(step);
    queue::advance(step);
    lookahead::advance(step);
    outages::set_timer(step);
    ending::conclude(step);
}

/// Whether no task could start for lack of room, even with the trial behind it.
fn has_no_room(run: &Run, load: &Load) -> bool {
    let policy = &run.header.policy;
    let is_full =
        load.proposals >= policy.open_proposals || load.with_agents.len() >= policy.parallel as usize;
    is_full && trial::ensure_tried(run).is_ok()
}

/// Starts the job that the task's phase needs, if it needs one.
fn advance(step: &mut Step, at: TaskIndex, load: &mut Load) -> Result<(), Hold> {
    let task = &step.run.tasks[at];
    if step.run.header.cancelled && (*task.phase() == Phase::Pending || task.is_with_agents()) {
        step.halt(at, Phase::Cancelled, text!("The run was cancelled."));
    }
    if *step.run.tasks[at].phase() == Phase::Pending {
        admit(step.run, at, load)?;
        load.with_agents.push(at);
        kinds::take_up(step, at);
    }
    if queue::lands_by_itself(step.run, at) {
        load.proposals -= 1;
        queue::queue_landing(step, at);
    }
    let task = &step.run.tasks[at];
    if task.is_with_agents() && task.running_jobs().next().is_none() {
        ensure_going(step.run, at)?;
    }
    match *step.run.tasks[at].phase() {
        Phase::Planning(None) => {
            let Some(job) = kinds::start_planning(step, at)? else { return advance_again(step, at, load) };
            step.move_to(at, Phase::Planning(Some(job)));
        }
        Phase::Working(None) => {
            withheld::ensure_answered(step.run, at)?;
            let job = match step.run.tasks[at].substeps.front().cloned() {
                Some(substep) => substeps::start(step, at, substep)?,
                None => kinds::start_work(step, at)?,
            };
            let Some(job) = job else { return advance_again(step, at, load) };
            step.move_to(at, Phase::Working(Some(job)));
        }
        Phase::AtGate { gate, ref work } => {
            let work = work.clone();
            gates::advance(step, at, gate, work)?;
            if step.run.tasks[at].running_jobs().next().is_none() {
                return advance_again(step, at, load);
            }
        }
        Phase::Landing(QueueState::Queued | QueueState::Speculated(_)) | Phase::Undoing { job: None, .. } => {
            step.run.grant()?;
        }
        _ => {}
    }
    Ok(())
}

/// For a task that moved on without a job.
fn advance_again(step: &mut Step, at: TaskIndex, load: &mut Load) -> Result<(), Hold> {
    load.with_agents.retain(|&other| other != at || step.run.tasks[at].is_with_agents());
    load.proposals += u32::from(proposals::awaits_decision(step.run, at));
    advance(step, at, load)
}

fn ensure_going(run: &Run, at: TaskIndex) -> Result<(), Hold> {
    if run.header.stopped || run.tasks[at].stopped { Err(Hold::Stopped) } else { Ok(()) }
}

/// Whether a pending task may take a slot.
fn admit(run: &Run, at: TaskIndex, load: &mut Load) -> Result<(), Hold> {
    let task = &run.tasks[at];
    if task.spec.plan.held.is_some() && !task.released && !task.has_started() {
        return Err(Hold::Plan);
    }
    let mut unfinished = [strategist::waits_for(run, at), None, None, None];
    for &parent in run.dependencies.parents(at) {
        let parent_task = &run.tasks[parent];
        let is_undecided = alternatives::is_undecided(run, parent);
        match (parent_task.phase(), &parent_task.hold) {
            (Phase::Proposed { .. }, _) if !is_undecided => {}
            (Phase::Landing(_) | Phase::Done(_) | Phase::Undoing { .. }, _) => {}
            (Phase::Pending, Some(Hold::Stuck(cause))) => return Err(Hold::Stuck(*cause)),
            (Phase::Pending, Some(Hold::Plan)) => return Err(Hold::Stuck(parent)),
            _ if parent_task.is_at_a_stop() && !is_undecided => return Err(Hold::Stuck(parent)),
            _ => {
                if let Some(free) = unfinished.iter_mut().find(|place| place.is_none()) {
                    *free = Some(parent);
                }
            }
        }
    }
    if unfinished[0].is_some() {
        return Err(Hold::Parents(unfinished));
    }
    if let Some(Hold::Landing(other)) = task.hold
        && matches!(run.tasks[other].phase(), Phase::Landing(_))
    {
        return Err(Hold::Landing(other));
    }
    if task.awaits_answer() {
        return Err(Hold::Answer);
    }
    run.grant()?;
    ensure_going(run, at)?;
    if hooks::awaits_start_hook(run) {
        return Err(Hold::Opening);
    }
    if !task.has_started() {
        trial::ensure_tried(run)?;
    }
    let policy = &run.header.policy;
    let rival = |&&other: &&TaskIndex| task.spec.overlaps(&run.tasks[other].spec);
    let hold = if !task.has_started() && load.proposals >= policy.open_proposals {
        Hold::InboxFull
    } else if load.with_agents.len() >= policy.parallel as usize {
        Hold::Slot
    } else if let Some(&other) = load.with_agents.iter().find(rival) {
        Hold::Overlap(other)
    } else {
        return Ok(());
    };
    // The reason changes at most steps, and each change is stored, so only the next few are told it.
    load.in_line += 1;
    Err(if load.in_line > TOLD_WHY { Hold::InLine } else { hold })
}
