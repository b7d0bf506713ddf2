//! Real disks that can be filled: a test runs again in a mount namespace of its own, where a project's repository
//! and its data each have a small one.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::project::{DATA, REPO};
use crate::rerun::passed;

const ROOT: &str = "NODGATE_TEST_SMALL_DISKS";
const CASE: &str = "NODGATE_TEST_CASE";
pub const MEGABYTES: u64 = 64;

/// Settings under which work goes on until such a disk is nearly full.
pub const LIMITS: &str = "[limits]\nfree_megabytes = 4\n";

/// Runs `body` once for each case, on fresh disks, with the folder to make its project in.
pub fn on_small_disks(cases: impl Iterator<Item = u64>, body: impl FnOnce(&Path, u64)) {
    if let Some(root) = std::env::var_os(ROOT) {
        // Fresh disks number their files alike, and libgit2 takes two object folders of one number for the same.
        (0..10_000).for_each(|_| drop(tempfile::tempfile_in(Path::new(&root).join(DATA)).unwrap()));
        return body(root.as_ref(), std::env::var(CASE).unwrap().parse().unwrap());
    }
    for case in cases {
        let root = tempfile::tempdir().unwrap();
        let mut command = Command::new("bwrap");
        command.args(["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]);
        for disk in [REPO, DATA].map(|folder| root.path().join(folder)) {
            fs::create_dir_all(&disk).unwrap();
            command.args(["--size", &(MEGABYTES << 20).to_string(), "--tmpfs"]).arg(disk);
        }
        command.arg(std::env::current_exe().unwrap());
        command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
        assert_eq!(passed(command.env(ROOT, root.path()).env(CASE, case.to_string())), 1);
    }
}

/// Keeps a disk full until it is dropped.
pub struct Filler(PathBuf);

impl Filler {
    /// Leaves about `room` bytes on the disk that holds `folder`.
    pub fn new(folder: &Path, room: u64) -> Self {
        let path = folder.join("filler");
        let mut file = File::create(&path).unwrap();
        let block = vec![0; 1 << 20];
        assert!((0..=MEGABYTES).any(|_| file.write_all(&block).is_err()), "this is not a small disk");
        file.set_len(file.metadata().unwrap().len().saturating_sub(room)).unwrap();
        Self(path)
    }
}

impl Drop for Filler {
    fn drop(&mut self) {
        fs::remove_file(&self.0).unwrap();
    }
}
