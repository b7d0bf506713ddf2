//! The lines of a check's output that name a failure, and whether two outputs name the same ones.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use super::{any_of, plain_lines};

static FAILURE: LazyLock<RegexSet> = LazyLock::new(|| {
    any_of(&[
        r"\b(FAIL|FAILED|FAILURE|ERROR|FATAL|[Ff]ailed)\b|\bnot ok\b|[✗✕×✖✘●]|^\(fail\)|\bpanicked at\b",
        r"\b([Ee]rror|[Ff]ailure|[Ff]ail|fatal|panic)(\[\S+\])?:|(Error|Exception)(:|$| \[)|\berror [A-Z]+[0-9]+",
        r"\bSegmentation fault\b|: (command )?not found$",
        // pytest's explanation, and the numbered failures of Mocha, RSpec and PHPUnit.
        r"^E {2,}\S|^[0-9]+\) \S|^rspec \S+ # |^\S+#test_\S+( \[.*\])?:$",
        // Compilers and linters.
        r"^\S+\.[A-Za-z]+:[0-9]+:[0-9]+:? \S|^[0-9]+:[0-9]+ +error |^[A-Z]{1,4}[0-9]{3,4} \S|^e: ",
        // Formatters.
        r"^\[warn\] \S+$|^[Ww]ould reformat|^Diff in ",
    ])
});

/// A runner's own mark on a failed test. It holds whatever else the test's name says.
static FAILED_TEST: LazyLock<RegexSet> = LazyLock::new(|| {
    any_of(&[r"^(not ok |FAILED [^(]|(FAIL|ERROR): |--- FAIL|[✗✕×✘] )|\.\.\. (FAILED|FAIL|ERROR)$"])
});

/// Lines that may hold the words of a failure, but name none.
static NO_FAILURE: LazyLock<RegexSet> = LazyLock::new(|| {
    any_of(&[
        // Tests that passed, were skipped or are only announced.
        r"^(\S+ \S+: +)?(ok\b|[✓✔√○↓▶﹣]|PASS\b|Passed |\(pass\)|--- (PASS|SKIP)|=== [A-Z]+ |# Subtest:)",
        r"\.\.\. (ok|ignored|skipped|expected failure)\b|\b(PASSED|SKIPPED|XFAIL)\b",
        r"^(Compiling|Checking|Downloading|Downloaded|Running) |^[>$] [^>]*[a-z]$|: (warning|note):",
        // Summaries.
        r"(^|[=:|,;.] +|Tests +|Files +)[0-9]+ (failed|passed|failing|errors?|failures?|problems?)\b",
        r"^(FAIL|FAILED \(.*\)|FAILURES!|ERRORS!|BUILD FAILED.*)$|^FAIL\s+\S+\s+[0-9.]+s$|^✖ [0-9]+ problems?",
        r"\b(Failures|Errors|Failed): +[0-9]+|\b[0-9]+ tests? (completed|failed)|Failed (Tests|Suites) [0-9]",
        r"^error: (could not compile|aborting due to|test failed, to rerun)|^✖ failing tests:",
        // What a launcher adds, whatever it was that failed.
        r"^npm (error|ERR!)|\bELIFECYCLE\b|\bERR_PNPM_RECURSIVE|: Failed$|^g?make(\[[0-9]+\])?: \*\*\* \[",
        r"^error Command failed|^error: script .* exited with|^husky - |\bBUILD FAILURE$|^FAILURE: Build failed",
    ])
});

/// What differs between two runs of one failure, and what takes its place. The order matters.
static NOISE: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    [
        // Each private copy and each temporary folder has a path of its own.
        (
            r#"(^|[\s("'`\[=]|file://)([A-Za-z]:)?([/\\][^\s/\\:"'`]+)+[/\\]([^\s/\\:"'`]+\.[A-Za-z]+\b)"#,
            "$1$4",
        ),
        (r#"(^|[\s("'`\[=])(/(tmp|var|private|home|Users|root|run)/|[A-Za-z]:\\)[^\s:"'`)\]]*"#, "$1"),
        (r"\btmp[A-Za-z0-9_]{6,}", "tmp"),
        (r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ]?|[0-9]{2}[:_][0-9]{2}[:_][0-9]{2}([.,_][0-9]+)?Z?", ""),
        (r"[(\[]? *\b[0-9]+(\.[0-9]+)? ?(ms|µs|ns|s|secs?|seconds?|min)\b[)\]]?|\[ *[0-9]+%\]", ""),
        (r"\b0x[0-9a-fA-F]{6,}|\b[0-9a-f]{16,}\b|\[gw[0-9]+\]", ""),
        (r"(\.[A-Za-z]+|[Mm]akefile|localhost|127\.0\.0\.1)((:[0-9]+)+|:?[(\[][0-9]+, ?[0-9]+[)\]])", "$1"),
        (r"\b(line|not ok|seed|pid|duration_ms):? [0-9.]+|^[0-9]+(:[0-9]+|\)) ", "$1"),
        (r"\([0-9]+\) (panicked)|\( *[0-9]+/[0-9]+\)|\([0-9]+ tests?( \|[^)]*)?\)", "$1"),
        (
            r"\b[0-9]+ (tests?|passed|failed|skipped|errors?|warnings?|files?|problems?|examples?)\b",
            "counted",
        ),
        (r"\s+", " "),
    ]
    .into_iter()
    .map(|(pattern, replacement)| (Regex::new(pattern).expect("the pattern is valid"), replacement))
    .collect()
});

/// The failure lines of an output, in their order.
#[derive(Debug, Default, PartialEq)]
pub struct Comparison {
    pub new: Vec<String>,
    pub already_failing: Vec<String>,
}

/// A failure that the branch shows once and `output` twice is new the second time.
pub fn compare(output: &str, on_branch: &str) -> Comparison {
    let mut known = HashMap::<String, usize>::new();
    for line in failures(on_branch) {
        *known.entry(without_noise(&line)).or_default() += 1;
    }
    let mut comparison = Comparison::default();
    for line in failures(output) {
        match known.get_mut(&without_noise(&line)) {
            Some(left) if *left > 0 => {
                *left -= 1;
                comparison.already_failing.push(line);
            }
            _ => comparison.new.push(line),
        }
    }
    comparison
}

/// Whether a failing check shows no failure that the untouched branch lacks.
pub fn same_failure(output: &str, on_branch: &str) -> bool {
    let comparison = compare(output, on_branch);
    if comparison == Comparison::default() {
        return essence(output) == essence(on_branch);
    }
    comparison.new.is_empty()
}

pub(super) fn is_failure(line: &str) -> bool {
    FAILED_TEST.is_match(line) || (FAILURE.is_match(line) && !NO_FAILURE.is_match(line))
}

fn failures(output: &str) -> Vec<String> {
    let lines = plain_lines(output);
    let found = lines.iter().enumerate().filter(|(_, line)| is_failure(line));
    found
        .map(|(at, line)| match lines.get(at + 1) {
            // rustc and Ruff name the file on the next line.
            Some(place) if place.starts_with("--> ") => format!("{line} {place}"),
            _ => line.clone(),
        })
        .collect()
}

fn without_noise(line: &str) -> String {
    let mut line = line.to_owned();
    for (pattern, replacement) in NOISE.iter() {
        line = pattern.replace_all(&line, *replacement).into_owned();
    }
    line.trim().to_owned()
}

fn essence(output: &str) -> Vec<String> {
    let mut lines: Vec<_> = plain_lines(output).iter().map(|line| without_noise(line)).collect();
    lines.sort();
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    const PYTEST: &str = "E       assert 1 == 2\nFAILED tests/test_a.py::test_a - assert 1 == 2\n";
    const RUSTC: &str = "error[E0425]: cannot find value `x` in this scope\n --> src/a.rs:2:5\n";
    const MAKE: &str = "make: *** [Makefile:2: test] Error 1";

    #[test]
    fn noise_and_passing_tests_do_not_make_a_failure_new() {
        let cases: &[(&str, &str)] = &[
            (
                &format!("{PYTEST}== 1 failed, 9 passed in 0.52s =="),
                &format!("{PYTEST}== 1 failed, 7 passed in 1.02s =="),
            ),
            (&format!("tests/test_b.py::test_x[Error: no] PASSED [ 50%]\n{PYTEST}"), PYTEST),
            (PYTEST, &format!("FAILED tests/test_a.py::test_mended\n{PYTEST}")),
            (
                "test error::fails ... ok\ntest b ... FAILED\ntest a ... FAILED\nthread 'a' (712) panicked at src/a.rs:9:5:\n\
                 test result: FAILED. 1 passed; 2 failed; finished in 0.01s",
                "test a ... FAILED\ntest b ... FAILED\nthread 'a' (88) panicked at src/a.rs:7:5:\n\
                 test result: FAILED. 0 passed; 2 failed; finished in 0.00s",
            ),
            (&RUSTC.replace("2:5", "14:9"), RUSTC),
            (
                "# Subtest: failed logins\nok 1 - failed logins\nnot ok 2 - adds\n# fail 1",
                "not ok 1 - adds\n# fail 1",
            ),
            ("error handling\n  ✓ throws Error: no (2 ms)\n  \x1b[31m✕\x1b[0m adds (12 ms)", "  ✕ adds"),
            (
                "--- FAIL: TestA (0.02s)\nFAIL\nFAIL\tshop\t0.031s",
                "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tshop\t0.004s",
            ),
            (
                "OSError: <Cart at 0x7f3a2c001d90> in '/tmp/pytest-of-a/pytest-3/t0' from /data/copies/2/cart.py:8",
                "OSError: <Cart at 0x7f11aa0b2e10> in '/tmp/pytest-of-a/pytest-9/t0' from /data/copies/1/cart.py:6",
            ),
            (
                "a.ts(9,3): error TS2304: Cannot find name 'x'.",
                "a.ts(4,1): error TS2304: Cannot find name 'x'.",
            ),
            ("totals differ\ntook 3s", "totals differ\ntook 12s"),
            ("", ""),
        ];
        for (output, on_branch) in cases {
            assert!(same_failure(output, on_branch), "{output}\n{:?}", compare(output, on_branch));
        }
    }

    #[test]
    fn another_failing_test_or_another_error_is_new() {
        let cases: &[(&str, &str)] = &[
            (&format!("{PYTEST}FAILED tests/test_a.py::test_b - assert 1 == 2"), PYTEST),
            ("FAILED t.py::test_a[2]", "FAILED t.py::test_a[1]"),
            (&format!("{RUSTC}{RUSTC}"), RUSTC),
            (&RUSTC.replace("a.rs", "b.rs"), RUSTC),
            (RUSTC, "test a ... FAILED"),
            ("./a.go:3:2: undefined: x\n./a.go:4:2: undefined: y", "./a.go:3:2: undefined: x"),
            ("not ok 1 - GET /posts/new", "not ok 1 - GET /users/new"),
            ("not ok 1 - adds\nnot ok 2 - retries: 3 failed calls", "not ok 1 - adds"),
            ("  1) adds\n  2) removes\n  2 failing", "  1) adds\n  1 failing"),
            (
                "  3:1  error  'a' is unused  no-unused-vars\n  4:1  error  Missing semicolon  semi",
                "  3:1  error  'a' is unused  no-unused-vars",
            ),
            ("[warn] a.js\n[warn] b.js", "[warn] a.js"),
            ("CartTest > adds() FAILED\nCartTest > sums() FAILED", "CartTest > adds() FAILED"),
            (&format!("b.txt differs\n{MAKE}"), &format!("a.txt differs\n{MAKE}")),
            ("Killed", PYTEST),
            ("", PYTEST),
        ];
        for (output, on_branch) in cases {
            assert!(!same_failure(output, on_branch), "{output}");
        }
    }
}
