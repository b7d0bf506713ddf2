//! Questions about hosts, and passing their answers on to running jobs.
//!
//! A question belongs to no step of its run: the job that was refused goes on, and so does everything else.

use nodgate_core::hosts;
use nodgate_core::inbox::{Body, ItemChange};
use nodgate_protocol::*;
use rusqlite::Connection;

use super::Engine;
use crate::error::EngineResult;
use crate::process::{Owner, ProcessState};
use crate::store::{self, events, items, runs};

/// A job can make up names without end. Those past this many open questions are only in its receipt.
const MOST_OPEN: usize = 10;

fn question_id(run: &RunId, number: usize) -> ItemId {
    format!("{run}-h{number}").into()
}

fn questions(db: &Connection, run: &RunId) -> Vec<Item> {
    (1..).map_while(|number| items::get(db, &question_id(run, number)).ok()).collect()
}

impl Engine {
    pub(super) fn open_host_question(
        &self,
        run: &RunId,
        job: &JobId,
        mut requests: Vec<HostRequest>,
    ) -> EngineResult<()> {
        let mut store = self.store.lock();
        // A trial outside any run names the hosts in its result.
        let Some(stored) = store.run(run).ok().filter(|run| !run.is_cancelled()) else { return Ok(()) };
        let origin = stored.header.origin.clone();
        let task = stored.task_of(job).cloned();
        let asked = store::hosts::asked(&store.db, &origin.project, run)?;
        requests.retain(|request| asked.iter().all(|(host, _)| *host != request.host));
        let open = asked.iter().filter(|(_, answer)| answer.is_none()).count();
        if requests.is_empty() || open >= MOST_OPEN {
            return Ok(());
        }
        let asker = task.as_ref().map_or_else(|| text!("Run {run}"), |task| text!("Task {task}"));
        let (title, line) = hosts::question(asker, &requests);
        let transaction = store.db.unchecked_transaction()?;
        for request in &requests {
            store::hosts::set(&transaction, &origin.project, Some(run), &request.host, None)?;
        }
        let milestone =
            EventBody::Milestone { task: task.clone(), tone: Tone::NeedsYou, text: title.clone() };
        events::append(&transaction, &origin.project, run, &milestone)?;
        let item = Item {
            id: question_id(run, questions(&transaction, run).len() + 1),
            kind: ItemKind::Question,
            r#type: ItemType::HostRequested,
            project: origin.project,
            run: Some(run.clone()),
            background_job: None,
            task,
            thread: origin.options.thread,
            open: true,
            set_aside: None,
            snoozed_until: None,
            title,
            line,
            created_at: crate::now(),
        };
        let item = items::apply(&transaction, &ItemChange::Open { item, body: Body::Hosts(requests) })?;
        events::append_item(&transaction, item)?;
        transaction.commit()?;
        drop(store);
        self.announce();
        Ok(())
    }

    /// Nothing of a cancelled run will want a host again.
    pub(super) fn withdraw_host_questions(&self, run: &RunId) -> EngineResult<()> {
        for item in self.db(|db| Ok(questions(db, run)))?.into_iter().filter(|item| item.open) {
            self.change_item(|_| {
                Ok(ItemChange::Update { id: item.id, open: false, line: item.line, body: None })
            })?;
        }
        Ok(())
    }

    /// Changes which hosts are allowed in a project, for its running jobs too.
    pub(crate) fn change_hosts<T>(
        &self,
        project: &ProjectId,
        change: impl FnOnce(&Connection) -> EngineResult<T>,
    ) -> EngineResult<T> {
        let previews = Vec::from_iter(
            self.previews.lock().iter().map(|(item, preview)| (item.clone(), preview.job.clone())),
        );
        let mut store = self.store.lock();
        let transaction = store.db.unchecked_transaction()?;
        let changed = change(&transaction)?;
        transaction.commit()?;
        let mut jobs =
            Vec::from_iter(runs::unfinished_jobs(&store.db)?.into_iter().map(|job| (job.run, job.job.id)));
        for (item, job) in previews {
            jobs.extend(items::get(&store.db, &item)?.run.map(|run| (run, job)));
        }
        for (run, job) in jobs {
            if store.run(&run)?.header.origin.project != *project {
                continue;
            }
            let allowed = store::hosts::allowed(&store.db, project, Some(&run))?;
            for process in self.executor().processes(&Owner::Job(job)) {
                if matches!(self.executor().state(&process), ProcessState::NotStarted | ProcessState::Running)
                {
                    self.executor().allow_hosts(&process, &allowed)?;
                }
            }
        }
        Ok(changed)
    }
}
