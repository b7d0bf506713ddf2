//! `proposal/*`: the person's own edits to a proposal.

use std::fs;
use std::path::PathBuf;

use nodgate_core::run::{Input, Snapshot};
use nodgate_core::words;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::error::{EngineError, EngineResult};
use crate::git::{Editing, signs};
use crate::records;
use crate::runtime::Engine;

impl Engine {
    /// All versions of a task share one folder, so that an editor can stay open on it.
    fn editing_folder(&self, item: &Item) -> EngineResult<PathBuf> {
        let name = format!("{}-{:.8}", item.of_run()?, records::digest(&item.task)?);
        Ok(self.home.private().join("edits").join(name))
    }

    fn editing<T>(
        &self,
        item: &ItemId,
        act: impl FnOnce(&Editing, &Item, &Proposal) -> EngineResult<T>,
    ) -> Result<T> {
        let (item, proposal) = self.proposal(item)?;
        let project = self.project(&item.project)?;
        let _revising = project.locks.revising.lock();
        let objects = project.objects(&project.checkout()?)?;
        let name = project.root().file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(act(&Editing { objects: &objects, folder: self.editing_folder(&item)?, name }, &item, &proposal)?)
    }

    pub(super) fn unedited(&self, items: &[Item]) -> Vec<ItemId> {
        items
            .iter()
            .filter(|item| self.ensure_no_edits_wait(item).is_ok())
            .map(|item| item.id.clone())
            .collect()
    }

    /// Approving a proposal must not pass over what the person has done to it.
    pub(super) fn ensure_no_edits_wait(&self, item: &Item) -> Result<()> {
        let edited = self.handle(ProposalEdits { item: item.id.clone() })?.map(|folder| folder.edited);
        let Some(edited) = edited.filter(|edited| !edited.is_empty()) else { return Ok(()) };
        let message =
            text!("Your edits to {paths} are not part of this version.", paths = words::list(&edited));
        Err(Error::new(ErrorCode::NotLanded, message).hint(text!("Have them checked, or discard them.")))
    }
}

fn check_out(editing: &Editing, item: &Item, proposal: &Proposal) -> EngineResult<EditingFolder> {
    if let Some(folder) = editing.describe()?.filter(|folder| !folder.edited.is_empty()) {
        return Ok(folder);
    }
    if !item.open {
        let error = Error::new(ErrorCode::Stale, text!("This change is no longer on offer."));
        return Err(error.hint(text!("Look at the Inbox for what is open now.")).into());
    }
    editing.reset(&proposal.revision)?;
    Ok(EditingFolder { path: editing.files().to_string_lossy().into_owned(), edited: Vec::new() })
}

impl Handle<ProposalCheckOut> for Engine {
    fn handle(&self, ProposalCheckOut { item }: ProposalCheckOut) -> Result<EditingFolder> {
        self.editing(&item, check_out)
    }
}

impl Handle<ProposalEdits> for Engine {
    fn handle(&self, ProposalEdits { item }: ProposalEdits) -> Result<Option<EditingFolder>> {
        if !self.editing_folder(&self.item(&item)?.0)?.exists() {
            return Ok(None);
        }
        self.editing(&item, |editing, _, _| editing.describe())
    }
}

impl Handle<ProposalDiscardEdits> for Engine {
    fn handle(&self, ProposalDiscardEdits { item }: ProposalDiscardEdits) -> Result<()> {
        self.editing(&item, |editing, _, proposal| {
            editing.trees()?.map_or(Ok(()), |_| editing.reset(&proposal.revision))
        })
    }
}

impl Handle<ProposalTakeEdits> for Engine {
    fn handle(&self, ProposalTakeEdits { item }: ProposalTakeEdits) -> Result<()> {
        self.editing(&item, |editing, item, proposal| {
            let objects = editing.objects;
            let Some((before, now)) = editing.trees()?.filter(|(before, now)| before != now) else {
                let error = Error::new(ErrorCode::NothingToDo, text!("You have not edited this change."));
                return Err(error.hint(text!("Save your edits in the editor, then try again.")).into());
            };
            let (base, offered) = objects.patch(&proposal.revision)?;
            // The builder may have made a newer version since the folder was filled.
            let tree = objects.merge(before, offered, now)?.map_err(|paths| {
                let message = text!(
                    "Your edits clash with this newer version in {paths}.",
                    paths = words::list(&paths)
                );
                Error::new(ErrorCode::Stale, message)
                    .hint(text!("Copy what you want to keep, then discard your edits and make them again."))
            })?;
            let snapshot = objects.freeze(base, tree)?;
            let snapshot =
                Snapshot { signs: signs::of(objects, (base, tree), &snapshot.files, None)?, ..snapshot };
            let paths = editing.describe()?.map(|folder| folder.edited).unwrap_or_default();
            self.decide(item.of_run()?, Input::Edit { item: item.id.clone(), snapshot, paths })?;
            editing.settle(now)
        })
    }
}

impl Handle<ProposalEditLine> for Engine {
    fn handle(
        &self,
        ProposalEditLine { item, path, line, was, text }: ProposalEditLine,
    ) -> Result<EditingFolder> {
        self.editing(&item, |editing, item, proposal| {
            let folder = check_out(editing, item, proposal)?;
            let file = editing.files().join(&path);
            let is_offered = proposal.files.iter().any(|file| file.path == path)
                && file.symlink_metadata().is_ok_and(|found| found.is_file());
            let content = fs::read_to_string(&file).ok().filter(|_| is_offered);
            let Some(edited) = content.and_then(|content| with_line(&content, line, &was, &text)) else {
                let error =
                    Error::new(ErrorCode::Stale, text!("Line {line} of {path} cannot be edited here."));
                return Err(error.hint(text!("Open the change in your editor.")).into());
            };
            fs::write(&file, edited).map_err(|cause| EngineError::of_file(&file, &cause))?;
            Ok(editing.describe()?.unwrap_or(folder))
        })
    }
}

/// `content` with `text` in place of its line `number`, if that reads `was`. The file keeps its own line ends.
fn with_line(content: &str, number: u32, was: &str, text: &str) -> Option<String> {
    let place = (number as usize).checked_sub(1)?;
    let start: usize = content.split_inclusive('\n').take(place).map(str::len).sum();
    let old = content.lines().nth(place).filter(|old| *old == was.trim_end_matches(['\r', '\n']))?;
    let ending = if content.contains("\r\n") { "\r\n" } else { "\n" };
    let new = text.lines().collect::<Vec<_>>().join(ending);
    Some([&content[..start], &new, &content[start + old.len()..]].concat())
}

#[cfg(test)]
mod tests {
    use super::with_line;

    #[test]
    fn a_line_is_replaced_only_while_it_reads_as_it_was_shown() {
        assert_eq!(with_line("a\r\nb\r\nc", 2, "b", "x\ny").unwrap(), "a\r\nx\r\ny\r\nc");
        assert_eq!(with_line("a\nb", 2, "b", "").unwrap(), "a\n");
        for (number, was) in [(0, "a"), (1, "b"), (3, "")] {
            assert_eq!(with_line("a\nb", number, was, "x"), None);
        }
    }
}
