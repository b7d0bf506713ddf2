//! `run`, `auto`, `trail` and `lessons`: the contract pipeline.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use clap::{Args, ValueEnum};
use nodgate_core::config;
use nodgate_core::modes::contract::documents;
use nodgate_core::triage;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use serde_json::json;

use crate::args::Start;
use crate::items::section;
use crate::progress::Progress;
use crate::reply::{self, Reply};
use crate::{Session, runs};

/// What a shell reports for a program that Ctrl+C ended.
const INTERRUPTED: i32 = 130;

#[derive(Args)]
pub struct Run {
    /// What you want, in a sentence or more
    #[arg(allow_hyphen_values = true, required_unless_present_any = ["resume", "only"])]
    requirement: Option<String>,
    /// One step alone
    #[arg(long, conflicts_with = "resume")]
    only: Option<Only>,
    /// The task whose contract is built, or whose build or contract is evaluated [default: for build, the latest]
    #[arg(long, value_name = "TASK", requires = "only", conflicts_with = "requirement")]
    contract: Option<TaskId>,
    /// What to evaluate [default: your uncommitted edits, else the last commit]
    #[arg(long, value_name = "RANGE", requires = "only", conflicts_with = "requirement")]
    commits: Option<String>,
    /// Build without waiting for you to accept the contract; consent is still asked
    #[arg(long)]
    no_discuss: bool,
    #[command(flatten)]
    shared: Shared,
}

#[derive(Clone, Copy, ValueEnum)]
enum Only {
    Plan,
    Build,
    Evaluate,
}

#[derive(Args)]
pub struct Shared {
    /// Go on with the latest unfinished run, from the phase that it had reached
    #[arg(long)]
    resume: bool,
    /// Also print what each agent and check said
    #[arg(long, short)]
    verbose: bool,
    /// How thorough the pipeline is [default: workflow.profile]
    #[arg(long, value_parser = ["lite", "standard", "autonomous"])]
    profile: Option<String>,
    /// The worker that builds, by id or kind
    #[arg(long, value_name = "WORKER")]
    backend: Option<String>,
    #[command(flatten)]
    start: Start,
}

pub fn run(session: &Session, flags: Run) -> Result<Reply> {
    let Run { requirement, only, contract: task, commits, no_discuss, shared } = flags;
    let client = &session.client;
    let project = session.project()?;
    let usage = |message| Err(Error::new(ErrorCode::BadUsage, message).hint(t!("See nodgate run --help.")));
    // A requirement may start with a dash, but a single such word is a mistyped flag.
    if requirement.as_ref().is_some_and(|wish| wish.starts_with("--") && !wish.contains(char::is_whitespace))
    {
        return usage(t!("There is no flag {flag}.", flag = requirement.unwrap_or_default()));
    }
    follow(session, &shared, no_discuss, |options, environment| match (only, requirement) {
        (_, requirement) if shared.resume => {
            client.call(ContractResume { project, autonomous: false, requirement })
        }
        (Some(Only::Build), None) => client.call(ContractBuild { project, task, options, environment }),
        (Some(Only::Evaluate), None) => {
            client.call(ContractEvaluate { project, task, commits, options, environment })
        }
        (Some(Only::Plan), wish) => {
            client.call(ContractPlan { project, requirement: wish.unwrap_or_default(), options, environment })
        }
        (None, wish) => {
            client.call(ContractRun { project, requirement: wish.unwrap_or_default(), options, environment })
        }
        (Some(_), Some(_)) => {
            Err(Error::new(ErrorCode::BadUsage, t!("That step takes a contract, not a requirement."))
                .hint(t!("Name the contract's task with --contract, or leave it out.")))
        }
    })
}

pub fn auto(session: &Session, flags: Shared) -> Result<Reply> {
    let project = session.project()?;
    follow(session, &flags, true, |options, environment| match flags.resume {
        true => session.client.call(ContractResume { project, autonomous: true, requirement: None }),
        false => session.client.call(AutoStart { project, options, environment }),
    })
}

fn follow(
    session: &Session,
    flags: &Shared,
    no_discuss: bool,
    begin: impl FnOnce(RunOptions, BTreeMap<String, String>) -> Result<RunView>,
) -> Result<Reply> {
    let mut environment = config::environment(|name| std::env::var(name).ok());
    environment.extend(flags.profile.clone().map(|profile| ("HARNESS_WORKFLOW_PROFILE".to_owned(), profile)));
    let defaults = RunOptions { backend: flags.backend.clone(), no_discuss, ..RunOptions::default() };
    let interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGINT, interrupted.clone())
        .context("listen for Ctrl+C")?;

    let (following, over) = mpsc::channel::<()>();
    let reply = std::thread::scope(|scope| {
        let progress = Progress::new(session.json).stopped_by_interrupt();
        let reply = runs::start_showing(session, progress, defaults, &flags.start, |options| {
            let view = begin(options, environment)?;
            let run = view.summary.id.clone();
            let seq = view.seq;
            let interrupted = &interrupted;
            scope.spawn(move || {
                let mut narrator = Narrator { seq, told: Vec::new() };
                loop {
                    let last = over.recv_timeout(LOOK) == Err(RecvTimeoutError::Disconnected);
                    if interrupted.load(Ordering::SeqCst) {
                        stop_and_exit(session, &run);
                    }
                    if flags.verbose && !flags.start.detach {
                        narrator.catch_up(session, &run).ok();
                    }
                    if last {
                        return;
                    }
                }
            });
            Ok(view)
        });
        drop(following);
        reply
    })?;
    annotate(session, reply)
}

const LOOK: Duration = Duration::from_millis(100);

/// The run keeps what its current phase yields, and starts no other.
fn stop_and_exit(session: &Session, run: &RunId) -> ! {
    let _only_voice = std::io::stdout().lock();
    reply::print(session.json, runs::steer(session, RunStop { run: run.clone() }));
    std::process::exit(INTERRUPTED)
}

/// Prints each job's output once it has ended, to standard error so that `--json` stays one value.
struct Narrator {
    seq: i64,
    told: Vec<JobId>,
}

impl Narrator {
    fn catch_up(&mut self, session: &Session, run: &RunId) -> Result<()> {
        let view = session.client.call(RunRead { run: run.clone() })?;
        if std::mem::replace(&mut self.seq, view.seq) == view.seq {
            return Ok(());
        }
        for (task, job) in view.tasks.iter().flat_map(|task| task.jobs.iter().map(move |job| (&task.id, job)))
        {
            let Some(end) = job.ended.as_ref().filter(|_| !self.told.contains(&job.id)) else { continue };
            let heading = t!(
                "{task}, round {round}, {worker}: {note}",
                round = job.round,
                worker = job.worker.as_deref().unwrap_or("Nodgate"),
                note = end.note
            );
            eprint!("{}", reply::printable(&section(&heading, [runs::log(session, job.id.clone())?.text])));
            self.told.push(job.id.clone());
        }
        Ok(())
    }
}

/// Adds a contract run's scores, and why a session ended, to what is said of a run.
pub fn annotate(session: &Session, mut reply: Reply) -> Result<Reply> {
    let Some(run) = reply.json["run"].as_str().map(RunId::from) else { return Ok(reply) };
    let Some(trail) = session.client.call(TrailRead { run: run.clone() })? else { return Ok(reply) };
    let scores = |task: &TaskTrail| {
        task.rounds.iter().filter_map(|round| Some(round.scores?.weighted)).collect::<Vec<_>>()
    };
    for task in trail.tasks.iter().filter(|task| task.score().is_some()) {
        let scores: Vec<_> = scores(task).iter().map(|score| format!("{score:.2}")).collect();
        reply.text += &t!(
            "\n{task} scored {scores}, where {threshold} passes.",
            task = task.task,
            threshold = trail.threshold,
            scores = scores.join(t!(", then "))
        );
    }
    reply.text.extend(
        trail.ending.iter().map(|end| t!("\nThe session is not going on. {reason}", reason = end.reason)),
    );
    reply.text += &t!("\n`nodgate trail {run}` shows each round.");
    reply.json["scores"] =
        trail.tasks.iter().map(|task| (task.task.to_string(), json!(scores(task)))).collect();
    reply.json["ending"] = json!(trail.ending);
    Ok(reply)
}

pub fn finding(finding: &Finding) -> String {
    let place = finding.location.as_deref().unwrap_or_default();
    format!("{}: {} {place}", documents::weight(finding), finding.issue)
}

fn describe_blueprint(blueprint: &Blueprint, challenge: Option<&Challenge>) -> String {
    let Commitments { deliverables, acceptance_criteria } = blueprint.contract.clone();
    let read = challenge.iter().flat_map(|challenge| {
        let answered =
            challenge.answered.then(|| t!("The planner has rewritten the contract since.").to_owned());
        [challenge.summary.to_string()]
            .into_iter()
            .chain(challenge.findings.iter().map(finding))
            .chain(answered)
    });
    [
        section(t!("Spec"), [blueprint.spec.clone()]),
        section(t!("Deliverables"), deliverables),
        section(t!("Acceptance criteria"), acceptance_criteria),
        section(t!("Adversarial read"), read),
    ]
    .concat()
}

pub fn describe_referral(item: &ItemId, referral: &Referral) -> String {
    let numbered =
        |lines: Vec<String>| lines.into_iter().zip(1..).map(|(line, number)| format!("{number}. {line}"));
    match referral {
        Referral::Contract { blueprint, challenge } => t!(
            "{contract}\nAccept it with `nodgate approve {item}`, or have it rewritten with `nodgate answer {item} TEXT`.\n\
             To edit it, save the blueprint from `nodgate show {item} --json` and pass it to `nodgate accept {item} FILE`.",
            contract = describe_blueprint(blueprint, challenge.as_ref())
        ),
        Referral::Findings { findings, fixes } => {
            section(t!("Yours to decide"), numbered(findings.iter().map(finding).collect()))
                + &section(t!("Fixed in any case"), fixes.iter().map(finding))
                + &t!(
                    "\n`nodgate approve {item}` fixes all, `nodgate choose {item} 1 3` some, and `nodgate reject {item}` none."
                )
        }
        Referral::Draft { tasks } => {
            let line = |task: &DraftTask| match task.depends.as_slice() {
                [] => format!("+ {}: {}", task.title, task.done_when),
                depends => t!(
                    "+ {title}: {done_when} (after {depends})",
                    title = task.title,
                    done_when = task.done_when,
                    depends = nodgate_core::words::list(depends)
                ),
            };
            section(t!("For the plan"), numbered(tasks.iter().map(line).collect()))
                + &t!(
                    "\n`nodgate approve {item}` keeps all, `nodgate choose {item} 1 3` some, and `nodgate reject {item}` none."
                )
        }
    }
}

pub fn accept(session: &Session, item: ItemId, file: PathBuf) -> Result<Reply> {
    let read = || Ok::<_, Box<dyn std::error::Error>>(serde_json::from_slice(&std::fs::read(&file)?)?);
    let blueprint = read().map_err(|cause| {
        Error::new(ErrorCode::BadUsage, t!("{file} holds no contract: {cause}.", file = file.display()))
            .hint(t!("It needs spec, and contract with deliverables and acceptance_criteria."))
    })?;
    session.client.call(ContractAccept { item: item.clone(), blueprint })?;
    Ok(Reply::new(json!({"item": item}), t!("Accepted as you edited it.")))
}

/// `numbers` are as `show` prints them, from 1.
pub fn choose(session: &Session, item: ItemId, numbers: Vec<u32>) -> Result<Reply> {
    let chosen = numbers.iter().map(|number| number.wrapping_sub(1)).collect();
    session.client.call(ItemChoose { item: item.clone(), chosen, plan: None })?;
    Ok(Reply::new(json!({"item": item, "chosen": numbers}), t!("Chosen.")))
}

pub fn trail(session: &Session, run: Option<RunId>) -> Result<Reply> {
    let run = runs::named_or_latest(session, run)?
        .ok_or_else(|| Error::missing(t!("There is no run in this repository.")))?;
    let trail = session.client.call(TrailRead { run: run.clone() })?.ok_or_else(|| {
        Error::new(ErrorCode::BadUsage, t!("{run} is not a contract run.")).hint(t!("See `nodgate report`."))
    })?;
    let mut text = String::new();
    for (task, round) in
        trail.tasks.iter().flat_map(|task| task.rounds.iter().map(move |round| (&task.task, round)))
    {
        text += &t!("\n== {task}, round {number} ==\n", number = round.number);
        text.extend(round.blueprint.iter().map(|own| describe_blueprint(own, round.challenge.as_ref())));
        text += &section(t!("Started to fix"), round.fixes.iter().map(finding));
        let checks = round.checks.iter().map(|check| format!("{}: {}", check.outcome(), check.command));
        text += &section(
            t!("Checks"),
            checks.chain(round.triage.iter().map(|own| triage::describe(own).to_string())),
        );
        for review in &round.reviews {
            let verdict = format!("{} ({}). {}", review.verdict.word(), review.reviewer, review.summary);
            text += &section(
                &nodgate_core::findings::review_name(review).to_string(),
                [verdict].into_iter().chain(review.findings.iter().map(finding)),
            );
        }
    }
    Ok(Reply::new(trail, if text.is_empty() { t!("No round has begun.") } else { text.trim_start() }))
}

pub fn lessons(session: &Session) -> Result<Reply> {
    let lessons = session.client.call(LessonsRead { project: session.project()? })?;
    let text = t!(
        "{lessons}\nLessons are kept in {path}, which you can edit.",
        lessons = lessons.text,
        path = lessons.path
    );
    Ok(Reply::new(lessons, text.trim_start()))
}
