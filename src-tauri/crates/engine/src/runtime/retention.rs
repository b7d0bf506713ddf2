//! Freeing old workspaces, logs and events.

use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use nodgate_protocol::RunId;

use super::Engine;
use crate::error::EngineResult;
use crate::removal;
use crate::store::{background_jobs, events, runs};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

const WORKSPACES_KEPT: Duration = DAY.saturating_mul(14);

const LOGS_KEPT: Duration = DAY.saturating_mul(30);

/// In each, a name starts with the id of its run or background job.
pub const LOG_FOLDERS: [&str; 4] = ["jobs", "conversations", "workloads", crate::pictures::FOLDER];

impl Engine {
    /// The logs of runs that ended `age` ago or earlier, with no decision left open.
    pub(crate) fn spent_logs(&self, age: Duration) -> EngineResult<Vec<PathBuf>> {
        let before = crate::now() - age.as_millis() as i64;
        let mut settled = self.db(|db| runs::settled_before(db, before))?;
        settled.extend(self.db(|db| background_jobs::settled_before::<RunId>(db, before))?);
        let folders = LOG_FOLDERS.iter().flat_map(|folder| self.home.private().join(folder).read_dir());
        let spent = folders.flatten().flatten().filter(|entry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            name.split('-').next().is_some_and(|run| settled.contains(&run.into()))
                && !self.is_running(&name.into())
        });
        Ok(spent.map(|entry| entry.path()).collect())
    }

    pub(crate) fn free(&self, workspaces: Duration, logs: Duration) -> EngineResult<()> {
        self.resources
            .pools
            .unused(workspaces)
            .iter()
            .try_for_each(|slot| self.resources.pools.empty(slot).map(drop))?;
        Ok(self.spent_logs(logs)?.iter().try_for_each(|log| removal::remove(log))?)
    }

    /// In the background, keeps the workspaces within their size, and frees what is old at most once a day.
    pub(crate) fn apply_retention(&self) {
        static DUE: AtomicI64 = AtomicI64::new(0);
        let now = crate::now();
        let engine = self.clone();
        let next = |due| (due <= now).then_some(now + DAY.as_millis() as i64);
        let is_due = DUE.fetch_update(Ordering::Relaxed, Ordering::Relaxed, next).is_ok();
        std::thread::spawn(move || {
            let free_old = || engine.db(events::prune).and(engine.free(WORKSPACES_KEPT, LOGS_KEPT));
            let limits =
                crate::projects::user_config(&engine.home).map(|config| config.limits).unwrap_or_default();
            let shrunk =
                engine.resources.pools.shrink_to(limits.workspaces_megabytes.saturating_mul(1 << 20));
            if let Err(error) = shrunk.and(if is_due { free_old() } else { Ok(()) }) {
                tracing::warn!(error = %error.0, "could not free old events, workspaces and logs");
            }
        });
    }
}
