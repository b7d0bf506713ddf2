//! `nodgate plan`: commands that work on the file itself, so they need no daemon and no repository.

use std::path::{Path, PathBuf};

use clap::{Subcommand, ValueEnum};
use nodgate_core::plan;
use nodgate_engine::plans;
use nodgate_protocol::{Context, Plan, PlanStatus, PlanTask, Result, Word, t};
use serde::Serialize;
use serde_json::json;

use crate::reply::{Reply, pad};

#[derive(Subcommand)]
pub enum Command {
    /// List a plan's tasks and problems
    Show {
        /// A path, else a name in plans/manifest.json [default: the project's plan]
        file: Option<PathBuf>,
    },
    /// Set one task's status, and change nothing else
    Mark {
        /// A path, else a name in plans/manifest.json
        file: PathBuf,
        /// The line that the task starts on, as `plan show` gives it
        #[arg(long, value_name = "N")]
        line: u32,
        /// The new status
        #[arg(ignore_case = true)]
        status: Status,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Status {
    Todo,
    Wip,
    Done,
    Blocked,
    Dropped,
}

/// A task as scripts see it: what it says, without what only the window needs.
#[derive(Serialize)]
struct Shown<'a> {
    id: &'a Option<String>,
    title: &'a str,
    status: PlanStatus,
    depends: &'a Option<Vec<String>>,
    line: u32,
    key: &'a str,
    phase: &'a Option<String>,
    done_when: &'a str,
    marker: &'a str,
    tags: &'a [String],
    priority: Option<nodgate_protocol::PlanPriority>,
    agent: &'a Option<String>,
    minutes: Option<u32>,
    manual: bool,
    attachments: &'a [String],
}

impl<'a> From<&'a PlanTask> for Shown<'a> {
    fn from(task: &'a PlanTask) -> Self {
        let PlanTask { id, title, depends, key, phase, done_when, marker, tags, agent, attachments, .. } =
            task;
        let &PlanTask { status, line, priority, minutes, manual, .. } = task;
        Self {
            id,
            title,
            status,
            depends,
            line,
            key,
            phase,
            done_when,
            marker,
            tags,
            priority,
            agent,
            minutes,
            manual,
            attachments,
        }
    }
}

pub fn execute(repo: Option<&Path>, command: Command) -> Result<Reply> {
    match command {
        Command::Show { file } => {
            let file = find(repo, file)?;
            let plan = plans::read(&file, &plans::load(&file)?, None)?;
            let tasks: Vec<_> = plan.tasks.iter().map(Shown::from).collect();
            Ok(Reply::new(
                json!({"format": plan.format, "tasks": tasks, "problems": plan.problems}),
                listing(&plan),
            ))
        }
        Command::Mark { file, line, status } => {
            let status = match status {
                Status::Todo => PlanStatus::Todo,
                Status::Wip => PlanStatus::Wip,
                Status::Done => PlanStatus::Done,
                Status::Blocked => PlanStatus::Blocked,
                Status::Dropped => PlanStatus::Dropped,
            };
            plans::update(&find(repo, Some(file))?, |text| plan::mark(text, line, status, None))?;
            Ok(Reply::new(
                json!({"line": line, "status": status}),
                t!("The task on line {line} is {status}.", status = status.word()),
            ))
        }
    }
}

/// A path as given, else a plan of the repository around the folder, or of the folder where there is none.
fn find(repo: Option<&Path>, file: Option<PathBuf>) -> Result<PathBuf> {
    if let Some(file) = file.as_ref().filter(|file| file.exists()) {
        return Ok(file.clone());
    }
    let folder = std::path::absolute(repo.unwrap_or(".".as_ref())).context("find the folder")?;
    let top = folder.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&folder);
    let name = file.as_ref().map(|file| file.to_string_lossy());
    Ok(top.join(plans::locate(top, name.as_deref())?))
}

fn listing(plan: &Plan) -> String {
    let width = plan.tasks.iter().map(|task| task.key.chars().count()).max().unwrap_or(0).min(24);
    let mut lines = Vec::new();
    let mut phase = None;
    for task in &plan.tasks {
        if std::mem::replace(&mut phase, task.phase_line) != task.phase_line {
            lines.extend(
                task.phase
                    .iter()
                    .map(|title| format!("{}{title}", if lines.is_empty() { "" } else { "\n" }))
                    .collect::<Vec<_>>(),
            );
        }
        let after = match &task.depends {
            Some(ids) if ids.is_empty() => String::new(),
            Some(ids) => t!("  (after {ids})", ids = ids.join(", ")),
            None => t!("  (dependencies unreadable)").to_owned(),
        };
        let manual = if task.manual { t!("  (manual)") } else { "" };
        let title = task.title.replace('\n', " ");
        lines.push(format!(
            "{:>5}  {:width$}  {}  {title}{after}{manual}",
            task.line,
            task.key,
            pad(task.status.word(), 7)
        ));
    }
    if plan.tasks.is_empty() {
        lines.push(t!("The plan has no tasks.").to_owned());
    }
    if !plan.problems.is_empty() {
        lines.push(String::new());
    }
    lines.extend(
        plan.problems
            .iter()
            .map(|problem| t!("Line {line}: {message}", line = problem.line, message = problem.message)),
    );
    lines.join("\n")
}
