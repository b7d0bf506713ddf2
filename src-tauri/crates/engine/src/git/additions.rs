//! Applying a patch whose only conflicts are [additions](nodgate_core::additions) at the same place.

use git2::{MergeFileInput, MergeFileOptions, Oid};
use nodgate_core::additions;

use super::ObjectStore;
use super::split::Split;
use super::tree::{self, Change, Entry};
use crate::error::EngineResult;

/// Longer than any that a file would have of its own.
const MARKER: usize = 71;

pub struct Applied {
    /// A file that still clashes is as it was before the patch came.
    pub tree: Oid,
    /// The files in which additions were joined.
    pub joined: Vec<String>,
    pub clashing: Vec<String>,
}

impl Applied {
    /// The tree with all of the patch, or the paths that clash.
    pub fn whole(&self) -> Result<Oid, Vec<String>> {
        if self.clashing.is_empty() { Ok(self.tree) } else { Err(self.clashing.clone()) }
    }
}

pub fn apply(objects: &ObjectStore, patch: (Oid, Oid), onto: Oid) -> EngineResult<Applied> {
    let Split { tree: merged, paths, clashing, left_out } = Split::of(objects, patch, onto)?;
    if paths.is_empty() || !left_out.is_empty() {
        return Ok(Applied { tree: merged, joined: Vec::new(), clashing: paths });
    }
    let names: Vec<_> = clashing.iter().map(|change| change.path.as_str()).collect();
    let attributes = objects.attributes(onto)?.of_paths(&names)?;
    let mut edits = Vec::new();
    for change in &clashing {
        // Lock files have their own tools, and so has a file with a merge rule or a filter.
        let is_plain = !nodgate_core::risk::is_generated(&change.path, "")
            && attributes.get(&change.path).is_none_or(|own| own.merges_as_text());
        if is_plain && let Some(entry) = joined(objects, change, tree::find(objects, onto, &change.path)?)? {
            edits.push((change.path.clone(), Some(entry)));
        }
    }
    let (joined, clashing) = paths.into_iter().partition(|path| edits.iter().any(|edit| edit.0 == *path));
    Ok(Applied { tree: objects.edit(merged, &edits)?, joined, clashing })
}

fn joined(objects: &ObjectStore, change: &Change, ours: Option<Entry>) -> EngineResult<Option<Entry>> {
    let text = |entry: Option<Entry>| {
        let entry =
            entry.filter(|entry| entry.is_file() && Some(entry.mode) == ours.map(|ours| ours.mode))?;
        String::from_utf8(objects.find_blob(entry.id).ok()?.content().to_vec())
            .ok()
            .filter(|text| !text.contains('\0'))
    };
    let (Some(entry), [Some(base), Some(first), Some(second)]) =
        (ours, [change.old, ours, change.new].map(text))
    else {
        return Ok(None);
    };
    let [base, first, second] = [&base, &first, &second].map(|text| {
        let mut side = MergeFileInput::new();
        side.content(text.as_bytes());
        side
    });
    let mut options = MergeFileOptions::new();
    options.style_diff3(true).marker_size(MARKER as u16);
    let marked = git2::merge_file(&base, &first, &second, Some(&mut options))?;
    let Some(text) = join_all(&change.path, &String::from_utf8_lossy(marked.content())) else {
        return Ok(None);
    };
    Ok(Some(Entry { id: objects.blob(text.as_bytes())?, ..entry }))
}

/// `None` if a conflict in `marked` is of any other kind.
fn join_all(path: &str, marked: &str) -> Option<String> {
    let mut lines = marked.split_inclusive('\n');
    let mut until = |sign: &str| {
        let marker = sign.repeat(MARKER);
        lines.by_ref().take_while(|line| !line.starts_with(&marker)).collect::<Vec<_>>()
    };
    let mut text = until("<").concat();
    for _ in 0..marked.matches(&"<".repeat(MARKER)).count() {
        let [first, base, second, unchanged] = ["|", "=", ">", "<"].map(&mut until);
        let both = additions::join(path, &first, &second).filter(|_| base.is_empty())?;
        text.extend(both.into_iter().chain(unchanged));
    }
    Some(text)
}
