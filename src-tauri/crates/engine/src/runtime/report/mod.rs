//! A run's report, as data and as Markdown.

use std::collections::HashSet;
use std::path::PathBuf;

use minijinja::Environment;
use minijinja::value::{Kwargs, Serde, Value};
use nodgate_core::words::inert;
use nodgate_core::{coverage, plan, secrets};
use nodgate_protocol::*;

use super::Engine;
use crate::store::receipts;
use crate::{plans, records, usage};

/// A coverage total comes at the end of a check's output.
const OUTPUT_BYTES: usize = 64 << 10;

impl Engine {
    pub(crate) fn run_report(&self, run: &RunId) -> Result<Report> {
        let (mut report, origin) = self.run(run, |run| (run.report(), run.header.origin.clone()))?;
        report.usage = usage::total(&self.db(|db| receipts::list(db, run, None))?);
        let total = |check: &CheckResult| coverage::in_output(&self.output(&check.job, OUTPUT_BYTES).ok()?);
        report.coverage = report.closing.iter().flatten().rev().find_map(total);

        let project = self.project(&origin.project)?;
        let plan =
            origin.plan().and_then(|path| plan::read(&plans::load(&project.root().join(path)).ok()?).ok());
        let listed = report.remaining.iter().map(|task| task.task.clone());
        let own: HashSet<_> = listed.chain(report.landed.iter().map(|task| task.task.to_string())).collect();
        let others = plan
            .into_iter()
            .flat_map(|plan| plan.tasks)
            .filter(|task| !task.status.is_finished() && !own.contains(&task.key));
        report.remaining.extend(others.map(|task| Remaining {
            task: task.key,
            title: task.title,
            standing: text!("Not part of this run"),
        }));
        Ok(report)
    }

    /// In the project's language.
    pub(crate) fn markdown_report(&self, run: &RunId) -> Result<String> {
        self.project_of(run)?.language().scope(|| markdown(&self.run_report(run)?))
    }

    /// Writes the report of a plan's run that has ended, and returns its file.
    pub(crate) fn write_summary(&self, run: &RunId) -> Result<Option<PathBuf>> {
        if !self.run(run, |run| run.header.state.has_ended() && run.header.origin.plan().is_some())? {
            return Ok(None);
        }
        let file = self.project_of(run)?.summary_file(run);
        let text = self.markdown_report(run)?;
        records::replace(&file, text.as_bytes(), records::Kind::Private).context("write the report")?;
        Ok(Some(file))
    }
}

fn markdown(report: &Report) -> Result<String> {
    let mut environment = Environment::new();
    environment.add_filter("text", |text: &str| inert(&secrets::redact(text)));
    environment.add_filter("duration", duration);
    environment.add_filter("word", |word: &str| language::translate(word).to_owned());
    environment.add_function("t", translated);
    environment.render_str(include_str!("report.md"), Serde(report)).context("write the report")
}

/// `t!` for the template.
fn translated(english: &str, values: Kwargs) -> Result<String, minijinja::Error> {
    let values = values.args().map(|name| Ok((name, values.get(name)?)));
    let values = values.collect::<Result<Vec<(_, Value)>, minijinja::Error>>()?;
    Ok(language::fill(language::translate(english), &values))
}

fn duration(milliseconds: u64) -> String {
    match milliseconds / 1000 {
        ..60 => t!("{seconds:.1} s", seconds = milliseconds as f64 / 1000.0),
        seconds @ ..3600 => t!("{minutes} min {seconds} s", minutes = seconds / 60, seconds = seconds % 60),
        seconds => t!("{hours} h {minutes} min", hours = seconds / 3600, minutes = seconds / 60 % 60),
    }
}
