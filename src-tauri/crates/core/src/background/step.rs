//! One input to a background job, and everything that follows from it.

use nodgate_protocol::*;
use serde_json::Value;

use super::spec::{milliseconds, spell};
use super::{BackgroundJob, Call, Consent, Ended, Purpose, Stamp};
use crate::inbox::{Body, ItemChange};

/// Older requests stay in the Inbox as notices.
const MOST_QUESTIONS: usize = 20;

#[derive(Debug, Clone)]
pub enum Input {
    /// `stamps` are of its output and then each log, here as they were before it started.
    Started {
        stamps: Vec<Stamp>,
        observer: Option<(Worker, Consent)>,
    },
    /// `unreadable` has the number of each log that cannot be read, and why.
    Looked {
        stamps: Vec<Stamp>,
        silent_ms: i64,
        unreadable: Vec<(usize, String)>,
    },
    Ended {
        end: End,
        at: Timestamp,
        unreadable: Vec<(usize, String)>,
    },
    /// The person's answer to the observer's consent item: the grant, or `None` for no.
    Decided {
        item: ItemId,
        grant: Option<GrantId>,
    },
    Revoked,
    /// The person asks why it went wrong.
    Diagnose {
        worker: Worker,
        consent: Consent,
    },
    Answered {
        call: u32,
        answer: Result<Value, Failure>,
        session: Option<String>,
    },
}

/// What code saw of the command's end.
#[derive(Debug, Clone, PartialEq)]
pub enum End {
    Code(i32),
    Signal,
    Marker {
        success: bool,
        code: Option<i32>,
    },
    TimedOut,
    Stopped,
    NotStarted(String),
    /// Its runner ended it, as Slurm does at a time limit.
    OnRunner {
        state: BackgroundJobState,
        reason: Text,
    },
    Interrupted,
}

#[derive(Debug, Default)]
pub struct Output {
    pub events: Vec<BackgroundJobEvent>,
    pub items: Vec<ItemChange>,
    /// Questions that no longer need a decision. They stay as notices until they are read.
    pub lapsed: Vec<ItemId>,
    pub call: Option<Call>,
    /// The call whose process is to be ended.
    pub abandon: Option<u32>,
}

pub(super) struct Step<'a> {
    pub background_job: &'a mut BackgroundJob,
    pub now: Timestamp,
    pub out: Output,
}

/// A refused input changes nothing.
pub fn step(background_job: &mut BackgroundJob, input: Input, now: Timestamp) -> Result<Output> {
    let mut step = Step { background_job, now, out: Output::default() };
    let running = step.background_job.ended.is_none();
    match input {
        Input::Started { stamps, observer } => {
            let text = match &step.background_job.replaces {
                Some(earlier) => text!("Started in place of {earlier}."),
                None => text!("Started."),
            };
            step.record(ItemType::TaskStarted, Tone::Plain, text, None);
            step.background_job.observer.seen = stamps;
            if let Some((worker, consent)) = observer {
                step.appoint(worker, consent);
            }
        }
        Input::Looked { stamps, silent_ms, unreadable } if running => {
            step.mind_logs(unreadable);
            step.mind_silence(silent_ms);
            step.observe(stamps);
        }
        Input::Ended { end, at, unreadable } if running => {
            step.mind_logs(unreadable);
            step.end(end, at);
        }
        Input::Looked { .. } | Input::Ended { .. } => {}
        Input::Decided { item, grant } => step.decide(item, grant)?,
        Input::Revoked => step.dismiss(text!("You revoked the observer's consent. Nothing more is sent.")),
        Input::Diagnose { worker, consent } => step.diagnose(worker, consent)?,
        Input::Answered { call, answer, session } => step.hear(call, answer, session),
    }
    step.call_if_owed();
    Ok(step.out)
}

impl Step<'_> {
    pub(super) fn record(&mut self, r#type: ItemType, tone: Tone, text: Text, advice: Option<Text>) {
        self.out.events.push(BackgroundJobEvent { at: self.now, r#type, tone, text, advice });
    }

    pub(super) fn open(&mut self, kind: ItemKind, r#type: ItemType, line: Text, body: Body) -> ItemId {
        self.background_job.items += 1;
        let BackgroundJob { id, project, spec, items, .. } = &*self.background_job;
        let item = Item {
            id: format!("{id}-{items}").into(),
            kind,
            r#type,
            project: project.clone(),
            run: None,
            task: Some(id.as_str().into()),
            background_job: Some(id.clone()),
            thread: spec.thread.clone(),
            open: true,
            set_aside: None,
            snoozed_until: None,
            title: spec.goal.lines().next().unwrap_or_default().chars().take(200).collect::<String>().into(),
            line,
            created_at: self.now,
        };
        let id = item.id.clone();
        self.out.items.push(ItemChange::Open { item, body });
        id
    }

    /// Puts an event in both the timeline and the Inbox. One that needs the person is a question.
    pub(super) fn report(
        &mut self,
        r#type: ItemType,
        tone: Tone,
        text: Text,
        advice: Option<Text>,
    ) -> ItemId {
        let kind = if tone == Tone::NeedsYou { ItemKind::Question } else { ItemKind::Notice };
        let detail = Text::join([text.clone()].into_iter().chain(advice.clone()), "\n\n");
        let item = self.open(kind, r#type, text.clone(), Body::Notice(detail));
        self.record(r#type, tone, text, advice);
        if kind == ItemKind::Question {
            let questions = &mut self.background_job.questions;
            questions.push(item.clone());
            self.out.lapsed.extend(questions.drain(..questions.len().saturating_sub(MOST_QUESTIONS)));
        }
        item
    }

    fn mind_logs(&mut self, unreadable: Vec<(usize, String)>) {
        self.background_job.unreadable.retain(|known| unreadable.iter().any(|(log, _)| log == known));
        for (log, problem) in unreadable {
            if !self.background_job.unreadable.contains(&log) {
                self.background_job.unreadable.push(log);
                let advice = text!("The job is not affected. The log is not shown or sent while this lasts.");
                self.report(ItemType::LogUnreadable, Tone::Bad, problem.into(), Some(advice));
            }
        }
    }

    fn mind_silence(&mut self, silent_ms: i64) {
        if silent_ms == 0 {
            if let Some(item) = self.background_job.stall.take() {
                self.background_job.questions.retain(|question| *question != item);
                self.out.lapsed.push(item);
                self.record(ItemType::TaskResumed, Tone::Plain, text!("It is printing again."), None);
            }
        } else if self.background_job.stall.is_none()
            && silent_ms >= milliseconds(self.background_job.spec.stall_seconds)
        {
            let silence = spell(self.background_job.spec.stall_seconds.unwrap_or_default());
            let advice = text!("It was left running. Look at its log, then wait or stop it.");
            let text = text!("Stalled: it has printed nothing for {silence}.");
            self.background_job.stall =
                Some(self.report(ItemType::WorkerStalled, Tone::NeedsYou, text, Some(advice)));
        }
    }

    fn end(&mut self, end: End, at: Timestamp) {
        use BackgroundJobState::*;
        let (state, exit_code, reason) = match end {
            End::Code(0) => (Completed, Some(0), text!("It finished without an error.")),
            End::Code(code) => (Failed, Some(code), text!("It stopped with an error.")),
            End::Signal => {
                (Failed, None, text!("Failed: it was ended by a signal, as when memory runs out."))
            }
            End::Marker { success: true, code } => {
                (Completed, code, text!("Finished: it wrote its success file."))
            }
            End::Marker { success: false, code } => {
                (Failed, code, text!("Failed: it wrote its failure file."))
            }
            End::TimedOut => {
                let limit = spell(self.background_job.spec.limit_seconds.unwrap_or_default());
                (TimedOut, None, text!("Stopped at its time limit of {limit}."))
            }
            End::Stopped => (Cancelled, None, text!("Stopped, as you asked.")),
            End::NotStarted(cause) => (Failed, None, text!("Could not start: {cause}.")),
            End::OnRunner { state, reason } => (state, None, reason),
            End::Interrupted => (Interrupted, None, text!("Interrupted, as by a restart of this computer.")),
        };
        let (r#type, tone) = match state {
            Completed => (ItemType::TaskCompleted, Tone::Good),
            Cancelled => (ItemType::TaskCancelled, Tone::Plain),
            TimedOut => (ItemType::TaskTimedOut, Tone::Bad),
            Interrupted => (ItemType::TaskInterrupted, Tone::Bad),
            Failed | Running => (ItemType::TaskFailed, Tone::Bad),
        };
        let advice = (state == Interrupted)
            .then(|| text!("It was not started again. Check how far it came before you rerun it."));
        self.background_job.stall = None;
        self.out.lapsed.append(&mut self.background_job.questions);
        self.report(r#type, tone, reason.clone(), advice);
        self.background_job.ended = Some(Ended { at, state, exit_code, reason });
        if state == Cancelled {
            self.withdraw_request(text!("The job was stopped first"));
        }
        self.background_job.observer.owed = Some(Purpose::Summary);
    }
}
