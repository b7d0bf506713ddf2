//! The items that a run puts in the Inbox. A proposal's item belongs to one revision: a new revision
//! gets a new item, so an old approval can never land new work.

use nodgate_protocol::*;
use serde::{Deserialize, Serialize};

use super::step::Step;
use super::task::{Phase, Revision};
use super::{Outage, Run};
use crate::consent::Scope;
use crate::contract::documents::name_reviews;
use crate::{risk, words};

#[derive(Debug, Clone, PartialEq)]
pub enum ItemChange {
    Open {
        item: Item,
        body: Body,
    },
    /// A body of `None` stays as it is.
    Update {
        id: ItemId,
        open: bool,
        line: String,
        body: Option<Body>,
    },
    /// A notice gets new words, and stays as read or unread as it was.
    Reword {
        id: ItemId,
        title: String,
        text: String,
    },
}

/// An item's detail as it is stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Body {
    Consent(Box<ConsentRequest>),
    Observer(Box<crate::workload::ObserverRequest>),
    JobRequest(Box<WorkloadSpec>),
    Proposal(Box<Proposal>),
    Problem(Failure),
    Question(String),
    Referral(Box<Referral>),
    Fix(Fix),
    Trial(Box<Trial>),
    Commands(Box<SuggestedCommands>),
    Notice(String),
}

impl Body {
    pub fn set_aside(&self) -> Option<SetAside> {
        let Self::Proposal(proposal) = self else { return None };
        match proposal.state {
            ProposalState::Rejected => Some(SetAside::Rejected),
            ProposalState::Withdrawn { .. } => Some(SetAside::Withdrawn),
            ProposalState::Undone { .. } => Some(SetAside::Undone),
            _ => None,
        }
    }
}

/// A sheet with the scope that it describes. Accepting the one grants exactly the other.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConsentRequest {
    pub sheet: Sheet,
    pub scope: Scope,
    /// The git tree whose files the sheet lists.
    pub tree: String,
    /// The remembered grant that covers it, when only the opening questions are asked.
    pub covered_by: Option<GrantId>,
}

impl Step<'_> {
    pub(super) fn open(
        &mut self,
        r#type: &str,
        at: Option<usize>,
        title: String,
        line: String,
        body: Body,
    ) -> ItemId {
        let id = ItemId::from(self.next_id(""));
        let item = Item {
            id: id.clone(),
            kind: match body {
                Body::Consent(_) | Body::Observer(_) | Body::JobRequest(_) => ItemKind::Consent,
                Body::Proposal(ref proposal)
                    if matches!(proposal.state, ProposalState::Reviewed | ProposalState::Built) =>
                {
                    ItemKind::Notice
                }
                Body::Proposal(_) => ItemKind::Proposal,
                Body::Problem(_)
                | Body::Question(_)
                | Body::Fix(_)
                | Body::Referral(_)
                | Body::Trial(_)
                | Body::Commands(_) => ItemKind::Question,
                Body::Notice(_) => ItemKind::Notice,
            },
            r#type: r#type.to_owned(),
            project: self.run.head.origin.project.clone(),
            run: Some(self.run.head.id.clone()),
            workload: None,
            thread: self.run.head.origin.options.thread.clone(),
            task: at.map(|at| self.run.tasks[at].id().clone()),
            open: true,
            set_aside: None,
            snoozed_until: None,
            title,
            line,
            created_at: self.now,
        };
        self.out.items.push(ItemChange::Open { item, body });
        id
    }

    pub(super) fn close(&mut self, id: ItemId, line: &str) {
        self.out.items.push(ItemChange::Update { id, open: false, line: line.to_owned(), body: None });
    }

    pub(super) fn notify(&mut self, r#type: &str, title: &str, text: String) -> ItemId {
        self.open(r#type, None, title.to_owned(), text.clone(), Body::Notice(text))
    }

    pub(super) fn disk(&mut self, full: bool) {
        if full && self.run.head.disk_item.is_none() {
            let text = t!(
                "Work is paused, and nothing is lost. It goes on by itself once there is room; Settings can \
                        free Nodgate's own share."
            );
            self.announce(Tone::NeedsYou, &t!("The disk is full. {text}"));
            self.run.head.disk_item = Some(self.notify("disk.full", t!("The disk is full"), text.to_owned()));
        } else if let Some(item) = self.run.head.disk_item.take_if(|_| !full) {
            self.close(item, t!("There is room again"));
        }
    }

    pub(super) fn ask_consent(&mut self, request: ConsentRequest) {
        self.close_consent(t!("Replaced by a newer request"));
        let sheet = &request.sheet;
        let mut names: Vec<_> = sheet.recipients.iter().map(|recipient| &recipient.worker.name).collect();
        names.dedup();
        let title = match sheet.granted {
            true => t!("Run {tasks}?", tasks = words::count(sheet.tasks.len(), "task")),
            // The person can untick files, so only the sheet itself counts them.
            false => t!("Share files with {names}?", names = words::list(&names)),
        };
        let line = match sheet.new.as_slice() {
            [] => t!("Needed to start {tasks}", tasks = words::count(sheet.tasks.len(), "task")),
            new => t!("New: {new}", new = words::list(new)),
        };
        self.announce(Tone::NeedsYou, &title);
        let item = self.open("consent.requested", None, title, line, Body::Consent(Box::new(request)));
        (self.run.head.grant, self.run.head.consent_item) = (None, Some(item));
    }

    pub(super) fn close_consent(&mut self, line: &str) {
        if let Some(item) = self.run.head.consent_item.take() {
            self.close(item, line);
        }
    }

    pub(super) fn ask_about(&mut self, at: usize, r#type: &str, failure: Failure) {
        self.close_question(at, t!("Replaced by a newer question"));
        let title = self.run.tasks[at].spec.plan.title.clone();
        let item = self.open(r#type, Some(at), title, failure.message.clone(), Body::Problem(failure));
        self.edit(at).question = Some(item);
    }

    pub(super) fn put_question(&mut self, at: usize, question: String) {
        self.tell(at, Tone::NeedsYou, |task| t!("Task {task} has a question for you. {question}"));
        let title = self.run.tasks[at].spec.plan.title.clone();
        let item = self.open("task.question", Some(at), title, question.clone(), Body::Question(question));
        self.edit(at).question = Some(item);
    }

    /// Ends a task whose work was only to be judged.
    pub(super) fn deliver_review(&mut self, at: usize, passed: bool) {
        let Some(proposal) = self.run.proposal(at, ProposalState::Reviewed) else { return };
        let line = if passed { t!("Reviewed and approved") } else { t!("Reviewed; changes are asked for") };
        let item = self.open(
            "review.completed",
            Some(at),
            proposal.title.clone(),
            line.to_owned(),
            Body::Proposal(Box::new(proposal)),
        );
        self.tell(at, if passed { Tone::Good } else { Tone::Bad }, |task| {
            t!("Task {task} has its verdict ({item}). {line}.")
        });
        let task = self.edit(at);
        task.item = Some(item);
        task.phase = match passed {
            true => Phase::Done(None),
            false => Phase::Blocked(Failure::new(
                FailureCategory::Rejection,
                "changes_requested",
                format!("{line}."),
            )),
        };
    }

    /// Ends a task whose work was only to be built.
    fn deliver_build(&mut self, at: usize) {
        let Some(proposal) = self.run.proposal(at, ProposalState::Built) else { return };
        let (title, line) = (proposal.title.clone(), line(&proposal.state));
        let item = self.open("build.completed", Some(at), title, line, Body::Proposal(Box::new(proposal)));
        self.tell(at, Tone::Good, |task| {
            t!("Task {task} is built ({item}). It can land once it is evaluated.")
        });
        let task = self.edit(at);
        (task.item, task.phase) = (Some(item), Phase::Done(None));
    }

    pub(super) fn close_question(&mut self, at: usize, line: &str) {
        if let Some(item) = self.run.tasks[at].question.clone() {
            self.edit(at).question = None;
            self.close(item, line);
        }
    }

    pub(super) fn ask_about_worker(&mut self, name: &str, failure: &Failure) -> ItemId {
        let title = t!("{name} needs your attention");
        self.open("worker.unavailable", None, title, failure.message.clone(), Body::Problem(failure.clone()))
    }

    pub(super) fn propose(&mut self, at: usize) {
        if !self.run.head.policy.offers {
            return self.deliver_build(at);
        }
        self.record_success(at);
        let task = self.edit(at);
        task.phase = Phase::Proposed { obstacle: None };
        task.commit_choices.skip_hooks = false;
        let state = ProposalState::Open { obstacle: None };
        match self.run.proposal(at, state.clone()).filter(|_| self.run.is_public(at)) {
            Some(proposal) => {
                let (title, body) = (proposal.title.clone(), Body::Proposal(Box::new(proposal)));
                let item = self.open("task.proposed", Some(at), title, line(&state), body);
                self.edit(at).item = Some(item.clone());
                if !self.run.lands_by_itself(at) {
                    self.tell(at, Tone::NeedsYou, |task| {
                        t!("Task {task} is ready for your decision ({item}).")
                    });
                }
            }
            None if self.run.is_unexamined(at) => {
                self.tell(at, Tone::Plain, |task| t!("Task {task} is finished, unverified."))
            }
            None => self.tell(at, Tone::Good, |task| t!("Task {task} passed its checks.")),
        }
    }

    pub(super) fn show_proposal(&mut self, at: usize, state: ProposalState) {
        let Some(id) = self.run.tasks[at].item.clone() else { return };
        let (open, line) = (matches!(state, ProposalState::Open { .. }), line(&state));
        let body = self.run.proposal(at, state).map(|proposal| Body::Proposal(Box::new(proposal)));
        self.out.items.push(ItemChange::Update { id, open, line, body });
    }

    pub(super) fn announce_end(&mut self, state: RunState) {
        for outage in std::mem::take(&mut self.run.head.outages).into_values() {
            if let Outage::Asked(item) = outage {
                self.close(item, t!("The run is over"));
            }
        }
        self.run.head.lessons.clear();
        // The task's own item says it all.
        let policy = &self.run.head.policy;
        if !policy.builds || !policy.offers || self.run.is_only_judged(0) {
            return;
        }
        let (title, text, tone) = self.words_for_end(state);
        self.announce(tone, &format!("{title}: {text}"));
        if state != RunState::Cancelled {
            self.run.head.end_item = Some(self.notify("run.ended", title, text));
        }
    }

    /// For a run that is over again after an undo, with less landed than its notice says.
    pub(super) fn restate_end(&mut self, state: RunState) {
        if let Some(id) = self.run.head.end_item.clone() {
            let (title, text, _) = self.words_for_end(state);
            self.out.items.push(ItemChange::Reword { id, title: title.to_owned(), text });
        }
    }

    /// For a run that goes on after its end was announced.
    pub(super) fn retract_end(&mut self) {
        if let Some(id) = self.run.head.end_item.take() {
            let line = t!("The run went on").to_owned();
            let body = Some(Body::Notice(line.clone()));
            self.out.items.push(ItemChange::Update { id, open: false, line, body });
        }
    }

    fn words_for_end(&self, state: RunState) -> (&'static str, String, Tone) {
        let summary = self.run.summary();
        let (done, tasks) = (summary.done, words::count(summary.total as usize, "task"));
        let text = match self.run.is_report_only() {
            true => t!("{done} of {tasks} done."),
            false => t!("{done} of {tasks} landed."),
        };
        let text = self.run.closing_words().unwrap_or(text);
        let (title, tone) = match state {
            RunState::Succeeded => (t!("Run finished"), Tone::Good),
            RunState::Cancelled => (t!("Run cancelled"), Tone::Plain),
            _ if self.run.failed_closing() && summary.done == summary.total => {
                (t!("Run ended with failing checks"), Tone::Bad)
            }
            _ => (t!("Run ended with tasks left"), Tone::Bad),
        };
        (title, text, tone)
    }
}

fn line(state: &ProposalState) -> String {
    match state {
        ProposalState::Open { obstacle: None } => t!("Review this change").to_owned(),
        ProposalState::Open { obstacle: Some(obstacle) } => {
            t!("Did not land. {message}", message = obstacle.message)
        }
        ProposalState::Landing => t!("Landing").to_owned(),
        ProposalState::Landed { .. } => t!("Approved and landed").to_owned(),
        ProposalState::Undoing => t!("Undoing").to_owned(),
        ProposalState::Undone { .. } => t!("Undone").to_owned(),
        ProposalState::Reviewed => t!("Reviewed").to_owned(),
        ProposalState::Built => t!("Built, and not yet evaluated").to_owned(),
        ProposalState::Rejected => t!("Rejected").to_owned(),
        ProposalState::Withdrawn { reason } => t!("Withdrawn. {reason}"),
    }
}

impl Run {
    pub(super) fn is_report_only(&self) -> bool {
        self.tasks.iter().all(|task| task.spec.report_only)
    }

    pub(super) fn flags(&self, at: usize) -> Vec<RiskFlag> {
        let Some(Revision { snapshot, .. }) = &self.tasks[at].revision else { return Vec::new() };
        let parts = self.graph.parents[at].iter().copied().filter(|_| self.is_root(at));
        let own = parts.chain([at]).flat_map(|part| self.check_commands(part));
        let mut check_files = self.head.setup.check_files.clone();
        for command in self.head.setup.checks.iter().cloned().chain(own) {
            check_files.extend(risk::named_by(&command));
        }
        risk::flags(&snapshot.files, &snapshot.signs, &check_files)
    }

    /// Whether a task's change will have to wait for the person, as far as is known before its review.
    pub fn needs_approval(&self, task: &TaskId) -> bool {
        self.graph.position.get(task).is_some_and(|&at| {
            self.head.policy.approve != Approval::Auto
                || !self.tasks[at].revision.as_ref().is_some_and(Revision::is_verified)
                || !self.flags(at).is_empty()
        })
    }

    /// What changes with other tasks, or without a step, is filled in when the item is read.
    fn proposal(&self, at: usize, state: ProposalState) -> Option<Proposal> {
        let task = &self.tasks[at];
        let revision = task.revision.as_ref()?;
        Some(Proposal {
            task: task.id().clone(),
            title: task.spec.plan.title.clone(),
            done_when: task.blueprint().map_or_else(
                || task.spec.plan.done_when.clone(),
                |blueprint| blueprint.contract.acceptance_criteria.join("\n"),
            ),
            summary: revision.account.summary.clone(),
            done_evidence: revision.account.done_evidence.clone(),
            report: revision.account.report.clone(),
            builder: match &task.builder {
                Some(seat) => seat.worker.name.clone(),
                None if task.spec.given.is_some() => t!("Its author").to_owned(),
                None => t!("Several agents").to_owned(),
            },
            revision: revision.snapshot.commit.clone(),
            fixes: task.round.saturating_sub(1),
            checks: revision.checks.clone(),
            combined: false,
            step_checks: Vec::new(),
            reviews: revision.reviews.clone(),
            flags: self.flags(at),
            files: revision.snapshot.files.clone(),
            ignored: revision.snapshot.ignored.clone(),
            message: self.proposed_message(at),
            hooks_skipped: task.commit_choices.skip_hooks && self.head.setup.commit_hooks,
            builds_on: Vec::new(),
            withdraws: Vec::new(),
            dependants: Vec::new(),
            waiver: revision.waiver.clone(),
            usage: None,
            state,
        })
    }

    /// Fills in what a stored proposal leaves out: how it stands to the run's other tasks, and its reviews' names.
    pub fn complete(&self, proposal: &mut Proposal) {
        name_reviews(&mut proposal.reviews);
        let Some(&at) = self.graph.position.get(&proposal.task) else { return };
        proposal.combined = self.is_root(at);
        proposal.step_checks = self.step_checks(at).cloned().collect();
        let undecided = |tasks: Vec<usize>| {
            tasks.into_iter().filter(|&at| self.awaits_decision(at)).filter_map(|at| self.reference(at))
        };
        match proposal.state {
            ProposalState::Open { .. } => {
                proposal.builds_on = undecided(self.must_land_first(at)).collect();
                proposal.withdraws = undecided(self.descendants(at)).map(|change| change.item).collect();
            }
            ProposalState::Landed { .. } => {
                let undone = self.undone_with(at).into_iter().rev();
                proposal.dependants = undone.filter_map(|at| self.reference(at)).collect();
            }
            _ => {}
        }
    }

    /// The checks that ran on the steps of a task graph, if `at` is their combined result.
    pub(super) fn step_checks(&self, at: usize) -> impl Iterator<Item = &CheckResult> {
        let steps = self.graph.parents[at].iter().filter(move |_| self.is_root(at));
        steps.flat_map(|&step| &self.tasks[step].revision).flat_map(|revision| &revision.checks)
    }

    /// The changes that are on the branch, each before those that it builds on.
    pub fn landed(&self) -> Vec<ProposalRef> {
        let landed = |&&at: &&usize| self.has_landed(at);
        self.graph.order.iter().rev().filter(landed).filter_map(|&at| self.reference(at)).collect()
    }

    fn reference(&self, at: usize) -> Option<ProposalRef> {
        let task = &self.tasks[at];
        Some(ProposalRef {
            task: task.id().clone(),
            title: task.spec.plan.title.clone(),
            item: task.item.clone()?,
        })
    }
}
