//! Modes, links and inodes.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::platform::{FILE, Identity, LINK, PROGRAM};

/// Creates a folder and its parents for the owner alone.
pub fn create_private(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new().mode(0o700).recursive(true).create(folder)
}

/// What a new file is created with, so that the person's umask decides who may read it.
pub fn creation_mode() -> Option<Permissions> {
    Some(Permissions::from_mode(0o666))
}

/// Creates the file or link that a tree's entry with this mode stands for. Nothing may be at `file`.
pub fn create_entry(file: &Path, mode: i32, content: &[u8]) -> io::Result<()> {
    if mode == LINK {
        return symlink(OsStr::from_bytes(content), file);
    }
    let mode = if mode == PROGRAM { 0o755 } else { 0o644 };
    File::options().mode(mode).write(true).create_new(true).open(file)?.write_all(content)
}

pub use create_entry as create_marked_entry;

/// The mode that git would record. Folders, pipes and sockets have none.
pub fn entry_mode(found: &Metadata, _recorded: Option<i32>) -> Option<i32> {
    if found.is_symlink() {
        return Some(LINK);
    }
    found.is_file().then_some(if found.mode() & 0o100 == 0 { FILE } else { PROGRAM })
}

/// The content of a link that [`create_entry`] made.
pub fn link_target(link: &Path) -> io::Result<Vec<u8>> {
    Ok(fs::read_link(link)?.into_os_string().into_encoded_bytes())
}

/// Makes `link` another name for the file `source`.
pub fn link_file(source: &Path, link: &Path) -> io::Result<()> {
    symlink(source, link)
}

/// Makes `copy` a link that says what `link` does.
pub fn copy_link(link: &Path, copy: &Path) -> io::Result<()> {
    symlink(fs::read_link(link)?, copy)
}

/// Removes a file, or a link of any kind without touching what it leads to.
pub fn remove_link(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
}

/// Lifts what keeps this one entry, which is no link, from being removed or emptied.
pub fn make_removable(path: &Path, found: &Metadata) -> io::Result<()> {
    if found.is_dir() { fs::set_permissions(path, Permissions::from_mode(0o700)) } else { Ok(()) }
}

/// Puts `draft` in the place of `target` in one step, even while others are reading that.
pub fn replace(draft: NamedTempFile, target: &Path) -> io::Result<()> {
    Ok(draft.persist(target).map(drop)?)
}

/// `found` is the file's own metadata. `None` where the file system cannot tell.
pub fn identity(_file: &Path, found: &Metadata) -> Option<Identity> {
    Some(Identity { number: found.ino(), changed: (found.ctime(), found.ctime_nsec()) })
}

/// Whether its owner can do with a file or folder what they could with a new one, and change nothing else by that.
pub fn is_reusable(found: &Metadata) -> bool {
    let owners_mode = found.mode() & 0o7700;
    if found.is_dir() { owners_mode == 0o700 } else { owners_mode == 0o600 && found.nlink() == 1 }
}

/// A file with no name, for a program's input or output. On Linux it takes no room on any disk.
pub fn anonymous_file() -> io::Result<fs::File> {
    #[cfg(target_os = "linux")]
    if let Ok(file) = rustix::fs::memfd_create("nodgate", rustix::fs::MemfdFlags::CLOEXEC) {
        return Ok(file.into());
    }
    tempfile::tempfile()
}
