//! A copy's `.git`. Every file in it is written again for every job, and whatever else an earlier job left there is
//! removed. Nodgate never runs git in it nor believes what it holds.

use std::fs;
use std::io;
use std::path::Path;

use git2::{ObjectType, Oid};
use nodgate_core::paths::within;

use super::objects::OwnObject;
use crate::error::EngineResult;
use crate::git::{Ancestry, GitConfig, Source, config, tree};
use crate::{platform, removal};

pub const FOLDER: &str = ".git";
const HOOKS: &str = "hooks";
const NAME: &str = "Nodgate";
const ADDRESS: &str = "agent@nodgate.invalid";
/// The person's settings that decide what a checkout's files hold.
const CONVERSIONS: [&str; 2] = ["core.autocrlf", "core.eol"];

/// The commit of a copy and the names for it.
pub struct Refs {
    pub objects: Vec<OwnObject>,
    head: Oid,
    packed: String,
}

impl Refs {
    pub fn of(ancestry: &Ancestry, tree: Oid) -> EngineResult<Self> {
        let signature = format!("{NAME} <{ADDRESS}> {} +0000", ancestry.time);
        let mut objects = Vec::new();
        let head = match ancestry.history {
            Some((commit, its_tree)) if its_tree == tree => commit,
            history => {
                let parent = history.map_or(String::new(), |(commit, _)| format!("parent {commit}\n"));
                let message = "chore: the project as it stands";
                let text =
                    format!("tree {tree}\n{parent}author {signature}\ncommitter {signature}\n\n{message}\n");
                objects.push(OwnObject::new(ObjectType::Commit, text)?);
                objects[0].id
            }
        };
        let mut packed = String::new();
        for tag in &ancestry.tags {
            let name = &tag.name;
            let mut target = tag.commit.unwrap_or(head);
            if tag.annotated {
                let text =
                    format!("object {target}\ntype commit\ntag {name}\ntagger {signature}\n\n{name}\n");
                let object = OwnObject::new(ObjectType::Tag, text)?;
                target = object.id;
                objects.push(object);
            }
            packed += &format!("{target} refs/tags/{name}\n");
        }
        if let Some((remote, trunk)) = &ancestry.trunk {
            packed += &format!("{head} refs/remotes/{remote}/{trunk}\n");
        }
        Ok(Self { objects, head, packed })
    }
}

/// The text of a copy's config file, with `more` settings at its end.
pub fn settings(person: &GitConfig, ancestry: &Ancestry, more: &[(String, String)]) -> String {
    let mut settings = Vec::new();
    let mut set = |key: &str, value: &str| settings.push((key.to_owned(), value.to_owned()));
    set("core.repositoryformatversion", "0");
    set("core.filemode", &cfg!(unix).to_string());
    set("core.symlinks", &cfg!(unix).to_string());
    set("core.ignorecase", &platform::IGNORES_CASE.to_string());
    // Owners and inodes are not the same inside a sandbox.
    set("core.checkStat", "minimal");
    set("core.trustctime", "false");
    set("gc.auto", "0");
    set("maintenance.auto", "false");
    set("user.name", NAME);
    set("user.email", ADDRESS);
    for key in CONVERSIONS {
        person.get(key).inspect(|value| set(key, value));
    }
    // The copy's commit holds filtered files as they are on disk.
    for filter in person.names_in("filter") {
        for (key, off) in [("clean", ""), ("smudge", ""), ("process", ""), ("required", "false")] {
            set(&format!("filter.{filter}.{key}"), off);
        }
    }
    if let Some((remote, _)) = &ancestry.trunk {
        set(&format!("remote.{remote}.url"), ".");
        set(&format!("remote.{remote}.fetch"), &format!("+refs/heads/*:refs/remotes/{remote}/*"));
    }
    settings.extend_from_slice(more);
    config::file_text(&settings)
}

pub struct Files<'a> {
    pub ancestry: &'a Ancestry,
    pub refs: &'a Refs,
    pub source: &'a Source,
    pub settings: &'a str,
    pub index: &'a [u8],
    /// The folder that it borrows all its objects from.
    pub objects: &'a Path,
}

pub fn write(root: &Path, files: &Files) -> EngineResult<()> {
    let branch = format!("refs/heads/{}", files.ancestry.branch);
    let head = format!("ref: {branch}\n");
    let tip = format!("{}\n", files.refs.head);
    let alternates = format!("{}\n", files.objects.display());
    let remote_head = files.ancestry.trunk.as_ref().map(|(remote, trunk)| {
        (format!("refs/remotes/{remote}/HEAD"), format!("ref: refs/remotes/{remote}/{trunk}\n"))
    });
    let mut wanted = vec![
        ("HEAD", head.as_bytes()),
        (&branch, tip.as_bytes()),
        ("config", files.settings.as_bytes()),
        ("index", files.index),
        ("objects/info/alternates", alternates.as_bytes()),
        ("packed-refs", files.refs.packed.as_bytes()),
        ("info/attributes", files.source.outside_attributes.as_bytes()),
    ];
    wanted.extend(remote_head.iter().map(|(path, content)| (path.as_str(), content.as_bytes())));
    wanted.retain(|(_, content)| !content.is_empty());

    let git = root.join(FOLDER);
    remove_all_but(&git, "", &Vec::from_iter(wanted.iter().map(|(path, _)| *path)))?;
    fs::create_dir_all(git.join(HOOKS))?;
    Ok(wanted.iter().try_for_each(|(path, content)| super::files::overwrite(&git.join(path), content))?)
}

/// Spares the `files` and their folders where they can be used again, since making a file costs far more than
/// writing to one. `path` is that of `place` in the repository.
fn remove_all_but(place: &Path, path: &str, files: &[&str]) -> io::Result<()> {
    let Ok(found) = place.symlink_metadata() else { return Ok(()) };
    let is_wanted = match files.contains(&path) {
        true => found.is_file(),
        false => {
            found.is_dir() && (["", HOOKS].contains(&path) || files.iter().any(|file| within(file, path)))
        }
    };
    if !is_wanted || !platform::is_reusable(&found) {
        return removal::remove(place);
    }
    for entry in found.is_dir().then(|| fs::read_dir(place)).transpose()?.into_iter().flatten() {
        let entry = entry?;
        match entry.file_name().to_str() {
            Some(name) => remove_all_but(&entry.path(), &tree::join(path, name), files)?,
            None => removal::remove(&entry.path())?,
        }
    }
    Ok(())
}
