//! What a job keeps from agents beyond its grant, and telling the run which withheld files a task lacked.

use git2::Oid;
use nodgate_core::consent::Filter;
use nodgate_core::paths::within;
use nodgate_core::run::{Input, WithheldEvent};
use nodgate_core::secrets::Mentions;
use nodgate_protocol::Withheld;

use super::JobContext;
use crate::consent::Permit;
use crate::error::EngineResult;
use crate::git::tree;

/// No question lists more files.
const MOST_ASKED: usize = 20;

impl JobContext<'_> {
    /// A trial that is started from Settings does not.
    pub(super) fn belongs_to_a_run(&self) -> bool {
        self.origin.start_point.is_some()
    }

    /// The grant's filter, less what `.cursorignore` lists by now. Call it after reading the trees that it is for,
    /// so that it covers whatever the person has added to them.
    pub(super) fn filter(&self, permit: &Permit) -> EngineResult<Filter> {
        let mut filter = permit.filter();
        filter.ignore_also(self.project.ignored()?);
        if self.belongs_to_a_run() {
            filter.added = self.runtime.hold_back_added(self.run, &self.checkout)?;
        }
        Ok(filter)
    }

    /// Reports the files of `full` that the `filter` withholds, and that `said` names or that are among the `needed`.
    pub(super) fn report_lacked(
        &self,
        full: Oid,
        filter: &Filter,
        said: &str,
        needed: &[String],
    ) -> EngineResult<()> {
        let view = self.project.sharing().view(&self.objects, full, filter)?;
        let mentions = Mentions::of(said);
        let mut files = Vec::<Withheld>::new();
        for entry in view.withheld.iter().filter(|entry| entry.releasable || filter.is_unticked(&entry.path))
        {
            let own = Some(entry.path.as_str()).filter(|path| mentions.names(path));
            let named = own.into_iter().chain(mentions.below(&entry.path));
            let named = named.filter(|_| !entry.masked || mentions.has_placeholder());
            let is_inside = |path: &&str| within(path, &entry.path);
            for path in named.chain(needed.iter().map(String::as_str).filter(is_inside)) {
                let is_file = tree::find(&self.objects, full, path)?.is_some_and(tree::Entry::is_file);
                if is_file && files.len() < MOST_ASKED && files.iter().all(|file| file.path != path) {
                    files.push(Withheld { path: path.to_owned(), ..entry.clone() });
                }
            }
        }
        if files.is_empty() || !self.belongs_to_a_run() {
            return Ok(());
        }
        self.runtime.report(self.run, Input::Withheld(WithheldEvent::Lacked { job: self.job.clone(), files }))
    }
}
