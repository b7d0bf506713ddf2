//! What is known of the person's tools and registry settings, kept from one job to the next.
//!
//! Finding it out reads hundreds of files. Each job only looks at whether the folders and files that it came
//! from have changed, so a tool that is installed between two processes is there for the second.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use parking_lot::Mutex;

use super::home_files::HomeFiles;
use super::registries::{self, PackageSources, RegistrySettings};
use super::view::{Access, Resolved};
use super::{Host, catalogue, installs, toolchains, versions};

static LATEST: Mutex<Option<Arc<HostSurvey>>> = Mutex::new(None);

/// When a file or folder last changed, and its size. `None` if it is missing.
type FileStamp = Option<(SystemTime, u64)>;

pub(super) struct HostSurvey {
    /// The folders of a process's `PATH`, with no link in them.
    pub path: Vec<PathBuf>,
    pub readable: Resolved,
    /// Where credentials may lie inside what is readable.
    pub credentials: Vec<PathBuf>,
    /// What leads tools to their installed versions and their registries. It holds no token.
    pub variables: BTreeMap<String, String>,
    pub files: HomeFiles,
    /// The part of those two that chooses among versions.
    pub versions: versions::Choices,
    /// Without any token.
    pub registries: RegistrySettings,
    pub sources_of_packages: PackageSources,
    home: Option<PathBuf>,
    search_path: Vec<PathBuf>,
    sources: Vec<(PathBuf, FileStamp)>,
    fingerprint: OnceLock<String>,
}

impl HostSurvey {
    pub fn current(host: &Host) -> Arc<Self> {
        let known = LATEST.lock().clone();
        known.filter(|survey| survey.still_holds(host)).unwrap_or_else(|| {
            let survey = Arc::new(Self::take(host));
            *LATEST.lock() = Some(survey.clone());
            survey
        })
    }

    pub fn forget() {
        *LATEST.lock() = None;
    }

    pub fn take(host: &Host) -> Self {
        // Stamped first, so that a change during the survey is noticed by the next job.
        let watched = (host.search_path().into_iter())
            .chain(toolchains::watched(host))
            .chain(toolchains::SYSTEM_SETTINGS.iter().map(PathBuf::from))
            .chain(toolchains::roots(host).map(|(_, root)| root))
            .chain(versions::sources(host))
            .chain(registries::sources(host));
        let sources = watched.map(|source| (source.clone(), stamp(&source))).collect();

        let path = host.job_path();
        let installs = if cfg!(unix) { installs::discover(host, &path) } else { Default::default() };
        let registries = RegistrySettings::read(host, &[]);
        let versions = versions::choices(host, &installs.shown);

        let mut readable = Resolved::default();
        let shown = toolchains::readable(host).chain(installs.shown).chain(registries.local_paths.clone());
        readable.extend(shown.map(|path| (path, Access::Read)));
        Self {
            credentials: toolchains::credentials(host, &path).chain(installs.credentials).collect(),
            path,
            readable: readable.simplified(host.home.as_ref()),
            variables: versions.variables.clone().into_iter().chain(registries.variables.clone()).collect(),
            files: versions.files.clone().into_iter().chain(registries.files.clone()).collect(),
            versions,
            sources_of_packages: PackageSources::of(host, &registries),
            registries,
            home: host.home.clone(),
            search_path: host.search_path(),
            sources,
            fingerprint: OnceLock::new(),
        }
    }

    fn still_holds(&self, host: &Host) -> bool {
        self.home == host.home
            && self.search_path == host.search_path()
            && self.sources.iter().all(|(source, stamped)| stamp(source) == *stamped)
    }

    /// It leaves out when the folders on `PATH` changed, since pyenv touches its own in every new shell.
    pub fn fingerprint(&self, host: &Host) -> &str {
        self.fingerprint.get_or_init(|| {
            let mut hasher = DefaultHasher::new();
            (&self.path, &self.variables, &self.files).hash(&mut hasher);
            for name in toolchains::SELECTORS {
                host.vars.get(*name).hash(&mut hasher);
            }
            for name in catalogue::TOOLCHAINS.iter().flat_map(|toolchain| toolchain.programs) {
                let program = self.path.iter().find_map(|folder| dunce::canonicalize(folder.join(name)).ok());
                program.map(|program| (stamp(&program), program)).hash(&mut hasher);
            }
            for source in versions::sources(host) {
                stamp(&source).hash(&mut hasher);
            }
            format!("{:016x}", hasher.finish())
        })
    }
}

fn stamp(path: &Path) -> FileStamp {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
