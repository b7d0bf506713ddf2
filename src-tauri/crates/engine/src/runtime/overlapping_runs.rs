//! Two runs never work on the same task of a plan. One that has yet to start gives way to a later one.

use std::collections::{BTreeSet, HashSet};

use nodgate_core::run::{Input, Origin, Run};
use nodgate_core::{plan, words};
use nodgate_protocol::*;

use super::Engine;
use crate::error::{EngineError, EngineResult};
use crate::store::runs;

/// A run that has not started, and that has the tasks `shared` open.
pub(crate) struct OverlappingRun {
    run: RunId,
    shared: Vec<TaskId>,
}

fn refusal(other: &RunId, shared: &[TaskId]) -> EngineError {
    let message = text!("Run {other} already has task {shared} in hand.", shared = words::list(shared));
    let hint = text!("Decide that run's changes in the Inbox, or cancel it, and then try again.");
    Error::new(ErrorCode::RunActive, message).hint(hint).into()
}

impl Engine {
    /// A task that was undone, rejected or blocked in `run` may have been built by another run since.
    pub(super) fn ensure_not_landed_elsewhere(
        &self,
        run: &RunId,
        origin: &Origin,
        task: &TaskId,
    ) -> EngineResult<()> {
        let Some(path) = origin.plan() else { return Ok(()) };
        let written = self.project(&origin.project)?.agreed_plan(origin, path).ok();
        let mut tasks =
            written.and_then(|text| plan::read(&text).ok()).into_iter().flat_map(|plan| plan.tasks);
        // The person may have set it back, to have it built again.
        if tasks.any(|listed| listed.key == task.as_str() && listed.status != PlanStatus::Done) {
            return Ok(());
        }
        let mut others = self.db(|db| runs::list(db, Some(&origin.project)))?;
        others.retain(|other| {
            other.id != *run && other.done > 0 && other.plan == path && other.branch == origin.branch
        });
        for RunSummary { id: other, .. } in others {
            if self.run(&other, |run| run.landed().iter().any(|change| change.task == *task))? {
                let error =
                    Error::new(ErrorCode::NothingToDo, text!("Run {other} has landed task {task} since."));
                return Err(error.hint(text!("To have it built again, undo that change.")).into());
            }
        }
        Ok(())
    }

    /// A run that delivers pull requests lasts until they are merged, and takes in new tasks meanwhile. So whoever asks for
    /// the same run again, as a schedule does, gets that one, with the latest news from its site and its plan.
    pub(super) fn continued_run(&self, origin: &Origin) -> EngineResult<Option<RunId>> {
        let is_same = |run: &Run| {
            let Origin { source, branch, options, upstream, .. } = &run.header.origin;
            (source, branch, options, upstream)
                == (&origin.source, &origin.branch, &origin.options, &origin.upstream)
                && run.has_started()
        };
        for run in self.db(runs::live)?.into_iter().filter(|run| run.project == origin.project) {
            if self.run(&run.id, is_same)? {
                self.refresh(&run.id)?;
                self.refresh_pull_requests(&run.id)?;
                return Ok(Some(run.id));
            }
        }
        Ok(None)
    }

    /// It is an error if one has started since it was found.
    pub(crate) fn cancel_overlapping(&self, overlapping: &[OverlappingRun]) -> EngineResult<()> {
        overlapping.iter().try_for_each(|OverlappingRun { run, shared }| {
            self.commit(run, |store| match store.run(run)?.has_started() {
                false => store.step(run, |_| Ok(Input::Cancel)),
                true => Err(refusal(run, shared)),
            })
        })
    }

    /// The other runs that have any of `tasks` open. It is an error if one of them has started.
    pub(crate) fn overlapping_runs(
        &self,
        origin: &Origin,
        tasks: &HashSet<&TaskId>,
        except: Option<&RunId>,
    ) -> EngineResult<Vec<OverlappingRun>> {
        let live =
            self.db(runs::live)?.into_iter().filter(|run| run.project == origin.project).map(|run| run.id);
        let mut others: BTreeSet<_> =
            live.chain(self.db(|db| runs::with_open_proposals(db, &origin.project))?).collect();
        others.retain(|other| Some(other) != except);
        let mut overlapping = Vec::new();
        for other in others {
            let (shared, unstarted) =
                self.run(&other, |run| (run.shared_tasks(origin, tasks), !run.has_started()))?;
            if !shared.is_empty() && unstarted {
                overlapping.push(OverlappingRun { run: other, shared });
            } else if !shared.is_empty() {
                return Err(refusal(&other, &shared));
            }
        }
        Ok(overlapping)
    }
}
