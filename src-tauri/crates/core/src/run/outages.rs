//! Workers that cannot be used for now: how long each is paused, and when the person is asked.

use nodgate_protocol::*;

use super::phase::Hold;
use super::step::Step;
use super::{Effect, Run, TaskIndex, items, staffing};
use crate::inbox::Body;

/// Waits of 1, 2, 4, ... minutes; after these, the person is asked.
const OUTAGE_STRIKES: u32 = 8;

const LONGEST_PAUSE_MINUTES: i64 = 60;

/// A weekly limit is waited out. For a later reset, the person is asked.
const LATEST_RESET_MS: i64 = 8 * 24 * 3_600_000;

/// A worker that cannot be used for now, through no fault of its own.
#[derive(Debug, Clone, PartialEq)]
pub enum Outage {
    /// `words` is the time, where it is the provider's own.
    Until {
        at: Timestamp,
        strikes: u32,
        words: Option<String>,
    },
    Asked(ItemId),
}

impl Run {
    pub fn has_paused_worker(&self) -> bool {
        !self.header.outages.is_empty()
    }
}

pub fn begin(step: &mut Step, worker: &WorkerId, failure: &Failure) {
    let strikes = match step.run.header.outages.get(worker) {
        // Its other turns are running into the same outage.
        Some(Outage::Asked(_)) => return,
        Some(Outage::Until { at, .. }) if *at > step.now => return,
        Some(Outage::Until { strikes, .. }) => *strikes,
        None => 0,
    };
    let name = step.run.worker_name(worker);
    let reset = failure.reset.as_ref().filter(|reset| reset.at > step.now);
    let at = reset.map_or(step.now + (1 << strikes).min(LONGEST_PAUSE_MINUTES) * 60_000, |reset| reset.at);
    let passes = failure.category == FailureCategory::Provider && at - step.now <= LATEST_RESET_MS;
    let words = reset.map(|reset| reset.words.clone());
    let paused = match &words {
        Some(time) => text!("{name} is paused until {time}. {cause}", cause = failure.message),
        None => text!("{name} is paused. {cause}", cause = failure.message),
    };
    let (outage, tone) = if passes && strikes < OUTAGE_STRIKES {
        (Outage::Until { at, strikes: strikes + 1, words }, Tone::Plain)
    } else {
        (Outage::Asked(ask_about_worker(step, &name, failure)), Tone::NeedsYou)
    };
    step.run.header.outages.insert(worker.clone(), outage);
    step.announce(tone, &paused);
}

/// An answer ends a run of outages, so the next one starts with a short pause again.
pub fn back_in_service(step: &mut Step, job: &JobId, at: TaskIndex) {
    if let Some(worker) = staffing::worker_of(step.run, at, job)
        && matches!(step.run.header.outages.get(&worker.id), Some(Outage::Until { at, .. }) if *at <= step.now)
    {
        step.run.header.outages.remove(&worker.id);
    }
}

/// `reason` closes the questions about them.
pub fn end_all(step: &mut Step, reason: &Text) {
    for outage in std::mem::take(&mut step.run.header.outages).into_values() {
        if let Outage::Asked(item) = outage {
            items::close(step, item, reason.clone());
        }
    }
}

/// A new grant can mean another address or key, so workers that were paused are tried again.
pub fn take_grant(step: &mut Step, grant: GrantId) {
    if step.run.header.grant.replace(grant.clone()) != Some(grant) {
        end_all(step, &text!("Tried again"));
    }
}

fn ask_about_worker(step: &mut Step, name: &str, failure: &Failure) -> ItemId {
    let title = text!("{name} needs your attention");
    items::open(
        step,
        ItemType::WorkerUnavailable,
        None,
        title,
        failure.message.clone(),
        Body::Problem(failure.clone()),
    )
}

/// Keeps one timer, for the earliest outage that a task waits out.
pub fn set_timer(step: &mut Step) {
    let held = step.run.any_awake(|task| matches!(task.hold, Some(Hold::Outage(_))));
    let ends = step.run.header.outages.values().filter_map(|outage| match outage {
        Outage::Until { at, .. } if held && *at > step.now => Some(*at),
        _ => None,
    });
    let wanted = ends.min();
    if wanted != step.run.header.timer.as_ref().map(|timer| timer.1) {
        step.out.kill.extend(step.run.header.timer.take().map(|timer| timer.0));
        step.run.header.timer = wanted.map(|until| (step.start(Effect::Sleep { until }), until));
    }
}
