//! The files by which a background job says that it has succeeded or failed. One that was there before the start
//! counts only once it has been written again.

use std::path::{Path, PathBuf};

use nodgate_core::background::Stamp;
use serde::{Deserialize, Serialize};

use crate::platform;

#[derive(Serialize, Deserialize)]
pub(crate) struct Markers {
    /// Each file, whether it means success, and how it was at the start.
    files: Vec<(PathBuf, bool, Option<Stamp>)>,
}

impl Markers {
    /// Made before the background job starts.
    pub fn new(success: Option<&str>, failure: Option<&str>) -> Self {
        // Failure comes first, so that it is never hidden by success.
        let files = [(failure, false), (success, true)].into_iter();
        let marker =
            |(file, success): (Option<&str>, bool)| Some((file?.into(), success, stamp(file?.as_ref())));
        Self { files: files.filter_map(marker).collect() }
    }

    pub(super) fn verdict(&self) -> Option<bool> {
        let written = |(file, _, before): &&(PathBuf, bool, Option<Stamp>)| {
            stamp(file).is_some_and(|now| Some(now) != *before)
        };
        self.files.iter().find(written).map(|marker| marker.1)
    }
}

pub(crate) fn stamp(file: &Path) -> Option<Stamp> {
    let metadata = file.metadata().ok()?;
    let nanoseconds = |time: std::io::Result<std::time::SystemTime>| {
        time.ok()
            .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok())
            .unwrap_or_default()
            .as_nanos()
    };
    let number = platform::identity(file, &metadata).map_or(0, |identity| identity.number);
    Some(Stamp {
        // A new file is often given the number of one that was just deleted.
        file: format!("{number}-{}", nanoseconds(metadata.created())),
        end: metadata.len(),
        modified: nanoseconds(metadata.modified()) as u64,
    })
}
