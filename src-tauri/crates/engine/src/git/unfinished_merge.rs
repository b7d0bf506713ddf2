//! A merge that git could not finish, laid out for an agent. Whatever either side wrote is in the tree: between conflict
//! markers, or as a file of its own.

use git2::Oid;
use nodgate_core::modes::merge::Clash;
use nodgate_core::plan;
use nodgate_protocol::PlanMerge;

use super::ObjectStore;
use super::clashes::{self, Carried};
use super::tree::{self, Change, Entry};
use crate::error::EngineResult;

pub struct Sides<'a> {
    pub base: Oid,
    pub ours: Oid,
    pub theirs: Oid,
    /// Whose `theirs` is.
    pub remote: &'a str,
    pub plan: Option<&'a str>,
    /// The files that no agent may edit, and in which markers would therefore stay.
    pub protected: &'a [&'a str],
}

pub struct Unfinished {
    pub tree: Oid,
    /// By path, what is left to do.
    pub clashes: Vec<(String, Clash)>,
}

/// None if git can finish the merge.
pub fn lay_out(objects: &ObjectStore, sides: &Sides) -> EngineResult<Option<Unfinished>> {
    let Carried { mut tree, clashed, mut left_out } =
        clashes::carry_as(objects, (sides.base, sides.theirs), sides.ours, sides.remote)?;
    if clashed.is_empty() {
        return Ok(None);
    }
    let mut found = Vec::new();
    for path in clashed {
        if !clashes::has_markers(objects, tree, &path)? {
            continue;
        }
        if !sides.protected.contains(&path.as_str()) {
            found.push((path, Clash::Marked));
            continue;
        }
        let [old, ours, new] =
            [sides.base, sides.ours, sides.theirs].map(|side| tree::find(objects, side, &path));
        let merged = merged_plan(objects, sides, &path)?;
        tree = tree::edit(objects, tree, [(path.as_str(), merged.or(ours?))])?;
        if merged.is_none() {
            left_out.push(Change { path, old: old?, new: new? });
        }
    }
    for Change { path, new, .. } in left_out {
        let ours = tree::find(objects, tree, &path)?;
        if new == ours {
            continue;
        }
        if new.is_none() {
            found.push((path, Clash::RemovedByThem));
            continue;
        }
        let place = free_place(objects, tree, &path, sides.remote)?;
        tree = tree::edit(objects, tree, [(place.as_str(), new)])?;
        let clash = if place == path { Clash::OnlyTheirs } else { Clash::Beside(place) };
        found.push((path, clash));
    }
    Ok(Some(Unfinished { tree, clashes: found }))
}

/// A plan is merged task by task, which succeeds where both sides changed rows that are neighbours.
fn merged_plan(objects: &ObjectStore, sides: &Sides, path: &str) -> EngineResult<Option<Entry>> {
    if sides.plan != Some(path) {
        return Ok(None);
    }
    let text =
        |side| tree::read(objects, side, path).map(|bytes| String::from_utf8(bytes.unwrap_or_default()).ok());
    let (Some(base), Some(ours), Some(theirs)) = (text(sides.base)?, text(sides.ours)?, text(sides.theirs)?)
    else {
        return Ok(None);
    };
    let PlanMerge::Merged { text } = plan::merge(&base, &ours, &theirs) else { return Ok(None) };
    Ok(Some(Entry { id: objects.blob(text.as_bytes())?, mode: tree::FILE }))
}

/// `path`, with the remote's name put into the part of it that is taken, as in `logo.from-origin.png`.
fn free_place(objects: &ObjectStore, tree: Oid, path: &str, remote: &str) -> EngineResult<String> {
    let mut place = path.to_owned();
    while let Some(taken) = taken_part(objects, tree, &place)? {
        let name = tree::name(taken);
        let ending = name.rfind('.').filter(|&dot| dot > 0).map_or(0, |dot| name.len() - dot);
        place.insert_str(taken.len() - ending, &format!(".from-{}", remote.replace('/', "-")));
    }
    Ok(place)
}

/// The whole of `path` if something is there, or a folder on the way whose name a file has.
fn taken_part<'a>(objects: &ObjectStore, tree: Oid, path: &'a str) -> EngineResult<Option<&'a str>> {
    for part in tree::ancestors(path).skip(1).chain([path]) {
        if tree::find(objects, tree, part)?.is_some_and(|entry| part == path || entry.tree().is_none()) {
            return Ok(Some(part));
        }
    }
    Ok(None)
}
