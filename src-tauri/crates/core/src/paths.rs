//! Paths that people, agents and task graphs name. Once read, each is relative to the repository, and "." is all of it.

use std::collections::BTreeSet;
use std::path::Path;

use nodgate_protocol::t;

use crate::secrets;

pub const EVERYTHING: &str = ".";
const LONGEST: usize = 1024;

/// The repository that a graph is for.
pub struct Place<'a> {
    pub root: &'a Path,
    /// Whether a link on the way to a relative path leads out of the repository.
    pub escapes: &'a dyn Fn(&str) -> bool,
}

impl Place<'_> {
    /// The error completes a sentence about the path.
    pub fn resolve(&self, path: &str) -> Result<String, String> {
        let path = &as_meant(path)?;
        let inside = Path::new(path).strip_prefix(self.root).ok().map(|rest| format!("./{}", rest.display()));
        let path = relative(inside.as_deref().unwrap_or(path))?;
        if (self.escapes)(&path) {
            Err(t!("leads out of the repository through a link").into())
        } else {
            Ok(path)
        }
    }
}

/// A path as people and agents type it. The error completes a sentence about it.
pub fn as_meant(path: &str) -> Result<String, String> {
    let path = path.trim().replace('\\', "/");
    let folder = ["/**/*", "/**"].iter().find_map(|all| path.strip_suffix(all)).unwrap_or(&path);
    match folder {
        "**" | "**/*" => Ok(EVERYTHING.to_owned()),
        _ if folder.contains('*') => Err(t!("is a pattern; name a file or a folder").into()),
        _ => Ok(folder.to_owned()),
    }
}

/// A path that an agent may be given, without `.` and `..`. The error completes a sentence about it.
pub fn relative(path: &str) -> Result<String, String> {
    if path.trim().is_empty() {
        return Err(t!("is blank").into());
    }
    if path.len() > LONGEST || path.contains(char::is_control) {
        return Err(t!("is too long for a path, or holds a control character").into());
    }
    let outside = || t!("lies outside the repository").to_owned();
    let elsewhere =
        matches!(path.as_bytes(), [b'/' | b'\\', ..] | [b'~', b'/', ..] | [_, b':', b'/' | b'\\', ..]);
    if elsewhere || Path::new(path).is_absolute() {
        return Err(outside());
    }
    let mut names = Vec::new();
    for name in path.split(std::path::is_separator).filter(|name| !matches!(*name, "" | ".")) {
        match name {
            ".." => drop(names.pop().ok_or_else(outside)?),
            _ if name.eq_ignore_ascii_case(".git") => {
                return Err(t!("is git's own, which no agent gets").into());
            }
            _ => names.push(name),
        }
    }
    let path = if names.is_empty() { EVERYTHING.to_owned() } else { names.join("/") };
    match secrets::secret_file(&path) {
        Some(_) => Err(t!("is the kind of file that holds secrets, which no agent gets").into()),
        None => Ok(path),
    }
}

/// The same scope without repeats or paths that lie in another. Empty means everything.
pub fn outermost<'a>(paths: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let paths: Vec<_> = paths.into_iter().map(String::as_str).collect();
    let all: BTreeSet<_> = paths.iter().copied().collect();
    if all.contains(EVERYTHING) {
        return Vec::new();
    }
    let nested = |path: &str| path.match_indices('/').any(|(end, _)| all.contains(&path[..end]));
    let mut seen = BTreeSet::new();
    paths.into_iter().filter(|path| !nested(path) && seen.insert(*path)).map(str::to_owned).collect()
}

/// Whether a scope, where empty means everything, holds `path`.
pub fn covers(scope: &[String], path: &str) -> bool {
    scope.is_empty() || scope.iter().any(|folder| within(path, folder))
}

/// Whether `path` is `folder` or lies below it. Both are relative to the repository.
pub fn within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder.trim_end_matches('/'))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
