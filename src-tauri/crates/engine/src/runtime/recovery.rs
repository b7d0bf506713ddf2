//! A damaged row is set aside, the person is told, and everything else goes on.

use nodgate_core::inbox::{Body, ItemChange};
use nodgate_core::run::{Input, Outcome};
use nodgate_protocol::{Error, ErrorCode, Home, Item, ItemKind, ItemType, JobId, ProjectId, t};
use rusqlite::Connection;

use super::Engine;
use super::run_store::RunStore;
use crate::effects;
use crate::error::EngineResult;
use crate::process::{Executor, Owner};
use crate::store::{damage, events, items};

/// Call it before anything else reads the unfinished runs and jobs. The jobs that it starts are only stored.
pub fn set_aside(home: &Home, executor: &dyn Executor, store: &mut RunStore) -> EngineResult<()> {
    end_runs(store, |_, job| executor.end_all(&Owner::Job(job.clone())))?;
    restart_jobs(home, executor, store)?;
    retire_rows(home, &mut store.db, &damage::BACKGROUND_JOBS)
}

impl Engine {
    /// If `error` comes of a damaged row, looks for them all. Returns whether it did.
    pub(crate) fn set_aside_after(&self, error: &Error) -> bool {
        if error.code != ErrorCode::DataUnreadable {
            return false;
        }
        if let Err(error) = self.set_aside_all() {
            tracing::error!(error = %error.0, "could not set a damaged record aside");
        }
        self.announce();
        true
    }

    /// A job that is under way needs its row no more, so those are left.
    fn set_aside_all(&self) -> EngineResult<()> {
        let mut store = self.store.lock();
        let restored = store.restore_damaged()?.into_iter();
        for run in restored.map(|run| run.summary()).collect::<Vec<_>>() {
            let text = t!(
                "The record of run {run} was damaged, and was written again. Nothing was lost.",
                run = run.id
            );
            report(&store.db, run.project, text)?;
        }
        let unreadable = mend_items(&self.home, &mut store.db)?;
        end_runs(&mut store, |store, job| self.kill_under(store, job))?;
        damage::COLUMNS.iter().try_for_each(|column| retire_rows(&self.home, &mut store.db, column))?;
        drop(store);

        // Nobody can decide what they cannot read. A change that is checked again is offered anew.
        for Item { id, run, kind, .. } in unreadable {
            let Some(run) = run else { continue };
            if kind != ItemKind::Proposal || self.apply(&run, Input::Recheck { item: id.clone() }).is_err() {
                self.apply(&run, Input::Reject { item: id })?;
            }
        }
        Ok(())
    }
}

/// Returns where the copy is.
fn keep_copy(home: &Home, name: &str, content: &[u8]) -> EngineResult<String> {
    let file = home.private().join("damaged").join(format!("{name}-{}", crate::now()));
    crate::records::replace(&file, content, crate::records::Kind::Durable)?;
    Ok(file.display().to_string())
}

fn retire_rows(home: &Home, db: &mut Connection, column: &damage::Column) -> EngineResult<()> {
    for row in column.damaged(db)? {
        let file = keep_copy(home, &format!("{}-{}", column.table, row.rowid), &row.content)?;
        let transaction = db.transaction()?;
        column.retire(&transaction, &row)?;
        report(
            &transaction,
            row.project,
            t!("{loss} The record is kept in {file}.", loss = (column.loss)()),
        )?;
        transaction.commit()?;
    }
    Ok(())
}

/// Makes every item readable, and returns the open decisions that have lost what they ask.
fn mend_items(home: &Home, db: &mut Connection) -> EngineResult<Vec<Item>> {
    let mut unreadable = Vec::new();
    for damage::DamagedItem { item, body, content } in damage::items(db)? {
        let file = keep_copy(home, item.id.as_str(), &content)?;
        let is_lost = body.is_none() && item.open && item.kind.is_decision();
        let loss = if is_lost {
            t!(
                "The Inbox item {id} could not be read, so it was withdrawn. Its run shows how to go on.",
                id = item.id
            )
        } else {
            t!("Part of the Inbox item {id} could not be read.", id = item.id)
        };
        let text = t!("{loss} The record is kept in {file}.");
        let transaction = db.transaction()?;
        damage::rewrite_item(
            &transaction,
            &item,
            &body.unwrap_or_else(|| Body::Notice(text.clone().into())),
        )?;
        report(&transaction, item.project.clone(), text)?;
        transaction.commit()?;
        unreadable.extend(is_lost.then_some(item));
    }
    Ok(unreadable)
}

fn end_runs(store: &mut RunStore, end_job: impl Fn(&RunStore, &JobId)) -> EngineResult<()> {
    for run in damage::runs(&store.db)? {
        run.jobs.iter().for_each(|job| end_job(store, job));
        let transaction = store.db.transaction()?;
        for id in run.open_items {
            let line = t!("Its run's record is damaged").to_owned();
            let item = items::apply(
                &transaction,
                &ItemChange::Update { id, open: false, line: line.into(), body: None },
            )?;
            events::append_item(&transaction, item)?;
        }
        damage::end_run(&transaction, &run.id)?;
        let text = t!(
            "Run {run} was ended. {cause} What it landed is in the project; run the plan again for the rest.",
            run = run.id,
            cause = run.error.0.message
        );
        report(&transaction, run.project, text)?;
        transaction.commit()?;
    }
    Ok(())
}

fn restart_jobs(home: &Home, executor: &dyn Executor, store: &mut RunStore) -> EngineResult<()> {
    for job in damage::jobs(&store.db)? {
        executor.end_all(&Owner::Job(job.id.clone()));
        let file = effects::folder(home, &job.id).join("job.damaged");
        crate::records::replace(&file, &job.row, crate::records::Kind::Durable)?;
        let text = t!(
            "The record of a step of run {run} was damaged, so that step starts again. The record is kept in {file}.",
            run = job.run,
            file = file.display()
        );
        store.step(&job.run, |db| {
            report(db, job.project, text)?;
            Ok(Input::Finished { job: job.id, outcome: Outcome::Failed(effects::interrupted()) })
        })?;
    }
    Ok(())
}

fn report(db: &Connection, project: ProjectId, text: String) -> EngineResult<()> {
    tracing::error!(%project, text, "a damaged record was set aside");
    let item = Item {
        id: format!("damage-{}", events::latest(db)? + 1).into(),
        kind: ItemKind::Notice,
        r#type: ItemType::DataDamaged,
        project,
        run: None,
        background_job: None,
        task: None,
        thread: None,
        open: true,
        set_aside: None,
        snoozed_until: None,
        title: t!("A stored record was damaged").into(),
        line: text.clone().into(),
        created_at: crate::now(),
    };
    events::append_item(db, items::apply(db, &ItemChange::Open { item, body: Body::Notice(text.into()) })?)?;
    Ok(())
}
