//! A tree's attributes, and the conversions that they call for between what git stores and what a checkout
//! holds. The git program decides and converts; it is only spared the call where no rule could apply.
//!
//! A file with a filter is converted whole by [`Conversion::Filters`], and any other by [`Conversion::Text`].

use std::collections::{BTreeMap, HashMap};

use git2::{Oid, Repository};

use super::scratch::Scratch;
use super::source::MEMORY;
use super::tree::{self, Entry, SUBMODULE};
use super::{ObjectStore, Source};
use crate::error::EngineResult;
use crate::records;

pub(super) const LFS: &str = "lfs";

pub struct Attributes<'a> {
    objects: &'a ObjectStore,
    source: &'a Source,
    /// The attributes files, with their text.
    files: Vec<(String, String)>,
    pub submodules: Vec<(String, Entry)>,
}

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub(super) enum Conversion {
    /// Line ends, `ident` and encodings.
    Text,
    Filters,
    /// Other filters may decrypt, and what they give is not for agents.
    LfsOnly,
}

/// The attributes that one path has a value for.
#[derive(Default)]
pub(super) struct PathAttributes(HashMap<String, String>);

impl PathAttributes {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    fn has(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value != "unset")
    }

    pub(super) fn merges_as_text(&self) -> bool {
        self.filter().is_none() && self.get("merge").is_none_or(|rule| matches!(rule, "set" | "text"))
    }

    pub fn filter(&self) -> Option<&str> {
        self.get("filter").filter(|name| !matches!(*name, "set" | "unset"))
    }
}

impl<'a> Attributes<'a> {
    pub(super) fn of(objects: &'a ObjectStore, source: &'a Source, tree: Oid) -> EngineResult<Self> {
        let mut attributes = Self { objects, source, files: Vec::new(), submodules: Vec::new() };
        for (path, entry) in source.rule_entries(objects, tree)?.iter() {
            if entry.mode == SUBMODULE {
                attributes.submodules.push((path.clone(), *entry));
            } else {
                let text = String::from_utf8_lossy(objects.find_blob(entry.id)?.content()).into_owned();
                attributes.files.push((path.clone(), text));
            }
        }
        Ok(attributes)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.files == other.files
    }

    /// Whether any rule could set one of these attributes.
    pub(super) fn mentions(&self, words: &[&str]) -> bool {
        let texts = self.files.iter().map(|file| &file.1).chain([&self.source.outside_attributes]);
        let mut rules = texts.flat_map(|text| text.lines()).filter(|line| !line.starts_with('#'));
        rules.any(|rule| words.iter().any(|word| rule.contains(word)))
    }

    pub(super) fn scratch(&self) -> EngineResult<Scratch<'a>> {
        let scratch = Scratch::new(self.objects, self.source)?;
        self.files.iter().try_for_each(|(path, text)| scratch.write(path, text.as_bytes()))?;
        Ok(scratch)
    }

    /// Paths with no attribute are left out.
    pub(super) fn of_paths(&self, paths: &[&str]) -> EngineResult<BTreeMap<String, PathAttributes>> {
        let mut found = BTreeMap::<_, PathAttributes>::new();
        let scratch = self.scratch()?;
        let output = scratch.git(&["check-attr", "--all", "-z", "--stdin"]).paths(paths)?.output()?;
        let output = String::from_utf8_lossy(&output);
        for [path, name, value] in output.split('\0').collect::<Vec<_>>().as_chunks().0 {
            found.entry((*path).to_owned()).or_default().0.insert((*name).to_owned(), (*value).to_owned());
        }
        Ok(found)
    }

    /// Whether the person has a program for this `direction` of the filter, "clean" or "smudge".
    pub(super) fn has_program(&self, filter: &str, direction: &str) -> bool {
        [direction, "process"]
            .iter()
            .any(|key| self.source.config.get(&format!("filter.{filter}.{key}")).is_some())
    }

    fn checks_out_crlf(&self) -> bool {
        let config = &self.source.config;
        config.is_true("core.autocrlf") || config.get("core.eol").map_or(cfg!(windows), |eol| eol == "crlf")
    }

    fn may_apply(&self, conversion: Conversion) -> bool {
        match conversion {
            Conversion::Text => self.checks_out_crlf() || self.mentions(&["crlf", "ident", "encoding"]),
            Conversion::Filters | Conversion::LfsOnly => self.mentions(&["filter"]),
        }
    }

    fn applies(&self, conversion: Conversion, path: &PathAttributes) -> bool {
        let filter = path.filter().filter(|filter| self.has_program(filter, "smudge"));
        match conversion {
            Conversion::Filters => filter.is_some(),
            Conversion::LfsOnly => filter == Some(LFS),
            Conversion::Text => {
                let crlf = path.get("eol").map_or(self.checks_out_crlf(), |eol| eol == "crlf");
                let has_line_ends = crlf && path.get("text") != Some("unset");
                filter.is_none() && (has_line_ends || path.has("ident") || path.has("working-tree-encoding"))
            }
        }
    }

    /// `tree` with its files as a checkout has them. Only those that differ from the last such tree are looked at.
    pub(super) fn check_out(&self, tree: Oid, conversion: Conversion) -> EngineResult<Oid> {
        if !self.may_apply(conversion) {
            return Ok(tree);
        }
        let way = records::digest(&(conversion, &self.files))?;
        let last = self.source.converted_trees.lock().get(&way).copied();
        let changes = tree::changes(self.objects, last.map(|last| last.0), Some(tree))?;
        let key = |path: &str, entry: Entry| (way.clone(), path.to_owned(), entry.id);
        let mut files: Vec<_> =
            changes.iter().filter_map(|change| Some((&*change.path, change.new?))).collect();
        files.retain(|(path, entry)| entry.is_file() && tree::is_plain(path) && !self.is_in_submodule(path));

        let mut converted = HashMap::new();
        files.retain(|&(path, entry)| {
            let known = self.source.converted_files.lock().get(&key(path, entry)).copied();
            converted.extend(known.map(|id| (path, id)));
            known.is_none()
        });
        converted.extend(self.check_out_files(&files, conversion)?);
        let mut memory = self.source.converted_files.lock();
        if memory.len() >= MEMORY {
            memory.clear();
        }
        // A first tree's files are remembered as that tree.
        for &(path, entry) in files.iter().filter(|_| last.is_some()) {
            memory.insert(key(path, entry), converted.get(path).copied().unwrap_or(entry.id));
        }
        drop(memory);

        let edits = changes.iter().filter(|change| last.is_some() || converted.contains_key(&*change.path));
        let edits = edits.map(|change| {
            let id = |entry: Entry| converted.get(&*change.path).copied().unwrap_or(entry.id);
            (&*change.path, change.new.map(|entry| Entry { id: id(entry), ..entry }))
        });
        let result = tree::edit(self.objects, last.map_or(tree, |last| last.1), edits)?;
        self.source.converted_trees.lock().insert(way, (tree, result));
        Ok(result)
    }

    /// The blobs of those `files` that the conversion applies to.
    pub(super) fn check_out_files<'p>(
        &self,
        files: &[(&'p str, Entry)],
        conversion: Conversion,
    ) -> EngineResult<Vec<(&'p str, Oid)>> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let attributes = self.of_paths(&files.iter().map(|file| file.0).collect::<Vec<_>>())?;
        let none = PathAttributes::default();
        let mut due = files.to_vec();
        due.retain(|(path, _)| self.applies(conversion, attributes.get(*path).unwrap_or(&none)));
        if due.is_empty() {
            return Ok(Vec::new());
        }
        let scratch = self.scratch()?;
        scratch.stage(due.iter().copied())?;
        scratch.git(&["checkout-index", "--all", "--force"]).run()?;
        let store =
            |(path, _): (&'p str, Entry)| Ok((path, self.objects.blob(&std::fs::read(scratch.path(path))?)?));
        due.into_iter().map(store).collect()
    }

    /// What git would store for each file. Those of `before` are what it takes them to replace.
    pub(super) fn check_in(&self, before: Oid, files: &[(&str, &[u8])]) -> EngineResult<Vec<Vec<u8>>> {
        let scratch = self.scratch()?;
        let mut earlier = Vec::new();
        for &(path, content) in files {
            scratch.write(path, content)?;
            earlier.extend(stored_file(self.objects, before, path)?.map(|entry| (path, entry)));
        }
        // Git leaves alone the line ends of a file that it already stores with CRLF.
        scratch.stage(earlier)?;
        let mut add = scratch.git(&["update-index", "--add", "--replace", "-z", "--stdin"]);
        for filter in self.source.config.names_in("filter") {
            // Otherwise git answers a filter's failure by storing the file as it is.
            add = add.setting(&format!("filter.{filter}.required"), "true");
        }
        add.paths(&files.iter().map(|file| file.0).collect::<Vec<_>>())?.run()?;

        let listing = scratch.git(&["ls-files", "--stage", "-z"]).records()?;
        let records = listing.iter().filter_map(|record| record.split_once('\t'));
        let ids: HashMap<_, _> =
            records.filter_map(|(entry, path)| Some((path, entry.split(' ').nth(1)?))).collect();
        let objects = scratch.objects()?;
        let stored = |(path, _): &(&str, _)| {
            Ok(objects.read(ids.get(path).copied().unwrap_or_default().parse()?)?.data().to_vec())
        };
        files.iter().map(stored).collect()
    }

    /// Gives files without a filter the line ends and the encoding that git stores them with.
    pub fn normalise(&self, before: Oid, files: &mut [(&str, &mut Vec<u8>)]) -> EngineResult<()> {
        let converts_all = self.mentions(&["ident", "encoding"]);
        let converts_line_ends =
            self.source.config.get("core.autocrlf").is_some() || self.mentions(&["text", "eol", "crlf"]);
        let may_differ = |content: &[u8]| converts_all || (converts_line_ends && content.contains(&b'\r'));
        let mut due: Vec<_> = files.iter_mut().filter(|file| may_differ(file.1)).collect();
        if !due.is_empty() && self.mentions(&["filter"]) {
            let attributes = self.of_paths(&due.iter().map(|file| file.0).collect::<Vec<_>>())?;
            due.retain(|file| attributes.get(file.0).and_then(PathAttributes::filter).is_none());
        }
        if !due.is_empty() {
            let stored =
                self.check_in(before, &due.iter().map(|file| (file.0, &file.1[..])).collect::<Vec<_>>())?;
            due.into_iter().zip(stored).for_each(|(file, stored)| *file.1 = stored);
        }
        Ok(())
    }

    /// `tree` with the line ends and encodings of a checkout.
    pub fn as_on_disk(&self, tree: Oid) -> EngineResult<Oid> {
        self.check_out(tree, Conversion::Text)
    }

    pub fn is_in_submodule(&self, path: &str) -> bool {
        self.submodules.iter().any(|(folder, _)| nodgate_core::paths::within(path, folder))
    }

    pub(super) fn objects(&self) -> &'a ObjectStore {
        self.objects
    }
}

pub(super) fn stored_file(repo: &Repository, tree: Oid, path: &str) -> EngineResult<Option<Entry>> {
    Ok(tree::find(repo, tree, path)?.filter(|entry| entry.is_file()))
}
