//! Flags that tell the person to look closely, and keep a proposal out of automatic approval.

use nodgate_protocol::{ChangeKind, FileChange, RiskFlag, RiskKind, t};

const MANY_LINES: u32 = 200;
const MANY_FILES: usize = 10;

/// Programs that only look at the files that they name, which are then the work and not the check.
const ONLY_LOOK: [&str; 3] = ["test", "[", "grep"];

/// A change to a file that one of the `checks` names changes that check.
pub fn flags(files: &[FileChange], checks: &[String]) -> Vec<RiskFlag> {
    let commands = checks.iter().flat_map(|check| check.split(['\n', ';', '&', '|']));
    let commands = commands
        .filter(|command| !command.split_whitespace().next().is_some_and(|first| ONLY_LOOK.contains(&first)));
    let words = commands.flat_map(|command| command.split([' ', '"', '\'']));
    let named: std::collections::HashSet<_> = words.map(|word| word.trim_start_matches("./")).collect();
    let deleted = files.iter().filter(|file| file.kind == ChangeKind::Deleted).count();
    let (added, removed) = files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
    let much_deleted = deleted >= MANY_FILES || removed >= added + MANY_LINES;

    let flag = |kind, message: &str, matches: &dyn Fn(&FileChange, &str) -> bool| {
        let hit =
            |file: &&FileChange| [&file.path].into_iter().chain(&file.from).any(|path| matches(file, path));
        let paths: Vec<_> = files.iter().filter(hit).map(|file| file.path.clone()).collect();
        (!paths.is_empty()).then(|| RiskFlag { kind, message: message.to_owned(), paths })
    };
    [
        flag(RiskKind::TestsChanged, t!("changes or removes existing tests"), &|file, path| {
            file.kind != ChangeKind::Added && has_word(path, &["test", "tests", "spec", "specs", "conftest"])
        }),
        flag(
            RiskKind::SettingsChanged,
            t!("changes how the project is checked or how agents behave"),
            &|_, path| is_setting(path) || named.contains(path),
        ),
        flag(RiskKind::DependenciesChanged, t!("changes what the project depends on"), &|_, path| {
            is_manifest(path)
        }),
        flag(
            RiskKind::AddsKey,
            t!("adds what looks like a key or password, which its reviewer was not shown"),
            &|file, _| file.adds_key,
        ),
        flag(RiskKind::MuchDeleted, t!("deletes a lot"), &|file, _| {
            much_deleted && (file.kind == ChangeKind::Deleted || file.removed > file.added)
        }),
        flag(
            RiskKind::SecuritySensitive,
            t!("touches sign-in, permissions or other security code"),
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
fn has_word(path: &str, words: &[&str]) -> bool {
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

fn is_setting(path: &str) -> bool {
    const FOLDERS: &str =
        ".github .circleci .ci .husky .githooks .claude .codex .cursor .agents .opencode .vscode";
    const FILES: &str = "CLAUDE.md AGENTS.md .mcp.json .cursorrules .gitlab-ci.yml Jenkinsfile Makefile justfile \
                         .pre-commit-config.yaml .gitattributes .gitmodules pytest.ini tox.ini setup.cfg .cursorignore";
    const STEMS: &str = "jest.config. vitest.config. playwright.config. eslint.config. .eslintrc .mocharc";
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
            let kinds: Vec<_> = flags(&[file], &["test -f src/cart.js && sh ./verify.sh".into()])
                .iter()
                .map(|flag| flag.kind)
                .collect();
            assert_eq!(kinds, expected, "{path}");
        }
    }
}
