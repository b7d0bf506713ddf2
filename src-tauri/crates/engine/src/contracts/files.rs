//! Writing under `.agents/`. Nothing is written through a link, no file is ever half replaced, and git is
//! told to ignore all of it in the repository's own `info/exclude`, which is not part of the tree.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use nodgate_protocol::{Error, ErrorCode, text};

use crate::error::EngineResult;
use crate::git::Checkout;
use crate::records::{self, Kind};

const IGNORED: [&str; 8] =
    ["runs/", "tasks/", "archive/", "state.json", "progress.md", "reflection.md", ".stop", ".nodgate-*"];

pub fn ignore_audit_log(checkout: &Checkout) -> EngineResult<()> {
    let file = checkout.commondir().join("info/exclude");
    let known = String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).into_owned();
    let patterns = IGNORED.iter().map(|name| format!("/.agents/{name}"));
    let missing: Vec<_> = patterns.filter(|pattern| !known.lines().any(|line| line == pattern)).collect();
    if !missing.is_empty() {
        fs::create_dir_all(checkout.commondir().join("info"))?;
        let mut file = fs::OpenOptions::new().create(true).append(true).open(file)?;
        file.write_all(format!("\n# Nodgate's audit trail\n{}\n", missing.join("\n")).as_bytes())?;
    }
    Ok(())
}

/// Makes the folder `path` in the repository, and those above it.
pub fn folder(root: &Path, path: &str) -> EngineResult<PathBuf> {
    let mut folder = root.to_owned();
    for name in path.split('/') {
        folder.push(name);
        match fs::create_dir(&folder) {
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists => return Err(cause.into()),
            _ if folder.symlink_metadata()?.is_dir() => {}
            _ => {
                let message =
                    text!("{folder} is not a folder of the project's own.", folder = folder.display());
                return Err(Error::new(ErrorCode::ConfigInvalid, message)
                    .hint(text!("Replace it with a folder."))
                    .into());
            }
        }
    }
    Ok(folder)
}

pub fn write(root: &Path, path: &str, text: &str) -> EngineResult<()> {
    let (above, name) = path.rsplit_once('/').unwrap_or((".", path));
    let folder = folder(root, above)?;
    if !fs::read(folder.join(name)).is_ok_and(|known| known == text.as_bytes()) {
        records::replace(&folder.join(name), text.as_bytes(), Kind::Ordinary)?;
    }
    Ok(())
}

/// Makes a file that was left holding `written` hold `text`. Where that only adds to it, only the addition is
/// written.
pub fn extend(root: &Path, path: &str, written: &str, text: &str) -> EngineResult<()> {
    let (above, name) = path.rsplit_once('/').unwrap_or((".", path));
    let file = folder(root, above)?.join(name);
    let is_intact =
        file.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() == written.len() as u64);
    match text.strip_prefix(written).filter(|_| is_intact) {
        Some(added) => Ok(fs::OpenOptions::new().append(true).open(file)?.write_all(added.as_bytes())?),
        None => write(root, path, text),
    }
}

pub fn remove(root: &Path, path: &str) {
    fs::remove_file(root.join(path)).ok();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_appended_to_unless_it_was_cut_or_its_earlier_lines_changed() {
        let root = tempfile::tempdir().unwrap();
        let file = root.path().join("runs/log");
        let extended = |written, text| {
            extend(root.path(), "runs/log", written, text).unwrap();
            fs::read_to_string(&file).unwrap()
        };
        assert_eq!(extended("", "a\n"), "a\n");
        // A rewrite would undo this edit.
        fs::write(&file, "A\n").unwrap();
        assert_eq!(extended("a\n", "a\nb\n"), "A\nb\n");
        assert_eq!(extended("a\nb\n", "a\nc\n"), "a\nc\n");
        fs::write(&file, "a").unwrap();
        assert_eq!(extended("a\nc\n", "a\nc\nd\n"), "a\nc\nd\n");
    }
}
