//! What git keeps something else in place of: filtered files and submodules.
//!
//! Checks get all of it as the person's checkout has it. Agents get LFS files and submodules. Any other filter
//! may be an encryption, so they get its files as they are stored, except for those that agents wrote.

use std::collections::BTreeSet;
use std::path::PathBuf;

use git2::Oid;
use nodgate_protocol::t;

use super::attributes::{Attributes, Conversion, LFS, stored_file};
use super::tree::{self, Entry};
use super::{ObjectStore, Source};
use crate::error::EngineResult;
use crate::records;

/// Files for a tree, where `None` removes one.
pub type Edits = Vec<(String, Option<Entry>)>;

impl ObjectStore {
    /// `tree` as checks get it.
    pub fn unpacked(&self, tree: Oid) -> EngineResult<Oid> {
        self.unpack(&self.source, tree, Conversion::Filters)
    }

    /// `tree` as agents could get it. What they do get is a view of that.
    pub fn readable(&self, tree: Oid) -> EngineResult<Oid> {
        let readable = self.unpack(&self.source, tree, Conversion::LfsOnly)?;
        let mut written = Vec::new();
        for (path, stored, plain) in
            records::kept::<WrittenFiles>(&self.written_record())?.unwrap_or_default()
        {
            if let Some(entry) =
                stored_file(self, tree, &path)?.filter(|entry| entry.id.to_string() == stored)
            {
                written.push((path, Some(Entry { id: plain.parse()?, ..entry })));
            }
        }
        self.edit(readable, &written)
    }

    fn unpack(&self, source: &Source, tree: Oid, conversion: Conversion) -> EngineResult<Oid> {
        let attributes = Attributes::of(self, source, tree)?;
        let mut submodules = Vec::new();
        for (path, link) in &attributes.submodules {
            // One that the person has not fetched stays an empty folder, as in a clone.
            let Some((checkout, source)) = source.submodule(path)? else { continue };
            let Ok(inner) = checkout.find_commit(link.id).map(|commit| commit.tree_id()) else { continue };
            self.borrow_objects(&checkout)?;
            let files =
                Attributes::of(self, &source, inner)?.as_on_disk(self.unpack(&source, inner, conversion)?)?;
            submodules.push((path.clone(), Some(Entry::folder(files))));
        }
        self.edit(attributes.check_out(tree, conversion)?, &submodules)
    }

    /// The submodules of `tree` that the person has checked out.
    pub fn fetched_submodules(&self, tree: Oid) -> EngineResult<BTreeSet<String>> {
        let paths = self.attributes(tree)?.submodules.into_iter().map(|(path, _)| path);
        Ok(paths.filter(|path| self.source.root.join(path).join(".git").exists()).collect())
    }

    fn written_record(&self) -> PathBuf {
        self.path().join("written.json")
    }
}

/// The filtered files that agents wrote: each one's path, its stored blob and its plain one.
type WrittenFiles = Vec<(String, String, String)>;

impl Attributes<'_> {
    /// Puts each edited file through its filter. One that cannot be is taken out, and gets a sentence.
    /// `before` is the stored tree that was edited.
    pub fn apply_filters(&self, before: Oid, edits: &mut Edits) -> EngineResult<Vec<String>> {
        let files = edits.iter().filter(|edit| edit.1.is_some_and(Entry::is_file));
        let paths: Vec<_> = files.map(|edit| edit.0.as_str()).collect();
        if paths.is_empty() || !self.mentions(&["filter"]) {
            return Ok(Vec::new());
        }
        let attributes = self.of_paths(&paths)?;
        let mut refused = Vec::new();
        for (path, entry) in std::mem::take(edits) {
            match entry.zip(attributes.get(&path).and_then(|own| own.filter())) {
                None => edits.push((path, entry)),
                Some((entry, filter)) => match self.filtered(before, &path, entry, filter)? {
                    Ok(id) => edits.push((path, Some(Entry { id, ..entry }))),
                    Err(reason) => refused.push(reason),
                },
            }
        }
        Ok(refused)
    }

    /// The blob that git would store for `plain`, or why there is none.
    fn filtered(
        &self,
        before: Oid,
        path: &str,
        plain: Entry,
        filter: &str,
    ) -> EngineResult<Result<Oid, String>> {
        let objects = self.objects();
        if !self.has_program(filter, "clean") {
            return Ok(Err(t!(
                "{path} must go through git's filter \"{filter}\", which is not set up on this computer."
            )));
        }
        if filter != LFS && self.is_encrypted(before, path, filter)? {
            return Ok(Err(t!("{path} is encrypted, so only the person can change it.")));
        }
        let stored = match self.check_in(before, &[(path, objects.find_blob(plain.id)?.content())]) {
            Ok(stored) => objects.blob(&stored.concat())?,
            Err(error) => {
                let cause = error.0.message;
                return Ok(Err(t!("Git's filter \"{filter}\" failed on {path}. {cause}")));
            }
        };
        let file = [(path, Entry { id: stored, ..plain })];
        // Agents get back only the very text that they wrote, so the filter never decrypts for them.
        if filter != LFS
            && stored != plain.id
            && self.check_out_files(&file, Conversion::Filters)? == [(path, plain.id)]
        {
            let _alone = super::object_store::WRITING.lock();
            let mut written: WrittenFiles = records::kept(&objects.written_record())?.unwrap_or_default();
            written.push((path.to_owned(), stored.to_string(), plain.id.to_string()));
            records::keep(&objects.written_record(), &written)?;
        }
        Ok(Ok(stored))
    }

    /// Whether what agents were given at `path` is a code for the file, so that an edit of it would be nonsense.
    /// A filter that only fills in a word or two stores its own output unchanged.
    fn is_encrypted(&self, before: Oid, path: &str, filter: &str) -> EngineResult<bool> {
        let objects = self.objects();
        let Some(given) = tree::read(objects, objects.readable(before)?, path)? else { return Ok(false) };
        if tree::read(objects, objects.unpacked(before)?, path)?.as_ref() == Some(&given) {
            return Ok(false);
        }
        let is_stable = self.check_in(before, &[(path, &given)]).is_ok_and(|stored| stored.concat() == given);
        Ok(filter.contains("crypt") || !is_stable)
    }

    /// The files that a patch changed in `merged` whose filter is another than the one they were stored by.
    /// Each is given as `made`, the attributes of the patch's own tree, would check it out.
    pub fn refiltered(&self, made: &Self, changes: &[tree::Change]) -> EngineResult<Edits> {
        let files = changes.iter().filter_map(|change| Some((&*change.path, change.new?)));
        let mut files: Vec<_> = files.filter(|file| file.1.is_file()).collect();
        if files.is_empty() || self.is_same(made) || !self.mentions(&["filter"]) {
            return Ok(Vec::new());
        }
        let paths: Vec<_> = files.iter().map(|file| file.0).collect();
        let now = self.of_paths(&paths)?;
        let then = made.of_paths(&paths)?;
        files.retain(|(path, _)| {
            let filter = now.get(*path).and_then(|own| own.filter());
            filter.is_some() && filter != then.get(*path).and_then(|own| own.filter())
        });
        let plain = made.check_out_files(&files, Conversion::Filters)?;
        let edit = |(path, entry): (&str, Entry)| {
            let id = plain.iter().find(|file| file.0 == path).map_or(entry.id, |file| file.1);
            (path.to_owned(), Some(Entry { id, ..entry }))
        };
        Ok(files.into_iter().map(edit).collect())
    }
}
