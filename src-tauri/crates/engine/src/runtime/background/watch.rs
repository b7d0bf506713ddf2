//! Waits for a background job's supervisor, and meanwhile looks at its logs.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use nodgate_core::background::{BackgroundJob, End, Input, Pulse};
use nodgate_core::{run, secrets};
use nodgate_protocol::*;

use super::logs::{self, Log};
use super::main_process;
use crate::process::remote::Loss;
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
            Err(error) => tracing::warn!(%error, "could not wait for a background job; trying again"),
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
        Ending::Killed | Ending::Silent | Ending::Hopeless | Ending::Exceeded(_) => End::Stopped,
        Ending::NotStarted(cause) => End::NotStarted(cause),
        Ending::Lost(loss) => {
            let state = match loss {
                Loss::TimeLimit => BackgroundJobState::TimedOut,
                Loss::OutOfMemory => BackgroundJobState::Failed,
                Loss::Unreachable | Loss::Gone | Loss::Preempted | Loss::Fault(_) => {
                    BackgroundJobState::Interrupted
                }
            };
            End::OnRunner { state, reason: loss.sentence() }
        }
    }
}

fn unreadable(background_job: &BackgroundJob) -> Vec<(usize, String)> {
    let logs = background_job.spec.logs.iter().zip(1..);
    logs.filter_map(|(log, number)| Some((number, logs::problem(log.as_ref())?))).collect()
}

impl Engine {
    pub(crate) fn watch(&self, background_job: &BackgroundJob) {
        let process = main_process(&background_job.id);
        let background_job = background_job.clone();
        // The exit has a thread to itself, so it never waits for the next look.
        let (running, over) = mpsc::channel::<()>();
        let engine = self.clone();
        let watched = background_job.clone();
        std::thread::spawn(move || engine.look_until(&watched, &over));
        self.spawn_background(move |engine| {
            let mut exit = exit_of(engine.executor(), &process);
            while exit.is_none() && engine.pick_up(&background_job).unwrap_or(false) {
                std::thread::sleep(crate::store::RETRY);
                exit = exit_of(engine.executor(), &process);
            }
            let (end, at) = match exit {
                // Its supervisor may have followed only a part of it.
                Some(exit) if background_job.spec.runner.is_some() => (end(exit.ending), crate::now()),
                Some(exit) => {
                    (end(exit.ending), background_job.started_at.saturating_add_unsigned(exit.duration_ms))
                }
                None => (End::Interrupted, crate::now()),
            };
            drop(running);
            // Before the ending is stored, so that a crash in between repeats this rather than losing it.
            if matches!(end, End::Code(1..) | End::Marker { success: false, .. })
                && let Err(error) = engine.offer_fix(&background_job)
            {
                tracing::warn!(background_job = %background_job.id, %error, "could not offer a fix");
            }
            engine.deliver(
                &background_job.id,
                &Input::Ended { end, at, unreadable: unreadable(&background_job) },
            );
        });
    }

    fn look_until(&self, background_job: &BackgroundJob, over: &mpsc::Receiver<()>) {
        let stamps = || self.logs(background_job).iter().map(Log::stamp).collect::<Vec<_>>();
        let mut pulse = Pulse::new(&background_job.spec, stamps(), crate::now());
        let pause = |pulse: &Pulse| Duration::from_millis((pulse.due - crate::now()).max(1).unsigned_abs());
        while over.recv_timeout(pause(&pulse)) == Err(RecvTimeoutError::Timeout) {
            let stamps = stamps();
            let silent_ms = pulse.look(&stamps, crate::now());
            let looked = Input::Looked { stamps, silent_ms, unreadable: unreadable(background_job) };
            if let Err(error) = self.step_background_job(&background_job.id, looked) {
                tracing::warn!(background_job = %background_job.id, error = %error.0, "could not store a look");
            }
        }
    }
}

impl Engine {
    /// For a background job that failed, if it was watching a run.
    pub(crate) fn offer_fix(&self, background_job: &BackgroundJob) -> Result<()> {
        let Some(run) = &background_job.spec.after else { return Ok(()) };
        let log = self
            .output_log(background_job)
            .page(&LogPlace::End { unless: None }, super::redactor(background_job))?;
        let output: String = log.lines.iter().map(|line| line.text() + "\n").collect();
        let [command, output] =
            [&background_job.spec.command, &output].map(|text| secrets::redact(text).into_owned());
        Ok(self.apply(run, run::Input::Broke { command, output })?)
    }
}
