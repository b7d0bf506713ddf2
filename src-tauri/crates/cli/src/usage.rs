//! `nodgate usage` and `nodgate budget`.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::{Args, ValueEnum};
use indicatif::{FormattedDuration, HumanCount};
use nodgate_core::words::count;
use nodgate_protocol::methods::{BudgetRead, BudgetSave, UsageCalls, UsageExport, UsageRead};
use nodgate_protocol::{AgentCall, Budget, CallFilter, Context, Result, Totals, Word, t};
use serde_json::json;

use crate::reply::{Reply, pad};
use crate::{Session, amounts};

#[derive(Args)]
pub struct Usage {
    /// Every project's calls, not only this repository's
    #[arg(long)]
    all: bool,
    /// Only the last N days, today included
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    days: Option<u32>,
    /// Only calls whose task, worker, model, role, run or failure holds these words
    #[arg(long, value_name = "WORDS", default_value = "", hide_default_value = true)]
    search: String,
    /// Only calls that failed
    #[arg(long)]
    failed: bool,
    /// What each line sums up
    #[arg(long, value_enum, default_value = "worker")]
    by: By,
    /// List the latest N calls instead, at most 1,000
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "50")]
    calls: Option<u32>,
    /// Write every call to this file instead
    #[arg(long, value_name = "FILE", conflicts_with = "calls")]
    csv: Option<PathBuf>,
}

#[derive(Clone, ValueEnum)]
enum By {
    Day,
    Worker,
    Project,
    Task,
}

/// Each takes a number, or `none` for no limit.
#[derive(Args)]
pub struct Budgets {
    /// The most that one run may cost
    #[arg(long, value_name = "N|none")]
    run_dollars: Option<Limit<f64>>,
    /// The most tokens that one run may use
    #[arg(long, value_name = "N|none")]
    run_tokens: Option<Limit<u64>>,
    /// The most that a day may cost, over all projects
    #[arg(long, value_name = "N|none")]
    day_dollars: Option<Limit<f64>>,
    /// The most tokens that a day may use, over all projects
    #[arg(long, value_name = "N|none")]
    day_tokens: Option<Limit<u64>>,
    /// How many turns one provider may have at once, over all runs
    #[arg(long, value_name = "N|none")]
    calls_per_provider: Option<Limit<u32>>,
}

#[derive(Clone)]
struct Limit<T>(Option<T>);

impl<T> Limit<T> {
    fn read(text: &str, amount: fn(&str) -> Result<T, &'static str>) -> Result<Self, &'static str> {
        Ok(Self(if text == "none" { None } else { Some(amount(text)?) }))
    }
}

impl FromStr for Limit<f64> {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::read(text, amounts::dollars)
    }
}

impl FromStr for Limit<u64> {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::read(text, amounts::count)
    }
}

impl FromStr for Limit<u32> {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::read(text, |text| amounts::count(text)?.try_into().map_err(|_| t!("that number is too large")))
    }
}

pub fn usage(session: &Session, usage: Usage) -> Result<Reply> {
    let project = (!usage.all).then(|| session.project()).transpose()?;
    let filter = CallFilter { project, days: usage.days, search: usage.search, failed_only: usage.failed };
    if let Some(file) = usage.csv {
        let to = std::path::absolute(file).context("find the file")?.to_string_lossy().into_owned();
        let calls = session.client.call(UsageExport { filter, to: to.clone() })?;
        return Ok(Reply::new(
            json!({"calls": calls, "file": to}),
            t!("Wrote {calls} to {to}.", calls = count(calls as usize, "call")),
        ));
    }
    if let Some(limit) = usage.calls {
        let calls = session.client.call(UsageCalls { filter, offset: 0, limit })?;
        return Ok(Reply::new(json!({"calls": calls}), calls.iter().map(describe).collect::<String>()));
    }
    let report = session.client.call(UsageRead { filter })?;
    let groups = match usage.by {
        By::Day => &report.by_day,
        By::Worker => &report.by_worker,
        By::Project => &report.by_project,
        By::Task => &report.by_task,
    };
    let totals = &report.totals;
    if totals.calls == 0 {
        return Ok(Reply::new(&report, t!("There are no such calls yet.")));
    }
    let mut text = line(
        "",
        [t!("Calls"), t!("Input"), t!("Cached"), t!("Output"), t!("Est. cost"), t!("Time")].map(String::from),
    );
    text.extend(
        groups.iter().filter(|group| group.totals.calls > 0).map(|group| row(&group.label, &group.totals)),
    );
    text += &row(t!("Total"), totals);
    let calls = |known| (known < totals.calls).then(|| count((totals.calls - known) as usize, "call"));
    text.extend(calls(totals.counted).map(|calls| t!("{calls} reported no tokens.\n")));
    text.extend(calls(totals.priced).map(|calls| t!("{calls} had no known cost.\n")));
    text += &t!(
        "About {kept_out_tokens} tokens were kept out of the main conversation.",
        kept_out_tokens = HumanCount(totals.kept_out_tokens)
    );
    Ok(Reply::new(&report, text))
}

fn line(label: &str, cells: [String; 6]) -> String {
    let label = pad(console::truncate_str(label, 27, ""), 28);
    let cells = cells.map(|cell| console::pad_str(&cell, 13, console::Alignment::Right, None).into_owned());
    format!("{label}{}\n", cells.concat())
}

fn row(label: &str, totals: &Totals) -> String {
    let tokens =
        |count| if totals.counted == 0 { t!("unknown").into() } else { HumanCount(count).to_string() };
    let cost = match totals.priced {
        0 => t!("unknown").into(),
        priced => format!("${:.2}{}", totals.dollars, if priced < totals.calls { "+" } else { "" }),
    };
    let time = FormattedDuration(Duration::from_millis(totals.duration_ms)).to_string();
    line(
        label,
        [
            totals.calls.to_string(),
            tokens(totals.input_tokens),
            tokens(totals.cached_tokens),
            tokens(totals.output_tokens),
            cost,
            time,
        ],
    )
}

fn describe(call: &AgentCall) -> String {
    let used = call.usage.map_or(t!("tokens unknown").into(), |usage| {
        let cost = usage.dollars.map(|dollars| t!(", about ${dollars:.2}")).unwrap_or_default();
        t!(
            "{input_tokens} in, {output_tokens} out{cost}",
            input_tokens = HumanCount(usage.input_tokens),
            output_tokens = HumanCount(usage.output_tokens)
        )
    });
    let failure = call.failure.as_ref().map(|code| t!(", failed: {code}")).unwrap_or_default();
    let seconds = call.duration_ms as f64 / 1000.0;
    t!(
        "{job}  {worker} as {role}, {subject}: {used}, {seconds:.1} s{failure}\n",
        job = call.job,
        worker = call.worker,
        role = call.role.word(),
        subject = call.subject
    )
}

pub fn budget(session: &Session, given: Budgets) -> Result<Reply> {
    let old = session.client.call(BudgetRead {})?;
    let mut budget = Budget {
        run_dollars: given.run_dollars.map_or(old.run_dollars, |limit| limit.0),
        run_tokens: given.run_tokens.map_or(old.run_tokens, |limit| limit.0),
        day_dollars: given.day_dollars.map_or(old.day_dollars, |limit| limit.0),
        day_tokens: given.day_tokens.map_or(old.day_tokens, |limit| limit.0),
        calls_per_provider: given.calls_per_provider.map_or(old.calls_per_provider, |limit| limit.0),
    };
    if budget != old {
        budget = session.client.call(BudgetSave { budget })?;
    }
    let fields = json!(budget);
    let lines = fields.as_object().into_iter().flatten().map(|(name, limit)| {
        format!("{name}: {}\n", limit.as_number().map_or(t!("none").into(), ToString::to_string))
    });
    Ok(Reply::new(budget, lines.collect::<String>()))
}
