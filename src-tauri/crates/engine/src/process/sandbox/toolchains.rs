//! Where compilers, interpreters and their version managers live, beyond what `PATH` leads to.
//!
//! Only folders of installed programs are listed. A tool's settings, sign-in and download cache are not:
//! a process keeps its own in its own home.

use std::fs;
use std::path::{Path, PathBuf};

use nodgate_core::secrets;

use super::Host;

const SYSTEM: &[&str] = if cfg!(target_os = "macos") {
    &[
        "/Applications/Postgres.app",
        "/Applications/Xcode.app",
        "/Library/Apple",
        "/Library/Developer",
        "/Library/Frameworks",
        "/Library/Java",
        "/Library/Preferences",
        "/System/Cryptexes",
        "/System/Library",
        "/System/Volumes/Preboot/Cryptexes",
        "/bin",
        "/etc",
        "/nix/store",
        "/opt",
        "/sbin",
        "/usr",
        "/var/db/dyld",
        "/var/db/timezone",
        "/var/run/resolv.conf",
        "/var/select",
    ]
} else {
    &[
        "/bin",
        "/etc",
        // Often a link into /run.
        "/etc/resolv.conf",
        "/gnu/store",
        "/home/linuxbrew/.linuxbrew",
        "/lib",
        "/lib32",
        "/lib64",
        "/nix/store",
        "/opt",
        "/run/current-system",
        "/sbin",
        "/sys/devices/system/cpu",
        "/usr",
    ]
};

/// Ordinary accounts cannot read most of these anyway; root can.
const SYSTEM_SECRETS: &[&str] = &[
    "/etc/NetworkManager/system-connections",
    "/etc/apt/auth.conf",
    "/etc/apt/auth.conf.d",
    "/etc/environment",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/krb5.keytab",
    "/etc/letsencrypt",
    "/etc/pki/tls/private",
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/ssh",
    "/etc/ssl/private",
    "/etc/wireguard",
];

pub(super) const SYSTEM_SETTINGS: &[&str] = &["/etc/gitconfig", "/etc/npmrc", "/etc/pip.conf"];

/// Version managers that look under the home folder unless a variable says otherwise. A process has another
/// home, so it is given the variable.
const ROOTS: &[(&str, &str)] = &[
    ("ASDF_DATA_DIR", ".asdf"),
    ("GOENV_ROOT", ".goenv"),
    ("JENV_ROOT", ".jenv"),
    ("MISE_DATA_DIR", ".local/share/mise"),
    ("NODENV_ROOT", ".nodenv"),
    ("NVM_DIR", ".nvm"),
    ("PYENV_ROOT", ".pyenv"),
    ("RBENV_ROOT", ".rbenv"),
    ("RUSTUP_HOME", ".rustup"),
    ("VOLTA_HOME", ".volta"),
];

/// Variables that choose among installed versions.
pub(super) const SELECTORS: &[&str] = &[
    "ASDF_DIR",
    "DEVELOPER_DIR",
    "DOTNET_ROOT",
    "GOROOT",
    "GOTOOLCHAIN",
    "JAVA_HOME",
    "NODENV_VERSION",
    "PYENV_VERSION",
    "RBENV_VERSION",
    "RUSTUP_TOOLCHAIN",
];

/// Those of them that name an installation.
const SELECTED_FOLDERS: &[&str] = &["ASDF_DIR", "DOTNET_ROOT", "GOROOT", "JAVA_HOME"];

/// Folders of programs, which a launcher leaves off `PATH`.
const PROGRAMS: &[&str] =
    &[".bun/bin", ".cargo/bin", ".deno/bin", ".local/bin", ".npm-global/bin", ".volta/bin", "go/bin"];

const INSTALLS: &[&str] = &[
    ".local/lib",
    ".local/share/fnm",
    ".local/share/pipx/venvs",
    ".local/share/uv/python",
    ".local/share/uv/tools",
    ".npm-global/lib",
    ".sdkman/candidates",
    "Library/Java/JavaVirtualMachines",
    "Library/Python",
];

pub(super) fn is_system(path: &Path) -> bool {
    SYSTEM.iter().any(|folder| path.starts_with(folder))
}

pub(super) fn reads_variable(name: &str) -> bool {
    SELECTORS.contains(&name) || ROOTS.iter().any(|(root, _)| *root == name)
}

/// The folders whose coming or changing means that a tool was installed.
pub(super) fn watched(host: &Host) -> impl Iterator<Item = PathBuf> {
    programs(host).chain(INSTALLS.iter().filter_map(|folder| host.in_home(folder)))
}

pub(super) fn roots(host: &Host) -> impl Iterator<Item = (&'static str, PathBuf)> {
    ROOTS
        .iter()
        .filter_map(|&(name, usual)| Some((name, host.path_in(name).or_else(|| host.in_home(usual))?)))
        .filter(|(_, folder)| folder.is_dir())
}

pub(super) fn programs(host: &Host) -> impl Iterator<Item = PathBuf> {
    let cargo = host.path_in("CARGO_HOME").map(|folder| folder.join("bin"));
    cargo.into_iter().chain(PROGRAMS.iter().filter_map(|folder| host.in_home(folder)))
}

/// The Xcode whose tools the shims in `/usr/bin` start, whatever it is called.
fn selected_xcode(host: &Host) -> Option<PathBuf> {
    let chosen = host.path_in("DEVELOPER_DIR").unwrap_or_else(|| "/var/db/xcode_select_link".into());
    let developer = dunce::canonicalize(chosen).ok()?;
    developer
        .ancestors()
        .find(|folder| folder.extension().is_some_and(|end| end == "app"))
        .map(Path::to_owned)
}

/// What any job may read, whatever is on `PATH`. Paths that do not exist are included.
pub(super) fn readable(host: &Host) -> impl Iterator<Item = PathBuf> {
    (SYSTEM.iter().map(PathBuf::from))
        .chain(selected_xcode(host))
        .chain(roots(host).map(|(_, folder)| folder))
        .chain(watched(host))
        .chain(SELECTED_FOLDERS.iter().filter_map(|name| host.path_in(name)))
        .chain(host.certificates())
}

/// Credentials that can lie inside the readable folders. `path` is the folders of a process's `PATH`.
pub(super) fn credentials(host: &Host, path: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let cargo = host.path_in("CARGO_HOME").into_iter();
    let cargo = cargo.flat_map(|folder| ["credentials", "credentials.toml"].map(|name| folder.join(name)));

    // These name the machine's package mirrors, which set-up commands need, and sometimes a password.
    let beside_node = path.iter().map(|folder| folder.with_file_name("etc/npmrc"));
    let settings = SYSTEM_SETTINGS.iter().map(PathBuf::from).chain(beside_node);
    let with_password = settings.filter(|file| has_password(file));

    SYSTEM_SECRETS.iter().map(PathBuf::from).chain(cargo).chain(with_password)
}

pub(super) fn has_password(file: &Path) -> bool {
    fs::read_to_string(file).is_ok_and(|text| secrets::redact(&text) != text)
}
