//! The person's settings for package registries.
//!
//! A process gets copies that hold only what is listed as being about registries, so a setting that is unknown
//! here stays behind. Every credential passes through a [`Gate`], which lets it by only if its registry is ticked.

mod gate;
mod hosts;
mod lines;
mod stand_ins;
mod tables;
#[cfg(test)]
mod tests;
mod variables;
mod xml;
mod yaml;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use gate::Gate;

use super::Host;
use super::survey::HostSurvey;
pub(super) use hosts::PackageSources;
pub use hosts::hosts_of;
pub(super) use tables::without_comments;
pub(super) use variables::is_wanted as reads_variable;

/// A shorter value would be found by chance in files that do not hold it.
const SHORTEST_TOKEN: usize = 8;

/// Makes a process's copy of a file. `None` if the file cannot be understood, and is then left out.
type RegistryFilter = fn(&str, &mut Gate) -> Option<String>;

struct RegistrySource {
    /// Relative to a home.
    place: &'static str,
    /// A variable that moves it, and the way from that variable's path to the file.
    moved_by: Option<(&'static str, &'static str)>,
    filter: RegistryFilter,
}

const fn fixed(place: &'static str, filter: RegistryFilter) -> RegistrySource {
    RegistrySource { place, moved_by: None, filter }
}

const fn movable(
    place: &'static str,
    variable: &'static str,
    file: &'static str,
    filter: RegistryFilter,
) -> RegistrySource {
    RegistrySource { place, moved_by: Some((variable, file)), filter }
}

macro_rules! by_system {
    ($linux:literal, $macos:literal, $windows:literal) => {
        if cfg!(target_os = "macos") {
            $macos
        } else if cfg!(windows) {
            $windows
        } else {
            $linux
        }
    };
}

const SOURCES: &[RegistrySource] = &[
    movable(".npmrc", "NPM_CONFIG_USERCONFIG", "", lines::npm),
    fixed(
        by_system!(".config/pnpm/rc", "Library/Preferences/pnpm/rc", "AppData/Local/pnpm/config/rc"),
        lines::npm,
    ),
    fixed(".yarnrc", lines::yarn_classic),
    fixed(".yarnrc.yml", yaml::yarn),
    fixed(".bunfig.toml", tables::bun),
    fixed(".pip/pip.conf", lines::pip),
    movable(
        by_system!(".config/pip/pip.conf", ".config/pip/pip.conf", "AppData/Roaming/pip/pip.ini"),
        "PIP_CONFIG_FILE",
        "",
        lines::pip,
    ),
    #[cfg(target_os = "macos")]
    fixed("Library/Application Support/pip/pip.conf", lines::pip),
    movable(
        by_system!(".config/uv/uv.toml", ".config/uv/uv.toml", "AppData/Roaming/uv/uv.toml"),
        "UV_CONFIG_FILE",
        "",
        tables::uv,
    ),
    movable(
        by_system!(
            ".config/pypoetry/config.toml",
            "Library/Application Support/pypoetry/config.toml",
            "AppData/Roaming/pypoetry/config.toml"
        ),
        "POETRY_CONFIG_DIR",
        "config.toml",
        tables::poetry,
    ),
    movable(
        by_system!(
            ".config/pypoetry/auth.toml",
            "Library/Application Support/pypoetry/auth.toml",
            "AppData/Roaming/pypoetry/auth.toml"
        ),
        "POETRY_CONFIG_DIR",
        "auth.toml",
        tables::poetry,
    ),
    fixed(".condarc", yaml::conda),
    movable(".cargo/config", "CARGO_HOME", "config", tables::cargo),
    movable(".cargo/config.toml", "CARGO_HOME", "config.toml", tables::cargo),
    movable(".cargo/credentials.toml", "CARGO_HOME", "credentials.toml", tables::cargo),
    movable(
        by_system!(".config/go/env", "Library/Application Support/go/env", "AppData/Roaming/go/env"),
        "GOENV",
        "",
        lines::go,
    ),
    fixed(".m2/settings.xml", xml::maven),
    movable(".gradle/gradle.properties", "GRADLE_USER_HOME", "gradle.properties", lines::gradle),
    movable(".gradle/init.gradle", "GRADLE_USER_HOME", "init.gradle", lines::gradle_script),
    movable(".gradle/init.gradle.kts", "GRADLE_USER_HOME", "init.gradle.kts", lines::gradle_script),
    movable(".bundle/config", "BUNDLE_USER_CONFIG", "", yaml::bundler),
    fixed(".gemrc", yaml::rubygems),
    movable(".composer/config.json", "COMPOSER_HOME", "config.json", tables::composer),
    movable(".composer/auth.json", "COMPOSER_HOME", "auth.json", tables::composer_sign_ins),
    fixed(".config/composer/config.json", tables::composer),
    fixed(".config/composer/auth.json", tables::composer_sign_ins),
    fixed(
        by_system!(
            ".nuget/NuGet/NuGet.Config",
            ".nuget/NuGet/NuGet.Config",
            "AppData/Roaming/NuGet/NuGet.Config"
        ),
        xml::nuget,
    ),
    // Last, since only the hosts that other settings name are taken from it.
    movable(".netrc", "NETRC", "", lines::netrc),
];

impl RegistrySource {
    fn file(&self, host: &Host) -> Option<PathBuf> {
        let moved = self.moved_by.and_then(|(variable, file)| {
            let path = host.path_in(variable)?;
            Some(if file.is_empty() { path } else { path.join(file) })
        });
        moved.or_else(|| host.in_usual_place(self.place))
    }
}

/// Not `Debug`, since it holds tokens.
pub(super) struct RegistrySettings {
    pub variables: BTreeMap<String, String>,
    /// By their place in a process's home.
    pub files: BTreeMap<PathBuf, String>,
    /// The folders of packages and the certificates that they name.
    pub local_paths: BTreeSet<PathBuf>,
    /// Every registry's secret values, whether or not the files and variables hold them.
    tokens: BTreeMap<String, BTreeSet<String>>,
    /// Maven's own proxy, which its copy leaves out.
    maven_proxy: Option<String>,
}

impl RegistrySettings {
    /// With the credentials of the `ticked` registries alone.
    pub fn read(host: &Host, ticked: &[String]) -> Self {
        let mut gate = Gate::new(host, ticked);
        let variables = variables::filter(&mut gate);
        let mut files = BTreeMap::new();
        for source in SOURCES {
            let theirs = source.file(host).and_then(|file| fs::read_to_string(file).ok());
            let copy =
                theirs.and_then(|text| (source.filter)(text.trim_start_matches('\u{feff}'), &mut gate));
            files.extend(copy.filter(|copy| !copy.trim().is_empty()).map(|copy| (source.place.into(), copy)));
        }
        Self {
            variables,
            files,
            local_paths: gate.local_paths,
            tokens: gate.tokens,
            maven_proxy: gate.maven_proxy,
        }
    }
}

/// The person's files that settings are read from, whether or not they exist.
pub(super) fn sources(host: &Host) -> impl Iterator<Item = PathBuf> {
    SOURCES.iter().filter_map(|source| source.file(host))
}

/// Whether it is a variable that says where a tool keeps its settings.
pub(super) fn is_moved_by(variable: &str) -> bool {
    SOURCES.iter().filter_map(|source| source.moved_by).any(|(name, _)| name == variable)
}

/// The registries for which the person's settings hold a token or a password.
pub fn with_tokens() -> Vec<String> {
    HostSurvey::current(&Host::current()).registries.tokens.keys().cloned().collect()
}

/// The secret values of all those registries, to search what set-up left for.
pub fn token_values() -> Vec<String> {
    let mut values = values_of(&with_tokens());
    values.retain(|value| value.len() >= SHORTEST_TOKEN);
    values
}

pub(crate) fn values_of(registries: &[String]) -> Vec<String> {
    if registries.is_empty() {
        return Vec::new();
    }
    let survey = HostSurvey::current(&Host::current());
    registries.iter().filter_map(|name| survey.registries.tokens.get(name)).flatten().cloned().collect()
}

/// Puts the settings files without tokens back in the home of a process that had tokens. It follows no link.
pub fn remove_tokens(home: &Path) -> io::Result<()> {
    HostSurvey::current(&Host::current()).files.place(home)
}
