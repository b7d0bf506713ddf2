//! Access lists, junctions and files that others hold open.
//!
//! The standard library takes paths of any length, and calls a junction a link. Whatever goes round it is
//! given a canonical path, which has the prefix that lifts the limit of 260 characters.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::windows::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, symlink_file};
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::{NamedTempFile, TempPath};
use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_HIDDEN, FILE_ATTRIBUTE_SYSTEM, FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES,
};

use super::calls;
use crate::platform::{FILE, Identity, LINK, PROGRAM};

/// Virus scanners and indexers open each new file for a moment, and let nobody move it meanwhile.
const PATIENCE: Duration = Duration::from_secs(2);

/// What is made in it later inherits its access list.
pub fn create_private(folder: &Path) -> io::Result<()> {
    let folder = std::path::absolute(folder)?;
    let (Some(parent), Some(name), false) = (folder.parent(), folder.file_name(), folder.is_dir()) else {
        return fs::create_dir_all(folder);
    };
    create_private(parent)?;
    calls::create_folder(&parent.canonicalize()?.join(name), &calls::owner_only("OICI")?)
        .or_else(|cause| if folder.is_dir() { Ok(()) } else { Err(cause) })
}

/// A new file inherits its folder's access list.
pub fn creation_mode() -> Option<Permissions> {
    None
}

/// As in git, a link is a file that names its target: a real one takes a privilege that few accounts have.
pub fn create_entry(file: &Path, _mode: i32, content: &[u8]) -> io::Result<()> {
    File::create_new(file)?.write_all(content)
}

/// Attributes that stand for a mode which no tree records. They stay with a file when it is copied.
const MARKS: [(i32, u32); 2] =
    [(PROGRAM, FILE_ATTRIBUTE_SYSTEM | FILE_ATTRIBUTE_HIDDEN), (LINK, FILE_ATTRIBUTE_SYSTEM)];

/// For what a runner has made, such as the links and programs that set-up installs.
pub fn create_marked_entry(file: &Path, mode: i32, content: &[u8]) -> io::Result<()> {
    let mark = MARKS.iter().find(|(own, _)| *own == mode).map_or(0, |(_, mark)| *mark);
    File::options().write(true).create_new(true).attributes(mark).open(file)?.write_all(content)
}

/// Files carry no such mode, so a mark or else the recorded one stands. Real links and junctions have none.
pub fn entry_mode(found: &Metadata, recorded: Option<i32>) -> Option<i32> {
    let marked =
        MARKS.iter().find(|(_, mark)| found.file_attributes() & mark == *mark).map(|(mode, _)| *mode);
    found
        .is_file()
        .then_some(marked.or(recorded).filter(|mode| matches!(*mode, PROGRAM | LINK)).unwrap_or(FILE))
}

pub fn link_target(link: &Path) -> io::Result<Vec<u8>> {
    fs::read(link)
}

/// A hard link takes no privilege, but cannot reach another drive.
pub fn link_file(source: &Path, link: &Path) -> io::Result<()> {
    match fs::hard_link(source, link) {
        Err(cause) if cause.kind() == ErrorKind::CrossesDevices => symlink_file(source, link),
        linked => linked,
    }
}

/// Package managers link folders with junctions, which take no privilege.
pub fn copy_link(link: &Path, copy: &Path) -> io::Result<()> {
    let target = fs::read_link(link)?;
    if link.symlink_metadata()?.file_type().is_symlink_dir() {
        junction::create(copy.parent().unwrap_or(copy).join(target), copy)
    } else {
        symlink_file(target, copy)
    }
}

pub fn remove_link(path: &Path) -> io::Result<()> {
    let leads_to_folder = path.symlink_metadata()?.file_type().is_symlink_dir();
    patiently(|| if leads_to_folder { fs::remove_dir(path) } else { fs::remove_file(path) })
}

pub fn make_removable(path: &Path, found: &Metadata) -> io::Result<()> {
    let mut permissions = found.permissions();
    #[expect(clippy::permissions_set_readonly_false, reason = "it opens a file to others only on Unix")]
    permissions.set_readonly(false);
    fs::set_permissions(path, permissions)
}

/// The draft's own `persist` refuses long paths, and a target that anyone has open.
pub fn replace(draft: NamedTempFile, target: &Path) -> io::Result<()> {
    // Closed first, since a lock on it would keep readers out of the target.
    let draft = draft.into_temp_path();
    let kept = TempPath::try_from_path(draft.canonicalize()?)?.keep()?;
    patiently(|| fs::rename(&kept, target))
}

pub fn identity(file: &Path, _found: &Metadata) -> Option<Identity> {
    let mut options = File::options();
    let file = options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(file);
    let file = file.ok()?;
    let changed = calls::change_time(&file).ok().filter(|&time| time != 0)?;
    Some(Identity { number: winapi_util::file::information(&file).ok()?.file_index(), changed: (changed, 0) })
}

fn patiently(mut attempt: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    let began = Instant::now();
    loop {
        let result = attempt();
        let code = result.as_ref().err().and_then(io::Error::raw_os_error).map(i32::cast_unsigned);
        if !matches!(code, Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION)) || began.elapsed() > PATIENCE
        {
            return result;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Its metadata shows neither its access list nor its other names.
pub fn is_reusable(_found: &Metadata) -> bool {
    false
}

pub fn anonymous_file() -> io::Result<fs::File> {
    tempfile::tempfile()
}
