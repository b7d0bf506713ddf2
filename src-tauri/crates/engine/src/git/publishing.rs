//! Git for pull requests. A push is never forced, and the person's own branches are not touched.

use git2::Oid;
use nodgate_protocol::t;

use super::commands::own_act;
use super::{Checkout, Git};
use crate::error::EngineResult;

impl Checkout {
    /// For a command that reaches a remote.
    pub(super) fn online(&self, arguments: &[&str]) -> Git {
        self.git(arguments).secret_setting(self.sign_in.as_ref())
    }

    /// The remote that takes pull requests. In a fork it is not the one that is pushed to.
    pub fn upstream(&self, branch: &str) -> Option<String> {
        let has_upstream = self.remote_address("upstream").is_some();
        has_upstream.then(|| "upstream".to_owned()).or_else(|| self.remote(branch))
    }

    pub fn push_remote(&self, upstream: &str) -> String {
        let chosen = self.git(&["config", "--get", "remote.pushDefault"]).text().ok();
        let fork = (upstream == "upstream" && self.remote_address("origin").is_some()).then_some("origin");
        chosen.unwrap_or(fork.unwrap_or(upstream).to_owned())
    }

    /// As the person wrote it, or where that is an abbreviation of theirs, as git expands it.
    pub fn remote_address(&self, remote: &str) -> Option<String> {
        let written = self.git(&["config", "--get", &format!("remote.{remote}.url")]).text().ok()?;
        let is_whole = written.contains("://") || written.contains('@');
        if is_whole { Some(written) } else { self.git(&["remote", "get-url", "--", remote]).text().ok() }
    }

    /// Where a branch was on a remote at the last fetch.
    pub fn remote_tip(&self, remote: &str, branch: &str) -> EngineResult<Oid> {
        Ok(self.refname_to_id(&format!("refs/remotes/{remote}/{branch}"))?)
    }

    /// Where it is now. None if the remote has no such branch.
    pub fn fetch_branch(&self, remote: &str, branch: &str) -> EngineResult<Option<Oid>> {
        let name = format!("refs/heads/{branch}");
        let what = format!("+{name}:refs/remotes/{remote}/{branch}");
        let fetched = self.fetch_with(&["--no-tags", "--no-write-fetch-head", "--", remote, &what]);
        let is_missing = || {
            let listed =
                self.online(&["ls-remote", "--", remote, &name]).deadline(Some(self.patience)).text();
            listed.is_ok_and(|listed| listed.is_empty())
        };
        if fetched.is_err() && is_missing() {
            return Ok(None);
        }
        fetched.and_then(|()| self.remote_tip(remote, branch)).map(Some)
    }

    pub fn push_to(&self, remote: &str, commit: Oid, branch: &str) -> EngineResult<()> {
        let push = self.online(&[
            "push",
            "--no-follow-tags",
            "--",
            remote,
            &format!("{commit}:refs/heads/{branch}"),
        ]);
        own_act(push, t!("The branch is safe here. Deal with that, then push again."))
    }

    /// Brings the branch that is checked out up to `tip`, unless it has commits of its own or edits in the way.
    pub fn catch_up(&self, branch: &str, tip: Oid) -> EngineResult<()> {
        if self.branch()?.as_deref() != Some(branch) || !self.holds(tip, self.tip(branch)?) {
            return Ok(());
        }
        self.ensure_at_rest()?;
        self.fast_forward(tip)
    }
}
