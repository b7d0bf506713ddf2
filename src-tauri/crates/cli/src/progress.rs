//! Live progress: a short banner, then one line for each milestone. On a terminal, a last line that
//! rewrites itself shows that the run is alive.

use std::io::Write;
use std::time::Duration;

use indicatif::ProgressBar;
use nodgate_core::words::{count, list};
use nodgate_protocol::{RunSummary, RunView, t};

use crate::reply::printable;

pub struct Progress {
    /// `None` with `--json`, which prints nothing but its result.
    spinner: Option<ProgressBar>,
    /// What Ctrl+C does.
    interrupt: &'static str,
}

impl Progress {
    pub fn new(json: bool) -> Self {
        Self {
            spinner: (!json).then(ProgressBar::new_spinner),
            interrupt: t!("Ctrl+C leaves the run going."),
        }
    }

    pub fn stopped_by_interrupt(self) -> Self {
        Self { interrupt: t!("Ctrl+C stops the run."), ..self }
    }

    pub fn banner(&self, view: &RunView) {
        let RunSummary { id, plan, branch, total, .. } = &view.summary;
        let workers = |names: &[String]| match names {
            [first, rest @ ..] if !rest.is_empty() => t!("{first} (or else {rest})", rest = list(rest)),
            names => list(names).to_string(),
        };
        let first: Vec<_> =
            view.tasks.iter().filter(|task| task.depends.is_empty()).map(|task| &task.id).collect();
        if view.summary.is_conversation || (view.builders.is_empty() && view.reviewers.is_empty()) {
            return self.line(&t!("Run {id}: {plan}"));
        } else if view.builders.is_empty() || view.report_only {
            let reviewers = workers(if view.builders.is_empty() { &view.reviewers } else { &view.builders });
            return self.line(&t!("Run {id}: {plan}, with {reviewers}"));
        }
        self.line(&t!(
            "Run {id}: {tasks} from {plan}, to land on {branch}",
            tasks = count(*total as usize, "task")
        ));
        self.line(&t!(
            "  Build   {builders}, up to {parallel} at once, starting with task {first}",
            builders = workers(&view.builders),
            parallel = view.parallel,
            first = list(&first)
        ));
        self.line(&t!(
            "  Check   {check}",
            check = view.check.as_deref().unwrap_or(t!("none is set up, so changes are unchecked"))
        ));
        if !view.reviewers.is_empty() {
            self.line(&t!("  Review  {reviewers}", reviewers = workers(&view.reviewers)));
        }
    }

    pub fn line(&self, text: &str) {
        let line = printable(&text.replace('\n', " "));
        let print = || drop(writeln!(std::io::stdout(), "{line}"));
        match &self.spinner {
            // Suspending draws the spinner again, even one that has yet to be shown.
            Some(spinner) if spinner.message().is_empty() => print(),
            Some(spinner) => spinner.suspend(print),
            None => {}
        }
    }

    pub fn show(&self, summary: &RunSummary) {
        if let Some(spinner) = self.spinner.as_ref().filter(|spinner| !spinner.is_hidden()) {
            let RunSummary { done, total, .. } = summary;
            spinner.set_message(t!("{done} of {total} done. {interrupt}", interrupt = self.interrupt));
            spinner.enable_steady_tick(Duration::from_millis(120));
        }
    }

    pub fn finish(&self) {
        self.spinner.iter().for_each(ProgressBar::finish_and_clear);
    }
}
