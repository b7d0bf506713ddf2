//! The person's answer to whether agents may have a withheld file.

use std::collections::BTreeSet;

use nodgate_core::run::{Input, WithheldEvent};
use nodgate_core::ticks::is_unticked;
use nodgate_protocol::*;

use crate::error::EngineResult;
use crate::git::tree;
use crate::runtime::Engine;
use crate::sharing::{self, arrivals};
use crate::store::grants;

impl Engine {
    /// A yes makes a new grant for the run. Either answer also sets the file's tick on the project's later sheets.
    pub(super) fn decide_files(&self, item: &Item, files: &[Withheld], share: bool) -> EngineResult<()> {
        let run = item.of_run()?;
        let project = self.project(&item.project)?;
        let _revising = project.locks.revising.lock();
        if !self.item(&item.id)?.0.open {
            return Err(nodgate_core::run::stale().into());
        }
        let (origin, held, asks) = self.run(run, |run| {
            (run.header.origin.clone(), run.header.grant.clone(), run.consent_item().is_some())
        })?;
        if share && asks && item.r#type == ItemType::FilesNeeded {
            let error = Error::new(ErrorCode::Stale, text!("The run is waiting for your consent."));
            return Err(error
                .hint(text!("Answer this run's consent request in the Inbox, then try again."))
                .into());
        }
        let checkout = project.checkout()?;
        let objects = project.objects(&checkout)?;
        let root = objects.readable(project.base_tree(&checkout, &objects, &origin)?)?;
        let paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
        let tick_all = |unticked: &mut BTreeSet<String>| {
            paths.iter().try_for_each(|path| arrivals::tick(&objects, root, unticked, path))
        };

        let held =
            held.filter(|_| share).map(|held| self.db(|db| grants::get(db, &held))).transpose()?.flatten();
        let mut wider = held.clone();
        if let Some(grant) = &mut wider {
            let mut unticked = grant.choices.excluded.iter().cloned().collect();
            tick_all(&mut unticked)?;
            grant.choices.excluded = unticked.into_iter().collect();
            for Withheld { path, .. } in files.iter().filter(|file| file.releasable) {
                let content = tree::read(&objects, root, path)?.unwrap_or_default();
                grant.false_alarms.insert(path.clone(), sharing::alarms(path, &content)?);
                grant.choices.released.push(path.clone());
            }
        }
        project.change_ticks(|ticks| {
            if share {
                return tick_all(&mut ticks.unticked);
            }
            let added =
                files.iter().filter(|file| !file.releasable && !is_unticked(&file.path, &ticks.unticked));
            ticks.unticked.extend(added.map(|file| file.path.clone()).collect::<Vec<_>>());
            Ok(())
        })?;
        let input = |db: &rusqlite::Connection| {
            let wider = wider.filter(|wider| Some(wider) != held.as_ref());
            let grant = wider.map(|wider| grants::insert(db, &item.project, run, &wider)).transpose()?;
            Ok(Input::Withheld(WithheldEvent::Answered {
                item: item.id.clone(),
                paths: paths.clone(),
                share,
                grant,
            }))
        };
        self.commit(run, |store| store.step(run, input))
    }
}
