//! What a job has to do with hosts: the person's answers go in, and refusals and receipts come out.
//!
//! An agent's refusals are asked about while it works. A command's are asked about only if it fails, since many
//! tools try hosts that they do not need.

use nodgate_core::hosts;
use nodgate_protocol::{CommandReceipt, HostRequest, HostVisit, JobId, RunId};

use super::{JobContext, Runtime, transcript};
use crate::error::EngineResult;
use crate::process::Exit;
use crate::store;

/// One question for each host that was refused, so that the person can allow one and not another.
pub(super) fn ask_about_each(runtime: &dyn Runtime, run: &RunId, job: &JobId, visits: &[HostVisit]) {
    hosts::requests(visits).into_iter().for_each(|request| runtime.ask_about_hosts(run, job, vec![request]));
}

impl JobContext<'_> {
    /// Comes before the process starts. Later answers are passed on under the same lock.
    pub(super) fn pass_on_answers(&self, process: &str) -> EngineResult<()> {
        self.runtime.db(|db| {
            let allowed = store::hosts::allowed(db, &self.origin.project, Some(self.run))?;
            if !allowed.is_empty() {
                self.executor().allow_hosts(&self.owner().process(process), &allowed)?;
            }
            Ok(())
        })
    }

    /// Keeps the receipt of a command that has ended. Returns the hosts that it may have failed for want of.
    pub(super) fn note_connections(
        &self,
        process: &str,
        command: &str,
        exit: &Exit,
    ) -> EngineResult<Vec<HostRequest>> {
        if exit.traffic.hosts.is_empty() {
            return Ok(Vec::new());
        }
        let receipt = CommandReceipt {
            job: transcript::id(self.job, process),
            at: crate::now(),
            command: command.to_owned(),
            hosts: exit.traffic.hosts.clone(),
        };
        let asked = self.runtime.db(|db| {
            store::hosts::keep_receipt(db, self.run, &receipt)?;
            store::hosts::asked(db, &self.origin.project, self.run)
        })?;
        let mut wanted = hosts::requests(&receipt.hosts);
        wanted.retain(|request| !exit.succeeded() && !asked.contains(&(request.host.clone(), Some(false))));
        Ok(wanted)
    }

    pub(super) fn ask_about(&self, wanted: &[HostRequest]) {
        if !wanted.is_empty() {
            self.runtime.ask_about_hosts(self.run, self.job, wanted.into());
        }
    }
}
