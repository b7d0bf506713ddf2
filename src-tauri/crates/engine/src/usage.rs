//! The usage log: what each agent turn used. Budgets rest on it.
//!
//! A cost that is not known stays unknown: it is never counted as zero without the total saying so.

use jiff::ZonedDateTime;
use jiff::civil::Date;
use nodgate_core::config::WorkerConfig;
use nodgate_protocol::{AgentCall, JobId, ProjectId, Receipt, Role, RunId, TaskId, Usage};
use rusqlite::Connection;

use crate::agents::TurnOutcome;
use crate::error::EngineResult;
use crate::store::calls::{self, CallOrigin};

/// A turn that is over, however it ended.
pub struct Ended<'a> {
    pub job: &'a JobId,
    pub project: Option<&'a ProjectId>,
    pub task: Option<(&'a RunId, &'a TaskId)>,
    pub subject: String,
    pub worker: &'a WorkerConfig,
    pub role: Role,
    /// It went on with an earlier conversation, whose running total it reports.
    pub resumed: bool,
    pub outcome: &'a TurnOutcome,
    pub duration_ms: u64,
    /// The length of its task, and of the files that it read.
    pub taken_in: u64,
}

/// By this machine's calendar.
pub fn today() -> Date {
    ZonedDateTime::now().date()
}

pub fn record(db: &Connection, ended: Ended) -> EngineResult<()> {
    let TurnOutcome { answer, session, usage, metered, .. } = ended.outcome;
    let worker = ended.worker.describe();
    let (run, task) = ended.task.unzip();
    let returned = answer.as_ref().map(|answer| answer.to_string().chars().count() as u64);
    let place = CallOrigin {
        project: ended.project,
        task,
        day: today().to_string(),
        conversation: session.as_deref(),
    };

    let earlier = match place.conversation.filter(|_| ended.resumed) {
        Some(conversation) => calls::of_conversation(db, run, conversation, ended.job)?,
        None => Default::default(),
    };
    let earlier = Usage {
        input_tokens: earlier.input_tokens,
        output_tokens: earlier.output_tokens,
        cached_tokens: earlier.cached_tokens,
        dollars: Some(earlier.dollars),
    };
    let call = AgentCall {
        job: ended.job.clone(),
        at: crate::now(),
        project: None,
        run: run.cloned(),
        subject: ended.subject,
        role: ended.role,
        worker: worker.name,
        provider: worker.provider,
        model: worker.model,
        usage: larger(usage.map(|total| total.since(earlier)), *metered),
        duration_ms: ended.duration_ms,
        kept_out_tokens: returned
            .map_or(0, |returned| ended.taken_in.div_ceil(4).saturating_sub(returned.div_ceil(4))),
        failure: answer.as_ref().err().map(|failure| failure.code.to_string()),
    };
    calls::record(db, &call, &place)
}

/// An agent that is killed reports nothing, and none reports what its commands asked of the model.
fn larger(reported: Option<Usage>, metered: Option<Usage>) -> Option<Usage> {
    let tokens = |usage: &Usage| usage.input_tokens.saturating_add(usage.output_tokens);
    match (reported, metered) {
        (Some(reported), Some(metered)) if tokens(&metered) > tokens(&reported) => {
            Some(Usage { dollars: metered.dollars.or(reported.dollars), ..metered })
        }
        _ => reported.or(metered),
    }
}

/// Each receipt holds its conversation's running total, so only the last of each counts.
pub fn total(receipts: &[Receipt]) -> Option<Usage> {
    let mut counted = std::collections::HashSet::new();
    let latest = receipts.iter().rev().filter(|receipt| {
        receipt.usage.is_some() && receipt.conversation.as_ref().is_none_or(|id| counted.insert(id))
    });
    latest.filter_map(|receipt| receipt.usage).reduce(|a, b| a + b)
}
