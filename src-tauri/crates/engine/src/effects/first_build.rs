//! A project's dependencies are compiled once: the first trial builds from clean, and every later job starts from that.

use std::sync::Arc;

use nodgate_core::run::Suite;
use nodgate_protocol::Failure;
use parking_lot::Mutex;

use super::commands::{Ran, Subject};
use super::copies::Copies;
use crate::error::EngineResult;
use crate::process::Ending;
use crate::workspace::{self, BuildCaches, Lease, Recipe};

impl Copies<'_> {
    /// What was built with withheld files in reach is kept apart.
    fn builds(&self, is_private: bool) -> (String, Recipe) {
        let pool = self.context.pool(if is_private { "private-build" } else { "build" }, &self.reach);
        let recipe = Recipe { command: String::new(), reach: pool.clone(), surroundings: String::new() };
        (pool, recipe)
    }

    pub fn build_caches(&self, is_private: bool) -> BuildCaches {
        let (pool, recipe) = self.builds(is_private);
        let first = self.context.resources.pools.installs.latest_of_branch(&pool, &recipe);
        first.filter(|_| self.may_layer()).map_or(BuildCaches::Own, BuildCaches::Over)
    }

    pub fn has_first_build(&self, subject: &Subject) -> bool {
        matches!(self.build_caches(subject.is_private), BuildCaches::Over(_))
    }

    /// The lock that is held while the first build is made, if there is to be one and it is not there yet.
    pub fn first_build_turn(&self, suite: &Suite, subject: &Subject) -> EngineResult<Option<Arc<Mutex<()>>>> {
        let is_lacking = suite.install.is_some()
            && self.may_layer()
            && !self.has_first_build(subject)
            && workspace::compiles(&self.context.objects, subject.form.files)?;
        let turn = || self.context.resources.pools.installs.turn(&self.builds(subject.is_private).1);
        is_lacking.then(turn).transpose()
    }

    /// A build that was cut short is not kept.
    pub fn keep_first_build(
        &self,
        subject: &Subject,
        folder: &mut Lease,
        ran: &[Ran],
    ) -> Result<(), Failure> {
        let Some(last) = ran.last().filter(|_| ran.iter().all(|own| matches!(own.ending, Ending::Code(_))))
        else {
            return Ok(());
        };
        let (pool, recipe) = self.builds(subject.is_private);
        Ok(folder.keep_first_build(
            &self.context.objects,
            subject.form.files,
            (&pool, recipe),
            last.result.clone(),
        )?)
    }
}
