//! The package managers, and how each installs and runs.

use super::scripts::Package;
use super::workspace;
use crate::detect::files::Folder;
use crate::detect::shell::{self, Call};

const NPM_LOCKS: [&str; 2] = ["package-lock.json", "npm-shrinkwrap.json"];
const BUN_LOCKS: [&str; 2] = ["bun.lock", "bun.lockb"];

#[derive(Clone, Copy, PartialEq)]
pub enum Manager {
    Npm,
    Pnpm,
    YarnClassic,
    YarnBerry,
    Bun,
}

pub fn has_lock_file(folder: &Folder) -> bool {
    folder.has_any(&NPM_LOCKS)
        || folder.has_any(&BUN_LOCKS)
        || folder.has_any(&["pnpm-lock.yaml", "yarn.lock"])
}

impl Manager {
    /// The one that the package names, or else the one whose files it has, or else its workspace's.
    pub fn of(package: &Package) -> Self {
        let folder = &package.folder;
        match package.manifest["packageManager"].as_str().and_then(|named| named.split_once('@')) {
            Some(("npm", _)) => Self::Npm,
            Some(("pnpm", _)) => Self::Pnpm,
            Some(("bun", _)) => Self::Bun,
            Some(("yarn", version)) if version.starts_with("1.") => Self::YarnClassic,
            Some(("yarn", _)) => Self::YarnBerry,
            _ if folder.has_any(&["pnpm-lock.yaml", "pnpm-workspace.yaml"]) => Self::Pnpm,
            _ if folder.has(".yarnrc.yml") => Self::YarnBerry,
            _ if folder.has("yarn.lock") => Self::YarnClassic,
            _ if folder.has_any(&BUN_LOCKS) => Self::Bun,
            _ if folder.has_any(&NPM_LOCKS) => Self::Npm,
            _ => workspace::root_above(folder).map_or(Self::Npm, |root| Self::of(&root)),
        }
    }

    fn program(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pnpm => "pnpm",
            Self::YarnClassic | Self::YarnBerry => "yarn",
            Self::Bun => "bun",
        }
    }

    /// It leaves the lock file as it is, and makes none where the project keeps none.
    pub fn install(self, package: &Package, in_ci: &[&Call]) -> Option<String> {
        let folder = &package.folder;
        let has_dependencies =
            ["dependencies", "devDependencies"].iter().any(|key| !package.manifest[key].is_null());
        if self == Self::Npm && !has_dependencies && !workspace::is_root(package) && !has_lock_file(folder) {
            return None;
        }
        // `npm ci` refuses a lock file that is behind, which a project whose CI does not use it may have.
        let ci_runs = |words: [&str; 2]| in_ci.iter().any(|call| call.words == words);
        let is_lenient = (ci_runs(["npm", "install"]) || ci_runs(["npm", "i"])) && !ci_runs(["npm", "ci"]);
        let arguments = match self {
            Self::Npm if !folder.has_any(&NPM_LOCKS) => "install --no-package-lock",
            Self::Npm if is_lenient => "install --no-save",
            Self::Npm => "ci",
            Self::Pnpm if folder.has("pnpm-lock.yaml") => "install --frozen-lockfile",
            Self::YarnClassic if folder.has("yarn.lock") => "install --frozen-lockfile",
            Self::Pnpm | Self::YarnClassic => "install --no-lockfile",
            Self::YarnBerry if folder.has("yarn.lock") => "install --immutable",
            Self::YarnBerry => "install",
            Self::Bun if folder.has_any(&BUN_LOCKS) => "install --frozen-lockfile",
            Self::Bun => "install --no-save",
        };
        let ignores_peers = self == Self::Npm && in_ci.iter().any(|call| call.has("--legacy-peer-deps"));
        Some(format!(
            "{} {arguments}{}",
            self.program(),
            if ignores_peers { " --legacy-peer-deps" } else { "" }
        ))
    }

    pub fn run(self, script: &str, arguments: &str) -> String {
        // `bun test` would run Bun's own runner instead of the script.
        let is_short = matches!(script, "test" | "start") && self != Self::Bun;
        let command =
            format!("{} {}{}", self.program(), if is_short { "" } else { "run " }, shell::quote(script));
        match self {
            _ if arguments.is_empty() => command,
            Self::Npm => format!("{command} -- {arguments}"),
            _ => format!("{command} {arguments}"),
        }
    }

    /// Runs `script` in each member that has it. Yarn 1 fails on a member that does not.
    pub fn run_in_members(self, script: &str) -> Option<String> {
        match self {
            Self::Npm => Some(format!("npm run {script} --workspaces --if-present")),
            Self::Pnpm => Some(format!("pnpm --recursive run {script}")),
            Self::Bun => Some(format!("bun run --filter '*' {script}")),
            // The flags of `yarn workspaces foreach` differ between releases, and in some it is a plugin.
            Self::YarnClassic | Self::YarnBerry => None,
        }
    }

    /// Runs a program that is installed in the package.
    pub fn exec(self, command: &str) -> String {
        match self {
            Self::Npm => format!("npx --no-install {command}"),
            Self::Pnpm => format!("pnpm exec {command}"),
            Self::YarnClassic | Self::YarnBerry | Self::Bun => format!("{} run {command}", self.program()),
        }
    }
}
