//! What a plan used to hold: its archives and its committed versions.
//!
//! Nothing is opened until it is asked for, and the amount is bounded. What cannot be read shows nothing,
//! so a task that needs it waits.

use std::fs;
use std::iter::{once_with, successors};
use std::path::{Path, PathBuf};

use git2::{Oid, Repository};
use nodgate_core::plan;
use nodgate_protocol::{Plan, Result};

use super::load;

const MOST_COMMITS: usize = 2_000;
const MOST_TEXTS: usize = 200;
const MOST_BYTES: usize = 20 * 1024 * 1024;

/// Folders for archives, from the top of the repository. There may be an `archive` beside the plan too.
const ARCHIVES: [&str; 2] = [".claude/memory/archive", "docs/archive"];

/// Reads `text` as the plan at `file`, with the history of `branch`, or else of what is checked out.
pub fn read(file: &Path, text: &str, branch: Option<&str>) -> Result<Plan> {
    plan::read_with_past(text, archives(file), versions(file, branch))
}

/// The plan's committed version and its archives.
pub fn recorded_texts(file: &Path) -> impl Iterator<Item = String> {
    versions(file, None).take(1).chain(archives(file))
}

fn archives(file: &Path) -> impl Iterator<Item = String> {
    let paths = once_with(move || archive_paths(file)).flatten().flatten();
    bounded(paths.filter_map(|path| load(&path).ok()))
}

/// For `Plans.md`: `Plans.md` and `Plans-*.md` in a folder for archives, and `Plans-archive*.md` beside it.
fn archive_paths(file: &Path) -> Option<Vec<PathBuf>> {
    let file = dunce::canonicalize(file).ok()?;
    let own_folder = file.parent()?;
    let stem = file.file_stem()?.to_str()?.to_lowercase();
    let top = own_folder.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(own_folder);
    let named_after_plan = |folder: &Path, word: &str| {
        let is_archive = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let rest = name.strip_prefix(&stem).filter(|rest| rest.starts_with(['-', '_', '.']));
            rest.is_some_and(|rest| rest.ends_with(".md") && rest.contains(word))
        };
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).filter(is_archive).collect::<Vec<_>>()
    };
    let mut paths = named_after_plan(own_folder, "archive");
    for folder in ARCHIVES.map(|folder| top.join(folder)).into_iter().chain([own_folder.join("archive")]) {
        paths.extend(named_after_plan(&folder, ""));
    }
    // Names hold dates, so this puts the newest first.
    paths.sort_by(|one, other| other.cmp(one));
    paths.dedup();
    Some(paths)
}

/// Each different text that the file has had along the first parents, newest first.
fn versions(file: &Path, branch: Option<&str>) -> impl Iterator<Item = String> {
    bounded(once_with(move || history(file, branch)).flatten().flatten())
}

fn history(file: &Path, branch: Option<&str>) -> Option<impl Iterator<Item = String> + use<>> {
    let file = dunce::canonicalize(file).ok()?;
    let repo = Repository::discover(file.parent()?).ok()?;
    let path = file.strip_prefix(dunce::canonicalize(repo.workdir()?).ok()?).ok()?.to_owned();
    let named = branch.and_then(|branch| repo.refname_to_id(&format!("refs/heads/{branch}")).ok());
    let tip = named.or_else(|| repo.refname_to_id("HEAD").ok())?;
    let mut blobs: Vec<Oid> = successors(repo.find_commit(tip).ok(), |commit| commit.parent(0).ok())
        .take(MOST_COMMITS)
        .filter_map(|commit| Some(commit.tree().ok()?.get_path(&path).ok()?.id()))
        .collect();
    blobs.dedup();
    // A partial clone lacks old files. An older version must not speak for one that is not there.
    Some(blobs.into_iter().map_while(move |blob| {
        repo.find_blob(blob).ok().map(|blob| String::from_utf8_lossy(blob.content()).into_owned())
    }))
}

fn bounded(texts: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    texts.take(MOST_TEXTS).scan(0, |bytes, text| {
        *bytes += text.len();
        (*bytes <= MOST_BYTES).then_some(text)
    })
}
