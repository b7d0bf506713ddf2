//! `git/*` and `folder/*`.

use std::collections::HashSet;
use std::path::Path;

use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::error::EngineResult;
use crate::git::{Checkout, outgoing, tracking};
use crate::projects::{identity, identity_file};
use crate::records;
use crate::runtime::Engine;

impl Engine {
    /// No change lands meanwhile, and no run reads its plan.
    fn git_command(
        &self,
        project: &ProjectId,
        git_command: impl FnOnce(&Checkout) -> EngineResult<()>,
    ) -> Result<GitState> {
        let project_context = self.project(project)?;
        let checkout = project_context.online_checkout()?;
        let _alone = (project_context.locks.revising.lock(), project_context.locks.landing.lock());
        project_context.without_marks(&checkout, || git_command(&checkout))?;
        Ok(project_context.git_state(&checkout)?)
    }
}

impl Handle<GitRead> for Engine {
    fn handle(&self, request: GitRead) -> Result<GitState> {
        let project = self.project(&request.project)?;
        Ok(project.git_state(&project.checkout()?)?)
    }
}

impl Handle<GitSave> for Engine {
    fn handle(&self, request: GitSave) -> Result<GitState> {
        let message = request.message.filter(|message| !message.trim().is_empty());
        let project = self.project(&request.project)?;
        self.git_command(&request.project, |checkout| {
            let mut edits = checkout.edits()?;
            if let Some(ticked) = &request.paths {
                let ticked: HashSet<_> = ticked.iter().collect();
                edits.retain(|path| ticked.contains(path));
            } else {
                let doubtful = project.doubtful_edits(checkout, &edits)?;
                edits.retain(|path| doubtful.iter().all(|file| file.path != *path));
            }
            checkout.save(message.as_deref().unwrap_or(t!("Save my edits")), &edits)
        })
    }
}

impl Handle<GitSwitch> for Engine {
    fn handle(&self, request: GitSwitch) -> Result<GitState> {
        self.git_command(&request.project, |checkout| checkout.switch(request.branch.trim()))
    }
}

impl Handle<GitPull> for Engine {
    fn handle(&self, request: GitPull) -> Result<GitState> {
        self.git_command(&request.project, Checkout::pull)
    }
}

impl Handle<GitSecrets> for Engine {
    fn handle(&self, request: GitSecrets) -> Result<Vec<String>> {
        Ok(self.project(&request.project)?.checkout()?.unpublished_secrets()?)
    }
}

impl Handle<GitPush> for Engine {
    fn handle(&self, request: GitPush) -> Result<GitState> {
        let checkout = self.project(&request.project)?.online_checkout()?;
        outgoing::ensure_released(checkout.unpublished_secrets()?, &request.released)?;
        checkout.push()?;
        self.handle(GitRead { project: request.project })
    }
}

impl Handle<GitIdentify> for Engine {
    fn handle(&self, GitIdentify { identity }: GitIdentify) -> Result<()> {
        let [name, email] = [identity.name, identity.email].map(|text| text.trim().to_owned());
        let plain = |text: &str| !text.contains(|letter: char| letter.is_control() || "<>".contains(letter));
        if name.is_empty() || !email.contains('@') || !plain(&name) || !plain(&email) {
            return Err(Error::new(ErrorCode::BadUsage, text!("That is not a name and an e-mail address."))
                .hint(text!("Give both, each on one line and without angle brackets.")));
        }
        Ok(records::keep(&identity_file(&self.home), &Identity { name, email })?)
    }
}

impl Handle<FolderSurvey> for Engine {
    fn handle(&self, request: FolderSurvey) -> Result<Tracking> {
        Ok(tracking::survey(Path::new(&request.path))?)
    }
}

impl Handle<FolderTrack> for Engine {
    fn handle(&self, FolderTrack { path }: FolderTrack) -> Result<Project> {
        tracking::track(Path::new(&path), identity(&self.home)?)?;
        self.handle(ProjectOpen { path })
    }
}
