//! One pooled folder, and making it hold what a job starts from: a tree's files, what set-up made of them, a
//! repository and a home. Nothing else that an earlier job left survives, but for the [`caches`].
//!
//! Moving to a new tree touches only what differs, and trusts file events to say where to look.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use git2::{Oid, Repository};
use nodgate_core::paths::within;
use serde::{Deserialize, Serialize};

use super::index::{Index, Stat};
use super::mirror::{Copied, Mirror};
use super::objects::{PackSource, Store};
use super::repository::{self, Refs};
use super::survey::Listings;
use super::touched::{FolderWatch, Touched, below};
use super::verified::Verified;
use super::{BuildCaches, Install, Pools, assets, caches, files, first_build, inputs, layers, setup};
use crate::error::EngineResult;
use crate::git::tree::{self, Entry, FOLDER, SUBMODULE};
use crate::git::{Ancestry, ObjectStore};
use crate::{platform, records, removal};

pub(super) const FILES: &str = "files";
pub(super) const HOME: &str = "home";
pub(super) const STATE: &str = "state.json";
const OBJECTS: &str = "objects";
const VERIFIED: &str = "verified";
const COPIED: &str = "copied";

/// What a job starts from.
pub struct Contents<'a> {
    /// The files as they are on disk, before set-up.
    pub files: Oid,
    /// The trees of the repository's commit and of its index.
    pub committed: Oid,
    pub staged: Oid,
    pub ancestry: &'a Ancestry,
    pub pack: PackSource<'a>,
    /// With any, the repository has these on top of its usual settings, and none that set-up made.
    pub git_settings: Vec<(String, String)>,
    pub install: Option<Arc<Install>>,
    /// Paths that are left as an earlier job had them.
    pub keep: &'a [String],
    /// Its processes will be started with the folder's overlays.
    pub may_layer: bool,
    pub build_caches: BuildCaches,
}

impl Contents<'_> {
    pub(super) fn git_settings(&self, objects: &ObjectStore) -> String {
        let of_setup = self.install.as_ref().and_then(|install| install.record.git_settings.clone());
        of_setup.filter(|_| self.git_settings.is_empty()).unwrap_or_else(|| {
            repository::settings(&objects.source.config, self.ancestry, &self.git_settings)
        })
    }
}

pub struct Folder {
    pub(super) slot: PathBuf,
    pub(super) pools: Arc<Pools>,
    pub(super) memory: Memory,
    pub(super) state: State,
    /// What set-up made, which is not freed while a job has it.
    pub(super) install: Option<Arc<Install>>,
    /// Likewise the first build.
    pub(super) built: Option<Arc<Install>>,
}

/// What is known of a folder's files, which is kept between its leases.
#[derive(Default)]
pub(super) struct Memory {
    pub verified: Verified,
    pub copied: Copied,
    /// The folders that a full look found edits in. Without it, the next move looks at everything.
    pub edited: Option<BTreeSet<String>>,
    watch: FolderWatch,
    pub listings: Listings,
    index: Index,
    objects: Store,
}

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct State {
    /// The last tree that the folder was made to hold, and the same with set-up's changes if it made any.
    tree: Option<String>,
    set_up: Option<String>,
    /// The id of what set-up made, and its outermost paths.
    install: Option<String>,
    pub installed: BTreeSet<String>,
    /// The outermost paths that hold something that is kept.
    caches: BTreeSet<String>,
    pub keep: Vec<String>,
    /// The pool and the id of the first build.
    built: Option<(String, String)>,
    /// The files that lie in its layer and not in the folder, with their versions.
    pub assets: BTreeMap<String, String>,
    is_overlaid: bool,
}

impl State {
    fn on_disk(&self) -> Option<Oid> {
        self.set_up.as_ref().or(self.tree.as_ref())?.parse().ok()
    }
}

/// What one pass of [`Folder::hold`] gathers.
#[derive(Default)]
struct Pass<'a> {
    installed: BTreeSet<String>,
    assets: BTreeMap<String, Entry>,
    keep: &'a [String],
    /// The folder's build caches no longer hold.
    drops_caches: bool,
    caches: BTreeSet<String>,
    touched: Touched,
    due: Vec<(String, Entry)>,
    seen: Vec<(String, Stat)>,
    /// Folders that were empty. They are watched once they are filled, to spare the queue.
    filled: Vec<(PathBuf, String)>,
}

impl Folder {
    pub(super) fn open(slot: PathBuf, memory: Option<Memory>, pools: Arc<Pools>) -> EngineResult<Self> {
        let state: State = records::load(&slot.join(STATE))?.unwrap_or_default();
        let memory = memory.unwrap_or_else(|| Memory {
            verified: Verified::load(&slot.join(VERIFIED)),
            copied: Copied::load(&slot.join(COPIED), state.install.as_deref().unwrap_or_default()),
            ..Memory::default()
        });
        Ok(Self { slot, pools, memory, state, install: None, built: None })
    }

    pub fn root(&self) -> PathBuf {
        self.slot.join(FILES)
    }

    /// The home folder of set-up, and of whatever runs on what it made.
    pub fn home(&self) -> PathBuf {
        self.slot.join(HOME)
    }

    /// What its repository and its set-up borrow, which a job must be able to read and not to change.
    pub fn borrowed(&self) -> Vec<PathBuf> {
        let of_setup = self.install.iter().flat_map(|install| install.record.borrowed.clone());
        of_setup.chain([self.slot.join(OBJECTS)]).collect()
    }

    /// Holds a tree's files and nothing else.
    #[cfg(test)]
    pub(super) fn hold_files(&mut self, repo: &Repository, tree: Oid) -> EngineResult<()> {
        self.fill(repo, tree, &mut Pass::default())?;
        self.state.tree = Some(tree.to_string());
        Ok(())
    }

    /// If `files` is what the folder was last made to hold, the tree against which a job's edits show.
    pub fn baseline(&self, files: Oid) -> Option<Oid> {
        self.state.on_disk().filter(|_| self.state.tree == Some(files.to_string()) && self.root().is_dir())
    }

    /// What set-up made in it, also for a job that began under the last daemon.
    pub fn install(&mut self, pool: &str) -> Option<Arc<Install>> {
        self.install =
            self.install.take().or_else(|| self.pools.installs.with_id(pool, self.state.install.as_ref()?));
        let find_built =
            || self.state.built.as_ref().and_then(|(pool, id)| self.pools.installs.with_id(pool, id));
        self.built = self.built.clone().or_else(find_built);
        self.install.clone()
    }

    /// Call it before a process writes in a folder that patches are taken from.
    pub fn distrust(&mut self) {
        self.memory.edited = None;
    }

    /// Drops what is known of where its files are, but not of what they hold.
    pub(super) fn forget(&mut self) -> EngineResult<()> {
        self.distrust();
        self.state = State::default();
        Ok(removal::remove(&self.slot.join(STATE))?)
    }

    /// A folder that an agent left unusable is set aside for a new one.
    pub fn hold(&mut self, objects: &ObjectStore, contents: &Contents) -> EngineResult<()> {
        self.try_hold(objects, contents).or_else(|error| {
            tracing::warn!(slot = %self.slot.display(), error = %error.0, "starting a workspace afresh");
            fs::create_dir_all(&self.slot)?;
            let discarded = tempfile::tempdir_in(&self.slot)?;
            for name in
                [FILES, HOME].into_iter().filter(|name| self.slot.join(name).symlink_metadata().is_ok())
            {
                fs::rename(self.slot.join(name), discarded.path().join(name))?;
            }
            self.forget()?;
            self.try_hold(objects, contents)
        })
    }

    fn try_hold(&mut self, objects: &ObjectStore, contents: &Contents) -> EngineResult<()> {
        self.install.clone_from(&contents.install);
        let install = contents.install.as_deref();
        let mut changed = Vec::new();
        let mut installed = BTreeSet::new();
        if let Some(install) = install {
            // Set-up saw a view. Where the whole project has something else, that stands.
            let viewed = install.record.tree.parse()?;
            for edit in install.changed()? {
                if tree::find(objects, viewed, &edit.0)? == tree::find(objects, contents.files, &edit.0)? {
                    changed.push(edit);
                }
            }
        }
        let tree = objects.edit(contents.files, &changed)?;
        for (path, ..) in install.iter().flat_map(|install| install.added()) {
            if has_room_for(objects, tree, path)? {
                installed.insert(path.clone());
            }
        }

        let before = self.state.clone();
        let drops_caches = !self.start_from(objects, &contents.build_caches, tree)?;
        let mut pass = Pass { installed, keep: contents.keep, drops_caches, ..Pass::default() };
        if contents.may_layer && !self.pools.originals.can_be_cloned() {
            pass.assets = self.pools.large_files.of(objects, tree)?;
        }
        self.link_assets(objects, &pass.assets, self.built.is_some() || !before.caches.is_empty())?;
        // Older kernels raise no event for a write through an overlay.
        if before.is_overlaid || drops_caches || before.assets != self.state.assets {
            self.distrust();
        }
        self.fill(objects, tree, &mut pass)?;
        self.state = State {
            tree: Some(contents.files.to_string()),
            set_up: (tree != contents.files).then(|| tree.to_string()),
            keep: contents.keep.into(),
            install: install.map(Install::id),
            installed: pass.installed,
            caches: pass.caches,
            built: self.built.as_deref().map(Install::address),
            assets: std::mem::take(&mut self.state.assets),
            is_overlaid: false,
        };
        self.state.is_overlaid = !self.overlays().is_empty();
        self.restore_installed(contents, drops_caches)?;
        self.uncover_layers()?;
        if drops_caches {
            self.record_first_build()?;
        }

        let refs = Refs::of(contents.ancestry, contents.committed)?;
        let packs = &self.pools.packs;
        let trees = [contents.committed, contents.staged];
        self.memory.objects.hold(
            &self.slot.join(OBJECTS),
            objects,
            packs,
            &contents.pack,
            &trees,
            &refs.objects,
        )?;
        self.memory.index.follow(objects, contents.staged, &pass.seen)?;
        let repository = repository::Files {
            ancestry: contents.ancestry,
            refs: &refs,
            source: &objects.source,
            settings: &contents.git_settings(objects),
            index: &self.memory.index.file(changed.iter().map(|edit| edit.0.as_str())),
            objects: &dunce::canonicalize(self.slot.join(OBJECTS))?,
        };
        repository::write(&self.root(), &repository)?;
        if self.state != before {
            // One that a crash tears cannot be read, and the next job then looks at every file.
            files::overwrite(&self.slot.join(STATE), &serde_json::to_vec(&self.state)?)?;
        }
        Ok(())
    }

    /// Makes the home, and whatever is no part of the tree, as set-up left them.
    fn restore_installed(&mut self, contents: &Contents, drops_caches: bool) -> EngineResult<()> {
        let root = self.root();
        let home = self.home();
        let mut keep: Vec<_> = contents.keep.iter().map(|path| root.join(path)).collect();
        keep.extend(caches::build_caches().iter().filter(|_| !drops_caches).map(|path| home.join(path)));
        let outermost = self.state.caches.union(&self.state.installed).map(|path| root.join(path));
        keep.extend(
            outermost
                .filter(|place| !drops_caches && caches::is_cargo_target(place))
                .flat_map(|place| caches::cargo_parts(&place)),
        );

        let id = self.state.install.as_deref().unwrap_or_default();
        let is_new = !self.memory.copied.is_of(id);
        let record = self.slot.join(COPIED);
        let copied = if is_new { Copied::load(&record, id) } else { std::mem::take(&mut self.memory.copied) };
        let mut mirror = Mirror::new(&copied, &keep, is_new);
        for path in
            self.state.caches.iter().filter(|path| !contents.keep.iter().any(|kept| within(path, kept)))
        {
            mirror.restore(&root.join(path), &root, None)?;
        }
        let install = contents.install.as_deref();
        for (path, original, node) in install.iter().flat_map(|install| install.added()) {
            if self.state.installed.contains(path) {
                fs::create_dir_all(root.join(tree::parent(path)))?;
                mirror.restore(&root.join(path), &original, Some(node))?;
            }
        }
        let (original, node) = install.map(Install::home).unwrap_or_default();
        mirror.restore(&home, &original, node)?;
        self.memory.copied = mirror.finish(&record)?;
        Ok(platform::create_private(&home)?)
    }

    fn fill(&mut self, repo: &Repository, tree: Oid, pass: &mut Pass) -> EngineResult<()> {
        let root = self.root();
        let clock = self.slot.join("clock");
        fs::create_dir_all(&root)?;
        pass.touched = self.memory.watch.take(&root);
        match self.memory.edited.take() {
            Some(edited) => pass.touched.folders.extend(edited),
            None => pass.touched = Touched::everything(),
        }
        let no_longer_installed = self.state.installed.difference(&pass.installed);
        pass.touched.folders.extend(no_longer_installed.map(|path| tree::parent(path).to_owned()));
        if pass.touched.is_everything() {
            self.memory.verified.begin_afresh();
        }
        self.memory.verified.tick(&clock)?;
        self.fill_folder(repo, &root, "", Some(tree), self.state.on_disk(), pass)?;

        files::write_all(repo, &self.pools.originals, &root, &pass.due)?;
        let Memory { verified, watch, edited, .. } = &mut self.memory;
        pass.filled.iter().for_each(|(folder, path)| watch.add(folder, path));
        verified.tick(&clock)?;
        for (path, entry) in pass.due.drain(..) {
            let file = root.join(&path);
            let found = file.symlink_metadata()?;
            verified.remember(&file, &found, entry);
            pass.seen.push((path, Stat::of(&found)));
        }
        verified.save(&self.slot.join(VERIFIED))?;
        *edited = Some(BTreeSet::new());
        Ok(())
    }

    /// A submodule that was not fetched has no tree, and is an empty folder.
    fn fill_folder(
        &mut self,
        repo: &Repository,
        folder: &Path,
        path: &str,
        tree: Option<Oid>,
        previous: Option<Oid>,
        pass: &mut Pass,
    ) -> EngineResult<()> {
        if tree.is_some() && previous == tree && !path.is_empty() && !pass.touched.reaches(path) {
            pass.caches.extend(below(&self.state.caches, path).cloned());
            return Ok(());
        }
        let mut found = listing(folder)?;
        if found.is_empty() {
            pass.filled.push((folder.into(), path.to_owned()));
        } else {
            self.memory.watch.add(folder, path);
        }
        let wanted = files::distinct(tree::entries(repo, tree)?);
        let previous = if previous == tree { None } else { Some(tree::entries(repo, previous)?) };
        let was = |name: &str| previous.as_ref().unwrap_or(&wanted).get(name.as_bytes()).copied();

        // Strays go first: on a file system that ignores case, one can be in a wanted file's way.
        for (name, _) in found.extract_if(.., |name, _| !wanted.contains_key(name.as_bytes())) {
            let place = folder.join(&name);
            let path = tree::join(path, &name);
            let is_kept = pass.keep.iter().any(|kept| within(kept, &path) || within(&path, kept));
            if path == repository::FOLDER {
                continue;
            } else if was(&name).is_some() || tree::plain_name(name.as_bytes()).is_none() {
                removal::remove(&place)?;
            } else if pass.installed.contains(&path) {
                continue;
            } else if is_kept || (!pass.drops_caches && caches::is_cargo_target(&place)) {
                pass.caches.insert(path);
            } else {
                removal::remove(&place)?;
            }
        }
        for (name, &entry) in &wanted {
            let Some(name) = tree::plain_name(name) else { continue };
            let file = folder.join(name);
            let path = tree::join(path, name);
            let there = found.get(name);
            if matches!(entry.mode, FOLDER | SUBMODULE) {
                let is_there = there.is_some_and(Metadata::is_dir);
                if !is_there {
                    removal::remove(&file)?;
                    fs::create_dir(&file)?;
                }
                let previous = was(name).and_then(Entry::tree).filter(|_| is_there);
                self.fill_folder(repo, &file, &path, entry.tree(), previous, pass)?;
            } else if pass.assets.contains_key(&path) {
                there.map_or(Ok(()), |_| removal::remove(&file))?;
                let original = self.slot.join(assets::FOLDER).join(&path).metadata()?;
                pass.seen.push((path, Stat::of(&original)));
            } else if let Some(there) = there
                && self.memory.verified.holds(&file, there, entry)?
            {
                pass.seen.push((path, Stat::of(there)));
            } else {
                pass.due.push((path, entry));
            }
        }
        Ok(())
    }
}

/// Whether `tree` has nothing at `path`, and no file or link on the way there.
fn has_room_for(repo: &Repository, tree: Oid, path: &str) -> EngineResult<bool> {
    for folder in tree::ancestors(path).skip(1) {
        match tree::find(repo, tree, folder)?.map(|entry| entry.mode) {
            None | Some(SUBMODULE) => return Ok(true),
            Some(FOLDER) => {}
            Some(_) => return Ok(false),
        }
    }
    Ok(tree::find(repo, tree, path)?.is_none())
}

/// The record goes first, so that a folder that is half gone is never taken for a ready one.
pub(super) fn wipe(slot: &Path) -> EngineResult<()> {
    let parts = [STATE, FILES, HOME, OBJECTS, setup::ASIDE, VERIFIED, COPIED, "clock", inputs::WITNESS];
    let for_layers = [layers::LAYER, layers::WORK, assets::FOLDER, first_build::RECORD];
    Ok(parts.iter().chain(&for_layers).try_for_each(|name| removal::remove(&slot.join(name)))?)
}

/// A name that is not Unicode could be neither shown nor landed faithfully, so it is an error.
pub(super) fn listing(folder: &Path) -> EngineResult<BTreeMap<String, Metadata>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().into_string();
        let name =
            name.map_err(|name| std::io::Error::other(format!("the name {name:?} is not valid Unicode")))?;
        found.insert(name, entry.metadata()?);
    }
    Ok(found)
}
