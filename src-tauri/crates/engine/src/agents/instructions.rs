//! What a repository may tell an agent's program, and what it may not.
//!
//! Instructions, rules and skills are text, and the program loads them as it would by itself. Settings can name
//! hooks, plugins, variables and key helpers, so a copy that such a program works in does not hold them.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use git2::{Oid, Repository};
use nodgate_core::config::WorkerConfig;
use nodgate_protocol::WorkerKind;

use super::products;
use crate::error::EngineResult;
use crate::git::tree::{self, Entry};
use crate::platform;
use crate::process::sandbox;

/// What a turn's agent loads besides its prompt.
#[derive(Debug, Clone, Default)]
pub struct Instructions {
    /// The instructions, rules, skills and subagents in its workspace. Set only where [`can_load`] holds.
    pub project: bool,
    /// What the person ticked of their own.
    pub personal: Vec<String>,
}

pub(crate) const AGENTS_MD: &str = "AGENTS.md";
pub(crate) const CLAUDE_MD: &str = "CLAUDE.md";

const FILES: [&str; 6] =
    [AGENTS_MD, "AGENTS.override.md", CLAUDE_MD, "CLAUDE.local.md", "GEMINI.md", ".cursorrules"];
const FOLDERS: [&str; 6] = [".agents", ".claude", ".codex", ".cursor", ".gemini", ".opencode"];
const MOST_FOLLOWED: usize = 200;

/// Gemini CLI reads this file in place of a project's `.env`, so it is left there, and empty.
const GEMINI_VARIABLES: &str = ".gemini/.env";

fn settings_of(worker: &WorkerConfig) -> &'static [&'static str] {
    products::of(worker).map_or(&[], |product| product.project_settings)
}

/// `tree` without the settings that the worker's program would obey, and their paths.
pub(crate) fn set_aside(
    repo: &Repository,
    tree: Oid,
    worker: &WorkerConfig,
) -> EngineResult<(Oid, Vec<String>)> {
    let mut edits = Vec::new();
    for &path in settings_of(worker) {
        let place =
            tree::join(&tree::resolve(repo, tree, tree::parent(path))?.unwrap_or_default(), tree::name(path));
        let is_in_folder = tree::parent(&place).is_empty() == tree::parent(path).is_empty();
        if path == GEMINI_VARIABLES {
            let place = if is_in_folder { place } else { path.to_owned() };
            edits.push((place, Some(Entry { id: repo.blob(&[])?, mode: tree::FILE })));
        } else if is_in_folder && tree::find(repo, tree, &place)?.is_some() {
            edits.push((place, None));
        }
    }
    let tree = tree::edit(repo, tree, edits.iter().map(|(path, entry)| (path.as_str(), *entry)))?;
    Ok((tree, edits.into_iter().map(|(path, _)| path).collect()))
}

/// Settings that are in a workspace all the same: set-up made them, their name differs only in case, or they
/// lie behind a link that leads out of it.
pub(super) fn settings_left(workspace: &Path, worker: &WorkerConfig) -> Option<&'static str> {
    let real = dunce::canonicalize(workspace).unwrap_or_else(|_| workspace.into());
    let is_left = |path: &&str| {
        let folder = workspace.join(tree::parent(path));
        let leads_out =
            folder.is_symlink() && !dunce::canonicalize(&folder).is_ok_and(|to| to.starts_with(&real));
        leads_out
            || workspace.join(path).symlink_metadata().is_ok_and(|found| !found.is_file() || found.len() > 0)
    };
    settings_of(worker).iter().copied().find(is_left)
}

/// Whether the worker's program may be left to load what it finds in a workspace.
pub(crate) fn can_load(workspace: &Path, worker: &WorkerConfig, is_on_runner: bool) -> bool {
    (is_on_runner || sandbox::unavailable().is_none()) && settings_left(workspace, worker).is_none()
}

/// The file at the root that the worker's program is known to load.
pub(crate) fn main_file(worker: &WorkerConfig) -> Option<&'static str> {
    match worker.kind {
        WorkerKind::Claude => Some(CLAUDE_MD),
        WorkerKind::Codex => Some(AGENTS_MD),
        _ => None,
    }
}

/// OpenCode is told to ignore a project's `.opencode`, so the skills in it are shown in its home. Its subagents
/// are not, since one can name another provider.
pub(super) fn show_opencode_skills(workspace: &Path, inside: &Path, home: &Path) -> io::Result<()> {
    for name in ["skill", "skills"] {
        let folder = Path::new(".opencode").join(name);
        if workspace.join(&folder).is_dir() {
            let link = sandbox::create_mount_point(home, &Path::new(".config/opencode/skill").join(name))?;
            platform::link_file(&inside.join(folder), &link)?;
        }
    }
    Ok(())
}

/// Whether a patch changes what agents are told, so that its judge must not load that from the patched files.
pub(crate) fn are_changed(repo: &Repository, before: Oid, after: Oid) -> EngineResult<bool> {
    let changed = tree::changes(repo, Some(before), Some(after))?;
    let mut reached = BTreeSet::new();
    let mut pending: Vec<String> = FILES.iter().chain(&FOLDERS).map(|&name| name.into()).collect();
    // A nested file can import from its own folder.
    let folders: BTreeSet<_> = changed.iter().flat_map(|change| tree::ancestors(&change.path)).collect();
    pending.extend(
        folders.iter().filter(|folder| !folder.is_empty()).map(|folder| tree::join(folder, CLAUDE_MD)),
    );
    pending
        .extend([".claude/CLAUDE.md", ".claude/rules", ".claude/skills", ".agents/skills"].map(String::from));
    while let Some(path) = pending.pop() {
        let Some(real) = tree::resolve(repo, after, &path)?.filter(|real| !reached.contains(real)) else {
            continue;
        };
        let text = tree::read(repo, after, &real)?.unwrap_or_default();
        pending.extend(
            imports(&String::from_utf8_lossy(&text)).map(|import| tree::join(tree::parent(&real), import)),
        );
        reached.insert(real);
        if reached.len() > MOST_FOLLOWED {
            return Ok(true);
        }
    }
    let instructs = |path: &str| {
        path.split('/').any(|part| FILES.iter().chain(&FOLDERS).any(|name| name.eq_ignore_ascii_case(part)))
            || reached.iter().any(|real| Path::new(path).starts_with(real))
    };
    Ok(changed.iter().any(|change| instructs(&change.path)))
}

/// The paths that a CLAUDE.md names as `@path`.
pub(crate) fn imports(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split_whitespace().filter_map(|word| word.strip_prefix('@')?.split('#').next())
}
