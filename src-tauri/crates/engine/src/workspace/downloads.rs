//! What spares a set-up its fetching: the downloads of an earlier one, and those of the person's own tools.
//!
//! The person's caches can hold private packages of other projects. So only a set-up that no agent had a hand in reads
//! them, and nothing stays of them but what this project uses.

use std::fs;
use std::path::{Path, PathBuf};

use git2::{Oid, Repository};
use nodgate_core::lock_files;

use super::folder::HOME;
use super::layers::{self, WORK};
use super::mirror::{self, Node};
use super::{Contents, Folder, Install, caches};
use crate::error::EngineResult;
use crate::git::tree;
use crate::process::sandbox::{self, Host, Overlay};
use crate::removal;
use crate::threads::on_every_core;

/// Caches from which a tool copies what it installs, so that no later job needs them. Each has its place in a home,
/// a variable that may have moved a folder above it, and its place in that folder.
const SHOWN: [(&str, &[(&str, &str)]); 8] = [
    (".npm/_cacache", &[("npm_config_cache", "_cacache"), ("NPM_CONFIG_CACHE", "_cacache")]),
    (".local/share/pnpm/store", &[("PNPM_HOME", "store"), ("XDG_DATA_HOME", "pnpm/store")]),
    (".cache/pnpm", &[("XDG_CACHE_HOME", "pnpm")]),
    (".cache/yarn", &[("YARN_CACHE_FOLDER", ""), ("XDG_CACHE_HOME", "yarn")]),
    (".bun/install/cache", &[("BUN_INSTALL_CACHE_DIR", "")]),
    (".cache/uv", &[("UV_CACHE_DIR", ""), ("XDG_CACHE_HOME", "uv")]),
    (".cache/pip", &[("PIP_CACHE_DIR", ""), ("XDG_CACHE_HOME", "pip")]),
    (".cache/composer", &[("COMPOSER_CACHE_DIR", ""), ("XDG_CACHE_HOME", "composer")]),
];
const CRATES: (&str, &[(&str, &str)]) = (".cargo/registry", &[("CARGO_HOME", "registry")]);
const MODULES: (&str, &[(&str, &str)]) =
    ("go/pkg/mod/cache/download", &[("GOMODCACHE", "cache/download"), ("GOPATH", "pkg/mod/cache/download")]);

fn of_person(host: &Host, (place, moves): (&str, &[(&str, &str)])) -> Option<PathBuf> {
    let moved = moves.iter().filter_map(|(variable, rest)| Some(host.path_in(variable)?.join(rest)));
    moved.chain(host.in_home(place)).find(|folder| folder.is_dir())
}

impl Folder {
    pub(super) fn copy_downloads(&self, earlier: &Install) -> EngineResult<()> {
        for home in [earlier.home().0, earlier.layer(HOME)] {
            for path in caches::downloads().iter().filter(|path| layers::is_real_folder(&home, path)) {
                for entry in fs::read_dir(home.join(path))? {
                    let entry = entry?;
                    let place = tree::join(path, &entry.file_name().to_string_lossy());
                    if let Some(node) = Node::read(&entry.path())? {
                        mirror::copy_whole(&entry.path(), &removal::make_way(&self.home(), &place)?, &node)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// For a set-up that is about to start. Returns the overlays that show it the person's caches.
    pub fn borrow_downloads(&mut self, repo: &Repository, contents: &Contents) -> EngineResult<Vec<Overlay>> {
        let host = Host::current();
        self.copy_locked_packages(repo, contents.files, &host)?;
        let mut overlays = Vec::new();
        for (number, cache) in SHOWN.into_iter().enumerate().filter(|_| contents.may_layer) {
            let Some(layer) = of_person(&host, cache) else { continue };
            if !layers::is_real_folder(&self.home(), cache.0) {
                fs::create_dir(removal::make_way(&self.home(), cache.0)?)?;
            }
            let work = self.slot.join(WORK).join(number.to_string());
            fs::create_dir_all(&work)?;
            overlays.push(Overlay { folder: self.home().join(cache.0), layers: vec![layer], work });
        }
        // A cache can lie on a disk that overlays do not work with.
        let verdicts = on_every_core(&overlays, 1, |batch| {
            batch.iter().filter(|overlay| sandbox::can_overlay(overlay)).cloned().collect::<Vec<_>>()
        });
        Ok(verdicts.concat())
    }

    /// cargo and Go build from their caches, so a copy gets the archives that the lock files name.
    fn copy_locked_packages(&mut self, repo: &Repository, tree: Oid, host: &Host) -> EngineResult<()> {
        let (crates, modules) = (of_person(host, CRATES), of_person(host, MODULES));
        for (_, entries) in self.survey(repo, tree)?.folders() {
            let text = |name: &str| {
                let file = entries.get(name.as_bytes()).filter(|entry| entry.is_file());
                let blob = file.map(|entry| repo.find_blob(entry.id)).transpose()?;
                EngineResult::Ok(
                    blob.map(|blob| String::from_utf8_lossy(blob.content()).into_owned()).unwrap_or_default(),
                )
            };
            if let Some(crates) = &crates {
                let lock = text("Cargo.lock")?;
                let registries = crates.join("index").read_dir().into_iter().flatten().flatten();
                for registry in registries.filter(|_| !lock.is_empty()) {
                    let files = lock_files::cached_crates(&lock, &registry.file_name().to_string_lossy());
                    self.copy_into_home(crates, CRATES.0, &files)?;
                }
            }
            if let Some(modules) = &modules {
                self.copy_into_home(modules, MODULES.0, &lock_files::cached_modules(&text("go.sum")?))?;
            }
        }
        Ok(())
    }

    fn copy_into_home(&self, cache: &Path, place: &str, files: &[String]) -> EngineResult<()> {
        for file in files.iter().filter(|file| tree::is_plain(file) && cache.join(file).is_file()) {
            let path = tree::join(place, file);
            if self.home().join(&path).symlink_metadata().is_err() {
                fs::copy(cache.join(file), removal::make_way(&self.home(), &path)?)?;
            }
        }
        Ok(())
    }
}
