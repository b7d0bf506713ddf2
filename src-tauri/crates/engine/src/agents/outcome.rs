//! What came of a turn: an answer, or a failure whose category decides retry and blame.
//!
//! An answer counts only from an agent that said it had finished and then exited with 0.

use jiff::tz::TimeZone;
use nodgate_core::config::WorkerConfig;
use nodgate_core::hosts::Target;
use nodgate_protocol::FailureCategory::{Account, Environment, Interrupted, Provider, Refused, Worker};
use nodgate_protocol::{Failure, FailureCode, Text, Usage, WorkerKind, text};
use serde_json::Value;

use super::{account, claude, codex, reset};
use crate::process::report::{AgentError, Cause, Report};
use crate::process::{Ending, Exit};

fn retry() -> Text {
    text!("Look at its output, then retry the task or give it to another agent.")
}

#[derive(Debug, Clone, PartialEq)]
pub struct TurnOutcome {
    /// A JSON object, whose shape is not checked yet.
    pub answer: Result<Value, Failure>,
    pub session: Option<String>,
    /// The files that the agent was seen to read, relative to the workspace.
    pub files_read: Vec<String>,
    /// The running total of the conversation, where the agent reports one. A turn that failed can have one.
    pub usage: Option<Usage>,
    /// What the door saw this turn's requests use, however the turn ended.
    pub metered: Option<Usage>,
}

pub fn outcome(worker: &WorkerConfig, exit: &Exit) -> TurnOutcome {
    let report = &exit.report;
    let answer = match &report.answer {
        Some(answer) if exit.succeeded() && report.completed => Ok(answer.clone()),
        _ => Err(failure(worker, exit)),
    };
    let lost = answer.as_ref().is_err_and(|failure| failure.code == FailureCode::SessionLost);
    TurnOutcome {
        answer,
        session: report.session.clone().filter(|session| !lost && !session.is_empty()),
        files_read: report.files_read.iter().cloned().collect(),
        usage: report.usage.map(|usage| priced(worker, usage, report.cache_written)),
        metered: exit.traffic.used.map(|usage| priced(worker, usage, report.cache_written)),
    }
}

pub(crate) fn priced(worker: &WorkerConfig, usage: Usage, cache_written: u64) -> Usage {
    // A token that is written to the cache costs a quarter more.
    let billed = Usage { input_tokens: usage.input_tokens.saturating_add(cache_written / 4), ..usage };
    let free = worker.describe().is_local().then_some(0.0);
    Usage { dollars: free.or(usage.dollars).or(worker.prices.map(|prices| prices.dollars(billed))), ..usage }
}

fn failure(worker: &WorkerConfig, exit: &Exit) -> Failure {
    let name = worker.describe().name;
    let report = &exit.report;
    let longer = |limit: &str| {
        text!("Try the task again. If it needs longer, raise {limit} under [limits] in your settings.")
    };
    match (&exit.ending, agent_error(worker, report)) {
        (Ending::Killed, _) => {
            Failure::new(Interrupted, FailureCode::Cancelled, text!("{name} was stopped."))
                .hint(text!("Try the task again to go on."))
        }
        (Ending::Lost(loss), _) => loss.failure(),
        (Ending::NotStarted(cause), _) => Failure::new(
            Environment,
            FailureCode::NotStarted,
            text!("{name} could not be started.{last}", last = quote(cause)),
        )
        .hint(text!("Check that it is installed and that its folders exist, then retry.")),
        (Ending::Exceeded(excess), _) => {
            let message = text!("{name} failed. {message}", message = excess.sentence());
            Failure::new(Environment, FailureCode::OverLimit, message).hint(excess.hint())
        }
        (Ending::TimedOut | Ending::Silent, Some(error)) if error.cause != Cause::Other => {
            explain(worker, &error)
        }
        (Ending::TimedOut, _) => {
            Failure::new(Worker, FailureCode::TimedOut, text!("{name} did not finish in time."))
                .hint(longer("agent_seconds"))
        }
        (Ending::Silent, _) => Failure::new(
            Worker,
            FailureCode::Silent,
            text!("{name} printed nothing for too long, and was stopped."),
        )
        .hint(longer("silence_seconds")),
        (_, Some(error)) => explain(worker, &error),
        (Ending::Code(0), None) => {
            explain(worker, &Cause::MalformedAnswer.with(report.said.clone().unwrap_or_default()))
        }
        (ending, None) => {
            let last = quote(report.complaint.as_ref().or(report.said.as_ref()).map_or("", String::as_str));
            match ending {
                // A shell's codes for a program that is missing or cannot be run.
                Ending::Code(126 | 127) if report.session.is_none() && worker.kind != WorkerKind::Command => {
                    Failure::new(
                        Environment,
                        FailureCode::NotStarted,
                        text!("{name} is not fully installed.{last}"),
                    )
                    .hint(text!("Install it again, then retry."))
                }
                Ending::Code(code) => {
                    Failure::new(Worker, FailureCode::ExitCode, text!("{name} stopped with an error.{last}"))
                        .details(text!("Its exit code was {code}."))
                        .hint(retry())
                }
                _ => Failure::new(Worker, FailureCode::Crashed, text!("{name} crashed.{last}")).hint(retry()),
            }
        }
    }
}

/// The error that the agent reported, or one that it only hinted at.
fn agent_error(worker: &WorkerConfig, report: &Report) -> Option<AgentError> {
    let lost = report.complaint.as_deref().filter(|complaint| match worker.kind {
        WorkerKind::Claude => claude::lost_session(complaint),
        WorkerKind::Codex => codex::lost_session(complaint),
        _ => false,
    });
    let limit = [&report.said, &report.complaint].into_iter().flatten().find(|said| announces_limit(said));
    // Cursor reports a failure on standard error alone.
    let complained =
        report.complaint.as_deref().filter(|_| worker.kind == WorkerKind::Cursor && !report.completed);
    let error = (lost.map(|complaint| Cause::SessionLost.with(complaint)))
        .or_else(|| report.error.clone())
        .or_else(|| limit.map(|said| Cause::UsageLimit.with(said)))
        .or_else(|| complained.and_then(|complaint| Some(Cause::of_prose(complaint)?.with(complaint))))?;
    let until = error.until.or_else(|| reset::parse(&error.detail, report.heard_at, TimeZone::system()));
    Some(AgentError { until, ..error })
}

/// Agents can print a usage limit in place of an answer, and exit with 0. Only a notice that opens the
/// text counts, not talk about limits.
fn announces_limit(said: &str) -> bool {
    let said = said.trim().to_lowercase().replace('’', "'");
    let openings = ["you've hit your", "you have hit your", "claude ai usage limit", "usage limit reached"];
    openings.iter().any(|opening| said.starts_with(opening)) && said.contains("limit")
}

pub(crate) fn explain(worker: &WorkerConfig, error: &AgentError) -> Failure {
    let name = worker.describe().name;
    let sign_in = account::sign_in_hint(worker);
    let (category, code, what, hint) = match error.cause {
        Cause::SignedOut => (
            Account,
            FailureCode::SignedOut,
            text!("{name} is signed out, or its key was refused."),
            sign_in.into(),
        ),
        Cause::MissingKey => (
            Account,
            FailureCode::MissingKey,
            text!("{name} has no key for its provider."),
            text!("Give it a key under Settings, then retry. Keys from your shell are never passed on."),
        ),
        Cause::NoCredit => (
            Account,
            FailureCode::NoCredit,
            text!("{name} has no credit left."),
            text!("Add credit on the provider's billing page, then retry."),
        ),
        Cause::Refused => (
            Refused,
            FailureCode::Refused,
            text!("{name} was refused by its provider, or by an organisation's policy."),
            text!(
                "Ask whoever manages the account or the network to allow it, or give the task to another agent."
            ),
        ),
        Cause::UsageLimit => (
            Provider,
            FailureCode::UsageLimit,
            text!("{name} has reached a usage limit."),
            text!("Try again once the limit has reset, or give the task to another agent."),
        ),
        // Waiting would not start it.
        Cause::Outage if is_closed_here(worker) => {
            let message = text!(
                "Nothing on this computer answers at {host}, where {name} has its model.",
                host = worker.api_host()
            );
            return Failure::new(Account, FailureCode::Outage, message)
                .hint(text!("Start the model's program, or correct the address under Settings."));
        }
        Cause::Outage => (
            Provider,
            FailureCode::Outage,
            text!("{name} could not get an answer from its provider."),
            text!("Check your internet connection, and retry in a few minutes."),
        ),
        Cause::SessionLost => (
            Environment,
            FailureCode::SessionLost,
            text!("{name} could not go on with its earlier conversation."),
            text!("Try the task again to start a new one."),
        ),
        Cause::TokenExpired => (
            Interrupted,
            FailureCode::Interrupted,
            text!("{name} had to stop while its sign-in was renewed."),
            text!("Try the task again to go on."),
        ),
        Cause::MalformedAnswer => (
            Worker,
            FailureCode::MalformedAnswer,
            text!("{name} finished without an answer that can be read."),
            retry(),
        ),
        Cause::Other => (Worker, FailureCode::GaveUp, text!("{name} gave up."), retry()),
    };
    let message = Text::join([what, quote(&error.detail)], "");
    Failure {
        reset: error.until.filter(|_| category == Provider).and_then(reset::shown).map(Box::new),
        ..Failure::new(category, code, message).hint(hint)
    }
}

/// Whether its model is meant to be on this computer, at a port where nothing listens.
fn is_closed_here(worker: &WorkerConfig) -> bool {
    let own = Target::of_url(worker.api_url())
        .filter(|target| worker.kind == WorkerKind::Api && target.is_loopback());
    own.is_some_and(|target| std::net::TcpStream::connect(target.authority()).is_err())
}

/// A further sentence with the start of the program's own words, if it had any.
fn quote(words: &str) -> Text {
    let words = words.split_whitespace().collect::<Vec<_>>().join(" ");
    let words = match words.floor_char_boundary(300) {
        0 => return Text::default(),
        end if end < words.len() => format!("{}...", &words[..end]),
        _ => words,
    };
    Text::message(" {said}", [("said", text!("It said: \"{words}\""))])
}
