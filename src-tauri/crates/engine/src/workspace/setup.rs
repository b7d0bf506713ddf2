//! A folder while a set-up command runs in it. The command starts from clean, at the folder's own paths, since
//! what it makes can hold them. The folder's warm files wait beside it meanwhile.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nodgate_protocol::{CheckResult, Error, ErrorCode, text};

use super::folder::{FILES, HOME};
use super::inputs::{self, Inputs};
use super::installs::{self, InstallRecord};
use super::layers::{self, Layered};
use super::{Contents, Folder, Install, Recipe, caches, files, first_build, repository};
use crate::error::EngineResult;
use crate::git::ObjectStore;
use crate::removal;

pub(super) const ASIDE: &str = "aside";
/// What waits there.
const WARM: [&str; 3] = [FILES, HOME, first_build::RECORD];
/// In files.
const WORTH_A_LAYER: usize = 200;
const LONGEST_GIT_SETTINGS: u64 = 1 << 20;

/// What is known of a set-up that has succeeded.
pub struct Finished<'a> {
    pub pool: &'a str,
    pub recipe: Recipe,
    pub of_branch: bool,
    pub result: CheckResult,
    pub borrowed: Vec<PathBuf>,
    /// The registry tokens that it had, which no other job may get.
    pub tokens: Vec<String>,
    /// If it ran on a runner, the paths that it used there, where those are known.
    pub used_on_runner: Option<Option<std::collections::BTreeSet<String>>>,
}

impl Folder {
    /// `downloads` is an earlier install, whose downloaded packages spare the command most of its fetching.
    pub fn begin_setup(
        &mut self,
        objects: &ObjectStore,
        contents: &Contents,
        downloads: Option<&Install>,
    ) -> EngineResult<()> {
        let aside = self.slot.join(ASIDE);
        removal::remove(&aside)?;
        fs::create_dir_all(&aside)?;
        self.forget()?;
        for name in WARM.into_iter().filter(|name| self.slot.join(name).exists()) {
            fs::rename(self.slot.join(name), aside.join(name))?;
        }
        self.hold(objects, contents)?;
        downloads.into_iter().try_for_each(|earlier| self.copy_downloads(earlier))?;
        let survey = self.survey(objects, contents.files)?;
        inputs::watch(&self.slot, &self.root(), &survey, &self.state.assets)
    }

    /// Whether a command was begun here, and what it made has not been taken out.
    pub fn is_in_setup(&self) -> bool {
        self.slot.join(inputs::WITNESS).exists()
    }

    /// Takes what the command made out of the folder, and keeps it.
    pub fn keep_setup(
        &mut self,
        objects: &ObjectStore,
        contents: &Contents,
        finished: Finished,
    ) -> EngineResult<Arc<Install>> {
        let root = self.root();
        let survey = self.survey(objects, contents.files)?;
        let inputs = match finished.used_on_runner.clone() {
            Some(used) => Inputs::reported(&self.slot, &survey, used)?,
            None => Inputs::collect(&self.slot, &root, &survey, &self.state.assets)?,
        };
        let changes = self.changes(objects, survey)?;
        let mut changed = Vec::new();
        for edit in changes.edits {
            let blob = |mode| {
                Ok::<_, crate::error::EngineError>(
                    objects.blob(&files::content(&root.join(&edit.path), mode)?)?,
                )
            };
            let file =
                edit.file.map(|file| blob(file.mode).map(|id| (id.to_string(), file.mode))).transpose()?;
            changed.push((edit.path, file));
        }
        let added: Vec<_> = changes.untracked.into_iter().map(|entry| entry.path).collect();
        let Finished { pool, recipe, of_branch, result, borrowed, tokens, .. } = finished;
        let made = added.iter().chain(changed.iter().map(|file| &file.0)).map(|path| root.join(path));
        refuse_tokens(made.chain([self.home()]), &self.slot, &tokens)?;
        let layered = || if contents.may_layer { self.bulk_among(&added) } else { Layered::default() };
        let record = InstallRecord {
            of_branch,
            layered: layered(),
            inputs,
            added: added.clone(),
            changed,
            borrowed,
            git_settings: self.git_settings().filter(|text| *text != contents.git_settings(objects)),
            ..InstallRecord::new(recipe, contents.files, result)
        };
        self.pools.installs.add(pool, record, |install| {
            layered().lift(&self.slot, install)?;
            for (number, path) in added.iter().enumerate() {
                fs::rename(root.join(path), installs::original(install, number))?;
            }
            Ok(fs::rename(self.home(), install.join(HOME))?)
        })
    }

    /// What is worth a layer, of the `added` folders and of the home. A workspace's package has a folder of a few
    /// links, which is copied, since git cannot move a folder that a layer shows through.
    fn bulk_among(&self, added: &[String]) -> Layered {
        let root = self.root();
        let is_bulk = |path: &&String| {
            let files = || ignore::WalkBuilder::new(root.join(path)).standard_filters(false).build();
            layers::is_real_folder(&root, path)
                && caches::holds_packages(&root.join(path))
                && files().nth(WORTH_A_LAYER).is_some()
        };
        let mut home = caches::bulk();
        home.retain(|path| layers::is_real_folder(&self.home(), path));
        Layered { files: added.iter().filter(is_bulk).cloned().collect(), home }
    }

    /// The text of the repository's config file, which is passed on to later jobs and never interpreted here.
    fn git_settings(&self) -> Option<String> {
        let git = self.root().join(repository::FOLDER);
        git.symlink_metadata().ok().filter(|found| found.is_dir())?;
        let file = git.join("config");
        file.symlink_metadata().ok().filter(|found| found.is_file() && found.len() < LONGEST_GIT_SETTINGS)?;
        fs::read_to_string(file).ok()
    }

    /// Brings the warm files back, whether or not the command succeeded.
    pub fn end_setup(&mut self) -> EngineResult<()> {
        let aside = self.slot.join(ASIDE);
        removal::remove(&self.slot.join(inputs::WITNESS))?;
        self.forget()?;
        for name in WARM.into_iter().filter(|name| aside.join(name).exists()) {
            removal::remove(&self.slot.join(name))?;
            fs::rename(aside.join(name), self.slot.join(name))?;
        }
        Ok(removal::remove(&aside)?)
    }
}

fn refuse_tokens(places: impl Iterator<Item = PathBuf>, slot: &Path, tokens: &[String]) -> EngineResult<()> {
    for place in places.filter(|place| !tokens.is_empty() && !place.is_symlink()) {
        for file in ignore::WalkBuilder::new(place).standard_filters(false).build().flatten() {
            if !file.file_type().is_some_and(|kind| kind.is_file()) {
                continue;
            }
            let content = fs::read(file.path())?;
            if tokens.iter().any(|token| memchr::memmem::find(&content, token.as_bytes()).is_some()) {
                let path = file.path().strip_prefix(slot).unwrap_or(file.path()).display();
                let message = text!("Set-up left a registry token in {path}, where agents would read it.");
                let hint = text!("Have the set-up command remove that file at its end, then try again.");
                return Err(Error::new(ErrorCode::SetUpFailed, message).hint(hint).into());
            }
        }
    }
    Ok(())
}
