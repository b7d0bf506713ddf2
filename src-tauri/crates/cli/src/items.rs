//! One Inbox item in full, in the order that the window shows it.

use indicatif::HumanBytes;
use nodgate_core::words::{count, list};
use nodgate_protocol::methods::{ConsentPrompts, ItemRead, ProposalDiff};
use nodgate_protocol::*;

use crate::reply::{Reply, pad, worded};
use crate::{Session, proposals, runs, trial};

/// Past this many files, a proposal's files are listed without their diffs.
const MOST_DIFFS: usize = 200;

pub fn show(session: &Session, item: ItemId) -> Result<Reply> {
    let detail = session.client.call(ItemRead { item })?;
    let mut text = format!("{}\n{}\n", detail.item.title, detail.item.line);
    match &detail.body {
        ItemBody::Consent { sheet } => {
            text.extend(sheet.questions.iter().map(describe_questions));
            text.extend((!sheet.granted).then(|| describe_sheet(&detail.item.id, sheet)));
        }
        ItemBody::Question { .. } => {
            text += &t!("Reply with `nodgate answer {id} TEXT`.", id = detail.item.id)
        }
        ItemBody::Referral { referral } => {
            text += &crate::contracts::describe_referral(&detail.item.id, referral)
        }
        ItemBody::Trial { trial } => text += &trial::describe_failed(&detail.item, trial),
        ItemBody::Commands { commands } => text += &trial::describe_suggestion(&detail.item, commands),
        ItemBody::Files { files } => {
            text += &section(
                t!("What is left out"),
                files.iter().map(|file| format!("{}: {}", file.path, file.reason)),
            );
            text += &t!(
                "\nShare it with `nodgate approve {id}`, or keep it back with `nodgate reject {id}`.",
                id = detail.item.id
            );
        }
        ItemBody::Hosts { hosts } => text += &crate::hosts::describe_question(&detail.item, hosts),
        ItemBody::PullFeedback { feedback } => text += &crate::forges::describe_feedback(feedback),
        ItemBody::Fix { fix } => text += &section(&fix.title.to_string(), [fix.output.clone()]),
        ItemBody::Observer { sheet } => text += &crate::background::describe_sheet(sheet),
        ItemBody::JobRequest { spec } => {
            text += &t!(
                "\nIt runs with all your rights, outside the sandbox, in {folder}:\n  {command}",
                folder = spec.folder,
                command = spec.command
            );
        }
        ItemBody::Proposal { proposal } => {
            text += &describe_proposal(&detail.item.id, proposal);
            if proposal.state == ProposalState::Built {
                text += &t!(
                    "\nEvaluate it with `nodgate run --only evaluate --contract {task}`.\n",
                    task = proposal.task
                );
            }
            for file in proposal.files.iter().filter(|_| !session.json && proposal.files.len() <= MOST_DIFFS)
            {
                if file.generated {
                    text += &t!("\n{path}\n(Written by a tool, and not shown)\n", path = file.path);
                    continue;
                }
                let diff = session.client.call(ProposalDiff {
                    item: detail.item.id.clone(),
                    path: file.path.clone(),
                    since_viewed: false,
                    context: None,
                    page: None,
                })?;
                text += &format!("\n{}\n{}", file.path, describe_diff(&diff));
            }
        }
        ItemBody::Problem { failure } => {
            text += &failure.hint.clone().unwrap_or_default().to_string();
            if let Item { open: true, run: Some(run), task: Some(task), .. } = &detail.item {
                text.extend(runs::waiver_hint(run, task, failure).map(|hint| format!("\n{hint}")));
            }
        }
        ItemBody::Notice { text: whole } => {
            text += whole.to_string().strip_prefix(&detail.item.line.to_string()).unwrap_or_default()
        }
    }
    Ok(Reply::new(detail, text))
}

pub fn prompts(session: &Session, item: ItemId, task: TaskId) -> Result<Reply> {
    let prompts = session.client.call(ConsentPrompts { item, task, choices: None })?;
    let describe = |SheetPrompt { purpose, recipients, text }: &SheetPrompt| {
        section(
            &format!("{purpose}: {} ({})", recipients.join(", "), HumanBytes(text.len() as u64)),
            text.lines().map(|line| format!("| {line}")),
        )
    };
    let later =
        t!("A later round adds what came back: failed checks, reviews, the agreed contract and messages.");
    let text = prompts.iter().map(describe).collect::<String>() + "\n" + later;
    Ok(Reply::new(serde_json::json!({"prompts": prompts}), text.trim_start()))
}

/// Nothing at all if there are no lines.
pub fn section(heading: &str, lines: impl IntoIterator<Item = String>) -> String {
    let lines = lines.into_iter().filter(|line| !line.is_empty());
    let body: String = lines.map(|line| format!("  {}\n", line.replace('\n', "\n    "))).collect();
    if body.is_empty() { body } else { format!("\n{heading}\n{body}") }
}

fn describe_questions(questions: &Questions) -> String {
    let total = questions.waves.iter().map(|wave| wave.tasks.len()).sum();
    let scopes = questions.scopes.iter().map(|scope| {
        let name = if scope.priority == PlanPriority::High { "required" } else { "recommended" };
        t!("--only {name} narrows it to task {tasks}", tasks = list(&scope.tasks))
    });
    let task = |task: &WaveTask| match task.depends.as_slice() {
        [] => task.id.to_string(),
        depends => t!("{task} (after {depends})", task = task.id, depends = list(depends)),
    };
    let waves = questions.waves.iter().zip(1..).map(|(wave, number)| {
        t!("Wave {number}: {tasks}", tasks = wave.tasks.iter().map(task).collect::<Vec<_>>().join(", "))
    });
    let estimate = questions.estimate.map(|estimate| {
        t!(
            "About {parallel_minutes} minutes, or {sequential_minutes} with --sequential",
            parallel_minutes = estimate.parallel_minutes,
            sequential_minutes = estimate.sequential_minutes
        )
    });
    let spikes =
        questions.spikes.iter().map(|task| t!("Task {task} is, unless you give --skip-spike {task}"));
    [
        section(t!("Is the scope right?"), [count(total, "task").to_string()].into_iter().chain(scopes)),
        section(t!("Is the order right?"), waves.chain(estimate)),
        section(t!("What is looked into first, read-only?"), spikes),
    ]
    .concat()
}

fn describe_sheet(item: &ItemId, sheet: &Sheet) -> String {
    let recipients = sheet.recipients.iter().map(|recipient| {
        let Recipient { worker, roles, billing, folders, hosts } = recipient;
        let roles: Vec<_> = roles.iter().map(Role::word).collect();
        let mut folders: String =
            folders.iter().map(|folder| t!("\nIt may also read and write {folder}")).collect();
        folders.extend((!hosts.is_empty()).then(|| t!("\nIt may reach {hosts}", hosts = list(hosts))));
        t!(
            "{name} ({provider}), as {roles}. {billing}{folders}",
            name = worker.name,
            provider = worker.provider,
            roles = list(&roles)
        )
    });
    let shared = [
        t!(
            "{files}, {bytes}, of a {classification} project",
            files = count(sheet.files as usize, "file"),
            bytes = HumanBytes(sheet.bytes),
            classification = sheet.classification.word()
        ),
        t!(
            "The prompts for task {tasks} (read them with `nodgate show {item} --prompts TASK`), and check output",
            tasks = list(&sheet.tasks.iter().map(|task| &task.id).collect::<Vec<_>>())
        ),
        if sheet.history {
            t!("The branch's earlier commits, searched for secrets, unless you give --no-history").to_owned()
        } else {
            t!("Only with --history: the branch's earlier commits, searched for secrets").to_owned()
        },
    ];
    let attached = sheet
        .tasks
        .iter()
        .flat_map(|task| task.attachments.iter().map(|path| t!("{path} (task {task})", task = task.id)));
    let withheld = sheet.withheld.iter().map(|file| {
        let reason =
            if sheet.released.contains(&file.path) { t!("Shared, as you released it") } else { &file.reason };
        format!("{}: {reason}", file.path)
    });
    let commands = sheet.commands.iter().map(|command| {
        let SheetCommand { command, purpose, network } = command;
        if *network {
            t!("{command} ({purpose}; with network)")
        } else {
            t!("{command} ({purpose}; no network)")
        }
    });
    let unticked =
        sheet.excluded.iter().map(|path| match sheet.private.iter().find(|file| file.path == *path) {
            Some(file) => format!("{path}: {}", file.reason),
            None => t!("{path}: You unticked it"),
        });
    let Environment { variables, services } = &sheet.environment;
    let services = services.iter().map(|service| match service {
        Service::Postgres => "PostgreSQL".to_owned(),
        Service::Redis => "Redis".to_owned(),
    });
    [
        section(t!("New since you last agreed"), worded(&sheet.new)),
        section(t!("Who receives it"), recipients),
        section(t!("What they may receive"), shared),
        section(t!("Where it runs"), sheet.runners.iter().map(crate::runners::describe)),
        section(t!("Attached to tasks"), attached),
        section(t!("What is left out"), withheld),
        section(t!("Unticked, and shared only with --include"), unticked),
        section(t!("What they may change"), worded(&sheet.writes)),
        section(t!("What will run"), commands),
        section(t!("Hosts that set-up and builders may reach"), crate::hosts::describe_allowed(sheet)),
        section(t!("Servers of which each job gets an empty one"), services),
        section(
            t!("Variables for set-up, builders, checks and hooks"),
            variables.iter().map(|(name, value)| format!("{name}={value}")),
        ),
        section(t!("Your tokens that set-up gets only with --registry-token"), sheet.registry_tokens.clone()),
        section(
            t!("Yours, which agents get only with --personal"),
            sheet.personal.iter().map(|own| {
                format!("[{}] {}: {} ({})", if own.ticked { 'x' } else { ' ' }, own.id, own.label, own.detail)
            }),
        ),
        section(t!("Set-up files that checks get only with --setup-file"), sheet.setup_files.clone()),
        section(t!("What it may cost"), worded(&sheet.cost)),
        section(t!("What could be exposed"), worded(&sheet.risks)),
        section(t!("Enforced on this machine"), worded(&sheet.enforced)),
        section(t!("Not enforced"), worded(&sheet.not_enforced)),
    ]
    .concat()
}

fn describe_proposal(item: &ItemId, proposal: &Proposal) -> String {
    let checks = proposal.checks.iter().map(|check| trial::check_line(&check.outcome().to_string(), check));
    let flaky = proposal.checks.iter().any(|check| check.remark == Some(CheckRemark::Flaky));
    let recheck = (flaky && matches!(proposal.state, ProposalState::Open { .. }))
        .then(|| t!("Run them again with `nodgate recheck {item}`."));
    let obstacle = proposals::obstacle(&proposal.state).into_iter().flat_map(|(failure, command)| {
        [failure.message.to_string()].into_iter().chain(proposals::ways_past(failure, command, item))
    });
    let skipped =
        proposal.hooks_skipped.then(|| t!("You chose to skip them, and the commit records it.").to_owned());
    let unchecked = proposal.checks.is_empty().then(|| match proposal.step_checks.is_empty() {
        true => t!("Unchecked: no check was run on it").to_owned(),
        false => t!("Checks ran on its steps, and none on all of them together.").to_owned(),
    });
    let reviews = proposal.reviews.iter().flat_map(|review| {
        let marks = [
            (review.degraded, t!(" (degraded: the builder's provider stood in)")),
            (review.same_provider && !review.degraded, t!(" (same provider)")),
            (review.advisory, t!(" (advisory)")),
        ];
        let mut reviewer = review.reviewer.to_string();
        reviewer.extend(marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)));
        let verdict = match review.verdict {
            Verdict::Pass => t!("Approved by {reviewer}."),
            Verdict::Fail => t!("Turned down by {reviewer}."),
            Verdict::Inconclusive => t!("No verdict from {reviewer}."),
        };
        let findings = review.findings.iter().map(crate::contracts::finding);
        let verdict = match review.lens {
            Lens::Primary => verdict,
            _ => format!("{}: {verdict}", nodgate_core::findings::review_name(review)),
        };
        [format!("{verdict} {}", review.summary)].into_iter().chain(findings)
    });
    let reference = |other: &ProposalRef| t!("{title} (item {item})", title = other.title, item = other.item);
    let files = proposal.files.iter().map(|file| {
        format!("{}  {}  +{} -{}", pad(file.kind.word(), 8), file.path, file.added, file.removed)
    });
    [
        section(t!("What was in the way"), obstacle),
        section(&t!("What changed, says {builder}", builder = proposal.builder), [proposal.summary.clone()]),
        section(t!("Report"), proposal.report.clone()),
        section(
            t!("Not verified: you let it through"),
            proposal.waiver.iter().flat_map(|waiver| {
                [waiver.overruled.to_string(), t!("Your reason: {reason}", reason = waiver.reason)]
            }),
        ),
        crate::evidence::describe(proposal),
        section(t!("Checks"), checks.chain(unchecked).chain(recheck)),
        section(t!("Commit hooks"), skipped),
        section(t!("Review"), reviews),
        section(
            t!("Look closely"),
            proposal
                .flags
                .iter()
                .map(|flag| t!("It {message}: {paths}", message = flag.message, paths = list(&flag.paths))),
        ),
        section(t!("Cost"), proposal.usage.map(describe_usage)),
        section(t!("Landed on top of it"), proposal.dependants.iter().map(reference)),
        section(t!("Builds on"), proposal.builds_on.iter().map(reference)),
        section(t!("Versions to choose from"), proposal.alternatives.iter().map(describe_alternative)),
        section(t!("Commit message"), proposal.message.lines().map(str::to_owned)),
        section(t!("New files that git ignores, which do not land"), proposal.ignored.clone()),
        section(t!("Files"), files),
    ]
    .concat()
}

fn describe_alternative(Alternative { builder, state, item, .. }: &Alternative) -> String {
    format!("{builder}: {}", item.as_ref().map_or(state.word().to_string(), ItemId::to_string))
}

fn describe_usage(usage: Usage) -> String {
    let dollars = usage.dollars.map(|dollars| t!(", about ${dollars:.2} at list prices"));
    t!(
        "{input_tokens} tokens in, {output_tokens} out{dollars}",
        input_tokens = usage.input_tokens,
        output_tokens = usage.output_tokens,
        dollars = dollars.unwrap_or_default()
    )
}

fn describe_diff(diff: &FileDiff) -> String {
    let lines = diff.lines.iter().map(|line| {
        let sign = match line.kind {
            DiffLineKind::Hunk => "",
            DiffLineKind::Context => " ",
            DiffLineKind::Added => "+",
            DiffLineKind::Removed => "-",
        };
        format!("{sign}{}\n", line.text)
    });
    diff.notes.iter().map(|note| format!("({note})\n")).chain(lines).collect()
}
