//! One damaged row is one fault: it is set aside, the person is told, and everything else goes on.

use nodgate_core::run::{Body, Input, ItemChange, Outcome};
use nodgate_protocol::{Home, Item, ItemKind, JobId, ProjectId, t};
use rusqlite::Connection;

use crate::fault::Fallible;
use crate::ledger::Ledger;
use crate::store::{damage, events, items};
use crate::work::{self, Switch};

/// Call it before anything else reads the unfinished runs and jobs. The jobs that it starts are only stored.
pub fn set_aside(home: &Home, ledger: &mut Ledger) -> Fallible<()> {
    for run in damage::runs(&ledger.db)? {
        run.jobs.iter().for_each(|job| end_processes(home, job));
        let transaction = ledger.db.transaction()?;
        for id in run.open_items {
            let line = t!("Its run's record is damaged").to_owned();
            let item = items::apply(&transaction, &ItemChange::Update { id, open: false, line, body: None })?;
            events::append_item(&transaction, item)?;
        }
        damage::end_run(&transaction, &run.id)?;
        let text = t!(
            "Run {run} was ended. {cause} What it landed is in the project; run the plan again for the rest.",
            run = run.id,
            cause = run.fault.0.message
        );
        report(&transaction, run.project, text)?;
        transaction.commit()?;
    }
    for job in damage::jobs(&ledger.db)? {
        end_processes(home, &job.id);
        let file = work::folder(home, &job.id).join("job.damaged");
        crate::records::replace(&file, &job.row, crate::records::Kind::Durable)?;
        let text = t!(
            "The record of a step of run {run} was damaged, so that step starts again. The record is kept in {file}.",
            run = job.run,
            file = file.display()
        );
        ledger.step(&job.run, |db| {
            report(db, job.project, text)?;
            Ok(Input::Finished { job: job.id, outcome: Outcome::Failed(work::interrupted()) })
        })?;
    }
    Ok(())
}

fn end_processes(home: &Home, job: &JobId) {
    Switch::new(work::folder(home, job)).sweep();
}

fn report(db: &Connection, project: ProjectId, text: String) -> Fallible<()> {
    tracing::error!(%project, text, "a damaged record was set aside");
    let item = Item {
        id: format!("damage-{}", events::latest(db)? + 1).into(),
        kind: ItemKind::Notice,
        r#type: "data.damaged".into(),
        project,
        run: None,
        workload: None,
        task: None,
        thread: None,
        open: true,
        set_aside: None,
        snoozed_until: None,
        title: t!("A stored record was damaged").into(),
        line: text.clone(),
        created_at: crate::now(),
    };
    events::append_item(db, items::apply(db, &ItemChange::Open { item, body: Body::Notice(text) })?)?;
    Ok(())
}
