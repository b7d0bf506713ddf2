//! Where the sandbox has overlays, bulk is not copied into a folder: it shows through from layers that no job can
//! change. These are the installed packages, the first build's caches and the project's large files.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::Folder;
use super::folder::{FILES, HOME};
use crate::git::tree;
use crate::process::sandbox::{self, Overlay};
use crate::{platform, removal};

/// In an install's folder.
pub(super) const LAYER: &str = "layer";
/// In a pooled folder, for the system's own use.
pub(super) const WORK: &str = "work";

/// The folders that a layer fills, in the workspace and in the home.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Layered {
    pub files: Vec<String>,
    pub home: Vec<String>,
}

impl Layered {
    /// Each list, with the name of the folder that its paths are in.
    pub fn sides(&self) -> [(&'static str, &[String]); 2] {
        [(FILES, &self.files), (HOME, &self.home)]
    }

    /// Moves the subfolders of each from a pooled folder to an install's layer. The few files beside them are copied
    /// like any other, so a copy can still be told for what it is.
    pub fn lift(&self, slot: &Path, install: &Path) -> io::Result<()> {
        for (side, paths) in self.sides() {
            for path in paths {
                let from = slot.join(side).join(path);
                let to = install.join(LAYER).join(side).join(path);
                fs::create_dir_all(&to)?;
                platform::make_removable(&from, &from.symlink_metadata()?)?;
                for entry in fs::read_dir(from)? {
                    let entry = entry?;
                    if entry.file_type()?.is_dir() {
                        move_folder(&entry.path(), &to.join(entry.file_name()))?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// A read-only folder, such as Go makes, cannot be moved as it is.
pub(super) fn move_folder(from: &Path, to: &Path) -> io::Result<()> {
    platform::make_removable(from, &from.symlink_metadata()?)?;
    platform::make_transparent(from)?;
    fs::rename(from, to)
}

/// Whether `path` is a folder below `root`, with no link on the way.
pub(super) fn is_real_folder(root: &Path, path: &str) -> bool {
    let mut way = tree::ancestors(path).chain([path]);
    way.all(|folder| root.join(folder).symlink_metadata().is_ok_and(|found| found.is_dir()))
}

/// Whether overlays work on the disk that holds `pools`.
pub(super) fn are_possible(pools: &Path) -> bool {
    let attempt = || {
        let trial = tempfile::tempdir_in(pools)?;
        let [folder, layer, work] = [FILES, LAYER, WORK].map(|name| trial.path().join(name));
        [&folder, &layer, &work].into_iter().try_for_each(fs::create_dir)?;
        platform::make_opaque(&layer).and_then(|()| platform::make_transparent(&layer))?;
        let works = sandbox::can_overlay(&Overlay { folder, layers: vec![layer], work });
        removal::remove(trial.path()).map(|()| works)
    };
    attempt().unwrap_or(false)
}

impl Folder {
    /// What a process needs in order to see all that the folder holds.
    pub fn overlays(&self) -> Vec<Overlay> {
        let overlay = |side| {
            let layers: Vec<_> = self.layers(side).map(|(layer, _)| layer).collect();
            let work = self.slot.join(WORK).join(side);
            (!layers.is_empty()).then(|| Overlay { folder: self.slot.join(side), layers, work })
        };
        [FILES, HOME].into_iter().filter_map(overlay).collect()
    }

    /// Each layer of one side, with the folders that it fills.
    fn layers(&self, side: &'static str) -> impl Iterator<Item = (PathBuf, Vec<&str>)> {
        let of_installs = self.install.iter().chain(&self.built).flat_map(move |install| {
            let sides = install.record.layered.sides().into_iter().filter(move |own| own.0 == side);
            sides.map(move |(_, paths)| (install.layer(side), paths.iter().map(String::as_str).collect()))
        });
        let large = self.state.assets.keys().filter(|_| side == FILES).map(|path| tree::parent(path));
        let all = of_installs.chain([(self.slot.join(super::assets::FOLDER), large.collect::<Vec<_>>())]);
        all.filter(|(_, folders)| !folders.is_empty())
    }

    /// Lets the layers show through the folders that an earlier job removed and made again.
    pub(super) fn uncover_layers(&self) -> io::Result<()> {
        for side in [FILES, HOME] {
            let root = self.slot.join(side);
            let mut way = std::collections::BTreeSet::new();
            for (_, folders) in self.layers(side) {
                way.extend(folders.into_iter().flat_map(|path| tree::ancestors(path).chain([path])));
            }
            if !way.is_empty() {
                fs::create_dir_all(self.slot.join(WORK).join(side))?;
            }
            for folder in way.into_iter().filter(|folder| is_real_folder(&root, folder)) {
                platform::make_transparent(&root.join(folder))?;
            }
        }
        Ok(())
    }
}
