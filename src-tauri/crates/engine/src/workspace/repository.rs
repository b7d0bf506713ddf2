//! A copy's `.git`. It is made anew for every job, and Nodgate never runs git in it nor believes what it holds.

use std::fs;
use std::path::Path;

use git2::{ObjectType, Oid};

use super::objects::OwnObject;
use crate::error::EngineResult;
use crate::git::{Ancestry, GitConfig, Source, config};

pub const FOLDER: &str = ".git";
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
    set("core.ignorecase", &crate::platform::IGNORES_CASE.to_string());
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

/// Nothing may be at the repository's place in `root`.
pub fn write(root: &Path, files: &Files) -> EngineResult<()> {
    let git = root.join(FOLDER);
    let write = |path: &str, content: &[u8]| {
        let file = git.join(path);
        fs::create_dir_all(file.parent().unwrap_or(&git)).and_then(|()| fs::write(file, content))
    };
    let branch = format!("refs/heads/{}", files.ancestry.branch);
    write("HEAD", format!("ref: {branch}\n").as_bytes())?;
    write(&branch, format!("{}\n", files.refs.head).as_bytes())?;
    write("config", files.settings.as_bytes())?;
    write("index", files.index)?;
    write("objects/info/alternates", format!("{}\n", files.objects.display()).as_bytes())?;
    fs::create_dir(git.join("hooks"))?;
    if !files.refs.packed.is_empty() {
        write("packed-refs", files.refs.packed.as_bytes())?;
    }
    if let Some((remote, trunk)) = &files.ancestry.trunk {
        write(
            &format!("refs/remotes/{remote}/HEAD"),
            format!("ref: refs/remotes/{remote}/{trunk}\n").as_bytes(),
        )?;
    }
    if !files.source.outside_attributes.is_empty() {
        write("info/attributes", files.source.outside_attributes.as_bytes())?;
    }
    Ok(())
}
