//! `disk/*`: what Nodgate's data takes up, and giving it back.
//!
//! Only what can be made again is ever freed: workspaces that no job holds, and the logs of runs that are
//! over. Unlanded work is in the projects' object stores and the database, which are never touched.

use std::time::Duration;

use nodgate_protocol::methods::{DiskFree, DiskRead, Handle};
use nodgate_protocol::{DiskUse, Result};

use crate::runtime::Engine;
use crate::runtime::retention::LOG_FOLDERS;
use crate::workspace::{self, Tally};

impl Handle<DiskRead> for Engine {
    fn handle(&self, _: DiskRead) -> Result<DiskUse> {
        let mut freeable = self.resources.pools.unused(Duration::ZERO);
        freeable.extend(self.spent_logs(Duration::ZERO)?);
        let mut tally = Tally::default();
        let freeable = freeable.iter().map(|path| tally.add(path)).sum();
        let mut used = DiskUse { workspaces: 0, logs: 0, records: 0, freeable };
        for entry in self.home.private().read_dir().into_iter().flatten().flatten() {
            *match entry.file_name().to_str() {
                Some(workspace::FOLDER) => &mut used.workspaces,
                Some(name) if LOG_FOLDERS.contains(&name) => &mut used.logs,
                _ => &mut used.records,
            } += Tally::default().add(&entry.path());
        }
        Ok(used)
    }
}

impl Handle<DiskFree> for Engine {
    fn handle(&self, _: DiskFree) -> Result<DiskUse> {
        self.free(Duration::ZERO, Duration::ZERO)?;
        self.handle(DiskRead {})
    }
}
