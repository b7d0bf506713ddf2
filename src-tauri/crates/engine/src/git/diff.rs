//! Patches as people and reviewers read them.

use std::collections::HashSet;

use git2::{Delta, Diff, DiffFindOptions, DiffFormat, DiffOptions, FileMode, Oid, Patch, Repository};
use nodgate_core::{risk, secrets};
use nodgate_protocol::{ChangeKind, DiffLine, DiffLineKind, DiffPage, FileChange, FileDiff, Viewed, t};

use super::tree;
use crate::error::EngineResult;

const LONGEST_LINE: usize = 2000;
const MOST_LINES: usize = 250_000;
const USUAL_CONTEXT: u32 = 3;
const PAGE_ROWS: u32 = 500;
/// How much of a file is searched for a notice that a tool wrote it.
const OPENING_BYTES: usize = 300;

/// What a diff is made for.
#[derive(Clone, Copy, PartialEq)]
enum DiffForm {
    Counting,
    /// With this many unchanged lines around each change.
    Reading(u32),
    Applying,
}

pub fn image_type(path: &str) -> Option<&'static str> {
    Some(match path.rsplit_once('.')?.1.to_lowercase().as_str() {
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "svg" => "image/svg+xml",
        "ico" => "image/x-icon",
        "bmp" => "image/bmp",
        _ => return None,
    })
}

fn of_paths<'r>(
    repo: &'r Repository,
    old: Oid,
    new: Oid,
    paths: &[&str],
    form: DiffForm,
) -> EngineResult<Diff<'r>> {
    let mut options = DiffOptions::new();
    options.disable_pathspec_match(true).context_lines(match form {
        DiffForm::Counting => 0,
        DiffForm::Reading(context) => context,
        DiffForm::Applying => USUAL_CONTEXT,
    });
    options.include_typechange(form != DiffForm::Applying).show_binary(form == DiffForm::Applying);
    if form == DiffForm::Applying {
        options.id_abbrev(40);
    }
    for path in paths {
        options.pathspec(path)?;
    }
    let old = repo.find_tree(old)?;
    let new = repo.find_tree(new)?;
    let mut diff = repo.diff_tree_to_tree(Some(&old), Some(&new), Some(&mut options))?;
    diff.find_similar(Some(DiffFindOptions::new().renames(true)))?;
    Ok(diff)
}

/// Naming the changed paths keeps libgit2 out of the rest of the tree.
fn patches(
    repo: &Repository,
    old: Oid,
    new: Oid,
    form: DiffForm,
    mut each: impl FnMut(Patch) -> EngineResult<()>,
) -> EngineResult<()> {
    let changes = tree::changes(repo, Some(old), Some(new))?;
    let paths: Vec<_> = changes.iter().map(|change| change.path.as_str()).collect();
    let diff = of_paths(repo, old, new, &paths, form)?;
    (0..diff.deltas().len()).try_for_each(|index| Patch::from_diff(&diff, index)?.map_or(Ok(()), &mut each))
}

pub fn files(repo: &Repository, old: Oid, new: Oid) -> EngineResult<Vec<FileChange>> {
    let mut files = Vec::new();
    patches(repo, old, new, DiffForm::Counting, |patch| {
        let (delta, (_, added, removed)) = (patch.delta(), patch.line_stats()?);
        let path = |file: git2::DiffFile| {
            String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned()
        };
        let kind = match delta.status() {
            Delta::Added => ChangeKind::Added,
            Delta::Deleted => ChangeKind::Deleted,
            Delta::Renamed => ChangeKind::Renamed,
            _ => ChangeKind::Modified,
        };
        let name = path(delta.new_file());
        let blob = repo.find_blob(delta.new_file().id()).ok();
        let opening = blob.as_ref().map_or(&[][..], |blob| &blob.content()[..blob.size().min(OPENING_BYTES)]);
        files.push(FileChange {
            generated: risk::is_generated(&name, &String::from_utf8_lossy(opening)),
            image: image_type(&name).is_some(),
            adds_key: blob
                .as_ref()
                .is_some_and(|blob| adds_key(repo, &name, delta.old_file().id(), blob.content())),
            viewed: Viewed::No,
            path: name,
            from: (kind == ChangeKind::Renamed).then(|| path(delta.old_file())),
            kind,
            added: added as u32,
            removed: removed as u32,
            binary: delta.flags().is_binary(),
        });
        Ok(())
    })?;
    Ok(files)
}

/// `old` is the file's earlier blob, or zero for a new file.
fn adds_key(repo: &Repository, path: &str, old: Oid, content: &[u8]) -> bool {
    secrets::are_added(path, repo.find_blob(old).ok().as_ref().map(git2::Blob::content), content)
}

/// The lines that a patch adds to some files and removes from them, without their indentation.
#[derive(Default)]
pub struct ChangedLines {
    pub added: HashSet<String>,
    pub removed: HashSet<String>,
}

pub fn changed_lines(
    repo: &Repository,
    (old, new): (Oid, Oid),
    paths: &[&str],
) -> EngineResult<ChangedLines> {
    let mut lines = ChangedLines::default();
    of_paths(repo, old, new, paths, DiffForm::Counting)?.print(DiffFormat::Patch, |_, _, line| {
        let text = || String::from_utf8_lossy(line.content()).trim().to_owned();
        match line.origin() {
            '+' => _ = lines.added.insert(text()),
            '-' => _ = lines.removed.insert(text()),
            _ => {}
        }
        true
    })?;
    Ok(lines)
}

/// A unified diff for an agent to read.
pub struct Text {
    pub shown: String,
    /// The whole diff, if `shown` is not.
    pub whole: Option<String>,
}

/// One file's part of a diff.
struct Section {
    path: String,
    text: String,
    added: usize,
    removed: usize,
    is_generated: bool,
}

const LONGEST_GENERATED: usize = 2000;

/// What is shown has about `limit` bytes at most. A reader of the new files cannot see what was removed, so
/// files that lose lines get the space first, and smaller ones before larger. The others are named, and
/// so is a long change to a lock file or another that a tool writes.
pub fn text(repo: &Repository, old: Oid, new: Oid, limit: usize) -> EngineResult<Text> {
    let mut sections = Vec::new();
    patches(repo, old, new, DiffForm::Reading(USUAL_CONTEXT), |mut patch| {
        let delta = patch.delta();
        let path = delta.new_file().path().map(|path| path.display().to_string()).unwrap_or_default();
        let old_blob = delta.old_file().id();
        let (_, added, removed) = patch.line_stats()?;
        let (text, removed) = match with_zero_bytes(repo, &delta)? {
            Some(text) => (text, 1),
            None => (String::from_utf8_lossy(&patch.to_buf()?).into_owned(), removed),
        };
        // A notice that the patch itself adds would be a way to hide code from its reviewer.
        let opening = repo
            .find_blob(old_blob)
            .map(|old| String::from_utf8_lossy(&old.content()[..old.size().min(OPENING_BYTES)]).into_owned());
        let is_generated = text.len() > LONGEST_GENERATED
            && nodgate_core::risk::is_generated(&path, &opening.unwrap_or_default());
        sections.push(Section { path, text, added, removed, is_generated });
        Ok(())
    })?;
    let mut by_need: Vec<_> = (0..sections.len()).filter(|&at| !sections[at].is_generated).collect();
    by_need.sort_by_key(|&at| (sections[at].removed == 0, sections[at].text.len()));
    let mut fits = vec![false; sections.len()];
    let mut size = 0;
    for at in by_need {
        fits[at] = size + sections[at].text.len() <= limit;
        size += if fits[at] { sections[at].text.len() } else { 0 };
    }
    let shown =
        sections.iter().zip(&fits).map(|(Section { path, text, added, removed, is_generated }, &fits)| {
            match fits {
                true => text.clone(),
                false if *is_generated => {
                    format!("(Written by a tool: {path}, which gains {added} lines and loses {removed})\n")
                }
                false => format!("(Too long to show here: {path}, which loses {removed} lines)\n"),
            }
        });
    let whole = fits.contains(&false).then(|| sections.iter().map(|section| section.text.as_str()).collect());
    Ok(Text { shown: shown.collect(), whole })
}

/// The diff of a text file that git takes for binary because it holds a zero byte, as a program still can.
fn with_zero_bytes(repo: &Repository, delta: &git2::DiffDelta) -> EngineResult<Option<String>> {
    if !delta.flags().is_binary() {
        return Ok(None);
    }
    let files = [delta.old_file(), delta.new_file()];
    let [Ok(old), Ok(new)] = files.each_ref().map(|file| {
        let content = repo.find_blob(file.id()).map(|blob| blob.content().to_vec()).unwrap_or_default();
        String::from_utf8(content).map(|text| text.replace('\0', "\\0"))
    }) else {
        return Ok(None);
    };
    let mut patch =
        Patch::from_buffers(old.as_bytes(), files[0].path(), new.as_bytes(), files[1].path(), None)?;
    Ok(Some(String::from_utf8_lossy(&patch.to_buf()?).into_owned()))
}

/// What `git apply` takes, binary files included.
pub fn patch_file(repo: &Repository, old: Oid, new: Oid) -> EngineResult<Vec<u8>> {
    let mut file = Vec::new();
    patches(repo, old, new, DiffForm::Applying, |mut patch| {
        file.extend_from_slice(&patch.to_buf()?);
        Ok(())
    })?;
    Ok(file)
}

/// Whether two patches add and remove the same lines in the same files, wherever in them.
pub fn same(repo: &Repository, first: (Oid, Oid), second: (Oid, Oid)) -> EngineResult<bool> {
    let essence = |(old, new)| -> EngineResult<Vec<Vec<u8>>> {
        let mut parts = Vec::new();
        patches(repo, old, new, DiffForm::Counting, |mut patch| {
            let file = patch.delta().new_file();
            let binary = patch.delta().flags().is_binary();
            parts.push(format!("{:?} {:?} {:?}", file.path(), file.mode(), binary.then(|| file.id())).into());
            Ok(patch.print(&mut |_, _, line| {
                if matches!(line.origin(), '+' | '-') {
                    parts.push([&[line.origin() as u8], line.content()].concat());
                }
                true
            })?)
        })?;
        Ok(parts)
    };
    Ok(essence(first)? == essence(second)?)
}

/// Deals a diff's lines, in order, to their pages.
#[derive(Default)]
struct Pages {
    pages: Vec<DiffPage>,
    rows: u32,
    /// The first row whose removed line has no added one beside it.
    unmatched: u32,
}

impl Pages {
    fn add(&mut self, kind: DiffLineKind, old: Option<u32>, new: Option<u32>) -> u32 {
        let row = if kind == DiffLineKind::Added { self.unmatched } else { self.rows };
        self.rows = self.rows.max(row + 1);
        if kind != DiffLineKind::Removed {
            self.unmatched = row + 1;
        }
        self.pages.resize(self.rows.div_ceil(PAGE_ROWS) as usize, DiffPage::default());
        let page = &mut self.pages[(row / PAGE_ROWS) as usize];
        *page = DiffPage {
            lines: page.lines + 1,
            rows: page.rows.max(row % PAGE_ROWS + 1),
            last_old: old.unwrap_or(page.last_old),
            last_new: new.unwrap_or(page.last_new),
        };
        row / PAGE_ROWS
    }
}

/// Without `page`, every line.
pub fn lines(
    repo: &Repository,
    old: Oid,
    new: Oid,
    file: &FileChange,
    page: Option<u32>,
    context: Option<u32>,
) -> EngineResult<FileDiff> {
    let paths: Vec<_> = file.from.iter().chain([&file.path]).map(String::as_str).collect();
    let context = context.unwrap_or(USUAL_CONTEXT).min(MOST_LINES as u32);
    let diff = of_paths(repo, old, new, &paths, DiffForm::Reading(context))?;
    let is_file = |delta: git2::DiffDelta| delta.new_file().path_bytes() == Some(file.path.as_bytes());
    let patch =
        diff.deltas().position(is_file).map(|index| Patch::from_diff(&diff, index)).transpose()?.flatten();
    let mut lines = Vec::new();
    let mut pages = Pages::default();
    let mut total = 0;
    let mut cut = false;
    let mut modes = (FileMode::Unreadable, FileMode::Unreadable);
    let mut has_more = false;
    let mut removed_ends = HashSet::new();
    let mut added_ends = HashSet::new();
    if let Some(mut patch) = patch {
        let (unchanged, added, removed) = patch.line_stats()?;
        if let Ok(blob) = repo.find_blob(patch.delta().new_file().id()) {
            let all = blob.content().split_inclusive(|&byte| byte == b'\n').count();
            has_more = added + removed > 0 && all > unchanged + added;
        }
        modes = (patch.delta().old_file().mode(), patch.delta().new_file().mode());
        patch.print(&mut |_, _, line| {
            let kind = match line.origin() {
                'H' => DiffLineKind::Hunk,
                ' ' => DiffLineKind::Context,
                '+' => DiffLineKind::Added,
                '-' => DiffLineKind::Removed,
                _ => return true,
            };
            total += 1;
            if total > MOST_LINES {
                return true;
            }
            let old = line.old_lineno();
            let new = line.new_lineno();
            let text = String::from_utf8_lossy(line.content());
            match kind {
                DiffLineKind::Removed if text.ends_with('\n') => {
                    _ = removed_ends.insert(text.ends_with("\r\n"))
                }
                DiffLineKind::Added if text.ends_with('\n') => _ = added_ends.insert(text.ends_with("\r\n")),
                _ => {}
            }
            let text = text.trim_end_matches(['\n', '\r']);
            cut |= text.len() > LONGEST_LINE;
            let own = pages.add(kind, old, new);
            if page.is_none_or(|page| page == own) {
                let text = text[..text.floor_char_boundary(LONGEST_LINE)].to_owned();
                lines.push(DiffLine { kind, old, new, text });
            }
            true
        })?;
    }
    let executable = (modes.0 == FileMode::BlobExecutable, modes.1 == FileMode::BlobExecutable);
    let notes = [
        (file.binary, t!("Binary file").to_owned()),
        (modes.1 == FileMode::Link, t!("A link to another file").to_owned()),
        (executable == (false, true), t!("Made executable").to_owned()),
        (
            executable == (true, false) && file.kind != ChangeKind::Deleted,
            t!("No longer executable").to_owned(),
        ),
        (
            !removed_ends.is_empty() && !added_ends.is_empty() && removed_ends != added_ends,
            t!("The invisible marks at the ends of its lines change, so old and new lines can look alike")
                .to_owned(),
        ),
        (cut, t!("Lines are cut after {LONGEST_LINE} bytes")),
        (total > MOST_LINES, t!("Only the first {MOST_LINES} of {total} lines are shown")),
    ];
    let notes = notes.into_iter().filter(|note| note.0).map(|note| note.1).collect();
    Ok(FileDiff { lines, pages: pages.pages, notes, has_more })
}

#[cfg(test)]
mod tests {
    use super::DiffLineKind::{Added, Context, Removed};
    use super::*;

    #[test]
    fn a_long_rewrite_is_paged_with_each_old_line_beside_its_new_one() {
        let mut pages = Pages::default();
        let removed: Vec<_> = (1..=700).map(|line| pages.add(Removed, Some(line), None)).collect();
        let added: Vec<_> = (1..=600).map(|line| pages.add(Added, None, Some(line))).collect();
        assert_eq!(added, removed[..600]);
        assert_eq!(pages.add(Context, Some(701), Some(601)), 1);
        assert_eq!(
            pages.pages,
            [
                DiffPage { lines: 1000, rows: 500, last_old: 500, last_new: 500 },
                DiffPage { lines: 301, rows: 201, last_old: 701, last_new: 601 },
            ]
        );
    }
}
