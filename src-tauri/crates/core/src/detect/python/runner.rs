//! Which runner a Python project's tests are written for.

use super::declared::Declared;
use crate::detect::files::Folder;
use crate::detect::parts::is_side_folder;
use crate::detect::shell::{self, Call};

const TEST_FOLDERS: [&str; 3] = ["tests", "test", "testing"];
const OWN_RUNNERS: [&str; 3] = ["runtests.py", "run_tests.py", "tests/runtests.py"];
/// How many folders are listed, and how many test files are read.
const MOST_FOLDERS: usize = 20;
const MOST_FILES: usize = 20;

#[derive(Debug, PartialEq)]
pub enum Runner {
    Pytest,
    Django,
    Script(&'static str),
    /// With the folder to start in, where it is not a package that unittest finds by itself.
    Unittest(Option<String>),
}

impl Runner {
    pub fn find(folder: &Folder, declared: &Declared, in_ci: &[&Call]) -> Option<Self> {
        let in_ci_runs = |program: &str| in_ci.iter().any(|call| call.runs(program) && !call.has("install"));
        let script = OWN_RUNNERS.into_iter().find(|path| folder.has(path));
        if let Some(script) = script.filter(|path| in_ci_runs(path.rsplit('/').next().unwrap_or(path))) {
            return Some(Self::Script(script));
        }
        let configures_pytest =
            folder.has_any(&["pytest.ini", "conftest.py", "tests/conftest.py", "test/conftest.py"])
                || !declared.pyproject["tool"]["pytest"].is_null();
        if configures_pytest {
            return Some(Self::Pytest);
        }
        let settings =
            ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile"].map(|name| folder.text(name));
        let settings = settings.concat() + &declared.required_by_files(folder).concat();
        if folder.has("manage.py") && folder.text("manage.py").to_lowercase().contains("django") {
            return Some(if settings.contains("pytest-django") { Self::Pytest } else { Self::Django });
        }
        let files = test_files(folder);
        // pytest does not collect a file named tests.py by itself.
        let pytest_finds = files.iter().any(|path| !matches!(file_name(path), "tests.py" | "test.py"));
        if pytest_finds && (settings.contains("pytest") || in_ci_runs("pytest")) {
            return Some(Self::Pytest);
        }
        script.map(Self::Script).or_else(|| by_style(folder, &files, pytest_finds))
    }

    /// What follows `python`.
    pub fn arguments(&self, in_ci: &[&Call]) -> String {
        match self {
            Self::Pytest => format!("-m pytest{}", left_out_in_ci(in_ci).unwrap_or_default()),
            Self::Django => "manage.py test --noinput".to_owned(),
            Self::Script(path) => (*path).to_owned(),
            Self::Unittest(None) => "-m unittest".to_owned(),
            Self::Unittest(Some(start)) => format!("-m unittest discover -s {}", shell::quote(start)),
        }
    }
}

/// Where nothing names a runner: unittest if it would find every test, as it needs no installing.
fn by_style(folder: &Folder, files: &[String], pytest_finds: bool) -> Option<Runner> {
    let texts: Vec<_> = files.iter().take(MOST_FILES).map(|path| folder.text(path)).collect();
    let needs_pytest = |text: &String| {
        let starts = ["def test", "async def test", "import pytest", "from pytest"];
        let has_plain_class = |line: &str| line.starts_with("class Test") && !line.contains('(');
        text.lines().any(|line| starts.iter().any(|start| line.starts_with(start)) || has_plain_class(line))
    };
    if pytest_finds && texts.iter().any(needs_pytest) {
        return Some(Runner::Pytest);
    }
    // A lone test.py is as often a scratch script.
    if !pytest_finds && !texts.iter().any(|text| text.contains("TestCase")) {
        return None;
    }
    let start = parent(files.first()?);
    let is_package = |path: &str| path.is_empty() || folder.has(&format!("{path}/__init__.py"));
    let is_reached = |file: &String| file.match_indices('/').all(|(at, _)| is_package(&file[..at]));
    let are_named_for_unittest = files.iter().all(|path| file_name(path).starts_with("test"));
    Some(if are_named_for_unittest && files.iter().all(is_reached) {
        Runner::Unittest(None)
    } else if are_named_for_unittest && files.iter().all(|path| parent(path) == start) {
        Runner::Unittest(Some(start.to_owned()))
    } else {
        Runner::Pytest
    })
}

/// The test files in the project's folder, in its test folders, and in those of its packages.
fn test_files(project: &Folder) -> Vec<String> {
    let mut paths = vec![String::new()];
    paths.extend(TEST_FOLDERS.iter().filter(|name| project.has_folder(name)).map(|name| format!("{name}/")));
    let has_python = project.file_names().any(|name| name.ends_with(".py") || name == "pyproject.toml");
    if has_python && paths.len() == 1 {
        let packages = project.folder_names().filter(|name| !is_side_folder(name)).take(MOST_FOLDERS);
        let packages = packages.filter(|name| project.has(&format!("{name}/__init__.py")));
        paths.extend(packages.map(|name| format!("{name}/")));
    }
    let mut files = Vec::new();
    for at in 0..MOST_FOLDERS {
        let Some(path) = paths.get(at).cloned() else { break };
        let folder =
            if path.is_empty() { project.clone() } else { project.folder(path.trim_end_matches('/')) };
        files.extend(
            folder.file_names().filter(|name| is_test_file(name)).map(|name| format!("{path}{name}")),
        );
        let is_among_tests = path.split('/').any(|name| TEST_FOLDERS.contains(&name));
        let holds_tests =
            |name: &&str| TEST_FOLDERS.contains(name) || is_among_tests && !is_side_folder(name);
        if !path.is_empty() {
            paths.extend(folder.folder_names().filter(holds_tests).map(|name| format!("{path}{name}/")));
        }
    }
    files
}

fn is_test_file(name: &str) -> bool {
    let Some(stem) = name.strip_suffix(".py") else { return false };
    stem.starts_with("test_") || stem.ends_with("_test") || stem == "tests" || stem == "test"
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// The markers that CI leaves out, such as `-m "not network"`.
fn left_out_in_ci(in_ci: &[&Call]) -> Option<String> {
    let mut markers = in_ci
        .iter()
        .filter(|call| call.runs("pytest") && call.is_literal())
        .flat_map(|call| call.values(&["-m"]));
    markers
        .find(|markers| markers.starts_with("not "))
        .map(|markers| format!(" -m {}", shell::quote(markers)))
}
