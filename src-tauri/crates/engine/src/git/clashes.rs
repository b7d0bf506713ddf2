//! Work that no longer applies, handed back to its builder as git would hand it to a person.

use git2::{MergeFileInput, MergeFileOptions, Oid};

use super::ObjectStore;
use super::split::Split;
use super::tree::{self, Change, Entry};
use crate::error::EngineResult;

const PROJECT: &str = "the project now";
const BUILDER: &str = "your earlier work";

/// `onto` with a patch, and the paths where that clashed. A text file among them has conflict markers, and any
/// other stays as it is in `onto`.
pub fn carry(objects: &ObjectStore, patch: (Oid, Oid), onto: Oid) -> EngineResult<(Oid, Vec<String>)> {
    let applied = super::additions::apply(objects, patch, onto)?;
    if applied.clashing.is_empty() {
        return Ok((applied.tree, Vec::new()));
    }
    let Carried { tree, clashed, .. } = carry_as(objects, patch, onto, BUILDER)?;
    Ok((tree, clashed))
}

pub struct Carried {
    pub tree: Oid,
    pub clashed: Vec<String>,
    /// The patch's changes that the tree holds in no form, since markers cannot show them.
    pub left_out: Vec<Change>,
}

/// The same, with `label` on the patch's side of each clash.
pub fn carry_as(objects: &ObjectStore, patch: (Oid, Oid), onto: Oid, label: &str) -> EngineResult<Carried> {
    let Split { tree: merged, paths: clashed, clashing, mut left_out } = Split::of(objects, patch, onto)?;
    if clashed.is_empty() {
        return Ok(Carried { tree: merged, clashed, left_out });
    }
    let readable = objects.readable(onto)?;
    let mut marked = Vec::new();
    for change in &clashing {
        let ours = tree::find(objects, onto, &change.path)?;
        // What a filter stores in a file's place has no lines to merge.
        if ours == tree::find(objects, readable, &change.path)?
            && let Some(entry) = with_markers(objects, change, ours, label)?
        {
            marked.push((change.path.as_str(), Some(entry)));
        } else {
            left_out.push(change.clone());
        }
    }
    Ok(Carried { tree: tree::edit(objects, merged, marked)?, clashed, left_out })
}

fn with_markers(
    objects: &ObjectStore,
    change: &Change,
    ours: Option<Entry>,
    label: &str,
) -> EngineResult<Option<Entry>> {
    let text = |entry: Option<Entry>| {
        let blob = objects.find_blob(entry.filter(|entry| entry.is_file())?.id).ok()?;
        (!blob.is_binary()).then(|| blob.content().to_vec())
    };
    let (Some(entry), Some(project), Some(builder)) = (ours, text(ours), text(change.new)) else {
        return Ok(None);
    };
    let base = text(change.old).unwrap_or_default();
    let [base, project, builder] = [&base, &project, &builder].map(|text| {
        let mut side = MergeFileInput::new();
        side.content(text);
        side
    });
    let mut options = MergeFileOptions::new();
    options.our_label(PROJECT)?.their_label(label)?;
    let merged = git2::merge_file(&base, &project, &builder, Some(&mut options))?;
    Ok(Some(Entry { id: objects.blob(merged.content())?, ..entry }))
}

pub fn has_markers(objects: &ObjectStore, tree: Oid, path: &str) -> EngineResult<bool> {
    let text = tree::read(objects, tree, path)?.unwrap_or_default();
    Ok(memchr::memmem::find(&text, format!("<<<<<<< {PROJECT}").as_bytes()).is_some())
}

/// `tree` without markers in the `clashed` files. A clash that the builder left alone goes the project's way.
pub fn settle(objects: &ObjectStore, tree: Oid, clashed: &[String]) -> EngineResult<Oid> {
    let mut settled = Vec::new();
    for path in clashed {
        if let Some(entry) = tree::find(objects, tree, path)?.filter(|entry| entry.is_file()) {
            let id = objects.blob(&without_markers(objects.find_blob(entry.id)?.content()))?;
            settled.push((path.as_str(), Some(Entry { id, ..entry })));
        }
    }
    tree::edit(objects, tree, settled)
}

fn without_markers(text: &[u8]) -> Vec<u8> {
    let opening = format!("<<<<<<< {PROJECT}");
    let closing = format!(">>>>>>> {BUILDER}");
    let mut kept = Vec::new();
    let mut is_open = false;
    let mut divider = None;
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        match line.trim_ascii_end() {
            bare if bare == opening.as_bytes() => (is_open, divider) = (true, None),
            bare if bare == closing.as_bytes() => {
                kept.truncate(divider.take().unwrap_or(kept.len()));
                is_open = false;
            }
            b"=======" if is_open => divider = Some(kept.len()),
            _ => kept.extend_from_slice(line),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clash_that_is_still_marked_is_settled() {
        let text =
            format!("Title\n=======\n<<<<<<< {PROJECT}\r\nours\n=======\ntheirs\n>>>>>>> {BUILDER}\nend");
        assert_eq!(without_markers(text.as_bytes()), b"Title\n=======\nours\nend");
    }
}
