//! Python: an environment for the project, and the runner that its tests are written for.

mod ci_packages;
mod declared;
mod install;
mod runner;

use self::declared::Declared;
use self::install::Installation;
use self::runner::Runner;
use super::Guess;
use super::files::Folder;
use super::shell::{self, Call};
use super::workflows::Workflows;

const MANIFESTS: [&str; 6] =
    ["pyproject.toml", "setup.py", "Pipfile", "requirements.txt", "manage.py", "uv.lock"];
const LOCK_FILES: [&str; 4] = ["uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"];
const LINTERS: [&str; 6] = ["ruff", "flake8", "black", "isort", "pylint", "mypy"];

pub fn guess(folder: &Folder, workflows: &Workflows) -> Option<Guess> {
    // At the root, tests alone make a project. Below it they belong to the project above.
    if !folder.path.is_empty() && !folder.has_any(&MANIFESTS) {
        return None;
    }
    let in_ci = workflows.calls_in(folder);
    let declared = Declared::read(folder, &in_ci);
    let runner = Runner::find(folder, &declared, &in_ci);

    if runner.is_none() && !folder.has_any(&MANIFESTS) && !folder.has("app.py") {
        return None;
    }
    let mut wanted = ci_packages::find(folder, workflows);
    if runner == Some(Runner::Pytest) && !wanted.iter().any(|package| package == "pytest") {
        wanted.push("pytest".to_owned());
    }
    let installation = Installation::plan(folder, &declared, &in_ci, &wanted);
    let python = |arguments: String| format!("{} {arguments}", installation.python);
    let mut tests = Vec::from_iter(runner.map(|runner| runner.arguments(&in_ci)));
    if !tests.is_empty() && lists_static_files(folder) {
        tests.insert(0, "manage.py collectstatic --noinput".to_owned());
    }
    Some(Guess {
        lint: linters(&in_ci, &installation).into_iter().map(python).collect(),
        check: tests.into_iter().map(python).collect(),
        preview: preview(folder).map(python),
        covers_subfolders: !declared.pyproject["tool"]["uv"]["workspace"].is_null(),
        stands_alone: folder.has_any(&LOCK_FILES),
        setup: installation.commands,
        ..Guess::default()
    })
}

/// The linters that CI runs and the project installs, so that their versions are the project's own.
fn linters(in_ci: &[&Call], installation: &Installation) -> Vec<String> {
    let mut found = Vec::new();
    for call in
        in_ci.iter().filter(|call| call.is_literal() && !call.has_any(&["install", "add", "--exit-zero"]))
    {
        let Some(linter) = LINTERS.iter().find(|linter| call.runs(linter) && installation.has(linter)) else {
            continue;
        };
        let arguments = call.after(linter).unwrap_or_default().iter().cloned();
        let own =
            Call { words: [(*linter).to_owned()].into_iter().chain(arguments).collect(), may_fail: false };
        let command = format!("-m {}", shell::quote_all(&own.words));
        // In `tox -e mypy` the word is only a name.
        if own.suits_a_gate()
            && !call.runs("tox")
            && !call.runs("nox")
            && !call.runs("make")
            && !found.contains(&command)
        {
            found.push(command);
        }
    }
    found
}

/// A Django site that serves its static files by a manifest cannot render a page before they are collected.
fn lists_static_files(folder: &Folder) -> bool {
    let names_it = |package: &str| {
        let settings = folder.text(&format!("{package}/settings.py"));
        settings.contains("ManifestStaticFilesStorage") && settings.contains("STATIC_ROOT")
    };
    folder.has("manage.py") && folder.folder_names().any(names_it)
}

fn preview(folder: &Folder) -> Option<String> {
    let makes = |path: &str, class: &str| folder.text(path).contains(&format!("app = {class}("));
    if folder.has("manage.py") {
        Some("manage.py runserver $PORT".to_owned())
    } else if folder.has(".flaskenv") || folder.text("app.py").contains("Flask(") {
        Some("-m flask run --port $PORT".to_owned())
    } else {
        let file = ["main.py", "app.py", "app/main.py"].into_iter().find(|path| makes(path, "FastAPI"))?;
        Some(format!("-m uvicorn {}:app --port $PORT", file.trim_end_matches(".py").replace('/', ".")))
    }
}
