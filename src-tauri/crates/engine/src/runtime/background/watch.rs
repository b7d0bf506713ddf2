//! Waits for a background job's supervisor, and meanwhile looks at its logs.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use nodgate_core::workload::{End, Input, Pulse, Workload};
use nodgate_core::{run, secrets};
use nodgate_protocol::*;

use super::logs::{self, Log};
use super::main_process;
use crate::process::{Ending, Executor, Exit, ProcessId, ProcessState};
use crate::runtime::Engine;

fn exit_of(executor: &dyn Executor, process: &ProcessId) -> Option<Exit> {
    if executor.state(process) == ProcessState::NotStarted {
        // The daemon that stored it died first. A supervisor that is still on its way now runs nothing.
        executor.kill(process);
    }
    loop {
        match executor.wait(process) {
            Ok(exit) => return exit,
            Err(error) => tracing::warn!(%error, "could not wait for a workload; trying again"),
        }
        std::thread::sleep(crate::store::RETRY);
    }
}

fn end(ending: Ending) -> End {
    match ending {
        Ending::Code(code) => End::Code(code),
        Ending::Signal => End::Signal,
        Ending::Marked { success, code } => End::Marker { success, code },
        Ending::TimedOut => End::TimedOut,
        Ending::Killed | Ending::Silent | Ending::Hopeless => End::Stopped,
        Ending::NotStarted(cause) => End::NotStarted(cause),
    }
}

fn unreadable(workload: &Workload) -> Vec<(usize, String)> {
    let logs = workload.spec.logs.iter().zip(1..);
    logs.filter_map(|(log, number)| Some((number, logs::problem(log.as_ref())?))).collect()
}

impl Engine {
    pub(crate) fn watch(&self, workload: &Workload) {
        let process = main_process(&workload.id);
        let workload = workload.clone();
        // The exit has a thread to itself, so it never waits for the next look.
        let (running, over) = mpsc::channel::<()>();
        let engine = self.clone();
        let watched = workload.clone();
        std::thread::spawn(move || engine.look_until(&watched, &over));
        self.spawn_background(move |engine| {
            let (end, at) = match exit_of(engine.executor(), &process) {
                Some(exit) => {
                    (end(exit.ending), workload.started_at.saturating_add_unsigned(exit.duration_ms))
                }
                None => (End::Interrupted, crate::now()),
            };
            drop(running);
            // Before the ending is stored, so that a crash in between repeats this rather than losing it.
            if matches!(end, End::Code(1..) | End::Marker { success: false, .. })
                && let Err(error) = engine.offer_fix(&workload)
            {
                tracing::warn!(workload = %workload.id, %error, "could not offer a fix");
            }
            engine.deliver(&workload.id, &Input::Ended { end, at, unreadable: unreadable(&workload) });
        });
    }

    fn look_until(&self, workload: &Workload, over: &mpsc::Receiver<()>) {
        let stamps = || self.logs(workload).iter().map(Log::stamp).collect::<Vec<_>>();
        let mut pulse = Pulse::new(&workload.spec, stamps(), crate::now());
        let pause = |pulse: &Pulse| Duration::from_millis((pulse.due - crate::now()).max(1).unsigned_abs());
        while over.recv_timeout(pause(&pulse)) == Err(RecvTimeoutError::Timeout) {
            let stamps = stamps();
            let silent_ms = pulse.look(&stamps, crate::now());
            let looked = Input::Looked { stamps, silent_ms, unreadable: unreadable(workload) };
            if let Err(error) = self.step_workload(&workload.id, looked) {
                tracing::warn!(workload = %workload.id, error = %error.0, "could not store a look");
            }
        }
    }
}

impl Engine {
    /// For a background job that failed, if it was watching a run.
    pub(crate) fn offer_fix(&self, workload: &Workload) -> Result<()> {
        let Some(run) = &workload.spec.after else { return Ok(()) };
        let log =
            self.output_log(workload).page(&LogPlace::End { unless: None }, super::redactor(workload))?;
        let output: String = log.lines.iter().map(|line| line.text() + "\n").collect();
        let [command, output] =
            [&workload.spec.command, &output].map(|text| secrets::redact(text).into_owned());
        Ok(self.apply(run, run::Input::Broke { command, output })?)
    }
}
