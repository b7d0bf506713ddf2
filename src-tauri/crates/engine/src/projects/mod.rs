//! Projects: a repository, its settings, and what Nodgate keeps for it.

mod chores;
mod clone;
mod commands;
mod detect;
mod ignore_file;
mod methods;

use std::collections::{BTreeMap, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use git2::Oid;
use nodgate_core::config::{PROJECT_CONFIG, ProjectConfig, UserConfig, WorkerConfig};
use nodgate_core::run::Origin;
use nodgate_core::secrets;
use nodgate_protocol::{CheckResult, Error, ErrorCode, Home, Identity, Lang, Project, t};
use parking_lot::Mutex;

pub use self::commands::checks;
use crate::fault::Fallible;
use crate::git::{Checkout, Uncommitted, Vault};
use crate::sharing::Sharing;
use crate::{agents, records, sample};

/// What the jobs of one project share.
pub struct Site {
    pub project: Project,
    /// Held while the branch, the index or the person's files are being changed.
    pub landing: Arc<Mutex<()>>,
    /// Held while a folder is got ready ahead of a check.
    pub preparing: Mutex<()>,
    /// The results of checks that passed, by run, tree and commands.
    pub passed: Mutex<HashMap<String, Vec<CheckResult>>>,
    home: Home,
    folder: PathBuf,
    sharing: OnceLock<Sharing>,
}

impl Site {
    /// `earlier` is the same project before its settings changed.
    pub fn new(home: &Home, project: Project, earlier: Option<&Self>) -> Self {
        let landing = earlier.map(|site| site.landing.clone()).unwrap_or_default();
        let folder = home.private().join("projects").join(project.id.as_str());
        Self {
            project,
            landing,
            preparing: Mutex::default(),
            passed: Mutex::default(),
            home: home.clone(),
            folder,
            sharing: OnceLock::new(),
        }
    }

    pub fn root(&self) -> &Path {
        Path::new(&self.project.path)
    }

    pub fn checkout(&self) -> Fallible<Checkout> {
        let checkout = Checkout::discover(self.root())?;
        // Otherwise a repository further up would be taken for the project.
        if checkout.root() != self.root() {
            let message = t!("{path} is no longer a git repository.", path = self.project.path);
            return Err(Error::new(ErrorCode::NotARepository, message)
                .hint(t!("Open the project again."))
                .into());
        }
        Ok(checkout.signed_by(identity(&self.home)?))
    }

    /// The tree that a run's tasks start from and land on.
    pub fn ground(&self, checkout: &Checkout, vault: &Vault, origin: &Origin) -> Fallible<Oid> {
        let committed = vault.tree_of(checkout.tip(&origin.branch)?)?;
        if !origin.options.no_commit {
            return Ok(committed);
        }
        let _landing = self.landing.lock();
        self.uncommitted(checkout, vault, origin)?.overlay(committed)
    }

    pub fn uncommitted<'a>(
        &self,
        checkout: &Checkout,
        vault: &'a Vault,
        origin: &'a Origin,
    ) -> Fallible<Uncommitted<'a>> {
        let branch = &origin.branch;
        let checkout = checkout.showing(branch)?.ok_or_else(|| {
            let message = t!("Changes are to arrive uncommitted on {branch}, which is not checked out.");
            Error::new(ErrorCode::NoBranch, message).hint(t!("Switch to {branch}, then try again."))
        })?;
        // The person's own edits have a record apart, so that no other run's agents get them.
        let name = origin
            .edits
            .as_ref()
            .map_or("uncommitted.json".to_owned(), |edits| format!("edits-{edits}.json"));
        Ok(Uncommitted { checkout, vault, branch, record: self.folder.join(name) })
    }

    /// The run's plan file, or else the project's.
    pub fn plan_of(&self, origin: &Origin) -> String {
        let own = origin.plan().map(str::to_owned);
        own.or_else(|| crate::plans::locate(self.root(), None).ok()).unwrap_or_else(|| "Plans.md".to_owned())
    }

    pub fn vault(&self, checkout: &Checkout) -> Fallible<Vault> {
        Vault::open(&self.folder.join("vault"), checkout)
    }

    pub fn sharing(&self) -> &Sharing {
        self.sharing.get_or_init(|| Sharing::new(&self.folder))
    }

    /// The project's settings, over those in `~/.harness` and under the `HARNESS_` variables of `environment`.
    pub fn config(&self, environment: &BTreeMap<String, String>) -> Fallible<ProjectConfig> {
        let shared = std::env::home_dir().filter(|_| !self.project.sample);
        let shared = shared.map(|home| read_settings(&home.join(".harness/config.toml"))).transpose()?;
        let (shared, own) = (shared.unwrap_or_default(), read_settings(&self.root().join(PROJECT_CONFIG))?);
        Ok(ProjectConfig::layered(
            &[("~/.harness/config.toml", &shared), (PROJECT_CONFIG, &own)],
            environment,
        )?)
    }

    /// The language that the project's settings name, if they can be read.
    pub fn own_language(&self) -> Option<Lang> {
        self.config(&BTreeMap::new()).ok()?.project.lang
    }

    /// The language of the files that are written for the project.
    pub fn language(&self) -> Lang {
        self.own_language().unwrap_or_else(Lang::current)
    }

    /// The workers that are set up for this project, before any is looked for.
    pub fn configured_workers(&self, home: &Home) -> Fallible<Vec<WorkerConfig>> {
        Ok(if self.project.sample { sample::workers() } else { user_config(home)?.workers })
    }

    pub fn workers(&self, home: &Home) -> Fallible<Vec<WorkerConfig>> {
        Ok(agents::discover(&self.configured_workers(home)?))
    }

    /// A sentence for each worker that is set up but whose program is not there.
    pub fn lost_workers(&self, home: &Home) -> Fallible<Vec<String>> {
        let mut workers = self.configured_workers(home)?;
        workers.retain(|worker| agents::discover(std::slice::from_ref(worker)).is_empty());
        let sentence = |worker: &WorkerConfig| {
            let name = worker.describe().name;
            match worker.command.first().map(|program| secrets::redact(program)) {
                Some(program) => t!("{name} is left out: there is no program \"{program}\"."),
                None => t!("{name} is left out: it is not installed."),
            }
        };
        Ok(workers.iter().map(sentence).collect())
    }

    /// The lines of `.cursorignore`. One that cannot be read is an error, since to go on would share what it lists.
    pub fn ignored(&self) -> Fallible<Vec<String>> {
        let text = read_settings(&self.root().join(".cursorignore"))?;
        Ok(ignore_file::patterns(&text)?)
    }
}

fn identity_file(home: &Home) -> PathBuf {
    home.private().join("identity.json")
}

/// The name and address that the person gave for commits, for where git has none.
fn identity(home: &Home) -> Fallible<Option<Identity>> {
    records::load(&identity_file(home))
}

pub fn user_config(home: &Home) -> Fallible<UserConfig> {
    // The language too is read afresh, so that an edit by hand needs no restart.
    nodgate_protocol::language::follow(home);
    let file = home.config_file();
    let mut config = UserConfig::parse(&file.to_string_lossy(), &read_settings(&file)?)?;
    let in_home = |path: &Path| Some(std::env::home_dir()?.join(path.strip_prefix("~").ok()?));
    for worker in &mut config.workers {
        for word in &mut worker.command {
            *word = in_home(word.as_ref()).map_or(word.clone(), |path| path.to_string_lossy().into_owned());
        }
        for path in &mut worker.allow_paths {
            *path = in_home(path).unwrap_or(path.clone());
        }
    }
    Ok(config)
}

/// A settings file that is not there reads as an empty one.
pub fn read_settings(file: &Path) -> Fallible<String> {
    match std::fs::read_to_string(file) {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(String::new())
        }
        read => Ok(read.map_err(|cause| {
            Error::new(
                ErrorCode::ConfigInvalid,
                t!("{file} could not be read: {cause}.", file = file.display()),
            )
            .hint(t!("Save it as UTF-8 text that you may read, and try again."))
        })?),
    }
}
