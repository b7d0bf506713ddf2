//! Gathering evidence of a revision. What keeps evidence from being had is said in it, and never fails the job.

mod changed_tests;
mod pages;
mod side;

use std::path::PathBuf;

use nodgate_core::run::Outcome;
use nodgate_protocol::{Evidence, Failure, FailureCategory, Text};

use super::JobContext;
use crate::error::EngineResult;
use crate::process::sandbox;
use crate::{pictures, records, removal};

/// A job that was cut short, or has lost its grant, is started again. Any other failure is `noted`.
fn gathered(
    found: Result<Evidence, Failure>,
    noted: impl FnOnce(Text) -> Evidence,
) -> Result<Outcome, Failure> {
    match found {
        Err(failure)
            if matches!(failure.category, FailureCategory::Interrupted | FailureCategory::Consent) =>
        {
            Err(failure)
        }
        found => Ok(Outcome::Gathered(Box::new(found.unwrap_or_else(|failure| noted(failure.message))))),
    }
}

impl JobContext<'_> {
    /// Where one process leaves what it found. The caller removes it.
    fn outbox(&self, process: &str) -> PathBuf {
        self.path(&format!("{process}-found"))
    }

    fn create_outbox(&self, process: &str) -> EngineResult<PathBuf> {
        let folder = self.outbox(process);
        removal::remove(&folder)?;
        sandbox::create_private(&folder)?;
        Ok(dunce::canonicalize(folder)?)
    }

    fn evidence_folder(&self) -> EngineResult<PathBuf> {
        let folder = pictures::folder(&self.resources.home, self.run);
        sandbox::create_private(&folder)?;
        Ok(folder)
    }

    /// The file that remembers, for all the run's tasks, what was found under this key.
    fn memory(&self, key: &impl serde::Serialize) -> EngineResult<PathBuf> {
        Ok(self.evidence_folder()?.join(format!("found-{}.json", records::digest(key)?)))
    }

    /// The same for two trees that differ only in the plan's markers.
    fn identity(&self, tree: git2::Oid) -> EngineResult<String> {
        let plan = self.project.plan_of(&self.origin);
        let has_plan = crate::git::tree::find(&self.objects, tree, &plan)?.is_some();
        Ok(self.objects.edit(tree, &Vec::from_iter(has_plan.then_some((plan, None))))?.to_string())
    }
}
