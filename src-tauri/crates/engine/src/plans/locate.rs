//! Which file is the plan. Every answer is inside the repository, links included.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use nodgate_protocol::{Context, Error, ErrorCode, PlanListing, Result, t, text};
use serde::Deserialize;

use super::load;

pub const MANIFEST: &str = "plans/manifest.json";
pub const DEFAULT_PLAN: &str = "Plans.md";
const ACTIVE: &str = ".claude/state/active-plan.json";

/// Names that plans usually have, the likeliest first. Letter case is ignored.
const NAMES: [&str; 5] = ["plans.md", "plan.md", "tasks.md", "task-list.md", "todo.md"];

/// Folders that hold one folder per feature, each with its `tasks.md`. OpenSpec's archived changes lie
/// a level deeper, and so are not found.
const SPECS: [&str; 3] = ["specs", ".kiro/specs", "openspec/changes"];

#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    plans: BTreeMap<String, Listed>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Listed {
    Path(String),
    Described { path: String },
}

/// The plan's path from the top of the repository, with `/` between folders. `plan` is a path, else a
/// name in the manifest; without it, the project's own plan is meant.
pub fn locate(repo: &Path, plan: Option<&str>) -> Result<String> {
    if let Some(path) = plan.filter(|path| repo.join(path).is_file()) {
        return inside(repo, Path::new(path));
    }
    let named = manifest(repo)?;
    let name = plan.map(str::to_owned).or_else(|| active(repo).filter(|name| named.contains_key(name)));
    if let Some(path) = named.get(name.as_deref().unwrap_or("default")) {
        return inside(repo, Path::new(path));
    }
    if let Some(name) = name {
        let known: Vec<_> = named.into_keys().collect();
        let hint = match known.is_empty() {
            true => t!("Give the path of a file in this project.").to_owned(),
            false => t!("Give a file's path, or one of these names: {known}.", known = known.join(", ")),
        };
        return Err(
            Error::new(ErrorCode::PlanMissing, text!("There is no plan called \"{name}\".")).hint(hint)
        );
    }
    let found = usual(repo).into_iter().chain(named.into_values().map(PathBuf::from)).next();
    let path = found.ok_or_else(|| {
        Error::new(ErrorCode::PlanMissing, text!("This project has no plan yet."))
            .hint(text!("Choose \"New plan\" on the Plan screen, or add a {DEFAULT_PLAN} to the project."))
    })?;
    inside(repo, &path)
}

/// Every plan that can be opened: the named ones, then those in the usual places.
pub fn list(repo: &Path) -> Result<Vec<PlanListing>> {
    let named = manifest(repo)?.into_iter().map(|(name, path)| (Some(name), PathBuf::from(path)));
    let mut listed: Vec<PlanListing> = Vec::new();
    for (name, path) in named.chain(usual(repo).into_iter().map(|path| (None, path))) {
        let path = inside(repo, &path).ok().filter(|path| listed.iter().all(|known| known.path != *path));
        listed.extend(path.map(|path| PlanListing { path, name }));
    }
    Ok(listed)
}

/// Named plans and their paths, as the manifest gives them.
pub fn manifest(repo: &Path) -> Result<BTreeMap<String, String>> {
    let path = repo.join(MANIFEST);
    if !path.exists() {
        return Ok(BTreeMap::new());
    }
    let manifest: Manifest =
        serde_json::from_str(load(&path)?.trim_start_matches('\u{feff}')).map_err(|cause| {
            Error::new(ErrorCode::PlanInvalid, text!("{MANIFEST} cannot be read: {cause}."))
                .hint(text!("Correct that line, or give the plan's path instead of its name."))
        })?;
    let paths = manifest
        .plans
        .into_iter()
        .map(|(name, Listed::Path(path) | Listed::Described { path })| (name, path));
    Ok(paths.collect())
}

/// The name that another tool last chose. That file is its state, so a broken one is no error of ours.
fn active(repo: &Path) -> Option<String> {
    let pointer: serde_json::Value = serde_json::from_str(&load(&repo.join(ACTIVE)).ok()?).ok()?;
    ["active_plan", "name", "plan", "active"].iter().find_map(|key| pointer[key].as_str()).map(str::to_owned)
}

/// Files in the usual places, the likeliest first. A file with a general name must hold tasks.
fn usual(repo: &Path) -> Vec<PathBuf> {
    let list = |folder: &str| {
        let entries = fs::read_dir(repo.join(folder)).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| Path::new(folder).join(entry.file_name())).collect();
        paths.sort();
        paths
    };
    let near: Vec<_> = ["", "docs", "plans", ".claude"].into_iter().flat_map(list).collect();
    let called = |name: &'static str| {
        near.iter().filter(move |path| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name)))
    };
    // Features are numbered, so the last is the newest.
    let features = SPECS
        .into_iter()
        .flat_map(|folder| list(folder).into_iter().rev())
        .map(|feature| feature.join("tasks.md"));
    let holds_tasks = |path: &PathBuf| {
        let plan = load(&repo.join(path)).and_then(|text| nodgate_core::plan::read(&text));
        plan.is_ok_and(|plan| !plan.tasks.is_empty())
    };
    let others = NAMES[1..].iter().flat_map(|name| called(name)).cloned().chain(features).filter(holds_tasks);
    called(NAMES[0]).cloned().chain(others).collect()
}

/// `path` from the top of the repository, with links resolved.
pub fn inside(repo: &Path, path: &Path) -> Result<String> {
    let top = dunce::canonicalize(repo).context("open the project's folder")?;
    let real = dunce::canonicalize(top.join(path)).map_err(|_| {
        Error::new(ErrorCode::PlanMissing, text!("There is no plan at {path}.", path = path.display()))
            .hint(text!("Restore the file, or correct its path in {MANIFEST}."))
    })?;
    let relative =
        real.strip_prefix(&top).ok().filter(|relative| !relative.starts_with(".git")).ok_or_else(|| {
            Error::new(
                ErrorCode::PlanMissing,
                text!("{path} is outside the project's files.", path = path.display()),
            )
            .hint(text!("Move the plan into the project."))
        })?;
    Ok(relative.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
}
