//! The daemon's environment, and the little of it that a process inherits.
//!
//! Variables pass by name from a short list, so one that holds a key stays out whatever it is called.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{NetworkPolicy, login, toolchains};
use crate::platform;

const INHERITED: &[&str] = &["LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LOGNAME", "TERM", "TZ", "USER"];

const PROXIES: &[&str] = &[
    "ALL_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "all_proxy",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

/// Each names certificates to trust, which the process must also be able to read.
pub(super) const CERTIFICATES: &[&str] = &[
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];

/// What a program needs in order to open a browser, and to keep its files where the person expects them.
const DESKTOP: &[&str] = &[
    "APPDATA",
    "BROWSER",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "HOME",
    "LOCALAPPDATA",
    "SHELL",
    "TEMP",
    "TMP",
    "TMPDIR",
    "USERPROFILE",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
];

pub(crate) struct Host {
    pub home: Option<PathBuf>,
    pub vars: BTreeMap<String, String>,
    login_path: Vec<PathBuf>,
}

impl Host {
    pub fn current() -> Self {
        let own = std::env::vars_os().filter_map(|(name, value)| {
            Some((platform::variable_name(name.to_str()?), value.into_string().ok()?))
        });
        let login = login::profile();
        let vars = login.tool_variables.into_iter().chain(own).collect();
        Self { home: std::env::home_dir(), vars, login_path: login.path }
    }

    /// The absolute path in a variable.
    pub fn path_in(&self, name: &str) -> Option<PathBuf> {
        self.vars.get(name).map(PathBuf::from).filter(|path| path.is_absolute())
    }

    pub fn in_home(&self, relative: &str) -> Option<PathBuf> {
        self.home.as_ref().map(|home| home.join(relative))
    }

    /// [`Self::in_home`], unless a variable has moved `.config`.
    pub(super) fn in_usual_place(&self, relative: &str) -> Option<PathBuf> {
        let moved = self.path_in("XDG_CONFIG_HOME").zip(relative.strip_prefix(".config/"));
        moved.map(|(settings, rest)| settings.join(rest)).or_else(|| self.in_home(relative))
    }

    /// The folders of a process's `PATH`. Version managers put links there, from folders that the process cannot see.
    pub(super) fn job_path(&self) -> Vec<PathBuf> {
        let listed = self.search_path().into_iter().chain(toolchains::programs(self));
        without_repeats(listed.filter_map(|folder| dunce::canonicalize(folder).ok()))
    }

    /// The folders that only our own `PATH` has, such as an activated environment's, and then those of the
    /// login shell. Relative ones would be the workspace's to fill, and are dropped.
    pub fn search_path(&self) -> Vec<PathBuf> {
        let own = self.vars.get("PATH").into_iter().flat_map(std::env::split_paths);
        let listed = own.filter(|folder| !self.login_path.contains(folder)).chain(self.login_path.clone());
        listed.filter(|folder| folder.is_absolute()).chain(platform::system_path()).collect()
    }

    /// A program of the person's, with our whole environment and the login shell's `PATH`.
    pub fn command(&self, program: &str) -> Command {
        // Given a bare name and a new `PATH`, the standard library forks the whole daemon to search it.
        let mut command = Command::new(self.find(program, &[]).unwrap_or_else(|| program.into()));
        command.envs(std::env::join_paths(self.search_path()).map(|path| ("PATH", path)));
        command
    }

    /// Our whole environment, with the login shell's `PATH`.
    pub fn usual_variables(&self) -> BTreeMap<String, String> {
        let path = std::env::join_paths(self.search_path()).map(|path| ("PATH".into(), text(path.as_ref())));
        self.vars.clone().into_iter().chain(path).collect()
    }

    /// A program that may open a browser, and gets no key from our environment.
    pub fn on_desktop(&self, argv: &[String], search_first: &[PathBuf]) -> Command {
        let desktop =
            self.vars.iter().filter(|(name, _)| DESKTOP.contains(&name.as_str()) || name.starts_with("XDG_"));
        let mut command = platform::command(argv[0].as_ref(), &argv[1..]);
        command
            .env_clear()
            .envs(self.scrubbed(search_first, &self.job_path(), NetworkPolicy::Open))
            .envs(desktop);
        command
    }

    /// A program as a process would find it.
    pub fn find_tool(&self, program: &str) -> Option<PathBuf> {
        self.find(program, &Vec::from_iter(toolchains::programs(self)))
    }

    /// A program by name or absolute path, from `PATH` or else from `elsewhere`.
    pub fn find(&self, program: &str, elsewhere: &[PathBuf]) -> Option<PathBuf> {
        // On Windows `/opt` is not absolute, but a folder that any account may create.
        let elsewhere = elsewhere.iter().filter(|folder| folder.is_absolute()).cloned();
        let folders = std::env::join_paths(self.search_path().into_iter().chain(elsewhere)).ok()?;
        which::which_in(program, Some(folders), "/").ok()
    }

    pub(super) fn certificates(&self) -> impl Iterator<Item = PathBuf> {
        CERTIFICATES.iter().filter_map(|name| self.path_in(name))
    }

    /// `job_path` is what [`Self::job_path`] gave.
    pub(super) fn scrubbed(
        &self,
        search_first: &[PathBuf],
        job_path: &[PathBuf],
        network: NetworkPolicy,
    ) -> BTreeMap<String, String> {
        let proxies = if network == NetworkPolicy::Open { PROXIES } else { &[] };
        let mut env: BTreeMap<_, _> =
            [INHERITED, platform::SYSTEM_VARIABLES, CERTIFICATES, proxies, toolchains::SELECTORS]
                .concat()
                .into_iter()
                .filter_map(|name| Some((name.to_owned(), self.vars.get(name)?.clone())))
                .collect();
        env.extend(toolchains::roots(self).map(|(name, folder)| (name.to_owned(), text(&folder))));

        let first = search_first.iter().filter_map(|folder| dunce::canonicalize(folder).ok());
        let mut folders = without_repeats(first.chain(job_path.iter().cloned()));
        folders.retain(|folder| std::env::join_paths([folder]).is_ok());
        let path = std::env::join_paths(folders).unwrap_or_default();
        env.insert("PATH".into(), text(path.as_ref()));
        // Else Windows takes a program from the working folder, which an agent fills, before those on PATH.
        env.extend(cfg!(windows).then(|| ("NoDefaultCurrentDirectoryInExePath".into(), "1".into())));
        env
    }
}

fn without_repeats(folders: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = BTreeSet::new();
    folders.filter(|folder| seen.insert(folder.clone())).collect()
}

pub(super) fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

#[cfg(test)]
impl Host {
    pub fn at(home: &Path, vars: &[(&str, &str)]) -> Self {
        let vars = vars.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        Self { home: Some(home.into()), vars, login_path: Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listed_variables_are_inherited() {
        let home = tempfile::tempdir().unwrap();
        let vars =
            [("LANG", "fr_FR.UTF-8"), ("ANTHROPIC_API_KEY", "k"), ("HARMLESS", "k"), ("HTTPS_PROXY", "p")];
        let host = Host::at(home.path(), &vars);
        let names = |network| {
            let names = host.scrubbed(&[], &[], network).into_keys();
            names.filter(|name| name != "NoDefaultCurrentDirectoryInExePath").collect::<Vec<_>>()
        };
        assert_eq!(names(NetworkPolicy::Loopback), ["LANG", "PATH"]);
        assert_eq!(names(NetworkPolicy::Open), ["HTTPS_PROXY", "LANG", "PATH"]);
    }

    #[test]
    fn the_workspace_cannot_supply_programs_through_a_relative_path_entry() {
        let scratch = tempfile::tempdir().unwrap();
        let real = dunce::canonicalize(scratch.path()).unwrap();
        let path = std::env::join_paths([".", "src", "", &text(&real)]).unwrap();
        let host = Host::at(&real, &[("PATH", path.to_str().unwrap())]);
        assert_eq!(
            std::env::split_paths(&host.scrubbed(&[], &host.job_path(), NetworkPolicy::Loopback)["PATH"])
                .next(),
            Some(real)
        );
    }
}
