//! Waiting for a turn's process. Meanwhile the executor's warnings about it are passed on, its agent is kept signed in,
//! and it is ended if the person takes back a file that it has.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use git2::Oid;
use nodgate_core::consent::Filter;
use nodgate_protocol::{Failure, HostVisit, Lang};

use super::active::ActiveTurn;
use crate::agents;
use crate::effects::{JobContext, hosts, interrupted};
use crate::error::EngineResult;
use crate::process::{Ending, Exit, MAIN};
use crate::projects::ProjectContext;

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
        let (project, trees, mut filter) =
            (&*self.context.project, (self.attached, self.view.tree), self.filter.clone());
        let watch = move || {
            let mut shown = None;
            let mut signed_in = Instant::now();
            while over.recv_timeout(LOOK_AGAIN) == Err(RecvTimeoutError::Timeout) {
                ask(&resources.executor.traffic(&process).hosts);
                if has_lost_files(project, &mut filter, trees).unwrap_or(false) {
                    resources.executor.kill(&process);
                }
                if signed_in.elapsed() > SIGN_IN_INTERVAL {
                    agents::keep_signed_in(config);
                    signed_in = Instant::now();
                }
                let warning = resources.executor.warning(&process);
                if std::mem::replace(&mut shown, warning) != warning {
                    runtime.warn_of_turn(run, job, task, &worker, warning);
                }
            }
            agents::keep_signed_in(config);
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

/// Brings `filter` up to date with `.cursorignore`, and says whether that takes anything out of the `view` of `stored`.
fn has_lost_files(
    project: &ProjectContext,
    filter: &mut Filter,
    (stored, view): (Oid, Oid),
) -> EngineResult<bool> {
    let before = filter.clone();
    filter.ignore_also(project.ignored()?);
    if *filter == before {
        return Ok(false);
    }
    let objects = project.objects(&project.checkout()?)?;
    Ok(project.sharing().view(&objects, stored, filter)?.tree != view)
}
