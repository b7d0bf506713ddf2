//! The audit log under `.agents/`, in harness-orchestrator's layout. It is an export of the database and is
//! never read back, so a torn or edited file harms nothing.

mod events;
mod session;

use std::collections::BTreeSet;
use std::path::Path;

use nodgate_core::modes::contract;
use nodgate_core::modes::contract::documents;
use nodgate_core::run::Run;
use nodgate_core::run::TaskIndex;
use nodgate_protocol::*;

use super::Engine;
use crate::contracts::files;
use crate::error::EngineResult;
use crate::projects::ProjectContext;
use crate::projects::locks::Exported;

const LOG_BYTES: usize = 256 << 10;

/// The highest number among the task folders, which can be another tool's.
pub fn last_number(root: &Path) -> u32 {
    let folders = ["tasks", "archive"].map(|name| std::fs::read_dir(root.join(".agents").join(name)));
    let entries = folders.into_iter().flatten().flatten().flatten();
    entries.filter_map(|entry| contract::task_number(entry.file_name().to_str()?)).max().unwrap_or(0)
}

/// A task whose change has landed is in the archive.
fn folder(task: &TaskTrail, archived: bool) -> String {
    format!(".agents/{}/{}", if archived { "archive" } else { "tasks" }, task.task)
}

fn is_archived(task: &TaskTrail) -> bool {
    task.state == TaskState::Done && task.rounds.iter().any(|round| round.build.is_some())
}

impl Engine {
    /// `changed` are the tasks that the last step changed. A step that changed none, as
    /// after a restart, brings them all up to date.
    pub(crate) fn export_audit_log(&self, run: &RunId, changed: &BTreeSet<TaskIndex>) {
        if let Err(error) = self.export(run, changed) {
            tracing::warn!(%run, error = %error.0, "could not write the audit trail");
        }
    }

    /// Waits for the files of the steps that are already stored.
    pub(crate) fn await_exports(&self) {
        drop(self.exports_due.write());
    }

    fn export(&self, id: &RunId, changed: &BTreeSet<TaskIndex>) -> EngineResult<()> {
        let project = self.project_of(id)?;
        let mut exports = project.locks.audit_log.lock();
        let Some((trail, run)) = self.run(id, |run| Some((contract::trail(run)?, Run::clone(run))))? else {
            return Ok(());
        };
        // It is put back only after a whole export, so a failed one is followed by a fresh start.
        let mut exported = exports.remove(id).unwrap_or_default();
        project.language().scope(|| self.write_audit_log(&project, &run, &trail, &mut exported, changed))?;
        if !run.header.state.has_ended() {
            exports.insert(id.clone(), exported);
        }
        Ok(())
    }

    fn write_audit_log(
        &self,
        project: &ProjectContext,
        run: &Run,
        trail: &Trail,
        exported: &mut Exported,
        changed: &BTreeSet<TaskIndex>,
    ) -> EngineResult<()> {
        let root = project.root();
        let checkout = project.checkout()?;
        files::ignore_audit_log(&checkout)?;
        // A file that someone has committed would show as an edit.
        let committed = checkout.head()?.peel_to_tree()?;
        let write = |path: &str, text: &str| match committed.get_path(Path::new(path)) {
            Ok(_) => Ok(()),
            Err(_) => files::write(root, path, text),
        };

        let changed: BTreeSet<_> = changed.iter().map(|&at| run.tasks[at].id()).collect();
        for task in trail
            .tasks
            .iter()
            .filter(|task| (changed.is_empty() || changed.contains(&task.task)) && !task.rounds.is_empty())
        {
            let here = folder(task, is_archived(task));
            let other = root.join(folder(task, !is_archived(task)));
            if other.is_dir() && !root.join(&here).exists() {
                files::folder(root, &folder(task, !is_archived(task)))?;
                let above = files::folder(root, here.rsplit_once('/').unwrap_or_default().0)?;
                std::fs::rename(other, above.join(task.task.as_str()))?;
            }
            for (name, text) in documents::of(task) {
                write(&format!("{here}/{name}"), &text)?;
            }
            // Earlier rounds' logs are written already.
            for round in task.rounds.iter().rev().filter(|round| round.build.is_some()).take(2) {
                if let Some(log) = self.build_log(round) {
                    write(&format!("{here}/build-r{}.log", round.number), &log)?;
                }
            }
        }
        let path = format!(".agents/runs/{}/events.jsonl", session::id(&run.summary()));
        if committed.get_path(Path::new(&path)).is_err() {
            let events = self.events(run, trail, exported);
            files::extend(root, &path, &exported.events, &events)?;
            exported.events = events;
        }
        write(".agents/progress.md", &session::progress(trail))?;
        write(".agents/state.json", &format!("{:#}\n", session::state(run, trail)))
    }

    /// None while the builder has said nothing, and once its output has been cleared away.
    fn build_log(&self, round: &Round) -> Option<String> {
        let output = |job| self.output(job, LOG_BYTES).unwrap_or_default();
        let mut log = Some(output(round.build.as_ref()?)).filter(|log| !log.is_empty())? + "\n";
        for check in &round.checks {
            let verdict = check.outcome().to_string().to_lowercase();
            log += &format!("\n$ {} ({verdict})\n{}\n", check.command, output(&check.job));
        }
        log.extend(
            round.triage.iter().map(|triage| format!("\n{}\n", nodgate_core::triage::describe(triage))),
        );
        Some(log)
    }
}
