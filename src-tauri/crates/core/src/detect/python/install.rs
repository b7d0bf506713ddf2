//! How a Python project's environment is made: with uv, Poetry, PDM or Pipenv, or else with pip in a `.venv`.

use super::declared::Declared;
use crate::detect::PYTHON;
use crate::detect::files::{Folder, members, strings};
use crate::detect::shell::{self, Call};
use crate::detect::workflows::mentions;

const VENV: &str = if cfg!(windows) { ".venv/Scripts" } else { ".venv/bin" };

pub struct Installation {
    pub commands: Vec<String>,
    /// Starts the environment's Python, without the network.
    pub python: String,
    /// The requirements that the commands install.
    installed: String,
}

impl Installation {
    /// `wanted` are packages that the tests need, whether or not the project declares them.
    pub fn plan(folder: &Folder, declared: &Declared, in_ci: &[&Call], wanted: &[String]) -> Self {
        let tools = &declared.pyproject["tool"];
        let (mut installation, add) = if folder.has("uv.lock") || !tools["uv"]["workspace"].is_null() {
            (uv(declared), "uv pip install")
        } else if folder.has("poetry.lock") || !tools["poetry"].is_null() {
            (poetry(declared), "poetry run pip install")
        } else if folder.has("pdm.lock") {
            (
                with_lock(folder, "pdm", "install --frozen-lockfile", "pdm.lock"),
                "pdm run python -m ensurepip && pdm run python -m pip install",
            )
        } else if folder.has("Pipfile") {
            let arguments =
                if folder.has("Pipfile.lock") { "sync --dev" } else { "install --dev --skip-lock" };
            (with_lock(folder, "pipenv", arguments, "Pipfile"), "pipenv run pip install")
        } else {
            return pip(folder, declared, in_ci, wanted);
        };
        let lacking = installation.lacking(wanted);
        if !lacking.is_empty() {
            installation.commands.push(format!("{add} {}", shell::quote_all(lacking)));
        }
        installation
    }

    pub fn has(&self, package: &str) -> bool {
        let installed = self.installed.to_lowercase();
        // pytest's plugins bring it with them.
        mentions(&installed, package) || package == "pytest" && installed.contains("pytest-")
    }

    fn lacking<'a>(&self, wanted: &'a [String]) -> Vec<&'a str> {
        wanted.iter().map(String::as_str).filter(|package| !self.has(package)).collect()
    }
}

fn options<S: AsRef<str>>(option: &str, values: impl IntoIterator<Item = S>) -> String {
    values.into_iter().map(|value| format!(" {option} {}", shell::quote(value.as_ref()))).collect()
}

fn uv(declared: &Declared) -> Installation {
    let settings = &declared.pyproject["tool"]["uv"];
    let by_default = match strings(&settings["default-groups"])[..] {
        [] if settings["default-groups"].is_null() => vec!["dev"],
        ["all"] => members(&declared.pyproject["dependency-groups"]).map(|(name, _)| name).collect(),
        ref named => named.to_vec(),
    };
    let others: Vec<_> =
        declared.groups.iter().map(String::as_str).filter(|name| !by_default.contains(name)).collect();
    let packages = if settings["workspace"].is_null() { "" } else { " --all-packages" };
    let mut installed = declared.dependencies();
    installed.extend(by_default.iter().chain(&others).flat_map(|name| declared.group(name)));
    installed.extend(strings(&settings["dev-dependencies"]));
    Installation {
        commands: vec![format!(
            "uv sync{packages}{}{}",
            options("--extra", &declared.extras),
            options("--group", others)
        )],
        python: "uv run --no-sync python".to_owned(),
        installed: installed.join("\n"),
    }
}

fn poetry(declared: &Declared) -> Installation {
    let settings = &declared.pyproject["tool"]["poetry"];
    let is_optional = |name: &str| settings["group"][name]["optional"] == true;
    let asked_for = declared.groups.iter().filter(|name| is_optional(name));
    let is_installed = |name: &str| !is_optional(name) || declared.groups.iter().any(|group| group == name);

    let groups = members(&settings["group"])
        .filter(|(name, _)| is_installed(name))
        .map(|(_, group)| &group["dependencies"]);
    let tables = groups.chain([&settings["dependencies"], &settings["dev-dependencies"]]);
    let mut installed: Vec<_> = tables.flat_map(members).map(|(name, _)| name).collect();
    installed.extend(declared.dependencies());
    let standard_groups =
        members(&declared.pyproject["dependency-groups"]).filter(|(name, _)| is_installed(name));
    installed.extend(standard_groups.flat_map(|(name, _)| declared.group(name)));
    Installation {
        commands: vec![format!(
            "poetry install{}{}",
            options("--extras", &declared.extras),
            options("--with", asked_for)
        )],
        python: "poetry run python".to_owned(),
        installed: installed.join("\n"),
    }
}

/// A tool that installs all that the file `listing` names.
fn with_lock(folder: &Folder, tool: &str, arguments: &str, listing: &str) -> Installation {
    Installation {
        commands: vec![format!("{tool} {arguments}")],
        python: format!("{tool} run python"),
        installed: folder.text(listing),
    }
}

fn pip(folder: &Folder, declared: &Declared, in_ci: &[&Call], wanted: &[String]) -> Installation {
    let is_package = is_package(folder, declared, in_ci);
    // Only a recent pip reads dependency groups, so their members are named.
    let mut named: Vec<_> = declared.groups.iter().flat_map(|name| declared.group(name)).collect();
    if !is_package {
        named.extend(declared.dependencies());
    }
    let mut installed = declared.required_by_files(folder);
    installed.extend(named.iter().chain(&declared.dependencies()).map(|line| (*line).to_owned()));
    let mut installation =
        Installation { commands: Vec::new(), python: PYTHON.to_owned(), installed: installed.join("\n") };
    if !installation.has("pytest") {
        named.extend(declared.tox_requirements.iter().map(String::as_str));
        installation.installed += &format!("\n{}", declared.tox_requirements.join("\n"));
    }
    named.extend(installation.lacking(wanted));

    let mut arguments = options("-r", &declared.requirement_files);
    if is_package {
        let extras = if declared.extras.is_empty() {
            String::new()
        } else {
            format!("[{}]", declared.extras.join(","))
        };
        arguments += &options("-e", [format!(".{extras}")]);
    }
    arguments.extend(named.iter().map(|name| format!(" {}", shell::quote(name))));
    if arguments.is_empty() {
        return installation;
    }
    installation.commands = vec![
        format!("{PYTHON} -m venv .venv && echo '*' > .venv/.gitignore"),
        format!("{VENV}/pip install{arguments}"),
    ];
    // Tests of a command line look for its program on the PATH.
    let has_programs = !declared.pyproject["project"]["scripts"].is_null()
        || declared.setuptools.contains("console_scripts");
    let path = if has_programs { format!("PATH=\"$PWD/{VENV}:$PATH\" ") } else { String::new() };
    installation.python = format!("{path}{VENV}/python");
    installation
}

/// An application may list its dependencies in pyproject.toml without being something that pip can build.
fn is_package(folder: &Folder, declared: &Declared, in_ci: &[&Call]) -> bool {
    let project = &declared.pyproject["project"];
    let installs_itself = |call: &&Call| {
        call.has("install") && call.words.iter().any(|word| word == "." || word.starts_with(".["))
    };
    let is_built = !declared.pyproject["build-system"].is_null()
        || !project["scripts"].is_null()
        || folder.has_folder("src");
    declared.setuptools.contains("setup(")
        || (!project.is_null() || declared.setuptools.contains("[metadata]"))
            && (is_built || in_ci.iter().any(installs_itself))
}
