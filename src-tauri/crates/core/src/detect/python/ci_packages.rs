//! The packages that a test job installs by name, which the project may declare nowhere else.

use crate::detect::files::Folder;
use crate::detect::shell::Call;
use crate::detect::workflows::{Job, Workflows};

/// What serves the CI job rather than the tests.
const TOOLS: &str = "pip wheel build twine uv poetry pdm pipenv hatch virtualenv tox nox coverage coveralls codecov \
                     ruff flake8 black isort pylint mypy pre-commit pytest-github-actions-annotate-failures";
const RUNNERS: [&str; 4] = ["pytest", "unittest", "manage.py", "runtests.py"];

/// Without their versions, which usually come from a matrix.
pub fn find(folder: &Folder, workflows: &Workflows) -> Vec<String> {
    let runs_tests = |call: &&Call| !call.has("install") && RUNNERS.iter().any(|runner| call.runs(runner));
    let Some(job) = workflows.jobs.iter().find(|job| job.calls_in(folder).iter().any(runs_tests)) else {
        return Vec::new();
    };
    let installs = job.calls_in(folder).into_iter().filter_map(|call| call.after("pip")?.split_first());
    let installs = installs.filter(|(verb, _)| *verb == "install");
    let mut names: Vec<_> = installs.flat_map(|(_, arguments)| packages(arguments, job)).collect();
    names.retain(|name| !TOOLS.split(' ').any(|tool| tool == name));
    names.sort();
    names.dedup();
    names
}

fn packages(arguments: &[String], job: &Job) -> Vec<String> {
    let flags = ["-U", "--upgrade", "-q", "--quiet", "--user", "--system", "--pre", "--no-cache-dir"];
    let is_value_of_option = |at: usize| {
        at.checked_sub(1)
            .is_some_and(|before| arguments[before].starts_with('-') && !flags.contains(&&*arguments[before]))
    };
    let requirements = (0..arguments.len()).filter(|at| !is_value_of_option(*at)).map(|at| &arguments[at]);
    let name = |requirement: &String| {
        let requirement = job.matrix_value(requirement).unwrap_or(requirement);
        let name = requirement.split(['=', '<', '>', '~', '!', '$', ' ']).next()?;
        let is_name = name.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_[],".contains(letter));
        is_name.then(|| name.to_lowercase())
    };
    requirements.filter_map(name).collect()
}
