//! Where a worker's program is, and what else it needs to see in order to run. Nothing here starts one.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use nodgate_core::config::WorkerConfig;
use nodgate_protocol::{Error, ErrorCode, Result, WorkerKind, t, text};

use super::products;
use super::shim::Shim;
use crate::process::sandbox::Host;

/// An app that starts from a launcher has none of these on its `PATH`.
const IN_HOME: &[&str] = &[
    ".local/bin",
    ".claude/local",
    ".opencode/bin",
    ".npm-global/bin",
    ".bun/bin",
    ".volta/bin",
    ".local/share/pnpm",
    ".local/share/mise/shims",
    ".asdf/shims",
    "AppData/Roaming/npm",
    "AppData/Local/Microsoft/WinGet/Links",
    "scoop/shims",
];
const SHARED: &[&str] = &["/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin"];
/// Folders with one Node version each, and where the programs are in a version.
const NODE_VERSIONS: &[(&str, &str)] =
    &[(".nvm/versions/node", "bin"), (".local/share/fnm/node-versions", "installation/bin")];

/// A folder with one of these is a package, whose programs in `bin` need the rest of it.
const PACKAGE_MARKERS: &[&str] = &["codex-package.json", "pyvenv.cfg"];

/// The workers whose programs exist, each with a full path unless it is on a runner. With none configured, the installed agents.
pub fn discover(configured: &[WorkerConfig]) -> Vec<WorkerConfig> {
    let host = Host::current();
    candidates(&host, configured).iter().filter_map(|worker| resolved(&host, worker)).collect()
}

/// With none configured, the known agents that are installed or worth suggesting.
pub(crate) fn candidates(host: &Host, configured: &[WorkerConfig]) -> Vec<WorkerConfig> {
    if !configured.is_empty() {
        return configured.to_vec();
    }
    let listed =
        |product: &&products::Product| product.is_suggested() || resolved(host, &product.worker()).is_some();
    products::ALL.into_iter().filter(listed).map(products::Product::worker).collect()
}

pub(super) fn resolved(host: &Host, worker: &WorkerConfig) -> Option<WorkerConfig> {
    if worker.kind == WorkerKind::Api {
        return Some(worker.clone());
    }
    let name = program(worker)?;
    let program = match worker.on_runner {
        true => name.to_owned(),
        false => host.find(name, &usual_folders(host))?.into_os_string().into_string().ok()?,
    };
    let command = [program].into_iter().chain(worker.command.iter().skip(1).cloned()).collect();
    Some(WorkerConfig { command, ..worker.clone() })
}

/// The worker with its program at `path`, or in the folder `path`.
pub(crate) fn located(mut worker: WorkerConfig, path: &Path) -> Result<WorkerConfig> {
    let name = Path::new(program(&worker).unwrap_or_default()).file_name().unwrap_or_default();
    let places = [path.to_owned(), path.join(name), path.join("bin").join(name)];
    let Some(file) = places.iter().find_map(|place| which::which_in(place, None::<&str>, "/").ok()) else {
        let message =
            text!("{path} holds no program called {name}.", path = path.display(), name = name.display());
        return Err(Error::new(ErrorCode::BadUsage, message)
            .hint(text!("Choose the folder that it was installed in.")));
    };
    worker.command.splice(..worker.command.len().min(1), [file.to_string_lossy().into_owned()]);
    Ok(worker)
}

fn program(worker: &WorkerConfig) -> Option<&str> {
    worker.command.first().map(String::as_str).or_else(|| Some(products::of(worker)?.command[0]))
}

fn usual_folders(host: &Host) -> Vec<PathBuf> {
    let mut folders: Vec<_> = IN_HOME.iter().filter_map(|folder| host.in_home(folder)).collect();
    folders.extend(SHARED.iter().map(PathBuf::from));
    for (parent, programs) in NODE_VERSIONS {
        let listed = host.in_home(parent).and_then(|parent| fs::read_dir(parent).ok());
        let mut versions: Vec<_> = listed.into_iter().flatten().flatten().collect();
        versions.sort_by_cached_key(|version| {
            let name = version.file_name().to_string_lossy().into_owned();
            name.split(['v', '.']).filter_map(|number| number.parse().ok()).collect::<Vec<u32>>()
        });
        folders.extend(versions.iter().rev().map(|version| version.path().join(programs)));
    }
    folders
}

/// A program's name without its folder or Windows' ending, whichever system the path is from.
pub(crate) fn bare_name(program: &str) -> &str {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    [".exe", ".cmd", ".bat"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

pub(super) fn hint() -> &'static str {
    t!("Install it under Settings, or show Nodgate there where it is.")
}

pub(super) fn not_found(worker: &WorkerConfig) -> String {
    t!("The program {name} was not found on this computer.", name = program(worker).unwrap_or_default())
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct AgentInstall {
    pub argv: Vec<String>,
    pub read: Vec<PathBuf>,
    /// Folders that must be on the program's `PATH`.
    pub path: Vec<PathBuf>,
}

impl AgentInstall {
    pub fn of(host: &Host, worker: &WorkerConfig) -> Option<Self> {
        if worker.kind == WorkerKind::Api {
            return Some(Self::default());
        }
        let argv = resolved(host, worker)?.command;
        if worker.on_runner { Some(Self { argv, ..Self::default() }) } else { Self::of_command(host, argv) }
    }

    pub fn of_command(host: &Host, mut argv: Vec<String>) -> Option<Self> {
        argv[0] = host.find(argv.first()?, &usual_folders(host))?.into_os_string().into_string().ok()?;
        argv.splice(..1, behind_shim(host, argv.first()?.as_ref()).unwrap_or_else(|| argv[..1].into()));
        let program = Path::new(argv.first()?);
        let mut files: Vec<_> =
            argv.iter().map(PathBuf::from).filter(|file| file.is_absolute() && file.is_file()).collect();
        let mut path = Vec::new();
        if let Some(name) = interpreter(program) {
            // Under a version manager, the Node that a package was installed for lies beside its link.
            let beside = Some(program.with_file_name(&name)).filter(|file| file.is_file());
            let found = beside.or_else(|| host.find(&name, &usual_folders(host)));
            let elsewhere = found.as_ref().filter(|&found| host.find(&name, &[]).as_ref() != Some(found));
            path.extend(elsewhere.and_then(|found| found.parent()).map(Path::to_owned));
            files.extend(found);
        }
        let packages: Vec<_> = files.iter().flat_map(|file| packages(file)).collect();
        Some(Self { argv, read: [files, packages].concat(), path })
    }
}

/// What a shim would run. As it does, this prefers an interpreter that lies beside it.
fn behind_shim(host: &Host, program: &Path) -> Option<Vec<String>> {
    let Shim { interpreter: mut argv, file } = Shim::read(program)?;
    if let Some(name) = argv.first_mut() {
        let beside = Some(program.with_file_name(format!("{name}.exe"))).filter(|file| file.is_file());
        *name = beside.or_else(|| host.find(name, &usual_folders(host)))?.to_str()?.into();
    }
    argv.push(file.to_str()?.into());
    Some(argv)
}

/// The program that a script's first line names.
fn interpreter(script: &Path) -> Option<String> {
    let mut line = String::new();
    BufReader::new(File::open(script).ok()?.take(256)).read_line(&mut line).ok()?;
    let mut words = line.strip_prefix("#!")?.split_whitespace();
    let first = words.next()?;
    let name = if first.ends_with("/env") { words.find(|word| !word.starts_with('-'))? } else { first };
    Some(name.to_owned())
}

/// The installed packages that a file belongs to, itself or through a link.
fn packages(file: &Path) -> Vec<PathBuf> {
    let package = |file: PathBuf| {
        // The outermost, since npm puts a package's dependencies beside it.
        let modules = file.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
        let marked = |root: &&Path| PACKAGE_MARKERS.iter().any(|marker| root.join(marker).is_file());
        // Cursor's launcher lies beside its code and a Node of its own.
        let bundle = file
            .parent()
            .filter(|folder| ["index.js", "node"].iter().all(|name| folder.join(name).is_file()));
        modules.or_else(|| file.ancestors().nth(2).filter(marked)).or(bundle).map(Path::to_owned)
    };
    [file.to_owned()].into_iter().chain(dunce::canonicalize(file)).filter_map(package).collect()
}
