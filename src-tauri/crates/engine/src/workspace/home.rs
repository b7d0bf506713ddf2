//! A builder works in the home that set-up filled. What its agent adds there, such as the conversation, is moved
//! to a folder of that conversation when the turn ends, and back for its next turn.

use std::path::Path;
use std::{fs, io};

use super::mirror::Node;
use super::{Folder, Install, caches};
use crate::git::tree;
use crate::platform;
use crate::removal::remove;

/// Folders in which many programs each have a folder of their own.
const COMMON: [&str; 8] = [
    ".cache",
    ".config",
    ".local",
    ".local/share",
    ".local/state",
    "Library",
    "Library/Application Support",
    "Library/Caches",
];

impl Folder {
    pub fn take_in_home(&self, conversation: &Path) -> io::Result<()> {
        move_missing(conversation, &self.home())?;
        self.uncover_layers()?;
        remove(conversation)
    }

    pub fn give_up_home(&self, conversation: &Path, install: Option<&Install>) -> io::Result<()> {
        let stay = [caches::build_caches(), caches::downloads()].concat();
        let mut folders = vec![(String::new(), install.and_then(|install| install.home().1))];
        while let Some((folder, installed)) = folders.pop() {
            for entry in fs::read_dir(self.home().join(&folder))? {
                let entry = entry?;
                let path = tree::join(&folder, &entry.file_name().to_string_lossy());
                let installed = installed.and_then(|node: &Node| node.child(entry.file_name()));
                if COMMON.contains(&path.as_str()) && entry.file_type()?.is_dir() {
                    folders.push((path, installed));
                } else if installed.is_none() && !stay.contains(&path) {
                    platform::create_private(&conversation.join(&folder))?;
                    let place = conversation.join(&folder).join(entry.file_name());
                    remove(&place)?;
                    fs::rename(entry.path(), place)?;
                }
            }
        }
        Ok(())
    }
}

/// Moves over what `to` lacks.
fn move_missing(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from).into_iter().flatten() {
        let entry = entry?;
        let place = to.join(entry.file_name());
        match place.symlink_metadata() {
            Err(_) => fs::rename(entry.path(), place)?,
            Ok(there) if there.is_dir() && entry.file_type()?.is_dir() => {
                move_missing(&entry.path(), &place)?
            }
            Ok(_) => {}
        }
    }
    Ok(())
}
