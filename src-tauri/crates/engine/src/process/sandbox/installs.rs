//! What the programs on the person's `PATH` need in order to run, wherever their installers put them.
//!
//! The search goes from each folder on `PATH` to the targets of its links and the interpreters of its scripts,
//! and from each of those to the installation around it. A folder that people keep other things in is never
//! shown: only the programs in it are, one by one.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use nodgate_core::secrets;

use super::{Host, toolchains};

/// Names that say that a folder holds programs, and that the folder above it may be an installation.
const PROGRAM_FOLDERS: &[&str] = &[".bin", "bin", "condabin", "libexec", "sbin", "shims"];

/// Any of these marks a folder as one tool's installation, to be shown whole.
const INSTALLATION_MARKS: &[&str] = &[
    "Cellar",
    "composer/installed.json",
    "conda-meta",
    "host/fxr",
    "lib/modules",
    "pkg/tool",
    "pyvenv.cfg",
    "specifications",
];

/// What is shown of any other folder that has a `bin`.
const PREFIX_PARTS: &[&str] = &[
    ".tools",
    "bin",
    "boot",
    "conf/logging",
    "global",
    "include",
    "jre",
    "lib",
    "lib64",
    "libexec",
    "share",
    "version",
    "versions",
];

/// Folders in the home that hold a bit of everything.
const GENERAL_IN_HOME: &[&str] = &[
    ".aws",
    ".cache",
    ".config",
    ".gnupg",
    ".local",
    ".local/share",
    ".local/state",
    ".ssh",
    "Desktop",
    "Documents",
    "Downloads",
    "Library",
    "Library/Application Support",
];

/// Variables that move such folders.
const GENERAL_VARIABLES: &[&str] =
    &["TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME"];

/// The system's own programs lead nowhere that is not shown already, and there are thousands of them.
const SYSTEM_PROGRAMS: &[&str] = &["/bin", "/sbin", "/usr/bin", "/usr/sbin"];

/// How ELF and Mach-O programs and scripts begin.
const PROGRAM_SIGNATURES: &[&[u8]] = &[b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];

/// Enough for the first line of a script, and for all of a short wrapper.
const HEAD_BYTES: u64 = 1024;

/// Tells the folders that hold a bit of everything, and are therefore never shown.
pub(super) struct GeneralFolders {
    home: Option<PathBuf>,
    named: Vec<PathBuf>,
}

impl GeneralFolders {
    pub fn of(host: &Host) -> Self {
        let named = (GENERAL_IN_HOME.iter().filter_map(|folder| host.in_home(folder)))
            .chain(GENERAL_VARIABLES.iter().filter_map(|name| host.path_in(name)))
            .chain(["/tmp", "/var/lib", "/var/run", "/var/tmp"].map(PathBuf::from));
        Self {
            home: host.home.as_ref().and_then(|home| dunce::canonicalize(home).ok()),
            named: named.filter_map(|folder| dunce::canonicalize(folder).ok()).collect(),
        }
    }

    /// `folder` has no link in it.
    pub fn contains(&self, folder: &Path) -> bool {
        let at_the_top = folder.parent().is_none_or(|parent| parent.parent().is_none());
        at_the_top || self.home.iter().chain(&self.named).any(|general| general.starts_with(folder))
    }

    /// Whether it may hold the person's own files: a repository, or a folder at the top of their home or
    /// their settings, whatever their language calls it.
    fn may_be_personal(&self, folder: &Path) -> bool {
        let at_the_top_of = |home: &PathBuf| {
            folder.parent().is_some_and(|parent| parent == home || parent == home.join(".config"))
        };
        self.contains(folder) || self.home.iter().any(at_the_top_of) || folder.join(".git").exists()
    }

    /// Whether it lies where installers write, and not among the person's documents.
    fn is_installers_place(&self, folder: &Path) -> bool {
        let below_home = self.home.as_ref().and_then(|home| folder.strip_prefix(home).ok());
        let top = below_home.and_then(|relative| relative.iter().next()?.to_str());
        top.is_some_and(|top| top.starts_with('.') || top == "Library" || top == "Applications")
    }
}

#[derive(Default)]
pub(super) struct ToolInstalls {
    /// Files and folders to show, as they were reached.
    pub shown: BTreeSet<PathBuf>,
    /// Files of keys at the top of those folders.
    pub credentials: BTreeSet<PathBuf>,
}

pub(super) fn discover(host: &Host, path: &[PathBuf]) -> ToolInstalls {
    let mut search = Search {
        general: GeneralFolders::of(host),
        visited: BTreeSet::new(),
        found: ToolInstalls::default(),
    };
    for folder in path.iter().filter(|folder| !is_foreign(folder)) {
        search.visit_path_folder(folder);
    }
    search.found
}

struct Search {
    general: GeneralFolders,
    visited: BTreeSet<PathBuf>,
    found: ToolInstalls,
}

impl Search {
    fn visit_path_folder(&mut self, folder: &Path) {
        let is_shown = toolchains::is_system(folder) || self.show_surroundings(folder, true);
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let program = entry.path();
            let Some(head) = head_of_program(&program) else { continue };
            // Showing the link also shows what it leads to.
            if !is_shown || program.is_symlink() {
                self.show_program(&program);
            } else {
                self.follow_script(&head);
            }
        }
    }

    fn show_program(&mut self, program: &Path) {
        if !self.visited.insert(program.into()) {
            return;
        }
        let Some(head) = head_of_program(program) else { return };
        let Ok(real) = dunce::canonicalize(program) else { return };
        self.found.shown.insert(program.into());
        // A virtual environment's interpreter is a link out of it, and needs the folders at both ends.
        let beside_link = program.parent().and_then(|folder| dunce::canonicalize(folder).ok());
        let beside_link = beside_link.filter(|folder| folder.with_file_name("pyvenv.cfg").exists());
        for folder in beside_link.as_deref().into_iter().chain(real.parent()) {
            if !toolchains::is_system(folder) && self.visited.insert(folder.into()) {
                self.show_surroundings(folder, false);
            }
        }
        self.follow_script(&head);
    }

    fn follow_script(&mut self, head: &[u8]) {
        for program in started_by(&String::from_utf8_lossy(head)) {
            self.show_program(&program);
        }
    }

    /// Shows what the programs in `folder` may need around them. Returns whether that includes the folder.
    fn show_surroundings(&mut self, folder: &Path, is_on_path: bool) -> bool {
        // A package's dependencies lie beside it, and pnpm's further up.
        if let Some(packages) = folder.ancestors().filter(|above| above.ends_with("node_modules")).last() {
            return self.show_folder(packages);
        }
        if is_installation(folder) {
            return self.show_folder(folder);
        }
        if !PROGRAM_FOLDERS.iter().any(|name| folder.ends_with(name)) {
            let is_for_tools = is_on_path || self.general.is_installers_place(folder);
            return is_for_tools && !self.general.may_be_personal(folder) && self.show_folder(folder);
        }
        if let Some(prefix) = folder.parent().filter(|prefix| !self.general.contains(prefix)) {
            if is_installation(prefix) {
                return self.show_folder(prefix);
            }
            for part in PREFIX_PARTS {
                self.show_folder(&prefix.join(part));
            }
        }
        self.show_folder(folder)
    }

    /// Returns false if it is missing or must not be shown.
    fn show_folder(&mut self, folder: &Path) -> bool {
        if !dunce::canonicalize(folder).is_ok_and(|real| !self.general.contains(&real)) {
            return false;
        }
        if self.found.shown.insert(folder.into()) {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
            self.found.credentials.extend(entries.filter(|file| holds_credentials(file)));
        }
        true
    }
}

fn is_installation(folder: &Path) -> bool {
    INSTALLATION_MARKS.iter().any(|mark| folder.join(mark).exists())
}

/// The system's own folders, and Windows's as WSL mounts them, whose programs cannot run in a sandbox.
fn is_foreign(folder: &Path) -> bool {
    let drive = folder.strip_prefix("/mnt").ok().and_then(|rest| rest.iter().next());
    drive.is_some_and(|name| name.len() == 1)
        || SYSTEM_PROGRAMS.iter().any(|system| folder == Path::new(system))
}

fn holds_credentials(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    match &*name {
        // Go's defaults, and certificates to trust.
        "go.env" | "cacert.pem" | "cert.pem" => false,
        // The second is .NET's store of private keys.
        "auth.json" | "corefx" | "credentials.toml" => true,
        ".condarc" | ".npmrc" | "pip.conf" => toolchains::has_password(file),
        _ => secrets::secret_file(&name).is_some() && head_of_program(file).is_none(),
    }
}

/// The start of the file, if it is a program. Some file systems call every file executable.
fn head_of_program(file: &Path) -> Option<Vec<u8>> {
    let metadata = fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
    #[cfg(unix)]
    if std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o111 == 0 {
        return None;
    }
    let mut head = Vec::new();
    File::open(file).ok()?.take(HEAD_BYTES.min(metadata.len())).read_to_end(&mut head).ok()?;
    PROGRAM_SIGNATURES.iter().any(|signature| head.starts_with(signature)).then_some(head)
}

/// The programs that a script names by their whole path: its interpreter, and what a wrapper hands over to.
fn started_by(script: &str) -> Vec<PathBuf> {
    let Some(script) = script.strip_prefix("#!") else { return Vec::new() };
    let mut lines = script.lines().map(str::trim);
    let interpreter = lines.next().and_then(|line| line.split_whitespace().next()).map(PathBuf::from);
    // pip writes the second form where the interpreter's path is long or has a space in it.
    let handovers = lines.filter_map(|line| line.strip_prefix("exec ").or(line.strip_prefix("'''exec' ")));
    let named = handovers.filter_map(shlex::split).flatten().map(PathBuf::from);
    interpreter.into_iter().chain(named).filter(|program| program.is_absolute()).collect()
}
