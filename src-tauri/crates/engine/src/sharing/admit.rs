//! Carries an agent's edits from its view back to the full tree. Secrets return in place of their
//! placeholders, and an edit that is not allowed is left out and named.

use std::collections::HashMap;
use std::path::Path;

use git2::{Oid, Repository};
use nodgate_core::consent::Filter;
use nodgate_core::names::may_be_within;
use nodgate_core::paths::within;
use nodgate_core::secrets;
use nodgate_protocol::{Text, text};

use super::scans::LARGEST_FILE;
use super::{View, leads_outside};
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
    /// It could read what is withheld, so whatever looks like a key may be a copy. Otherwise that is only flagged.
    pub saw_withheld: bool,
}

impl View {
    /// The `stored` tree with `edits` from the workspace at `root`, as git would store them, and a sentence for
    /// each that was refused.
    pub fn admit(
        &self,
        objects: &ObjectStore,
        stored: Oid,
        root: &Path,
        edits: &[Edit],
        limits: &EditLimits,
    ) -> EngineResult<(Oid, Vec<Text>)> {
        let before = objects.attributes(stored)?;
        let rules = super::rules(limits.filter);
        let mut refused = Vec::new();
        let mut allowed = Vec::new();
        let mut new_attributes = Edits::new();
        for edit in edits {
            let path = &edit.path;
            if let Some(reason) = self.forbids(edit, limits) {
                refused.push(reason);
            } else if rules.matched_path_or_any_parents(path, false).is_ignore() {
                // No reviewer would see such a file.
                refused.push(text!("{path} is listed in .cursorignore."));
            } else if before.is_in_submodule(path) {
                refused.push(text!("{path} belongs to another repository, a submodule."));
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
        let mut accepted =
            self.restore_secrets(objects, objects.readable(stored)?, &allowed, limits, &mut refused)?;
        refused.extend(attributes.apply_filters(stored, &mut accepted)?.into_iter().map(Text::from));
        refused.truncate(MOST_REFUSALS);
        Ok((objects.edit(stored, &accepted)?, refused))
    }

    /// The files with their secrets from the tree `full`. Those that add or spread a secret are `refused`.
    fn restore_secrets(
        &self,
        repo: &Repository,
        full: Oid,
        files: &[(&Edit, Vec<u8>)],
        limits: &EditLimits,
        refused: &mut Vec<Text>,
    ) -> EngineResult<Edits> {
        let mut hidden = HashMap::new();
        // How many more times each secret may appear. One may move between files, but not spread.
        let mut spare = HashMap::<Vec<u8>, usize>::new();
        for (edit, _) in files {
            let masked = self.withheld.iter().any(|file| file.masked && file.path == edit.path);
            if masked || limits.filter.false_alarms.contains_key(&edit.path) {
                let original = tree::read(repo, full, &edit.path)?.unwrap_or_default();
                for (place, range) in secrets::find(&original).into_iter().enumerate() {
                    let secret = original[range].to_vec();
                    *spare.entry(secret.clone()).or_default() += 1;
                    hidden.insert(secrets::placeholder(edit.path.as_bytes(), place).into_bytes(), secret);
                }
            }
        }

        let mut accepted = Vec::new();
        for (edit, written) in files {
            let Some(file) = edit.file else {
                accepted.push((edit.path.clone(), None));
                continue;
            };
            let mut strays = false;
            let restored = secrets::restore(written, |placeholder| {
                let secret = hidden.get(placeholder).map(Vec::as_slice);
                strays |= secret.is_none();
                secret
            });
            let found = secrets::find(&restored);
            let mut may_stay = |secret: &[u8]| {
                let Some(left) = spare.get_mut(secret) else { return !limits.saw_withheld };
                left.checked_sub(1).map(|fewer| *left = fewer).is_some()
            };
            let holds = |key: &String| memchr::memmem::find(&restored, key.as_bytes()).is_some();
            // A secret that was put back where it no longer looks like one would be shown to the next agent.
            let exposed = hidden.iter().any(|(placeholder, secret)| {
                memchr::memmem::find(written, placeholder).is_some()
                    && !found.iter().any(|range| restored[range.clone()] == *secret)
            });
            let path = &edit.path;
            let reason = if file.mode == LINK && leads_outside(&edit.path, &restored) {
                text!("{path} is a link that leads out of the project.")
            } else if strays || exposed {
                text!("{path} moves or copies the placeholder of a secret; leave such a line as it is.")
            } else if !found.iter().all(|range| may_stay(&restored[range.clone()]))
                || limits.credentials.iter().any(holds)
            {
                text!(
                    "{path} adds what looks like a key or password; read it from the environment, or use an obvious dummy."
                )
            } else {
                accepted
                    .push((edit.path.clone(), Some(Entry { id: repo.blob(&restored)?, mode: file.mode })));
                continue;
            };
            refused.push(reason);
        }
        Ok(accepted)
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
        } else if edit.file.is_some()
            && limits.saw_withheld
            && secrets::secret_file(&edit.path).is_some()
            && !limits.filter.false_alarms.contains_key(&edit.path)
        {
            Some(text!("{path} is the kind of file that holds secrets."))
        } else if edit.file.is_some_and(|file| file.size > LARGEST_FILE) {
            Some(text!("{path} is larger than 100 MB."))
        } else {
            None
        }
    }
}
