use super::{WORKFLOW, check, workflow};

const PLAIN_TEST: (&str, &str) = ("tests/test_a.py", "def test_a():\n    assert True\n");
const CASE: &str = "class A(unittest.TestCase):\n    def test_a(self): pass\n";
const PYTEST: &str = "check: .venv/bin/python -m pytest";

fn pip(arguments: &str) -> String {
    format!(
        "setup: python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install {arguments}"
    )
}

#[test]
fn where_nothing_names_a_runner_the_tests_do() {
    check(&[PLAIN_TEST], &[&pip("pytest"), PYTEST]);
    check(&[("tests/test_a.py", CASE)], &["check: python3 -m unittest discover -s tests"]);
    check(&[("tests/test_a.py", CASE), ("tests/__init__.py", "")], &["check: python3 -m unittest"]);
    check(&[("tests/test_a.py", CASE), ("tests/unit/test_b.py", CASE)], &[&pip("pytest"), PYTEST]);
    check(&[("test.py", "print(1)")], &[]);
}

#[test]
fn applications_get_their_requirements_and_a_preview() {
    check(
        &[("tests.py", CASE), ("requirements.txt", "flask"), (".flaskenv", "")],
        &[
            &pip("-r requirements.txt"),
            "check: .venv/bin/python -m unittest",
            "preview: .venv/bin/python -m flask run --port $PORT",
        ],
    );
    check(
        &[
            ("manage.py", "from django.core import management"),
            ("requirements/base.txt", "django"),
            ("requirements/local.txt", "-r base.txt"),
            ("requirements/production.txt", "gunicorn"),
        ],
        &[
            &pip("-r requirements/base.txt -r requirements/local.txt"),
            "check: .venv/bin/python manage.py test --noinput",
            "preview: .venv/bin/python manage.py runserver $PORT",
        ],
    );
}

#[test]
fn a_django_site_with_a_manifest_collects_its_static_files_first() {
    check(
        &[
            ("manage.py", "import django"),
            ("requirements.txt", "django"),
            ("shop/settings.py", "STATIC_ROOT = 'out'\nBACKEND = 'storage.ManifestStaticFilesStorage'"),
        ],
        &[
            &pip("-r requirements.txt"),
            "check: .venv/bin/python manage.py collectstatic --noinput && .venv/bin/python manage.py test --noinput",
            "preview: .venv/bin/python manage.py runserver $PORT",
        ],
    );
}

#[test]
fn pip_installs_a_package_with_what_its_tests_need() {
    let extras = "[build-system]\n[project.optional-dependencies]\ntest = ['pytest']\ndev = ['ipython']\nyaml = []\ndocs = []";
    let ci = workflow(&["pip install -e '.[yaml,docs]'", "python -m pytest -m 'not network'"]);
    check(
        &[("pyproject.toml", extras), PLAIN_TEST, (WORKFLOW, &ci)],
        &[&pip("-e '.[test,yaml]'"), &format!("{PYTEST} -m 'not network'")],
    );
    let groups = "[project]\ndependencies = ['httpx>=1']\n\
                  [dependency-groups]\ndev = [{include-group = 'base'}]\nbase = ['pytest', {include-group = 'none'}]";
    check(&[("pyproject.toml", groups), PLAIN_TEST], &[&pip("pytest 'httpx>=1'"), PYTEST]);
    check(
        &[
            ("setup.py", "setup(entry_points={'console_scripts': []}, extras_require={'tests': []})"),
            ("tox.ini", "[testenv]\ndeps =\n  pytest-mock\n  py38: old\ncommands = pytest"),
            PLAIN_TEST,
        ],
        &[
            &pip("-e '.[tests]' pytest-mock"),
            "check: PATH=\"$PWD/.venv/bin:$PATH\" .venv/bin/python -m pytest",
        ],
    );
}

#[test]
fn a_lock_file_names_the_tool() {
    let uv = "check: uv run --no-sync python -m pytest";
    let groups = "[dependency-groups]\ndev = ['ruff']\ntests = ['pytest']\ndocs = ['sphinx']";
    check(&[("uv.lock", ""), ("pyproject.toml", groups), PLAIN_TEST], &["setup: uv sync --group tests", uv]);
    check(&[("uv.lock", ""), PLAIN_TEST], &["setup: uv sync && uv pip install pytest", uv]);
    check(
        &[
            ("pyproject.toml", "[tool.poetry.group.test]\noptional = true\ndependencies = {pytest = '*'}"),
            PLAIN_TEST,
        ],
        &["setup: poetry install --with test", "check: poetry run python -m pytest"],
    );
    check(
        &[("pdm.lock", "pytest"), PLAIN_TEST],
        &["setup: pdm install --frozen-lockfile", "check: pdm run python -m pytest"],
    );
    check(
        &[("Pipfile", "pytest"), ("Pipfile.lock", ""), PLAIN_TEST],
        &["setup: pipenv sync --dev", "check: pipenv run python -m pytest"],
    );
}

#[test]
fn a_linter_is_a_gate_where_ci_runs_it_and_the_project_installs_it() {
    let ci = workflow(&["uv run ruff check src", "uv run ruff format", "uvx mypy .", "python runtests.py"]);
    check(
        &[
            ("uv.lock", ""),
            ("pyproject.toml", "[dependency-groups]\ndev = ['ruff>=1']"),
            ("runtests.py", ""),
            (WORKFLOW, &ci),
        ],
        &[
            "setup: uv sync",
            "lint: uv run --no-sync python -m ruff check src",
            "check: uv run --no-sync python runtests.py",
        ],
    );
}

#[test]
fn what_only_the_test_job_installs_is_installed_too() {
    let install = "pip install -U pip codecov ${{ matrix.driver }} Django==${{ matrix.django }} --only-binary numpy attrs";
    let ci = workflow(&[install, "pytest"])
        + "    strategy: {matrix: {driver: [psycopg2, psycopg], django: ['5.2']}}";
    check(
        &[("requirements.txt", "attrs==25"), PLAIN_TEST, (WORKFLOW, &ci)],
        &[&pip("-r requirements.txt django psycopg pytest"), PYTEST],
    );
}
