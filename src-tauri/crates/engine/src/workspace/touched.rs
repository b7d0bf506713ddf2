//! Which folders of a workspace have been touched, so that only those need a look.
//!
//! Linux queues an event before the call that caused it returns, so once a job's processes are gone, an
//! empty queue means that nothing more is coming. Whenever that cannot be shown, everything counts as
//! touched: on other systems, after an overflow, and where the watches ran out.

use std::collections::BTreeSet;
use std::ops::Bound;

use nodgate_core::paths::within;

#[cfg(not(target_os = "linux"))]
pub use self::blind::FolderWatch;
#[cfg(target_os = "linux")]
pub use super::inotify::FolderWatch;

/// Paths are relative to the workspace, whose own is "".
#[derive(Default)]
pub struct Touched {
    /// Something directly in them changed.
    pub folders: BTreeSet<String>,
    /// Anything below them may have.
    pub trees: BTreeSet<String>,
}

/// The paths that lie below `folder`.
pub fn below<'a>(paths: &'a BTreeSet<String>, folder: &str) -> impl Iterator<Item = &'a String> {
    // "0" follows "/".
    let from = format!("{folder}/");
    let to = format!("{folder}0");
    paths.range::<String, _>((Bound::Included(from), Bound::Excluded(to)))
}

impl Touched {
    pub fn everything() -> Self {
        Self { trees: [String::new()].into(), ..Self::default() }
    }

    pub fn is_everything(&self) -> bool {
        self.trees.contains("")
    }

    /// Whether anything in or below a folder, other than the top one, may have changed.
    pub fn reaches(&self, folder: &str) -> bool {
        let holds =
            |paths: &BTreeSet<String>| paths.contains(folder) || below(paths, folder).next().is_some();
        self.is_everything()
            || holds(&self.folders)
            || holds(&self.trees)
            || self.trees.iter().any(|tree| within(folder, tree))
    }
}

#[cfg(not(target_os = "linux"))]
mod blind {
    use std::path::Path;

    #[derive(Default)]
    pub struct FolderWatch(());

    impl FolderWatch {
        pub fn add(&self, _folder: &Path, _path: &str) {}

        pub fn take(&self, _root: &Path) -> super::Touched {
            super::Touched::everything()
        }
    }
}
