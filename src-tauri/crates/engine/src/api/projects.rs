//! `project/*` and `worker/*`.

use std::path::Path;

use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use super::onboarding;
use crate::git::Checkout;
use crate::projects::user_config;
use crate::runners::wsl;
use crate::runtime::Engine;
use crate::store::{projects, runs};
use crate::{agents, sample};

impl Engine {
    fn open_project(&self, folder: &Path, sample: bool) -> Result<Project> {
        let checkout = Checkout::discover(folder)?;
        let path = checkout.root().to_str().ok_or_else(|| {
            Error::new(ErrorCode::BadUsage, text!("The folder's path is not valid Unicode."))
                .hint(text!("Rename the folder."))
        })?;
        self.follow_move(&checkout)?;
        let project = self.db(|db| projects::open(db, path, sample))?;
        self.project(&project.id)?.note_identity(&checkout)?;
        Ok(project)
    }
}

impl Handle<ProjectOpen> for Engine {
    fn handle(&self, request: ProjectOpen) -> Result<Project> {
        self.open_project(Path::new(&request.path), false)
    }
}

impl Handle<ProjectSample> for Engine {
    fn handle(&self, _: ProjectSample) -> Result<Project> {
        self.open_project(&sample::create(&self.home.samples())?, true)
    }
}

impl Handle<ProjectList> for Engine {
    fn handle(&self, _: ProjectList) -> Result<Vec<Project>> {
        Ok(self.db(projects::list)?)
    }
}

impl Handle<ProjectRead> for Engine {
    fn handle(&self, request: ProjectRead) -> Result<ProjectStatus> {
        let project_context = self.project(&request.project)?;
        let branch =
            project_context.checkout().and_then(|checkout| checkout.branch_for_run()).map_err(Error::from);
        let commands = project_context.commands().map_err(Error::from);
        Ok(ProjectStatus {
            project: project_context.record.clone(),
            problem: branch.as_ref().err().or(commands.as_ref().err()).cloned(),
            branch: branch.ok(),
            commands: commands.unwrap_or_default().0,
        })
    }
}

impl Handle<ProjectConfigure> for Engine {
    fn handle(&self, request: ProjectConfigure) -> Result<ProjectStatus> {
        let commands = [
            ("ci", "command", &request.check),
            ("ci", "lint", &request.lint),
            ("ci", "build", &request.build),
            ("workspace", "setup", &request.setup),
            ("workspace", "preview", &request.preview),
        ];
        let commands =
            commands.map(|(table, key, command)| (table, key, command.as_deref().unwrap_or_default()));
        onboarding::edit_settings(self.project(&request.project)?.checkout()?.root(), &commands)?;
        self.handle(ProjectRead { project: request.project })
    }
}

impl Handle<ProjectChooseTrunk> for Engine {
    fn handle(&self, ProjectChooseTrunk { project, branch }: ProjectChooseTrunk) -> Result<()> {
        let checkout = self.project(&project)?.checkout()?;
        let trunk = checkout.trunk(Some(&branch))?;
        onboarding::edit_settings(checkout.root(), &[("workflow", "trunk_branch", trunk.as_str())])
    }
}

impl Handle<ProjectClassify> for Engine {
    fn handle(&self, request: ProjectClassify) -> Result<Project> {
        let project = self.db(|db| projects::classify(db, &request.project, request.classification))?;
        for run in self.db(runs::live)?.iter().filter(|run| run.project == project.id) {
            self.refresh(&run.id)?;
        }
        Ok(project)
    }
}

impl Handle<WorkerList> for Engine {
    fn handle(&self, request: WorkerList) -> Result<Vec<WorkerStatus>> {
        let settings = user_config(&self.home)?;
        let workers = match request.project {
            Some(project) => self.project(&project)?.configured_workers(&self.home)?,
            None => settings.workers.clone(),
        };
        Ok(match wsl::is_the_sandbox(&settings) {
            true => agents::statuses_with(&workers, wsl::installer),
            false => agents::statuses(&workers),
        })
    }
}
