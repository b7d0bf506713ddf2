//! What the person would otherwise do in a terminal: save, switch, get the latest and publish. These are
//! their own acts, so their hooks run. One that cannot be done in full changes nothing.

use std::fs;
use std::time::Duration;

use git2::{BranchType, Oid};
use nodgate_core::words;
use nodgate_protocol::{Error, ErrorCode, GitState, Identity, t, text};

use super::checkout::{local_edits, no_branch, not_ready};
use super::program::Git;
use super::{Checkout, tracking, tree};
use crate::error::{EngineError, EngineResult};

/// Long enough for a slow network, or for a person to answer a sign-in window.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(600));
const FETCH_TRIES: u32 = 3;

impl Checkout {
    pub fn describe(&self) -> EngineResult<GitState> {
        let branch = self.branch()?;
        let mut branches = Vec::new();
        for found in self.branches(Some(BranchType::Local))? {
            branches.push(String::from_utf8_lossy(found?.0.name_bytes()?).into_owned());
        }
        let tips = branch.as_deref().and_then(|branch| self.tip(branch).ok().zip(self.published(branch)));
        let (ahead, behind) =
            tips.map_or(Ok((0, 0)), |(ours, theirs)| self.graph_ahead_behind(ours, theirs))?;
        let setting = |key| self.git(&["config", "--get", key]).text().ok();
        let configured = || Some(Identity { name: setting("user.name")?, email: setting("user.email")? });
        Ok(GitState {
            remote: branch.as_deref().and_then(|branch| self.remote(branch)),
            branch,
            branches,
            edits: self.edits()?,
            doubtful: Vec::new(),
            identity: configured().or_else(|| self.identity.clone()),
            ahead: ahead as u32,
            behind: behind as u32,
        })
    }

    /// The committed files that differ in the checkout.
    pub fn edited_files(&self) -> EngineResult<Vec<String>> {
        self.git(&[
            "--no-optional-locks",
            "diff",
            "--name-only",
            "-z",
            "--no-renames",
            "--diff-filter=a",
            "HEAD",
            "--",
        ])
        .records()
    }

    /// The files in a folder that git neither tracks nor ignores.
    pub fn new_files(&self, folder: &str) -> EngineResult<Vec<String>> {
        self.git(&["ls-files", "--others", "--exclude-standard", "-z", "--", folder]).records()
    }

    /// Every edit but to secret files, and every new file that would be tracked.
    pub fn edits(&self) -> EngineResult<Vec<String>> {
        let status = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-uall"];
        let saved = |record: &String| {
            let (state, path) = record.split_at_checked(3)?;
            let left_out = match state.as_bytes()[0] {
                b'?' | b'A' => tracking::left_out(self.root(), path).is_some(),
                _ => nodgate_core::secrets::secret_file(path).is_some() && !state.contains('D'),
            };
            (!left_out && state != "AD ").then(|| path.to_owned())
        };
        Ok(self.git(&status).records()?.iter().filter_map(saved).collect())
    }

    /// `paths` are among the [edits](Self::edits).
    pub fn save(&self, message: &str, paths: &[String]) -> EngineResult<()> {
        self.ensure_at_rest()?;
        self.branch()?.ok_or_else(no_branch)?;
        let paths = paths.join("\0");
        if paths.is_empty() {
            return Err(Error::new(ErrorCode::NothingToDo, text!("There are no edits to save."))
                .hint(text!("Secret files, such as .env, are never saved with the project."))
                .into());
        }
        let identity = self.committer()?;
        // On a copy of the index, so that a save that is refused leaves what was staged as it was.
        let scratch = tempfile::tempdir()?;
        let real = self.path().join("index");
        let index = scratch.path().join("index");
        if let Ok(found) = real.metadata() {
            fs::copy(real, &index)?;
            // Git goes by this time to tell which entries it can trust.
            fs::File::options().write(true).open(&index)?.set_modified(found.modified()?)?;
        }
        let on_paths = |arguments: &[&str]| self.git(arguments).input(paths.as_bytes());
        on_paths(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"])?
            .index(&index)
            .run()?;
        let commit =
            on_paths(&["commit", "--message", message, "--pathspec-from-file=-", "--pathspec-file-nul"])?;
        own_act(
            commit.index(&index).identity(identity),
            t!("Your edits are still there. Deal with that, then save again."),
        )?;
        on_paths(&["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"])?.run()
    }

    pub fn switch(&self, branch: &str) -> EngineResult<()> {
        self.ensure_at_rest()?;
        ensure_branch_name(branch)?;
        let head = self.refname_to_id("HEAD").ok();
        let existing = self.tip(branch).ok();
        let target = existing.or_else(|| self.published(branch));
        if let (Some(head), Some(target)) = (head, target) {
            let holders = || self.git(&["for-each-ref", "--count=1", "--contains", "HEAD"]).text();
            if self.branch()?.is_none() && holders()?.is_empty() {
                return Err(not_ready(
                    t!("The project holds commits that are on no branch, and switching would lose them."),
                    t!("Give a new name instead, which keeps them on a branch of their own."),
                ));
            }
            self.ensure_way_to(head, self.find_commit(target)?.tree_id())?;
        }
        let start = target.map(|target| target.to_string());
        let mut arguments = vec!["switch", "--no-guess", "--no-overwrite-ignore"];
        match existing {
            Some(_) => arguments.push(branch),
            None => arguments.extend(["--create", branch].into_iter().chain(start.as_deref())),
        }
        own_act(self.git(&arguments), t!("Deal with that, then switch again."))
    }

    /// Makes `branch` from what is checked out, unless it exists.
    pub fn provide_branch(&self, branch: &str) -> EngineResult<()> {
        ensure_branch_name(branch)?;
        if self.tip(branch).is_err() {
            let from = self.tip(&self.branch_for_run()?)?;
            self.git(&["branch", branch, &from.to_string()]).run()?;
        }
        Ok(())
    }

    pub(super) fn fetch(&self, remote: &str) -> EngineResult<()> {
        self.fetch_with(&["--", remote])
    }

    /// Of two fetches at once, such as an editor's and ours, one loses the race for a remote's branch. It goes again.
    pub(super) fn fetch_with(&self, arguments: &[&str]) -> EngineResult<()> {
        let hint = t!("Check your connection and your sign-in, then try again.");
        let fetch = || own_act(self.online(&[&["fetch"], arguments].concat()), hint);
        let has_lost = |error: &EngineError| error.0.message.english().contains("refs/remotes/");
        for _ in 1..FETCH_TRIES {
            match fetch() {
                Err(error) if has_lost(&error) => {}
                fetched => return fetched,
            }
        }
        fetch()
    }

    pub fn pull(&self) -> EngineResult<()> {
        let branch = self.branch_for_run()?;
        let remote = self.remote(&branch).ok_or_else(no_remote)?;
        self.fetch(&remote)?;
        let (ours, Some(theirs)) = (self.tip(&branch)?, self.published(&branch)) else { return Ok(()) };
        let base = self.merge_base(ours, theirs)?;
        if base == theirs {
            return Ok(());
        }
        let tree_of = |commit| self.find_commit(commit).map(|commit| commit.tree_id());
        let merged =
            tree::merge(self, tree_of(base)?, tree_of(ours)?, tree_of(theirs)?)?.map_err(|paths| {
                let message =
                    text!("The latest changes clash with yours in {paths}.", paths = words::list(&paths));
                Error::new(ErrorCode::Clash, message)
                    .hint(text!("Nothing was changed. An agent can sort this out for you to approve."))
            })?;
        self.ensure_way_to(ours, merged)?;
        let message = format!("Merge the latest from {remote}\n");
        let target = if base == ours { theirs } else { self.commit_tree(merged, &[ours, theirs], &message)? };
        self.fast_forward(target)
    }

    pub(super) fn fast_forward(&self, target: Oid) -> EngineResult<()> {
        let forward = ["merge", "--ff-only", "--no-autostash", "--no-overwrite-ignore", &target.to_string()];
        own_act(self.git(&forward), t!("Deal with that, then try again."))
    }

    /// The remote, and its tip of the branch as last fetched, unless the branch holds that.
    pub fn incoming(&self, branch: &str) -> EngineResult<Option<(String, Oid)>> {
        let ours = self.tip(branch)?;
        let theirs = self.published(branch).filter(|&theirs| ours != theirs && !self.holds(ours, theirs));
        Ok(self.remote(branch).zip(theirs))
    }

    /// Always to the branch of the same name, and never by force.
    pub fn push(&self) -> EngineResult<()> {
        let branch = self.branch_for_run()?;
        let remote = self.remote(&branch).ok_or_else(no_remote)?;
        let push = self.online(&[
            "push",
            "--porcelain",
            "--",
            &remote,
            &format!("refs/heads/{branch}:refs/heads/{branch}"),
        ]);
        own_act(push, t!("Check your connection and your sign-in, then publish again.")).map_err(|error| {
            if !error.0.message.english().contains("\t[rejected]") {
                return error;
            }
            let message = text!("{remote} has changes to {branch} that are not here yet.");
            Error::new(ErrorCode::Behind, message).hint(text!("Get the latest, then publish again.")).into()
        })
    }

    fn ensure_way_to(&self, head: Oid, tree: Oid) -> EngineResult<()> {
        let changes = tree::changes(self, Some(self.find_commit(head)?.tree_id()), Some(tree))?;
        local_edits(&self.overlap(head, &changes)?)
    }

    pub(super) fn remote(&self, branch: &str) -> Option<String> {
        let own = self.git(&["config", "--get", &format!("branch.{branch}.remote")]).text().ok();
        let all = self.git(&["remote"]).text().ok()?;
        let named = |name: &str| all.lines().find(|remote| *remote == name);
        own.as_deref().and_then(named).or(named("origin")).or(all.lines().next()).map(str::to_owned)
    }

    /// Where the branch was on its remote at the last fetch.
    pub(super) fn published(&self, branch: &str) -> Option<Oid> {
        self.refname_to_id(&format!("refs/remotes/{}/{branch}", self.remote(branch)?)).ok()
    }
}

pub(super) fn own_act(git: Git, hint: &str) -> EngineResult<()> {
    git.with_hooks().deadline(PATIENCE).run().map_err(|error| not_ready(error.0.message, hint))
}

pub(super) fn no_remote() -> EngineError {
    not_ready(
        t!("The project is not connected to a hosting site."),
        t!("It is safe on this computer as it is."),
    )
}

pub(super) fn ensure_branch_name(branch: &str) -> EngineResult<()> {
    if git2::Branch::name_is_valid(branch).unwrap_or(false) && branch != "@" {
        return Ok(());
    }
    let error = Error::new(ErrorCode::BadUsage, text!("\"{branch}\" cannot be the name of a branch."));
    Err(error.hint(text!("Use letters, digits and dashes, without spaces.")).into())
}
