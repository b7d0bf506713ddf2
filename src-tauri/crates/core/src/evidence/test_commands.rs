//! Has a project's own test command name each test, with no change to the project.

use std::sync::LazyLock;

use regex::Regex;

/// Names the folder that reports are left in.
pub const REPORTS: &str = "NODGATE_REPORTS";
/// The file in it that holds all that was printed. A transcript leaves out the middle of a long output.
pub const OUTPUT: &str = "output.txt";

const BEFORE: &str = r#"export PYTEST_ADDOPTS="$PYTEST_ADDOPTS --continue-on-collection-errors --maxfail=0 '--junitxml=$NODGATE_REPORTS/pytest.xml'"
export GOFLAGS="$GOFLAGS -v"
: > "$NODGATE_REPORTS/began""#;

/// Takes the JUnit reports that the command wrote by itself, as Maven and Gradle do.
const AFTER: &str = r#"status=$?
find . \( -name node_modules -o -name .git -o -name .venv \) -prune -o -type f -name '*.xml' -newer "$NODGATE_REPORTS/began" -print |
  while IFS= read -r file; do
    count=$((count + 1))
    if grep -q '<testcase' "$file"; then cp "$file" "$NODGATE_REPORTS/found-$count.xml"; fi
  done
tail -c 100000 "$NODGATE_REPORTS/output.txt"
exit $status"#;

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// What a shell runs in place of `builds` and then `command`. `package_script` looks a script up in the project's
/// `package.json`.
pub fn reporting(
    builds: &[String],
    command: &str,
    package_script: impl Fn(&str) -> Option<String>,
) -> String {
    let builds: String = builds.iter().map(|build| format!("(\n{build}\n)\n")).collect();
    let command = with_flags(command, package_script);
    format!("{builds}{BEFORE}\n(\n{command}\n) > \"${REPORTS}/{OUTPUT}\" 2>&1\n{AFTER}")
}

fn with_flags(command: &str, package_script: impl Fn(&str) -> Option<String>) -> String {
    static UNITTEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"-m unittest( discover)?( -q\b)?"));
    static DJANGO: LazyLock<Regex> = LazyLock::new(|| pattern(r"manage\.py test\b"));
    static CARGO: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bcargo( \+\S+)? test\b([^&|;\n]*)"));
    static PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?:^|&& |\n)(?:\w+=\S* )*(npm|pnpm|yarn|bun)(?: run)? ([\w:-]+)([^&|;)\n]*)$")
    });

    let command = UNITTEST.replace_all(command.trim(), "-m unittest$1 -v");
    let command = DJANGO.replace_all(&command, "$0 -v 2");
    let command = CARGO.replace_all(&command, |found: &regex::Captures| {
        let kept = found[2].split(' ').filter(|word| !["-q", "--quiet", "--no-fail-fast"].contains(word));
        let toolchain = found.get(1).map_or("", |toolchain| toolchain.as_str());
        format!("cargo{toolchain} test --no-fail-fast{}", kept.collect::<Vec<_>>().join(" "))
    });
    if let Some(flags) = reporter_flags(&command) {
        return format!("{command} {flags}");
    }
    let through_script = PACKAGE.captures(&command).and_then(|found| {
        let flags = reporter_flags(&package_script(&found[2])?)?;
        let needs_dashes = &found[1] == "npm" && !found[3].split(' ').any(|word| word == "--");
        Some(format!("{command}{} {flags}", if needs_dashes { " --" } else { "" }))
    });
    through_script.unwrap_or_else(|| command.into_owned())
}

/// For a command that ends in Vitest or Jest.
fn reporter_flags(command: &str) -> Option<&'static str> {
    static LAST: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:^|[\s/])(vitest|jest|react-scripts test)(?:\.js)?(?: [^&|;)\n]*)?$"));
    Some(match &LAST.captures(command)?[1] {
        "vitest" => r#"--reporter=default --reporter=junit "--outputFile.junit=$NODGATE_REPORTS/vitest.xml""#,
        _ => r#"--json "--outputFile=$NODGATE_REPORTS/jest.json""#,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runner_is_asked_in_its_own_way_and_any_other_command_is_left_alone() {
        let script = |name: &str| (name == "test").then(|| "tsc && jest --ci".to_owned());
        let jest = r#"--json "--outputFile=$NODGATE_REPORTS/jest.json""#;
        for (command, expected) in [
            ("python3 -m unittest discover -s tests", "python3 -m unittest discover -v -s tests".to_owned()),
            ("python3 -m unittest -q", "python3 -m unittest -v".into()),
            ("cargo test -q --all && echo ok", "cargo test --no-fail-fast --all && echo ok".into()),
            ("npm test", format!("npm test -- {jest}")),
            ("npm run test -- --watch=false", format!("npm run test -- --watch=false {jest}")),
            ("CI=1 pnpm test", format!("CI=1 pnpm test {jest}")),
            ("npx jest", format!("npx jest {jest}")),
            ("npx jest | tee log", "npx jest | tee log".into()),
            ("npm run build", "npm run build".into()),
        ] {
            assert_eq!(with_flags(command, script), expected);
        }
    }
}
