//! The agent of a replay. As a builder it makes the edits that were recorded for it, and as a reviewer it approves.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::prompts;

const LIST: &str = "edits.json";
const PLACEHOLDER: &str = "NODGATE_SECRET_";
const RULES: [&str; 5] = [
    "dry-violation-none",
    "plans-cc-markers-untouched",
    "all-declared-symbols-called",
    "dod-items-verified-with-evidence",
    "no-existing-test-regression",
];

// git's modes.
const ABSENT: &str = "000000";
#[cfg(unix)]
const EXECUTABLE: &str = "100755";
const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

/// Writes to `spool` the paths and new modes of what `commit` changes, and each file's old and new content.
pub fn record_edits(repo: &Path, commit: &str, spool: &Path) -> Result<()> {
    let git = |arguments: &[&str]| {
        let output = Command::new("git").args(arguments).current_dir(repo).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(output.stdout)
    };
    let parent = format!("{commit}^");
    let listing = git(&["diff-tree", "-r", "-z", "--no-renames", &parent, commit])?;
    let listing = String::from_utf8(listing).context("it changes a file whose name is not UTF-8")?;
    let fields: Vec<_> = listing.split_terminator('\0').collect();
    let mut changes: Vec<_> = fields.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect();
    ensure!(!changes.is_empty(), "it changes nothing");
    // Deletions come first, since a file may give way to a folder.
    changes.sort_by_key(|(summary, _)| !summary.ends_with('D'));

    fs::remove_dir_all(spool).ok();
    fs::create_dir_all(spool)?;
    let mut edits = Vec::new();
    for (number, (summary, path)) in changes.into_iter().enumerate() {
        let modes: Vec<_> = summary.trim_start_matches(':').split(' ').take(2).collect();
        ensure!(!modes.contains(&SUBMODULE), "it changes a submodule");
        for (side, revision, mode) in [("old", parent.as_str(), modes[0]), ("new", commit, modes[1])] {
            if mode != ABSENT {
                // As a checkout has it, with its line ends and filters.
                let content = git(&["cat-file", "--filters", &format!("{revision}:{path}")])?;
                fs::write(content_file(spool, number, side), content)?;
            }
        }
        edits.push((path, modes[1]));
    }
    Ok(fs::write(spool.join(LIST), serde_json::to_vec(&edits)?)?)
}

fn content_file(spool: &Path, number: usize, side: &str) -> PathBuf {
    spool.join(format!("{number}.{side}"))
}

pub fn act(spool: &Path) -> Result<()> {
    let role = std::env::var("NODGATE_ROLE")?;
    prompts::note(&spool.with_file_name(prompts::FILE), &role, &std::io::read_to_string(std::io::stdin())?)?;
    if role != "builder" {
        println!("{}", json!({"verdict": "APPROVE", "gaps": []}));
        return Ok(());
    }
    let edits: Vec<(PathBuf, String)> = serde_json::from_slice(&fs::read(spool.join(LIST))?)?;
    for (number, (path, mode)) in edits.iter().enumerate() {
        let old = content_file(spool, number, "old");
        let new = content_file(spool, number, "new");
        edit(path, mode, &old, &new).with_context(|| format!("edit {}", path.display()))?;
    }
    let self_review = RULES.map(|rule| json!({"rule": rule, "verified": true, "evidence": "See the patch."}));
    println!("{}", json!({"status": "completed", "summary": "Made the change.", "self_review": self_review}));
    Ok(())
}

fn edit(path: &Path, mode: &str, old: &Path, new: &Path) -> Result<()> {
    if mode == ABSENT || mode == LINK || path.is_symlink() {
        // It may be withheld, or gone since an earlier round.
        fs::remove_file(path).ok();
    }
    if mode == ABSENT {
        return Ok(());
    }
    if path.is_dir() {
        fs::remove_dir_all(path)?;
    }
    fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
    let has_placeholder =
        fs::read(path).is_ok_and(|content| String::from_utf8_lossy(&content).contains(PLACEHOLDER));
    if has_placeholder && old.exists() {
        // An agent edits the file that it was given, so the placeholder of a secret stays in it.
        Command::new("git").args(["merge-file", "--theirs", "--"]).args([path, old, new]).status()?;
    } else {
        fs::write(path, fs::read(new)?)?;
    }
    set_mode(path, mode)
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: &str) -> Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};

    if mode == LINK {
        let target = fs::read_to_string(path)?;
        fs::remove_file(path)?;
        return Ok(symlink(target, path)?);
    }
    Ok(fs::set_permissions(path, fs::Permissions::from_mode(if mode == EXECUTABLE { 0o755 } else { 0o644 }))?)
}

/// git keeps a link as a file here, and no file is marked as executable.
#[cfg(not(unix))]
fn set_mode(_: &Path, _: &str) -> Result<()> {
    Ok(())
}
