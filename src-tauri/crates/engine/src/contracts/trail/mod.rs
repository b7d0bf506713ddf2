//! The audit trail under `.agents/`, in harness-orchestrator's layout. It is an export of the database and is
//! never read back, so a torn or edited file harms nothing.

mod events;
mod session;

use std::collections::BTreeSet;
use std::path::Path;

use nodgate_core::contract::{self, documents};
use nodgate_core::run::Run;
use nodgate_protocol::*;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use self::events::Exits;
use super::files;
use crate::Engine;
use crate::fault::Fallible;
use crate::projects::Site;

const LOG_BYTES: usize = 256 << 10;

/// Held from the reading of a run to its last file, so that an older state never overwrites a newer one.
static EXPORTING: Mutex<Exits> = Mutex::new(Exits::new());

static DUE: RwLock<()> = RwLock::new(());

/// Held from a step until its export, so that whoever has heard of the step can wait for the files.
pub fn trail_due() -> RwLockReadGuard<'static, ()> {
    // It is taken under the ledger's lock, which an export needs, so it must not queue behind a waiter.
    DUE.read_recursive()
}

pub fn await_exports() {
    drop(DUE.write());
}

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
    /// `changed` are the positions of the tasks that the last step changed. A step that changed none, as
    /// after a restart, brings them all up to date.
    pub(crate) fn export_trail(&self, run: &RunId, changed: &BTreeSet<usize>) {
        if let Err(fault) = self.export(run, changed) {
            tracing::warn!(%run, error = %fault.0, "could not write the audit trail");
        }
    }

    fn export(&self, id: &RunId, changed: &BTreeSet<usize>) -> Fallible<()> {
        let mut exits = EXPORTING.lock();
        let Some((trail, run)) = self.run(id, |run| Some((run.trail()?, Run::clone(run))))? else {
            return Ok(());
        };
        let site = self.site(&run.head.origin.project)?;
        let events = self.events(&run, &trail, &mut exits);
        if run.head.state.has_ended() {
            exits.clear();
        }
        site.language().scope(|| self.write_trail(&site, &run, (&trail, &events), changed))
    }

    fn write_trail(
        &self,
        site: &Site,
        run: &Run,
        (trail, events): (&Trail, &str),
        changed: &BTreeSet<usize>,
    ) -> Fallible<()> {
        let (root, checkout) = (site.root(), site.checkout()?);
        files::ignore_trail(&checkout)?;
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
            let (here, other) =
                (folder(task, is_archived(task)), root.join(folder(task, !is_archived(task))));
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
        write(&format!(".agents/runs/{}/events.jsonl", session::id(&run.summary())), events)?;
        write(".agents/progress.md", &session::progress(trail))?;
        write(".agents/state.json", &format!("{:#}\n", session::state(run, trail)))
    }

    /// None while the builder has said nothing, and once its output has been cleared away.
    fn build_log(&self, round: &Round) -> Option<String> {
        let output = |job| self.output(job, LOG_BYTES).unwrap_or_default();
        let mut log = Some(output(round.build.as_ref()?)).filter(|log| !log.is_empty())? + "\n";
        for check in &round.checks {
            let verdict = check.outcome().to_lowercase();
            log += &format!("\n$ {} ({verdict})\n{}\n", check.command, output(&check.job));
        }
        log.extend(round.triage.iter().map(|triage| format!("\n{}\n", contract::triage::describe(triage))));
        Some(log)
    }
}
