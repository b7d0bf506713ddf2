//! The verdict on a tree. A failure counts against a change only if it is not the branch's own and it repeats.

use std::collections::HashMap;
use std::sync::Arc;

use git2::Oid;
use nodgate_core::check_output;
use nodgate_core::run::{Check, Checked, Outcome, Suite};
use nodgate_protocol::{CheckRemark, CheckResult, CommitId, Failure};

use super::commands::{Progress, Ran};
use super::copies::Copies;
use super::verdicts::{Baseline, Key};
use super::{JobContext, interrupted};
use crate::consent::Permit;
use crate::error::EngineResult;
use crate::git::tree;
use crate::process::{Ending, MAIN, sandbox};
use crate::records;

const OUTPUT_WITHHELD: &str = "It passes on the files that you have, and fails on the full project, whose output cannot be shown to you.";

/// Goes past the failures that the branch has too, and marks them.
struct Against(Option<Baseline>);

impl Progress for Against {
    fn goes_past(&self, failed: &mut Ran) -> bool {
        let is_same = |before: &Ran| {
            before.result.failed()
                && before.result.command == failed.result.command
                && before.ending == failed.ending
                && check_output::same_failure(&failed.output, &before.output)
        };
        let is_old = self.0.iter().any(|baseline| baseline.iter().any(is_same));
        if is_old {
            failed.result.remark = Some(CheckRemark::AlreadyFailing);
        }
        is_old
    }
}

/// Goes past every failure.
pub(super) struct Regardless<'a>(pub &'a dyn Fn());

impl Progress for Regardless<'_> {
    fn launched(&self) {
        self.0();
    }

    fn goes_past(&self, _: &mut Ran) -> bool {
        true
    }
}

fn results(ran: &[Ran]) -> Vec<CheckResult> {
    ran.iter().map(|ran| ran.result.clone()).collect()
}

impl JobContext<'_> {
    pub(super) fn check_revision(&self, check: &Check) -> Result<Outcome, Failure> {
        let (before, after) = self.objects.patch(&check.revision)?;
        self.check(&check.suite(), after, Some(before), MAIN).map(Outcome::Checked)
    }

    pub(super) fn final_check(&self, check: &Check, passed: Option<&CommitId>) -> Result<Outcome, Failure> {
        let base_tree = self.base_tree()?;
        if passed.map(|commit| self.objects.tree_of(commit.as_str().parse()?)).transpose()? == Some(base_tree)
        {
            return Ok(Outcome::Over);
        }
        self.check(&check.suite(), base_tree, None, &format!("check-{base_tree}")).map(Outcome::Checked)
    }

    /// `base` is the tree without the change. `name` is the first command's process, and the stem of the others'.
    pub(super) fn check(
        &self,
        suite: &Suite,
        tree: Oid,
        base: Option<Oid>,
        name: &str,
    ) -> Result<Checked, Failure> {
        let permit = self.permit(&suite.grant)?;
        let key = self.verdict_key(&permit, suite, tree)?;
        let turn = self.resources.checks.turn(&key);
        let _turn = self.cancel_token.lock(&turn).ok_or_else(interrupted)?;
        if let Some(results) = self.resources.checks.passed(&key) {
            return Ok(Checked { results, ..Checked::default() });
        }
        self.executor().wait_all(&self.owner());
        let copies = self.copies(&permit, &[], None)?;
        let subject = copies.subject(tree)?;
        let mut against = Against(None);
        let mut failed_once = HashMap::new();
        let mut ran = copies.run_suite(suite, &subject, name, &against)?;
        while let Some(last) = ran.last_mut().filter(|last| last.result.failed()) {
            if let Some(base) = base.filter(|_| against.0.is_none()) {
                let baseline = copies.baseline(suite, base, &format!("{name}-branch"))?;
                let excuses = baseline.iter().filter(|ran| !suite.demands.contains(&ran.result.command));
                against.0 = Some(Arc::new(excuses.cloned().collect()));
            }
            let command = last.result.command.clone();
            let is_settled = if against.goes_past(last) {
                suite.commands.last() == Some(&command) || !suite.commands.contains(&command)
            } else {
                matches!(last.ending, Ending::TimedOut | Ending::Exceeded(_))
            };
            if is_settled || failed_once.insert(command, last.result.clone()).is_some() {
                break;
            }
            ran =
                copies.run_suite(suite, &subject, &format!("{name}-again{}", failed_once.len()), &against)?;
        }
        for ran in ran.iter_mut().filter(|ran| ran.result.passed) {
            if let Some(failed) = failed_once.remove(&ran.result.command) {
                ran.result = CheckResult { remark: Some(CheckRemark::Flaky), ..failed };
            }
        }

        let results = results(&ran);
        self.resources.checks.remember(&key, &results);
        let Some(failed) = ran.last().filter(|last| last.result.is_against_change()) else {
            let shown =
                ran.iter().filter(|ran| !subject.is_private && suite.commands.contains(&ran.result.command));
            let summed_up =
                |ran: &Ran| format!("$ {}\n{}\n", ran.result.command, check_output::last_lines(&ran.output));
            return Ok(Checked { results, output: shown.map(summed_up).collect(), ..Checked::default() });
        };
        let mut before = against.0.iter().flat_map(|baseline| baseline.iter());
        let before = before.find(|ran| ran.result.failed() && ran.result.command == failed.result.command);
        if subject.is_private {
            let output = self.shared_output(&permit, suite, tree, &failed.result.command, name)?;
            let said = if output == OUTPUT_WITHHELD { &failed.output } else { &output };
            self.report_lacked(self.objects.readable(tree)?, &copies.filter, said, &[])?;
            return Ok(Checked {
                results,
                output,
                on_branch: before.map(|_| String::new()),
                verifiers: Vec::new(),
            });
        }
        let on_branch = match (before, base) {
            (Some(before), Some(base)) if !copies.subject(base)?.is_private => Some(before.output.clone()),
            _ => before.map(|_| String::new()),
        };
        Ok(Checked { results, output: feedback(failed), on_branch, verifiers: Vec::new() })
    }

    /// For a tree whose failure nobody is blamed for, so that there is no need to know why. `None` unless it passes.
    pub(super) fn check_once(&self, suite: &Suite, tree: Oid) -> Result<Option<Vec<CheckResult>>, Failure> {
        let permit = self.permit(&suite.grant)?;
        let (verdicts, key) = (&self.resources.checks, self.verdict_key(&permit, suite, tree)?);
        let turn = verdicts.turn(&key);
        let _turn = self.cancel_token.lock(&turn).ok_or_else(interrupted)?;
        if verdicts.passed(&key).is_none() && !verdicts.is_doubted(&key) {
            self.executor().wait_all(&self.owner());
            let copies = self.copies(&permit, &[], None)?;
            let ran =
                copies.run_suite(suite, &copies.subject(tree)?, &format!("once-{tree}"), &Against(None))?;
            verdicts.remember(&key, &results(&ran));
        }
        Ok(verdicts.passed(&key))
    }

    /// Whether `tree` has been checked in this run, and did not pass.
    pub(super) fn has_failed(&self, suite: &Suite, tree: Oid) -> Result<bool, Failure> {
        let key = self.verdict_key(&self.permit(&suite.grant)?, suite, tree)?;
        let verdicts = &self.resources.checks;
        Ok(verdicts.passed(&key).is_none() && verdicts.is_doubted(&key))
    }

    /// The results of an earlier run on `base`, or on a tree that differs from it only in the plan.
    pub(super) fn passed_lately(
        &self,
        permit: &Permit,
        suite: &Suite,
        base: Oid,
    ) -> EngineResult<Option<Vec<CheckResult>>> {
        let plan = self.project.plan_of(&self.origin);
        let is_alike = |tree| {
            tree::changes(&self.objects, Some(tree), Some(base))
                .is_ok_and(|all| all.iter().all(|change| change.path == plan))
        };
        let passes = self.resources.checks.recent_passes(&self.verdict_key(permit, suite, base)?);
        Ok(passes.into_iter().find(|pass| is_alike(pass.tree)).map(|pass| pass.results))
    }

    /// What the `failed` command prints on the files that agents have.
    fn shared_output(
        &self,
        permit: &Permit,
        suite: &Suite,
        tree: Oid,
        failed: &str,
        name: &str,
    ) -> Result<String, Failure> {
        let copies = self.copies(permit, permit.reads(), None)?;
        let needed = suite.commands.iter().position(|command| command == failed).map_or(1, |last| last + 1);
        let suite = Suite {
            commands: suite.commands[..needed].into(),
            // A part of a project cannot be set up.
            install: suite.install.clone().filter(|_| permit.reads().is_empty()),
            ..suite.clone()
        };
        let subject = copies.shared_subject(tree)?;
        let ran = copies.run_suite(&suite, &subject, &format!("{name}-shared"), &Regardless(&|| ()))?;
        Ok(ran.last().filter(|last| last.result.failed()).map_or(OUTPUT_WITHHELD.to_owned(), feedback))
    }

    /// The person can change a set-up file at any time, so a result that rests on one serves a single job.
    fn verdict_key(&self, permit: &Permit, suite: &Suite, tree: Oid) -> EngineResult<Key> {
        let job = Some(self.job).filter(|_| !permit.choices().setup_files.is_empty());
        let Suite { commands, install, network, .. } = suite;
        let terms = (commands, install, network, permit.environment());
        let lasting = || records::digest(&(&self.origin.project, terms, sandbox::fingerprint()));
        Ok(Key {
            own: records::digest(&(self.run, job, tree.to_string(), terms))?,
            tree,
            lasting: (job.is_none() && !network && !self.has_runner()).then(lasting).transpose()?,
        })
    }
}

impl Copies<'_> {
    /// How the checks go on `base`. They run at most once for all the run's tasks.
    fn baseline(&self, suite: &Suite, base: Oid, name: &str) -> Result<Baseline, Failure> {
        let verdicts = &self.context.resources.checks;
        let key = self.context.verdict_key(self.permit, suite, base)?;
        if verdicts.passed(&key).is_some() {
            return Ok(Baseline::default());
        }
        self.with_baseline(&key, |known| match known {
            Some(baseline) => Ok(baseline.clone()),
            None => Ok(self.run_suite(suite, &self.subject(base)?, name, &Regardless(&|| ()))?.into()),
        })
    }

    /// The same, run afresh. `launched` is called as each command starts.
    pub(super) fn try_suite(
        &self,
        suite: &Suite,
        base: Oid,
        launched: &dyn Fn(),
    ) -> Result<Baseline, Failure> {
        let key = self.context.verdict_key(self.permit, suite, base)?;
        self.with_baseline(&key, |_| {
            Ok(self.run_suite(suite, &self.subject(base)?, MAIN, &Regardless(launched))?.into())
        })
    }

    fn with_baseline(
        &self,
        key: &Key,
        find: impl FnOnce(Option<&Baseline>) -> Result<Baseline, Failure>,
    ) -> Result<Baseline, Failure> {
        let verdicts = &self.context.resources.checks;
        let baseline = verdicts.baseline(key);
        let mut known = self.context.cancel_token.lock(&baseline).ok_or_else(interrupted)?;
        let found = find(known.as_ref())?;
        verdicts.remember(key, &results(&found));
        Ok(known.insert(found).clone())
    }
}

fn feedback(failed: &Ran) -> String {
    check_output::relevant_lines(&failed.output)
}
