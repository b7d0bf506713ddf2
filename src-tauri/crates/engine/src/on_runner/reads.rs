//! Which of a workspace's paths a set-up command used, told by their access times as `workspace::inputs` does it on the
//! person's computer.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use filetime::FileTime;

use crate::platform::{Identity, identity};

pub(super) struct Reads {
    root: PathBuf,
    watched: Vec<(PathBuf, Option<Identity>)>,
}

fn was_read(found: &Metadata) -> bool {
    FileTime::from_last_access_time(found) != FileTime::zero()
}

fn mark_unread(path: &Path) -> Option<Metadata> {
    let modified = FileTime::from_last_modification_time(&path.symlink_metadata().ok()?);
    filetime::set_symlink_file_times(path, FileTime::zero(), modified).ok()?;
    path.symlink_metadata().ok()
}

impl Reads {
    /// Call it last thing before the command starts. `None` if this file system keeps no access times.
    pub fn watch(root: &Path) -> Option<Self> {
        let witness = tempfile::NamedTempFile::new_in(root).ok()?;
        fs::write(&witness, "witness").ok()?;
        mark_unread(witness.path())?;
        fs::read(&witness).ok()?;
        witness.path().metadata().ok().filter(was_read)?;
        drop(witness);
        // All are listed first, since listing a folder is a read.
        let paths: Result<Vec<_>, _> =
            ignore::WalkBuilder::new(root).standard_filters(false).build().collect();
        let watch = |path: PathBuf| mark_unread(&path).map(|found| (path.clone(), identity(&path, &found)));
        let watched = paths.ok()?.into_iter().map(|entry| watch(entry.into_path())).collect::<Option<_>>()?;
        Some(Self { root: root.into(), watched })
    }

    /// A file that was changed or removed counts too.
    pub fn used(self) -> BTreeSet<String> {
        let was_used = |(path, before): &&(PathBuf, Option<Identity>)| {
            let found = path.symlink_metadata().ok();
            found.is_none_or(|found| {
                was_read(&found) || (!found.is_dir() && identity(path, &found) != *before)
            })
        };
        let relative =
            |(path, _): &(PathBuf, _)| Some(path.strip_prefix(&self.root).ok()?.to_str()?.to_owned());
        self.watched.iter().filter(was_used).filter_map(relative).collect()
    }
}
