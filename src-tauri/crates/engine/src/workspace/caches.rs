//! What may pass from one job to the next: caches that their own tool keys by content or checks for itself.

use std::path::{Path, PathBuf};

/// In a home folder.
const BUILD_CACHES: [&str; 2] = [".ccache", ".gradle/caches/build-cache-1"];
/// In the home folder's folder of caches.
const NAMED_BUILD_CACHES: [&str; 3] = ["go-build", "ccache", "sccache"];

/// Where package managers keep what they have downloaded, likewise.
const DOWNLOADS: [&str; 13] = [
    ".bun/install/cache",
    ".cache/node/corepack",
    ".cache/uv",
    ".cargo/git",
    ".cargo/registry",
    ".gradle/caches/modules-2",
    ".gradle/wrapper",
    ".local/share/pnpm/store",
    ".npm/_cacache",
    ".nuget/packages",
    ".yarn/berry/cache",
    "Library/pnpm/store",
    "go/pkg/mod",
];
const NAMED_DOWNLOADS: [&str; 6] =
    ["composer/files", "pip/http-v2", "pnpm", "pypoetry/artifacts", "pypoetry/cache", "yarn"];

/// Where other tools keep a great many files that set-up fetched or built.
const ENVIRONMENTS: [&str; 9] = [
    ".cache/Cypress",
    ".cache/ms-playwright",
    ".cache/pre-commit",
    ".cache/puppeteer",
    ".cache/pypoetry/virtualenvs",
    ".gem",
    ".local/share/uv",
    ".local/share/virtualenvs",
    ".m2/repository",
];

const CACHE_FOLDER: &str = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
/// What cargo keeps for each profile. It links the rest again from these.
const CARGO_PARTS: [&str; 4] = [".fingerprint", "build", "deps", "incremental"];

fn in_home(fixed: &[&str], named: &[&str]) -> Vec<String> {
    let named = named.iter().map(|name| format!("{CACHE_FOLDER}/{name}"));
    fixed.iter().map(|&path| path.to_owned()).chain(named).collect()
}

pub fn build_caches() -> Vec<String> {
    in_home(&BUILD_CACHES, &NAMED_BUILD_CACHES)
}

pub fn downloads() -> Vec<String> {
    in_home(&DOWNLOADS, &NAMED_DOWNLOADS)
}

/// The folders of a home that are worth a layer.
pub fn bulk() -> Vec<String> {
    downloads().into_iter().chain(ENVIRONMENTS.map(str::to_owned)).collect()
}

/// Over a first build, a folder has only the files that changed.
pub fn is_cargo_target(folder: &Path) -> bool {
    folder.with_file_name("Cargo.toml").is_file()
        && (folder.join(".rustc_info.json").is_file() || !cargo_profiles(folder).is_empty())
}

fn cargo_profiles(target: &Path) -> Vec<PathBuf> {
    let folders = |folder: &Path| {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.map(|entry| entry.path()).collect::<Vec<_>>()
    };
    // A profile lies one deeper for another machine.
    let mut profiles = folders(target);
    profiles.extend(profiles.clone().iter().flat_map(|folder| folders(folder)));
    profiles.retain(|folder| folder.join(CARGO_PARTS[0]).is_dir());
    profiles
}

/// The parts of cargo's folder that it checks before it uses them.
pub fn cargo_parts(target: &Path) -> Vec<PathBuf> {
    let profiles = cargo_profiles(target);
    let parts = profiles.iter().flat_map(|profile| CARGO_PARTS.map(|part| profile.join(part)));
    parts.chain([".rustc_info.json", "CACHEDIR.TAG"].map(|name| target.join(name))).collect()
}

/// Whether it is a folder of installed packages, which nobody means to commit.
pub fn holds_packages(folder: &Path) -> bool {
    folder.ends_with("node_modules") || folder.ends_with(".pnpm-store") || folder.join("pyvenv.cfg").is_file()
}

/// Whether it is what tools leave behind as they work, which nobody needs to be told is ignored.
pub fn is_litter(path: &Path) -> bool {
    const NAMES: [&str; 8] = [
        "__pycache__",
        ".coverage",
        "coverage",
        ".nyc_output",
        ".eslintcache",
        ".turbo",
        ".gradle",
        ".DS_Store",
    ];
    const EXTENSIONS: [&str; 5] = ["pyc", "tsbuildinfo", "o", "class", "egg-info"];
    NAMES.iter().any(|name| path.ends_with(name))
        || path.extension().is_some_and(|own| EXTENSIONS.iter().any(|extension| own == *extension))
        || holds_packages(path)
        || path.join("CACHEDIR.TAG").is_file()
}
