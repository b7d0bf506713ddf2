//! Waiting for a turn's process, passing on the executor's warnings about it, and keeping its agent signed in.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use nodgate_protocol::{Failure, HostVisit, Lang};

use super::active::ActiveTurn;
use crate::agents;
use crate::effects::{JobContext, hosts, interrupted};
use crate::process::{Ending, Exit, MAIN};

const LOOK_AGAIN: Duration = Duration::from_secs(1);
const SIGN_IN_INTERVAL: Duration = Duration::from_secs(15);

impl ActiveTurn<'_> {
    pub(super) fn wait(&self) -> Result<Exit, Failure> {
        let JobContext { runtime, resources, run, job, .. } = *self.context;
        let task = &self.turn.task.plan.id;
        let worker = self.agent.worker.describe().name;
        let process = self.context.owner().process(MAIN);
        let config = self.agent.worker;
        let lang = Lang::current();
        let (running, over) = mpsc::channel::<()>();
        let ask = move |visits: &[HostVisit]| hosts::ask_about_each(runtime, run, job, visits);
        let watch = move || {
            let mut shown = None;
            let mut signed_in = Instant::now();
            while over.recv_timeout(LOOK_AGAIN) == Err(RecvTimeoutError::Timeout) {
                ask(&resources.executor.traffic(&process).hosts);
                if signed_in.elapsed() > SIGN_IN_INTERVAL {
                    agents::keep_signed_in(config);
                    signed_in = Instant::now();
                }
                let warning = resources.executor.warning(&process);
                if std::mem::replace(&mut shown, warning) != warning {
                    runtime.warn_of_turn(run, job, task, &worker, warning);
                }
            }
            runtime.warn_of_turn(run, job, task, &worker, None);
        };
        let exit = std::thread::scope(|scope| {
            scope.spawn(move || lang.scope(watch));
            let exit = resources.executor.wait(&self.context.owner().process(MAIN));
            drop(running);
            exit.iter().flatten().for_each(|exit| ask(&exit.traffic.hosts));
            exit
        })?;
        exit.filter(|exit| exit.ending != Ending::Killed || self.has_notes()).ok_or_else(interrupted)
    }

    /// Whether the person has sent this turn a note, which is when they can have it ended and go on.
    fn has_notes(&self) -> bool {
        let JobContext { runtime, run, job, .. } = *self.context;
        let builder = runtime.run(run, |run| run.working_builder(&self.turn.task.plan.id));
        builder.ok().flatten().is_some_and(|builder| builder.job == *job && !builder.notes.is_empty())
    }
}
