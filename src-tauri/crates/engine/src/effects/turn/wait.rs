//! Waiting for a turn's process, and passing on the executor's warnings about it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use nodgate_protocol::{Failure, Lang};

use super::active::ActiveTurn;
use crate::effects::JobContext;
use crate::process::{Exit, MAIN};

const LOOK_AGAIN: Duration = Duration::from_secs(1);

impl ActiveTurn<'_> {
    pub(super) fn wait(&self) -> Result<Exit, Failure> {
        let JobContext { runtime, resources, run, job, .. } = *self.context;
        let task = &self.turn.task.plan.id;
        let worker = self.agent.worker.describe().name;
        let process = self.context.owner().process(MAIN);
        let lang = Lang::current();
        let (running, over) = mpsc::channel::<()>();
        let watch = move || {
            let mut shown = None;
            while over.recv_timeout(LOOK_AGAIN) == Err(RecvTimeoutError::Timeout) {
                let warning = resources.executor.warning(&process);
                if std::mem::replace(&mut shown, warning) != warning {
                    runtime.warn_of_turn(run, job, task, &worker, warning);
                }
            }
            runtime.warn_of_turn(run, job, task, &worker, None);
        };
        std::thread::scope(|scope| {
            scope.spawn(move || lang.scope(watch));
            let exit = self.context.exit(MAIN);
            drop(running);
            exit
        })
    }
}
