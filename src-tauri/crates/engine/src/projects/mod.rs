//! Projects: a repository, its settings, and what Nodgate keeps for it.

mod commands;
mod detect;
pub mod forges;
mod ignore_file;
pub(crate) mod locks;
mod marks;
pub(crate) mod moves;
mod ticks;
pub(crate) mod variants;

use std::collections::{BTreeMap, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use git2::Oid;
use nodgate_core::config::{PROJECT_CONFIG, ProjectConfig, UserConfig, WorkerConfig};
use nodgate_core::consent::Filter;
use nodgate_core::run::Origin;
use nodgate_core::secrets;
use nodgate_protocol::{Error, ErrorCode, Home, Identity, Lang, Project, RunId, t, text};
use parking_lot::Mutex;

pub use self::commands::{checks, means};
use self::locks::ProjectLocks;
pub use self::variants::with_variants;
use crate::error::EngineResult;
use crate::git::{Ancestry, Checkout, ObjectStore, Source, Uncommitted, tree};
use crate::sharing::{Sharing, View};
use crate::{agents, records, sample};

const IGNORE_FILE: &str = ".cursorignore";
const OBJECT_STORE: &str = "vault";
const LAST_RESORT_IDENTITY: &str = "identity.json";
const RUNS_REMEMBERED: usize = 200;

/// What the jobs of one project share.
pub struct ProjectContext {
    pub record: Project,
    pub locks: Arc<ProjectLocks>,
    pub home: Home,
    folder: PathBuf,
    sharing: OnceLock<Sharing>,
    source: Mutex<Option<Arc<Source>>>,
    /// By run, and by what its jobs may see.
    ancestries: Mutex<HashMap<(RunId, String), Arc<Ancestry>>>,
    /// For each run, the commit up to which its branch has been searched for files that the person added.
    pub examined: Mutex<HashMap<RunId, Oid>>,
}

impl ProjectContext {
    /// `earlier` is the same project before its settings changed.
    pub fn new(home: &Home, project: Project, earlier: Option<&Self>) -> Self {
        let folder = home.private().join("projects").join(project.id.as_str());
        Self {
            record: project,
            locks: earlier.map(|project_context| project_context.locks.clone()).unwrap_or_default(),
            home: home.clone(),
            folder,
            sharing: OnceLock::new(),
            source: Mutex::default(),
            ancestries: Mutex::default(),
            examined: Mutex::default(),
        }
    }

    pub fn summary_file(&self, run: &RunId) -> PathBuf {
        self.folder.join("summaries").join(format!("{run}.md"))
    }

    pub fn graph_records(&self) -> PathBuf {
        self.folder.join("graphs")
    }

    pub fn deleted_tasks_file(&self) -> PathBuf {
        self.folder.join("deleted-tasks.json")
    }

    pub fn ensure_takes_requests(&self) -> EngineResult<()> {
        if self.record.sample {
            let message =
                text!("The sample's practice agents follow a script, and cannot take on a wish of yours.");
            let error = Error::new(ErrorCode::NoAgent, message);
            return Err(error.hint(text!("Open a project of your own, with a real agent.")).into());
        }
        Ok(())
    }

    pub fn root(&self) -> &Path {
        Path::new(&self.record.path)
    }

    pub fn checkout(&self) -> EngineResult<Checkout> {
        let checkout = Checkout::discover(self.root())?;
        // Otherwise a repository further up would be taken for the project.
        if checkout.root() != self.root() {
            let message = text!("{path} is no longer a git repository.", path = self.record.path);
            return Err(Error::new(ErrorCode::NotARepository, message)
                .hint(text!("Open the project again."))
                .into());
        }
        let identity = match identity(&self.home)? {
            None => records::kept(&self.folder.join(LAST_RESORT_IDENTITY))?,
            given => given,
        };
        Ok(checkout.signed_by(identity))
    }

    /// For commits, while neither git nor the person has named anybody.
    pub fn keep_last_resort_identity(&self, identity: &Identity) -> EngineResult<()> {
        records::keep(&self.folder.join(LAST_RESORT_IDENTITY), identity)
    }

    /// The tree that a run's tasks start from and land on.
    pub fn base_tree(
        &self,
        checkout: &Checkout,
        objects: &ObjectStore,
        origin: &Origin,
    ) -> EngineResult<Oid> {
        let tip = match &origin.upstream {
            Some(remote) => checkout.remote_tip(remote, &origin.branch)?,
            None => checkout.tip(&origin.branch)?,
        };
        checkout.fetch_missing_files(&objects.source, tip)?;
        let committed = objects.tree_of(tip)?;
        if !origin.options.no_commit {
            return Ok(committed);
        }
        let _landing = self.locks.landing.lock();
        self.uncommitted(checkout, objects, origin)?.overlay(committed)
    }

    pub fn uncommitted<'a>(
        &self,
        checkout: &Checkout,
        objects: &'a ObjectStore,
        origin: &'a Origin,
    ) -> EngineResult<Uncommitted<'a>> {
        let branch = &origin.branch;
        let checkout = checkout.showing(branch)?.ok_or_else(|| {
            let message = text!("Changes are to arrive uncommitted on {branch}, which is not checked out.");
            Error::new(ErrorCode::NoBranch, message).hint(text!("Switch to {branch}, then try again."))
        })?;
        // The person's own edits have a record apart, so that no other run's agents get them.
        let name = origin
            .edits
            .as_ref()
            .map_or("uncommitted.json".to_owned(), |edits| format!("edits-{edits}.json"));
        Ok(Uncommitted { checkout, objects, branch, record: self.folder.join(name) })
    }

    /// The run's plan file, or else the project's.
    pub fn plan_of(&self, origin: &Origin) -> String {
        let own = origin.plan().map(str::to_owned);
        own.or_else(|| crate::plans::locate(self.root(), None).ok()).unwrap_or_else(|| "Plans.md".to_owned())
    }

    pub fn objects(&self, checkout: &Checkout) -> EngineResult<ObjectStore> {
        ObjectStore::open(&self.folder.join(OBJECT_STORE), checkout, self.source(checkout)?)
    }

    /// The person's git settings and rules, as they were last read.
    pub fn source(&self, checkout: &Checkout) -> EngineResult<Arc<Source>> {
        let known = self.source.lock().clone();
        known.map_or_else(|| self.reread_git(checkout), Ok)
    }

    pub fn reread_git(&self, checkout: &Checkout) -> EngineResult<Arc<Source>> {
        let read = Source::read(checkout)?;
        let mut source = self.source.lock();
        source.take_if(|known| !known.has_same_rules(&read));
        Ok(source.get_or_insert_with(|| Arc::new(read)).clone())
    }

    /// It is worked out once, so that all of a run's copies tell the same.
    pub fn ancestry(
        &self,
        run: &RunId,
        reach: &str,
        find: impl FnOnce() -> EngineResult<Ancestry>,
    ) -> EngineResult<Arc<Ancestry>> {
        let key = (run.clone(), reach.to_owned());
        let mut known = self.ancestries.lock();
        if let Some(ancestry) = known.get(&key) {
            return Ok(ancestry.clone());
        }
        if known.len() >= RUNS_REMEMBERED {
            known.clear();
        }
        Ok(known.entry(key).or_insert(Arc::new(find()?)).clone())
    }

    /// What agents get of a stored tree. With any `reads`, that is only those files and folders.
    pub fn view(
        &self,
        objects: &ObjectStore,
        stored: Oid,
        filter: &Filter,
        reads: &[String],
    ) -> EngineResult<Arc<View>> {
        self.sharing().view(objects, tree::only(objects, objects.readable(stored)?, reads)?, filter)
    }

    /// The project as a run began with it, which no agent of that run has had a hand in.
    pub fn first_tree(
        &self,
        checkout: &Checkout,
        objects: &ObjectStore,
        origin: &Origin,
    ) -> EngineResult<Oid> {
        match &origin.start_point {
            Some(start) => objects.tree_of(start.tip.as_str().parse()?),
            None => self.base_tree(checkout, objects, origin),
        }
    }

    /// A settings file of the project's. A sparse checkout may have left it out, and it still applies.
    fn read_own(&self, path: &str) -> EngineResult<String> {
        let file = self.root().join(path);
        let known = self.source.lock().clone();
        let is_sparse = |source: &Source| source.config.is_true("core.sparsecheckout");
        if file.exists() || known.is_some_and(|source| !is_sparse(&source)) {
            return read_settings(&file);
        }
        let Ok(checkout) = self.checkout() else { return Ok(String::new()) };
        let source = self.source(&checkout)?;
        let Some(head) = checkout.refname_to_id("HEAD").ok().filter(|_| is_sparse(&source)) else {
            return Ok(String::new());
        };
        checkout.fetch_missing_files(&source, head)?;
        let text = tree::read(&checkout, checkout.find_commit(head)?.tree_id(), path)?;
        Ok(String::from_utf8_lossy(&text.unwrap_or_default()).into_owned())
    }

    /// Stands for the settings that a run follows while it goes on.
    pub fn settings_stamp(&self) -> EngineResult<String> {
        records::digest(&(self.read_own(PROJECT_CONFIG)?, self.read_own(IGNORE_FILE)?))
    }

    /// Where it is noted that the commit hooks have passed a commit.
    pub fn hooked(&self, commit: &str) -> PathBuf {
        self.folder.join("hooked").join(commit)
    }

    fn refusal_of_suggestions(&self) -> PathBuf {
        self.folder.join("no-suggestions.json")
    }

    /// Whether an agent should propose a check: the project has none, and the person has not said no to one.
    pub fn wants_suggestion(&self) -> EngineResult<bool> {
        Ok(!self.refusal_of_suggestions().exists() && self.lacks_check()?)
    }

    pub fn refuse_suggestions(&self) -> EngineResult<()> {
        records::save(&self.refusal_of_suggestions(), &true)
    }

    /// What its package managers last said of where they download from.
    pub fn registries_record(&self) -> PathBuf {
        self.folder.join("registries.json")
    }

    pub fn sharing(&self) -> &Sharing {
        self.sharing.get_or_init(|| Sharing::new(&self.folder))
    }

    /// The project's settings, over those in `~/.harness` and under the `HARNESS_` variables of `environment`.
    pub fn config(&self, environment: &BTreeMap<String, String>) -> EngineResult<ProjectConfig> {
        let shared = std::env::home_dir().filter(|_| !self.record.sample);
        let shared = shared.map(|home| read_settings(&home.join(".harness/config.toml"))).transpose()?;
        let shared = shared.unwrap_or_default();
        let own = self.read_own(PROJECT_CONFIG)?;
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
    pub fn configured_workers(&self, home: &Home) -> EngineResult<Vec<WorkerConfig>> {
        Ok(if self.record.sample { sample::workers() } else { user_config(home)?.workers })
    }

    pub fn workers(&self, home: &Home) -> EngineResult<Vec<WorkerConfig>> {
        Ok(agents::discover(&self.configured_workers(home)?))
    }

    /// A sentence for each worker that is set up but whose program is not there.
    pub fn lost_workers(&self, home: &Home) -> EngineResult<Vec<String>> {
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
    pub fn ignored(&self) -> EngineResult<Vec<String>> {
        let text = self.read_own(IGNORE_FILE)?;
        Ok(ignore_file::patterns(&text)?)
    }
}

pub(crate) fn identity_file(home: &Home) -> PathBuf {
    home.private().join("identity.json")
}

/// The name and address that the person gave for commits, for where git has none.
pub(crate) fn identity(home: &Home) -> EngineResult<Option<Identity>> {
    records::kept(&identity_file(home))
}

/// A path as people type it, where `~` is their home folder.
pub fn with_home(path: &Path) -> PathBuf {
    let in_home = || Some(std::env::home_dir()?.join(path.strip_prefix("~").ok()?));
    in_home().unwrap_or_else(|| path.into())
}

pub fn user_config(home: &Home) -> EngineResult<UserConfig> {
    // The language too is read afresh, so that an edit by hand needs no restart.
    nodgate_protocol::language::follow(home);
    let file = home.config_file();
    let mut config = UserConfig::parse(&file.to_string_lossy(), &read_settings(&file)?)?;
    for worker in &mut config.workers {
        for word in &mut worker.command {
            *word = with_home(word.as_ref()).to_string_lossy().into_owned();
        }
        for path in &mut worker.allow_paths {
            *path = with_home(path);
        }
    }
    Ok(config)
}

/// A settings file that is not there reads as an empty one.
pub fn read_settings(file: &Path) -> EngineResult<String> {
    match std::fs::read_to_string(file) {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(String::new())
        }
        read => Ok(read.map_err(|cause| {
            Error::new(
                ErrorCode::ConfigInvalid,
                text!("{file} could not be read: {cause}.", file = file.display()),
            )
            .hint(text!("Save it as UTF-8 text that you may read, and try again."))
        })?),
    }
}
