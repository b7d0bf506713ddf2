//! Replacing a file in one step.

use std::io::{self, Write};
use std::path::Path;

use crate::platform;

#[derive(PartialEq)]
pub enum Kind {
    /// With the permissions of any other new file.
    Ordinary,
    /// For its owner alone.
    Private,
    /// Private, and on the disk before it takes the place of the old one.
    Durable,
}

/// Replaces any file in one step. One that was there keeps its permissions.
pub fn replace(path: &Path, content: &[u8], kind: Kind) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    if let Some(mode) = platform::creation_mode().filter(|_| kind == Kind::Ordinary) {
        builder.permissions(mode);
    }
    let mut draft = builder.prefix(".nodgate-").tempfile_in(folder)?;
    draft.write_all(content)?;
    if let Some(earlier) = path.symlink_metadata().ok().filter(|earlier| earlier.is_file()) {
        draft.as_file().set_permissions(earlier.permissions())?;
    }
    if kind == Kind::Durable {
        draft.as_file().sync_all()?;
    }
    platform::replace(draft, path)
}
