//! `hosts/*`: what the person allows jobs to reach beyond the sheet, and where commands connected.

use nodgate_core::inbox::{Body, ItemChange};
use nodgate_core::run::Input;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::runtime::Engine;
use crate::store::{hosts, items};

fn pattern(typed: &str) -> Result<String> {
    nodgate_core::hosts::pattern(typed).ok_or_else(|| {
        Error::new(ErrorCode::BadUsage, text!("\"{typed}\" is not a host."))
            .hint(text!("Write name, name:port or *.name, as in docs.example.com."))
    })
}

impl Handle<HostsAnswer> for Engine {
    fn handle(&self, HostsAnswer { item, answer }: HostsAnswer) -> Result<()> {
        let (item, Body::Hosts(requests)) = self.item(&item)? else {
            let error = Error::new(ErrorCode::BadUsage, text!("{item} does not ask about a host."));
            return Err(error.hint(text!("Approve or reject it.")));
        };
        let run = item.of_run()?;
        self.change_hosts(&item.project, |db| {
            if !items::get(db, &item.id)?.open {
                return Err(nodgate_core::run::stale().into());
            }
            for HostRequest { host, .. } in &requests {
                hosts::set(db, &item.project, Some(run), host, Some(answer != HostAnswer::No))?;
                if answer == HostAnswer::Project {
                    hosts::set(db, &item.project, None, host, Some(true))?;
                }
            }
            Ok(())
        })?;
        // After a no, the trial fails as any other does, and offers the ways on from there.
        if self.run(run, |run| run.trial_item() == Some(&item.id))? {
            let again =
                Input::Approve { item: item.id.clone(), with_parents: false, commit: Default::default() };
            self.reopen(run, None, None, again)?;
        }
        let line = match answer {
            HostAnswer::Once => text!("Allowed for this run"),
            HostAnswer::Project => text!("Allowed for this project"),
            HostAnswer::No => text!("Not allowed"),
        };
        self.change_item(|_| Ok(ItemChange::Update { id: item.id.clone(), open: false, line, body: None }))?;
        let is_blocked = |task: &TaskId| {
            self.run(run, |run| run.task(task).is_some_and(|task| task.state() == TaskState::Blocked))
        };
        if let Some(task) = item.task.clone().filter(|_| answer != HostAnswer::No)
            && is_blocked(&task)?
        {
            // The answer stands even if the task can no longer be tried, which its own item then says.
            self.handle(TaskRetry { run: run.clone(), task, worker: None }).ok();
        }
        Ok(())
    }
}

impl Handle<HostsList> for Engine {
    fn handle(&self, HostsList { project }: HostsList) -> Result<Vec<String>> {
        Ok(self.db(|db| hosts::allowed(db, &project, None))?)
    }
}

impl Handle<HostsAllow> for Engine {
    fn handle(&self, HostsAllow { project, host }: HostsAllow) -> Result<()> {
        let host = pattern(&host)?;
        self.last_known_project(&project)?;
        Ok(self.change_hosts(&project, |db| hosts::set(db, &project, None, &host, Some(true)))?)
    }
}

impl Handle<HostsForget> for Engine {
    fn handle(&self, HostsForget { project, host }: HostsForget) -> Result<()> {
        let host = pattern(&host)?;
        match self.change_hosts(&project, |db| hosts::forget(db, &project, &host))? {
            true => Ok(()),
            false => Err(Error::missing(text!("You have not allowed {host} for this project."))),
        }
    }
}

impl Handle<RunConnections> for Engine {
    fn handle(&self, RunConnections { run }: RunConnections) -> Result<Vec<CommandReceipt>> {
        self.run(&run, |_| ())?;
        Ok(self.db(|db| hosts::receipts(db, &run))?)
    }
}
