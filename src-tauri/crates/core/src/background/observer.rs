//! The agent that reads a background job's logs: its consent, when it is called, and what its answers mean.

use nodgate_protocol::*;
use serde::Deserialize;
use serde_json::Value;

use super::Stamp;
use super::spec::milliseconds;
use super::step::Step;
use crate::consent::ObserverRequest;
use crate::inbox::{Body, ItemChange};

/// After this many failed calls in a row, the person is told.
const PATIENCE: u32 = 3;
const LONGEST_REST: i64 = 3_600_000;
const LONGEST_NOTE: usize = 4000;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Observer {
    pub worker: Option<Worker>,
    pub grant: Option<GrantId>,
    /// The open consent item.
    pub asked: Option<ItemId>,
    pub call: Option<Call>,
    pub calls: u32,
    pub session: Option<String>,
    pub note: Option<ObserverNote>,
    /// The logs as it last saw them.
    pub(crate) seen: Vec<Stamp>,
    /// A call to make as soon as it is allowed and free.
    pub(crate) owed: Option<Purpose>,
    pub(crate) failures: u32,
    pub(crate) rests_until: Timestamp,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// From 1.
    pub number: u32,
    pub grant: GrantId,
    pub purpose: Purpose,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Purpose {
    /// What the logs gained between two looks.
    Progress {
        since: Vec<Stamp>,
        until: Vec<Stamp>,
    },
    Summary,
    Diagnosis,
}

#[derive(Debug, Clone)]
pub enum Consent {
    Granted(GrantId),
    Ask(Box<ObserverRequest>),
}

fn read_note(answer: &Value) -> Result<ObserverNote, Failure> {
    let note =
        ObserverNote::deserialize(answer).map_err(|cause| crate::answers::malformed(cause.to_string()))?;
    let clip = |text: &str| text.trim().chars().take(LONGEST_NOTE).collect::<String>();
    let recommended_action = note.recommended_action.as_deref().map(clip).filter(|action| !action.is_empty());
    match clip(&note.summary) {
        summary if summary.is_empty() => Err(crate::answers::malformed(text!("it has no summary"))),
        summary => Ok(ObserverNote { summary, recommended_action, ..note }),
    }
}

impl Step<'_> {
    pub(super) fn appoint(&mut self, worker: Worker, consent: Consent) {
        self.withdraw_request(text!("Replaced by a newer request"));
        let observer = &mut self.background_job.observer;
        if observer.worker.as_ref() != Some(&worker) {
            observer.session = None;
        }
        let line = text!("Share the logs with {name}?", name = worker.name);
        observer.worker = Some(worker);
        match consent {
            Consent::Granted(grant) => observer.grant = Some(grant),
            Consent::Ask(request) => {
                observer.grant = None;
                let item =
                    self.open(ItemKind::Consent, ItemType::ConsentRequested, line, Body::Observer(request));
                self.background_job.observer.asked = Some(item);
            }
        }
    }

    pub(super) fn withdraw_request(&mut self, line: Text) {
        if let Some(id) = self.background_job.observer.asked.take() {
            self.out.items.push(ItemChange::Update { id, open: false, line, body: None });
        }
    }

    pub(super) fn decide(&mut self, item: ItemId, grant: Option<GrantId>) -> Result<()> {
        if self.background_job.observer.asked.as_ref() != Some(&item) {
            let error = Error::new(ErrorCode::Stale, text!("{item} was already settled."));
            return Err(error.hint(text!("See the Inbox for what is still open.")));
        }
        let (r#type, line) = match grant {
            Some(_) => (ItemType::ConsentGranted, text!("You allowed the observer")),
            None => (ItemType::ConsentRefused, text!("You refused the observer")),
        };
        self.record(r#type, Tone::Plain, text!("{line}."), None);
        self.withdraw_request(line);
        self.background_job.observer.grant = grant;
        Ok(())
    }

    pub(super) fn dismiss(&mut self, why: Text) {
        if self.background_job.observer.grant.take().is_some() {
            self.out.abandon = self.background_job.observer.call.as_ref().map(|call| call.number);
            self.record(ItemType::ConsentEnded, Tone::Plain, why, None);
        }
    }

    pub(super) fn diagnose(&mut self, worker: Worker, consent: Consent) -> Result<()> {
        if self.background_job.ended.is_none() {
            let error = Error::new(
                ErrorCode::BadUsage,
                text!("Job {id} is still running.", id = self.background_job.id),
            );
            return Err(error.hint(text!("A diagnosis is for a job that has ended. Wait, or stop it.")));
        }
        let observer = &mut self.background_job.observer;
        if observer.call.as_ref().is_none_or(|call| call.purpose != Purpose::Diagnosis) {
            observer.owed = Some(Purpose::Diagnosis);
            if observer.asked.is_none() || observer.worker.as_ref() != Some(&worker) {
                self.appoint(worker, consent);
            }
        }
        Ok(())
    }

    pub(super) fn observe(&mut self, stamps: Vec<Stamp>) {
        let observer = &self.background_job.observer;
        if stamps != observer.seen && self.now >= observer.rests_until {
            self.call(Purpose::Progress { since: observer.seen.clone(), until: stamps });
        }
    }

    pub(super) fn call_if_owed(&mut self) {
        if self.background_job.observer.owed.clone().is_some_and(|purpose| self.call(purpose)) {
            self.background_job.observer.owed = None;
        }
    }

    /// Returns whether the observer was allowed and free.
    fn call(&mut self, purpose: Purpose) -> bool {
        let observer = &mut self.background_job.observer;
        let Some(grant) = observer.grant.clone().filter(|_| observer.call.is_none()) else { return false };
        observer.calls += 1;
        observer.call = Some(Call { number: observer.calls, grant, purpose });
        self.out.call.clone_from(&observer.call);
        true
    }

    pub(super) fn hear(&mut self, number: u32, answer: Result<Value, Failure>, session: Option<String>) {
        let observer = &mut self.background_job.observer;
        let Some(call) = observer.call.take_if(|call| call.number == number) else { return };
        if observer.grant.as_ref() != Some(&call.grant) {
            return;
        }
        match answer.and_then(|answer| read_note(&answer)) {
            Ok(note) => {
                (observer.session, observer.failures, observer.rests_until) = (session, 0, 0);
                self.take_note(call.purpose, note);
            }
            Err(failure) => {
                // A conversation that cannot be resumed, perhaps for its length, is given up for a new one.
                let lost = failure.code == FailureCode::SessionLost || observer.failures + 1 >= PATIENCE;
                observer.session = session.or(observer.session.take()).filter(|_| !lost);
                self.fail(&call.purpose, failure);
            }
        }
    }

    fn take_note(&mut self, purpose: Purpose, note: ObserverNote) {
        let earlier = self.background_job.observer.note.replace(note.clone()).map(|earlier| earlier.status);
        let ObserverNote { status, summary, recommended_action: advice } = note;
        let (r#type, tone) = match purpose {
            Purpose::Summary => (ItemType::WorkerSummary, None),
            Purpose::Diagnosis => (ItemType::WorkerDiagnosis, Some(Tone::Plain)),
            Purpose::Progress { until, .. } => {
                self.background_job.observer.seen = until;
                let (running, news) = (self.background_job.ended.is_none(), earlier != Some(status));
                let urgent = Some(if running { Tone::NeedsYou } else { Tone::Plain });
                match status {
                    // It saw only lines that are new, so this is a new request even if the words are the same.
                    ObservedStatus::NeedsInput => (ItemType::WorkerNeedsInput, urgent),
                    ObservedStatus::Stalled if running && news => (ItemType::WorkerStalled, urgent),
                    ObservedStatus::Failed if running && news => (ItemType::WorkerReportedFailure, urgent),
                    _ => (ItemType::WorkerObservation, None),
                }
            }
        };
        let summary = Text::from(summary);
        let advice = advice.map(Text::from);
        match tone {
            Some(tone) => drop(self.report(r#type, tone, summary, advice)),
            None => self.record(r#type, Tone::Plain, summary, advice),
        }
    }

    /// The lines stay unseen, so the next call brings them again.
    fn fail(&mut self, purpose: &Purpose, failure: Failure) {
        let interval = milliseconds(self.background_job.spec.interval_seconds);
        let running = self.background_job.ended.is_none();
        let observer = &mut self.background_job.observer;
        observer.failures += 1;
        observer.rests_until = self.now + (interval << observer.failures.min(16)).min(LONGEST_REST);
        let final_word = failure.category == FailureCategory::Consent;
        let (patience, text, advice) = match failure.code {
            FailureCode::OverBudget => (
                1,
                text!("The observer is paused. {reason}", reason = failure.message),
                text!(
                    "The job is not affected. The observer goes on tomorrow, or when you raise the budget."
                ),
            ),
            _ => (
                PATIENCE,
                text!("The observer did not answer. {message}", message = failure.message),
                text!("The job is not affected. Check the agent in Settings."),
            ),
        };
        let tell =
            *purpose == Purpose::Diagnosis || (running && (final_word || observer.failures == patience));
        if tell {
            self.report(ItemType::WorkerUnavailable, Tone::Bad, text, Some(advice));
        } else {
            self.record(ItemType::WorkerUnavailable, Tone::Bad, text, None);
        }
        if final_word {
            self.dismiss(text!("The observer is no longer the one that you allowed. Nothing more is sent."));
        }
    }
}
