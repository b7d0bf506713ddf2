//! The jobs of the run itself: its opening hook, and the closing verification of all that landed. What
//! breaks after landing becomes the offer of a task that mends it.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::errands::OBJECTS;
use super::step::Step;
use super::{Body, Check, Checked, HookEvent, Outcome, Run, Work};

/// How often one of these jobs may be cut short and start again.
const TRIES: u32 = 5;

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(super) struct Bookends {
    pub job: Option<JobId>,
    tries: u32,
    pub opened: bool,
    /// What the opening hook printed, for every builder.
    pub said: String,
    /// The tasks that have landed, in order.
    pub landed: Vec<usize>,
    /// The branch has changed since the closing checks last ran.
    unverified: bool,
    pub closing: Option<Vec<CheckResult>>,
    /// The open item that offers a fix.
    pub fix: Option<ItemId>,
}

impl Run {
    pub(super) fn is_opening(&self) -> bool {
        !self.head.bookends.opened && self.head.setup.hooks.contains_key(&HookEvent::RunStart)
    }

    pub(super) fn failed_closing(&self) -> bool {
        self.head.bookends.closing.iter().flatten().any(CheckResult::failed)
    }

    fn last_landed(&self) -> Option<usize> {
        let changed =
            |at: usize| self.tasks[at].revision.as_ref().is_some_and(|own| !own.snapshot.files.is_empty());
        self.head.bookends.landed.iter().copied().rfind(|&at| self.tasks[at].is_done() && changed(at))
    }
}

impl Step<'_> {
    pub(super) fn open_run(&mut self) {
        let head = &self.run.head;
        if head.cancelled {
            self.out.kill.extend(self.run.head.bookends.job.take());
        } else if !self.run.is_opening() {
            self.run.head.bookends.opened |= self.run.head.grant.is_some();
        } else if head.bookends.job.is_none()
            && !head.stopped
            && let Ok(hook) = self.run.hook(HookEvent::RunStart, None)
        {
            self.run.head.bookends.job = Some(self.start(Work::Hook(hook)));
        }
    }

    pub(super) fn note_landing(&mut self, at: usize) {
        let bookends = &mut self.run.head.bookends;
        bookends.landed.retain(|&earlier| earlier != at);
        bookends.landed.push(at);
        (bookends.unverified, bookends.closing) = (true, None);
    }

    /// Call it when nothing else is left to do. Returns whether the closing checks started.
    pub(super) fn close_run(&mut self) -> bool {
        let (head, commands) = (&self.run.head, self.run.head.setup.checks.clone());
        let Some(at) = self
            .run
            .last_landed()
            .filter(|_| head.bookends.unverified && !head.cancelled && !commands.is_empty())
        else {
            return false;
        };
        let (Ok(check), task) = (self.run.check(at), &self.run.tasks[at]) else { return false };
        let passed = task.revision.as_ref().filter(|own| {
            own.checks_version == head.checks_version && !own.checks.iter().any(CheckResult::failed)
        });
        let ran_all = passed.is_some_and(|own| {
            commands.iter().all(|command| own.checks.iter().any(|check| check.command == *command))
        });
        let work = Work::Verify {
            check: Check { commands, ..check },
            passed: task.commit().filter(|_| ran_all).cloned(),
        };
        self.run.head.bookends.unverified = false;
        self.run.head.bookends.job = Some(self.start(work));
        true
    }

    pub(super) fn bookend_over(&mut self, outcome: Outcome) {
        let bookends = &mut self.run.head.bookends;
        if let Outcome::Failed(Failure {
            category: FailureCategory::Interrupted | FailureCategory::Consent,
            ..
        }) = outcome
            && bookends.tries < TRIES
        {
            bookends.tries += 1;
            bookends.unverified = bookends.opened;
            return;
        }
        let was_open = std::mem::replace(&mut bookends.opened, true);
        bookends.tries = 0;
        match outcome {
            Outcome::Hooked { code: Some(0), output } => bookends.said = output,
            Outcome::Hooked { code: Some(OBJECTS), output } => {
                let text = t!("The run_start hook objects. {output}", output = output.trim());
                self.announce(Tone::Bad, &text);
                self.notify("run.refused", t!("The run did not start"), text);
                self.run.head.cancelled = true;
            }
            _ if !was_open => {
                self.announce(Tone::Bad, t!("The run goes on, although its run_start hook failed."))
            }
            // The branch holds exactly the tree that the last change passed the checks as.
            Outcome::Over => {
                let last = self.run.last_landed().and_then(|at| self.run.tasks[at].revision.as_ref());
                self.run.head.bookends.closing = last.map(|revision| revision.checks.clone());
            }
            Outcome::Checked(Checked { results, output, .. }) => {
                let failed =
                    results.iter().find(|result| result.failed()).map(|result| result.command.clone());
                self.run.head.bookends.closing = Some(results);
                if let Some(command) = failed {
                    self.offer_fix(command, output);
                }
            }
            Outcome::Failed(failure) => self.announce(
                Tone::Bad,
                &t!("The closing checks could not run. {message}", message = failure.message),
            ),
            _ => {}
        }
    }

    pub(super) fn offer_fix(&mut self, command: String, output: String) {
        let Some(at) = self.run.last_landed() else { return };
        self.close_fix(t!("Replaced by a newer one"));
        let plan = &self.run.tasks[at].spec.plan;
        let line = t!("With everything in, this fails: {command}");
        let fix = Fix {
            task: format!("{}.fix", plan.id).into(),
            title: t!("Mend what fails after task {id}", id = plan.id),
            command,
            output,
        };
        self.announce(Tone::NeedsYou, &line);
        self.run.head.bookends.fix = Some(self.open(
            "fix.proposed",
            None,
            t!("Add task {task}?", task = fix.task),
            line,
            Body::Fix(fix),
        ));
    }

    pub(super) fn close_fix(&mut self, line: &str) {
        if let Some(item) = self.run.head.bookends.fix.take() {
            self.close(item, line);
        }
    }
}
