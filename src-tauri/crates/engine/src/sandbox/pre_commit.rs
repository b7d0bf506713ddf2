//! The hook repositories that the pre-commit framework has already fetched and set up for the person.
//!
//! Its cache also holds edits that it stashed in other projects, so a job is shown only the repositories
//! that its own project names, read-only. The job's home gets an index of those, to which it can add others.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};

use super::{Host, home_files};

const SETTINGS: &str = ".pre-commit-config.yaml";
const CACHE: &str = ".cache/pre-commit";
const INDEX: &str = "db.db";
const LONGEST_SETTINGS: u64 = 256 << 10;

pub(super) struct Repository {
    /// Its address, and after a colon any additional dependencies.
    name: String,
    revision: String,
    pub folder: PathBuf,
}

/// The cached repositories that the project in `workspace` names.
pub(super) fn cached(host: &Host, workspace: &Path) -> Vec<Repository> {
    let Some(settings) = read_settings(&workspace.join(SETTINGS)) else { return Vec::new() };
    let Some(cache) = host.path_in("PRE_COMMIT_HOME").or_else(|| host.in_usual_place(CACHE)) else {
        return Vec::new();
    };
    let addresses: Vec<_> = (settings.lines())
        .filter_map(|line| line.trim_start_matches([' ', '-']).strip_prefix("repo:"))
        .filter_map(|address| address.split(" #").next())
        .map(|address| address.trim().trim_matches(['"', '\'']))
        .collect();
    let is_named = |name: &str| {
        let rests = addresses.iter().filter_map(|address| name.strip_prefix(address));
        rests.into_iter().any(|rest| rest.is_empty() || rest.starts_with(':'))
    };
    let mut repositories = read_index(&cache.join(INDEX)).unwrap_or_default();
    repositories.retain(|repository| is_named(&repository.name) && repository.folder.is_dir());
    repositories
}

/// Leaves an index that is there already, which an earlier job may have added to.
pub(super) fn write_index(
    home: &Path,
    repositories: &[Repository],
) -> Result<(), Box<dyn std::error::Error>> {
    let place = Path::new(CACHE).join(INDEX);
    if repositories.is_empty() || fs::symlink_metadata(home.join(&place)).is_ok() {
        return Ok(());
    }
    // Made elsewhere, since SQLite would open whatever an earlier job left under its journal's name.
    let draft = tempfile::NamedTempFile::new()?;
    let index = Connection::open(draft.path())?;
    index.execute_batch(
        "PRAGMA synchronous = OFF;
         CREATE TABLE repos (repo TEXT NOT NULL, ref TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (repo, ref));
         CREATE TABLE configs (path TEXT NOT NULL, PRIMARY KEY (path));",
    )?;
    for Repository { name, revision, folder } in repositories {
        index.execute("INSERT INTO repos VALUES (?, ?, ?)", (name, revision, folder.to_string_lossy()))?;
    }
    Ok(home_files::write(home, &place, &fs::read(draft.path())?)?)
}

/// An agent can have put a link or a pipe in its place.
fn read_settings(file: &Path) -> Option<String> {
    fs::symlink_metadata(file).ok().filter(fs::Metadata::is_file)?;
    let mut settings = String::new();
    File::open(file).ok()?.take(LONGEST_SETTINGS).read_to_string(&mut settings).ok()?;
    Some(settings)
}

fn read_index(file: &Path) -> rusqlite::Result<Vec<Repository>> {
    let index = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut query = index.prepare("SELECT repo, ref, path FROM repos")?;
    let rows = query.query_map([], |row| {
        Ok(Repository { name: row.get(0)?, revision: row.get(1)?, folder: row.get::<_, String>(2)?.into() })
    })?;
    rows.collect()
}
