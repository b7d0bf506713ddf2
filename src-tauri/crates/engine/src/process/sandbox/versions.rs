//! What tools look for in the home folder in order to run at all: the person's choice of versions, and the
//! packages that they installed for their account. A process has another home, so it is pointed at these.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use toml_edit::DocumentMut;

use super::environment::text;
use super::{Host, toolchains};

const TOOL_VERSIONS: &str = ".tool-versions";
const MISE_SETTINGS: &str = ".config/mise/config.toml";

/// Where a version manager notes its choice, below its own folder.
const CHOICES: &[(&str, &str)] = &[
    ("PYENV_ROOT", "version"),
    ("RBENV_ROOT", "version"),
    ("RUSTUP_HOME", "settings.toml"),
    ("RUSTUP_HOME", "toolchains"),
    ("VOLTA_HOME", "tools/user/platform.json"),
];

#[derive(Default)]
pub(super) struct Choices {
    pub variables: BTreeMap<String, String>,
    /// By their place in a process's home.
    pub files: BTreeMap<PathBuf, String>,
}

/// The files that choose among installed versions.
pub(super) fn sources(host: &Host) -> Vec<PathBuf> {
    let in_roots = toolchains::roots(host).flat_map(|(name, root)| {
        CHOICES.iter().filter(move |(manager, _)| *manager == name).map(move |(_, file)| root.join(file))
    });
    in_roots.chain(host.in_home(TOOL_VERSIONS)).chain(mise_settings(host)).collect()
}

/// `installs` are the paths that a process is shown.
pub(super) fn choices(host: &Host, installs: &BTreeSet<PathBuf>) -> Choices {
    let mut choices = Choices::default();
    let read = |file: Option<PathBuf>| fs::read_to_string(file?).ok();
    choices.files.extend(read(host.in_home(TOOL_VERSIONS)).map(|versions| (TOOL_VERSIONS.into(), versions)));
    let mise_tools = read(mise_settings(host)).and_then(|settings| tools_alone(&settings));
    choices.files.extend(mise_tools.map(|tools| (MISE_SETTINGS.into(), tools)));
    choices.files.extend(python_user_sites(host));

    let gem_folders: Vec<_> =
        installs.iter().filter(|folder| folder.join("specifications").is_dir()).collect();
    if !gem_folders.is_empty() {
        // The empty entry at the end stands for RubyGems's usual folders.
        let listed: String = gem_folders.into_iter().map(|folder| text(folder) + ":").collect();
        choices.variables.insert("GEM_PATH".into(), listed);
    }
    choices
}

fn mise_settings(host: &Host) -> Option<PathBuf> {
    (host.path_in("MISE_GLOBAL_CONFIG_FILE"))
        .or_else(|| Some(host.path_in("MISE_CONFIG_DIR")?.join("config.toml")))
        .or_else(|| host.in_usual_place(MISE_SETTINGS))
}

/// mise's settings can also set variables, and those are often keys.
fn tools_alone(settings: &str) -> Option<String> {
    let mut document: DocumentMut = settings.parse().ok()?;
    document.retain(|name, _| matches!(name, "tools" | "alias" | "tool_alias"));
    Some(super::registries::without_comments(&document))
}

/// A `.pth` file for each folder that `pip install --user` has filled. Moving `PYTHONUSERBASE` there instead
/// would leave set-up's own `pip install` nowhere to write.
fn python_user_sites(host: &Host) -> Vec<(PathBuf, String)> {
    let Some(home) = &host.home else { return Vec::new() };
    let subfolders = |folder: &str| fs::read_dir(home.join(folder)).into_iter().flatten().flatten();
    let projects = (subfolders(".local/lib").map(|version| version.path().join("site-packages")))
        .chain(subfolders("Library/Python").map(|version| version.path().join("lib/python/site-packages")));
    let pointer = |project: &Path| {
        let place = project.strip_prefix(home).ok()?.join("nodgate-user-site.pth");
        // Python reads these files in the locale's encoding, so the path is written in ASCII.
        let bytes = project.as_os_str().as_encoded_bytes().escape_ascii();
        Some((place, format!("import os, site; site.addsitedir(os.fsdecode(b'{bytes}'))\n")))
    };
    projects.filter(|project| project.is_dir()).filter_map(|project| pointer(&project)).collect()
}
