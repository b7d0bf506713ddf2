//! Flags that tell the person to look closely, and keep a proposal out of automatic approval.

mod check_files;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use nodgate_protocol::{ChangeKind, FileChange, RiskFlag, RiskKind, Text, text};
use regex::Regex;

pub use self::check_files::{check_files, named_by};

const MANY_LINES: u32 = 200;
const MANY_FILES: usize = 10;

/// The files of a patch whose lines, and not their names, call for a look.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Signs {
    /// They gain a line that [`switches_tests_off`].
    pub tests_off: Vec<String>,
    /// They lose a line that the person wrote during the run.
    pub overwritten: Vec<String>,
    /// They hold code and its tests together, and those tests change.
    pub inline_tests: Vec<String>,
}

/// Whether a line that is added to a test file can keep tests from running, or from reaching their end.
pub fn switches_tests_off(line: &str) -> bool {
    static SWITCH: LazyLock<Regex> = LazyLock::new(|| {
        let ways = [
            r"\b(skip|skipif|skipunless|skiptest|skipf|skipnow|xfail|expectedfailure|importorskip)\b\s*([(=:.]|$)",
            r"\.only\b|\b(xit|xtest|xdescribe|xcontext|fit|fdescribe)\s*\(?['\x22]|marktest(skipped|incomplete)",
            r"#!?\[(ignore|cfg\(any\(\)\))|@(ignore|disabled)\b|\[ignore\b|//go:build|__test__",
            r"^\s*(return|return;|return none|/\*|if \(?(false|0)\b.*|skip\b.*)\s*$",
            r"\b(exit|_exit)\s*\(?\s*0\b",
        ];
        Regex::new(&format!("(?i){}", ways.join("|"))).expect("the pattern is valid")
    });
    SWITCH.is_match(line)
}

pub fn is_test(path: &str) -> bool {
    const WORDS: [&str; 9] =
        ["test", "tests", "spec", "specs", "e2e", "cypress", "testdata", "fixtures", "snapshots"];
    has_word(path, &WORDS) || [".feature", ".snap", ".golden"].iter().any(|ending| path.ends_with(ending))
}

/// A change to one of the `check_files` changes the check itself.
pub fn flags(files: &[FileChange], signs: &Signs, check_files: &BTreeSet<String>) -> Vec<RiskFlag> {
    let deleted = files.iter().filter(|file| file.kind == ChangeKind::Deleted).count();
    let (added, removed) = files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
    let much_deleted = deleted >= MANY_FILES || removed >= added + MANY_LINES;

    let flag = |kind, message: Text, matches: &dyn Fn(&FileChange, &str) -> bool| {
        let hit =
            |file: &&FileChange| [&file.path].into_iter().chain(&file.from).any(|path| matches(file, path));
        let paths: Vec<_> = files.iter().filter(hit).map(|file| file.path.clone()).collect();
        (!paths.is_empty()).then_some(RiskFlag { kind, message, paths })
    };
    [
        flag(RiskKind::TestsChanged, text!("changes or removes existing tests"), &|file, path| {
            let grows = file.kind == ChangeKind::Modified && file.removed == 0 && !file.binary;
            let only_adds =
                file.kind == ChangeKind::Added || (grows && !signs.tests_off.contains(&file.path));
            is_test(path) && !only_adds
        }),
        flag(
            RiskKind::SettingsChanged,
            text!("changes how the project is checked or how agents behave"),
            &|_, path| is_setting(path) || check_files.contains(path),
        ),
        flag(RiskKind::ReplacesYours, text!("replaces a line that you wrote during the run"), &|_, path| {
            signs.overwritten.iter().any(|own| own == path)
        }),
        flag(RiskKind::DependenciesChanged, text!("changes what the project depends on"), &|_, path| {
            is_manifest(path)
        }),
        flag(
            RiskKind::AddsKey,
            text!("adds what looks like a key or password, which its reviewer was not shown"),
            &|file, _| file.adds_key,
        ),
        flag(RiskKind::MuchDeleted, text!("deletes a lot"), &|file, _| {
            much_deleted && (file.kind == ChangeKind::Deleted || file.removed > file.added)
        }),
        flag(
            RiskKind::SecuritySensitive,
            text!("touches sign-in, permissions or other security code"),
            &|_, path| {
                has_word(
                    path,
                    &["auth", "oauth", "authentication", "login", "password", "security", "permissions"],
                )
            },
        ),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Whole words, also inside `camelCase`, so that "author" is not "auth".
pub(crate) fn has_word(path: &str, words: &[&str]) -> bool {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in path.chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(letter.to_ascii_lowercase());
        previous = letter;
    }
    spaced.split(|letter: char| !letter.is_alphanumeric()).any(|word| words.contains(&word))
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn is_setting(path: &str) -> bool {
    const FOLDERS: &str =
        ".github .circleci .ci .cargo .mvn .husky .githooks .claude .codex .cursor .agents .opencode .vscode";
    const FILES: &str = "CLAUDE.md AGENTS.md .mcp.json .cursorrules .cursorignore .gitlab-ci.yml Jenkinsfile \
                         Makefile makefile GNUmakefile justfile Justfile Taskfile.yml Rakefile turbo.json nx.json \
                         .pre-commit-config.yaml lefthook.yml .gitattributes .gitmodules .npmrc .yarnrc.yml \
                         pytest.ini .pytest.ini pytest.toml tox.ini tox.toml setup.cfg noxfile.py conftest.py \
                         sitecustomize.py mypy.ini .flake8 .pylintrc ruff.toml .ruff.toml .coveragerc \
                         pyrightconfig.json biome.json biome.jsonc bunfig.toml .eslintignore .prettierignore \
                         clippy.toml .clippy.toml nextest.toml .rspec spec_helper.rb rails_helper.rb \
                         test_helper.rb gradlew mvnw";
    const STEMS: &str = "jest.config. jest.setup. vitest.config. vitest.setup. vitest.workspace. vite.config. \
                         playwright.config. cypress.config. karma.conf. babel.config. .babelrc setupTests. \
                         eslint.config. .eslintrc .prettierrc .mocharc .nycrc .c8rc tsconfig. .golangci. \
                         .rubocop phpunit. phpstan. rust-toolchain";
    path.split('/').any(|part| FOLDERS.split(' ').any(|folder| folder == part))
        || FILES.split(' ').any(|file| file == name(path))
        || STEMS.split(' ').any(|stem| name(path).starts_with(stem))
}

/// Whether a file is written by a tool, going by its name or by a notice in its `opening` bytes.
pub fn is_generated(path: &str, opening: &str) -> bool {
    const ENDINGS: &str =
        ".lock -lock.json -lock.yaml go.sum .min.js .min.css .js.map .css.map .pb.go _pb2.py";
    let notice = opening.contains("@generated") || opening.to_lowercase().contains("do not edit");
    notice || ENDINGS.split(' ').any(|ending| path.ends_with(ending))
}

/// Whether a file says what the project depends on.
pub fn is_manifest(path: &str) -> bool {
    const FILES: &str = "package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml \
                         yarn.lock bun.lock bun.lockb Cargo.toml Cargo.lock go.mod go.sum go.work go.work.sum \
                         pyproject.toml poetry.lock uv.lock pdm.lock Pipfile Pipfile.lock setup.py setup.cfg \
                         Gemfile Gemfile.lock composer.json composer.lock pom.xml build.gradle build.gradle.kts \
                         settings.gradle settings.gradle.kts gradle.lockfile libs.versions.toml \
                         gradle-wrapper.properties maven-wrapper.properties Directory.Packages.props \
                         Directory.Build.props packages.lock.json packages.config global.json";
    const ENDINGS: &str = ".gemspec .csproj .fsproj .vbproj .sln .slnx";
    let name = name(path);
    let is_among_requirements = path.rsplit('/').take(2).any(|part| part.contains("requirements"));
    FILES.split(' ').any(|file| file == name)
        || ENDINGS.split(' ').any(|ending| name.ends_with(ending))
        || (is_among_requirements && (name.ends_with(".txt") || name.ends_with(".in")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_that_could_weaken_the_evidence_are_flagged() {
        use {ChangeKind::*, RiskKind::*};
        for (path, kind, removed, expected) in [
            ("src/cart.js", Modified, 3, vec![]),
            ("src/author/latest.js", Modified, 3, vec![]),
            ("tests/new.py", Added, 0, vec![]),
            ("tests/old.py", Modified, 0, vec![]),
            ("tests/conftest.py", Added, 0, vec![SettingsChanged]),
            ("e2e/pay.cy.js", Modified, 1, vec![TestsChanged]),
            ("src/__snapshots__/cart.js.snap", Modified, 1, vec![TestsChanged]),
            ("GNUmakefile", Added, 0, vec![SettingsChanged]),
            ("src/CartTest.java", Modified, 1, vec![TestsChanged]),
            ("tests/cart.py", Deleted, 900, vec![TestsChanged, MuchDeleted]),
            ("verify.sh", Modified, 1, vec![SettingsChanged]),
            (".github/workflows/ci.yml", Added, 0, vec![SettingsChanged]),
            (".cursorignore", Modified, 1, vec![SettingsChanged]),
            ("web/vitest.config.ts", Added, 0, vec![SettingsChanged]),
            ("web/package.json", Modified, 0, vec![DependenciesChanged]),
            ("requirements/base.txt", Modified, 0, vec![DependenciesChanged]),
            ("docs/requirements/intro.md", Modified, 0, vec![]),
            ("src/Shop/Shop.csproj", Modified, 0, vec![DependenciesChanged]),
            ("src/auth/session.rs", Modified, 1, vec![SecuritySensitive]),
        ] {
            let file = FileChange {
                path: path.into(),
                from: None,
                kind,
                added: 1,
                removed,
                binary: false,
                generated: false,
                image: false,
                adds_key: false,
                viewed: Default::default(),
            };
            let named = named_by("test -f src/cart.js && sh ./verify.sh").collect();
            let kinds: Vec<_> =
                flags(&[file], &Signs::default(), &named).iter().map(|flag| flag.kind).collect();
            assert_eq!(kinds, expected, "{path}");
        }
    }

    #[test]
    fn a_line_that_switches_a_test_off_is_told_from_a_new_test() {
        let off = [
            "@pytest.mark.skip",
            "    self.skipTest('later')",
            "it.only('pays', () => {",
            "xit('pays', () => {",
            "#[ignore]",
            "    @Disabled",
            "\tt.Skip()",
            "    return",
            "sys.exit(0)",
        ];
        assert_eq!(off.iter().find(|line| !switches_tests_off(line)), None);
        let harmless = [
            "def test_skips_blank_lines():",
            "    return total",
            "it('exits with 2', () => {",
            "model.fit(rows)",
        ];
        assert_eq!(harmless.iter().find(|line| switches_tests_off(line)), None);
    }
}
