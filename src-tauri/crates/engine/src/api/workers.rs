//! `worker/*` and `prerequisite/list`.

use nodgate_core::config::{KeyProvider, WorkerConfig};
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use super::worker_test;
use crate::agents::{doctor, install, keys, outcome, own, products, settings, setup};
use crate::process::sandbox::{Host, login};
use crate::projects::user_config;
use crate::runners::wsl;
use crate::runtime::Engine;

impl Engine {
    /// A worker that `worker/list` shows.
    fn listed_worker(&self, id: &WorkerId) -> Result<Option<WorkerConfig>> {
        let workers = install::candidates(&Host::current(), &user_config(&self.home)?.workers);
        Ok(workers.into_iter().find(|worker| worker.id == id.as_str().trim()))
    }

    /// `usual`, or that with a number if the person's settings have such a worker.
    fn free_worker_id(&self, usual: &str) -> Result<WorkerId> {
        let workers = user_config(&self.home)?.workers;
        let mut ids = (1..).map(|nth| if nth == 1 { usual.to_owned() } else { format!("{usual}-{nth}") });
        Ok(ids.find(|id| workers.iter().all(|worker| worker.id != *id)).unwrap_or_default().as_str().into())
    }

    fn worker(&self, id: &WorkerId) -> Result<WorkerConfig> {
        self.listed_worker(id)?.ok_or_else(|| {
            Error::missing(text!("There is no agent called \"{id}\"."))
                .hint(text!("Settings lists their names."))
        })
    }
}

impl Handle<WorkerTemplates> for Engine {
    fn handle(&self, _: WorkerTemplates) -> Result<Vec<WorkerTemplate>> {
        let mut templates = products::templates();
        for template in &mut templates {
            template.settings.id = self.free_worker_id(template.settings.id.as_str())?;
        }
        Ok(templates)
    }
}

impl Handle<WorkerSave> for Engine {
    fn handle(&self, request: WorkerSave) -> Result<()> {
        let before = self.listed_worker(&request.settings.id)?;
        let listed = user_config(&self.home)?.workers.iter().any(|worker| Some(worker) == before.as_ref());
        if request.new && listed {
            return Err(settings::refusal(t!("has the name of another")));
        }
        let keyring = request.settings.keyring || request.key.is_some();
        let worker = settings::applied(WorkerSettings { keyring, ..request.settings }, before.as_ref())?;
        if let Some(fault) =
            worker.fault().or(worker.roles.is_empty().then_some(t!("needs at least one role")))
        {
            return Err(settings::refusal(fault));
        }
        let stored = before.filter(|before| before.keyring);
        let keeps_key =
            keyring && stored.as_ref().is_some_and(|before| keys::label(before) == keys::label(&worker));
        match &request.key {
            Some(key) => keys::store(&worker, crate::keyring::checked(key)?)?,
            None if keyring && !keeps_key => {
                return Err(settings::refusal(t!(
                    "needs its key. One is never carried over to another address"
                )));
            }
            None => {}
        }
        settings::save(&self.home, &worker)?;
        stored.filter(|_| !keeps_key).as_ref().map_or(Ok(()), keys::forget)?;
        self.refresh_sheets()
    }
}

impl Handle<WorkerAddByKey> for Engine {
    fn handle(&self, WorkerAddByKey { key }: WorkerAddByKey) -> Result<()> {
        let provider = KeyProvider::of(crate::keyring::checked(&key)?).ok_or_else(|| {
            Error::new(
                ErrorCode::BadUsage,
                text!("Nodgate cannot tell whose key this is, so it was sent nowhere."),
            )
            .hint(text!("Press Add an agent, and choose its provider there."))
        })?;
        let host = Host::current();
        let gateway = host.vars.get(provider.address_variable).filter(|address| !address.is_empty());
        let mut settings = settings::shown(&provider.worker(gateway.map(String::as_str)));
        settings.id = self.free_worker_id(settings.id.as_str())?;
        let models = self.handle(WorkerModels { settings: settings.clone(), key: Some(key.clone()) });
        let models = models
            .map_err(|error| error.hint(text!("Check that you copied the whole key, then try again.")))?;
        settings.model = provider.usual_model(&models).cloned().unwrap_or_default();
        self.handle(WorkerSave { settings, key: Some(key), new: true })
    }
}

impl Handle<WorkerLocate> for Engine {
    fn handle(&self, request: WorkerLocate) -> Result<()> {
        settings::save(&self.home, &install::located(self.worker(&request.worker)?, request.path.as_ref())?)?;
        self.refresh_sheets()
    }
}

impl Handle<WorkerRemove> for Engine {
    fn handle(&self, request: WorkerRemove) -> Result<()> {
        let worker = self.worker(&request.worker)?;
        settings::remove(&self.home, &worker.id)?;
        if worker.keyring {
            keys::forget(&worker)?;
        }
        if self.listed_worker(&request.worker)?.is_some() {
            let message = text!(
                "{name} stays on the list for as long as no other agent is set up.",
                name = worker.describe().name
            );
            return Err(Error::new(ErrorCode::BadUsage, message).hint(text!("Add another agent first.")));
        }
        self.refresh_sheets()
    }
}

impl Handle<WorkerPrefer> for Engine {
    fn handle(&self, request: WorkerPrefer) -> Result<()> {
        settings::prefer(&self.home, &self.worker(&request.worker)?.id)?;
        self.refresh_sheets()
    }
}

impl Handle<WorkerModels> for Engine {
    fn handle(&self, request: WorkerModels) -> Result<Vec<String>> {
        let before = self.listed_worker(&request.settings.id)?;
        let worker = settings::applied(request.settings, before.as_ref())?;
        let not_api = (worker.kind != WorkerKind::Api).then_some(t!("cannot list its models"));
        if let Some(fault) = not_api.or_else(|| worker.url_fault()) {
            return Err(settings::refusal(fault));
        }
        let key = match &request.key {
            Some(key) => Some(crate::keyring::checked(key)?.to_owned()),
            None => keys::find(&Host::current(), &worker)?,
        };
        let mut names = own::ask_endpoint(&worker, key, nodgate_agent::api::models).map_err(|trouble| {
            let failure = outcome::explain(&worker, &own::agent_error(&trouble));
            Error::new(ErrorCode::SetUpFailed, failure.message)
                .hint(text!("Check the address and the key, or type the model's name."))
        })?;
        names.sort();
        Ok(names)
    }
}

impl Handle<WorkerTest> for Engine {
    fn handle(&self, request: WorkerTest) -> Result<WorkerTrial> {
        Ok(worker_test::run(self, &self.worker(&request.worker)?))
    }
}

impl Handle<WorkerInstall> for Engine {
    fn handle(&self, request: WorkerInstall) -> Result<()> {
        let worker = self.worker(&request.worker)?;
        if wsl::is_the_sandbox(&user_config(&self.home)?) && wsl::installer(&worker).is_some() {
            return self.install_in_wsl(worker);
        }
        setup::install(&worker)?;
        // An installer can add its folder to the shell's profile. `prerequisite/list` reports a shell that fails.
        let _ = login::refresh();
        Ok(())
    }
}

impl Handle<WorkerSignIn> for Engine {
    fn handle(&self, request: WorkerSignIn) -> Result<()> {
        setup::sign_in(&self.worker(&request.worker)?)
    }
}

impl Handle<WorkerAbandon> for Engine {
    fn handle(&self, request: WorkerAbandon) -> Result<()> {
        setup::abandon(request.worker.as_str());
        worker_test::abandon(self, &request.worker);
        Ok(())
    }
}

impl Handle<PrerequisiteList> for Engine {
    fn handle(&self, request: PrerequisiteList) -> Result<Vec<Prerequisite>> {
        let mut needs = doctor::ToolNeeds::default();
        if let Some(project) = request.project {
            let project_context = self.project(&project)?;
            let Commands { check, lint, build, setup, environment, .. } = project_context.commands()?.0;
            needs.commands = [check, lint, build, setup].into_iter().flatten().collect();
            needs.services = environment.services;
            needs.hide = vec![project_context.root().into(), self.home.private()];
        }
        Ok(doctor::tools(&needs, &user_config(&self.home)?.workers))
    }
}
