//! The pre-commit framework fetches and installs its hooks the first time that they run, which a commit hook
//! here cannot. So set-up does it, and starts from those of the project's hooks that the person has already.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};
use serde::Deserialize;

use crate::error::EngineResult;
use crate::git::Hooks;
use crate::process::sandbox::Host;
use crate::removal;

const SETTINGS: &str = ".pre-commit-config.yaml";
const INSTALL: &str = "install-hooks";

/// The project's set-up command, and then what its commit hooks need. If that fails, the hooks say why.
pub fn with_hooks_installed(setup: Option<String>, hooks: Option<&Hooks>, project: &Path) -> Option<String> {
    let mut scripts = hooks.into_iter().flat_map(Hooks::scripts);
    let Some(script) = scripts.find(|script| script.contains("hook-impl")) else { return setup };
    let named = script.lines().find_map(|line| shlex::split(line.strip_prefix("INSTALL_PYTHON=")?)?.pop());
    let python = named.map(PathBuf::from).filter(|python| python.is_file());
    let python =
        python.as_deref().map(|python| python.strip_prefix(project).unwrap_or(python).to_string_lossy());
    let program = match python.as_deref().and_then(|python| shlex::try_quote(python).ok()) {
        Some(python) => format!("{python} -m pre_commit"),
        None => "pre-commit".to_owned(),
    };
    let install = format!("{program} {INSTALL} || true");
    // On lines of their own, since the project's command may end in a comment.
    Some(setup.map_or(install.clone(), |setup| format!("(\n{setup}\n) && ({install})")))
}

/// A repository of hooks in the person's own store. Jobs read it where it is.
pub(super) struct HookRepository {
    name: String,
    version: String,
    pub path: PathBuf,
}

#[derive(Deserialize)]
struct PreCommitConfig {
    repos: Vec<Named>,
}

#[derive(Deserialize)]
struct Named {
    repo: String,
    rev: Option<String>,
}

/// Those that the project's settings name, if `setup` installs hooks at all.
pub(super) fn borrowed(project: &Path, setup: &str) -> Vec<HookRepository> {
    if !setup.contains(INSTALL) {
        return Vec::new();
    }
    let text = std::fs::read_to_string(project.join(SETTINGS)).unwrap_or_default();
    let Ok(settings) = serde_yaml_ng::from_str::<PreCommitConfig>(&text) else { return Vec::new() };
    let is_named = |repository: &HookRepository| {
        settings.repos.iter().any(|named| {
            // A name is followed by the further packages that its hooks were installed with.
            let rest = repository.name.strip_prefix(&named.repo);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
                && named.rev.as_ref().is_none_or(|version| *version == repository.version)
        })
    };
    let mut stored = stored().unwrap_or_default();
    stored.retain(|repository| is_named(repository) && repository.path.is_dir());
    stored
}

fn stored() -> Option<Vec<HookRepository>> {
    let host = Host::current();
    let caches = host.path_in("XDG_CACHE_HOME").or_else(|| host.in_home(".cache"));
    let store = host.path_in("PRE_COMMIT_HOME").or(caches.map(|caches| caches.join("pre-commit")))?;
    let db = Connection::open_with_flags(store.join("db.db"), OpenFlags::SQLITE_OPEN_READ_ONLY).ok()?;
    let mut query = db.prepare("SELECT repo, ref, path FROM repos").ok()?;
    let read = |row: &rusqlite::Row| {
        Ok(HookRepository { name: row.get(0)?, version: row.get(1)?, path: row.get::<_, String>(2)?.into() })
    };
    query.query_map([], read).ok()?.collect::<Result<_, _>>().ok()
}

/// Starts the store in a job's new `home` with these.
pub(super) fn register(repositories: &[HookRepository], home: &Path) -> EngineResult<()> {
    if repositories.is_empty() {
        return Ok(());
    }
    let db = Connection::open(removal::make_way(home, ".cache/pre-commit/db.db")?)?;
    db.execute("CREATE TABLE repos (repo TEXT NOT NULL, ref TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (repo, ref))", [])?;
    for HookRepository { name, version, path } in repositories {
        db.execute("INSERT INTO repos VALUES (?, ?, ?)", (name, version, path.to_string_lossy()))?;
    }
    Ok(())
}
