//! Stopping, resuming, cancelling, retrying and waiving: the methods that steer a run or a task.

use nodgate_core::run::{Input, Steer};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::agents;
use crate::process::{MAIN, Owner};
use crate::runtime::Engine;
use crate::store::runs;

impl Engine {
    fn steer(&self, run: RunId, input: Input) -> Result<RunView> {
        self.apply(&run, input)?;
        self.view_once_ended(run)
    }

    /// Returns once the processes that the run is ending are gone.
    fn view_once_ended(&self, run: RunId) -> Result<RunView> {
        self.wait(|store| Ok((!runs::is_killing(&store.db, &run)?).then_some(())))?;
        self.handle(RunRead { run })
    }
}

impl Handle<RunStop> for Engine {
    fn handle(&self, RunStop { run }: RunStop) -> Result<RunView> {
        self.steer(run, Input::Stop)
    }
}

impl Handle<RunResume> for Engine {
    fn handle(&self, RunResume { run }: RunResume) -> Result<RunView> {
        self.steer(run, Input::Resume)
    }
}

impl Handle<RunCancel> for Engine {
    fn handle(&self, RunCancel { run }: RunCancel) -> Result<RunView> {
        self.steer(run.clone(), Input::Cancel)?;
        self.wait(|store| Ok(store.run(&run)?.header.state.has_ended().then_some(())))?;
        self.handle(RunRead { run })
    }
}

impl Handle<TaskStop> for Engine {
    fn handle(&self, TaskStop { run, task }: TaskStop) -> Result<RunView> {
        self.steer(run, Input::Steer { task, steer: Steer::Stop })
    }
}

impl Handle<TaskResume> for Engine {
    fn handle(&self, TaskResume { run, task }: TaskResume) -> Result<RunView> {
        self.steer(run, Input::Steer { task, steer: Steer::Resume })
    }
}

impl Handle<TaskCancel> for Engine {
    fn handle(&self, TaskCancel { run, task }: TaskCancel) -> Result<RunView> {
        self.steer(run, Input::Steer { task, steer: Steer::Cancel })
    }
}

impl Handle<TaskRetry> for Engine {
    fn handle(&self, TaskRetry { run, task, worker }: TaskRetry) -> Result<RunView> {
        let input = Input::Steer { task: task.clone(), steer: Steer::Retry { worker: worker.clone() } };
        self.reopen(&run, Some(&task), worker, input)?;
        self.handle(RunRead { run })
    }
}

impl Handle<TaskAlso> for Engine {
    fn handle(&self, TaskAlso { run, task, worker }: TaskAlso) -> Result<RunView> {
        let input = Input::Steer { task, steer: Steer::AlsoGive { worker: worker.clone() } };
        self.reopen(&run, None, Some(worker), input)?;
        self.handle(RunRead { run })
    }
}

impl Handle<TaskWaive> for Engine {
    fn handle(&self, TaskWaive { run, task, reason }: TaskWaive) -> Result<RunView> {
        self.reopen(
            &run,
            Some(&task),
            None,
            Input::Steer { task: task.clone(), steer: Steer::Waive { reason } },
        )?;
        self.handle(RunRead { run })
    }
}

impl Handle<TaskNote> for Engine {
    fn handle(&self, TaskNote { run, task, text, interrupt }: TaskNote) -> Result<RunView> {
        let builder = || self.run(&run, |run| run.working_builder(&task));
        // A turn that the note itself starts has it in its prompt.
        let at_work = builder()?.map(|builder| builder.job);
        self.apply(&run, Input::Steer { task: task.clone(), steer: Steer::Note { text } })?;
        if let Some(builder) = builder()?.filter(|builder| Some(&builder.job) == at_work.as_ref()) {
            let process = Owner::Job(builder.job).process(MAIN);
            if interrupt {
                self.resources.executor.kill(&process);
            }
            for (number, text) in builder.notes.iter().filter(|_| !interrupt) {
                // One that cannot be left for it still reaches its next turn.
                if let Some(note) = agents::notes::note(builder.kind, *number, text)
                    && let Err(error) = self.resources.executor.tell(&process, *number, &note)
                {
                    tracing::warn!(%run, %error, "could not pass a note on");
                }
            }
        }
        self.view_once_ended(run)
    }
}

impl Handle<TaskFinish> for Engine {
    fn handle(&self, TaskFinish { run, task }: TaskFinish) -> Result<RunView> {
        self.reopen(&run, Some(&task), None, Input::Steer { task: task.clone(), steer: Steer::MarkDone })?;
        self.wait(|store| Ok(store.run(&run)?.markers_written().then_some(())))?;
        self.handle(RunRead { run })
    }
}
