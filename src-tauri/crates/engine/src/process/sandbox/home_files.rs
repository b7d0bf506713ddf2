//! The settings files that a process finds in its home.
//!
//! Earlier processes could write there, so a link on the way to a file is removed and never followed. A record of
//! what was placed spares the next job the work, and keeps the changes that set-up made to those files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use crate::platform::{self, create_private};

/// A digest on its first line, and then the places of the files.
const RECORD: &str = ".nodgate-settings";
const LONGEST_RECORD: u64 = 64 << 10;
/// In place of the digest, while some files are links that end with their job.
const LINKED: &str = "linked";

pub(super) struct HomeFiles {
    /// By their place in the home.
    files: BTreeMap<PathBuf, String>,
    digest: String,
}

impl FromIterator<(PathBuf, String)> for HomeFiles {
    fn from_iter<Files: IntoIterator<Item = (PathBuf, String)>>(files: Files) -> Self {
        let files: BTreeMap<_, _> = files.into_iter().collect();
        let mut hasher = DefaultHasher::new();
        files.hash(&mut hasher);
        Self { files, digest: format!("{:016x}", hasher.finish()) }
    }
}

impl Hash for HomeFiles {
    fn hash<State: Hasher>(&self, state: &mut State) {
        self.digest.hash(state);
    }
}

impl HomeFiles {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Does nothing if these very files were placed there last.
    pub fn place(&self, home: &Path) -> io::Result<()> {
        let record = read_record(home)?;
        let mut lines = record.lines();
        if lines.next().map_or(self.is_empty(), |digest| digest == self.digest) {
            return Ok(());
        }
        let stays_inside =
            |place: &&Path| place.components().all(|part| matches!(part, Component::Normal(_)));
        for earlier in lines.filter(|line| !line.is_empty()).map(Path::new).filter(stays_inside) {
            create_mount_point(home, earlier)?;
        }
        for (place, content) in &self.files {
            write_in_home(home, place, content.as_bytes())?;
        }
        write_record(home, &self.digest, self.files.keys())
    }

    /// Puts links in the home to files that are written in `outside`, so that their content ends with that folder.
    pub fn link(&self, home: &Path, outside: &Path, files: &[(&PathBuf, &String)]) -> io::Result<()> {
        write_record(home, LINKED, self.files.keys().chain(files.iter().map(|(place, _)| *place)))?;
        for (place, content) in files {
            write_in_home(outside, place, content.as_bytes())?;
            platform::link_file(&outside.join(place), &create_mount_point(home, place)?)?;
        }
        Ok(())
    }
}

/// Removes a file or a folder from a home, or the first link on the way to it.
pub(crate) fn remove_from_home(home: &Path, place: &str) -> io::Result<()> {
    if fs::symlink_metadata(home.join(place)).is_err() {
        return Ok(());
    }
    let left = create_mount_point(home, place.as_ref())?;
    if left.is_dir() { fs::remove_dir_all(left) } else { Ok(()) }
}

/// Puts a file into a home, in place of whatever is there.
pub(crate) fn write_in_home(home: &Path, place: &Path, content: &[u8]) -> io::Result<()> {
    let file = create_mount_point(home, place)?;
    if file.is_dir() {
        fs::remove_dir_all(&file)?;
    }
    File::create_new(file)?.write_all(content)
}

/// Clears a place in a home, and makes the folders above it. Only a folder is left standing there.
pub(crate) fn create_mount_point(home: &Path, place: &Path) -> io::Result<PathBuf> {
    let mut path = home.to_owned();
    for name in place {
        create_private(&path)?;
        path.push(name);
        if fs::symlink_metadata(&path).is_ok_and(|found| !found.is_dir()) {
            platform::remove_link(&path)?;
        }
    }
    Ok(path)
}

fn read_record(home: &Path) -> io::Result<String> {
    let file = home.join(RECORD);
    let mut bytes = Vec::new();
    if fs::symlink_metadata(&file).is_ok_and(|found| found.is_file()) {
        File::open(file)?.take(LONGEST_RECORD).read_to_end(&mut bytes)?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn write_record<'a>(home: &Path, digest: &str, places: impl Iterator<Item = &'a PathBuf>) -> io::Result<()> {
    let places: String = places.map(|place| format!("{}\n", place.display())).collect();
    write_in_home(home, RECORD.as_ref(), format!("{digest}\n{places}").as_bytes())
}
