//! Carries an agent's edits from its view back to the full tree. Secrets return in place of their
//! placeholders, and an edit that is not allowed is left out and named.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::path::Path;

use git2::{ObjectType, Oid, Repository};
use nodgate_core::consent::Filter;
use nodgate_core::names::may_be_within;
use nodgate_core::paths::within;
use nodgate_core::secrets;
use nodgate_protocol::{Text, Withheld, text};

use super::scans::LARGEST_FILE;
use super::{Secret, View, leads_outside};
use crate::error::EngineResult;
use crate::git::tree::{self, Entry, LINK};
use crate::git::{ATTRIBUTES, Edits, ObjectStore};
use crate::workspace::{Edit, content};

const MOST_REFUSALS: usize = 20;

pub struct EditLimits<'a> {
    /// The files and folders that it may change. Empty means any.
    pub writes: &'a [String],
    /// Files that no agent changes: the plan, the project's settings, attachments.
    pub protected: &'a [String],
    pub filter: &'a Filter,
    /// The agent's own keys, which look like nothing in particular.
    pub credentials: &'a [String],
}

/// The edits that were left out.
#[derive(Default)]
pub struct Refusals {
    pub sentences: Vec<Text>,
    /// The withheld paths that they would have needed.
    pub lacked: Vec<String>,
}

/// An edit and the content to store for it.
type RestoredFile<'a> = (&'a Edit, Cow<'a, [u8]>);

fn holds(content: &[u8], part: &[u8]) -> bool {
    memchr::memmem::find(content, part).is_some()
}

impl View {
    /// The `stored` tree with `edits` from the workspace at `root`, as git would store them.
    pub fn admit(
        &self,
        objects: &ObjectStore,
        stored: Oid,
        root: &Path,
        edits: &[Edit],
        limits: &EditLimits,
    ) -> EngineResult<(Oid, Refusals)> {
        let before = objects.attributes(stored)?;
        let rules = super::rules(limits.filter);
        let mut refused = Refusals::default();
        let mut allowed = Vec::new();
        let mut new_attributes = Edits::new();
        for edit in edits {
            let path = &edit.path;
            if let Some(reason) = self.forbids(edit, limits) {
                refused.sentences.push(reason);
                let is_absent = |file: &Withheld| !file.masked && within(path, &file.path);
                refused.lacked.extend(self.withheld.iter().any(is_absent).then(|| path.clone()));
            } else if rules.matched_path_or_any_parents(path, false).is_ignore() {
                // No reviewer would see such a file.
                refused.sentences.push(text!("{path} is listed in .cursorignore."));
            } else if before.is_in_submodule(path) {
                refused.sentences.push(text!("{path} belongs to another repository, a submodule."));
            } else {
                let written =
                    edit.file.map_or(Ok(Vec::new()), |file| content(&root.join(path), file.mode))?;
                if tree::name(path) == ATTRIBUTES {
                    let id = objects.blob(
                        &secrets::redact(&String::from_utf8_lossy(&written)).into_owned().into_bytes(),
                    )?;
                    new_attributes.push((path.clone(), edit.file.map(|file| Entry { id, mode: file.mode })));
                }
                allowed.push((edit, written));
            }
        }

        let attributes = objects.attributes(objects.edit(stored, &new_attributes)?)?;
        let files = allowed.iter_mut().filter(|(edit, _)| edit.file.is_some_and(|file| file.mode != LINK));
        attributes.normalise(
            stored,
            &mut files.map(|(edit, written)| (edit.path.as_str(), written)).collect::<Vec<_>>(),
        )?;
        let (files, contents): (Vec<_>, Vec<_>) =
            self.restore_secrets(objects, &allowed, limits, &mut refused)?.into_iter().unzip();
        let deleted =
            allowed.iter().filter(|(edit, _)| edit.file.is_none()).map(|(edit, _)| (edit.path.clone(), None));
        let written = files.into_iter().zip(objects.store_all(ObjectType::Blob, &contents)?);
        let written = written
            .map(|(edit, id)| (edit.path.clone(), edit.file.map(|file| Entry { id, mode: file.mode })));
        let mut accepted = Edits::from_iter(deleted.chain(written));
        refused
            .sentences
            .extend(attributes.apply_filters(stored, &mut accepted)?.into_iter().map(Text::from));
        refused.sentences.truncate(MOST_REFUSALS);
        Ok((objects.edit(stored, &accepted)?, refused))
    }

    /// The files that were written, with their secrets back in place. Those that copy or spread a secret are refused.
    pub(super) fn restore_secrets<'a>(
        &self,
        repo: &Repository,
        files: &'a [(&Edit, Vec<u8>)],
        limits: &EditLimits,
        refusals: &mut Refusals,
    ) -> EngineResult<Vec<RestoredFile<'a>>> {
        // A placeholder may repeat in its own file. It may move to one other, if its own has lost it.
        let home = |secret: &Secret| {
            let mut holders =
                files.iter().filter(|(_, written)| holds(written, secret.placeholder.as_bytes()));
            let is_edited = files.iter().any(|(edit, _)| edit.path == secret.path);
            let own = holders.clone().find(|(edit, _)| edit.path == secret.path);
            own.or(holders.next().filter(|_| is_edited)).map(|(edit, _)| edit.path.as_str())
        };
        let mut accepted = Vec::new();
        for (edit, written) in files {
            let path = &edit.path;
            let Some(file) = edit.file else { continue };
            let mut used = Vec::new();
            let restored = secrets::restore(written, |placeholder| {
                let secret =
                    self.secrets.iter().find(|secret| secret.placeholder.as_bytes() == placeholder)?;
                used.push(secret);
                Some(&secret.value)
            });
            // A secret that is put back where it no longer looks like one would be shown to the next agent.
            let masked = LazyCell::new(|| secrets::mask(b"", &restored, &secrets::find_in(path, &restored)));
            let count = |content: &[u8], part| memchr::memmem::find_iter(content, part).count();
            used.retain(|secret| {
                let is_exposed = || count(&masked, &secret.value) > count(written, &secret.value);
                home(secret) != Some(path) || secrets::secret_file(path).is_none() && is_exposed()
            });
            let reason = if file.mode == LINK && leads_outside(path, &restored) {
                text!("{path} is a link that leads out of the project.")
            } else if !used.is_empty() || secrets::has_placeholder(&restored) {
                // The person can say that an example is no secret.
                let sources = used.iter().map(|secret| secret.path.clone());
                refusals.lacked.extend(sources.filter(|source| secrets::may_hold_examples(source)));
                text!("{path} moves or copies the placeholder of a secret; leave such a line as it is.")
            } else if limits.credentials.iter().any(|key| holds(written, key.as_bytes()))
                || !self.copied_secrets(repo, written)?.is_empty()
            {
                text!(
                    "{path} adds what looks like a key or password; read it from the environment, or use an obvious dummy."
                )
            } else {
                drop(masked);
                accepted.push((*edit, restored));
                continue;
            };
            refusals.sentences.push(reason);
        }
        Ok(accepted)
    }

    /// The withheld secrets that `written` holds. One that the view shows in another place is none.
    pub(super) fn copied_secrets(&self, repo: &Repository, written: &[u8]) -> EngineResult<Vec<&Secret>> {
        let mut copied: Vec<_> = self.secrets.iter().filter(|secret| holds(written, &secret.value)).collect();
        if !copied.is_empty() {
            for file in tree::changes(repo, None, Some(self.tree))? {
                let shown = super::arrivals::content(repo, file.new);
                copied.retain(|secret| !holds(&shown, &secret.value));
            }
        }
        Ok(copied)
    }

    /// What rules an edit out by its path and size alone.
    pub(super) fn forbids(&self, edit: &Edit, limits: &EditLimits) -> Option<Text> {
        let path = &edit.path;
        let touches = |other: &String| may_be_within(&edit.path, other) || may_be_within(other, &edit.path);
        let withheld = self.withheld.iter().filter(|file| !file.masked).map(|file| &file.path);
        if limits.protected.iter().any(touches) {
            Some(text!("{path} is for the person and Nodgate alone to change."))
        } else if withheld.chain(&limits.filter.excluded).any(touches) {
            Some(text!("{path} was not shared, so it cannot be changed."))
        } else if !limits.writes.is_empty() && !limits.writes.iter().any(|scope| within(&edit.path, scope)) {
            Some(text!("{path} is outside what this task may change."))
        } else if edit.file.is_some_and(|file| file.size > LARGEST_FILE) {
            Some(text!("{path} is larger than 100 MB."))
        } else {
            None
        }
    }
}
