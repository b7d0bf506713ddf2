//! Delivering work that has passed its gates. A proposal's item belongs to one revision: a new revision gets a new
//! item, so an old approval can never land new work.

use nodgate_protocol::*;

use super::attempt::Revision;
use super::gates::{checks, doubts, review};
use super::kinds::integrate;
use super::landing::{clashes, message, queue};
use super::phase::Phase;
use super::step::Step;
use super::{Delivery, OnDoubt, Run, TaskIndex, gates, items, kinds, track_record};
use crate::inbox::{Body, ItemChange};
use crate::risk;
use crate::team::Pass;

pub fn deliver(step: &mut Step, at: TaskIndex) {
    let task = &step.run.tasks[at];
    let Some(revision) = task.attempt.revision.as_ref().filter(|_| task.is_as_given()) else {
        return propose(step, at);
    };
    let passed = revision.reviews.iter().all(|review| review.verdict != Verdict::Fail || review.advisory);
    if kinds::is_only_judged(step.run, at) {
        return deliver_review(step, at, passed);
    }
    // Given work that needed no fix is on the branch already.
    step.run.header.final_check.results = Some(revision.checks.clone()).filter(|checks| !checks.is_empty());
    step.run.header.landed.push(at);
    deliver_review(step, at, true);
}

/// Ends a task whose work was only to be judged.
fn deliver_review(step: &mut Step, at: TaskIndex, passed: bool) {
    let Some(proposal) = proposal(step.run, at, ProposalState::Reviewed) else { return };
    let line = if passed { text!("Reviewed and approved") } else { text!("Reviewed; changes are asked for") };
    let item = items::open(
        step,
        ItemType::ReviewCompleted,
        Some(at),
        proposal.title.clone(),
        &line,
        Body::Proposal(Box::new(proposal)),
    );
    step.tell(at, if passed { Tone::Good } else { Tone::Bad }, |task| {
        text!("Task {task} has its verdict ({item}). {line}.")
    });
    step.edit(at).item = Some(item);
    let refusal = Failure::new(FailureCategory::Rejection, FailureCode::ChangesRequested, text!("{line}."));
    step.move_to(at, if passed { Phase::Done(None) } else { Phase::Blocked(refusal) });
}

/// Ends a task whose work was only to be built.
fn deliver_build(step: &mut Step, at: TaskIndex) {
    let Some(proposal) = proposal(step.run, at, ProposalState::Built) else { return };
    let title = proposal.title.clone();
    let line = line(&proposal.state);
    let item = items::open(
        step,
        ItemType::BuildCompleted,
        Some(at),
        title,
        line,
        Body::Proposal(Box::new(proposal)),
    );
    step.tell(at, Tone::Good, |task| {
        text!("Task {task} is built ({item}). It can land once it is evaluated.")
    });
    step.edit(at).item = Some(item);
    step.move_to(at, Phase::Done(None));
}

pub fn propose(step: &mut Step, at: TaskIndex) {
    if step.run.pipeline(at).delivery == Delivery::Keep {
        return deliver_build(step, at);
    }
    track_record::record_success(step, at);
    step.edit(at).response = None;
    step.move_to(at, Phase::Proposed { obstacle: None });
    step.edit(at).commit_choices.skip_hooks = false;
    let state = ProposalState::Open { obstacle: None };
    match proposal(step.run, at, state.clone()).filter(|_| is_for_the_person(step.run, at)) {
        Some(proposal) => {
            let title = proposal.title.clone();
            let body = Body::Proposal(Box::new(proposal));
            let item = items::open(step, ItemType::TaskProposed, Some(at), title, line(&state), body);
            step.edit(at).item = Some(item.clone());
            if !queue::lands_by_itself(step.run, at) {
                step.tell(at, Tone::NeedsYou, |task| {
                    text!("Task {task} is ready for your decision ({item}).")
                });
            }
        }
        None if step.run.tasks[at].attempt.proofs.is_empty() || !gates::is_verified(step.run, at) => {
            step.tell(at, Tone::Plain, |task| text!("Task {task} is finished, unverified."))
        }
        None => step.tell(at, Tone::Good, |task| text!("Task {task} passed its checks.")),
    }
}

pub fn show(step: &mut Step, at: TaskIndex, state: ProposalState) {
    let Some(id) = step.run.tasks[at].item.clone() else { return };
    let open = matches!(state, ProposalState::Open { .. });
    let mut line = line(&state);
    let joined = step.run.tasks[at].attempt.revision.as_ref().map_or(&[][..], |revision| &revision.joined);
    if matches!(state, ProposalState::Landed { .. }) && !joined.is_empty() {
        line = Text::join([line, clashes::both_kept(joined)], ". ");
    }
    let body = proposal(step.run, at, state).map(|proposal| Body::Proposal(Box::new(proposal)));
    step.out.items.push(ItemChange::Update { id, open, line, body });
}

fn line(state: &ProposalState) -> Text {
    match state {
        ProposalState::Open { obstacle: None } => text!("Review this change"),
        ProposalState::Open { obstacle: Some(obstacle) } => {
            text!("Did not land. {message}", message = obstacle.message)
        }
        ProposalState::Landing => text!("Landing"),
        ProposalState::Published => text!("Approved, and waits to be merged"),
        ProposalState::Landed { .. } => text!("Approved and landed"),
        ProposalState::Undoing => text!("Undoing"),
        ProposalState::Undone { .. } => text!("Undone"),
        ProposalState::Reviewed => text!("Reviewed"),
        ProposalState::Built => text!("Built, and not yet evaluated"),
        ProposalState::Rejected => text!("Rejected"),
        ProposalState::Withdrawn { reason } => text!("Withdrawn. {reason}"),
    }
}

pub fn flags(run: &Run, at: TaskIndex) -> Vec<RiskFlag> {
    let Some(Revision { snapshot, evidence, .. }) = &run.tasks[at].attempt.revision else {
        return Vec::new();
    };
    let parts = integrate::parts(run, at).iter().copied();
    let own = parts.chain([at]).flat_map(|part| checks::commands(run, part));
    let mut check_files = run.header.setup.check_files.clone();
    for command in run.header.setup.checks.iter().cloned().chain(own) {
        check_files.extend(risk::named_by(&command));
    }
    [risk::flags(&snapshot.files, &snapshot.signs, &check_files), crate::evidence::flags(evidence)].concat()
}

/// The criteria of a combined result begin with the requirements that its steps serve.
pub fn evidence(run: &Run, at: TaskIndex) -> Evidence {
    let mut evidence = run.tasks[at].evidence();
    let pipeline = run.pipeline(at);
    let is_held_to_more =
        pipeline.review().is_some() || pipeline.verifiers().is_some_and(|own| own.has_proof());
    if is_held_to_more && gates::is_verified(run, at) {
        let passed =
            Support { kind: SupportKind::Step, text: text!("The combined result passed its checks") };
        evidence.criteria.iter_mut().for_each(|criterion| criterion.evidence.insert(0, passed.clone()));
    }
    let requirements = pipeline.verifiers().into_iter().flat_map(|verifiers| &verifiers.requirements);
    let brief = &run.tasks[at].spec.plan.brief;
    let criterion = |id: &String| {
        let mut lines = brief.lines().map(|line| line.trim_start_matches("- "));
        let line = lines
            .find(|line| line.strip_prefix(id.as_str()).is_some_and(|rest| rest.starts_with([':', ' '])));
        CriterionEvidence {
            text: line.unwrap_or(id).to_owned(),
            evidence: gates::verifiers::support_of(run, at, id),
        }
    };
    evidence.criteria.splice(0..0, requirements.map(criterion));
    evidence
}

impl Run {
    /// Whether a task's change will have to wait for the person, as far as is known before its review.
    pub fn needs_approval(&self, task: &TaskId) -> bool {
        self.index_of(task).is_some_and(|at| {
            self.header.policy.approve != Approval::Auto
                || !self.tasks[at].attempt.revision.as_ref().is_some_and(Revision::is_verified)
                || !flags(self, at).is_empty()
        })
    }
}

/// What changes with other tasks, or without a step, is filled in when the item is read.
pub fn proposal(run: &Run, at: TaskIndex, state: ProposalState) -> Option<Proposal> {
    let task = &run.tasks[at];
    let revision = task.attempt.revision.as_ref()?;
    Some(Proposal {
        task: task.id().clone(),
        title: title(run, at),
        done_when: task.blueprint().map_or_else(
            || task.spec.plan.done_when.clone(),
            |blueprint| blueprint.contract.acceptance_criteria.join("\n"),
        ),
        summary: revision.report.summary.clone(),
        done_evidence: revision.report.done_evidence.clone(),
        proof: evidence(run, at),
        report: revision.report.findings.clone(),
        builder: match &task.attempt.builder {
            Some(assignee) => assignee.worker.name.as_str().into(),
            None if task.spec.given.is_some() => text!("Its author"),
            None => text!("Several agents"),
        },
        revision: revision.snapshot.commit.clone(),
        fixes: task.round.saturating_sub(1),
        checks: revision.checks.clone(),
        combined: false,
        step_checks: Vec::new(),
        reviews: revision.reviews.iter().cloned().chain(doubt_as_review(run, at)).collect(),
        flags: flags(run, at),
        files: revision.snapshot.files.clone(),
        ignored: revision.snapshot.ignored.clone(),
        message: message::proposed(run, at),
        hooks_skipped: task.commit_choices.skip_hooks && run.header.setup.commit_hooks,
        builds_on: Vec::new(),
        alternatives: Vec::new(),
        withdraws: Vec::new(),
        dependants: Vec::new(),
        by_pull_request: run.header.origin.upstream.is_some() && task.has_changes(),
        is_final: false,
        waiver: revision.waiver.clone(),
        usage: None,
        state,
    })
}

/// A request's own words may be as vague as "make it nicer", so its change goes by what the builder called it.
fn title(run: &Run, at: TaskIndex) -> String {
    let task = &run.tasks[at];
    let written =
        task.attempt.revision.as_ref().and_then(|revision| revision.report.commit_message.as_deref());
    let subject = written.filter(|_| run.pipeline(at).replies()).and_then(|message| message.lines().next());
    subject.unwrap_or(&task.spec.plan.title).to_owned()
}

/// A doubt that goes to the person with the proposal is shown among its reviews.
fn doubt_as_review(run: &Run, at: TaskIndex) -> Option<Review> {
    let doubts = doubts::describe(&run.tasks[at].attempt);
    let is_shown = run.pipeline(at).on_doubt == OnDoubt::Propose && !doubts.is_empty();
    is_shown.then(|| {
        review::missing(&Pass::primary(Role::Reviewer), "Nodgate".into(), text!("Not verified. {doubts}"))
    })
}

/// Whether the task's work is offered to the person, rather than combined with that of others.
pub fn is_for_the_person(run: &Run, at: TaskIndex) -> bool {
    run.pipeline(at).delivery != Delivery::Combine
}

pub fn awaits_decision(run: &Run, at: TaskIndex) -> bool {
    matches!(run.tasks[at].phase(), Phase::Proposed { .. }) && is_for_the_person(run, at)
}

/// Whether the task is done by a change that the run made to the project.
pub fn has_landed(run: &Run, at: TaskIndex) -> bool {
    let task = &run.tasks[at];
    task.is_done()
        && run.pipeline(at).delivery != Delivery::Keep
        && !task.marked_by_hand
        && task.response.is_none()
        && !task.is_as_given()
}
