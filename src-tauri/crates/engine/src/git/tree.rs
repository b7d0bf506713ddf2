//! Operations on trees whose cost follows the size of the change: a subtree with the same id on both
//! sides is never opened.

use std::collections::BTreeMap;
use std::path::Path;

use git2::{ErrorCode, Oid, Repository, Tree};

use crate::error::EngineResult;
pub use crate::platform::{FILE, LINK, PROGRAM};

pub const FOLDER: i32 = 0o040000;
pub const SUBMODULE: i32 = 0o160000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Entry {
    pub id: Oid,
    pub mode: i32,
}

/// A file, link or submodule that differs between two trees.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub path: String,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

pub type Entries = BTreeMap<Vec<u8>, Entry>;

impl Entry {
    pub fn folder(id: Oid) -> Self {
        Self { id, mode: FOLDER }
    }

    pub fn tree(self) -> Option<Oid> {
        (self.mode == FOLDER).then_some(self.id)
    }

    pub fn is_file(self) -> bool {
        matches!(self.mode, FILE | PROGRAM)
    }
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// The folder that `path` lies in, where "" is the top.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The folders that `path` lies in, from the top.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    [""].into_iter().chain(path.match_indices('/').map(|(end, _)| &path[..end]))
}

/// Whether each name on the way can be a file in a workspace.
pub fn is_plain(path: &str) -> bool {
    path.split('/').all(|name| plain_name(name.as_bytes()).is_some())
}

/// A name that can be a file in a workspace. A repository can hold others, such as `..` and `.git`.
pub fn plain_name(name: &[u8]) -> Option<&str> {
    let name = std::str::from_utf8(name).ok()?;
    let special = matches!(name, "." | "..") || name.eq_ignore_ascii_case(".git");
    let fits = if cfg!(windows) { nodgate_core::names::fits_windows(name) } else { !name.contains('/') };
    (!special && fits).then_some(name)
}

/// No tree reads as an empty one.
pub fn entries(repo: &Repository, tree: Option<Oid>) -> EngineResult<Entries> {
    let Some(tree) = tree else { return Ok(Entries::new()) };
    let tree = repo.find_tree(tree)?;
    Ok(tree
        .iter()
        .map(|entry| (entry.name_bytes().into(), Entry { id: entry.id(), mode: entry.filemode() }))
        .collect())
}

pub fn write(repo: &Repository, entries: &Entries) -> EngineResult<Oid> {
    rewrite(repo, None, entries)
}

/// libgit2 opens each object that it is given, so it is given only what differs from an `earlier` tree.
pub(super) fn rewrite(repo: &Repository, earlier: Option<&Tree>, entries: &Entries) -> EngineResult<Oid> {
    let mut builder = repo.treebuilder(earlier)?;
    let mut lacking =
        entries.iter().map(|(name, entry)| (name.as_slice(), *entry)).collect::<BTreeMap<_, _>>();
    builder.filter(|old| {
        let is_kept =
            lacking.get(old.name_bytes()) == Some(&Entry { id: old.id(), mode: old.filemode_raw() });
        is_kept && lacking.remove(old.name_bytes()).is_some()
    })?;
    for (name, entry) in lacking {
        builder.insert(name, entry.id, entry.mode)?;
    }
    Ok(builder.write()?)
}

pub fn find(repo: &Repository, tree: Oid, path: &str) -> EngineResult<Option<Entry>> {
    match repo.find_tree(tree)?.get_path(Path::new(path)) {
        Ok(entry) => Ok(Some(Entry { id: entry.id(), mode: entry.filemode() })),
        Err(cause) if cause.code() == ErrorCode::NotFound => Ok(None),
        Err(cause) => Err(cause.into()),
    }
}

/// Where `path` leads once links and `..` are followed. `None` if that is nowhere, or outside the tree.
pub fn resolve(repo: &Repository, tree: Oid, path: &str) -> EngineResult<Option<String>> {
    const MOST_LINKS: u32 = 40;
    let mut ahead: Vec<String> = path.rsplit('/').map(str::to_owned).collect();
    let mut reached = String::new();
    let mut links = 0;
    while let Some(part) = ahead.pop() {
        match part.as_str() {
            "" | "." => {}
            ".." if reached.is_empty() => return Ok(None),
            ".." => reached = parent(&reached).to_owned(),
            _ if part.contains(['\0', '\\', ':']) => return Ok(None),
            _ => match find(repo, tree, &join(&reached, &part))? {
                Some(Entry { id, mode: LINK }) => {
                    let target = String::from_utf8_lossy(repo.find_blob(id)?.content()).into_owned();
                    links += 1;
                    if links > MOST_LINKS || target.starts_with('/') {
                        return Ok(None);
                    }
                    ahead.extend(target.rsplit('/').map(str::to_owned));
                }
                Some(_) => reached = join(&reached, &part),
                None => return Ok(None),
            },
        }
    }
    Ok(Some(reached))
}

/// The content of the ordinary file at `path`, if there is one.
pub fn read(repo: &Repository, tree: Oid, path: &str) -> EngineResult<Option<Vec<u8>>> {
    let entry = find(repo, tree, path)?.filter(|entry| entry.is_file());
    entry.map(|entry| Ok(repo.find_blob(entry.id)?.content().into())).transpose()
}

pub fn changes(repo: &Repository, old: Option<Oid>, new: Option<Oid>) -> EngineResult<Vec<Change>> {
    let mut found = Vec::new();
    let mut folders = vec![(String::new(), old, new)];
    while let Some((folder, old, new)) = folders.pop() {
        if old == new {
            continue;
        }
        let old = entries(repo, old)?;
        let new = entries(repo, new)?;
        for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
            let old = old.get(name).copied();
            let new = new.get(name).copied();
            if old == new {
                continue;
            }
            let path = join(&folder, &String::from_utf8_lossy(name));
            let file = |entry: Option<Entry>| entry.filter(|entry| entry.mode != FOLDER);
            if file(old) != file(new) {
                found.push(Change { path: path.clone(), old: file(old), new: file(new) });
            }
            folders.push((path, old.and_then(Entry::tree), new.and_then(Entry::tree)));
        }
    }
    found.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(found)
}

/// `tree` with each path set to its entry, or removed.
pub fn edit<'a>(
    repo: &Repository,
    tree: Oid,
    edits: impl IntoIterator<Item = (&'a str, Option<Entry>)>,
) -> EngineResult<Oid> {
    edit_through(repo, tree, edits, &mut |earlier, entries| rewrite(repo, earlier, entries))
}

type Writer<'a> = dyn FnMut(Option<&Tree>, &Entries) -> EngineResult<Oid> + 'a;

/// [`edit`], where each new tree is given to `write`, with the one that it replaces.
pub(super) fn edit_through<'a>(
    repo: &Repository,
    tree: Oid,
    edits: impl IntoIterator<Item = (&'a str, Option<Entry>)>,
    write: &mut Writer,
) -> EngineResult<Oid> {
    fn apply(
        repo: &Repository,
        tree: Option<Oid>,
        edits: Vec<(&str, Option<Entry>)>,
        write: &mut Writer,
    ) -> EngineResult<Entries> {
        let mut entries = entries(repo, tree)?;
        let mut below = BTreeMap::<&str, Vec<_>>::new();
        for (path, entry) in edits {
            match (path.split_once('/'), entry) {
                (Some((folder, rest)), _) => below.entry(folder).or_default().push((rest, entry)),
                (None, Some(entry)) => drop(entries.insert(path.into(), entry)),
                (None, None) => drop(entries.remove(path.as_bytes())),
            }
        }
        for (name, edits) in below {
            let subtree = entries.get(name.as_bytes()).and_then(|entry| entry.tree());
            let inner = apply(repo, subtree, edits, write)?;
            if !inner.is_empty() {
                let earlier = subtree.map(|subtree| repo.find_tree(subtree)).transpose()?;
                entries.insert(name.into(), Entry::folder(write(earlier.as_ref(), &inner)?));
            } else if subtree.is_some() {
                entries.remove(name.as_bytes());
            }
        }
        Ok(entries)
    }
    let edits: Vec<_> = edits.into_iter().collect();
    if edits.is_empty() {
        return Ok(tree);
    }
    let top = apply(repo, Some(tree), edits, write)?;
    write(Some(&repo.find_tree(tree)?), &top)
}

/// `tree` with only these files and folders, none of which lies in another. With none, all of it.
pub fn only(repo: &Repository, tree: Oid, paths: &[String]) -> EngineResult<Oid> {
    if paths.is_empty() {
        return Ok(tree);
    }
    let kept = paths.iter().map(|path| Ok((path.as_str(), find(repo, tree, path)?)));
    edit(repo, write(repo, &Entries::new())?, kept.collect::<EngineResult<Vec<_>>>()?)
}

/// The merged tree, or the paths that conflict.
pub fn merge(repo: &Repository, base: Oid, ours: Oid, theirs: Oid) -> EngineResult<Result<Oid, Vec<String>>> {
    if let Some(merged) = merge_whole_files(repo, base, ours, theirs)? {
        return Ok(Ok(merged));
    }
    // Both sides changed one file. libgit2 merges lines and follows renames, but reads the whole tree.
    let mut index =
        repo.merge_trees(&repo.find_tree(base)?, &repo.find_tree(ours)?, &repo.find_tree(theirs)?, None)?;
    if !index.has_conflicts() {
        return Ok(Ok(index.write_tree_to(repo)?));
    }
    let mut paths = Vec::new();
    for conflict in index.conflicts()? {
        let conflict = conflict?;
        let sides = [conflict.ancestor, conflict.our, conflict.their].into_iter().flatten();
        paths.extend(sides.map(|side| String::from_utf8_lossy(&side.path).into_owned()));
    }
    paths.sort();
    paths.dedup();
    Ok(Err(paths))
}

/// `None` where the two sides changed the same file in different ways.
pub fn merge_whole_files(repo: &Repository, base: Oid, ours: Oid, theirs: Oid) -> EngineResult<Option<Oid>> {
    match merge_disjoint(repo, [base, ours, theirs].map(|id| Some(Entry::folder(id))))? {
        Some(Some(merged)) => Ok(Some(merged.id)),
        Some(None) => write(repo, &Entries::new()).map(Some),
        None => Ok(None),
    }
}

fn merge_disjoint(repo: &Repository, sides: [Option<Entry>; 3]) -> EngineResult<Option<Option<Entry>>> {
    let [base, ours, theirs] = sides;
    if base == theirs || ours == theirs {
        return Ok(Some(ours));
    }
    if base == ours {
        return Ok(Some(theirs));
    }
    if sides.iter().flatten().any(|entry| entry.mode != FOLDER) {
        return Ok(None);
    }
    let open = |side: Option<Entry>| entries(repo, side.map(|entry| entry.id));
    let base = open(base)?;
    let ours = open(ours)?;
    let theirs = open(theirs)?;
    let mut merged = ours.clone();
    for name in base.keys().chain(theirs.keys().filter(|name| !base.contains_key(*name))) {
        match merge_disjoint(repo, [&base, &ours, &theirs].map(|side| side.get(name).copied()))? {
            Some(Some(entry)) => merged.insert(name.clone(), entry),
            Some(None) => merged.remove(name),
            None => return Ok(None),
        };
    }
    Ok(Some(if merged.is_empty() { None } else { Some(Entry::folder(write(repo, &merged)?)) }))
}
