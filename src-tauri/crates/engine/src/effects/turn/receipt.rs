//! The record of what a turn's agent was given, and of what it read and used.

use nodgate_protocol::Receipt;

use super::active::ActiveTurn;
use crate::agents;
use crate::error::EngineResult;
use crate::process::{MAIN, ProcessState};
use crate::store::receipts::{self, GivenFiles};

impl ActiveTurn<'_> {
    /// It is stored before the agent starts.
    pub(super) fn open_receipt(&self) -> EngineResult<()> {
        let Self { context, turn, start, agent, .. } = *self;
        let receipt = Receipt {
            job: context.job.clone(),
            at: crate::now(),
            task: turn.task.plan.id.clone(),
            role: turn.role,
            worker: agent.worker.describe(),
            grant: turn.grant.clone(),
            files: self.view.files,
            bytes: self.view.bytes,
            read: Vec::new(),
            usage: None,
            conversation: None,
            hosts: Vec::new(),
        };
        let given = GivenFiles { tree: start.attached.clone(), filter: self.filter.clone() };
        context.runtime.db(|db| receipts::insert(db, context.run, &receipt, &given))
    }

    /// Also for a turn that was cut short: what it read has left, and what it used is owed.
    pub(super) fn complete_receipt(&self) -> EngineResult<()> {
        let Self { context, agent, .. } = *self;
        if let ProcessState::Finished(exit) = context.state(MAIN) {
            let agents::TurnOutcome { session, files_read, usage, metered, .. } =
                agents::outcome(agent.worker, &exit);
            if !files_read.is_empty() || usage.is_some() || !exit.traffic.hosts.is_empty() {
                let note = |receipt: &mut Receipt| {
                    receipt.read = files_read;
                    receipt.usage = usage.or(metered);
                    // What the door counted is this turn's alone, and no running total.
                    receipt.conversation = session.filter(|_| usage.is_some() || metered.is_none());
                    receipt.hosts = exit.traffic.hosts;
                };
                context.runtime.db(|db| receipts::update(db, context.job, note))?;
            }
        } else if context.has_started(MAIN) {
            let hosts = context.executor().traffic(&context.owner().process(MAIN)).hosts;
            context.runtime.db(|db| receipts::update(db, context.job, |receipt| receipt.hosts = hosts))?;
        }
        Ok(())
    }
}
