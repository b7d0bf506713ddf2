//! Landing: the patch is merged in memory onto the branch's tip, that exact tree has passed the checks,
//! and the branch moves by compare-and-swap. If the person's edits are in its way, nothing happens.
//! An undo is a landing of the reverse of what landed.

use git2::Oid;
use nodgate_core::run::{Check, Checked, Land, Outcome, Parent, PassedTree, Snapshot};
use nodgate_protocol::{CheckRemark, CheckResult, Failure, FailureCategory, FailureCode, Text, text};

use super::batch::Stacked;
use super::commit_hooks::Draft;
use super::intent::{Follower, Intent};
use super::series::Part;
use super::{BRANCH_MOVES, JobContext, interrupted};
use crate::error::{EngineError, EngineResult};
use crate::git::tree::{self, Change};
use crate::git::{Hooks, additions, local_edits};
use crate::records;

const WRITTEN: &str = "written.json";
const HOOK_ERROR_BYTES: usize = 1500;

pub(super) enum HookedCommit {
    Message(String),
    Rewritten(Oid),
}

fn obstacle(code: FailureCode, message: Text, hint: Text) -> Failure {
    Failure::new(FailureCategory::Environment, code, message).hint(hint)
}

impl JobContext<'_> {
    pub(super) fn land(&self, land: &Land) -> Result<Outcome, Failure> {
        if let Some(publish) = &land.publish {
            return self.publish(land, publish);
        }
        if let Some(landed) = self.finish_earlier()? {
            return Ok(landed);
        }
        let _turn = self.cancel_token.lock(&self.project.locks.merge_queue).ok_or_else(interrupted)?;
        let branch = &self.origin.branch;
        let no_commit = self.origin.options.no_commit;
        let merged_in = land
            .merges
            .as_ref()
            .map(|commit| commit.as_str().parse::<Oid>())
            .transpose()
            .map_err(EngineError::from)?;
        for _ in 0..BRANCH_MOVES {
            let tip = self.checkout.tip(branch)?;
            self.checkout.fetch_missing_files(&self.objects.source, tip)?;
            let onto = if no_commit { self.base_tree()? } else { self.objects.tree_of(tip)? };
            let own = self.objects.patch(&land.check.revision)?;
            let (merged, joined) = match land.revert.as_slice() {
                [] => {
                    let applied = additions::apply(&self.objects, own, onto)?;
                    (applied.whole(), applied.joined)
                }
                revisions => (self.objects.revert(revisions, onto)?, Vec::new()),
            };
            let merged = match merged {
                Ok(merged) if merged == onto && no_commit => {
                    return Ok(Outcome::Written { patch: self.written_earlier(onto)?, checks: Vec::new() });
                }
                Ok(merged)
                    if merged == onto && merged_in.is_none_or(|other| self.checkout.holds(tip, other)) =>
                {
                    return Ok(Outcome::Landed { commit: None, followers: Vec::new(), checks: Vec::new() });
                }
                Ok(merged) => merged,
                Err(paths) => return Ok(Outcome::Conflict { parent: None, paths }),
            };
            let changes = tree::changes(&self.objects, Some(onto), Some(merged))?;
            let made_as = if land.revert.is_empty() { own.1 } else { own.0 };
            let merged = self.filtered_anew(made_as, merged, &changes)?;
            let rehearsed = land.passed.as_ref().filter(|passed| passed.tree == merged.to_string());
            let unchecked =
                rehearsed.is_none() && (merged != own.1 || land.recheck) && !land.check.commands.is_empty();
            let hooks = Hooks::of(&self.checkout, &self.objects.source.config)?;
            let hooks = hooks.filter(|_| !no_commit && !land.skip_hooks);
            if (unchecked || hooks.is_some()) && !no_commit {
                // Asked again at the end; asking now saves the person a wait.
                self.ensure_clear(tip, &changes)?;
            }

            let mut checks = rehearsed.map(|passed| passed.checks.clone()).unwrap_or_default();
            let mut followers = Vec::new();
            let may_batch = unchecked && hooks.is_none() && !no_commit && !self.is_being_shipped()?;
            if let Some(batch) =
                may_batch.then(|| self.check_together(land, tip, merged)).transpose()?.flatten()
            {
                (followers, checks) = (batch.members, batch.checks);
            } else if unchecked {
                match self.check_again(land, merged, onto)? {
                    Ok(results) => checks = results,
                    Err(failed) => return Ok(Outcome::Checked(failed)),
                }
            }
            self.note_settled(joined, Vec::new())?;
            if no_commit {
                self.ensure_checks_current(land)?;
                let patch = self.objects.freeze(onto, merged)?;
                records::keep(&self.path(WRITTEN), &patch)?;
                if self.write_uncommitted(onto, merged)? {
                    return Ok(Outcome::Written { patch, checks });
                }
                continue;
            }
            let message =
                match hooks.as_ref().map(|hooks| self.run_hooks(hooks, land, onto, merged)).transpose()? {
                    Some(HookedCommit::Rewritten(tree)) => {
                        return Ok(Outcome::Rewritten(self.freeze(onto, tree)?));
                    }
                    Some(HookedCommit::Message(message)) => message,
                    None => land.message.clone(),
                };
            let parts = self.parts(land, hooks.as_ref(), onto, Part { tree: merged, message })?;

            self.ensure_checks_current(land)?;
            let _landing = self.project.locks.landing.lock();
            let last = followers.last().map_or(merged, |follower| follower.tree);
            self.ensure_clear(tip, &tree::changes(&self.objects, Some(onto), Some(last))?)?;
            let commit = parts.iter().try_fold(tip, |parent, part| {
                let parents: Vec<_> = [parent].into_iter().chain(merged_in).collect();
                self.commit(part.tree, &parents, &part.message)
            })?;
            let mut intent =
                Intent { tip: tip.to_string(), commit: commit.to_string(), checks, followers: Vec::new() };
            for Stacked { follower, tree, joined } in followers {
                let commit = self.commit(tree, &[intent.last_commit()?], &follower.message)?;
                intent.followers.push(Follower {
                    task: follower.task.clone(),
                    commit: commit.to_string(),
                    joined,
                });
            }
            if self.carry_out(&intent)? {
                return Ok(intent.into_outcome());
            }
        }
        Err(obstacle(
            FailureCode::BranchBusy,
            text!("The branch {branch} kept moving."),
            text!("Approve again in a moment."),
        ))
    }

    fn commit(&self, tree: Oid, parents: &[Oid], message: &str) -> EngineResult<Oid> {
        self.objects.export(tree, &self.checkout)?;
        self.checkout.commit_tree(tree, parents, message)
    }

    /// Runs the checks on a `tree` that is not the one that passed them. The inner error is how they failed.
    pub(super) fn check_again(
        &self,
        land: &Land,
        tree: Oid,
        onto: Oid,
    ) -> Result<Result<Vec<CheckResult>, Checked>, Failure> {
        let checked = self.check(&land.check.suite(), tree, Some(onto), &format!("check-{tree}"))?;
        let is_known = |result: &CheckResult| result.remark == Some(CheckRemark::NoTests) && !land.verified;
        let passed = checked.results.iter().all(|result| result.passed || is_known(result));
        Ok(if passed { Ok(checked.results) } else { Err(checked) })
    }

    /// Checks the tree that a patch will land as if all those `ahead` of it do.
    pub(super) fn speculate(&self, check: &Check, ahead: &[Parent]) -> Result<Outcome, Failure> {
        let Ok(onto) = self.objects.compose(self.base_tree()?, ahead)? else { return Ok(Outcome::Over) };
        let own = self.objects.patch(&check.revision)?.1;
        let merged = self.objects.apply(&check.revision, onto)?.ok();
        let Some(merged) = merged.filter(|merged| ![onto, own].contains(merged)) else {
            return Ok(Outcome::Over);
        };
        let checks = self.check(&check.suite(), merged, Some(onto), &format!("check-{merged}"))?.results;
        let passed = checks.iter().all(|result| result.passed);
        Ok(if passed {
            Outcome::Speculated(PassedTree { tree: merged.to_string(), checks })
        } else {
            Outcome::Over
        })
    }

    /// The branch may have put a path under a filter since the patch was made, as the tree `made_as`.
    pub(super) fn filtered_anew(
        &self,
        made_as: Oid,
        merged: Oid,
        changes: &[Change],
    ) -> Result<Oid, Failure> {
        let attributes = self.objects.attributes(merged)?;
        let mut plain = attributes.refiltered(&self.objects.attributes(made_as)?, changes)?;
        let without = tree::edit(&self.objects, merged, plain.iter().map(|edit| (edit.0.as_str(), None)))?;
        match attributes.apply_filters(without, &mut plain)?.pop() {
            Some(reason) => Err(obstacle(
                FailureCode::FilterFailed,
                reason.into(),
                text!("Set the filter up, then approve again."),
            )),
            None => Ok(self.objects.edit(merged, &plain)?),
        }
    }

    /// A landing starts again if the person has changed the checks meanwhile.
    fn ensure_checks_current(&self, land: &Land) -> Result<(), Failure> {
        self.runtime.follow_settings(self.run)?;
        let is_current =
            self.runtime.run(self.run, |run| run.header.checks_version == land.checks_version)?;
        if is_current { Ok(()) } else { Err(interrupted()) }
    }

    /// Returns `false`, and writes nothing, if the base tree is no longer `onto`.
    fn write_uncommitted(&self, onto: Oid, merged: Oid) -> EngineResult<bool> {
        let _landing = self.project.locks.landing.lock();
        let files = self.project.uncommitted(&self.checkout, &self.objects, &self.origin)?;
        files.checkout.ensure_at_rest()?;
        let committed = self.objects.tree_of(self.checkout.tip(&self.origin.branch)?)?;
        if files.overlay(committed)? != onto {
            return Ok(false);
        }
        local_edits(&files.write(committed, onto, merged)?).map(|()| true)
    }

    /// The patch that this job wrote before the last daemon died, or else an empty one.
    fn written_earlier(&self, base_tree: Oid) -> EngineResult<Snapshot> {
        records::kept(&self.path(WRITTEN))?.map_or_else(|| self.objects.freeze(base_tree, base_tree), Ok)
    }

    pub(super) fn ensure_clear(&self, tip: Oid, changes: &[Change]) -> EngineResult<()> {
        self.checkout.ensure_at_rest()?;
        self.checkout.ensure_not_being_rebased(&self.origin.branch)?;
        let Some(checkout) = self.checkout.showing(&self.origin.branch)? else { return Ok(()) };
        checkout.ensure_at_rest()?;
        local_edits(&checkout.overlap(tip, changes)?)
    }

    pub(super) fn run_hooks(
        &self,
        hooks: &Hooks,
        land: &Land,
        onto: Oid,
        merged: Oid,
    ) -> Result<HookedCommit, Failure> {
        // What the hooks themselves made has been through them, and a hook need not do the same twice.
        let record = |tree: Oid| {
            Ok::<_, EngineError>(self.project.hooked(&records::digest(&(
                onto.to_string(),
                tree.to_string(),
                &land.message,
            ))?))
        };
        if let Some(message) = records::load(&record(merged)?)? {
            return Ok(HookedCommit::Message(message));
        }
        let permit = self.permit(&land.check.grant)?;
        let draft = Draft { onto, tree: merged, message: &land.message };
        let process = format!("hooks-{:.12}-{:.12}", onto.to_string(), merged.to_string());
        let copies = self.copies(&permit, &[], None)?;
        let hooked = match copies.run_hooks(hooks, &land.check.suite(), &draft, &process, &|| ())? {
            Ok(hooked) => hooked,
            Err(failed) => return Err(self.setup_failure(&failed)?),
        };
        if hooked.tree != merged {
            if hooked.ran.result.passed && hooked.is_whole {
                records::save(&record(hooked.tree)?, &hooked.message)?;
            }
            return Ok(HookedCommit::Rewritten(hooked.tree));
        }
        if hooked.ran.result.passed {
            return Ok(HookedCommit::Message(hooked.message));
        }
        let output = self.output(&process, HOOK_ERROR_BYTES)?;
        let message = text!("One of your commit hooks ({hooks}) refused it.", hooks = hooks.listed());
        let hint =
            text!("The change is kept. Edit its commit message, ask for changes, or land it without hooks.");
        Err(obstacle(FailureCode::HookFailed, Text::join([message, output.trim().into()], "\n"), hint))
    }
}
