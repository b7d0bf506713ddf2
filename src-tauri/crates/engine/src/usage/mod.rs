//! What agents use: writing the ledger, reading it, and the budgets that rest on it.
//!
//! A cost that is not known stays unknown: it is never counted as zero without the total saying so.

mod export;
mod methods;

use jiff::ZonedDateTime;
use jiff::civil::Date;
use nodgate_core::budget;
use nodgate_core::config::WorkerConfig;
use nodgate_protocol::{AgentCall, JobId, ProjectId, Role, RunId, Sheet, TaskId, Usage, Worker, WorkerKind};

use crate::Engine;
use crate::agents::TurnOutcome;
use crate::fault::Fallible;
use crate::projects::user_config;
use crate::store::calls::{self, Place};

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

impl Engine {
    pub(crate) fn record_call(&self, ended: Ended) -> Fallible<()> {
        let (TurnOutcome { answer, session, usage, .. }, worker) = (ended.outcome, ended.worker.describe());
        let (run, task) = ended.task.unzip();
        let returned = answer.as_ref().map(|answer| answer.to_string().chars().count() as u64);
        let place = Place {
            project: ended.project,
            task,
            day: today().to_string(),
            conversation: session.as_deref(),
        };
        self.db(|db| {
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
                usage: usage.map(|total| total.since(earlier)),
                duration_ms: ended.duration_ms,
                kept_out_tokens: returned
                    .map_or(0, |returned| ended.taken_in.div_ceil(4).saturating_sub(returned.div_ceil(4))),
                failure: answer.as_ref().err().map(|failure| failure.code.clone()),
            };
            calls::record(db, &call, &place)
        })
    }

    /// For the consent sheet. Empty where every agent is on this machine.
    pub(crate) fn forecast(&self, sheet: &Sheet) -> Fallible<Vec<String>> {
        let workers: Vec<_> = sheet.recipients.iter().map(|recipient| &recipient.worker).collect();
        if workers.iter().all(|worker| worker.is_local()) {
            return Ok(Vec::new());
        }
        let names: Vec<_> = workers.iter().map(|worker| worker.name.clone()).collect();
        let (earlier, config) = (self.db(|db| calls::recent_tasks(db, &names))?, user_config(&self.home)?);
        let mut lines = budget::forecast(&config.budget, sheet.tasks.len(), &earlier);
        // Claude Code names its own cost.
        let has_prices = |worker: &Worker| {
            worker.is_local()
                || worker.kind == WorkerKind::Claude
                || config.workers.iter().any(|own| own.id == worker.id.as_str() && own.prices.is_some())
        };
        let unpriced = workers.iter().filter(|worker| !has_prices(worker)).map(|worker| &worker.name);
        lines.extend(budget::gap(&config.budget, &unpriced.collect::<Vec<_>>()));
        Ok(lines)
    }
}
