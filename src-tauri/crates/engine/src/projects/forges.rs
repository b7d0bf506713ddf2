//! A project's hosting site.

use nodgate_protocol::{Error, ErrorCode, text};

use super::{ProjectContext, user_config};
use crate::error::EngineResult;
use crate::forge::Repository;
use crate::git::Checkout;

impl ProjectContext {
    /// None where the remote is a folder.
    pub fn repository_of(&self, checkout: &Checkout, remote: &str) -> EngineResult<Option<Repository>> {
        let Some(address) = checkout.remote_address(remote) else { return Ok(None) };
        Ok(Repository::at(&address, &user_config(&self.home)?.forges)?)
    }

    /// The remote that takes the project's pull requests, and its repository.
    pub fn upstream(&self, checkout: &Checkout, branch: &str) -> EngineResult<Option<(String, Repository)>> {
        let Some(remote) = checkout.upstream(branch) else { return Ok(None) };
        Ok(self.repository_of(checkout, &remote)?.map(|repository| (remote, repository)))
    }

    /// A checkout whose fetches and pushes use the site's token, where Nodgate has one. Without one, git signs in by
    /// its own means.
    pub fn online_checkout(&self) -> EngineResult<Checkout> {
        let mut checkout = self.checkout()?;
        let upstream = self.upstream(&checkout, &checkout.branch()?.unwrap_or_default()).ok().flatten();
        checkout.sign_in = upstream.and_then(|(_, repository)| repository.site.git_setting());
        Ok(checkout)
    }

    /// The same for a remote that must be on a site.
    pub fn connect(&self, remote: &str) -> EngineResult<(Checkout, Repository)> {
        let mut checkout = self.checkout()?;
        let repository = self.repository_of(&checkout, remote)?.ok_or_else(no_site)?;
        checkout.sign_in = Some(repository.site.git_setting().ok_or_else(|| repository.site.signed_out())?);
        Ok((checkout, repository))
    }
}

pub fn no_site() -> Error {
    Error::new(ErrorCode::RepositoryNotReady, text!("The project is not connected to a hosting site."))
        .hint(text!("Open a project that was cloned from GitHub, GitLab or Gitea."))
}
