//! `git/*` and `folder/*`.

use std::path::Path;

use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use super::{Site, identity, identity_file};
use crate::fault::Fallible;
use crate::git::{Checkout, tracking};
use crate::{Engine, records};

impl Engine {
    /// No change lands meanwhile, and no run reads its plan.
    fn chore(&self, project: &ProjectId, chore: impl FnOnce(&Checkout) -> Fallible<()>) -> Result<GitState> {
        let site = self.site(project)?;
        let checkout = site.checkout()?;
        let _alone = (site.revising.lock(), site.landing.lock());
        site.without_marks(&checkout, || chore(&checkout))?;
        Ok(site.git_state(&checkout)?)
    }
}

impl Site {
    pub fn git_state(&self, checkout: &Checkout) -> Fallible<GitState> {
        let (mut state, only_marked) = (checkout.describe()?, self.only_marked(checkout)?);
        state.edits.retain(|path| !only_marked.contains(path));
        Ok(state)
    }
}

impl Handle<GitRead> for Engine {
    fn handle(&self, request: GitRead) -> Result<GitState> {
        let site = self.site(&request.project)?;
        Ok(site.git_state(&site.checkout()?)?)
    }
}

impl Handle<GitSave> for Engine {
    fn handle(&self, request: GitSave) -> Result<GitState> {
        let message = request.message.filter(|message| !message.trim().is_empty());
        self.chore(&request.project, |checkout| {
            checkout.save(message.as_deref().unwrap_or(t!("Save my edits")))
        })
    }
}

impl Handle<GitSwitch> for Engine {
    fn handle(&self, request: GitSwitch) -> Result<GitState> {
        self.chore(&request.project, |checkout| checkout.switch(request.branch.trim()))
    }
}

impl Handle<GitPull> for Engine {
    fn handle(&self, request: GitPull) -> Result<GitState> {
        self.chore(&request.project, Checkout::pull)
    }
}

impl Handle<GitPush> for Engine {
    fn handle(&self, request: GitPush) -> Result<GitState> {
        self.site(&request.project)?.checkout()?.push()?;
        self.handle(GitRead { project: request.project })
    }
}

impl Handle<GitIdentify> for Engine {
    fn handle(&self, GitIdentify { identity }: GitIdentify) -> Result<()> {
        let [name, email] = [identity.name, identity.email].map(|text| text.trim().to_owned());
        let plain = |text: &str| !text.contains(|letter: char| letter.is_control() || "<>".contains(letter));
        if name.is_empty() || !email.contains('@') || !plain(&name) || !plain(&email) {
            return Err(Error::new(ErrorCode::BadUsage, t!("That is not a name and an e-mail address."))
                .hint(t!("Give both, each on one line and without angle brackets.")));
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
