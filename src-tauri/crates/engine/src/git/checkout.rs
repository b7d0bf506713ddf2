//! The person's own repository. Nothing here stashes, resets or overwrites an edit of theirs, changes
//! their git settings, or runs one of their hooks.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use git2::{Oid, Repository, RepositoryState, Signature};
use nodgate_core::words;
use nodgate_protocol::{Error, ErrorCode, Identity, Text, t, text};

use super::GitConfig;
use super::program::Git;
use super::tree::{self, Change};
use crate::error::{EngineError, EngineResult};

/// Past this many paths, asking about the whole tree is quicker and fits on a command line.
const FEW_PATHS: usize = 100;
/// How long another program's hold on the index or on a branch is waited out, and how often it is tried.
const LOCK_PATIENCE: Duration = Duration::from_secs(10);
const LOCK_RETRY: Duration = Duration::from_millis(50);

pub struct Checkout {
    repo: Repository,
    root: PathBuf,
    /// For commits, where git has none.
    pub(super) identity: Option<Identity>,
    /// How long a signing program may take.
    pub patience: Duration,
    /// The git setting that signs in to the remote's site, where Nodgate has a token for it.
    pub sign_in: Option<(String, String)>,
    config: OnceCell<Arc<GitConfig>>,
}

impl Deref for Checkout {
    type Target = Repository;

    fn deref(&self) -> &Repository {
        &self.repo
    }
}

pub(super) fn not_ready(message: impl Into<Text>, hint: &str) -> EngineError {
    Error::new(ErrorCode::RepositoryNotReady, message).hint(hint).into()
}

pub(super) fn no_branch() -> EngineError {
    Error::new(
        ErrorCode::NoBranch,
        text!("The project is not on a branch, so changes would have nowhere to land."),
    )
    .hint(text!("Switch to a branch."))
    .into()
}

/// Refuses if there are any `paths`.
pub fn local_edits(paths: &[String]) -> EngineResult<()> {
    if paths.is_empty() {
        return Ok(());
    }
    let message = text!("It would overwrite your own unsaved work in {paths}.", paths = words::list(paths));
    let hint = text!("Nothing was changed. Save your edits or move them away, then try again.");
    Err(Error::new(ErrorCode::LocalEdits, message).hint(hint).into())
}

/// The identity that git must be given in `folder`: none if it has its own, else the `stand_in`.
pub(super) fn committer<'a>(
    folder: &Path,
    stand_in: Option<&'a Identity>,
) -> EngineResult<Option<&'a Identity>> {
    match Git::new(folder, &["var", "GIT_COMMITTER_IDENT"]).run() {
        Ok(()) => Ok(None),
        Err(error) if error.0.code != ErrorCode::NotLanded => Err(error),
        Err(_) if stand_in.is_some() => Ok(stand_in),
        Err(_) => Err(Error::new(
            ErrorCode::NoIdentity,
            text!("Git does not know your name and e-mail address, which every commit needs."),
        )
        .hint(text!("Set your name and e-mail, then try again."))
        .into()),
    }
}

/// Tries a command again for as long as another program holds one of git's locks.
fn patiently(command: impl Fn() -> EngineResult<()>) -> EngineResult<()> {
    let began = Instant::now();
    let is_locked = |error: &EngineError| {
        let said = &error.0.message.english();
        let names_a_lock = said.contains("index.lock")
            || (said.contains("refs/heads/") || said.contains("HEAD")) && said.contains(".lock");
        names_a_lock && crate::error::kind_in(said).is_none()
    };
    loop {
        match command() {
            Err(error) if is_locked(&error) && began.elapsed() < LOCK_PATIENCE => {
                std::thread::sleep(LOCK_RETRY)
            }
            result => return result,
        }
    }
}

impl Checkout {
    /// The repository around `folder`.
    pub fn discover(folder: &Path) -> EngineResult<Self> {
        let name = folder.display();
        let refuse = |why: String| {
            Error::new(ErrorCode::NotARepository, why).hint(text!(
                "Start tracking it, choose a folder that is tracked with git, or try the sample."
            ))
        };
        if !folder.is_dir() {
            return Err(refuse(t!("{name} is not a folder, or is no longer there.")).into());
        }
        let repo = Repository::discover(folder).map_err(|cause| match cause.code() {
            git2::ErrorCode::NotFound => refuse(t!("{name} is not a git repository.")),
            _ => refuse(t!(
                "{name} could not be opened as a git repository: {cause}.",
                cause = cause.message()
            )),
        })?;
        if repo.config()?.get_string("extensions.objectformat").is_ok_and(|format| format != "sha1") {
            return Err(not_ready(
                t!("{name} is a SHA-256 repository, which Nodgate cannot work in yet."),
                t!("Work in a copy of the project that is an ordinary git repository."),
            ));
        }
        let root = repo.workdir().ok_or_else(|| refuse(t!("{name} is a git repository without files.")))?;
        Ok(Self {
            root: dunce::canonicalize(root)?,
            repo,
            identity: None,
            sign_in: None,
            patience: Duration::from_secs(120),
            config: OnceCell::new(),
        })
    }

    pub fn signed_by(self, identity: Option<Identity>) -> Self {
        Self { identity, ..self }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The person's git settings, which are read when they are first needed.
    pub fn settings(&self) -> EngineResult<&Arc<GitConfig>> {
        if let Some(config) = self.config.get() {
            return Ok(config);
        }
        let config = GitConfig::read(&self.root)?;
        Ok(self.config.get_or_init(|| Arc::new(config)))
    }

    pub fn objects(&self) -> PathBuf {
        self.commondir().join("objects")
    }

    /// The branch that is checked out, if one is.
    pub fn branch(&self) -> EngineResult<Option<String>> {
        let head = self.find_reference("HEAD")?;
        Ok(head.symbolic_target()?.and_then(|name| name.strip_prefix("refs/heads/")).map(str::to_owned))
    }

    /// The branch that a new run would land on.
    pub fn branch_for_run(&self) -> EngineResult<String> {
        self.ensure_at_rest()?;
        let branch = self.branch()?.ok_or_else(no_branch)?;
        self.tip(&branch)?;
        Ok(branch)
    }

    pub fn tip(&self, branch: &str) -> EngineResult<Oid> {
        self.refname_to_id(&format!("refs/heads/{branch}")).map_err(|cause| match cause.code() {
            git2::ErrorCode::NotFound => {
                Error::new(ErrorCode::NoCommits, text!("The branch {branch} has no commits."))
                    .hint(text!(
                        "Save the project's files to it, so that agents have something to start from."
                    ))
                    .into()
            }
            _ => cause.into(),
        })
    }

    /// The branch's tip, or for a branch that is yet to be made, the commit that it will be made from.
    pub fn tip_or_head(&self, branch: &str) -> Option<Oid> {
        self.tip(branch).ok().or_else(|| self.refname_to_id("HEAD").ok())
    }

    pub fn ensure_at_rest(&self) -> EngineResult<()> {
        let what = match self.state() {
            RepositoryState::Clean => return Ok(()),
            RepositoryState::Merge => "merge",
            RepositoryState::Bisect => "bisect",
            RepositoryState::Revert | RepositoryState::RevertSequence => "revert",
            RepositoryState::CherryPick | RepositoryState::CherryPickSequence => "cherry-pick",
            _ => "rebase",
        };
        Err(not_ready(t!("A {what} is under way in the project."), t!("Finish or abort it, then try again.")))
    }

    /// A checkout that is rebasing `branch` is on no branch meanwhile, and an abort would drop what landed.
    pub fn ensure_not_being_rebased(&self, branch: &str) -> EngineResult<()> {
        let linked = self.commondir().join("worktrees").read_dir().into_iter().flatten().flatten();
        let mut folders = linked.map(|entry| entry.path()).chain([self.commondir().to_owned()]);
        let names_it = |file: PathBuf| {
            std::fs::read_to_string(file)
                .is_ok_and(|name| name.trim().strip_prefix("refs/heads/") == Some(branch))
        };
        let states = ["rebase-merge/head-name", "rebase-apply/head-name"];
        if folders.any(|folder| states.iter().any(|state| names_it(folder.join(state)))) {
            let message = t!("The branch {branch} is being rebased.");
            return Err(not_ready(message, t!("Finish or abort it, then try again.")));
        }
        Ok(())
    }

    /// The checkout whose files show `branch`: this one, a linked worktree, or none.
    pub fn showing(&self, branch: &str) -> EngineResult<Option<Self>> {
        if self.branch()?.as_deref() == Some(branch) {
            return Self::discover(&self.root).map(Some);
        }
        let listing = self.git(&["worktree", "list", "--porcelain"]).text()?;
        let wanted = format!("branch refs/heads/{branch}");
        let record = listing.split("\n\n").find(|record| record.lines().any(|line| line == wanted));
        let folder = record.and_then(|record| record.lines().next()?.strip_prefix("worktree "));
        folder.map(|folder| Self::discover(Path::new(folder))).transpose()
    }

    /// The person's edits and untracked files, ignored ones too, that `changes` to `tip` would touch.
    pub fn overlap(&self, tip: Oid, changes: &[Change]) -> EngineResult<Vec<String>> {
        // Locking the index could make a git command of the person's fail.
        let mut arguments =
            vec!["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-uno", "--"];
        if changes.len() <= FEW_PATHS {
            // Git would start its threads for the size of the index, however few of its files are asked about.
            arguments.splice(..0, ["-c", "core.preloadIndex=false"]);
            arguments.extend(changes.iter().map(|change| change.path.as_str()));
        }
        let status = self.git(&arguments).records()?;
        let edited = status.iter().filter_map(|line| line.get(3..).map(str::to_owned));
        let mut found: Vec<_> =
            edited.filter(|path| changes.binary_search_by(|change| change.path.cmp(path)).is_ok()).collect();
        found.extend(self.in_the_way(self, self.find_commit(tip)?.tree_id(), changes, None)?);
        found.sort();
        found.dedup();
        Ok(found)
    }

    /// What lies on disk, and is no part of `tree`, where `changes` would add a file.
    pub(super) fn in_the_way(
        &self,
        store: &Repository,
        tree: Oid,
        changes: &[Change],
        index: Option<&Path>,
    ) -> EngineResult<Vec<String>> {
        let mut found = Vec::new();
        for added in changes.iter().filter(|change| change.old.is_none()).map(|change| change.path.as_str()) {
            for path in added.match_indices('/').map(|(end, _)| &added[..end]).chain([added]) {
                let Ok(there) = self.root.join(path).symlink_metadata() else { break };
                if !there.is_dir() && tree::find(store, tree, path)?.is_none() {
                    found.push(path.to_owned());
                } else if there.is_dir() && path == added {
                    let others = self.git(&["ls-files", "--others", "-z", "--", path]);
                    found.extend(index.into_iter().fold(others, Git::index).records()?);
                }
            }
        }
        found.dedup();
        Ok(found)
    }

    pub(super) fn committer(&self) -> EngineResult<Option<&Identity>> {
        committer(&self.root, self.identity.as_ref())
    }

    /// A commit with the person's identity and signature. No branch points at it yet.
    pub fn commit_tree(&self, tree: Oid, parents: &[Oid], message: &str) -> EngineResult<Oid> {
        self.commit_tree_by(None, tree, parents, message)
    }

    /// The same for a change that has an `author` already.
    pub(super) fn commit_tree_by(
        &self,
        author: Option<&Signature>,
        tree: Oid,
        parents: &[Oid],
        message: &str,
    ) -> EngineResult<Oid> {
        let tree = tree.to_string();
        let parents = parents.iter().map(Oid::to_string).collect::<Vec<_>>();
        let mut arguments = vec!["commit-tree", &tree];
        arguments.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        let signs = self.settings()?.is_true("commit.gpgsign");
        arguments.extend(signs.then_some("-S"));
        // Asking git first costs a process, which is only worth it if there is a stand-in to offer.
        let identity = if self.identity.is_some() { self.committer()? } else { None };
        let commit =
            self.git(&arguments).identity(identity).author(author).deadline(signs.then_some(self.patience));
        commit.input(message.replace('\0', "").as_bytes())?.id().map_err(|error| match self.committer() {
            Err(unknown) => unknown,
            Ok(_) if signs => not_ready(
                t!("The commit could not be signed. {cause}", cause = error.0.message),
                t!("Unlock your signing key, then try again."),
            ),
            Ok(_) => error,
        })
    }

    /// Moves the branch only if it is still at `from`. Returns whether it was.
    pub fn move_branch(&self, branch: &str, from: Oid, to: Oid) -> EngineResult<bool> {
        let name = format!("refs/heads/{branch}");
        let update = ["update-ref", "-m", "nodgate", &name, &to.to_string(), &from.to_string()];
        match patiently(|| self.git(&update).run()) {
            Ok(()) => Ok(true),
            Err(_) if self.tip(branch)? != from => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Brings the files that differ between two commits up to date, and leaves every other file and its
    /// staging alone. Git changes nothing if one of them has an edit. Doing it twice is harmless.
    pub fn update_files(&self, from: Oid, to: Oid) -> EngineResult<()> {
        let update = || self.git(&["read-tree", "-m", "-u", &from.to_string(), &to.to_string()]).run();
        match patiently(update) {
            // Git takes a file that was only touched for an edited one, until it has read it again.
            Err(error) if error.0.message.to_string().contains("not uptodate") => {
                patiently(|| self.git(&["update-index", "--refresh"]).allow_no().run())?;
                patiently(update)
            }
            updated => updated,
        }
    }

    /// Where the index holds what `changes` make of a file, it gets back what the checked-out commit has.
    pub fn unstage(&self, changes: &[Change]) -> EngineResult<()> {
        let listing = self.git(&["ls-files", "--stage", "-z"]).records()?;
        let staged: HashMap<_, _> = listing
            .iter()
            .filter_map(|line| Some((line.split_once('\t')?.1, line.split(' ').nth(1)?.parse::<Oid>().ok()?)))
            .collect();
        let is_staged =
            |change: &&Change| staged.get(change.path.as_str()).copied() == change.new.map(|new| new.id);
        let paths: Vec<_> = changes.iter().filter(is_staged).map(|change| &change.path).collect();
        if paths.is_empty() {
            return Ok(());
        }
        let reset = ["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"];
        patiently(|| self.git(&reset).paths(&paths)?.run())
    }

    /// What git would write at `path` for a blob.
    pub fn as_checked_out(&self, path: &str, blob: Oid) -> EngineResult<Vec<u8>> {
        self.git(&["cat-file", "--filters", &format!("--path={path}"), &blob.to_string()]).output()
    }

    pub fn stage(&self, path: &str, entry: tree::Entry) -> EngineResult<()> {
        let mode = format!("{:o}", entry.mode);
        let id = entry.id.to_string();
        patiently(|| self.git(&["update-index", "--cacheinfo", &mode, &id, path]).run())
    }

    pub fn staged(&self, path: &str) -> EngineResult<Option<Oid>> {
        let line = self.git(&["ls-files", "--stage", "--", path]).text()?;
        Ok(line.split(' ').nth(1).map(str::parse).transpose()?)
    }

    pub(super) fn git(&self, arguments: &[&str]) -> Git {
        Git::new(&self.root, arguments)
    }
}
