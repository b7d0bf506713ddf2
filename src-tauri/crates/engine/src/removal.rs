//! Removing files and folders that an agent or a tool has written. Nothing here follows a link.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use crate::platform;

/// Clears the place for a new file at `path` below `root`. A link on the way is removed, and never followed.
pub fn make_way(root: &Path, path: &str) -> io::Result<PathBuf> {
    for folder in path.match_indices('/').map(|(at, _)| root.join(&path[..at])) {
        if !folder.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            remove(&folder)?;
            fs::create_dir(&folder)?;
        }
    }
    let place = root.join(path);
    remove(&place).map(|()| place)
}

/// Removes whatever is at `path`, if anything is.
pub fn remove(path: &Path) -> io::Result<()> {
    let found = match path.symlink_metadata() {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
        found => found?,
    };
    let remove = || if found.is_dir() { fs::remove_dir_all(path) } else { platform::remove_link(path) };
    remove().or_else(|_| unlock(path, &found).and_then(|()| remove()))
}

/// Some tools, such as Go, make their caches read-only.
fn unlock(path: &Path, found: &Metadata) -> io::Result<()> {
    if !found.is_symlink() {
        platform::make_removable(path, found)?;
    }
    for entry in found.is_dir().then(|| fs::read_dir(path)).transpose()?.into_iter().flatten() {
        let entry = entry?;
        unlock(&entry.path(), &entry.metadata()?)?;
    }
    Ok(())
}
