//! The caches of a project's first build, made from clean on the person's own branch. They become a layer of every
//! folder, so that dependencies are compiled once. It is kept like an [`Install`], and never changes.

use std::fs;
use std::sync::Arc;

use git2::{Oid, Repository};
use nodgate_core::paths::within;
use nodgate_protocol::CheckResult;

use super::folder::{FILES, HOME};
use super::installs::InstallRecord;
use super::layers::{self, LAYER, Layered};
use super::{Folder, Install, Recipe, caches};
use crate::error::EngineResult;
use crate::git::{ObjectStore, tree};
use crate::removal;

/// In a pooled folder. It names the first build that the folder's own caches are additions to.
pub(super) const RECORD: &str = "built";
const MANIFESTS: [&str; 2] = ["Cargo.toml", "go.mod"];

/// The build caches that a job starts with.
#[derive(Clone, Default)]
pub enum BuildCaches {
    /// Those that earlier jobs left in its folder.
    #[default]
    Own,
    None,
    /// A first build's, and what earlier jobs in its folder added to them.
    Over(Arc<Install>),
}

/// Whether the project, or a folder at its top, is of a kind whose first build is worth waiting for.
pub fn compiles(repo: &Repository, tree: Oid) -> EngineResult<bool> {
    let folders = tree::entries(repo, Some(tree))?.into_values().filter_map(tree::Entry::tree);
    for folder in folders.chain([tree]) {
        let folder = repo.find_tree(folder)?;
        if MANIFESTS.iter().any(|name| folder.get_name(name).is_some()) {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Folder {
    /// Takes up the first build, if it fits `tree`. Returns whether the folder's own caches still hold.
    pub(super) fn start_from(
        &mut self,
        repo: &Repository,
        wanted: &BuildCaches,
        tree: Oid,
    ) -> EngineResult<bool> {
        self.built = None;
        let mut differing = Vec::new();
        if let BuildCaches::Over(built) = wanted
            && has_manifests(repo, tree, built)?
            && let Ok(changes) = tree::changes(repo, Some(built.record.tree.parse()?), Some(tree))
        {
            self.built = Some(built.clone());
            differing = changes;
        }
        let before = fs::read_to_string(self.slot.join(RECORD)).unwrap_or_default();
        if before == self.built_id() && !matches!(wanted, BuildCaches::None) {
            return Ok(true);
        }
        // cargo takes a file that is older than the build for the one that was built, so these are written again.
        fs::create_dir_all(self.root())?;
        for change in differing.iter().filter(|change| tree::is_plain(&change.path)) {
            removal::make_way(&self.root(), &change.path)?;
        }
        fs::write(self.slot.join(RECORD), "changing")?;
        Ok(false)
    }

    /// Call it once the caches that no longer held are gone.
    pub(super) fn record_first_build(&self) -> std::io::Result<()> {
        fs::write(self.slot.join(RECORD), self.built_id())
    }

    fn built_id(&self) -> String {
        self.built.as_deref().map(Install::id).unwrap_or_default()
    }

    /// Takes the caches out of a folder that held `files`, and had none before the checks ran in it.
    pub fn keep_first_build(
        &mut self,
        objects: &ObjectStore,
        files: Oid,
        (pool, recipe): (&str, Recipe),
        result: CheckResult,
    ) -> EngineResult<()> {
        let Some(tree) = self.baseline(files) else { return Ok(()) };
        let root = self.root();
        let survey = self.survey(objects, tree)?;
        let changes = self.changes(objects, survey)?;
        // A build of anything but the tree's own files could later pass for theirs.
        let is_of_tree = changes.edits.is_empty()
            && self.state.installed.iter().all(|path| caches::holds_packages(&root.join(path)));
        let mut layered = Layered::default();
        if is_of_tree {
            let is_kept =
                |path: &str| self.state.keep.iter().any(|kept| within(path, kept) || within(kept, path));
            let new = changes.untracked.into_iter().filter(|entry| entry.is_folder).map(|entry| entry.path);
            layered.files =
                new.filter(|path| caches::is_cargo_target(&root.join(path)) && !is_kept(path)).collect();
            layered.home = caches::build_caches();
            layered.home.retain(|path| layers::is_real_folder(&self.home(), path));
        }
        let mut moved: Vec<_> = layered.home.iter().map(|path| self.home().join(path)).collect();
        moved.extend(layered.files.iter().flat_map(|path| caches::cargo_parts(&root.join(path))));
        moved.retain(|part| part.symlink_metadata().is_ok_and(|found| !found.is_symlink()));

        fs::write(self.slot.join(RECORD), "changing")?;
        self.pools.installs.add(
            pool,
            InstallRecord { layered, ..InstallRecord::new(recipe, tree, result) },
            |install| {
                let layer = install.join(LAYER);
                [FILES, HOME].into_iter().try_for_each(|side| fs::create_dir_all(layer.join(side)))?;
                fs::create_dir(install.join(HOME))?;
                for part in &moved {
                    let place = layer.join(part.strip_prefix(&self.slot).unwrap_or(part));
                    fs::create_dir_all(place.parent().unwrap_or(&layer))?;
                    fs::rename(part, place)?;
                }
                Ok(())
            },
        )?;
        Ok(())
    }
}

/// Whether each of cargo's folders in `built` still has its place in `tree`.
fn has_manifests(repo: &Repository, tree: Oid, built: &Install) -> EngineResult<bool> {
    for target in &built.record.layered.files {
        let manifest = tree::join(tree::parent(target), MANIFESTS[0]);
        if tree::find(repo, tree, &manifest)?.is_none() || tree::find(repo, tree, target)?.is_some() {
            return Ok(false);
        }
    }
    Ok(true)
}
