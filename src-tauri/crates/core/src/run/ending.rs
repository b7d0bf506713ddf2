//! Whether the run goes on, and how the person is told of its end.

use nodgate_protocol::*;

use super::outages;
use super::phase::Hold;
use super::step::Step;
use super::{Run, budget, final_check, items, kinds, markers, proposals, trial, withheld};
use crate::inbox::{Body, ItemChange};
use crate::words;

pub fn conclude(step: &mut Step) {
    let run = &*step.run;
    let busy = run.header.timer.is_some()
        || run.header.start_hook.job.is_some()
        || run.header.final_check.job.is_some()
        || run.header.trial.job.is_some()
        || run.header.suggestion.job.is_some()
        || run.any_awake(|task| task.running_jobs().next().is_some());
    let needs_person = run.header.consent_item.is_some()
        || run.any_awake(|task| {
            task.is_with_agents()
                || task.is_published()
                || matches!(task.hold, Some(Hold::Stopped | Hold::Answer | Hold::Trial))
        })
        || run.awake().any(|at| proposals::awaits_decision(run, at));
    let over = !busy && (run.header.cancelled || !needs_person);
    if over {
        budget::close(step, text!("The run is over"));
        trial::close(step, text!("The run is over"));
        withheld::close(step, text!("The run is over"));
    }
    let closing = over && final_check::start(step);
    let marking = markers::write(step, over && !closing);

    let state = if busy || closing || marking {
        RunState::Running
    } else if !over {
        RunState::Waiting
    } else if is_all_done(step.run) && !final_check::has_failed(step.run) {
        RunState::Succeeded
    } else if step.run.header.cancelled {
        RunState::Cancelled
    } else if step.run.summary().done > 0 {
        RunState::Partial
    } else {
        RunState::Failed
    };
    if !step.run.header.announced {
        retract_end(step);
    } else if state.has_ended() && !step.run.header.state.has_ended() {
        restate_end(step, state);
    }
    if state.has_ended() && !std::mem::replace(&mut step.run.header.announced, true) {
        announce_end(step, state);
    }
    let header = &mut step.run.header;
    header.ended_at = state.has_ended().then(|| header.ended_at.unwrap_or(step.now));
    header.has_been_over |= state.has_ended();
    header.state = state;
}

fn is_all_done(run: &Run) -> bool {
    run.tasks.iter().any(|task| task.is_done())
        && run.tasks.iter().all(|task| task.is_done() || task.is_removed())
}

fn announce_end(step: &mut Step, state: RunState) {
    outages::end_all(step, &text!("The run is over"));
    step.run.header.lessons.clear();
    // The task's own item says it all.
    if !step.run.header.policy.pipeline.lands()
        || step.run.header.policy.pipeline.replies()
        || step.run.indices().all(|at| kinds::is_only_judged(step.run, at))
    {
        return;
    }
    let (title, text, tone) = words_for_end(step, state);
    step.announce(tone, text!("{title}: {text}"));
    if state != RunState::Cancelled {
        step.run.header.end_item = Some(items::notify(step, ItemType::RunEnded, title, text));
    }
}

/// For a run that is over again after an undo, with less landed than its notice says.
fn restate_end(step: &mut Step, state: RunState) {
    if let Some(id) = step.run.header.end_item.clone() {
        let (title, text, _) = words_for_end(step, state);
        step.out.items.push(ItemChange::Reword { id, title, text });
    }
}

/// For a run that goes on after its end was announced.
fn retract_end(step: &mut Step) {
    if let Some(id) = step.run.header.end_item.take() {
        let line = text!("The run went on");
        let body = Some(Body::Notice(line.clone()));
        step.out.items.push(ItemChange::Update { id, open: false, line, body });
    }
}

fn words_for_end(step: &Step, state: RunState) -> (Text, Text, Tone) {
    let summary = step.run.summary();
    let done = summary.done;
    let tasks = words::count(summary.total as usize, "task");
    let text = match is_report_only(step.run) {
        true => text!("{done} of {tasks} done."),
        false => text!("{done} of {tasks} landed."),
    };
    let text = closing_words(step.run).unwrap_or(text);
    let (title, tone) = match state {
        RunState::Succeeded => (text!("Run finished"), Tone::Good),
        RunState::Cancelled => (text!("Run cancelled"), Tone::Plain),
        _ if final_check::has_failed(step.run) && summary.done == summary.total => {
            (text!("Run ended with failing checks"), Tone::Bad)
        }
        _ => (text!("Run ended with tasks left"), Tone::Bad),
    };
    (title, text, tone)
}

pub fn is_report_only(run: &Run) -> bool {
    run.tasks.iter().all(|task| task.spec.report_only)
}

/// How a run ended, where counting what landed would mislead.
fn closing_words(run: &Run) -> Option<Text> {
    if let Some(end) = run.session_end() {
        let built = run.tasks.iter().filter(|task| task.is_done() && task.attempt.revision.is_some()).count();
        let tasks = words::count(run.summary().total as usize, "task");
        return Some(text!("{reason} {built} of {tasks} landed.", reason = end.reason));
    }
    if !run.header.policy.keeps_history || run.tasks.iter().any(|task| task.round > 0) {
        return None;
    }
    Some(match run.tasks.iter().find(|task| task.is_done() && task.is_as_given()) {
        Some(task) => text!("“{title}” passed its reviews, and needed no fix.", title = task.spec.plan.title),
        None => text!("Nothing was built."),
    })
}
