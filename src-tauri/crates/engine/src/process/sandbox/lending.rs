//! Lending a process one file of the person's, an agent's sign-in, without the folder that it lies in.

use std::io;
use std::path::{Path, PathBuf};

use super::home_files;
use crate::platform;

/// It is mounted or linked into the process's home, so it is the same file and never a copy.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Lent {
    pub source: PathBuf,
    /// Relative to the process's home.
    pub at: PathBuf,
}

impl Lent {
    /// Clears its place in a home. An earlier job could write there, so a link that it left on the way is
    /// removed and never followed.
    pub(super) fn create_mount_point(&self, home: &Path) -> io::Result<PathBuf> {
        home_files::create_mount_point(home, &self.at)
    }

    pub fn link_into(&self, home: &Path) -> io::Result<()> {
        platform::link_file(&self.source, &self.create_mount_point(home)?)
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_link_left_by_an_earlier_job_is_not_followed() {
        let home = tempfile::tempdir().unwrap();
        let real = tempfile::tempdir().unwrap();
        let lent = Lent { source: real.path().join("auth.json"), at: ".agent/auth.json".into() };
        fs::write(&lent.source, "signed in").unwrap();
        std::os::unix::fs::symlink(&real, home.path().join(".agent")).unwrap();
        lent.link_into(home.path()).unwrap();
        assert!(!lent.source.is_symlink());
        assert_eq!(fs::read_to_string(home.path().join(&lent.at)).unwrap(), "signed in");
    }
}
