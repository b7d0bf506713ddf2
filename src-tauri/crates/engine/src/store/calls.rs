//! The usage log: the columns of `receipts` that say what each turn used.

use nodgate_protocol::{
    AgentCall, CallFilter, JobId, ProjectId, Role, RunId, TaskId, Totals, Usage, UsageGroup,
};
use rusqlite::{Connection, Params, Row, params};

use super::{Json, all, execute, id, json, one};
use crate::error::EngineResult;

/// No honest count comes near it, and sums of such counts cannot overflow.
const MOST: u64 = 1 << 36;

const TOTALS: &str = "count(*), count(input), count(dollars), total(input), total(output), total(cached), \
                      total(dollars), total(millis), total(kept_out)";

/// `?1` is the first day, `?2` the project, `?3` whether only failures count, `?4` the patterns to find.
const MATCHES: &str = "day >= ?1 AND (?2 IS NULL OR project = ?2) AND (NOT ?3 OR failure IS NOT NULL) AND (?4 = '[]' \
    OR NOT EXISTS (SELECT 1 FROM json_each(?4) WHERE \
    concat_ws(' ', subject, worker, provider, model, role, run, failure) NOT GLOB value))";

const PROJECT_PATH: &str = "(SELECT path FROM projects WHERE projects.id = project)";

/// Where a call belongs.
pub struct CallOrigin<'a> {
    pub project: Option<&'a ProjectId>,
    pub task: Option<&'a TaskId>,
    pub day: String,
    pub conversation: Option<&'a str>,
}

/// A [`CallFilter`] with its days resolved.
pub struct Selection {
    pub first_day: String,
    pub filter: CallFilter,
}

pub enum Grouping {
    Day,
    Worker,
    Project,
    Task,
}

/// A GLOB pattern for text that holds `word`. SQLite's own case folding knows only ASCII.
fn in_any_case(word: &str) -> String {
    let either = |letter: char| match letter {
        '*' | '?' | '[' => format!("[{letter}]"),
        _ if letter.is_alphabetic() => {
            format!("[{letter}{}{}]", letter.to_lowercase(), letter.to_uppercase())
        }
        _ => letter.to_string(),
    };
    format!("*{}*", word.chars().map(either).collect::<String>())
}

impl Selection {
    fn params(&self) -> impl Params {
        let CallFilter { project, search, failed_only, .. } = &self.filter;
        let words = Json(Vec::from_iter(search.split_whitespace().map(in_any_case)));
        (&self.first_day, project.as_ref().map(ProjectId::as_str), failed_only, words)
    }
}

/// Recording a call again replaces it.
pub fn record(db: &Connection, call: &AgentCall, place: &CallOrigin) -> EngineResult<()> {
    let job = call.job.as_str();
    let run = call.run.as_ref().map_or("", RunId::as_str);
    let sql = "INSERT OR IGNORE INTO receipts (job, run, task) VALUES (?, ?, ?)";
    execute(db, sql, [job, run, place.task.map_or("", TaskId::as_str)])?;
    let sql = "UPDATE receipts SET (at, day, project, subject, role, worker, provider, model, conversation, input, \
               output, cached, dollars, millis, kept_out, failure) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) \
               WHERE job = ?";
    let number = |count: u64| count.min(MOST) as i64;
    let tokens = |part: fn(Usage) -> u64| call.usage.map(part).map(number);
    let values = params![
        call.at,
        place.day,
        place.project.map(ProjectId::as_str),
        call.subject,
        Json(call.role),
        call.worker,
        call.provider,
        call.model,
        place.conversation,
        tokens(|usage| usage.input_tokens),
        tokens(|usage| usage.output_tokens),
        tokens(|usage| usage.cached_tokens),
        call.usage.and_then(|usage| usage.dollars).filter(|dollars| (0.0..1e9).contains(dollars)),
        number(call.duration_ms),
        number(call.kept_out_tokens),
        call.failure,
        job,
    ];
    execute(db, sql, values).map(drop)
}

fn totals_at(row: &Row, first: usize) -> rusqlite::Result<Totals> {
    let sum = |column: usize| row.get::<_, f64>(first + column).map(|sum| sum as u64);
    Ok(Totals {
        calls: row.get(first)?,
        counted: row.get(first + 1)?,
        priced: row.get(first + 2)?,
        input_tokens: sum(3)?,
        output_tokens: sum(4)?,
        cached_tokens: sum(5)?,
        dollars: row.get(first + 6)?,
        duration_ms: sum(7)?,
        kept_out_tokens: sum(8)?,
    })
}

fn sum(db: &Connection, rows: &str, params: impl Params) -> EngineResult<Totals> {
    one(db, &format!("SELECT {TOTALS} FROM {rows}"), params, |row| totals_at(row, 0))
}

/// What the other turns of a conversation are on record with.
pub fn of_conversation(
    db: &Connection,
    run: Option<&RunId>,
    conversation: &str,
    but: &JobId,
) -> EngineResult<Totals> {
    sum(
        db,
        "receipts WHERE run = ? AND conversation = ? AND job != ?",
        [run.map_or("", RunId::as_str), conversation, but.as_str()],
    )
}

/// These two leave out agents on this machine.
pub fn paid_in_run(db: &Connection, run: &RunId) -> EngineResult<Totals> {
    sum(db, "receipts WHERE run = ? AND provider != 'local'", [run.as_str()])
}

pub fn paid_on(db: &Connection, day: &str) -> EngineResult<Totals> {
    sum(db, "receipts WHERE day = ? AND provider != 'local'", [day])
}

/// A worker's latest turns that went well.
pub fn recent(db: &Connection, worker: &str) -> EngineResult<Totals> {
    let latest = "SELECT * FROM receipts ORDER BY number DESC LIMIT 1000";
    sum(
        db,
        &format!("(SELECT * FROM ({latest}) WHERE worker = ? AND run != '' AND failure IS NULL LIMIT 20)"),
        [worker],
    )
}

/// The latest tasks on which only these workers worked, and reported what they used.
pub fn recent_tasks(db: &Connection, workers: &[String]) -> EngineResult<Vec<Totals>> {
    let sql = format!(
        "SELECT {TOTALS} FROM (SELECT * FROM receipts ORDER BY number DESC LIMIT 1000) \
         WHERE run != '' AND day IS NOT NULL AND failure IS NULL GROUP BY run, task \
         HAVING count(input) > 0 AND min(worker IN (SELECT value FROM json_each(?))) ORDER BY max(number) DESC LIMIT 50"
    );
    all(db, &sql, [Json(workers)], |row| totals_at(row, 0))
}

/// The providers whose agents have built anything in the project.
pub fn builders(db: &Connection, project: &ProjectId) -> EngineResult<Vec<String>> {
    let sql = "SELECT DISTINCT provider FROM receipts WHERE project = ? AND role = ? AND provider NOTNULL";
    all(db, sql, params![project.as_str(), Json(Role::Builder)], |row| row.get(0))
}

/// The turns that have a receipt and no line in the usage log yet, each with its run and provider.
pub fn unended(db: &Connection) -> EngineResult<Vec<(JobId, (RunId, String))>> {
    let sql = "SELECT job, run, receipt ->> '$.worker.provider' FROM receipts WHERE day IS NULL AND receipt IS NOT NULL";
    all(db, sql, [], |row| Ok((id(row, 0)?, (id(row, 1)?, row.get(2)?))))
}

pub fn totals(db: &Connection, selection: &Selection) -> EngineResult<Totals> {
    sum(db, &format!("receipts WHERE {MATCHES}"), selection.params())
}

/// A project is labelled with its path.
pub fn groups(db: &Connection, selection: &Selection, grouping: Grouping) -> EngineResult<Vec<UsageGroup>> {
    const LARGEST: &str = "total(input) + total(output) DESC, total(millis) DESC LIMIT 50";
    let (label, key, order) = match grouping {
        Grouping::Day => ("day", "day", "day"),
        Grouping::Worker => ("worker", "worker", LARGEST),
        Grouping::Project => (PROJECT_PATH, "project", LARGEST),
        Grouping::Task => ("subject", "project, subject", LARGEST),
    };
    let sql = format!(
        "SELECT coalesce({label}, ''), {TOTALS} FROM receipts WHERE {MATCHES} GROUP BY {key} ORDER BY {order}"
    );
    all(db, &sql, selection.params(), |row| Ok(UsageGroup { label: row.get(0)?, totals: totals_at(row, 1)? }))
}

/// Newest first. A project is named by its path.
pub fn list(db: &Connection, selection: &Selection, offset: u32, limit: u32) -> EngineResult<Vec<AgentCall>> {
    let sql = format!(
        "SELECT job, at, {PROJECT_PATH}, nullif(run, ''), subject, role, worker, provider, model, input, output, cached, \
         dollars, millis, kept_out, failure FROM receipts WHERE {MATCHES} ORDER BY day DESC, at DESC, number DESC \
         LIMIT {limit} OFFSET {offset}"
    );
    all(db, &sql, selection.params(), |row| {
        let count = |column: usize| {
            Ok::<_, rusqlite::Error>(row.get::<_, Option<i64>>(column)?.map(i64::unsigned_abs))
        };
        let output = count(10)?.unwrap_or(0);
        let cached = count(11)?.unwrap_or(0);
        let dollars = row.get(12)?;
        Ok(AgentCall {
            job: id(row, 0)?,
            at: row.get(1)?,
            project: row.get(2)?,
            run: row.get::<_, Option<String>>(3)?.map(RunId::from),
            subject: row.get(4)?,
            role: json(row, 5)?,
            worker: row.get(6)?,
            provider: row.get(7)?,
            model: row.get(8)?,
            usage: count(9)?.map(|input| Usage {
                input_tokens: input,
                output_tokens: output,
                cached_tokens: cached,
                dollars,
            }),
            duration_ms: count(13)?.unwrap_or(0),
            kept_out_tokens: count(14)?.unwrap_or(0),
            failure: row.get(15)?,
        })
    })
}
