//! The Inbox notice that a turn is about to be ended.

use nodgate_core::background::spec::spell;
use nodgate_core::inbox::{Body, ItemChange};
use nodgate_protocol::{EventBody, Item, ItemId, ItemKind, ItemType, JobId, RunId, TaskId, Tone, t, text};

use super::Engine;
use crate::error::EngineResult;
use crate::process::Warning;
use crate::store::{events, items};

fn notice_id(job: &JobId) -> ItemId {
    format!("{job}-stuck").into()
}

impl Engine {
    pub(super) fn show_stuck_notice(
        &self,
        run: &RunId,
        job: &JobId,
        task: &TaskId,
        worker: &str,
        warning: Warning,
    ) -> EngineResult<()> {
        let line = match warning {
            Warning::Silent(limit) => t!(
                "{worker} has printed nothing for {half}. Its turn is ended after {whole} of silence.",
                half = spell(limit as f64 / 2.0),
                whole = spell(limit as f64)
            ),
            Warning::Slow(limit) => t!(
                "{worker} has used three quarters of its {whole}. Its turn is ended when they are up.",
                whole = spell(limit as f64)
            ),
        };
        let item = self.run(run, |stored| Item {
            id: notice_id(job),
            kind: ItemKind::Notice,
            r#type: ItemType::TurnStuck,
            project: stored.header.origin.project.clone(),
            run: Some(run.clone()),
            background_job: None,
            task: Some(task.clone()),
            thread: stored.header.origin.options.thread.clone(),
            open: true,
            set_aside: None,
            snoozed_until: None,
            title: text!("Task {task} may be stuck"),
            line: line.clone().into(),
            created_at: crate::now(),
        })?;
        let text = format!("{}. {line}", item.title);
        let milestone = EventBody::Milestone { task: Some(task.clone()), tone: Tone::Bad, text: text.into() };
        let body = Body::Notice(line.clone().into());
        self.change_item(|db| {
            events::append(db, &item.project, run, &milestone)?;
            Ok(match items::get(db, &item.id) {
                Ok(_) => ItemChange::Update { id: item.id, open: true, line: line.into(), body: Some(body) },
                Err(_) => ItemChange::Open { item, body },
            })
        })?;
        Ok(())
    }

    /// An earlier daemon may have shown it.
    pub(super) fn withdraw_stuck_notice(&self, job: &JobId) -> EngineResult<()> {
        if let Ok(Item { id, line, open: true, .. }) = self.db(|db| items::get(db, &notice_id(job))) {
            self.change_item(|_| Ok(ItemChange::Update { id, open: false, line, body: None }))?;
        }
        Ok(())
    }
}
