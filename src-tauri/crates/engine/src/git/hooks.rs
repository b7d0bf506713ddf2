//! The person's commit hooks. They can run the patch's code, so they never run in the real repository: they are
//! copied into a private copy in which the patch is staged, and `git commit` runs them there.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use git2::{Oid, Repository};

use super::{Checkout, GitConfig, tree};
use crate::error::EngineResult;
use crate::{platform, removal};

/// Each hook that can stop or change a commit.
const HOOKS: [&str; 3] = ["pre-commit", "prepare-commit-msg", "commit-msg"];
const OWN_FOLDER: &str = ".git/hooks";
/// Where hooks from outside the project go. They may call the repository's own.
const PERSONAL_FOLDER: &str = ".git/personal-hooks";
/// The settings of hook managers, which a person may have left uncommitted.
const SETTINGS_FILES: [&str; 6] = [
    ".pre-commit-config.yaml",
    "lefthook.yml",
    ".lefthook.yml",
    "lefthook-local.yml",
    ".lefthook-local.yml",
    ".lintstagedrc",
];
/// The git settings that hooks are known to read. Others can hold a key.
const SETTINGS: [&str; 8] = [
    "user.name",
    "user.email",
    "core.whitespace",
    "core.commentchar",
    "hook",
    "secrets.",
    "gitleaks.",
    "gerrit.",
];
const MOST_FILES: usize = 2000;

const MESSAGE: &str = ".git/NODGATE_MESSAGE";
const FILES: &str = ".git/NODGATE_FILES";
/// Afterwards the files are those of the commit, which is read from them and not from the repository.
pub const SCRIPT: &str = "git commit --quiet --allow-empty --no-gpg-sign --cleanup=whitespace --file .git/NODGATE_MESSAGE \
                          && git reset --quiet --hard && git log -1 --format=%B > .git/NODGATE_MESSAGE \
                          && git ls-files -z > .git/NODGATE_FILES";

pub struct Hooks {
    project: PathBuf,
    /// The folder that git runs them from, and its place in a copy.
    folder: PathBuf,
    inside: String,
    /// The repository's own folder of hooks.
    own_folder: PathBuf,
    present: Vec<&'static str>,
}

impl Hooks {
    pub fn of(checkout: &Checkout, config: &GitConfig) -> EngineResult<Option<Self>> {
        let project = checkout.root().to_owned();
        let own_folder = checkout.commondir().join("hooks");
        let mut folder = own_folder.clone();
        let mut inside = OWN_FOLDER.to_owned();
        if config.get("core.hookspath").is_some() {
            let named =
                project.join(checkout.git(&["rev-parse", "--git-path", "hooks"]).with_hooks().text()?);
            folder = dunce::canonicalize(&named).unwrap_or(named);
            inside = within(&project, &folder).unwrap_or_else(|| PERSONAL_FOLDER.to_owned());
        }
        let present: Vec<_> = HOOKS.into_iter().filter(|hook| is_hook(&folder.join(hook))).collect();
        Ok((!present.is_empty()).then_some(Self { project, folder, inside, own_folder, present }))
    }

    /// As the consent sheet shows them.
    pub fn listed(&self) -> String {
        self.present.join(", ")
    }

    /// The text of each, as a copy gets it.
    pub fn scripts(&self) -> impl Iterator<Item = String> {
        self.present.iter().filter_map(|hook| fs::read_to_string(self.folder.join(hook)).ok())
    }

    /// What the copy's repository is given besides its usual settings.
    pub fn settings(&self, config: &GitConfig) -> Vec<(String, String)> {
        let known = config.entries().filter(|(key, _)| SETTINGS.iter().any(|start| key.starts_with(start)));
        let place = (self.inside != OWN_FOLDER).then_some(("core.hooksPath", self.inside.as_str()));
        known.chain(place).map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
    }

    /// Gives the copy at `root`, which holds `tree`, the hooks and all that lies beside them.
    pub fn copy_into(&self, root: &Path, repo: &Repository, tree: Oid, message: &str) -> EngineResult<()> {
        let mut due = vec![(self.own_folder.clone(), OWN_FOLDER.to_owned())];
        due.extend(SETTINGS_FILES.map(|name| (self.project.join(name), name.to_owned())));
        match self.inside.strip_suffix("/_") {
            // Husky runs the scripts in the folder above.
            Some(above) => due.push((self.project.join(above), above.to_owned())),
            None if self.inside != OWN_FOLDER => due.push((self.folder.clone(), self.inside.clone())),
            None => {}
        }
        for _ in 0..MOST_FILES {
            let Some((source, path)) = due.pop() else { break };
            if source.is_dir() {
                for name in
                    fs::read_dir(&source)?.flatten().filter_map(|entry| entry.file_name().into_string().ok())
                {
                    if tree::plain_name(name.as_bytes()).is_some() && !name.ends_with(".sample") {
                        due.push((source.join(&name), tree::join(&path, &name)));
                    }
                }
            } else if source.is_file() && tree::find(repo, tree, &path)?.is_none() {
                self.copy_file(&source, root, &path, repo, tree)?;
            }
        }
        Ok(fs::write(root.join(MESSAGE), message)?)
    }

    fn copy_file(
        &self,
        source: &Path,
        root: &Path,
        path: &str,
        repo: &Repository,
        tree: Oid,
    ) -> EngineResult<()> {
        let copy = removal::make_way(root, path)?;
        // A link to one of the project's scripts stays one, since the script may look for its neighbours.
        let target = within(&self.project, &dunce::canonicalize(source)?)
            .filter(|_| cfg!(unix) && source.is_symlink());
        if let Some(target) = target
            && tree::find(repo, tree, &target)?.is_some()
        {
            let link = "../".repeat(path.matches('/').count()) + &target;
            return Ok(platform::create_entry(&copy, tree::LINK, link.as_bytes())?);
        }
        // Hook managers write down where their program is in the project, such as in `.venv`.
        let content = match String::from_utf8(fs::read(source)?) {
            Ok(text) => {
                let [real, inside] = [&self.project, &crate::process::sandbox::inside(root)]
                    .map(|folder| format!("{}/", folder.display()));
                text.replace(&real, &inside).into_bytes()
            }
            Err(binary) => binary.into_bytes(),
        };
        let mode = if is_hook(source) { tree::PROGRAM } else { tree::FILE };
        Ok(platform::create_entry(&copy, mode, &content)?)
    }
}

/// The path of something among the project's own files.
fn within(project: &Path, file: &Path) -> Option<String> {
    let path = file.strip_prefix(project).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    (!path.is_empty() && tree::is_plain(&path)).then_some(path)
}

/// Windows has no mode for programs, so there git runs any script with a hook's name.
fn is_hook(file: &Path) -> bool {
    if cfg!(windows) { file.is_file() } else { which::which(file).is_ok() }
}

/// What [`SCRIPT`] committed in the copy at `root`.
pub struct Committed {
    pub message: String,
    pub files: HashSet<String>,
}

impl Committed {
    /// `None` if it made no commit, or if a hook put a link or a pipe in the place of its account.
    pub fn read(root: &Path) -> Option<Self> {
        let read = |name| {
            let file = dunce::canonicalize(root).ok()?.join(name);
            dunce::canonicalize(&file).ok().filter(|real| *real == file && real.is_file())?;
            Some(String::from_utf8_lossy(&fs::read(file).ok()?).into_owned())
        };
        let files = read(FILES)?.split('\0').map(str::to_owned).collect();
        Some(Self { message: format!("{}\n", read(MESSAGE)?.trim_end()), files })
    }
}
