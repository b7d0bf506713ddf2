//! Whether any test ran, going by the summaries of test runners.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use super::{any_of, plain_lines};

static RAN_NONE: LazyLock<RegexSet> = LazyLock::new(|| {
    any_of(&[
        // unittest, Django and pytest
        r"\bRan 0 tests\b|\bNO TESTS RAN\b|\bno tests ran in [0-9]",
        r"(^|[=:] )([0-9]+ (skipped|deselected|warnings?),? )+in [0-9.]+ ?s",
        // cargo and nextest
        r"\brunning 0 tests$|\btest result: ok\. 0 passed; 0 failed|\bStarting 0 tests across",
        // Go
        r"\[no test files\]|\[no tests to run\]|\bno packages to test$",
        // node --test, TAP, Jest, Vitest, Mocha and Bun
        r"[#ℹ] (tests|pass) 0$|^1\.\.0\b",
        r"\bNo tests found\b|\bNo test files found\b|\bTests:? +([0-9]+ (skipped|todo)[,| ]+)+(\(|[0-9]+ total)",
        r"(^| )0 passing\b|^0 pass$",
        // Maven and Gradle
        r"\bNo tests to run\.|\bTests run: 0,|\bTests are skipped\.|\bNo tests were executed",
        r"> Task \S*:test[A-Za-z]* NO-SOURCE$",
        // RSpec, Minitest and test-unit
        r"^0 examples, 0 failures|^0 (runs|tests), 0 assertions",
        // PHPUnit, .NET and CTest
        r"\bNo tests executed!|\bNo test is available in|\bNo test matches the given|\bNo tests were found",
    ])
});

static RAN_SOME: LazyLock<RegexSet> = LazyLock::new(|| {
    any_of(&[
        r"\b[1-9][0-9]* (passed|failed|xfailed|xpassed|passing|failing)\b|^[1-9][0-9]* (pass|fail)$",
        r"^(--- (PASS|FAIL):|FAIL\s)|^ok\s+\S+\s+([0-9.]+s|\(cached\))(\s+coverage:[^\[]*)?$",
        r"[#ℹ] (pass|fail) +[1-9]|^(not )?ok [0-9]+( [^#]*)?$",
        r"> Task \S*:test([A-Za-z]*UnitTest)?( UP-TO-DATE| FROM-CACHE| FAILED)?$",
        r"^[1-9][0-9]* examples?, [0-9]+ failures?|^[1-9][0-9]* (runs|tests), [0-9]+ assertions",
        r"\bOK \([1-9][0-9]* tests?,|^Tests: [1-9][0-9]*, Assertions: [1-9]",
        r"\b(Passed|Failed|succeeded): +[1-9]|\btests failed out of [1-9]",
    ])
});

/// No test ran because the tests could not be loaded, which is a failure.
static COULD_NOT_LOAD: LazyLock<RegexSet> = LazyLock::new(|| {
    any_of(&[
        r"\berrors? during collection|\bERROR collecting\b|^ERROR: (file or directory )?not found",
        r"\berrors? occurred outside of examples|\[(build|setup) failed\]|\bTest suite failed to run",
        r"^error: could not compile|\bCOMPILATION ERROR\b|^Traceback \(most recent call last\)",
    ])
});

/// Runners whose count of tests includes those that were skipped.
static TOTAL_AND_SKIPPED: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        r"\bRan (?<total>[0-9]+) tests? in \S+(\nOK \(skipped=(?<skipped>[0-9]+)\))?",
        r"\bTests run: (?<total>[0-9]+),(.*Skipped: (?<skipped>[0-9]+))?",
    ]
    .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});

/// Whether a test runner says that it ran no test, and no runner in the same output ran any.
pub fn ran_no_tests(output: &str) -> bool {
    let lines = plain_lines(output);
    let says_none = lines.iter().any(|line| RAN_NONE.is_match(line)) || counts(&lines).contains(&0);
    says_none && !ran_some_tests(&lines) && !lines.iter().any(|line| COULD_NOT_LOAD.is_match(line))
}

pub(super) fn ran_some_tests(lines: &[String]) -> bool {
    // Vitest and Jest count a file as passed even when all its tests were skipped.
    let counts_files = |line: &str| line.contains("Test Files ") || line.contains("Test Suites: ");
    lines.iter().any(|line| RAN_SOME.is_match(line) && !counts_files(line))
        || counts(lines).iter().any(|&count| count > 0)
}

/// How many tests really ran, for each summary that gives a total.
fn counts(lines: &[String]) -> Vec<u64> {
    let text = lines.join("\n");
    let summaries = TOTAL_AND_SKIPPED.iter().flat_map(|pattern| pattern.captures_iter(&text));
    summaries
        .map(|summary| {
            let number = |name| summary.name(name).and_then(|digits| digits.as_str().parse::<u64>().ok());
            number("total").unwrap_or(0).saturating_sub(number("skipped").unwrap_or(0))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CARGO_NONE: &str =
        "running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured\n";
    const GO_NONE: &str = "?   \texample.com/shop\t[no test files]\n";

    #[test]
    fn a_runner_that_ran_nothing_is_recognised() {
        for output in [
            "\n------\nRan 0 tests in 0.000s\n\nOK\n",
            "Ran 0 tests in 0.000s\n\nNO TESTS RAN\n",
            "ss\n------\nRan 2 tests in 0.000s\n\nOK (skipped=2)\n",
            "collected 0 items\n\n\x1b[33m====== \x1b[33mno tests ran\x1b[0m\x1b[33m in 0.01s\x1b[0m ======\n",
            "====== 3 deselected in 0.01s ======",
            "ss   [100%]\n2 skipped, 1 warning in 0.02s",
            CARGO_NONE,
            "running 1 test\ntest slow ... ignored\n\ntest result: ok. 0 passed; 0 failed; 1 ignored; 0 measured",
            GO_NONE,
            "ok  \texample.com/shop\t0.002s [no tests to run]",
            "TAP version 13\n1..0\n# tests 0\n# suites 0\n# pass 0\n# fail 0\n",
            "ℹ tests 0\r\nℹ pass 0\r\nℹ fail 0\r\n",
            "ok 1 - adds # SKIP\n1..1\n# tests 1\n# pass 0\n# fail 0\n# skipped 1",
            "No tests found, exiting with code 0",
            "Test Suites: 1 skipped, 0 of 1 total\nTests:       2 skipped, 2 total",
            "No test files found, exiting with code 0",
            " Test Files  1 passed (1)\n      Tests  2 skipped (2)",
            "\n  0 passing (1ms)\n",
            "[INFO] --- maven-surefire-plugin:2.12.4:test (default-test) @ shop ---\n[INFO] No tests to run.",
            "[WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: 2",
            "> Task :testClasses UP-TO-DATE\n> Task :test NO-SOURCE\n\nBUILD SUCCESSFUL in 1s",
            "No examples found.\n\n0 examples, 0 failures",
            "0 runs, 0 assertions, 0 failures, 0 errors, 0 skips",
            "PHPUnit 9.6.7 by Sebastian Bergmann and contributors.\n\nNo tests executed!",
            "No test is available in /src/Shop.Tests.dll. Make sure that test discoverer & executors are registered",
        ] {
            assert!(ran_no_tests(output), "{output}");
        }
    }

    #[test]
    fn one_test_anywhere_a_failure_to_load_or_no_runner_at_all_is_not_an_empty_run() {
        for output in [
            "",
            "All checks passed!",
            "Ran 10 tests in 0.1s\n\nOK (skipped=1)",
            "====== 1 passed, 2 skipped in 0.02s ======",
            "ERROR collecting tests/test_a.py\n!!! Interrupted: 1 error during collection !!!\nno tests ran in 0.1s",
            &format!("running 1 test\ntest result: ok. 1 passed; 0 failed; 0 ignored\n{CARGO_NONE}"),
            &format!("{GO_NONE}ok  \texample.com/shop/cart\t(cached)"),
            &format!("{GO_NONE}ok  \texample.com/shop/cart\t0.01s\tcoverage: 80.0% of statements"),
            &format!("{GO_NONE}FAIL\texample.com/shop/cart [build failed]"),
            &format!("{CARGO_NONE}ℹ tests 2\nℹ pass 2\nℹ fail 0"),
            "a test: No test files found, exiting with code 0\nb test:       Tests  3 passed (3)",
            "[INFO] No tests to run.\n[INFO] Tests run: 4, Failures: 0, Errors: 0, Skipped: 1",
            "> Task :api:test NO-SOURCE\n> Task :core:test\n",
            "0 examples, 0 failures, 1 error occurred outside of examples",
            "10 examples, 0 failures",
            "  20 passing (8ms)",
            "No test is available in A.dll\nPassed!  - Failed:     0, Passed:     3, Skipped:     0, Total:     3",
        ] {
            assert!(!ran_no_tests(output), "{output}");
        }
    }
}
