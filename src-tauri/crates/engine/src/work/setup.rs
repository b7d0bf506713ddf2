//! Getting a folder ready for commands: its tree, its dependencies and the person's set-up files.

use git2::Oid;
use nodgate_core::risk::is_manifest;
use nodgate_core::run::{Check, Turn};
use nodgate_protocol::{Failure, FailureCategory, t};

use super::check::{Ran, Subject};
use super::{Bench, interrupted};
use crate::consent::Permit;
use crate::fault::Fallible;
use crate::git::tree;
use crate::workspace::{self, Lease};
use crate::{jobs, records};

const SETUP_ERROR_BYTES: usize = 600;
/// How deep in the project a manifest counts as a reason to install again.
const MANIFEST_DEPTH: usize = 2;

impl Bench<'_> {
    /// While a builder works, gets a folder ready for the check that will follow. One job of a project does
    /// so at a time, or each would fill a folder of its own. If it fails, the check finds out why.
    pub(super) fn prepare_check(&self, permit: &Permit, turn: &Turn, tree: Oid) {
        let Some(_alone) = self.site.preparing.try_lock().filter(|_| !turn.checks.is_empty()) else { return };
        if let Ok((subject, mut folder)) = self.subject(permit, tree) {
            self.provide(permit, turn.install.as_deref(), &subject, &mut folder, "ahead").ok();
        }
    }

    /// Makes the folder hold the subject, set up. Set-up has the network, so it only ever sees the view.
    fn provide(
        &self,
        permit: &Permit,
        install: Option<&str>,
        subject: &Subject,
        folder: &mut Lease,
        process: &str,
    ) -> Result<Option<Ran>, Failure> {
        let setup = format!("{process}-setup");
        let wanted = install.map(|command| self.fingerprint(command, subject.view)).transpose()?;
        let ready = |folder: &Lease| wanted.as_ref().is_none_or(|wanted| folder.is_installed(wanted));
        let fresh = !self.has_started(&setup);
        if fresh && ready(folder) {
            folder.hold(&self.vault, subject.full)?;
        }
        if !ready(folder) {
            // An earlier check could have hidden what it read anywhere in the folder or its caches.
            if fresh && subject.is_private() {
                folder.wipe()?;
            }
            if let Some(failed) = self.install(permit, folder, subject.view, install, &setup)? {
                return Ok(Some(failed));
            }
        }
        if !folder.holds_edits_of(subject.full) {
            folder.hold(&self.vault, subject.full)?;
        }
        Ok(None)
    }

    /// Makes the folder ready for a command. Returns the set-up command if that failed.
    pub(super) fn furnish(
        &self,
        permit: &Permit,
        check: &Check,
        subject: &Subject,
        folder: &mut Lease,
        process: &str,
    ) -> Result<Option<Ran>, Failure> {
        if let Some(failed) = self.provide(permit, check.install.as_deref(), subject, folder, process)? {
            return Ok(Some(failed));
        }
        for path in self.extras(subject)? {
            let copy = folder.root().join(path);
            let copied =
                workspace::remove(&copy).and_then(|()| std::fs::copy(self.site.root().join(path), copy));
            if let Err(cause) = copied {
                tracing::warn!(path, %cause, "could not copy a set-up file");
            }
        }
        Ok(None)
    }

    /// The set-up files whose folder is one of the tree's own, and so cannot be a link.
    fn extras<'s>(&self, subject: &'s Subject) -> Fallible<Vec<&'s String>> {
        let mut extras = Vec::new();
        for path in &subject.extras {
            let parent =
                path.rsplit_once('/').map(|(parent, _)| tree::find(&self.vault, subject.full, parent));
            let in_folder =
                parent.transpose()?.is_none_or(|parent| parent.and_then(tree::Entry::tree).is_some());
            if in_folder && tree::find(&self.vault, subject.full, path)?.is_none() {
                extras.push(path);
            }
        }
        Ok(extras)
    }

    pub(super) fn remove_extras(&self, subject: &Subject, folder: &mut Lease) -> Fallible<()> {
        if !subject.extras.is_empty() {
            // The command could have put a link where a folder was, so the folders are restored first.
            folder.hold(&self.vault, subject.full)?;
            self.extras(subject)?.iter().try_for_each(|path| workspace::remove(&folder.root().join(path)))?;
        }
        Ok(())
    }

    /// Makes the folder hold `view`, and runs the set-up command unless it has run here for the same
    /// manifests. Returns that command if it failed.
    pub(super) fn install(
        &self,
        permit: &Permit,
        folder: &mut Lease,
        view: Oid,
        command: Option<&str>,
        process: &str,
    ) -> Result<Option<Ran>, Failure> {
        let resumed = self.has_started(process);
        if !resumed {
            folder.hold(&self.vault, view)?;
        } else if !folder.inherited {
            // It ran in another folder, or in one that others may have used since.
            return Err(interrupted());
        }
        let Some(command) = command else { return Ok(None) };
        let fingerprint = self.fingerprint(command, view)?;
        if !resumed && folder.is_installed(&fingerprint) {
            return Ok(None);
        }
        folder.distrust();
        let exit = self.process(process, || {
            let registry_tokens = permit.choices().registry_tokens.clone();
            let confinement =
                crate::sandbox::Confinement { registry_tokens, ..self.confinement(folder, true) };
            permit.command(command, command, confinement, self.limits()?.check_seconds)
        })?;
        if exit.succeeded() {
            folder.adopt_installed(&self.vault, view, &fingerprint)?;
            return Ok(None);
        }
        folder.hold(&self.vault, view)?;
        Ok(Some(self.ran(process.to_owned(), command, &exit)?))
    }

    fn fingerprint(&self, command: &str, tree: Oid) -> Fallible<String> {
        let mut manifests = Vec::new();
        let mut folders = vec![(tree, 0)];
        while let Some((folder, depth)) = folders.pop() {
            for (name, entry) in tree::entries(&self.vault, Some(folder))? {
                match entry.tree() {
                    Some(inner) if depth < MANIFEST_DEPTH => folders.push((inner, depth + 1)),
                    None if is_manifest(&String::from_utf8_lossy(&name)) => {
                        manifests.push(entry.id.to_string())
                    }
                    _ => {}
                }
            }
        }
        records::digest(&(command, manifests))
    }

    pub(super) fn setup_failure(&self, failed: &Ran) -> Fallible<Failure> {
        let output = jobs::tail(&self.path(&failed.process), SETUP_ERROR_BYTES)?;
        let message = t!("The set-up command failed: {command}", command = failed.result.command)
            + "\n"
            + output.trim();
        Ok(Failure::new(FailureCategory::Environment, "setup_failed", message)
            .hint(t!("Correct the set-up command in Settings, then try again.")))
    }
}
