//! A folder in which the person edits a proposal by hand. Git fills and reads it with the person's own settings, so
//! filters, line ends and ignore rules work as in their checkout. Edits there are lost only if they discard them.

use std::fs;
use std::path::PathBuf;

use git2::{Oid, Repository};
use nodgate_protocol::{CommitId, EditingFolder};

use super::{Git, ObjectStore, tree};
use crate::error::EngineResult;
use crate::records;

pub struct Editing<'a> {
    pub objects: &'a ObjectStore,
    /// Holds the files, their index, and the tree that the edits are measured from.
    pub folder: PathBuf,
    /// What an editor calls the files' folder.
    pub name: String,
}

impl Editing<'_> {
    pub fn files(&self) -> PathBuf {
        self.folder.join("files").join(&self.name)
    }

    fn git(&self, arguments: &[&str]) -> Git {
        self.objects.source.git_in(
            &self.folder,
            &self.files(),
            &self.objects.path().join("objects"),
            arguments,
        )
    }

    fn record(&self) -> PathBuf {
        self.folder.join("tree.json")
    }

    /// The tree that the files last were before any edit, and the one that they are now. None without a folder.
    pub fn trees(&self) -> EngineResult<Option<(Oid, Oid)>> {
        let Some(before) = records::kept::<String>(&self.record())?.filter(|_| self.files().is_dir()) else {
            return Ok(None);
        };
        self.git(&["add", "--all"]).run()?;
        Ok(Some((before.parse()?, self.git(&["write-tree"]).text()?.parse()?)))
    }

    pub fn describe(&self) -> EngineResult<Option<EditingFolder>> {
        let Some((before, now)) = self.trees()? else { return Ok(None) };
        let changes = tree::changes(self.objects, Some(before), Some(now))?;
        let edited = changes.into_iter().map(|change| change.path).collect();
        Ok(Some(EditingFolder { path: self.files().to_string_lossy().into_owned(), edited }))
    }

    /// Makes the files those of `revision`, whatever they hold now.
    pub fn reset(&self, revision: &CommitId) -> EngineResult<()> {
        fs::create_dir_all(self.files())?;
        let (_, tree) = self.objects.patch(revision)?;
        self.git(&["read-tree", "--reset", "-u", "--no-recurse-submodules", &tree.to_string()]).run()?;
        self.settle(tree)?;
        self.show_in_editors(revision)
    }

    /// The files are `tree`, and no longer count as edited.
    pub fn settle(&self, tree: Oid) -> EngineResult<()> {
        records::keep(&self.record(), &tree.to_string())
    }

    /// A repository of the folder's own, in which the proposal is the last commit. Nodgate never reads it.
    fn show_in_editors(&self, revision: &CommitId) -> EngineResult<()> {
        let own = Repository::init(self.files())?.path().to_owned();
        let borrowed = format!("{}\n", self.objects.path().join("objects").display());
        fs::write(own.join("objects/info/alternates"), borrowed)?;
        fs::write(own.join("HEAD"), format!("{revision}\n"))?;
        Ok(fs::copy(self.folder.join("index"), own.join("index")).map(drop)?)
    }
}
