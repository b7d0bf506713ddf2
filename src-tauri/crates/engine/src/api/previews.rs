//! `preview/*`. A preview ends when it is stopped, when its proposal is decided, and with the daemon.

use std::cell::RefCell;
use std::sync::mpsc;

use nodgate_core::evidence::addresses;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::effects::JobContext;
use crate::effects::preview::{PREFIX, failed};
use crate::runtime::Engine;
use crate::store::items;

impl Engine {
    /// Its address is empty until it serves.
    fn preview_of(&self, item: &ItemId) -> Option<Preview> {
        let preview = self.previews.lock().get(item).cloned();
        preview.filter(|preview| self.is_running(&preview.job))
    }
}

impl Handle<PreviewStart> for Engine {
    fn handle(&self, request: PreviewStart) -> Result<Preview> {
        let (item, proposal) = self.proposal(&request.item)?;
        let project = self.project(&item.project)?;
        let typed = request.typed.then(|| request.command.clone());
        match typed.clone().or(project.commands()?.0.preview) {
            _ if !item.open => return Err(failed(t!("This change is no longer on offer."))),
            None => return Err(failed(t!("The project has no preview command."))),
            Some(command) if command != request.command => {
                let error = Error::new(ErrorCode::Stale, text!("The preview command is now: {command}"));
                return Err(error.hint(text!("Try again if you want to run that.")));
            }
            Some(_) => self.handle(PreviewStop { item: item.id.clone() })?,
        }

        let changed =
            proposal.proof.pages.iter().find(|page| page.wide.after.is_some() && page.has_changed());
        let of_file = || {
            proposal
                .files
                .iter()
                .filter(|file| file.kind != ChangeKind::Deleted)
                .find_map(|file| addresses::of_file(&file.path))
        };
        let path = changed.map(|page| page.address.clone()).or_else(of_file).unwrap_or_default();
        let job = JobId::from(format!("{PREFIX}{}-{}", item.id, crate::now()));
        let (sender, receiver) = mpsc::channel();
        let run = item.of_run()?.clone();
        let id = job.clone();
        self.spawn(&job, move |engine, cancel_token| {
            let returned = RefCell::default();
            let served = JobContext::new(engine, &run, &id, cancel_token, &returned)
                .map_err(Failure::from)
                .and_then(|context| {
                    context.preview(&proposal.revision, &request.command, |address| {
                        drop(sender.send(Ok(address)))
                    })
                });
            served.unwrap_or_else(|failure| drop(sender.send(Err(failure))));
        });
        let starting = Preview { address: String::new(), page: String::new(), job: job.clone() };
        self.previews.lock().insert(item.id.clone(), starting);

        let engine = self.clone();
        let id = job.clone();
        let watched = item.id.clone();
        std::thread::spawn(move || {
            let decided =
                |db: &rusqlite::Connection| items::get(db, &watched).map_or(true, |item| !item.open);
            engine.wait(|store| Ok((!engine.is_running(&id) || decided(&store.db)).then_some(()))).ok();
            engine.kill(&id);
        });

        let address = receiver.recv().context("start the preview")?;
        let address = address.map_err(|failure| failed(failure.message))?;
        let preview = Preview { page: format!("{address}{}", path.trim_start_matches('/')), address, job };
        self.previews.lock().insert(item.id, preview.clone());
        if let Some(command) = typed {
            super::onboarding::edit_settings(project.root(), &[("workspace", "preview", command.as_str())])?;
        }
        Ok(preview)
    }
}

impl Handle<PreviewRead> for Engine {
    fn handle(&self, request: PreviewRead) -> Result<Option<Preview>> {
        Ok(self.preview_of(&request.item).filter(|preview| !preview.address.is_empty()))
    }
}

impl Handle<PreviewStop> for Engine {
    fn handle(&self, request: PreviewStop) -> Result<()> {
        let Some(Preview { job, .. }) = self.preview_of(&request.item) else { return Ok(()) };
        self.kill(&job);
        Ok(self.wait(|_| Ok((!self.is_running(&job)).then_some(())))?)
    }
}
