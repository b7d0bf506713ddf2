//! The mark that an overlay leaves on a folder which was made anew, so that no layer shows through it.

use std::io;
use std::path::Path;

use rustix::fs::{XattrFlags, lgetxattr, lremovexattr, lsetxattr};
use rustix::io::Errno;

const OPAQUE: &str = "user.overlay.opaque";

pub(crate) fn is_opaque(folder: &Path) -> bool {
    let mut value = [0];
    lgetxattr(folder, OPAQUE, &mut value).is_ok() && value == *b"y"
}

pub(crate) fn make_transparent(folder: &Path) -> io::Result<()> {
    match lremovexattr(folder, OPAQUE) {
        Ok(()) | Err(Errno::NODATA | Errno::NOENT) => Ok(()),
        Err(cause) => Err(cause.into()),
    }
}

/// Fails on a disk that cannot keep the mark.
pub(crate) fn make_opaque(folder: &Path) -> io::Result<()> {
    Ok(lsetxattr(folder, OPAQUE, b"y", XattrFlags::empty())?)
}
