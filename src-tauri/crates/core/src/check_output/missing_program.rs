//! Telling a command that could not start from one that ran and failed.

use std::sync::LazyLock;

use regex::Regex;

use super::failures::is_failure;
use super::plain_lines;
use super::test_counts::ran_some_tests;

/// A shell's exit codes for a program that it cannot run, and for one that it cannot find.
const SHELL_COULD_NOT_RUN: [i32; 2] = [126, 127];
/// A relative path through one of these names something that set-up installs.
const INSTALL_FOLDERS: [&str; 6] = ["node_modules", ".venv", "venv", "env", ".tox", "vendor"];

/// A shell may be talking about a program that a script could do without, so these count only at the end.
static FROM_A_SHELL: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    compile(&[
        r"(?<name>[^\s:]+): bad interpreter",
        r"[Cc]ommand not found: (?<name>\S+)$",
        r": (?<name>[^\s:]+): ([Cc]ommand not found|cannot execute.*)$",
        r"(sh|: [0-9]+|: exec|: eval): (?<name>[^\s:]+): not found$",
        r"\b(sh|bash|dash|g?make(\[[0-9]+\])?|env): ((line )?[0-9]+: )?['‘]?(?<name>[^\s:'’]+)['’]?: (No such file or directory|Permission denied)$",
        r"^'(?<name>[^']+)' is not recognized as an internal or external command",
    ])
});

static FROM_A_LAUNCHER: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    compile(&[
        r"python[0-9.]*(\.exe)?: No module named '?(?<name>[A-Za-z0-9_.]+)",
        r"No module named '?(?<name>pre_commit)\b",
        r"^`(?<name>pre-commit)` not found\.",
        r"Failed to spawn: `(?<name>[^`]+)`",
        r"^(py|rb|nod|go)env: (?<name>[^\s:]+): command not found",
        r"^(?<name>(py|rb|nod|go)env): version `[^']+' is not installed",
        r"No (preset )?version (is set|installed) for (command|shim:) (?<name>\S+)",
        r"rustup could not choose a version of (?<name>\S+) to run",
        r"^error: (toolchain )?'(?<name>[^']+)' is not installed",
        r"^error: no such (sub)?command: `(?<name>[^`]+)`",
        r"^Could not open input file: (?<name>vendor/bin/\S+)",
        r"JAVA_HOME is not set and no '(?<name>java)' command",
    ])
});

fn compile(patterns: &[&str]) -> Vec<Regex> {
    patterns.iter().map(|pattern| Regex::new(pattern).expect("the pattern is valid")).collect()
}

/// The missing program or module, if the command could not even start. A missing script of the project's own
/// does not count, as a task may be meant to add it.
pub fn cannot_start(output: &str, exit_code: Option<i32>) -> Option<String> {
    let lines = plain_lines(output);
    let shell_gave_up = exit_code.is_some_and(|code| SHELL_COULD_NOT_RUN.contains(&code));
    if exit_code == Some(0) || (!shell_gave_up && ran_some_tests(&lines)) {
        return None;
    }
    let mut failed_later = false;
    for line in lines.iter().rev() {
        let from_shell = || named(&FROM_A_SHELL, line).filter(|_| shell_gave_up || !failed_later);
        if let Some(name) = named(&FROM_A_LAUNCHER, line).or_else(from_shell) {
            return (!is_projects_own(name)).then(|| name.to_owned());
        }
        failed_later |= is_failure(line);
    }
    None
}

fn named<'a>(patterns: &[Regex], line: &'a str) -> Option<&'a str> {
    patterns.iter().find_map(|pattern| Some(pattern.captures(line)?.name("name")?.as_str()))
}

fn is_projects_own(name: &str) -> bool {
    let is_installed = name.split(['/', '\\']).any(|part| INSTALL_FOLDERS.contains(&part));
    let is_script = [".sh", ".bash", ".py", ".bat"].iter().any(|ending| name.ends_with(ending));
    let is_relative_path = name.contains(['/', '\\']) && !name.starts_with('/') && !name.contains(':');
    !is_installed && (is_script || is_relative_path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_missing_program_is_named() {
        for (output, code, name) in [
            ("sh: 1: no-such-command: not found\n", 127, "no-such-command"),
            ("bash: line 1: pnpm: command not found", 127, "pnpm"),
            ("zsh:1: command not found: uv", 127, "uv"),
            ("sh: 1: /opt/go/bin/go: Permission denied", 126, "/opt/go/bin/go"),
            ("/bin/sh: 1: .venv/bin/pytest: not found", 127, ".venv/bin/pytest"),
            ("bash: node_modules/.bin/x: No such file or directory", 127, "node_modules/.bin/x"),
            ("./check.sh: line 3: shellcheck: command not found", 127, "shellcheck"),
            ("/usr/bin/env: ‘node’: No such file or directory", 127, "node"),
            (
                "bash: ./t.py: /usr/bin/python2: bad interpreter: No such file or directory",
                126,
                "/usr/bin/python2",
            ),
            (
                "> vitest\n\nsh: 1: vitest: not found\n ELIFECYCLE  Test failed. See above for more details.",
                1,
                "vitest",
            ),
            (
                "sh: 1: jest: not found\nnpm error Lifecycle script `test` failed with error:\nnpm error code 127",
                1,
                "jest",
            ),
            (
                "ruff .\nmake: ruff: No such file or directory\nmake: *** [Makefile:2: lint] Error 127",
                2,
                "ruff",
            ),
            ("3 passed in 0.1s\nsh: 1: cargo: not found", 127, "cargo"),
            ("'mvn' is not recognized as an internal or external command,\r\noperable program", 1, "mvn"),
            ("/usr/bin/python3: No module named pytest", 1, "pytest"),
            (
                "Traceback (most recent call last):\nModuleNotFoundError: No module named 'pre_commit'",
                1,
                "pre_commit",
            ),
            (
                "\x1b[31merror\x1b[0m: Failed to spawn: `ruff`\n  Caused by: No such file or directory (os error 2)",
                2,
                "ruff",
            ),
            (
                "pyenv: tox: command not found\n\nThe `tox' command exists in these Python versions:",
                127,
                "tox",
            ),
            ("pyenv: version `3.9' is not installed (set by /p/.python-version)", 1, "pyenv"),
            ("error: 'cargo-clippy' is not installed for the toolchain 'stable'", 1, "cargo-clippy"),
            ("error: rustup could not choose a version of cargo to run, because", 1, "cargo"),
            ("error: no such command: `nextest`", 101, "nextest"),
            ("No version is set for command node", 126, "node"),
            (
                "bundler: command not found: rspec\nInstall missing gem executables with `bundle install`",
                127,
                "rspec",
            ),
        ] {
            assert_eq!(cannot_start(output, Some(code)).as_deref(), Some(name), "{output}");
        }
    }

    #[test]
    fn a_failure_of_the_projects_own_has_started() {
        for (output, code) in [
            ("sh: 1: ./run_tests.sh: not found", 127),
            ("sh: 1: bin/test: Permission denied", 126),
            ("sh: 0: cannot open ci/check.sh: No such file", 2),
            ("bash: ci/check.sh: No such file or directory", 127),
            ("bash: check.sh: No such file or directory", 127),
            ("npm error Missing script: \"test\"", 1),
            ("Traceback (most recent call last):\nModuleNotFoundError: No module named 'shop'", 1),
            ("sh: 1: convert: not found\nFAILED tests/test_a.py::test_a\n1 failed in 0.1s", 1),
            ("sh: 1: tput: not found\na.c:1:1: error: expected ';'", 1),
            ("sh: 1: tput: not found", 0),
            ("cat: expected.txt: No such file or directory", 1),
            ("Error: user: not found", 1),
            ("", 127),
        ] {
            assert_eq!(cannot_start(output, Some(code)), None, "{output}");
        }
    }
}
