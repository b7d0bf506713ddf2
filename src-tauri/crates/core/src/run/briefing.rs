//! Starting an agent's turn, with all that it is told.

use nodgate_protocol::*;

use super::gates::checks;
use super::kinds::{integrate, planning};
use super::phase::{GateWork, Hold, Phase};
use super::step::Step;
use super::{
    Briefing, EarlierTask, Effect, Feedback, Purpose, Run, TaskIndex, Teammate, Tuning, Turn, alternatives,
    budget, conversation, kinds, staffing, trial,
};

/// Past this, a provider's usual prompt cache expires between one task's turns.
const LONG_RUN_MINUTES: u64 = 30;

const MESSAGES_TOLD: usize = 20;

const TEAMMATES_TOLD: usize = 20;
const FILES_TOLD: usize = 12;
const NOTES_TOLD: usize = 5;

/// The job belongs to task `at`. Its turn is about task `about`, which differs only when that task's
/// builder answers a question.
pub fn start_turn(
    step: &mut Step,
    at: TaskIndex,
    about: TaskIndex,
    purpose: Purpose,
    failed: &[WorkerId],
) -> Result<(JobId, WorkerId), Hold> {
    let grant = step.run.grant()?;
    let role = purpose.role();
    budget::ensure_within_budget(step.run)?;
    trial::ensure_tried(step.run)?;
    let (assignee, has_fallback) = staffing::choose(step.run, about, &purpose, failed, step.now)?;
    let worker = assignee.worker.id.clone();
    let name = assignee.worker.name.clone();
    let task = &step.run.tasks[at];
    let takes_it_up = match task.spec.given {
        Some(_) => task.jobs.iter().all(|job| job.worker.is_none()),
        None => purpose == Purpose::Build && task.attempt.builder.is_none(),
    };
    if takes_it_up {
        let title = step.run.tasks[at].spec.plan.title.clone();
        step.tell(at, Tone::Plain, |task| text!("Task {task} started with {name}: {title}"));
    }
    let builds = purpose == Purpose::Build;
    let task = step.edit(at);
    if builds {
        if task.attempt.builder.as_ref().is_none_or(|builder| builder.worker.id != worker) {
            task.attempt.session = None;
        }
        // Feedback outlasts a turn that is cut short, so the message is acted on in the end.
        if std::mem::take(&mut task.unread) && task.attempt.revision.is_some() && task.feedback.is_empty() {
            task.feedback.push(Feedback::note(
                "There is news for you under \"What has been said about it\". Go on from there.",
            ));
        }
        task.attempt.builder = Some(assignee);
        task.round += 1;
    } else if matches!(purpose, Purpose::Judge { pass } if pass.required || task.spec.verifiers().is_some()) {
        task.attempt.reviewer = Some(assignee);
    }

    let hurry =
        has_fallback && failed.is_empty() && matches!(purpose, Purpose::Judge { pass } if pass.hurried);
    let turn = Turn { hurry, ..turn(step.run, at, about, purpose, grant, &worker, step.now) };
    Ok((step.start_for(at, Effect::Turn(Box::new(turn)), JobKind::Turn { role }, Some(name)), worker))
}

/// All that `worker` would be told now.
pub fn turn(
    run: &Run,
    at: TaskIndex,
    about: TaskIndex,
    purpose: Purpose,
    grant: GrantId,
    worker: &WorkerId,
    now: Timestamp,
) -> Turn {
    let header = &run.header;
    let task = &run.tasks[about];
    let builds = purpose == Purpose::Build;
    let judges = matches!(purpose, Purpose::Judge { .. });
    let report = |&parent: &TaskIndex| run.tasks[parent].attempt.revision.as_ref()?.report.findings.clone();
    let sprint = task.spec.sprint.as_ref().filter(|_| builds);
    let failed_before = task.counters.attempts + task.counters.crashes > 0;
    let minutes = run
        .dependencies
        .path
        .iter()
        .copied()
        .max()
        .unwrap_or(0)
        .max((now - header.started_at).max(0) as u64 / 60_000);
    // A judge is told only of the checks that passed.
    let mut checks = checks::commands(run, about);
    let results = task.attempt.revision.as_ref().map_or(&[][..], |revision| &revision.checks);
    if !builds && (task.early_check.is_some() || results.iter().any(|result| !result.passed)) {
        checks.retain(|command| results.iter().any(|result| result.passed && result.command == *command));
    }
    Turn {
        grant,
        worker: worker.clone(),
        role: purpose.role(),
        round: task.round.max(1),
        task: task.spec.clone(),
        parents: if at == about { kinds::base_patches(run, at) } else { Vec::new() },
        revision: run.revision(about),
        reviewed: task.attempt.reviewed.iter().find_map(|(lens, revision)| {
            matches!(purpose, Purpose::Judge { pass } if pass.lens == *lens).then(|| revision.clone())
        }),
        report: task.attempt.revision.as_ref().map(|revision| revision.report.clone()),
        blueprint: task.blueprint().cloned(),
        evidence: Box::new(task.evidence()),
        preview: header.setup.means.preview.clone(),
        reports: run
            .dependencies
            .parents(about)
            .iter()
            .filter(|_| !integrate::is_combined(run, about))
            .filter_map(report)
            .collect(),
        plan_context: header.setup.plan_context.clone(),
        earlier_tasks: earlier_tasks(run, about),
        feedback: if judges { &task.attempt.last_review } else { &task.feedback }.clone(),
        messages: task.messages[task.messages.len().saturating_sub(MESSAGES_TOLD)..].into(),
        earlier_requests: conversation::before(run, about),
        lessons: header.lessons.clone(),
        teammates: if builds && !run.pipeline(at).replies() { teammates(run, at) } else { Vec::new() },
        session: task.attempt.session.clone().filter(|_| builds),
        checks,
        check_output: task
            .attempt
            .revision
            .iter()
            .filter(|_| judges)
            .map(|revision| revision.check_output.as_str())
            .collect(),
        checks_online: header.setup.check_network,
        install: header.setup.install.clone().filter(|_| (builds || judges) && task.spec.reads.is_empty()),
        setup_may_fail: trial::setup_may_fail(run),
        ignored: task
            .attempt
            .revision
            .iter()
            .flat_map(|revision| revision.snapshot.ignored.clone())
            .collect(),
        convention: header.setup.convention.describe(),
        self_review: run.pipeline(about).has_self_review() && !task.spec.report_only,
        hurry: false,
        tuning: Tuning {
            read_only: !builds || (task.spec.report_only && !task.spec.scratch),
            throwaway: judges && run.header.policy.pipeline.builds(),
            effort: sprint
                .map(|sprint| if failed_before { sprint.effort_after_failure } else { sprint.effort }),
            long_cache: minutes > LONG_RUN_MINUTES,
            auto_mode: header.origin.options.auto_mode,
        },
        briefing: settings_for(run, at, &purpose, worker),
        purpose,
    }
}

fn earlier_tasks(run: &Run, at: TaskIndex) -> Vec<EarlierTask> {
    let describe = |&parent: &TaskIndex| {
        let task = &run.tasks[parent];
        let revision = task.attempt.revision.as_ref().filter(|_| task.has_changes())?;
        Some(EarlierTask {
            task: task.id().clone(),
            title: task.spec.plan.title.clone(),
            summary: revision.report.summary.clone(),
            notes: revision
                .reviews
                .iter()
                .flat_map(|review| &review.findings)
                .take(NOTES_TOLD)
                .map(|finding| finding.issue.clone())
                .collect(),
            files: revision.snapshot.files.iter().take(FILES_TOLD).map(|file| file.path.clone()).collect(),
        })
    };
    run.dependencies.parents(at).iter().filter_map(describe).take(TEAMMATES_TOLD).collect()
}

/// The tasks that this one builds on, those that are being built beside it, and then those that are still to come.
fn teammates(run: &Run, at: TaskIndex) -> Vec<Teammate> {
    let parents = run.dependencies.parents(at);
    let is_other = |other: &TaskIndex| {
        alternatives::original(run, *other) == *other
            && *other != alternatives::original(run, at)
            && !parents.contains(other)
            && run.dependencies.strategist != Some(*other)
            && !integrate::is_combined(run, *other)
    };
    let beside = run.awake().filter(|&other| run.tasks[other].is_with_agents());
    let to_come = run.indices().filter(|&other| *run.tasks[other].phase() == Phase::Pending);
    let plans = parents
        .iter()
        .copied()
        .chain(beside.chain(to_come).filter(is_other))
        .map(|other| &run.tasks[other].spec.plan);
    plans
        .take(TEAMMATES_TOLD)
        .map(|plan| Teammate { task: plan.id.clone(), title: plan.title.clone() })
        .collect()
}

fn settings_for(run: &Run, at: TaskIndex, purpose: &Purpose, worker: &WorkerId) -> Briefing {
    let may_split = match purpose {
        Purpose::Build => run.pipeline(at).replies(),
        _ => planning::may_split(run, at),
    };
    let (Some(casting), Some(worker)) = (&run.header.policy.casting, run.header.setup.team.get(worker))
    else {
        return Briefing { may_split, ..Briefing::default() };
    };
    let second_try = match (run.tasks[at].phase(), purpose) {
        (Phase::AtGate { work: GateWork::Passes(states), .. }, Purpose::Judge { pass }) => {
            run.pipeline(at).passes().iter().zip(states).any(|(own, state)| own == pass && state.asked_again)
        }
        _ => false,
    };
    Briefing {
        model: casting.model(purpose, worker, second_try),
        about: run.header.policy.about.clone(),
        may_split,
    }
}
