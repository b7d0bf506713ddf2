//! What a task does between its builder's turns: hooks, a spike, advice and questions. They are done in
//! order, in its working phase. None is a gate but a hook: an agent that fails at one is passed over aloud.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::advice::Consult;
use super::step::Step;
use super::task::{Feedback, Hold, Phase};
use super::{Hook, HookEvent, Outcome, Purpose, Run, Work};
use crate::answers;

/// The exit code with which a hook objects.
pub(super) const OBJECTS: i32 = 2;
const LONGEST_MESSAGE: usize = 8000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Errand {
    Hook(HookEvent),
    Spike,
    Advice(Consult),
    /// A question for the builder of the task at this position.
    Teammate {
        to: usize,
        question: String,
    },
    /// A question for the person. The task gives up its slot meanwhile.
    Person,
}

impl Errand {
    /// It follows a finished revision, and is void once the task leaves its phase.
    pub(super) fn is_gate(&self) -> bool {
        matches!(self, Self::Hook(HookEvent::TeammateIdle | HookEvent::TaskComplete))
    }
}

impl Run {
    pub(super) fn hook(&self, event: HookEvent, at: Option<usize>) -> Result<Hook, Hold> {
        let setup = &self.head.setup;
        Ok(Hook {
            grant: self.grant()?,
            event,
            command: setup.hooks.get(&event).cloned().unwrap_or_default(),
            task: at.map(|at| self.tasks[at].id().clone()),
            revision: at.and_then(|at| self.revision(at)),
            network: setup.hooks_network,
            install: setup.install.clone(),
        })
    }
}

impl Step<'_> {
    /// Lines up what comes before a task's first build.
    pub(super) fn brief(&mut self, at: usize) {
        let (task, head) = (&self.run.tasks[at], &self.run.head);
        let risks = task.spec.sprint.as_ref().map(|sprint| sprint.risks.clone()).unwrap_or_default();
        let skipped = head.answers.as_ref().is_some_and(|answers| answers.skipped_spikes.contains(task.id()));
        let hook = head
            .setup
            .hooks
            .contains_key(&HookEvent::TaskStart)
            .then_some(Errand::Hook(HookEvent::TaskStart));
        let spike = (risks.contains(&SprintRisk::NeedsSpike) && !skipped).then_some(Errand::Spike);
        let opening = head.bookends.said.clone();
        self.edit(at).errands.extend(hook.into_iter().chain(spike));
        self.pass_on(at, &opening);
        self.consult_on_risk(at, &risks);
    }

    /// Lines up the hook for `event`, and returns whether there is one.
    pub(super) fn await_hook(&mut self, at: usize, event: HookEvent) -> bool {
        let hooked = self.run.head.setup.hooks.contains_key(&event) && !self.run.is_root(at);
        if hooked {
            let task = self.edit(at);
            task.errands.push_front(Errand::Hook(event));
            task.phase = Phase::Working(None);
        }
        hooked
    }

    /// Without a job, the errand was dealt with on the spot and the task must be looked at again.
    pub(super) fn start_errand(&mut self, at: usize, errand: Errand) -> Result<Option<JobId>, Hold> {
        let (about, purpose) = match errand {
            Errand::Hook(event) => {
                let hook = Work::Hook(self.run.hook(event, Some(at))?);
                return Ok(Some(self.start_for(at, hook, JobKind::Hook, None)));
            }
            Errand::Person => {
                self.edit(at).phase = Phase::Pending;
                return Ok(None);
            }
            Errand::Spike => (at, Purpose::Spike),
            Errand::Advice(consult) => (at, Purpose::Advise { question: consult.question }),
            Errand::Teammate { to, question } => {
                (to, Purpose::Answer { from: self.run.tasks[at].id().clone(), question })
            }
        };
        let optional = purpose.role() == Role::Advisor;
        match self.start_turn((at, about), purpose, &[]) {
            Err(Hold::Outage(_) | Hold::Question) if optional => {
                self.pass_over(at, t!("No advisor is available."));
                Ok(None)
            }
            started => Ok(Some(started?.0)),
        }
    }

    pub(super) fn errand_over(&mut self, at: usize, job: &JobId, errand: Errand, outcome: Outcome) {
        let answer = match (outcome, &errand) {
            (Outcome::Hooked { code, output }, &Errand::Hook(event)) => {
                return self.hooked(at, job, event, code, output);
            }
            (Outcome::Failed(failure), Errand::Hook(_)) => return self.failed(at, job, failure),
            (Outcome::Conflict { parent, paths }, _) => {
                self.end_job(at, job, false, t!("Clashes with other changes"));
                return self.conflict(at, parent.as_ref(), &paths);
            }
            (Outcome::Answered { answer, .. }, _) => answer,
            (Outcome::Failed(failure), _) => return self.errand_failed(at, job, &failure),
            _ => return,
        };
        if let Errand::Advice(consult) = errand {
            return match answers::advice(&answer) {
                Ok(advice) => self.advised(at, job, consult, advice),
                Err(failure) => self.errand_failed(at, job, &failure),
            };
        }
        let findings = match answers::findings(&answer) {
            Ok(findings) => findings,
            Err(failure) => return self.errand_failed(at, job, &failure),
        };
        self.tick_off(at);
        if let Errand::Teammate { to, question } = errand {
            self.end_job(at, job, true, t!("Answered a question"));
            let (asker, teammate) = (self.run.name(at), self.run.name(to));
            self.say(at, &teammate, &asker, &findings);
            // Its own builder is held to what was said in its name.
            self.say(to, &asker, &teammate, &question);
            self.say(to, &teammate, &asker, &findings);
        } else {
            self.end_job(at, job, true, t!("Looked into it"));
            self.tell(at, Tone::Plain, |task| t!("Task {task} has been looked into, and is built next."));
            let task = self.run.name(at);
            self.say(at, t!("Spike"), &task, &findings);
        }
    }

    pub(super) fn tick_off(&mut self, at: usize) -> Option<Errand> {
        let task = self.edit(at);
        task.spent.garbled = false;
        task.errands.pop_front()
    }

    fn errand_failed(&mut self, at: usize, job: &JobId, failure: &Failure) {
        self.end_job(at, job, false, &failure.message);
        let worker = self.run.worker_of(at, job);
        let asks_again =
            failure.code == answers::MALFORMED && !std::mem::replace(&mut self.edit(at).spent.garbled, true);
        if !asks_again && !self.excuse(at, worker.as_ref().map(|worker| &worker.id), failure) {
            self.pass_over(at, &failure.message);
        }
    }

    fn pass_over(&mut self, at: usize, why: &str) {
        match self.tick_off(at) {
            Some(Errand::Advice(consult)) => self.unadvised(at, consult, why),
            Some(Errand::Teammate { to, question }) => {
                let other = self.run.tasks[to].id().clone();
                self.tell(at, Tone::Bad, |task| t!("Task {task} got no answer from task {other}. {why}"));
                self.ask_person(at, question);
            }
            _ => self.tell(at, Tone::Bad, |task| t!("Task {task} could not be looked into first. {why}")),
        }
    }

    fn hooked(&mut self, at: usize, job: &JobId, event: HookEvent, code: Option<i32>, output: String) {
        let name = event.as_str();
        self.end_job(at, job, code == Some(0), t!("Hook {name}"));
        let message = t!("The {name} hook objects. {output}", output = output.trim());
        if code == Some(OBJECTS) && event == HookEvent::TaskStart {
            let failure = Failure::new(FailureCategory::Environment, "hook_objects", message.trim_end());
            return self.block(at, failure.hint(t!("Deal with what it says, then try again.")));
        }
        self.tick_off(at);
        match code {
            Some(OBJECTS) => {
                let summary = t!("The {name} hook objects.");
                return self.turn_down(at, "hook_objects", &summary, vec![Feedback::note(message)]);
            }
            Some(0) if event == HookEvent::TaskStart => self.pass_on(at, &output),
            Some(0) => {}
            _ => self.tell(at, Tone::Bad, |task| t!("Task {task} goes on, although its {name} hook failed.")),
        }
        match event {
            HookEvent::TeammateIdle => self.check(at),
            HookEvent::TaskComplete => self.propose(at),
            HookEvent::RunStart | HookEvent::TaskStart => {}
        }
    }

    /// Gives a task's builder what a hook printed.
    fn pass_on(&mut self, at: usize, output: &str) {
        if !output.trim().is_empty() {
            let task = self.run.name(at);
            self.say(at, t!("Hook"), &task, output);
        }
    }

    /// Logs a message with task `at`, where its agents will read it.
    pub(super) fn say(&mut self, at: usize, from: &str, to: &str, text: &str) {
        let text = text.trim();
        let text = text[..text.floor_char_boundary(LONGEST_MESSAGE)].to_owned();
        let message = Message { at: self.now, from: from.to_owned(), to: to.to_owned(), text };
        self.edit(at).messages.push(message);
    }
}
