//! `runner/*`.

use nodgate_core::config::{WorkerConfig, runner_place};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

use crate::agents::install::candidates;
use crate::process::remote::messages::Request;
use crate::process::remote::ssh;
use crate::process::sandbox::Host;
use crate::projects::user_config;
use crate::runners::{one_named, trial, wsl};
use crate::runtime::Engine;
use crate::{agents, removal, settings};

const TABLES: &str = "runners";
const DEFAULT: &str = "default_runner";

fn edit_runners(document: &mut DocumentMut, change: impl FnOnce(&mut ArrayOfTables)) {
    let mut tables =
        document.remove(TABLES).and_then(|item| item.into_array_of_tables().ok()).unwrap_or_default();
    change(&mut tables);
    document.insert(TABLES, Item::ArrayOfTables(tables));
}

fn has_id(table: &Table, id: &str) -> bool {
    table.get("id").and_then(Item::as_str) == Some(id)
}

impl Handle<RunnerList> for Engine {
    fn handle(&self, _: RunnerList) -> Result<RunnerListing> {
        let settings = user_config(&self.home)?;
        let view = |config: RunnerConfig| RunnerView {
            place: runner_place(&config),
            is_default: settings.default_runner.as_ref() == Some(&config.id),
            config,
        };
        let ssh_hosts =
            std::env::home_dir().map(|home| ssh::configured_hosts(&home.join(".ssh"))).unwrap_or_default();
        let offers_wsl = settings.runners.iter().all(|runner| runner.kind != RunnerKind::Wsl)
            && trial::link(&self.home, &wsl::config()).program().is_ok();
        Ok(RunnerListing {
            runners: settings.runners.iter().cloned().map(view).collect(),
            ssh_hosts,
            wsl_set_up: offers_wsl.then(|| wsl::commands(&candidates(&Host::current(), &settings.workers))),
        })
    }
}

impl Engine {
    /// The worker leaves this computer only if runs go to WSL by default.
    pub(super) fn install_in_wsl(&self, worker: WorkerConfig) -> Result<()> {
        wsl::installer(&worker)
            .iter()
            .try_for_each(|own| wsl::install(&trial::link(&self.home, &wsl::config()), own))?;
        if !wsl::is_the_sandbox(&user_config(&self.home)?) {
            return Ok(());
        }
        agents::settings::save(&self.home, &WorkerConfig { on_runner: true, ..worker })
    }
}

impl Handle<RunnerSetUpWsl> for Engine {
    fn handle(&self, _: RunnerSetUpWsl) -> Result<RunnerTrial> {
        let (runner, settings) = (wsl::config(), user_config(&self.home)?);
        let id = runner.id.clone();
        wsl::set_up(&trial::link(&self.home, &runner))?;
        if !settings.runners.contains(&runner) {
            self.handle(RunnerAdd { runner })?;
        }
        let mut trial = self.handle(RunnerCheck { id: id.clone() })?;
        if trial.problem.is_some() {
            return Ok(trial);
        }
        if settings.default_runner.is_none() {
            settings::edit(&self.home, |document, _| settings::set(document, DEFAULT, Some(&id)))?;
        }
        let workers = candidates(&Host::current(), &settings.workers);
        let known = workers.into_iter().filter(|worker| wsl::installer(worker).is_some());
        trial.warnings.extend(known.filter_map(|worker| Some(self.install_in_wsl(worker).err()?.message)));
        Ok(trial)
    }
}

impl Handle<RunnerAdd> for Engine {
    fn handle(&self, RunnerAdd { runner }: RunnerAdd) -> Result<()> {
        if let Some(fault) = nodgate_core::config::runner_fault(&runner, &user_config(&self.home)?.runners) {
            let message = text!("The runner \"{id}\" {fault}.", id = runner.id);
            return Err(
                Error::new(ErrorCode::BadUsage, message).hint(text!("Change that, and add it again."))
            );
        }
        let mut table = toml_edit::ser::to_document(&runner).context("write a setting")?.into_table();
        table.retain(|_, value| value.as_array().is_none_or(|list| !list.is_empty()));
        settings::edit(&self.home, |document, _| {
            edit_runners(document, |tables| tables.push(table.clone()));
            Ok(())
        })
    }
}

impl Handle<RunnerRemove> for Engine {
    fn handle(&self, RunnerRemove { id }: RunnerRemove) -> Result<()> {
        one_named(&self.home, &id)?;
        settings::edit(&self.home, |document, settings| {
            if settings.default_runner.as_ref() == Some(&id) {
                document.remove(DEFAULT);
            }
            edit_runners(document, |tables| tables.retain(|table| !has_id(table, &id)));
            Ok(())
        })
    }
}

impl Handle<RunnerPrefer> for Engine {
    fn handle(&self, RunnerPrefer { id }: RunnerPrefer) -> Result<()> {
        id.iter().try_for_each(|id| trial::for_jobs(&self.home, &one_named(&self.home, id)?).map(drop))?;
        settings::edit(&self.home, |document, _| settings::set(document, DEFAULT, id.as_ref()))
    }
}

impl Handle<RunnerCheck> for Engine {
    fn handle(&self, RunnerCheck { id }: RunnerCheck) -> Result<RunnerTrial> {
        let config = one_named(&self.home, &id)?;
        Ok(match trial::for_jobs(&self.home, &config) {
            Ok(trial::Passed { slots, warnings }) => {
                RunnerTrial { id, problem: None, host_key: None, warnings, slots }
            }
            Err(problem) => {
                let is_about_key = problem.code == ErrorCode::HostKey;
                let host_key =
                    is_about_key.then(|| ssh::host_key(&trial::link(&self.home, &config))).transpose()?;
                RunnerTrial { id, problem: Some(problem), host_key, warnings: Vec::new(), slots: 0 }
            }
        })
    }
}

impl Handle<RunnerTrust> for Engine {
    fn handle(&self, RunnerTrust { id, fingerprint }: RunnerTrust) -> Result<RunnerTrial> {
        let config = one_named(&self.home, &id)?;
        if config.ssh_host().is_none() {
            let error = Error::new(
                ErrorCode::BadUsage,
                text!("{id} is not reached through SSH, so it has no host key."),
            );
            return Err(error.hint(text!("Check the runner's id.")));
        }
        ssh::trust(&trial::link(&self.home, &config), fingerprint.trim())?;
        self.handle(RunnerCheck { id })
    }
}

impl Handle<RunnerClear> for Engine {
    fn handle(&self, RunnerClear { id }: RunnerClear) -> Result<()> {
        let link = trial::link(&self.home, &one_named(&self.home, &id)?);
        if self.resources.runners.seats.is_in_use(&id) {
            let error = Error::new(ErrorCode::RunActive, text!("{id} is running jobs."));
            return Err(error.hint(text!("Wait for them to end, or cancel their run.")));
        }
        if link.runner.config.kind != RunnerKind::Container {
            link.answer(link.connect(&Request::Clear)?)?;
        }
        removal::remove(&link.runner.folder_records()).context("clear a runner")
    }
}
