//! Single files in a folder that an agent has had its hands on. Nothing here follows a link.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::path::Path;

use git2::{Oid, Repository};
use nodgate_core::names;

use super::originals::Originals;
use crate::error::EngineResult;
use crate::git::tree::{self, Entries, Entry, LINK};
use crate::platform;
use crate::removal::{make_way, remove};
use crate::threads::on_every_core;

/// How many files a thread takes at a time.
const BATCH: usize = 256;

/// Puts each entry at its path, in place of whatever is there.
pub fn write_all(
    repo: &Repository,
    originals: &Originals,
    root: &Path,
    due: &[(String, Entry)],
) -> EngineResult<()> {
    let write = |repo: &Repository, batch: &[(String, Entry)], links: bool| {
        let mut batch = batch.iter().filter(|(_, entry)| (entry.mode == LINK) == links);
        batch.try_for_each(|(path, entry)| -> EngineResult<()> {
            let file = &root.join(path);
            if originals.clone_to(file, *entry) {
                return Ok(());
            }
            let blob = repo.find_blob(entry.id)?;
            if originals.keep(*entry, blob.content()) && originals.clone_to(file, *entry) {
                return Ok(());
            }
            let create = || platform::create_entry(file, entry.mode, blob.content());
            Ok(create().or_else(|_| remove(file).and_then(|()| create()))?)
        })
    };
    if due.len() <= BATCH {
        write(repo, due, false)?;
    } else {
        let store = repo.path();
        let written = on_every_core(due, BATCH, |batch| write(&Repository::open_bare(store)?, batch, false));
        written.into_iter().collect::<EngineResult<()>>()?;
    }
    // Last, since where case is ignored a link can take the place of a folder that files go into.
    write(repo, due, true)
}

/// The entries that a folder can hold at once. Of names that are one file on this disk, that is the first.
pub fn distinct(mut entries: Entries) -> Entries {
    if platform::IGNORES_CASE {
        let mut taken = HashSet::new();
        entries.retain(|name, _| taken.insert(names::folded(&String::from_utf8_lossy(name))));
    }
    entries
}

/// The mode that git would record. Folders, pipes and sockets have none.
pub fn mode(found: &Metadata, recorded: Option<Entry>) -> Option<i32> {
    platform::entry_mode(found, recorded.map(|entry| entry.mode))
}

/// A file's bytes, or a link's target.
pub fn content(file: &Path, mode: i32) -> io::Result<Vec<u8>> {
    if mode == LINK { platform::link_target(file) } else { fs::read(file) }
}

/// Writes in place, to a file that is known to be no link. ext4 would flush one that is emptied first or renamed
/// over another to the disk.
pub fn overwrite(path: &Path, content: &[u8]) -> io::Result<()> {
    let open = || fs::File::options().write(true).create(true).truncate(false).open(path);
    let mut file =
        open().or_else(|_| fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| open()))?;
    file.write_all(content)?;
    file.set_len(content.len() as u64)
}

/// Writes a tree's files into a new folder that is no workspace, and has no repository.
pub fn export(repo: &Repository, files: Oid, root: &Path) -> EngineResult<()> {
    platform::create_private(root)?;
    for change in tree::changes(repo, None, Some(files))? {
        let is_plain = tree::is_plain(&change.path);
        if let Some(entry) = change.new.filter(|entry| is_plain && entry.mode != tree::SUBMODULE) {
            let file = make_way(root, &change.path)?;
            platform::create_entry(&file, entry.mode, repo.find_blob(entry.id)?.content())?;
        }
    }
    Ok(())
}
